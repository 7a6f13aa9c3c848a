"""Planar parts of any outline: against brute force, closed forms, and the shapes that they can stand for."""

import numpy as np
import pytest
from geometry.test_solids import G, body, box, scene, uniform
from numpy.testing import assert_allclose
from penalty.test_crowds import crowded
from scipy.spatial import cKDTree

ANALYSES = {"penalty": {}, "rigid": {}, "timestep": {"step": 2e-4, "scheme": "moreau"}}
TURN = np.linspace(0, 2 * np.pi, 20001)
STEEL = {"steel": {"young": 207e9, "poisson": 0.3}}
MODULUS = 207e9 / (2 * (1 - 0.3**2))


def lines(*corners):
    return np.concatenate([np.linspace(a, b, 4000) for a, b in zip(corners, corners[1:], strict=False)])


def end_of_undercut(module, teeth):
    """The flank's radius of curvature at the highest point that the corner of a rolling rack cuts into."""
    pitch, angle = module * teeth / 2, np.pi / 9
    turn = np.linspace(-1.5, 1.5, 300001)
    corner = (pitch - module + 1j * (module * (np.pi / 4 + np.tan(angle)) + pitch * turn)) * np.exp(-1j * turn)
    roll = np.sqrt(np.maximum(abs(corner / (pitch * np.cos(angle))) ** 2 - 1, 0))
    cuts = np.angle(corner) < np.pi / 2 / teeth + np.tan(angle) - angle - roll + np.arctan(roll) - 1e-12
    return roll[cuts].max(initial=0) * pitch * np.cos(angle)


def involute_gear(module, teeth):
    base, angle = module * teeth / 2 * np.cos(np.pi / 9), np.pi / 9
    radius = np.linspace(module * (teeth / 2 - 1.25), module * (teeth / 2 + 1), 1000)
    pressure = np.arccos(np.minimum(base / radius, 1))
    half = np.pi / 2 / teeth + np.tan(angle) - angle - np.tan(pressure) + pressure
    tip = radius[-1] * np.exp(1j * np.linspace(-half[-1], half[-1], 300))
    root = radius[0] * np.exp(1j * np.linspace(half[0], 2 * np.pi / teeth - half[0], 300))
    tooth = np.concatenate([radius * np.exp(1j * half), radius * np.exp(-1j * half), tip, root])
    return np.outer(np.exp(2j * np.pi * np.arange(teeth) / teeth), tooth).ravel()


HALF = 0.02 * np.exp(1j * (TURN / 2 - np.pi / 2))
STADIUM = [[-0.03, -0.02], [0.03, -0.02], {"to": [0.03, 0.02], "through": [0.05, 0]}, [-0.03, 0.02]]
STADIUM += [{"to": [-0.03, -0.02], "through": [-0.05, 0]}]
LOBES = "(0.04 + 0.01 * cos(3 * u))"
# Each with points of its boundary, as complex numbers.
PARTS = {
    "ellipse": (
        {"type": "curve", "of": "u", "x": "0.05 * cos(u)", "y": "0.025 * sin(u)"},
        0.05 * np.cos(TURN) + 0.025j * np.sin(TURN),
    ),
    "trefoil": (
        {"type": "curve", "of": "u", "x": f"{LOBES} * cos(u)", "y": f"{LOBES} * sin(u)"},
        (0.04 + 0.01 * np.cos(3 * TURN)) * np.exp(1j * TURN),
    ),
    "stadium": (
        {"type": "profile", "path": STADIUM},
        np.r_[0.03 + HALF, -0.03 - HALF, lines(-0.03 - 0.02j, 0.03 - 0.02j), lines(-0.03 + 0.02j, 0.03 + 0.02j)],
    ),
    "ell": (
        {
            "type": "profile",
            "path": [
                [-0.03, -0.03],
                [0.03, -0.03],
                [0.03, 0],
                {"to": [0, 0], "fillet": 0.02},
                [0, 0.03],
                [-0.03, 0.03],
            ],
        },
        np.r_[
            lines(0.02j, 0.03j, -0.03 + 0.03j, -0.03 - 0.03j, 0.03 - 0.03j, 0.03, 0.02),
            0.02 + 0.02j - 0.02 * np.exp(1j * TURN / 4),
        ],
    ),
    "gear": ({"type": "gear", "module": 0.007, "teeth": 11}, involute_gear(0.007, 11)),
    "circle": ({"type": "circle", "radius": 0.012}, 0.012 * np.exp(1j * TURN)),
    "box": (box([0.06, 0.03]), lines(-0.03 - 0.015j, 0.03 - 0.015j, 0.03 + 0.015j, -0.03 + 0.015j, -0.03 - 0.015j)),
}
PAIRS = [
    ("ellipse", "trefoil"),
    ("trefoil", "gear"),
    ("stadium", "ell"),
    ("circle", "gear"),
    ("circle", "trefoil"),
    ("box", "ellipse"),
    ("box", "ell"),
    ("gear", "gear"),
    ("stadium", "stadium"),
]


def under(analysis, study):
    study["analysis"] |= {"type": analysis, **ANALYSES[analysis]}
    for contact in study["model"]["contacts"].values() if analysis != "penalty" else ():
        contact.pop("stiffness", None)
    return study


def two_parts(a, b, outputs, duration, apart, samples, **law):
    bodies = {
        "a": body({"s": PARTS[a][0]}, 0.06, position=[apart, "y"], angle="p", velocity=[-1, 0], spin="w"),
        "b": body({"s": PARTS[b][0]}, 0.06, angle="q"),
    }
    draws = {"p": uniform(0, 7), "q": uniform(0, 7), "y": uniform(-0.03, 0.03), "w": uniform(-10, 10)}
    contact = {"between": ["a", "b"], "stiffness": 1e9, "restitution": 1, **law}
    return scene(2, bodies, {"c": contact}, outputs, duration, 0, samples, draws)


@pytest.mark.parametrize(("a", "b"), PAIRS)
def test_gaps_are_those_of_brute_force(tippe, a, b):
    r = tippe.run(under("timestep", two_parts(a, b, {"gap": {"initial": "c.gap"}}, 2e-4, 0.101, 4)))
    tree = cKDTree(PARTS[b][1].view(float).reshape(-1, 2))
    for p, q, y, gap in zip(r.p, r.q, r.y, r.gap, strict=True):
        points = ((PARTS[a][1] * np.exp(1j * p) + 0.101 + 1j * y) * np.exp(-1j * q)).view(float).reshape(-1, 2)
        rough = np.repeat(tree.query(points[::40])[0], 40)[: len(points)]
        assert gap == pytest.approx(tree.query(points[rough < rough.min() + 1e-3])[0].min(), abs=1e-7)


