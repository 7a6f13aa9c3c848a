"""Mass from `density`, against closed forms, counted cells and quadrature."""

import re

import numpy as np
import pytest
from geometry.revolved import SOLIDS
from numpy.testing import assert_allclose
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation
from scipy.stats import qmc

DENSITY = 700.0


def study(n, bodies, outputs, samples=1, duration=1e-3, **model):
    return {
        "tippe": 1,
        "parameters": {"p": {"distribution": "uniform", "min": 0.5, "max": 1.5}},
        "sampling": {"samples": samples},
        "model": {"dimensions": n, "bodies": bodies, **model},
        "analysis": {"type": "penalty", "duration": duration, "tolerance": 1e-10},
        "outputs": outputs,
    }


def solid(shapes, **keys):
    return {"density": DENSITY, "shapes": {f"s{k}": shape for k, shape in enumerate(shapes)}, **keys}


def weigh(tippe, n, shapes, samples=1, exits=0):
    """Each row's mass, centre and inertia, as copies of the body show them when they are pushed and spun."""
    bodies = {f"b{k}": solid(shapes, spin=np.eye(3)[k].tolist()) for k in range(3)} if n == 3 else {"b0": solid(shapes)}
    forces = {"push": {"type": "force", "body": "b0", "value": [1, 0, 0][:n]}}
    signals = {"mass": "1 / b0.ax"} | {f"c{k}": f"b0.{'xyz'[k]}" for k in range(n)}
    if n == 2:
        forces["twist"] = {"type": "torque", "body": "b0", "value": 1}
        signals["i0"] = "1 / b0.alpha"
    else:
        signals |= {f"i{k}": f"b{k // 3}.l{'xyz'[k % 3]}" for k in range(9)}
    outputs = {name: {"initial": signal} for name, signal in signals.items()}
    r = tippe.run(study(n, bodies, outputs, samples, duration=1e-9, forces=forces), exits=exits)
    r.centre = np.transpose([getattr(r, f"c{k}") for k in range(n)])
    r.inertia = np.transpose([getattr(r, f"i{k}") for k in range(1 if n == 2 else 9)])
    return r


def check(r, row, points, volumes, tolerance, spread=0):
    """Against elements at `points`, whose own second moments add up to `spread`."""
    centre = volumes @ points / volumes.sum()
    second = DENSITY * ((points - centre).T * volumes @ (points - centre) + spread)
    inertia = np.trace(second) if len(centre) == 2 else np.trace(second) * np.eye(3) - second
    assert_allclose(r.mass[row], DENSITY * volumes.sum(), rtol=tolerance)
    assert_allclose(r.centre[row], centre, rtol=0, atol=tolerance * np.ptp(points))
    assert_allclose(r.inertia[row], np.ravel(inertia), rtol=0, atol=tolerance * np.trace(second))


def test_single_shapes_follow_their_random_dimensions(tippe):
    r = weigh(tippe, 2, [{"type": "circle", "radius": "p", "width": 0.1, "at": [1e6, "p"]}], 5)
    assert_allclose(r.mass, DENSITY * 0.1 * np.pi * r.p**2, rtol=1e-14)
    assert_allclose(r.inertia[:, 0], r.mass * r.p**2 / 2, rtol=1e-14)
    assert_allclose(r.centre[:, 1], r.p, rtol=1e-15)
    r = weigh(tippe, 2, [{"type": "polygon", "vertices": [[0, 0], [0, 2], ["p", 0]], "width": "p"}], 5)
    assert_allclose(r.mass, DENSITY * r.p**2, rtol=1e-14)
    assert_allclose(r.inertia[:, 0], r.mass * (r.p**2 + 4) / 18, rtol=1e-14)
    assert_allclose(r.centre, np.transpose([r.p / 3, np.full(5, 2 / 3)]), rtol=1e-14)
    r = weigh(tippe, 3, [{"type": "sphere", "radius": "p"}], 5)
    assert_allclose(r.mass, DENSITY * 4 / 3 * np.pi * r.p**3, rtol=1e-14)
    assert_allclose(r.inertia, np.outer(0.4 * r.mass * r.p**2, np.eye(3)), rtol=1e-14)
    r = weigh(tippe, 3, [{"type": "box", "size": [1, 2, 3], "orientation": {"axis": [2, 1, 2], "angle": "p"}}], 5)
    for p, inertia in zip(r.p, r.inertia, strict=True):
        turn = Rotation.from_rotvec(p * np.array([2, 1, 2]) / 3).as_matrix()
        assert_allclose(inertia, (DENSITY / 2 * turn * [13, 10, 5] @ turn.T).ravel(), atol=1e-10)


