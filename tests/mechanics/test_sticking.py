"""Friction that sticks: Mindlin's spring in series with Coulomb's slider."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

G, R = 9.81, 0.01
KAPPA = 2 * (1 - 0.3) / (2 - 0.3)
HERTZ_TIME = 2.9432751843  # in units of the greatest depth over the speed
ANGLES = np.array([0.1, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 7])


def on_floor(dimensions, body, shape=None, floor=None, **contact):
    shape = shape or {"type": "circle" if dimensions == 2 else "sphere", "radius": R}
    flat = {"type": "line", "normal": [0, 1]} if dimensions == 2 else {"type": "plane", "normal": [0, 0, 1]}
    return {
        "dimensions": dimensions,
        "bodies": {
            "b": {**body, "shapes": {"s": shape}},
            "floor": {**(floor or {"fixed": True}), "shapes": {"s": flat}},
        },
        "contacts": {"c": {"between": ["b", "floor"], **contact}},
    }


def test_a_stuck_ball_has_mindlins_stiffness_up_to_the_limit(simulate):
    materials = {"steel": {"young": 207e9, "poisson": 0.3}, "nylon": {"young": 3e9, "poisson": 0.42}}
    depth, mu = 1e-5, 0.4
    model = on_floor(2, {"prescribed": {"x": "u * t", "y": R - depth, "angle": 0}}, damping=0, friction=mu)
    model["bodies"]["b"]["shapes"]["s"]["material"] = "steel"
    model["bodies"]["floor"]["shapes"]["s"]["material"] = "nylon"
    r = simulate(
        1,
        final=["c.fx", "c.friction", "c.slip", "energy.potential"],
        parameters={"u": {"values": [1e-7, -2e-6, 1e-5, -1e-2]}},
        materials=materials,
        **model,
    )
    young, nu = np.array([[m["young"], m["poisson"]] for m in materials.values()]).T
    radius = np.sqrt(R * depth)
    normal = 4 / 3 * radius * depth / np.sum((1 - nu**2) / young)
    stiffness = 8 * radius / np.sum((2 - nu) * 2 * (1 + nu) / young)
    force = np.clip(stiffness * r.u, -mu * normal, mu * normal)
    assert_allclose([-r.c_fx, r.c_friction], [force, abs(force)], rtol=1e-8)
    assert_allclose(r.energy_potential, 0.4 * normal * depth + force**2 / (2 * stiffness), rtol=1e-8)
    assert_allclose(r.c_slip, [0, 0, 1e-5, 1e-2], rtol=1e-12)


@pytest.mark.parametrize("exponent", [1, 1.5, 2.2])
def test_a_given_stiffness_sets_the_springs_and_a_reversal_unloads_it(simulate, exponent):
    """Out to 1 mm, which slides, and back by less than twice the spring's reach."""
    body = {"prescribed": {"x": "1e-3 * sin(t)", "y": R - 1e-4, "angle": 0}}
    model = on_floor(2, body, stiffness=1e6, exponent=exponent, damping=0, friction="mu")
    r = simulate(np.pi / 2 + 0.2, final=["c.fx", "c.slip"], parameters={"mu": {"values": [0.5, 0]}}, **model)
    stiffness = KAPPA * exponent * 1e6 * 1e-4 ** (exponent - 1)
    assert_allclose(r.c_fx, [stiffness * 1e-3 * (1 - np.cos(0.2)) - 0.5 * 1e6 * 1e-4**exponent, 0], rtol=1e-6)
    assert_allclose(r.c_slip, [0, 1e-3 * np.sin(0.2)], rtol=1e-9)


def rebound_angles(friction_law, steps):
    """Maw, Barber and Fawcett's psi = kappa v_t / (mu v_n) after a solid sphere's elastic impact, from those before.

    Mass, normal speed, greatest depth and mu are 1. `friction_law` takes a step's slip and the depth after it."""
    dt, depth, sinking, slip = HERTZ_TIME / steps, 0.0, 1.0, ANGLES / KAPPA
    for _ in range(steps - 1):
        depth += sinking * dt
        sinking -= 1.25 * depth**1.5 * dt
        slip = slip - 3.5 * friction_law(slip * dt, depth) * dt
    return KAPPA * slip


