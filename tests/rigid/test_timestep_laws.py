"""Every step of dumbbells thrown into a tub, checked against its equations, with geometry that is worked out here.

With friction a step can have several solutions, so two right solvers may part. This holds each to the laws instead.
"""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigid.random_scenes import tub
from rigid.rigid_scenes import SCHEMES, G, crowded, model, study, touch, uniform
from scipy.linalg import null_space
from scipy.optimize import linprog
from scipy.spatial.transform import Rotation

STEP, WIDTH, RADIUS, RESTITUTION = 2e-3, 0.3, 0.03, 0.4
MASSES, GYRATION = [1, 0.2, 5], 0.02
SPEED_ERROR, IMPULSE_ERROR = 1e-6, 5e-8  # m/s, N s; the second is the tolerance times the hardest blow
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


def recorded_vectors(tippe, scene, scheme, crowd):
    """Each vector in space, by row and time; and the rows' friction."""
    axes = "xyz"[: scene["dimensions"]]
    signals = {name: [f"{name}.{k}" for k in axes] for name in ENDS}
    signals |= {name: [f"{name}.f{k}" for k in axes] for name in scene["contacts"]}
    for body in (f"b{i}" for i in range(len(MASSES))):
        signals |= {body: [f"{body}.{k}" for k in axes], f"{body}.v": [f"{body}.v{k}" for k in axes]}
        signals[f"{body}.w"] = [None, None, f"{body}.spin"] if len(axes) == 2 else [f"{body}.w{k}" for k in axes]
    series = {"every": STEP, "record": [signal for vector in signals.values() for signal in vector if signal]}
    given = {"mu": uniform(0, 1.2), "push": uniform(0, 2)}
    whole = study(scene, {"end": "t"}, given, 24, series, step=STEP, duration=0.5, scheme=scheme)
    r = tippe.run(crowded(whole, "b0") if crowd else whole)
    zero = np.zeros_like(r.b0_x)
    return {
        name: np.stack([getattr(r, s.replace(".", "_")) if s else zero for s in [*vector, None][:3]], axis=-1)
        for name, vector in signals.items()
    }, r.mu[:, None]


def dot(a, b):
    return (a * b).sum(axis=-1)


def places(seen, ahead):
    """The centres of bodies and shapes, `ahead` seconds into each step."""
    found = {}
    for end in ENDS:
        body = end[:2]
        found[body] = (seen[body] + ahead * seen[f"{body}.v"])[:, :-1]
        arm, turn = (seen[end] - seen[body])[:, :-1], ahead * seen[f"{body}.w"][:, :-1]
        found[end] = found[body] + Rotation.from_rotvec(turn.reshape(-1, 3)).apply(arm.reshape(-1, 3)).reshape(
            arm.shape
        )
    return found


def gap_and_normal(scene, place, a, b):
    if b in ENDS:
        distance = np.linalg.norm(place[a] - place[b], axis=-1)
        return distance - 2 * RADIUS, (place[a] - place[b]) / distance[..., None]
    wall = scene["bodies"]["tub"]["shapes"][b.removeprefix("tub.")]
    at, normal = (np.array([*wall[key], 0][:3]) for key in ("at", "normal"))
    return dot(place[a] - at, normal) - RADIUS, np.broadcast_to(normal, place[a].shape)


def contact_history(scene, seen, place, name):
    """`jacobian` takes all the bodies' velocities and spins to the relative velocity at the point."""
    a, b = scene["contacts"][name]["between"]
    gap, normal = gap_and_normal(scene, place, a, b)
    point = place[a] - (RADIUS + gap[..., None] / 2) * normal
    jacobian = np.zeros((*gap.shape, 3, 6 * len(MASSES)))
    for end, sign in [(a, 1), (b, -1)][: 1 + (b in ENDS)]:
        first, arm = 6 * int(end[1]), point - place[end[:2]]
        jacobian[..., first : first + 3] = sign * np.eye(3)
        jacobian[..., first + 3 : first + 6] = sign * np.cross(arm[..., None, :], np.eye(3))
    impulse = STEP * seen[name][:, 1:]
    return SimpleNamespace(gap=gap, normal=normal, jacobian=jacobian, impulse=impulse, push=dot(impulse, normal))