@pytest.mark.parametrize("n", [2, 3])
def test_two_balls_share_their_lens_once(tippe, n):
    """From one inside the other, to apart."""
    kind = {"type": "circle", "width": 1} if n == 2 else {"type": "sphere"}
    r = weigh(tippe, n, [kind | {"radius": 1}, kind | {"radius": 0.5, "at": [0, "2 * p - 1", 0][:n]}], 40)
    a, b, d = 1, 0.5, np.clip(2 * r.p - 1, 0.5, 1.5)
    if n == 2:
        s, t = (np.arccos(np.clip((d**2 + u**2 - v**2) / (2 * d * u), -1, 1)) for u, v in ((a, b), (b, a)))
        volume = a**2 * (np.pi - s + np.sin(2 * s) / 2) + b**2 * (np.pi - t + np.sin(2 * t) / 2)
    else:
        lens = np.pi * (a + b - d) ** 2 * (d**2 + 2 * d * (a + b) - 3 * (a - b) ** 2) / (12 * d)
        volume = 4 / 3 * np.pi * (a**3 + b**3) - lens
    assert_allclose(r.mass, DENSITY * volume, rtol=1e-13)


def test_shapes_that_coincide_or_touch_from_inside(tippe):
    disc = {"type": "circle", "radius": "p", "width": 1, "at": [0.3, 0]}
    assert_allclose(
        (r := weigh(tippe, 2, [disc, disc, disc | {"at": ["0.1 + 0.2", 0]}], 9)).mass, DENSITY * np.pi * r.p**2
    )
    square = {"type": "box", "size": ["2 * p", "2 * p"], "width": 1, "at": [0.3, 0], "angle": "p"}
    assert_allclose((r := weigh(tippe, 2, [disc, square], 9)).mass, DENSITY * 4 * r.p**2, rtol=1e-12)
    corners = [[-1, -1], [0.1, -1], [1, -1], [1, 0.3], [1, 1], [-1, 1]]
    padded = {"type": "polygon", "vertices": corners, "width": 1, "at": [0.3, 0], "angle": "p"}
    assert_allclose(weigh(tippe, 2, [padded, square | {"size": [2, 2]}, padded], 9).mass, DENSITY * 4, rtol=1e-12)
    ball = {"type": "sphere", "radius": "p"}
    assert_allclose((r := weigh(tippe, 3, [ball] * 3, 9)).mass, DENSITY * 4 / 3 * np.pi * r.p**3, rtol=1e-13)


def turn_matrix(n, angle, axis=(1, 2, 2)):
    axis = np.array([0, 0, 1]) if n == 2 else np.array(axis) / np.linalg.norm(axis)
    return Rotation.from_rotvec(angle * axis).as_matrix()[:n, :n]


@pytest.mark.parametrize("nudge", [0, 1e-15, 1e-12, 1e-8])
@pytest.mark.parametrize("n", [2, 3])
def test_flush_boxes_weigh_as_their_cells(tippe, n, nudge):
    """Boxes on a lattice share faces, edges and corners. Each is off by rounding, or by a little more."""
    rng = np.random.default_rng(n)
    for trial in range(3):
        tilt, shapes, cells = 0.7 * trial, [], np.zeros((3,) * n)
        turn = turn_matrix(n, tilt)
        for _ in range(5):
            low = rng.integers(0, 3, n)
            high, width = rng.integers(low + 1, 4), int(rng.integers(1, 3)) if n == 2 else 1
            block = cells[tuple(map(slice, low, high))]
            block[...] = np.maximum(block, width)
            angle = tilt + nudge * rng.normal()
            pose = {"angle": angle + np.pi * rng.integers(3), "width": width}
            if n == 3:
                pose = {"orientation": {"axis": [1, 2, 2], "angle": angle}}
            at = turn @ (0.05 * (low + high))
            shapes.append({"type": "box", "size": (0.1 * (high - low)).tolist(), "at": at.tolist(), **pose})
        points = (np.indices(cells.shape).reshape(n, -1).T + 0.5) * 0.1 @ turn.T
        volumes = cells.ravel() * 0.1**n
        check(weigh(tippe, n, shapes), 0, points, volumes, 1e-12 + 20 * nudge, volumes.sum() * 0.01 / 12 * np.eye(n))


