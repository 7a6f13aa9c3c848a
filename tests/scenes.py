"""Small studies as dicts, for tests to vary."""

STEEL = {"young": "207 GPa", "poisson": 0.3}
CONTACT_MODULUS = 207e9 / (2 * (1 - 0.3**2))


def penalty(model, outputs, parameters=None, samples=None, series=None, **analysis):
    study = {"tippe": 1, "model": {"dimensions": 2, **model}, "analysis": {"type": "penalty", **analysis}}
    optional = {"parameters": parameters, "sampling": samples and {"samples": samples}, "series": series}
    return {**study, "outputs": outputs, **{key: value for key, value in optional.items() if value}}


def uniform(low, high):
    return {"distribution": "uniform", "min": low, "max": high}


def ball(radius, mass, **state):
    shape = {"type": "circle", "radius": radius, "material": "steel"}
    return {"mass": mass, "inertia": f"0.4 * ({mass}) * ({radius})^2", "shapes": {"skin": shape}, **state}


def ball_on_floor(body, at=(0, 0), gravity=0, **contact):
    floor = {"fixed": True, "position": at, "shapes": {"top": {"type": "line", "normal": [0, 1], "material": "steel"}}}
    return {
        "gravity": [0, -gravity],
        "materials": {"steel": STEEL},
        "bodies": {"ball": body, "floor": floor},
        "contacts": {"hit": {"between": ["ball", "floor"], **contact}},
    }


def particle(force=None, **state):
    """A unit mass `p` that moves along x under the expression `force`."""
    model = {"bodies": {"p": {"mass": 1, "prescribed": {"y": 0, "angle": 0}, **state}}}
    return {**model, "forces": {"push": {"type": "force", "body": "p", "value": [force, 0]}}} if force else model
