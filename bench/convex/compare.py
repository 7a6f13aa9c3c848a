"""A dropped convex part: many faces beside few, and Tippe beside MuJoCo."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import mujoco
import numpy as np
from harness import Bench, Comparison
from rigid.compare import PEER, PEER_ROWS, columns, fastest
from scipy.spatial import ConvexHull
from solids.compare import steps_of

from rigid import peer

HERE = Path(__file__).resolve().parent
ROWS, STEPS = 4096, 1000
ADAPTIVE_ROWS = 256
# What each analysis changes in the study.
STEPPED, FRICTION = "timestep, step: 1 ms", "friction: 0.3"
CHANGES = {
    "timestep": {},
    "rigid": {STEPPED: "rigid"},
    "penalty": {STEPPED: "penalty", FRICTION: f"{FRICTION}, stiffness: 1e8, restitution: 0.3"},
}
GROUNDS = {"plane": "type: plane, normal: [0, 0, 1]", "socket": "type: socket, radius: 0.2, at: [0, 0, 0.2]"}


def pebble(faces: int) -> np.ndarray:
    """Points that are spread evenly over an ellipsoid, whose hull has so many faces."""
    count = faces // 2 + 2
    z = 1 - (2 * np.arange(count) + 1) / count
    ring = np.sqrt(1 - z * z) * np.exp(1j * np.pi * (3 - np.sqrt(5)) * np.arange(count))
    return np.transpose([ring.real, ring.imag, z]) * [0.05, 0.04, 0.03]


def write_study(bench: Bench, points: np.ndarray, analysis: str = "timestep", ground: str = "plane") -> Path:
    folder = bench.scratch / f"{analysis}-{ground}-{len(points)}"
    folder.mkdir()
    lines = [f"v {x!r} {y!r} {z!r}" for x, y, z in points.tolist()]
    lines += [f"f {a} {b} {c}" for a, b, c in ConvexHull(points).simplices + 1]
    (folder / "part.obj").write_text("\n".join(lines))
    text = (HERE / "drop.yaml").read_text().replace(GROUNDS["plane"], GROUNDS[ground])
    for old, new in CHANGES[analysis].items():
        text = text.replace(old, new)
    (folder / "drop.yaml").write_text(text)
    return folder / "drop.yaml"


def peer_scene(points: np.ndarray) -> peer.Scene:
    """Its error is how far the lowest vertex ends from the ground."""

    def drop(_: mujoco.MjModel, data: mujoco.MjData, *quaternion: float) -> None:
        data.qpos[3:] = np.array(quaternion) / np.linalg.norm(quaternion)

    def error(data: mujoco.MjData, *_: float) -> float:
        rotation = np.zeros(9)
        mujoco.mju_quat2Mat(rotation, data.qpos[3:])
        return abs(data.qpos[2] + (points @ rotation[6:]).min())

    mesh = f'<mesh name="part" vertex="{" ".join(map(repr, points.ravel().tolist()))}"/>'
    bodies = '<body pos="0 0 0.1"><freejoint/><geom type="mesh" mesh="part"/></body>'
    return peer.Scene("0 0 -9.81", bodies, STEPS, drop, error, assets=mesh)


def dropped(bench: Bench, faces: int) -> Comparison:
    """Tippe's time is that of its whole process; the peer's is that of its steps alone."""
    points = pebble(faces)
    study, scene = write_study(bench, points), peer_scene(points)

    def tippe() -> Path:
        return bench.run_study(study, "--samples", ROWS)

    *quaternions, gap = columns(tippe(), "q0", "q1", "q2", "q3", "gap")
    given = np.transpose(quaternions)[:PEER_ROWS]
    setting = fastest(scene, given[:2], peer.SETTINGS)
    runs: list[tuple[float, float]] = []
    seconds, _ = bench.time(tippe, lambda: runs.append(scene.run(setting, given)))
    peer_seconds, peer_error = np.median(runs, axis=0)
    error, note = float(abs(gap[:PEER_ROWS]).max()), f"a step, over {ROWS} rows; {setting}"
    return Comparison(f"a part of {faces} faces", PEER, seconds / (ROWS * STEPS), peer_seconds, error, peer_error, note)


def by_faces(bench: Bench, analysis: str, ground: str = "plane") -> Comparison:
    """The finer part rolls for longer, and strikes the ground with more vertices, so its rows take more steps."""
    studies = [write_study(bench, pebble(faces), analysis, ground) for faces in (20, 2000)]
    sides = [partial(bench.run_study, study, "--samples", ADAPTIVE_ROWS) for study in studies]
    steps = [steps_of(side()).mean() for side in sides]
    few, many = (seconds / ADAPTIVE_ROWS for seconds in bench.time(*sides))
    note = f"for a row; {steps[0]:.0f} steps, against {steps[1]:.0f}"
    return Comparison(f"a part of 20 faces in {analysis}, on a {ground}", "one of 2,000", few, many, note=note)


def measure(bench: Bench) -> Iterator[Comparison]:
    few, many = dropped(bench, 20), dropped(bench, 2000)
    yield from (few, many)
    yield Comparison("a part of 20 faces", "one of 2,000", few.seconds, many.seconds)
    yield from (by_faces(bench, analysis) for analysis in ("rigid", "penalty"))
    yield from (by_faces(bench, analysis, "socket") for analysis in CHANGES)