@pytest.mark.parametrize(
    ("a", "b", "analysis"),
    [(*pair, "penalty") for pair in PAIRS]
    + [(*pair, name) for pair, name in zip(PAIRS, 5 * ["rigid", "timestep"], strict=False)],
)
def test_elastic_collisions_keep_their_energy(tippe, a, b, analysis):
    outputs = {"e0": {"initial": "energy.total"}, "e1": {"final": "energy.total"}, "deepest": {"max": "c.depth"}}
    r = tippe.run(under(analysis, two_parts(a, b, outputs | {"v": {"final": "b.vx"}}, 0.09, 0.105, 8)))
    assert (r.v != 0).mean() > 0.5
    assert_allclose(r.e1, r.e0, rtol={"penalty": 1e-4, "rigid": 1e-4, "timestep": 2e-2}[analysis])
    assert r.deepest.max() < (1e-6 if analysis == "rigid" else 1e-3)


def tray_scene(names, samples=4):
    bowl = [[-0.12, 0], {"to": [0.12, 0], "through": [0, -0.06]}, [0.12, 0.6], [-0.12, 0.6]]
    bodies = {"tray": {"fixed": True, "shapes": {"s": {"type": "profile", "hole": True, "path": bowl}}}}
    draws = {f"p{i}": uniform(-1, 1) for i in range(len(names))}
    for i, name in enumerate(names):
        bodies[f"b{i}"] = body(
            {"s": PARTS[name][0]}, 0.06, position=[f"0.05 * p{i}", 0.03 + 0.11 * i], angle=f"9 * p{i}"
        )
    contact = {"between": ["b*", ["b*", "tray"]], "stiffness": 1e8, "restitution": 0.4, "friction": 0.3}
    outputs = {"e0": {"initial": "energy.total"}, "most": {"max": "energy.total"}, "deepest": {"max": "c.depth"}}
    return scene(2, bodies, {"c": contact}, outputs, 0.4, G, samples, draws)


@pytest.mark.parametrize(
    ("names", "analysis"), [("ellipse box", "penalty"), ("gear stadium", "rigid"), ("ell circle", "timestep")]
)
def test_parts_fall_into_a_bowl(tippe, names, analysis):
    r = tippe.run(under(analysis, tray_scene(names.split())))
    assert (r.most < r.e0 + 2e-3).all()
    assert r.deepest.max() < (1e-6 if analysis == "rigid" else 2e-3)


@pytest.mark.parametrize("analysis", ANALYSES)
def test_a_profile_of_lines_is_a_polygon(tippe, analysis):
    def drop(shape):
        bodies = {
            "a": body({"s": shape}, position=[0, 0.07], angle="p"),
            "b": {"fixed": True, "shapes": {"s": box([0.3, 0.1], [0, -0.05])}},
        }
        contact = {"between": ["a", "b"], "stiffness": 1e8, "restitution": 0.5, "friction": 0.3}
        outputs = {name: {"final": f"a.{name}"} for name in ("x", "y", "angle")}
        r = tippe.run(under(analysis, scene(2, bodies, {"c": contact}, outputs, 0.2, G, 8, {"p": uniform(0, 2)})))
        return r.x, r.y, r.angle / 10

    corners = [[-0.05, -0.03], [0.05, -0.03], [0.05, 0.03], [-0.05, 0.03]]
    assert_allclose(drop({"type": "profile", "path": corners}), drop(box([0.1, 0.06])), atol=1e-5)


def pressed(ball, target, load=1000, **contact):
    """A steel ball, which starts at rest just above y = 0, and can only move along y."""
    bodies = {"a": body({"s": {**ball, "material": "steel"}}, position=["x", ball["radius"]], prescribed={"x": "x"})}
    bodies["b"] = {"fixed": True, "shapes": {name: {**s, "material": "steel"} for name, s in target.items()}}
    outputs = {name: {"final": f"c.{name}"} for name in ("depth", "pressure", "points")}
    study = scene(2, bodies, {"c": {"between": ["a", "b"], "damping": 20, **contact}}, outputs, 0.03, 0, 1, {"x": 0})
    study["model"] |= {"materials": STEEL, "forces": {"f": {"type": "force", "body": "a"}}}
    study["model"]["forces"]["f"]["value"] = [0, f"-{load} * tanh(t / 1 ms)"]
    return study


def test_a_dent_where_a_circle_runs_into_a_face_counts_once(tippe):
    """Across the seam the depth is that of one point, as it is on either side."""
    parts = {"bar": box([0.06, 0.04], [-0.03, -0.02]), "end": {"type": "circle", "radius": 0.02, "at": [0, -0.02]}}
    study = pressed({"type": "circle", "radius": 0.01}, parts, stiffness=1e9)
    study["parameters"]["x"] = {"values": [-5e-3, -1e-4, -1e-6, 0, 1e-6, 1e-4]}
    r = tippe.run(study)
    assert_allclose(r.depth, (1000 / 1e9) ** (2 / 3), rtol=2e-3)
    assert (r.points == 1).all()


def test_a_dent_that_takes_in_a_bump_is_one(tippe):
    """The dent is 0.1 mm deep, and the bump is lower or higher."""
    parts = {"bar": box([0.1, 0.04], [0, "-0.02 - h"]), "bump": {"type": "circle", "radius": 0.015, "at": [0, -0.015]}}
    study = pressed({"type": "circle", "radius": 0.01}, parts, stiffness=1e9)
    study["parameters"] = {"x": {"values": [0, 0.02]}, "h": {"values": [1e-8, 3e-6, 2e-4]}}
    assert_allclose(tippe.run(study).depth, (1000 / 1e9) ** (2 / 3), rtol=2e-3)


@pytest.mark.parametrize("size", [lambda study: study, crowded], ids=["small", "crowded"])
@pytest.mark.parametrize("held", [{"fixed": True}, {"mass": 1e3, "inertia": 1e3}], ids=["fixed", "free"])
def test_in_space_such_a_dent_counts_once_too(tippe, held, size):
    """The bar lies along x once it is turned. No ball meets the sphere inside it."""
    parts = {
        "bar": box([0.04, 0.04, 0.06], [0, -0.02, -0.03], 3),
        "end": {"type": "sphere", "radius": 0.02, "at": [0, -0.02, 0]},
        "pin": {"type": "sphere", "radius": 0.02, "at": [0, -0.02, -0.02]},
    }
    bodies = {
        "a": body({"s": {"type": "sphere", "radius": 0.01}}, position=["1 + x", 0.0101, 0], velocity=[0, -0.1, 0]),
        "b": {**held, "shapes": parts, "position": [1, 0, 0], "orientation": {"axis": [0, 1, 0], "angle": np.pi / 2}},
        "far": body({"s": {"type": "sphere", "radius": 0.01}}, position=[5, 0, 0]),
    }
    law = {"stiffness": 1e7, "restitution": 0.5}
    contacts = {"c": {"between": ["a", ["b.bar", "b.end"]], **law}, "other": {"between": ["far", "b.pin"], **law}}
    places = {"x": {"values": [-0.02, -1e-4, 0, 1e-6, 0.005]}}
    r = tippe.run(size(scene(3, bodies, contacts, {"v": {"final": "a.vy"}}, 0.02, 0, parameters=places)))
    assert_allclose(r.v[:4], 0.05, rtol=0.02)


