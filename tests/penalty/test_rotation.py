"""Rotation in space: bodies that are followed by an axis, and quaternions that only a series or a replay reads."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scenes import penalty
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

MASS, RADIUS, OFFSET, STIFFNESS, DAMPING, FRICTION, SLIP = 6e-3, 15e-3, 3e-3, 1.6e7, 7.5, 0.3, 0.01
INERTIA, WEIGHT, SPIN, DURATION = (8e-7, 8e-7, 7e-7), MASS * 9.81, np.array([3.0, -5.0, 180.0]), 0.03
SINKING = (WEIGHT / STIFFNESS) ** (2 / 3)
PARTS = ("qx", "qy", "qz", "qw")


def upright(axis):
    """The orientation in which that axis of the body leans 0.3 rad from the vertical."""
    to_z = Rotation.from_matrix(np.roll(np.eye(3), 2 - axis, axis=0))
    return Rotation.from_rotvec([0.3, 0, 0]) * to_z


def start_height():
    return RADIUS - OFFSET * np.cos(0.3) - SINKING


def top(inertia, axis, record, frame=None, **analysis):
    frame = frame or Rotation.identity()
    body = {
        "mass": MASS,
        "inertia": list(inertia),
        "position": list(frame.apply([0, 0, start_height()])),
        "orientation": list(np.roll((frame * upright(axis)).as_quat(), 1)),
        "spin": list(frame.apply(SPIN)),
        "shapes": {"ball": {"type": "sphere", "radius": RADIUS, "at": list(OFFSET * np.eye(3)[axis])}},
    }
    table = {"fixed": True, "shapes": {"face": {"type": "plane", "normal": list(frame.apply([0, 0, 1]))}}}
    law = {"stiffness": STIFFNESS, "damping": DAMPING, "friction": FRICTION, "slip_velocity": SLIP}
    model = {
        "dimensions": 3,
        "gravity": list(frame.apply([0, 0, -9.81])),
        "bodies": {"top": body, "table": table},
        "contacts": {"touch": {"between": ["top", "table"], **law}},
    }
    series = {"every": DURATION / 10, "record": record}
    return penalty(model, {"height": {"final": "top.z"}}, series=series, duration=DURATION, **analysis)


@cache
def top_by_scipy(inertia, axis):
    """Euler's equations in the body's axes, with the whole rotation matrix. Gives the forces and the orientations."""
    inertia = np.array(inertia)

    def load(y):
        turn, spin = y[4:13].reshape(3, 3), y[13:]
        depth = RADIUS - y[0] - OFFSET * turn[2, axis]
        arm = OFFSET * turn[:, axis] - [0, 0, RADIUS - depth / 2]
        velocity = y[1:4] + np.cross(turn @ spin, arm)
        normal, slip = STIFFNESS * max(depth, 0) ** 1.5 * max(1 - DAMPING * velocity[2], 0), np.hypot(*velocity[:2])
        return arm, normal * np.r_[-FRICTION * np.tanh(slip / SLIP) * velocity[:2] / slip, 1]

    def rates(_, y):
        turn, spin = y[4:13].reshape(3, 3), y[13:]
        arm, force = load(y)
        alpha = (turn.T @ np.cross(arm, force) - np.cross(spin, inertia * spin)) / inertia
        return np.r_[y[3], force / MASS - [0, 0, 9.81], np.cross(turn, spin).ravel(), alpha]

    start = np.r_[start_height(), 0, 0, 0, upright(axis).as_matrix().ravel(), upright(axis).inv().apply(SPIN)]
    times = np.linspace(0, DURATION, 11)
    states = solve_ivp(rates, (0, DURATION), start, "DOP853", times, rtol=1e-13, atol=1e-14).y.T
    return [load(y)[1][2] for y in states], Rotation.from_matrix(states[:, 4:13].reshape(-1, 3, 3))


@pytest.mark.parametrize(("inertia", "axis"), [(INERTIA, 2), (INERTIA[::-1], 0), ((8e-7, 7e-7, 9e-7), 1)])
def test_a_top_presses_and_turns_as_eulers_equations_say(tippe, inertia, axis):
    force, turn = top_by_scipy(inertia, axis)
    for integrator in ("explicit", "implicit"):
        for frame in (Rotation.identity(), Rotation.from_rotvec([0.4, -1.1, 0.7])):
            r = tippe.run(top(inertia, axis, {"force": "touch.force"}, frame, integrator=integrator))
            assert_allclose(r.force[0], force, rtol=0, atol=2e-6 * WEIGHT)
            r = tippe.run(top(inertia, axis, {part: f"top.{part}" for part in PARTS}, frame, integrator=integrator))
            found = Rotation.from_quat(np.stack([getattr(r, part)[0] for part in PARTS], axis=-1))
            assert (found * (frame * turn).inv()).magnitude().max() < 1e-7


@pytest.mark.parametrize("integrator", ["auto", "explicit", "implicit"])
def test_recording_the_orientation_changes_no_output(tippe, integrator):
    plain, recorded = (
        tippe.run(top(INERTIA, 2, {"seen": signal}, integrator=integrator)) for signal in ("touch.force", "top.qw")
    )
    assert np.ptp(recorded.seen) > 1
    assert_array_equal([plain.height, plain.steps], [recorded.height, recorded.steps])


def test_a_rising_top_takes_few_steps_for_each_period_of_its_contact(tippe):
    r = tippe.run(tippe.root / "bench" / "mechanisms" / "tippe-top.yaml", "--samples", 4)
    periods = 2 * np.sqrt(1.5 * 9.81 / SINKING) / (2 * np.pi)
    assert r.steps.max() < 12 * periods


def replayed(tippe):
    assert "bit for bit" in tippe.call("replay", "out.h5", "--sample", 0, "-o", "one.h5", "--force").stderr
    r = tippe.read("one.h5")
    return r.time, Rotation.from_quat(np.stack([getattr(r, f"top.{part}") for part in PARTS], axis=-1))


@pytest.mark.parametrize("integrator", ["auto", "explicit", "implicit"])
def test_a_replay_adds_the_orientation_that_its_run_left_out(tippe, integrator):
    tippe.run(top(INERTIA, 2, {"force": "touch.force"}, integrator=integrator))
    assert (replayed(tippe)[1][-1] * top_by_scipy(INERTIA, 2)[1][-1].inv()).magnitude() < 1e-7


def spinner(outputs, torque=None, **more):
    model = {"dimensions": 3, "bodies": {"top": {"mass": 1, "inertia": [1, 1, 1], "spin": [0, 0, 1]}}}
    if torque:
        model["forces"] = {"drive": {"type": "torque", "body": "top", "value": torque}}
    return penalty(model, outputs, **{"duration": 4, **more})


@pytest.mark.parametrize("integrator", ["explicit", "implicit"])
def test_a_replay_follows_a_spin_that_error_control_finds_trivial(tippe, integrator):
    tippe.run(spinner({"spin": {"final": "top.wx"}}, [3, 0, -0.25], integrator=integrator))

    def rates(t, turn):
        return np.cross([3 * t, 0, 1 - t / 4], turn.reshape(3, 3).T).T.ravel()

    time, found = replayed(tippe)
    exact = solve_ivp(rates, (0, 4), np.eye(3).ravel(), "DOP853", time, rtol=1e-12, atol=1e-12).y.T
    assert_allclose(found.as_matrix().reshape(-1, 9), exact, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("output", "more", "exact"),
    [
        ({"final": "top.qz"}, {}, np.sin(2)),
        ({"initial": "top.qz", "from": 1}, {}, np.sin(0.5)),
        ({"max": "top.qz"}, {}, 1),
        ({"integral": "top.qw"}, {}, 2 * np.sin(2)),
        ({"first": "top.qw < 0"}, {}, np.pi),
        ({"final": "t"}, {"stop": "top.qw < 0"}, np.pi),
        ({"final": "top.wz"}, {"torque": [0, 0, "if(top.qw < 0, 1, 0)"]}, 5 - np.pi),
    ],
)
def test_a_quaternion_is_followed_for_whatever_reads_it(tippe, output, more, exact):
    assert_allclose(tippe.run(spinner({"value": output}, **more)).value, exact, rtol=0, atol=1e-7)


@pytest.mark.parametrize("limit", [1e-9, 0.09, 0.11, 1.5, 3.0, 3.1])
def test_a_tilt_passes_each_limit_on_time(tippe, limit):
    outputs = {
        "over": {"first": f"top.tilt > {limit}"},
        "reached": {"first": f"{limit} <= top.tilt"},
        "below": {"duration": f"top.tilt < {limit}"},
        "never": {"count": "top.tilt > 4"},
    }
    study = spinner(outputs, duration=3.14, tolerance=1e-10)
    study["model"]["bodies"]["top"]["spin"] = [0.6, 0.8, 0]
    r = tippe.run(study)
    assert_allclose([r.over[0], r.reached[0], r.below[0]], limit, rtol=1e-5 if limit < 1e-3 else 1e-8)
    assert r.never[0] == 0
