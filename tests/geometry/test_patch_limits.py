"""A rounded part's dent has the force of elastic half-spaces, or else its row ends."""

from functools import cache

import numpy as np
import pytest
from geometry.half_spaces import pressure_on, rounded
from geometry.hulls import FLOOR, SLAB, convex, cuboid, scene
from geometry.revolved import thrown, uniform
from geometry.test_smooth_parts import steel
from numpy.testing import assert_allclose, assert_array_equal

RADIUS, DEPTH = 0.004, 1e-5
BALL_FORCE = 4 / 3 * 207e9 / (2 * 0.91) * np.sqrt(RADIUS) * DEPTH**1.5
ANVIL = {"type": "cylinder", "radius": 0.3, "length": 0.2, "axis": [0, 0, 1], "at": [0, 0, -0.1]}


def pressed(tippe, upper, lower, pose, rows=24, signals=None, **draws):
    """The force at a prescribed pose, and which rows have one."""
    shapes = [{f"s{i}": steel(shape) for i, shape in enumerate(side)} for side in (upper, lower)]
    bodies = {
        "a": {"prescribed": {"x": 0, "y": 0, "rotation": {"axis": [0, 0, 1], "angle": 0}, **pose}, "shapes": shapes[0]},
        "b": {"fixed": True, "shapes": shapes[1]},
    }
    analysis, outputs = {"type": "penalty", "duration": 1e-6}, {"load": {"final": "c.force"}}
    outputs |= {name: {"final": signal} for name, signal in (signals or {}).items()}
    r = tippe.run(scene(bodies, {"damping": 0}, analysis, outputs, 0, rows, **draws), exits=(0, 3))
    return r, r.status == 0


def with_lug(shape, height):
    """Their cores meet, so each point has a law of its own."""
    return [shape, {"type": "box", "size": [0.7, 0.01, 0.01], "at": [0, 0, height], "rounding": RADIUS}]


@cache
def force_of_edge(slope, length):
    """By boundary elements, over a ball's. The overlap is 1, and so is the radius of the ball's patch."""
    end = min(length, 1 / max(slope, 1e-9) + slope) + 1.2
    known = pressure_on(lambda x, y: 1 - rounded(x, 0, length, 1, slope) - y**2 / 2, (-1.2, end), (-1.2, 1.2), cells=32)
    return 0.75 * known.force


@pytest.mark.parametrize("length", [0.01, 2e-5], ids=["long", "short"])
@pytest.mark.parametrize(
    ("is_hull", "ground"),
    [(False, FLOOR), (True, FLOOR), (False, SLAB), (False, ANVIL)],
    ids=["box", "hull", "slab", "anvil"],
)
def test_a_rounded_corner_stiffens_as_its_edge_comes_to_lie(tippe, is_hull, ground, length):
    size = np.array([length, 0.02, 0.02]) + 2 * RADIUS
    shape = convex(cuboid(size)) if is_hull else {"type": "box", "size": size.tolist()}
    shape |= {"rounding": RADIUS, "orientation": {"axis": [1, 0, 0], "angle": np.pi / 4}}
    height = f"{length / 2} * sin(0.08 * p^3) + {0.01 * np.sqrt(2)} * cos(0.08 * p^3) + {RADIUS - DEPTH}"
    pose = {"z": height, "rotation": {"axis": [0, 1, 0], "angle": "0.08 * p^3"}}
    r, ok = pressed(tippe, [shape], [ground], pose, 12, p=(0, 1))
    patch = np.sqrt(RADIUS * DEPTH)
    slopes = 0.08 * r.p**3 * patch / DEPTH
    known = BALL_FORCE * np.array([force_of_edge(slope, length / patch) for slope in slopes])
    assert_allclose(r.load[ok], known[ok], rtol=0.07 if ground is not ANVIL else 0.16 if length < RADIUS else 0.1)
    assert ok.all()
    assert_allclose(r.load[(slopes > 1) & (length > RADIUS)], BALL_FORCE, rtol=1e-3)
    assert_allclose(r.load[(slopes > np.sqrt(2)) & (length > RADIUS)], BALL_FORCE, rtol=1e-6)  # clear of the overlap


