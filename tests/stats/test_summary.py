"""`tippe summary` against NumPy, SciPy and known answers."""

import json

import h5py
import numpy as np
import pytest
from scipy import stats

LEVELS = ["0.01", "0.05", "0.5", "0.95", "0.99"]
UNIT = {"distribution": "uniform", "min": 0, "max": 1}
NORMAL = {"distribution": "normal", "mean": 0, "sd": 1}


def study(parameters, outputs, **sampling):
    return {"tippe": 1, "parameters": parameters, "sampling": sampling, "outputs": outputs}


def summary(tippe):
    return json.loads(tippe.call("summary", "out.h5", "--json").stdout, parse_constant=pytest.fail)


def outputs(tippe):
    return summary(tippe)["groups"][0]["outputs"]


def check_statistics(found, values):
    x = values[np.isfinite(values)]
    assert (found["count"], found["missing"]) == (len(x), len(values) - len(x))
    assert (found["min"], found["max"]) == (x.min(), x.max())
    scale = np.abs(x).max() or 1
    mean, sd = np.mean(x / scale) * scale, np.std(x.astype(np.longdouble), ddof=1)
    assert found["mean"] == pytest.approx(mean, rel=1e-13, abs=1e-15 * scale)
    assert found["sd"] == pytest.approx(float(sd), rel=1e-10, abs=1e-18 * scale)
    expected = np.quantile(x, [float(level) for level in LEVELS])
    assert np.allclose([found["quantiles"][level] for level in LEVELS], expected, rtol=1e-14, atol=0)


AWKWARD = {
    "plain": "z",
    "offset": "1e6 + 1e-3 * z",
    "huge": "1e300 * z",
    "tiny": "1e-300 * z",
    "wide": "sign(z) * exp(600 * (u - 0.5))",
    "ties": "floor(3 * u)",
    "spike": "if(u < 0.97, 0.1, z)",
    "cluster": "if(u < 0.001, 1e100 * z, 1 + 1e-13 * u)",
    "binary": "u < 0.03",
    "constant": "0.1",
    "holes": "sqrt(z)",
}


@pytest.mark.parametrize("samples", [50, 20001])
def test_moments_and_quantiles(tippe, samples):
    result = tippe.run(study({"z": NORMAL, "u": UNIT}, AWKWARD, samples=samples))
    for name, found in outputs(tippe).items():
        check_statistics(found, getattr(result, name))
        assert getattr(result, name)[found["max_sample"]] == found["max"]


def test_quantiles_of_more_rows_than_memory_holds(tippe):
    chosen = {name: AWKWARD[name] for name in ("wide", "spike", "cluster", "binary")}
    result = tippe.run(study({"z": NORMAL, "u": UNIT}, chosen, samples=1_100_000))
    for name, found in outputs(tippe).items():
        check_statistics(found, getattr(result, name))


def test_each_sweep_point_is_a_group(tippe):
    sweeps = {"a": {"values": [2, 1]}, "b": {"from": 1, "to": 100, "count": 3, "scale": "log"}}
    result = tippe.run(study({**sweeps, "z": NORMAL}, {"y": "a + b * z", "flag": "a * (z > 0)"}, samples=6000))
    groups = summary(tippe)["groups"]
    assert [group["at"] for group in groups] == [
        {"a": a, "b": b} for a, b in zip(result.a[::6000], result.b[::6000], strict=True)
    ]
    for group, y in zip(groups, result.y.reshape(6, -1), strict=True):
        check_statistics(group["outputs"]["y"], y)
        student = stats.t.interval(0.95, 5999, y.mean(), stats.sem(y))
        assert group["outputs"]["y"]["mean_ci"] == pytest.approx(student, abs=0.005 * stats.sem(y))
        assert "probability" not in group["outputs"]["flag"]


def test_a_long_sweep_is_shortened_in_text_alone(tippe):
    tippe.run(study({"a": {"from": 1, "to": 2500, "count": 2500}}, {"y": "2 * a"}))
    assert [group["outputs"]["y"]["mean"] for group in summary(tippe)["groups"]] == list(range(2, 5001, 2))
    short = tippe.call("summary", "out.h5").stdout
    assert "40 of the 2500 points" in short
    assert len(short.splitlines()) < 60
    assert len(tippe.call("summary", "out.h5", "--all").stdout.splitlines()) > 2500


@pytest.mark.parametrize("chance", [0, 0.002, 0.4, 1])
def test_probabilities(tippe, chance):
    hits = int(tippe.run(study({"u": UNIT}, {"y": f"u < {chance}"}, samples=1000)).y.sum())
    found = outputs(tippe)["y"]
    assert found["probability"] == hits / 1000
    assert found["probability_ci"] == pytest.approx(list(stats.binomtest(hits, 1000).proportion_ci()), abs=1e-10)
    assert found["mean_ci"] == found["probability_ci"]


