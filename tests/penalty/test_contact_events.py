"""No touch is stepped over, and each is resolved to the scene's own scales."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scenes import CONTACT_MODULUS, STEEL, ball, ball_on_floor, penalty, uniform
from scipy.optimize import brentq

IMPACT = {
    "depth": {"max": "hit.depth"},
    "force": {"max": "hit.force"},
    "touch": {"first": "hit.gap < 0"},
    "lasts": {"duration": "hit.force > 0"},
    "impulse": {"integral": "hit.force"},
    "rebound": {"final": "ball.vy"},
}


@pytest.mark.parametrize("integrator", ["auto", "implicit"])
@pytest.mark.parametrize(
    ("radius", "offset", "flight"), [(1e-2, 0, 1e-4), (1e-6, 0, 1e-8), (10, 0, 1), (1e-2, 1e4, 100)]
)
def test_hertz_impact_at_any_scale(tippe, integrator, radius, offset, flight):
    mass = 7850 * 4 / 3 * np.pi * radius**3
    body = ball(radius, mass, position=[offset, f"{offset} + {radius} + {flight} * v"], velocity=[0, "-v"])
    model = ball_on_floor(body, at=[0, offset], restitution=1)
    r = tippe.run(penalty(model, IMPACT, {"v": uniform(0.5, 2)}, 40, duration=2 * flight, integrator=integrator))
    stiffness = 4 / 3 * CONTACT_MODULUS * np.sqrt(radius)
    depth = (5 * mass * r.v**2 / (4 * stiffness)) ** 0.4
    assert_allclose(r.depth, depth, rtol=3e-6)
    assert_allclose(r.force, stiffness * depth**1.5, rtol=3e-6)
    assert_allclose(r.touch, flight, rtol=1e-9)
    assert_allclose(r.lasts, 2.9432751843 * depth / r.v, rtol=3e-6)
    assert_allclose(r.impulse, 2 * mass * r.v, rtol=5e-6)
    assert_allclose(r.rebound, r.v, rtol=5e-6)
    assert r.steps.max() < 1000


def test_error_follows_the_tolerance(tippe):
    model = ball_on_floor(ball(0.01, 0.03, position=[0, 0.0101], velocity=[0, "-v"]), restitution=0.6)
    parameters = {"tol": {"values": [1e-4, 1e-6, 1e-8, 1e-10]}, "v": uniform(0.5, 2)}
    r = tippe.run(penalty(model, {"e": {"final": "ball.vy / v"}}, parameters, 50, duration=1e-3, tolerance="tol"))
    assert np.all(np.abs(r.e / 0.6 - 1) < 300 * r.tol)


@pytest.mark.parametrize("gravity", [0, 9.81])
def test_a_graze_after_a_long_flight_is_a_hit(tippe, gravity):
    """The shot passes the target at the top of its arc, overlapping by 1 nm to 0.1 mm or missing by as much."""
    parameters = {"side": {"values": [-1, 1]}, "miss": {"distribution": "loguniform", "min": 1e-9, "max": 1e-4}}
    shot = ball(1e-3, 3e-5, position=[-100, f"2 mm + side * miss - {gravity} / 2"], velocity=[100, gravity])
    target = {"fixed": True, "shapes": shot["shapes"]}
    model = {
        "gravity": [0, -gravity],
        "materials": {"steel": STEEL},
        "bodies": {"shot": shot, "target": target},
        "contacts": {"hit": {"between": ["shot", "target"], "restitution": 1}},
    }
    outputs = {"deepest": {"max": "hit.depth"}, "nearest": {"min": "hit.gap"}, "vx": {"final": "shot.vx"}}
    r = tippe.run(penalty(model, outputs, parameters, 200, duration=1.7))
    assert_array_equal(r.deepest > 0, r.side < 0)
    assert_allclose(r.nearest[r.side > 0], r.miss[r.side > 0], rtol=1e-7, atol=1e-13)
    assert_allclose(r.vx[r.side > 0], 100, rtol=1e-15)


def test_a_spinning_arm_strikes_though_its_centre_is_still(tippe):
    arm = {
        "inertia": 1e-3,
        "prescribed": {"x": 0, "y": "0.2 - t / 10"},
        "spin": "w",
        "shapes": {"skin": {"type": "circle", "radius": 0.01, "at": [0.1, 0], "material": "steel"}},
    }
    outputs = {"touch": {"first": "hit.gap < 0"}}
    model = ball_on_floor(arm, restitution=1)
    r = tippe.run(penalty(model, outputs, {"w": uniform(200, 900)}, 30, duration=1, stop="hit.gap < 0"))
    t = np.linspace(0.9, 0.95, 500_001)
    expected = [t[np.argmax(0.19 - t / 10 + 0.1 * np.sin(w * t) < 0)] for w in r.w]
    assert_allclose(r.touch, expected, atol=1.1e-7)


def test_a_ball_bounces_to_rest_in_few_steps(tippe):
    model = ball_on_floor(ball(0.01, 0.03, position=[0, "0.01 + h"]), gravity=9.81, restitution=0.5)
    outputs = {"force": {"final": "hit.force"}, "load": {"mean": "hit.force"}}
    r = tippe.run(penalty(model, outputs, {"h": uniform(0.01, 0.1)}, 10, duration=100))
    assert_allclose(r.force, 0.03 * 9.81, rtol=1e-5)
    assert_allclose(r.load, 0.03 * 9.81, rtol=1e-6)
    assert r.steps.max() < 10_000


def shape_of(kind, dimensions):
    """A shape, and its height above its centre."""
    return {
        "round": ({"type": "circle" if dimensions == 2 else "sphere", "radius": 0.005}, 0.005),
        "cube": ({"type": "box", "size": [0.01] * dimensions}, 0.005),
        "plate": ({"type": "box", "size": [0.2, 0.002, 0.2][:dimensions]}, 0.001),
        "point": ({"type": "point"}, 0),
    }[kind]


def over_an_obstacle(dimensions, kinds, outputs, gravity=0, lift=0, **analysis):
    """A starts from rest, `gap` above b."""
    (upper, below), (lower, above) = (shape_of(kind, dimensions) for kind in kinds)
    held = {"x": 0, "angle": 0} if dimensions == 2 else {"x": 0, "z": 0, "rotation": {"axis": [0, 0, 1], "angle": 0}}
    position = [0, f"{below + above} + gap", 0][:dimensions]
    model = {
        "dimensions": dimensions,
        "gravity": [0, -gravity, 0][:dimensions],
        "bodies": {
            "a": {"mass": 0.01, "position": position, "prescribed": held, "shapes": {"s": upper}},
            "b": {"prescribed": {**held, "y": lift}, "shapes": {"s": lower}},
        },
        "contacts": {"hit": {"between": ["a", "b"], "stiffness": 1e9, "restitution": 0.7}},
    }
    spans = {"gap": (1e-4, 0.1), "span": (3, 100)}
    parameters = {name: {"distribution": "loguniform", "min": a, "max": b} for name, (a, b) in spans.items()}
    return penalty(model, outputs, parameters, 4, duration="span", **analysis)


OBSTACLES = [("round", "plate"), ("round", "round"), ("cube", "plate"), ("point", "plate"), ("plate", "point")]


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("kinds", OBSTACLES, ids="-on-".join)
def test_a_dropped_body_comes_to_rest_on_a_thin_one(tippe, dimensions, kinds):
    """Its gap grows at both ends of a step that would take it right through."""
    outputs = {"touch": {"first": "hit.gap < 0"}, "force": {"final": "hit.fy"}}
    r = tippe.run(over_an_obstacle(dimensions, kinds, outputs, gravity=9.81))
    assert_allclose(r.touch, np.sqrt(2 * r.gap / 9.81), rtol=1e-8)
    assert_allclose(r.force, 0.01 * 9.81, rtol=1e-4)


@pytest.mark.parametrize("kinds", OBSTACLES, ids="-on-".join)
@pytest.mark.parametrize(
    ("lift", "touch"),
    [("5 * t^3", lambda gap: np.cbrt(gap / 5)), ("10 * (1 - cos(t))", lambda gap: np.arccos(1 - gap / 10))],
    ids=["cubic", "cosine"],
)
def test_a_thin_body_that_is_driven_from_rest_strikes(tippe, kinds, lift, touch):
    r = tippe.run(over_an_obstacle(2, kinds, {"touch": {"final": "t"}}, lift=lift, stop="hit.gap < 0"))
    assert_allclose(r.touch, touch(r.gap), rtol=1e-8)


@pytest.mark.parametrize("kind", ["point", "round"])
def test_a_shaken_cage_of_thin_walls_keeps_what_is_in_it(tippe, kind):
    """The floor falls away and returns, so the gap's rate can be small at both ends of a step and large between."""
    walls = {
        f"w{i}": {"type": "box", "size": [0.003, 0.3] if x else [0.3, 0.003], "at": [x, y]}
        for i, (x, y) in enumerate([(0.1, 0), (-0.1, 0), (0, 0.1), (0, -0.1)])
    }
    inside = {"mass": 0.01, "inertia": 2e-7, "position": ["x", "y"], "shapes": {"s": shape_of(kind, 2)[0]}}
    cage = {"prescribed": {"x": "0.3 * (1 - cos(5 * t))", "y": "0.5 * (1 - cos(6 * t))", "angle": 0}, "shapes": walls}
    model = {
        "gravity": [1, -9.81],
        "bodies": {"a": inside, "cage": cage},
        "contacts": {"hit": {"between": ["a", "cage"], "stiffness": 1e9, "restitution": "e", "friction": 0.1}},
    }
    parameters = {"x": uniform(-0.05, 0.05), "y": uniform(-0.09, -0.05), "e": uniform(0.5, 0.7)}
    outputs = {"lowest": {"min": "a.y - cage.y"}}
    r = tippe.run(penalty(model, outputs, parameters, 512, duration=10, stop="t > 0.5", tolerance=1e-6))
    assert (r.lowest > -0.099).all()


