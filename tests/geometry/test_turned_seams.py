"""A turned shape meets flush parts as it does their whole, and flush turned parts are one solid."""

import numpy as np
import pytest
from geometry.revolved import Z
from numpy.testing import assert_allclose
from penalty.test_crowds import crowded

X, Y = [1, 0, 0], [0, 1, 0]
R = 0.01


def block(low, high):
    return {"type": "box", "size": np.subtract(high, low).tolist(), "at": (np.add(low, high) / 2).tolist()}


def rod(low, high, axis=X, radius=R, z=0, kind="cylinder"):
    at = [(low + high) / 2 * k for k in axis]
    return {"type": kind, "radius": radius, "length": high - low, "axis": axis, "at": [*at[:2], at[2] + z]}


def ball(radius, at=(0, 0, 0)):
    return {"type": "sphere", "radius": radius, "at": list(at)}


FLOOR = [block([-0.1, -0.1, -0.02], [0.1, 0.1, 0])]
HALVES = [block([-0.1, -0.1, -0.02], [0, 0.1, 0]), block([0, -0.1, -0.03], [0.1, 0.1, 0])]
SHAFT, SHAFTS = [rod(-0.1, 0.1, z=-R)], [rod(-0.1, 0, z=-R), rod(0, 0.1, z=-R)]
LAPPED = [rod(-0.1, 0.002, z=-R), rod(0, 0.1, z=-R)]
PLUGGED = [block([-0.1, -0.1, -0.02], [0.002, 0.1, 0]), rod(-0.02, 0, Z, 0.05)]
ROLLER, ROLLERS = [rod(-0.02, 0.02, Y)], [rod(-0.02, 0.005, Y), rod(0.005, 0.02, Y)]
PLANE = [{"type": "plane", "normal": Z}]
EGG = [{"type": "ellipsoid", "radii": [0.012, 0.015, R]}]
ROLLING, STEEL = {"friction": 0.3, "spin": 10}, {"stiffness": None}

# The mover and the ground, each whole and in parts; the mover's height; and what else differs.
CASES = {
    "a roller rolls over a seam": (ROLLER, ROLLER, FLOOR, HALVES, R, {"spin": 10}),
    "a puck slides": ([rod(-R, R, Z, 0.02)],) * 2 + (FLOOR, HALVES, R, {"x": -0.024}),
    "a steel roller slides end on": ([rod(-0.01, 0.01)],) * 2 + (FLOOR, HALVES, R, STEEL),
    "a ball rolls along a shaft": ([ball(R)],) * 2 + (SHAFT, SHAFTS, R, ROLLING),
    "a steel ball does": ([ball(R)],) * 2 + (SHAFT, LAPPED, R, ROLLING | STEEL),
    "an egg slides along a shaft": (EGG, EGG, SHAFT, SHAFTS, R, {}),
    "a roller crosses a shaft": (ROLLER, ROLLER, SHAFT, SHAFTS, R, {}),
    "a ball rolls on to a plug": ([ball(R)],) * 2 + (FLOOR, PLUGGED, R, ROLLING),
    "a roller of two parts": (ROLLER, ROLLERS, PLANE, PLANE, R, ROLLING),
    "a steel one": (ROLLER, ROLLERS, PLANE, PLANE, R, STEEL),
    "a capsule of three parts": (
        [rod(-0.02, 0.02, Y, kind="capsule")],
        [*ROLLER, ball(R, [0, 0.02, 0]), ball(R, [0, -0.02, 0])],
        *(PLANE, PLANE, R, ROLLING),
    ),
}


def passing(mover, ground, height, x=-0.004, y=0, spin=0, stiffness=1e7, friction=0):
    """At 0.1 m/s, over 8 mm."""
    material = {} if stiffness else {"material": "steel"}
    start = {"position": [x, y, height], "velocity": [0.1, 0, 0], "spin": [0, spin, 0]}
    bodies = {
        name: keys | {"shapes": {f"s{i}": shape | material for i, shape in enumerate(shapes)}}
        for name, keys, shapes in (("a", {"mass": 0.1, "inertia": 1e-5} | start, mover), ("b", {"fixed": True}, ground))
    }
    contact = {"between": ["a", "b"], "damping": 20, "friction": friction} | (
        {"stiffness": stiffness} if stiffness else {}
    )
    return {
        "tippe": 1,
        "model": {
            "dimensions": 3,
            "gravity": [0, 0, -9.81],
            "materials": {"steel": {"young": 2e9, "poisson": 0.3}},
            "bodies": bodies,
            "contacts": {"c": contact},
        },
        "analysis": {"type": "penalty", "duration": 0.08},
        "outputs": {name: {"final": f"a.{name}"} for name in ("x", "y", "z", "vx")}
        | {"depth": {"final": "c.depth"}, "load": {"max": "c.force", "from": 0.02}},
    }


def assert_alike(found, whole):
    assert_allclose([found.x, found.y, found.z], [whole.x, whole.y, whole.z], atol=1e-6)
    assert_allclose([found.vx, found.depth, found.load], [whole.vx, whole.depth, whole.load], rtol=5e-3)


@pytest.mark.parametrize("name", CASES)
def test_flush_parts_act_as_their_whole(tippe, name):
    mover, movers, ground, grounds, height, keys = CASES[name]
    assert_alike(tippe.run(passing(movers, grounds, height, **keys)), tippe.run(passing(mover, ground, height, **keys)))


def test_a_crowd_has_the_same_seams(tippe):
    assert_alike(tippe.run(crowded(passing([ball(R)], SHAFTS, R))), tippe.run(passing([ball(R)], SHAFT, R)))


def test_a_ball_that_strikes_the_crease_of_a_ball_end_keeps_its_energy(tippe):
    study = passing([ball(R)], [rod(-0.1, 0, z=-R), ball(1.002 * R, [0, 0, -R])], R + 3e-5, x="x")
    study["parameters"] = {"x": {"from": -3e-3, "to": -0.8e-3, "count": 8}}
    study["model"]["gravity"] = [0, 0, 0]
    study["model"]["bodies"]["a"]["velocity"] = [0, 0, -0.1]
    study["model"]["contacts"]["c"]["damping"] = 0
    study["outputs"] = {"kept": {"final": "energy.total"}, "depth": {"max": "c.depth"}}
    r = tippe.run(study)
    assert_allclose(r.kept, 5e-4, rtol=1e-4)
    assert_allclose(r.depth, (2.5 * 5e-4 / 1e7) ** 0.4, rtol=0.2)


@pytest.mark.parametrize("analysis", [{"type": "timestep", "step": 1e-3}, {"type": "rigid"}], ids=["timestep", "rigid"])
def test_a_rigid_puck_slides_over_a_side_that_a_cylinder_buries(tippe, analysis):
    study = passing([rod(-R, R, Z, 0.02)], [PLUGGED[1], block([0.002, -0.1, -0.02], [0.1, 0.1, 0])], R, x=-0.022)
    study["model"]["contacts"]["c"] = {"between": ["a", "b"], "restitution": 0}
    study |= {"analysis": analysis | {"duration": 0.08}, "outputs": {"vx": {"final": "a.vx"}}}
    assert_allclose(tippe.run(study).vx, 0.1, rtol=1e-9)
