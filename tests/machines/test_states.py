"""A model's own signals and states, against linear systems and balances of momentum."""

import h5py
import numpy as np
import pytest
from machines.machine_scenes import (
    EACH_TYPE,
    EXACT,
    FLOOR,
    STEPPED,
    dropped_ball,
    failure,
    is_stepped,
    over,
    refusal,
    slider,
    study,
)
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import expm

PENALTY, RIGID, MOREAU = EXACT[0], EXACT[2], STEPPED[1]


def test_signals_stand_for_their_expressions_in_any_order(tippe):
    signals = {"pull": "-4 * stretch", "stretch": {"value": "p.x - base.x", "unit": "m"}, "lift": "0.1 * t"}
    signals["power"] = "push.fx * p.vx"
    model = slider("pull", signals=signals)
    model["bodies"]["base"] = {"prescribed": {"x": "lift", "y": 0, "angle": 0}}
    outputs = {"stretch": {"final": "stretch"}, "work": {"integral": "power"}, "twice": "2 * stretch"}
    r = tippe.run(study(model, outputs, PENALTY, 1, series={"every": 0.25, "record": ["pull"]}))
    assert_allclose(r.twice, -0.1 * np.sin(2), rtol=1e-7)
    assert_allclose(r.work, 0.5 * (0.1 - 0.1 * np.cos(2)) ** 2, rtol=1e-7)
    assert_allclose(r.pull[0], 0.2 * np.sin(2 * r.time), atol=1e-7)


@over(EXACT + STEPPED)
def test_a_motor_under_a_controller_however_small_its_inductance(tippe, analysis):
    states = {"summed": {"rate": "error"}, "current": {"rate": "(volts - 2 * current - p.vx) / L", "unit": "A"}}
    signals = {"error": "10 - p.vx", "volts": "3 * error + 20 * summed"}
    model = slider("current", mass=0.1, states=states, signals=signals)
    outputs = {"speed": {"final": "p.vx"}, "current": {"final": "current"}}
    r = tippe.run(study(model, outputs, analysis, 0.2, 1e-4, parameters={"L": {"values": [0.1, 1e-4, 1e-10]}}))
    for row, L in enumerate(r.L):
        rates = np.array([[0, 10, 0, 0], [-4 / L, -2 / L, 20 / L, 30 / L], [-1, 0, 0, 10], [0, 0, 0, 0]])
        expected = expm(0.2 * rates)[:2, 3]
        assert_allclose([r.speed[row], r.current[row]], expected, atol=1e-2 if is_stepped(analysis) else 2e-6)
    assert r.steps.max() < 5000
    tippe.call("replay", "out.h5", "--sample", 0, "-o", "one.h5")
    tippe.call("report", "one.h5")
    with h5py.File(tippe.folder / "one.h5") as replay:
        assert replay["model.current"][-1] == r.current[0] and replay["model.error"][-1] == 10 - r.speed[0]
        assert replay["current"].attrs["units"] == "A"


@over(EXACT + STEPPED)
def test_states_that_switch_decay_swing_or_leave_zero_slowly(tippe, analysis):
    states = {
        "late": {"rate": "max(t - 0.3, 0)^2.5"},
        "filled": {"rate": "if(filled < 0.4, 1, 0.25)"},
        "cubic": {"rate": "-1e9 * cubic^3", "initial": 1},
        "u": {"rate": "v"},
        "v": {"rate": "-400 * u", "initial": 20},
        "noise": {"rate": "sin(p.x)^2 + cos(p.x)^2 - 1"},
        "steady": {"rate": 3},
    }
    r = tippe.run(study(slider(0, speed=1, states=states), {name: {"final": name} for name in states}, analysis, 1))
    expected = {"late": 0.7**3.5 / 3.5, "filled": 0.55, "u": np.sin(20), "noise": 0, "steady": 3}
    for name, value in expected.items():
        assert_allclose(getattr(r, name), value, atol=3e-4 if is_stepped(analysis) else 1e-6, err_msg=name)
    assert_allclose(r.cubic, (1 + 2e9) ** -0.5, rtol=1e-3)
    assert r.steps < 3000


@over(STEPPED)
def test_a_state_that_sums_a_speed_is_a_spring_even_if_the_step_is_too_long(tippe, analysis):
    model = slider("-1e6 * stretch", speed=1, states={"stretch": {"rate": "p.vx"}})
    r = tippe.run(study(model, {"fastest": {"max": "p.vx", "from": 0.9}}, analysis, 1, 1e-2))
    assert_allclose(r.fastest, 1, rtol=0.03)


