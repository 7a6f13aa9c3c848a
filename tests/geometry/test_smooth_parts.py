"""Rounded parts and ellipsoids, and every pair that they and convex parts make."""

from itertools import combinations_with_replacement

import numpy as np
import pytest
from geometry.hulls import (
    FLOOR,
    PARTS,
    SLAB,
    G,
    body,
    collision,
    convex,
    core_of,
    cuboid,
    distances,
    fixed,
    scene,
    weighed,
)
from geometry.test_runs import hertz_stiffness
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation
from scipy.stats import qmc

NEW = ["hull", "rounded", "rounded_hull", "ellipsoid"]
PAIRS = [*combinations_with_replacement(NEW, 2), *((old, new) for old in ("point", "sphere", "box") for new in NEW)]


@pytest.mark.parametrize(
    "names", [*PAIRS, *((name, "ellipsoid") for name in ("needle", "capsule", "cylinder", "roller"))], ids="-".join
)
def test_each_pair_has_its_true_gap_and_strikes_where_that_ends(tippe, names):
    r = tippe.run(collision(names, {"restitution": 0.5}, {"type": "rigid", "stop": "b.vx > 0"}, 6))
    assert_allclose(r.start, distances(names, r, 0), rtol=0, atol=1e-10)
    struck = r.speed > 0
    assert struck.sum() >= 3
    assert_allclose(distances(names, r, 1)[struck], 0, atol=1e-8)
    assert (distances(names, r, 1, further=1e-5)[struck] > 0).all()


@pytest.mark.parametrize("name", NEW)
def test_each_part_has_its_true_gap_from_a_plane(tippe, name):
    part = {**body(PARTS[name]), "position": [0, 0, 0.1], "orientation": ["p", "q", "u", 1]}
    outputs = {"gap": {"initial": "c.gap"}}
    draws = dict.fromkeys("pqu", (-2, 2))
    r = tippe.run(
        scene({"a": part, "b": fixed(FLOOR)}, {}, {"type": "rigid", "duration": 1e-3}, outputs, 0, 16, **draws)
    )
    furthest, rounding = core_of(PARTS[name])
    ups = Rotation.from_quat(np.transpose([r.q, r.u, 1 + 0 * r.p, r.p])).inv().apply([0, 0, 1])
    assert_allclose(r.gap, [0.1 + furthest(-up) @ up - rounding for up in ups], atol=1e-12)


def test_an_ellipsoid_has_its_true_gap_in_a_socket(tippe):
    radii = np.array([0.03, 0.02, 0.015])
    part = body({"type": "ellipsoid", "radii": radii.tolist()}, position=["p * u^4", "q * u", "0.02 * u"])
    bodies = {"a": part, "b": fixed({"type": "socket", "radius": 0.07})}
    outputs, draws = {"gap": {"initial": "c.gap"}}, {"p": (-0.02, 0.02), "q": (-0.02, 0.02), "u": (-1, 1)}
    r = tippe.run(scene(bodies, {}, {"type": "rigid", "duration": 1e-3}, outputs, 0, 32, **draws))
    centres = np.transpose([r.p * r.u**4, r.q * r.u, 0.02 * r.u])
    points = np.sign(centres) * radii
    for _ in range(3000):  # each round goes to the point that is furthest along the last direction
        directions = centres + points
        points = radii**2 * directions / np.linalg.norm(radii * directions, axis=1, keepdims=True)
    assert_allclose(r.gap, 0.07 - np.linalg.norm(centres + points, axis=1), atol=1e-10)


@pytest.mark.parametrize(
    ("names", "contact"),
    [
        (("rounded", "rounded_hull"), {}),
        (("ellipsoid", "rounded"), {}),
        (("ellipsoid", "ellipsoid"), {}),
        (("sphere", "ellipsoid"), {}),
        (("roller", "ellipsoid"), {}),
        (("needle", "hull"), {"stiffness": 1e10}),
        (("rounded", "box"), {"stiffness": 1e8}),
    ],
    ids=str,
)
def test_elastic_collisions_keep_energy_and_momentum_as_hertzs_stiffness_changes(tippe, names, contact):
    study = collision(names, {"restitution": 1, **contact}, {"type": "penalty"}, 32)
    study["outputs"]["closest"] = {"max": "c.depth"}
    r = tippe.run(study)
    assert (r.speed > 0).mean() > 0.8
    assert r.closest.max() < 1e-3
    assert_allclose(r.e1, r.e0, rtol=2e-6)
    assert_allclose(r.l1, r.l0, atol=1e-9)


def steel(shape):
    return {**shape, "material": "steel"}