def is_wedged(contacts, at, mu):
    """Whether the closed contacts can load each other, with no net force, on cones a little wider than Coulomb's."""
    angles = np.arange(16) * np.pi / 8
    around = 1.02 * mu * np.column_stack([np.cos(angles), np.sin(angles)])
    closed = [c for c in contacts if c.gap[at] <= 1e-9 or c.push[at] > 0]
    edges = np.vstack([(c.normal[at] + around @ null_space([c.normal[at]]).T) @ c.jacobian[at] for c in closed])
    balance = np.vstack([edges.T, np.ones(len(edges))])
    return linprog(np.zeros(len(edges)), A_eq=balance, b_eq=np.eye(len(balance))[-1]).success


@pytest.mark.parametrize("crowd", [False, True], ids=["small", "crowded"])
@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("dimensions", [2, 3])
def test_each_step_obeys_newton_signorini_and_coulomb(tippe, dimensions, scheme, crowd):
    moreau = scheme == "moreau"
    scene = dumbbells(dimensions, RESTITUTION if moreau else 0)
    seen, mu = recorded_vectors(tippe, scene, scheme, crowd)
    place = places(seen, STEP / 2 if moreau else 0)
    contacts = [contact_history(scene, seen, place, name) for name in scene["contacts"]]
    velocities = np.concatenate([seen[f"b{i}.{k}"] for i in range(len(MASSES)) for k in "vw"], axis=-1)

    masses = np.kron(MASSES, np.repeat([1, GYRATION**2], 3))
    falling = np.tile(-G * STEP * np.eye(6)[dimensions - 1], len(MASSES))
    received = sum(np.einsum("rtk,rtkj->rtj", c.impulse, c.jacobian) for c in contacts)
    to_speed = np.tile(np.repeat([1, GYRATION], 3), len(MASSES))
    assert_allclose(to_speed * np.diff(velocities, axis=1), to_speed * (falling + received / masses), atol=1e-9)

    sliding = sticking = 0
    for c in contacts:
        before, after = (dot(c.jacobian, v[:, :, None]) for v in (velocities[:, :-1], velocities[:, 1:]))
        opening, loaded = dot(after, c.normal), c.push > IMPULSE_ERROR
        if moreau:  # a point that stays loaded is also kept from drifting, by a term of the order of the step
            fresh = ~np.pad(c.push[:, :-1] > 0, [(0, 0), (1, 0)])
            slack = np.where(c.gap > 1e-9, np.inf, opening + RESTITUTION * dot(before, c.normal))
            slack[~fresh] = 0
            for row, step in np.argwhere(slack < -SPEED_ERROR):  # only a wedge may give up a bounce
                assert is_wedged(contacts, (row, step), mu[row, 0])
                slack[row, step] = opening[row, step]
        else:
            slack = opening + c.gap / STEP
            stays = (slack < -SPEED_ERROR) & (c.gap < 0)  # a tight spot may keep its overlap, but not deepen it
            slack[stays] = np.minimum(opening[stays], 0)
            assert stays.mean() < 0.05
        assert c.push.min() >= 0
        assert slack.min() > -SPEED_ERROR
        assert (slack[loaded] < SPEED_ERROR).all()

        rub, slip = c.impulse - c.push[..., None] * c.normal, after - opening[..., None] * c.normal
        speed = np.linalg.norm(slip, axis=-1)
        assert (np.linalg.norm(rub, axis=-1) <= mu * c.push + IMPULSE_ERROR).all()
        assert (dot(rub, slip) + mu * c.push * speed <= SPEED_ERROR * (c.push + 1e-3 * speed)).all()  # the most loss
        sliding += np.count_nonzero(loaded & (speed > 1e-3))
        sticking += np.count_nonzero(loaded & (speed < SPEED_ERROR))
    assert min(sliding, sticking) > 500
