"""Outlines: what a step costs beside one of circles, and how that grows with the teeth."""

import json
from collections.abc import Iterator
from functools import partial

from harness import Bench, Comparison
from solids.compare import steps_of

Shape = dict[str, object]


def study_of(driver: Shape, follower: Shape, load: Shape, rows: int, duration: float) -> Shape:
    """A shape that turns about the origin, and drives a body."""
    return {
        "tippe": 1,
        "parameters": {"speed": {"distribution": "uniform", "min": 40, "max": 50}},
        "sampling": {"samples": rows, "seed": 1},
        "model": {
            "dimensions": 2,
            "bodies": {
                "a": {"prescribed": {"x": 0, "y": 0, "angle": "speed * t"}, "shapes": {"s": driver}},
                "b": follower,
            },
            "contacts": {"c": {"between": ["a", "b"], "stiffness": 1e9, "damping": 5}},
            "forces": {"load": {"body": "b", **load}},
        },
        "analysis": {"type": "penalty", "duration": duration},
        "outputs": {"force": {"max": "c.force"}},
    }


def roller_on(driver: Shape) -> Shape:
    roller = {"s": {"type": "circle", "radius": 0.01}}
    follower = {"mass": 0.2, "position": [0, 0.04], "prescribed": {"x": 0, "angle": 0}, "shapes": roller}
    return study_of(driver, follower, {"type": "force", "value": [0, -100]}, 256, 0.3)


def gears(teeth: int) -> Shape:
    """The teeth pass at one rate, and bear one force and mass, whatever their number."""
    radius, gear = 0.001 * teeth, {"type": "gear", "module": 0.002, "teeth": teeth, "backlash": 2e-5}
    wheel = {"inertia": radius**2, "position": [2 * radius, 0], "angle": f"pi / {teeth}", "shapes": {"s": gear}}
    wheel |= {"prescribed": {"x": 2 * radius, "y": 0}, "spin": "-speed"}
    study = study_of(gear, wheel, {"type": "torque", "value": 500 * radius}, 32, 0.05)
    study["parameters"] = {"speed": {"distribution": "uniform", "min": 0.8 / radius, "max": 1 / radius}}
    return study


def compare(bench: Bench, names: tuple[str, str], *studies: Shape) -> Comparison:
    sides = []
    for i, study in enumerate(studies):
        path = bench.scratch / f"outline-{i}.json"
        path.write_text(json.dumps(study))
        sides.append(partial(bench.run_study, path))
    steps = [steps_of(side()) for side in sides]
    own, other = (seconds / count.sum() for seconds, count in zip(bench.time(*sides), steps, strict=True))
    return Comparison(
        *names, own, other, note=f"for a step; {steps[0].mean():.0f} a row, against {steps[1].mean():.0f}"
    )


def measure(bench: Bench) -> Iterator[Comparison]:
    cam = {"type": "cam", "base_radius": 0.03, "roller": 0.01, "of": "u", "lift": "0.01 * sin(u / 2)^4"}
    eccentric = {"type": "circle", "radius": 0.035, "at": [0, -0.005]}
    yield compare(bench, ("a cam and a roller", "two circles"), roller_on(cam), roller_on(eccentric))
    yield compare(bench, ("gears of 200 teeth", "gears of 20"), gears(200), gears(20))