EGG, BAR = {"type": "ellipsoid", "radii": [0.04, 0.02, 0.01]}, {"type": "box", "size": [0.2, 0.02, 0.02]}
ON_EDGE = {**BAR, "rounding": 0.004, "orientation": {"axis": [1, 0, 0], "angle": np.pi / 4}}
BEAD = {  # it stands on a corner
    "type": "box",
    "size": [0.04] * 3,
    "rounding": 0.01,
    "at": [0, 0, 0.01 * np.sqrt(3)],
    "orientation": {"axis": [1, -1, 0], "angle": np.arccos(3**-0.5)},
}
EDGE_HEIGHT = 0.006 * np.sqrt(2) + 0.004


@pytest.mark.parametrize(
    ("upper", "lower", "height", "curvatures"),
    [
        (EGG, FLOOR, 0.01, [(6.25, 25), (0, 0)]),
        (EGG, SLAB, 0.01, [(6.25, 25), (0, 0)]),
        (EGG, EGG, 0.02, [(6.25, 25), (6.25, 25)]),
        (EGG, {"type": "socket", "radius": 0.5, "at": [0, 0, 0.5]}, 0.01, [(6.25, 25), (-2, -2)]),
        (BEAD, {"type": "socket", "radius": 0.5, "at": [0, 0, 0.5]}, 0.01, [(100, 100), (-2, -2)]),
        (EGG, ON_EDGE, 0.01 + EDGE_HEIGHT, [(6.25, 25), (0, 250)]),
        ({"type": "sphere", "radius": 0.01}, ON_EDGE, 0.01 + EDGE_HEIGHT, [(100, 100), (0, 250)]),
        (ON_EDGE, ON_EDGE, 2 * EDGE_HEIGHT, [(0, 250), (0, 250)]),
    ],
    ids=["plane", "box", "ellipsoid", "socket", "corner-in-socket", "egg-on-edge", "ball-on-edge", "edges"],
)
def test_hertzs_stiffness_follows_both_curvatures_and_their_angle(tippe, upper, lower, height, curvatures):
    pose = {"x": 0, "y": 0, "z": height - 1e-6, "rotation": {"axis": [0, 0, 1], "angle": "turn"}}
    bodies = {"a": {"prescribed": pose, "shapes": {"s": steel(upper)}}, "b": fixed(steel(lower))}
    analysis, outputs = {"type": "penalty", "duration": 1e-6}, {"load": {"final": "c.force"}}
    r = tippe.run(scene(bodies, {"damping": 0}, analysis, outputs, 0, 4, turn=(0.3, 1.5)))
    (a, b), total = np.diff(curvatures)[:, 0], np.sum(curvatures)
    apart = np.sqrt(a * a + b * b + 2 * a * b * np.cos(2 * r.turn))
    known = [hertz_stiffness((total - d) / 2, (total + d) / 2) * 1e-9 for d in apart]
    assert_allclose(r.load, known, rtol=3e-5)  # edges that cross at 0.3 rad have a share of 1 - 2e-5


def test_rounded_parts_have_the_mass_of_what_a_ball_sweeps(tippe):
    """Against a count of points; and a box's closed form against a hull's sums."""
    size, turn = np.array([3, 2, 1.5]), {"axis": [1, 2, 3], "angle": 1}
    box = weighed(tippe, {"s": {"type": "box", "size": size.tolist(), "rounding": 0.6, "orientation": turn}})
    hull = weighed(tippe, {"s": convex(cuboid(size), rounding="0.6 + 0 * p", orientation=turn)}, p=(0, 1))
    for a, b in zip(box[:3], hull[:3], strict=True):
        assert_allclose(a, b, atol=1e-11)
    corners = np.vstack([np.zeros(3), np.eye(3)]) * 4
    volume, centre, inertia, _ = weighed(tippe, {"s": convex(corners, rounding=0.5)})
    points = 4 * qmc.Sobol(3, seed=1).random(2**18) - 0.5
    side = 4 - 1.5 - 0.5 * np.sqrt(3)  # of the core, which starts at the origin of these points
    shift = np.max((np.cumsum(-np.sort(-points), axis=1) - side) / [1, 2, 3], axis=1, keepdims=True)
    inside = points[np.linalg.norm(np.maximum(points - np.maximum(shift, 0), 0) - points, axis=1) < 0.5] + 0.5
    assert_allclose(volume, 64 * len(inside) / len(points), rtol=2e-3)
    assert_allclose(centre, inside.mean(axis=0), rtol=2e-3)
    second = np.cov(inside.T)
    assert_allclose(inertia / volume, np.trace(second) * np.eye(3) - second, atol=2e-3)


