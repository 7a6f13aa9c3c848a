"""The implicit method, and the choice of it for each lane."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scenes import ball, ball_on_floor, particle, penalty

# Prothero and Robinson's problem: v = sin t at any stiffness.
RELAXING = particle("cos(t) - k * (p.vx - sin(t))")
OUTPUTS = {"v": {"final": "p.vx"}, "x": {"final": "p.x"}, "top": {"max": "p.vx"}, "area": {"integral": "p.x"}}


def test_any_stiffness_takes_few_steps(tippe):
    r = tippe.run(penalty(RELAXING, OUTPUTS, {"k": {"from": 0.1, "to": 1e9, "count": 11, "scale": "log"}}, duration=10))
    for got, exact in ((r.v, np.sin(10)), (r.x, 1 - np.cos(10)), (r.top, 1), (r.area, 10 - np.sin(10))):
        assert_allclose(got, exact, rtol=2e-6)
    assert r.steps.max() < 20_000


def test_a_lane_does_not_depend_on_its_neighbours_method(tippe):
    study = penalty(RELAXING, OUTPUTS, {"k": {"values": [1, 1e8]}}, duration=10)
    together = tippe.run(study)
    for row, k in enumerate(together.k):
        alone = tippe.run({**study, "parameters": {"k": {"values": [k, k]}}})
        assert_array_equal(
            [alone.v[0], alone.top[0], alone.steps[0]], [together.v[row], together.top[row], together.steps[row]]
        )


def test_each_method_has_its_order(tippe):
    """With a loose tolerance, max_step sets the step. A driven Duffing oscillator whose solution is sin t."""
    model = particle("sin(t)^3 - sin(t) - p.x^3", velocity=[1, 0])
    for integrator, order in (("explicit", 5), ("implicit", 4)):
        parameters = {"h": {"values": [0.02, 0.01]}}
        r = tippe.run(
            penalty(model, OUTPUTS, parameters, duration=2, tolerance=0.01, max_step="h", integrator=integrator)
        )
        error = np.hypot(r.x - np.sin(2), r.v - np.cos(2))
        assert abs(np.log2(error[0] / error[1]) - order) < 0.3


def test_a_heavily_damped_resting_contact(tippe):
    model = ball_on_floor(ball(0.01, 0.03, position=[0, 0.01]), gravity=9.81, damping=1e5)
    r = tippe.run(penalty(model, {"force": {"final": "hit.force"}}, duration=10))
    assert_allclose(r.force, 0.03 * 9.81, rtol=1e-6)
    assert r.steps < 3000


def steps_of(tippe, model, integrator, **analysis):
    return tippe.run(penalty(model, {"x": {"final": "p.x"}}, integrator=integrator, **analysis)).steps


def test_stiffness_on_one_side_of_a_kink_is_found(tippe):
    """A pressed part creeps out at the speed at which its damping all but cancels its spring."""
    model = particle("3e13 * max(0, -p.x)^1.5 * max(0, 1 - 1e4 * p.vx) - 9.81", position=[-7e-6, 0])
    assert steps_of(tippe, model, "auto", duration=1, tolerance=1e-6) < 10_000


def test_a_row_goes_back_to_the_explicit_method_when_its_stiffness_has_gone(tippe):
    model = particle("if(t < 1, -1e7 * p.vx, 1e4 * (1 - p.x))", velocity=[1, 0])
    auto, implicit = (steps_of(tippe, model, integrator, duration=5) for integrator in ("auto", "implicit"))
    assert auto < implicit / 2


def test_a_step_beyond_the_limit_of_stability_is_not_taken_for_an_accurate_one(tippe):
    """Under 0.4 of its smooth friction, a block creeps at atanh(0.4) times the slip velocity."""
    block = {"mass": 1, "prescribed": {"angle": 0}, "position": [0, 0.1 - 1e-5 ** (2 / 3)], "velocity": [0.01, 0]}
    floor = {"fixed": True, "shapes": {"top": {"type": "line", "normal": [0, 1]}}}
    bodies = {"b": block | {"shapes": {"s": {"type": "circle", "radius": 0.1}}}, "floor": floor}
    contact = {"between": ["b", "floor"], "stiffness": 1e6, "damping": 1, "friction": 0.5, "slip_velocity": "slip"}
    whole = {
        "tippe": 1,
        "parameters": {"slip": {"from": 3e-4, "to": 3e-3, "count": 64}, "span": {"values": [0.05, 0.3]}},
        "model": {"dimensions": 2, "gravity": [2, -10], "bodies": bodies, "contacts": {"c": contact}},
        "analysis": {"type": "penalty", "duration": "span"},
        "outputs": {"v": {"final": "b.vx"}},
    }
    r = tippe.run(whole)
    assert abs(r.v - r.slip * np.arctanh(0.4)).max() < 5 * 1e-8 * 0.01
