"""Steps so short that gravity moves a body by less than the gap tolerance, or than the rounding of its position."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigid.rigid_scenes import SCHEMES, G, ball, box, crowded, flat, floor, model, small_and_crowded, study, touch

both_schemes = pytest.mark.parametrize("scheme", SCHEMES)
STEPS = {"h": {"values": [1e-5, 1e-6, 1e-7, 1e-8, 1e-10]}}


def hold(tippe, scene, scheme, expected, steps=300, crowd=False):
    """Each signal keeps to its function of time, in every step."""
    outputs = {f"e{k}": {"max": f"abs({signal} - ({value}))"} for k, (signal, value) in enumerate(expected.items())}
    whole = study(scene, outputs, STEPS, step="h", duration=f"{steps} * h", scheme=scheme)
    r = tippe.run(crowded(whole, "b") if crowd else whole)
    for k, signal in enumerate(expected):
        assert_allclose(getattr(r, f"e{k}"), 0, atol=1e-3, err_msg=signal)


@small_and_crowded
@both_schemes
@pytest.mark.parametrize(("speed", "push", "height"), [(1, 0, -9e-10), (0, 1.05, 9e-10)])
def test_three_feet_on_a_slope_share_their_load(tippe, scheme, crowd, speed, push, height):
    places, grips = np.array([-0.2, 0.05, 0.3]), np.array([0.1, 0.9, 0.2])
    along, up = np.array([0.8, 0.6]), np.array([-0.6, 0.8])
    loads = np.linalg.pinv([np.ones(3), places]) @ [0.8 * G, 0]
    feet = {f"p{i}": {"type": "point", "at": (x * along).tolist()} for i, x in enumerate(places)}
    body = {"mass": 1, "inertia": 1, "position": (3 * along + height * up).tolist(), "shapes": feet}
    bodies = {"b": body | {"velocity": (speed * along).tolist()}}
    bodies["f"] = {"fixed": True, "shapes": {"top": flat(up.tolist())}}
    pull = {"type": "force", "body": "b", "value": ((0.6 * G + push * grips @ loads) * along).tolist()}
    contacts = {f"c{i}": touch(f"b.p{i}", "f", grip) for i, grip in enumerate(grips.tolist())}
    expected = {f"c{i}.force": load for i, load in enumerate(loads)} | {"b.ax": 0.8 * (push - 1) * grips @ loads}
    hold(tippe, model(2, bodies, contacts, forces={"pull": pull}), scheme, expected, crowd=crowd)


@both_schemes
def test_a_ring_a_hinge_and_a_parallelogram_give_the_centripetal_force(tippe, scheme):
    """In 5,000 steps the gaps drift."""
    arm, around = [0.6, 0.8], [-1.6, 1.2]
    bodies = {"g": {"fixed": True, "shapes": {"ring": {"type": "ring", "radius": 1.1}}}}
    bodies |= {"b": ball(arm, velocity=around), "bob": {"mass": 1, "inertia": 1, "position": arm, "velocity": around}}
    bodies["bob"]["spin"] = 2
    bodies["bar"] = {"mass": 1, "inertia": 1, "position": [3.6, 0.8], "velocity": around}
    joints = {"j": {"type": "revolute", "between": ["bob", "g"], "at": [0, 0]}}
    for x in (2, 4):
        bodies[f"crank{x}"] = {"mass": 1, "inertia": 1, "position": [x, 0], "spin": 2}
        joints[f"foot{x}"] = {"type": "revolute", "between": [f"crank{x}", "g"], "at": [x, 0]}
        joints[f"head{x}"] = {"type": "revolute", "between": ["bar", f"crank{x}"], "at": [x + 0.6, 0.8]}
    scene = model(2, bodies, {"c": touch("b", "g")}, 0, joints=joints)
    hold(tippe, scene, scheme, {"c.force": 4, "j.force": 4, "head2.force": 2}, steps=5000)


@both_schemes
def test_a_drive_shakes_what_it_carries_grips_and_holds(tippe, scheme):
    shaken = {"x": "2 + sin(t + 1)", "y": "3 + cos(2 * t + 1)", "angle": 0}
    x, y, ax, ay = 2 + np.sin(1), 3 + np.cos(1), "-sin(t + 1)", f"{G} - 4 * cos(2 * t + 1)"
    moving = {"velocity": [np.cos(1), -2 * np.sin(1)]}
    walls = {"top": flat([0, 1]), "left": flat([1, 0], [1, 0]), "right": flat([-1, 0], [1.2, 0])}
    bodies = {"d": {"prescribed": shaken, "shapes": walls}, "b": box([x, y + 0.05], [0.4, 0.1], **moving)}
    bodies |= {"part": ball([x + 1.1, y + 0.1], **moving), "hung": ball([x, y - 1], **moving)}
    joints = {"j": {"type": "revolute", "between": ["hung", "d"], "at": [x, y - 1]}}
    scene = model(2, bodies, {"c": touch("b", "d.top", 0.5), "grip": touch("part", "d")}, joints=joints)
    hold(tippe, scene, scheme, {f"{name}.f{k}": a for name in ("c", "grip", "j") for k, a in (("x", ax), ("y", ay))})


@both_schemes
def test_a_blow_that_travels_less_than_the_gap_tolerance_has_no_peak(tippe, scheme):
    scene = model(
        2, {"b": ball([0, "0.1 + 2e-9 + 0.2 * h"], velocity=[0, -0.01]), "f": floor(2)}, {"c": touch("b", "f")}
    )
    given = {"h": {"values": [1e-6, 1e-8]}}
    outputs = {"peak": {"max": "c.force"}, "last": "c.force"}
    r = tippe.run(study(scene, outputs, given, step="h", duration="100 * h", scheme=scheme))
    assert np.isnan(r.peak).all()
    assert_allclose(r.last, G, rtol=1e-6)