@over(EACH_TYPE + [MOREAU])
def test_a_loop_through_an_acceleration_is_solved(tippe, analysis):
    """The force is 1 - 3 a, with a lag: the mass is in effect 4."""
    model = slider("1 - 3 * sensed", states={"sensed": {"rate": "(p.ax - sensed) / 1e-3"}})
    r = tippe.run(study(model, {"speed": {"final": "p.vx"}}, analysis, 0.1, 1e-2))
    assert_allclose(r.speed, 0.1 / 4 + 0.75 / 4000, rtol=1e-3 if is_stepped(analysis) else 1e-7)


@over([PENALTY, RIGID, MOREAU])
def test_a_state_takes_up_the_impulse_of_an_impact(tippe, analysis):
    model = dropped_ball(0.2, 0.5, states={"impulse": {"rate": "hit.force"}})
    r = tippe.run(study(model, {"taken": {"final": "impulse"}, "speed": {"final": "ball.vy"}}, analysis, 0.45))
    assert_allclose(r.taken, 2 * (r.speed + 4.5), rtol=1e-6)


@over([RIGID, MOREAU])
def test_a_state_that_a_rigid_impact_leaves_undefined_fails_its_row(tippe, analysis):
    model = dropped_ball(0.2, 0.5, states={"damage": {"rate": "hit.force^2"}})
    assert "state 'damage' has no value" in failure(tippe, study(model, {"z": {"final": "damage"}}, analysis, 0.3))


@over([PENALTY, RIGID, MOREAU])
def test_archards_wear_under_a_load_that_a_state_relaxes(tippe, analysis):
    puck = {"mass": 1, "velocity": [5, 0], "prescribed": {"angle": 0}, "shapes": {"tip": {"type": "point"}}}
    model = {
        "bodies": {"puck": puck, "floor": FLOOR},
        "contacts": {"rub": {"between": ["puck", "floor"], "stiffness": 1e12, "restitution": 0.01}},
        "forces": {"press": {"type": "force", "body": "puck", "value": [0, "-100 * (1 - wear)"]}},
        "states": {"wear": {"rate": "2e-3 * load * puck.vx"}, "load": {"rate": "(rub.force - load) / 1e-9"}},
    }
    r = tippe.run(study(model, {"worn": {"final": "wear"}}, analysis, 1))
    assert_allclose(r.worn, 1 - np.exp(-1), rtol=1e-7 if analysis is RIGID else 1e-3)
    assert r.steps < 1e5  # a compliant contact rings at first; explicit steps would be 3e8


@over([PENALTY, MOREAU])
def test_a_state_reads_and_drives_a_crowd(tippe, analysis):
    ball = {"repeat": {"i": 50}, "mass": 1, "inertia": 1, "position": ["$i * 0.3", 0.1]}
    law = {"stiffness": 1e7, "restitution": 0.1}
    model = {
        "gravity": [0, -10],
        "bodies": {"ball$i": ball | {"shapes": {"skin": {"type": "circle", "radius": 0.1}}}, "floor": FLOOR},
        "contacts": {"knock": {"between": ["ball*", "ball*"]} | law, "rest": {"between": ["ball*", "floor"]} | law},
        "forces": {"press": {"type": "force", "body": "ball0", "value": [0, "-load"]}},
        "states": {"load": {"rate": 1000}, "impulse": {"rate": "rest.fy"}},
    }
    outputs = {"taken": {"final": "impulse"}, "momentum": {"final": "ball0.vy + 49 * ball1.vy"}}
    r = tippe.run(study(model, outputs, analysis, 0.02, 1e-4))
    assert_allclose(r.taken - r.momentum, 500 * 0.02 + 500 * 0.02**2, rtol=2e-4 if is_stepped(analysis) else 1e-6)


def test_a_state_keeps_a_quaternion_that_nothing_else_reads(tippe):
    top = {"mass": 1, "inertia": 1, "spin": [0, 0, 2]}
    model = {"dimensions": 3, "bodies": {"top": top}, "states": {"z": {"rate": "top.qw"}}}
    assert_allclose(tippe.run(study(model, {"z": {"final": "z"}}, PENALTY, 1)).z, np.sin(1), rtol=1e-7)


