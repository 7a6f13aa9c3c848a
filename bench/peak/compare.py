"""How near the compiled programs come to the core's peak arithmetic rate, and how full their lanes are."""

from collections.abc import Iterator

import numpy as np
from harness import ROOT, Bench, Figure

STUDIES = (("bench/penalty/rattle.yaml", 10_000), ("bench/penalty/impact.yaml", 200_000))


def measure(bench: Bench) -> Iterator[Figure]:
    for study, rows in STUDIES:
        runs = [bench.call(bench.program("peak_share"), ROOT / study, rows).split() for _ in range(bench.repeats)]
        peak, rate, share, occupancy = np.median(np.array(runs, dtype=float), axis=0)
        note = (
            f"{rate / 1e9:.3g} of {peak / 1e9:.3g} operations a nanosecond, each run again and again; "
            f"{share * rate / peak:.0%} over the whole run; {occupancy:.1%} of the lanes hold a row"
        )
        yield Figure(f"the programs of {study}", 100 * rate / peak, "% of the peak", note)
