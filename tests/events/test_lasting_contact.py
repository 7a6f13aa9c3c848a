"""Smooth phases of `rigid` and the events between them, against closed forms."""

import numpy as np
import pytest
from events.event_scenes import G, axis_vector, ball, box, floor, study
from numpy.testing import assert_allclose
from scipy import integrate, optimize

both = pytest.mark.parametrize("dimensions", [2, 3])


@both
@pytest.mark.parametrize("ground", ["flat", "box"])
def test_a_box_on_a_slope_sticks_exactly_or_slides(tippe, dimensions, ground):
    under = floor(dimensions)
    if ground == "box":
        size = [40, 1] if dimensions == 2 else [40, 3, 1]
        under = {"fixed": True, "position": axis_vector(dimensions, up=-0.5)}
        under["shapes"] = {"top": {"type": "box", "size": size}}
    r = tippe.run(
        study(
            dimensions,
            {"b": box(dimensions), "g": under},
            {"friction": "mu"},
            2,
            {"x": "b.x", "slip": {"max": "c.slip"}, "load": {"max": "c.force"}, "grip": "c.friction"},
            {"mu": {"values": [0, 0.2, 0.49, 0.501, 0.52, 1]}},
            gravity=axis_vector(dimensions, G / 2, -G),
        )
    )
    acceleration = G * np.maximum(0.5 - r.mu, 0)
    assert_allclose(r.x, 2 * acceleration, atol=1e-9)
    assert_allclose(r.slip, 2 * acceleration, rtol=1e-9)
    assert_allclose(r.load, 2 * G, rtol=1e-9)
    assert_allclose(r.grip, 2 * G * np.minimum(r.mu, 0.5), atol=1e-8)
    assert (r.steps[r.mu > 0.5] < 10).all()


@both
def test_a_rising_force_breaks_a_box_loose_on_time(tippe, dimensions):
    heading = {"values": [0, 0.3, 1]} if dimensions == 3 else 0
    push = ["5 * t * cos(a)", "5 * t * sin(a)", 0][:dimensions]
    r = tippe.run(
        study(
            dimensions,
            {"b": box(dimensions), "g": floor(dimensions)},
            {"friction": 0.4},
            3,
            {"loose": {"first": "c.slip > 0"}, "way": "b.x / cos(a)"},
            {"a": heading},
            forces={"push": {"type": "force", "body": "b", "value": push}},
        )
    )
    loose = 0.4 * 2 * G / 5
    assert_allclose(r.loose, loose, rtol=3e-5)
    assert_allclose(r.way, 2.5 * (3 - loose) ** 3 / 6, rtol=1e-6)


@both
def test_a_tall_box_stands_for_a_day_in_a_few_steps(tippe, dimensions):
    scene = study(
        dimensions, {"b": box(dimensions, 0.1, 1), "g": floor(dimensions)}, {"friction": 1}, 1e5, {"x": "b.x"}
    )
    scene["analysis"]["max_steps"] = 200
    assert_allclose(tippe.run(scene).x, 0, atol=1e-7)


def test_a_spinning_ball_curves_and_then_rolls(tippe):
    thrown = ball(3, velocity=[2, 0, 0], spin=["w", -5, 3])
    outputs = {"vx": "b.vx", "vy": "b.vy", "rolls": {"first": "c.slip <= 0"}, "slip": "c.slip"}
    r = tippe.run(study(3, {"b": thrown, "g": floor(3)}, {"friction": 0.3}, 5, outputs, {"w": {"values": [0, 30]}}))
    assert_allclose(r.vx, 2 - 2 / 7 * 2.5, rtol=1e-8)
    assert_allclose(r.vy, -2 / 7 * 0.1 * r.w, atol=1e-8)
    assert_allclose(r.rolls, np.hypot(2.5, 0.1 * r.w) / (3.5 * 0.3 * G), rtol=1e-7)
    assert (r.slip == 0).all()


def test_a_puck_sent_across_a_critical_slope_keeps_half_its_speed(tippe):
    """Friction and gravity are equally strong, so its speed plus that down the slope is constant."""
    puck = {"mass": 1, "velocity": [0, 1, 0], "prescribed": {"rotation": {"axis": [0, 0, 1], "angle": 0}}}
    puck["shapes"] = {"foot": {"type": "point"}}
    scene = study(3, {"b": puck, "g": floor(3)}, {"friction": 0.5}, 4, {"vx": "b.vx"}, gravity=[G / 2, 0, -G])
    assert_allclose(tippe.run(scene).vx, 0.5, rtol=1e-7)


