"""The elastic law of rounded parts whose overlap spans several faces, edges and corners."""

import numpy as np
import pytest
from geometry.half_spaces import pressure_on, rounded
from geometry.hulls import FLOOR, PARTS, G, body, collision, convex, cuboid, fixed, mass_of_hull, pebble, scene
from geometry.test_patch_limits import BALL_FORCE, DEPTH, RADIUS, pressed, with_lug
from geometry.test_smooth_parts import steel
from numpy.testing import assert_allclose, assert_array_equal
from penalty.test_crowds import crowded

MODULUS, PATCH = 207e9 / (2 * 0.91), np.sqrt(RADIUS * DEPTH)


def block(size, rounding=RADIUS, **keys):
    """Its core has this size."""
    return {"type": "box", "size": (np.array(size) + 2 * rounding).tolist(), "rounding": rounding, **keys}


BALL, EGG = {"type": "sphere", "radius": 0.02}, {"type": "ellipsoid", "radii": [0.02] * 3}
SLAB = block([0.1, 0.1, 0.1], 0.005, at=[-0.05, 0, -0.055])
# One arm of it ends right under the ball, within the other.
BRACKET = [block([0.2, 0.02, 0.1], 0.005, at=[-0.1, -0.01, -0.055]), SLAB]


@pytest.mark.parametrize(
    ("ball", "ground"),
    [(EGG, [SLAB]), (block([0, 0, 0], 0.02), [SLAB]), (BALL, BRACKET), (BALL, [SLAB])],
    ids=["ellipsoid", "corner", "on-a-union", "sphere"],
)
def test_a_ball_beside_a_rounded_edge_is_pushed_aside_as_elastic_bodies_are(tippe, ball, ground):
    sunk = f"sqrt({(0.025 - DEPTH) ** 2} - max(p, 0)^2) - 0.005"
    signals = {"aside": "c.fx", "pressure": "c.pressure"}
    r, ok = pressed(tippe, [ball], ground, {"x": "p", "z": sunk}, 12, signals, p=(-5e-4, 1e-3))
    assert ok.all()
    for p, load, aside, peak in zip(r.p, r.load, r.aside, r.pressure, strict=True):

        def depth(x, y, p=p):
            return DEPTH + max(p, 0) ** 2 / 0.05 - ((x - p) ** 2 + y**2) / 0.04 - rounded(x, -1, 0, 0.005)

        known = pressure_on(depth, (min(p, 0) - 5e-4, min(p + 5e-4, 4.5e-4)), (-5e-4, 5e-4))
        assert_allclose(load, MODULUS * known.force, rtol=0.025)
        assert_allclose(aside / load, np.sum(known.loads * (p - known.x)) / known.force / 0.02, atol=3e-4)
        assert_allclose(peak, MODULUS * known.peak, rtol=0.2)


@pytest.mark.parametrize("ground", [FLOOR, block([0.012, 0.1, 0.1], at=[0.01, 0, -0.05 - RADIUS])], ids=["all", "rim"])
def test_a_face_that_lies_flat_is_as_stiff_as_a_punch(tippe, ground):
    pose = {"z": 0.005 + RADIUS - DEPTH, "rotation": {"axis": [1, 0, 0], "angle": "p"}}
    r, ok = pressed(tippe, [block([0.02, 0.01, 0.01])], [ground], pose, 4, p=(0, 2e-3))
    start = -0.01 if ground is FLOOR else 0.004
    for p, load in zip(r.p, r.load, strict=True):
        known = pressure_on(
            lambda x, y, p=p: (
                DEPTH + 0.005 * p - rounded(x, start, 0.01, RADIUS) - rounded(y, -0.005, 0.005, RADIUS, p)
            ),
            (start - PATCH, 0.01 + PATCH),
            (-0.005 - PATCH, 0.005 + PATCH),
        )
        assert_allclose(load, MODULUS * known.force, rtol=0.08)
    assert ok.all()


@pytest.mark.parametrize("width", [0.0005, 0.05])
def test_a_large_face_on_a_union_is_a_punch_too(tippe, width):
    ground = with_lug(block([0.5, 0.5, 0.1], at=[0, 0, -0.05 - RADIUS]), -0.05)
    r, _ = pressed(tippe, [block([0.05, width, 0.01])], ground, {"z": 0.005 + RADIUS - DEPTH / 1000}, 1)
    punch = pressure_on(lambda x, y: DEPTH / 1000 + 0 * x * y, (0, 0.05), (0, width))
    assert_allclose(r.load, MODULUS * punch.force, rtol=0.12)


