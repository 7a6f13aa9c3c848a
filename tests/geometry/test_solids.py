"""Shapes that touch are one solid, whose faceted contact in `penalty` has an energy."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

G = 9.81


def uniform(low, high):
    return {"distribution": "uniform", "min": low, "max": high}


def box(size, at=(0, 0, 0), dimensions=2):
    return {"type": "box", "size": list(size[:dimensions]), "at": list(at[:dimensions])}


def body(shapes, side=0.1, **keys):
    return {"mass": 1, "inertia": side**2 / 6, "shapes": shapes, **keys}


def scene(dimensions, bodies, contacts, outputs, duration, gravity=G, samples=1, parameters=None, **analysis):
    return {
        "tippe": 1,
        "parameters": parameters or {},
        "sampling": {"samples": samples, "seed": 3},
        "model": {
            "dimensions": dimensions,
            "gravity": [0, -gravity, 0][:dimensions],
            "bodies": bodies,
            "contacts": contacts,
        },
        "analysis": {"type": "penalty", "duration": duration, **analysis},
        "outputs": outputs,
    }


def split(size, at, dimensions, overlap=0):
    """The box as halves along each axis."""
    parts = {}
    for signs in itertools.product([-1, 1], repeat=dimensions):
        half = [s / 2 + overlap for s in size]
        centre = [c + sign * (s - h) / 2 for c, sign, s, h in zip(at, signs, size, half, strict=False)]
        parts[f"p{len(parts)}"] = box(half, centre, dimensions)
    return parts


def tumbling(dimensions, p="p", q="q"):
    if dimensions == 2:
        return {"angle": f"3 * {p}", "spin": f"5 * {q}"}
    return {"orientation": {"axis": [p, q, 0.5], "angle": f"3 * {p} + {q}"}, "spin": [f"3 * {q}", 1, f"3 * {p}"]}


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("overlap", [0, 0.01])
def test_splitting_shapes_changes_no_bounce(tippe, dimensions, overlap):
    def bounce(parts):
        bodies = {
            "a": body(parts([0.1, 0.06, 0.08], [0, 0, 0]), position=[0, 0.08, 0][:dimensions]),
            "floor": {"fixed": True, "shapes": parts([0.3, 0.1, 0.3], [0, -0.05, 0])},
        }
        bodies["a"] |= tumbling(dimensions)
        contact = {"between": ["a", "floor"], "stiffness": 1e8, "restitution": 0.6, "friction": 0.3}
        outputs = {"peak": {"max": "c.force"}, "vx": {"final": "a.vx"}, "vy": {"final": "a.vy"}}
        draws = {"p": uniform(-1, 1), "q": uniform(-1, 1)}
        return tippe.run(scene(dimensions, bodies, {"c": contact}, outputs, 0.11, G, 16, draws))

    whole = bounce(lambda size, at: {"s": box(size, at, dimensions)})
    parts = bounce(lambda size, at: split(size, at, dimensions, overlap))
    assert (whole.peak > 100).all()
    assert_allclose(parts.peak, whole.peak, rtol=1e-5)
    assert_allclose([parts.vx, parts.vy], [whole.vx, whole.vy], atol=1e-5)


def two_floors(dimensions):
    """Fixed bodies that meet at x = 0."""
    return {
        name: {
            "fixed": True,
            "position": [x, -0.1, 0][:dimensions],
            "shapes": {"s": box([2, 0.2, 1], dimensions=dimensions)},
        }
        for name, x in [("left", -1), ("right", 1)]
    }


def resting(kind, dimensions, stiffness):
    """A body of 1 kg at its static indentation, 0.1 m before the seam."""
    shape = box([0.1] * 3, dimensions=dimensions)
    if kind == "ball":
        shape = {"type": "circle" if dimensions == 2 else "sphere", "radius": 0.05}
    depth = (G / (1 if kind == "ball" else 2 * (dimensions - 1)) / stiffness) ** (2 / 3)
    return body({"s": shape}, position=[-0.1, 0.05 - depth, 0][:dimensions], velocity=[1, 0, 0][:dimensions])


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("kind", ["block", "ball"])
def test_a_smooth_body_does_not_feel_the_seam_of_two_contacts(tippe, dimensions, kind):
    law = {"stiffness": 1e7, "restitution": 0.5}
    contacts = {name: {"between": ["a", name[3:]], **law} for name in ["on_left", "on_right"]}
    outputs = {"vx": {"final": "a.vx"}, "last": {"final": "on_right.force"}, "first": {"final": "on_left.force"}}
    outputs |= {name: {name[:3]: "on_left.force + on_right.force"} for name in ["max_load", "min_load"]}
    bodies = {"a": resting(kind, dimensions, 1e7), **two_floors(dimensions)}
    r = tippe.run(scene(dimensions, bodies, contacts, outputs, 0.2))
    assert_allclose(r.vx, 1, rtol=1e-6)
    assert_allclose([r.max_load, r.min_load, r.last], G, rtol=1e-4)
    assert r.first == 0


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_rolling_ball_keeps_its_grip_across_a_seam(tippe, dimensions):
    """Down a slope, its friction holds a steady m g sin / (1 + m R^2 / I), which a lost shear would let go."""
    ball = resting("ball", dimensions, 1e8) | {"inertia": 1e-3, "velocity": [0] * dimensions}
    law = {"stiffness": 1e8, "damping": 30, "friction": 0.5}
    contacts = {name: {"between": ["a", name[3:]], **law} for name in ["on_left", "on_right"]}
    outputs = {name: {name[:3]: "-on_left.fx - on_right.fx", "from": 0.2} for name in ["max_grip", "min_grip"]}
    study = scene(dimensions, {"a": ball, **two_floors(dimensions)}, contacts, {**outputs, "x": {"final": "a.x"}}, 0.6)
    study["model"]["gravity"][0] = 1
    r = tippe.run(study)
    assert r.x > 0.02
    assert_allclose([r.max_grip, r.min_grip], 1 / 3.5, rtol=2e-3)


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("kind", ["point", "block", "ball"])
def test_an_inside_corner_holds_what_is_pressed_into_it(tippe, dimensions, kind):
    shape = {"point": {"type": "point"}, "block": box([0.02] * 3, dimensions=dimensions)}.get(
        kind, {"type": "circle" if dimensions == 2 else "sphere", "radius": 0.01}
    )
    size = 0 if kind == "point" else 0.01
    step = {
        "low": box([0.1, 0.1, 0.1], [-0.05, -0.05, 0], dimensions),
        "high": box([0.1, 0.2, 0.1], [0.05, 0, 0], dimensions),
    }
    bodies = {
        "a": body({"s": shape}, 0.02, position=[f"-{size} - p", f"{size} + q", 0][:dimensions]),
        "step": {"fixed": True, "shapes": step},
    }
    contact = {"between": ["a", "step"], "stiffness": 1e9, "restitution": 0.2}
    outputs = {name: {"final": signal} for name, signal in {"x": "a.x", "y": "a.y", "fx": "c.fx", "fy": "c.fy"}.items()}
    draws = {"p": uniform(0, 1e-3), "q": uniform(0, 1e-3)}
    study = scene(dimensions, bodies, {"c": contact}, outputs, 0.3, G, 8, draws, tolerance=1e-6)
    study["model"]["gravity"][0] = 5
    r = tippe.run(study)
    assert_allclose([r.x, -r.y], -size, atol=1e-5)
    assert_allclose([r.fx / -5, r.fy / G], 1, rtol=1e-3)


def ball(dimensions, radius, at=(0, 0, 0)):
    return {"type": "circle" if dimensions == 2 else "sphere", "radius": radius, "at": list(at[:dimensions])}


def flat(dimensions, at=(0, 0, 0)):
    kind = "line" if dimensions == 2 else "plane"
    return {"type": kind, "normal": [0, 1, 0][:dimensions], "at": list(at[:dimensions])}


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("kind", ["twins", "inner ball", "inscribed", "two floors", "sunken ball"])
def test_a_buried_ball_or_floor_adds_no_stiffness(tippe, dimensions, kind):
    shapes, ground = {"s": ball(dimensions, "r")}, {"s": flat(dimensions)}
    points = 2 ** (dimensions - 1) if kind == "inscribed" else 1
    if kind == "twins":
        shapes["t"] = ball(dimensions, "r")
    elif kind == "inner ball":
        shapes = {"t": ball(dimensions, 0.005, [0, -0.015, 0]), "s": ball(dimensions, 0.02)}
    elif kind == "inscribed":
        shapes["t"] = box(["2 * r"] * 3, dimensions=dimensions)
    else:
        ground["t"] = flat(dimensions, [1, 0, 0]) if kind == "two floors" else ball(dimensions, 1, [0, -1, 0])
    height = 0.02 if kind == "inner ball" else "r"
    start = {"position": [0, f"{height} + 1e-4", 0][:dimensions], "velocity": [0, -1, 0][:dimensions]}
    bodies = {"a": body(shapes, **start), "b": {"fixed": True, "shapes": ground}}
    contact = {"between": ["a", "b"], "stiffness": 1e10, "restitution": 1}
    draws = {"r": uniform(0.01, 0.03)}
    r = tippe.run(scene(dimensions, bodies, {"c": contact}, {"peak": {"max": "c.force"}}, 1e-3, 0, 4, draws))
    assert_allclose(r.peak, (points * 1e10) ** 0.4 * 1.25**0.6, rtol=1e-6)


@pytest.mark.parametrize("floor", [flat(2), box([1, 0.1], [0, -0.05])], ids=["line", "box"])
@pytest.mark.parametrize("radius", ["0.02", "r"])
def test_a_capsule_lands_on_two_points(tippe, floor, radius):
    shapes = {
        "left": ball(2, radius, [-0.05, 0]),
        "middle": box([0.1, f"2 * {radius}"]),
        "right": ball(2, radius, [0.05, 0]),
    }
    a = body(shapes, position=[0, f"{radius} + 1e-4"], velocity=[0, -1])
    contact = {"between": ["a", "b"], "stiffness": 1e10, "restitution": 1}
    bodies, outputs = {"a": a, "b": {"fixed": True, "shapes": {"s": floor}}}, {"peak": {"max": "c.force"}}
    r = tippe.run(scene(2, bodies, {"c": contact}, outputs, 1e-3, 0, 4, {"r": uniform(0.01, 0.03)}))
    assert_allclose(r.peak, 2e10**0.4 * 1.25**0.6, rtol=1e-6)


def test_a_wall_above_and_below_a_thin_shelf_pushes_once(tippe):
    wall = {"wall": box([0.1, 0.4], [0.05, 0]), "shelf": box([0.05, 0.002], [-0.025, 0])}
    point = {"mass": 1, "position": [-1e-4, 0.002], "velocity": [1, 0], "prescribed": {"angle": 0}}
    bodies = {"a": {**point, "shapes": {"s": {"type": "point"}}}, "b": {"fixed": True, "shapes": wall}}
    contact = {"between": ["a", "b"], "stiffness": 1e10, "restitution": 1}
    r = tippe.run(scene(2, bodies, {"c": contact}, {"peak": {"max": "c.force"}}, 1e-3, 0))
    assert_allclose(r.peak, 1e10**0.4 * 1.25**0.6, rtol=1e-6)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_one_dent_near_an_edge_is_one_point(tippe, dimensions):
    """The dent is 0.11 mm deep, and its sides reach over the edge."""
    reach = 0.05 * np.sqrt(dimensions)
    turn = (
        {"angle": np.pi / 4} if dimensions == 2 else {"orientation": {"axis": [1, 0, -1], "angle": -np.arccos(3**-0.5)}}
    )
    cube = body({"s": box([0.1] * 3, dimensions=dimensions)}, **turn)
    cube |= {"position": ["-d", reach + 1e-5, 0][:dimensions], "velocity": [0, -1, 0][:dimensions]}
    anvil = {"fixed": True, "shapes": {"s": box([0.2] * 3, [-0.1, -0.1, 0], dimensions)}}
    contact = {"between": ["a", "b"], "stiffness": 1e10, "restitution": 1}
    outputs = {"peak": {"max": "c.force"}, "points": {"max": "c.points"}}
    r = tippe.run(
        scene(dimensions, {"a": cube, "b": anvil}, {"c": contact}, outputs, 1e-3, 0, 8, {"d": uniform(7e-5, 2e-4)})
    )
    assert_allclose(r.peak, 1e10**0.4 * 1.25**0.6, rtol=1e-5)
    assert (r.points == 1).all()


def fine_corners(count):
    angles = 2 * np.pi * np.arange(count) / count
    return (0.05 * np.transpose([np.cos(angles), np.sin(angles)])).tolist()


@pytest.mark.parametrize("friction", [0.02, 0.6], ids=["slides", "rolls"])
def test_a_fine_polygon_moves_on_a_floor_as_its_corners_do(tippe, friction):
    """As points, they need no search."""

    def roll(shapes):
        wheel = body(shapes, position=[0, 0.0501], angle="p", velocity=[0.5, 0], spin="-10 * p")
        floor = {"fixed": True, "shapes": {"s": {"type": "line", "normal": [0, 1]}}}
        contact = {"between": ["a", "b"], "stiffness": 1e7, "damping": 2, "friction": friction}
        outputs = {name: {"final": f"a.{name}"} for name in ("x", "vy", "spin")}
        return tippe.run(scene(2, {"a": wheel, "b": floor}, {"c": contact}, outputs, 0.1, G, 8, {"p": uniform(0, 1)}))

    corners = fine_corners(96)
    polygon = roll({"s": {"type": "polygon", "vertices": corners}})
    points = roll({f"s{k}": {"type": "point", "at": at} for k, at in enumerate(corners)})
    assert_allclose([polygon.x, polygon.vy, polygon.spin], [points.x, points.vy, points.spin], atol=1e-5)


def test_fine_polygons_that_roll_on_each_other_keep_their_energy(tippe):
    """They start with no slip between them, and a spring holds them together."""
    wheel = {"s": {"type": "polygon", "vertices": fine_corners(128)}}
    bodies = {"a": body(wheel, angle="p", spin="20 * p"), "b": body(wheel, position=[0.1001, 0], spin="-20 * p")}
    contacts = {"c": {"between": ["a", "b"], "stiffness": 1e8, "restitution": 1}}
    outputs = {"e0": {"initial": "energy.total"}, "e1": {"final": "energy.total"}, "deepest": {"max": "c.depth"}}
    whole = scene(2, bodies, contacts, outputs, 0.03, 0, 8, {"p": uniform(0.5, 1)})
    whole["model"]["forces"] = {"tie": {"type": "spring", "between": ["a", "b"], "stiffness": 1e3, "length": 0.05}}
    r = tippe.run(whole)
    assert_allclose(r.e1, r.e0, rtol=1e-6)
    assert ((r.deepest > 1e-5) & (r.deepest < 3e-4)).all()


@pytest.mark.parametrize("corners", [8, 256])
def test_a_polygon_meets_a_box_as_it_does_a_line(tippe, corners):
    wheel = {"type": "polygon", "vertices": fine_corners(corners)}

    def drop(floor):
        bodies = {
            "a": body({"s": wheel}, position=[0, 0.051], **tumbling(2)),
            "b": {"fixed": True, "shapes": {"s": floor}},
        }
        contact = {"between": ["a", "b"], "stiffness": 1e8, "restitution": 1}
        outputs = {"peak": {"max": "c.force"}, "e0": {"initial": "energy.total"}, "e1": {"final": "energy.total"}}
        return tippe.run(
            scene(2, bodies, {"c": contact}, outputs, 0.04, G, 16, {"p": uniform(-1, 1), "q": uniform(-1, 1)})
        )

    on_line, on_box = drop({"type": "line", "normal": [0, 1]}), drop(box([1, 0.1], [0, -0.05]))
    assert_allclose(on_box.peak, on_line.peak, rtol=1e-5)
    assert_allclose([on_box.e1, on_line.e1], [on_box.e0, on_line.e0], rtol=1e-6)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_gap_is_the_distance_at_every_instant(tippe, dimensions):
    """A cube flies past another's corner, edge and face; its least gap, a mean of it and a series have closed forms."""
    cube = {"s": box([0.1] * 3, dimensions=dimensions)}
    moving = body(cube, position=[-0.5, "0.1 + h", 0.15][:dimensions], velocity=[1, 0, 0][:dimensions])
    contact = {"between": ["a", "b"], "stiffness": 1e8, "restitution": 1}
    outputs = {"least": {"min": "c.gap"}, "area": {"integral": "c.gap^2"}, "near": {"first": "c.gap < 0.2"}}
    bodies = {"a": moving, "b": {"fixed": True, "shapes": cube}}
    study = scene(dimensions, bodies, {"c": contact}, outputs, 1, 0, 40, {"h": uniform(0.01, 0.1)})
    r = tippe.run({**study, "series": {"every": 0.05, "record": {"gap": "c.gap"}}})
    square = r.h**2 + (dimensions - 2) * 0.05**2
    assert_allclose(r.least, np.sqrt(square), rtol=1e-7)
    assert_allclose(r.area, square + 2 * 0.4**3 / 3, rtol=1e-5)  # its curvature jumps twice
    assert_allclose(r.near, 0.4 - np.sqrt(0.04 - square), rtol=1e-7)
    assert_allclose(r.gap, np.sqrt(square[:, None] + np.maximum(abs(r.time - 0.5) - 0.1, 0) ** 2), rtol=1e-9)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_start_deep_inside_a_solid_fails_its_row(tippe, dimensions):
    bodies = {
        "a": body({"s": box([0.02] * 3, dimensions=dimensions)}, position=[0, "y", 0][:dimensions]),
        "b": {"fixed": True, "shapes": {"s": box([1] * 3, dimensions=dimensions)}},
    }
    contact = {"between": ["a", "b"], "stiffness": 1e8, "restitution": 1}
    study = scene(
        dimensions, bodies, {"c": contact}, {"y1": {"final": "a.y"}}, 0.01, parameters={"y": {"values": [0, 0.6]}}
    )
    assert tippe.run(study, exits=3).status.tolist() == [7, 0]