def test_a_sliding_box_and_its_spin_stop_together(tippe):
    """Its corners bear on the floor as four equal springs would."""
    corners = np.array([[x, y] for x in (-0.2, 0.2) for y in (-0.15, 0.15)])

    def rates(_, state):
        angle, (vx, vy, spin) = state[2], state[3:]
        arms = corners @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        slips = np.array([vx, vy]) + spin * arms[:, ::-1] * [-1, 1]
        drag = -0.3 * slips / np.linalg.norm(slips, axis=1, keepdims=True)
        plane = np.column_stack([np.ones(4), arms])
        balance = np.vstack([np.ones(4), (arms + 0.05 * drag).T])
        friction = drag * (plane @ np.linalg.solve(balance @ plane, [2 * G, 0, 0]))[:, None]
        torque = np.sum(arms[:, 0] * friction[:, 1] - arms[:, 1] * friction[:, 0])
        return [vx, vy, spin, *friction.sum(0) / 2, torque / 0.03]

    def slow(_, state):
        return np.linalg.norm(state[3:]) - 1e-5

    slow.terminal = True
    end = integrate.solve_ivp(rates, (0, 2), [0, 0, 0, 1, 0, 6], rtol=1e-10, atol=1e-12, events=slow).y[:, -1]
    bodies = {"b": box(3, velocity=[1, 0, 0], spin=[0, 0, 6]), "g": floor(3)}
    outputs = {"x": "b.x", "y": "b.y", "angle": "2 * atan2(b.qz, b.qw)", "energy_left": "energy.kinetic"}
    r = tippe.run(study(3, bodies, {"friction": 0.3}, 100, outputs))
    assert_allclose([r.x[0], r.y[0], r.angle[0]], end[:3], atol=1e-6)
    assert r.energy_left == 0


def test_a_leg_that_is_relieved_takes_its_share_again(tippe):
    places = {"a": [0.2, 0.2], "b": [-0.2, 0.2], "c": [-0.2, -0.2], "d": [0.2, -0.2]}
    table = {"mass": 1, "inertia": 0.03, "shapes": {k: {"type": "point", "at": [*p, 0]} for k, p in places.items()}}
    contacts = {k: {"between": [f"top.{k}", "g"]} for k in places}
    twist = {"type": "torque", "body": "top", "value": ["1.5 * sin(t)", "-1.5 * sin(t)", 0]}
    outputs = {"bare": {"duration": "a.force <= 0"}, "most": {"max": "a.force"}, "last": "a.force"}
    r = tippe.run(study(3, {"top": table, "g": floor(3)}, contacts, 6.5, outputs, forces={"twist": twist}))
    swing = 2 * 1.5 / 0.8
    assert_allclose(r.bare, np.pi - 2 * np.arcsin(G / 4 / swing), rtol=1e-6)
    assert_allclose(r.most, 2 * swing, rtol=1e-7)
    assert_allclose(r.last, G / 4 - swing * np.sin(6.5), atol=1e-7)


def test_jaws_without_play_take_turns_to_carry_a_part(tippe):
    faces = {f"s{k}": {"type": "line", "normal": [k, 0], "at": [-0.1 * k, 0]} for k in (1, -1)}
    jaws = {
        "prescribed": {"x": "0.02 * (1 - cos(20 * t))", "y": 0, "angle": 0},
        "shapes": {"a": faces["s1"], "b": faces["s-1"]},
    }
    outputs = {"most": {"max": "c.force"}, "mean": {"mean": "c.force"}, "impacts": "c.impacts"}
    scene = study(2, {"b": ball(2), "g": jaws}, {"restitution": 1}, np.pi / 2, outputs, gravity=[0, 0])
    r = tippe.run(scene)
    assert_allclose([r.most[0], r.mean[0]], [8, 16 / np.pi], rtol=1e-6)
    assert r.impacts == 0 and r.steps < 1000


def test_a_shaken_table_throws_its_load_only_above_gravity(tippe):
    table = floor(2, prescribed={"x": 0, "y": "a * 9.81 / 400 * (1 - cos(20 * t))", "angle": 0})
    outputs = {"leaves": {"first": "c.force <= 0"}, "least": {"min": "c.force", "to": 0.2}}
    parameters = {"a": {"values": [0.999, 1.001, 2]}}
    r = tippe.run(study(2, {"b": box(2), "g": table}, {"friction": 0.5}, 1, outputs, parameters))
    assert np.isnan(r.leaves[0])
    assert_allclose(r.leaves[1:], np.arccos(-1 / r.a[1:]) / 20, rtol=1e-7)
    assert_allclose(r.least, 2 * G * np.maximum(1 - r.a, 0), atol=1e-7)


