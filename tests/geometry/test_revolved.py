"""Turned shapes: their mass, their gaps against brute force, and what is refused."""

import numpy as np
import pytest
from geometry.revolved import POSE, SOLIDS, Z, brute_gap, thrown, uniform
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

TURNED = ["cylinder", "rounded", "capsule", "cone", "barrel", "tube", "torus", "pulley"]
# Each kind of zone meets each kind of target in one of these.
PAIRS = [
    *zip(TURNED, ["cylinder", "tube", "pulley", "torus", "barrel", "cone", "race", "pulley"], strict=True),
    *zip(TURNED, ["cup", "wedge", "rounded-box", "socket", "funnel", "box", "plane", "sphere"], strict=True),
    ("point", "funnel"),
    ("sphere", "race"),
    ("egg", "pulley"),
    ("egg", "cup"),
    ("capsule", "drawn-wedge"),
    ("rounded-box", "socket"),
]
AT_ONCE = {"type": "penalty", "duration": 1e-12}


@pytest.mark.parametrize(("a", "b"), PAIRS)
def test_a_gap_is_the_distance_that_brute_force_finds(tippe, a, b):
    outputs = {"gap": {"initial": "c.gap"}} | {f"at_{k}": {"initial": f"a.{k}"} for k in POSE}
    study = thrown(a, b, AT_ONCE, {"stiffness": 1, "damping": 0}, outputs, 32, (-0.03, 0.07), 0.06)
    r = tippe.run(study, exits=(0, 3))
    apart = np.flatnonzero((r.status == 0) & (r.gap > 0))
    rows = apart[np.argsort(r.gap[apart])][:6]
    poses = np.array([getattr(r, f"at_{k}")[rows] for k in POSE]).T
    brute = brute_gap(SOLIDS[a], SOLIDS[b], poses[:, :3], poses[:, 3:])
    assert (brute > 0).sum() >= 4 and brute.min() > -1e-3
    assert_allclose(r.gap[rows][brute > 0], brute[brute > 0], atol=5e-6)


@pytest.mark.parametrize(("a", "b"), [("barrel", "barrel"), ("cylinder", "lens"), ("egg", "funnel"), ("tube", "torus")])
def test_a_gap_is_the_distance_from_afar_too(tippe, a, b):
    outputs = {"gap": {"initial": "c.gap"}} | {f"at_{k}": {"initial": f"a.{k}"} for k in POSE}
    study = thrown(a, b, AT_ONCE, {"stiffness": 1, "damping": 0}, outputs, 32, (-0.2, 0.2), 0.15)
    r = tippe.run(study, exits=(0, 3))
    rows = np.flatnonzero((r.status == 0) & (r.gap > 0))
    poses = np.array([getattr(r, f"at_{k}")[rows] for k in POSE]).T
    assert len(rows) > 20
    assert_allclose(r.gap[rows], brute_gap(SOLIDS[a], SOLIDS[b], poses[:, :3], poses[:, 3:]), atol=5e-6)


def test_a_crown_that_starts_in_the_wall_of_a_socket_is_seen_there(tippe):
    outputs = {"gap": {"initial": "c.gap"}}
    study = thrown("barrel", "socket", AT_ONCE, {"stiffness": 1, "damping": 0}, outputs, 64, (0.16, 0.25), 0.05)
    r = tippe.run(study, exits=(0, 3))
    assert ((r.status != 0) | (r.gap < 0)).all()


