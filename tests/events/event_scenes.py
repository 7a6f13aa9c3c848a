"""Seeded random scenes of one to five bodies. A seed fixes their kinds, and each row draws their numbers."""

import numpy as np

G = 9.81
CELL = 0.3  # each body starts in a cell of its own, so none overlap


def uniform(low, high):
    return {"distribution": "uniform", "min": low, "max": high}


def random_shapes(rng, dimensions, i, parameters):
    """The shapes of body i, which reach no further than 0.13 m from its centre."""
    ball = "circle" if dimensions == 2 else "sphere"
    rest = [0] * (dimensions - 1)
    kind = rng.choice(["ball", "box", "dumbbell", "polygon" if dimensions == 2 else "box"])
    parameters[f"r{i}"] = uniform(0.03, 0.06)
    if kind == "ball":
        return {"s": {"type": ball, "radius": f"r{i}", "at": [float(rng.choice([0, 0.01])), *rest]}}
    if kind == "dumbbell":
        return {name: {"type": ball, "radius": f"r{i}", "at": [x, *rest]} for name, x in (("a", -0.065), ("b", 0.065))}
    if kind == "box":
        return {"s": {"type": "box", "size": [f"2 * r{i}", *rng.uniform(0.05, 0.14, dimensions - 1).tolist()]}}
    count = rng.integers(3, 8)
    angles = 2 * np.pi * (np.arange(count) + rng.uniform(-0.2, 0.2, count)) / count
    return {"s": {"type": "polygon", "vertices": (0.08 * np.stack([np.cos(angles), np.sin(angles)], 1)).tolist()}}


