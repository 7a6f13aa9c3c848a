"""Joint types, drives, couplings, limits and friction against closed forms, in each analysis."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation
from scipy.special import ellipj

G = 9.81
Run = Callable[..., Any]
Entry = dict[str, Any]
ANALYSES: dict[str, Entry] = {
    "penalty": {},
    "stewart-trinkle": {"type": "timestep", "step": 4e-4, "tolerance": 1e-8},
    "moreau": {"type": "timestep", "step": 4e-4, "scheme": "moreau", "tolerance": 1e-8},
    "rigid": {"type": "rigid"},
}
AXIS = np.array([1, 2, 2]) / 3


@pytest.fixture(params=list(ANALYSES))
def method(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture
def run(simulate: Run, method: str) -> Run:
    return lambda *args, **more: simulate(*args, analysis=ANALYSES[method], **more)


def near(method: str, found: Any, expected: Any, exact: float = 1e-7, stepped: float = 2e-3) -> None:
    error = exact if method in ("penalty", "rigid") else stepped
    assert_allclose(np.ravel(found), np.ravel(expected), rtol=error, atol=error)


def joint(kind: str, a: str, b: str, at: Any = None, **more: Any) -> Entry:
    place = {} if at is None else {"at": np.asarray(at, float).tolist()}
    return {"type": kind, "between": [a, b], **place, **{k: np.asarray(v).tolist() for k, v in more.items()}}


def rotor(inertia: float, *position: float, **more: Any) -> Entry:
    return {"mass": 1, "inertia": inertia, "position": list(position), **more}


def torque(body: str, value: Any) -> Entry:
    return {"type": "torque", "body": body, "value": np.asarray(value).tolist()}


def stop(method: str, restitution: float, stiffness: float = 1e9) -> Entry:
    if method == "penalty":
        return {"restitution": restitution, "stiffness": stiffness}
    return {} if method == "stewart-trinkle" else {"restitution": restitution}


def test_a_slider_in_space_carries_its_load_and_moment(run: Run, method: str) -> None:
    r = run(
        0.5,
        final=["j.position", "j.speed", "j.fx", "j.fy", "j.fz", "j.tx", "j.ty", "j.tz", "a.qw"],
        dimensions=3,
        gravity=[0, 0, -G],
        bodies={"a": {"mass": 2, "inertia": [0.1, 0.2, 0.25], "position": [0.3, 0, 0]}},
        joints={"j": joint("prismatic", "a", "ground", [0, 0, 0], axis=AXIS)},
    )
    along = -G * AXIS[2]
    force = 2 * (along * AXIS + [0, 0, G])
    near(method, [r.j_position, r.j_speed, r.a_qw], [along / 8, along / 2, 1])
    near(method, [r.j_fx, r.j_fy, r.j_fz, r.j_tx, r.j_ty, r.j_tz], [force, np.cross([0.3, 0, 0], force)])


@pytest.mark.parametrize("sense", [1, -1])
def test_a_rack_with_friction_on_a_free_chassis_in_space(run: Run, method: str, sense: int) -> None:
    """All centres are at the origin, and the rack's guide is 0.1 from there."""
    guide = joint("prismatic", *["rack", "chassis"][::sense], [0, 0.1, 0], axis=[1, 0, 0], friction=1)
    r = run(
        0.02,
        final=["pin.speed", "guide.tz"],
        dimensions=3,
        bodies={"rack": rotor(0.05, 0, 0, 0), "chassis": rotor(0.5, 0, 0, 0), "pinion": rotor(0.01, 0, 0, 0)},
        joints={
            "guide": guide,
            "pin": joint("revolute", "pinion", "chassis", [0, 0, 0], axis=[0, 0, 1]),
            "teeth": {"type": "coupling", "between": ["guide", "pin"], "ratio": sense * 0.1},
        },
        forces={"motor": torque("pinion", [0, 0, 3])},
    )
    relative, carried = np.linalg.solve([[2 / 3 * 0.1**2 + 0.01, 0.01], [0.01, 0.56]], [3 - 0.1, 3])
    assert_allclose(r.pin_speed, 0.02 * relative, rtol=1e-3)
    assert_allclose(sense * r.guide_tz, 0.05 * carried + 0.1 * 2 / 3 * 0.1 * relative, rtol=5e-3)