def test_edges_may_cross_at_any_angle(tippe):
    bar = block([0.02, 0.02, 0.02], orientation={"axis": [1, 0, 0], "angle": np.pi / 4})
    pose = {"z": 0.02 * np.sqrt(2) + 2 * RADIUS - DEPTH, "rotation": {"axis": [0, 0, 1], "angle": "p^6"}}
    r, ok = pressed(tippe, [bar], [bar], pose, 6, p=(0, 0.8))
    for angle, load in zip(r.p**6, r.load, strict=True):

        def depth(x, y, angle=angle):
            return DEPTH - (y**2 + (angle * x / 2) ** 2) / RADIUS - 2 * rounded(x, -0.01, 0.01, RADIUS)

        half = min(0.01 + PATCH, 2 * PATCH / angle)
        assert_allclose(load, MODULUS * pressure_on(depth, (-half, half), (-PATCH, PATCH)).force, rtol=0.06)
    assert ok.all()


def test_a_short_edge_is_never_softer_than_a_ball(tippe):
    shape = {**block([0, 0, 0]), "size": [f"{2 * RADIUS} + 1e-4 * q^4", 2 * RADIUS, 2 * RADIUS]}
    pose = {"z": f"5e-5 * q^4 * sin(p) + {RADIUS - DEPTH}", "rotation": {"axis": [0, 1, 0], "angle": "p"}}
    r, ok = pressed(tippe, [shape], [FLOOR], pose, 64, p=(0, 0.08), q=(0, 1))
    assert ok.all() and r.load.min() > 0.999 * BALL_FORCE and r.load.max() < 1.3 * BALL_FORCE


def test_a_fine_mesh_is_as_stiff_as_the_ball_that_it_follows(tippe):
    points = pebble(1000, [0.02] * 3)
    pose = {"z": 0.02 - 1.5e-4, "rotation": {"axis": [1, 2, 0], "angle": "p"}}
    r, ok = pressed(tippe, [convex(points, rounding=0.002)], [FLOOR], pose, 4, p=(0, 3))
    assert ok.all()
    radius = np.cbrt(mass_of_hull(points)[0] / (4 / 3 * np.pi))
    assert_allclose(r.load, 4 / 3 * MODULUS * np.sqrt(radius) * (radius - pose["z"]) ** 1.5, rtol=0.07)
    socket = {"type": "socket", "radius": 1, "at": [0, 0, 1]}
    assert not pressed(tippe, [convex(points, rounding=0.002)], [socket], pose, 2, p=(0, 3))[1].any()  # no such law


def test_blunt_hulls_collide_and_keep_their_energy(tippe, monkeypatch):
    monkeypatch.setitem(PARTS, "blunt", convex(pebble(30, [0.05, 0.04, 0.03]), rounding=0.002))
    r = tippe.run(collision(["blunt", "blunt"], {"restitution": 1}, {"type": "penalty"}, 12))
    assert (r.speed > 0).all()
    assert_allclose(r.e1, r.e0, rtol=2e-6)
    assert_allclose(r.l1, r.l0, atol=1e-9)


def test_a_blunt_hull_in_a_tray_of_sharp_boxes_bounces_as_between_planes(tippe):
    def box(size, at):
        return steel({"type": "box", "size": size, "at": at})

    tray = [
        box([0.2, 0.2, 0.02], [0.1, 0, -0.01]),
        box([0.2, 0.4, 0.02], [-0.1, 0, -0.01]),
        box([0.02, 0.2, 0.2], [0.06, 0, 0.1]),
    ]
    planes = [steel(FLOOR), steel({"type": "plane", "normal": [-1, 0, 0], "at": [0.05, 0, 0]})]
    hull = steel(convex(pebble(100, [0.04, 0.035, 0.03]), rounding=0.001))
    part = body(hull, position=[0, 0, 0.041], velocity=[1, 0, -2], orientation={"axis": [1, 2, 3], "angle": "p"})
    analysis, outputs = {"type": "penalty", "duration": 0.022}, {x: {"final": f"a.{x}"} for x in ("vx", "vz", "wy")}
    grounds = ({"fixed": True, "shapes": dict(zip("stu", shapes, strict=False))} for shapes in (tray, planes))
    r, known = (
        tippe.run(scene({"a": part, "b": b}, {"restitution": 1}, analysis, outputs, 0, 4, p=(0, 6))) for b in grounds
    )
    assert (r.vz > -2).all() and (r.vx < 1).all()
    assert_allclose([r.vx, r.vz, r.wy / 20], [known.vx, known.vz, known.wy / 20], atol=1e-4)


def test_each_of_a_bodys_parts_has_its_own_overlap(tippe):
    feet = [convex(cuboid([0.02, 0.01, 0.01], [x, 0, 0]), rounding=0.002) for x in (-0.01, 0.01)]
    one, two = (pressed(tippe, feet[:count], [FLOOR], {"z": 0.005 - DEPTH}, 1)[0] for count in (1, 2))
    assert_allclose(two.load, 2 * one.load, rtol=1e-6)