def partial_slip(annuli=300):
    """The patch's shear as a sum of rigid punches of every radius, each of which sticks or slips: their theory."""
    radii, shifts = (np.arange(annuli) + 0.5) / annuli, np.zeros((len(ANGLES), annuli))

    def friction(slip, depth):
        limits = np.maximum(depth - radii**2, 0) / KAPPA
        np.clip(shifts + slip[:, None], -limits, limits, out=shifts)
        return KAPPA * 1.875 * shifts.mean(axis=1)

    return friction


def one_spring():
    """Its energy is z^2 / 2, and its force z sqrt(k)."""
    z = np.zeros(len(ANGLES))

    def friction(slip, depth):
        root = np.sqrt(KAPPA * 1.875 * np.sqrt(depth))
        np.clip(z + root * slip, -1.25 * depth**1.5 / root, 1.25 * depth**1.5 / root, out=z)
        return root * z

    return friction


def oblique(simulate, dimensions, stiffness, restitution=1, heading=0.0, tolerance=1e-8):
    mu, along = 0.2, [np.cos(heading), np.sin(heading)][: dimensions - 1]
    ball = {
        "mass": 0.03,
        "inertia": 0.4 * 0.03 * R**2,
        "position": [0] * (dimensions - 1) + [R + 1e-6],
        "velocity": [f"psi * {mu / KAPPA * x}" for x in along] + [-1],
    }
    slip = f"b.vx + {R} * b.spin" if dimensions == 2 else f"(b.vx - {R} * b.wy) / {along[0]}"
    r = simulate(
        10 / stiffness**0.4,
        {"after": {"final": f"({slip}) * {KAPPA / mu}"}, "rebound": {"final": "b.vy" if dimensions == 2 else "b.vz"}},
        parameters={"psi": {"values": ANGLES.tolist()}},
        analysis={"tolerance": tolerance},
        **on_floor(dimensions, ball, stiffness=stiffness, friction=mu, restitution=restitution),
    )
    assert_allclose(r.rebound, restitution, rtol=max(30 * tolerance, 1e-8))
    return r.after


def test_oblique_impacts_follow_maw_barber_and_fawcett(simulate):
    """One spring has no annulus of slip, so it loses less than the theory does until the whole impact slides."""
    after, theory = oblique(simulate, 2, 1e14), rebound_angles(partial_slip(), 2000)
    assert_allclose(after, rebound_angles(one_spring(), 20000), atol=2e-3)
    assert_allclose(after, theory, atol=0.5)
    assert_allclose(after[ANGLES >= 3.5], theory[ANGLES >= 3.5], atol=0.22)
    assert_allclose(after[ANGLES >= 5], ANGLES[ANGLES >= 5] - 7 * KAPPA, atol=2e-4)
    assert ANGLES[after.argmin()] in (3.5, 4)
    assert ANGLES[theory.argmin()] in (3.5, 4)


@pytest.mark.parametrize("restitution", [1, 0.5])
def test_oblique_impacts_converge_and_are_the_same_in_space(simulate, restitution):
    exact = oblique(simulate, 2, 1e10, restitution, tolerance=1e-11)
    per_speed = 3.5 * KAPPA / 0.2  # psi, for each m/s of the centre
    for tolerance in 1e-5, 1e-8:
        assert_allclose(oblique(simulate, 2, 1e10, restitution, 0, tolerance), exact, atol=10 * tolerance * per_speed)
        assert_allclose(oblique(simulate, 3, 1e10, restitution, 2, tolerance), exact, atol=10 * tolerance * per_speed)