def test_a_sleeve_counts_its_turns_as_it_slides(run: Run, method: str) -> None:
    r = run(
        1,
        final=["j.angle", "j.position", "j.speed"],
        dimensions=3,
        gravity=[0, 0, -G],
        bodies={"a": rotor(0.1, 0, 0, 0)},
        joints={"j": joint("cylindrical", "a", "ground", [0, 0, 0], axis=AXIS)},
        forces={"m": torque("a", [0, 0, 9])},
    )
    near(method, [r.j_angle, r.j_position, r.j_speed], [30, -G / 3, 60])


def test_a_universal_joint_keeps_cardans_law(run: Run, method: str) -> None:
    c, s = np.cos(0.5), np.sin(0.5)
    r = run(
        0.4,
        final=["out.angle"],
        dimensions=3,
        bodies={"a": rotor(0.01, -0.1, 0, 0), "b": rotor(0.01, 0.1 * c, 0.1 * s, 0)},
        joints={
            "motor": joint("revolute", "a", "ground", [0, 0, 0], axis=[1, 0, 0], drive="10 * t"),
            "cross": joint("universal", "a", "b", [0, 0, 0], axes=[[0, 0, 1], [-s, c, 0]]),
            "out": joint("cylindrical", "b", "ground", [0, 0, 0], axis=[c, s, 0]),
        },
    )
    near(method, r.out_angle, np.pi + np.arctan(np.tan(4) * c), stepped=1e-6)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_welded_halves_on_a_rod_swing_as_a_point(run: Run, method: str, dimensions: int) -> None:
    def at(x: float, y: float) -> list[float]:
        return [x, y, 0][:dimensions]

    r = run(
        0.7,
        {"x": {"final": "(a.x + b.x) / 2"}, "y": {"final": "(a.y + b.y) / 2"}},
        final=["string.force"],
        dimensions=dimensions,
        gravity=at(0, -G),
        bodies={"a": rotor(0.01, *at(0.9, 0.1)), "b": rotor(0.02, *at(1.1, -0.1))},
        joints={"seam": joint("weld", "a", "b"), "string": joint("rod", "a", "ground", [at(1, 0), at(0, 0)])},
    )
    _, cn, dn, _ = ellipj(np.sqrt(G) * 0.7, 0.5)
    angle = 2 * np.arcsin(np.sqrt(0.5) * cn / dn)
    near(method, [r.x, r.y, r.string_force], [np.sin(angle), -np.cos(angle), 6 * G * np.cos(angle)])


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_motor_between_free_bodies_keeps_their_momentum(run: Run, method: str, dimensions: int) -> None:
    origin, axis = [0] * dimensions, {"axis": AXIS} if dimensions == 3 else {}
    r = run(
        1,
        final=["j.angle", "j.effort", "energy.kinetic"],
        dimensions=dimensions,
        bodies={"a": rotor(0.1, *origin), "b": rotor(0.3, *origin)},
        joints={"j": joint("revolute", "a", "b", origin, drive="8 * t^2", **axis)},
    )
    near(method, [r.j_angle, r.j_effort, r.energy_kinetic], [8, 0.075 * 16, 0.075 * 128])


