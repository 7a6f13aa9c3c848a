"""Low steps, notches and the corners of ramps, where a face or an edge must not push from under what covers it."""

import itertools

import numpy as np
import pytest
from geometry.test_creases import MATES
from geometry.test_solids import G, ball, body, box, flat, scene, uniform
from geometry.test_valleys import SLABS
from numpy.testing import assert_allclose
from scipy.spatial import ConvexHull

DEPTH, RADIUS = 1e-4, 0.01
POINT = {"type": "point"}


def block(low, high, dimensions=3):
    return box(np.subtract(high, low).tolist(), (np.add(low, high) / 2).tolist(), dimensions)


def fixed(target, is_one_body):
    groups = [target] if is_one_body else [{"s": part} for part in target.values()]
    return {f"b{i}": {"fixed": True, "shapes": shapes} for i, shapes in enumerate(groups)}


def dents(tippe, target, shape, position, draws, samples=1, is_one_body=True):
    """Its rows have `held` so much energy, in units of one point's at the depth DEPTH."""
    bodies = {"a": body({"s": shape}, position=position)} | fixed(target, is_one_body)
    contact = {"between": ["a", "b*"], "stiffness": 2.5 / DEPTH**2.5, "damping": 0}
    outputs = {"held": {"initial": "energy.total"}}
    return tippe.run(scene(len(position), bodies, {"c": contact}, outputs, 1e-12, 0, samples, draws))


def energy_at(height, aside):
    """Of a ball whose centre is so far over a point, and beside it."""
    return np.maximum((RADIUS - np.hypot(height, aside)) / DEPTH, 0) ** 2.5


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("floor", ["box", "half-space"])
def test_a_floor_does_not_push_from_under_a_low_step(tippe, dimensions, floor):
    low = flat(dimensions) if floor == "half-space" else block([-0.2, -0.1, -0.1], [0, 0, 0.1], dimensions)
    target = {"low": low, "high": box([0.2, 0.1, 0.2], [0.1, "t1 - 0.05", 0], dimensions)}
    draws = {"x": {"values": [-5e-3, -1e-3, -3e-4, -1e-5, 3e-4, 0.01, 0.15]}, "t1": {"values": [1e-7, 1e-5, 5e-5]}}
    r = dents(tippe, target, ball(dimensions, RADIUS), ["x", RADIUS - DEPTH, 0][:dimensions], draws)
    height, aside = RADIUS - DEPTH, np.minimum(r.x, 0)
    assert_allclose(r.held, 1 - energy_at(height, aside) + energy_at(height - r.t1, aside), rtol=1e-9)
    r = dents(tippe, target, POINT, ["x", -DEPTH, 0][:dimensions], draws | {"x": {"values": [-1e-3, 1e-3, 0.01, 0.15]}})
    assert_allclose(r.held, np.where(r.x < 0, 1, (1 + r.t1 / DEPTH) ** 2.5), rtol=1e-9 if floor == "box" else 5e-3)


NOTCH = {"a": block([-0.05, -0.03, -0.05], [0, 0, 0.05]), "b": block([0, -0.03, -0.05], [0.05, 0, 0])}


def test_two_edges_of_a_notch_give_up_the_energy_of_its_vertex(tippe):
    places = {"values": [-5e-3, -7e-4, 6e-4, 8e-4, 1.2e-3, 5e-3]}
    r = dents(tippe, NOTCH, ball(3, RADIUS), ["x", RADIUS - DEPTH, "z"], {"x": places, "z": places})
    height, x, z = RADIUS - DEPTH, np.maximum(r.x, 0), np.maximum(r.z, 0)
    assert_allclose(r.held, energy_at(height, x) + energy_at(height, z) - energy_at(height, np.hypot(x, z)), atol=1e-9)


def ramp(slope):
    """Its foot runs along z, up to the origin."""
    at = [f"0.02 * cos({slope}) + 0.01 * sin({slope})", f"0.02 * sin({slope}) - 0.01 * cos({slope})", -0.015]
    return box([0.04, 0.02, 0.03], at, 3) | {"orientation": {"axis": [0, 0, 1], "angle": slope}}