def test_an_instant_has_the_initial_values(tippe):
    described = study(slider("2 * z", states={"z": {"rate": 1, "initial": 3}}), {"a": {"final": "p.ax"}}, PENALTY, 1)
    assert_allclose(tippe.run(described | {"analysis": {"type": "forces"}}).a, 6)


@over(EACH_TYPE)
def test_an_equilibrium_bears_a_states_initial_load(tippe, analysis):
    model = slider("load - spring(p.x)", states={"load": {"rate": "p.vx", "initial": 4}})
    tables = {"spring": {"x": [-1, 0.1, 1], "y": [-10, 1, 28]}}
    r = tippe.run(study(model, {"x": {"mean": "p.x"}}, analysis | {"start": "equilibrium"}, 0.1, tables=tables))
    assert_allclose(r.x, 0.2, rtol=1e-7)


WINDUP = {
    "below": ("if(demand < 1, error, 0)", "min(demand, 1)"),
    "size": ("if(abs(demand) <= 1, error, 0)", "clamp(demand, -1, 1)"),
    "both": ("if(demand >= 1 and error > 0 or demand <= -1 and error < 0, 0, error)", "if(demand > 1, 1, demand)"),
    "equal": ("if(given == demand, error, 0)", "clamp(demand, -1, 1)"),
    "near": ("error * (abs(given - demand) < 1e-9)", "max(-1, min(1, demand))"),
    "less": ("if(given < demand, 0, error)", "min(demand, 1)"),
}


@over(EXACT + STEPPED)
@pytest.mark.parametrize("form", WINDUP)
def test_an_integrator_slides_along_its_limit_and_leaves_it(tippe, analysis, form):
    """It slides from the first time that 2 error + 20 summed = 1, until 20 error = 2 dv/dt."""
    signals = {"error": "0.8 - p.vx", "demand": "2 * error + 20 * summed", "given": WINDUP[form][1]}
    model = slider("given - p.vx", signals=signals, states={"summed": {"rate": WINDUP[form][0]}})
    outputs = {"early": {"final": "summed", "to": 0.8}, "late": {"final": "summed"}, "speed": {"final": "p.vx"}}
    r = tippe.run(study(model, outputs, analysis, 2))
    assert_allclose(r.early, (1 - 2 * (np.exp(-0.8) - 0.2)) / 20, rtol=3e-3 if is_stepped(analysis) else 1e-6)
    rates = np.array([[-3, 20, 1.6], [-1, 0, 0.8], [0, 0, 0]])
    expected = expm((2 - np.log(4.5)) * rates) @ [7 / 9, (1 - 2 * (0.8 - 7 / 9)) / 20, 1]
    assert_allclose([r.speed[0], r.late[0]], expected[:2], rtol=3e-3 if is_stepped(analysis) else 1e-6)
    assert r.steps < (2100 if is_stepped(analysis) else 200)


@over(EXACT + STEPPED)
def test_a_thermostat_has_its_duty_and_follows_a_jump_of_its_target(tippe, analysis):
    """Heat goes at 10 while it is on, and is lost at heat / 2. Two rooms have one each."""
    signals = {"target": "if(t < 3, 8, 12)"}
    states = {
        "heat": {"rate": "if(heat < target, 10, 0) - heat / 2"},
        "idle": {"rate": "target - heat <= 0"},
        "other": {"rate": "3 * sign(sin(t) - other)"},
    }
    outputs = {name: {"final": name} for name in states} | {"on": {"integral": "heat < target"}}
    outputs["off"] = {"duration": "heat - target > 0"}
    r = tippe.run(study(slider(0, signals=signals, states=states), outputs, analysis, 6))
    first, second = 2 * np.log(20 / 12), 2 * np.log(12 / 8)
    on = first + 0.4 * (3 - first) + second + 0.6 * (3 - second)
    assert_allclose(
        [r.heat[0], r.on[0], r.idle[0], r.off[0], r.other[0]],
        [12, on, 6 - on, 6 - on, np.sin(6)],
        rtol=1e-3 if is_stepped(analysis) else 1e-6,
    )
    assert r.steps < (6100 if is_stepped(analysis) else 600)