def random_scene(seed, samples=32, duration=1.0, most=5):
    """Bodies that fall into a tub, whose floor may slope; the first may hang from a joint."""
    rng = np.random.default_rng(seed)
    dimensions, count = 2 + seed % 2, 1 + seed // 2 % most
    up = dimensions - 1
    parameters = {"mu": uniform(0, float(rng.choice([0.3, 1.2]))), "slope": uniform(0, float(rng.choice([1e-9, 0.5])))}
    parameters["mu"] = 0 if rng.random() < 0.15 else parameters["mu"]
    parameters["e"] = 0 if rng.random() < 0.4 else uniform(0, 0.8)
    bodies, joints = {}, {}
    for i in range(count):
        parameters |= {f"m{i}": {"distribution": "loguniform", "min": 0.2, "max": 5}, f"a{i}": uniform(-3, 3)}
        parameters |= {
            f"{name}{i}_{k}": uniform(-size, size) for name, size in (("v", 0.7), ("w", 6)) for k in range(3)
        }
        place = [CELL * (i % 2 - 0.5) + rng.uniform(-0.01, 0.01), 0, 0][:dimensions]
        place[up] = 0.15 + CELL * (i // 2)
        body = {"mass": f"m{i}", "position": place, "velocity": [f"v{i}_{k}" for k in range(dimensions)]}
        inertia = [f"m{i} * {radius}^2" for radius in rng.uniform(0.035, 0.048, 3)]
        if dimensions == 2:
            body |= {"inertia": inertia[0], "angle": f"a{i}", "spin": f"w{i}_0"}
        else:
            turn = {"axis": rng.normal(size=3).tolist(), "angle": f"a{i}"}
            body |= {"inertia": inertia, "orientation": turn, "spin": [f"w{i}_{k}" for k in range(3)]}
        bodies[f"b{i}"] = body | {"shapes": random_shapes(rng, dimensions, i, parameters)}
    if rng.random() < 0.25:
        pivot = np.add(bodies["b0"]["position"], np.eye(dimensions)[0] * 0.13).tolist()
        joints["pivot"] = {"type": "revolute" if dimensions == 2 else "ball", "between": ["b0", "tub"], "at": pivot}
    flat, axes = "line" if dimensions == 2 else "plane", np.eye(dimensions)
    walls = {"floor": {"type": flat, "normal": axes[up].tolist()}}
    for name, sense in (("left", 1), ("right", -1)):
        walls[name] = {"type": flat, "normal": (sense * axes[0]).tolist(), "at": (-sense * CELL * axes[0]).tolist()}
    law = {"friction": "mu", "restitution": "e"}
    contacts = {"ground": {"between": ["b*", "tub"], **law}}
    if count > 1:
        contacts["mutual"] = {"between": ["b*", "b*"], **law}
    gravity = [f"{G} * sin(slope)", 0, 0][:dimensions]
    gravity[up] = f"-{G} * cos(slope)"
    outputs = {"before": {"initial": "energy.total"}, "most": {"max": "energy.total"}}
    outputs |= {"after": {"final": "energy.total"}, "stepped": {"final": "analysis.stepped"}}
    outputs |= {f"{axis}{i}": {"final": f"b{i}.{axis}"} for i in range(count) for axis in "xyz"[:dimensions]}
    return {
        "tippe": 1,
        "parameters": parameters,
        "sampling": {"samples": samples, "seed": seed},
        "model": {
            "dimensions": dimensions,
            "gravity": gravity,
            "bodies": bodies | {"tub": {"fixed": True, "shapes": walls}},
            "contacts": contacts,
            "joints": joints,
        },
        "analysis": {"type": "rigid", "duration": duration},
        "outputs": outputs,
    }


def rough_scene(seed, samples=32, duration=1.0):
    """The same on a floor of two boxes with a step, or in a tub that shakes; the first body may be an L."""
    scene = random_scene(seed, samples, duration, most=3)
    model, rng = scene["model"], np.random.default_rng(seed + 1000)
    dimensions, tub = model["dimensions"], model["bodies"]["tub"]

    def slab(x, up, width, height, depth):
        size = [width, height] if dimensions == 2 else [width, depth, height]
        return {"type": "box", "at": axis_vector(dimensions, x, up), "size": size}

    if rng.random() < 0.6:
        step = float(rng.choice([0, 0.03]))
        del tub["shapes"]["floor"]
        tub["shapes"] |= {"near": slab(-0.2, -0.1, 0.4, 0.2, 20), "far": slab(0.2, -0.1 - step, 0.4, 0.2, 20)}
    if rng.random() < 0.5:
        motion = {"x": "0.01 * (1 - cos(25 * t))", "y": "0.005 * (1 - cos(31 * t))"}
        motion |= {"angle": 0} if dimensions == 2 else {"z": 0, "rotation": {"axis": [0, 0, 1], "angle": "0.1 * t^2"}}
        model["bodies"]["tub"] = {"prescribed": motion, "shapes": tub["shapes"]}
        model["joints"] = {}
    if rng.random() < 0.5:
        model["bodies"]["b0"]["shapes"] = {
            "foot": slab(0, -0.02, 0.14, 0.04, 0.06),
            "post": slab(0.05, 0.03, 0.04, 0.06, 0.06),
        }
    scene["outputs"]["deepest"] = {"max": "ground.depth"}
    return scene


def axis_vector(dimensions, along=0, up=0):
    return [along, up] if dimensions == 2 else [along, 0, up]


def floor(dimensions, **keys):
    top = {"type": "line" if dimensions == 2 else "plane", "normal": axis_vector(dimensions, up=1)}
    return (keys or {"fixed": True}) | {"shapes": {"top": top}}


def ball(dimensions, radius=0.1, mass=1, **keys):
    shape = {"type": "circle" if dimensions == 2 else "sphere", "radius": radius}
    body = {"mass": mass, "inertia": 0.4 * mass * radius**2, "position": axis_vector(dimensions, up=radius)}
    return body | {"shapes": {"skin": shape}} | keys


def box(dimensions, width=0.4, height=0.1, **keys):
    shape = {"type": "box", "size": [width, height] if dimensions == 2 else [width, 0.3, height]}
    body = {"mass": 2, "inertia": 0.03, "position": axis_vector(dimensions, up=height / 2)}
    return body | {"shapes": {"hull": shape}} | keys


def study(dimensions, bodies, contacts, duration, outputs, parameters=None, analysis=None, **model):
    """`contacts` is their map, or the law of one that is named `c`, between the first two bodies."""
    if not any(isinstance(value, dict) for value in contacts.values()):
        contacts = {"c": {"between": list(bodies)[:2], **contacts}}
    model = {"dimensions": dimensions, "gravity": axis_vector(dimensions, up=-G)} | model
    return {
        "tippe": 1,
        "parameters": parameters or {},
        "model": model | {"bodies": bodies, "contacts": contacts},
        "analysis": {"type": "rigid", "duration": duration} | (analysis or {}),
        "outputs": {name: {"final": value} if isinstance(value, str) else value for name, value in outputs.items()},
    }