@pytest.mark.parametrize("a", ["sphere", "egg"])
def test_a_loaded_point_keeps_its_energy_as_it_passes_from_a_face_to_a_rounded_edge(tippe, a):
    outputs = {"most": {"max": "energy.total"}, "least": {"min": "energy.total"}, "vx": {"final": "a.vx"}}
    height = 0.015 + (0.02 if a == "sphere" else 0.012)
    study = thrown(a, "rounded-box", {"type": "penalty", "duration": 5e-4}, {"restitution": 1}, outputs, 8, (0, 1), 1)
    study["parameters"] = {"px": uniform(0.0197, 0.0199)}  # the face ends at 0.02, within the blow
    study["model"]["bodies"]["a"] |= {"position": ["px", 0, height], "velocity": [5, 0, -1]}
    del study["model"]["bodies"]["a"]["orientation"]
    r = tippe.run(study)
    assert (r.vx > 5.001).all()
    assert_allclose([r.most, r.least], 2.6, atol=1e-5)


@pytest.mark.parametrize(
    ("a", "b", "material"), [("tube", "cone", 0), ("cylinder", "box", 0), ("rounded", "torus", 1), ("egg", "torus", 1)]
)
def test_an_elastic_collision_at_any_attitude_keeps_its_energy(tippe, a, b, material):
    contact = {"restitution": 1} | ({} if material else {"stiffness": 1e9})
    outputs = {"kept": {"final": "energy.total"}, "peak": {"max": "c.force"}}
    study = thrown(a, b, {"type": "penalty", "duration": 0.1}, contact, outputs, 32, (0.075, 0.076), 0.02)
    study["model"]["bodies"]["a"]["velocity"] = [0, 0, -1]
    r = tippe.run(study)
    assert (r.peak > 0).all()
    assert_allclose(r.kept, 0.1, rtol=1e-4)


@pytest.mark.parametrize(("a", "b", "material"), [("tube", "cone", 0), ("capsule", "torus", 1)])
def test_a_collision_at_a_tip_or_a_jump_of_curvature_keeps_its_energy_or_fails(tippe, a, b, material):
    contact = {"restitution": 1} | ({} if material else {"stiffness": 1e9})
    outputs = {"kept": {"final": "energy.total"}}
    study = thrown(a, b, {"type": "penalty", "duration": 0.15}, contact, outputs, 256, (0.075, 0.076), 0.02)
    study["model"]["bodies"]["a"]["velocity"] = [0, 0, -1]
    r = tippe.run(study, exits=(0, 3))
    assert (r.status == 0).mean() > 0.9
    assert_allclose(r.kept[r.status == 0], 0.1, rtol=5e-4)


@pytest.mark.parametrize("analysis", [{"type": "rigid"}, {"type": "timestep", "step": 1e-3}], ids=["rigid", "timestep"])
def test_a_dropped_part_stays_out_of_a_cup_and_gains_nothing(tippe, analysis):
    outputs = {"most": {"max": "energy.total"}, "first": {"initial": "energy.total"}}
    study = thrown("barrel", "cup", analysis | {"duration": 0.3}, {"friction": 0.3}, outputs, 4, (0.035, 0.04), 0.03)
    study["model"]["gravity"] = [0, 0, -9.81]
    r = tippe.run(study | {"series": {"every": 0.05, "record": [f"a.{k}" for k in POSE]}})
    poses = np.stack([getattr(r, f"a_{k}").ravel() for k in POSE], -1)
    assert (r.most <= r.first * (1 + 1e-9)).all() and (r.a_z[:, -1] < 0).all()
    assert brute_gap(SOLIDS["barrel"], SOLIDS["cup"], poses[:, :3], poses[:, 3:], 8).min() > -2e-5


def test_an_ellipsoid_that_falls_into_a_hole_meets_its_edge_and_its_bore(tippe):
    analysis, outputs = (
        {"type": "timestep", "step": 1e-3, "duration": 0.4},
        {k + "_": {"final": f"a.{k}"} for k in POSE},
    )
    study = thrown("egg", "tube", analysis, {"friction": 0.3}, outputs, 16, (0.05, 0.055), 0.015)
    study["model"]["gravity"] = [0, 0, -9.81]
    r = tippe.run(study)
    poses = np.transpose([getattr(r, k + "_") for k in POSE])
    gaps = brute_gap(SOLIDS["egg"], SOLIDS["tube"], poses[:, :3], poses[:, 3:])
    assert gaps.min() > -2e-6 and np.median(gaps) < 2e-5


