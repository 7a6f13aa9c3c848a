"""The `simulate` fixture: a penalty study from its parts."""

import pytest


@pytest.fixture
def simulate(tippe):
    def run(
        duration, outputs=None, *, final=(), record=(), parameters=None, samples=None, analysis=(), exits=0, **model
    ):
        """`final` and `record` list signals, whose last values or histories are named with underscores for dots."""
        model = {"dimensions": 2, **model}
        model["bodies"] = {"ground": {"fixed": True}, **model["bodies"]}
        study = {
            "tippe": 1,
            "model": model,
            "analysis": {"type": "penalty", "duration": duration, "tolerance": 1e-10, **dict(analysis)},
            "outputs": {**{name.replace(".", "_"): {"final": name} for name in final}, **(outputs or {})}
            or {"end": {"final": "t"}},
        }
        if parameters:
            study["parameters"] = parameters
        if samples:
            study["sampling"] = {"samples": samples, "seed": 5}
        if record:
            study["series"] = {"every": duration / 40, "record": list(record)}
        return tippe.call("check", tippe.study(study), exits=2) if exits == 2 else tippe.run(study, exits=exits)

    return run
