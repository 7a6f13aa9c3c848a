"""`method: rare`, against probabilities that are known in closed form."""

import json

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, special, stats

Q = stats.norm.sf
NORMAL = {"distribution": "normal", "mean": 0, "sd": 1}


def terms(count, form="x{}", between=" + "):
    return between.join(form.format(i) for i in range(count))


def study(event, parameters=2, outputs=None, /, **sampling):
    if isinstance(parameters, int):
        parameters = {f"x{i}": NORMAL for i in range(parameters)}
    return {
        "tippe": 1,
        "parameters": parameters,
        "sampling": {"method": "rare", "event": "e", **sampling},
        "outputs": {"e": event, **(outputs or {})},
    }


def summary_of(tippe, text, *args, exits=0):
    tippe.call("run", tippe.study(text), "-o", "out.h5", "--force", "--quiet", "--threads", 1, *args, exits=exits)
    return json.loads(tippe.call("summary", "out.h5", "--json").stdout)


def event_in(summary, point=0):
    return summary["groups"][point]["outputs"]["e"]


def product_tail(limit):
    return 2 / np.pi * integrate.quad(special.k0, limit, 100, epsabs=0)[0]


# The event, its parameters, its probability, and the most rows that it may take.
KNOWN = {
    "flat": ("x0 + x1 > 5.2 * sqrt(2)", 2, Q(5.2), 4000),
    "four regions": ("(x0 * x1)^2 > 12.5^2", 2, product_tail(12.5), 8000),
    "a ring": ("x0^2 + x1^2 > 30", 2, stats.chi2.sf(30, 2), 8000),
    "a thin window": ("abs(x0 + x1 - 2) < 1e-6", 3, 2e-6 * stats.norm.pdf(2, 0, 2**0.5), 8000),
    "both, in unlike units": ("x0 > 3.5 and 1e3 * exp(x1) > 1e3 * exp(3.5)", 4, Q(3.5) ** 2, 10_000),
    "either, the likelier being farther": ("exp(3 * x0) > exp(15.6) or x1 > 5.6", 2, Q(5.2) + Q(5.6), 6000),
    "not both": ("not (x0 <= 5 and abs(x1) < 5.1)", 2, Q(5) + 2 * Q(5.1), 8000),
    "stairs": (f"floor(({terms(5)}) / sqrt(5)) >= 5", 5, Q(5), 6000),
    "a plateau": ("exp(max(x0 - 4.5, 0)) > exp(0.5)", 2, Q(5), 4000),
    "a misleading slope": (
        "atan(min(if(x0 < 3.5, 0.85 - x0 / 10, 4 - x0), if(x1 < 2, 2.3 - x1, 0.5 - x1 / 10))) < 0",
        2,
        Q(4) + Q(5),
        6000,
    ),
    "twelve hidden regions": (f"exp(max({terms(12, between=', ')})) > exp(5.5)", 12, 12 * Q(5.5), 20_000),
    "a hundred parameters": (f"{terms(100)} > 50", 100, Q(5), 25_000),
    "either, beside a third condition": (
        "(x0 + x1 + x2 > 5 * sqrt(3) or 4 * (x3 + x4 + x5) > 4 * 4.8 * sqrt(3)) and x0 > -7",
        6,
        Q(5) + Q(4.8),
        12_000,
    ),
    "the lesser safety factor": (
        "2 * min(6 - (x0 + x1 + x2) / sqrt(3), 20.2 - 4 * (x3 + x4 + x5) / sqrt(3)) - 2 < 0",
        6,
        Q(5) + Q(4.8),
        12_000,
    ),
    "a faulty part": (
        f"({terms(10)}) / sqrt(10) + fault > 5",
        {f"x{i}": NORMAL for i in range(10)}
        | {"fault": {"distribution": "choice", "values": [0, 2.5, -0.01], "weights": [0.5, 1e-4, 0.5]}},
        (Q(5) + Q(5.01)) / 2 + 1e-4 * Q(2.5),
        30_000,
    ),
    "common": ("x0 > -1", 2, Q(-1), 1000),
}


