"""Seeded random scenes in `rigid`. `--scenes 10000 -s` runs them in full, and prints the tally."""

import copy
import math
from collections import Counter

import h5py
import numpy as np
import pytest
from events.event_scenes import random_scene

CALM = 1e-4  # a row is not chaotic if refining the other analysis moves no body by more than this [m]
COMPARED_ROWS = 8


@pytest.fixture
def seeds(request):
    """Each seed is a layout of shapes, of which there are as many rows."""
    return range(math.isqrt(request.config.getoption("--scenes")))


def causes_of_failure(tippe):
    with h5py.File(tippe.folder / "out.h5") as file:
        texts, reasons = file["tippe_reason"].attrs["texts"], file["tippe_reason"][()]
        return {int(row): str(texts[reasons[row]]) for row in np.flatnonzero(file["status"][()])}


def test_nearly_all_end_well_and_none_gains_energy(tippe, seeds):
    causes, gain = Counter(), 0
    for seed in seeds:
        r = tippe.run(random_scene(seed, samples=len(seeds), duration=0.8), exits=(0, 3))
        failed, own_gain = causes_of_failure(tippe), np.nanmax((r.most - r.before) / np.abs(r.before))
        print(f"seed {seed}: up to {r.steps.max()} steps, gain {own_gain:.0e}", failed or "", flush=True)
        causes.update(failed.values())
        gain = max(gain, own_gain)
    print(f"{causes.total()} of {len(seeds) ** 2} failed {dict(causes)}; the greatest gain of energy is {gain:.1e}")
    assert causes.total() <= 1e-3 * len(seeds) ** 2 and all(causes) and gain < 1e-7


def twin(seed, kind):
    """A scene in which the analyses have one law of impact. Only `rigid` has Stronge's for a rough, eccentric one."""
    scene = random_scene(seed, samples=COMPARED_ROWS, duration=0.4)
    parameters, model = scene["parameters"], scene["model"]
    scene["outputs"] = {name: value for name, value in scene["outputs"].items() if name[0] in "xyz"}
    parameters["e"] = {"distribution": "uniform", "min": 0.05, "max": 0.8} if kind == "bouncing" else 0
    if kind != "rough balls":
        parameters["mu"] = 0
        return scene
    model["joints"] = {}
    for name, body in model["bodies"].items():
        if name != "tub":
            body["shapes"] = {"s": {"type": "circle" if model["dimensions"] == 2 else "sphere", "radius": 0.06}}
            body["inertia"] = f"{body['mass']} * 0.04^2"
    return scene


def peer_of(scene, kind, is_fine):
    scene = copy.deepcopy(scene)
    if kind != "bouncing":
        return scene | {"analysis": {"type": "timestep", "duration": 0.4, "step": 2e-5 if is_fine else 1e-4}}
    for contact in scene["model"]["contacts"].values():
        contact["stiffness"] = 1e15 if is_fine else 1e13
    return scene | {"analysis": {"type": "penalty", "duration": 0.4, "tolerance": 1e-9, "max_steps": 10000}}


@pytest.mark.parametrize("kind", ["plastic", "rough balls", "bouncing"])
def test_those_that_are_not_chaotic_agree_with_the_other_analyses(tippe, seeds, kind):
    def places(scene):
        r = tippe.run(scene, "--threads", 1, exits=(0, 3))
        return np.array([getattr(r, name) for name in scene["outputs"]])

    misses, compared = [], seeds[: max(len(seeds) // 5, 2)]
    for seed in compared:
        scene = twin(seed, kind)
        own, fine, coarse = places(scene), places(peer_of(scene, kind, True)), places(peer_of(scene, kind, False))
        apart, is_calm = np.abs(own - fine).max(axis=0), np.abs(fine - coarse).max(axis=0) < CALM
        misses += apart[is_calm].tolist()
        for row in np.flatnonzero(is_calm & ~(apart < CALM)):
            print(f"seed {seed}, row {row}: {apart[row]:.1e} m apart")
    share = np.mean(np.array(misses) < CALM)
    print(f"{kind}: {len(misses)} of {len(compared) * COMPARED_ROWS} are calm; {share:.1%} of those agree")
    print(f"they are {np.median(misses):.1e} m apart in the median, and {np.max(misses):.1e} m at most")
    assert share >= 0.98 and len(misses) > len(compared)
