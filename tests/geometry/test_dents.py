"""Dents on outlines that merge: the depth at rest against closed forms, and the energy of elastic collisions."""

import numpy as np
import pytest
from geometry.test_outlines import CORNERS, PARTS, pressed
from geometry.test_solids import body, box, scene, uniform
from numpy.testing import assert_allclose
from scipy.optimize import brentq

BALL = {"type": "circle", "radius": 0.01}
ONE_DENT = (1000 / 1e9) ** (2 / 3)


def rounded(radius):
    return {"type": "profile", "path": [{"to": at, "fillet": radius} for at in CORNERS]}


def vee(fillet=None):
    """Each face slopes by h."""
    bottom = {"to": [0, 0], "fillet": fillet} if fillet else [0, 0]
    path = [[-0.05, "0.05 * tan(h)"], bottom, [0.05, "0.05 * tan(h)"], [0.05, -0.03], [-0.05, -0.03]]
    return {"s": {"type": "profile", "path": path}}


PROUD = {"bar": box([0.06, 0.04], [-0.03, "-0.02 - h"]), "end": {"type": "circle", "radius": 0.02, "at": [0, -0.02]}}


@pytest.mark.parametrize("fillet", [0, 0.004])
def test_two_dents_give_up_the_energy_of_their_ridge(tippe, fillet):
    def force(height, slope):
        face, ridge = 0.01 - height * np.cos(slope), 0.01 - height + fillet * (1 / np.cos(slope) - 1)
        return 1e9 * (2 * np.cos(slope) * max(face, 0) ** 1.5 - max(ridge, 0) ** 1.5) - 1000

    study = pressed(BALL, vee(fillet), stiffness=1e9)
    study["model"]["bodies"]["a"]["position"][1] = "0.01 / cos(h)"
    study["parameters"]["h"] = {"values": [1e-3, 0.009, 0.011, 0.05, 0.1, 0.3]}
    r = tippe.run(study)
    assert_allclose(r.depth, [0.01 - brentq(force, 0, 0.02, (h,)) * np.cos(h) for h in r.h], rtol=1e-2)


def test_a_rounded_end_may_stand_a_little_proud_of_its_face(tippe):
    study = pressed(BALL, PROUD, stiffness=1e9)
    study["parameters"] = {"x": {"values": [-2e-3, -7e-4, -6e-4, -5e-4, -4e-4, 0]}, "h": {"values": [4e-6, 6e-6]}}
    assert_allclose(tippe.run(study).depth, ONE_DENT, rtol=0.03)


def test_two_flats_slide_off_each_other_to_one_point(tippe):
    study = pressed(BALL, {"s": rounded(0.005) | {"at": [0, -0.03]}}, stiffness=1e9)
    study["model"]["bodies"]["a"] = body({"s": rounded(0.005)}, position=["x", 0.03], prescribed={"x": "x", "angle": 0})
    study["parameters"]["x"] = {"values": [0, 0.089, 0.0902]}
    assert_allclose(tippe.run(study).depth, ONE_DENT / np.array([2, 2, 1]) ** (2 / 3), rtol=2e-3)


def test_a_pin_that_fits_its_seat_makes_one_dent(tippe):
    top = 0.01 - 0.01 * np.cos(1.1)
    seat = [[-0.01 * np.sin(1.1), top], {"to": [0.01 * np.sin(1.1), top], "through": [0, 0]}]
    path = [[-0.03, top], *seat, [0.03, top], [0, -0.02]]
    study = pressed(BALL | {"radius": "r"}, {"s": {"type": "profile", "path": path}}, stiffness=1e9)
    study["model"]["bodies"]["a"]["position"][1] = 0.0101
    study["parameters"]["r"] = {"values": [0.00999, 0.01, 0.0100002, 0.01002]}
    r = tippe.run(study, exits=3)
    assert r.status.tolist() == [0, 0, 0, 7]
    assert_allclose(r.depth[:3], ONE_DENT, rtol=1e-3)


def collide(tippe, shape, target, height, stiffness, across, speed, exits=0, angle=0, **draws):
    """A body falls at 1 m/s. Gives the rows' statuses, and checks the energy of those that are ok."""
    bodies = {
        "a": body({"s": shape}, position=["x", height], velocity=["v", -1], angle=angle),
        "b": {"fixed": True, "shapes": target},
    }
    draws = {name: uniform(*own) for name, own in {"x": across, "v": (-speed, speed), **draws}.items()}
    outputs = {name: {name: "energy.total"} for name in ("initial", "min", "max")} | {"depth": {"max": "c.depth"}}
    contact = {"between": ["a", "b"], "stiffness": stiffness, "damping": 0}
    r = tippe.run(scene(2, bodies, {"c": contact}, outputs, 0.02, 0, 32, draws), exits=exits)
    ok = r.status == 0
    assert (r.depth[ok] > 0).all()
    assert_allclose([r.min[ok], r.max[ok]], [r.initial[ok]] * 2, rtol=2e-5)
    return r.status


RAMP = {"type": "profile", "path": [[-0.2, 0], {"to": [0.02, 0], "fillet": 0.02}, [0.02, 0.1], [0.1, -0.1]]}
TILTED = {"angle": "p", "p": (-1e-3, 1e-3)}
MERGING = {
    "valley": (BALL, vee(), 0.011, (-1e-3, 1e-3), 0.5, {"h": (0.002, 0.3)}),
    "tight": (BALL, vee("r"), 0.0145, (-5e-4, 5e-4), 0.1, {"h": (0.02, 0.8), "r": (0.008, 0.0101)}),
    "proud": (BALL, PROUD, 0.011, (-3e-3, 1e-3), 1, {"h": (1e-6, 1e-4)}),
    "curve": (PARTS["ellipse"][0], vee(), 0.051, (-1e-3, 1e-3), 0.2, {"angle": 1.6, "h": (0.002, 0.3)}),
    "corner": (box([0.02, 0.02]), vee(), 0.0145, (-3e-4, 3e-4), 0.3, {"angle": 0.78, "h": (0.002, 0.6)}),
    "flats": (rounded(0.005), {"s": rounded(0.005)}, 0.0601, (0.089, 0.091), 2, TILTED),
    "box": (box([0.1, 0.06]), {"s": rounded(0.005)}, 0.0601, (0.094, 0.096), 2, TILTED),
    "ramp": (rounded(0.005), {"s": RAMP}, 0.0301, (-0.0453, -0.045), 2, TILTED),
    "flush": (rounded(0.005), {"s": rounded(0.005)}, 0.0601, (-1e-5, 1e-5), 0.02, TILTED),
}


@pytest.mark.parametrize("kind", MERGING)
def test_dents_keep_their_energy_as_they_merge(tippe, kind):
    shape, target, height, across, speed, draws = MERGING[kind]
    collide(tippe, shape, target, height, "k", across, speed, k=(1e7, 3e8), **draws)


def test_a_dent_that_is_lost_fails_its_row(tippe):
    """In a curved hollow that is a little too tight; and beside a fillet that is smaller than the dent."""
    hollow = {"s": PARTS["trefoil"][0] | {"angle": -np.pi / 2}}
    status = collide(tippe, BALL | {"radius": "r"}, hollow, "0.031 + r", 1e7, (-2e-3, 2e-3), 0.3, 3, r=(0.014, 0.018))
    assert set(status) == {0, 7}
    status = collide(tippe, box([0.02, 0.02]), {"s": rounded(3e-4)}, 0.0445, 1e7, (0.048, 0.0503), 0.5, 3, angle=0.8)
    assert set(status) == {0, 7}
