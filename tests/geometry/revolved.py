"""Turned shapes and what they meet, as signed distances and as surfaces to sample: the brute force of their tests."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

Z = [0, 0, 1]


@dataclass
class Solid:
    """`patches` map (u, v) in the unit square to its surface."""

    keys: dict
    distance: object
    patches: list = field(default_factory=list)


def arc_through(a, m, b):
    centre = np.linalg.solve([m - a, b - a], [(m @ m - a @ a) / 2, (b @ b - a @ a) / 2])
    angles = [np.arctan2(*(p - centre)[::-1]) for p in (a, m, b)]
    middle, span = ((angle - angles[0]) % (2 * np.pi) for angle in angles[1:])
    return centre, np.linalg.norm(a - centre), angles[0], span if middle < span else span - 2 * np.pi


def curve_of(a, entry):
    """A line or an arc: its point at u, and the u of the point of it that is nearest to others."""
    if not isinstance(entry, dict):
        chord = np.array(entry) - a
        return lambda u: a + u[..., None] * chord, lambda p: np.clip((p - a) @ chord / (chord @ chord), 0, 1)
    centre, radius, start, span = arc_through(a, np.array(entry["through"]), np.array(entry["to"]))

    def at(u):
        return centre + radius * np.stack([np.cos(start + u * span), np.sin(start + u * span)], -1)

    def foot(p):
        angle = np.arctan2(p[..., 1] - centre[1], p[..., 0] - centre[0]) - start - span / 2
        return np.clip(((angle + np.pi) % (2 * np.pi) - np.pi) / span + 0.5, 0, 1)

    return at, foot


def revolved(path, keys=None):
    """The path runs counter-clockwise."""
    ends = np.array([entry["to"] if isinstance(entry, dict) else entry for entry in path], float)
    curves = [
        curve_of(ends[k - 1], entry)
        for k, entry in enumerate(path)
        if isinstance(entry, dict) or ends[k - 1, 0] or ends[k, 0]
    ]

    def distance(points):
        p = np.stack([np.hypot(points[..., 0], points[..., 1]), points[..., 2]], -1)
        least, side = np.full(p.shape[:-1], np.inf), np.zeros(p.shape[:-1])
        for at, foot in curves:
            u = foot(p)
            away, way = p - at(u), at(u + 1e-6) - at(u - 1e-6)
            length = np.linalg.norm(away, axis=-1)
            height = (away[..., 0] * way[..., 1] - away[..., 1] * way[..., 0]) / np.linalg.norm(way, axis=-1)
            side = np.where(length < least - 1e-12, height, np.where(length < least + 1e-12, side + height, side))
            least = np.minimum(length, least)
        return np.copysign(least, side)

    def patch(at):
        def point(u, v):
            r, z = np.moveaxis(at(np.clip(u, 0, 1)), -1, 0)
            return np.stack([r * np.cos(2 * np.pi * v), r * np.sin(2 * np.pi * v), z], -1)

        return point

    return Solid(keys or {"type": "revolved", "axis": Z, "path": path}, distance, [patch(at) for at, _ in curves])


def cylinder(radius, length, rounding=0):
    inner, half, bulge = radius - rounding, length / 2, rounding * (1 - 0.5**0.5)
    path = [[0, -half], [inner, -half], [radius, half - rounding], [0, half]]
    if rounding:
        path.insert(2, {"to": [radius, rounding - half], "through": [radius - bulge, bulge - half]})
        path.insert(4, {"to": [inner, half], "through": [radius - bulge, half - bulge]})
    return revolved(path, {"type": "cylinder", "radius": radius, "length": length, "rounding": rounding, "axis": Z})


def capsule(radius, length):
    half, bulge = length / 2, radius * 0.5**0.5
    path = [
        [0, -half - radius],
        {"to": [radius, -half], "through": [bulge, -half - bulge]},
        [radius, half],
        {"to": [0, half + radius], "through": [bulge, half + bulge]},
    ]
    return revolved(path, {"type": "capsule", "radius": radius, "length": length, "axis": Z})


def sphere(radius):
    solid = revolved([[0, -radius], {"to": [0, radius], "through": [radius, 0]}])
    return Solid({"type": "sphere", "radius": radius}, solid.distance, solid.patches)


def ellipsoid(radii):
    """Only its surface, which is enough against a shape that has a distance."""

    def point(u, v):
        polar, about = np.pi * u, 2 * np.pi * v
        return radii * np.stack([np.sin(polar) * np.cos(about), np.sin(polar) * np.sin(about), np.cos(polar)], -1)

    return Solid({"type": "ellipsoid", "radii": radii}, None, [point])


def box(size, rounding=0):
    half = np.array(size) / 2

    def distance(points):
        beyond = np.abs(points) - (half - rounding)
        return np.linalg.norm(np.maximum(beyond, 0), axis=-1) + np.minimum(beyond.max(axis=-1), 0) - rounding

    def face(axis, sign):
        def point(u, v):
            p = half * np.roll(np.stack([sign + 0 * u, *np.clip([2 * u - 1, 2 * v - 1], -1, 1)], -1), axis, -1)
            core = np.clip(p, rounding - half, half - rounding)
            return core + rounding * (p - core) / np.linalg.norm(p - core, axis=-1)[..., None] if rounding else p

        return point

    keys = {"type": "box", "size": size, **({"rounding": rounding} if rounding else {})}
    return Solid(keys, distance, [face(axis, sign) for axis in range(3) for sign in (-1, 1)])


def wedge(half):
    """A prism on a right triangle."""
    corners = half * np.array([[x, y, z] for y in (-1, 1) for x, z in ((-1, -1), (1, -1), (-1, 1))], float)
    faces = [(0, 1, 2, 2), (3, 4, 5, 5), (0, 1, 3, 4), (0, 2, 3, 5), (1, 2, 4, 5)]
    outline = revolved((corners[:3, ::2] + [10, 0]).tolist())

    def distance(points):
        flat = outline.distance(np.stack([points[..., 0] + 10, 0 * points[..., 0], points[..., 2]], -1))
        beyond = np.stack([flat, np.abs(points[..., 1]) - half], -1)
        return np.linalg.norm(np.maximum(beyond, 0), axis=-1) + np.minimum(beyond.max(axis=-1), 0)

    def face(a, b, c, d):
        def point(u, v):
            u, v = np.clip(u, 0, 1)[..., None], np.clip(v, 0, 1)[..., None]
            return (1 - v) * (a + u * (b - a)) + v * (c + u * (d - c))

        return point

    return Solid({"type": "convex", "vertices": corners.tolist()}, distance, [face(*corners[list(f)]) for f in faces])


SOLIDS = {
    "cylinder": cylinder(0.02, 0.05),
    "rounded": cylinder(0.022, 0.04, 0.006),
    "capsule": capsule(0.012, 0.04),
    "cone": revolved([[0, -0.015], [0.025, -0.015], [0, 0.035]]),
    "barrel": revolved([[0, -0.025], [0.016, -0.025], {"to": [0.016, 0.025], "through": [0.02, 0]}, [0, 0.025]]),
    "tube": revolved([[0.018, -0.015], [0.03, -0.015], [0.03, 0.015], [0.018, 0.015]]),
    "torus": revolved([{"to": [0.035, 0], "through": [0.025, -0.01]}, {"to": [0.015, 0], "through": [0.025, 0.01]}]),
    "pulley": revolved([[0, -0.02], [0.04, -0.02], {"to": [0.04, 0.02], "through": [0.028, 0]}, [0, 0.02]]),
    "cup": revolved([[0, -0.07], [0.08, -0.07], [0.08, 0], [0.06, 0], [0.04, -0.02], [0.04, -0.05], [0, -0.05]]),
    "funnel": revolved([[0, -0.08], [0.09, -0.08], [0.09, 0], [0.07, 0], [0, -0.06]]),
    "race": revolved(
        [[0.01, -0.05], [0.11, -0.05], [0.11, 0], [0.09, 0], {"to": [0.03, 0], "through": [0.06, -0.025]}, [0.01, 0]]
    ),
    "bowl": revolved(
        [
            [0, -0.07],
            {"to": [0.07, 0], "through": [0.056, -0.042]},
            [0.065, 0],
            {"to": [0, -0.065], "through": [0.052, -0.039]},
        ]
    ),
    "lens": revolved([[0, -0.004], {"to": [0.04, 0], "through": [0.02, -0.003]}, [0.04, 0.002], [0, 0.002]]),
    "pin": cylinder(0.004, 0.02),
    "pill": capsule(0.004, 0.012),
    "chip": wedge(0.007),
    "die": box([0.012, 0.01, 0.008], 0.002),
    "sphere": sphere(0.02),
    "point": Solid({"type": "point"}, None, [lambda u, v: np.zeros((*u.shape, 3))]),
    "box": box([0.05, 0.04, 0.03]),
    "rounded-box": box([0.05, 0.04, 0.03], 0.005),
    "wedge": wedge(0.025),
    "egg": ellipsoid([0.03, 0.02, 0.012]),
    "plane": Solid({"type": "plane", "normal": Z}, lambda points: points[..., 2]),
    "socket": Solid({"type": "socket", "radius": 0.15}, lambda points: 0.15 - np.linalg.norm(points, axis=-1)),
}


# The same wedge, with a hull that is found for each row.
CORNERS = [[f"{x} + 0 * i", y, z] for x, y, z in SOLIDS["wedge"].keys["vertices"]]
SOLIDS["drawn-wedge"] = Solid(
    {"type": "convex", "vertices": CORNERS}, SOLIDS["wedge"].distance, SOLIDS["wedge"].patches
)


def least_on(patches, distance, rounds):
    """Of each pose. A grid over each patch closes in on its three best places, which may be a step apart."""
    grid, near = np.meshgrid(np.linspace(0, 1, 9), np.linspace(0, 1, 25)), np.mgrid[-1:1:5j, -1:1:5j].reshape(2, -1)
    least = np.inf
    for patch in patches:
        values = distance(patch(*(x.reshape(1, -1) for x in grid)))
        best = np.argsort(values, axis=-1)[:, :3]
        u, v = (x.ravel()[best][..., None] for x in grid)
        for k in range(rounds):
            u, v = np.clip(u + 0.72**k / 8 * near[0], 0, 1), v + 0.72**k / 16 * near[1]
            values = distance(patch(u.reshape(len(u), -1), v.reshape(len(u), -1))).reshape(u.shape)
            u, v = (np.take_along_axis(x, values.argmin(axis=-1)[..., None], -1) for x in (u, v))
        least = np.minimum(values.min(axis=(1, 2)), least)
    return least


def brute_gap(a, b, position, quaternion, rounds=24):
    """The least signed distance of either's surface from the other, with `a` at these poses in b's frame."""
    turn = Rotation.from_quat(np.roll(quaternion, -1, axis=-1)).as_matrix()
    gaps = [least_on(a.patches, lambda p: b.distance(p @ turn.transpose(0, 2, 1) + position[:, None]), rounds)]
    if b.patches and a.distance:
        gaps.append(least_on(b.patches, lambda p: a.distance((p - position[:, None]) @ turn), rounds))
    return np.min(gaps, axis=0)


def uniform(low, high):
    return {"distribution": "uniform", "min": low, "max": high}


POSE = ["x", "y", "z", "qw", "qx", "qy", "qz"]


def thrown(a, b, analysis, contact, outputs, samples, heights, spread):
    """A study of `a` at a random attitude over `b`, which is fixed. They are of steel unless there is a stiffness."""
    material = {"material": "steel"} if analysis["type"] == "penalty" and "stiffness" not in contact else {}
    parameters = {k: uniform(-1, 1) for k in "ijk"} | {"turn": uniform(0, 3.14), "pz": uniform(*heights)}
    moving = {"mass": 0.2, "inertia": [5e-5, 6e-5, 4e-5], "position": ["px", "py", "pz"]}
    moving |= {"orientation": {"axis": ["i", "j", "k"], "angle": "turn"}, "shapes": {"s": SOLIDS[a].keys | material}}
    model = {
        "dimensions": 3,
        "bodies": {"a": moving, "b": {"fixed": True, "shapes": {"s": SOLIDS[b].keys | material}}},
        "contacts": {"c": {"between": ["a", "b"], **contact}},
    }
    return {
        "tippe": 1,
        "parameters": parameters | {"px": uniform(-spread, spread), "py": uniform(-spread, spread)},
        "sampling": {"samples": samples, "seed": 1},
        "model": model | ({"materials": {"steel": {"young": 2e11, "poisson": 0.3}}} if material else {}),
        "analysis": analysis,
        "outputs": outputs,
    }
