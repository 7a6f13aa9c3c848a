"""Turned shapes that lie, stand and roll, against statics, Hertz's and Palmgren's laws, and their examples."""

import numpy as np
import pytest
from geometry.revolved import SOLIDS, Z, box, cylinder, revolved
from numpy.testing import assert_allclose
from scipy.optimize import brentq, fsolve
from scipy.special import ellipe, ellipk

G, X = 9.81, [1, 0, 0]
COMPLIANCE = 2 * (1 - 0.3**2) / 207e9
PLANE = SOLIDS["plane"].keys
UPRIGHT = {"prescribed": {"x": 0, "y": 0, "rotation": {"axis": Z, "angle": 0}}}
REST = {"type": "equilibrium"}


def pair(a, b, body, analysis, outputs, sweep=None, gravity=(0, 0, -G), **contact):
    """`a` of 1 kg on `b`, which is fixed."""
    steel = {"material": "steel"} if analysis["type"] in ("penalty", "equilibrium") else {}
    bodies = {
        "a": {"mass": 1, "inertia": [2e-4, 2e-4, 2e-4], "shapes": {"s": a | steel}, **body},
        "b": {"fixed": True, "shapes": {"s": b | steel}},
    }
    model = {
        "dimensions": 3,
        "gravity": gravity,
        "bodies": bodies,
        "contacts": {"c": {"between": ["a", "b"], **contact}},
    }
    return {
        "tippe": 1,
        "parameters": {name: {"values": values} for name, values in (sweep or {"none": [0]}).items()},
        "model": model | {"materials": {"steel": {"young": 207e9, "poisson": 0.3}}},
        "analysis": analysis,
        "outputs": {name: {"final": value} if isinstance(value, str) else value for name, value in outputs.items()},
    }


def hertz(first, second):
    """K, and the peak pressure over the cube root of the force, from the principal sums of curvatures."""
    low, high = sorted([first / 2, second / 2])
    m = brentq(
        lambda m: (1 - m) * (ellipk(m) - ellipe(m)) / (ellipe(m) - (1 - m) * ellipk(m)) - low / high, 1e-7, 1 - 1e-12
    )
    k = np.sqrt(1 - m)
    cubed = 3 * COMPLIANCE * ellipe(m) / (2 * np.pi * k**2 * (low + high))
    stiffness = 2 * np.pi * np.sqrt(ellipe(m)) / (3 * k * ellipk(m) ** 1.5 * COMPLIANCE * np.sqrt(low + high))
    return stiffness, 3 / (2 * np.pi * k * cubed ** (2 / 3))


def palmgren(force, length):
    return 3.81 * (COMPLIANCE / np.pi * force) ** 0.9 / length**0.8


LYING = cylinder(0.01, 0.04).keys | {"axis": X}
SUPPORTS = {  # a shape, what it rests on, the height of its centre, and the sum of the normal forces over its weight
    "standing": (cylinder(0.02, 0.02).keys, PLANE, 0.01, 1),
    "lying": (LYING, PLANE, 0.01, 1),
    "over-a-bar": (LYING, box([0.02, 0.1, 0.02]).keys, 0.02, 1),
    "along-a-bore": (
        LYING,
        revolved([[0.0101, -0.01], [0.02, -0.01], [0.02, 0.01], [0.0101, 0.01]]).keys | {"axis": X},
        -1e-4,
        1,
    ),
    "stacked": (cylinder(0.02, 0.02).keys, cylinder(0.02, 0.02).keys, 0.02, 1),
    "in-a-countersink": (
        {"type": "sphere", "radius": 0.01},
        revolved([[0, -0.01], [0.02, -0.01], [0.02, 0.02], [0, 0]]).keys,
        0.01 * 2**0.5,
        2**0.5,
    ),
    "egg-in-a-countersink": (
        {"type": "ellipsoid", "radii": [0.02, 0.02, 0.015]},
        revolved([[0, -0.01], [0.04, -0.01], [0.04, 0.04], [0, 0]]).keys,
        0.025,
        2**0.5,
    ),
}
ANALYSES = {
    "rigid": ({"type": "rigid", "duration": 0.2}, {}),
    "timestep": ({"type": "timestep", "duration": 0.05, "step": 1e-3}, {}),
    "forces": ({"type": "forces"}, {}),
    "penalty": ({"type": "penalty", "duration": 0.05}, {"stiffness": 1e10, "restitution": 0.1}),
    "equilibrium": (REST, {"stiffness": 1e10}),
}


