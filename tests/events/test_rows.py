"""How rows of `rigid` start and end, and the commands that work with it."""

import h5py
import numpy as np
import pytest
from events.event_scenes import G, ball, box, floor, random_scene, rough_scene, study
from numpy.testing import assert_allclose

JAMMED = "jammed"


def statuses(tippe):
    with h5py.File(tippe.folder / "out.h5") as file:
        names = file["status"].attrs["flag_meanings"]
        names = (names.decode() if isinstance(names, bytes) else names).split()
        return [names[code] for code in file["status"][()].ravel()]


def press(motion, **analysis):
    lid = {"prescribed": {"x": 0, "y": motion, "angle": 0}, "shapes": {"s": {"type": "line", "normal": [0, -1]}}}
    contacts = {"c": {"between": ["b", "g"]}, "top": {"between": ["b", "lid"], "restitution": 0.5}}
    outputs = {"ended": "t"} | ({"jams": "analysis.jammed", "load": "c.force"} if analysis else {})
    return study(2, {"b": ball(2), "g": floor(2), "lid": lid}, contacts, 2, outputs, analysis=analysis)


@pytest.mark.parametrize(("motion", "error"), [("1.2 - t", 1e-9), ("0.2 - max(t - 1, 0)^2", 1e-4)])
def test_a_crush_is_a_jam(tippe, motion, error):
    tippe.run(press(motion), exits=3)
    assert statuses(tippe) == [JAMMED]
    r = tippe.run(press(motion, on_jam="stop"))
    assert r.jams == 1
    assert_allclose(r.ended, 1, atol=error)


def test_friction_locks_a_belt_under_a_steep_arm(tippe):
    arm = {"mass": 1, "inertia": 0.1, "position": [0.3, 0.4], "shapes": {"tip": {"type": "point", "at": [0.3, -0.4]}}}
    bodies = {"b": arm, "g": floor(2, prescribed={"x": "-t", "y": 0, "angle": 0}), "frame": {"fixed": True}}
    hinge = {"type": "revolute", "between": ["b", "frame"], "at": [0, 0.8]}
    parameters = {"mu": {"values": [0.74, 0.76]}}
    tippe.run(study(2, bodies, {"friction": "mu"}, 1, {"x": "b.x"}, parameters, joints={"hinge": hinge}), exits=3)
    assert statuses(tippe) == ["ok", JAMMED]


@pytest.mark.parametrize("ground", [floor(2), box(2, 2, 1, position=[0, -0.5])])
def test_slight_overlap_is_undone_and_deep_overlap_is_refused(tippe, ground):
    ground = {key: ground[key] for key in ("position", "shapes") if key in ground} | {"fixed": True}
    bodies = {"b": ball(2, position=[0, "0.1 - depth"]), "g": ground}
    outputs = {"y": {"initial": "b.y"}, "fastest": {"max": "abs(b.vy)"}, "load": {"max": "c.force"}}
    r = tippe.run(study(2, bodies, {"restitution": 1}, 1, outputs, {"depth": {"values": [1e-3, 0.01]}}), exits=3)
    assert statuses(tippe) == ["ok", "invalid_parameters"]
    assert_allclose([r.y[0], r.fastest[0], r.load[0]], [0.1, 0, G], atol=1e-9)


def test_forces_refuses_what_takes_an_impact(tippe):
    rod = {"mass": 1, "inertia": 1 / 12, "position": [0, "sin(1.1) / 2"], "angle": 1.1, "velocity": ["u", "v"]}
    rod["shapes"] = {"tip": {"type": "point", "at": [-0.5, 0]}}
    parameters = {"v": {"values": [0, -1]}, "u": {"values": [1, -1]}}
    scene = study(2, {"b": rod, "g": floor(2)}, {"friction": 3}, 0, {"load": "c.force"}, parameters)
    tippe.run(scene | {"analysis": {"type": "forces"}}, exits=3)
    assert statuses(tippe) == ["ok", *3 * ["invalid_parameters"]]
    text = " ".join(tippe.call("summary", "out.h5", exits=(0, 3)).stdout.split())
    assert "without a collision" in text and "is closing" in text


