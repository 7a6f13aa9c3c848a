"""Drives that change speed, smoothly or at once, under bodies that rest on them or hang from them."""

import pytest
from numpy.testing import assert_allclose
from rigid.rigid_scenes import SCHEMES, G, ball, crowded, flat, model, small_and_crowded, study, touch

STEP = 1e-3
PHASES = {"phase": {"values": [0, 0.2, 0.5, 0.8]}, "t0": f"0.02 + phase * {STEP}"}


def lift(dimensions, height, restitution=0, gravity=G, clearance=0, **more):
    """A ball on a floor that moves up and down."""
    level, up = [0] * (dimensions - 1), "xyz"[dimensions - 1]
    turn = {"angle": 0} if dimensions == 2 else {"rotation": {"axis": [0, 0, 1], "angle": 0}}
    motion = dict.fromkeys("xyz"[:dimensions], 0) | turn | {up: height}
    floor = {"prescribed": motion, "shapes": {"top": flat([*level, 1])}}
    bodies = {"lift": floor, "b": ball([*level, f"0.1 + {clearance}"], **more)}
    return model(dimensions, bodies, {"c": touch("b", "lift", restitution=restitution)}, gravity)


@small_and_crowded
@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_floor_that_starts_at_once_strikes_the_ball_on_it(tippe, dimensions, crowd):
    given = PHASES | {"e": {"values": [0, 0.3, 0.8, 1]}, "g": {"values": [0, 1e-6, 1]}, "play": {"values": [0, 1e-5]}}
    scene = lift(dimensions, "max(0, t - t0)", "e", "g", "play * (g < 1)")
    outputs = {"speed": {"max": f"b.v{'xyz'[dimensions - 1]}"}}
    whole = study(scene, outputs, given, step=STEP, duration=0.04, scheme="moreau")
    r = tippe.run(crowded(whole, "b") if crowd else whole)
    assert_allclose(r.speed, 1 + r.e, atol=1e-6)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_ball_stays_in_a_lift_that_stops_within_any_time(tippe, scheme):
    braking = "min(max(t - t0, 0), width)"
    scene = lift(2, f"-min(t, t0) - {braking} + {braking}^2 / (2 * width)", velocity=[0, -1])
    given = PHASES | {"width": {"values": [STEP * share for share in (1e-3, 0.1, 1, 2.5, 10)]}}
    outputs = {"speed": {"max": "b.vy"}, "gap": "c.gap", "impulse": {"integral": "c.force"}}
    r = tippe.run(study(scene, outputs, given, step=STEP, duration=0.05, scheme=scheme))
    assert_allclose([r.speed, r.gap], 0, atol=1e-9)
    assert_allclose(r.impulse, 1 + G * 0.05, rtol=1e-9)


@pytest.mark.parametrize("duration", [0.5, 0.5001, 0.5007])
def test_a_shaken_ball_feels_the_acceleration_up_to_the_last_step(tippe, duration):
    """The drive has no value after the duration."""
    height = f"0.005 * (1 - cos(30 * t)) + if(t > {duration}, sqrt(-t), 0)"
    outputs = {"off": {"max": "abs(c.gap)"}, "miss": {"max": f"abs(c.force - {G} - lift.ay)", "from": 0.1}}
    given = {"e": {"values": [0, 0.5, 0.9]}}
    r = tippe.run(study(lift(2, height, "e"), outputs, given, step=STEP, duration=duration, scheme="moreau"))
    acceleration = 0.005 * 30**2
    assert (r.off < 5 * acceleration * STEP**2).all()
    assert (r.miss < 2 * acceleration * 30 * STEP).all()


def gripped(motion):
    moving = {"x": motion, "y": 0, "angle": 0}
    jaws = {"prescribed": moving, "shapes": {"left": flat([1, 0], [-0.1, 0]), "right": flat([-1, 0], [0.1, 0])}}
    return model(2, {"jaws": jaws, "b": ball([0, 0])}, {"c": touch("b", "jaws", restitution="e")}, gravity=0)


