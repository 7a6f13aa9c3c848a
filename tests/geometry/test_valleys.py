"""A dent that spans a valley between flat faces: its depth against the closed form and a `profile`, and its energy."""

import numpy as np
import pytest
from geometry.test_dents import BALL, ONE_DENT, collide, vee
from geometry.test_outlines import pressed
from geometry.test_solids import body, box, scene, uniform
from numpy.testing import assert_allclose
from penalty.test_crowds import crowded
from scipy.optimize import brentq

SLOPES = [1e-3, 0.009, 0.011, 0.05, 0.1, 0.3]


def wing(sign, slope="h"):
    tip = [sign * 0.05, f"0.05 * tan({slope})"]
    return {"type": "polygon", "vertices": [[0, 0], tip, [sign * 0.05, -0.03], [0, -0.03]]}


def slab(sign):
    """In space. Its top goes through the z axis."""
    turn = {"axis": [0, 0, 1], "angle": f"{sign} * h"}
    return box([0.1, 0.02, 0.1], [f"{sign} * 0.01 * sin(h)", "-0.01 * cos(h)", 0], 3) | {"orientation": turn}


VALLEYS = {
    "polygons": {"left": wing(-1), "right": wing(1)},
    "line": {"left": {"type": "line", "normal": ["sin(h)", "cos(h)"]}, "right": wing(1)},
    "lines": {
        side: {"type": "line", "normal": [f"{sign} * sin(h)", "cos(h)"]} for side, sign in (("left", 1), ("right", -1))
    },
}
SLABS = {"left": slab(-1), "right": slab(1)}
SPHERE = BALL | {"type": "sphere"}
DRAWN_BALL = {
    "type": "profile",
    "path": [[-0.01, 0], {"to": [0.01, 0], "through": [0, -0.01]}, {"to": [-0.01, 0], "through": [0, 0.01]}],
}
EGG = {"type": "ellipsoid", "radii": [0.012, 0.01, 0.008]}


def planes(count):
    """They all go through the origin, and slope by h."""
    turns = 2 * np.pi * np.arange(count) / count
    normals = [[f"{np.cos(a):.15f} * sin(h)", "cos(h)", f"{np.sin(a):.15f} * sin(h)"] for a in turns]
    return {f"p{i}": {"type": "plane", "normal": normal} for i, normal in enumerate(normals)}


def pit(count):
    """The same of faces."""
    rim = [[0.05 * np.cos(a), 0.05 * np.sin(a)] for a in 2 * np.pi * np.arange(count) / count]
    rise = f"{0.05 * np.cos(np.pi / count)} * tan(h)"

    def wedge(i):
        corners = [(0, 0, 0), *((x, rise, z) for x, z in (rim[i - 1], rim[i]))]
        return {"type": "convex", "vertices": [[x, y, z] for x, top, z in corners for y in (top, -0.03)]}

    return {f"w{i}": wedge(i) for i in range(count)}


def in_space(study, shape, z=0):
    model, ball = study["model"], study["model"]["bodies"]["a"]
    model |= {"dimensions": 3, "gravity": [0, 0, 0]}
    ball["shapes"]["s"] = shape
    ball["position"].append(z)
    ball["prescribed"] |= {"z": z, "rotation": {"axis": [0, 0, 1], "angle": 0}}
    model["forces"]["f"]["value"].append(0)
    return study


def pressed_in(target, shape=BALL):
    study = pressed(BALL, target, stiffness=1e9)
    study["model"]["bodies"]["a"] |= {"shapes": {"s": shape}, "position": ["x", "0.01 / cos(h) + abs(x) * tan(h)"]}
    study["parameters"]["h"] = {"values": SLOPES}
    study["outputs"] = {"y": {"final": "a.y"}}
    return study