def slid(upper, lower, x, contact=None, **draws):
    """A corner of radius 20 mm follows the top of SLAB at one depth, and goes on over its edge at x = 0."""
    pose = {"x": x, "y": 0, "z": f"sqrt({(0.025 - DEPTH) ** 2} - max({x}, 0)^2) - 0.005"}
    pose["rotation"] = {"axis": [0, 0, 1], "angle": 0}
    shapes = [{f"s{i}": steel(shape) for i, shape in enumerate(side)} for side in (upper, lower)]
    bodies = {"a": {"prescribed": pose, "shapes": shapes[0]}, "b": {"fixed": True, "shapes": shapes[1]}}
    outputs = {"load": {"final": "c.force"}, "aside": {"final": "c.fx"}}
    analysis = {"type": "penalty", "duration": 1e-3}
    return scene(bodies, {"damping": 0} | (contact or {}), analysis, outputs, 0, 16, **draws)


ON_END = {"axis": [1, -1, 0], "angle": np.arccos(3**-0.5)}
CORNER, NEAR_EDGE = block([0.01] * 3, 0.02, at=[0, 0, 0.005 * 3**0.5], orientation=ON_END), (-2 * DEPTH, 2 * DEPTH)


@pytest.mark.parametrize("scenery", [dict, crowded], ids=["drawn", "crowd"])
def test_separate_parts_have_that_law_when_they_are_drawn_or_in_a_crowd(tippe, scenery):
    upper = [CORNER, block([0.01] * 3, 0.02, at=[0, 0, "0.05 + 0.01 * q"])]
    lower = [SLAB, block([0.01] * 3, 0.005, at=["-0.05 * q", 0, -0.12])]
    r = tippe.run(scenery(slid(upper, lower, "p", p=NEAR_EDGE, q=(0, 1))))
    known = tippe.run(slid([CORNER], [SLAB], "p", p=NEAR_EDGE, q=(0, 1)))
    assert_allclose([r.load, r.aside], [known.load, known.aside], rtol=1e-6)


@pytest.mark.parametrize(
    ("upper", "apart"), [(BALL, 1e-4), (BALL, "1e-3 * q^3"), (CORNER, "1e-3 * q^3")], ids=["given", "ball", "corner"]
)
def test_a_dent_across_cores_that_are_only_just_apart_never_counts_twice(tippe, upper, apart):
    lower = [SLAB, block([0.1] * 3, 0.005, at=[f"0.05 + {apart}", 0, -0.055])]
    r = tippe.run(slid([upper], lower, "p", p=(-1e-3, 0), q=(0.1, 1)), exits=(3,))
    assert (r.status == 0)[r.p < -7e-4].all()
    assert_allclose(r.load[r.status == 0], 4 / 3 * MODULUS * np.sqrt(0.02) * DEPTH**1.5, rtol=0.15)


def test_each_row_has_the_law_that_its_own_parts_allow(tippe):
    lower = [SLAB, block([0.01] * 3, 0.005, at=[-0.05, 0, "-0.11 + q"])]
    draws = {"p": NEAR_EDGE, "q": (-0.004, 0.004)}
    r = tippe.run(slid([CORNER], lower, "p", **draws), exits=(3,))
    ok = r.status == 0
    assert ok[(r.q < 0) | (abs(r.p) > DEPTH / 2)].all() and not ok[(r.q > 0) & (abs(r.p) < DEPTH / 3)].any()
    assert (abs(r.aside) < 0.011 * r.load)[ok].all()
    assert_allclose(r.load[ok & (r.q > 0) & (r.p < -DEPTH)], 4 / 3 * MODULUS * np.sqrt(0.02) * DEPTH**1.5, rtol=1e-6)


def test_a_corner_that_slides_on_to_the_edge_of_a_union_needs_a_stiffness(tippe):
    path, ground = "p + 0.5 * t", [SLAB, block([0.7, 0.01, 0.01], 0.005, at=[0, 0, -0.05])]
    r = tippe.run(slid([CORNER], ground, path, p=(-1e-3, 0)), exits=(3,))
    assert_array_equal(r.status == 0, r.p < -5e-4)
    r = tippe.run(slid([CORNER], ground, path, {"stiffness": 1e9}, p=(-1e-3, 0)))
    assert_allclose(r.load, 1e9 * DEPTH**1.5, rtol=1e-3)


@pytest.mark.parametrize("kind", ["equilibrium", "penalty"])
def test_a_block_that_overhangs_another_comes_to_rest(tippe, kind):
    shape = steel(block([0.02, 0.01, 0.01]))
    bodies = {"a": body(shape, position=[0.006, 0, 0.01 + 2 * RADIUS]), "b": fixed(shape)}
    del bodies["a"]["density"]
    bodies["a"] |= {"mass": 100, "inertia": [0.01] * 3}
    analysis = {"type": kind, **({"duration": 0.02} if kind == "penalty" else {})}
    outputs = {"z": {"final": "a.z"}, "load": {"final": "c.force"}}
    r = tippe.run(scene(bodies, {"restitution": 0.1, "friction": 0.3}, analysis, outputs, G))
    punch = pressure_on(lambda x, y: 1 + 0 * x * y, (0, 0.014), (0, 0.01))
    assert_allclose(r.load, 100 * G, rtol=1e-3)
    assert 0.95 < (0.01 + 2 * RADIUS - r.z) * MODULUS * punch.force / (100 * G) < 1.35  # it tilts, too
