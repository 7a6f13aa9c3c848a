"""Impacts of `rigid`: at one point and at several, accumulating, and without a collision."""

import numpy as np
import pytest
from events.event_scenes import G, axis_vector, ball, box, floor, study
from numpy.testing import assert_allclose
from scipy import integrate

both = pytest.mark.parametrize("dimensions", [2, 3])
STILL = {"gravity": [0, 0]}


@both
def test_bounces_are_counted_and_add_up_to_the_weight(tippe, dimensions):
    dropped = ball(dimensions, position=axis_vector(dimensions, up=1.1))
    fall, up = np.sqrt(2 / G), "y" if dimensions == 2 else "z"
    outputs = {
        "early": {"final": "c.impacts", "to": 3.6 * fall},
        "seen": {"count": "c.gap <= 0", "to": 3.6 * fall},
        "lands": {"first": "c.gap <= 0"},
        "rests": {"first": "c.force > 0"},
        "blows": "c.impulse",
        "whole": {"integral": "c.force"},
        "average": {"mean": f"b.a{up}", "to": 1.5 * fall},
        "greatest": {"max": "c.force"},
        "least": {"min": "c.force"},
        "late": {"max": "c.force", "from": 3},
        "work": {"integral": f"c.force * b.v{up}"},
        "lowest": {"min": f"b.{up}"},
    }
    r = tippe.run(study(dimensions, {"b": dropped, "g": floor(dimensions)}, {"restitution": 0.6}, 1000, outputs))
    assert r.early == r.seen == 4 and r.least == 0 and r.steps < 300
    assert np.isnan(r.greatest) and np.isnan(r.work)
    assert_allclose([r.lands[0], r.late[0], r.lowest[0]], [fall, G, 0.1], rtol=1e-9)
    assert_allclose(r.rests, 4 * fall, rtol=1e-5)
    assert_allclose([r.blows[0], r.whole[0]], [G * r.rests[0], 1000 * G], rtol=1e-9)
    assert_allclose(r.average, 0.1 * G / 1.5, rtol=1e-8)


def test_a_slip_that_turns_is_followed_through_the_impact(tippe):
    arm, inertia, velocity, mu, e = np.array([0.3, 0.1, -0.2]), np.array([0.02, 0.05, 0.04]), [2.5, -3, -1], 0.3, 0.7
    cross = np.cross(np.eye(3), arm)
    w = np.eye(3) + cross.T @ np.diag(1 / inertia) @ cross

    def rates(_, state):
        way = np.append(-mu * state[:2] / np.linalg.norm(state[:2]), 1)
        return [*w @ way, state[2] * (1 if state[2] > 0 else e**2), *way]

    def ends(_, state):
        return state[3]

    ends.terminal, ends.direction = True, 1
    impulse = integrate.solve_ivp(rates, (0, 9), [*velocity, 0, 0, 0, 0], rtol=1e-12, atol=1e-14, events=ends).y[4:, -1]
    body = {"mass": 1, "inertia": inertia.tolist(), "position": [0, 0, 0.21], "velocity": velocity}
    body["shapes"] = {"tip": {"type": "point", "at": arm.tolist()}}
    outputs = {name: f"b.{name}" for name in ("vx", "vy", "vz")} | {"rubbed": {"integral": "c.friction"}}
    law = {"friction": mu, "restitution": e}
    r = tippe.run(study(3, {"b": body, "g": floor(3)}, law, 0.011, outputs, gravity=[0, 0, 0]))
    assert_allclose([r.vx[0], r.vy[0], r.vz[0]], velocity + impulse, atol=3e-8)
    assert_allclose(r.rubbed, mu * impulse[2], rtol=1e-7)


@pytest.mark.parametrize("e", [0, 0.7])
def test_a_slip_that_turns_and_stops_leaves_the_point_stuck(tippe, e):
    arm, inertia, velocity, mu = np.array([0.1, 0.05, -0.2]), np.array([0.02, 0.05, 0.04]), [0.3, -0.4, -1], 0.8
    cross = np.cross(np.eye(3), arm)
    w = np.eye(3) + cross.T @ np.diag(1 / inertia) @ cross

    def rates(_, state):
        """In a time that slows with the slip; the last state is the work of compression."""
        slip = np.linalg.norm(state[:2])
        return [*w @ np.append(-mu * state[:2], slip), -state[2] * slip]

    *_, approach, work = integrate.solve_ivp(rates, (0, 40), [*velocity, 0], rtol=1e-12, atol=1e-14).y[:, -1]
    assert approach < 0
    rebound = e * np.sqrt(approach**2 + 2 * work / np.linalg.inv(w)[2, 2])
    impulse = np.linalg.solve(w, np.array([0, 0, rebound]) - velocity)
    body = {"mass": 1, "inertia": inertia.tolist(), "position": [0, 0, 0.21], "velocity": velocity}
    body["shapes"] = {"tip": {"type": "point", "at": arm.tolist()}}
    outputs = {name: f"b.{name}" for name in ("vx", "vy", "vz")}
    law = {"friction": mu, "restitution": e}
    r = tippe.run(study(3, {"b": body, "g": floor(3)}, law, 0.01 + 2e-9, outputs, gravity=[0, 0, 0]))
    assert_allclose([r.vx[0], r.vy[0], r.vz[0]], velocity + impulse, atol=3e-8)


