"""The equilibrium of a preloaded bearing of twelve balls, beside damping it to rest with `penalty`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import yaml
from harness import ROOT, Bench, Comparison

STUDY = ROOT / "data/studies/bearing-stiffness.yaml"
ROWS, PEER_ROWS, CHECKED_ROWS = 262144, 8192, 32
SETTLED = 1e-6  # of the deflection
PEERS = [("the default tolerance", 2.0, 1e-8), ("tuned damping and tolerance", 4.0, 1e-4)]


def run(bench: Bench, study: Path, rows: int) -> Path:
    """Under this load every ball stays pressed. A loose one would rattle for far longer."""
    return bench.run_study(study, "--samples", rows, "--set", "load=1 kN")


def deflections(bench: Bench, study: Path) -> tuple[np.ndarray, float]:
    with h5py.File(run(bench, study, CHECKED_ROWS), "r") as file:
        return file["deflection"][:], float(file["steps"][:].mean())


def damped_to_rest(bench: Bench, damping: float, tolerance: float) -> tuple[Path, str]:
    """The study with the shortest duration that settles every row, and a note on it."""
    rest, _ = deflections(bench, STUDY)
    study, path = yaml.safe_load(STUDY.read_text()), bench.scratch / "damped.yaml"
    for contact in study["model"]["contacts"].values():
        contact["damping"] = damping
    for duration in 2e-4 * 1.25 ** np.arange(24):
        study["analysis"] = {"type": "penalty", "duration": float(duration), "tolerance": tolerance}
        path.write_text(yaml.safe_dump(study, sort_keys=False))
        found, steps = deflections(bench, path)
        if np.abs(found / rest - 1).max() <= SETTLED:
            return path, f"{damping} s/m, tolerance {tolerance:g}, {1e3 * duration:.2g} ms in {steps:.0f} steps"
    raise RuntimeError("the damped bearing does not come to the equilibrium")


def measure(bench: Bench) -> Iterator[Comparison]:
    for name, damping, tolerance in PEERS:
        study, note = damped_to_rest(bench, damping, tolerance)
        ours, theirs = bench.time(partial(run, bench, STUDY, ROWS), partial(run, bench, study, PEER_ROWS))
        yield Comparison("12-ball bearing", f"penalty, {name}", ours, theirs * ROWS / PEER_ROWS, note=note)
