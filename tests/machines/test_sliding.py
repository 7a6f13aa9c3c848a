"""Forces that slide along their own switches, against closed forms and a joint's friction."""

import numpy as np
from machines.machine_scenes import EXACT, FLOOR, over, slider, study
from numpy.testing import assert_allclose, assert_array_equal

PENALTY, RIGID = EXACT[0], EXACT[2]
MOTION = {"x": {"final": "p.x"}, "v": {"final": "p.vx"}}


@over(EXACT)
def test_coulombs_friction_by_the_sign_of_the_speed_stops_an_oscillator(tippe, analysis):
    """Each half swing takes pi, and loses twice the friction."""
    model = slider("1 - p.x + rub", signals={"rub": "-most * sign(p.vx)"})
    outputs = MOTION | {"rub": {"final": "rub"}, "stuck": {"duration": "p.vx == 0"}, "back": {"count": "p.vx < 0"}}
    outputs |= {"forth": {"duration": "p.vx > 0"}, "rests": {"final": "p.vx == 0"}}
    r = tippe.run(study(model, outputs, analysis, 20, parameters={"most": {"values": [1.2, 0.6, 0.3, 0.11]}}))
    swings = np.ceil((1 - r.most) / (2 * r.most))
    assert_allclose(r.x, 1 - (-1) ** swings * (1 - 2 * r.most * swings), atol=2e-7)
    assert_allclose([r.rub, r.v, r.rests - 1], [r.x - 1, 0 * r.x, 0 * r.x], atol=1e-10)
    assert_allclose([r.stuck, r.forth], [20 - np.pi * swings, np.pi * np.ceil(swings / 2)], atol=1e-5)
    assert_array_equal(r.back, swings // 2)


@over(EXACT)
def test_a_stuck_mass_breaks_away_on_the_side_of_its_load(tippe, analysis):
    outputs = MOTION | {"least": {"min": "way * p.ax"}, "leaves": {"first": "p.vx != 0"}}
    ways = {"way": {"values": [1, -1]}}
    series = {"every": 0.5, "record": ["push.fx"]}
    r = tippe.run(study(slider("way * t - 2 * sign(p.vx)"), outputs, analysis, 3, parameters=ways, series=series))
    assert_allclose([r.x / r.way, r.v / r.way, r.leaves, r.least], np.outer([1 / 6, 0.5, 2, 0], [1, 1]), atol=1e-7)
    assert_allclose(r.push_fx, np.outer(r.way, np.maximum(r.time - 2, 0)), atol=1e-7)


def test_a_brief_load_frees_a_stuck_mass(tippe):
    r = tippe.run(study(slider("1.05 * (4 * t * (1 - t))^4 - sign(p.vx)"), {"top": {"max": "p.vx"}}, PENALTY, 1))
    t = np.linspace(0, 1, 100001)
    assert_allclose(r.top, np.mean(np.maximum(1.05 * (4 * t * (1 - t)) ** 4 - 1, 0)), rtol=2e-5)


@over(EXACT)
def test_a_relay_holds_a_speed_at_its_duty(tippe, analysis):
    model = slider("u / 2 - p.vx", signals={"u": "if(p.vx < 0.4, 2, 0)"})
    outputs = {"on": {"duration": "p.vx < 0.4"}, "heat": {"integral": "u^2"}, "u": {"final": "u"}}
    r = tippe.run(study(model, outputs | {"there": {"first": "p.vx > 0.4"}}, analysis, 2))
    there = np.log(1 / 0.6)
    on = there + 0.4 * (2 - there)
    assert_allclose([r.there[0], r.on[0], r.heat[0], r.u[0]], [there, on, 4 * on, 0.8], rtol=1e-7)


@over([PENALTY, RIGID])
def test_a_relay_on_a_position_settles_and_is_then_overcome(tippe, analysis):
    model = slider("if(p.x > 0, -1, 1) - 0.3 * sign(p.vx) + max(t - 9, 0)", speed=1)
    outputs = MOTION | {"parked": {"final": "p.x", "to": 10}, "pull": {"min": "p.ax", "from": 9}}
    r = tippe.run(study(model, outputs, analysis, 11.3))
    assert_allclose([r.parked[0], r.x[0], r.v[0], r.pull[0]], [0, 1 / 6, 0.5, 0], atol=1e-7)


def test_a_relay_holds_a_motors_speed_through_its_winding(tippe):
    volts = "if(p.vx < 1, 24, 0)"
    model = slider("i - 0.5 * p.vx", states={"i": {"rate": f"({volts} - 2 * i - p.vx) / 0.01"}})
    r = tippe.run(study(model, MOTION | {"volts": {"mean": volts, "from": 0.9}}, PENALTY, 1))
    assert_allclose([r.v[0], r.volts[0]], [1, 2], rtol=1e-7)


def test_a_relay_holds_the_speed_of_a_wheel_that_rolls(tippe):
    """Its torque reaches the level only through the contact. The drag passes its 3 N at t = 6."""
    wheel = {"mass": 1, "inertia": 0.005, "position": [0, 0.1], "shapes": {"rim": {"type": "circle", "radius": 0.1}}}
    model = {
        "gravity": [0, -10],
        "bodies": {"floor": FLOOR, "p": wheel},
        "contacts": {"c": {"between": ["p", "floor"], "friction": 1}},
        "forces": {
            "motor": {"type": "torque", "body": "p", "value": "if(p.vx < 1, -0.3, 0)"},
            "drag": {"type": "force", "body": "p", "value": ["-0.5 * t", 0]},
        },
    }
    r = tippe.run(study(model, MOTION | {"torque": {"min": "motor.torque", "from": 2, "to": 5}}, RIGID, 7))
    assert_allclose([r.v[0], r.torque[0]], [1 - 0.25 / 1.5, -0.25], rtol=1e-7)


def arm(analysis, by_sign):
    """Two links fall. This share of each joint's friction is written with sign()."""
    link = {"mass": 1, "inertia": 0.1}
    model = {
        "gravity": [0, -10],
        "bodies": {"base": {"fixed": True}, "a": link | {"position": [0.5, 0]}, "b": link | {"position": [1.5, 0]}},
        "joints": {
            "j": {"type": "revolute", "between": ["a", "base"], "at": [0, 0], "friction": f"{1 - by_sign} * upper"},
            "k": {"type": "revolute", "between": ["b", "a"], "at": [1, 0], "friction": f"{1 - by_sign} * lower"},
        },
        "signals": {"on_b": f"-{by_sign} * lower * sign(k.speed)"},
        "forces": {
            "shoulder": {"type": "torque", "body": "a", "value": f"-{by_sign} * upper * sign(j.speed) - on_b"},
            "elbow": {"type": "torque", "body": "b", "value": "on_b"},
        },
    }
    draws = {name: {"distribution": "uniform", "min": 1.5, "max": 6} for name in ("upper", "lower")}
    outputs = {"j": {"final": "j.angle"}, "k": {"final": "k.angle"}, "load": {"final": "j.fy"}}
    return study(model, outputs, analysis, 4, parameters=draws, sampling={"samples": 12})


def test_coupled_signs_stick_as_the_friction_of_joints_does(tippe):
    expected = tippe.run(arm(RIGID, 0))
    for analysis, by_sign in ((PENALTY, 1), (RIGID, 0.5)):
        r = tippe.run(arm(analysis, by_sign))
        assert_allclose([r.j, r.k, r.load / 20], [expected.j, expected.k, expected.load / 20], atol=3e-6)
        assert_array_equal(tippe.run(arm(analysis, by_sign), "--samples", 2).k, r.k[:2])