def test_a_driven_parallelogram_passes_its_flat_pose(run: Run, method: str) -> None:
    """Both cranks carry the same load, so the motor does the work of gravity alone."""
    r = run(
        1,
        final=["far.angle", "motor.effort"],
        gravity=[0, -G],
        bodies={"a": rotor(0.1, 0, 0.5), "b": rotor(0.1, 2, 0.5), "bar": rotor(0.3, 1, 1)},
        joints={
            "motor": joint("revolute", "a", "ground", [0, 0], drive="2.5 * t"),
            "far": joint("revolute", "b", "ground", [2, 0]),
            "left": joint("revolute", "bar", "a", [0, 1]),
            "right": joint("revolute", "bar", "b", [2, 1]),
        },
    )
    near(method, [r.far_angle, r.motor_effort], [2.5, -2 * G * np.sin(2.5)], exact=1e-6)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_planetary_train_has_its_reduced_inertia(run: Run, method: str, dimensions: int) -> None:
    """A planet of half the radius rolls round a fixed sun, and so spins three times as fast as its carrier."""
    more = [0] * (dimensions - 2)
    axis = {"axis": [0, 0, 1]} if more else {}
    r = run(
        1,
        final=["arm.speed", "pin.speed", "mesh.effort"],
        dimensions=dimensions,
        bodies={
            "sun": rotor(0.5, 0, 0, *more),
            "carrier": rotor(0.2, 0, 0, *more),
            "planet": rotor(0.01, 0.3, 0, *more),
        },
        joints={
            "mesh": {"type": "coupling", "between": ["pin", "hub"], "ratio": -2},
            "arm": joint("revolute", "carrier", "ground", [0, 0, *more], **axis),
            "hub": joint("revolute", "sun", "carrier", [0, 0, *more], **axis),
            "pin": joint("revolute", "planet", "carrier", [0.3, 0, *more], **axis),
            "lock": joint("weld", "sun", "ground"),
        },
        forces={"m": torque("carrier", [0, 0, 1] if more else 1)},
    )
    speed = 1 / (0.2 + 0.09 + 9 * 0.01)
    near(method, [r.arm_speed, r.pin_speed, r.mesh_effort], [speed, 2 * speed, 0.03 * speed])


RACK: Entry = {
    "gravity": [0, -G],
    "bodies": {"rack": rotor(0.1, 0.1, 0), "pinion": rotor(0.02, 0, 0)},
    "joints": {
        "guide": joint("prismatic", "rack", "ground", [0.1, 0], axis=[0, 1]),
        "shaft": joint("revolute", "pinion", "ground", [0, 0]),
        "mesh": {"type": "coupling", "between": ["guide", "shaft"], "ratio": "100 mm/rad"},
    },
}


def test_a_falling_rack_turns_its_pinion(run: Run, method: str) -> None:
    r = run(1, final=["guide.speed", "shaft.angle", "mesh.effort"], **RACK)
    near(method, [r.guide_speed, r.shaft_angle, r.mesh_effort], [-G / 3, -G / 0.6, 2 * G / 3])


def test_two_slides_among_four_free_bodies_are_coupled_in_space(run: Run, method: str) -> None:
    """A push across the first slide's offset turns its pair, which loads the coupling. No energy is lost."""
    places = {"a": [0, 0.2, 0], "b": [0, 0, 0], "c": [1, 0, 0.3], "d": [1, 0, 0]}
    r = run(
        0.5,
        final=["j.position", "k.position", "energy.kinetic", "a.x", "a.vx", "b.vx"],
        dimensions=3,
        bodies={name: rotor(0.1, *place) for name, place in places.items()},
        joints={
            "j": joint("prismatic", "a", "b", [0, 0.1, 0], axis=[1, 0, 0]),
            "k": joint("prismatic", "c", "d", [1, 0, 0], axis=[0, 1, 0]),
            "cable": {"type": "coupling", "between": ["j", "k"], "ratio": 2},
        },
        forces={"push": {"type": "force", "body": "a", "value": [1, 0, 0]}},
    )
    near(method, [r.j_position, r.energy_kinetic, r.a_vx + r.b_vx], [2 * r.k_position, r.a_x, 0.5 + 0 * r.a_x])
    assert r.j_position > 0.05