@pytest.mark.parametrize(
    ("law", "most"), [({"damping": 0.01}, 0.1), ({"restitution": 0.99}, 0.5)], ids=["order-8", "order-5"]
)
def test_twenty_impacts_each_add_less_than_the_tolerance(tippe, law, most):
    """No error estimate sees what a Hertz force does to the steps next to its touch and its release. Under Hunt and
    Crossley's law, u - ln(1 + u) is the same before and after an impact, for u = alpha times the approach speed."""
    model = ball_on_floor(ball(0.01, 0.03, position=[0, 0.0101], velocity=[0, "-v"]), **law)
    model["bodies"]["floor"]["shapes"]["lid"] = {
        "type": "line",
        "normal": [0, -1],
        "at": [0, 0.0202],
        "material": "steel",
    }
    parameters = {"v": uniform(0.8, 1.2), "tolerance": {"values": [1e-6, 1e-7, 1e-8, 1e-9]}}
    outputs = {"speed": {"value": "abs(ball.vy)", "when": "hit.gap > 5e-5", "nth": 21}}
    r = tippe.run(penalty(model, outputs, parameters, 32, duration=0.01, tolerance="tolerance"))
    speed = r.v * 0.99**20
    if "damping" in law:
        u = 0.01 * r.v
        for _ in range(20):
            u = np.array([brentq(lambda x, u=u: u - np.log1p(u) + x + np.log1p(-x), 0, u, xtol=1e-18) for u in u])
        speed = u / 0.01
    assert np.all(np.abs(r.speed / speed - 1) < 20 * most * r.tolerance)
