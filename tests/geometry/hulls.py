"""Convex parts for the tests: their points, files and studies."""

import struct

import numpy as np
from scipy.optimize import nnls
from scipy.spatial import ConvexHull, HalfspaceIntersection
from scipy.spatial.transform import Rotation

G = 9.81
FLOOR = {"type": "plane", "normal": [0, 0, 1]}
SLAB = {"type": "box", "size": [1, 1, 0.2], "at": [0, 0, -0.1]}


def cuboid(size, at=(0, 0, 0)):
    return (np.array([[i & 1, i >> 1 & 1, i >> 2] for i in range(8)]) - 0.5) * size + at


def prism(corners, radius, height):
    angles = 2 * np.pi * np.arange(corners) / corners
    return np.array([[radius * np.cos(a), radius * np.sin(a), z] for a in angles for z in (-height / 2, height / 2)])


def pebble(count, radii):
    """Points that are spread evenly over an ellipsoid. Their hull has 2 count - 4 faces."""
    z = 1 - (2 * np.arange(count) + 1) / count
    angles = np.pi * (3 - np.sqrt(5)) * np.arange(count)
    return np.transpose([np.sqrt(1 - z * z) * np.cos(angles), np.sqrt(1 - z * z) * np.sin(angles), z]) * radii


def convex(points, **keys):
    return {"type": "convex", "vertices": np.asarray(points).tolist(), **keys}


def triangles(points):
    return np.asarray(points)[ConvexHull(points).simplices]


def binary_stl(faces):
    records = b"".join(struct.pack("<12fH", 0, 0, 0, *np.ravel(face), 0) for face in faces)
    return b"solid part".ljust(80) + struct.pack("<I", len(faces)) + records


def text_stl(faces, form="e"):
    vertices = ("".join(f"   vertex {x:{form}} {y:{form}} {z:{form}}\n" for x, y, z in face) for face in faces)
    facets = "".join(f" facet normal 0 0 0\n  outer loop\n{own}  endloop\n endfacet\n" for own in vertices)
    return f"solid part\n{facets}endsolid part\n".encode()


def obj(*objects, word="o"):
    lines = ["# a part", "mtllib part.mtl"]
    for index, faces in enumerate(objects):
        lines.append(f"{word} piece{index}")
        for face in faces:
            lines += [f"v {x:.6f} {y:.6f} {z:.6f}" for x, y, z in face] + ["vn 0 0 1", "f -3//1 -2//1 -1//1"]
    return "\n".join(lines).encode()


def scene(bodies, contact, analysis, outputs, gravity=0, samples=1, **draws):
    """The first body meets the others in the contact `c`."""
    first, *others = bodies
    model = {"dimensions": 3, "gravity": [0, 0, -gravity], "bodies": bodies}
    model["materials"] = {"steel": {"young": 207e9, "poisson": 0.3}}
    if others:
        model["contacts"] = {"c": {"between": [first, others], **contact}}
    return {
        "tippe": 1,
        "parameters": {name: {"distribution": "uniform", "min": a, "max": b} for name, (a, b) in draws.items()},
        "sampling": {"samples": samples, "seed": 1},
        "model": model,
        "analysis": analysis,
        "outputs": outputs,
    }


def body(shape, **keys):
    return {"density": 2000, "shapes": {"s": shape}, **keys}


def fixed(shape, **keys):
    return {"fixed": True, "shapes": {"s": shape}, **keys}


def weighed(tippe, shapes, **keys):
    """The mass, centre and inertia at unit density, of the first row; and the result."""
    bodies = {f"b{k}": {"density": 1, "shapes": shapes, "spin": np.eye(3)[k].tolist()} for k in range(3)}
    outputs = {f"l{k}{x}": {"initial": f"b{k}.l{x}"} for k in range(3) for x in "xyz"}
    outputs |= {x: {"initial": f"b0.{x}"} for x in "xyz"}
    bodies["mover"] = {"density": 1, "shapes": shapes, "velocity": [1, 0, 0]}
    outputs["kinetic"] = {"initial": "energy.total"}
    study = scene(bodies, {}, {"type": "timestep", "duration": 1e-3, "step": 1e-3}, outputs, **keys)
    del study["model"]["contacts"]
    r = tippe.run(study)
    inertia = np.array([[getattr(r, f"l{k}{x}")[0] for x in "xyz"] for k in range(3)])
    return 2 * r.kinetic[0] - np.trace(inertia), np.array([r.x[0], r.y[0], r.z[0]]), inertia, r


def mass_of_hull(points):
    """The same, by tetrahedra."""
    inside = np.mean(points, axis=0)
    faces = triangles(points) - inside
    volumes, sums = abs(np.linalg.det(faces)) / 6, faces.sum(axis=1)
    centre = volumes @ sums / 4 / volumes.sum()
    second = np.einsum("f,fki,fkj->ij", volumes / 20, faces, faces) + np.einsum("f,fi,fj->ij", volumes / 20, sums, sums)
    second -= volumes.sum() * np.outer(centre, centre)
    return volumes.sum(), inside + centre, np.trace(second) * np.eye(3) - second