def chords(shape, starts):
    """Where the lines through `starts`, along the last axis, enter and leave a shape."""
    n = starts.shape[1]
    local = starts - shape["at"]
    if "radius" in shape:
        half = np.sqrt(np.maximum(shape["radius"] ** 2 - (local[:, :-1] ** 2).sum(axis=1), 0))
        return -local[:, -1] - half, -local[:, -1] + half
    corners = shape.get("vertices") or (np.indices((2,) * n).reshape(n, -1).T - 0.5) * shape["size"]
    turn = turn_matrix(n, shape["angle"]) if n == 2 else turn_matrix(n, **shape["orientation"])
    planes = ConvexHull(corners @ turn.T).equations
    t = -(local @ planes[:, :n].T + planes[:, n]) / planes[:, n - 1]
    return t[:, planes[:, n - 1] < 0].max(axis=1), t[:, planes[:, n - 1] > 0].min(axis=1)


def check_by_quadrature(r, row, n, shapes, tolerance):
    """Exact along each of many lines through a cube of side 5."""
    starts = np.pad(5 * qmc.Sobol(n - 1, seed=1).random_base2(16) - 2.5, ((0, 0), (0, 1)))
    low, high = np.clip(np.transpose([chords(shape, starts) for shape in shapes], (1, 2, 0)), -9, 9)
    cuts = np.sort(np.hstack([low, high]))
    middle, length = (cuts[:, 1:] + cuts[:, :-1]) / 2, np.diff(cuts)
    inside = (low[:, None] < middle[..., None]) & (middle[..., None] < high[:, None])
    volumes = length * (inside * [shape.get("width", 1) for shape in shapes]).max(axis=2) * 5 ** (n - 1) / len(starts)
    points = (starts[:, None] + middle[..., None] * np.eye(n)[-1])[volumes > 0]
    spread = np.diag(np.eye(n)[-1]) * (volumes * length**2 / 12).sum()
    check(r, row, points, volumes[volumes > 0], tolerance, spread)


def heap(n, seed, p):
    """Shapes that overlap anyhow, some of whose numbers are `p`."""
    rng, shapes = np.random.default_rng(seed), []
    for k in range(5 if n == 2 else 3):
        shape = {"type": "box", "size": rng.uniform(0.5, 2, n).tolist(), "at": rng.uniform(-0.6, 0.6, n).tolist()}
        if n == 3:
            shapes.append(
                shape | {"orientation": {"axis": rng.normal(size=3).tolist(), "angle": p if k % 2 else k + 1}}
            )
            continue
        if k % 3 == 0:
            shape = {"type": "circle", "radius": p if k else 0.7, "at": shape["at"]}
        elif k % 3 == 1:
            corners = [[np.cos(a), 0.8 * np.sin(a)] for a in np.sort(rng.uniform(0, 2 * np.pi, 6))]
            shape = {"type": "polygon", "vertices": corners, "at": shape["at"]}
        shapes.append(shape | {"width": p if k == 2 else int(rng.integers(1, 3))} | ({"angle": p} if k % 3 else {}))
    return shapes


@pytest.mark.parametrize(("n", "seed", "tolerance"), [(2, 1, 1e-6), (2, 2, 1e-6), (2, 3, 1e-6), (3, 1, 5e-4)])
def test_a_random_heap_against_quadrature(tippe, n, seed, tolerance):
    r = weigh(tippe, n, heap(n, seed, "p"), 2)
    for row, p in enumerate(r.p):
        check_by_quadrature(r, row, n, heap(n, seed, p), tolerance)


