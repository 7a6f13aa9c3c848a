"""The forces of the first step, the last, and those that are cut are the forces of the motion."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigid.random_scenes import thrown_into_a_tub
from rigid.rigid_scenes import (
    SCHEMES,
    G,
    ball,
    box,
    crowded,
    flat,
    floor,
    model,
    small_and_crowded,
    study,
    touch,
    uniform,
)

STEP = 1e-3
pytestmark = pytest.mark.parametrize("scheme", SCHEMES)


def run(tippe, scene, outputs, scheme, crowd=False, given=None):
    given = {"share": {"values": [1e-5, 0.01, 0.125, 0.5, 0.9, 1]}} | (given or {})
    whole = study(scene, outputs, given, step=STEP, duration=f"0.2 + share * {STEP}", scheme=scheme)
    return tippe.run(crowded(whole, "b") if crowd else whole)


def along(dimensions, ahead, up):
    return [ahead, *[0] * (dimensions - 2), up]


@small_and_crowded
@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_ball_presses_on_a_curve_as_its_speed_says(tippe, scheme, dimensions, crowd):
    hollow, full = ("ring", "circle") if dimensions == 2 else ("socket", "sphere")
    up = "xyz"[dimensions - 1]
    for shape, side in [({"type": hollow, "radius": 1.1}, -1), ({"type": full, "radius": 0.9}, 1)]:
        bodies = {"track": {"fixed": True, "shapes": {"face": shape}}}
        bodies["b"] = ball(along(dimensions, 0, side), velocity=along(dimensions, 1.5, 0))
        scene = model(dimensions, bodies, {"c": touch("b", "track", "mu")})
        outputs = {"force": "c.force", "exact": f"{side} * ({G} * b.{up} - b.vx^2 - b.v{up}^2)"}
        r = run(tippe, scene, outputs, scheme, crowd, {"mu": {"values": [0, 0.05, 2]}})
        assert r.exact.min() > 5
        assert_allclose(r.force, r.exact, rtol=0.01)


@pytest.mark.parametrize("link", ["joint", "spring", "bushing"])
def test_a_whirled_mass_pulls_with_its_centripetal_force(tippe, scheme, link):
    bodies = {
        "post": {"fixed": True},
        "b": {"mass": 2, "inertia": 0.1, "position": [1, 0], "velocity": [0, 3], "spin": 3},
    }
    ends = {"between": ["b", "post"]}
    links = {
        "joint": {"joints": {"link": ends | {"type": "revolute", "at": [0, 0]}}},
        "spring": {"forces": {"link": ends | {"type": "spring", "stiffness": 1e11, "length": 1}}},
        "bushing": {"forces": {"link": ends | {"type": "bushing", "at": [0, 0], "stiffness": [1e11, 1e11]}}},
    }
    outputs = {"force": "sqrt(link.fx^2 + link.fy^2)", "inward": "-b.ax * b.x - b.ay * b.y"}
    r = run(tippe, model(2, bodies, gravity=0, **links[link]), outputs, scheme)
    assert_allclose([r.force / 2, r.inward], 3**2, rtol=0.01)


@small_and_crowded
def test_a_shaken_table_gives_its_block_the_acceleration(tippe, scheme, crowd):
    motion = {"x": "0.02 * (1 - cos(10 * t))", "y": "0.03 * (1 - cos(10 * t))", "angle": 0}
    bodies = {"table": {"prescribed": motion, "shapes": {"top": flat([0, 1])}}, "b": box([0, 0.05], [0.4, 0.1])}
    outputs = {"fx": "c.fx", "fy": "c.fy", "ax": "table.ax", "ay": "table.ay"}
    r = run(tippe, model(2, bodies, {"c": touch("b", "table", 0.8)}), outputs, scheme, crowd)
    jerk = 0.03 * 10**3
    assert_allclose([r.fx, r.fy], [r.ax, G + r.ay], atol=2 * STEP * jerk)


@small_and_crowded
def test_redundant_contacts_keep_their_shares(tippe, scheme, crowd):
    walls = {"left": flat([0.6, 0.8], [-0.06, -0.08]), "right": flat([-0.6, 0.8], [0.06, -0.08])}
    walls["lid"] = flat([0, -1], [0, 0.1])
    scene = model(2, {"b": ball([0, 0]), "v": {"fixed": True, "shapes": walls}}, {"c": touch("b", "v", "mu")})
    outputs = {"last": "c.force", "earlier": {"initial": "c.force", "from": 0.1}}
    r = run(tippe, scene, outputs, scheme, crowd, {"mu": {"values": [0, 0.4]}})
    assert_allclose(r.last, r.earlier, rtol=1e-3)


@pytest.mark.parametrize("facets", [0, 8])
def test_a_turntable_gives_its_box_the_centripetal_force(tippe, scheme, facets):
    turning = {"x": 0, "y": 0, "z": 0, "rotation": {"axis": [0, 0, 1], "angle": "3 * t"}}
    bodies = {"table": {"prescribed": turning, "shapes": {"top": flat([0, 0, 1])}}}
    bodies["b"] = box([0.3, 0, 0.02], [0.1, 0.1, 0.04], velocity=[0, 0.9, 0], spin=[0, 0, 3])
    scene = model(3, bodies, {"c": touch("b", "table", 0.6)})
    given = {"whole": {"values": [20, 30, 100]}, "share": {"values": [0.01, 0.1, 0.5]}}
    whole = study(scene, {"force": "sqrt(c.fx^2 + c.fy^2)"}, given, step=STEP, scheme=scheme)
    whole["analysis"] |= {"duration": f"(whole + share) * {STEP}"} | ({"facets": facets} if facets else {})
    assert_allclose(tippe.run(whole).force, 0.3 * 3**2, rtol=0.01)


def test_a_corner_that_sticks_swings_its_rod(tippe, scheme):
    """A rod of length 2 pivots on its foot: alpha = 3 g sin(lean) / 4."""
    rod = {"mass": 1, "inertia": "1 / 3", "position": [0, 1], "velocity": [2, 0], "spin": -2}
    rod["shapes"] = {"foot": {"type": "point", "at": [0, -1]}}
    scene = model(2, {"b": rod, "f": floor(2)}, {"c": touch("b", "f", 2)})
    r = run(tippe, scene, {"fx": "c.fx", "fy": "c.fy", "lean": "-b.angle", "spin": "b.spin"}, scheme)
    alpha, sin, cos = 0.75 * G * np.sin(r.lean), np.sin(r.lean), np.cos(r.lean)
    assert_allclose([r.fx, r.fy], [alpha * cos - r.spin**2 * sin, G - alpha * sin - r.spin**2 * cos], atol=0.05)


def test_an_impact_near_the_end_is_not_repeated(tippe, scheme):
    e = 0.6 if scheme == "moreau" else 0
    bodies = {"b": ball([0, "0.1 + height"], velocity=[0, -1]), "f": floor(2)}
    scene = model(2, bodies, {"c": touch("b", "f", restitution=e)}, gravity=0)
    heights = {"height": {"values": np.linspace(0.197, 0.2, 13).tolist()}}
    r = run(tippe, scene, {"speed": "b.vy", "impulse": {"integral": "c.force"}}, scheme, given=heights)
    assert r.speed.max() < e + 1e-9
    assert_allclose(r.speed[r.height < 0.199], e, atol=1e-9)
    assert_allclose(r.impulse, 1 + r.speed, atol=1e-9)


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("options", [{}, {"moving": True, "chained": True}], ids=["loose", "shaken-chains"])
def test_a_heap_of_thrown_bodies_ends_on_time(tippe, scheme, dimensions, options):
    scene, given = thrown_into_a_tub(7, dimensions, 4, 0.4 if scheme == "moreau" else 0, **options)
    given["end"] = uniform(0.1, 0.5)
    r = tippe.run(study(scene, {"last": "t"}, given, 96, step=2 * STEP, duration="end", scheme=scheme))
    assert_allclose(r.last, r.end, rtol=1e-15)
    assert r.residual.max() <= 1e-8


@pytest.mark.parametrize("held_by", ["ring", "crowded ring", "joint", "spring", "turntable"])
def test_a_steady_force_is_steady_from_the_start_and_through_cut_steps(tippe, scheme, held_by):
    """A bullet grazes a post far away, which cuts the steps around that time."""
    bodies = {"b": ball([1, 0], velocity=[0, 1], spin=1), "g": {"fixed": True, "shapes": {}}}
    bodies["bullet"] = ball([-0.2, 5], 1e-3, velocity=[10, 0])
    bodies["g"]["shapes"]["post"] = {"type": "circle", "radius": 1e-3, "at": [0, 5.0021]}
    contacts, more, ends = {"shot": touch("bullet", "g.post")}, {}, {"between": ["b", "g"]}
    if held_by == "joint":
        more = {"joints": {"c": ends | {"type": "revolute", "at": [0, 0]}}}
    elif held_by == "spring":
        more = {"forces": {"c": ends | {"type": "spring", "stiffness": 1e13, "length": 1}}}
    elif held_by == "turntable":
        bodies["table"] = {"prescribed": {"x": 0, "y": 0, "angle": "t"}, "shapes": {"rim": flat([-1, 0], [1.1, 0])}}
        contacts["c"] = touch("b", "table", 1)
    else:
        bodies["g"]["shapes"]["ring"] = {"type": "ring", "radius": 1.1}
        contacts["c"] = touch("b", "g.ring")
    window = {"from": 10 * STEP} if held_by == "spring" else {}  # it starts slack
    outputs = {name: {name: "hypot(c.fx, c.fy)", **window} for name in ("max", "min")}
    outputs = {f"{name}_": output for name, output in outputs.items()} | {"v": "bullet.vx"}
    whole = study(model(2, bodies, contacts, gravity=0, **more), outputs, step=STEP, duration=0.0405, scheme=scheme)
    r = tippe.run(crowded(whole, "b") if "crowded" in held_by else whole)
    assert r.steps[0] > 45
    assert_allclose([r.max_, r.min_], 1, rtol=0.01)
    assert_allclose(r.v, 10, rtol=1e-12)
