"""Sobol' indices beside SALib, drawing beside SciPy, and what a summary and a report cost as studies grow."""

import json
from collections.abc import Iterator
from typing import Any

import h5py
import numpy as np
from harness import Bench, Comparison, Figure
from numpy.typing import NDArray
from SALib.analyze import sobol
from scipy import stats

RESAMPLES = 1000  # of SALib's bootstrap
UNIT = {"distribution": "uniform", "min": 0, "max": 1}
NORMAL = {"distribution": "normal", "mean": 0, "sd": 1}
LEVELS = [0.01, 0.05, 0.5, 0.95, 0.99]

Array = NDArray[np.float64]
# A function of parameters x0, x1, ... that are uniform on [0, 1]: its name, its text, and its first and total indices.
Function = tuple[str, str, Array]


def run(bench: Bench, parameters: dict[str, Any], outputs: dict[str, str], **sampling: object) -> None:
    study = bench.scratch / "study.yaml"
    study.write_text(json.dumps({"tippe": 1, "parameters": parameters, "sampling": sampling, "outputs": outputs}))
    bench.run_study(study)


def read(bench: Bench, name: str) -> Array:
    with h5py.File(bench.scratch / "out.h5") as file:
        return np.asarray(file[name])


def summarise(bench: Bench) -> str:
    return bench.call(bench.tippe, "summary", "out.h5", "--json")


def ishigami() -> Function:
    a, b, c = (f"(pi * (2 * x{k} - 1))" for k in range(3))
    alone, second, joint = (1 + 0.1 * np.pi**4 / 5) ** 2 / 2, 49 / 8, 0.01 * np.pi**8 * 8 / 225
    indices = np.array([[alone, second, 0], [alone + joint, second, joint]]) / (alone + second + joint)
    return "Ishigami", f"sin{a} + 7 * sin{b}^2 + 0.1 * {c}^4 * sin{a}", indices


def g_function(count: int) -> Function:
    """Sobol's product of (|4 x - 2| + k) / (1 + k). Factor k has mean 1 and variance 1 / (3 (1 + k)^2)."""
    parts = 1 / (3 * (1 + np.arange(count)) ** 2)
    whole = np.prod(1 + parts)
    text = " * ".join(f"(abs(4 * x{k} - 2) + {k}) / {1 + k}" for k in range(count))
    return "G function", text, np.array([parts, parts * whole / (1 + parts)]) / (whole - 1)


def compare_indices(bench: Bench, function: Function, groups: int) -> Comparison:
    name, text, exact = function
    count = exact.shape[1]
    names = [f"x{k}" for k in range(count)]
    run(bench, dict.fromkeys(names, UNIT), {"y": text}, method="saltelli", samples=groups, seed=1)
    # SALib has B last in a group, where Tippe has it second.
    y = read(bench, "y").reshape(groups, -1)[:, [0, *range(2, count + 2), 1]].ravel()
    problem = {"num_vars": count, "names": names, "bounds": [[0, 1]] * count}
    theirs: dict[str, Array] = {}

    def analyse() -> None:
        theirs.update(sobol.analyze(problem, y, calc_second_order=False, num_resamples=RESAMPLES, seed=1))

    seconds, peer_seconds = bench.time(lambda: summarise(bench), analyse)
    found = json.loads(summarise(bench))["groups"][0]["outputs"]["y"]["sobol"]
    ours = np.array([[found[x][kind] for x in names] for kind in ("first", "total")])
    widths = np.array([[np.ptp(found[x][kind]) for x in names] for kind in ("first_ci", "total_ci")])
    peer = np.array([theirs["S1"], theirs["ST"]])
    ratios = widths / (2 * np.array([theirs["S1_conf"], theirs["ST_conf"]]))
    return Comparison(
        f"Sobol' indices, {name}, {count} parameters, {groups} groups",
        "SALib",
        seconds,
        peer_seconds,
        np.abs(ours - exact).max(),
        np.abs(peer - exact).max(),
        note=f"indices differ by {np.abs(ours - peer).max():.1g}; "
        f"intervals are {ratios.min():.2f} to {ratios.max():.2f} as wide",
    )


def peak_megabytes(bench: Bench, command: str = "summary", option: str = "--json") -> float:
    bench.call("/usr/bin/time", "--format=%M", "--output=peak", bench.tippe, command, "out.h5", option)
    return int((bench.scratch / "peak").read_text()) * 1024 / 1e6