@pytest.mark.parametrize(("a", "b"), [("chip", "cup"), ("pill", "bowl"), ("die", "lens")])
def test_a_small_part_in_a_hollow_or_behind_a_wall_touches_nothing(tippe, a, b):
    outputs = {"gap": {"initial": "c.gap"}}
    r = tippe.run(thrown(a, b, AT_ONCE, {"stiffness": 1, "damping": 0}, outputs, 96, (-0.05, 0.03), 0.03), exits=(0, 3))
    axes = np.transpose([r.i, r.j, r.k]) / np.sqrt(r.i**2 + r.j**2 + r.k**2)[:, None]
    turns = np.c_[np.cos(r.turn / 2), np.sin(r.turn / 2)[:, None] * axes]
    is_clear = brute_gap(SOLIDS[a], SOLIDS[b], np.transpose([r.px, r.py, r.pz]), turns, 1) > 2e-3
    assert is_clear.sum() > 32 and (r.gap[is_clear] > 0).all()


def alone(shape, **body):
    return {
        "tippe": 1,
        "parameters": {"r": uniform(0.01, 0.02)},
        "sampling": {"samples": 4},
        "model": {"dimensions": 3, "bodies": {"a": {"density": 1, "shapes": {"s": {"axis": Z, **shape}}, **body}}},
        "analysis": {"type": "rigid", "duration": 1e-9},
        "outputs": {"moving": {"initial": "energy.kinetic"}} | {k: {"initial": f"a.{k}"} for k in ("lx", "lz", "x")},
    }


TORUS = [{"to": ["0.05 + r", 0], "through": [0.05, "-r"]}, {"to": ["0.05 - r", 0], "through": [0.05, "r"]}]
MASSES = {  # the volume; the inertia about the axis and across it, over that; and the height of the centre
    "cylinder": ({"radius": "r", "length": 0.1}, lambda r: (0.1 * np.pi * r**2, r**2 / 2, r**2 / 4 + 0.01 / 12, 0)),
    "sphere": (
        {"radius": "r", "length": "2 * r", "rounding": "r"},
        lambda r: (4 / 3 * np.pi * r**3, 0.4 * r**2, 0.4 * r**2, 0),
    ),
    "cone": (
        {"path": [[0, 0.1], ["r", 0], [0, 0]]},
        lambda r: (0.1 / 3 * np.pi * r**2, 0.3 * r**2, 0.15 * r**2 + 3 / 80 * 0.01, 0.025),
    ),
    "torus": (
        {"path": TORUS},
        lambda r: (0.1 * np.pi**2 * r**2, 0.0025 + 0.75 * r**2, 0.00125 + 0.625 * r**2, 0),
    ),
}


@pytest.mark.parametrize("name", MASSES)
def test_mass_follows_from_the_outline_however_it_is_turned(tippe, name):
    keys, closed_form = MASSES[name]
    turned = {"axis": [0, -1, 0], "orientation": {"axis": Z, "angle": "90 deg"}}  # so that its axis is x
    shape = {"type": "revolved" if "path" in keys else "cylinder", **keys, **turned}
    r = tippe.run(alone(shape, spin=[1, 0, 1], velocity=[0, 1, 0]))
    volume, about, across, height = closed_form(r.r)
    assert_allclose([r.lx, r.lz], [volume * about, volume * across], rtol=1e-10)
    assert_allclose(2 * r.moving, volume * (1 + about + across), rtol=1e-10)
    assert_allclose(r.x, height, atol=1e-14)