@pytest.mark.parametrize("name", KNOWN)
def test_the_probability_is_found_to_its_precision(tippe, name):
    event, parameters, truth, most_rows = KNOWN[name]
    summary = summary_of(tippe, study(event, parameters))
    found = event_in(summary)
    low, high = found["probability_ci"]
    assert high - low <= 0.2 * found["probability"]
    assert abs(found["probability"] - truth) < high - low  # four standard errors
    assert summary["rows"] <= most_rows
    r = tippe.read()
    assert_allclose([r.tippe_weight.mean(), (r.tippe_weight * r.e).mean()], [1, found["probability"]], rtol=1e-12)


def test_intervals_hold_the_truth_at_each_point_of_a_sweep(tippe):
    """Each point has a limit in a direction of its own, so it shares little with the others."""
    parameters = {"x0": NORMAL, "x1": NORMAL, "x2": NORMAL, "k": {"values": list(range(24))}, "limit": "3 + k / 8"}
    event = "(x0 * cos(k) + x1 * sin(k)) * cos(3 * k) + x2 * sin(3 * k) > limit"
    held = []
    for seed in range(4):
        summary = summary_of(tippe, study(event, parameters, precision="15%"), "--seed", seed)
        for k in range(24):
            low, high = event_in(summary, k)["probability_ci"]
            held.append(low <= Q(3 + k / 8) <= high)
    assert np.mean(held) >= 0.87


@pytest.mark.parametrize(("d", "jump", "rest"), [(2, 5, 0), (4, 4.5, 1.8), (11, 3.72, 2.5)])
def test_a_region_behind_a_jump_in_either_tail_of_any_parameter_is_found(tippe, d, jump, rest):
    """Each point hides it somewhere else, and the margin gives no hint of it."""
    parameters = {f"x{i}": NORMAL for i in range(d)} | {"side": {"values": [-1, 1]}, "k": {"values": [0, 1, d - 1]}}
    own = f"if(k == 0, x0, if(k == 1, x1, x{d - 1}))"
    event = f"({terms(d)} - {own}) / sqrt({d - 1}) + if(side * {own} > {jump}, {5 - rest}, 0) > 5"
    truth = Q(5) + Q(jump) * (Q(rest) - Q(5))
    for seed in range(2):
        summary = summary_of(tippe, study(event, parameters), "--seed", seed)
        found = [event_in(summary, point) for point in range(6)]
        assert_allclose([point["probability"] for point in found], truth, rtol=0.15)
        assert sum(point["probability_ci"][0] <= truth <= point["probability_ci"][1] for point in found) >= 5


def test_a_cap_that_comes_before_the_likelier_way_to_fail_is_reached_gives_no_interval(tippe):
    event = "x0 > 5.6 or (x1 + x2 + x3 + x4) / 2 > 4.9"
    tippe.run(study(event, 5))
    with h5py.File(tippe.folder / "out.h5") as file:
        start = int(file.attrs["tippe_findings"][0])
    assert event_in(summary_of(tippe, study(event, 5, samples=start - 32)))["probability_ci"] in (None, [None, None])


def test_correlated_parameters_keep_their_distributions(tippe):
    parameters = {"a": {"distribution": "lognormal", "mean": 2, "sd": 1}, "b": NORMAL, "idle": NORMAL}
    sigma = np.sqrt(np.log(1.25))
    event = f"(log(a / 2) + {sigma**2 / 2}) / {sigma} + b > 9"
    found = event_in(summary_of(tippe, study(event, parameters, correlations=[["a", "b", 0.6]])))
    assert_allclose(found["probability"], Q(9 / np.sqrt(3.2)), rtol=0.2)
    drivers = found["drivers"]
    assert_allclose([drivers[name]["importance"] for name in parameters], [0.5, 0.5, 0], atol=0.04)
    assert_allclose(drivers["b"]["shift"], 4.65, atol=0.2)