CORNERS = [[-0.05, -0.03], [0.05, -0.03], [0.05, 0.03], [-0.05, 0.03]]
SMALL_RADII = {
    "fillets": ({"type": "profile", "path": [{"to": at, "fillet": 3e-4} for at in CORNERS]}, 0.03, (0.096, 0.1)),
    "needles": ({"type": "curve", "of": "u", "x": "0.004 * cos(u)", "y": "0.05 * sin(u)"}, 0.05, (0, 0.001)),
}


@pytest.mark.parametrize("kind", SMALL_RADII)
def test_a_dent_deeper_than_its_arcs_keeps_its_energy_or_fails_its_row(tippe, kind):
    """The radii are 0.3 mm. The soft dents are 1.7 mm deep, and the hard ones 0.04 mm."""
    shape, height, across = SMALL_RADII[kind]
    bodies = {
        "a": body({"s": shape}, position=["x", 2 * height + 0.002], velocity=[0, -1], angle="0.02 * p", spin="p"),
        "b": {"fixed": True, "shapes": {"s": shape}},
    }
    outputs = {name: {name: "energy.total"} for name in ("initial", "min", "max")}
    for stiffness, exits in ((1e11, 0), (1e7, 3)):
        contact = {"between": ["a", "b"], "stiffness": stiffness, "damping": 0}
        draws = {"x": uniform(*across), "p": uniform(-1, 1)}
        r = tippe.run(scene(2, bodies, {"c": contact}, outputs, 0.02, 0, 48, draws), exits=exits)
        ok = r.status == 0
        assert (r.status == 7).any() == bool(exits)
        assert_allclose([r.min[ok], r.max[ok]], [r.initial[ok]] * 2, rtol=1e-5)


@pytest.mark.parametrize("analysis", ANALYSES)
def test_a_deep_start_is_seen_though_the_solids_touch_elsewhere(tippe, analysis):
    hook = {
        "back": box([0.3, 0.02], [0, 0.21]),
        "foot": box([0.02, 0.2], [-0.14, 0.1]),
        "peg": box([0.02, "long"], [0.14, "0.2 - long / 2"]),
    }
    bodies = {"a": body(hook), "b": {"fixed": True, "shapes": {"s": box([1, 0.4], [0, -0.2])}}}
    contact = {"between": ["a", "b"], "stiffness": 1e8, "restitution": 0}
    study = scene(
        2,
        bodies,
        {"c": contact | {"restitution": 0.5}},
        {"y": {"final": "a.y"}},
        0.002,
        parameters={"long": {"values": [0.2, 0.35]}},
    )
    status = tippe.run(under(analysis, study), exits=3).status
    assert status[0] == 0 and status[1] != 0


def test_hertz_takes_the_curvature_at_the_contact(tippe):
    ball = {"type": "circle", "radius": 0.01, "lateral_radius": 0.01}
    top = {"type": "curve", "of": "u", "x": "0.04 * cos(u)", "y": "0.02 * sin(u) - 0.02"}
    r = tippe.run(pressed(ball, {"s": top}))
    same = tippe.run(
        pressed(ball, {"s": {"type": "circle", "radius": 0.08, "at": [0, -0.08], "lateral_radius": "flat"}})
    )
    assert_allclose([r.depth, r.pressure], [same.depth, same.pressure], rtol=1e-4)


def test_prisms_touch_along_the_narrower_width(tippe):
    top = {"type": "curve", "of": "u", "x": "0.04 * cos(u)", "y": "0.02 * sin(u) - 0.02", "width": 0.008}
    r = tippe.run(pressed({"type": "circle", "radius": 0.01, "width": 0.02}, {"s": top}))
    assert_allclose(r.pressure, np.sqrt(1000 * MODULUS * (1 / 0.01 + 1 / 0.08) / (np.pi * 0.008)), rtol=1e-4)


@pytest.mark.parametrize("analysis", ["penalty", "rigid"])
def test_a_pocket_meets_an_outline_as_it_meets_a_circle(tippe, analysis):
    def roll(shape):
        pocket = {
            "type": "ccc",
            "direction": [0, 1],
            "radius": 0.03,
            "left": 0.035,
            "right": 0.035,
            "left_radius": 0.02,
            "right_radius": 0.02,
        }
        bodies = {
            "a": body({"s": shape}, 0.02, position=[0, -0.02], velocity=[0.3, 0]),
            "b": {"fixed": True, "shapes": {"s": pocket}},
        }
        contact = {"between": ["a", "b"], "stiffness": 1e9, "restitution": 0.5}
        r = tippe.run(under(analysis, scene(2, bodies, {"c": contact}, {"x": {"final": "a.x"}}, 0.2)))
        return r.x

    disc = {"type": "curve", "of": "u", "x": "0.01 * cos(u)", "y": "0.01 * sin(u)"}
    assert_allclose(roll(disc), roll({"type": "circle", "radius": 0.01}), atol=1e-6)


@pytest.mark.parametrize("analysis", ANALYSES)
def test_a_pocket_meets_other_shapes_as_its_profile_does(tippe, analysis):
    """The arcs meet at 30 degrees from the bottom. A box falls into the seat, and the pocket on to a floor."""

    def fall(pocket):
        bodies = {
            "a": body({"s": box([0.02, 0.01])}, 0.02, position=[0.004, -0.018], angle=0.2),
            "b": body({"s": pocket}, 0.1),
            "floor": {"fixed": True, "shapes": {"s": {"type": "line", "normal": [0, 1], "at": [0, -0.0385]}}},
        }
        contact = {"between": ["b", ["a", "floor"]], "stiffness": 1e9, "restitution": 0.5}
        outputs = {name: {"final": f"a.{name}"} for name in ("x", "y", "angle")}
        r = tippe.run(under(analysis, scene(2, bodies, {"c": contact}, outputs, 0.06)))
        return r.x, r.y, r.angle / 100

    junction, middle = 0.03 * np.exp(-1j * np.pi / 3), 0.02 * np.exp(7j * np.pi / 12)
    centre = junction * 5 / 3
    right = [0.04 - 0.0375j, 0.04 + 1j * (centre.imag + 0.02), centre + 0.02j, centre + middle, junction]
    points = [[z.real, z.imag] for z in (*right, -0.03j, *(-z.conjugate() for z in right[::-1]))]
    path = [*points[:3], *({"through": points[i], "to": points[i + 1]} for i in (3, 5, 7)), *points[9:]]
    sides = {"left": 0.025, "right": 0.025, "left_radius": 0.02, "right_radius": 0.02}
    pocket = {"type": "ccc", "radius": 0.03, "reach": 0.04, **sides}
    assert_allclose(fall(pocket), fall({"type": "profile", "path": path}), atol=1e-6)


