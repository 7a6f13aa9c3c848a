"""Intervals against known answers, over many experiments: they hold the truth, and are not needlessly wide."""

import json

import numpy as np
import pytest
from scipy import integrate, stats

UNIT = {"distribution": "uniform", "min": 0, "max": 1}
NORMAL = {"distribution": "normal", "mean": 0, "sd": 1}
PARAMETERS = {"x": NORMAL, "y": NORMAL, "z": NORMAL, "u": UNIT, "v": UNIT}
LEVELS = ["0.05", "0.5", "0.99"]
SEEDS = 20


def outputs_of(tippe, parameters, outputs, *options, **sampling):
    study = {"tippe": 1, "parameters": parameters, "sampling": sampling, "outputs": outputs}
    tippe.call("run", tippe.study(study), "-o", "out.h5", "--force", "--quiet", "--threads", 1)
    return json.loads(tippe.call("summary", "out.h5", "--json", *options).stdout)["groups"][0]["outputs"]


def judge(estimates, intervals, truth):
    """The share of intervals that hold the truth, and their median half-width over what the true error would give."""
    low, high = np.array(intervals, float).T
    error = np.sqrt(np.mean((np.array(estimates) - truth) ** 2))
    return np.mean(~(truth < low) & ~(high < truth)), np.median(high - low) / 2 / (1.96 * error)


# An expression, and its distribution or else its mean.
KNOWN = {
    "sum": ("x + y + z", stats.norm(0, 3**0.5)),
    "lone": ("u", stats.uniform()),
    "power_law": ("exp(0.24 * x + 0.07 * y)", stats.lognorm(0.25)),
    "skewed": ("exp(0.6 * y + 0.8 * z)", stats.lognorm(1)),
    "holes": ("x + 0 * sqrt(u - 0.3)", stats.norm()),
    "smooth": ("exp(u + v)", (np.e - 1) ** 2),
    "product": ("x * y + z", 0),
    "kink": ("max(x + z, 0)", np.pi**-0.5),
    "event": ("x + y > 1", stats.norm.sf(0.5**0.5)),
    "threshold": ("v < 0.3141", 0.3141),
}


def experiments(tippe, method, samples, seeds):
    outputs = {name: text for name, (text, _) in KNOWN.items()}
    runs = [outputs_of(tippe, PARAMETERS, outputs, method=method, samples=samples, seed=seed) for seed in range(seeds)]
    judged = {}
    for name, (_, law) in KNOWN.items():
        found, has_law = [run[name] for run in runs], hasattr(law, "ppf")
        judged[name] = judge([f["mean"] for f in found], [f["mean_ci"] for f in found], law.mean() if has_law else law)
        for level in LEVELS if has_law else []:
            pairs = [(f["quantiles"][level], f["quantiles_ci"][level]) for f in found]
            judged[name, level] = judge(*zip(*pairs, strict=True), law.ppf(float(level)))
    return judged


@pytest.mark.parametrize(("method", "samples"), [("sobol", 2048), ("sobol", 1500), ("lhs", 1500)])
def test_even_designs_have_intervals_near_their_true_error(tippe, method, samples):
    judged = experiments(tippe, method, samples, SEEDS)
    covered, widths = np.array(list(judged.values())).T
    assert covered.mean() > 0.94 and covered.min() >= 0.8, judged
    assert np.median(widths) < 2.5 and np.mean(widths < 4) > 0.9 and widths.max() < 10, judged


@pytest.mark.parametrize("samples", [1024, 4096])
def test_sobol_intervals_know_which_interactions_the_points_resolve_late(tippe, samples):
    """The points of each count have yet to resolve some of these sets, and have only just resolved others."""
    pairs = [(0, 1), (4, 10), (6, 7), (5, 11)]
    outputs = {f"y{j}_{k}": f"x{j} * x{k} + x2" for j, k in pairs}
    outputs |= {f"z{j}_{k}": f"tanh(x{j} / 2) * tanh(x{k} / 2)" for j, k in pairs}
    triples = [(6, 7, 8), (0, 6, 7), (0, 7, 11), (1, 2, 5)]
    outputs |= {f"w{k}": " * ".join(f"erf(x{j} / sqrt(2))" for j in own) for k, own in enumerate(triples)}
    parameters = {f"x{j}": NORMAL for j in range(12)}
    runs = [outputs_of(tippe, parameters, outputs, method="sobol", samples=samples, seed=k) for k in range(12)]
    judged = {name: judge([r[name]["mean"] for r in runs], [r[name]["mean_ci"] for r in runs], 0) for name in outputs}
    covered, widths = np.array(list(judged.values())).T
    assert covered.mean() > 0.94 and covered.min() > 0.8, judged
    assert np.median(widths) < 2.5 and widths.max() < 5, judged