@both
def test_a_smooth_ball_leaves_the_edge_of_a_box(tippe, dimensions):
    size = [1, 1] if dimensions == 2 else [1, 1, 1]
    table = {"fixed": True, "position": axis_vector(dimensions, -0.3, -0.5)}
    table["shapes"] = {"top": {"type": "box", "size": size}}
    bodies = {"b": ball(dimensions, velocity=axis_vector(dimensions, "v")), "g": table}
    outputs = {"height": "b.y" if dimensions == 2 else "b.z", "impacts": "c.impacts"}
    stop = {"stop": "c.force <= 0"}
    r = tippe.run(study(dimensions, bodies, {}, 5, outputs, {"v": {"values": [0.2, 0.7, 2]}}, stop))
    assert_allclose(r.height, 0.1 * np.minimum((2 + r.v**2 / (0.1 * G)) / 3, 1), atol=1e-7)
    assert (r.impacts == 0).all()


@both
def test_a_smooth_box_tips_as_its_centre_passes_the_edge(tippe, dimensions):
    size = [1, 1] if dimensions == 2 else [1, 1, 1]
    table = {"fixed": True, "position": axis_vector(dimensions, 0, -0.5)}
    table["shapes"] = {"top": {"type": "box", "size": size}}
    spin = "b.spin" if dimensions == 2 else "b.wy"
    bodies = {"b": box(dimensions, velocity=axis_vector(dimensions, 1)), "g": table}
    outputs = {"tips": {"first": f"abs({spin}) > 1e-4"}, "before": {"initial": "energy.total"}, "after": "energy.total"}
    r = tippe.run(study(dimensions, bodies, {}, 1, outputs))
    assert_allclose(r.tips, 0.5 + np.sqrt(2e-4 * 0.03 / (2 * G)), atol=1e-6)
    assert_allclose(r.after, r.before, rtol=1e-7)


def test_a_box_slides_over_the_seam_between_two_bodies(tippe):
    tiles = {
        f"g{i}": {"fixed": True, "position": [i, -0.5], "shapes": {"top": {"type": "box", "size": [1, 1]}}}
        for i in range(2)
    }
    contacts = {"c": {"between": ["b", "g*"], "friction": 0.2}}
    r = tippe.run(study(2, {"b": box(2, velocity=[2, 0])} | tiles, contacts, 3, {"x": "b.x", "impacts": "c.impacts"}))
    assert_allclose(r.x, 4 / (0.4 * G), rtol=1e-8)
    assert r.impacts == 0


def test_a_smooth_ball_crosses_a_pocket_with_its_energy(tippe):
    pocket = {"fixed": True, "shapes": {"s": {"type": "ccc", "radius": 0.3, "left": 0.45, "right": 0.45}}}
    bodies = {"b": ball(2, position=[0, -0.2], velocity=["v", 0]), "g": pocket}
    outputs = {"top": {"max": "b.y"}, "most": {"max": "c.force"}, "impacts": "c.impacts"}
    r = tippe.run(study(2, bodies, {}, 3, outputs, {"v": {"values": [1, 2.2]}}))
    assert_allclose(r.top, -0.2 + r.v**2 / (2 * G), atol=1e-7)
    assert_allclose(r.most, G + r.v**2 / 0.2, rtol=1e-6)
    assert (r.impacts == 0).all()


def test_a_jointed_arm_drags_on_a_belt(tippe):
    """The belt's friction turns the arm into the belt, or away from it."""
    arm = {"mass": 1, "inertia": 0.1, "position": [0.3, 0.4], "shapes": {"tip": {"type": "point", "at": [0.3, -0.4]}}}
    bodies = {"b": arm, "g": floor(2, prescribed={"x": "v * t", "y": 0, "angle": 0}), "frame": {"fixed": True}}
    hinge = {"type": "revolute", "between": ["b", "frame"], "at": [0, 0.8]}
    outputs = {"load": "c.force", "reaction": "hinge.fx"}
    r = tippe.run(study(2, bodies, {"friction": 0.5}, 10, outputs, {"v": {"values": [-1, 1]}}, joints={"hinge": hinge}))
    load = 0.3 * G / (0.6 + 0.8 * 0.5 * r.v)
    assert_allclose(r.load, load, rtol=1e-9)
    assert_allclose(r.reaction, -0.5 * r.v * load, rtol=1e-9)