SLOT = [[-0.0042, -0.003], {"to": [0.0042, -0.003], "through": [0, -0.0072]}, [0.0042, 0.003]]
SLOT += [{"to": [-0.0042, 0.003], "through": [0, 0.0072]}]


def rattle(hole, radius=0.004, **analysis):
    pin = body({"s": {"type": "circle", "radius": radius, "material": "steel"}}, 0.004, velocity=["u", "v"], mass=0.002)
    bodies = {
        "a": pin | {"position": [-2e-5, -5e-5]},
        "b": {"fixed": True, "shapes": {"s": hole | {"material": "steel"}}},
    }
    outputs = {"x": {"final": "a.x"}, "y": {"final": "a.y"}, "f": {"max": "c.force"}}
    draws = {"u": uniform(0, 0.25), "v": uniform(-0.3, 0.05)}
    study = scene(
        2, bodies, {"c": {"between": ["a", "b"], "restitution": 0.8}}, outputs, 0.015, 0, 64, draws, **analysis
    )
    study["model"] |= {"gravity": [-30, -3], "materials": STEEL}
    return study


def test_a_ball_that_would_fall_back_from_the_far_wall_of_a_pocket_strikes_it(tippe):
    """Its flight is a parabola, which one long step could take into the wall and out again."""
    pocket = {"type": "ccc", "radius": 0.0042, "left": 0.005, "right": 0.005}
    free, short = tippe.run(rattle(pocket)), tippe.run(rattle(pocket, max_step=5e-5))
    assert_allclose([free.x, free.y], [short.x, short.y], atol=1e-6)


def test_a_slot_is_the_same_with_and_without_a_search(tippe):
    """A pin whose size is not known beforehand needs one."""
    slot = {"type": "profile", "hole": True, "path": SLOT}
    plain, searched = tippe.run(rattle(slot)), tippe.run(rattle(slot, "0.004 + 1e-20 * u"))
    assert_allclose([plain.x, plain.y], [searched.x, searched.y], atol=1e-6)
    assert_allclose(plain.f, searched.f, rtol=1e-4)


def driven_pair(driver, follower, outputs, load, duration, parameters=None):
    bodies = {"a": {"prescribed": {"x": 0, "y": 0, "angle": "10 * t"}, "shapes": {"s": driver}}, "b": follower}
    study = scene(2, bodies, {"c": {"between": ["a", "b"]}}, outputs, duration, 0, 4 if parameters else 1, parameters)
    study["model"]["forces"] = {"load": {"body": "b", **load}}
    return under("rigid", study)


def test_a_roller_follows_the_lift_of_its_cam_in_every_row(tippe):
    cam = {"type": "cam", "base_radius": 0.03, "roller": 0.01, "offset": 0.005, "of": "u", "lift": "h * sin(u / 2)^4"}
    rest = float(np.sqrt(0.04**2 - 0.005**2))
    roller = body(
        {"s": {"type": "circle", "radius": 0.01}}, position=[0.005, rest], prescribed={"x": 0.005, "angle": 0}
    )
    outputs = {"error": {"max": f"abs(b.y - {rest} - h * sin(5 * t)^4)"}}
    r = tippe.run(
        driven_pair(cam, roller, outputs, {"type": "force", "value": [0, -50]}, 0.7, {"h": uniform(0.005, 0.015)})
    )
    assert r.error.max() < 2e-8


def test_a_random_roller_follows_a_random_cam_through_its_hollows(tippe):
    """A harmonic rise and fall within 120 degrees, which is steep enough for hollow flanks, and ends in a slight kink.
    A roller that is smaller by e lies e / cos(pressure angle) nearer to the axis, to first order."""
    lift = "if(u < 2.09439, h * sin(1.5 * u)^2, 0)"
    cam = {"type": "cam", "base_radius": 0.02, "roller": 0.01, "of": "u", "lift": lift}
    roller = body({"s": {"type": "circle", "radius": "0.01 - e"}}, position=[0, "0.03 - e"], mass=0.02)
    roller["prescribed"] = {"x": 0, "angle": 0}
    height, slope = "(0.03 + h * sin(15 * t)^2)", "(1.5 * h * sin(30 * t))"
    secant = f"sqrt(1 + ({slope} / {height})^2)"
    sunk = f"({height} - b.y) / {secant} - e - (50 * {secant} / 1e10)^(2 / 3)"
    outputs = {"error": {"max": f"abs({sunk})", "from": 0.005, "to": 0.2}, "last": {"final": "0.03 - e - b.y"}}
    draws = {"h": uniform(0.011, 0.012), "e": uniform(0, 5e-6)}
    study = driven_pair(cam, roller, outputs, {"type": "force", "value": [0, -50]}, 0.25, draws)
    study["analysis"]["type"] = "penalty"
    study["model"]["contacts"]["c"] = {"between": ["a", "b"], "stiffness": 1e10, "damping": 20}
    r = tippe.run(study)
    assert r.error.max() < 2e-8
    assert_allclose(r.last, 5e-9 ** (2 / 3), rtol=1e-5)


def test_an_internal_gear_turns_with_its_pinion(tippe):
    ring = {"type": "gear", "module": 0.002, "teeth": 60, "internal": True, "backlash": 1e-4}
    wheel = body({"s": ring}, position=[-0.036, 0], angle="pi / 60", prescribed={"x": -0.036, "y": 0})
    outputs = {kind: {kind: "b.spin", "from": 0.02} for kind in ("min", "max")}
    pinion = {"type": "gear", "module": 0.002, "teeth": 24}
    r = tippe.run(driven_pair(pinion, wheel, outputs, {"type": "torque", "value": "-0.4 * b.spin"}, 0.1))
    assert_allclose([r.min, r.max], 4, rtol=1e-5)