@pytest.mark.parametrize("kind", [*VALLEYS, "boxes"])
def test_two_dents_give_up_the_energy_of_their_ridge(tippe, kind):
    def force(height, slope):
        return 1e9 * (2 * np.cos(slope) * max(0.01 - height * np.cos(slope), 0) ** 1.5 - max(0.01 - height, 0) ** 1.5)

    study = pressed_in(VALLEYS.get(kind, SLABS))
    r = tippe.run(in_space(study, SPHERE) if kind == "boxes" else study)
    height = [brentq(lambda y, h: force(y, h) - 1000, 0, 0.02, (h,)) for h in r.h]
    assert_allclose(r.y, height, rtol=0, atol=(0.01 if kind == "lines" else 1e-4) * ONE_DENT)


@pytest.mark.parametrize("shape, target", [(BALL, VALLEYS["polygons"]), (BALL, vee()), (DRAWN_BALL, vee())])
def test_a_deep_dent_has_one_energy_however_its_shapes_are_given(tippe, shape, target):
    ball = body({"s": shape}, position=["x", "(0.01 - sunk) / cos(h) + abs(x) * tan(h)"])
    bodies = {"a": ball, "b": {"fixed": True, "shapes": target}}
    draws = {"x": uniform(-4e-3, 4e-3), "sunk": uniform(5e-4, 5e-3), "h": uniform(0.01, 0.8), "n": uniform(1, 2)}
    contact = {"between": ["a", "b"], "stiffness": "n + 1", "exponent": "n", "damping": 0}
    r = tippe.run(scene(2, bodies, {"c": contact}, {"held": {"initial": "energy.total"}}, 1e-6, 0, 128, draws))
    x, y = abs(r.x), (0.01 - r.sunk) / np.cos(r.h) + abs(r.x) * np.tan(r.h)
    other, ridge = np.maximum([0.01 - y * np.cos(r.h) - x * np.sin(r.h), 0.01 - np.hypot(x, y)], 0)
    has_two_dents = y * np.sin(r.h) > x * np.cos(r.h)
    own, other, ridge = np.power([r.sunk, other, ridge], r.n + 1)
    assert_allclose(r.held, own + has_two_dents * (other - ridge), rtol=1e-4)


@pytest.mark.parametrize("kind", VALLEYS)
@pytest.mark.parametrize(
    "shape", [BALL, {"type": "polygon", "vertices": [[0, -0.01], [0.005, 0.005], [-0.005, 0.005]]}]
)
def test_faces_are_as_stiff_as_their_profile(tippe, kind, shape):
    def height(target):
        study = pressed_in(target, shape)
        study["model"]["bodies"]["a"]["prescribed"]["angle"] = 0
        study["parameters"]["x"] = {"values": [-7e-4, -1e-4, 0, 2e-5, 3e-4]}
        return tippe.run(study).y

    assert_allclose(height(VALLEYS[kind]), height(vee()), rtol=0, atol=0.01 * ONE_DENT)


@pytest.mark.parametrize("kind", VALLEYS)
def test_dents_keep_their_energy_as_they_merge(tippe, kind):
    draws = {"k": (1e7, 3e8), "h": (0.002, 0.6)}
    collide(tippe, BALL, VALLEYS[kind], 0.013, "k", (-1e-3, 1e-3), 0.3, **draws)
    collide(tippe, box([0.02, 0.02]), VALLEYS[kind], 0.0145, "k", (-3e-4, 3e-4), 0.3, angle=0.78, **draws)


@pytest.mark.parametrize("target", [SLABS, planes(2)])
@pytest.mark.parametrize("shape", [SPHERE, box([0.012] * 3, dimensions=3)])
def test_a_valley_in_space_keeps_the_energy(tippe, shape, target):
    on_corner = {"axis": [1, 0, -1], "angle": 0.95}
    ball = body({"s": shape}, position=["x", 0.011, 0], velocity=["v", -1, 0.1], orientation=on_corner)
    bodies = {"a": ball, "b": {"fixed": True, "shapes": target}}
    draws = {"x": uniform(-5e-4, 5e-4), "v": uniform(-0.3, 0.3), "h": uniform(0.002, 0.3)}
    outputs = {name: {name: "energy.total"} for name in ("initial", "min", "max")} | {"vy": {"final": "a.vy"}}
    contact = {"between": ["a", "b"], "stiffness": 3e7, "damping": 0}
    r = tippe.run(scene(3, bodies, {"c": contact}, outputs, 0.01, 0, 16, draws))
    assert (r.vy > 0).all()
    assert_allclose([r.min, r.max], [r.initial] * 2, rtol=2e-5)