def uniform(low, high):
    return {"distribution": "uniform", "min": low, "max": high}


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("kind", ["lobes", "box"])
@pytest.mark.parametrize("loss", [{"restitution": 1}, {"restitution": "e"}, {"damping": "e", "exponent": 1.2}])
def test_a_tumbling_body_never_gains_energy(tippe, dimensions, kind, loss):
    spatial = dimensions == 3
    body = {
        "mass": 1,
        "inertia": [0.002, 0.003, 0.004] if spatial else 0.003,
        "position": [0, 0, 0.09][-dimensions:],
        "velocity": ["u0", "u1", "u2"][:dimensions],
        "spin": ["20 * u3", "20 * u4", "20 * u5"] if spatial else "20 * u3",
    }
    box = {"type": "box", "size": [0.1, 0.08, 0.06][:dimensions]}
    model = on_floor(dimensions, body, box, stiffness=1e6, friction="mu", **loss)
    if kind == "lobes":
        lobe = {"type": "sphere" if spatial else "circle", "radius": 0.04}
        model["bodies"]["b"]["shapes"] = {
            f"s{i}": {**lobe, "at": [x, 0.01, x][:dimensions]} for i, x in enumerate([-0.03, 0.02])
        }
    study = {
        "tippe": 1,
        "parameters": {
            "mu": {"distribution": "loguniform", "min": 0.03, "max": 3},
            "e": uniform(0.1, 0.95),
            **{f"u{i}": uniform(-1, 1) for i in range(6)},
        },
        "sampling": {"samples": 16, "seed": 3},
        "model": {**model, "gravity": [0, 0, -G][-dimensions:]},
        "analysis": {"type": "penalty", "duration": 0.4, "tolerance": 1e-8},
        "outputs": {"excess": {"max": "c.friction - mu * c.force"}, "load": {"max": "c.force"}},
        "series": {"every": 2e-4, "record": ["energy.total"]},
    }
    r = tippe.run(study)
    energy = r.energy_total / r.energy_total[:, :1]
    assert (energy - np.minimum.accumulate(energy, axis=1)).max() < 1e-6
    assert (energy[:, -1] < 0.999).mean() > 0.8
    assert (r.excess <= 1e-6 * r.load).all()


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_ball_that_rolls_and_rings_in_a_bowl_keeps_its_energy(simulate, dimensions):
    """The depth swings by a third, and the normal turns right round."""
    spatial = dimensions == 3
    ball = {"mass": 1, "inertia": 4e-5, "position": [0, 0, -0.02 - 2e-4][-dimensions:]}
    ball |= {"velocity": [2, 0.02, 0] if spatial else [2, 0], "spin": [0, 200, 50] if spatial else -200}
    model = on_floor(dimensions, ball, stiffness=6e7, damping=0, friction=2)
    model["bodies"]["floor"]["shapes"]["s"] = {"type": "socket" if spatial else "ring", "radius": 0.03}
    outputs = {"low": {"min": "energy.total"}, "high": {"max": "energy.total"}, "grip": {"max": "c.friction"}}
    r = simulate(0.07, {**outputs, "slip": {"max": "c.slip"}}, **model)
    assert r.slip == 0
    assert r.grip > 10
    assert_allclose(r.low, r.high, rtol=1e-8)


@pytest.mark.parametrize("axis", [[0, 0, 1], [1, 0, 0], [1, 2, 2]])
def test_the_spring_turns_with_the_contact(simulate, axis):
    """The floor is shifted under the ball. Then the two turn as one about the ball's centre, and so must the force."""
    axis, angle = np.array(axis) / np.linalg.norm(axis), "2 * max(0, t - 1)"
    turning = {"rotation": {"angle": angle, "axis": axis.tolist()}}
    shift = 1e-5 * np.array([0.6, 0.8, 0])
    along, across = axis * (axis @ shift), np.cross(axis, shift)
    path = {
        name: f"min(t, 1) * ({along[i]} + {shift[i] - along[i]} * cos({angle}) + {across[i]} * sin({angle}))"
        for i, name in enumerate("xyz")
    }
    ball, floor = {"prescribed": {"x": 0, "y": 0, "z": 0, **turning}}, {"prescribed": {**path, **turning}}
    model = on_floor(3, ball, floor=floor, stiffness=1e6, exponent=1, damping=0, friction=0.5)
    model["bodies"]["floor"]["shapes"]["s"]["at"] = [0, 0, 1e-4 - R]
    r = simulate(2, final=["c.fx", "c.fy", "c.fz"], **model)
    force = Rotation.from_rotvec(2 * axis).apply(KAPPA * 1e6 * shift + [0, 0, 100])
    assert_allclose(np.ravel([r.c_fx, r.c_fy, r.c_fz]), force, atol=1e-5)