@pytest.mark.parametrize(("small", "large"), [(20, 40), (30, 40), (30, -70), (17, 100), (14, 60)])
def test_a_mesh_has_the_pressure_of_its_flanks(tippe, small, large):
    """It is greatest where a pair comes in with half of the load, or where it first has all of it."""
    gear = {"type": "gear", "module": 0.002, "width": 0.01, "material": "steel"}
    apart, load, cos = 0.001 * (small + large), 200, np.cos(np.pi / 9)
    shape = gear | {"teeth": abs(large), "internal": large < 0, "backlash": 1e-4}
    wheel = body({"s": shape}, position=[apart, 0], angle=(np.pi + 0.05) / large, prescribed={"x": apart, "y": 0})
    wheel |= {"inertia": 1e-5, "spin": -10 * small / large}
    torque = {"type": "torque", "value": f"{load * 0.001 * large * cos} * tanh(t / 1 ms)"}
    outputs = {"p": {"max": "c.pressure", "from": 0.005}}
    study = driven_pair(gear | {"teeth": small}, wheel, outputs, torque, 0.006 + 0.2 * np.pi / small)
    study["analysis"]["type"] = "penalty"
    study["model"]["materials"] = STEEL
    study["model"]["contacts"]["c"]["damping"] = 20
    action = apart * np.sin(np.pi / 9)
    tips = [0.001 * np.sign(z) * np.sqrt((z + 2) ** 2 - (z * cos) ** 2) for z in (small, large)]
    radius = np.array([max(action - tips[1], end_of_undercut(0.002, small)), tips[0] - 0.002 * np.pi * cos])
    squared = load * np.array([0.5, 1]) * MODULUS * (1 / radius + 1 / (action - radius)) / (np.pi * 0.01)
    assert_allclose(tippe.run(study).p, np.sqrt(squared.max()), rtol=0.02)


def test_a_rack_has_the_pressure_of_the_pinions_involute(tippe):
    """It is greatest at the lowest point of single contact, or where two teeth share the load at the rack's tip."""
    cos, sin = np.cos(np.pi / 9), np.sin(np.pi / 9)
    tooth = [(-np.pi / 4 - sin / cos, 1), (-np.pi / 4 + 1.25 * sin / cos, -1.25)]
    tooth += [(-x, y) for x, y in tooth[::-1]]
    path = [[0.002 * (x + np.pi * i), 0.002 * y] for i in range(-3, 3) for x, y in tooth]
    steel = {"width": 0.01, "material": "steel"}
    rack = {"type": "profile", "path": [*path, [path[-1][0], -0.01], [path[0][0], -0.01]], **steel}
    gear = {"type": "gear", "module": 0.002, "teeth": 30, "backlash": 5e-5, "angle": "-90 deg", **steel}
    follower = body({"s": rack}, position=[-2.5e-5, -0.03], velocity=[0.3, 0], prescribed={"y": -0.03, "angle": 0})
    load = {"type": "force", "value": [f"{-500 * cos} * tanh(t / 1 ms)", 0]}
    study = driven_pair(gear, follower | {"mass": 0.01}, {"p": {"max": "c.pressure", "from": 0.005}}, load, 0.028)
    study["analysis"]["type"] = "penalty"
    study["model"]["materials"] = STEEL
    study["model"]["contacts"]["c"]["damping"] = 20
    radius = np.array([0.03 * sin - 0.002 / sin, np.sqrt(0.032**2 - (0.03 * cos) ** 2) - 0.002 * np.pi * cos])
    squared = 500 * np.array([0.5, 1]) * MODULUS / radius / (np.pi * 0.01)
    assert_allclose(tippe.run(study).p, np.sqrt(squared.max()), rtol=0.02)


def meshed(analysis, teeth, **wheel):
    """A pinion of 20 teeth, and a wheel that `load` presses against it along the pitch circle. Internal if negative."""
    apart, gear = 0.001 * (20 + teeth), {"type": "gear", "module": 0.002}
    wheel = gear | {"teeth": abs(teeth), "internal": teeth < 0, "angle": np.pi / teeth, **wheel}
    follower = body({"s": wheel}, position=[apart, 0], prescribed={"x": apart, "y": 0})
    follower |= {"inertia": 1e-3, "spin": -200 / teeth}
    lag = f"(b.angle + t * {200 / teeth}) * {0.001 * abs(teeth)}"
    outputs = {"lag": {"mean": lag, "from": 0.02}, "f": {"mean": "c.force", "from": 0.02}}
    torque = {"type": "torque", "value": f"load * {0.001 * abs(teeth)}"}
    study = driven_pair(gear | {"teeth": 20}, follower, outputs, torque, 0.06, {"load": {"values": [-100, 100]}})
    study["model"]["contacts"]["c"] = {"between": ["a", "b"]} | (
        {"stiffness": 1e10, "damping": 50} if analysis == "penalty" else {"restitution": 0}
    )
    return under(analysis, study)


def test_an_internal_gear_whose_tips_reach_the_root_drives_either_way(tippe):
    r = tippe.run(meshed("penalty", -50, backlash=2e-5))
    assert_allclose(r.f, 100 / np.cos(np.pi / 9), rtol=1e-2)
    assert_allclose(r.lag, 1.31e-5 * np.sign(r.load), rtol=0.03)  # half of the backlash, and two dents of 3.1 um


def test_teeth_without_backlash_do_not_jam_a_time_step(tippe):
    study = meshed("timestep", 30)
    study["analysis"]["scheme"] = "stewart-trinkle"
    r = tippe.run(study)
    assert_allclose(r.f, 100 / np.cos(np.pi / 9), rtol=1e-3)
    assert_allclose(r.lag, 0, atol=1e-8)


def test_a_meeting_may_vanish_far_over_a_hollow(tippe):
    study = two_parts("ellipse", "trefoil", {"e0": {"initial": "energy.total"}}, 0.085, 0, 32)
    radius = "(0.07 + 0.008 * cos(3 * u))"
    hole = {"type": "curve", "hole": True, "of": "u", "x": f"{radius} * cos(u)", "y": f"{radius} * sin(u)"}
    study["model"]["bodies"]["b"]["shapes"]["s"] = hole
    study["parameters"]["y"] = uniform(-0.005, 0.005)
    study["outputs"]["e1"] = {"final": "energy.total"}
    r = tippe.run(study)
    assert_allclose(r.e1, r.e0, rtol=1e-5)


def test_a_shaft_is_pressed_by_every_side_of_its_hole(tippe):
    corners = 0.00999 / np.cos(np.pi / 9) * np.exp(2j * np.pi * np.arange(9) / 9)
    hole = {"type": "profile", "hole": True, "path": [[z.real, z.imag] for z in corners]}
    study = pressed({"type": "circle", "radius": 0.01}, {"s": hole}, 0, stiffness=1e9)
    study["model"]["bodies"]["a"]["position"] = [0, 0]
    r = tippe.run(study)
    assert r.points == 9
    assert_allclose(r.depth, 1e-5)


