"""Convex parts: their files, their mass, and their contact in each analysis."""

import numpy as np
import pytest
from geometry.hulls import (
    FLOOR,
    PARTS,
    SLAB,
    G,
    binary_stl,
    body,
    convex,
    core_of,
    cuboid,
    fixed,
    mass_of_hull,
    obj,
    prism,
    scene,
    text_stl,
    triangles,
    weighed,
)
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

TURN = Rotation.from_rotvec([0.3, -0.5, 0.7])
BRICK = TURN.apply(cuboid([40, 30, 20])) + [100, 50, -20]  # in mm
FILE = {"type": "convex", "file": "part", "unit": "mm"}


def assert_same_mass(found, known, tolerance):
    size = known[0] ** (1 / 3)
    for power, a, b in zip((3, 1, 5), found, known, strict=False):
        assert_allclose(a, b, rtol=0, atol=tolerance * size**power)


def test_a_hull_has_the_mass_of_its_tetrahedra(tippe):
    points = np.random.default_rng(1).normal(size=(40, 3))
    shape = convex(points, hull=True, at=[1, 2, 3], orientation={"axis": TURN.as_rotvec().tolist(), "angle": 1})
    turn = Rotation.from_rotvec(TURN.as_rotvec() / TURN.magnitude())
    assert_same_mass(weighed(tippe, {"s": shape}), mass_of_hull(turn.apply(points) + [1, 2, 3]), 1e-12)
    shape["vertices"][0][0] = "reach"
    *found, r = weighed(tippe, {"s": shape}, reach=(4, 5))
    points[0, 0] = r.reach[0]
    assert_same_mass(found, mass_of_hull(turn.apply(points) + [1, 2, 3]), 1e-12)