def test_a_ladder_leaves_the_wall_at_two_thirds_of_its_height(tippe):
    ends = {"foot": {"type": "point", "at": [0.5, 0]}, "head": {"type": "point", "at": [-0.5, 0]}}
    ladder = {"mass": 1, "inertia": 1 / 12, "position": ["cos(1.2) / 2", "sin(1.2) / 2"], "angle": -1.2, "shapes": ends}
    room = floor(2)
    room["shapes"]["wall"] = {"type": "line", "normal": [1, 0]}
    contacts = {"down": {"between": ["b.foot", "g.top"]}, "side": {"between": ["b.head", "g.wall"]}}
    r = tippe.run(study(2, {"b": ladder, "g": room}, contacts, 2, {"y": "b.y"}, analysis={"stop": "side.force <= 0"}))
    assert_allclose(r.y, np.sin(1.2) / 3, rtol=1e-7)


def test_a_belt_makes_a_block_stick_and_slip(tippe):
    """It rides to the friction's limit, and then swings about it, at the belt's speed once in each cycle."""
    bodies = {
        "b": box(2, velocity=[0.1, 0]),
        "g": floor(2, prescribed={"x": "0.1 * t", "y": 0, "angle": 0}),
        "wall": {"fixed": True, "position": [-1, 0.05]},
    }
    coil = {"type": "spring", "between": ["b", "wall"], "stiffness": 50}
    r = tippe.run(study(2, bodies, {"friction": 0.3}, 6, {"x": "b.x"}, forces={"coil": coil}))
    limit = 0.3 * 2 * G / 50
    assert_allclose(r.x, limit + 0.1 / 5 * np.sin(5 * (6 - limit / 0.1)), atol=1e-7)


@pytest.mark.parametrize("body", [box(2), ball(2)])
def test_a_stiff_damper_takes_implicit_steps(tippe, body):
    """The box slides against its friction, and the ball rolls."""
    bodies = {"b": body, "g": floor(2), "wall": {"fixed": True, "position": [-1, body["position"][1]]}}
    forces = {
        "dashpot": {"type": "spring", "between": ["b", "wall"], "stiffness": 0, "damping": 1e7},
        "push": {"type": "force", "body": "b", "value": ["20 + sin(t)", 0]},
    }
    r = tippe.run(study(2, bodies, {"friction": 0.6}, 10, {"x": "b.x"}, {}, {"max_steps": 3000}, forces=forces))
    drag = 0.6 * 2 * G if "hull" in body["shapes"] else 0
    assert_allclose(1e7 * r.x, (20 - drag) * 10 + 1 - np.cos(10), rtol=1e-5)


def test_friction_in_forces_holds_a_ladder_or_lets_it_slip(tippe):
    ends = {"foot": {"type": "point", "at": [0.5, 0]}, "head": {"type": "point", "at": [-0.5, 0]}}
    ladder = {"mass": 1, "inertia": 1 / 12, "position": ["cos(1) / 2", "sin(1) / 2"], "angle": -1, "shapes": ends}
    room = floor(2)
    room["shapes"]["wall"] = {"type": "line", "normal": [1, 0]}
    contacts = {"down": {"between": ["b.foot", "g.top"], "friction": "mu"}, "side": {"between": ["b.head", "g.wall"]}}
    scene = study(2, {"b": ladder, "g": room}, contacts, 0, {"alpha": "b.alpha"}, {"mu": {"values": [0, 0.2, 0.33]}})
    r = tippe.run(scene | {"analysis": {"type": "forces"}})

    def unbalanced(alpha, mu):
        load = G - np.cos(1) / 2 * alpha
        wall = np.sin(1) / 2 * alpha + mu * load
        return (load * np.cos(1) - (wall + mu * load) * np.sin(1)) / 2 - alpha / 12

    expected = [optimize.brentq(unbalanced, -50, 50, (mu,), xtol=1e-13) for mu in r.mu]
    assert_allclose(r.alpha, np.maximum(expected, 0), atol=1e-9)
    assert (r.residual < 1e-9).all()


@both
def test_each_slip_is_counted_once(tippe, dimensions):
    """A push of a little over the friction's limit moves a box twice in a period."""
    push = {"type": "force", "body": "b", "value": axis_vector(dimensions, "peak * sin(20 * pi * t)")}
    bodies, outputs = {"b": box(dimensions), "g": floor(dimensions)}, {"slips": {"count": "c.slip > 0"}}
    parameters = {"peak": {"values": [9, 10, 12]}}
    r = tippe.run(study(dimensions, bodies, {"friction": 0.5}, 0.2, outputs, parameters, forces={"push": push}))
    assert r.slips.ravel().tolist() == [0, 4, 4]
