"""Outlines: what a row costs beside one of circles, how that grows with the teeth, and a cam beside Exudyn."""

import itertools
import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import h5py
import numpy as np
from harness import Bench, Comparison
from numpy.typing import ArrayLike
from outlines import peer
from solids.compare import steps_of

Shape = dict[str, object]
CAM = {"type": "cam", "base_radius": peer.BASE, "roller": peer.ROLLER, "of": "u", "lift": f"{peer.LIFT} * sin(u / 2)^4"}
# A cycloidal rise over 72 degrees and a fall over 90, with dwells. Both are steep enough to hollow the flanks.
CYCLOIDAL = "if(u < 0.4 * pi, 2.5 * u / pi - sin(5 * u) / (2 * pi), if(u < pi / 2, 1, if(u < pi, {fall}, 0)))".format(
    fall="2 - 2 * u / pi + sin(4 * u) / (2 * pi)"
)
SPEEDS = np.linspace(260, 300, 6)  # the follower jumps from 224 rad/s on
ERRORS = (3e-3, 1e-3)  # of the lift; the jump is about 3e-2 of that
SOLVERS = {"VelocityVerlet": 1, "ExplicitMidpoint": 1.2, "RK44": 2, "GeneralizedAlpha": 3}  # a step's cost, roughly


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
    return study_of(driver, follower, {"type": "force", "value": [0, -100]}, 2048, 0.3)


def uniform(low: float, high: float) -> Shape:
    return {"distribution": "uniform", "min": low, "max": high}


def with_tolerances(shape: str) -> Shape:
    """A roller on a cam with this shape of lift. The lift, the base circle and the roller all vary."""
    cam = CAM | {"base_radius": f"{peer.BASE} - wear", "lift": f"lift * {shape}"}
    study: dict[str, Any] = roller_on(cam)
    study["model"]["bodies"]["b"]["shapes"]["s"]["radius"] = f"{peer.ROLLER} - undersize"
    study["parameters"] |= {"lift": uniform(0.0099, 0.0101), "wear": uniform(0, 1e-5), "undersize": uniform(0, 1e-5)}
    return study


def gears(teeth: int, has_errors: bool = False) -> Shape:
    """The teeth are of steel, pass at one rate, and bear one force and mass, whatever their number."""
    radius = 0.001 * teeth
    gear: Shape = {
        "type": "gear",
        "module": 0.002,
        "teeth": teeth,
        "backlash": 2e-5,
        "width": 0.01,
        "material": "steel",
    }
    if has_errors:
        gear |= {"of": "k", "pitch_errors": "e * sin(2.4 * k + p)", "runout": f"e * cos(2 * pi * k / {teeth} + p)"}
    wheel = {"inertia": radius**2, "position": [2 * radius, 0], "angle": f"pi / {teeth}", "shapes": {"s": gear}}
    wheel |= {"prescribed": {"x": 2 * radius, "y": 0}, "spin": "-speed"}
    study: dict[str, Any] = study_of(gear, wheel, {"type": "torque", "value": 500 * radius}, 256, 0.05)
    study["model"]["materials"] = {"steel": {"young": 207e9, "poisson": 0.3}}
    del study["model"]["contacts"]["c"]["stiffness"]
    study["parameters"] = {"speed": uniform(0.8 / radius, 1 / radius)}
    if has_errors:
        study["parameters"] |= {"e": uniform(0, 3e-6), "p": uniform(0, 2 * np.pi)}
    return study


def compare(bench: Bench, names: tuple[str, str], *studies: Shape) -> Comparison:
    sides = []
    for i, study in enumerate(studies):
        path = bench.scratch / f"outline-{i}.json"
        path.write_text(json.dumps(study))
        sides.append(partial(bench.run_study, path))
    steps = [steps_of(side()) for side in sides]
    own, other = (seconds / len(each) for seconds, each in zip(bench.time(*sides), steps, strict=True))
    own_steps, other_steps = (each.mean() for each in steps)
    note = f"for a row, of {own_steps:.0f} steps against {other_steps:.0f}"
    return Comparison(*names, own, other, note=f"{note}; {own / own_steps / other * other_steps:.2f} times a step")