def nearest_in_hull(points):
    """The point of their hull that is nearest to the origin, and the points that it is made of."""
    scale = abs(points).max()
    weights = nnls(np.vstack([points.T / scale, np.ones(len(points))]), [0, 0, 0, 1])[0]
    return weights @ points / weights.sum(), points[weights > 0]


def core_of(shape):
    """The point of a shape's core that lies furthest along a direction, as a function; and the core's rounding."""
    rounding = shape.get("rounding", shape.get("radius", 0))
    if shape["type"] == "ellipsoid":
        squares = np.square(shape["radii"])
        return lambda n: squares * n / np.sqrt(squares @ n**2), 0
    if "length" in shape:  # about z
        rounding = shape.get("rounding", 0) if shape["type"] == "cylinder" else shape["radius"]
        radius, half = shape["radius"] - rounding, shape["length"] / 2 - shape.get("rounding", 0)
        return lambda n: np.append(radius * n[:2] / np.hypot(*n[:2]), half * np.sign(n[2])), rounding
    points = cuboid(shape["size"]) if "size" in shape else np.array(shape.get("vertices", [[0, 0, 0]]))
    if "rounding" in shape:
        points = HalfspaceIntersection(ConvexHull(points).equations + [0, 0, 0, rounding], np.zeros(3)).intersections
    return lambda n: points[np.argmax(points @ n)], rounding


def distance(cores, turns, apart):
    """Between two shapes whose cores are apart, by Gilbert, Johnson and Keerthi's method."""
    (a, rounding), (b, other_rounding) = cores
    nearest, points = apart, np.empty((0, 3))
    for _ in range(200):
        point = apart + turns[0] @ a(-nearest @ turns[0]) - turns[1] @ b(nearest @ turns[1])
        if len(points) and nearest @ (nearest - point) < 1e-12 * np.linalg.norm(nearest) + 1e-24:
            break
        nearest, points = nearest_in_hull(np.vstack([points, point]))
    return np.linalg.norm(nearest) - rounding - other_rounding


PARTS = {
    "point": {"type": "point"},
    "sphere": {"type": "sphere", "radius": 0.02},
    "box": {"type": "box", "size": [0.07, 0.1, 0.05]},
    "hull": convex(pebble(14, [0.05, 0.04, 0.03])),
    "fine": convex(pebble(200, [0.05, 0.04, 0.03])),
    "rounded": {"type": "box", "size": [0.09, 0.04, 0.06], "rounding": 0.008},
    "rounded_hull": convex(pebble(9, [0.06, 0.04, 0.05]), rounding=0.01),
    "ellipsoid": {"type": "ellipsoid", "radii": [0.02, 0.06, 0.035]},
    "capsule": {"type": "capsule", "radius": 0.02, "length": 0.06, "axis": [0, 0, 1]},
    "cylinder": {"type": "cylinder", "radius": 0.045, "length": 0.04, "axis": [0, 0, 1]},
    "roller": {"type": "cylinder", "radius": 0.035, "length": 0.07, "axis": [0, 0, 1], "rounding": 0.008},
    "needle": {"type": "ellipsoid", "radii": [0.06, 0.006, 0.004]},
}


def collision(names, contact, analysis, samples):
    """Two tumbling parts meet in free flight."""
    bodies, outputs = {}, {"closest": {"min": "c.gap"}, "start": {"initial": "c.gap"}, "speed": {"final": "b.vx"}}
    for own, name, (p, q) in zip("ab", names, ("pq", "uv"), strict=True):
        bodies[own] = {
            "mass": 1,
            "inertia": [1e-3, 0.8e-3, 1.2e-3],
            "shapes": {"s": {**PARTS[name], "material": "steel"}},
        }
        bodies[own]["orientation"] = {"axis": [p, q, 1], "angle": f"{p} + 2 * {q}"}
        bodies[own]["spin"] = [f"3 * {q}", 2, f"3 * {p}"]
        for x in ("x", "y", "z", "qx", "qy", "qz", "qw"):
            outputs |= {f"{own}{x}0": {"initial": f"{own}.{x}"}, f"{own}{x}1": {"final": f"{own}.{x}"}}
    bodies["a"] |= {"position": [-0.14, "offset", 0], "velocity": [1, 0, 0]}
    moment = "a.lz + b.lz + a.x * a.vy - a.y * a.vx + b.x * b.vy - b.y * b.vx"
    for name, signal in {"e": "energy.total", "l": moment}.items():
        outputs |= {f"{name}0": {"initial": signal}, f"{name}1": {"final": signal}}
    draws = {name: (-3, 3) for name in "pquv"}
    return scene(bodies, contact, {"duration": 0.16, **analysis}, outputs, 0, samples, offset=(-0.03, 0.03), **draws)


def distances(names, r, when, further=0):
    """In each row of such a collision, at its start (0) or its end (1), with the centres a share `further` apart."""
    cores = [core_of(PARTS[name]) for name in names]
    places, turns = [], []
    for own in "ab":
        places.append(np.transpose([getattr(r, f"{own}{x}{when}") for x in "xyz"]))
        turns.append(Rotation.from_quat(np.transpose([getattr(r, f"{own}q{x}{when}") for x in "xyzw"])).as_matrix())
    return np.array(
        [distance(cores, own, (1 + further) * apart) for *own, apart in zip(*turns, places[0] - places[1], strict=True)]
    )