@pytest.mark.parametrize(
    ("support", "analysis"),
    [("standing", analysis) for analysis in ANALYSES]
    + [("lying", "forces"), ("over-a-bar", "timestep"), ("along-a-bore", "rigid"), ("stacked", "penalty")]
    + [("egg-in-a-countersink", "penalty")]
    + [("in-a-countersink", analysis) for analysis in ("rigid", "equilibrium")],
)
def test_conforming_parts_rest_on_a_few_points_that_carry_their_weight(tippe, support, analysis):
    a, b, height, load = SUPPORTS[support]
    settings, contact = ANALYSES[analysis]
    outputs = {"lift": "c.fz", "load": "c.force", "points": "c.points", "z": "a.z", "tilt": "a.tilt"}
    r = tippe.run(pair(a, b, {"position": [0, 0, height]}, settings, outputs, **contact))
    assert_allclose([r.lift, r.load], [[G], [load * G]], rtol=1e-4)
    assert_allclose([r.z, r.tilt], [[height], [0]], atol=2e-6)
    if analysis != "forces":
        assert r.points in ([2] if a is LYING else [4, 8])


@pytest.mark.parametrize("analysis", ["rigid", "timestep", "forces"])
def test_a_standing_cylinder_tips_at_the_same_slope_in_any_direction(tippe, analysis):
    sweep = {"slope": [0.49, 0.51], "heading": [0, 0.3, np.pi / 4]}
    gravity = ["slope * cos(heading)", "slope * sin(heading)", -1]
    settings = ANALYSES[analysis][0] | ({} if analysis == "forces" else {"duration": 0.02})
    moved = "hypot(a.ax, a.ay)" if analysis == "forces" else "2 * hypot(a.x, a.y) / 0.02^2"
    shape = cylinder(0.01, 0.04).keys
    r = tippe.run(
        pair(shape, PLANE, {"position": [0, 0, 0.02]}, settings, {"moved": moved}, sweep, gravity, friction=1)
    )
    tips = r.slope > 0.5
    # The moment about the rim, over the inertia about it, times the centre's height.
    start = (0.51 * 0.02 - 0.01) / (2e-4 + 5e-4) * 0.02
    assert_allclose(r.moved[tips & (r.heading == 0)], start, rtol=0.1)
    assert (r.moved[tips] > 0.9 * start).all() and (r.moved[~tips] < 0.3 * start).all()


@pytest.mark.parametrize("analysis", ["rigid", "timestep"])
def test_a_cylinder_stands_still_on_any_slope_that_does_not_tip_it(tippe, analysis):
    sweep = {"slope": [0.45, 0.48, 0.495], "heading": [0.1, 0.3, 2.2]}
    gravity = ["9.81 * slope * cos(heading)", "9.81 * slope * sin(heading)", -G]
    outputs = {"speed": {"max": "hypot(a.vx, a.vy)", "from": 0.3}, "moved": "hypot(a.x, a.y)"}
    settings, body = ANALYSES[analysis][0] | {"duration": 0.4}, {"position": [0, 0, 0.02]}
    r = tippe.run(pair(cylinder(0.01, 0.04).keys, PLANE, body, settings, outputs, sweep, gravity, friction=1))
    assert r.speed.max() < 1e-9 and r.moved.max() < 1e-6


