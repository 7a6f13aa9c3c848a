"""Turned shapes: a ball in a race beside one in a socket, and a ball bearing beside Exudyn's."""

import itertools
import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import h5py
import numpy as np
from harness import Bench, Comparison
from numpy.typing import ArrayLike
from solids.compare import steps_of
from turned import peer

Keys = dict[str, Any]
Z = [0, 0, 1]
UPRIGHT = {"rotation": {"axis": Z, "angle": 0}}
GROOVE = [[0.04, -0.01], [0.06, -0.01], [0.06, 0], [0.056, 0], {"to": [0.044, 0], "through": [0.05, -0.006]}, [0.04, 0]]
ANALYSES: list[Keys] = [
    {"type": "timestep", "step": 1e-4, "duration": 0.5},
    {"type": "rigid", "duration": 0.5},
    {"type": "penalty", "duration": 0.02},
]
LOADS = np.linspace(200, 800, 4)
ERRORS = (1e-2, 1e-3)  # of the greatest shift
SOLVERS = {"VelocityVerlet": 1, "ExplicitMidpoint": 1.2, "RK44": 2, "GeneralizedAlpha": 3}  # a step's cost, roughly


def ball_in(hollow: Keys, speed: float, analysis: Keys) -> Keys:
    steel = {"material": "steel"}
    ball = {"mass": 4e-3, "inertia": 4e-8, "position": [0.05, 0, -0.99e-3], "velocity": [0.01, "v", 0]}
    bounces = {} if analysis["type"] == "timestep" else {"restitution": 0.3}
    return {
        "tippe": 1,
        "parameters": {"v": {"distribution": "uniform", "min": 0.9 * speed, "max": 1.1 * speed}},
        "sampling": {"samples": 2048, "seed": 1},
        "model": {
            "dimensions": 3,
            "gravity": [0, 0, -9.81],
            "materials": {"steel": {"young": 207e9, "poisson": 0.3}},
            "bodies": {
                "ball": ball | {"shapes": {"skin": {"type": "sphere", "radius": 0.005} | steel}},
                "seat": {"fixed": True, "shapes": {"face": hollow | steel}},
            },
            "contacts": {"track": {"between": ["ball", "seat"], "friction": 0.1} | bounces},
        },
        "analysis": analysis,
        "outputs": {"height": {"final": "ball.z"}},
    }


def race_and_socket(bench: Bench, analysis: Keys) -> Comparison:
    race, socket = bench.scratch / "race.json", bench.scratch / "socket.json"
    race.write_text(json.dumps(ball_in({"type": "revolved", "axis": Z, "path": GROOVE}, 0.3, analysis)))
    socket.write_text(json.dumps(ball_in({"type": "socket", "radius": 0.006, "at": [0.05, 0, 0]}, 0.03, analysis)))
    runs = [partial(bench.run_study, path) for path in (race, socket)]
    steps = [steps_of(run()).sum() for run in runs]
    own, other = np.divide(bench.time(*runs), steps)
    return Comparison(f"a ball in a race, {analysis['type']}", "a ball in a socket", own, other, note="for a step")


def race_of(centres: float, side: int) -> Keys:
    """The inner one's solid is on the side -1."""
    edge, back = (centres + side * depth for depth in (peer.GROOVE / 2, 2 * peer.GROOVE))
    half, bottom = peer.GROOVE * np.sqrt(0.75), centres + side * peer.GROOVE
    groove = [[edge, -half], {"to": [edge, half], "through": [bottom, 0]}]
    path = [[back, 0.006], [back, -0.006], [edge, -0.006], *groove, [edge, 0.006]]
    return {"shapes": {"race": {"type": "revolved", "axis": Z, "path": path}}}