def random_scene(seed, dimensions, elastic):
    """Up to five bodies of one or two parts fall into a tray of boxes."""
    rng = np.random.default_rng(seed)
    tray = {
        "base": box([0.5, 0.05, 0.5], [0, -0.025, 0], dimensions),
        "step": box([0.1, 0.03, 0.2], [0.05, 0.015, 0], dimensions),
    }
    for axis, sign in itertools.product([0, 2][: dimensions - 1], [-1, 1]):
        size, at = [0.5, 2, 0.5], [0, 0.95, 0]
        size[axis], at[axis] = 0.05, sign * 0.225
        tray[f"wall{len(tray)}"] = box(size, at, dimensions)
    bodies, draws = {"tray": {"fixed": True, "shapes": tray}}, {}
    for i in range(1 + seed % (5 if dimensions == 2 else 2)):
        draws |= {f"{name}{i}": uniform(-1, 1) for name in "pq"} | {f"size{i}": uniform(0.04, 0.09)}
        shapes = {"s": box([f"size{i}", *rng.uniform(0.02, 0.09, 2).tolist()], dimensions=dimensions)}
        kind = rng.integers(3)
        if kind == 1:
            shapes["arm"] = box([0.03, 0.08, 0.02], [0.02, 0.02, 0], dimensions)
        if kind == 2 and i:
            shapes = {"s": {"type": "circle" if dimensions == 2 else "sphere", "radius": f"size{i} / 2"}}
        pose = tumbling(dimensions, f"p{i}", f"q{i}")
        bodies[f"b{i}"] = body(shapes, 0.07, position=[f"0.1 * q{i}", 0.12 + 0.17 * i, 0][:dimensions], **pose)
    law = {"stiffness": 1e8, "restitution": 1} if elastic else {"stiffness": 1e8, "restitution": 0.6, "friction": 0.3}
    contacts = {"c": {"between": ["b*", ["b*", "tray"]], **law}}
    outputs = {"e0": {"initial": "energy.total"}, "most": {"max": "energy.total"}, "e1": {"final": "energy.total"}}
    outputs |= {"deepest": {"max": "c.depth"}} | {f"y{name}": {"min": f"{name}.y"} for name in bodies if name != "tray"}
    return scene(dimensions, bodies, contacts, outputs, 0.5, G, 32, draws, tolerance=1e-7, max_steps=3e4)


@pytest.mark.parametrize("elastic", [True, False], ids=["elastic", "rough"])
@pytest.mark.parametrize(("dimensions", "seed"), [(2, 0), (2, 2), (2, 4), (3, 0), (3, 1)])
def test_random_scenes_end_well(tippe, dimensions, seed, elastic):
    r = tippe.run(random_scene(seed, dimensions, elastic))
    assert (r.most <= r.e0 * (1 + 1e-4)).all()
    assert not elastic or np.allclose(r.e1, r.e0, rtol=1e-4)
    assert r.deepest.max() < 4e-3
    assert all((value > 0.005).all() for name, value in vars(r).items() if name.startswith("yb"))
