"""A convex of many faces against turned shapes, whose zones search it for their near features."""

import numpy as np
import pytest
from geometry.hulls import G, convex, pebble, prism
from geometry.revolved import POSE, SOLIDS, thrown
from numpy.testing import assert_allclose
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

SPRING = {"stiffness": 1e9, "restitution": 1}
AT = {f"at_{k}": {"final": f"a.{k}"} for k in POSE}


def stone(faces):
    return pebble(faces // 2 + 2, [0.03, 0.02, 0.015])


def dropped(points, target, analysis, contact, outputs, samples, heights, spread, **keys):
    study = thrown("wedge", target, analysis, contact, outputs, samples, heights, spread)
    study["model"]["bodies"]["a"]["shapes"]["s"] |= convex(points, **keys)
    return study


def brute_gaps(points, target, r):
    """A grid on each of the nearest triangles closes in on its least distance."""
    gaps, grid = [], np.mgrid[-1:1:7j, -1:1:7j].reshape(2, -1).T
    for pose in np.transpose([getattr(r, name) for name in AT]):
        faces = (Rotation.from_quat(np.roll(pose[3:], -1)).apply(points) + pose[:3])[ConvexHull(points).simplices]
        faces = faces[np.argsort(SOLIDS[target].distance(faces.mean(axis=1)))[:24]]
        best = np.full((len(faces), 1, 2), 0.5)
        for k in range(22):
            u, v = np.moveaxis(tried := np.clip(best + 0.5 * 0.65**k * grid, 0, 1), -1, 0)
            found = SOLIDS[target].distance(np.stack([1 - u, u * (1 - v), u * v], -1) @ faces)
            best = np.take_along_axis(tried, found.argmin(axis=1)[:, None, None], 1)
        gaps.append(found.min())
    return np.array(gaps)


@pytest.mark.parametrize("target", ["capsule", "pulley", "barrel"])
def test_the_gap_is_the_distance_that_brute_force_finds(tippe, target):
    outputs, at_once = AT | {"gap": {"final": "c.gap"}}, {"type": "timestep", "step": 1e-9, "duration": 1e-9}
    r = tippe.run(dropped(stone(200), target, at_once, {}, outputs, 8, (0.064, 0.07), 0.05))
    assert_allclose(r.gap, brute_gaps(stone(200), target, r), atol=5e-6)


def test_one_strikes_a_roller_elastically(tippe):
    outputs = {"kept": {"final": "energy.total"}, "peak": {"max": "c.force"}}
    study = dropped(
        stone(500), "cylinder", {"type": "penalty", "duration": 0.025}, SPRING, outputs, 8, (0.051, 0.052), 0.01
    )
    study["model"]["bodies"]["a"]["velocity"] = [0, 0, -1]
    study["model"]["bodies"]["b"]["shapes"]["s"] = SOLIDS["cylinder"].keys | {"axis": [0, 1, 0]}
    r = tippe.run(study)
    assert (r.peak > 0).all()
    assert_allclose(r.kept, 0.1, rtol=5e-4)


def test_one_falls_into_a_bore_and_stays_out_of_its_wall(tippe):
    outputs = AT | {"most": {"max": "energy.total"}, "first": {"initial": "energy.total"}}
    analysis = {"type": "timestep", "step": 1e-3, "duration": 0.25}
    study = dropped(stone(2000), "cup", analysis, {"friction": 0.1}, outputs, 4, (0.01, 0.02), 0.02)
    study["model"]["gravity"] = [0, 0, -G]
    r = tippe.run(study)
    assert (r.most <= r.first + 1e-9).all() and (r.at_z < 0).all()
    assert brute_gaps(stone(2000), "cup", r).min() > -2e-5


def test_a_face_of_many_corners_lies_on_a_flat_with_a_point_at_each(tippe):
    contact, analysis = {"stiffness": 1e6, "damping": 100}, {"type": "equilibrium"}
    study = dropped(
        prism(24, 0.01, 0.02), "cylinder", analysis, contact, {"z": {"final": "a.z"}}, 2, (0.035, 0.0351), 0.005
    )
    study["model"]["gravity"] = [0, 0, -G]
    study["model"]["bodies"]["a"]["prescribed"] = {"x": "px", "y": "py", "rotation": {"axis": [0, 0, 1], "angle": 0}}
    del study["model"]["bodies"]["a"]["orientation"]
    assert_allclose(0.035 - tippe.run(study).z, (0.2 * G / 24e6) ** (2 / 3), rtol=1e-6)