def test_backlash_is_crossed_freely_and_then_carries_the_load(run: Run, method: str) -> None:
    mesh = {**RACK["joints"]["mesh"], "backlash": 0.02, **stop(method, 0.3, 1e10)}
    r = run(
        0.5,
        {"touch": {"first": "shaft.speed < -1e-3"}, "play": {"final": "guide.position - 0.1 * shaft.angle"}},
        final=["guide.speed", "mesh.effort"],
        **{**RACK, "joints": {**RACK["joints"], "mesh": mesh}},
    )
    near(method, [r.touch, r.play, r.guide_speed, r.mesh_effort], [(0.02 / G) ** 0.5, -0.01, -G / 6, 2 * G / 3], 1e-5)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_lid_rebounds_from_its_stop_and_rests_on_it(run: Run, method: str, dimensions: int) -> None:
    more = [0] * (dimensions - 2)
    limits = {"min": "-30 deg", "max": "90 deg", **stop(method, 0.5)}
    r = run(
        1.5,
        {
            "rebound": {"max": "j.speed"},
            "end": {"final": "j.angle <= -30 deg"},
            "held": {"final": "j.tz" if more else "j.torque"},
        },
        final=["j.angle"],
        dimensions=dimensions,
        gravity=[0, -G, *more],
        bodies={"lid": rotor(0.4**2 / 12, 0.2, 0, *more)},
        joints={
            "j": joint(
                "revolute", "lid", "ground", [0, 0, *more], limits=limits, **({"axis": [0, 0, 1]} if more else {})
            )
        },
    )
    near(method, [r.j_angle, r.held], [-np.pi / 6, 0.2 * G * np.cos(np.pi / 6)], 1e-5)
    assert r.end == 1
    near(method, r.rebound, limits.get("restitution", 0) * np.sqrt(3 * G * 0.5 / 0.4), 1e-3)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_friction_holds_a_load_below_its_limit_and_slips_above(run: Run, method: str, dimensions: int) -> None:
    origin, axis = [0] * dimensions, {"axis": AXIS} if dimensions == 3 else {}
    r = run(
        1,
        final=["j.angle", "j.speed"],
        parameters={"most": {"values": [0, 0.3, 0.9, 100]}},
        dimensions=dimensions,
        bodies={"a": rotor(0.1, *origin), "b": rotor(0.3, *origin)},
        joints={"j": joint("revolute", "a", "b", origin, friction="most", **axis)},
        forces={"m": torque("a", AXIS if axis else 1)},
    )
    gain = np.maximum(10 - r.most / 0.075, 0)
    near(method, [r.j_angle, r.j_speed], [gain / 2, gain], 2e-3 if method == "penalty" else 1e-7)
    assert_allclose([r.j_angle[2:], r.j_speed[2:]], 0, atol=3e-6 if method == "penalty" else 1e-8)
    assert method == "penalty" or not r.j_speed[2:].any()


def test_friction_stops_a_slider_and_keeps_it_on_a_turning_arm(run: Run, method: str) -> None:
    r = run(
        2,
        {"early": {"final": "j.position", "to": 1}},
        final=["j.position", "j.force"],
        bodies={"arm": {"prescribed": {"x": 0, "y": 0, "angle": "t"}}, "a": rotor(0.1, 1, 0, velocity=[2, 1], spin=1)},
        joints={"j": joint("prismatic", "a", "arm", [1, 0], axis=[1, 0], friction=5)},
    )
    radius = 5 - np.sqrt(12)  # r'^2 - (r - 5)^2 is constant
    near(method, [r.j_position, r.j_force], [radius - 1, radius], 1e-5)
    assert_allclose(r.j_position, r.early, atol=1e-7)


@pytest.mark.parametrize(("friction", "effort"), [(0, 0.3), (0.2, 0.5)])
def test_forces_gives_a_drives_effort_through_gears(tippe: Any, friction: float, effort: float) -> None:
    model = {
        "dimensions": 2,
        "bodies": {"ground": {"fixed": True}, "a": rotor(0.1, 0, 0), "b": rotor(0.8, 1, 0), "c": rotor(0.1, 3, 0)},
        "gravity": [0, -G],
        "joints": {
            "fast": joint("revolute", "a", "ground", [0, 0], drive="t + t^2 / 2", friction=friction),
            "slow": joint("revolute", "b", "ground", [1, 0]),
            "mesh": {"type": "coupling", "between": ["slow", "fast"], "ratio": -0.5},
            "lid": joint("revolute", "c", "ground", [2, 0], limits={"min": 0}),
        },
    }
    outputs = {"effort": {"final": "fast.effort"}, "held": {"final": "lid.torque"}}
    r = tippe.run({"tippe": 1, "model": model, "analysis": {"type": "forces"}, "outputs": outputs})
    assert_allclose([r.effort[0], r.held[0]], [effort, G], rtol=1e-8)