def test_a_ring_of_many_boxes_with_a_random_radius(tippe):
    """The boxes' outer faces make a regular polygon, and so do their inner ones."""
    count, thickness = 24, 0.1
    length = f"2 * (p + {thickness}) * tan(pi / {count})"
    ring = [
        {
            "type": "box",
            "size": [thickness, length, 0.3],
            "at": [f"(p + {thickness / 2}) * {f}(2 * pi * {k} / {count})" for f in ("cos", "sin")] + [0],
            "orientation": {"axis": [0, 0, 1], "angle": f"2 * pi * {k} / {count}"},
        }
        for k in range(count)
    ]
    r = weigh(tippe, 3, ring, 40)
    slope = np.tan(np.pi / count)
    assert_allclose(r.mass, DENSITY * 0.3 * count * slope * ((r.p + thickness) ** 2 - r.p**2), rtol=1e-12)
    polar = count * slope * (3 + slope**2) / 6 * ((r.p + thickness) ** 4 - r.p**4)
    assert_allclose(r.inertia[:, 8], DENSITY * 0.3 * polar, rtol=1e-12)
    assert_allclose(r.centre, 0, atol=1e-12)


def test_too_many_overlaps_are_refused(tippe):
    fan = [{"type": "box", "size": [1, 2, 3], "orientation": {"axis": [1, 2, k], "angle": k}} for k in range(300)]
    path = tippe.study(study(3, {"a": solid(fan)}, {"x": {"final": "a.x"}}))
    assert "passes the limit" in tippe.call("check", path, exits=2).stderr


def test_a_chain_of_spheres_and_a_dome_against_quadrature(tippe):
    chain = [{"type": "sphere", "radius": 0.5 + k / 20, "at": [0.2 * k - 1, 0.1 * k, 0.15 * k]} for k in range(4)]
    check_by_quadrature(weigh(tippe, 3, chain), 0, 3, chain, 5e-4)
    turn = {"axis": [1, 2, 2], "angle": 0.5}
    domed = [{"type": "box", "size": [2, 2, 1.5], "at": [0, 0, 0], "orientation": turn}]
    for at in ([0.2, 0.1, 0.6], [0.3, 0.1, 1.4], [0, 0, -0.1]):
        domed.append({"type": "sphere", "radius": 0.55, "at": (turn_matrix(3, **turn) @ at).tolist()})
    check_by_quadrature(weigh(tippe, 3, domed), 0, 3, domed, 5e-4)


ROD = {"type": "box", "size": [1, 0.1], "at": [0.5, 0], "width": 0.01}
ROD_MASS = DENSITY * 1e-3


def test_position_and_points_are_in_the_frame_of_the_shapes(tippe):
    bodies = {"rod": solid([ROD], position=[1, 2], angle="p", velocity=[3, 0], spin=2), "wall": {"fixed": True}}
    forces = {
        "end": {"type": "force", "body": "rod", "value": ["-sin(p)", "cos(p)"], "at": [0, 0]},
        "middle": {"type": "force", "body": "rod", "value": [5, 0]},
        "tie": {"type": "spring", "between": ["wall", "rod"], "at": [[1, 2], [1, 0]], "stiffness": 1},
    }
    signals = {"x": "rod.x", "y": "rod.s0.y", "vx": "rod.vx", "alpha": "rod.alpha", "length": "tie.length"}
    r = tippe.run(study(2, bodies, {name: {"initial": s} for name, s in signals.items()}, 4, forces=forces))
    assert_allclose([r.x, r.y], [1 + 0.5 * np.cos(r.p), 2 + 0.5 * np.sin(r.p)], rtol=1e-14)
    assert_allclose(r.alpha, -0.5 / (ROD_MASS * 1.01 / 12), rtol=1e-12)
    assert_allclose(r.vx, 3)
    assert_allclose(r.length, 1)


def test_a_hinged_rod_falls_as_a_compound_pendulum(tippe):
    joints = {"pin": {"type": "revolute", "between": ["rod", "wall"], "at": [0, 0]}}
    bodies = {"rod": solid([ROD]), "wall": {"fixed": True}}
    r = tippe.run(study(2, bodies, {"w": {"min": "rod.spin"}}, duration=0.7, joints=joints, gravity=[0, -9.81]))
    assert_allclose(r.w, -np.sqrt(9.81 / (1.01 / 12 + 0.25)), rtol=1e-6)


