"""Every step of dumbbells thrown into a tub, checked against its equations, with geometry that is worked out here.

With friction a step can have several solutions, so two right solvers may part. This holds each to the laws instead.
"""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigid.random_scenes import tub
from rigid.rigid_scenes import SCHEMES, G, crowded, model, small_and_crowded, study, touch, uniform
from scipy.optimize import nnls
from scipy.spatial.transform import Rotation

STEP, DURATION, WIDTH, RADIUS, RESTITUTION = 2e-3, 0.5, 0.3, 0.03, 0.4
MASSES, GYRATION = [1, 0.2, 5], 0.02
SPEED_ERROR, IMPULSE_ERROR, GAP_ERROR = 1e-6, 5e-8, 1e-9  # m/s, N s, m: the tolerances, at the hardest blow
LITTLE = 4e-6  # s, for differences
INERTIA = np.kron(MASSES, np.repeat([1, GYRATION**2], 3))
BODIES = [f"b{i}" for i in range(len(MASSES))]
ENDS = [f"b{i}.{end}" for i in range(len(MASSES)) for end in ("left", "right")]


def dumbbells(dimensions, restitution):
    """Each pair of shapes has a contact of its own, so that its force is a signal."""
    rng, bodies = np.random.default_rng(5), {"tub": tub(dimensions, WIDTH)}
    ball = {"type": "circle" if dimensions == 2 else "sphere", "radius": RADIUS}
    for i, mass in enumerate(MASSES):
        arm = np.eye(dimensions)[0] * (0.04 + 0.01 * i)
        bodies[f"b{i}"] = {
            "mass": mass,
            "inertia": mass * GYRATION**2,
            "position": [0.13 + 0.02 * i] * (dimensions - 1) + [0.04 + 0.07 * i],
            "velocity": [f"push * {v}" for v in rng.normal(size=dimensions) * [1, *[0.1] * (dimensions - 1)]],
            "shapes": {"left": ball | {"at": (-arm).tolist()}, "right": ball | {"at": arm.tolist()}},
        }
    pairs = [(a, b) for a, b in itertools.combinations(ENDS, 2) if a[:2] != b[:2]]
    pairs += [(a, f"tub.{wall}") for a in ENDS for wall in bodies["tub"]["shapes"]]
    contacts = {f"c{k}": touch(a, b, "mu", restitution=restitution) for k, (a, b) in enumerate(pairs)}
    return model(dimensions, bodies, contacts)


def every_step(tippe, scene, scheme, crowd):
    """The steps of all rows, cut ones too, along one axis. `start` and `end` have each vector, in space."""
    axes = "xyz"[: scene["dimensions"]]
    signals = {name: [f"{name}.{k}" for k in axes] for name in ENDS + BODIES}
    signals |= {name: [f"{name}.f{k}" for k in axes] for name in scene["contacts"]}
    for body in BODIES:
        signals[f"{body}.v"] = [f"{body}.v{k}" for k in axes]
        signals[f"{body}.w"] = [None, None, f"{body}.spin"] if len(axes) == 2 else [f"{body}.w{k}" for k in axes]
    record = {s.replace(".", "_"): s for vector in signals.values() for s in vector if s} | {"square": "t^2"}
    outputs = {"first": {"initial": "energy.total"}, "most": {"max": "energy.total"}}
    given, series = {"mu": uniform(0, 1.2), "push": uniform(0, 2)}, {"every": STEP / 8, "record": record}
    whole = study(scene, outputs, given, 24, series, step=STEP, duration=DURATION, scheme=scheme)
    r = tippe.run(crowded(whole, "b0") if crowd else whole)
    assert (r.most <= r.first * (1 + 1e-12)).all()
    row, time = np.nonzero(abs(r.square - r.time**2) < 1e-12)  # a series is a straight line within a step
    assert len(row) == (r.steps + 1).sum() and (r.steps > DURATION / STEP).any()
    seen = {
        name: np.column_stack([getattr(r, s.replace(".", "_"))[row, time] if s else 0 * row for s in [*v, None][:3]])
        for name, v in signals.items()
    }
    last = np.flatnonzero(time)
    h = r.time[time[last]] - r.time[time[last - 1]]
    start, end = ({name: vector[at] for name, vector in seen.items()} for at in (last - 1, last))
    before, after = (np.hstack([state[f"{body}.{k}"] for body in BODIES for k in "vw"]) for state in (start, end))
    return SimpleNamespace(start=start, end=end, before=before, after=after, h=h, mu=r.mu[row[last]])


def dot(a, b):
    return (a * b).sum(axis=-1)


def coast(state, time):
    """The centres of bodies and shapes, `time` later."""
    place = {body: state[body] + time[:, None] * state[f"{body}.v"] for body in BODIES}
    for end in ENDS:
        body = end[:2]
        place[end] = place[body] + Rotation.from_rotvec(time[:, None] * state[f"{body}.w"]).apply(
            state[end] - state[body]
        )
    return place