@pytest.mark.parametrize(("radius", "atol"), [(2e-6, 1e-4), (1e-2, 1e-4)])
def test_friction_trails_a_point_that_is_dragged_round_a_circle(simulate, radius, atol):
    """The slider runs on a smaller circle, whose tangent is the spring."""
    path = {"x": f"{radius} * sin(10 * t)", "y": f"{radius} * (1 - cos(10 * t))", "z": R - 2e-6}
    model = on_floor(
        3,
        {"prescribed": {**path, "rotation": {"angle": 0, "axis": [0, 0, 1]}}},
        stiffness=1e8,
        exponent=1,
        damping=0,
        friction=0.5,
    )
    r = simulate(1, final=["c.fx", "c.fy"], analysis={"tolerance": 1e-7}, **model)
    heading = 10 - np.arcsin(0.5 * 2e-6 / KAPPA / radius)
    assert_allclose(np.ravel([r.c_fx, r.c_fy]) / -100, [np.cos(heading), np.sin(heading)], atol=atol)


def test_sliding_that_swerves_within_an_impact_follows_the_exact_slider(simulate):
    """A point off a body's axes, against Routh's integration in the normal impulse."""
    arm, inertia, mu, velocity = np.array([0.03, 0.02, -0.04]), np.array([1e-3, 2e-3, 2.5e-3]), 0.2, [-1, 3, -1]
    body = {"mass": 1, "inertia": inertia.tolist(), "position": [0, 0, 0.04 + 1e-9], "velocity": velocity}
    model = on_floor(3, body, {"type": "point", "at": arm.tolist()}, stiffness=1e15, damping=0, friction=mu)
    r = simulate(1e-5, final=["b.vx", "b.vy", "b.vz"], analysis={"tolerance": 1e-7}, **model)
    lever = np.cross(np.eye(3), arm)
    mobility = np.eye(3) + lever.T @ np.diag(1 / inertia) @ lever

    def rates(_, y):
        v = velocity + mobility @ y[:3]
        return [*(-mu * v[:2] / np.hypot(*v[:2])), 1, v[2]]

    def released(_, y):
        return y[3]

    released.terminal, released.direction = True, 1
    impulse = solve_ivp(rates, [0, 10], np.zeros(4), events=released, rtol=1e-10, atol=1e-12).y[:3, -1]
    assert_allclose(np.ravel([r.b_vx, r.b_vy, r.b_vz]), velocity + impulse, atol=3e-3)


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("loss", [{"restitution": 0.3}, {"restitution": 0.9}, {"damping": 20}])
def test_a_block_parks_on_a_slope_in_few_steps_or_slides_down_it(simulate, dimensions, loss):
    inertia = [9e-4, 9e-4, 1.7e-3] if dimensions == 3 else 9e-4
    block = {"mass": 1, "inertia": inertia, "position": [0, 0, 0.01][-dimensions:]}
    box = {"type": "box", "size": [0.1, 0.1, 0.02][-dimensions:]}
    downhill = ["0.6 * g * slope", "0.8 * g * slope"] if dimensions == 3 else ["g * slope"]
    r = simulate(
        "if(slope < 0.5, 3600, 1)",
        {"way": {"final": "hypot(b.x, b.y)" if dimensions == 3 else "b.x"}},
        final=["c.friction", "c.slip"],
        parameters={"g": G, "slope": {"values": [0, 0.2, 0.45, 0.6]}},
        analysis={"tolerance": 1e-6, "max_steps": 2e4},
        gravity=[*downhill, -G],
        **on_floor(dimensions, block, box, stiffness=1e9, friction=0.5, **loss),
    )
    assert (r.way[:3] < 2e-5).all()
    assert_allclose(r.way[3], 0.05 * G, rtol=2e-3)
    assert_allclose(r.c_friction, G * np.minimum(r.slope, 0.5), atol=1e-4)
    assert (r.c_slip[:3] == 0).all()
    assert (r.steps < 6000).all()


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_ball_slides_until_it_rolls_and_then_has_no_slip(simulate, dimensions):
    sink = (G / 1e10) ** (2 / 3)
    ball = {"mass": 1, "inertia": 0.4 * R**2, "position": [0, 0, R - sink][-dimensions:]}
    ball["velocity"] = [1, 0, 0][:dimensions]
    r = simulate(
        10,
        {"rolls": {"first": "c.slip <= 0 and t > 1 ms"}, "heat": {"integral": "c.friction * c.slip"}},
        final=["b.vx", "c.slip"],
        analysis={"tolerance": 1e-7},
        gravity=[0, 0, -G][-dimensions:],
        **on_floor(dimensions, ball, stiffness=1e10, restitution=0.5, friction=0.2),
    )
    assert_allclose(np.ravel([r.b_vx, r.rolls, r.heat]), [5 / 7, 2 / (7 * 0.2 * G), 1 / 7], rtol=5e-4)
    assert r.c_slip == 0
    assert dimensions == 3 or r.steps < 3000  # in space, steps follow the turn


