"""Under a coarse tolerance a pile gives a little. That must not show as creep, overlap, energy or a missed jam."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigid.random_scenes import tub
from rigid.rigid_scenes import JAMMED, SCHEMES, G, ball, box, flat, model, study, touch, uniform

COARSE = 3e-3


def brick_wall(layers, **bodies):
    """Each layer has one brick fewer than the one below."""
    places = [(0.1 + 0.11 * (i + k / 2), 0.025 + 0.05 * k) for k in range(layers) for i in range(layers - k)]
    bodies |= {f"b{n}": box(list(place), [0.1, 0.05]) for n, place in enumerate(places)} | {"tub": tub(2, 2)}
    return model(2, bodies, {"among": touch("b*", "b*", 0.5), "walls": touch("b*", "tub", 0.5)}), len(places)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_fallen_boxes_come_to_rest_and_stay(tippe, scheme):
    text = (Path(__file__).resolve().parents[2] / "bench/rigid/boxes.yaml").read_text()
    text = text.replace("step: 2 ms", f"step: 2 ms, scheme: {scheme}")
    text += "  load: {final: walls.fy}\n  start: {initial: energy.total}\n  most: {max: energy.total}\n"
    text += "  late: {max: energy.kinetic, from: 1.9 s}\n"
    r = tippe.run(text, "--set", "boxes=30", "--set", "lasting=2 s", "--set", f"allowed={COARSE}", "--samples", 3)
    assert (r.most <= r.start * (1 + 1e-12)).all()
    assert (r.residual <= COARSE).all() and (r.residual > 1e-8).any()
    assert (r.late < 1e-15).all() and (r.deepest <= 1e-9).all()
    assert_allclose(r.load, 30 * G, rtol=1e-6)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_wall_passes_a_sudden_load_to_its_floor_at_once(tippe, scheme):
    scene, count = brick_wall(8)
    scene["forces"] = {"f": {"type": "force", "body": f"b{count - 1}", "value": [0, "-load * (t > 4.2 ms)"]}}
    outputs = {"first": {"initial": "walls.fy"}, "most": {"max": "walls.fy"}, "moved": {"max": "energy.kinetic"}}
    r = tippe.run(
        study(
            scene,
            outputs,
            {"load": {"values": [1, 100, 1e5]}},
            step=1e-3,
            tolerance=COARSE,
            duration=0.01,
            scheme=scheme,
        )
    )
    assert_allclose(r.first, count * G, rtol=1e-6)
    assert_allclose(r.most, count * G + r.load, rtol=1e-5)
    assert (r.moved < 1e-10).all()


def test_a_blow_leaves_no_stress_that_would_hold_a_row_between_its_walls(tippe):
    """Twenty discs with no play lean on each other as a flat arch would, so friction could carry them for good."""
    bodies = {f"b{i}": ball([0.05 + 0.1 * i, 1], 0.05) for i in range(20)} | {"tub": tub(2, 2)}
    scene = model(2, bodies, {"among": touch("b*", "b*", "mu"), "walls": touch("b*", "tub", "mu")}, gravity=0)
    squeeze = "1000 * (t > 2 ms) * (t < 4 ms)"
    scene["forces"] = {f"f{i}": {"type": "force", "body": f"b{i}", "value": [0, "-(t > 6 ms)"]} for i in range(20)}
    for name, body, sign in (("left", "b0", ""), ("right", "b19", "-")):
        scene["forces"][name] = {"type": "force", "body": body, "value": [f"{sign}{squeeze}", 0]}
    r = tippe.run(study(scene, {"v": "b7.vy"}, {"mu": uniform(0.2, 1)}, 4, step=1e-3, tolerance=COARSE, duration=0.05))
    assert_allclose(r.v, -0.044, atol=1.1e-3)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_press_that_crushes_a_wall_jams_however_slowly(tippe, scheme):
    ram = {"prescribed": {"x": 0, "y": "0.3 - speed * t", "angle": 0}, "shapes": {"face": flat([0, -1])}}
    scene, _ = brick_wall(6, ram=ram)
    scene["contacts"]["press"] = touch("b*", "ram", 0.5)
    given = {"speed": {"values": [0, 1e-6, 1e-3]}}
    r = tippe.run(
        study(scene, {"y": "b0.y"}, given, step=1e-3, tolerance=COARSE, duration=0.05, scheme=scheme), exits=3
    )
    assert np.array_equal(r.status, [0, JAMMED, JAMMED])
