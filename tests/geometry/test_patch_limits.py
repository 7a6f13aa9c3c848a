"""Where a rounded part's dent is not that of one point, its row ends; and elsewhere it has Hertz's force."""

import numpy as np
import pytest
from geometry.hulls import FLOOR, SLAB, convex, cuboid, scene
from geometry.test_smooth_parts import steel
from numpy.testing import assert_allclose, assert_array_equal

RADIUS, DEPTH = 0.004, 1e-5
BALL_FORCE = 4 / 3 * 207e9 / (2 * 0.91) * np.sqrt(RADIUS) * DEPTH**1.5
ANVIL = {"type": "cylinder", "radius": 0.3, "length": 0.2, "axis": [0, 0, 1], "at": [0, 0, -0.1]}


def pressed(tippe, upper, lower, pose, rows=24, **draws):
    """The force at a prescribed pose, and which rows have one."""
    shapes = [{f"s{i}": steel(shape) for i, shape in enumerate(side)} for side in (upper, lower)]
    bodies = {
        "a": {"prescribed": {"x": 0, "y": 0, "rotation": {"axis": [0, 0, 1], "angle": 0}, **pose}, "shapes": shapes[0]},
        "b": {"fixed": True, "shapes": shapes[1]},
    }
    analysis, outputs = {"type": "penalty", "duration": 1e-6}, {"load": {"final": "c.force"}}
    r = tippe.run(scene(bodies, {"damping": 0}, analysis, outputs, 0, rows, **draws), exits=(0, 3))
    return r, r.status == 0


@pytest.mark.parametrize("length", [0.05, 2e-5], ids=["long", "short"])
@pytest.mark.parametrize(
    ("is_hull", "ground"),
    [(False, FLOOR), (True, FLOOR), (False, SLAB), (False, ANVIL)],
    ids=["box", "hull", "slab", "anvil"],
)
def test_a_rounded_corner_is_a_ball_until_its_edge_or_the_next_corner_takes_load(tippe, is_hull, ground, length):
    size = np.array([length, 0.02, 0.02]) + 2 * RADIUS
    shape = convex(cuboid(size)) if is_hull else {"type": "box", "size": size.tolist()}
    shape |= {"rounding": RADIUS, "orientation": {"axis": [1, 0, 0], "angle": np.pi / 4}}
    height = f"{length / 2} * sin(tilt) + {0.01 * np.sqrt(2)} * cos(tilt) + {RADIUS - DEPTH}"
    pose = {"z": height, "rotation": {"axis": [0, 1, 0], "angle": "tilt"}}
    r, ok = pressed(tippe, [shape], [ground], pose, tilt=(0, 0.04 if length > RADIUS else 0.3))
    assert 0 < ok.sum() < len(ok)
    assert_allclose(r.load[ok], BALL_FORCE, rtol=1e-6 if length > RADIUS else 0.16)
    if length > RADIUS:
        assert_array_equal(ok, r.tilt > 0.3 * np.sqrt(DEPTH / RADIUS))


@pytest.mark.parametrize(("roll", "least"), [(np.pi / 4, 0.01), (0, np.inf)], ids=["edge", "face"])
def test_an_edge_that_lies_along_another_or_across_a_face_ends_its_row(tippe, roll, least):
    def bar(angle):
        turn = {"axis": [1, 0, 0], "angle": angle}
        return {"type": "box", "size": [0.02, 0.028, 0.028], "rounding": RADIUS, "orientation": turn}

    height = 0.01 * (np.sqrt(2) + np.sin(roll) + np.cos(roll)) + 2 * RADIUS - DEPTH
    pose = {"z": height, "rotation": {"axis": [0, 0, 1], "angle": "1.5 * p^4"}}
    r, ok = pressed(tippe, [bar(roll)], [bar(np.pi / 4)], pose, p=(0, 1))
    assert not ok[1.5 * r.p**4 < least].any()
    assert ok[1.5 * r.p**4 > 10 * least].all()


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


def test_ellipsoids_that_run_into_each_other_count_once(tippe):
    eggs = [{"type": "ellipsoid", "radii": [RADIUS] * 3}, {"type": "ellipsoid", "radii": [0.006, 0.005, RADIUS]}]
    eggs[1]["at"] = [0, 0, "p"]
    r, ok = pressed(tippe, eggs, [FLOOR], {"z": RADIUS - DEPTH}, p=(0, 3 * DEPTH))
    assert_array_equal(ok[abs(r.p / DEPTH - 0.85) > 0.15], (r.p > DEPTH)[abs(r.p / DEPTH - 0.85) > 0.15])
    assert_allclose(r.load[ok], BALL_FORCE, rtol=0.2)


def test_rollers_may_meet_end_to_end_but_not_overlap(tippe):
    def roller(x):
        return {"type": "cylinder", "radius": RADIUS, "length": 0.01, "axis": [1, 0, 0], "at": [x, 0, 0]}

    pose = {"z": RADIUS - 1e-6}
    one, _ = pressed(tippe, [roller(0)], [FLOOR], pose, 1)
    two, _ = pressed(tippe, [roller(0), roller(0.01)], [FLOOR], pose, 1)
    assert_allclose(two.load, 2 * one.load)
    assert not pressed(tippe, [roller(0), roller(0.007)], [FLOOR], pose, 1)[1].any()