@pytest.mark.parametrize("rounding", [0, 0.001])
def test_coaxial_cylinders_keep_their_energy_end_to_end_and_along_a_bore(tippe, rounding):
    peg, analysis = cylinder(0.01, 0.04, rounding).keys, {"type": "penalty", "duration": 0.001, "max_steps": 1000}
    body = {"position": ["x", 0, 0.0401], "velocity": [0, 0, -1], "orientation": {"axis": Z, "angle": "twist"}}
    sweep = {"twist": [0, 0.5], "x": [0, 1e-9, 1e-6, 1e-4, 1e-3, 3e-3]}
    outputs, law = {"kept": "energy.total", "vz": "a.vz"}, {"stiffness": 1e9, "restitution": 1}
    r = tippe.run(pair(peg, peg, body, analysis, outputs, sweep, [0, 0, 0], **law))
    assert_allclose(r.kept, 0.5, rtol=1e-5)
    assert_allclose(r.vz[r.x < 2e-4], 1, rtol=1e-3)
    # It is pressed sideways, and runs out of the end of a bore that is tight, flush or loose.
    bore = {"type": "revolved", "axis": Z, "path": [["r", -0.025], [0.02, -0.025], [0.02, 0.025], ["r", 0.025]]}
    sweep, analysis = {"r": [0.009999, 0.01, 0.010001, 0.01002]}, analysis | {"duration": 0.01}
    r = tippe.run(pair(peg, bore, {"velocity": [0, 0, -1]}, analysis, outputs, sweep, [G, 0, 0], **law))
    assert_allclose(r.vz, -1, rtol=1e-4)


def test_a_roller_has_palmgrens_approach_and_a_tilt_shifts_its_load(tippe):
    body = {"position": [0, 0, 0.01], "orientation": {"axis": [0, 1, 0], "angle": "tilt"}, **UPRIGHT}
    outputs = {"z": "a.z", "pressure": "c.pressure"}
    r = tippe.run(pair(LYING, PLANE, body, REST, outputs, {"tilt": [0, 1e-4, 4e-4]}, [0, 0, -5000]))
    x = np.linspace(-0.02, 0.02, 4001)
    for tilt, z, pressure in zip(r.tilt, r.z, r.pressure, strict=True):
        per_length = (
            5000 / 0.04 * (np.maximum(0.01 * np.cos(tilt) - z + tilt * x, 0) / palmgren(5000, 0.04)) ** (10 / 9)
        )
        assert_allclose(np.trapz(per_length, x), 5000, rtol=0.01 if tilt else 1e-9)
        assert_allclose(pressure, np.sqrt(per_length.max() / (np.pi * COMPLIANCE * 0.01)), rtol=1e-6)


def test_a_crowned_roller_goes_from_hertzs_ellipse_to_slices(tippe):
    drop = 2e-5
    crowned = revolved([[0, -0.01], [0.01 - drop, -0.01], {"to": [0.01 - drop, 0.01], "through": [0.01, 0]}, [0, 0.01]])
    body, loads = {"position": [0, 0, 0.01], **UPRIGHT}, np.geomspace(10, 3e4, 24).tolist()
    r = tippe.run(pair(crowned.keys | {"axis": X}, PLANE, body, REST, {"z": "a.z"}, {"load": loads}, [0, 0, "-load"]))
    depth, x = 0.01 - r.z, np.linspace(-1, 1, 2001)
    assert_allclose(hertz(100, 2 * drop / 0.01**2)[0] * depth[0] ** 1.5, 10, rtol=1e-4)
    assert_allclose(np.mean((np.maximum(depth[-1] - drop * x**2, 0) / palmgren(1, 0.02)) ** (10 / 9)), 3e4, rtol=0.01)
    steepness = np.diff(np.log(r.load)) / np.diff(np.log(depth))
    assert 1.1 < steepness.min() and steepness.max() < 2


def test_crossed_cylinders_have_hertzs_stiffness_for_their_angle(tippe):
    upper = cylinder(0.005, 0.1).keys | {"axis": ["cos(angle)", "sin(angle)", 0]}
    outputs, sweep = {"z": "a.z", "pressure": "c.pressure"}, {"angle": [0.3, 1, np.pi / 2]}
    r = tippe.run(pair(upper, LYING, {"position": [0, 0, 0.015], **UPRIGHT}, REST, outputs, sweep))
    for angle, z, pressure in zip(r.angle, r.z, r.pressure, strict=True):
        spread = np.sqrt(200**2 + 100**2 + 2 * 200 * 100 * np.cos(2 * angle))
        stiffness, factor = hertz((300 + spread) / 2, (300 - spread) / 2)
        assert_allclose([stiffness * (0.015 - z) ** 1.5, pressure], [G, factor * G ** (1 / 3)], rtol=1e-6)