def compare_summary(bench: Bench, rows: int) -> Comparison:
    outputs = {"smooth": "z + u", "skewed": "exp(2 * z)"}
    run(bench, {"z": NORMAL, "u": UNIT}, outputs, samples=rows)
    theirs: dict[str, Array] = {}

    def with_numpy() -> None:
        for name in outputs:
            y = read(bench, name)
            moments = [y.mean(), y.std(ddof=1), y.min(), y.max()]
            theirs[name] = np.r_[moments, np.quantile(y, LEVELS, overwrite_input=True)]

    seconds, peer_seconds = bench.time(lambda: summarise(bench), with_numpy)
    difference = 0.0
    for name, found in json.loads(summarise(bench))["groups"][0]["outputs"].items():
        ours = np.array([*(found[key] for key in ("mean", "sd", "min", "max")), *found["quantiles"].values()])
        difference = max(difference, np.abs(ours / theirs[name] - 1).max())
    note = f"{peak_megabytes(bench):.0f} MB; figures differ by {difference:.1g}"
    return Comparison(f"summary of {rows:,} rows, 2 outputs", "h5py and NumPy", seconds, peer_seconds, note=note)


def time_summary(bench: Bench, workload: str) -> Figure:
    (seconds,) = bench.time(lambda: summarise(bench))
    return Figure(f"summary of {workload}", seconds, "s", f"{peak_megabytes(bench):.0f} MB")


def size_report(bench: Bench, workload: str) -> Figure:
    (seconds,) = bench.time(lambda: bench.call(bench.tippe, "report", "out.h5"))
    note = f"the limit is 5 MB; made in {seconds:.2g} s and {peak_megabytes(bench, 'report', '--quiet'):.0f} MB"
    return Figure(f"report of {workload}", (bench.scratch / "out.html").stat().st_size / 1e6, "MB", note)


def compare_drawing(bench: Bench) -> Comparison:
    rows = 2**20
    laws = {
        "a": (NORMAL, stats.norm()),
        "b": ({**NORMAL, "min": -1, "max": 2}, stats.truncnorm(-1, 2)),
        "c": ({"distribution": "triangular", "min": 0, "mode": 0.3, "max": 1}, stats.triang(0.3)),
        "d": ({"distribution": "weibull", "shape": 1.7, "scale": 1}, stats.weibull_min(1.7)),
        "e": ({"distribution": "beta", "alpha": 2, "beta": 5}, stats.beta(2, 5)),
    }
    parameters = {name: law for name, (law, _) in laws.items()}
    theirs: dict[str, Array] = {}

    def with_scipy() -> None:
        points = stats.qmc.Sobol(len(laws), seed=1).random(rows).T
        theirs.update({name: peer.ppf(p) for (name, (_, peer)), p in zip(laws.items(), points, strict=True)})

    seconds = bench.time(lambda: run(bench, parameters, {"y": "a"}, method="sobol", samples=rows), with_scipy)
    errors = [
        max(abs(np.mean(draws(name)) - peer.mean()) / peer.std() for name, (_, peer) in laws.items())
        for draws in (lambda name: read(bench, name), theirs.__getitem__)
    ]
    workload = "a whole run that draws 2^20 Sobol' points of 5 distributions"
    return Comparison(workload, "SciPy", seconds[0], seconds[1], errors[0], errors[1], note="error of a mean, in sd")


def measure(bench: Bench) -> Iterator[Comparison | Figure]:
    yield compare_indices(bench, ishigami(), 1024)
    yield compare_indices(bench, ishigami(), 16384)
    yield compare_indices(bench, g_function(20), 4096)

    million, ten_million = compare_summary(bench, 10**6), compare_summary(bench, 10**7)
    yield from (million, ten_million)
    yield Figure("ten times the rows", ten_million.seconds / million.seconds, "times as long", "n log n gives 11.7")
    yield size_report(bench, "10,000,000 rows")

    sweep = {"k": {"from": 0, "to": 1, "count": 10000}, "z": NORMAL, "u": UNIT}
    run(bench, sweep, {"y": "k * z + u", "hit": "u < k"}, samples=100)
    yield time_summary(bench, "10,000 sweep points of 100 rows, 2 outputs")
    yield size_report(bench, "10,000 sweep points")
    many = {f"x{k}": UNIT for k in range(200)}
    run(bench, many, {f"y{k}": f"x{k} * x{199 - k}" for k in range(200)}, samples=20000)
    yield time_summary(bench, "20,000 rows, 200 parameters and 200 outputs")
    yield size_report(bench, "200 parameters and 200 outputs")

    yield compare_drawing(bench)
