"""LCPs and exact-cone problems beside Siconos Numerics. FCLIB_DIR names a folder of FCLIB files to compare on."""

import os
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Comparison, Figure

SIZES = (4, 8, 16, 32, 64, 256)
TARGETS = {"definite": (4, 6, 6, 6, 6, 2), "redundant": (2, 6, 6, 6, 6, 4), "friction": (2, 6, 6, 6, 6, 4)}


def compare_family(bench: Bench, family: str, n: int, target: float, *solver: str) -> Comparison:
    name, *figures = bench.call(bench.program("lcp_families"), family, n, *solver).split()
    seconds, share, error, peer_seconds, peer_share, peer_error = map(float, figures)
    return Comparison(
        f"{family}, n = {n}, 10^6 problems" + (", two threads" if solver else ""),
        "one thread" if solver else f"Siconos {name}",
        seconds * 1e6,
        peer_seconds * 1e6,
        error,
        peer_error,
        target,
        f"solved {share:.1%} and {peer_share:.1%}",
    )


def compare_cones(bench: Bench, folder: Path) -> Iterator[Comparison]:
    total = Comparison("FCLIB, all files", "Siconos, the best for each", 0, 0, target=1)
    for path in sorted(folder.glob("*.hdf5")):
        try:
            name, *figures = bench.call(bench.program("lcp_cones"), path).split()
        except RuntimeError as refusal:
            if "not supported" in str(refusal):
                continue
            raise
        seconds, error, peer_seconds, peer_error = map(float, figures)
        total.seconds += seconds
        total.peer_seconds += peer_seconds
        yield Comparison(path.stem, f"Siconos {name}", seconds, peer_seconds, error, peer_error)
    if total.seconds:
        yield total


def crossovers(bench: Bench) -> Iterator[Figure]:
    ratios: dict[str, dict[int, float]] = {}
    for line in bench.call(bench.program("lcp_crossover")).splitlines():
        operation, size, kernel, blas = line.split()
        ratios.setdefault(operation, {})[int(size)] = float(blas) / float(kernel)
    for operation, by_size in ratios.items():
        last = max((size for size, ratio in by_size.items() if ratio > 1), default=0)
        note = "BLAS's time over the kernel's: " + ", ".join(f"{r:.2g} at {size}" for size, r in by_size.items())
        yield Figure(f"{operation}: the largest size at which the kernel beats BLAS", last, "rows", note)


def measure(bench: Bench) -> Iterator[Comparison | Figure]:
    for family, targets in TARGETS.items():
        for n, target in zip(SIZES, targets, strict=True):
            yield compare_family(bench, family, n, target)
    yield compare_family(bench, "friction", 32, 1.8, "threads")
    if "FCLIB_DIR" in os.environ:
        yield from compare_cones(bench, Path(os.environ["FCLIB_DIR"]).resolve())
    yield from crossovers(bench)
