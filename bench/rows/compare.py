"""What a study of few rows costs, and what it gains from a second thread."""

import resource
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import ROOT, Bench, Comparison, Figure

STUDIES = ["ball-joint", "tippe-top-turned"]


def user_seconds(bench: Bench, study: Path, rows: int) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    bench.run_study(study, "--samples", rows)
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before


def measure(bench: Bench) -> Iterator[Comparison | Figure]:
    for name in STUDIES:
        study = ROOT / f"data/studies/{name}.yaml"
        for rows in (1, 4, 8, 16, 32):
            seconds = min(user_seconds(bench, study, rows) for _ in range(bench.repeats))
            yield Figure(f"{name}, {rows} rows", seconds, "s", "user time, the least")
        for rows in (8, 16, 32, 64):
            run = partial(bench.run_study, study, "--samples", rows)
            two, one = bench.time(partial(run, threads=2), run)
            yield Comparison(f"{name}, {rows} rows on two threads", "one thread", two, one)