def coin(tilt, spin, velocity, analysis, outputs, **contact):
    """Of 12 mm radius and 1 mm thickness, on its rim at -x."""
    height = 0.012 * np.sin(tilt) + 5e-4 * np.cos(tilt)
    body = {"position": [0, 0, height], "orientation": {"axis": [0, 1, 0], "angle": -tilt}, "spin": spin}
    body |= {"velocity": velocity, "inertia": [0.012**2 / 4, 0.012**2 / 4, 0.012**2 / 2]}
    return pair(cylinder(0.012, 0.001).keys, PLANE, body, analysis, outputs, friction=0.8, **contact)


@pytest.mark.parametrize(
    "analysis", [{"type": "rigid"}, {"type": "timestep", "step": 5e-5, "scheme": "moreau"}], ids=["rigid", "timestep"]
)
def test_a_coin_wobbles_about_its_resting_centre_at_eulers_rate(tippe, analysis):
    """It turns about the line from its centre to the point of contact, and its axis goes round at the rate W."""
    tilt, radius, half = 0.3, 0.012, 5e-4
    axis, down = np.array([-np.sin(tilt), 0, np.cos(tilt)]), np.array([-np.cos(tilt), 0, -np.sin(tilt)])
    arm = radius * down - half * axis
    spin = arm * np.sin(tilt) / -radius  # for W = 1
    momentum = radius**2 / 4 * (spin + (spin @ axis) * axis)
    rate = np.sqrt(G * np.cross(arm, Z)[1] / np.cross(Z, momentum)[1])
    outputs = {"most": {"max": "a.tilt"}, "least": {"min": "a.tilt"}, "wx": "a.wx", "wy": "a.wy"}
    r = tippe.run(coin(tilt, (rate * spin).tolist(), [0, 0, 0], analysis | {"duration": 0.1}, outputs))
    error = 1e-4 if analysis["type"] == "rigid" else 0.02
    assert_allclose([r.most, r.least], tilt, rtol=error)
    assert_allclose(r.wx + 1j * r.wy, rate * spin[0] * np.exp(0.1j * rate), rtol=10 * error)


@pytest.mark.parametrize("analysis", ["rigid", "timestep", "penalty"])
def test_a_coin_that_rolls_off_falls_over_and_settles_flat(tippe, analysis):
    settings, contact = ANALYSES[analysis]
    outputs = {"z": "a.z", "tilt": "a.tilt", "load": "c.force", "points": "c.points", "rolled": "hypot(a.x, a.y)"}
    spin = 8 * np.array([-np.sin(1.2), 0, np.cos(1.2)])
    study = coin(
        1.2, spin.tolist(), [0, 0.096, 0], settings | {"duration": 1}, outputs, rolling_resistance=1e-3, **contact
    )
    r = tippe.run(study)
    assert_allclose([r.z, np.sin(r.tilt)], [[5e-4], [0]], atol=1e-5)
    assert_allclose(r.load, G, rtol=1e-3)
    assert r.points <= 9 and r.rolled > 0.01


def test_the_angular_contact_bearing_keeps_harriss_equations(tippe):
    r = tippe.example("angular-contact-bearing", "--samples", 2)
    ball, free, psi = 0.0127, np.radians(25), np.radians(30 * np.arange(12))
    for row in range(len(r.fi)):
        fi, fo = r.fi[row], r.fo[row]

        def loads(shift, fi=fi, fo=fo):
            span = (fi + fo - 1) * ball
            axial, radial = span * np.sin(free) + 1e-5 * shift[0], span * np.cos(free) + 1e-5 * shift[1] * np.cos(psi)
            angles, softness = np.arctan2(axial, radial), np.zeros(12)
            for k, ratio in enumerate(ball * np.cos(angles) / 0.065):
                for f, sign in ((fi, 1), (fo, -1)):
                    softness[k] += hertz((2 - 1 / f) / ball, 2 / ball / (1 - sign * ratio))[0] ** (-2 / 3)
            return (np.maximum(np.hypot(axial, radial) - span, 0) / softness) ** 1.5, angles

        def unbalanced(shift, row=row):
            load, angles = loads(shift)
            return [load @ np.sin(angles) - 3000, load @ (np.cos(angles) * np.cos(psi)) - r.radial[row]]

        shift = fsolve(unbalanced, [1e5 * r.axial_shift[row] * 1.1, 1e5 * r.radial_shift[row] + 0.1], xtol=1e-6)
        assert_allclose([r.axial_shift[row], r.radial_shift[row]], 1e-5 * shift, rtol=2e-3, atol=1e-9)
        assert_allclose(r.ball_load[row], loads(shift)[0].max(), rtol=2e-3)


