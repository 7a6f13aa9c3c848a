"""`rigid` solves joints' limits and friction in the lanes. They must do the work that the motion loses."""

from typing import Any

import pytest
from machines.resting_scenes import G, pin
from numpy.testing import assert_allclose, assert_array_equal


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_swinging_arm_loses_the_work_of_its_joints_friction(tippe: Any, dimensions: int) -> None:
    """The slider starts on its stop, and stays there until the arm has tipped far enough."""
    more = [0] * (dimensions - 2)

    def link(mass: float, x: float) -> dict[str, Any]:
        return {"mass": mass, "inertia": 0.1, "position": [x, 0, *more]}

    model = {
        "dimensions": dimensions,
        "gravity": [0, -G, *more],
        "bodies": {"ground": {"fixed": True}, "a": link(1, 0.5), "b": link(0.5, 1.5), "c": link(0.3, 1.8)},
        "joints": {
            "j": pin("a", "ground", 0, 0, *more, friction="first", **({"axis": [0, 0, 1]} if more else {})),
            "k": pin("b", "a", 1, 0, *more, friction="second", **({"axis": [0, 1, 2]} if more else {})),
            "s": {
                "type": "prismatic",
                "between": ["c", "b"],
                "at": [1.8, 0, *more],
                "axis": [1, 0, *more],
                "limits": {"min": 0},
            },
        },
        "forces": {"spring": {"type": "spring", "between": ["c", "b"], "stiffness": 2, "length": 0.01}},
    }
    given = {
        "tippe": 1,
        "parameters": {
            name: {"distribution": "uniform", "min": 0.1, "max": most} for name, most in [("first", 12), ("second", 4)]
        },
        "model": model,
        "analysis": {"type": "rigid", "duration": 0.8},
        "outputs": {
            "start": {"initial": "energy.total"},
            "end": {"final": "energy.total"},
            "work": {"integral": "first * abs(j.speed) + second * abs(k.speed)"},
            "sunk": {"min": "s.position"},
        },
    }
    r = tippe.run(given, "--samples", 40)
    assert_allclose(r.start - r.end, r.work, atol=2e-6)
    assert r.sunk.min() > -1e-9 and r.work.max() > 1
    assert_array_equal(tippe.run(given, "--samples", 3).end, r.end[:3])


def test_a_joints_friction_leaves_the_stops_their_stiffness_in_an_impact(tippe: Any) -> None:
    """Two sliders strike a limit through a closed backlash. Were that rigid, both would come back as they went."""

    def slide(body: str, **more: Any) -> dict[str, Any]:
        return {"type": "prismatic", "between": [body, "ground"], "at": [0, 0], "axis": [1, 0], **more}

    mass = {"mass": 1, "inertia": 1}
    joints = {"j": slide("a", limits={"max": 0.1, "restitution": 1, "stiffness": 1}), "k": slide("b", friction=1e-6)}
    joints["c"] = {"type": "coupling", "between": ["j", "k"], "ratio": 1, "backlash": 1e-12}
    joints["c"] |= {"restitution": 1, "stiffness": 1e4}
    bodies = {"ground": {"fixed": True}} | {name: mass | {"velocity": [1, 0]} for name in "ab"}
    model = {"dimensions": 2, "bodies": bodies, "joints": joints}
    outputs = {"centre": {"final": "(a.vx + b.vx) / 2"}}
    r = tippe.run({"tippe": 1, "model": model, "analysis": {"type": "rigid", "duration": 0.1001}, "outputs": outputs})
    assert_allclose(r.centre, -1, atol=1e-4)
