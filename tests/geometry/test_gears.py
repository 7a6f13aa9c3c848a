"""Internal gears under impact, and planetary sets."""

import numpy as np
import pytest
from geometry.test_outlines import under
from geometry.test_solids import scene, uniform
from numpy.testing import assert_allclose

MODULE = 0.002


@pytest.mark.parametrize(("small", "large", "stiffness"), [(12, 60, 1e9), (18, 72, 1e8), (30, 42, 1e9)])
def test_a_loose_pinion_keeps_its_energy_in_an_internal_gear(tippe, small, large, stiffness):
    """The ring's tips strike the pinion's root, and the pinion strays so far that the flanks turn parallel."""
    gear, radius = {"type": "gear", "module": MODULE, "backlash": 2e-4}, MODULE * small / 2
    pinion = {"mass": 0.1, "inertia": 0.05 * radius**2, "shapes": {"s": gear | {"teeth": small}}}
    pinion |= {"position": [f"{MODULE} * ({large - small} / 2 - d)", 0], "angle": f"2 * pi * p / {small}"}
    ring = {"mass": 0.3, "inertia": 0.075 * (MODULE * large) ** 2, "angle": f"(1 + 2 * p) * pi / {large}"}
    ring["shapes"] = {"s": gear | {"teeth": large, "internal": True}}
    bodies = {"a": pinion | {"velocity": ["u", "v"], "spin": f"w / {radius}"}, "b": ring}
    draws = {"p": uniform(0, 1), "d": uniform(0, 0.5)} | {name: uniform(-1, 1) for name in "uvw"}
    contact = {"between": ["a", "b"], "stiffness": stiffness, "restitution": 1}
    outputs = {kind: {kind: "energy.total"} for kind in ("min", "max")}
    r = tippe.run(scene(2, bodies, {"c": contact}, outputs, 0.01, 0, 32, draws))
    assert_allclose(r.min, r.max, rtol=1e-4)


def planetary_set(sun, planet, speed):
    """Three planets on a carrier, between a floating sun and a fixed ring. All have backlash and errors."""

    def gear(teeth, i, **keys):
        keys |= {"pitch_errors": f"e * sin(2.4 * k + p + {i})", "runout": f"r * cos(2 * pi * k / {teeth} + p * {i})"}
        return {"s": {"type": "gear", "module": MODULE, "teeth": teeth, "backlash": 4.44403e-05, "of": "k", **keys}}

    ring, arm, pace = sun + 2 * planet, MODULE * (sun + planet) / 2, speed * sun / (2 * (sun + planet))
    bodies = {
        "ring": {"fixed": True, "angle": np.pi * (planet % 2) / ring, "shapes": gear(ring, 1, internal=True)},
        "sun": {"mass": 0.1, "prescribed": {"angle": f"{speed} * t"}, "shapes": gear(sun, 2)},
        "carrier": {"inertia": 5e-4, "spin": pace, "prescribed": {"x": 0, "y": 0}},
    }
    joints = {}
    for i, angle in enumerate(2 * np.pi * np.arange(3) / 3):
        x, y = arm * np.cos(angle), arm * np.sin(angle)
        bodies[f"p{i}"] = {"mass": 0.15, "inertia": 5e-5, "position": [x, y], "velocity": [-pace * y, pace * x]}
        bodies[f"p{i}"] |= {"angle": angle * (1 + sun / planet) + np.pi + np.pi / planet, "shapes": gear(planet, 3 + i)}
        bodies[f"p{i}"]["spin"] = pace - (speed - pace) * sun / planet
        joints[f"j{i}"] = {"type": "revolute", "between": [f"p{i}", "carrier"], "at": [x, y]}
    law = {"stiffness": 1e10, "restitution": 0.3, "friction": 0.05}
    contacts = {f"on_{name}": {"between": [name, "p*"], **law} for name in ("sun", "ring")}
    outputs = {f"f_{name}": {"mean": f"on_{name}.force"} for name in ("sun", "ring")}
    study = scene(2, bodies, contacts, outputs, 0.01, 0, 1, {"e": 4.92288e-06, "r": 5.14742e-06, "p": 2.83393})
    study["model"] |= {"joints": joints, "forces": {"load": {"type": "torque", "body": "carrier", "value": -20}}}
    return study


@pytest.mark.parametrize("analysis", ["timestep", "penalty", "rigid"])
def test_a_planetary_set_bears_its_load_on_sun_and_ring_alike(tippe, analysis):
    """With these errors, a tooth takes over at 7 ms from one that parts almost too slowly to count."""
    study = under(analysis, planetary_set(18, 21, 50))
    if analysis == "rigid":
        study["analysis"]["max_steps"] = 1000
    if analysis == "timestep":
        study["analysis"] |= {"scheme": "stewart-trinkle", "step": 1e-4}
        for contact in study["model"]["contacts"].values():
            del contact["restitution"], contact["friction"]
    r = tippe.run(study)
    assert_allclose([r.f_sun, r.f_ring], 20 / (0.078 * np.cos(np.pi / 9)), rtol=0.02)
