"""Runs that grow: `--extend`, `until` and `rare`, however they are spread or stopped."""

import json
import signal

import numpy as np
import pytest
from runs import (
    SOME_FAILED,
    assert_finished,
    background,
    command,
    datasets,
    journals,
    reference,
    wait_for_rows,
)

UNIFORM = {"distribution": "uniform", "min": 0, "max": 1}
NORMAL = {"distribution": "normal", "mean": 0, "sd": 1}


def study(**sampling):
    return {
        "tippe": 1,
        "parameters": {"a": UNIFORM, "b": NORMAL, "k": {"values": [1, 2, 3]}},
        "sampling": sampling,
        "outputs": {"y": "10 + a + k * b", "high": "a > 0.9", "rare": "k * a + b > 6"},
    }


RARE = study(method="rare", event="rare")
UNTIL = study(until={"y": "0.5%"})


def run(tippe, text, *words, exits=0, env=None):
    return tippe.call("run", tippe.study(text), "-o", "out.h5", *words, exits=exits, env=env)


def afresh(tippe, text, *words):
    tippe.call("run", tippe.study(text), "-o", "one.h5", "--force", "--threads", 1, *words)
    return datasets(tippe.folder / "one.h5")


def test_an_extended_result_is_one_longer_run(tippe):
    tippe.call(*command(100), exits=SOME_FAILED)
    said = tippe.call(*command(300, "--extend"), exits=SOME_FAILED).stderr
    rows = len(tippe.read().sample)
    assert f"{rows // 3} of {rows} rows are done" in said
    assert_finished(tippe, reference(tippe))


@pytest.mark.parametrize("method", ["random", "sobol", "saltelli"])
def test_the_samples_may_be_raised_in_the_study_and_run_as_shards(tippe, method):
    run(tippe, study(method=method, samples=64))
    before, longer = datasets(tippe.folder / "out.h5"), study(method=method, samples=200)
    for shard in range(2):
        run(tippe, longer, "--extend", "--shard", f"{shard}/2")
    assert datasets(tippe.folder / "out.h5") == before
    tippe.call("merge", "out.h5")
    assert_finished(tippe, afresh(tippe, longer))


@pytest.mark.parametrize("text", [RARE, UNTIL], ids=["rare", "until"])
def test_a_run_that_ended_at_its_cap_goes_on(tippe, text):
    assert "ended at its cap of 700 samples" in run(tippe, text, "--samples", 700).stdout
    assert "cap" not in run(tippe, text, "--extend").stdout
    assert_finished(tippe, afresh(tippe, text))


@pytest.mark.parametrize(
    ("text", "words", "said"),
    [
        (study(samples=50), [], "has 100 samples already"),
        (study(samples=200), ["--seed", 1], "with another seed"),
        (study(samples=200), ["--set", "k=1"], "other --set"),
        (study(samples=200, method="sobol"), [], "another study"),
        (study(samples=200, correlations=[["a", "b", 0.5]]), [], "another study"),
        ({**study(samples=200), "outputs": {"y": "a"}}, [], "another study"),
        (study(samples=200, method="lhs"), [], "Latin hypercube"),
        (study(samples=200), ["-o", "none.h5"], "no such result"),
    ],
)
def test_what_is_not_the_same_run_is_not_extended(tippe, text, words, said):
    run(tippe, study(samples=100))
    before = datasets(tippe.folder / "out.h5")
    assert said in run(tippe, text, "--extend", *words, exits=2).stderr
    assert_finished(tippe, before)


@pytest.mark.parametrize(
    ("goal", "precision", "variation"), [("y", 0.002, np.sqrt(9 + 1 / 12) / 10.5), ("high", 0.03, 3)]
)
def test_until_stops_soon_after_the_worst_point_is_precise(tippe, goal, precision, variation):
    run(tippe, study(until={goal: precision}))
    groups = json.loads(tippe.call("summary", "out.h5", "--json").stdout)["groups"]
    for found in (group["outputs"][goal] for group in groups):
        assert np.diff(found["mean_ci"]) / 2 <= precision * found["mean"]
    assert 0.9 < groups[0]["rows"] / (1.96 * variation / precision) ** 2 < 1.25
    stopped = datasets(tippe.folder / "out.h5")
    assert stopped == afresh(tippe, study(samples=groups[0]["rows"]))


@pytest.mark.parametrize("text", [RARE, UNTIL], ids=["rare", "until"])
def test_where_it_stops_does_not_depend_on_threads_or_copies(tippe, text):
    expected = afresh(tippe, text)
    run(tippe, text, "--threads", 3)
    assert_finished(tippe, expected)
    (tippe.folder / "out.h5").unlink()
    run(tippe, text, env={"SLURM_PROCID": "1", "SLURM_STEP_NUM_TASKS": "2"})
    assert_finished(tippe, expected)
    assert "its own --seed" in run(tippe, text, "--force", "--shard", "0/2", exits=2).stderr


def test_a_killed_search_resumes_to_the_same_rows(tippe):
    text = study(method="rare", event="rare", precision="1%")
    expected = afresh(tippe, text)
    with background(tippe, tippe.program, "run", tippe.study(text), "-o", "out.h5", "--threads", 1) as child:
        wait_for_rows(tippe)
        child.send_signal(signal.SIGKILL)
    if (tippe.folder / "out.h5.parts" / "manifest").exists():  # else it was too quick
        assert "give its command again" in tippe.call("merge", "out.h5", exits=2).stderr
        journals(tippe)[1].unlink()
        assert "resuming" in run(tippe, text).stderr
    assert datasets(tippe.folder / "out.h5") == expected


@pytest.mark.parametrize(
    ("sampling", "said"),
    [
        ({"until": {"y": "1%"}, "method": "lhs"}, "cannot grow"),
        ({"until": "1%"}, "as in until: {y: 1%}"),
        ({"until": {"a": "1%"}}, "no output"),
        ({"until": {"y": 0}}, "positive"),
    ],
)
def test_a_bad_goal_is_refused(tippe, sampling, said):
    assert said in run(tippe, study(**sampling), exits=2).stderr


def test_until_does_not_take_a_value_that_has_yet_to_vary_for_precise(tippe):
    text = {**study(until={"cost": "5%"}), "parameters": {"b": NORMAL}, "outputs": {"cost": "if(b > 3.9, 1e5, 10)"}}
    assert tippe.run(text).cost.mean() == pytest.approx(10 + 1e5 * 4.81e-5, rel=0.15)
