"""Seeded random scenes keep their momentum and energy, and do not depend on the axes that describe them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

MASSES = {"a": 1.0, "b": 2.0, "c": 1.5}
INERTIAS = {"a": 0.02, "b": 0.05, "c": 0.03}


def history(r, body, names):
    return np.stack([getattr(r, f"{body}_{name}")[0] for name in names], axis=-1)


def random_scene(seed, dimensions, lossy, planar=False, frame=None):
    """Two eccentric balls that collide, a third on a joint, and springs between them; all turned by `frame`."""
    random = np.random.default_rng(seed)
    frame = frame or Rotation.identity()
    flat = np.array([1, 1, 0 if planar or dimensions == 2 else 1])

    def near(centre, spread):
        return (centre + random.uniform(-spread, spread, 3)) * flat

    def own(vector):
        return list(vector[:dimensions])

    def world(vector):
        return own(frame.apply(vector))

    bodies = {}
    for name, x, vx in (("a", -0.4, 3), ("b", 0.4, -2), ("c", 1.2, 0)):
        spin = random.uniform(-3, 3, 3) * [flat[2], flat[2], 1]
        shape = {"type": "circle" if dimensions == 2 else "sphere", "radius": 0.25, "at": own(near(0, 0.05))}
        body = {"mass": MASSES[name], "position": world(near([x, 0, 0], 0.05)), "shapes": {"s": shape}}
        body["velocity"] = world(near([vx, 0, 0], 0.3))
        if dimensions == 2:
            body |= {"inertia": INERTIAS[name], "spin": spin[2]}
        else:
            body |= {"inertia": list(INERTIAS[name] * np.array([0.7, 1.2, 1])), "spin": world(spin)}
            body["orientation"] = list(np.roll(frame.as_quat(), 1))
        bodies[name] = body
    joint = {"type": "revolute", "between": ["b", "c"], "at": world(near([0.8, 0, 0], 0.1))}
    axis = near(0, 0.5) * flat[2] + [0, 0, 1]
    if dimensions == 3:
        joint["axis"] = world(axis)
    bushing = {"at": world(near(0, 0.2)), "stiffness": [3, 5, 4][:dimensions], "damping": [lossy * 0.2] * dimensions}
    bushing["rotational_stiffness"] = 0.5 if dimensions == 2 else [0.3, 0.8, 0.5]
    spring = {"at": [own(near(0, 0.1)), own(near(0, 0.1))], "stiffness": 8, "damping": lossy * 0.3}
    twist = {"between": ["b", "c"]} if dimensions == 2 else {"joint": "j"}
    contact = {"stiffness": 1e5, "damping": lossy * 0.2, "friction": lossy * 0.4, "slip_velocity": 0.1}
    return {
        "dimensions": dimensions,
        "bodies": bodies,
        "joints": {"j": joint},
        "forces": {
            "spring": {"type": "spring", "between": ["a", "c"], **spring},
            "bushing": {"type": "bushing", "between": ["a", "b"], **bushing},
            "twist": {"type": "torsion-spring", "stiffness": 2, **twist},
        },
        "contacts": {"hit": {"between": ["a", "b"], **contact}},
    }


def signals(names):
    return [f"{body}.{name}" for body in MASSES for name in names]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("lossy", [0, 1])
@pytest.mark.parametrize("dimensions", [2, 3])
def test_momentum_is_kept_and_energy_is_never_gained(simulate, dimensions, lossy, seed):
    axes = "xyz"[:dimensions]
    speeds, turning = [f"v{axis}" for axis in axes], ["spin"] if dimensions == 2 else ["lx", "ly", "lz"]
    record = [*signals([*axes, *speeds, *turning]), "energy.total"]
    r = simulate(0.5, {"peak": {"max": "hit.force"}}, record=record, **random_scene(seed, dimensions, lossy))
    linear = angular = 0
    for body, mass in MASSES.items():
        x, v = (np.pad(history(r, body, names), ((0, 0), (0, 3 - dimensions))) for names in (axes, speeds))
        own = history(r, body, turning) * ([0, 0, INERTIAS[body]] if dimensions == 2 else 1)
        linear, angular = linear + mass * v, angular + mass * np.cross(x, v) + own
    assert r.peak > 10
    assert np.ptp(linear, axis=0).max() < 1e-9
    assert np.ptp(angular, axis=0).max() < 1e-7
    energy = r.energy_total[0]
    if lossy:
        assert np.diff(energy).max() < 0
    else:
        assert np.ptp(energy) < 1e-7 * energy[0]


@pytest.mark.parametrize("seed", range(2))
def test_a_planar_scene_moves_alike_in_two_dimensions_and_three(simulate, seed):
    shared = [*signals(["x", "y", "vx", "vy"]), "j.fx", "j.fy", "twist.torque", "bushing.fx", "energy.total"]
    flat = simulate(0.5, final=[*shared, "a.spin"], **random_scene(seed, 2, 1))
    solid = simulate(0.5, final=[*shared, "a.wz", "a.z"], **random_scene(seed, 3, 1, planar=True))
    for name in (signal.replace(".", "_") for signal in shared):
        assert_allclose(getattr(solid, name), getattr(flat, name), rtol=1e-6, atol=1e-7, err_msg=name)
    assert_allclose([solid.a_wz[0], solid.a_z[0]], [flat.a_spin[0], 0], atol=1e-6)


@pytest.mark.parametrize("seed", range(2))
def test_turning_a_scene_turns_its_result(simulate, seed):
    frame = Rotation.random(random_state=seed)
    vectors = [("a", "xyz"), ("c", ["wx", "wy", "wz"]), ("j", ["fx", "fy", "fz"]), ("bushing", ["tx", "ty", "tz"])]
    final = [f"{owner}.{name}" for owner, names in vectors for name in names]
    plain = simulate(0.5, final=final, gravity=[0, 0, -5], **random_scene(seed, 3, 1))
    turned = simulate(0.5, final=final, gravity=list(frame.apply([0, 0, -5])), **random_scene(seed, 3, 1, frame=frame))
    for owner, names in vectors:
        assert_allclose(history(turned, owner, names), frame.apply(history(plain, owner, names)), atol=2e-6)


@pytest.mark.parametrize(
    "inertia",
    [
        np.eye(3),
        np.diag([2, 2, 3]),
        np.diag([1, 3, 3]),
        np.diag([2, 3, 4]),
        [[3, 0.4, -0.2], [0.4, 4, 0.5], [-0.2, 0.5, 5]],
    ],
)
def test_a_body_under_a_torque_follows_its_angular_momentum(simulate, inertia):
    start, spin, torque = Rotation.from_rotvec([0.4, -1, 0.7]), np.array([1, 4, -2]), np.array([0.5, 0, -1])
    momentum = start.apply(inertia @ start.inv().apply(spin))

    def turning(t, flat):
        matrix = flat.reshape(3, 3)
        w = matrix @ np.linalg.solve(inertia, matrix.T @ (momentum + torque * t))
        return np.cross(w, matrix.T).T.ravel()

    body = {"mass": 1, "inertia": np.array(inertia).tolist(), "spin": spin.tolist()}
    r = simulate(
        3,
        final=["a.qx", "a.qy", "a.qz", "a.qw", "a.lx", "a.ly", "a.lz"],
        dimensions=3,
        bodies={"a": {**body, "orientation": list(np.roll(start.as_quat(), 1))}},
        forces={"m": {"type": "torque", "body": "a", "value": list(torque)}},
    )
    exact = solve_ivp(turning, (0, 3), start.as_matrix().ravel(), "DOP853", rtol=1e-11, atol=1e-12).y[:, -1]
    quaternion = history(r, "a", ["qx", "qy", "qz", "qw"])
    assert_allclose(np.linalg.norm(quaternion), 1, rtol=1e-15)
    assert_allclose(Rotation.from_quat(quaternion).as_matrix().ravel(), exact, atol=1e-7)
    assert_allclose(history(r, "a", ["lx", "ly", "lz"]), momentum + 3 * torque, atol=1e-7)
