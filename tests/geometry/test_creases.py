"""A dent that lies where a sphere runs into another shape of its body, or that several neighbours have a part in."""

import numpy as np
import pytest
from geometry.test_dents import BALL, ONE_DENT
from geometry.test_solids import ball, body, box, flat, scene, uniform
from geometry.test_valleys import EGG, SPHERE, VALLEYS, in_space, pit, planes, pressed_in
from numpy.testing import assert_allclose
from penalty.test_crowds import crowded
from scipy.optimize import brentq

ON_CORNER = {"orientation": {"axis": [1, 0, -1], "angle": 0.9553}}


def twins(dimensions, apart="h"):
    return {name: ball(dimensions, 0.02, [f"{sign} * {apart}", -0.02, 0]) for name, sign in (("l", -1), ("r", 1))}


@pytest.mark.parametrize(("dimensions", "mate"), [(2, "ball"), (3, "ball"), (3, "block")])
def test_two_spheres_give_up_the_energy_of_their_lens(tippe, dimensions, mate):
    def force(height, h):
        reach = np.hypot(height + 0.02, h) if mate == "ball" else height + 0.02
        lens = np.sqrt(0.02**2 - h**2) - 0.01 - height
        return 1e9 * (2 * (height + 0.02) / reach * max(0.03 - reach, 0) ** 1.5 - max(lens, 0) ** 1.5) - 1000

    study = pressed_in(twins(dimensions))
    if dimensions == 3:
        in_space(study, SPHERE if mate == "ball" else box([0.02] * 3, dimensions=3))
    study["model"]["bodies"]["a"]["position"][1] = 0.01
    study["parameters"]["h"] = {"values": [1e-6, 1e-4, 5e-4, 1e-3, 2e-3, 5e-3]}
    r = tippe.run(study)
    assert_allclose(r.y, [brentq(force, 0, 0.02, (h,)) for h in r.h], rtol=0, atol=0.01 * ONE_DENT)


def test_two_spheres_on_a_plane_make_two_dents_until_their_deep_crease_is_reached(tippe):
    """The crease lies 4 mm up, and each ball takes half the weight."""
    study = """
    tippe: 1
    parameters: {depth: {values: [1e-4, 3e-3, 5e-3]}}
    model:
      dimensions: 3
      gravity: [0, 0, -2e6 * depth^1.5]
      bodies:
        pair:
          mass: 1
          inertia: [1e-3, 1e-3, 1e-3]
          position: [0, 0, 20 mm]
          shapes:
            left: {type: sphere, radius: 20 mm, at: [-12 mm, 0, 0]}
            right: {type: sphere, radius: 20 mm, at: [12 mm, 0, 0]}
        floor: {fixed: true, shapes: {top: {type: plane, normal: [0, 0, 1]}}}
      contacts: {c: {between: [pair, floor], stiffness: 1e6, damping: 100}}
    analysis: {type: penalty, duration: 10}
    outputs: {sunk: {final: c.depth}}
    """
    r = tippe.run(study, exits=3)
    assert_allclose(r.sunk[:2], [1e-4, 3e-3], rtol=1e-3)
    assert list(r.status != 0) == [False, False, True]


@pytest.mark.parametrize("scenery", [dict, crowded])
def test_a_dent_where_a_sphere_runs_into_a_face_counts_once(tippe, scenery):
    parts = {"bar": box([0.06, 0.04, 0.04], [-0.03, -0.02, 0], 3), "end": ball(3, 0.02, [0, -0.02, 0])}
    study = in_space(pressed_in(parts), SPHERE)
    study["parameters"] = {"h": 0, "x": {"values": [-5e-3, -1e-3, -1e-4, 0, 1e-4, 1e-3, 3e-3]}}
    study["outputs"] = {"depth": {"final": "c.depth"}}
    assert_allclose(tippe.run(scenery(study)).depth, ONE_DENT, rtol=0.015)


