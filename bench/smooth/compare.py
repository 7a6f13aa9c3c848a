"""Contact that never opens, beside the Taylor method of heyoka's batch mode."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import h5py
import numpy as np
from harness import ROOT, Bench, Comparison

HERE = Path(__file__).resolve().parent
# heyoka needs a later NumPy than Debian's h5py allows, so it has an environment of its own.
PEER_PYTHON = ROOT / ".venv" / "heyoka" / "bin" / "python"
ROWS, PEER_ROWS, CHECKED_ROWS = 16_384, 2_048, 128
ERRORS = (1e-8, 1e-11)
REFERENCE_TOLERANCE = 1e-16


def tippe(bench: Bench, rows: int, tolerance: float) -> Path:
    return bench.run_study(HERE / "top.yaml", "--samples", rows, "--set", f"tolerance={tolerance}")


def columns(path: Path, *names: str) -> np.ndarray:
    with h5py.File(path, "r") as file:
        return np.array([file[name][:] for name in names]).T


def heyoka(bench: Bench, inputs: np.ndarray, tolerance: float, *options: str) -> tuple[np.ndarray, float, int]:
    """The last spins, the seconds of the integration alone, and the order that the tolerance led to."""
    inputs.tofile(bench.scratch / "inputs")
    seconds, order = bench.call(PEER_PYTHON, HERE / "top_heyoka.py", "inputs", "outputs", tolerance, *options).split()
    return np.fromfile(bench.scratch / "outputs"), float(seconds), int(order)


def loosest(error_at: Callable[[float], float], most: float, tolerances: np.ndarray) -> tuple[float, float]:
    """The first tolerance that leaves no more than that error, and its error."""
    return next((tolerance, error) for tolerance in tolerances if (error := error_at(tolerance)) <= most)


def measure(bench: Bench) -> Iterator[Comparison]:
    inputs = columns(tippe(bench, ROWS, 1e-4), "spin", "mu")
    checked = inputs[:CHECKED_ROWS]
    exact = heyoka(bench, checked, REFERENCE_TOLERANCE, "--exact")[0]

    def error(spins: np.ndarray) -> float:
        return float(np.median(np.abs(spins.ravel() / exact - 1)))

    def own_error(tolerance: float) -> float:
        return error(columns(tippe(bench, CHECKED_ROWS, tolerance), "last_spin"))

    def peer_error(tolerance: float) -> float:
        return error(heyoka(bench, checked, tolerance)[0])

    for most in ERRORS:
        own, own_left = loosest(own_error, most, most * 10 ** np.arange(5, -2, -0.25))
        # heyoka's tolerance sets its order alone, which rises by 1 with each factor of e^2.
        peer, peer_left = loosest(peer_error, most, most * np.exp(np.arange(10, -10, -2)))
        (ours,) = bench.time(partial(tippe, bench, ROWS, own))
        _, theirs, order = heyoka(bench, inputs[:PEER_ROWS], peer, f"--repeats={bench.repeats}")
        note = f"{ROWS} rows; tolerance {own:.2g}; the peer's order is {order}"
        yield Comparison(f"top, error {most:g}", "heyoka", ours, theirs * ROWS / PEER_ROWS, own_left, peer_left, note)
