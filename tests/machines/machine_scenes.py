"""What the tests of states, tables and events share."""

from typing import Any

import pytest

Study = dict[str, Any]

EXACT = [{"type": "penalty"}, {"type": "penalty", "integrator": "implicit"}, {"type": "rigid"}]
STEPPED = [{"type": "timestep", "scheme": scheme} for scheme in ("stewart-trinkle", "moreau")]
EACH_TYPE = [EXACT[0], EXACT[2], STEPPED[0]]
FLOOR = {"fixed": True, "shapes": {"top": {"type": "line", "normal": [0, 1]}}}


def over(analyses: list[Study]) -> pytest.MarkDecorator:
    return pytest.mark.parametrize("analysis", analyses, ids=lambda a: "-".join(a.values()))


def is_stepped(analysis: Study) -> bool:
    return bool(analysis["type"] == "timestep")


def study(model: Study, outputs: Study, analysis: Study, duration: float, step: float = 1e-3, **rest: object) -> Study:
    timing = {"duration": duration} | ({"step": step} if is_stepped(analysis) else {})
    return {"tippe": 1, "model": {"dimensions": 2} | model, "analysis": analysis | timing, "outputs": outputs} | rest


def slider(force: object, mass: float = 1, speed: float = 0, **rest: object) -> Study:
    """A mass `p` that moves along x."""
    body = {"mass": mass, "velocity": [speed, 0], "prescribed": {"y": 0, "angle": 0}}
    return {"bodies": {"p": body}, "forces": {"push": {"type": "force", "body": "p", "value": [force, 0]}}} | rest


def dropped_ball(height: float, restitution: float, **rest: object) -> Study:
    """Of 2 kg, under a gravity of 10, with its lowest point at `ball.y`."""
    skin = {"type": "circle", "radius": 0.1, "at": [0, 0.1]}
    ball = {"mass": 2, "position": [0, height], "prescribed": {"x": 0, "angle": 0}, "shapes": {"skin": skin}}
    hit = {"between": ["ball", "floor"], "restitution": restitution, "stiffness": 1e13}
    return {"gravity": [0, -10], "bodies": {"ball": ball, "floor": FLOOR}, "contacts": {"hit": hit}} | rest


def refusal(tippe: Any, described: Study | str) -> str:
    return str(tippe.call("check", tippe.study(described), exits=2).stderr)


def failure(tippe: Any, described: Study) -> str:
    """The summary of a study in which some row fails."""
    assert tippe.run(described, exits=(0, 1, 3)).status.any()
    return " ".join(tippe.call("summary", "out.h5", exits=(0, 1, 3)).stdout.split())