def test_intervals_cover_95_percent(tippe):
    """Each of many parameters is an independent experiment."""
    parameters = {"u$i": {"repeat": {"i": 400}, **UNIT}}
    wanted = {f"y{k}": f"exp(u{k})" for k in range(400)} | {f"p{k}": f"u{k} < 0.3" for k in range(400)}
    tippe.run(study(parameters, wanted, samples=300, seed=1))
    found = outputs(tippe)
    for prefix, truth in (("y", np.e - 1), ("p", 0.3)):
        ends = np.array([found[f"{prefix}{k}"]["mean_ci"] for k in range(400)])
        assert 0.92 < np.mean((ends[:, 0] < truth) & (truth < ends[:, 1])) < 0.985


def test_rank_correlations(tippe):
    parameters = {"z": NORMAL, "u": UNIT, "c": {"distribution": "choice", "values": [1, 2, 3]}}
    wanted = {"y": "exp(z) - c", "holes": "sqrt(z) + u", "step": "u > 0.5", "flat": "2"}
    result = tippe.run(study(parameters, wanted, samples=3000, method="lhs"))
    found = outputs(tippe)
    for name in ("y", "holes", "step"):
        y = getattr(result, name)
        kept = np.isfinite(y)
        expected = {x: stats.spearmanr(getattr(result, x)[kept], y[kept])[0] for x in parameters}
        assert found[name]["rank_correlations"] == pytest.approx(expected, abs=1e-12)
        assert found[name]["rank_rows"] == kept.sum()
    assert set(found["flat"]["rank_correlations"].values()) == {None}


def indices(found, kind):
    return np.array([index[kind] for index in found["sobol"].values()])


def test_ishigami_indices(tippe):
    angle = {"distribution": "uniform", "min": "-pi", "max": "pi"}
    f = "sin(a) + 7 * sin(b)^2 + 0.1 * c^4 * sin(a)"
    wanted = {"y": f, "far": f"1e200 * ({f} + 1e6)", "flat": "3"}
    result = tippe.run(study(dict.fromkeys("abc", angle), wanted, method="saltelli", samples=8192))
    found = outputs(tippe)
    parts = np.array([(1 + 0.1 * np.pi**4 / 5) ** 2 / 2, 49 / 8, 0.01 * np.pi**8 * 8 / 225])
    parts /= parts.sum()
    for name in ("y", "far"):
        assert indices(found[name], "first") == pytest.approx([parts[0], parts[1], 0], abs=0.01)
        assert indices(found[name], "total") == pytest.approx([parts[0] + parts[2], parts[1], parts[2]], abs=0.01)
    check_statistics(found["y"], result.y.reshape(-1, 5)[:, :2].ravel())
    assert found["flat"]["sobol"]["a"]["first"] is None


def estimate(f):
    f = f - f[:, :2].mean()
    change = f[:, 2:] - f[:, :1]
    return np.r_[(f[:, 1:2] * change).mean(axis=0), (change**2).mean(axis=0) / 2] / f[:, :2].var()


@pytest.mark.parametrize("samples", [400, 4000])
def test_indices_leave_out_whole_groups(tippe, samples):
    parameters = {"a": UNIT, "b": {"distribution": "normal", "mean": 0, "sd": "a - 0.1"}}
    result = tippe.run(study(parameters, {"y": "a + b"}, method="saltelli", samples=samples), exits=3)
    f = result.y.reshape(-1, 4)
    f = f[np.isfinite(f).all(axis=1)]
    found = outputs(tippe)["y"]
    assert found["sobol_groups"] == len(f) < 0.85 * samples
    assert np.r_[indices(found, "first"), indices(found, "total")] == pytest.approx(estimate(f), abs=1e-12)
    assert any("'b' depends" in note for note in summary(tippe)["notes"])


@pytest.mark.parametrize("extreme", [1e4, 1e30])
def test_a_group_that_is_left_out_has_no_part_in_the_indices(tippe, extreme):
    f = tippe.run(study({"a": UNIT, "b": UNIT}, {"y": "a + 2 * b"}, method="saltelli", samples=256)).y.reshape(-1, 4)
    found = []
    for beside in (f[0, 0], extreme):
        with h5py.File(tippe.folder / "out.h5", "r+") as file:
            file["y"][0], file["y"][2] = beside, np.nan
        found.append(outputs(tippe)["y"])
    assert np.r_[indices(found[1], "first"), indices(found[1], "total")] == pytest.approx(estimate(f[1:]), abs=1e-12)
    assert found[1]["sobol"] == found[0]["sobol"]


