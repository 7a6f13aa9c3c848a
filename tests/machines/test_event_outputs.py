"""Outputs that take a value as a condition comes to hold."""

import numpy as np
import pytest
from machines.machine_scenes import (
    EACH_TYPE,
    EXACT,
    FLOOR,
    STEPPED,
    dropped_ball,
    is_stepped,
    over,
    refusal,
    slider,
    study,
)
from numpy.testing import assert_allclose


@over(EXACT + STEPPED)
def test_the_nth_and_the_last_crossing_of_a_sine(tippe, analysis):
    rises = {"value": "t", "when": "p.x > 0.5"}
    outputs = {
        "nth": rises | {"nth": "n"},
        "last": rises | {"last": True},
        "later": rises | {"from": 0.5, "to": 1},
        "speed": rises | {"value": "p.vx"},
        "start": {"value": "p.vx", "when": "p.x < 0.5"},
        "undefined": {"value": "t", "when": "sqrt(1 - t) * p.x > 0.1", "nth": "n"},
    }
    sweep = {"n": {"values": [1, 2, 3, 5]}}
    r = tippe.run(study(slider("-100 * p.x", speed=10), outputs, analysis, 2, 1e-4, parameters=sweep))
    times, error = (1 / 6 + 2 * np.arange(4)) * np.pi / 10, 2e-4 if is_stepped(analysis) else 1e-7
    assert_allclose(r.nth, [*times[:3], np.nan], atol=error)
    assert_allclose([r.last[0], r.later[0]], times[[3, 1]], atol=error)
    assert_allclose([r.speed[0], r.start[0]], [10 * np.sqrt(0.75), 10], atol=50 * error)
    assert list(np.isnan(r.undefined)) == [False, False, True, True]


@over([*EACH_TYPE[:2], STEPPED[1]])
def test_the_third_rebound(tippe, analysis):
    outputs = {"top": {"value": "ball.y", "when": "ball.vy < 0", "nth": 3, "from": 0.5}}
    r = tippe.run(study(dropped_ball(1, 0.8), outputs, analysis, 2.1, 1e-4))
    assert_allclose(r.top, 0.8**6, rtol=1e-7 if analysis["type"] == "rigid" else 2e-3)


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ({"max": "p.x", "when": "t > 1"}, "'when' goes with 'value'"),
        ({"when": "t > 1"}, "'when' goes with 'value'"),
        ({"first": "t > 1", "nth": 2}, "'nth' picks an event"),
        ({"value": "t", "when": "t > 1", "nth": 0}, "must be positive"),
        ({"value": "t", "when": "t > 1", "nth": 1.5}, "whole number"),
        ({"value": "t", "when": "t > 1", "nth": 2, "last": True}, "both 'nth' and 'last'"),
    ],
)
def test_mistakes(tippe, output, message):
    assert message in refusal(tippe, study(slider(0), {"x": output}, EXACT[0], 1))


def test_a_slip_that_reverses_in_a_rigid_contact_is_one_event(tippe):
    """Each half swing takes pi, and loses twice the friction."""
    puck = {"mass": 1, "position": [1, 0], "prescribed": {"angle": 0}, "shapes": {"tip": {"type": "point"}}}
    model = {
        "gravity": [0, -10],
        "bodies": {"p": puck, "floor": FLOOR},
        "contacts": {"rub": {"between": ["p", "floor"], "friction": 0.011}},
        "forces": {"spring": {"type": "force", "body": "p", "value": ["-p.x", 0]}},
    }
    outputs = {"forth": {"count": "p.vx > 0"}, "second": {"value": "p.x", "when": "p.vx > 0", "nth": 2}}
    r = tippe.run(study(model, outputs, {"type": "rigid"}, 20))
    assert_allclose([r.forth[0], r.second[0]], [2, -0.34], rtol=1e-6)


@over([{"type": "rigid"}, {"type": "timestep", "scheme": "moreau"}])
def test_every_blow_on_a_joints_limit_is_seen(tippe, analysis):
    slide = {"type": "prismatic", "between": ["p", "floor"], "at": [0, 0], "axis": [0, 1]}
    model = {
        "gravity": [0, -10],
        "bodies": {"p": {"mass": 1, "inertia": 1}, "floor": {"fixed": True}},
        "joints": {"j": slide | {"limits": {"min": "-drop", "max": 1, "restitution": 0.5}}},
    }
    drops = {"drop": {"from": 0.3, "to": 0.6, "count": 200}}
    r = tippe.run(study(model, {"blow": {"first": "j.position <= -drop"}}, analysis, 0.4, parameters=drops))
    assert_allclose(r.blow, (r.drop / 5) ** 0.5, atol=2e-3 if is_stepped(analysis) else 1e-8)