def test_mass_follows_from_an_outline(tippe):
    shape = {"type": "curve", "of": "u", "x": "a * cos(u)", "y": "0.02 * sin(u)", "width": 0.01}
    bodies = {"a": {"density": 1000, "spin": 1, "shapes": {"s": shape}}}
    r = tippe.run(scene(2, bodies, {}, {"e": {"initial": "energy.total"}}, 0.01, 0, 4, {"a": uniform(0.01, 0.05)}))
    assert_allclose(r.e, 10 * np.pi * r.a * 0.02 * (r.a**2 + 0.02**2) / 8, rtol=1e-8)


def test_a_curve_of_linear_tables_is_a_polygon(tippe):
    turn = np.linspace(0, 2 * np.pi, 5001)
    shape = {"type": "curve", "of": "u", "x": "across(u)", "y": "up(u)", "width": 1}
    bodies = {"a": {"density": 1, "velocity": [1, 0], "shapes": {"s": shape}}}
    study = scene(2, bodies, {}, {"e": {"initial": "energy.total"}}, 0.01, 0)
    study["tables"] = {
        name: {"x": turn.tolist(), "y": f(turn).tolist()} for name, f in (("across", np.cos), ("up", np.sin))
    }
    assert_allclose(tippe.run(study).e, 1250 * np.sin(turn[1]), rtol=1e-10)


def test_an_outline_is_weighed_with_its_neighbours(tippe):
    """A hub is wider than the ellipse, and a bar covers its right half."""
    shapes = {
        "s": {"type": "curve", "of": "u", "x": "0.02 * cos(u)", "y": "a * sin(u)", "angle": np.pi / 2, "width": 0.01},
        "hub": {"type": "circle", "radius": 0.005, "width": 0.03},
        "bar": box([0.1, 0.06], [0.05, 0]) | {"width": 0.004},
    }
    bodies = {"a": {"density": 1000, "spin": 1, "velocity": [1, 0], "shapes": shapes}}
    outputs = {"e": {"initial": "energy.total"}, "x": {"initial": "a.x"}}
    r = tippe.run(scene(2, bodies, {}, outputs, 0.01, 0, 4, {"a": uniform(0.01, 0.05)}))
    ellipse, hub = np.pi * r.a * 0.02, np.pi * 0.005**2
    mass = 8 * ellipse + 20 * hub + 4 * 0.006
    moment = 4 * (0.006 * 0.05 - 2 / 3 * r.a**2 * 0.02)
    inertia = 8 * ellipse * (r.a**2 + 0.02**2) / 4 + 10 * hub * 0.005**2 + 4 * 0.006 * (0.1**2 / 3 + 0.06**2 / 12)
    assert_allclose(r.x, moment / mass, rtol=1e-8)
    assert_allclose(2 * r.e - mass, inertia - moment**2 / mass, rtol=1e-6)


@pytest.mark.parametrize("analysis", ANALYSES)
def test_a_splined_shaft_bears_on_every_tooth(tippe, analysis):
    gear = {"type": "gear", "module": 0.002, "teeth": 24, "backlash": 2e-5, "pressure_angle": "25 deg"}
    shaft = body({"s": gear}, 0.02)
    outputs = {name: {"final": name.replace("_", ".")} for name in ("a_angle", "a_x", "c_force", "c_points")}
    hub = {"fixed": True, "shapes": {"s": gear | {"internal": True, "angle": np.pi / 24}}}
    contact = {
        "between": ["a", "b"],
        "stiffness": 1e9,
        **({"damping": 200} if analysis == "penalty" else {"restitution": 0}),
    }
    study = scene(2, {"a": shaft, "b": hub}, {"c": contact}, outputs, 0.01, 0)
    study["model"]["forces"] = {"drive": {"type": "torque", "body": "a", "value": 1}}
    r = tippe.run(under(analysis, study))
    assert_allclose(r.c_force, 1 / (0.024 * np.cos(np.radians(25))), rtol=1e-3)
    assert_allclose(r.a_angle, 2e-5 / 0.024, rtol=0.06 if analysis == "penalty" else 1e-3)
    assert abs(r.a_x) < 1e-7
    assert analysis != "penalty" or r.c_points == 48


def test_a_comb_stands_on_all_its_teeth(tippe):
    path = [[0.002 * i, 0.002 * (i % 2)] for i in range(61)] + [[0.12, 0.01], [0, 0.01]]
    study = pressed({"radius": 0}, {"s": {"type": "line", "normal": [0, 1]}}, stiffness=1e9)
    study["model"]["bodies"]["a"] = body({"s": {"type": "profile", "path": path, "at": [-0.06, 0]}})
    r = tippe.run(study)
    assert r.points == 31
    assert_allclose(r.depth, (1000 / 31 / 1e9) ** (2 / 3), rtol=1e-3)


BUMPS = {
    "cubic": "max(0, 1 - ((u - p) / w)^2)^3",
    "window": "if((u - p)^2 < w^2, cos(pi / 2 * (u - p) / w)^4, 0)",
    "crest": "max(0, 1 - (1 - cos(u - p)) / (1 - cos(20 * w)))^3",
    "gauss": "exp(-((u - p) / w)^2)",
    "plateau": "(tanh((u - p) / w + 1) - tanh((u - p) / w - 1)) / (2 * tanh(1))",
    "quotient": "1 / (1 + ((u - p) / w)^8)",
    "power": "max(cos(u - p), 0)^(1 / w^2)",
    "table": "peak((u - p) / w)",
}


@pytest.mark.parametrize("kind", BUMPS)
@pytest.mark.parametrize("shape", ["cam", "curve"])
def test_a_narrow_bump_is_seen(tippe, shape, kind):
    """It is 1 um high, on a circle or on a lobe. Its top is nearest to a point that is 1 nm above it."""
    lift = f"h * sin((u - p) / 2)^2 + 1e-6 * {BUMPS[kind]}"
    outline = {"type": "cam", "base_radius": 0.03, "roller": 0, "of": "u", "lift": lift}
    if shape == "curve":
        outline = {"type": "curve", "of": "u", "x": f"(0.03 + {lift}) * sin(u)", "y": f"(0.03 + {lift}) * cos(u)"}
    bodies = {"a": body({"s": outline}, angle="p"), "b": body({"s": {"type": "point"}}, position=[0, 0.030001001])}
    contact = {"between": ["a", "b"], "stiffness": 1e9, "restitution": 1}
    draws = {"p": uniform(0.1, 6), "h": {"values": [0, 0.004]}, "w": {"values": [1e-2, 1e-3, 1e-4]}}
    study = scene(2, bodies, {"c": contact}, {"gap": {"initial": "c.gap"}}, 1e-6, 0, 2, draws)
    if kind == "table":
        study["tables"] = {"peak": {"x": [-1, 0, 1], "y": [0, 1, 0], "outside": "hold"}}
    assert_allclose(tippe.run(study).gap, 1e-9, atol=2e-11)


