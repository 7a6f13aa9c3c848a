"""Rigid time stepping beside MuJoCo, the cost of piles, and where BLAS takes over."""

import time
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import h5py
import numpy as np
from harness import Bench, Comparison, Figure

from rigid import peer

HERE = Path(__file__).resolve().parent
PEER = f"MuJoCo {peer.mujoco.__version__}"
PEER_ROWS = 8
FINE, COARSE = 1e-8, 3e-3  # the default tolerance, and the most that a pile's points give


def columns(path: Path, *names: str) -> np.ndarray:
    with h5py.File(path, "r") as file:
        return np.array([file[name][:] for name in names])


def fastest(scene: peer.Scene, rows: np.ndarray, settings: list[str]) -> str:
    return min(settings, key=lambda setting: scene.run(setting, rows)[0])


def small_scene(
    bench: Bench,
    name: str,
    scene: peer.Scene,
    rows: int,
    inputs: list[str],
    error: Callable[[Path], float],
) -> Comparison:
    """Tippe's time is that of its whole process; the peer's is that of its steps alone."""

    def tippe() -> Path:
        return bench.run_study(HERE / f"{name}.yaml", "--samples", rows)

    result = tippe()
    given, own_error = columns(result, *inputs).T[:PEER_ROWS], error(result)
    setting = fastest(scene, given[:2], peer.SETTINGS)
    runs: list[tuple[float, float]] = []
    seconds, _ = bench.time(tippe, lambda: runs.append(scene.run(setting, given)))
    peer_seconds, peer_error = np.median(runs, axis=0)
    note = f"a step, over {rows} rows; {setting}"
    return Comparison(name, PEER, seconds / (rows * scene.steps), peer_seconds, own_error, peer_error, note)


def incline_error(result: Path) -> float:
    mu, speed = columns(result, "mu", "speed")
    return float(np.abs(speed - peer.sliding_speed(mu)).max())


def bowling_error(result: Path) -> float:
    return peer.rolling_error(*columns(result, "vx", "vy", "aim"))


def stack_error(result: Path) -> float:
    return float(np.abs(columns(result, "top") - 0.45).max())


def time_pile(bench: Bench, study: str, *options: object) -> tuple[float, str]:
    """The seconds of a step, without the set-up, which a run of one step gives; and a note on that and on BLAS."""

    def run(*more: str) -> tuple[float, float]:
        start = time.perf_counter()
        clock = f"LD_PRELOAD={bench.program('rigid_blas_clock.so')}"
        flags = "-o", "out.h5", "--force", "--quiet", "--threads", 1
        in_blas = bench.call("env", clock, bench.tippe, "run", HERE / study, *flags, *options, *more)
        return time.perf_counter() - start, float(in_blas)

    set_up, _ = run("--set", "lasting=2ms")
    whole, in_blas = run()
    stepping = whole - set_up
    note = f"set-up {set_up:.2g} s; {in_blas / stepping:.0%} of the steps' time in BLAS"
    return stepping / columns(bench.scratch / "out.h5", "steps").sum(), note


def piles(bench: Bench) -> Iterator[Comparison | Figure]:
    kinds = ("discs", "pile.yaml", peer.disc), ("boxes", "boxes.yaml", peer.box)
    for (kind, study, shape), (count, rows) in product(kinds, ((5, 1024), (50, 8), (200, 4))):
        ours = []
        for tolerance in (FINE, COARSE) if count > 5 else (FINE,):
            options = "--samples", rows, "--set", f"{kind}={count}", "--set", f"allowed={tolerance}"
            seconds, note = time_pile(bench, study, *options)
            ours.append((tolerance, seconds, note, columns(bench.scratch / "out.h5", "deepest").max()))
        scene, given = peer.pile(count, shape), columns(bench.scratch / "out.h5", "mu").reshape(-1, 1)[:PEER_ROWS]
        setting = fastest(scene, given[:1], [setting for setting in peer.SETTINGS if "PGS" not in setting])
        peer_seconds, peer_error = scene.run(setting, given)
        for tolerance, seconds, note, deepest in ours:
            name, note = f"{count} {kind} to {tolerance:g}", f"a step, over {rows} rows; {setting}; {note}"
            yield Comparison(name, PEER, seconds, peer_seconds, deepest, peer_error, note=note)
    for tolerance in (FINE, COARSE):
        seconds, note = time_pile(bench, "balls.yaml", "--set", f"allowed={tolerance}")
        yield Figure(f"200 balls in space to {tolerance:g}", 1e3 * seconds, "ms a step", note)


def crossover(bench: Bench) -> Iterator[Comparison]:
    for line in bench.call(bench.program("rigid_crossover")).splitlines():
        name, plain, other = line.split("\t")
        yield Comparison(f"LU through BLAS, {name}", "the kernels alone", float(other), float(plain))


def measure(bench: Bench) -> Iterator[Comparison | Figure]:
    yield small_scene(bench, "incline", peer.INCLINE, 16384, ["mu"], incline_error)
    yield small_scene(bench, "bowling", peer.BOWLING, 8192, ["mu", "aim"], bowling_error)
    yield small_scene(bench, "stack", peer.STACK, 256, ["offset", "turn"], stack_error)
    yield from piles(bench)
    yield from crossover(bench)