def test_a_shaken_block_stays_on_its_slope(simulate):
    """A hundred cycles of 0.3 g, along the slope or into it. The weight alone stretches the springs by 0.45 um."""
    block = {"mass": 1, "inertia": 9e-4, "position": [0, 0.01]}
    shake = "3 * sin(100 * pi * t)"
    r = simulate(
        2.1,
        {"early": {"final": "b.x", "to": 0.1}, "late": {"final": "b.x"}, "slip": {"max": "c.slip", "from": 0.1}},
        parameters={"along": {"values": [0, 1]}},
        analysis={"tolerance": 1e-6},
        gravity=[0.2 * G, -G],
        forces={"shake": {"type": "force", "body": "b", "value": [f"along * {shake}", f"(1 - along) * {shake}"]}},
        **on_floor(2, block, {"type": "box", "size": [0.1, 0.02]}, stiffness=1e9, restitution=0.3, friction=1),
    )
    assert_allclose(r.late, r.early, atol=2e-7)
    assert (r.slip == 0).all()


def test_a_spinning_ball_gains_no_energy_where_a_pockets_stiffness_changes(simulate):
    ball = {"mass": 0.033, "inertia": 1.3e-6, "spin": "w", "velocity": ["sin(a)", "-cos(a)"]}
    pocket = {
        "type": "ccc",
        "radius": 0.0105,
        "left": 0.01342,
        "right": 0.01342,
        "left_radius": 5e-3,
        "right_radius": 5e-3,
    }
    model = on_floor(2, ball, {"type": "circle", "radius": R, "material": "steel"}, restitution=1, friction=2)
    model["bodies"]["floor"]["shapes"]["s"] = {**pocket, "material": "steel"}
    r = simulate(
        6e-4,
        {"start": {"initial": "energy.total"}, "most": {"max": "energy.total"}, "load": {"max": "c.force"}},
        parameters={"a": uniform(0.95, 1.15), "w": uniform(-100, 100)},
        samples=32,
        analysis={"tolerance": 1e-8},
        materials={"steel": {"young": 207e9, "poisson": 0.3}},
        **model,
    )
    assert (r.load > 100).all()
    assert_allclose(r.most, r.start, rtol=1e-6)