@pytest.mark.parametrize(("width", "words"), [(1e-4, "at u = 57."), (1e-11, "at u = 57.3 deg")])
def test_a_spike_that_no_follower_can_trace_is_refused(tippe, width, words):
    cam = {"type": "cam", "base_radius": 0.03, "of": "u", "lift": f"1e-6 * exp(-((u - 1) / {width})^2)"}
    assert words in tippe.call("check", tippe.study(alone(cam)), exits=2).stderr


@pytest.mark.parametrize("depth", [0.002, "0.002 + 1e-20 * r"], ids=["fixed", "random"])
def test_a_random_roller_may_bridge_a_hollow_of_its_cam(tippe, depth):
    """The hollow's radius is 20 mm."""
    lift = f"-({depth}) * exp(-((u - pi) / 0.15)^2)"
    cam = {"type": "cam", "base_radius": 0.03, "roller": 0.01, "of": "u", "lift": lift, "angle": "pi"}
    roller = body({"s": {"type": "circle", "radius": "r"}}, position=[0, "0.0301 + r"], prescribed={"x": 0})
    bodies = {"a": roller, "b": {"fixed": True, "shapes": {"s": cam}}}
    contact = {"between": ["a", "b"], "stiffness": 1e12, "damping": 50}
    outputs = {"y": {"final": "a.y"}, "points": {"final": "c.points"}}
    r = tippe.run(scene(2, bodies, {"c": contact}, outputs, 0.1, G, 16, {"r": uniform(0.008, 0.03)}))
    u = np.linspace(-0.5, 0.5, 20001)
    path = (0.04 - 0.002 * np.exp(-((u / 0.15) ** 2))) * np.exp(1j * u)
    along = np.gradient(path)
    surface = path + 0.01j * along / abs(along)
    heights = surface.real + np.sqrt(np.maximum(r.r[:, None] ** 2 - surface.imag**2, 0))
    assert_allclose(r.y, heights.max(axis=1), atol=1e-7)
    assert (r.points == np.where(abs(u[heights.argmax(axis=1)]) > 1e-3, 2, 1)).all()
    assert set(r.points) == {1, 2}


@pytest.mark.parametrize("top", [{"to": [-0.01, 0], "through": [0, 0.01]}, [-0.01, 0.03]], ids=["bore", "slot"])
def test_a_pin_that_is_too_large_for_its_bore_fails_its_row(tippe, top):
    path = [
        [-0.01, 0],
        {"to": [0.01, 0], "through": [0, -0.01]},
        *([[0.01, 0.03]] if isinstance(top, list) else []),
        top,
    ]
    bore = {"type": "profile", "hole": True, "path": path}
    study = pressed({"type": "circle", "radius": "r"}, {"s": bore}, stiffness=1e9)
    study["model"]["bodies"]["a"]["position"] = [0, 1e-6]
    study["parameters"]["r"] = {"values": [0.00999, 0.01, 0.01001]}
    assert tippe.run(study, exits=3).status.tolist() == [0, 0, 7]


@pytest.mark.parametrize(("arcs", "start"), [(4, 0), (4, 0.3), (7, 1)])
def test_a_bore_of_several_arcs_is_one_bore(tippe, arcs, start):
    points = [[0.01 * np.cos(u), 0.01 * np.sin(u)] for u in start + np.pi / arcs * np.arange(2 * arcs)]
    path = [points[0], *({"to": points[(i + 1) % (2 * arcs)], "through": points[i]} for i in range(1, 2 * arcs, 2))]
    bore = {"type": "profile", "hole": True, "path": path}
    study = pressed({"type": "circle", "radius": "r"}, {"s": bore}, stiffness=1e9)
    study["model"]["bodies"]["a"]["position"] = [0, "y"]
    study["parameters"] |= {"r": {"values": [0.00999, 0.01001]}, "y": {"values": [0, 1e-6]}}
    r = tippe.run(study, exits=3)
    assert r.status.tolist() == np.where(r.r > 0.01, 7, 0).tolist()


@pytest.mark.parametrize("analysis", ANALYSES)
def test_an_outline_rattles_in_a_ring(tippe, analysis):
    study = two_parts("trefoil", "circle", {"far": {"max": "hypot(a.x, a.y)"}}, 0.06, 0, 2)
    study["model"]["bodies"]["b"] = {"fixed": True, "shapes": {"s": {"type": "ring", "radius": 0.085}}}
    study["outputs"] |= {"e0": {"initial": "energy.total"}, "e1": {"final": "energy.total"}}
    r = tippe.run(under(analysis, study))
    assert ((r.far > 0.035) & (r.far < 0.045)).all()
    assert_allclose(r.e1, r.e0, rtol=1e-4)


def alone(shape, **parameters):
    return scene(2, {"a": body({"s": shape})}, {}, {"x": {"final": "a.x"}}, 0.01, parameters=parameters)


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        ({"type": "profile"}, "needs a 'path'"),
        (
            {"type": "profile", "path": [[0, 0], [2, 2], [2, 0], [0, 1]]},
            "at [0.666667, 0.666667] m, its outline crosses",
        ),
        ({"type": "profile", "path": [[0, 0], {"to": [1, 0], "fillet": 3}, [1, 1]]}, "too short for the fillets"),
        ({"type": "curve", "of": "u", "x": "cos(u)", "y": "sin(u) + u"}, "not closed"),
        ({"type": "curve", "of": "u", "x": "cos(2 * u)", "y": "sin(2 * u)"}, "crosses or touches itself"),
        ({"type": "curve", "of": "u", "x": "cos(u)", "y": "sqrt(sin(u))"}, "not finite"),
        ({"type": "curve", "points": [[0, 0], [1, 0], [1, 0], [0, 1]]}, "points 2 and 3 are the same"),
        ({"type": "cam", "base_radius": 0.01, "of": "u", "lift": "0.02 * sin(u)^2"}, "deg, the cam is undercut"),
        (
            {"type": "cam", "base_radius": 0.03, "of": "u", "lift": "0.001 * abs(u - pi)"},
            "180 deg, the lift's slope jumps",
        ),
        ({"type": "gear", "module": 0.002, "teeth": 8, "shift": 1}, "come to a point"),
        ({"type": "gear", "module": 0.002, "teeth": 4, "shift": -0.65}, "undercut right through"),
        ({"type": "gear", "module": 0.002, "teeth": 8, "runout": [0, 0]}, "each of the 8 teeth"),
        ({"type": "gear", "module": 0.002, "teeth": 8, "runout": [0.02] * 8}, "height of a tooth"),
        ({"type": "gear", "module": 0.002, "teeth": 8, "runout": [-0.02] * 8}, "height of a tooth"),
        ({"type": "cam", "base_radius": 0.01, "roller": 0.002, "of": "u", "lift": -0.03}, "below the cam's axis"),
        (
            {"type": "cam", "base_radius": 0.01, "roller": 0.002, "of": "u", "lift": "-0.03 * sin(u / 2)^2"},
            "below the cam's axis",
        ),
    ],
)
def test_a_bad_outline_is_refused(tippe, shape, words):
    assert words in tippe.call("check", tippe.study(alone(shape)), exits=2).stderr


