"""Joints, springs and spinning bodies in `timestep`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigid.rigid_scenes import SCHEMES, G, ball, flat, floor, model, study, touch
from scipy.integrate import solve_ivp

pytestmark = pytest.mark.parametrize("scheme", SCHEMES)
GROUND = {"fixed": True}


def pin(a, b, at, **more):
    return {"type": "revolute", "between": [a, b], "at": at, **more}


def swing(start, frequency_squared, duration):
    def rate(_, y):
        return [y[1], -frequency_squared * np.sin(y[0])]

    return solve_ivp(rate, (0, duration), [start, 0], rtol=1e-11, atol=1e-12).y[:, -1]


def test_a_pendulum_converges_and_its_joint_holds(tippe, scheme):
    bodies = {"b": {"mass": 2, "inertia": 0.1, "position": ["sin(2)", "-cos(2)"], "angle": 2}, "g": GROUND}
    outputs = {"angle": "b.angle", "apart": {"max": "j.error"}, "pull": {"max": "j.force"}}
    scene = model(2, bodies, joints={"j": pin("b", "g", [0, 0])})
    r = tippe.run(study(scene, outputs, {"h": {"values": [2e-3, 1e-3]}}, step="h", duration=5, scheme=scheme))
    error = abs(r.angle - swing(2, 2 * G / 2.1, 5)[0])
    assert error[1] < (1e-4 if scheme == "moreau" else 5e-3)
    assert error[0] / error[1] > (3.5 if scheme == "moreau" else 1.8)
    assert np.all(r.apart < 1e-11)
    assert_allclose(r.pull, 2 * G + 2 * 4 * G * (1 - np.cos(2)) / 2.1, rtol=1e-3)


def test_a_fast_offset_rotor_keeps_its_speed(tippe, scheme):
    bodies = {"b": {"mass": 1, "inertia": 1e-3, "position": [0.1, 0], "velocity": [0, 30], "spin": 300}, "g": GROUND}
    scene = model(2, bodies, gravity=0, joints={"j": pin("b", "g", [0, 0])})
    r = tippe.run(study(scene, {"w": "b.spin", "pull": "j.force"}, step=1e-4, duration=1, scheme=scheme))
    assert_allclose([r.w[0], r.pull[0]], [300, 9000], rtol=2e-3)


def test_a_redundant_parallelogram_swings_into_a_wall(tippe, scheme):
    bodies, joints = {"g": {**GROUND, "shapes": {"wall": flat([1, 0], [0.6, 0])}}}, {}
    for i in range(3):
        bodies[f"c{i}"] = {"mass": 1, "inertia": 1 / 12, "position": [f"{i} + 0.5 * sin(1)", "-0.5 * cos(1)"]}
        joints[f"top{i}"] = pin(f"c{i}", "g", [i, 0])
        joints[f"low{i}"] = pin(f"c{i}", "bar", [f"{i} + sin(1)", "-cos(1)"])
    bodies["bar"] = ball(["1 + sin(1)", "-cos(1)"], mass=2)
    outputs = {
        "early": {"final": "c1.angle + 1", "to": 0.4},
        "end": "c1.angle + 1",
        "load": "hit.force",
        "apart": {"max": "low2.error"},
    }
    r = tippe.run(
        study(
            model(2, bodies, {"hit": touch("bar", "g", 0.2)}, joints=joints),
            outputs,
            step=1e-3,
            duration=0.7,
            scheme=scheme,
        )
    )
    assert_allclose(r.early, swing(1, 3.5 * G / 3, 0.4)[0], atol=3e-3)
    assert r.end[0] > -np.arcsin(0.3) - 4e-3
    assert r.apart[0] < 1e-10


def test_a_door_on_two_hinges_rests_on_its_stop(tippe, scheme):
    bodies = {"d": ball([0.5, 0, 0.3], mass=3), "f": floor(3)}
    hinges = {f"j{y + 1}": pin("d", "f", [0, y, 0.1], axis=[0, 1, 0]) for y in (-1, 1)}
    scene = model(3, bodies, {"c": touch("d", "f")}, joints=hinges)
    r = tippe.run(
        study(
            scene, {"load": "c.force", "z": "d.z", "apart": {"max": "j0.error"}}, step=1e-3, duration=0.5, scheme=scheme
        )
    )
    assert_allclose(r.load, 3 * G, rtol=1e-7)
    assert_allclose(r.z, 0.1, atol=2e-3 if scheme == "moreau" else 1e-9)
    assert r.apart[0] < 1e-10


def test_a_driven_crank_moves_its_slider(tippe, scheme):
    bodies = {
        "g": GROUND,
        "crank": {"prescribed": {"x": 0, "y": 0, "angle": "20 * t"}},
        "rod": {"mass": 0.2, "inertia": 3e-4, "position": [0.11, 0]},
        "slider": {"mass": 0.1, "inertia": 1e-4, "position": [0.17, 0]},
    }
    rail = {"type": "prismatic", "between": ["slider", "g"], "at": [0.17, 0], "axis": [1, 0]}
    joints = {"a": pin("crank", "rod", [0.05, 0]), "b": pin("rod", "slider", [0.17, 0]), "rail": rail}
    exact = "0.05 * cos(20 * t) + sqrt(0.12^2 - (0.05 * sin(20 * t))^2)"
    outputs = {"miss": {"max": f"abs(slider.x - ({exact}))"}, "peak": {"max": "abs(slider.ax)", "from": 0.01}}
    r = tippe.run(study(model(2, bodies, gravity=0, joints=joints), outputs, step=2e-4, duration=0.5, scheme=scheme))
    assert r.miss[0] < 1e-11
    assert_allclose(r.peak, 400 * 0.05 * (1 + 0.05 / 0.12), rtol=1e-3)


def hanging(stiffness, damping=0, **start):
    spring = {"type": "spring", "between": ["b", "g"], "stiffness": stiffness, "damping": damping}
    return model(2, {"b": {"mass": 1, "inertia": 1, "position": [0, -1], **start}, "g": GROUND}, forces={"s": spring})


def test_a_soft_spring_converges(tippe, scheme):
    steps = {"h": {"values": [1e-3, 5e-4]}}
    r = tippe.run(study(hanging(100, 2), {"y": "b.y"}, steps, step="h", duration=1, scheme=scheme))
    w = np.sqrt(99)
    error = abs(r.y + 1 + G / 100 * (1 - np.exp(-1) * (np.cos(w) + np.sin(w) / w)))
    assert error[0] < (2e-5 if scheme == "moreau" else 1e-3)
    assert error[0] / error[1] > 1.8


def test_a_spring_of_any_stiffness_is_stable(tippe, scheme):
    outputs = {"most": {"max": "energy.total"}, "angle": "atan2(b.x, -b.y)", "stretch": {"max": "abs(s.length - 1)"}}
    stiffness = {"k": {"values": [1e5, 1e7, 1e9]}}
    r = tippe.run(
        study(hanging("k", position=["sin(1)", "-cos(1)"]), outputs, stiffness, step=1e-3, duration=3, scheme=scheme)
    )
    assert_allclose(r.angle, swing(1, G, 3)[0], atol=0.03)
    assert np.all(r.stretch < 30 / r.k + 3e-8)
    assert np.all(r.most < -G * np.cos(1) + 0.02)


def test_stiff_rotational_friction_stops_a_light_rotor_or_lets_it_run(tippe, scheme):
    rotor = {"inertia": 1e-4, "prescribed": {"x": 0, "y": 0}, "spin": 100}
    forces = {
        "brake": {"type": "rotational-friction", "between": ["r", "g"], "viscous": 0.1},
        "motor": {"type": "torque", "body": "r", "value": "drive"},
    }
    outputs = {"w": "r.spin", "least": {"min": "r.spin"}}
    scene = model(2, {"r": rotor, "g": GROUND}, forces=forces)
    r = tippe.run(study(scene, outputs, {"drive": {"values": [0, 40]}}, step=1e-3, duration=0.2, scheme=scheme))
    assert_allclose(r.w, [0, 200], atol=1e-6)
    assert np.all(r.least > -1e-9)


def test_a_tumbling_body_keeps_its_energy_at_any_step(tippe, scheme):
    body = {"mass": 1, "inertia": [1, 2, 2.5], "spin": [0.3, 10, 0.2]}
    outputs = {
        "most": {"max": "energy.kinetic"},
        "least": {"min": "energy.kinetic"},
        "size": "hypot(b.lx, b.ly, b.lz)",
        "ly": "b.ly",
    }
    steps = {"h": {"values": [1e-3, 0.02, 0.5]}}
    r = tippe.run(study(model(3, {"b": body}, gravity=0), outputs, steps, step="h", duration="5000 * h", scheme=scheme))
    assert_allclose([r.most, r.least], 100.095, rtol=1e-10)
    assert_allclose(r.size[:2], np.linalg.norm([0.3, 20, 0.5]), rtol=1e-5)
    assert_allclose(r.ly[0], 20, rtol=1e-4)


@pytest.mark.parametrize("tip", ["contact", "joint"])
def test_a_fast_top_precesses_for_a_hundred_thousand_steps(tippe, scheme, tip):
    tilt, arm, spin, across, axial = 0.4, 0.04, 300, 4e-5 + 0.1 * 0.04**2, 7e-5
    axis = np.array([0, -np.sin(tilt), np.cos(tilt)])
    slow = min(np.roots([across * np.cos(tilt), -axial * spin, 0.1 * G * arm]))
    turning = (spin - slow * np.cos(tilt)) * axis + [0, 0, slow]
    top = {
        "mass": 0.1,
        "inertia": [4e-5, 4e-5, axial],
        "position": (arm * axis).tolist(),
        "velocity": np.cross(turning, arm * axis).tolist(),
        "spin": turning.tolist(),
        "orientation": {"axis": [1, 0, 0], "angle": tilt},
        "shapes": {"tip": {"type": "point", "at": [0, 0, -arm]}},
    }
    held = {"contacts": {"c": touch("top", "f", 1)}}
    if tip == "joint":
        held = {"joints": {"j": {"type": "ball", "between": ["top", "f"], "at": [0, 0, 0]}}}
    outputs = {
        "wobble": {"max": f"abs(top.tilt - {tilt})"},
        "start": {"initial": "energy.total"},
        "most": {"max": "energy.total"},
        "turned": {"integral": "(top.x * top.vy - top.y * top.vx) / (top.x^2 + top.y^2)"},
    }
    r = tippe.run(study(model(3, {"top": top, "f": floor(3)}, **held), outputs, step=1e-4, duration=10, scheme=scheme))
    assert r.steps[0] == 100000
    assert r.wobble[0] < 2e-3
    assert r.most[0] < r.start[0] * (1 + 1e-5)
    assert_allclose(r.turned, 10 * slow, rtol=2e-3)