@pytest.mark.parametrize(
    ("dimensions", "exponent", "phases"), [(2, 1.5, [1.5, -1.5, 2.5]), (3, 1.5, [1.5, -1.5, 2.5]), (2, 1, [0, 0.5])]
)
def test_a_block_that_is_shaken_both_ways_at_once_shakes_down(simulate, dimensions, exponent, phases):
    """The centre of a real patch stays stuck, so such cycles move the block by a fraction of mu d / kappa."""
    spatial, depth = dimensions == 3, 2e-5
    block = {"mass": 1, "inertia": [9e-4, 9e-4, 1.7e-3] if spatial else 9e-4, "position": [0, 0, 0.01][-dimensions:]}
    along, into = "2 * min(5 * t, 1) * sin(50 * pi * t)", "4 * min(5 * t, 1) * sin(50 * pi * t + phase)"
    shake = [f"0.6 * {along}", f"0.8 * {along}", into] if spatial else [along, into]
    box = {"type": "box", "size": [0.1, 0.1, 0.02][-dimensions:]}
    stiffness = G / 2 ** (dimensions - 1) / depth**exponent
    outputs = {"early": {"final": "b.x", "to": 6}, "late": {"final": "b.x"}, "deepest": {"max": "c.depth"}}
    r = simulate(
        8,
        {**outputs, "slip": {"max": "c.slip", "from": 0.1}},
        parameters={"phase": {"values": phases}},
        analysis={"tolerance": 1e-6},
        gravity=[1, 0, -G] if spatial else [1, -G],
        forces={"shake": {"type": "force", "body": "b", "value": shake}},
        **on_floor(dimensions, block, box, stiffness=stiffness, exponent=exponent, restitution=0.3, friction=1),
    )
    assert (r.slip == 0).all()
    assert (abs(r.late) < 0.3 * r.deepest / KAPPA).all()
    assert_allclose(r.late, r.early, atol=1e-3 * depth)