@pytest.mark.parametrize("exponent", [1, 1.5])
def test_touching_balls_share_a_blow_as_stiff_compliant_ones_do(tippe, exponent):
    bodies = {f"b{i}": ball(2, mass=1, position=[0.2 * i, 0]) for i in range(4)}
    bodies["b0"] |= {"position": [-0.001, 0], "velocity": [1, 0]}
    bodies["b2"]["mass"] = "m"
    law = {"restitution": "e", "exponent": exponent}
    contacts = {f"c{i}": {"between": [f"b{i}", f"b{i + 1}"], "stiffness": 1e13 * (1 + i), **law} for i in range(3)}
    outputs = {f"v{i}": f"b{i}.vx" for i in range(4)}
    parameters = {"m": {"values": [0.2, 1, 4, 1000]}, "e": {"values": [1, 0.9, 0.5, 0.1, 0.001]}}
    scene = study(2, bodies, contacts, 0.01, outputs, parameters, **STILL)
    rigid = tippe.run(scene)
    compliant = tippe.run(scene | {"analysis": {"type": "penalty", "duration": 0.01, "tolerance": 1e-10}})
    for name in outputs:
        assert_allclose(getattr(rigid, name), getattr(compliant, name), atol=1e-6)


@both
def test_a_box_that_lands_flat_bounces_by_its_restitution(tippe, dimensions):
    bodies = {"b": box(dimensions, position=axis_vector(dimensions, up=0.55)), "g": floor(dimensions)}
    outputs = {"apex": {"max": "c.gap", "from": np.sqrt(1 / G) + 1e-4}, "left": "energy.kinetic", "load": "c.peak"}
    law = {"restitution": "e", "friction": 0.5}
    r = tippe.run(study(dimensions, bodies, law, 10, outputs, {"e": {"values": [0, 0.5]}}))
    assert_allclose(r.apex, 0.5 * r.e**2, atol=1e-6)
    assert_allclose(r.load, G / (dimensions - 1), rtol=1e-8)
    assert (r.left == 0).all()


def test_a_ball_with_no_room_to_bounce_stops(tippe):
    walls = {"a": {"type": "line", "normal": [1, 0], "at": [-0.1, 0]}}
    walls["b"] = {"type": "line", "normal": [-1, 0], "at": [0.1, 0]}
    bodies = {"b": ball(2, velocity=[1, 0.5]), "g": {"fixed": True, "shapes": walls}}
    outputs = {"vx": "b.vx", "vy": "b.vy", "before": {"initial": "b.vx"}}
    r = tippe.run(study(2, bodies, {"restitution": 1}, 1, outputs, **STILL))
    assert_allclose([r.vx[0], r.vy[0], r.before[0]], [0, 0.5, 1], atol=1e-9)


def test_a_pendulum_rebounds_from_a_wall(tippe):
    wall = {"fixed": True, "shapes": {"face": {"type": "line", "normal": [1, 0], "at": [-0.1, 0]}}}
    bodies = {"b": ball(2, position=[1, 0]), "g": wall}
    hinge = {"type": "revolute", "between": ["b", "g"], "at": [0, 0]}
    outputs = {"top": {"max": "b.y", "from": 0.7}, "apart": {"max": "hinge.error"}, "jolted": {"max": "hinge.force"}}
    r = tippe.run(
        study(2, bodies, {"restitution": 0.5, "friction": "mu"}, 2, outputs, {"mu": 0}, joints={"hinge": hinge})
    )
    assert_allclose(r.top, -0.75, atol=1e-7)
    assert r.apart < 1e-8 and np.isnan(r.jolted)


