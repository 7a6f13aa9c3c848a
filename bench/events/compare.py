"""`rigid` at an error of 1e-6: beside `timestep`, and beside SUNDIALS on equations written for each model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import h5py
import numpy as np
from harness import Bench, Comparison, Figure

HERE = Path(__file__).resolve().parent
ERROR = 1e-6  # the root of the mean square over the rows
TOLERANCES = [float(10.0 ** (-k / 2)) for k in range(8, 23)]
CHECKED_ROWS = 64


@dataclass
class Workload:
    name: str
    title: str
    inputs: tuple[str, str]
    rows: int
    step: float  # of `timestep`; and a quarter of it


WORKLOADS = [
    Workload("ball", "bouncing ball", ("h", "e"), 100_000, 2e-5),
    Workload("block", "rocking block", ("slenderness", "release"), 10_000, 4e-5),
    Workload("top", "tippe top", ("spin", "mu"), 1_000, 1e-5),
]


def run_tippe(bench: Bench, study: Path, rows: int, accuracy: float) -> Path:
    return bench.run_study(study, "--samples", rows, "--set", f"accuracy={accuracy}")


def column(result: Path, name: str) -> np.ndarray:
    with h5py.File(result, "r") as file:
        return np.array(file[name][:])


def run_peer(bench: Bench, work: Workload, inputs: str, tolerance: float) -> np.ndarray:
    bench.call(bench.program("events_sundials"), work.name, inputs, "results.bin", tolerance)
    return np.fromfile(bench.scratch / "results.bin")


def loosest(error_at: Callable[[float], float]) -> tuple[float, float]:
    for tolerance in TOLERANCES:
        if (error := error_at(tolerance)) <= ERROR:
            return tolerance, error
    raise RuntimeError(f"no tolerance gives an error of {ERROR}")


def stepped_study(bench: Bench, study: Path) -> Path:
    text = study.read_text().replace("type: rigid", "type: timestep, scheme: moreau")
    path = bench.scratch / "stepped.yaml"
    path.write_text(text.replace("tolerance: accuracy", "step: accuracy"))
    return path


def compare(bench: Bench, work: Workload) -> Iterator[Comparison]:
    study = HERE / f"{work.name}.yaml"
    result = run_tippe(bench, study, work.rows, 1e-6)
    inputs = np.column_stack([column(result, name) for name in work.inputs])
    inputs.tofile(bench.scratch / "all.bin")
    inputs[:CHECKED_ROWS].tofile(bench.scratch / "checked.bin")
    exact = run_peer(bench, work, "checked.bin", 1e-13)

    def error_of(values: np.ndarray) -> float:
        return float(np.sqrt(np.mean((values - exact) ** 2)))

    def tippe_error(of: Path, accuracy: float) -> float:
        return error_of(column(run_tippe(bench, of, CHECKED_ROWS, accuracy), "result"))

    tolerance, error = loosest(partial(tippe_error, study))
    peer_tolerance, peer_error = loosest(lambda given: error_of(run_peer(bench, work, "checked.bin", given)))
    stepped = stepped_study(bench, study)
    coarse, fine = (tippe_error(stepped, step) for step in (work.step, work.step / 4))
    own, peer, stepping = bench.time(
        partial(run_tippe, bench, study, work.rows, tolerance),
        partial(run_peer, bench, work, "all.bin", peer_tolerance),
        partial(run_tippe, bench, stepped, CHECKED_ROWS, work.step / 4),
    )
    note = f"for a row; tolerances {tolerance:.0e} and {peer_tolerance:.0e}"
    yield Comparison(work.title, "SUNDIALS", own / work.rows, peer / work.rows, error, peer_error, note)
    # The step that `timestep` would need follows from the order that it shows, taken as 1 at least.
    order = max(np.log(coarse / fine) / np.log(4), 1)
    finer = (fine / ERROR) ** (1 / order)
    note = f"for a row; from an error of {fine:.1e} at a step of {work.step / 4:.1e} s, and the order {order:.1f}"
    yield Comparison(work.title, "timestep", own / work.rows, stepping / CHECKED_ROWS * finer, error, ERROR, note)


def rest(bench: Bench) -> Figure:
    study = bench.scratch / "rest.yaml"
    text = (HERE / "block.yaml").read_text().replace("duration: 3", "duration: 1000")
    study.write_text(text.replace("tilt: release * slenderness", "tilt: 0"))
    rows = 100_000
    (seconds,) = bench.time(partial(run_tippe, bench, study, rows, 1e-8))
    steps = column(bench.scratch / "out.h5", "steps").mean()
    return Figure("a block at rest for 1000 s", 1e6 * seconds / rows, "µs a row", f"{steps:.0f} steps")


def measure(bench: Bench) -> Iterator[Comparison | Figure]:
    for work in WORKLOADS:
        yield from compare(bench, work)
    yield rest(bench)