def loss_of_a_stuck_patch(phase):
    """In a cycle of the next test, by Popov and Hess's springs: each sticks where it lands, until it lifts off."""
    angle = np.linspace(0, 4 * np.pi, 4001)
    shift, depth = 2e-5 * np.sin(angle), 2e-4 * (1 + 0.3 * np.sin(angle + phase))
    edges = np.linspace(0, depth.max(), 2001)
    stiffness, stretch, lost = np.diff(KAPPA * 1.5e6 * np.sqrt(edges)), np.zeros(2000), np.zeros(angle.size)
    for i in range(1, angle.size):
        stretch += shift[i] - shift[i - 1]
        lifted = edges[1:] > depth[i]
        lost[i] = stiffness[lifted] @ stretch[lifted] ** 2 / 2
        stretch[lifted] = 0
    return lost[2001:].sum()


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_fretted_point_never_slips_nor_gains_energy(simulate, dimensions):
    """Out of phase, in either sense, with a load that doubles half way. The work done on it bounds its energy.

    A real patch has almost no force where its centre is not sheared."""
    shift, depth = "2e-5 * sin(2 * pi * t)", "1e-4 * (1 + 0.3 * sin(2 * pi * t + phase)) * (1.5 + 0.5 * tanh(t - 50))"
    path = {"x": shift, "y": f"{R} - {depth}", "angle": 0}
    if dimensions == 3:
        path = {"x": shift, "y": f"0.5 * {shift}", "z": path["y"], "rotation": {"angle": 0, "axis": [0, 0, 1]}}
    power = " + ".join(f"c.f{axis} * b.v{axis}" for axis in "xyz"[:dimensions])
    outputs = {"start": {"initial": "energy.potential"}, "end": {"final": "energy.potential"}}
    outputs |= {"given": {"integral": power}, "early": {"final": "c.fx", "to": 90}, "late": {"final": "c.fx"}}
    outputs |= {"in_a_cycle": {"integral": power, "from": 99}}
    r = simulate(
        100,
        {**outputs, "slip": {"max": "c.slip"}},
        parameters={"phase": {"values": [1.5, -1.5, 0.7]}},
        analysis={"tolerance": 1e-9},
        **on_floor(dimensions, {"prescribed": path}, stiffness=1e6, damping=0, friction=1),
    )
    assert (r.slip == 0).all()
    assert_allclose(r.late, r.early, atol=1e-5)
    assert (abs(r.late) < 0.15 * 1e6 * 2e-4**1.5).all()
    assert (r.end + r.given <= r.start * (1 + 1e-5)).all()
    squared_reach = 1.25 if dimensions == 3 else 1
    assert_allclose(-r.in_a_cycle / squared_reach, [loss_of_a_stuck_patch(phase) for phase in r.phase], rtol=1 / 3)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_damped_point_that_is_shaken_near_resonance_shakes_down(simulate, dimensions):
    """Damping swings the normal force by half. The contact rings at 840 rad/s, and the spring at 760."""
    along, into = "1.5 * min(t / period / 10, 1) * sin(w * t)", "5 * min(t / period / 10, 1) * sin(w * t + phase)"
    shake = [along, into] if dimensions == 2 else [f"0.6 * {along}", f"0.8 * {along}", into]
    held = {"angle": 0} if dimensions == 2 else {"rotation": {"angle": 0, "axis": [0, 0, 1]}}
    ball = {"mass": 1, "position": [0, 0, R][-dimensions:], "prescribed": held}
    power = " + ".join(f"shake.f{axis} * b.v{axis}" for axis in "xyz"[:dimensions])
    outputs = {"early": {"mean": "b.x", "from": "69 * period", "to": "70 * period"}}
    outputs |= {"late": {"mean": "b.x", "from": "99 * period"}}
    outputs |= {"slip": {"max": "c.slip", "from": "20 * period"}, "excess": {"max": "c.friction - c.force"}}
    outputs |= {"given": {"integral": power}, "e0": {"initial": "energy.total"}, "e1": {"final": "energy.total"}}
    r = simulate(
        "100 * period",
        outputs,
        parameters={"w": {"values": [600, 1000]}, "period": "2 * pi / w", "phase": {"values": [-2, -1, 0, 1, 2, 3]}},
        analysis={"tolerance": 1e-7},
        gravity=[1, 0, -G] if dimensions == 3 else [1, -G],
        forces={"shake": {"type": "force", "body": "b", "value": shake}},
        **on_floor(dimensions, ball, stiffness=1e8, restitution=0.3, friction=1),
    )
    assert (r.slip == 0).all() and (r.excess < 1e-6).all()
    assert_allclose(r.late, r.early, atol=0.01 * (G / 1e8) ** (2 / 3))
    assert (r.e1 < r.e0 + r.given).all()


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_point_that_has_shaken_down_has_mindlins_stiffness_at_any_later_load(simulate, dimensions):
    """It is fretted under a clamp, which lets go to a hundredth of its force, and may close again. Then a nudge."""

    def ramp(start):
        return f"sin(pi / 2 * min(max(t - {start}, 0), 1))^2"

    fretting = "if(t < 30, sin(2 * pi * t), 0)"
    depth = f"1e-4 * (1 + 0.3 * if(t < 30, sin(pi * t)^2, 0)) * (1 - 0.954 * {ramp(30)} + (last - 0.046) * {ramp(31)})"
    shift = f"2e-5 * {fretting} + 1e-7 * {ramp(32)}"
    path = {"x": shift, "y": f"{R} - {depth}", "angle": 0}
    if dimensions == 3:
        path = {"x": shift, "y": 0, "z": path["y"], "rotation": {"angle": 0, "axis": [0, 0, 1]}}
    r = simulate(
        33,
        {"before": {"final": "c.fx", "to": 32}, "after": {"final": "c.fx"}, "slip": {"max": "c.slip"}},
        parameters={"last": {"values": [0.046, 0.5, 1]}},
        analysis={"tolerance": 1e-9},
        **on_floor(dimensions, {"prescribed": path}, stiffness=1e6, damping=0, friction=1),
    )
    assert (r.slip == 0).all()
    assert_allclose((r.before - r.after) / 1e-7, KAPPA * 1.5e6 * np.sqrt(1e-4 * r.last), rtol=1e-5)


def test_the_share_of_friction_that_is_used_has_no_pole_at_a_release(simulate):
    ball = {"mass": 0.1, "inertia": 4e-6, "position": [0, 2 * R], "velocity": ["v", 0], "spin": "w"}
    r = simulate(
        0.3,
        {"used": {"max": "c.friction / max(c.force, 1e-9)"}},
        parameters={"v": uniform(0, 2), "w": uniform(-50, 50)},
        samples=64,
        analysis={"tolerance": 1e-6},
        gravity=[0, -G],
        **on_floor(2, ball, stiffness=1e9, restitution=0.5, friction=0.3),
    )
    assert_allclose(r.used, 0.3, rtol=1e-6)
