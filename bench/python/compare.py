"""What the Python package adds to the library's time and memory."""

import os
import resource
import statistics
import sys
import timeit
from collections.abc import Iterator

import numpy as np
from harness import ROOT, Bench, Comparison, Figure

ROWS, PROBLEMS, UNKNOWNS = 1_000_000, 100_000, 24
STUDY = ROOT / "data/studies/ball-on-plate.yaml"


def resident_bytes() -> int:
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * resource.getpagesize()


def peak_bytes() -> int:
    with open("/proc/self/status") as file:
        return next(1024 * int(line.split()[1]) for line in file if line.startswith("VmHWM"))


def measure(bench: Bench) -> Iterator[Comparison | Figure]:
    os.environ["TIPPE_LIBRARY"] = str(bench.build / "libtippe.so")
    sys.path.insert(0, str(ROOT / "python"))
    import tippe

    study, random = tippe.load(STUDY), np.random.default_rng(1)
    calls = {
        "evaluate": lambda: study.evaluate(R=0.01, v0=random.uniform(0.5, 2)),
        "run": lambda: study.run(samples=1),
        "solve_lcp": lambda: tippe.solve_lcp([[2, 1], [1, 2]], [-1, 1]),
    }
    for name, call in calls.items():
        yield Figure(f"{name}, once", 1e3 * statistics.median(timeit.repeat(call, number=1, repeat=1000)), "ms")

    radii, speeds = random.normal(0.01, 5e-5, ROWS), random.uniform(0.5, 2, ROWS)
    own = {
        "run": lambda: study.run(samples=ROWS, threads=1, progress=False),
        "run into a file": lambda: study.run(
            samples=ROWS, threads=1, progress=False, output=bench.scratch / "own.h5", force=True
        ),
        "evaluate": lambda: study.evaluate(R=radii, v0=speeds, threads=1, progress=False),
    }
    command, *times = bench.time(lambda: bench.run_study(STUDY, "--samples", ROWS), *own.values())
    for name, seconds in zip(own, times, strict=True):
        yield Comparison(f"{name}, {ROWS} rows", "the command", seconds, command)

    matrices = random.uniform(-0.04, 0.04, (PROBLEMS, UNKNOWNS, UNKNOWNS))
    matrices += np.eye(UNKNOWNS)
    q = random.normal(size=(PROBLEMS, UNKNOWNS))
    with open("/proc/self/clear_refs", "w") as file:
        file.write("5")  # starts the peak afresh
    before = resident_bytes()
    results = sum(array.nbytes for array in tippe.solve_lcp(matrices, q, progress=False))
    note = f"beyond the results, for {matrices.nbytes / 1e6:.0f} MB of matrices"
    yield Figure(f"memory for {PROBLEMS} LCPs", (peak_bytes() - before - results) / 1e6, "MB", note)
