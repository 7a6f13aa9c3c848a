"""`tippe verify` on mechanisms whose solver error is known."""

import json

import numpy as np
import pytest

FALL = """
tippe: 1
parameters:
  g: {distribution: uniform, min: 9, max: 11}
  h: 0.1
sampling: {samples: 300}
model:
  dimensions: 2
  gravity: [0, -g]
  bodies:
    stone: {mass: 1, inertia: 1}
analysis: {type: timestep, step: h, duration: 1}
outputs:
  drop: {final: -stone.y}
  speed: {final: -stone.vy}
  never: {first: stone.y > 1}
"""

# A disc among three fixed ones, inside a ring: a dispersing billiard, which is chaotic.
BILLIARD = """
tippe: 1
parameters:
  heading: {distribution: uniform, min: 0, max: 360 deg}
sampling: {samples: 128}
model:
  dimensions: 2
  bodies:
    disc:
      mass: 1
      inertia: 1
      velocity: [cos(heading), sin(heading)]
      shapes:
        rim: {type: circle, radius: 0.1}
    table:
      fixed: true
      shapes:
        wall: {type: ring, radius: 1}
        peg$i: {repeat: {i: 3}, type: circle, radius: 0.2, at: [0.5 * cos($i * 120 deg), 0.5 * sin($i * 120 deg)]}
  contacts:
    hit: {between: [disc, table], stiffness: 1e5, damping: 0}
analysis: {type: penalty, duration: 30, tolerance: 1e-6}
outputs:
  where: {final: disc.x}
  early: {max: disc.x, to: 0.5}
"""


def verify(tippe, *options):
    return json.loads(tippe.call("verify", "out.h5", "--json", *options).stdout)


def test_a_first_order_scheme_shows_its_bias(tippe):
    """Semi-implicit Euler overstates a fall by g h t / 2, and has the speed exactly."""
    g = tippe.run(FALL).g
    found = verify(tippe)
    drop = found["outputs"]["drop"]
    change = -g * (0.1 - 0.025) / 2
    assert (found["checked"], found["refined"], found["refinement"]) == (300, "step", 4)
    assert drop["shift"] == pytest.approx(change.mean())
    assert drop["solver_error"] == pytest.approx(np.sqrt(np.mean(change**2)))
    assert drop["largest_sample"] == g.argmax()
    assert drop["sampling_error"] == pytest.approx(1.968 * 0.55 * g.std(ddof=1) / np.sqrt(300), rel=1e-2)
    verdicts = {name: check["verdict"] for name, check in found["outputs"].items()}
    assert verdicts == {"drop": "not_converged", "speed": "converged", "never": "unchecked"}
    assert "NOT CONVERGED" in tippe.call("verify", "out.h5").stdout


def test_a_short_step_passes_whatever_the_threads(tippe):
    tippe.run(FALL, "--set", "h=0.002")
    found = verify(tippe, "--rows", 50, "--threads", 1)
    assert (found["checked"], found["outputs"]["drop"]["verdict"]) == (50, "converged")
    assert verify(tippe, "--rows", 50, "--threads", 3) == found


@pytest.mark.parametrize(("step", "verdict"), [(0.1, "not_converged"), (0.0005, "converged")])
def test_one_row_is_judged_by_its_size(tippe, step, verdict):
    tippe.run(FALL, "--set", "g=10", "--set", f"h={step}", "--samples", 1)
    drop = verify(tippe)["outputs"]["drop"]
    assert (drop["verdict"], drop["sampling_error"]) == (verdict, None)


def test_biases_that_cancel_over_a_sweep_are_found(tippe):
    tippe.run(FALL.replace("h: 0.1", "h: 0.1\n  side: {values: [-1, 1]}").replace("[0, -g]", "[0, side * g]"))
    assert verify(tippe)["outputs"]["drop"]["verdict"] == "not_converged"


def test_chaos_is_told_from_error(tippe):
    tippe.run(BILLIARD)
    found = verify(tippe)["outputs"]
    assert (found["where"]["verdict"], found["early"]["verdict"]) == ("rows_diverge", "converged")
    assert "distribution holds" in " ".join(tippe.call("verify", "out.h5", "--rows", 32).stdout.split())


def test_a_refinement_must_refine(tippe):
    assert "above 1" in tippe.call("verify", "out.h5", "--refinement", 0.5, exits=2).stderr


def test_changes_and_failures_count_by_their_rows_weights(tippe):
    """Euler's error in a fall is g t dt / 2, and the event's rows have a g that is twelve times the usual."""
    normal = {"distribution": "normal", "mean": 0, "sd": 1}
    body = {"mass": "1 - w / 2", "inertia": 1}
    study = {
        "tippe": 1,
        "parameters": {"z": normal, "w": normal},
        "sampling": {"method": "rare", "event": "far", "samples": 3000},
        "model": {"dimensions": 2, "gravity": [0, "exp(z / 2)"], "bodies": {"stone": body}},
        "analysis": {"type": "timestep", "scheme": "stewart-trinkle", "duration": 1, "step": 0.1},
        "outputs": {"y": {"final": "stone.y"}, "far": "y > 6"},
    }
    r = tippe.run(study, exits=3)
    found = json.loads(tippe.call("verify", "out.h5", "--json", "--rows", 3000).stdout)["outputs"]["y"]
    ok, change = r.status == 0, -0.75 * 0.05 * np.exp(r.z / 2)
    assert found["solver_error"] == pytest.approx(np.average(change[ok] ** 2, weights=r.tippe_weight[ok]) ** 0.5)
    assert found["shift"] == pytest.approx(np.mean((r.tippe_weight * change)[ok]))
    (cause,) = json.loads(tippe.call("summary", "out.h5", "--json").stdout)["failures"]
    assert cause["share"] == pytest.approx(np.mean(r.tippe_weight * ~ok))
    assert next(iter(cause["where"])) == "w"