def test_a_step_is_refused(tippe):
    scene = study(2, {"b": ball(2), "g": floor(2)}, {}, 1, {"y": "b.y"}, analysis={"step": "1 ms"})
    assert "leave 'step' out" in tippe.call("check", tippe.study(scene), exits=2).stderr


def test_series_and_the_commands_that_run_rows_again(tippe):
    dropped = {"b": ball(2, position=[0, 0.6], velocity=[1, 0]), "g": floor(2)}
    parameters = {"e": {"values": [0.5, 0.6]}}
    scene = study(2, dropped, {"restitution": "e", "friction": 0.2}, 2, {"x": "b.x"}, parameters)
    r = tippe.run(scene | {"series": {"every": 0.05, "record": ["b.y", "c.force"]}}, "--dump-problems", "problems.h5")
    fall, t = np.sqrt(1 / G), 0.05 * np.arange(12)
    after = np.maximum(t - fall, 0)
    height = np.where(t < fall, 0.5 - G * t**2 / 2, 0.5 * G * fall * after - G * after**2 / 2)
    assert_allclose(r.b_y.reshape(2, -1)[0, :12], 0.1 + height, atol=1e-10)
    assert_allclose(r.c_force.reshape(2, -1)[:, [0, -1]], [[0, G], [0, G]])
    assert "tolerance" in tippe.call("verify", "out.h5").stdout
    tippe.call("solve", "problems.h5", "-o", "solved.h5")
    tippe.call("report", "out.h5", "-o", "report.html")
    tippe.call("replay", "out.h5", "--sample", 0, "-o", "replay.h5")
    replay = tippe.read("replay.h5")
    assert (np.diff(replay.time) > 0).all()
    assert getattr(replay, "b.x")[-1] == r.x.ravel()[0]


@pytest.mark.parametrize("seed", [2, 4, 11])
def test_a_row_does_not_depend_on_its_neighbours(tippe, seed):
    scene = random_scene(seed, samples=3, duration=0.5)
    few = tippe.run(scene, env={"TIPPE_ISA": "generic"})
    more = tippe.run(scene, "--samples", 34, "--threads", 1)
    for name in scene["outputs"]:
        assert getattr(few, name).tobytes() == getattr(more, name)[:3].tobytes(), name


@pytest.mark.parametrize("seed", [0, 1, 6, 14, 21, 22, 25, 32, 41, 42, 44, 51, 53])
def test_random_scenes_end_well_and_gain_no_energy(tippe, seed):
    r = tippe.run(random_scene(seed, samples=8, duration=0.8), "--threads", 1)
    assert (r.most <= r.before + 1e-7 * np.abs(r.before)).all()


def test_an_edge_that_grazes_a_corner_is_no_deep_contact(tippe):
    """In row 15, a corner passes a box's edge 19 mm below its face."""
    r = tippe.run(random_scene(77, samples=16, duration=0.66), "--threads", 1)
    assert (r.most <= r.before + 1e-7 * np.abs(r.before)).all()


def test_the_fourth_corner_of_a_face_comes_to_rest_with_the_other_three(tippe):
    """In row 25 it is all but open after a landing. Left so, it would carry nothing, and hold the steps down."""
    assert tippe.run(random_scene(1, samples=26, duration=0.5), "--threads", 1).steps[25] < 500


def test_no_step_of_a_long_chain_passes_through_a_touch(tippe):
    """In row 72, three points take turns in one impact, with flights that are far longer than their compressions."""
    r = tippe.run(random_scene(56, samples=73, duration=0.261), "--threads", 1)
    assert (r.most <= r.before + 1e-7 * np.abs(r.before)).all()


def test_a_hinged_body_stops_its_slip_with_its_approach(tippe):
    """Row 29 ends a rough plastic impact with a trace of both, and sliding on has no solution."""
    tippe.run(random_scene(87, samples=30, duration=0.175), "--threads", 1)


@pytest.mark.parametrize("seed", [102, 103, 108, 110, 120])
def test_nothing_sinks_into_steps_seams_or_a_shaking_tub(tippe, seed):
    r = tippe.run(rough_scene(seed, samples=4, duration=0.6), "--threads", 1)
    assert (r.deepest < 1e-8).all()