FLOOR = block([-0.1, -0.05, -0.1], [0.1, 0, 0.1])
PLATE = box([0.05, 0.02, 0.05], [0.025, "0.003 * h - 0.01", 0.025], 3)
TARGETS = {
    "notch": NOTCH,
    "end of a valley": {name: part | {"at": [*part["at"][:2], -0.05]} for name, part in SLABS.items()},
    "plate on a box": {"floor": FLOOR, "plate": PLATE},
    "plate on a plane": {"floor": flat(3), "plate": PLATE},
    "ramp on a plane": {"floor": flat(3), "ramp": ramp("h")},
}
BLOWS = [*((target, "ball") for target in TARGETS), ("plate on a box", "egg"), ("ramp on a plane", "rounded")]


@pytest.mark.parametrize(("target", "mate"), BLOWS)
def test_a_blow_there_keeps_its_energy(tippe, target, mate):
    """Before it, the mate is within the planes of walls, which must not push."""
    a = body({"s": MATES[mate]}, 0.03, position=["x", 0.012, "z"], velocity=["v", -1, 0.05], spin=[3, "10 * v", 5])
    draws = {"x": uniform(-1e-3, 2e-3), "z": uniform(-1e-3, 2e-3), "v": uniform(-0.3, 0.3), "h": uniform(0.002, 0.2)}
    outputs = {name: {name: "energy.total"} for name in ("min", "max")} | {"depth": {"max": "c.depth"}}
    outputs["given"] = {"initial": "energy.kinetic"}
    bodies = {"a": a, "b": {"fixed": True, "shapes": TARGETS[target]}}
    contact = {"between": ["a", "b"], "stiffness": 1e8, "damping": 0}
    r = tippe.run(scene(3, bodies, {"c": contact}, outputs, 0.006, 0, 32, draws))
    assert (r.depth > 1e-4).all()
    assert_allclose([r.min, r.max], [r.given] * 2, rtol=3e-5)


def test_a_point_that_slides_past_the_corner_of_a_ramp_feels_nothing(tippe):
    start = ["-c * sin(p) - 0.05 * cos(p)", -((G / 1e7) ** (2 / 3)), "c * cos(p) - 0.05 * sin(p)"]
    bodies = {
        "a": body({"s": POINT}, position=start, velocity=["cos(p)", 0, "sin(p)"]),
        "b": {"fixed": True, "shapes": {"floor": FLOOR, "ramp": ramp(0.3)}},
    }
    contact = {"between": ["a", "b"], "stiffness": 1e7, "damping": 0}
    outputs = {name: {name: "c.force"} for name in ("min", "max")}
    draws = {"p": uniform(0.02, 1.55), "c": uniform(8e-4, 4e-3)}
    r = tippe.run(scene(3, bodies, {"c": contact}, outputs, 0.08, G, 32, draws))
    assert_allclose([r.min, r.max], G, rtol=1e-4)


def distance_to(planes, points):
    """The nearest point of a convex part is that of one, two or three of its planes."""
    best = np.full(len(points), np.inf)
    for active in itertools.chain(*(itertools.combinations(planes, k) for k in (1, 2, 3))):
        normals, offsets = np.array(active)[:, :3], np.array(active)[:, 3]
        feet = points - (points @ normals.T + offsets) @ np.linalg.pinv(normals, rcond=1e-9).T
        is_on_part = (feet @ planes[:, :3].T + planes[:, 3]).max(axis=1) < 1e-12
        best = np.where(is_on_part, np.minimum(best, np.linalg.norm(feet - points, axis=1)), best)
    return best


def energy_of_union(parts, centres):
    """By inclusion and exclusion: the intersections of convex parts are convex, and have one dent each."""
    hulls = [np.array([[0, 1, 0, 0]]) if part is None else ConvexHull(part).equations for part in parts]
    total = 0
    for some in itertools.chain(*(itertools.combinations(hulls, k + 1) for k in range(len(parts)))):
        planes = np.unique(np.vstack(some).round(14), axis=0)
        distance = distance_to(planes[abs(planes[:, 3]) < RADIUS], centres)
        total -= (-1) ** len(some) * energy_at(distance, 0)
    return total


def prism(rim, height):
    return [[x, y, z] for x, z in rim for y in (height(x, z), -0.03)]


def oblong(x, z):
    return list(itertools.product(x, z))