@over(EXACT + STEPPED)
def test_two_controllers_in_cascade_each_slide_along_their_limit(tippe, analysis):
    signals = {"far": "10 - p.x", "pace": "0.1 * far + outer", "slow": "min(pace, 1) - p.vx"}
    signals["demand"] = "0.5 * slow + 20 * inner"
    states = {"inner": {"rate": "if(demand < 0.6, slow, 0)"}, "outer": {"rate": "if(pace < 1, far, 0)"}}
    model = slider("min(demand, 0.6) - p.vx", signals=signals, states=states)
    r = tippe.run(study(model, {"pace": {"final": "pace"}, "demand": {"final": "demand"}}, analysis, 1))
    assert_allclose([r.pace[0], r.demand[0]], [1, 0.6], rtol=1e-4 if is_stepped(analysis) else 1e-7)


@over(EACH_TYPE)
def test_a_force_slides_with_the_state_or_fails_its_row(tippe, analysis):
    model = slider("z < 1", states={"z": {"rate": "if(z < 1, 2, -1)"}})
    described = study(model, {"speed": {"final": "p.vx"}}, analysis, 1)
    if is_stepped(analysis):
        assert "back and forth" in failure(tippe, described)
    else:
        assert_allclose(tippe.run(described).speed, 0.5 + 0.5 / 3, rtol=1e-7)


@over(STEPPED)
def test_a_rows_substeps_are_its_own(tippe, analysis):
    model = slider("z - p.x", states={"z": {"rate": "(sin(9 * t) - z^3) / lag"}})
    lag = {"lag": {"distribution": "loguniform", "min": 1e-6, "max": 1}}
    described = study(model, {"x": {"final": "p.x"}}, analysis, 0.2, parameters=lag)
    assert_array_equal(tippe.run(described, "--samples", 70).x[:3], tippe.run(described, "--samples", 3).x)


@over(EACH_TYPE)
def test_a_rate_that_is_not_finite_fails_its_row(tippe, analysis):
    for rate in ("1 / z", "sqrt(0.5 - t)"):
        assert "state" in failure(
            tippe, study(slider(0, states={"z": {"rate": rate}}), {"x": {"final": "p.x"}}, analysis, 1)
        )


def test_a_rate_that_reads_the_impulse_of_a_drive_fails_its_row(tippe):
    cam = {"mass": 1, "prescribed": {"x": "abs(t - 0.5)", "y": 0, "angle": 0}}
    model = {"bodies": {"cam": cam}, "states": {"z": {"rate": "cam.drive_fx"}}}
    assert "rate of state 'z' is infinite" in failure(tippe, study(model, {"z": {"final": "z"}}, PENALTY, 1))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (slider("a", signals={"a": "b", "b": "2 * a"}), "cycle a -> b -> a"),
        (slider(0, signals={"a": "a"}), "cycle a -> a"),
        (slider("a", signals={"a": "p.ax"}), "algebraic loop"),
        (slider(0, signals={"a": "p.nothing"}), "unknown signal 'p.nothing'"),
        (slider("curent", states={"current": {"rate": 1}}), "did you mean 'current'"),
        (slider(0, states={"k": {"rate": 1}}), "different names"),
        (slider(0, states={"z": {"initial": 1}}), "'rate' is missing"),
        (slider(0, states={"z": "p.x"}), "needs a rate"),
        (slider(0, states={"z": {"rate": 1, "initial": "t"}}), "'initial' cannot use 't'"),
        (slider(0, states={"z": {"rate": 1, "unit": "mm"}}), "without a prefix"),
        (slider(0, states={"z$i": {"repeat": {"i": 501}, "rate": 1}}), "limit is 500"),
        ({"bodies": {"p": {"prescribed": {"x": "z", "y": 0, "angle": 0}}}, "states": {"z": {"rate": 1}}}, "only t"),
    ],
)
def test_mistakes(tippe, model, message):
    assert message in refusal(tippe, study(model, {"x": {"final": "p.x"}}, PENALTY, 1, parameters={"k": 1}))


def test_a_state_that_holds_the_steps_at_their_stable_limit_keeps_its_tolerance(tippe):
    """A quick winding under a slow rotor, whose current peaks below 10 A."""
    model = slider("current", states={"current": {"rate": "(10 - p.vx - current) * quick"}})
    given = {"quick": {"from": 20, "to": 200, "count": 32}}
    r = tippe.run(study(model, {"amps": {"final": "current"}}, PENALTY, 2, parameters=given))
    exact = [expm(2 * np.array([[0, 1, 0], [-k, -k, 10 * k], [0, 0, 0]]))[1, 2] for k in r.quick]
    assert_allclose(r.amps, exact, rtol=0, atol=5 * 1e-8 * 10)
