"""Seeded scenes for `timestep`: mixed bodies thrown into a tub, some of them chained, or shaken with it."""

import numpy as np
from rigid.rigid_scenes import ball, box, flat, model, touch, uniform


def random_body(rng, position, mass):
    dimensions, kind = len(position), rng.integers(3)
    if kind == 0:
        return ball(position, rng.uniform(0.03, 0.055), mass)
    body = box(position, rng.uniform(0.04, 0.085 if dimensions == 2 else 0.07, dimensions).tolist(), mass)
    if dimensions == 3:
        return body | {"orientation": rng.normal(size=4).tolist() if kind == 1 else [1, 0, 0, 0]}
    if kind == 1:
        sides = rng.integers(3, 7)
        angles = 2 * np.pi * (np.arange(sides) + rng.uniform(0, 0.4, sides)) / sides
        vertices = 0.055 * np.column_stack([np.cos(angles), np.sin(angles)])
        body["shapes"] = {"hull": {"type": "polygon", "vertices": vertices.tolist()}}
    return body


def random_part(rng):
    """A shape that fits where a random body's does."""
    sizes, kind = rng.uniform(0.025, 0.05, 3), rng.integers(4)
    if kind == 0:
        return {"type": "ellipsoid", "radii": sizes.tolist()}
    if kind == 1:
        return {"type": "box", "size": (1.4 * sizes).tolist(), "rounding": rng.uniform(0.002, 0.015)}
    points = np.vstack([np.eye(3), -np.eye(3), rng.normal(size=(rng.integers(20), 3))])
    points *= sizes / np.linalg.norm(points, axis=1, keepdims=True)
    return {"type": "convex", "vertices": points.tolist(), "rounding": (kind - 2) * rng.uniform(0.002, 0.008)}


TURNED = [
    {"type": "cylinder", "radius": 0.035, "length": 0.06},
    {"type": "capsule", "radius": 0.025, "length": 0.05},
    {"type": "cylinder", "radius": 0.04, "length": 0.04, "rounding": 0.01},
    {"type": "revolved", "path": [[0, -0.03], [0.04, -0.03], [0.02, 0.03], [0, 0.03]]},
]


def turned_body(rng, body, index):
    return body | {"shapes": {"hull": TURNED[index % len(TURNED)] | {"axis": rng.normal(size=3).tolist()}}}


def tub(dimensions, width):
    axes = np.eye(dimensions)
    walls = {f"near{k}": flat(axes[k].tolist()) for k in range(dimensions)}
    walls |= {f"far{k}": flat((-axes[k]).tolist(), (width * axes[k]).tolist()) for k in range(dimensions - 1)}
    return {"fixed": True, "shapes": walls}


def thrown_into_a_tub(seed, dimensions, count, restitution=0, chained=False, moving=False, parts=False, turned=0):
    """A model and its parameters. Masses differ by up to 100 times, and friction reaches 1.2."""
    rng = np.random.default_rng(seed)
    across = max(2, round(count ** (1 / dimensions)))
    bodies, joints = {}, {}
    for i in range(count):
        cell = np.unravel_index(i, [count] + [across] * (dimensions - 1))[::-1]
        position = (0.07 + 0.13 * np.array(cell)).tolist()
        bodies[f"b{i}"] = random_body(rng, position, 10 ** rng.uniform(-1, 1))
        if i < turned:
            bodies[f"b{i}"] = turned_body(rng, ball(position, 0.05, 10 ** rng.uniform(-1, 1)), i)
        bodies[f"b{i}"]["velocity"] = [f"push * {v}" for v in rng.normal(size=dimensions)]
        if parts and i % 4:
            bodies[f"b{i}"]["shapes"] = {"hull": random_part(rng)}
        if chained and cell[0]:
            joint = {"type": "revolute", "between": [f"b{i}", f"b{i - 1}"], "at": [position[0] - 0.065, *position[1:]]}
            if dimensions == 3:
                joint |= {"axis": rng.normal(size=3).tolist()} if i % 2 else {"type": "ball"}
            joints[f"j{i}"] = joint
    bodies["tub"] = tub(dimensions, 0.01 + 0.13 * across)
    if moving:
        bodies["tub"] = {"prescribed": shaken(dimensions), "shapes": bodies["tub"]["shapes"]}
    contacts = {name: touch("b*", other, "mu", restitution=restitution) for name, other in SIDES.items()}
    scene = model(dimensions, bodies, contacts, **({"joints": joints} if joints else {}))
    return scene, {"mu": uniform(0, 1.2), "push": uniform(0, 1)}


SIDES = {"among": "b*", "walls": "tub"}


def shaken(dimensions):
    sway, turn = "0.02 * sin(10 * t)^2", "0.1 * sin(7 * t)^2"
    if dimensions == 2:
        return {"x": sway, "y": 0, "angle": turn}
    return {"x": sway, "y": 0, "z": 0, "rotation": {"axis": [1, 2, 0], "angle": turn}}