ODD, EVEN = "(X - 0.5)", "((X - 0.5)^2 - 1 / 12)"


@pytest.mark.parametrize(
    ("samples", "least", "products"),
    [
        (256, 0.8, [(ODD, 4, 7, 11), (EVEN, 2, 8), (ODD, 0, 2, 4, 11), (ODD, 1, 2, 6, 8, 11)]),
        (1024, 0.9, [(EVEN, 4, 5, 10), (ODD, 3, 4, 5, 9), (ODD, 0, 3, 8, 9), (ODD, 2, 3, 5, 6, 7, 9)]),
    ],
)
def test_sobol_intervals_hold_for_the_pure_interactions_that_the_points_resolve_worst(tippe, samples, least, products):
    """These err by up to seven times as much as independent rows would. Sums of the same parameters must not pay.

    Among 256 frequencies, some scramblings make such a product look like terms of fewer parameters.
    """
    outputs = {}
    for k, (factor, *own) in enumerate(products):
        outputs[f"product{k}"] = " * ".join(factor.replace("X", f"x{j}") for j in own)
        outputs[f"sum{k}"] = " + ".join(ODD.replace("X", f"x{j}") for j in own)
    parameters = {f"x{j}": UNIT for j in range(12)}
    runs = [outputs_of(tippe, parameters, outputs, method="sobol", samples=samples, seed=k) for k in range(12)]
    judged = {name: judge([r[name]["mean"] for r in runs], [r[name]["mean_ci"] for r in runs], 0) for name in outputs}
    covered, widths = np.array(list(judged.values())).T
    assert covered[::2].mean() > least and covered.min() > least - 0.1, judged
    assert np.median(widths) < 3.5 and widths.max() < 8, judged


def test_a_jump_just_beyond_a_round_binary_fraction_has_an_error_though_all_blocks_agree(tippe):
    limit, outputs = 320.4 / 1024, {f"y{j}": f"3 * (x{j} < 320.4 / 1024)" for j in range(12)}
    found = outputs_of(tippe, {f"x{j}": UNIT for j in range(12)}, outputs, method="sobol", samples=1024).values()
    assert any(f["mean"] == 3 * 320 / 1024 for f in found)
    covered, width = judge([f["mean"] for f in found], [f["mean_ci"] for f in found], 3 * limit)
    assert covered == 1 and width < 4


def independent(tippe, samples, text, *options):
    """Each of many parameters is an experiment."""
    outputs = {f"y{k}": text.replace("X", f"x{k}") for k in range(300)}
    return outputs_of(tippe, {"x$i": {"repeat": {"i": 300}, **NORMAL}}, outputs, *options, samples=samples).values()


@pytest.mark.parametrize(
    ("text", "samples", "truth"),
    [
        ("X", 8, 0),
        ("exp(X)", 40, np.exp(0.5)),
        ("-max(X - 2.5, 0)", 800, 2.5 * stats.norm.sf(2.5) - stats.norm.pdf(2.5)),
    ],
)
def test_means_of_few_or_skewed_values(tippe, text, samples, truth):
    found = independent(tippe, samples, text)
    covered, width = judge([f["mean"] for f in found], [f["mean_ci"] for f in found], truth)
    assert covered > 0.91 and width < 2.5


def test_a_chosen_quantile_lies_between_the_order_statistics_that_the_binomial_names(tippe):
    for samples in (50, 5000, 70_000):
        found = outputs_of(tippe, {"x": NORMAL}, {"y": "x"}, "--quantiles", "99.9%, 0.2", samples=samples)["y"]
        x = np.r_[np.nan, np.sort(tippe.read().y), np.nan]
        assert list(found["quantiles"]) == ["0.01", "0.05", "0.2", "0.5", "0.95", "0.99", "0.999"]
        for level, ends in found["quantiles_ci"].items():
            low, high = stats.binom.ppf([0.025, 0.975], samples, float(level)).astype(int)
            np.testing.assert_allclose(np.array(ends, float), x[[low, high + 1]], rtol=1e-9)
            assert found["quantiles"][level] == pytest.approx(np.quantile(x[1:-1], float(level)), rel=1e-12)


def weighted_experiments(tippe, seeds):
    outputs, levels = {"s": "(x + y) / sqrt(2)", "e": "s > 5"}, ["0.5", "0.999", "0.9999999"]
    options = ("--quantiles", ",".join(levels))
    runs = [
        outputs_of(tippe, PARAMETERS, outputs, *options, method="rare", event="e", seed=k)["s"] for k in range(seeds)
    ]
    judged = [judge([f["mean"] for f in runs], [f["mean_ci"] for f in runs], 0)]
    for level in levels:
        pairs = [(f["quantiles"][level], f["quantiles_ci"][level]) for f in runs]
        judged.append(judge(*zip(*pairs, strict=True), stats.norm.ppf(float(level))))
    return np.array(judged).T


