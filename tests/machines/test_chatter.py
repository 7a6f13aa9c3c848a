"""In `timestep`, a force cannot slide along its switch. What would see it turn back and forth is undefined."""

import numpy as np
from machines.machine_scenes import STEPPED, dropped_ball, failure, over, slider, study
from numpy.testing import assert_allclose

LOADS = {"load": {"values": [0, 0.5, 1.96, 3]}}
BRAKED = slider("load - 2 * sign(p.vx)", speed=0.02)


@over(STEPPED)
def test_what_sees_a_stuck_force_is_undefined_and_the_rest_is_right(tippe, analysis):
    """The mass stops after 0.02 / (2 - load), unless the load is above the friction."""
    spoilt = {"peak": {"max": "p.ax"}, "least": {"min": "abs(p.ax)"}, "last": {"final": "push.fx"}}
    spoilt |= {"rms": {"rms": "p.ax"}, "turns": {"count": "p.vx > 0"}, "still": {"duration": "p.vx == 0"}}
    spoilt |= {"forth": {"duration": "p.vx > 0"}, "then": {"value": "p.ax", "when": "t > 0.9"}}
    spoilt |= {"size": {"mean": "abs(p.ax)"}}
    kept = {"early": {"max": "p.ax", "to": 0.005}, "mean": {"mean": "p.ax"}, "stops": {"first": "p.vx <= 0"}}
    kept |= {"where": {"value": "p.x", "when": "p.vx <= 0"}, "late": {"first": "t > 0.95"}}
    series = {"every": 0.25, "record": ["p.ax"]}
    r = tippe.run(study(BRAKED, spoilt | kept, analysis, 1, 1e-4, parameters=LOADS, series=series))
    assert np.isnan([getattr(r, name)[:3] for name in spoilt]).all()
    assert_allclose([getattr(r, name)[3] for name in spoilt], [1, 1, 1, 1, 1, 0, 1, 1, 1], atol=1e-9)
    assert_allclose([r.early, r.mean, r.late], [r.load - 2, [-0.02] * 3 + [1], [0.95] * 4], atol=5e-4)
    assert_allclose([r.stops[:3], r.where[:3]], np.outer([0.02, 2e-4], 1 / (2 - r.load[:3])), rtol=0.02)
    assert_allclose(r.p_ax[:, [0, 3]], np.transpose([r.load - 2, [np.nan] * 3 + [1]]), atol=1e-9)
    assert "turns back and forth" in " ".join(tippe.call("summary", "out.h5").stdout.split())


@over(STEPPED)
def test_a_start_from_rest_has_no_peak_from_its_first_step(tippe, analysis):
    outputs = {"peak": {"max": "p.ax"}, "later": {"max": "p.ax", "from": 0.1}, "goes": {"count": "p.vx > 0"}}
    r = tippe.run(study(slider("3 - 2 * sign(p.vx)"), outputs, analysis, 1))
    assert_allclose([r.peak, r.later, r.goes], [[np.nan], [1], [1]])


@over(STEPPED)
def test_a_switch_that_is_only_crossed_spoils_nothing(tippe, analysis):
    """Neither in a swing, nor in a bounce."""
    model = dropped_ball(1, 0.5 if analysis["scheme"] == "moreau" else 0)
    model["bodies"] |= slider(0, speed=1)["bodies"]
    values = {"ball": [0, "-0.1 * ball.vy * abs(ball.vy)"], "p": ["-p.x - 0.1 * sign(p.vx)", 0]}
    model["forces"] = {f"on_{name}": {"type": "force", "body": name, "value": v} for name, v in values.items()}
    outputs = {"peak": {"max": "p.ax"}, "back": {"count": "p.vx < 0"}, "drag": {"max": "on_ball.fy"}}
    r = tippe.run(study(model, outputs, analysis, 5.5))
    assert_allclose([r.peak, r.back, r.drag], [[np.sqrt(1.01) - 0.2], [1], [20 * -np.expm1(-0.1)]], rtol=5e-3)


def test_a_body_that_sticks_spares_another(tippe):
    model = slider("-3.01 * p.vx / abs(p.vx)", speed=1)
    model["bodies"]["q"] = model["bodies"]["p"]
    model["forces"]["spring"] = {"type": "force", "body": "q", "value": ["-q.x", 0]}
    r = tippe.run(study(model, {"stuck": {"max": "p.ax"}, "free": {"max": "q.ax"}}, STEPPED[0], 5))
    assert_allclose([r.stuck, r.free], [[np.nan], [1]], rtol=1e-3)


def test_a_relay_keeps_its_duty(tippe):
    outputs = {"duty": {"duration": "p.vx < 1", "from": 1}, "peak": {"max": "p.ax", "from": 1}}
    r = tippe.run(study(slider("if(p.vx < 1, 4, 0) - 1"), outputs, STEPPED[0], 2))
    assert_allclose([r.duty, r.peak], [[0.25], [np.nan]], atol=2e-3)


def test_what_cannot_be_undefined_fails_its_row(tippe):
    ramp, end = slider("t - 2 * sign(p.vx)"), {"x": {"final": "p.x"}}
    assert "output 'leaves' reads" in failure(tippe, study(ramp, {"leaves": {"first": "p.vx > 0"}}, STEPPED[0], 3))
    worn = ramp | {"states": {"wear": {"rate": "abs(p.ax)"}}}
    assert "state 'wear' reads" in failure(tippe, study(worn, end, STEPPED[0], 1))
    assert "'stop' reads" in failure(tippe, study(ramp, end, STEPPED[0] | {"stop": "p.ax > 2.5"}, 1))
