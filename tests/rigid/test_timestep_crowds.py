"""Crowded scenes, whose pairs share programs: against the same scenes with a program for each pair, and statics."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigid.random_scenes import thrown_into_a_tub, tub
from rigid.rigid_scenes import (
    JAMMED,
    OUT_OF_MODEL,
    SCHEMES,
    G,
    ball,
    box,
    crowded,
    flat,
    floor,
    model,
    pile,
    study,
    touch,
    uniform,
)


def both_ways(tippe, whole, body, exits=0):
    return tippe.run(whole, exits=exits), tippe.run(crowded(whole, body), exits=exits)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("options", [{}, {"moving": True, "chained": True}], ids=["loose", "shaken-chains"])
def test_thrown_bodies_move_as_in_a_small_scene(tippe, scheme, dimensions, options):
    """Without friction each step has one answer. With it there may be several, which test_timestep_laws.py checks."""
    count, restitution = (6 if dimensions == 2 else 4), (0.4 if scheme == "moreau" else 0)
    scene, given = thrown_into_a_tub(11, dimensions, count, restitution, **options)
    outputs = {f"{k}{i}": f"b{i}.{k}" for i in range(count) for k in "xyz"[:dimensions]}
    outputs |= {"moving": "energy.kinetic", "least": {"mean": "among.gap"}, "lowest": {"mean": "walls.gap"}}
    outputs |= {"pushed": {"integral": "walls.fx"}, "knocked": {"integral": "among.fy"}}
    given |= {"rough": {"values": [0, 1]}, "mu": "rough * grip", "grip": given["mu"]}
    small, large = both_ways(tippe, study(scene, outputs, given, 40, step=1e-3, duration=0.15, scheme=scheme), "b0")
    assert np.ptp(small.knocked) > 0.01
    errors = np.max([abs(getattr(small, name) - getattr(large, name)) for name in outputs], axis=0)
    assert errors[small.rough == 0].max() < 1e-6
    assert np.quantile(errors[small.rough == 1], 0.8) < 1e-6


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("dimensions", [2, 3])
def test_every_signal_of_a_contact_is_that_of_a_small_scene(tippe, scheme, dimensions):
    """Balls of uncertain size land on a moving belt, skid and roll."""
    pad = [0] * (dimensions - 2)
    held = {"x": "0.3 * t", "y": 0} | ({"z": 0, "rotation": {"axis": [0, 0, 1], "angle": 0}} if pad else {"angle": 0})
    bodies = {
        "belt": {"prescribed": held, "shapes": floor(dimensions)["shapes"]},
        "a": ball([0, *pad, 0.11], "r", velocity=[1, *pad, 0]),
        "b": ball([1, *pad, 0.13], 0.07, 3, velocity=[-0.2, *pad, 0]),
    }
    scene = model(dimensions, bodies, {"c": touch("belt", "a", "mu"), "d": touch("b", ["belt", "a"], 0.2)})
    signals = ["gap", "depth", "force", "peak", "friction", "points", "slip", "impulse", "fx", "fy"]
    record = {f"{c}_{name}": f"{c}.{name}" for c in "cd" for name in signals} | {"drive": "belt.drive_fx"}
    outputs = {f"last_{name}": signal for name, signal in record.items()}
    given, series = {"r": uniform(0.05, 0.1), "mu": uniform(0.1, 0.6)}, {"every": 0.01, "record": record}
    for recorded, names in ((series, record), (None, outputs)):
        whole = study(scene, outputs, given, 35, recorded, step=2e-3, duration=0.2, scheme=scheme)
        small, large = both_ways(tippe, whole, "a")
        for name in names:
            assert_allclose(getattr(large, name), getattr(small, name), rtol=1e-6, atol=1e-5, err_msg=name)
    assert 0 < np.count_nonzero(large.last_c_slip) < 35


@pytest.mark.parametrize("scheme", SCHEMES)
def test_pockets_and_rings_of_several_sizes_act_as_in_a_small_scene(tippe, scheme):
    bodies, contacts = {}, {}
    for i in range(3):
        pocket = {"type": "ccc", "radius": f"{0.2 + 0.03 * i} * k", "left": 0.4, "right": 0.4 + 0.02 * i}
        ring = {"type": "ring", "radius": f"{0.1 + 0.02 * i} * k", "at": [0, 0.01 * i]}
        bodies[f"pocket{i}"] = {
            "fixed": True,
            "position": [i, 0],
            "shapes": {"s": pocket | {"reach": 1} if i else pocket},
        }
        bodies[f"ball{i}"] = ball([i, -0.14], 0.05, velocity=[0.5, 0])
        bodies[f"ring{i}"] = {"mass": 1, "inertia": 0.01, "position": [i, 2], "spin": 3, "shapes": {"s": ring}}
        bodies[f"pin{i}"] = ball([i + 0.02, 2.04], 0.03, fixed=True)
        contacts[f"seat{i}"] = touch(f"pocket{i}", f"ball{i}", 0.1 * i)
        contacts[f"hang{i}"] = touch(f"pin{i}", f"ring{i}", 0.3)
    outputs = {f"{name}{i}_": f"{name}{i}.x" for name in ("ball", "ring") for i in range(3)}
    outputs |= {f"{name}_": {"integral": f"{name}.force"} for name in contacts}
    whole = study(
        model(2, bodies, contacts), outputs, {"k": uniform(1, 1.2)}, 8, step=1e-3, duration=0.5, scheme=scheme
    )
    small, large = both_ways(tippe, whole, "ball0")
    for name in outputs:
        assert_allclose(getattr(large, name), getattr(small, name), rtol=1e-6, atol=1e-7, err_msg=name)
    assert all((getattr(large, f"{name}_") > 1).all() for name in contacts)


def test_a_head_far_from_its_centre_of_mass_strikes_as_in_a_small_scene(tippe):
    """Only the spin brings it there, by several of its radii in a step."""
    head = {"type": "circle", "radius": 0.01, "at": [1, 0]}
    bodies = {
        "hammer": {"mass": 1, "inertia": 1, "spin": "w", "angle": -1.5, "shapes": {"head": head}},
        "nail": ball([1, 0], 0.1),
    }
    scene = model(2, bodies, {"c": touch("hammer", "nail", 0)}) | {"gravity": [0, 0]}
    whole = study(scene, {"v": "nail.vy"}, {"w": uniform(3, 5)}, 8, step=0.01, duration=0.6)
    small, large = both_ways(tippe, whole, "nail")
    assert small.v.min() > 1
    assert_allclose(large.v, small.v, rtol=1e-7)


def columns_of_boxes(dimensions, count, layers):
    """Every pair is listed. The rows differ in the boxes' height."""
    across = round((count / layers) ** (1 / (dimensions - 1)))
    bodies = {}
    for i in range(count):
        layer, *cell = np.unravel_index(i, [layers] + [across] * (dimensions - 1))
        body = box([0.06 + 0.11 * k for k in cell] + [f"{layer + 0.5} * height"], [0.1] * dimensions, 1 + i % 3)
        body["shapes"]["hull"]["size"][-1] = "height"
        bodies[f"b{i}"] = body
    bodies["tub"] = tub(dimensions, 0.01 + 0.11 * across)
    return model(dimensions, bodies, {"among": touch("b*", "b*", 0.4), "walls": touch("b*", "tub", 0.4)})


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("dimensions", [2, 3])
def test_two_hundred_boxes_carry_their_weights(tippe, scheme, dimensions):
    up = "xyz"[dimensions - 1]
    outputs = {"load": f"walls.f{up}", "between": "among.force", "top": f"b199.{up}", "moving": "energy.kinetic"}
    outputs["deepest"] = {"max": "max(among.depth, walls.depth)"}
    given = {"height": {"values": [0.05, 0.08]}}
    r = tippe.run(study(columns_of_boxes(dimensions, 200, 8), outputs, given, step=1e-3, duration=5e-3, scheme=scheme))
    weights = G * (1 + np.arange(200) % 3)
    assert_allclose(r.load, weights.sum(), rtol=1e-6)
    assert_allclose(r.between, weights @ (np.arange(200) // 25), rtol=1e-6)  # a box loads each joint below it
    assert_allclose(r.top, 7.5 * r.height, atol=1e-9)
    assert (r.moving < 1e-12).all()
    assert (r.deepest < 1e-9).all()


def test_a_tray_is_held_against_the_weights_and_their_moment(tippe):
    places = 0.15 * np.arange(40)
    bodies = {f"b{i}": box([x, 0.05], [0.1, 0.1], 1 + i) for i, x in enumerate(places)}
    bodies["tray"] = {"prescribed": {"x": 0, "y": 0, "angle": 0}, "shapes": {"top": flat([0, 1])}}
    scene = model(2, bodies, {"c": touch("b*", ["b*", "tray"], 0.5)})
    r = tippe.run(study(scene, {"f": "tray.drive_fy", "m": "tray.drive_torque"}, step=1e-3, duration=3e-3))
    weights = G * np.arange(1, 41)
    assert_allclose([r.f[0], r.m[0]], [weights.sum(), weights @ places], rtol=1e-7)


def test_the_least_gap_is_found_among_pairs_that_are_all_far_apart(tippe):
    rng = np.random.default_rng(2)
    centres, radii = rng.uniform(0, 30, (60, 3)), rng.uniform(0.01, 0.3, 60)
    bodies = {f"b{i}": ball(centres[i].tolist(), radii[i]) for i in range(60)} | {"f": floor(3)}
    bodies["f"]["position"] = [0, 0, -5]
    scene = model(3, bodies, {"c": touch("b*", "b*"), "d": touch("f", "b*")}, gravity=0)
    r = tippe.run(study(scene, {"among": "c.gap", "below": "d.gap"}, step=1e-3, duration=1e-3))
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2) - radii[:, None] - radii
    assert_allclose(r.among, gaps[np.triu_indices(60, 1)].min(), rtol=1e-12)
    assert_allclose(r.below, (centres[:, 2] + 5 - radii).min(), rtol=1e-12)


def test_a_blow_reaches_bodies_that_were_out_of_reach(tippe):
    """A ram at 100 m/s sweeps up a loose row of discs, several in a step. Nothing may overlap."""
    bodies = {f"b{i}": ball([0.13 * i, 0], 0.05) for i in range(40)}
    bodies["ram"] = {"prescribed": {"x": "100 * t - 0.06", "y": 0, "angle": 0}, "shapes": {"face": flat([1, 0])}}
    scene = model(2, bodies, {"c": touch("b*", ["b*", "ram"])}, gravity=0)
    outputs = {"deepest": {"max": "c.depth"}, "last": "b39.x", "work": {"integral": "ram.drive_fx"}}
    r = tippe.run(study(scene, outputs, step=2e-3, duration=0.02))
    assert r.deepest[0] < 1e-7
    assert_allclose([r.last[0], r.work[0]], [2 - 0.06 + 0.05 + 3.9, 40 * 100], rtol=1e-7)


def test_a_swinging_plane_reaches_a_distant_body(tippe):
    bodies = {"b": ball([10, 0.5]), "bat": {"prescribed": {"x": 0, "y": 0, "angle": "10 * t"}}}
    bodies["bat"]["shapes"] = {"face": flat([0, 1])}
    scene = model(2, bodies, {"c": touch("b", "bat")}, gravity=0)
    small, large = both_ways(tippe, study(scene, {"y": "b.y", "d": {"max": "c.depth"}}, step=3e-3, duration=0.012), "b")
    assert small.y[0] > 1
    assert_allclose([large.y, large.d], [small.y, small.d], atol=1e-7)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_jam_ends_its_row_as_in_a_small_scene(tippe, scheme):
    ram = {"prescribed": {"x": 0, "y": "0.25 - speed * t", "angle": 0}, "shapes": {"face": flat([0, -1])}}
    contacts = {"below": touch("b", "f", 0.3), "above": touch("b", "ram", 0.3)}
    scene = model(2, {"b": ball([0, 0.1]), "f": floor(2), "ram": ram}, contacts)
    outputs = {"end": "t", "jam": "analysis.jammed", "load": "below.force", "left": "above.gap"}
    whole = study(scene, outputs, {"speed": {"values": [0.01, 0.103]}}, step=0.01, duration=1, scheme=scheme)
    assert list(tippe.run(crowded(whole, "b"), exits=3).status) == [0, JAMMED]
    whole["analysis"]["on_jam"] = "stop"
    small, large = both_ways(tippe, whole, "b")
    assert list(large.jam) == [0, 1]
    assert_allclose([large.end, large.load, large.left], [small.end, [G, G], small.left], atol=1e-7)


def test_a_ball_that_would_jump_through_another_strikes_it(tippe):
    bodies = {"a": ball([0, 0], velocity=["v", 0]), "b": ball([1, 0])}
    scene = model(2, bodies, {"c": touch("a", "b", restitution=1)}, gravity=0)
    whole = study(scene, {"u": "b.vx"}, {"v": {"values": [1, 50]}}, step=0.01, duration=1, scheme="moreau")
    for r in both_ways(tippe, whole, "a"):
        assert_allclose(r.u, r.v)


def test_more_points_within_reach_than_there_is_room_for_fail_their_row(tippe):
    grains = {f"p{i}": {"type": "point", "at": [0.001 * i, 0]} for i in range(100)}
    sheets = {f"s{i}": flat([1e-5 * i, 1]) for i in range(200)}  # tilted, so that none is buried in another
    bodies = {"b": {"mass": 1, "inertia": 1, "position": [0, "height"], "shapes": grains}}
    scene = model(2, bodies | {"f": {"fixed": True, "shapes": sheets}}, {"c": touch("b", "f")})
    r = tippe.run(study(scene, {"v": "b.vy"}, {"height": {"values": [0, 1]}}, step=0.01, duration=0.02), exits=3)
    assert list(r.status) == [OUT_OF_MODEL, 0]
    assert_allclose(r.v[1], -0.02 * G)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_row_of_a_pile_has_the_same_bits_alone(tippe, scheme):
    outputs = {"x": "b22.x", "least": {"mean": "among.gap + among.slip"}, "load": {"max": "walls.force"}}
    given = {"mu": uniform(0, 0.8), "push": uniform(0, 1)}
    whole = study(pile(24, "boxes", 6), outputs, given, 40, step=2e-3, duration=0.1, scheme=scheme)
    together = tippe.run(whole, "--threads", 1)
    assert tippe.run(whole, "--threads", 2, env={"TIPPE_ISA": "generic"}).least.tobytes() == together.least.tobytes()
    for row in (3, 37):
        tippe.call("replay", "out.h5", "--sample", row, "-o", f"{row}.h5")  # which exits with 3 if the row differs
    tippe.call("report", "3.h5", "-o", "3.html")


def test_written_problems_are_those_of_a_small_scene(tippe):
    scene = model(2, {"b": ball([0, 0.1], velocity=[1, 0]), "f": floor(2)}, {"c": touch("b", "f", 0.25)})
    tippe.run(crowded(study(scene, {"x": "b.x"}, step=0.01, duration=0.05), "b"), "--dump-problems", "problems.h5")
    tippe.call("solve", "problems.h5", "-o", "solved.h5", "--quiet")
    sliding = 1 - 3.5 * 0.0025 * G * np.arange(1, 6)
    assert_allclose(tippe.read("solved.h5").z, [[0.01 * G, 0, 0.0025 * G, s] for s in sliding], atol=1e-9)
