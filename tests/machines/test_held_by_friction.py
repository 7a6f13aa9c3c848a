"""Rests that friction holds, and those of shapes whose features are searched, against statics."""

from typing import Any

import numpy as np
import pytest
from machines.resting_scenes import STARTS, STATIC, Entry, G, ball, failure, flat, pin, study, touch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import brentq

EACH = [STATIC, *STARTS]
over_analyses = pytest.mark.parametrize("analysis", EACH, ids=lambda a: a["type"])
over_dimensions = pytest.mark.parametrize("dimensions", [2, 3])


def is_compliant(analysis: Entry) -> bool:
    return analysis["type"] in ("penalty", "equilibrium")


def box(size: list[float], *position: Any, **more: Any) -> Entry:
    shapes = {"skin": {"type": "box", "size": size}}
    return {"mass": 1, "inertia": 0.002, "position": list(position), "shapes": shapes, **more}


def values(*of: float) -> Entry:
    return {"values": list(of)}


@over_analyses
@over_dimensions
@pytest.mark.parametrize("slope", ["flat", "box"])
def test_a_block_stays_where_it_lands_on_a_slope(tippe: Any, analysis: Entry, dimensions: int, slope: str) -> None:
    """Gravity is tilted in place of the floor."""
    more = [0] * (dimensions - 2)
    slab = {
        "fixed": True,
        "position": [0, -0.1, *more],
        "shapes": {"top": {"type": "box", "size": [1, 0.2, 1][:dimensions]}},
    }
    r = tippe.run(
        study(
            analysis,
            "a.x c.force c.fx energy.kinetic",
            {"tilt": values(0, 0.2, 0.45), "drop": values(0, 0.03)},
            dimensions=dimensions,
            gravity=[f"{G} * sin(tilt)", f"-{G} * cos(tilt)", *more],
            bodies={
                "ground": flat(0, 1, *more) if slope == "flat" else slab,
                "a": box([0.1, 0.04, 0.1][:dimensions], 0, "0.02 + drop", *more),
            },
            contacts={"c": touch("a", "ground", friction=0.5)},
        )
    )
    assert_allclose(r.a_x, r.drop * np.tan(r.tilt), atol=1e-5 if is_compliant(analysis) else 1e-7)
    assert_allclose([r.c_force, r.c_fx], [G * np.cos(r.tilt), -G * np.sin(r.tilt)], atol=1e-5)
    assert_allclose(r.energy_kinetic, 0, atol=1e-16)


@over_analyses
def test_a_wedge_is_driven_in_as_far_as_friction_lets_it(tippe: Any, analysis: Entry) -> None:
    """It lifts a guided follower against a spring, and locks where mu is above tan(a)."""
    face = {"face": {"type": "line", "normal": ["sin(a)", "cos(a)"]}}
    r = tippe.run(
        study(
            analysis,
            "c.force follower.y",
            {"a": values(0.03, 0.2, 0.7), "mu": values(0, 0.1, 0.6), "play": values(0, 0.002)},
            gravity=[0, 0],
            bodies={
                "wedge": {"mass": 1, "position": ["-play", 0], "prescribed": {"y": 0, "angle": 0}, "shapes": face},
                "follower": {"mass": 0.2, "prescribed": {"x": 0, "angle": 0}, "shapes": {"tip": {"type": "point"}}},
            },
            contacts={"c": touch("follower", "wedge", friction="mu")},
            forces={
                "push": {"type": "force", "body": "wedge", "value": [100, 0]},
                "spring": {"type": "force", "body": "follower", "value": [0, "-1e5 * follower.y"]},
            },
        )
    )
    normal = 100 / (np.sin(r.a) + r.mu * np.cos(r.a))
    assert_allclose(r.follower_y, normal * (np.cos(r.a) - r.mu * np.sin(r.a)) / 1e5, rtol=1e-6)
    if is_compliant(analysis):
        assert_allclose(r.c_force, normal, rtol=1e-6)