def test_a_drive_that_sets_off_strikes_what_rests_on_it(tippe):
    table = floor(2, prescribed={"x": 0, "y": "if(t < 1, 0, t - 1)", "angle": 0})
    outputs = {"fastest": {"max": "b.vy"}, "impulse": {"final": "c.impulse", "to": 1.01}}
    r = tippe.run(study(2, {"b": ball(2), "g": table}, {"restitution": 0.5}, 2, outputs))
    assert_allclose([r.fastest[0], r.impulse[0]], 1.5, rtol=1e-8)


def test_painleves_rod_has_an_impact_without_a_collision(tippe):
    """Its tip sticks at once, so it keeps its angular momentum about the tip."""
    slant = 1.1
    rod = {"mass": 1, "inertia": 1 / 12, "position": [0, np.sin(slant) / 2], "angle": slant, "velocity": [-1, 0]}
    rod["shapes"] = {"tip": {"type": "point", "at": [-0.5, 0]}}
    outputs = {"spin": "b.spin", "impacts": "c.impacts", "before": {"initial": "energy.total"}, "after": "energy.total"}
    r = tippe.run(study(2, {"b": rod, "g": floor(2)}, {"friction": 3}, 1e-4, outputs))
    assert_allclose(r.spin, 1.5 * np.sin(slant), rtol=1e-3)
    assert r.impacts == 1 and r.after < r.before


def test_three_balls_collapse_in_a_finite_time(tippe):
    """Below a restitution of 7 - 4 sqrt(3) the middle one strikes the others infinitely often. That is cut short once
    both gaps count as touching, which leaves energy within the tolerance."""
    bodies = {
        f"b{i}": ball(2, position=[x, 0], velocity=[v, 0]) for i, (x, v) in enumerate([(-1, 2), (0, 0), (1.1, -1)])
    }
    contacts = {"c": {"between": ["b*", "b*"], "restitution": 0.05}}
    r = tippe.run(study(2, bodies, contacts, 5, {f"v{i}": f"b{i}.vx" for i in range(3)}, **STILL))
    apart = np.array([r.v0[0], r.v1[0], r.v2[0]]) - 1 / 3
    assert abs(apart.sum()) < 1e-12 and apart @ apart < 1e-8
    assert r.steps < 300


def test_an_impact_is_seen_through_any_function_of_forces(tippe):
    bodies = {"b": ball(2, position=[0, 0.6]), "g": floor(2), "other": ball(2, position=[1, 0.1])}
    contacts = {"c": {"between": ["b", "g"], "restitution": 0.5}, "idle": {"between": ["other", "g"]}}
    undefined = {"slow": "log(1 + c.force)", "capped": "min(c.force, 500)", "share": "c.force / idle.force"}
    outputs = {name: {"max": value} for name, value in undefined.items()}
    outputs |= {"product": {"integral": "c.force * idle.force"}, "quotient": {"integral": "c.force / idle.force"}}
    r = tippe.run(study(2, bodies, contacts, 0.5, outputs | {"steady": {"max": "idle.force"}}))
    assert all(np.isnan(getattr(r, name)) for name in undefined)
    assert_allclose([r.product / G, r.quotient * G, r.steady * 1.5 / G**0.5], 1.5 * G**0.5, rtol=1e-8)


def test_a_hammer_rebounds_from_a_light_punch_as_in_penalty(tippe):
    hammer = ball(2, mass=500, position=[0, 0.3], velocity=[0, -1])
    bodies = {"punch": ball(2), "anvil": floor(2), "hammer": hammer}
    law = {"restitution": "e", "stiffness": 1e15}
    contacts = {f"on_{name}": {"between": ["punch", name], **law} for name in ("anvil", "hammer")}
    scene = study(2, bodies, contacts, 0.01, {"up": "hammer.vy"}, {"e": {"values": [0.1, 0.5, 0.8]}}, **STILL)
    compliant = tippe.run(scene | {"analysis": {"type": "penalty", "duration": 0.01, "tolerance": 1e-10}})
    assert_allclose(tippe.run(scene).up, compliant.up, atol=1e-5)


def test_a_plastic_point_does_not_yield_in_anothers_impact(tippe):
    bodies = {"punch": ball(2), "anvil": floor(2), "hammer": ball(2, position=[0, 0.31], velocity=[0, -1])}
    bodies["hammer"]["mass"] = "m"
    contacts = {"under": {"between": ["punch", "anvil"]}, "over": {"between": ["punch", "hammer"], "restitution": 0.6}}
    outputs = {"up": "hammer.vy", "left": "punch.vy", "blow": "under.impulse"}
    r = tippe.run(study(2, bodies, contacts, 0.02, outputs, {"m": {"values": [0.01, 1, 1000]}}, **STILL))
    assert_allclose([r.up, r.blow / r.m - 1], 0.6, atol=1e-7)
    assert_allclose(r.left, 0, atol=1e-7)