@pytest.mark.parametrize("shape", [BALL, box([0.04, 0.02])])
def test_a_ramp_is_climbed_alike_from_any_floor(tippe, shape):
    def speed(floor, ramp):
        slider = body({"s": shape}, 0.03, position=[-0.023, "0.01 - (9.81 / k / 2)^(2/3)"], velocity=[0.6, 0])
        bodies = {"a": slider, "b": {"fixed": True, "shapes": ramp}}
        contacts = {"c": {"between": ["a", "b"], "stiffness": "k", "damping": 0}}
        if floor:
            bodies["floor"] = {"fixed": True, "shapes": {"s": floor}}
            contacts["d"] = contacts["c"] | {"between": ["a", "floor"]}
        draws = {"h": {"values": [0.003, 0.03, 0.2, 0.7]}, "k": {"values": [3e5, 1e8]}}
        return tippe.run(scene(2, bodies, contacts, {"v": {"final": "a.vx"}}, 0.06, samples=1, parameters=draws)).v

    path = [[-0.3, 0], [0, 0], [0.3, "0.3 * tan(h)"], [0.3, -0.03], [-0.3, -0.03]]
    ramp = {"s": {"type": "polygon", "vertices": [*path[1:4], [0, -0.03]]}}
    whole = speed(None, {"s": {"type": "profile", "path": path}})
    for floor in ({"type": "line", "normal": [0, 1]}, box([0.3, 0.03], [-0.15, -0.015])):
        assert_allclose(speed(floor, ramp), whole, rtol=0, atol=2e-4)


@pytest.mark.parametrize("scenery", [dict, crowded])
@pytest.mark.parametrize("target", [{"left": wing(-1, 0.015), "right": wing(1, 0.015)}, VALLEYS["lines"]])
def test_a_valley_that_is_the_same_in_every_row_makes_one_dent(tippe, scenery, target):
    study = pressed_in(target)
    study["parameters"]["h"] = 0.015
    assert_allclose(0.01 - tippe.run(scenery(study)).y, ONE_DENT, rtol=0.03)


@pytest.mark.parametrize("target", [*VALLEYS.values(), vee()])
@pytest.mark.parametrize(
    "shape", [BALL, {"type": "polygon", "vertices": [[0, -0.01], [0.005, 0.005], [-0.005, 0.005]]}]
)
def test_the_points_carry_the_load_between_them(tippe, target, shape):
    """Both normals slope by h, so their forces add up to the load over cos h.

    Beside a line, a corner's point on the face would pull with up to 1.1% of that. It reads 0 instead.
    """
    study = pressed_in(target, shape)
    study["model"]["bodies"]["a"]["prescribed"]["angle"] = 0
    study["parameters"]["x"] = {"values": [-7e-4, -1e-4, -1e-5, 0, 2e-5, 3e-4]}
    study["outputs"] = {"force": {"final": "c.force"}}
    r = tippe.run(study)
    assert_allclose(r.force * np.cos(r.h), 1000, rtol=0.012)