@pytest.mark.parametrize("analysis", STARTS, ids=lambda a: a["type"])
def test_a_wedged_ball_keeps_its_preload_or_fails_its_row(tippe: Any, analysis: Entry) -> None:
    """It is pressed into a groove that locks or does not, and then pressed harder or pulled."""
    walls = {side: {"type": "line", "normal": [f"{k} * cos(a)", "sin(a)"]} for side, k in (("left", 1), ("right", -1))}
    given = study(
        analysis,
        "b.vy c.force",
        {"a": values(0.1, 0.5), "last": values(120, -10)},
        gravity=[0, 0],
        bodies={"ground": {"fixed": True, "shapes": walls}, "b": ball(0, "0.011 / sin(a)")},
        contacts={"c": touch("b", "ground", friction=0.3)},
        forces={"push": {"type": "force", "body": "b", "value": [0, "-100 - (last - 100) * min(t / 5 ms, 1)"]}},
    )
    r = tippe.run(given, exits=(0, 3))
    per_load = 1 / (np.sin(r.a) + 0.3 * np.cos(r.a))
    assert_allclose(r.c_force[::2], 120 * per_load[::2], rtol=0.02)
    assert r.b_vy[3] > 0.4
    if is_compliant(analysis):
        assert 0.9 < r.c_force[1] / (100 * per_load[1]) < 1
    else:
        assert list(r.status != 0) == [False, True, False, False]
        assert "'c' starts wedged" in tippe.call("summary", "out.h5", exits=(0, 3)).stdout


def ladder(analysis: Entry, mu: Entry) -> Entry:
    """Of 2 m. It falls from 0.2 rad against a smooth wall, which it meets at 0.5 rad."""
    ends = {"foot": {"type": "point", "at": [0, -1]}, "top": {"type": "point", "at": [0, 1]}}
    wall = {"fixed": True, "position": ["-2 * sin(0.5)", 0], "shapes": flat(1, 0)["shapes"]}
    rungs = {"mass": 10, "inertia": 3, "position": ["-sin(0.2)", "cos(0.2)"], "angle": 0.2, "shapes": ends}
    return study(
        analysis,
        "a.angle wall_side.force energy.kinetic",
        {"mu": mu},
        bodies={"ground": flat(0, 1), "wall": wall, "a": rungs},
        contacts={"floor": touch("a", "ground", friction="mu"), "wall_side": touch("a", "wall")},
    )


@over_analyses
def test_a_ladder_leans_if_its_foot_holds_and_else_lies_down(tippe: Any, analysis: Entry) -> None:
    r = tippe.run(ladder(analysis, values(0.9, 0.6, 0.2)))
    assert_allclose(r.a_angle, [0.5, 0.5, np.pi / 2], atol=1e-4)
    assert_allclose(r.wall_side_force[:2], 5 * G * np.tan(r.a_angle[:2]), rtol=1e-4)
    assert_allclose(r.energy_kinetic, 0, atol=1e-14)


@over_analyses
@over_dimensions
def test_a_joints_friction_stops_a_swing_and_a_slide(tippe: Any, analysis: Entry, dimensions: int) -> None:
    more = [0] * (dimensions - 2)
    link = {"mass": 1, "inertia": 0.1}
    slide = {"type": "prismatic", "between": ["b", "ground"], "at": [0, 0, *more], "axis": [0, 1, *more]}
    r = tippe.run(
        study(
            analysis,
            f"j.angle k.position j.{'tz' if more else 'torque'} energy.kinetic",
            {"most": values(0, 2, 6, 12)},
            dimensions=dimensions,
            gravity=[0, -G, *more],
            bodies={"a": {**link, "position": [1, 0, *more]}, "b": link},
            joints={
                "j": pin("a", "ground", 0, 0, *more, friction="most", **({"axis": [0, 0, 1]} if more else {})),
                "k": {**slide, "friction": "most"},
            },
            forces={"spring": {"type": "force", "body": "b", "value": [0, "-50 * b.y", *more]}},
        )
    )
    held = np.minimum(r.most, G)
    assert_allclose([r.j_angle, r.k_position], [-np.arccos(held / G), (held - G) / 50], atol=2e-6)
    assert_allclose(r.j_tz if more else r.j_torque, held, atol=1e-5)
    assert_allclose(r.energy_kinetic, 0, atol=1e-14)