def touch_at(scene, place, a, b):
    """The gap, the normal, and the arm of the point on each body that moves."""
    if b in ENDS:
        distance = np.linalg.norm(place[a] - place[b], axis=-1)
        gap, normal = distance - 2 * RADIUS, (place[a] - place[b]) / distance[:, None]
    else:
        wall = scene["bodies"]["tub"]["shapes"][b.removeprefix("tub.")]
        at, normal = (np.array([*wall[key], 0][:3]) for key in ("at", "normal"))
        gap, normal = dot(place[a] - at, normal) - RADIUS, np.broadcast_to(normal, place[a].shape)
    point = place[a] - (RADIUS + gap[:, None] / 2) * normal
    return gap, normal, np.array([point - place[end[:2]] for end in (a, b) if end in ENDS])


def contact_history(scene, steps, places, name):
    """`places` are a little before the instant of the step's equations, at it, and a little after. `jacobian` takes all
    the bodies' velocities and spins to the relative velocity at the point."""
    pair = scene["contacts"][name]["between"]
    early, (gap, normal, arms), late = (touch_at(scene, place, *pair) for place in places)
    c = SimpleNamespace(gap=gap, normal=normal, is_curved=pair[1] in ENDS, speeds=0)
    c.jacobian, c.turning = np.zeros((len(gap), 3, len(INERTIA))), 0
    for end, sign, arm, arm_rate in zip(pair, (1, -1), arms, (late[2] - early[2]) / (2 * LITTLE), strict=False):
        first, velocity, spin = 6 * int(end[1]), steps.start[f"{end[:2]}.v"], steps.start[f"{end[:2]}.w"]
        c.jacobian[..., first : first + 3] = sign * np.eye(3)
        c.jacobian[..., first + 3 : first + 6] = sign * np.cross(arm[:, None], np.eye(3))
        c.turning += sign * np.cross(spin, arm_rate)
        c.speeds += np.linalg.norm(velocity, axis=-1) + 3 * RADIUS * np.linalg.norm(spin, axis=-1) + G * steps.h
    c.curvature = (early[0] - 2 * gap + late[0]) / LITTLE**2
    c.ended = touch_at(scene, steps.end, *pair)[0]
    c.before, c.after = (dot(c.jacobian, v[:, None]) for v in (steps.before, steps.after))
    c.impulse = steps.h[:, None] * steps.end[name]
    c.push, c.arriving, c.leaving = (dot(vector, normal) for vector in (c.impulse, c.before, c.after))
    c.loaded = c.push > IMPULSE_ERROR
    return c


def tangential(c, vector):
    return vector - dot(vector, c.normal)[:, None] * c.normal


def obeys(c, mu, slack, velocity):
    """Signorini's law on `slack`, and Coulomb's: friction takes all that it can from `velocity`."""
    slip = tangential(c, velocity)
    speed = np.linalg.norm(slip, axis=-1)
    rubs_most = dot(c.impulse, slip) + mu * c.push * speed <= SPEED_ERROR * (c.push + 1e-3 * speed)
    return (slack > -SPEED_ERROR) & (~c.loaded | (slack < SPEED_ERROR)) & rubs_most


def beyond_tolerance(gap):
    return np.maximum(gap, np.minimum(gap + GAP_ERROR / 2, 0))


def cone_edges(c, i, mu):
    """What the edges of a polygon around the friction cone do to the bodies."""
    angles = np.arange(64) * np.pi / 32
    tangents = np.linalg.svd([c.normal[i]])[2][1:]
    around = mu / np.cos(np.pi / 64) * np.column_stack([np.cos(angles), np.sin(angles)]) @ tangents
    return (c.normal[i] + around) @ c.jacobian[i] / np.sqrt(INERTIA)


def lawful_edges(c, i, mu):
    """The same for the impulses that Coulomb's law allows: against the slip, unless the point sticks."""
    slips = np.array([slip[i] for slip in c.slips])
    speeds = np.linalg.norm(slips, axis=-1, keepdims=True)
    if speeds.min() < 100 * SPEED_ERROR:
        return cone_edges(c, i, mu)
    return (c.normal[i] - mu * slips / speeds) @ c.jacobian[i] / np.sqrt(INERTIA)


def check_stewart_trinkle(contacts, steps, previewed):
    h = steps.h
    for c in contacts:
        third_order = c.is_curved * np.maximum(c.curvature, 0) * h * abs(c.arriving) / RADIUS
        bias = h / 2 * (c.curvature + third_order) + beyond_tolerance(c.gap) / np.where(c.gap > 0, h, STEP)
        turned = c.after + h[:, None] / 2 * c.turning
        by_impulse = obeys(c, steps.mu, c.leaving + bias, c.after) | obeys(c, steps.mu, c.leaving + bias, turned)
        c.slack = c.leaving + np.where(c.ended > -GAP_ERROR, np.maximum(bias, 0), bias)
        by_projection = obeys(c, steps.mu, c.leaving + np.maximum(bias, 0), c.after) & (c.ended > -GAP_ERROR)
        assert by_impulse.mean() > 0.98 and (by_impulse | by_projection)[~previewed].all()
        assert (c.slack > -SPEED_ERROR).all()
        c.closed, c.slips = c.leaving + bias < SPEED_ERROR, [tangential(c, c.after), tangential(c, turned)]
    for i in np.flatnonzero(previewed):  # its forces are a second solve's, so the step's own are found here
        edges = [np.zeros(len(INERTIA))] + [lawful_edges(c, i, steps.mu[i]) for c in contacts if c.closed[i]]
        assert nnls(np.vstack(edges).T, steps.gained[i] * np.sqrt(INERTIA))[1] < SPEED_ERROR