def test_a_draw_that_spoils_an_outline_fails_its_row(tippe):
    cam = {"type": "cam", "base_radius": 0.03, "of": "u", "lift": "h * sin(u)^2"}
    status = tippe.run(alone(cam, h={"values": [0.005, 0.05]}), exits=3).status
    assert status[0] == 0 and status[1] != 0


@pytest.mark.parametrize("analysis", ["penalty", "timestep"])
def test_a_crowd_of_outlines_falls_as_each_does_alone(tippe, analysis):
    def fall(count):
        bodies = {"floor": {"fixed": True, "shapes": {"s": {"type": "line", "normal": [0, 1]}}}}
        for i in range(count):
            bodies[f"b{i}"] = body(
                {"s": PARTS["ellipse"][0]}, 0.06, position=[0.3 * (i // 2), 0.04 + 0.07 * (i % 2)], angle=0.3
            )
        contact = {"between": ["b*", ["b*", "floor"]], "stiffness": 1e8, "restitution": 0.5}
        outputs = {name: {"final": f"b1.{name}"} for name in ("x", "y", "angle")}
        r = tippe.run(under(analysis, scene(2, bodies, {"c": contact}, outputs, 0.12)))
        return r.x, r.y, r.angle / 10

    assert_allclose(fall(48), fall(2), atol=1e-5)


def wedged(analysis, dimensions, shapes, height, outputs):
    """A body over a right-angled groove of fixed parts, which are flush or overlap at random."""
    up = [0, 0, 1]
    turn = {"angle": "45 deg"} if dimensions == 2 else {"orientation": {"axis": up, "angle": "45 deg"}}
    groove = {
        "near": box(["cut + 0.1", 0.1, 0.4], ["cut / 2 - 0.05", -0.05, 0], dimensions),
        "far": box(["0.2 - cut + lap", 0.1, 0.4], ["(0.2 + cut - lap) / 2", -0.05, 0], dimensions),
        "wall": box([0.1, "0.2 + lap", 0.4], [-0.05, "0.1 - lap / 2", 0], dimensions),
    }
    bodies = {"a": body(shapes, position=[0, height, 0][:dimensions]), "b": {"fixed": True, "shapes": groove, **turn}}
    draws = {"cut": uniform(0.005, 0.05), "p": uniform(-0.02, 0.02), "lap": "max(p, 0)"}
    study = scene(dimensions, bodies, {"c": {"between": ["a", "b"]}}, outputs, 0, G, 32, draws)
    study["analysis"] = analysis
    return study


ELLIPSE_REST = float(np.hypot(0.05, 0.025))
WEDGED = [
    (2, {"s": PARTS["ellipse"][0]}, ELLIPSE_REST),
    (2, {"s": {"type": "circle", "radius": 0.02}}, 0.02 * 2**0.5),
    (2, {"l": box([0.02, 0.02], [-0.01, 0]), "r": box([0.02, 0.02], [0.01, 0])}, 0.03),
    (3, {"s": {"type": "sphere", "radius": 0.02}}, 0.02 * 2**0.5),
    (3, {"l": box([0.02] * 3, [-0.01, 0, 0], 3), "r": box([0.02] * 3, [0.01, 0, 0], 3)}, 0.03),
]


@pytest.mark.parametrize(("dimensions", "shapes", "rest"), WEDGED, ids=range(len(WEDGED)))
def test_forces_in_a_groove_of_random_parts(tippe, dimensions, shapes, rest):
    r = tippe.run(
        wedged({"type": "forces"}, dimensions, shapes, rest, {"f": {"final": "c.force"}, "ay": {"final": "a.ay"}})
    )
    assert_allclose(r.f, G * 2**0.5, rtol=1e-7)
    assert_allclose(r.ay, 0, atol=1e-7)


@pytest.mark.parametrize(("dimensions", "shapes", "rest"), WEDGED, ids=range(len(WEDGED)))
def test_assembly_in_a_groove_of_random_parts(tippe, dimensions, shapes, rest):
    analysis = {"type": "assembly", "step": 1, "close": ["c"]}
    study = wedged(analysis, dimensions, shapes, rest + 1e-3, {"gap": {"final": "c.gap"}})
    r = tippe.run(study)
    assert_allclose(r.gap, 0, atol=1e-8)


@pytest.mark.parametrize("across", [{"width": 0.01}, {"lateral_radius": 0.02}], ids=["line", "point"])
@pytest.mark.parametrize("kind", ["ellipse", "stadium", "parts"])
def test_hertz_keeps_the_energy_as_the_curvature_changes(tippe, kind, across):
    """A soft ball glances off where the curvature changes fastest, or jumps."""
    parts = {"bar": box([0.06, 0.04])} | {
        f"end{i}": {"type": "circle", "radius": 0.02, "at": [x, 0]} for i, x in enumerate([-0.03, 0.03])
    }
    shapes = {
        name: s | across | {"material": "soft"}
        for name, s in (parts if kind == "parts" else {"s": PARTS[kind][0]}).items()
    }
    ball = {"type": "circle", "radius": 0.01, "material": "soft", **across}
    bodies = {"a": body({"s": ball}, position=["x", 0.031], velocity=[1, -0.3]), "b": body(shapes, 0.1)}
    outputs = {"e0": {"initial": "energy.total"}, "e1": {"final": "energy.total"}, "f": {"max": "c.force"}}
    study = scene(
        2, bodies, {"c": {"between": ["a", "b"], "restitution": 1}}, outputs, 0.02, 0, 16, {"x": uniform(0.024, 0.027)}
    )
    bodies["a"]["velocity"][0] = -1 if kind == "ellipse" else 1
    bodies["a"]["position"][1] += 0.002 * (kind == "ellipse")
    study["model"]["materials"] = {"soft": {"young": 2e9, "poisson": 0.3}}
    r = tippe.run(study)
    assert (r.f > 0).all()
    assert_allclose(r.e1, r.e0, rtol=1e-5)