def test_the_likeliest_rows_lie_near_the_design_points_and_replay(tippe):
    found = event_in(summary_of(tippe, study("(0.6 * x0 + 0.8 * x1)^2 > 25", 2)))
    ends = sorted(found["likeliest"][:2], key=lambda region: region["values"]["x0"])
    assert_allclose([list(end["values"].values()) for end in ends], [[-3, -4], [3, 4]], atol=0.5)
    assert_allclose([end["share"] for end in ends], 0.5, atol=0.12)
    tippe.call("replay", "out.h5", "--sample", ends[1]["sample"], "-o", "one.h5")
    assert tippe.read("one.h5").x1 == ends[1]["values"]["x1"]


def test_every_other_statistic_is_of_the_plain_distribution(tippe):
    outputs = {"y": "10 + 2 * x0", "beyond": "x0 > 3"}
    found = summary_of(tippe, study("x0 > 5", 2, outputs))["groups"][0]["outputs"]
    y, beyond = found["y"], found["beyond"]
    assert abs(y["mean"] - 10) < y["mean_ci"][1] - y["mean_ci"][0] < 1
    assert_allclose([y["sd"], y["quantiles"]["0.5"], y["quantiles"]["0.99"]], [2, 10, 14.65], atol=0.6)
    assert abs(beyond["probability"] - Q(3)) < beyond["probability_ci"][1] - beyond["probability_ci"][0] < 2 * Q(3)
    assert "rank_correlations" not in y
    assert "tippe_weight" in tippe.call("export", "out.h5").stdout.splitlines()[0]


def test_a_tail_that_was_not_sought_gets_an_interval_that_holds_it(tippe):
    """The few rows that reach it lie far towards the event, so their weights leave out most of it."""
    parameters = {f"x{i}": NORMAL for i in range(4)} | {"k": {"from": 0.1, "to": 1.5, "count": 12}}
    outputs = {"y": "x1 * cos(k) + (x2 + x3) * sin(k) / sqrt(2)", "high": "y > 4", "not_low": "y > -4.5"}
    summary_of(tippe, study("x0 > 5", parameters, outputs))
    groups = json.loads(tippe.call("summary", "out.h5", "--json", "--quantiles", "0.99999").stdout)["groups"]
    for found in (group["outputs"] for group in groups):
        assert found["high"]["probability_ci"][1] > Q(4) and found["not_low"]["probability_ci"][0] < Q(-4.5)
        assert (found["y"]["quantiles_ci"]["0.99999"][1] or np.inf) > stats.norm.isf(1e-5)


def test_the_events_rows_do_not_speak_for_a_tail_that_only_overlaps_it(tippe):
    """Many rows have both, but they are a small part of the tail."""
    parameters = {"x0": NORMAL, "x1": NORMAL, "k": {"from": 0.3, "to": 1, "count": 8}}
    outputs = {"y": "x0 * cos(k) + x1 * sin(k)", "high": "y > 5"}
    for group in summary_of(tippe, study("x0 > 4.3 and x1 > 3.5", parameters, outputs))["groups"]:
        low, high = group["outputs"]["high"]["probability_ci"]
        assert low < Q(5) < high


@pytest.mark.parametrize(
    ("lost", "share"), [("x0 > 5.1", Q(5.1)), ("x1 > 2", Q(2)), ("x0 > 4.8", Q(4.8)), ("x1 > 4.5", Q(4.5))]
)
def test_a_failed_row_is_never_counted_as_safe(tippe, lost, share):
    summary = summary_of(tippe, study("x0 > 5", 2, {"y": f"1 / if({lost}, 0, 1)"}, samples=6000), exits=3)
    low, high = event_in(summary)["probability_ci"]
    assert low <= max(Q(5) - (share if "x0" in lost else 0), 0)
    assert max(share, Q(5)) <= high
    assert low == 0 or high < 2 * (share + Q(5))
    assert any("upper end" in note for note in summary["notes"])