def test_weighted_means_and_quantiles(tippe):
    covered, widths = weighted_experiments(tippe, 12)
    assert covered.mean() > 0.95 and np.all(widths < 3)


def index_experiments(tippe, samples, seeds):
    outputs = {"f": "2 * x + y + x * z", "rare": "(x + y) / sqrt(2) > 3"}
    p = stats.norm.sf(3)
    both = integrate.quad(lambda x: stats.norm.pdf(x) * stats.norm.sf(3 * 2**0.5 - x) ** 2, -9, 9, epsabs=0)[0]
    alone = (both - p * p) / (p - p * p)
    truths = {("f", "first"): [4 / 6, 1 / 6, 0], ("f", "total"): [5 / 6, 1 / 6, 1 / 6]}
    truths |= {("rare", "first"): [alone, alone, 0], ("rare", "total"): [1 - alone, 1 - alone, 0]}
    parameters = dict.fromkeys("xyz", NORMAL)
    runs = [outputs_of(tippe, parameters, outputs, method="saltelli", samples=samples, seed=k) for k in range(seeds)]
    judged = {}
    for (name, kind), values in truths.items():
        for parameter, truth in zip("xy" if name == "rare" else "xyz", values, strict=False):
            found = [run[name]["sobol"][parameter] for run in runs]
            judged[name, kind, parameter] = judge(
                [f[kind] or 0 for f in found], [f[f"{kind}_ci"] for f in found], truth
            )
    return judged


def test_sobol_indices_of_a_smooth_output_and_of_a_rare_event(tippe):
    judged = index_experiments(tippe, 4096, 16)
    assert all(covered > 0.85 for covered, _ in judged.values()), judged
    assert all(width < 5 for (name, *_), (_, width) in judged.items() if name == "f"), judged


def test_a_hypercube_whose_inputs_depend_on_each_other_is_judged_by_its_strata(tippe):
    parameters = {"u": UNIT, "x": {**NORMAL, "sd": "u"}, "w": {**NORMAL, "mean": "u"}, "v": UNIT}
    parameters |= {"y": NORMAL, "z": UNIT}
    outputs, truths = {"a": "x", "b": "w", "c": "w + v", "d": "z"}, {"a": 0, "b": 0.5, "c": 1, "d": 0.5}
    design = {"method": "lhs", "samples": 1000, "correlations": [["y", "z", 0.6], ["w", "y", 0.5]]}
    runs = [outputs_of(tippe, parameters, outputs, **design, seed=seed) for seed in range(16)]
    for name, truth in truths.items():
        covered, width = judge([r[name]["mean"] for r in runs], [r[name]["mean_ci"] for r in runs], truth)
        assert covered > 0.8 and width < 3, (name, covered, width)


def test_a_large_hypercube_finds_the_error_of_a_sum_within_its_strata(tippe):
    """Each stratum of a uniform has the variance 1 / 12 n^2, and one that a unit jump divides has p (1 - p)."""
    n, choice = 60_000, {"distribution": "choice", "values": [0, 1], "weights": [20_000.5, 39_999.5]}
    known = {
        "u + 2 * v": (1.5, 5 / 12 / n),
        "abs(u - 0.25) + v^2": (5 / 16 + 1 / 3, 7 / 3 / 12 / n),
        f"(u < {12_345.5 / n}) + v": (12_345.5 / n + 0.5, 0.25),
        "c + u": (39_999.5 / n + 0.5, 0.25),
    }
    outputs = {f"y{k}": text for k, text in enumerate(known)}
    found = outputs_of(tippe, {"u": UNIT, "v": UNIT, "c": choice}, outputs, method="lhs", samples=n)
    for name, text in outputs.items():
        (low, high), (truth, variance) = found[name]["mean_ci"], known[text]
        assert low < truth < high and 0.7 < (high - low) / (2 * 1.96 * variance**0.5 / n) < 3, text


@pytest.mark.parametrize("method", ["sobol", "saltelli"])
def test_until_stops_at_the_first_round_whose_summary_is_precise(tippe, method):
    def reach(**sampling):
        found = outputs_of(tippe, PARAMETERS, {"f": "exp(0.3 * x + u)"}, method=method, **sampling)["f"]
        return np.abs(np.array(found["mean_ci"]) / found["mean"] - 1).max(), found["count"]

    wanted, rows = reach(samples=4096)
    assert reach(until={"f": wanted * 1.000001}) == (wanted, rows)
    assert reach(until={"f": wanted * 0.999999})[1] > rows
