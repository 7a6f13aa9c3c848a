"""What ten times the parameters, or ten times the outputs, cost: the whole of `tippe run`, with its summary."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness import Bench, Figure

FEW, MANY, ROWS = 1_000, 10_000, 2_048
NORMAL = {"distribution": "normal", "mean": 1, "sd": 0.1}
THROWN = {"dimensions": 2, "gravity": [0, -9.81], "bodies": {"b": {"mass": 1, "inertia": 1, "velocity": ["p0", 0]}}}
PENALTY, TIMESTEP = {"type": "penalty", "duration": 0.1}, {"type": "timestep", "duration": 0.1, "step": 0.01}


def peaks(count: int) -> dict[str, object]:
    return {f"o{i}": {"max": f"{i} * b.x + b.y"} for i in range(count)}


# What each study has in place of one parameter and one output, given how many.
KINDS: dict[str, Callable[[int], dict[str, object]]] = {
    "random parameters": lambda n: {"parameters": {f"p{i}": NORMAL for i in range(n)}},
    "derived parameters": lambda n: {"parameters": {f"p{i}": f"p{i - 1} + 1" if i else NORMAL for i in range(n)}},
    "final values": lambda n: {"outputs": {f"o{i}": {"final": f"b.x + {i}"} for i in range(n)}},
    "peaks in penalty": lambda n: {"outputs": peaks(n)},
    "peaks in timestep": lambda n: {"outputs": peaks(n), "analysis": TIMESTEP},
}


def write(path: Path, changes: dict[str, object]) -> Path:
    least = {"tippe": 1, "parameters": {"p0": NORMAL}, "model": THROWN, "analysis": PENALTY, "outputs": peaks(1)}
    path.write_text(json.dumps(least | changes, indent=1))
    return path


def measure(bench: Bench) -> Iterator[Figure]:
    run = partial(bench.call, bench.tippe, "run", "-o", "out.h5", "--force", "--threads", 1, "--samples", ROWS)
    for kind, changes in KINDS.items():
        few, many = bench.time(*(partial(run, write(bench.scratch / f"{n}.yaml", changes(n))) for n in (FEW, MANY)))
        yield Figure(f"{MANY} {kind}", many / few, f"times {FEW}", f"{many:.3g} s against {few:.3g} s")
