"""How often intervals hold the truth, and how wide they are, in the cases that are hardest for each method."""

import itertools
import json
import random
from collections.abc import Iterator
from typing import Any

import numpy as np
from harness import Bench, Figure
from numpy.typing import NDArray
from scipy import stats

UNIT = {"distribution": "uniform", "min": 0, "max": 1}
NORMAL = {"distribution": "normal", "mean": 0, "sd": 1}
SEEDS_A_REPEAT = 10
Q = stats.norm.sf

# Outputs by name, each with its text and its true mean.
Known = dict[str, tuple[str, float]]


def summarise(bench: Bench, parameters: dict[str, Any], known: Known, **sampling: object) -> Any:
    study, outputs = bench.scratch / "study.yaml", {name: text for name, (text, _) in known.items()}
    study.write_text(json.dumps({"tippe": 1, "parameters": parameters, "sampling": sampling, "outputs": outputs}))
    return json.loads(bench.call(bench.tippe, "summary", bench.run_study(study), "--json"))["groups"][0]


def judge(bench: Bench, parameters: dict[str, Any], known: Known, **sampling: object) -> dict[str, NDArray[Any]]:
    """For each output, the share of intervals that hold the truth, and their width over that of the true error."""
    runs = [summarise(bench, parameters, known, **sampling, seed=k) for k in range(SEEDS_A_REPEAT * bench.repeats)]
    judged = {}
    for name, (_, truth) in known.items():
        mean, low, high = np.array([[run["outputs"][name]["mean"], *run["outputs"][name]["mean_ci"]] for run in runs]).T
        error = np.sqrt(np.mean((mean - truth) ** 2))
        judged[name] = np.array([np.mean((low <= truth) & (truth <= high)), np.median(high - low) / 3.92 / error])
    return judged


def figure(workload: str, judged: list[NDArray[Any]]) -> Figure:
    held, widths = np.array(judged).T
    note = f"least {100 * held.min():.0f}%; width {np.median(widths):.1f} in the median, at most {widths.max():.1f}"
    return Figure(workload, 100 * held.mean(), f"% of intervals hold the truth, over {len(held)} outputs", note)


def products(bench: Bench) -> Iterator[Figure]:
    """Each factor has the mean 0, so no parameter does anything alone."""
    kinds = {"odd": ["X", "tanh(X / 2)", "erf(X / sqrt(2))"], "even": ["(erf(X / sqrt(2))^2 - 1 / 3)"]}
    families = [*itertools.product(kinds, (2, 3)), ("odd", 4), ("even", 4), ("odd", 6)]
    chosen, known = random.Random(7), {}
    for kind, order in families:
        for k, factor in enumerate((8 if order < 4 or kind == "even" else 3) * kinds[kind]):
            text = " * ".join(factor.replace("X", f"x{j}") for j in chosen.sample(range(12), order))
            known[f"{kind}{order}_{k}"] = (text, 0.0)
    for samples in (256, 1024, 4096):
        judged = judge(bench, {f"x{j}": NORMAL for j in range(12)}, known, method="sobol", samples=samples)
        for kind, order in families:
            own = [found for name, found in judged.items() if name.startswith(f"{kind}{order}")]
            yield figure(f"sobol, {samples} rows: products of {order} {kind} functions", own)


def sums(bench: Bench) -> Iterator[Figure]:
    """A hypercube leaves these next to no error."""
    parameters = {"x": NORMAL, "y": NORMAL, "u": UNIT, "v": UNIT}
    known = {
        "plain": ("x + y + u", 0.5),
        "bounded": ("u + 2 * v", 1.5),
        "tails": ("exp(x / 2) + y^2", np.exp(1 / 8) + 1),
        "kink": ("abs(u - 0.3) + v", 0.79),
        "jump": ("(u > pi / 10) + v", 1.5 - np.pi / 10),
    }
    for samples in (3000, 50_000):
        judged = judge(bench, parameters, known, method="lhs", samples=samples)
        yield figure(f"lhs, {samples} rows: sums of functions of one parameter", list(judged.values()))
    parameters["w"] = {**NORMAL, "mean": "u"}
    known = {"alone": ("w", 0.5), "with_its_pair": ("w + x", 0.5), "with_another": ("w + v", 1)}
    judged = judge(bench, parameters, known, method="lhs", samples=1000, correlations=[["w", "x", 0.6]])
    yield figure("lhs, 1000 rows: a parameter that is correlated, and depends on another", list(judged.values()))


# The jump, its probability, the parameters in all, and the limit behind it.
HIDDEN = [
    ("X < -5", Q(5), 2, 0),
    ("X > 3", Q(3), 11, 3.6),
    ("X > 3.72", Q(3.72), 11, 2.5),
    ("X > 4.2", Q(4.2), 11, 2.8),
    ("X + Y > 5.26", Q(5.26 / 2**0.5), 6, 2.5),
    ("X > 2.5 and Y > 2.5", Q(2.5) ** 2, 6, 2.3),
]


def hidden_regions(bench: Bench) -> Iterator[Figure]:
    """Each seed puts the jump in other parameters."""
    for jump, chance, count, limit in HIDDEN:
        truth, held, rows = Q(5) + chance * (Q(limit) - Q(5)), [], []
        for seed in range(4 * SEEDS_A_REPEAT * bench.repeats):
            names = [f"x{j}" for j in range(count)]
            x, y, *others = random.Random(seed).sample(names, count)
            others += [] if "Y" in jump else [y]
            behind = f"if({jump.replace('X', x).replace('Y', y)}, {5 - limit}, 0)"
            known = {"e": (f"({' + '.join(others)}) / sqrt({len(others)}) + {behind} > 5", truth)}
            found = summarise(bench, dict.fromkeys(names, NORMAL), known, method="rare", event="e", seed=seed)
            low, high = np.array(found["outputs"]["e"]["probability_ci"], float)
            held.append(low <= truth <= high)
            rows.append(found["rows"])
        note = f"{1 - Q(5) / truth:.0%} of the event; {np.median(rows):.0f} rows; {len(held)} seeds"
        yield Figure(f"rare: a region behind {jump}", 100 * np.mean(held), "% of intervals hold the truth", note)


def measure(bench: Bench) -> Iterator[Figure]:
    for part in (products, sums, hidden_regions):
        yield from part(bench)