def test_the_round_peg_needs_whitneys_force(tippe):
    r = tippe.example("round-peg", "--samples", 9, "--threads", 1)  # the last would rattle in whole steps
    wedging = 1 + r.tilt / (4 * r.mu)  # the edge presses on the peg's side, which leans by tilt / 2
    assert_allclose(r.push, r.mu * 50 * r.tilt**2 / (4 * 0.005 * r.c) * wedging, rtol=0.015)
    alone = tippe.example("round-peg", "--samples", 1, "--threads", 1)  # the others' points are then not in its problem
    assert (alone.force[0] == r.force[0]).all()


def test_the_turned_top_keeps_jelletts_integral_as_it_turns_over(tippe):
    r = tippe.example("tippe-top-turned", "--samples", 2, "--set", "spin=220 rad/s")
    on_ball = np.maximum.accumulate(r.tilt, axis=1) < np.radians(120)
    assert (r.greatest_tilt > np.radians(120)).all()
    assert_allclose((r.jellett / r.jellett[:, :1])[on_ball], 1, rtol=1e-4)


def test_a_crowd_of_rollers_is_preloaded_by_palmgrens_force(tippe):
    steel = {"material": "steel"}
    place = ["0.02 * cos($i * 30 deg)", "0.02 * sin($i * 30 deg)", 0]
    roller = {"position": place, "shapes": {"s": cylinder(0.004002, 0.008).keys | steel}}
    race = revolved([[0.024, -0.006], [0.03, -0.006], [0.03, 0.006], [0.024, 0.006]]).keys
    study = pair(race, cylinder(0.016, 0.02).keys, {}, {"type": "penalty", "duration": 1e-5}, {"load": "c.force"})
    study["model"]["bodies"]["roller$i"] = {"repeat": {"i": 12}, "mass": 0.01, "inertia": 1e-7, **roller}
    study["model"] |= {"gravity": [0, 0, 0], "contacts": {"c": {"between": ["roller*", ["a", "b"]], "damping": 0}}}
    assert_allclose(tippe.run(study).load, 24 * (2e-6 / palmgren(1, 0.008)) ** (10 / 9), rtol=1e-6)


def test_a_dent_on_the_seam_of_flush_boxes_counts_once(tippe):
    dome, half = SOLIDS["capsule"].keys, box([0.05, 0.05, 0.02]).keys
    body, analysis = {"position": ["x", 0, 0.042]}, {"type": "penalty", "duration": 0.01}
    outputs = {"load": {"max": "c.force"}, "depth": {"max": "c.depth"}}
    study = pair(dome, half, body, analysis, outputs, {"x": [0.01, 0.025, 0.025 + 1e-7]}, damping=0)
    shapes = study["model"]["bodies"]["b"]["shapes"]
    shapes["next"] = shapes["s"] | {"at": [0.05, 0, 0]}
    r = tippe.run(study)
    assert_allclose(r.load, 2.5 * G, rtol=1e-4)
    assert_allclose(r.depth, r.depth[0], rtol=1e-4)


def test_a_drive_may_press_a_turned_part_in_by_jumps(tippe):
    body, analysis = {"prescribed": {"z": "0.032 - 1e-5 * floor(100 * t)"}}, {"type": "penalty", "duration": 0.035}
    r = tippe.run(pair(SOLIDS["capsule"].keys, PLANE, body, analysis, {"load": "c.force"}, damping=0))
    assert_allclose(r.load, 4 / 3 * np.sqrt(0.012) / COMPLIANCE * 3e-5**1.5, rtol=1e-6)


def test_a_standing_cylinder_closes_on_a_plane_in_one_step(tippe):
    analysis = {"type": "assembly", "step": 0.01, "close": ["c"]}
    r = tippe.run(
        pair(
            cylinder(0.02, 0.02).keys,
            PLANE,
            {"position": [0, 0, 0.0101]},
            analysis,
            {"lift": "c.fz", "can": "assembly.feasible"},
        )
    )
    assert r.can == 1
    assert_allclose(r.lift, G - 1e-4 / 0.01**2, rtol=1e-6)