@pytest.mark.parametrize(("roll", "least"), [(np.pi / 4, 0.01), (0, 1e-5)], ids=["edge", "face"])
def test_an_edge_that_lies_along_another_or_to_the_rim_of_a_union_ends_its_row(tippe, roll, least):
    def bar(angle):
        turn = {"axis": [1, 0, 0], "angle": angle}
        return {"type": "box", "size": [0.02, 0.028, 0.028], "rounding": RADIUS, "orientation": turn}

    height = 0.01 * (np.sqrt(2) + np.sin(roll) + np.cos(roll)) + 2 * RADIUS - DEPTH
    pose = {"z": height, "rotation": {"axis": [0, 0, 1], "angle": "1.5 * p^4"}}
    r, ok = pressed(tippe, [bar(roll)], with_lug(bar(np.pi / 4), -0.01), pose, p=(0, 1))
    assert not ok[1.5 * r.p**4 < least].any()
    assert ok[1.5 * r.p**4 > 0.1].all()
    if not roll:
        assert_allclose(r.load[ok], BALL_FORCE * force_of_edge(0, 0.012 / np.sqrt(RADIUS * DEPTH)), rtol=0.1)


@pytest.mark.parametrize(
    ("ground", "least"),
    [
        ({"type": "cylinder", "radius": 0.02, "length": 0.02, "rounding": RADIUS, "axis": [0, 0, 1]}, np.inf),
        ({"type": "capsule", "radius": 0.01, "length": 0.02, "axis": [1, 0, 0]}, 0.03),
    ],
    ids=["flat", "flank"],
)
def test_an_edge_that_lies_on_a_turned_face_ends_its_row(tippe, ground, least):
    turn = {"axis": [1, 0, 0], "angle": np.pi / 4}
    bar = {"type": "box", "size": [0.1, 0.028, 0.028], "rounding": RADIUS, "orientation": turn}
    pose = {"z": 0.01 * (1 + np.sqrt(2)) + RADIUS - DEPTH, "rotation": {"axis": [0, 0, 1], "angle": "p^4"}}
    r, ok = pressed(tippe, [bar], [ground], pose, p=(0, 1))
    assert not ok[r.p**4 < least].any()
    assert ok[r.p**4 > 5 * least].all()


def test_an_edge_over_the_rounded_rim_of_a_wide_cylinder_is_as_stiff_as_over_that_of_a_slab(tippe):
    turn = {"axis": [1, 0, 0], "angle": np.pi / 4}
    bar = {"type": "box", "size": [0.1, 0.028, 0.028], "rounding": RADIUS, "orientation": turn}
    height = f"{0.01 * np.sqrt(2) + 2 * RADIUS - DEPTH} / cos(p) - {RADIUS}"  # over the centre of the rim's rounding
    pose = {"z": height, "rotation": {"axis": [0, 1, 0], "angle": "p"}}
    keys = {"rounding": RADIUS, "at": [RADIUS - 0.3, 0, -0.1]}
    grounds = [ANVIL | keys], with_lug({"type": "box", "size": [0.6, 0.6, 0.2], **keys}, -0.1)
    (r, ok), (slab, _) = (pressed(tippe, [bar], ground, pose, 16, p=(0.002, 0.03)) for ground in grounds)
    assert ok.all() and r.load.max() > 1.2 * r.load.min()
    assert_allclose(r.load, slab.load, rtol=2e-3)


def test_a_rounded_box_that_lands_nearly_flat_on_a_turned_face_keeps_its_energy(tippe):
    study = thrown("die", "lens", {"type": "penalty", "duration": 2e-3}, {"restitution": 1}, {}, 32, (0, 1), 1)
    study["parameters"] |= {"turn": uniform(0, 0.02), "pz": uniform(0.0062, 0.0063)}
    study["model"]["bodies"]["a"] |= {"position": [0.01, 0, "pz"], "velocity": [0, 0, -0.3]}
    r = tippe.run(study | {"outputs": {"kept": {"final": "energy.total"}, "peak": {"max": "c.force"}}})
    assert (r.peak > 0).all()
    assert_allclose(r.kept, 0.009, rtol=1e-4)


def test_a_rounded_box_that_is_held_level_on_a_turned_face_has_its_force_at_once(tippe):
    box = {"type": "box", "size": [0.02] * 3, "rounding": RADIUS}
    (r, ok), (flat, _) = (pressed(tippe, [box], [ground], {"z": 0.01 - DEPTH}, 1) for ground in (ANVIL, FLOOR))
    assert ok.all()
    assert_allclose(r.load, flat.load, rtol=0.16)


def block(x, **keys):
    return {"type": "box", "size": [0.04, 0.04, 0.02], "at": [x, 0, -0.01], **keys}


def disc(x):
    return {"type": "cylinder", "radius": 0.02, "length": 0.02, "axis": [0, 0, 1], "at": [x, 0, -0.01]}