FORMS = {
    "binary": binary_stl(triangles(BRICK)),
    "text": text_stl(triangles(BRICK)),
    "short": text_stl(triangles(BRICK), "g").upper().replace(b"\n", b"\r\n"),
    "wide": text_stl(triangles(BRICK)).decode().replace(".", ",").encode("utf-16"),
    "obj": obj(triangles(BRICK)),
    "groups": obj(triangles(BRICK)[:5], triangles(BRICK)[5:], word="g"),
    "halves": obj(*(triangles(TURN.apply(cuboid([30, 30, 20], [x, 0, 0])) + [100, 50, -20]) for x in (-5, 5))),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_file_gives_the_part(tippe, form):
    (tippe.folder / "part").write_bytes(FORMS[form])
    assert_same_mass(weighed(tippe, {"s": FILE}), mass_of_hull(BRICK / 1000), 1e-4)


def test_a_file_is_stored_and_its_rounded_faces_are_whole(tippe):
    """The face that the brick lies on is two triangles, which are in one plane only to single precision."""
    (tippe.folder / "part").write_bytes(FORMS["binary"])
    turn = {"axis": TURN.as_rotvec().tolist(), "angle": -TURN.magnitude()}
    part = body({**FILE, "orientation": turn}, position=[0, 0, 0.0101 - TURN.inv().apply([0.1, 0.05, -0.02])[2]])
    outputs = {"points": {"final": "c.points"}, "load": {"final": "c.force"}}
    analysis = {"type": "penalty", "duration": 0.1}
    bodies = {"part": part, "bar": fixed({"type": "box", "size": [1, 0.02, 0.2], "at": [0, 0, -0.1]})}
    bodies["bar"]["position"] = [0, TURN.inv().apply([0.1, 0.05, -0.02])[1], 0]
    r = tippe.run(scene(bodies, {"stiffness": 1e7, "restitution": 0.2}, analysis, outputs, G))
    assert r.points == 4
    assert_allclose(r.load, 2000 * 24e-6 * G, rtol=1e-3)
    (tippe.folder / "part").unlink()
    tippe.call("replay", "out.h5", "--sample", 0, "-o", "row.h5")
    tippe.call("report", "row.h5", "-o", "row.html")
    assert (tippe.folder / "row.html").read_text().count('class="solid') >= 12


def dented(depth):
    faces = triangles(cuboid([40, 40, 40]))
    top = cuboid([40, 40, 40])[[4, 5, 7, 6]]
    return [*faces[(faces[:, :, 2] < 0).any(axis=1)], *([top[k], top[k - 1], [3, 2, 20 - depth]] for k in range(4))]


def angle_bar():
    """Each of its vertices is on its hull."""
    outline = np.array([[0, 0], [40, 0], [40, 10], [10, 10], [10, 40], [0, 40]])
    low, high = (np.column_stack([outline, np.full(6, z)]) for z in (0, 100))
    walls = [t for k in range(6) for t in ([low[k - 1], low[k], high[k]], [low[k - 1], high[k], high[k - 1]])]
    return [*walls, *([end[0], end[k], end[k + 1]] for end in (low, high) for k in range(1, 5))]


BAD = [
    (binary_stl(dented(0.05)), FILE, "not convex: its deepest dent is 0.05 mm, near [3, 2, 19.95]"),
    (text_stl(angle_bar()), FILE, "its deepest dent is 10 mm"),
    (obj(triangles(BRICK), dented(2)), FILE, "the object 'piece1' in"),
    (FORMS["binary"][:-60], FILE, "is cut short: as a binary STL it states 12 triangles, and holds 10"),
    (FORMS["text"][:-20], FILE, "cut short"),
    (obj(triangles(BRICK)[:-1]), FILE, "is not closed"),
    (binary_stl(triangles(BRICK)[:1]), FILE, "is flat"),
    (
        binary_stl(TURN.apply(triangles(cuboid([9, 9, 1])).reshape(-1, 3) * [1, 1, 0]).reshape(-1, 9)),
        FILE,
        "flat",
    ),
    (binary_stl([[np.nan] * 9]), FILE, "three finite numbers"),
    (binary_stl(np.zeros((50001, 9))), FILE, "limit of 50000 triangles"),
    (b"v 0 0 0\nf 1 2 3\n", FILE, "part:2: shape 'a.s': a face names the vertex '2', and 1 come before it"),
    (b"ISO-10303-21;\n", FILE, "has no faces; it must be an STL or an OBJ"),
    (FORMS["binary"], {"type": "convex", "file": "part"}, "has no units, so it needs 'unit'"),
    (b"", {"type": "convex"}, "needs either 'vertices' or a 'file'"),
    (b"", convex(cuboid([1, 1, 0])), "is flat"),
    (b"", convex(cuboid([1, 1, 1])[:3]), "from 4 to 10000 vertices"),
]


@pytest.mark.parametrize(("content", "shape", "message"), BAD, ids=range(len(BAD)))
def test_bad_parts_are_refused(tippe, content, shape, message):
    (tippe.folder / "part").write_bytes(content)
    study = scene({"a": body(shape)}, {}, {"type": "rigid", "duration": 1}, {"x": {"final": "a.x"}})
    assert message in tippe.call("check", tippe.study(study), exits=2).stderr


def test_a_hull_takes_the_place_of_dents_only_if_it_is_asked_for(tippe):
    (tippe.folder / "part").write_bytes(binary_stl(dented(5)))
    assert_allclose(weighed(tippe, {"s": {**FILE, "hull": True}})[0], 0.04**3)
    inner = convex([*cuboid([1, 1, 1]), [0, 0, 0.25]])
    study = scene({"a": body(inner)}, {}, {"type": "rigid", "duration": 1}, {"x": {"final": "a.x"}})
    assert "by up to 0.25 m, and are left out" in tippe.call("check", tippe.study(study)).stderr


ANALYSES = {
    "penalty": ({"type": "penalty", "duration": 0.15}, {"stiffness": 1e7, "restitution": 0.1}),
    "rigid": ({"type": "rigid", "duration": 0.15}, {}),
    "timestep": ({"type": "timestep", "duration": 0.15, "step": 1e-3}, {}),
}


@pytest.mark.parametrize("ground", [FLOOR, SLAB], ids=["plane", "box"])
@pytest.mark.parametrize("kind", ANALYSES)
def test_a_prism_of_many_corners_lands_on_its_end(tippe, kind, ground):
    analysis, law = ANALYSES[kind]
    points = prism(12, 0.03, 0.02)
    part = body(convex(points), position=[0, 0, 0.011], orientation={"axis": [1, "p", 0], "angle": 0.02})
    outputs = {"z": {"final": "part.z"}, "load": {"final": "c.force"}}
    r = tippe.run(
        scene({"part": part, "ground": fixed(ground)}, {**law, "friction": 0.4}, analysis, outputs, G, 2, p=(0, 1))
    )
    weight = 2000 * mass_of_hull(points)[0] * G
    assert_allclose(r.load, weight, rtol=1e-3)
    assert_allclose(r.z, 0.01 - (weight / 12 / law.get("stiffness", np.inf)) ** (2 / 3), atol=1e-7)


@pytest.mark.parametrize("ground", [FLOOR, SLAB], ids=["plane", "box"])
@pytest.mark.parametrize(("name", "kind"), [("fine", "timestep"), ("fine", "rigid"), ("rounded_hull", "rigid")])
def test_a_tumbling_part_stays_on_top_of_the_ground(tippe, name, kind, ground):
    part = {"mass": 1, "inertia": 1e-3, "position": [0, 0, 0.06], "orientation": ["p", "q", 0.3, 0.5]}
    part["shapes"] = {"s": PARTS[name]}
    outputs = {x: {"final": f"part.{x}"} for x in ("z", "qx", "qy", "qz", "qw")}
    analysis = {**ANALYSES[kind][0], "duration": 0.4}
    bodies = {"part": part, "ground": fixed(ground)}
    r = tippe.run(scene(bodies, {"friction": 0.5}, analysis, outputs, G, 4, p=(-1, 1), q=(-1, 1)))
    furthest, rounding = core_of(PARTS[name])
    ups = Rotation.from_quat(np.transpose([r.qx, r.qy, r.qz, r.qw])).inv().apply([0, 0, 1])
    gaps = r.z + [furthest(-up) @ up for up in ups] - rounding
    assert gaps.min() > -1e-6
    assert np.median(gaps) < 1e-6


def test_the_objects_of_a_file_are_one_solid(tippe):
    """A ball rolls over the seam of two halves, and stops in the corner that a third makes."""
    pieces = [cuboid([50, 40, 10], [x, 0, -5]) for x in (0, 50)] + [cuboid([10, 40, 30], [70, 0, 10])]
    (tippe.folder / "part").write_bytes(obj(*map(triangles, pieces)))
    ball = body({"type": "sphere", "radius": 0.005}, position=[0, 0, 0.005], velocity=[1, 0, 0])
    outputs = {"x": {"final": "ball.x"}, "hop": {"max": "abs(ball.vz)"}}
    r = tippe.run(scene({"ball": ball, "part": fixed(FILE)}, {}, ANALYSES["rigid"][0], outputs, G))
    assert_allclose(r.x, 0.06, atol=1e-8)
    assert r.hop < 1e-8
