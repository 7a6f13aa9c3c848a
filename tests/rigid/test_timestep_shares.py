"""Redundant contacts share their load as equally stiff points would: in the motion, and where a study reads them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigid.random_scenes import thrown_into_a_tub
from rigid.rigid_scenes import SCHEMES, G, ball, box, crowded, flat, floor, model, small_and_crowded, study, touch
from scipy.integrate import solve_ivp


def on_feet(places):
    feet = {f"p{i}": {"type": "point", "at": [x, 0]} for i, x in enumerate(places.tolist())}
    return model(2, {"b": {"mass": 1, "inertia": 1, "shapes": feet}, "f": floor(2)}, {"c": touch("b", "f", 0.5)})


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("reduced", [{"final": "c.peak"}, {"max": "c.peak", "from": 2e-3, "to": 4e-3}])
def test_the_loads_of_a_hundred_feet_are_linear_in_their_places(tippe, scheme, reduced):
    places = np.linspace(-1.2, 1, 100)
    r = tippe.run(study(on_feet(places), {"most": reduced}, step=1e-3, duration=0.01, scheme=scheme))
    loads = np.linalg.pinv([np.ones(100), places]) @ [G, 0]
    assert_allclose(r.most, loads.max(), rtol=1e-6)


def test_a_thousand_feet_share_equally(tippe):
    outputs = {"most": "c.peak", "total": "c.force"}
    r = tippe.run(study(on_feet(np.linspace(-1, 1, 1100)), outputs, step=1e-3, duration=2e-3))
    assert_allclose(r.most, G / 1100, rtol=1e-6)
    assert_allclose(r.total, G, rtol=1e-6)


@small_and_crowded
@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_replay_shows_the_shares_that_its_study_never_read(tippe, scheme, crowd):
    """A plank on a hinge and two props, and a ball that lands on it: steps are cut, and overlap is projected."""
    props = {name: {"type": "point", "at": [x, 0]} for name, x in (("near", 0.3), ("far", 1))}
    plank = {"mass": 1, "inertia": 1, "shapes": props | {"knob": {"type": "circle", "radius": 0.01, "at": [0, 0.1]}}}
    bodies = {"b": plank, "a": ball([0.002, 0.15], 0.01, velocity=[0, -3]), "f": floor(2)}
    contacts = {name: touch(f"b.{name}", "f") for name in props} | {"blow": touch("a", "b.knob")}
    scene = model(2, bodies, contacts, joints={"j": {"type": "revolute", "between": ["b", "f"], "at": [-1, 0]}})
    shown = ["near.force", "far.force", "j.fy"]
    series = {"every": 1e-3, "record": {f"s{k}": signal for k, signal in enumerate(shown)}}
    results = []
    for recorded in (series, None):
        whole = study(scene, {"v": "a.vx"}, None, None, recorded, step=1e-3, duration=0.03, scheme=scheme)
        results.append(tippe.run(crowded(whole, "b") if crowd else whole))
    assert "differs" not in tippe.call("replay", "out.h5", "--sample", 0, "-o", "one.h5").stderr
    trace = vars(tippe.read("one.h5"))
    assert len(trace["time"]) > 31 and trace["a.vx"][-1] == results[1].v[0]
    assert_allclose(trace["near.force"] / 1.3, trace["far.force"] / 2, rtol=1e-6)  # as their arms
    for k, signal in enumerate(shown):
        read = getattr(results[0], f"s{k}")[0]
        assert_allclose(np.interp(results[0].time, trace["time"], trace[signal]), read, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_shares_are_found_in_every_step_of_settling_heaps(tippe, scheme):
    """The walls push at least as hard as they carry."""
    scene, given = thrown_into_a_tub(11, 2, 6, 0)
    outputs = {name: {"mean": f"walls.{name}"} for name in ("force", "friction", "fy")}
    r = tippe.run(study(scene, outputs, given, 32, step=2e-3, duration=1.5, scheme=scheme))
    assert (r.force + r.friction >= r.fy * (1 - 1e-9)).all()


SIZES = {"small": {}, "large": {}, "pile": {"tolerance": 3e-3}}


def with_flywheels(scene, size):
    """A quarter of the body's unit mass goes to wheels on its centre, which make it a large island or a pile."""
    if size != "small":
        scene["bodies"]["b"]["mass"], velocity = 0.75, scene["bodies"]["b"].get("velocity", [0, 0])
        wheels = {f"w{i}": {"mass": 0.01, "inertia": 1, "velocity": velocity} for i in range(25)}
        scene["bodies"] |= wheels
        scene["joints"] = {f"j{name}": {"type": "revolute", "between": [name, "b"], "at": [0, 0]} for name in wheels}
    return crowded({"model": scene}, "b")["model"] if size == "pile" else scene