@over_analyses
@over_dimensions
def test_a_ball_rolls_down_a_bowl_until_its_resistance_holds_it(tippe: Any, analysis: Entry, dimensions: int) -> None:
    more = [0] * (dimensions - 2)
    bowl = {"fixed": True, "shapes": {"wall": {"type": "socket" if more else "ring", "radius": 0.05}}}
    r = tippe.run(
        study(
            analysis,
            f"a.x a.y a.{'qz' if more else 'angle'} energy.kinetic",
            {"b": values(0, 0.001, 0.006)},
            dimensions=dimensions,
            gravity=[0, -G, *more],
            bodies={"ground": bowl, "a": ball("0.04 * sin(0.4)", "-0.04 * cos(0.4)", *more)},
            contacts={"c": touch("a", "ground", friction=0.8, rolling_resistance="b")},
        )
    )
    place = np.minimum(np.arctan(r.b / 0.01), 0.4)
    assert_allclose(np.arctan2(r.a_x, -r.a_y), place, atol=1e-4)
    assert_allclose(2 * np.arcsin(r.a_qz) if more else r.a_angle, 4 * (0.4 - place), atol=1e-3)
    assert_allclose(r.energy_kinetic, 0, atol=1e-16)


def test_a_spring_drags_a_block_in_space_until_friction_holds(tippe: Any) -> None:
    pull = {"type": "force", "body": "a", "value": ["100 * (0.3 - a.x)", 0, "100 * (0.4 - a.z)"]}
    given = study(
        STATIC,
        "a.x a.z c.friction",
        {"mu": {"distribution": "uniform", "min": 0.1, "max": 1}},
        dimensions=3,
        gravity=[0, -G, 0],
        bodies={"ground": flat(0, 1, 0), "a": box([0.1, 0.04, 0.1], 0, 0.02, 0)},
        contacts={"c": touch("a", "ground", friction="mu")},
        forces={"pull": pull},
    )
    r = tippe.run(given, "--samples", 40)
    assert_allclose(np.hypot(0.3 - r.a_x, 0.4 - r.a_z), r.mu * G / 100, rtol=1e-4)
    assert_array_equal(tippe.run(given, "--samples", 2).a_x, r.a_x[:2])


def test_a_stuck_ball_has_mindlins_stiffness(tippe: Any) -> None:
    """It is pressed 10 um into a flat, and then carries a small load along that."""
    skin = {"skin": {"type": "circle", "radius": 0.01, "material": "steel"}}
    floor = {"fixed": True, "shapes": {"top": {"type": "line", "normal": [0, 1], "material": "steel"}}}
    r = tippe.run(
        study(
            STATIC,
            "a.x",
            gravity=[2, 0],
            materials={"steel": {"young": 2e11, "poisson": 0.3}},
            bodies={"ground": floor, "a": {"mass": 1, "prescribed": {"y": 0.00999, "angle": 0}, "shapes": skin}},
            contacts={
                "c": {
                    "between": ["a", "ground"],
                    "friction": {"coulomb": 0.001, "breakaway": 0.3, "breakaway_velocity": 1},
                }
            },
        )
    )
    assert_allclose(2 / r.a_x, 8 * 2e11 / 2.6 / (2 * 1.7) * np.sqrt(0.01 * 1e-5), rtol=1e-6)


def test_a_slope_that_is_too_steep_has_no_rest(tippe: Any) -> None:
    model = {"bodies": {"ground": flat(0.6, 1), "a": box([0.1, 0.02], 0, 0.1)}}
    assert "'a' runs away" in failure(
        tippe, study(STATIC, "a.x", **model, contacts={"c": touch("a", "ground", friction=0.5)})
    )


@over_analyses
@over_dimensions
def test_a_ball_and_a_tilted_box_fall_into_a_stack(tippe: Any, analysis: Entry, dimensions: int) -> None:
    more = [0] * (dimensions - 2)
    tilt = {"orientation": {"axis": [1, 0, 2], "angle": "tilt"}} if more else {"angle": "tilt"}
    slab = {
        "fixed": True,
        "position": [0, -0.1, *more],
        "shapes": {"top": {"type": "box", "size": [1, 0.2, 1][:dimensions]}},
    }
    r = tippe.run(
        study(
            analysis,
            "a.y b.y under.force over.force",
            {"tilt": values(0, 0.2), "mu": values(0, 0.5)},
            dimensions=dimensions,
            gravity=[0, -G, *more],
            bodies={
                "ground": slab,
                "a": box([0.1, 0.04, 0.1][:dimensions], 0, 0.05, *more, **tilt),
                "b": {**ball(0, 0.5, *more), "prescribed": {"x": 0, **({"z": 0} if more else {})}},
            },
            contacts={"under": touch("a", "ground", friction="mu"), "over": touch("b", "a", friction="mu")},
        )
    )
    assert_allclose([r.a_y - 0.02, r.b_y - 0.05], 0, atol=5e-6 if is_compliant(analysis) else 1e-10)
    assert_allclose([r.under_force / 1.1, r.over_force / 0.1], G, rtol=1e-5)


