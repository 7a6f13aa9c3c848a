"""Resistance to rolling and spinning against closed forms, in each analysis."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose

G, RADIUS = 9.81, 0.03
Run = Callable[..., Any]
Entry = dict[str, Any]
ANALYSES: dict[str, Entry] = {
    "penalty": {"tolerance": 1e-7},
    "stewart-trinkle": {"type": "timestep", "step": 5e-4, "tolerance": 1e-8},
    "moreau": {"type": "timestep", "step": 5e-4, "scheme": "moreau", "tolerance": 1e-8},
    "rigid": {"type": "rigid", "tolerance": 1e-8},
}
ERROR = {"penalty": 3e-3, "stewart-trinkle": 3e-3, "moreau": 3e-3, "rigid": 1e-6}
EACH = pytest.mark.parametrize("method", list(ANALYSES))


def table(method: str, dimensions: int, ball: Entry, law: Entry, height: float = 0) -> Entry:
    up = np.eye(dimensions)[-1]
    round_shape, flat = ("circle", "line") if dimensions == 2 else ("sphere", "plane")
    skin = {"skin": {"type": round_shape, "radius": RADIUS}}
    position = ((RADIUS + height) * up).tolist()
    soft = {"stiffness": 1e8} | ({} if "restitution" in law else {"damping": 20}) if method == "penalty" else {}
    return {
        "analysis": ANALYSES[method],
        "dimensions": dimensions,
        "gravity": (-G * up).tolist(),
        "bodies": {
            "ground": {"fixed": True, "shapes": {"top": {"type": flat, "normal": up.tolist()}}},
            "ball": {"mass": 0.2, "inertia": 0.08 * RADIUS**2, "position": position, "shapes": skin, **ball},
        },
        "contacts": {"c": {"between": ["ball", "ground"], "friction": 0.8, **soft, **law}},
    }


@EACH
def test_a_ball_rolls_and_spins_to_a_stop(simulate: Run, method: str) -> None:
    ball = {"velocity": [0.3, 0.4, 0], "spin": [-0.4 / RADIUS, 0.3 / RADIUS, 20]}
    r = simulate(
        1,
        {"half_spin": {"final": "ball.wz", "to": 0.2}, "left": {"final": "energy.kinetic"}},
        final=["ball.x", "ball.y", "c.force"],
        **table(method, 3, ball, {"rolling_resistance": 3e-3, "spin_resistance": 1e-3}),
    )
    way = 0.7 * 0.25 * RADIUS / (3e-3 * G)
    spin = 20 - 0.2 * 1e-3 * G / (0.4 * RADIUS**2)
    assert_allclose(
        np.ravel([r.ball_x, r.ball_y, r.half_spin, r.c_force]), [0.6 * way, 0.8 * way, spin, 0.2 * G], ERROR[method]
    )
    assert_allclose(r.left, 0, atol=1e-12 if method == "penalty" else 1e-16)


@EACH
def test_a_wheel_is_held_on_a_slope_up_to_its_resistance(simulate: Run, method: str) -> None:
    depth = (0.2 * G / 1e8) ** (2 / 3) if method == "penalty" else 0
    model = table(method, 2, {}, {"rolling_resistance": "arm"}, -depth) | {"gravity": [0.1 * G, -G]}
    r = simulate(0.5, final=["ball.x", "ball.vx"], parameters={"arm": {"values": [0, 1e-3, 4e-3]}}, **model)
    gain = np.maximum(0.1 - r.arm / RADIUS, 0) * G / 1.4
    assert_allclose([r.ball_x, r.ball_vx], [gain / 8, gain / 2], ERROR[method], 5e-6 if method == "penalty" else 1e-10)


@pytest.mark.parametrize("method", ["penalty", "moreau", "rigid"])
def test_a_bounce_takes_spin_in_proportion_to_its_impulse(simulate: Run, method: str) -> None:
    ball = {"velocity": [0, 0, -1], "spin": [30, 0, 40]}
    law = {"friction": 0, "restitution": 0.5, "rolling_resistance": 1e-3, "spin_resistance": 2e-3}
    r = simulate(
        0.02, final=["ball.wx", "ball.wz", "ball.vz"], **table(method, 3, ball, law, 0.01) | {"gravity": [0, 0, 0]}
    )
    loss = 1.5e-3 / (0.4 * RADIUS**2)
    assert_allclose(np.ravel([r.ball_wx, r.ball_wz, r.ball_vz]), [30 - loss, 40 - 2 * loss, 0.5], 1e-4)


@EACH
def test_a_turning_table_spins_up_a_ball_that_lands_on_it(simulate: Run, method: str) -> None:
    model = table(method, 3, {}, {"spin_resistance": 1e-4}, 1e-3)
    turning = {"x": 0, "y": 0, "z": 0, "rotation": {"axis": [0, 0, 1], "angle": "10 * t"}}
    model["bodies"]["ground"] = {"prescribed": turning, "shapes": model["bodies"]["ground"]["shapes"]}
    r = simulate(0.3, final=["ball.wz", "ground.drive_tz"], **model)
    assert_allclose(
        np.ravel([r.ball_wz, r.ground_drive_tz]), [0.3e-4 * G / (0.4 * RADIUS**2), 0.2e-4 * G], ERROR[method]
    )


@pytest.mark.parametrize(
    ("law", "words"),
    [
        ({"rolling_resistance": -1}, "rolling_resistance"),
        ({"rolling_resistance": "1 N"}, "rolling_resistance"),
        ({"spin_resistance": 1e-3}, "is for 3D models"),
    ],
)
def test_bad_resistance_is_refused(simulate: Run, law: Entry, words: str) -> None:
    assert words in simulate(1, exits=2, **table("rigid", 2, {}, law)).stderr


@EACH
def test_a_wheel_rolls_to_a_stop_across_the_seam_of_two_boxes(simulate: Run, method: str) -> None:
    model = table(method, 2, {"velocity": [0.5, 0], "spin": -0.5 / RADIUS}, {"rolling_resistance": 3e-3})
    slabs = {f"slab{x}": {"type": "box", "size": [1, 0.2], "at": [x - 0.4, -0.1]} for x in (0, 1)}
    model["bodies"]["ground"]["shapes"] = slabs
    r = simulate(0.8, final=["ball.x"], **model)
    assert_allclose(r.ball_x, 0.7 * 0.25 * RADIUS / (3e-3 * G), ERROR[method])


@EACH
def test_a_dropped_box_spins_down_under_its_whole_weight(simulate: Run, method: str) -> None:
    """Its corners share the load in no one way. Without friction, only their resistance turns it about z."""
    box = {"shapes": {"s": {"type": "box", "size": [0.1, 0.1, 2 * RADIUS]}}, "inertia": 4e-4, "spin": [0, 0, 10]}
    box |= {"orientation": {"axis": [1, 2, 0], "angle": 0.01}}
    r = simulate(0.5, final=["ball.wz"], **table(method, 3, box, {"friction": 0, "spin_resistance": 2e-3}, 1e-3))
    assert_allclose(r.ball_wz, 10 - 0.5 * 2e-3 * 0.2 * G / 4e-4, max(ERROR[method], 1e-6))
