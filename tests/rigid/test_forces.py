"""The `forces` analysis, against closed forms and SciPy."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from rigid.rigid_scenes import INVALID, JAMMED, NON_FINITE, G, ball, box, flat, floor, model, touch, uniform
from rigid.static_scenes import RandomScene, instant, least_cost
from scipy.optimize import nnls


@pytest.mark.parametrize(
    "shape", [(2, 1, 6, True), (2, 3, 14, False), (2, 2, 9, True, True), (3, 1, 14, True), (3, 2, 20, False, True)]
)
def test_random_scenes_have_the_least_forces_that_solve_the_lcp(tippe, shape):
    scene = RandomScene(*shape)
    outputs = {f"f{i}": f"c{i}.force" for i in range(scene.points)}
    outputs |= {f"a{b}": f"b{b}.ax" for b in range(scene.bodies)} | ({"held": "pin.fx"} if scene.hinged else {})
    r = tippe.run(instant(scene.model, outputs, scene.parameters, 2000))
    assert (r.residual < 1e-10).all()
    for row in range(60):
        m = scene.matrices(r, row)
        forces = np.array([getattr(r, f"f{i}")[row] for i in range(scene.points)])
        moved = np.sqrt(m.mass)[:, None] * m.inverse
        some = nnls(moved @ m.rows.T, -moved @ m.weight)[0]
        acceleration = m.inverse @ (m.weight + m.rows.T @ forces)
        opening = m.rows @ acceleration
        assert (forces >= 0).all() and (opening > -1e-8).all() and abs(forces @ opening) < 1e-5
        if some.max() < 1e6:
            assert_allclose(acceleration, m.inverse @ (m.weight + m.rows.T @ some), atol=1e-7)
        along_x = acceleration.reshape(scene.bodies, -1)[:, 0]
        assert_allclose([getattr(r, f"a{b}")[row] for b in range(scene.bodies)], along_x, atol=1e-8)
        effect = np.vstack([m.inverse @ m.rows.T, np.diag(opening > 1e-7)])
        assert least_cost(forces, effect, effect @ forces) == pytest.approx(forces @ forces, rel=1e-6, abs=1e-9)
        if scene.hinged:
            assert r.held[row] == pytest.approx((m.mass * acceleration - m.rows.T @ forces)[0], abs=1e-7)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_ball_leaves_a_dome_when_it_is_too_fast(tippe, dimensions):
    def vector(x, up):
        return [x, *[0] * (dimensions - 2), up]

    moving = ball(vector("1.1 * sin(a)", "1.1 * cos(a)"), mass=2, velocity=vector("v * cos(a)", "-v * sin(a)"))
    bodies = {"b": moving, "dome": {"fixed": True, "shapes": ball(vector(0, 0), 1)["shapes"]}}
    parameters = {"a": uniform(-1.5, 1.5), "v": uniform(0, 4)}
    outputs = {"force": "c.force", "ax": "b.ax", "points": "c.points"}
    r = tippe.run(instant(model(dimensions, bodies, {"c": touch("b", "dome")}), outputs, parameters, 100))
    force = np.maximum(0, 2 * (G * np.cos(r.a) - r.v**2 / 1.1))
    assert_allclose([r.force, r.ax, r.points], [force, force / 2 * np.sin(r.a), force > 0], atol=1e-12)


@pytest.mark.parametrize("support", ["flat", "box"])
@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_box_that_turns_on_its_edge_feels_the_centripetal_term(tippe, dimensions, support):
    x, up = "0.3 * cos(a) - 0.4 * sin(a)", "0.3 * sin(a) + 0.4 * cos(a)"
    if dimensions == 2:
        block = box([x, up], [0.6, 0.8], angle="a", spin="w", velocity=[1, f"w * ({x})"])
    else:
        turn = {"axis": [0, -1, 0], "angle": "a"}
        block = box([x, 0, up], [0.6, 0.5, 0.8], orientation=turn, spin=[0, "-w", 0], velocity=[1, 2, f"w * ({x})"])
    slab = {"fixed": True, "shapes": {"top": {"type": "box", "size": [4] * dimensions, "at": [0, 0, -2][-dimensions:]}}}
    bodies = {"b": block, "ground": floor(dimensions) if support == "flat" else slab}
    scene = model(dimensions, bodies, {"c": touch("b", "ground")})
    r = tippe.run(instant(scene, {"force": "c.force"}, {"a": uniform(0.1, 1.4), "w": uniform(-5, 5)}, 64))
    x, up = 0.3 * np.cos(r.a) - 0.4 * np.sin(r.a), 0.3 * np.sin(r.a) + 0.4 * np.cos(r.a)
    assert_allclose(r.force, np.maximum(0, (G - r.w**2 * up) / (1 + 12 * x**2)), atol=1e-6)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_turning_paddle_gives_a_sliding_box_the_coriolis_force(tippe, dimensions):
    def vector(*parts):
        return [*parts, 0][:dimensions]

    turning = {"angle": "3 * t"} if dimensions == 2 else {"rotation": {"axis": [0, 0, 1], "angle": "3 * t"}}
    blade = {"type": "box", "size": [4, 1, 1][:dimensions], "at": vector(0, -0.5)}
    paddle = {"prescribed": dict.fromkeys("xyz"[:dimensions], 0) | turning, "shapes": {"blade": blade}}
    spin = 3 if dimensions == 2 else [0, 0, 3]
    block = box(vector("x", 0.1), [0.4, 0.2, 0.3][:dimensions], 2, spin=spin, velocity=vector("u - 0.3", "3 * x"))
    scene = model(dimensions, {"b": block, "paddle": paddle}, {"c": touch("b", "paddle")}, gravity=0)
    outputs = {"force": "c.force", "torque": "paddle.drive_torque" if dimensions == 2 else "paddle.drive_tz"}
    r = tippe.run(instant(scene, outputs, {"x": uniform(0.5, 1.95), "u": uniform(0, 2)}, 64))
    force = np.maximum(0, 2 * (2 * 3 * r.u - 9 * 0.1))
    assert_allclose([r.force, r.torque], [force, force * r.x], atol=1e-6)


def test_a_fast_top_on_a_ball_joint_precesses(tippe):
    top = {"mass": 2, "inertia": [0.3, 0.2, 0.2], "position": [0.5, 0, 0], "spin": ["s", 0, "w"]}
    top["velocity"] = [0, "0.5 * w", 0]
    joints = {"j": {"type": "ball", "between": ["top", "post"], "at": [0, 0, 0]}}
    scene = model(3, {"top": top, "post": {"fixed": True}}, joints=joints)
    outputs = {"az": "top.az", "fx": "j.fx", "fz": "j.fz"}
    r = tippe.run(instant(scene, outputs, {"s": uniform(0, 50), "w": uniform(-3, 3)}, 20))
    az = -0.5 * (2 * G * 0.5 + (0.7 - 0.3) * r.s * r.w) / 0.7 + 0.5 * r.s * r.w
    assert_allclose([r.az, r.fx, r.fz], [az, -(r.w**2), 2 * (az + G)], atol=1e-11)


def test_redundant_joints_share_a_load_that_a_stop_carries_in_part(tippe):
    door = {"mass": 6, "inertia": 1, "position": [1, 0, 0], "shapes": {"edge": {"type": "point", "at": [1, 0, 0]}}}
    hinges = {
        f"h{i}": {"type": "ball", "between": ["door", "ground"], "at": [0, y, 0]} for i, y in enumerate([-1, 0, 1])
    }
    scene = model(3, {"door": door, "ground": floor(3)}, {"c": touch("door", "ground")}, joints=hinges)
    r = tippe.run(instant(scene, {"stop": "c.force", "a": "h0.fz", "b": "h1.fz", "az": "door.az"}))
    assert_allclose([r.stop, r.a, r.b, r.az], [[3 * G], [G], [G], [0]], atol=1e-8)


def test_a_lift_carries_its_load_against_a_spring(tippe):
    lift = {"mass": 5, "prescribed": {"x": 0, "y": "t + a * t^2 / 2", "angle": 0}, "shapes": {"top": flat([0, 1])}}
    bodies = {"b": ball([0, 0.1], mass=2, velocity=[0, 1]), "lift": lift, "roof": {"fixed": True, "position": [0, 1.1]}}
    spring = {"s": {"type": "spring", "between": ["b", "roof"], "stiffness": 40, "length": 1.1, "damping": 3}}
    outputs = {"force": "c.force", "drive": "lift.drive_fy", "ay": "b.ay"}
    scene = model(2, bodies, {"c": touch("b", "lift")}, forces=spring)
    r = tippe.run(instant(scene, outputs, {"a": {"from": -20, "to": 10, "count": 7}}))
    force = np.maximum(0, 2 * (G + r.a) + 7)
    assert_allclose([r.force, r.drive, r.ay], [force, force + 5 * (G + r.a), (force - 7) / 2 - G], atol=1e-12)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_stack_carries_any_ratio_of_masses(tippe, dimensions):
    masses, size = [1, "ratio", 1, "1 / ratio"], [1] * dimensions
    bodies = {f"b{i}": box([0, 0, i + 0.5][-dimensions:], size, mass) for i, mass in enumerate(masses)}
    contacts = {f"c{i}": touch(f"b{i}", f"b{i - 1}" if i else "ground") for i in range(4)}
    outputs = {f"f{i}": f"c{i}.force" for i in range(4)} | {"peak": "c0.peak"}
    scene = model(dimensions, bodies | {"ground": floor(dimensions)}, contacts)
    r = tippe.run(instant(scene, outputs, {"ratio": {"from": 1e-6, "to": 1e6, "count": 25, "scale": "log"}}))
    above = np.cumsum([1 / r.ratio, r.ratio**0, r.ratio, r.ratio**0], axis=0)[::-1]
    error = abs([r.f0, r.f1, r.f2, r.f3] - G * above)
    assert (error <= 1e-6 * G * above + 1e-15 * r.f0).all()  # the least is 1e-12 of the greatest
    assert_allclose(r.peak, r.f0 / 2 ** (dimensions - 1), rtol=1e-6)


def test_a_frictionless_slot_at_any_angle_is_no_jam(tippe):
    walls = {
        f"w{s + 1}": flat([f"{s} * cos(a)", f"{s} * sin(a)"], [f"{-s} * cos(a)", f"{-s} * sin(a)"]) for s in (-1, 1)
    }
    bodies = {
        "b": box([0, 0], [2, 3], angle="a", velocity=["-sin(a)", "cos(a)"]),
        "slot": {"fixed": True, "shapes": walls},
    }
    scene = model(2, bodies, {"c": touch("b", "slot")}) | {"gravity": ["sin(a)", "-cos(a)"]}
    r = tippe.run(instant(scene, {"force": "c.force", "points": "c.points"}, {"a": uniform(0, 7)}, 500))
    assert_array_equal([r.force, r.points], 0)


def reasons(tippe):
    return tippe.call("summary", "out.h5", exits=(0, 3)).stdout


def test_only_a_closed_contact_without_normal_speed_carries_load(tippe):
    scene = model(2, {"b": ball([0, "0.1 + gap"], velocity=[0, "v"]), "ground": floor(2)}, {"c": touch("b", "ground")})
    parameters = {"gap": {"values": [-0.05, -1e-4, 5e-10, 2e-9]}, "v": {"values": [-1e-3, 0, 1e-3]}}
    r = tippe.run(instant(scene, {"force": "c.force"}, parameters), exits=3)
    assert_array_equal(r.status, [INVALID] * 3 + [INVALID, 0, 0] * 2 + [0] * 3)
    assert_allclose(r.force, [np.nan] * 3 + [np.nan, G, 0] * 2 + [0] * 3)
    assert "deep overlap" in reasons(tippe) and "'c' is closing" in reasons(tippe)
    wide = tippe.run(instant(scene, {"force": "c.force"}, {"gap": 2e-9, "v": 0}, gap_tolerance=1e-6))
    assert_allclose(wide.force, G)


def test_a_press_that_crushes_is_a_jam_and_its_lcp_is_written(tippe):
    press = {"prescribed": {"x": 0, "y": "0.2 + a * t^2", "angle": 0}, "shapes": {"face": flat([0, -1])}}
    contacts = {"below": touch("b", "ground"), "above": touch("b", "press")}
    scene = model(2, {"b": ball([0, 0.1], mass=2), "ground": floor(2), "press": press}, contacts)
    study = instant(scene, {"force": "below.force"}, {"a": {"values": [-1, 0, 1]}})
    r = tippe.run(study, "--dump-problems", "lcp.h5", exits=3)
    assert_array_equal(r.status, [JAMMED, 0, 0])
    assert_allclose(r.force[1:], 2 * G)
    with h5py.File(tippe.folder / "lcp.h5") as problems:
        assert_allclose(problems["M"][0], [[0.5, -0.5], [-0.5, 0.5]])
        assert_allclose(problems["q"], [[-G, G - 2], [-G, G], [-G, G + 2]])


@pytest.mark.parametrize("motion", ["t", "t^2"])
def test_a_drive_that_tears_a_joint_is_a_jam(tippe, motion):
    bodies = {"b": {"mass": 1, "inertia": 1, "prescribed": {"x": f"k * {motion}"}}, "ground": {"fixed": True}}
    joints = {"j": {"type": "revolute", "between": ["b", "ground"], "at": [0, 0]}}
    r = tippe.run(instant(model(2, bodies, joints=joints), {"fy": "j.fy"}, {"k": {"values": [0, 1]}}), exits=3)
    assert_array_equal(r.status, [0, JAMMED])
    assert r.fy[0] == pytest.approx(G)


def test_a_force_that_is_not_a_number_fails_its_row(tippe):
    push = {"f": {"type": "force", "body": "b", "value": ["sqrt(b.vx)", 0]}}
    scene = model(2, {"b": ball([0, 0], velocity=["v", 0])}, forces=push)
    r = tippe.run(instant(scene, {"ax": "b.ax"}, {"v": {"values": [4, -4]}}), exits=3)
    assert_array_equal(r.status, [0, NON_FINITE])
    assert r.ax[0] == 2


def test_reducers_series_and_replay_see_one_instant(tippe):
    scene = model(2, {"b": ball([0, 0.1], mass="m"), "ground": floor(2)}, {"c": touch("b", "ground")})
    outputs = {name: {name: "c.force"} for name in ["initial", "final", "max", "min", "mean", "rms", "integral"]}
    outputs |= {name: {name: "c.force > 15"} for name in ["first", "count", "duration"]}
    outputs = {f"o_{name}": output for name, output in outputs.items()}
    r = tippe.run(instant(scene, outputs, {"m": {"values": [1, 2]}}, series={"every": 1, "record": ["c.force"]}))
    assert_allclose([r.o_initial, r.o_final, r.o_max, r.o_min, r.o_mean, r.o_rms, r.c_force[:, 0]], [G * r.m] * 7)
    assert_array_equal([r.o_integral, r.o_first, r.o_count, r.o_duration], [[0, 0], [np.nan, 0], [0, 1], [0, 0]])
    tippe.call("replay", "out.h5", "--sample", 1, "-o", "one.h5")
    assert_allclose(vars(tippe.read("one.h5"))["c.fy"], [2 * G])