@over_analyses
def test_an_oval_rolls_onto_its_flat_side_or_leans_under_a_torque(tippe: Any, analysis: Entry) -> None:
    oval = {"rim": {"type": "curve", "of": "u", "x": "0.05 * cos(u)", "y": "0.03 * sin(u)"}}
    r = tippe.run(
        study(
            analysis,
            "a.angle c.force",
            {"torque": values(0, 0.1), "mu": values(0, 0.7)},
            bodies={
                "ground": flat(0, 1),
                "a": {"mass": 1, "inertia": 1e-3, "position": [0, 0.06], "angle": 0.6, "shapes": oval},
            },
            contacts={"c": touch("a", "ground", friction="mu")},
            forces={"m": {"type": "torque", "body": "a", "value": "torque"}},
        )
    )

    def lifting(angle: float) -> float:
        return float(G * 0.0008 * np.sin(2 * angle) / np.hypot(0.05 * np.sin(angle), 0.03 * np.cos(angle)))

    assert_allclose(r.a_angle, [brentq(lambda x, m=m: lifting(x) - m, -0.1, 0.6) for m in r.torque], atol=1e-3)
    assert_allclose(r.c_force, G, rtol=1e-4)


def test_a_ball_joint_holds_its_arm_within_the_friction_circle(tippe: Any) -> None:
    skin = {"skin": {"type": "sphere", "radius": 0.01, "at": ["-0.1 * sin(0.5)", "0.1 * cos(0.5)", 0]}}
    arm = {"mass": 0.5, "inertia": 1e-3, "position": ["0.1 * sin(0.5)", "-0.1 * cos(0.5)", 0], "shapes": skin}
    r = tippe.run(
        study(
            STATIC,
            "a.x a.skin.x",
            {"mu": values(0.05, 0.3)},
            dimensions=3,
            gravity=[0, -G, 0],
            bodies={"ground": {"fixed": True, "shapes": {"cup": {"type": "socket", "radius": 0.0101}}}, "a": arm},
            contacts={"c": touch("a", "ground", friction="mu")},
        )
    )
    assert_allclose(r.a_x - r.a_skin_x, 0.01 * np.sin(np.arctan(r.mu)), rtol=1e-3)


def discs_in_a_tub(analysis: Entry, xs: list[float]) -> Entry:
    bodies = {f"b{i}": ball(x, 0.011 + 0.021 * i, mass=1, inertia=1e-4) for i, x in enumerate(xs)}
    bodies |= {"floor": flat(0, 1), "left": flat(1, 0) | {"position": [-0.024, 0]}}
    bodies |= {"right": flat(-1, 0) | {"position": [0.024, 0]}}
    law = {"friction": 0.4} | ({"stiffness": 1e10} if analysis is STATIC else {})
    contacts = {"tub": {"between": ["b*", ["floor", "left", "right"]]} | law, "pile": {"between": ["b*", "b*"]} | law}
    return study(analysis, "tub.fy energy.kinetic b2.x b3.x", bodies=bodies, contacts=contacts)


@pytest.mark.parametrize("analysis", [STATIC, STARTS[2]], ids=lambda a: a["type"])
def test_a_disc_that_a_wall_sets_on_top_of_another_rolls_off(tippe: Any, analysis: Entry) -> None:
    """Discs 2 and 3 come to lie against the left wall, and the search must get over that crest."""
    xs = [-0.006022888, 0.011500931, -0.008618562, -0.008915358, 0.009213248, 0.007445437]
    r = tippe.run(discs_in_a_tub(analysis, xs))
    assert_allclose([r.tub_fy, r.energy_kinetic], [[6 * G], [0]], atol=1e-6)
    assert abs(r.b3_x - r.b2_x) > 1e-6


@pytest.mark.parametrize("analysis", STARTS[1:], ids=lambda a: a["type"])
def test_a_pile_stays_at_its_rest_or_fails_its_row(tippe: Any, analysis: Entry) -> None:
    """The top two discs could also form an arch, and let the one below them roll away."""
    xs = [0.001568362, -0.006807966, -0.007449662, -0.001292699, 0.001306776, -0.004762886]
    r = tippe.run(discs_in_a_tub(analysis, xs), exits=(0, 3))
    assert r.energy_kinetic < 1e-12 or "both stay" in tippe.call("summary", "out.h5").stdout