def test_intervals_of_indices_cover_independent_groups(tippe):
    """The rows of y = 2a + b are replaced by independent ones, so that each sweep point is a new experiment."""
    parameters = {"k": {"from": 0, "to": 1, "count": 200}, "a": NORMAL, "b": NORMAL}
    tippe.run(study(parameters, {"y": "a"}, method="saltelli", samples=1200))
    a, b = np.random.default_rng(1).normal(size=(2, 2, 200 * 1200))
    with h5py.File(tippe.folder / "out.h5", "r+") as file:
        file["y"][:] = (2 * a[[0, 1, 1, 0]] + b[[0, 1, 0, 1]]).T.ravel()
    groups = [group["outputs"]["y"] for group in summary(tippe)["groups"]]
    ends = np.array([[indices(found, kind) for kind in ("first_ci", "total_ci")] for found in groups])
    assert 0.925 < np.mean((ends[..., 0] < [0.8, 0.2]) & (ends[..., 1] > [0.8, 0.2])) < 0.975


FALLING = """
tippe: 1
title: "A \\"title\\" with \\e[31m colour, \\\\ and é"
parameters:
  idle: {distribution: uniform, min: 0, max: 1}
  m: {distribution: normal, mean: 1, sd: 1}
  g: {distribution: uniform, min: 1, max: 10}
sampling: {samples: 400}
model:
  dimensions: 2
  gravity: [0, -g]
  bodies:
    stone: {mass: m, inertia: 1}
analysis: {type: penalty, duration: 1}
outputs:
  lands: {first: stone.y < -2}
"""


def test_failures_are_counted_located_and_kept_apart_from_never(tippe):
    result = tippe.run(FALLING, exits=3)
    failed = result.m <= 0
    found = summary(tippe)
    (cause,) = found["failures"]
    assert (cause["status"], cause["count"]) == ("invalid_parameters", failed.sum())
    assert (found["failed"], cause["first_sample"]) == (failed.sum(), failed.argmax())
    assert "mass" in cause["reason"]
    assert next(iter(cause["where"])) == "m"
    assert cause["where"]["m"]["failed"] == [result.m.min(), result.m[failed].max()]
    assert cause["where"]["m"]["explained"] > 0.85 > 0.15 > cause["where"]["idle"]["explained"]
    lands = found["groups"][0]["outputs"]["lands"]
    assert (lands["failed"], lands["undefined"]) == (failed.sum(), np.sum(~failed & (result.g < 4)))
    text = tippe.call("summary", "out.h5").stdout
    assert "never happened" in text
    assert cause["reason"] in text
    assert "\x1b" not in text
    assert found["title"].split() == ["A", '"title"', "with", "[31m", "colour,", "\\", "and", "é"]


def test_rows_not_run_are_told_from_failures(tippe):
    result = tippe.run(study({"a": {"from": 1, "to": 2, "count": 2}, "u": UNIT}, {"y": "u"}, samples=10))
    with h5py.File(tippe.folder / "out.h5", "r+") as file:
        file["status"][:13] = 6
    found = summary(tippe)
    assert (found["failed"], found["not_run"]) == (13, 13)
    assert [group["failed"] for group in found["groups"]] == [10, 3]
    check_statistics(found["groups"][1]["outputs"]["y"], np.r_[[np.nan] * 3, result.y[13:]])
    assert "none failed; 13 not run" in tippe.call("summary", "out.h5").stdout


@pytest.mark.parametrize("method", ["random", "saltelli"])
@pytest.mark.parametrize("samples", [1, 5])
def test_degenerate_outputs(tippe, method, samples):
    tippe.run(study({"u": UNIT}, {"none": "sqrt(-u)", "flat": "0.7"}, method=method, samples=samples))
    found = outputs(tippe)
    assert (found["none"]["count"], found["none"]["mean"], found["none"]["quantiles"]["0.5"]) == (0, None, None)
    assert "probability" not in found["none"]
    assert found["flat"]["mean"] == found["flat"]["quantiles"]["0.99"] == 0.7
    assert found["flat"]["sd"] == (None if (method, samples) == ("random", 1) else 0)
    assert "nan" not in tippe.call("summary", "out.h5").stdout.lower()


@pytest.mark.parametrize("command", ["summary", "export", "verify"])
def test_damaged_results_are_refused(tippe, command):
    tippe.run(study({"u": UNIT}, {"y": "u"}, samples=5))
    with h5py.File(tippe.folder / "out.h5", "r+") as file:
        del file["y"]
        file.create_dataset("y", data=[1.0, 2.0]).attrs["role"] = "output"
    assert "'y'" in tippe.call(command, "out.h5", exits=2).stderr
    assert "study.yaml" in tippe.call(command, "study.yaml", exits=2).stderr


@pytest.mark.parametrize(
    ("law", "limit"), [(UNIT, 0.875), ({"distribution": "loguniform", "min": 1e-8, "max": 1}, 1e-7)]
)
def test_a_threshold_explains_failures_on_either_scale(tippe, law, limit):
    parameters = {"x": law, "z": {**NORMAL, "sd": f"x - {limit}"}}
    tippe.run(study(parameters, {"y": "z"}, samples=20000), exits=3)
    place = summary(tippe)["failures"][0]["where"]["x"]
    assert place["failed"][1] < limit < place["ok"][0]
    assert place["explained"] > 0.98