@both
def test_rough_corners_share_a_blow_as_under_a_narrow_smooth_friction(tippe, dimensions):
    """One edge of a box rests on the floor, and the other strikes it."""
    flying = {"velocity": axis_vector(dimensions, "u", -0.2), "spin": -1 if dimensions == 2 else [0, 1, 0]}
    outputs = {"vx": "b.vx", "spin": "b.spin" if dimensions == 2 else "b.wy", "rubbed": {"integral": "c.friction"}}
    parameters = {"u": {"values": [-0.3, 0.02, 0.1]}, "e": {"values": [0.3, 0.8]}}
    bodies = {"b": box(dimensions, height=0.6, inertia=0.09, **flying), "g": floor(dimensions)}
    law = {"restitution": "e", "friction": 0.4, "stiffness": 1e15}
    scene = study(dimensions, bodies, law, 1e-4, outputs, parameters, gravity=[0] * dimensions)
    rigid = tippe.run(scene)
    scene["model"]["contacts"]["c"]["slip_velocity"] = 1e-6
    compliant = tippe.run(
        scene | {"analysis": {"type": "penalty", "duration": 1e-4, "tolerance": 1e-10, "integrator": "implicit"}}
    )
    for name in outputs:
        assert_allclose(getattr(rigid, name), getattr(compliant, name), atol=3e-5)


@both
def test_a_box_lands_on_one_far_lighter(tippe, dimensions):
    top = {"mass": "m", "inertia": "0.015 * m", "velocity": axis_vector(dimensions, 0.1)}
    top = box(dimensions, 0.3, position=axis_vector(dimensions, 0.02, 0.16), **top)
    law = {"friction": 0.5, "restitution": 0.3}
    contacts = {"under": {"between": ["a", "g"], **law}, "over": {"between": ["a", "b"], **law}}
    outputs = {"before": {"initial": "energy.total"}, "most": {"max": "energy.total"}, "load": "under.force"}
    bodies = {"a": box(dimensions), "b": top, "g": floor(dimensions)}
    r = tippe.run(study(dimensions, bodies, contacts, 1, outputs, {"m": {"values": [2e3, 2e6]}}))
    assert_allclose(r.load, (2 + r.m) * G, rtol=1e-7)
    assert (r.most <= r.before * (1 + 1e-8)).all()


def test_friction_that_reverses_counts_both_ways(tippe):
    """A rod's tip slides at the full friction until it stops, and then back at the full friction."""
    rod = {"mass": 1, "inertia": 1 / 12, "position": [0, "sin(1) / 2 + 1e-3"], "angle": 1, "velocity": ["u", -1]}
    rod["shapes"] = {"tip": {"type": "point", "at": [-0.5, 0]}}
    outputs = {"blow": "c.impulse", "net": {"integral": "c.fx"}, "whole": {"integral": "c.friction"}}
    outputs |= {"either": {"integral": "abs(b.ax)"}, "most": {"max": "c.fx"}, "least": {"min": "c.fx"}}
    parameters = {"u": {"values": [0.1, 0.4, 0.8]}}
    law = {"friction": 0.2, "restitution": 0.8}
    r = tippe.run(study(2, {"b": rod, "g": floor(2)}, law, 2e-3, outputs, parameters, **STILL))
    assert (np.abs(r.net) < 0.19 * r.blow).all() and np.isnan([r.most, r.least]).all()
    assert_allclose([r.whole, r.either], [0.2 * r.blow] * 2, rtol=1e-9)


def test_a_drives_jump_is_an_impact_for_its_effort(tippe):
    slide = {
        "type": "prismatic",
        "between": ["b", "g"],
        "at": [0, 1],
        "axis": [1, 0],
        "drive": "if(t < 1, 0, 3 * (t - 1))",
    }
    outputs = {name: {name: "slide.effort"} for name in ("max", "min", "rms", "integral")}
    outputs = {f"the_{name}": value for name, value in outputs.items()} | {"late": {"max": "slide.effort", "from": 1.5}}
    bodies = {"b": ball(2, mass=2, position=[0, 1]), "g": floor(2)}
    r = tippe.run(study(2, bodies, {}, 2, outputs, joints={"slide": slide}))
    assert np.isnan(r.the_max) and np.isnan(r.the_rms)
    assert_allclose([r.the_min[0], r.the_integral[0], r.late[0]], [0, 6, 0], atol=1e-9)