def test_a_force_may_read_a_joint(run: Run, method: str) -> None:
    r = run(
        1,
        final=["j.angle"],
        dimensions=3,
        bodies={
            "a": rotor(
                1, 0, 0, 0, spin=[0, 0, 40], orientation=np.roll(Rotation.from_rotvec(AXIS).as_quat(), 1).tolist()
            )
        },
        joints={"j": joint("revolute", "a", "ground", [0, 0, 0], axis=[0, 0, 1])},
        forces={"m": torque("a", ["0", "0", "-5 * j.angle - 2 * j.speed"])},
    )
    near(method, r.j_angle, 20 * np.exp(-1) * np.sin(2))


def test_a_ring_of_gears_that_disagree_is_jammed(simulate: Run) -> None:
    r = simulate(
        1,
        final=["z.angle"],
        exits=3,
        parameters={"last": {"values": [0.25, 0.3]}},
        bodies={name: rotor(0.1, k, 0) for k, name in enumerate("abc")},
        joints={
            "x": joint("revolute", "a", "ground", [0, 0], drive="t"),
            "y": joint("revolute", "b", "ground", [1, 0]),
            "z": joint("revolute", "c", "ground", [2, 0]),
            "xy": {"type": "coupling", "between": ["y", "x"], "ratio": 2},
            "yz": {"type": "coupling", "between": ["z", "y"], "ratio": 2},
            "zx": {"type": "coupling", "between": ["x", "z"], "ratio": "last"},
        },
    )
    assert_allclose(r.z_angle, [4, np.nan], rtol=1e-9)


def hinge(**more: Any) -> Entry:
    return joint("revolute", "a", "ground", [0, 0, 0], axis=[0, 0, 1], **more)


def coupling(other: str, **more: Any) -> Entry:
    return {"type": "coupling", "between": ["k", other], "ratio": 2, **more}


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (hinge(drive="cos(t)"), "drive must be 0 at t = 0"),
        (hinge(drive="a.x"), "only t and parameters"),
        (hinge(friction=-1), "friction"),
        (hinge(friction="2 N"), "friction"),
        (hinge(limits={}), "needs a 'min' or a 'max'"),
        (hinge(limits={"min": 0.1}), "must not be above 0"),
        (hinge(limits={"min": 0, "max": 0}), "below max"),
        (hinge(limits={"max": "3 mm"}), "max"),
        (hinge(limits={"max": 1, "restitution": 0.5}), "needs a 'stiffness'"),
        (joint("ball", "a", "ground", [0, 0, 0], drive="t"), "unknown key 'drive'"),
        (joint("universal", "a", "ground", [0, 0, 0], axes=[[1, 0, 0], [1, 1, 0]]), "right angles"),
        (joint("universal", "a", "ground", [0, 0, 0], axes=[1, 0, 0]), "a direction on each body"),
        (joint("rod", "a", "ground"), "must be apart"),
        (coupling("k"), "twice"),
        (coupling("a"), "name a joint"),
        (coupling("j"), "no angle or position"),
        (coupling("l", ratio=0), "must not be 0"),
        (coupling("l", backlash=0.1, stiffness=1), "needs a 'restitution'"),
    ],
)
def test_a_bad_joint_is_refused_with_its_cause(simulate: Run, bad: Entry, words: str) -> None:
    joints = {"j": bad, "k": hinge(), "l": hinge()}
    said = simulate(1, exits=2, dimensions=3, bodies={"a": rotor(1, 0, 0, 0)}, joints=joints).stderr
    assert words in said