def test_a_drawing_gives_the_shape_that_its_path_does(tippe):
    entities = "0\nCIRCLE\n8\n0\n10\n50\n20\n0\n40\n10\n"
    (tippe.folder / "ring.dxf").write_text(f"0\nSECTION\n2\nENTITIES\n{entities}0\nENDSEC\n0\nEOF\n")
    r = tippe.run(alone({"type": "revolved", "file": "ring.dxf", "unit": "mm"}, spin=Z))
    volume, about, _, _ = MASSES["torus"][1](0.01)
    assert_allclose(r.lz, volume * about, rtol=1e-10)


def test_a_rounding_may_be_swept_from_none_but_a_corner_may_not_turn_over(tippe):
    study = alone({"type": "cylinder", "radius": 1, "length": 2, "rounding": "r"}, velocity=Z)
    del study["sampling"]
    r = tippe.run(study | {"parameters": {"r": {"values": [0, 1e-9, 0.5, 1 - 1e-6]}}})
    assert_allclose(2 * r.moving[[0, 1, 3]], np.pi * np.array([2, 2, 4 / 3]), rtol=1e-5)
    study["model"]["bodies"]["a"]["shapes"]["s"] = {
        "type": "revolved",
        "axis": Z,
        "path": [[0, 0], [1, 0], ["r", 1], [1, 2], [0, 2]],
    }
    r = tippe.run(study | {"parameters": {"r": {"values": [0.5, 1.5, 2]}}}, exits=3)
    assert list(r.status != 0) == [True, False, False]


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ({"type": "revolved", "path": [[-1, 0], [1, 0], [1, 1]]}, "crosses its axis"),
        (
            {"type": "revolved", "path": [[0.1, 0], [1, 0], [0.1, 2], {"to": [0.1, 0], "through": [-0.5, 1]}]},
            "its axis",
        ),
        ({"type": "revolved", "path": [[0, 0], [1, 1], [1, 0], [0, 2]]}, "crosses or touches itself"),
        ({"type": "revolved", "path": [[0, 0, 0], [1, 0, 0], [1, 0, 1]]}, "[r, z]"),
        ({"type": "revolved"}, "needs a 'path'"),
        ({"type": "revolved", "path": [[2 + np.cos(k / 7), np.sin(k / 7)] for k in range(43)]}, "the limit is 64"),
        ({"type": "cylinder", "radius": 1, "length": 1, "rounding": 0.6}, "half the length"),
        ({"type": "capsule", "radius": 1, "length": 1, "axis": [0, 0, 0]}, "must not be zero"),
    ],
)
def test_a_bad_shape_is_refused_with_its_cause(tippe, shape, message):
    assert message in tippe.call("check", tippe.study(alone(shape)), exits=2).stderr


def test_parts_that_start_in_each_other_fail_their_rows(tippe):
    study = thrown(
        "cylinder", "box", AT_ONCE, {"stiffness": 1, "damping": 0}, {"z": {"final": "a.z"}}, 8, (0, 0.01), 0.01
    )
    assert (tippe.run(study, exits=3).status != 0).all()


def test_an_edge_that_starts_through_a_part_is_found(tippe):
    outputs = {"force": {"initial": "c.force"}} | {f"at_{k}": {"initial": f"a.{k}"} for k in POSE}
    study = thrown("cylinder", "wedge", AT_ONCE, {"stiffness": 1, "damping": 0}, outputs, 400, (0, 0.05), 0.04)
    r = tippe.run(study, exits=3)
    poses = np.array([getattr(r, f"at_{k}")[(r.status == 0) & (r.force == 0)] for k in POSE]).T
    assert brute_gap(SOLIDS["cylinder"], SOLIDS["wedge"], poses[:, :3], poses[:, 3:], 2).min() > 0