@pytest.mark.parametrize("size", ["small", "large", "pile"])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_drawer_with_no_play_is_never_clamped_by_its_guides(tippe, scheme, size):
    """A pull of 10 N, `off` its axis, loads two corners with 100 `off` each. It stops the drawer and brings it back."""
    guides = {"fixed": True, "shapes": {"low": flat([0, 1], [0, -0.05]), "high": flat([0, -1], [0, 0.05])}}
    pull = {"type": "force", "body": "b", "value": [10, 0], "at": [0, "off"]}
    bodies = {"b": box([0, 0], [0.1, 0.1], velocity=[-0.5, 0]), "g": guides}
    scene = with_flywheels(model(2, bodies, {"c": touch("b", "g", 0.5)}, 0, forces={"pull": pull}), size)
    given = {"off": {"values": [0, 0.01, 0.03, 0.09, 0.11]}}
    r = tippe.run(study(scene, {"v": "b.vx"}, given, step=5e-4, duration=0.1, scheme=scheme, **SIZES[size]))
    friction = 100 * r.off
    assert_allclose(r.v, np.maximum(10 - friction, 0) * (0.1 - 0.5 / (10 + friction)), atol=3e-3)


@pytest.mark.parametrize("size", ["small", "large", "pile"])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_feet_of_unlike_friction_give_way_at_the_sum_of_their_limits(tippe, scheme, size):
    places, grips = np.array([-0.2, 0.05, 0.3]), np.array([0.1, 0.9, 0.2])
    limit = grips @ np.linalg.pinv([np.ones(3), places]) @ [G, 0]
    scene = on_feet(places)
    scene["contacts"] = {f"c{i}": touch(f"b.p{i}", "f", grip) for i, grip in enumerate(grips.tolist())}
    scene["forces"] = {"push": {"type": "force", "body": "b", "value": [f"k * {limit}", 0]}}
    given = {"k": {"values": [0.99, 1.01, 1.2, -2]}}
    r = tippe.run(
        study(with_flywheels(scene, size), {"v": "b.vx"}, given, step=1e-3, duration=0.1, scheme=scheme, **SIZES[size])
    )
    assert_allclose(r.v, 0.1 * limit * (r.k - np.clip(r.k, -1, 1)), atol=1e-5)


@pytest.mark.parametrize("size", ["small", "large", "pile"])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_wedge_that_was_pressed_in_comes_out_as_soon_as_it_is_pulled(tippe, scheme, size):
    """Friction could hold it against any pull, but only by a self-stress."""
    walls = {name: flat([0.96 * side, 0.28], [-0.096 * side, -0.028]) for name, side in (("left", 1), ("right", -1))}
    bodies = {"b": ball([0, 0]), "v": {"fixed": True, "shapes": walls}}
    pull = {"type": "force", "body": "b", "value": [0, "(t > when) - 100 * (t > 2 ms) * (t < when)"]}
    scene = with_flywheels(model(2, bodies, {"c": touch("b", "v", 0.8)}, 0, forces={"pull": pull}), size)
    given = {"when": {"values": [0.0102, 0.0302, 0.0702]}}
    r = tippe.run(study(scene, {"v": "b.vy"}, given, step=1e-3, duration=0.1, scheme=scheme, **SIZES[size]))
    assert_allclose(r.v, 0.1 - r.when, atol=1e-3)