def jump_study(speed: Shape, tolerance: float) -> Shape:
    study: dict[str, Any] = roller_on(CAM)
    study["model"]["bodies"]["b"] |= {"mass": peer.MASS, "position": [0, peer.START]}
    study["model"]["contacts"]["c"] |= {"stiffness": peer.STIFFNESS, "damping": 0}
    study["model"]["forces"]["load"]["value"] = [0, -peer.LOAD]
    study["analysis"] |= {"duration": peer.DURATION, "tolerance": tolerance}
    return study | {"parameters": {"speed": speed}, "outputs": {"height": {"final": "b.y"}}}


def error_of(heights: ArrayLike, exact: ArrayLike) -> float:
    return float(np.abs(np.subtract(heights, exact)).max() / peer.LIFT)


def cheapest_of_exudyn(wanted: float) -> tuple[peer.Setting, float]:
    """The first setting that is within the error at every speed, in the order of their cost."""
    exact = [peer.exact_height(speed, by_area=True) for speed in SPEEDS]
    counts = [round(100 * 2 ** (i / 2)) for i in range(13)]
    settings = [peer.Setting(*each) for each in itertools.product(counts[2:], counts, SOLVERS)]
    for setting in sorted(settings, key=lambda each: each.segments * each.steps * SOLVERS[each.solver]):
        cam, error = peer.Cam(setting), 0.0
        for speed, height in zip(SPEEDS[::-1], exact[::-1], strict=True):
            if not (error := max(error_of(cam.height(speed), height), error)) <= wanted:
                break
        else:
            return setting, error
    raise RuntimeError(f"Exudyn does not reach an error of {wanted}")


def against_exudyn(bench: Bench, wanted: float, rows: int = 32768, peer_rows: int = 64) -> Comparison:
    setting, peer_error = cheapest_of_exudyn(wanted)
    exact, path = [peer.exact_height(speed, by_area=False) for speed in SPEEDS], bench.scratch / "jump.json"
    for tolerance in (1e-2, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 1e-6):
        study = jump_study({"values": SPEEDS.tolist()}, tolerance)
        path.write_text(json.dumps({key: value for key, value in study.items() if key != "sampling"}))
        with h5py.File(bench.run_study(path)) as file:
            error = error_of(file["height"][:], exact)
        if error <= peer_error:
            break
    path.write_text(json.dumps(jump_study({"distribution": "uniform", "min": 260, "max": 300}, tolerance)))
    cam = peer.Cam(setting)
    own, other = bench.time(
        partial(bench.run_study, path, "--samples", rows),
        lambda: [cam.height(speed) for speed in np.linspace(260, 300, peer_rows)],
    )
    note = f"for a row; tolerance {tolerance:g}, against {setting.steps} steps of {setting.solver}"
    note += f" on {setting.segments} segments"
    return Comparison("a follower that jumps", "Exudyn", own / rows, other / peer_rows, error, peer_error, note)


def measure(bench: Bench) -> Iterator[Comparison]:
    eccentric = {"type": "circle", "radius": 0.035, "at": [0, -0.005]}
    cams = {
        "a cam and a roller": roller_on(CAM),
        "a cam with hollows": roller_on(CAM | {"lift": f"{peer.LIFT} * {CYCLOIDAL}"}),
        "a cam with tolerances": with_tolerances("sin(u / 2)^4"),
        "a cam with hollows and tolerances": with_tolerances(CYCLOIDAL),
    }
    for name, study in cams.items():
        yield compare(bench, (name, "two circles"), study, roller_on(eccentric))
    for has_errors, name in enumerate(("gears", "gears with errors")):
        yield compare(bench, (f"{name}, of 200 teeth", "of 20"), *(gears(z, bool(has_errors)) for z in (200, 20)))
    for error in ERRORS:
        yield against_exudyn(bench, error)