def bearing(load: Keys, tolerance: float) -> Keys:
    bodies = {
        "shaft": {"mass": peer.MASS, "prescribed": UPRIGHT} | race_of(peer.CENTRES[0], -1),
        "housing": {"fixed": True} | race_of(peer.CENTRES[1], 1),
    }
    for i, (place, velocity) in enumerate(zip(peer.PLACES.tolist(), peer.VELOCITIES.tolist(), strict=True)):
        ball = {"mass": peer.BALL_MASS, "position": place, "velocity": velocity, "prescribed": UPRIGHT}
        bodies[f"ball{i}"] = ball | {"shapes": {"skin": {"type": "sphere", "radius": peer.BALL}}}
    races = {"between": ["ball*", ["shaft", "housing"]], "stiffness": peer.STIFFNESS, "damping": 0}
    return {
        "tippe": 1,
        "parameters": {"radial": load},
        "model": {
            "dimensions": 3,
            "bodies": bodies,
            "contacts": {"races": races},
            "forces": {"load": {"type": "force", "body": "shaft", "value": ["radial", 0, peer.AXIAL]}},
        },
        "analysis": {"type": "penalty", "duration": peer.DURATION, "tolerance": tolerance},
        "outputs": {f"shift_{axis}": {"final": f"shaft.{axis}"} for axis in "xyz"},
    }


def error_of(shifts: ArrayLike, exact: np.ndarray) -> float:
    return float(np.abs(np.subtract(shifts, exact)).max() / np.abs(exact).max())


def cheapest_of_exudyn(wanted: float, exact: np.ndarray) -> tuple[int, str, float]:
    """The first setting that is within the error at every load, in the order of their cost."""
    settings = itertools.product([round(200 * 2 ** (i / 2)) for i in range(14)], SOLVERS)
    for steps, solver in sorted(settings, key=lambda each: each[0] * SOLVERS[each[1]]):
        model = peer.Bearing(steps, solver)
        try:
            if not np.abs(model.shift(LOADS[-1]) - exact[-1]).max() <= wanted * np.abs(exact).max():
                continue
            error = error_of([model.shift(load) for load in LOADS], exact)
        except (RuntimeError, ValueError):  # it diverged
            continue
        if error <= wanted:
            return steps, solver, error
    raise RuntimeError(f"Exudyn does not reach an error of {wanted}")


def against_exudyn(
    bench: Bench, wanted: float, exact: np.ndarray, settled: np.ndarray, rows: int = 8192, peer_rows: int = 32
) -> Comparison:
    steps, solver, peer_error = cheapest_of_exudyn(wanted, settled)
    path = bench.scratch / "bearing.json"
    for tolerance in (1e-2, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 3e-6, 1e-6, 1e-7):
        path.write_text(json.dumps(bearing({"values": LOADS.tolist()}, tolerance)))
        with h5py.File(bench.run_study(path)) as file:
            error = error_of(np.transpose([file[f"shift_{axis}"][:] for axis in "xyz"]), exact)
        if error <= peer_error:
            break
    path.write_text(json.dumps(bearing({"from": LOADS[0], "to": LOADS[-1], "count": rows}, tolerance)))
    model = peer.Bearing(steps, solver)
    own, other = bench.time(
        partial(bench.run_study, path),
        lambda: [model.shift(load) for load in np.linspace(LOADS[0], LOADS[-1], peer_rows)],
    )
    note = f"for a row; tolerance {tolerance:g}, against {steps} steps of {solver}"
    return Comparison(
        "a ball bearing under a sudden load", "Exudyn", own / rows, other / peer_rows, error, peer_error, note
    )


def measure(bench: Bench) -> Iterator[Comparison]:
    for analysis in ANALYSES:
        yield race_and_socket(bench, analysis)
    exact = np.array([peer.exact_shift(load) for load in LOADS])
    # Exudyn's normal on a torus is not quite that of these equations, so it is held to its own finest solution.
    finest = peer.Bearing(8000, "RK44")
    settled = np.array([finest.shift(load) for load in LOADS])
    for error in ERRORS:
        yield against_exudyn(bench, error, exact, settled)
