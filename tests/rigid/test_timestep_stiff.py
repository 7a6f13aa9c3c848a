"""What a step cannot resolve: stiff springs and dampers, friction under a blow, tight play, and thin walls."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigid.rigid_scenes import OUT_OF_MODEL, SCHEMES, G, ball, flat, model, study, touch

GROUND = {"fixed": True}
both_schemes = pytest.mark.parametrize("scheme", SCHEMES)


@both_schemes
@pytest.mark.parametrize("kind", ["spring", "bushing"])
def test_a_stiff_link_carries_a_pendulums_load(tippe, scheme, kind):
    link = {"type": kind, "between": ["b", "g"], "stiffness": "k", "damping": "c"}
    if kind == "bushing":
        link |= {"at": [0, 0], "stiffness": ["k", "k"], "damping": ["c", "c"], "rotational_stiffness": 1e-9}
    pivot = {"prescribed": {"x": 0, "y": 0, "angle": 0}}
    scene = model(2, {"b": ball([1, 0]), "g": pivot}, forces={"s": link})
    outputs = {
        "pull": {"max": "s.fy"},
        "held": {"max": "g.drive_fy"},
        "fastest": {"max": "energy.kinetic"},
        "gained": {"max": "energy.total"},
    }
    given = {"k": {"values": [1e6, 1e9, 1e12]}, "c": {"values": [0, 1e4, 1e7]}}
    r = tippe.run(study(scene, outputs, given, step=1e-3, duration=1, scheme=scheme))
    inertia = 1.004 if kind == "bushing" else 1  # about the pivot; only a bushing turns the ball
    assert_allclose([r.pull, r.held], G * (1 + 2 / inertia), rtol=5e-3)
    assert_allclose(r.fastest, G, rtol=1e-2)
    assert r.gained.max() < 0.02


@both_schemes
def test_a_mass_that_starts_whirling_on_a_stiff_spring_keeps_its_speed(tippe, scheme):
    bodies = {"b": ball([1, 0], velocity=[0, 3]), "g": {"fixed": True}}
    scene = model(2, bodies, gravity=0, forces={"s": {"type": "spring", "between": ["b", "g"], "stiffness": "k"}})
    given = {"k": {"values": [1e7, 1e10, 1e12, 1e14]}}
    r = tippe.run(study(scene, {"speed": "sqrt(b.vx^2 + b.vy^2)"}, given, step=1e-3, duration=0.2, scheme=scheme))
    assert_allclose(r.speed, 3, rtol=2e-3)


@both_schemes
def test_a_spring_that_is_stiffer_than_rounding_allows_is_right_or_fails(tippe, scheme):
    bodies = {"b": ball([1, 0], velocity=[0, 3]), "g": GROUND}
    scene = model(2, bodies, gravity=0, forces={"s": {"type": "spring", "between": ["b", "g"], "stiffness": "k"}})
    given = {"k": {"values": [1e16, 1e18, 1e26]}}
    whole = study(scene, {"force": "s.force", "x": "b.x"}, given, step=1e-3, duration=0.02, scheme=scheme)
    r = tippe.run(whole, exits=3)
    assert list(r.status) == [0, 0, OUT_OF_MODEL]
    assert_allclose(r.force[:2], 9, rtol=5e-3)
    assert_allclose(r.x[:2], np.cos(0.06), atol=1e-5)


@both_schemes
def test_a_stiff_spring_does_not_ring_on_after_a_jolt(tippe, scheme):
    spring = {"type": "spring", "between": ["b", "g"], "stiffness": 1e10, "damping": 1e3, "length": "slack"}
    scene = model(2, {"b": ball([0, -1]), "g": GROUND}, forces={"s": spring})
    outputs = {"most": {"max": "s.force", "from": 0.05}, "least": {"min": "s.force", "from": 0.05}}
    r = tippe.run(study(scene, outputs, {"slack": {"values": [0.99, 1.01]}}, step=1e-3, duration=0.1, scheme=scheme))
    assert_allclose([r.most, r.least], G, rtol=1e-4)


@both_schemes
def test_a_stuck_shaft_gives_way_to_a_blow(tippe, scheme):
    arm = {"inertia": 1e-3, "prescribed": {"x": 0, "y": 0}, "shapes": {"face": flat([0, 1])}}
    brake = {"type": "rotational-friction", "between": ["arm", "g"], "viscous": 0}
    bodies = {"b": ball([0.1, 0.0105], 0.01, velocity=[0, -10]), "arm": arm, "g": GROUND}
    scene = model(2, bodies, {"hit": touch("b", "arm")}, gravity=0, forces={"brake": brake})
    outputs = {"spin": "arm.spin", "braked": {"integral": "brake.torque"}, "momentum": "b.x * b.vy - b.y * b.vx"}
    r = tippe.run(study(scene, outputs, step=1e-4, duration=1e-3, scheme=scheme))
    assert_allclose(r.braked, -20 * 1e-3, rtol=0.02)
    assert_allclose(r.momentum + 1e-3 * r.spin, -1 + 20 * 1e-3, rtol=1e-3)


@both_schemes
def test_a_brakes_torque_adds_up_to_the_momentum_that_it_takes(tippe, scheme):
    rotor = {"inertia": "J", "prescribed": {"x": 0, "y": 0}, "spin": 50}
    scene = model(
        2, {"r": rotor, "g": GROUND}, forces={"brake": {"type": "rotational-friction", "between": ["r", "g"]}}
    )
    given = {"J": {"values": [1e-5, 1e-3, 1e-2]}}
    r = tippe.run(study(scene, {"taken": {"integral": "brake.torque"}}, given, step=1e-3, duration=0.1, scheme=scheme))
    assert_allclose(r.taken, 50 * r.J, rtol=0.01)


@both_schemes
def test_a_journal_runs_down_alike_in_any_play(tippe, scheme):
    bearing = {"fixed": True, "shapes": {"bore": {"type": "ring", "radius": "0.1 + play"}}}
    scene = model(2, {"b": ball([0, 0], spin=100), "g": bearing}, {"c": touch("b", "g", 0.1)})
    given = {"play": {"values": [1e-8, 1e-6, 1e-5, 1e-4]}}
    r = tippe.run(
        study(scene, {"spin": "b.spin", "deepest": {"max": "c.depth"}}, given, step=1e-3, duration=1, scheme=scheme)
    )
    assert_allclose(100 - r.spin, 0.1 / np.hypot(1, 0.1) * G / (0.4 * 0.1), rtol=0.03)
    assert r.deepest.max() < 1e-4


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_thin_wall_stops_a_ball_of_any_speed(tippe, dimensions):
    rest = [0] * (dimensions - 1)
    wall = {"fixed": True, "shapes": {"sheet": {"type": "box", "size": [0.002] + [1] * (dimensions - 1)}}}
    bodies = {"b": ball([-1, "aside", *rest[1:]], 0.01, velocity=["v", *rest]), "wall": wall}
    scene = model(dimensions, bodies, {"c": touch("b", "wall")}, gravity=0)
    given = {"aside": {"values": [0, 0.6]}, "v": {"values": [7, 37, 61, 113]}}
    r = tippe.run(study(scene, {"vx": "b.vx"}, given, step=1e-3, duration=0.3, scheme="moreau"))
    assert_allclose(r.vx, r.v * (r.aside > 0), atol=1e-9)
