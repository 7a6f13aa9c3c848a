"""How a run scales with threads, ranks and rows, and what its journals and its merge cost."""

import os
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from harness import ROOT, Bench, Comparison, Figure

RATTLE, IMPACT = ROOT / "bench/penalty/rattle.yaml", ROOT / "bench/penalty/impact.yaml"
RATTLE_ROWS, JOURNALS = 100_000, 1_000
MERGED_ROWS = 10**8  # which needs 15 GB of disk
# Rows that cost almost nothing, with as many columns as a small study has.
CHEAP = """tippe: 1
parameters:
  a: {distribution: uniform, min: 0, max: 1}
  b: {distribution: uniform, min: 0, max: 1}
  c: a * b
outputs: {sum: a + b, difference: a - b}
"""


def mpirun(ranks: int) -> list[object]:
    """It listens on every interface, so it gets a network of its own."""
    private = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    local = ["--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]
    return [*private, "mpirun", "--allow-run-as-root", *local, "-n", ranks]


def cost(bench: Bench, *words: object) -> tuple[float, float]:
    """The seconds and the peak memory in MB of a command of Tippe's, with no earlier result to remove."""
    for old in bench.scratch.glob("*.h5"):
        old.unlink()
    os.sync()
    bench.call("time", "--format=%e %M", "--output=cost", bench.tippe, *words)
    seconds, kilobytes = (bench.scratch / "cost").read_text().split()
    return float(seconds), int(kilobytes) * 1024 / 1e6


def cheap_study(bench: Bench) -> Path:
    (bench.scratch / "cheap.yaml").write_text(CHEAP)
    return bench.scratch / "cheap.yaml"


def threads(bench: Bench) -> Iterator[Comparison | Figure]:
    two, one = bench.time(
        lambda: bench.run_study(RATTLE, "--samples", RATTLE_ROWS, threads=2),
        lambda: bench.run_study(RATTLE, "--samples", RATTLE_ROWS, threads=1),
    )
    yield Comparison("rattle, two threads", "one thread", two, one, note=f"{RATTLE_ROWS} rows")


def ranks(bench: Bench) -> Iterator[Comparison | Figure]:
    rows = 3 * RATTLE_ROWS
    run = [bench.tippe, "run", RATTLE, "-o", "out.h5", "--samples", rows, "--threads", 1, "--force", "--quiet"]
    two, one = bench.time(lambda: bench.call(*mpirun(2), *run), lambda: bench.call(*mpirun(1), *run))
    yield Comparison("rattle, two ranks", "one rank", two, one, note=f"{rows} rows, with mpirun's start")
    seconds = float(bench.call(*mpirun(2), bench.program("cluster_coordinator")))
    yield Figure("the coordinator", seconds * 1e6, "us a block", "processor time, through shared memory")


def journals(bench: Bench) -> Iterator[Comparison | Figure]:
    def seconds(study: Path, rows: int) -> tuple[float, float]:
        """Of computing the rows, and of their journal and merge."""
        pairs = []
        for _ in range(bench.repeats):
            (bench.scratch / "rows.h5").unlink(missing_ok=True)
            pairs.append([float(word) for word in bench.call(bench.program("cluster_rows"), study, rows, 0).split()])
        return statistics.median(a for a, _ in pairs), statistics.median(b for _, b in pairs)

    alone, added = seconds(RATTLE, RATTLE_ROWS)
    yield Figure("journal and merge, on rattle", 100 * added / alone, "% of computing the rows")
    yield Figure("journal and merge, on rows of 72 bytes", seconds(cheap_study(bench), 10**6)[1] * 1e3, "ns a row")


def merges(bench: Bench) -> Iterator[Comparison | Figure]:
    """Against the disk itself: a copy of the same journals into one file. Neither side finds them in the page cache."""

    def forget(journals: list[Path]) -> None:
        os.sync()
        for path in journals:
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    bench.call(bench.program("cluster_rows"), cheap_study(bench), MERGED_ROWS, JOURNALS)
    journals = sorted(bench.scratch.glob("rows.h5.parts/*"))
    size = sum(path.stat().st_size for path in journals)
    forget(journals)
    start = time.perf_counter()
    bench.call("sh", "-c", "cat rows.h5.parts/* > copy && sync copy")
    copying = time.perf_counter() - start
    (bench.scratch / "copy").unlink()
    forget(journals)
    seconds, memory = cost(bench, "merge", "rows.h5", "--quiet")
    note = f"{size / seconds / 1e6:.0f} MB of journal a second, in {memory:.0f} MB of memory"
    yield Comparison(
        f"merging {MERGED_ROWS} rows from {JOURNALS} journals", "copying them", seconds, copying, note=note
    )


def growth(bench: Bench) -> Iterator[Comparison | Figure]:
    def run(rows: int) -> tuple[float, float]:
        return cost(bench, "run", IMPACT, "-o", "out.h5", "--samples", rows, "--threads", 1)

    million = statistics.median(run(10**6)[0] for _ in range(bench.repeats))
    seconds, memory = run(10**7)
    note = f"{seconds:.3g} s against {million:.3g} s, with the summary; {memory:.0f} MB of memory"
    yield Figure("ten million Hertz impacts", seconds / million, "times one million", note)


def measure(bench: Bench) -> Iterator[Comparison | Figure]:
    for part in (threads, ranks, journals, merges, growth):
        yield from part(bench)