MATES = {
    "ball": SPHERE,
    "egg": EGG | {"orientation": {"axis": [1, 2, 3], "angle": 0.3}},
    "corner": box([0.012] * 3, dimensions=3) | ON_CORNER,
    "rounded": box([0.014] * 3, dimensions=3) | ON_CORNER | {"rounding": 0.003},
    "edge": box([0.014, 0.014, 0.02], dimensions=3) | {"orientation": {"axis": [0.05, 0, 1], "angle": 0.78}},
    "face": box([0.03, 0.02, 0.03], dimensions=3),
}
BEAD = ball(3, 0.004, ["0.003 * h", -0.004, 0])
TARGETS = {
    "spheres": twins(3, "0.02 * h") | {"small": ball(3, 0.01, [0, -0.01, "0.01 * h"])},
    "dome": {"s": ball(3, 0.02, [0, "-0.02 * cos(h / 3)", 0]), "floor": flat(3)},
    "bead on a corner": {"s": BEAD, "t": box([0.012] * 3, [0, -0.0104, 0], 3) | ON_CORNER},
    "bead on an edge": {
        "s": BEAD,
        "t": box([0.03, 0.014, 0.014], [0, -0.0099, 0], 3) | {"orientation": {"axis": [1, 0, 0], "angle": 0.7854}},
    },
    "planes": planes(5),
    "pit": pit(3),
}
BLOWS = [
    *(("spheres", mate) for mate in ("edge", "face")),
    ("dome", "corner"),
    ("bead on a corner", "ball"),
    *(("bead on an edge", mate) for mate in ("egg", "edge")),
    ("planes", "egg"),
    ("pit", "ball"),
]


@pytest.mark.parametrize(("target", "mate"), BLOWS)
def test_dents_keep_their_energy_and_momentum_as_they_merge(tippe, target, mate):
    a = body({"s": MATES[mate]}, 0.03, position=["x", 0.012, "z"], velocity=["v", -1, 0.05], spin=[3, "10 * v", 5])
    b = body(TARGETS[target], 0.05, position=[0, 0, 0], spin=[1, 0, -2])
    draws = {"x": uniform(-1e-3, 1e-3), "z": uniform(-1e-3, 1e-3), "v": uniform(-0.3, 0.3), "h": uniform(0.002, 0.2)}
    outputs = {name: {name: "energy.total"} for name in ("initial", "min", "max")} | {"depth": {"max": "c.depth"}}
    spin = "a.x * a.vy - a.y * a.vx + b.x * b.vy - b.y * b.vx + (0.03^2 * a.wz + 0.05^2 * b.wz) / 6"
    outputs |= {"first": {"initial": spin}, "last": {"final": spin}}
    contact = {"between": ["a", "b"], "stiffness": 1e8, "damping": 0}
    r = tippe.run(scene(3, {"a": a, "b": b}, {"c": contact}, outputs, 0.006, 0, 16, draws))
    assert (r.depth > 1e-4).all()
    assert_allclose([r.min, r.max], [r.initial] * 2, rtol=3e-5)
    assert_allclose(r.last, r.first, rtol=0, atol=1e-9)


@pytest.mark.parametrize("scenery", [dict, crowded])
@pytest.mark.parametrize("target", [VALLEYS["lines"], twins(2, "0.02 * h")], ids=["lines", "circles"])
def test_a_neighbour_takes_its_part_only_of_the_dents_of_what_it_meets(tippe, scenery, target):
    """One ball meets both shapes, and the other just the first."""
    study = pressed_in(target)
    model = study["model"]
    model["bodies"]["d"] = model["bodies"]["a"] | {"shapes": {"s": BALL}}
    model["forces"]["g"] = model["forces"]["f"] | {"body": "d"}
    model["contacts"]["e"] = model["contacts"]["c"] | {"between": ["d", f"b.{next(iter(target))}"]}
    study["parameters"]["h"] = 0.005
    study["outputs"] = {name: {"final": f"{name}.depth"} for name in "ce"}
    r = tippe.run(scenery(study))
    assert_allclose([r.c, r.e], ONE_DENT, rtol=5e-3)
