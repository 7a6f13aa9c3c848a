"""What the tests of the search for rest share."""

from typing import Any

G = 9.81
Entry = dict[str, Any]
STATIC: Entry = {"type": "equilibrium"}
STARTS = [
    {"type": "penalty", "start": "equilibrium", "duration": 0.01},
    {"type": "timestep", "start": "equilibrium", "duration": 0.01, "step": 1e-3},
    {"type": "rigid", "start": "equilibrium", "duration": 0.01},
]


def study(analysis: Entry, read: str, parameters: Entry | None = None, reducer: str = "final", **model: Any) -> Entry:
    model = {"dimensions": 2, "gravity": [0, -G], **model}
    model["bodies"] = {"ground": {"fixed": True}, **model["bodies"]}
    outputs = {name.replace(".", "_"): {reducer: name} for name in read.split()}
    return {"tippe": 1, "parameters": parameters or {}, "model": model, "analysis": analysis, "outputs": outputs}


def ball(*position: Any, **more: Any) -> Entry:
    shape = {"type": "circle" if len(position) == 2 else "sphere", "radius": 0.01}
    return {"mass": 0.1, "inertia": 4e-6, "position": list(position), "shapes": {"skin": shape}, **more}


def flat(*normal: float) -> Entry:
    return {"fixed": True, "shapes": {"top": {"type": "line" if len(normal) == 2 else "plane", "normal": list(normal)}}}


def touch(a: str, b: str, **more: Any) -> Entry:
    return {"between": [a, b], "stiffness": 1e9, "damping": 1, **more}


def pin(a: str, b: str, *at: Any, **more: Any) -> Entry:
    return {"type": "revolute", "between": [a, b], "at": list(at), **more}


def failure(tippe: Any, given: Entry) -> str:
    tippe.run(given, exits=3)
    return str(tippe.call("summary", "out.h5", exits=(0, 3)).stdout)