ALL, UP, DOWN = (-0.05, 0.05), (0, 0.05), (-0.05, 0)
GROUND = prism(oblong(ALL, ALL), lambda x, z: 0)
HIP = [[0, 0, 0], [0.05, 0, 0.025], [0.05, 0, -0.025], [0.05, 0.002, 0]]
RELIEFS = {
    "plate": [GROUND, prism(oblong(UP, UP), lambda x, z: 1e-5)],
    "plates on a plane": [None, prism(oblong(UP, UP), lambda x, z: 1e-5), prism(oblong(ALL, UP), lambda x, z: 4e-6)],
    "corner of a ramp": [GROUND, prism(oblong(UP, UP), lambda x, z: 0.03 * x)],
    "hip on a plane": [None, HIP],
    "stepped notch": [prism(oblong(DOWN, ALL), lambda x, z: 0), prism(oblong(UP, DOWN), lambda x, z: 2e-5)],
    "groove": [GROUND, *(prism(oblong(x, ALL), lambda x, z: 3e-5) for x in (DOWN, (2e-4, 0.05)))],
    "pit": [prism(oblong(ALL, ALL), lambda x, z, a=a: 0.04 * (x * np.cos(a) + z * np.sin(a))) for a in (0, 2, 4.5)],
}


@pytest.mark.parametrize("is_one_body", [True, False])
@pytest.mark.parametrize("relief", RELIEFS)
def test_a_ball_holds_the_energy_of_its_dents_less_that_of_their_saddles(tippe, relief, is_one_body):
    parts = [flat(3) if part is None else {"type": "convex", "vertices": part} for part in RELIEFS[relief]]
    target = {f"p{i}": part for i, part in enumerate(parts)}
    draws = {"x": uniform(-1e-3, 1e-3), "z": uniform(-1e-3, 1e-3)}
    r = dents(tippe, target, ball(3, RADIUS), ["x", RADIUS - DEPTH, "z"], draws, 64, is_one_body)
    centres = np.transpose([r.x, np.full_like(r.x, RADIUS - DEPTH), r.z])
    assert_allclose(r.held, energy_of_union(RELIEFS[relief], centres), rtol=1e-4)


SPOKES = [[0.05 * np.cos(a), -1e-6, 0.05 * np.sin(a)] for a in range(6)]
BLUNT = {
    "vertex": {"s": [[0, 0, 0], [0, -0.03, 0], *SPOKES]},
    "hip": {"s": [*HIP[:3], [0.05, 1e-5, 0]], "floor": GROUND},
}


@pytest.mark.parametrize("kind", BLUNT)
def test_a_point_makes_one_dent_where_faces_that_are_all_but_flush_meet(tippe, kind):
    target = {name: {"type": "convex", "vertices": hull} for name, hull in BLUNT[kind].items()}
    r = dents(tippe, target, POINT, ["x", -DEPTH, "z"], {name: uniform(-5 * DEPTH, 5 * DEPTH) for name in "xz"}, 64)
    assert_allclose(r.held, 1, rtol=0.05)


@pytest.mark.parametrize("is_one_body", [True, False])
def test_a_vanishing_step_is_not_felt_in_a_blow_with_friction(tippe, is_one_body):
    target = {"low": block([-0.05] * 3, [0, 0, 0.05]), "high": box([0.05, 0.1, 0.1], [0.025, "h - 0.05", 0], 3)}
    a = body({"s": ball(3, RADIUS)}, 0.03, position=["x", 0.0101, 0], velocity=["v", -1, 0.3])
    draws = {"h": {"values": [0, 1e-8]}, "x": {"values": [-1e-3, -3e-4, 3e-4, 1e-3]}, "v": {"values": [-0.8, 0.8]}}
    contact = {"between": ["a", "b*"], "stiffness": 1e8, "restitution": 0.7, "friction": 0.4}
    outputs = {name: {"final": f"a.{name}"} for name in ("vx", "vy")}
    r = tippe.run(scene(3, {"a": a} | fixed(target, is_one_body), {"c": contact}, outputs, 0.004, 0, 1, draws))
    for speed in (r.vx, r.vy):
        assert_allclose(speed[r.h > 0], speed[r.h == 0], rtol=0, atol=1e-3)