@pytest.mark.parametrize("analysis", [{"type": "penalty"}, {"type": "timestep", "step": 1e-3}], ids=["penalty", "step"])
def test_a_crowd_finds_a_part_that_starts_within_another(tippe, analysis):
    pin = {"type": "cylinder", "radius": 0.002, "length": 0.004, "axis": Z}
    row = {"repeat": {"i": 12}, "density": 1000, "position": ["0.1 * $i", 0, "z"], "shapes": {"s": pin}}
    law = {"stiffness": 1e6, "damping": 0} if analysis["type"] == "penalty" else {}
    model = {
        "dimensions": 3,
        "bodies": {"pin$i": row, "b": {"fixed": True, "shapes": {"s": SOLIDS["box"].keys}}},
        "contacts": {"c": {"between": ["pin*", ["pin*", "b"]], **law}},
    }
    study = {"tippe": 1, "parameters": {"z": {"values": [0, 0.02]}}, "model": model}
    r = tippe.run(study | {"analysis": analysis | {"duration": 2e-3}, "outputs": {"f": {"final": "c.force"}}}, exits=3)
    assert list(r.status != 0) == [True, False]


def hull_in_socket(count, analysis, contact, outputs, **keys):
    points = np.random.default_rng(1).normal(size=(count, 3))
    points *= [0.03, 0.025, 0.02] / np.linalg.norm(points, axis=1)[:, None]
    study = thrown("wedge", "socket", analysis, contact, outputs, 4, (-0.1, -0.09), 0.02)
    study["model"]["bodies"]["a"]["shapes"]["s"] |= {"vertices": points.tolist(), **keys}
    study["model"]["bodies"]["a"]["velocity"] = [0, 0, -1]
    return points, study


@pytest.mark.parametrize("kind", ["penalty", "rigid", "timestep"])
def test_a_convex_of_many_faces_comes_to_lie_in_a_socket(tippe, kind):
    outputs = {"gap": {"final": "c.gap"}} | {f"at_{k}": {"final": f"a.{k}"} for k in POSE}
    analysis = {"type": kind, "duration": 0.2, **({"step": 1e-3} if kind == "timestep" else {})}
    law = {"stiffness": 1e10, "restitution": 0.1} if kind == "penalty" else {}
    points, study = hull_in_socket(2100, analysis, {"friction": 0.3, **law}, outputs)
    study["model"]["gravity"] = [0, 0, -9.81]
    r = tippe.run(study)
    turns = Rotation.from_quat(np.transpose([r.at_qx, r.at_qy, r.at_qz, r.at_qw])).as_matrix()
    placed = points @ turns.transpose(0, 2, 1) + np.transpose([r.at_x, r.at_y, r.at_z])[:, None]
    gaps = 0.15 - np.linalg.norm(placed, axis=-1).max(axis=-1)
    assert_allclose(r.gap, gaps, atol=2e-6)
    assert gaps.min() > -2e-6 and np.median(gaps) < 1e-4


def test_a_rounded_convex_of_many_faces_strikes_a_socket_elastically(tippe):
    outputs = {"kept": {"final": "energy.total"}, "peak": {"max": "c.force"}}
    _, study = hull_in_socket(20, {"type": "penalty", "duration": 0.05}, {"restitution": 1}, outputs, rounding=0.004)
    r = tippe.run(study | {"sampling": {"samples": 32, "seed": 1}})
    assert (r.peak > 0).all()
    assert_allclose(r.kept, 0.1, rtol=1e-5)


def test_a_convex_of_many_edges_that_varies_is_refused_beside_a_turned_shape(tippe):
    study = thrown("cylinder", "wedge", AT_ONCE, {"stiffness": 1, "damping": 0}, {"z": {"final": "a.z"}}, 1, (1, 2), 1)
    points = np.random.default_rng(1).normal(size=(30, 3))
    points /= np.linalg.norm(points, axis=1)[:, None]
    study["model"]["bodies"]["b"]["shapes"]["s"] |= {"vertices": points.tolist(), "rounding": "0.1 + 0.01 * i"}
    assert "may have 48" in tippe.call("check", tippe.study(study), exits=2).stderr
