"""`method: rare` beside OpenTURNS, on each problem of otbenchmark. Each is called from Python, on one thread."""

import contextlib
import math
import multiprocessing
import os
import signal
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from harness import ROOT, Bench, Comparison, Figure
from rare.problems import study_of

SEEDS_A_REPEAT = 10
# Of the peer's methods: the rows of a level, which give errors near Tippe's, and the share that makes the next.
LEVEL_ROWS, LEVEL_SHARE = 1000, 0.1
# NAIS puts a kernel on every row of a level. Beyond this, it takes minutes and finds nothing.
MOST_KERNEL_DIMENSIONS = 10

# Cross-entropy never ends where two regions are alike.
PATIENCE_SECONDS = 2
LONGEST_RETIMED = 1  # [s]


class Score(NamedTuple):
    method: str
    error: float  # the root mean square, relative to the problem's reference value
    rows: float
    seconds: float

    def at_error(self, error: float) -> "Score":
        """The error of each method falls with the root of its rows."""
        factor = (self.error / error) ** 2
        return Score(self.method, error, factor * self.rows, factor * self.seconds)


def score(method: str, estimate: Callable[[int], tuple[float, int]], truth: float, seeds: int) -> Score:
    estimate(seeds)  # pays for a fork, and for whatever is loaded at first use
    start = time.process_time()
    found = [estimate(seed) for seed in range(seeds)]
    seconds = (time.process_time() - start) / seeds
    error = math.sqrt(statistics.fmean((probability / truth - 1) ** 2 for probability, _ in found))
    return Score(method, error, statistics.fmean(rows for _, rows in found), seconds)


def score_if_it_ends(method: str, estimate: Callable[[int], tuple[float, int]], truth: float, seeds: int) -> Score:
    """In a process of its own, which a timer ends if one estimate takes too long."""
    context = multiprocessing.get_context("fork")
    answers = context.SimpleQueue()

    def timed(seed: int) -> tuple[float, int]:
        signal.setitimer(signal.ITIMER_REAL, PATIENCE_SECONDS)  # a timer of CPU time would coarsen that clock
        return estimate(seed)

    def answer() -> None:
        with contextlib.suppress(RuntimeError, TypeError):  # how OpenTURNS gives up
            answers.put(score(method, timed, truth, seeds))

    child = context.Process(target=answer)
    child.start()
    child.join()
    return Score(method, math.inf, math.inf, math.inf) if answers.empty() else Score(*answers.get())


def by_peer(ot: Any, make: Callable[[Any], Any], event: Any, level_rows: int, seed: int) -> tuple[float, int]:
    ot.RandomGenerator.SetSeed(seed)
    before = event.getFunction().getEvaluationCallsNumber()
    algorithm = make(event)
    algorithm.setMaximumOuterSampling(1)
    algorithm.setBlockSize(level_rows)
    algorithm.run()
    return algorithm.getResult().getProbabilityEstimate(), event.getFunction().getEvaluationCallsNumber() - before


def peer_at_error(
    method: str, estimate: Callable[[int, int], tuple[float, int]], truth: float, seeds: int, error: float
) -> Score:
    """Scaling its time would scale its fixed costs too. So it is also timed with the rows that the error takes, and the
    shorter time counts. NAIS's would only be longer, since it grows with the square of the rows."""
    usual = score_if_it_ends(method, partial(estimate, LEVEL_ROWS), truth, seeds)
    scaled = usual.at_error(error)
    if method == "NAIS" or not usual.seconds < scaled.seconds < LONGEST_RETIMED:
        return scaled
    larger = score_if_it_ends(method, partial(estimate, round(LEVEL_ROWS * scaled.rows / usual.rows)), truth, 1)
    return scaled._replace(seconds=min(scaled.seconds, larger.seconds))


def by_tippe(studies: list[Any], seed: int) -> tuple[float, int]:
    rows = studies[seed].run(threads=1, progress=False)
    weights = rows.variables["tippe_weight"].values
    return float(weights @ rows.variables["fails"].values) / weights.size, weights.size


def measure(bench: Bench) -> Iterator[Comparison | Figure]:
    os.environ["TIPPE_LIBRARY"] = str(bench.build / "libtippe.so")
    sys.path.insert(0, str(ROOT / "python"))
    import openturns as ot
    import otbenchmark

    import tippe

    ot.TBB.SetThreadsNumber(1)
    ot.Log.Show(ot.Log.NONE)
    methods = {
        "subset sampling": lambda event: ot.SubsetSampling(event, 2.0, LEVEL_SHARE),
        "cross-entropy": lambda event: ot.StandardSpaceCrossEntropyImportanceSampling(event, 2 * LEVEL_SHARE),
        "NAIS": lambda event: ot.NAIS(event, LEVEL_SHARE),
    }
    seeds, row_ratios, time_ratios = SEEDS_A_REPEAT * bench.repeats, [], []
    for problem in otbenchmark.ReliabilityBenchmarkProblemList():
        event, truth = problem.getEvent(), problem.getProbability()
        # Neither side is timed while it reads and compiles its function.
        studies = [tippe.load(study_of(event, seed)) for seed in range(seeds + 1)]
        own = score("Tippe", partial(by_tippe, studies), truth, seeds)
        peers = [
            peer_at_error(name, partial(by_peer, ot, make, event), truth, seeds, own.error)
            for name, make in methods.items()
            if name != "NAIS" or event.getFunction().getInputDimension() <= MOST_KERNEL_DIMENSIONS
        ]
        fewest, fastest = min(peers, key=lambda peer: peer.rows), min(peers, key=lambda peer: peer.seconds)
        if math.isinf(fewest.rows):
            yield Figure(problem.getName(), own.rows, "rows", f"error {own.error:.2g}; no method of the peer ran")
            continue
        row_ratios.append(fewest.rows / own.rows)
        time_ratios.append(fastest.seconds / own.seconds)
        note = f"{own.rows:.0f} rows against {fewest.rows:.0f} of {fewest.method}"
        yield Comparison(problem.getName(), fastest.method, own.seconds, fastest.seconds, own.error, own.error, note)
    yield Figure("the best peer's rows over Tippe's", statistics.median(row_ratios), "in the median")
    yield Figure("the best peer's time over Tippe's", statistics.median(time_ratios), "in the median")