@pytest.mark.parametrize(
    ("event", "said"),
    [
        ("1 > 2", "no margin to follow"),
        ("tanh(x0) > 2", "may be impossible"),
        ("floor(tanh(x0)^2 / 2) > 0", "no margin to follow"),
    ],
)
def test_an_event_that_never_comes_ends_at_the_cap_with_a_bound(tippe, event, said):
    summary = summary_of(tippe, study(event, samples=20_000))
    found = event_in(summary)
    assert summary["rows"] == 20_000 and found["probability"] == found["probability_ci"][0] == 0
    assert 3.68 / 20_000 < found["probability_ci"][1] < 20 / 20_000
    assert any(said in note for note in summary["notes"])


def test_a_certain_event_gives_one(tippe):
    found = event_in(summary_of(tippe, study("x0^2 >= 0")))
    assert found["probability"] == found["probability_ci"][1] == 1
    assert found["probability_ci"][0] > 0.98


def test_a_search_that_the_cap_cuts_short_gives_no_interval(tippe):
    summary = summary_of(tippe, study("x0 > 3.7", samples=256))
    assert event_in(summary)["probability_ci"] in (None, [None, None])
    assert event_in(summary)["probability"] != 0
    assert any("not converged" in note for note in summary["notes"])
    assert "not converged" in tippe.call("summary", "out.h5").stdout


def test_an_event_that_never_happens_is_later_than_any_limit(tippe):
    """A ball that is thrown upwards is late to pass a height that it may never reach."""
    ball = {"mass": 1, "inertia": 1, "velocity": [0, "10 * exp(0.1 * x0)"]}
    text = study("passes > 2", 1, {"passes": {"first": f"ball.y > {50 * np.exp(-1) / 9.81}"}})
    text |= {"model": {"dimensions": 2, "gravity": [0, -9.81], "bodies": {"ball": ball}}}
    text |= {"analysis": {"type": "penalty", "duration": 1.5}}
    assert_allclose(event_in(summary_of(tippe, text))["probability"], Q(5), rtol=0.2)


def test_rows_are_the_same_on_each_instruction_set(tippe):
    text = study("(x0 * x1)^2 + x2 > 100", 14)
    first, second = (tippe.run(text, env=env) for env in ({}, {"TIPPE_ISA": "generic"}))
    assert_array_equal([first.x0, first.tippe_weight], [second.x0, second.tippe_weight])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (study("x0 + 1"), "no margin to follow"),
        (study("x0 > 1", event="ee"), "did you mean 'e'"),
        (study("x0 > 1", precision=10), "as in 10%"),
        (study("x0 > 1", until={"e": "1%"}), "takes no 'until'"),
        (study("x0 > 1", method="random"), "need 'method: rare'"),
        (study("c > 1", {"c": 2}), "needs a parameter with a distribution"),
        ({**study("x0 > 1"), "sampling": {"method": "rare"}}, "needs an 'event'"),
    ],
)
def test_what_cannot_be_sought_is_refused(tippe, text, said):
    assert said in tippe.call("run", tippe.study(text), exits=2).stderr


@pytest.mark.parametrize(
    ("name", "command"), [("tippe_proposals", ["replay", "--sample", 1]), ("tippe_findings", ["summary"])]
)
def test_a_result_whose_search_is_damaged_is_refused(tippe, name, command):
    tippe.run(study("x0 > 4"))
    with h5py.File(tippe.folder / "out.h5", "r+") as file:
        file.attrs[name] = file.attrs[name][:-1]
    assert "damaged" in tippe.call(command[0], "out.h5", *command[1:], exits=2).stderr