BALL = {"type": "sphere", "radius": RADIUS}
PIN = {"type": "capsule", "radius": RADIUS, "length": 0.01, "axis": [0, 0, 1], "at": [0, 0, 0.005]}


@pytest.mark.parametrize(
    ("upper", "lower", "overlap"),
    [
        (BALL, [block(-0.01, rounding=0.002), block(0.01, rounding=0.003)], (-0.007, 0.008)),
        (
            BALL,
            [block(-0.01), {**convex(cuboid([0.04, 0.04, 0.02], [0.01, 0, -0.01])), "rounding": 0.003}],
            (-0.01, 0.01),
        ),
        (BALL, [disc(-0.01), disc(0.01)], (-0.01, 0.01)),
        (BALL, [disc(0), FLOOR], (-0.02, 0.02)),
        (PIN, [block(-0.01), block(0.01)], (-0.01, 0.01)),
        (BALL, [block(-0.01, rounding=0.002), block(0.01, rounding=0.002)], (0, 0)),
    ],
    ids=["roundings", "sharp-and-hull", "discs", "disc-in-floor", "turned-on-boxes", "one-solid"],
)
def test_a_dent_in_a_flush_overlap_never_counts_twice(tippe, upper, lower, overlap):
    r, ok = pressed(tippe, [upper], lower, {"x": "p", "z": RADIUS - DEPTH}, p=(-0.025, 0.025))
    assert_allclose(r.load[ok], BALL_FORCE, rtol=1e-6)
    assert ok[(r.p < overlap[0] - 5e-4) | (r.p > overlap[1] + 5e-4)].all()


@pytest.mark.parametrize(
    "other", [FLOOR, SLAB, {"type": "socket", "radius": 0.2, "at": [0, 0, 0.2]}], ids=lambda s: s["type"]
)
def test_a_dent_where_a_socket_runs_into_a_neighbour_never_counts_twice(tippe, other):
    socket = {"type": "socket", "radius": 0.1, "at": [0, 0, "0.1 - p"]}
    r, ok = pressed(tippe, [BALL], [socket, other], {"z": RADIUS - DEPTH}, p=(0, 2 * DEPTH))
    assert_allclose(r.load[ok], BALL_FORCE, rtol=0.17)
    assert ok[r.p > DEPTH].all()


def test_a_dent_in_two_hulls_that_are_drawn_never_counts_twice(tippe):
    def hull(x, rounding):
        corners = [[f"{a} + 1e-3 * q", b, c] for a, b, c in cuboid([0.04, 0.04, 0.02], [x, 0, -0.01])]
        return {"type": "convex", "vertices": corners, "rounding": rounding}

    lower, pose = [hull(-0.01, 0.002), hull(0.01, 0.003)], {"x": "p", "z": RADIUS - DEPTH}
    r, ok = pressed(tippe, [BALL], lower, pose, p=(-0.02, 0.02), q=(0, 1))
    assert_allclose(r.load[ok], BALL_FORCE, rtol=1e-6)
    assert ok[abs(r.p) > 0.01].all()


def test_ellipsoids_that_run_into_each_other_count_once(tippe):
    eggs = [{"type": "ellipsoid", "radii": [RADIUS] * 3}, {"type": "ellipsoid", "radii": [0.006, 0.005, RADIUS]}]
    eggs[1]["at"] = [0, 0, "p"]
    r, ok = pressed(tippe, eggs, [FLOOR], {"z": RADIUS - DEPTH}, p=(0, 3 * DEPTH))
    assert_array_equal(ok[abs(r.p / DEPTH - 0.85) > 0.15], (r.p > DEPTH)[abs(r.p / DEPTH - 0.85) > 0.15])
    assert_allclose(r.load[ok], BALL_FORCE, rtol=0.2)


@pytest.mark.parametrize("apart", [0.01, 0.007])
def test_rollers_that_meet_end_to_end_or_overlap_are_one(tippe, apart):
    def roller(x, length=0.01):
        return {"type": "cylinder", "radius": RADIUS, "length": length, "axis": [1, 0, 0], "at": [x, 0, 0]}

    pose = {"z": RADIUS - 1e-6}
    one, _ = pressed(tippe, [roller(apart / 2, 0.01 + apart)], [FLOOR], pose, 1)
    two, ok = pressed(tippe, [roller(0), roller(apart)], [FLOOR], pose, 1)
    assert ok.all()
    assert_allclose(two.load, one.load, rtol=1e-6)
