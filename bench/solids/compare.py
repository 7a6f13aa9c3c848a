"""Boxes and polygons: what a step costs, and how that grows with the vertices."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from harness import Bench, Comparison, Figure

HERE = Path(__file__).resolve().parent
RADIUS = 0.05


def steps_of(result: Path) -> np.ndarray:
    with h5py.File(result, "r") as file:
        if file["status"][:].any():
            raise RuntimeError(f"a row of {result} failed")
        return np.array(file["steps"][:])


def boxes(bench: Bench) -> Iterator[Figure]:
    run = partial(bench.run_study, HERE / "boxes.yaml")
    steps = steps_of(run())
    (seconds,) = bench.time(run)
    yield Figure("tumbling boxes", seconds, "s", f"{len(steps)} rows")
    yield Figure("tumbling boxes", steps.mean(), "steps a row", f"from {steps.min()} to {steps.max()}")


def polygon_study(vertices: int, meet: bool) -> dict[str, object]:
    """Two regular polygons, which fall on a floor, and on each other if they `meet`."""
    angles = 2 * np.pi * np.arange(vertices) / vertices
    outline = {"type": "polygon", "vertices": (RADIUS * np.array([np.cos(angles), np.sin(angles)]).T).tolist()}
    body = {"mass": 1, "inertia": RADIUS**2 / 2, "shapes": {"rim": outline}}
    law = {"stiffness": 1e8, "friction": 0.4, "restitution": 0.6}
    turn = {"distribution": "uniform", "min": 0, "max": 6}
    return {
        "tippe": 1,
        "parameters": {"a": turn, "b": turn, "aside": {"distribution": "uniform", "min": -0.04, "max": 0.04}},
        "sampling": {"samples": 64 if meet else 1024, "seed": 1},
        "model": {
            "dimensions": 2,
            "gravity": [0, -9.81],
            "bodies": {
                "floor": {"fixed": True, "shapes": {"face": {"type": "line", "normal": [0, 1]}}},
                "lower": {**body, "position": [0, 0.07], "angle": "a"},
                "upper": {**body, "position": ["aside", 0.2], "angle": "b"},
            },
            "contacts": {
                **({"knocks": {"between": ["lower", "upper"], **law}} if meet else {}),
                **{f"under_{name}": {"between": [name, "floor"], **law} for name in ("lower", "upper")},
            },
        },
        "analysis": {"type": "penalty", "duration": 0.4},
        "outputs": {"left": {"final": "energy.total"}},
    }


def rolling_study(vertices: int) -> dict[str, object]:
    """One of them, which rolls down a slope in `timestep`."""
    study: dict[str, Any] = polygon_study(vertices, meet=False)
    model = study["model"]
    model["gravity"] = [4, -9]
    model["bodies"] = {"floor": model["bodies"]["floor"], "lower": model["bodies"]["lower"] | {"position": [0, 0.051]}}
    model["contacts"] = {"under": {"between": ["lower", "floor"], "friction": 0.4}}
    study["parameters"] = {"a": study["parameters"]["a"]}
    return study | {"analysis": {"type": "timestep", "step": 1e-3, "duration": 1}}


def polygons(bench: Bench, scene: str, study_of: Callable[[int], dict[str, object]]) -> Comparison:
    sides = []
    for vertices in (256, 8):
        study = bench.scratch / f"polygons-{vertices}.json"
        study.write_text(json.dumps(study_of(vertices)))
        sides.append(partial(bench.run_study, study))
    steps = [steps_of(side()) for side in sides]
    many, few = (seconds / count.sum() for seconds, count in zip(bench.time(*sides), steps, strict=True))
    note = f"for a step; {steps[0].mean():.0f} steps a row, against {steps[1].mean():.0f}"
    return Comparison(f"polygons of 256 vertices, {scene}", "polygons of 8", many, few, note=note)


def measure(bench: Bench) -> Iterator[Comparison | Figure]:
    yield from boxes(bench)
    yield polygons(bench, "on a floor", partial(polygon_study, meet=False))
    yield polygons(bench, "on each other", partial(polygon_study, meet=True))
    yield polygons(bench, "rolling in timestep", rolling_study)
