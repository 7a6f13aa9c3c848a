"""LCPs and exact-cone problems beside Siconos Numerics. FCLIB_DIR names a folder of FCLIB files to compare on.
LCP_QUICK=1 stops after the comparisons with Siconos."""

import os
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from harness import Bench, Comparison, Figure
from lcp.singular import nearly_singular

SIZES = (4, 8, 16, 32, 64, 256)
FAMILIES = ("definite", "redundant", "friction")


def compare_family(bench: Bench, family: str, n: int, *solver: str) -> Comparison:
    name, *figures = bench.call(bench.program("lcp_families"), family, n, *solver).split()
    seconds, share, error, peer_seconds, peer_share, peer_error = map(float, figures)
    return Comparison(
        f"{family}, n = {n}, 10^6 problems" + (", two threads" if solver else ""),
        "one thread" if solver else f"Siconos {name}",
        seconds * 1e6,
        peer_seconds * 1e6,
        error,
        peer_error,
        f"solved {share:.1%} and {peer_share:.1%}",
    )


def compare_cones(bench: Bench, folder: Path) -> Iterator[Comparison]:
    total = Comparison("FCLIB, all files", "Siconos, the best for each", 0, 0)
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


def reliability(bench: Bench) -> Iterator[Figure]:
    problems, wrong, unsolved, residual = bench.call(bench.program("lcp_reliability")).split()
    note = f"of {problems} friction LCPs; the largest residual is {residual}"
    yield Figure("falsely called solved", int(wrong), "problems", note)
    yield Figure("not solved", int(unsolved), "problems", note)


def whole_command(bench: Bench) -> Iterator[Comparison | Figure]:
    """`tippe solve` on definite problems of 32 unknowns, with its reading, journals and writing."""
    random, part = np.random.default_rng(1), 10_000
    j = random.normal(size=(part, 32, 64))
    m = j @ j.transpose(0, 2, 1)
    for count in (part, 10 * part):
        with h5py.File(bench.scratch / f"{count}.h5", "w") as file:
            file["q"] = random.normal(size=(count, 32))
            matrices = file.create_dataset("M", (count, 32, 32), float)
            for first in range(0, count, part):
                matrices[first : first + part] = m
    os.sync()

    def solve(count: int, threads: int) -> None:
        (bench.scratch / "out.h5").unlink(missing_ok=True)
        words = ["solve", f"{count}.h5", "-o", "out.h5", "--threads", threads, "--quiet"]
        bench.call("time", "--format=%M", "--output=peak", bench.tippe, *words)

    for count in (part, 10 * part):
        solve(count, 2)
        yield Figure(f"solve, {count} problems: peak memory", int((bench.scratch / "peak").read_text()) * 1024e-6, "MB")
    two, one = bench.time(lambda: solve(10 * part, 2), lambda: solve(10 * part, 1))
    yield Comparison(f"solve, {10 * part} problems, two threads", "one thread", two, one, note="with the disk's time")


def measure(bench: Bench) -> Iterator[Comparison | Figure]:
    for family in FAMILIES:
        for n in SIZES:
            yield compare_family(bench, family, n)
    yield compare_family(bench, "friction", 32, "threads")
    if "FCLIB_DIR" in os.environ:
        yield from compare_cones(bench, Path(os.environ["FCLIB_DIR"]).resolve())
    if os.environ.get("LCP_QUICK"):
        return
    yield from crossovers(bench)
    yield from whole_command(bench)
    yield from reliability(bench)
    yield from nearly_singular(bench)
