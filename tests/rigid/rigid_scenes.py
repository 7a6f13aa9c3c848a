"""Parts from which the tests of `timestep` put their studies together."""

import copy

import pytest

G = 9.81
SCHEMES = ["stewart-trinkle", "moreau"]
INVALID, NON_FINITE, UNSOLVED, JAMMED, OUT_OF_MODEL = 1, 3, 4, 5, 7
small_and_crowded = pytest.mark.parametrize("crowd", [False, True], ids=["small", "crowded"])


def study(model, outputs, parameters=None, samples=None, series=None, **analysis):
    """An output given as a string is its final value."""
    whole = {
        "tippe": 1,
        "model": model,
        "analysis": {"type": "timestep", **analysis},
        "outputs": {name: {"final": value} if isinstance(value, str) else value for name, value in outputs.items()},
    }
    if parameters:
        whole["parameters"] = parameters
    if samples:
        whole["sampling"] = {"samples": samples, "seed": 3}
    if series:
        whole["series"] = series
    return whole


def model(dimensions, bodies, contacts=None, gravity=G, **more):
    whole = {"dimensions": dimensions, "gravity": [0] * (dimensions - 1) + [f"-({gravity})"], "bodies": bodies, **more}
    if contacts:
        whole["contacts"] = contacts
    return whole


def uniform(low, high):
    return {"distribution": "uniform", "min": low, "max": high}


def flat(normal, at=None):
    return {"type": "line" if len(normal) == 2 else "plane", "normal": normal, "at": at or [0] * len(normal)}


def floor(dimensions):
    return {"fixed": True, "shapes": {"top": flat([0] * (dimensions - 1) + [1])}}


def ball(position, radius=0.1, mass=1, **more):
    shape = {"type": "circle" if len(position) == 2 else "sphere", "radius": radius}
    inertia = f"0.4 * ({mass}) * ({radius})^2"
    return {"mass": mass, "inertia": inertia, "position": position, "shapes": {"skin": shape}, **more}


def box(position, size, mass=1, **more):
    squares = [side**2 for side in size]
    inertia = [f"({mass}) * {(sum(squares) - own) / 12}" for own in [*squares, 0][:3]]
    return {
        "mass": mass,
        "inertia": inertia[2] if len(size) == 2 else inertia,
        "position": position,
        "shapes": {"hull": {"type": "box", "size": size}},
        **more,
    }


def touch(a, b, friction=0, **more):
    return {"between": [a, b], "friction": friction, **more}


def pile(count, kind, columns):
    """Discs or boxes thrown into a bin, with every pair listed. Its rows differ in `mu` and `push`."""
    bodies = {}
    for i in range(count):
        row, column = divmod(i, columns)
        position = [0.07 + 0.125 * column + 0.02 * (row % 2), 0.065 + 0.125 * row]
        moving = {"velocity": [f"push * {(i * 7 % 5 - 2) / 2}", 0]}
        if kind == "discs":
            bodies[f"b{i}"] = ball(position, 0.05 + 0.002 * (i * 3 % 5), **moving)
        else:
            bodies[f"b{i}"] = box(position, [0.1, 0.08], angle=0.05 * (i * 3 % 5 - 2), **moving)
    walls = {"floor": flat([0, 1]), "left": flat([1, 0]), "right": flat([-1, 0], [0.04 + 0.125 * columns, 0])}
    bodies["tub"] = {"fixed": True, "shapes": walls}
    return model(2, bodies, {"among": touch("b*", "b*", "mu"), "walls": touch("b*", "tub", "mu")})


def crowded(whole, body):
    """The same study, with more contact points than are written out. None of them comes near."""
    whole = copy.deepcopy(whole)
    scene = whole["model"]
    grain = {"type": "circle" if scene["dimensions"] == 2 else "sphere", "radius": 0.1}
    dust = {f"p{i}": grain | {"at": [100 + i] * scene["dimensions"]} for i in range(513)}
    scene["bodies"]["dust"] = {"fixed": True, "shapes": dust}
    scene["contacts"]["dusting"] = touch(body, "dust")
    return whole
