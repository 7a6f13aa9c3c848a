"""Corners that cross edges under load. The forces there must not depend on when the lists of near features are made."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

LAWS = {"elastic": {"restitution": 1}, "rough": {"restitution": 0.6, "friction": 0.4}}


def wheel(corners, **keys):
    angles = 2 * np.pi * np.arange(corners) / corners
    rim = {"type": "polygon", "vertices": (0.05 * np.transpose([np.cos(angles), np.sin(angles)])).tolist()}
    return {"mass": 1, "inertia": 0.00125, "shapes": {"rim": rim}, **keys}


def at_two_tolerances(tippe, signal, duration, samples, bodies, contact, dimensions=2, **model):
    study = {
        "tippe": 1,
        "parameters": {name: {"distribution": "uniform", "min": -1, "max": 1} for name in "pquvw"},
        "sampling": {"samples": samples, "seed": 1},
        "model": {
            "dimensions": dimensions,
            "bodies": bodies,
            "contacts": {"c": {"between": ["b*", "b*"], **contact}},
            **model,
        },
        "outputs": {"before": {"initial": signal}, "after": {"final": signal}},
    }
    coarse, fine = (
        tippe.run({**study, "analysis": {"type": "penalty", "duration": duration, "tolerance": tolerance}})
        for tolerance in (1e-8, 1e-10)
    )
    assert np.median(abs(fine.after - fine.before)) > 0.05
    return coarse.after, fine.after


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("corners", [24, 64, 160])
def test_an_impact_of_fine_polygons_converges(tippe, corners, law):
    falling = wheel(corners, angle="3 * q", position=["0.04 * u", "sqrt(0.1001^2 - (0.04 * u)^2)"], spin="20 * v")
    bodies = {"b0": wheel(corners, angle="3 * p"), "b1": {**falling, "velocity": [0, -1.5]}}
    spins = at_two_tolerances(tippe, "b0.spin", 0.005, 4096 // corners, bodies, {"stiffness": 1e8, **LAWS[law]})
    assert_allclose(*spins, atol=1e-4)


@pytest.mark.parametrize("bystanders", [0, 20], ids=["alone", "in-a-crowd"])
def test_fine_polygons_that_turn_on_each_other_converge(tippe, bystanders):
    bodies = {"b0": wheel(96, angle="p", spin="15 + 5 * u"), "b1": wheel(96, position=[0.1001, 0], spin="5 * v - 15")}
    bodies |= {f"b{2 + i}": wheel(96, position=[i, 1]) for i in range(bystanders)}
    tie = {"type": "spring", "between": ["b0", "b1"], "stiffness": 1e3, "length": 0.05}
    contact = {"stiffness": 1e7, **LAWS["rough"]}
    assert_allclose(*at_two_tolerances(tippe, "b0.spin", 0.03, 4, bodies, contact, forces={"tie": tie}), atol=1e-4)


def test_deep_dents_of_tumbling_cubes_converge(tippe):
    cube = {"mass": 1, "inertia": 0.0017, "shapes": {"s": {"type": "box", "size": [0.1] * 3}}}
    falling = {
        "position": ["0.03 * v", 0.18, "0.03 * q"],
        "velocity": [0, -1.5, 0],
        "spin": ["3 * u", "3 * q", "3 * v"],
    }
    bodies = {
        "b0": {**cube, "orientation": {"axis": ["p", "q", 1], "angle": "3 * u"}},
        "b1": {**cube, **falling, "orientation": {"axis": ["u", 1, "v"], "angle": "3 * p"}},
    }
    spins = at_two_tolerances(tippe, "b0.wx", 0.06, 128, bodies, {"stiffness": 1e7, **LAWS["elastic"]}, 3)
    assert_allclose(*spins, atol=1e-4)


@pytest.mark.parametrize(("meeting", "law"), [("edges", "elastic"), ("edges", "rough"), ("faces", "elastic")])
def test_deep_dents_of_nearly_parallel_edges_converge(tippe, meeting, law):
    """Their common normal swings ten to a hundred times as fast as the cubes turn."""
    cube = {"mass": 1, "inertia": 0.0017, "shapes": {"s": {"type": "box", "size": [0.1] * 3}}}
    lower, upper = cube, {**cube, "velocity": [0, -1.5, 0], "spin": ["3 * u", "3 * q", "3 * v"]}
    if meeting == "faces":
        upper["position"] = ["0.03 * v", 0.112, "0.03 * q"]
        upper["orientation"] = {"axis": ["u", "2 * w", "v"], "angle": "0.1 * p"}
    else:
        lower = {**cube, "orientation": {"axis": [0, 0, 1], "angle": "pi / 4 + 0.5 * w"}}
        upper["position"] = ["0.004 * v", 0.15, "0.03 * q"]
        upper["orientation"] = {"axis": ["0.1 * u", "0.2 * p", 1], "angle": "pi / 4 + 0.5 * v"}
    spins = at_two_tolerances(tippe, "b0.wx", 0.02, 256, {"b0": lower, "b1": upper}, {"stiffness": 1e7, **LAWS[law]}, 3)
    assert_allclose(*spins, atol=1e-4)


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("mover", ["block", "ball"])
def test_a_pier_does_not_reach_through_a_thin_deck(tippe, dimensions, mover):
    """Its sides and edges end under the deck, whose top is all that a slider meets."""

    def box(size, at=(0, 0, 0)):
        return {"shapes": {"s": {"type": "box", "size": size[:dimensions], "at": at[:dimensions]}}}

    ball = {"shapes": {"s": {"type": "circle" if dimensions == 2 else "sphere", "radius": 0.02}}}
    slider = {"mass": 1, "inertia": 5e-4, "position": [0, 0.02, 0][:dimensions], "velocity": [1, 0, "w"][:dimensions]}
    bodies = {
        "slider": {**slider, **(ball if mover == "ball" else box([0.06, 0.04, 0.08]))},
        "deck": {"fixed": True, **box([1, "thickness", 1], [0, "-thickness / 2", 0])},
        "pier": {"fixed": True, **box([0.1, 0.2, 0.1], [0.1, "-thickness - 0.1", 0])},
    }
    contact = {"between": ["slider", ["deck", "pier"]], "stiffness": 1e9, "restitution": 0.3}
    study = {
        "tippe": 1,
        "parameters": {"thickness": {"values": [1e-3, 0.01, 0.03]}, "w": {"values": [0, 0.5]}},
        "model": {
            "dimensions": dimensions,
            "gravity": [0, -9.81, 0][:dimensions],
            "bodies": bodies,
            "contacts": {"c": contact},
        },
        "analysis": {"type": "penalty", "duration": 0.2},
        "outputs": {"speed": {"final": "slider.vx"}, "top": {"max": "slider.y"}},
    }
    r = tippe.run(study)
    assert_allclose(r.speed, 1, rtol=1e-7)
    assert_allclose(r.top, 0.02, rtol=1e-9)