def test_a_gripped_part_follows_jaws_that_start_at_once(tippe):
    given = PHASES | {"phase": {"values": [k / 40 for k in range(40)]}, "e": {"values": [0, 0.3, 0.5, 0.8, 1]}}
    outputs = {"speed": "b.vx", "off": {"max": "abs(b.x - jaws.x)"}}
    r = tippe.run(study(gripped("max(0, t - t0)"), outputs, given, step=STEP, duration=0.05, scheme="moreau"))
    assert_allclose(r.speed, 1, atol=1e-6)
    assert r.off.max() < STEP


def test_a_gripped_part_follows_shaking_jaws_without_chatter(tippe):
    outputs = {"miss": {"rms": "c.fx - jaws.ax", "from": 0.05}}
    given = {"e": {"values": [0, 0.5, 0.8, 0.99, 1]}}
    r = tippe.run(study(gripped("0.02 * (1 - cos(20 * t))"), outputs, given, step=STEP, duration=1, scheme="moreau"))
    assert r.miss.max() < 2 * STEP * 0.02 * 20**3


def test_a_jump_is_felt_beside_a_violent_shaking(tippe):
    rise, shake = "0.2 * max(0, t - t0)", "0.001 * sin(300 * t)"
    scene = lift(2, 0, 0.8, gravity=0)
    scene["bodies"]["lift"] = {
        "prescribed": {"x": f"0.6 * {rise} + 0.8 * {shake}", "y": f"0.8 * {rise} - 0.6 * {shake}", "angle": 0},
        "shapes": {"top": flat([0.6, 0.8])},
    }
    scene["bodies"]["b"]["position"] = [0.06, 0.08]
    outputs = {"speed": "0.6 * b.vx + 0.8 * b.vy"}
    r = tippe.run(study(scene, outputs, PHASES, step=STEP, duration=0.04, scheme="moreau"))
    assert_allclose(r.speed, 1.8 * 0.2, rtol=5e-3)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_press_that_stops_on_its_part_or_starts_at_the_end_does_not_jam(tippe, scheme):
    scene = lift(2, "-max(0, t0 - t) + max(0, t - 0.04)", gravity=0)
    scene["bodies"]["lid"] = {"fixed": True, "shapes": {"under": flat([0, -1], [0, 0.2])}}
    scene["contacts"]["above"] = touch("b", "lid")
    r = tippe.run(study(scene, {"y": "b.y"}, PHASES, step=STEP, duration=0.04, scheme=scheme))
    assert_allclose(r.y, 0.1, atol=1e-12)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_pin_that_starts_at_once_gives_its_rod_the_impulse_that_it_shows(tippe, scheme):
    bodies = {
        "hand": {"prescribed": {"x": "max(0, t - t0)", "y": 0, "angle": 0}},
        "rod": {"mass": 1, "inertia": 0.1, "position": [0, -0.5]},
    }
    joints = {"pin": {"type": "revolute", "between": ["rod", "hand"], "at": [0, 0]}}
    outputs = {"impulse": {"integral": "pin.fx"}, "speed": "rod.vx", "spin": "rod.spin"}
    whole = study(model(2, bodies, gravity=0, joints=joints), outputs, PHASES, step=STEP, duration=0.1, scheme=scheme)
    r = tippe.run(whole)
    assert_allclose(r.spin, -0.5 / (0.1 + 0.5**2), rtol=1e-3)
    assert_allclose(r.impulse, r.speed, rtol=STEP)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_jump_in_the_last_step_is_felt(tippe, scheme):
    given = {"t0": {"values": [9.5e-3, 10.1e-3, 10.49e-3]}}
    scene = lift(2, "max(0, t - t0)")
    r = tippe.run(study(scene, {"v": "b.vy", "depth": "c.depth"}, given, step=STEP, duration=10.5e-3, scheme=scheme))
    assert_allclose(r.v, 1, atol=G * STEP)
    assert_allclose(r.depth, 0, atol=1e-8)
