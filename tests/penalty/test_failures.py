"""A row that cannot be finished gets a status and NaN, and disturbs no other."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scenes import ball, ball_on_floor, particle, penalty, uniform

STEP_LIMIT, NON_FINITE, OUT_OF_MODEL = 2, 3, 7
SERIES = {"every": 0.5, "record": ["p.x"]}


@pytest.mark.parametrize(
    ("force", "statuses", "cause"),
    [
        ("bad * p.vx^2", (STEP_LIMIT, NON_FINITE), "singularity"),
        ("sqrt(1 - bad * t) - 1", (NON_FINITE,), "not finite"),
        ("log(1 - 2 * bad + bad * t)", (NON_FINITE,), "not finite"),
        ("-bad * (2 * floor(p.vx) + 1)", (STEP_LIMIT,), "tanh"),
        ("-bad * 1e8 * p.x", (STEP_LIMIT,), "max_steps"),
    ],
)
def test_a_failed_row(tippe, force, statuses, cause):
    outputs = {"x": {"final": "p.x"}, "top": {"max": "p.x"}, "start": {"initial": "p.vx"}}
    parameters = {"bad": {"values": [0, 1, 0]}}
    r = tippe.run(
        penalty(particle(force, velocity=[1, 0]), outputs, parameters, None, SERIES, duration=2, max_steps=5000),
        exits=3,
    )
    assert r.status[1] in statuses
    assert np.isnan([r.x[1], r.top[1], r.start[1], *r.p_x[1]]).all()
    assert_array_equal(r.status[::2], 0)
    assert_allclose(r.p_x[::2], [r.time, r.time], atol=1e-12)
    assert cause in tippe.call("summary", "out.h5", exits=(0, 3)).stdout


def test_a_row_whose_time_has_stopped_ends_at_once(tippe):
    model = particle("-1e13 * (t > 1) * p.vx", velocity=[1, 0])
    r = tippe.run(penalty(model, {"x": {"final": "p.x"}}, duration=2, integrator="explicit", tolerance=1e-3), exits=3)
    assert r.status == STEP_LIMIT
    assert r.steps < 5000
    assert "time has stopped" in tippe.call("summary", "out.h5", exits=(0, 3)).stdout


def test_every_singularity_ends_its_row(tippe):
    """v' = a v^2 from v = 1 blows up at t = 1 / a, wherever that falls between two powers of 2."""
    model = particle("a * p.vx^2", velocity=[1, 0])
    r = tippe.run(penalty(model, {"x": {"final": "p.x"}}, {"a": uniform(0.3, 30)}, 500, duration=4), exits=3)
    assert np.isin(r.status, (STEP_LIMIT, NON_FINITE)).all()


def test_a_ball_that_sinks_past_its_radius(tippe):
    model = ball_on_floor(ball(0.01, 1, position=[0, 0.02], velocity=[0, -1]), restitution=1, stiffness="k")
    r = tippe.run(penalty(model, {"v": {"final": "ball.vy"}}, {"k": {"values": [1e3, 1e9]}}, duration=1), exits=3)
    assert_array_equal(r.status, [OUT_OF_MODEL, 0])


def test_an_infinite_output_fails_its_row(tippe):
    r = tippe.run({"tippe": 1, "parameters": {"a": {"values": [0, 2]}}, "outputs": {"b": "1 / a"}}, exits=3)
    assert_array_equal(r.status, [NON_FINITE, 0])
    assert_array_equal(r.b, [np.nan, 0.5])