def check_moreau(contacts, steps):
    h, mu, rests = steps.h, steps.mu, False
    for c in contacts:
        gap, turned = c.gap - h**2 / 8 * c.curvature, c.after + h[:, None] / 2 * c.turning
        forced = abs(dot(c.normal, dot(c.jacobian, steps.falling[:, None])))
        surplus = abs(c.arriving - h / 2 * c.curvature) - forced  # up to 1/64 of the speeds, the last load decides
        may_arrive, may_rest = surplus > -SPEED_ERROR, surplus < c.speeds / 64 + SPEED_ERROR
        c.closed = c.gap - h / 2 * np.maximum(c.arriving, 0) <= GAP_ERROR
        free = ~c.closed & ~c.loaded
        newton = c.closed & may_arrive & obeys(c, mu, c.leaving + RESTITUTION * np.minimum(c.arriving, 0), c.after)
        mixed = c.after + RESTITUTION * c.before
        fremond = c.closed & obeys(c, mu, dot(mixed, c.normal), mixed)
        resting = by_projection = False
        for drift in (beyond_tolerance(gap), np.maximum(gap, 0)):  # a deep overlap is the projection's
            bias = h / 2 * c.curvature + drift / np.where(drift > 0, h / 2, STEP)
            resting |= may_rest & obeys(c, mu, c.leaving + bias, turned)
            by_projection |= may_rest & obeys(c, mu, c.leaving + np.maximum(bias, 0), c.after)
            fremond |= may_rest & obeys(c, mu, dot(mixed, c.normal) + np.maximum(bias, 0), mixed)
        assert (free | newton | resting).mean() > 0.98
        c.plastic = ~(free | newton | resting | by_projection | fremond)
        assert obeys(c, mu, c.leaving, c.after)[c.plastic].all()
        rests |= c.loaded & may_rest
        lift = c.push * np.maximum(-h / 2 * c.curvature - np.minimum(gap, 0) / STEP, 0)
        c.given_back = may_rest * (lift + h / 2 * abs(dot(c.impulse, tangential(c, c.turning))))
        c.acts = c.closed | c.loaded | (may_rest & np.roll(c.loaded, 1))  # one that rests under load stays closed
    for i in np.flatnonzero(np.any([c.plastic for c in contacts], axis=0)):
        edges = np.vstack([cone_edges(c, i, mu[i]) for c in contacts if c.acts[i]])
        balance = np.vstack([edges.T, np.ones(len(edges))])
        assert nnls(balance, np.eye(len(balance))[-1])[1] < 1e-9  # they are wedged: loads with no net force exist
    work = sum(dot(c.impulse, c.before + c.after) / 2 for c in contacts)
    # A point at rest gives back the work of sinking, and follows its curve. Where it stops a body that the forces would
    # have turned round within the step, Moreau's straight path ends up to (g h)^2 / 8 too high, for each kilogram.
    allowed = sum(c.given_back for c in contacts) + rests * sum(MASSES) * (G * h) ** 2 / 8
    assert (work <= allowed + 1e-9).all() and (work < -1e-3).sum() > 50


@small_and_crowded
@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("dimensions", [2, 3])
def test_each_step_obeys_newton_signorini_and_coulomb(tippe, dimensions, scheme, crowd):
    moreau = scheme == "moreau"
    scene = dumbbells(dimensions, RESTITUTION if moreau else 0)
    steps = every_step(tippe, scene, scheme, crowd)
    places = [coast(steps.start, moreau * steps.h / 2 + offset) for offset in (-LITTLE, 0, LITTLE)]
    contacts = [contact_history(scene, steps, places, name) for name in scene["contacts"]]
    steps.falling = np.outer(steps.h, np.tile(-G * np.eye(6)[dimensions - 1], len(MASSES)))
    steps.gained = steps.after - steps.before - steps.falling

    previewed = (abs(np.diff(steps.h, prepend=STEP)) > 1e-9) & (not moreau)
    received = sum(np.einsum("tk,tkj->tj", c.impulse, c.jacobian) for c in contacts)
    assert_allclose(((steps.gained - received / INERTIA) * np.sqrt(INERTIA))[~previewed], 0, atol=1e-9)
    for c in contacts:
        assert c.push.min() >= 0
        assert (np.linalg.norm(tangential(c, c.impulse), axis=-1) <= steps.mu * c.push + IMPULSE_ERROR).all()
    speeds = np.concatenate([np.linalg.norm(tangential(c, c.after), axis=-1)[c.loaded] for c in contacts])
    assert min(np.count_nonzero(speeds > 1e-2), np.count_nonzero(speeds < 1e-4)) > 500
    if moreau:
        check_moreau(contacts, steps)
    else:
        check_stewart_trinkle(contacts, steps, previewed)