@pytest.mark.parametrize("n", [2, 3])
def test_a_prescribed_rotor_turns_about_its_frame_and_shakes_its_shaft(tippe, n):
    rotor = solid([ROD], prescribed={"x": 1, "angle": "p + 3 * t", "y": 0})
    if n == 3:
        turning = {"x": 1, "y": 0, "z": 0, "rotation": {"axis": [0, 0, 1], "angle": "3 * t"}}
        rod = {"type": "box", "size": [1, 0.1, 0.01], "at": [0.5, 0, 0]}
        rotor = solid([rod], prescribed=turning, orientation={"axis": [0, 0, 1], "angle": "p"})
    r = tippe.run(study(n, {"a": rotor}, {"x": {"final": "a.x"}, "f": {"final": "a.drive_fy"}}, 4, duration=0.2))
    assert_allclose(r.x, 1 + 0.5 * np.cos(r.p + 0.6), rtol=1e-12)
    assert_allclose(r.f, -ROD_MASS * 9 * 0.5 * np.sin(r.p + 0.6), rtol=1e-12)


def test_check_prints_what_it_found(tippe):
    box = {"type": "box", "size": [1, 2, 3], "at": [4, 0, 5]}
    text = tippe.call("check", tippe.study(study(3, {"a": solid([box])}, {"x": {"final": "a.x"}}))).stdout
    assert re.search(r"a +4200 +\[4, 0, 5\] +\[4550, 0, 0\]\n +\[0, 3500, 0\]\n +\[0, 0, 1750\]", text), text


def spheres(*places):
    return [{"type": "sphere", "radius": 1, "at": at} for at in places]


@pytest.mark.parametrize(
    ("n", "body", "message"),
    [
        (2, solid([ROD], mass=1), "remove 'mass', or 'density'"),
        (2, solid([ROD], inertia=1), "remove 'inertia', or 'density'"),
        (2, {"density": 1}, "no 'shapes' to fill"),
        (2, solid([ROD], density=-1), "density must be positive"),
        (2, solid([{"type": "circle", "radius": 1}]), "the circle 'a.s0' needs a 'width'"),
        (2, solid([ROD, {"type": "point"}]), "the point 'a.s1' has no volume"),
        (2, solid([{"type": "ring", "radius": 1, "width": 1}]), "the ring 'a.s0' has no end"),
        (2, solid([ROD], prescribed={"x": 0}), "hold it with a joint"),
        (3, solid([{"type": "sphere", "radius": 1e-200}]), "must come out finite and positive"),
    ],
)
def test_what_cannot_be_weighed_is_refused(tippe, n, body, message):
    assert message in tippe.call("check", tippe.study(study(n, {"a": body}, {"x": {"final": "a.x"}})), exits=2).stderr


@pytest.mark.parametrize(("at", "share"), [([1, 1, 0], 3 / 4), ([1, 1, 1], 7 / 8)])
def test_a_sphere_on_the_edge_or_corner_of_a_box(tippe, at, share):
    r = weigh(tippe, 3, [{"type": "sphere", "radius": "p / 2", "at": at}, {"type": "box", "size": [2, 2, 2]}], 3)
    assert_allclose(r.mass, DENSITY * (8 + share * np.pi / 6 * r.p**3), rtol=1e-9)


def test_spheres_that_overlap_anyhow_against_quadrature(tippe):
    bar = {"type": "box", "size": [3, 0.4, 0.3], "at": [0.3, 0.1, 0], "orientation": {"axis": [0, 1, 2], "angle": 0.2}}
    shapes = [*spheres([0, 0, 0], [1, 0, 0], [0, 1, 0], [0.3, 0.4, 0.8]), bar]
    check_by_quadrature(weigh(tippe, 3, shapes), 0, 3, shapes, 5e-4)


def rod(radius, length, axis, at=(0, 0, 0), kind="cylinder"):
    return {"type": kind, "radius": radius, "length": length, "axis": axis, "at": list(at)}