@pytest.mark.parametrize("ramp", [wing(1), VALLEYS["lines"]["right"]])
def test_friction_at_the_foot_of_a_ramp_is_coulombs(tippe, ramp):
    slider = body(
        {"s": BALL}, position=[-0.002, "0.01 - (9.81 / 3e5)^(2/3)"], velocity=[0.6, 0], prescribed={"angle": 0}
    )
    bodies = {"a": slider, "b": {"fixed": True, "shapes": {"floor": {"type": "line", "normal": [0, 1]}, "ramp": ramp}}}
    contact = {"between": ["a", "b"], "stiffness": 3e5, "damping": 0, "friction": 0.3}
    r = tippe.run(scene(2, bodies, {"c": contact}, {"v": {"final": "a.vx"}}, 0.04, parameters={"h": 0.001}))
    assert_allclose(r.v, 0.6 - 0.3 * 9.81 * 0.04, atol=1e-3)


@pytest.mark.parametrize("target", [planes(2), {"left": planes(2)["p0"], "right": slab(1)}, SLABS])
def test_an_ellipsoid_gives_up_the_energy_of_its_ridge(tippe, target):
    def force(height, slope):
        face = np.hypot(0.012 * np.sin(slope), 0.01 * np.cos(slope)) - height * np.cos(slope)
        return 1e9 * (2 * np.cos(slope) * max(face, 0) ** 1.5 - max(0.01 - height, 0) ** 1.5) - 1000

    study = in_space(pressed_in(target), EGG)
    study["model"]["bodies"]["a"]["position"][1] = "hypot(0.012 * tan(h), 0.01)"
    r = tippe.run(study)
    assert_allclose(r.y, [brentq(force, 0, 0.02, (h,)) for h in r.h], rtol=0, atol=0.01 * ONE_DENT)


@pytest.mark.parametrize("kind", [planes, pit])
@pytest.mark.parametrize("count", [3, 6])
def test_a_pit_makes_one_dent_if_it_is_shallow_and_one_on_each_face_if_it_is_steep(tippe, kind, count):
    """In between, faces give up their ridges less the tip. Planes are between that and the ridges that join them."""

    def force(height, slope, has_tip):
        face = 0.01 - height * np.cos(slope)
        cosine = np.cos(np.arctan(np.tan(slope) * np.cos(np.pi / count)))
        ridge = cosine * max(0.01 - height * cosine, 0) ** 1.5
        last = max(0.01 - height, 0) ** 1.5 if has_tip else ridge
        return 1e9 * (count * (np.cos(slope) * max(face, 0) ** 1.5 - ridge) + last) - 1000

    study = in_space(pressed_in(kind(count)), SPHERE)
    study["parameters"]["h"] = {"values": [1e-3, 0.02, 0.07, 0.15, 0.4]}
    r = tippe.run(study)
    highest, lowest = (np.array([brentq(force, 0, 0.02, (h, tip)) for h in r.h]) for tip in (False, True))
    if kind is pit:
        assert_allclose(r.y, lowest, rtol=0, atol=1e-4 * ONE_DENT)
    error = abs(r.y - np.clip(r.y, lowest, highest)) / ONE_DENT
    assert (error < [0.005, 0.04, 0.04, 0.04, 1e-6]).all()


def test_a_dent_in_a_trough_of_many_faces_is_one(tippe):
    """They are narrower than the dent is deep, and turn by far less than the ball does."""
    x = np.r_[-0.03, np.linspace(-2e-4, 2e-4, 5), 0.03]
    corners = np.transpose([x, np.where(abs(x) < 0.01, 2 * x**2, 3e-5)]).tolist()
    parts = [[a, [a[0], -0.03], [b[0], -0.03], b] for a, b in zip(corners, corners[1:], strict=False)]
    study = pressed_in({f"p{i}": {"type": "polygon", "vertices": part} for i, part in enumerate(parts)})
    study["parameters"] = {"h": 0, "x": {"values": [0, 5e-5, 1.3e-4]}}
    study["model"]["bodies"]["a"]["position"][1] = 0.01001
    study["model"]["contacts"]["c"]["stiffness"] = 3e10
    assert_allclose(0.01 - tippe.run(study).y, (1000 / 3e10) ** (2 / 3), rtol=0.02)