@pytest.mark.parametrize("kind", ["penalty", "rigid", "timestep"])
def test_a_rounded_box_rests_flush_on_another(tippe, kind):
    box = {"type": "box", "size": [0.1, 0.06, 0.04], "rounding": 0.005}
    part = body(box, position=["p^9", 0, 0.0401], orientation={"axis": [0, 0, 1], "angle": "q^9"})
    law = {"stiffness": 1e8, "restitution": 0.1} if kind == "penalty" else {}
    analysis = {"type": kind, "duration": 0.05, **({"step": 1e-3} if kind == "timestep" else {})}
    outputs = {"z": {"final": "a.z"}, "x": {"final": "a.x"}, "load": {"final": "c.force"}}
    r = tippe.run(
        scene({"a": part, "b": fixed(box)}, {**law, "friction": 0.3}, analysis, outputs, G, 6, p=(0, 0.6), q=(0, 0.9))
    )
    weight = 2000 * weighed(tippe, {"s": box})[0] * G
    assert_allclose(r.load, weight, rtol=1e-3)
    assert_allclose(0.04 - r.z, (weight / 4 / law.get("stiffness", np.inf)) ** (2 / 3), rtol=0.3, atol=1e-8)
    assert_allclose(r.x, r.p**9, atol=2e-6)


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ([{**BAR, "rounding": 0.011}], "'rounding' must be at most half of its least size"),
        ([convex(cuboid([1, 2, 3]), rounding=0.51)], "below the radius of the largest ball that fits"),
        ([{"type": "ellipsoid", "radii": [1, 1, 0.001]}], "at most 100 times its least"),
        ([{"type": "ellipsoid", "radii": [1, 1, 0.02]}, EGG], "to meet another ellipsoid"),
        ([EGG, {"type": "socket", "radius": 0.1}], "must touch 'b.s' at one point"),
    ],
)
def test_what_has_no_model_is_refused(tippe, shapes, message):
    bodies = {name: part(shape) for name, part, shape in zip("ab", (body, fixed), shapes, strict=False)}
    study = scene(bodies, {}, {"type": "rigid", "duration": 1}, {"x": {"final": "a.x"}})
    assert message in tippe.call("check", tippe.study(study), exits=2).stderr


def test_the_drop_test_has_hertzs_peak(tippe):
    text = (tippe.root / "data/studies/drop-test.yaml").read_text().replace("0.6, friction: 0.3", "1")
    r = tippe.run(text, "--samples", 32, "--set", "corner=4 mm")
    size, corner = np.array([0.06, 0.11, 0.02]), 0.004
    volume, _, inertia, _ = weighed(tippe, {"s": {"type": "box", "size": size.tolist(), "rounding": corner}})
    up = Rotation.from_quat(np.transpose([r.q1, r.q2, r.q3, r.q0])).inv().apply([0, 0, 1])
    lever = np.cross(np.sign(up) * (size / 2 - corner), up)
    mass = 1200 / (1 / volume + (lever**2 / np.diag(inertia)).sum(axis=1))
    stiffness = 4 / 3 * np.sqrt(corner) / ((1 - 0.33**2) / 70e9 + 0.91 / 207e9)
    ratio, is_steep = r.peak_force / (stiffness * (2.5 * mass * G / stiffness) ** 0.6), abs(up).min(axis=1) > 0.2
    assert 8 < is_steep.sum() < 32
    assert_allclose(ratio[is_steep], 1, rtol=0.02)
    assert ratio.min() > 0.98 and ratio.max() > 1.1


def test_the_rattleback_reverses_when_the_equations_of_rolling_say(tippe):
    r = tippe.example("rattleback")
    inertia, mass, centre = np.diag([1.2e-5, 1.3e-4, 1.4e-4]), 0.1, np.array([0, 0, 0.006])
    axes = Rotation.from_rotvec([0, 0, r.skew[-1]]).as_matrix()
    squares = axes @ np.diag([0.08, 0.02, 0.015]) ** 2 @ axes.T

    def rates(_, state):
        """Of the spin and the vertical, in the body's axes, from the moments about the point of contact."""
        spin, up = state[:3], state[3:]
        reach, turning = np.sqrt(up @ squares @ up), np.cross(up, spin)
        arm = centre - squares @ up / reach
        rolling = squares @ (up * (up @ squares @ turning) / reach**3 - turning / reach)
        force = mass * (np.cross(rolling, spin) + np.cross(spin, np.cross(arm, spin)) + G * up)
        about_foot = inertia + mass * (arm @ arm * np.eye(3) - np.outer(arm, arm))
        return [*np.linalg.solve(about_foot, np.cross(arm, force) - np.cross(spin, inertia @ spin)), *turning]

    start = np.array([0.05, 0.05, 2, 0, 0, 1])
    stop = 1.01 * r.reverses[-1]
    known = solve_ivp(rates, (0, stop), start, "DOP853", rtol=1e-7, atol=1e-9, events=lambda _, y: y[:3] @ y[3:])
    assert_allclose(r.reverses[-1], known.t_events[0][0], rtol=1e-4)
    assert (r.spin_back < -1).all()
    assert_allclose(r.energy_at_end, r.energy_at_start, rtol=1e-5)