X, Y, Z = np.eye(3).tolist()
CUBE = {"type": "box", "size": [2, 2, 2]}
RING = {"type": "revolved", "axis": Z, "path": [{"to": [4, 0], "through": [3, -1]}, {"to": [2, 0], "through": [3, 1]}]}
CORNERS = [[f"{x} + 0 * p", y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
VOLUMES = {
    "Steinmetz's two": ([rod("p", 4, X), rod("p", 4, Y)], lambda p: 8 * np.pi * p**2 - 16 / 3 * p**3),
    "Steinmetz's three": (
        [rod("p", 4, axis) for axis in (X, Y, Z)],
        lambda p: 12 * np.pi * p**2 - 8 * np.sqrt(2) * p**3,
    ),
    "Viviani's": (
        [{"type": "sphere", "radius": "2 * p"}, rod("p", 8, Z, ["p", 0, 0])],
        lambda p: 8 * np.pi * p**2 + (16 / 3 * np.pi + 64 / 9) * p**3,
    ),
    "shaft": ([rod("p", 2, Z), rod(1, 2, Z, [0, 0, 1])], lambda p: np.pi * (p**2 + 1 + np.maximum(p, 1) ** 2)),
    "slanted pin": (
        [CUBE, rod("p / 4", 6, [0.28, 0, 0.96])],
        lambda p: 8 + np.pi * p**2 / 16 * (6 - 2 / 0.96),
    ),
    "flush": ([CUBE, rod("p / 2", 2, Y, [0, 2, 0])], lambda p: 8 + np.pi * p**2 / 2),
    "ball end": (
        [rod("p", 2, X, kind="capsule"), {"type": "sphere", "radius": "1.25 * p", "at": [1, 0, 0]}],
        lambda p: 2 * np.pi * p**2 + np.pi * p**3 * (2 / 3 + 4 / 3 * 1.25**3 - 0.75 - 0.25 * (3.75 - 0.5) / 3),
    ),
    "sunk ellipsoid": (
        [CUBE, {"type": "ellipsoid", "radii": ["p / 2", 0.3, 0.9], "at": [1, 0, 0]}],
        lambda p: 8 + 2 / 3 * np.pi * 0.135 * p,
    ),
    "half a torus": (
        [RING, {"type": "box", "size": [10, 10, 10], "at": [5, 0, 0], "orientation": {"axis": X, "angle": "p"}}],
        lambda p: 1000 + 3 * np.pi**2 + 0 * p,
    ),
    "rounded twins": (
        [CUBE | {"rounding": "p / 2"}, {"type": "convex", "vertices": CORNERS, "rounding": "p / 2", "at": [0.3, 0, 0]}],
        lambda p: (2.3 - p) * (4 - (1 - np.pi / 4) * p**2) + p * (2 - p) ** 2 + np.pi * p**2 * ((2 - p) / 2 + p / 6),
    ),
}


@pytest.mark.parametrize("name", VOLUMES)
def test_curved_shapes_that_overlap_have_the_volume_of_their_closed_form(tippe, name):
    shapes, volume = VOLUMES[name]
    forces = {"push": {"type": "force", "body": "a", "value": X}}
    r = tippe.run(study(3, {"a": solid(shapes)}, {"mass": {"initial": "1 / a.ax"}}, 2, 1e-9, forces=forces))
    assert_allclose(r.mass, DENSITY * volume(r.p), rtol=1e-6)


def test_a_shaft_of_overlapping_parts_has_the_inertia_of_its_one_outline(tippe):
    axis = np.array([2, 1, 2]) / 3
    parts = [rod(1, 2, axis.tolist(), axis.tolist()), rod("p / 2", 4, (-axis).tolist(), (3 * axis).tolist())]
    path = [[0, 0], [1, 0], [1, 2], ["p / 2", 2], ["p / 2", 5], [0, 5]]
    found, whole = (weigh(tippe, 3, s, 3) for s in (parts, [{"type": "revolved", "axis": axis.tolist(), "path": path}]))
    assert_allclose(found.centre, whole.centre, rtol=1e-9)
    assert_allclose(found.inertia, whole.inertia, rtol=1e-9)


@pytest.mark.parametrize("names", ["torus wedge", "pulley rounded-box", "tube cone sphere"])
def test_a_heap_of_curved_shapes_against_counted_points(tippe, names):
    rng, shapes, inside = np.random.default_rng(len(names)), [], False
    points = 0.1 * qmc.Sobol(3, seed=1).random_base2(17) - 0.05
    for name in names.split():
        at, turn = rng.uniform(-0.004, 0.004, 3), {"axis": rng.normal(size=3).tolist(), "angle": rng.uniform(0, 3)}
        shapes.append(SOLIDS[name].keys | {"at": at.tolist()} | ({} if name == "sphere" else {"orientation": turn}))
        inside |= SOLIDS[name].distance((points - at) @ turn_matrix(3, **turn)) < 0
    check(weigh(tippe, 3, shapes), 0, points[inside], np.full(inside.sum(), 0.1**3 / len(points)), 4e-3)
