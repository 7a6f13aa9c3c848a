"""Low steps, notches and the corners of ramps, where a face or an edge must not push from under what covers it."""

import numpy as np
import pytest
from geometry.test_creases import MATES
from geometry.test_solids import G, ball, body, box, flat, scene, uniform
from geometry.test_valleys import SLABS
from numpy.testing import assert_allclose

DEPTH, RADIUS = 1e-4, 0.01
POINT = {"type": "point"}


def block(low, high, dimensions=3):
    return box(np.subtract(high, low).tolist(), (np.add(low, high) / 2).tolist(), dimensions)


def dents(tippe, target, shape, position, draws, exits=0):
    """Its rows have `held` so much energy, in units of one point's at the depth DEPTH."""
    bodies = {"a": body({"s": shape}, position=position), "b": {"fixed": True, "shapes": target}}
    contact = {"between": ["a", "b"], "stiffness": 2.5 / DEPTH**2.5, "damping": 0}
    outputs = {"held": {"initial": "energy.total"}}
    return tippe.run(scene(len(position), bodies, {"c": contact}, outputs, 1e-12, 0, 1, draws), exits=exits)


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
    assert_allclose(
        r.held, 1 - energy_at(height, aside) + energy_at(height - r.t1, aside), rtol=0.03 if floor == "box" else 0.1
    )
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


def test_a_dent_that_would_count_twice_fails_its_row(tippe):
    """It takes in the corner of a ramp on a box."""
    target, draws = {"floor": FLOOR, "ramp": ramp(0.02)}, {"x": {"values": [-0.01, 0]}}
    r = dents(tippe, target, ball(3, RADIUS), ["x", RADIUS - DEPTH, 3e-4], draws, 3)
    assert list(r.status != 0) == [False, True]
    assert "the very end of an edge" in tippe.call("summary", "out.h5", exits=(0, 3)).stdout