@pytest.mark.parametrize("size", ["large", "pile"])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_large_island_breaks_away_in_the_step_in_which_its_limit_is_passed(tippe, scheme, size):
    """The load on its feet changes meanwhile, so the shares of the first step are of no use."""
    places, grips = np.array([-0.2, 0.05, 0.9]), np.array([0.1, 0.9, 0.2])
    limit = grips @ np.linalg.pinv([np.ones(3), places]) @ [1, 0]
    scene = on_feet(places)
    scene["bodies"]["b"]["inertia"] = 0.01
    scene["contacts"] = {f"c{i}": touch(f"b.p{i}", "f", grip) for i, grip in enumerate(grips.tolist())}
    push = [f"{20 * limit} * t / due", f"({G} - 20) * min(2 * t / due, 1)"]
    scene["forces"] = {"push": {"type": "force", "body": "b", "value": push}}
    given = {"due": {"values": [0.0305, 0.0555, 0.0805]}}
    outputs = {"t0": {"first": "b.vx > 1e-7"}}
    r = tippe.run(
        study(with_flywheels(scene, size), outputs, given, step=1e-3, duration=0.1, scheme=scheme, **SIZES[size])
    )
    assert_allclose(r.t0, r.due + 0.5e-3, atol=1.1e-3)


def test_a_bystander_of_any_mass_changes_no_share(tippe):
    places, grips = np.array([-0.2, 0.05, 0.3]), np.array([0.1, 0.9, 0.2])
    scene = on_feet(places)
    scene["bodies"]["b"]["velocity"] = [1, 0]
    scene["bodies"]["other"] = box([9, 0.05], [0.1, 0.1], "M")
    scene["contacts"] = {f"c{i}": touch(f"b.p{i}", "f", grip) for i, grip in enumerate(grips.tolist())}
    scene["contacts"]["far"] = touch("other", "f", 0.5)
    r = tippe.run(study(scene, {"v": "b.vx"}, {"M": {"values": [1e-8, 0.1, 1e8]}}, step=1e-3, duration=0.1))
    assert_allclose(1 - r.v, 0.1 * grips @ np.linalg.pinv([np.ones(3), places]) @ [G, 0], rtol=1e-4)


@small_and_crowded
@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_spinning_plate_slides_on_all_its_feet(tippe, scheme, crowd):
    """Even where a tilt has left one of them in the overlap that is tolerated, and another as far off the floor."""
    feet = np.array([[0.3, 0.1], [-0.2, 0.2], [-0.15, -0.1], [0.2, -0.25]])
    loads = np.linalg.pinv([np.ones(4), *feet.T]) @ [G, 0, 0]

    def rates(_, state):
        arms = (feet @ [1, 1j]) * np.exp(1j * state[0])
        slip = state[1] + 1j * (state[2] + state[3] * arms)
        friction = -0.3 * loads * slip / abs(slip)
        return [state[3], friction.real.sum(), friction.imag.sum(), (arms.conj() * friction).imag.sum() / 0.04]

    plate = {"mass": 1, "inertia": 0.04, "velocity": [2, 0, 0], "spin": [0, 0, 4]}
    plate["orientation"] = {"axis": [0, 1, 0], "angle": "tilt"}
    plate["shapes"] = {f"p{i}": {"type": "point", "at": [*foot, 0]} for i, foot in enumerate(feet.tolist())}
    scene = model(3, {"b": plate, "f": floor(3)}, {"c": touch("b", "f", 0.3)})
    outputs = {"u": "b.vx", "v": "b.vy", "w": "b.wz"}
    whole = study(scene, outputs, {"tilt": {"values": [0, 1.5e-9]}}, step=2e-4, duration=0.3, scheme=scheme)
    r = tippe.run(crowded(whole, "b") if crowd else whole)
    exact = solve_ivp(rates, (0, 0.3), [0, 2, 0, 4], rtol=1e-9).y[1:, -1]
    assert_allclose(np.transpose([r.u, r.v, r.w]), [exact, exact], atol=5e-4)
