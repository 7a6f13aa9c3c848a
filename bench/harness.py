"""What every benchmark shares. A topic is a folder with a `compare.py` whose `measure(bench)` yields figures."""

import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Comparison:
    """Tippe beside a peer on the same work, with the seconds and the error of each."""

    workload: str
    peer: str
    seconds: float
    peer_seconds: float
    error: float | None = None
    peer_error: float | None = None
    note: str = ""

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds


@dataclass
class Figure:
    """A measurement that has no peer."""

    workload: str
    value: float
    unit: str
    note: str = ""


@dataclass
class Bench:
    build: Path
    scratch: Path
    repeats: int

    @property
    def tippe(self) -> Path:
        return self.build / "tippe"

    def program(self, name: str) -> Path:
        """A program that a topic's CMakeLists.txt builds."""
        return self.build / "bench" / name

    def call(self, *command: object, exits: tuple[int, ...] = (0,)) -> str:
        """Run a command in the scratch folder, and give its output."""
        done = subprocess.run([str(word) for word in command], cwd=self.scratch, capture_output=True, text=True)
        if done.returncode not in exits:
            raise RuntimeError(f"{command[0]} exited with {done.returncode}: {done.stderr}")
        return done.stdout

    def run_study(self, study: Path, *options: object, threads: int = 1, output: str = "out.h5") -> Path:
        self.call(self.tippe, "run", study, "-o", output, "--force", "--quiet", "--threads", threads, *options)
        return self.scratch / output

    def time(self, *sides: Callable[[], object]) -> list[float]:
        """The median wall time of each side. The sides take turns, so that a drift of the clock rate hits all alike."""
        times: list[list[float]] = [[] for _ in sides]
        for _ in range(self.repeats):
            for side, taken in zip(sides, times, strict=True):
                start = time.perf_counter()
                side()
                taken.append(time.perf_counter() - start)
        return [statistics.median(taken) for taken in times]
