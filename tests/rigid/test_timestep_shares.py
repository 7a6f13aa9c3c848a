"""A study that reads the shares of redundant contacts gets those of equally stiff points, or a failed row."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigid.random_scenes import thrown_into_a_tub
from rigid.rigid_scenes import SCHEMES, G, ball, crowded, floor, model, small_and_crowded, study, touch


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
