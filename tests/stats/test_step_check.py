"""The check of the step's error that ends a `timestep` run."""

import json

import h5py
import pytest

# Stewart and Trinkle's step drops a stone g h / 2 too far in 1 s, and gets its speed right.
FALL = """
tippe: 1
parameters:
  g: {distribution: uniform, min: 9, max: 11}
sampling: {samples: 5200}
model:
  dimensions: 2
  gravity: [0, -g]
  bodies:
    stone: {mass: 1, inertia: 1}
analysis: {type: timestep, step: 0.1, duration: 1}
outputs:
  speed: {final: -stone.vy}
  drop: {final: -stone.y}
"""


def summary(tippe, name="out.h5"):
    return json.loads(tippe.call("summary", name, "--json").stdout)


def test_the_summary_has_the_steps_error_beside_the_sampling_error(tippe):
    text = tippe.call("run", tippe.study(FALL), "-o", "out.h5").stdout
    check = summary(tippe)["step_check"]
    assert check["checked"] == 64
    assert check["outputs"]["drop"]["shift"] == pytest.approx(-10 * (0.1 - 0.025) / 2, rel=0.03)
    assert [check["outputs"][name]["verdict"] for name in ("drop", "speed")] == ["not_converged", "converged"]
    assert check == json.loads(tippe.call("verify", "out.h5", "--rows", 64, "--json").stdout)
    tippe.call("report", "out.h5", "-o", "out.html")
    for shown in (text, tippe.call("summary", "out.h5").stdout, (tippe.folder / "out.html").read_text()):
        assert "The step's error" in shown
        assert "NOT CONVERGED" in shown


def test_threads_and_shards_give_the_same_check(tippe):
    tippe.run(FALL, "--threads", 1)
    tippe.call("run", "study.yaml", "-o", "two.h5", "--threads", 2)
    tippe.call("run", "study.yaml", "-o", "shards.h5", "--shard", "1/2")
    tippe.call("merge", "shards.h5", "--partial", exits=(0, 1, 3))
    partial = summary(tippe, "shards.h5")
    assert partial["step_check"] is None
    assert "was not checked;" in partial["notes"][-1]
    tippe.call("run", "study.yaml", "-o", "shards.h5", "--shard", "0/2")
    tippe.call("merge", "shards.h5")
    assert summary(tippe, "two.h5") == summary(tippe, "shards.h5") == summary(tippe)


WHIRL = """
tippe: 1
model:
  dimensions: 2
  bodies:
    pin: {mass: 1, inertia: 1, position: [0.5 mm, 0], velocity: [0, 1], shapes: {s: {type: circle, radius: 10 mm}}}
    bore: {fixed: true, shapes: {s: {type: ring, radius: 10.5 mm}}}
  contacts: {c: {between: [pin, bore]}}
analysis: {type: timestep, scheme: moreau, step: 1 ms, duration: 0.1}
outputs: {energy_left: {final: 2 * energy.kinetic}}
"""


def test_the_check_sees_the_error_of_steps_that_were_cut(tippe):
    r = tippe.run(WHIRL)
    assert r.steps[0] > 400
    assert summary(tippe)["step_check"]["outputs"]["energy_left"]["shift"] == pytest.approx(
        1 - r.energy_left[0], rel=0.1
    )


@pytest.mark.parametrize("rows", [1, 100])
def test_a_small_study_is_checked_if_that_is_cheap(tippe, rows):
    tippe.run(FALL, "--samples", rows)
    check = summary(tippe)["step_check"]
    assert check["checked"] == min(rows, 32)
    assert check["outputs"]["drop"]["shift"] == pytest.approx(-10 * (0.1 - 0.025) / 2, rel=0.11)


def test_a_small_and_long_study_says_that_it_was_not_checked(tippe):
    tippe.run(FALL.replace("step: 0.1", "step: 5e-5"), "--samples", 40)
    found = summary(tippe)
    assert found["step_check"] is None
    assert "under 2560 rows" in found["notes"][-1]


@pytest.mark.parametrize("holder, name", [("/", "tippe_check_samples"), ("drop", "tippe_finer")])
def test_a_damaged_check_is_left_out(tippe, holder, name):
    tippe.run(FALL)
    with h5py.File(tippe.folder / "out.h5", "r+") as file:
        file[holder].attrs[name] = [10**9] * (64 if holder == "/" else 3)
    assert summary(tippe)["step_check"] is None
