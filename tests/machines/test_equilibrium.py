"""The search for rest, against statics."""

from typing import Any

import numpy as np
import pytest
from machines.resting_scenes import STARTS, STATIC, Entry, G, ball, failure, flat, pin, study, touch
from numpy.testing import assert_allclose
from scipy.optimize import brentq


def test_a_ball_falls_to_hertzs_depth_and_keeps_its_place(tippe: Any) -> None:
    r = tippe.run(
        study(
            STATIC,
            "a.x a.y a.z a.qw c.force",
            {"height": {"values": [0.009, 0.01, 0.5, 30]}},
            dimensions=3,
            gravity=[0, 0, -G],
            bodies={"ground": flat(0, 0, 1), "a": ball(0.3, -0.2, "height", velocity=[0, 0, -1])},
            contacts={"c": touch("a", "ground")},
        )
    )
    expected = [0.3, -0.2, 0.01 - (0.1 * G / 1e9) ** (2 / 3), 1]
    assert_allclose(np.transpose([r.a_x, r.a_y, r.a_z, r.a_qw]), [expected] * 4, rtol=0, atol=1e-12)
    assert_allclose(r.c_force, 0.1 * G, rtol=1e-6)


@pytest.mark.parametrize("analysis", STARTS)
def test_a_ball_finds_the_bottom_of_a_groove_and_stays(tippe: Any, analysis: Entry) -> None:
    r = tippe.run(
        study(
            analysis,
            "a.x a.y left.force energy.kinetic",
            bodies={"ground": flat(0.6, 0.8), "wall": flat(-0.6, 0.8), "a": ball(0.02, 0.1)},
            contacts={"left": touch("a", "ground"), "right": touch("a", "wall")},
        )
    )
    force = 0.1 * G / 1.6
    depth = (force / 1e9) ** (2 / 3) if analysis["type"] == "penalty" else 0
    assert_allclose([r.a_x[0], r.a_y[0], r.energy_kinetic[0]], [0, (0.01 - depth) / 0.8, 0], atol=1e-11)
    assert_allclose(r.left_force, force, rtol=1e-6)


@pytest.mark.parametrize("analysis", STARTS)
@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_chain_hangs_in_the_wind_and_then_takes_its_velocity(tippe: Any, analysis: Entry, dimensions: int) -> None:
    more = [0] * (dimensions - 2)
    axis = {"axis": [0, 0, 1]} if more else {}
    link = {"mass": 1, "inertia": 0.1}
    r = tippe.run(
        study(
            analysis,
            "j.angle k.angle wheel.speed",
            {"wind": {"values": [0, 3, 20]}},
            "initial",
            dimensions=dimensions,
            gravity=[0, -G, *more],
            bodies={
                "a": {**link, "position": [0.5, 0, *more]},
                "b": {**link, "position": [1.5, 0, *more]},
                "c": {**link, "spin": [0, 0, 5] if more else 5},
            },
            joints={
                "j": pin("a", "ground", 0, 0, *more, **axis),
                "k": pin("b", "a", 1, 0, *more, **axis),
                "wheel": pin("c", "ground", 0, 0, *more, **axis),
            },
            forces={"f": {"type": "force", "body": "b", "value": ["wind * cos(t)", 0, *more]}},
        )
    )
    upper, lower = -np.arctan2(1.5 * G, r.wind), -np.arctan2(G, r.wind)
    assert_allclose([r.j_angle, r.k_angle], [upper, lower - upper], atol=1e-7)
    assert_allclose(r.wheel_speed, 5)


def test_an_inverted_pendulum_leans_on_its_spring_or_its_stop(tippe: Any) -> None:
    given = study(
        STATIC,
        "j.angle",
        {"k": {"values": [1, 8, 20]}},
        bodies={"a": {"mass": 1, "inertia": 0.1, "position": [0, 1]}},
        joints={"j": pin("a", "ground", 0, 0, limits={"max": 2, "stiffness": 1e4})},
        forces={"s": {"type": "torsion-spring", "between": ["a", "ground"], "stiffness": "k", "angle": 0.01}},
    )
    r = tippe.run(given)
    expected = [
        brentq(lambda x, k=k: G * np.sin(x) - k * (x - 0.01) - 1e4 * max(x - 2, 0), 0, 3, xtol=1e-14) for k in r.k
    ]
    assert_allclose(r.j_angle, expected, atol=1e-8)


def test_rows_do_not_depend_on_their_neighbours(tippe: Any) -> None:
    def heights(values: list[float]) -> Any:
        model = {"bodies": {"ground": flat(0, 1), "a": ball(0, "h")}, "contacts": {"c": touch("a", "ground")}}
        return tippe.run(study(STATIC, "c.force", {"h": {"values": values}}, **model)).c_force

    assert heights([0.02, 0.0095])[0] == heights([7, 0.5, 0.02])[2]


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ({"bodies": {"a": ball(0, 1)}}, "body 'a' runs away"),
        (
            {"bodies": {"ground": flat(0.1, 1), "a": ball(0, 1)}, "contacts": {"c": touch("a", "ground")}},
            "'a' runs away",
        ),
        (
            {"bodies": {"ground": flat(0.1, 1), "a": ball(0, 1)}, "contacts": {"c": touch("a", "ground", friction=1)}},
            "'a' runs away",
        ),
        ({"bodies": {"a": ball(0, 1)}, "joints": {"j": pin("a", "ground", 0, 0)}}, "body 'a' is balanced"),
        (
            {
                "bodies": {"a": ball(0, 0)},
                "joints": {"j": pin("a", "ground", 0, 0)},
                "forces": {"m": {"type": "torque", "body": "a", "value": 1}},
            },
            "body 'a' runs away",
        ),
    ],
)
def test_a_model_without_a_stable_rest_fails_with_the_cause(tippe: Any, model: Entry, words: str) -> None:
    assert words in failure(tippe, study(STATIC, "a.x", **model))
