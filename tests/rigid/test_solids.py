"""A body's polygons and boxes are one solid in `timestep`, `forces` and `assembly`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigid.rigid_scenes import INVALID, SCHEMES, G, ball, box, crowded, floor, model, study, touch, uniform
from rigid.solid_scenes import dropped_into_a_tray, named, slab

SIZES = {"small": lambda whole, _: whole, "crowded": crowded}
everywhere = pytest.mark.parametrize(
    ("dimensions", "scheme", "size"), [(d, scheme, size) for d in (2, 3) for scheme in SCHEMES for size in SIZES]
)


def place(dimensions, x, height, y=0):
    return [x, *[y] * (dimensions - 2), height]


def up(dimensions):
    return "xyz"[dimensions - 1]


def ground(dimensions, x, heights, cuts=()):
    return slab(place(dimensions, x[0], heights[0], -1), place(dimensions, x[1], heights[1], 1), cuts)


def fixed(*slabs):
    return {"fixed": True, "shapes": named(*slabs)}


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("seed", range(5))
def test_random_solids_gain_no_energy_and_end_outside_each_other(tippe, seed, dimensions, scheme):
    scene, given = dropped_into_a_tray(seed, dimensions, restitution=0.3 * (scheme == "moreau" and seed % 2))
    outputs = {"start": {"initial": "energy.total"}, "most": {"max": "energy.total"}}
    outputs |= {name: f"{name}.gap" for name in scene["contacts"]}
    outputs |= {name: f"{name}.{up(dimensions)}" for name in scene["bodies"] if name != "tray"}
    r = tippe.run(study(scene, outputs, given, 8, step=2e-3, duration=0.8, scheme=scheme))
    assert (r.most < r.start * 1.001).all()
    assert min(getattr(r, name).min() for name in scene["contacts"]) > (-1e-3 if scheme == "moreau" else -1e-4)
    assert min(getattr(r, name).min() for name in scene["bodies"] if name != "tray") > 0.01


@pytest.mark.parametrize(
    ("seed", "dimensions", "scheme"), [(2, 2, SCHEMES[0]), (6, 2, SCHEMES[1]), (1, 3, SCHEMES[0]), (7, 3, SCHEMES[1])]
)
def test_flush_parts_move_as_the_whole_does(tippe, seed, dimensions, scheme):
    """The last scene has so hard a blow that it needs a shorter step. A box then spins where it overhangs the kerb."""
    results, step = [], 1e-4 if seed == 7 else 2e-4
    for cuts in [(), (0.45, 0.55)]:
        scene, given = dropped_into_a_tray(seed, dimensions, cuts)
        outputs = {f"b{i}{axis}": f"b{i}.{axis}" for i in range(2) for axis in "xy"}
        r = tippe.run(study(scene, outputs, given, 4, step=step, duration=0.3, scheme=scheme))
        results.append([getattr(r, name) for name in outputs])
    assert_allclose(*results, atol=1e-6)


@everywhere
def test_nothing_feels_the_seams_between_fixed_bodies(tippe, dimensions, scheme, size):
    moving = {"velocity": place(dimensions, "v", 0)}
    bodies = {
        "block": box(place(dimensions, -0.2, 0.05 + 0.02), [0.1] * dimensions, **moving),
        "ball": ball(place(dimensions, -0.0513, 0.02), 0.02, **moving),
        "left": fixed(ground(dimensions, (-2, 0), (-0.2, 0))),
        "right": fixed(ground(dimensions, (0, 2), (-0.1, 0), [0.05])),
    }
    contacts = {f"{a}_{b}": touch(a, b) for a in ("block", "ball") for b in ("left", "right")}
    outputs = {"slid": "block.vx", "rolled": "ball.vx", "hop": {"max": f"abs(ball.{up(dimensions)} - 0.02)"}}
    whole = study(
        model(dimensions, bodies, contacts),
        outputs,
        {"v": {"values": [1, 2.3, 4]}},
        step=1e-3,
        duration=0.4,
        scheme=scheme,
    )
    r = tippe.run(SIZES[size](whole, "ball"))
    assert_allclose([r.slid, r.rolled], [r.v, r.v], rtol=1e-7)
    assert r.hop.max() < 1e-8


@pytest.mark.parametrize("size", SIZES)
def test_a_resting_point_stays_at_rest_from_one_contact_to_the_next(tippe, size):
    """It slides along a plank that turns. Each step starts from the last impulse, whichever contact had that."""
    top = box([-0.1, 0.03], [0.04, 0.04], velocity=["v", -0.3], spin=3)
    plank = box([0, 0], [1, 0.02], mass=2, spin=3) | {"shapes": named(slab([-0.5, -0.01], [0.5, 0.01], [0.5]))}
    plank["prescribed"] = {"x": 0, "y": 0}
    results = []
    for parts in (["plank"], ["plank.s0", "plank.s1"]):
        contacts = {f"c{i}": touch("top", part, 0.1, restitution=0.9) for i, part in enumerate(parts)}
        scene = model(2, {"top": top, "plank": plank}, contacts)
        outputs = {"x": "top.x", "y": "top.y", "vy": "top.vy", "tilt": "plank.angle"}
        whole = study(scene, outputs, {"v": uniform(1, 2)}, 8, step=2e-3, duration=0.2, scheme="moreau")
        r = tippe.run(SIZES[size](whole, "top"))
        assert (r.x > 0.03).all()
        results.append([getattr(r, name) for name in outputs])
    assert_allclose(*results, rtol=0, atol=1e-10)


@everywhere
def test_a_point_stays_in_an_inside_corner(tippe, dimensions, scheme, size):
    grain = ball(place(dimensions, -0.05, 0.05), velocity=place(dimensions, 1, -1)) | {
        "shapes": {"s": {"type": "point"}}
    }
    step = fixed(ground(dimensions, (-1, 0), (-0.2, 0)), ground(dimensions, (0, 1), (-0.2, 0.3)))
    scene = model(dimensions, {"grain": grain, "step": step}, {"c": touch("grain", "step")})
    scene["gravity"] = place(dimensions, 5, -5)
    whole = study(scene, {"x": "grain.x", "height": f"grain.{up(dimensions)}"}, step=1e-3, duration=0.3, scheme=scheme)
    r = tippe.run(SIZES[size](whole, "grain"))
    assert_allclose([r.x, r.height], 0, atol=1e-8)


@everywhere
def test_a_peg_falls_through_a_hole_with_no_clearance(tippe, dimensions, scheme, size):
    parts = [ground(dimensions, x, (-0.1, 0)) for x in [(-1, -0.05), (0.05, 1)]]
    if dimensions == 3:
        parts += [slab([-0.05, y, -0.1], [0.05, y + 0.95, 0]) for y in (-1, 0.05)]
    bodies = {"peg": box(place(dimensions, 0, "0.05 + drop"), [0.1] * dimensions), "plate": fixed(*parts)}
    scene = model(dimensions, bodies, {"c": touch("peg", "plate", 0.5)})
    outputs = {"speed": f"peg.v{up(dimensions)}"}
    whole = study(scene, outputs, {"drop": {"values": [0, 0.0123]}}, step=1e-3, duration=0.3, scheme=scheme)
    assert_allclose(tippe.run(SIZES[size](whole, "peg")).speed, -0.3 * G, rtol=1e-9)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("size", SIZES)
def test_flush_and_nearly_flush_cubes_land_and_stand(tippe, scheme, size):
    bodies = {f"b{i}": box([0, 0, f"0.05 + {i} * (0.1 + drop)"], [0.1] * 3) for i in range(3)}
    bodies["b1"]["orientation"] = {"axis": [0, 0, 1], "angle": "twist"}
    scene = model(3, bodies | {"floor": floor(3)}, {"c": touch("b*", "b*", 0.3), "under": touch("b0", "floor", 0.3)})
    given = {"twist": {"values": [0, 1e-9, 2e-8, 1e-6, 1e-3, 3e-3, 0.1]}, "drop": {"values": [0, 1e-3]}}
    outputs = {"top": "b2.z", "aside": "hypot(b2.x, b2.y)", "load": "c.force", "gap": "c.gap"}
    whole = study(scene, outputs, given, step=1e-3, duration=0.1, scheme=scheme)
    r = tippe.run(SIZES[size](whole, "b0"))
    assert_allclose([r.top - 0.25, r.aside, r.gap], 0, atol=1e-7)
    assert_allclose(r.load, 3 * G, rtol=1e-6)


@pytest.mark.parametrize("size", SIZES)
def test_the_gap_is_the_distance_of_two_corners(tippe, size):
    bodies = {
        "a": box([0.13, 0.14], [0.1, 0.1], velocity=[0.09, 0.12]),
        "b": fixed(slab([-0.05] * 2, [0.05] * 2, [0.5])),
    }
    outputs = {"first": {"min": "c.gap"}, "last": "c.gap", "depth": "c.depth"}
    r = tippe.run(SIZES[size](study(model(2, bodies, {"c": touch("a", "b")}, 0), outputs, step=0.01, duration=1), "a"))
    assert_allclose([r.first[0], r.last[0], r.depth[0]], [0.05, 0.2, 0], atol=1e-12)


@pytest.mark.parametrize("analysis", [{"step": 1e-3, "duration": 0.01}, {"type": "forces"}])
def test_a_start_in_or_inside_a_solid_is_invalid(tippe, analysis):
    bodies = {"a": box([0, "y"], [0.1, 0.1]), "b": fixed(ground(2, (-1, 1), (-1, 0)))}
    whole = study(
        model(2, bodies, {"c": touch("a", "b")}), {"f": "c.force"}, {"y": {"values": [0.05, 0.04, -0.5]}}, **analysis
    )
    assert tippe.run(whole, exits=3).status.tolist() == [0, INVALID, INVALID]
    whole["parameters"]["y"] = 0.04
    assert "deep overlap" in tippe.call("check", tippe.study(whole), exits=2).stderr


@pytest.mark.parametrize("dimensions", [2, 3])
def test_buried_corners_carry_nothing(tippe, dimensions):
    half = np.full(dimensions, 0.05)
    block = box(place(dimensions, "x", 0.05), [0.1] * dimensions) | {"shapes": named(slab(-half, half, [0.3, 0.5]))}
    bodies = {"block": block, "ground": fixed(ground(dimensions, (-1, 1), (-0.1, 0), [0.5]))}
    outputs = {"points": "c.points", "peak": "c.peak", "gap": "c.gap"}
    scene = model(dimensions, bodies, {"c": touch("block", "ground")})
    r = tippe.run(study(scene, outputs, {"x": {"values": [0, 0.02, 0.05, 0.3]}}, type="forces"))
    corners = 2 ** (dimensions - 1)
    assert (r.points == corners).all()
    assert_allclose(r.peak, G / corners, rtol=1e-9)
    assert_allclose(r.gap, 0, atol=1e-15)


def test_a_block_is_seated_across_a_seam(tippe):
    bodies = {"block": box([0, 0.35], [0.1, 0.1]), "ground": fixed(ground(2, (-1, 1), (-0.1, 0), [0.5]))}
    outputs = {"y": "block.y", "seated": "assembly.feasible", "apart": {"initial": "c.gap"}, "points": "c.points"}
    r = tippe.run(
        study(model(2, bodies, {"c": touch("block", "ground")}), outputs, type="assembly", step=1, close=["c"])
    )
    assert_allclose([r.y[0], r.seated[0], r.apart[0], r.points[0]], [0.05, 1, 0.3, 2], rtol=1e-9)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_edges_that_turn_through_parallel_far_apart_do_not_touch(tippe, scheme):
    """Two bars stand on edge, one above the other, and the upper one spins."""
    on_edge = {"orientation": {"axis": [1, 0, 0], "angle": np.pi / 4}}
    bar = box([0, 0, "0.05 * sqrt(2) + gap"], [0.06, 0.05, 0.05], inertia=1e-3, spin=[0, 0, "w"])
    bar["orientation"] = [
        f"{f}(turn / 2) * {g}(pi / 8)" for f, g in map(str.split, ("cos cos", "cos sin", "sin sin", "sin cos"))
    ]
    bodies = {"b": bar | {"velocity": [0, 0, -0.01]}, "base": box([0, 0, 0], [0.06, 0.05, 0.05], fixed=True, **on_edge)}
    scene = model(3, bodies, {"c": touch("b", "base")}, gravity=0)
    given = {"gap": uniform(0.002, 0.02), "w": uniform(1, 5), "turn": uniform(-0.05, -0.01)}
    r = tippe.run(study(scene, {"z": "b.z", "v": "b.vz"}, given, 32, step=1e-3, duration=0.06, scheme=scheme))
    assert_allclose(r.z, 0.05 * np.sqrt(2) + r.gap - 0.0006, rtol=1e-12)
    assert_allclose(r.v, -0.01, rtol=1e-12)
