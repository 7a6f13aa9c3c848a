"""What a step of the study's length would get wrong: false and missed contacts, stiff forces, overlap and shares."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigid.rigid_scenes import (
    INVALID,
    OUT_OF_MODEL,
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


def run(tippe, scene, outputs, given, samples, scheme, duration, crowd=False, exits=0):
    whole = study(scene, outputs, given, samples, step=STEP, duration=duration, scheme=scheme)
    return tippe.run(crowded(whole, "b") if crowd else whole, exits=exits)


@small_and_crowded
@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_ball_hits_a_post_or_misses_it_at_any_speed(tippe, scheme, dimensions, crowd):
    pad = [0] * (dimensions - 2)
    bodies = {"b": ball(["-start", "0.02 * offset", *pad], 0.01, velocity=["v", 0, *pad])}
    bodies["post"] = ball([0, 0, *pad], 0.01, fixed=True)
    scene = model(dimensions, bodies, {"c": touch("b", "post")}, gravity=0)
    given = {"offset": {"values": [0, 0.25, 0.7, 1.0001, 1.01, 1.3]}, "start": uniform(0.03, 0.1)}
    given |= {"power": uniform(0, 2.5), "v": "10^power"}
    r = run(tippe, scene, {"kept": "b.vx / v"}, given, 24, scheme, 0.12, crowd)
    assert_allclose(r.kept[r.offset > 1], 1, rtol=1e-12)
    assert_allclose(r.kept, np.minimum(r.offset, 1) ** 2, atol=0.07)


@small_and_crowded
def test_a_ball_that_is_shot_from_rest_hits_a_post_or_misses_it(tippe, scheme, crowd):
    bodies = {"b": ball([0, 0], 0.005), "post": ball([0.02, "0.007 * offset"], 0.002, fixed=True)}
    forces = {"shot": {"type": "force", "body": "b", "value": ["F", 0]}}
    scene = model(2, bodies, {"c": touch("b", "post")}, gravity=0, forces=forces)
    given = {"offset": {"values": [0.7, 1.05]}, "power": uniform(2, 7), "F": "10^power"}
    r = run(tippe, scene, {"vy": "b.vy", "felt": {"count": "c.force > 0"}}, given, 16, scheme, 0.03, crowd)
    assert not r.vy[r.offset > 1].any() and not r.felt[r.offset > 1].any()
    arriving = np.sqrt(2 * r.F * (0.02 - 0.007 * np.sqrt(1 - 0.7**2)))
    share = (r.vy / arriving)[r.offset < 1] / (-0.7 * np.sqrt(1 - 0.7**2))
    assert_allclose(share, 1, atol=0.2 if scheme == "moreau" else 0.6)  # of first order, in a flight of two steps


def test_a_pin_coasts_into_a_slot_that_it_never_touches(tippe, scheme):
    walls = {
        name: {"type": "box", "size": [0.1, 0.01], "at": [0.05, f"{side} * (0.01 + play)"]}
        for name, side in [("a", 1), ("c", -1)]
    }
    bodies = {"slot": {"fixed": True, "shapes": walls}, "b": ball(["-start", 0], 0.005, velocity=["v", 0])}
    given = {"play": {"values": [1e-8, 1e-6, 1e-4]}, "start": uniform(0.01, 0.02), "v": uniform(0.5, 8)}
    r = run(tippe, model(2, bodies, {"c": touch("b", "slot", 0.3)}, gravity=0), {"u": "b.vx"}, given, 32, scheme, 0.06)
    assert_allclose(r.u, r.v, rtol=1e-12)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_fast_box_does_not_pass_through_another(tippe, scheme, dimensions):
    pad = [0] * (dimensions - 2)
    bodies = {"b": box(["-start", "-start", *pad], [0.01] * dimensions, velocity=[100, 100, *pad])}
    bodies["post"] = box([0, 0.002, *pad], [0.01] * dimensions, fixed=True)
    scene = model(dimensions, bodies, {"c": touch("b", "post")}, gravity=0)
    r = run(tippe, scene, {"blow": {"integral": "c.force"}}, {"start": uniform(0.1, 0.3)}, 16, scheme, 0.005)
    assert (r.blow > 30).all()


def test_a_stiff_force_is_followed_or_fails_its_row(tippe, scheme):
    forces = {"drag": {"type": "force", "body": "b", "value": ["-c * b.vx", "-(c / 2)^2 * b.y"]}}
    scene = model(2, {"b": ball([0, 1], velocity=[1, 0])}, gravity=0, forces=forces)
    outputs = {"v": "b.vx", "x": "b.x", "swing": {"max": "abs(b.y)"}}
    r = run(tippe, scene, outputs, {"c": {"values": [300, 2100, 1e5, 1e12]}}, None, scheme, 0.1, exits=3)
    assert list(r.status) == [0, 0, 0, OUT_OF_MODEL]
    assert_allclose(r.v[:3], 0, atol=1e-9)
    assert (abs(r.x - 1 / r.c) < 1.01 * 0.1 / r.steps)[:3].all()  # a step's travel
    assert_allclose(r.swing[:3], 1, atol=0.05)


@pytest.mark.parametrize("law", ["k * max(0, -b.y)", "k * max(0, -b.y)^1.5", "exp(-b.y * sqrt(k))"])
def test_a_wall_made_of_a_force_gives_back_the_speed_that_it_took(tippe, scheme, law):
    forces = {"wall": {"type": "force", "body": "b", "value": [0, law]}}
    scene = model(2, {"b": ball([0, "y"], velocity=[0, -1])}, gravity=0, forces=forces)
    r = run(
        tippe,
        scene,
        {"v": "b.vy"},
        {"power": uniform(4, 10), "k": "10^power", "y": uniform(0.1, 0.11)},
        64,
        scheme,
        0.3,
    )
    assert_allclose(r.v, 1, atol=0.01 if scheme == "moreau" else 0.1)


def test_a_force_that_switches_on_at_a_wall_gives_back_the_speed_that_it_took(tippe, scheme):
    forces = {"wall": {"type": "force", "body": "b", "value": [0, "if(b.y < 0, F, 0)"]}}
    scene = model(2, {"b": ball([0, "y"], velocity=[0, -1])}, gravity=0, forces=forces)
    given = {"power": uniform(1.5, 6), "F": "10^power", "y": uniform(0.01, 0.011)}
    assert_allclose(run(tippe, scene, {"v": "b.vy"}, given, 64, scheme, 0.1).v, 1, atol=0.04)


def test_dry_friction_made_of_a_force_stops_its_body(tippe, scheme):
    forces = {"drag": {"type": "force", "body": "b", "value": ["-k * sign(b.vx)", 0]}}
    scene = model(2, {"b": ball([0, 0], velocity=[1.0003, 0])}, gravity=0, forces=forces)
    r = run(tippe, scene, {"v": "b.vx"}, {"k": {"values": [300, 3000, 1e9]}}, None, scheme, 0.005, exits=3)
    assert list(r.status) == [0, 0, OUT_OF_MODEL]
    assert (abs(r.v[:2]) < 2e-3).all()


@small_and_crowded
def test_a_ball_too_large_for_its_slot_fails_its_row(tippe, scheme, crowd):
    walls = {"left": flat([1, 0], [-0.1, 0]), "right": flat([-1, 0], [0.1, 0])}
    bodies = {"b": ball([0, 0], "0.1 + squeeze"), "slot": {"fixed": True, "shapes": walls}}
    given = {"squeeze": {"values": [0, 1e-10, 1e-7, 1e-3]}}
    r = run(tippe, model(2, bodies, {"c": touch("b", "slot")}), {"v": "b.vy"}, given, None, scheme, 0.01, crowd, 3)
    assert list(r.status) == [0, 0, INVALID, INVALID]
    assert_allclose(r.v[:2], -0.01 * G)


@small_and_crowded
def test_each_bounce_closes_the_gap_and_no_overlap_lasts(tippe, scheme, crowd):
    e = "e" if scheme == "moreau" else 0
    scene = model(2, {"b": ball([0, "0.1 + drop"]), "f": floor(2)}, {"c": touch("b", "f", restitution=e)})
    outputs = {"by_gap": {"count": "c.gap <= 0", "to": 0.4}, "depth": "c.depth", "first": {"initial": "c.gap"}}
    given = {"drop": uniform(0.4, 0.6), "e": {"values": [0, 0.3]}}
    r = run(tippe, scene, outputs, given, 32, scheme, 0.8, crowd)
    assert (r.by_gap == 1).all()
    assert (r.depth < 1e-9).all()
    assert_allclose(r.first, r.drop)


@small_and_crowded
@pytest.mark.parametrize("reducer", ["final", "max", "min"])
def test_redundant_supports_share_as_equally_stiff_ones(tippe, scheme, reducer, crowd):
    places = {"near": -2, "middle": -1, "far": 1}
    feet = {name: {"type": "point", "at": [x, 0]} for name, x in places.items()}
    bodies = {"b": {"mass": 7, "inertia": 1, "shapes": feet}, "f": floor(2)}
    scene = model(2, bodies, {f"c_{name}": touch(f"b.{name}", "f", "mu") for name in places})
    outputs = {name: {reducer: f"c_{name}.force"} for name in places}
    r = run(tippe, scene, outputs, {"mu": {"values": [0, 0.5]}}, None, scheme, 0.01, crowd)
    assert_allclose([r.near, r.middle, r.far], G * np.array([[1, 1], [2, 2], [4, 4]]), rtol=1e-6)
