"""Random problems of the kinds that break solvers, and checks of `tippe solve` that use none of its code."""

import h5py
import numpy as np

SOLVED, NO_SOLUTION, UNSOLVED, INVALID = range(4)


def write(path, **arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)
    return path


def solve(tippe, *arguments, exits=(0, 3), env=None, **arrays):
    inputs = [write(tippe.folder / "in.h5", **arrays)] if arrays else []
    tippe.call("solve", *inputs, *arguments, "-o", "out.h5", "--force", "--quiet", exits=exits, env=env)
    return tippe.read()


def times(m, x):
    return np.einsum("...ij,...j->...i", m, x)


def gram(j):
    return j @ j.swapaxes(-1, -2)


def ratio(top, bottom):
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)


def residual(m, q, z):
    """As docs/lcp.md defines it, without the allowance for rounding, and in extended precision."""
    m, q, z = (np.asarray(a, np.longdouble) for a in (m, q, z))
    largest = np.abs(m).max(axis=-2)
    error = np.abs(np.minimum(np.where(largest > 0, largest, 1) * z, times(m, z) + q))
    root = np.sqrt(np.maximum(np.diagonal(m, 0, -2, -1), 0))
    weight = ratio(np.ones_like(root), root)
    return np.maximum(*(ratio((error * s).max(axis=-1), (np.abs(q) * s).max(axis=-1)) for s in (1, weight)))


def check(result, m, q, tolerance=1e-8):
    """No answer is false, whatever its status."""
    m, q = np.broadcast_to(m, result.z.shape + result.z.shape[-1:]), np.broadcast_to(q, result.z.shape)
    solved, certified = result.status == SOLVED, ~np.isnan(result.certificate[:, 0])
    z, y = result.z[solved], result.certificate[certified]
    assert (z >= 0).all()
    assert (residual(m[solved], q[solved], z) <= tolerance).all()
    assert (result.residual[solved] <= tolerance).all()
    w_error = np.abs(result.w[solved] - times(m[solved], z.astype(np.longdouble)) - q[solved])
    assert (w_error <= tolerance * np.abs(q[solved]).max(axis=1, keepdims=True)).all()
    assert all(np.isnan(values[~solved]).all() for values in (result.z, result.w, result.residual))
    assert (result.status[certified] == NO_SOLUTION).all()
    assert (y >= 0).all()
    assert ((q[certified] * y).sum(axis=1) < 0).all()
    allowed = 1e-12 * np.abs(m[certified]).max(axis=1) * y.max(axis=1, keepdims=True)
    assert (times(m[certified].swapaxes(1, 2), y) <= allowed).all()


def planted(random, m):
    """A q for which there is a solution, with z_i = w_i = 0 in a third of the pairs."""
    side, size = random.integers(3, size=m.shape[:2]), random.integers(1, 4, m.shape[:2])
    return m, size * (side == 0) - times(m, 1.0 * size * (side == 1))


def rescaled(random, m, q, decades):
    d = 10 ** random.uniform(-decades, decades, q.shape)
    return d[:, :, None] * m * d[:, None, :], d * q


def definite(random, count, n):
    return gram(random.normal(size=(count, n, 2 * n))), random.normal(size=(count, n))


def redundant(random, count, n):
    j = random.normal(size=(count, n, (n + 1) // 2))
    return gram(j), times(j, random.normal(size=(count, j.shape[2])))


def ties(random, count, n):
    return planted(random, gram(1.0 * random.integers(-1, 2, (count, n, (n + 1) // 2))))


def skew(random, count, n):
    """Linear programs."""
    a = 1.0 * random.integers(-2, 3, (count, n, n))
    return planted(random, a - a.swapaxes(1, 2))


def mass_ratios(random, count, n):
    j = random.normal(size=(count, n, n)) * (random.random((count, n, n)) < 3 / n)
    return gram(j * 10 ** random.uniform(-1.5, 1.5, (count, 1, n))), times(j, random.normal(size=(count, n)))


def ill_conditioned(random, count, n):
    basis = np.linalg.qr(random.normal(size=(count, n, n)))[0]
    return planted(random, gram(basis * np.logspace(0, -7, n)))


def nearly_parallel(random, count, n, angle):
    """Pairs of contacts that nearly coincide or nearly oppose each other."""
    j = random.normal(size=(count, n // 2, n // 2))
    twins = j * random.choice([-1, 1], (count, n // 2, 1)) + angle * random.normal(size=j.shape)
    j = np.concatenate([j, twins], axis=1)
    return gram(j), times(j, random.normal(size=(count, n // 2)))


def noisy(random, count, n):
    """Of low rank, but for noise that makes it indefinite."""
    noise = 1e-6 * random.normal(size=(count, n, n))
    return planted(random, gram(random.normal(size=(count, n, n // 4))) + noise + noise.swapaxes(1, 2))


def friction(random, count, n, whole=False, mass_decades=0):
    """Planar Stewart-Trinkle steps."""
    contacts = n // 4
    dof = 3 * ((contacts + 1) // 2)
    draw = (lambda size: 1.0 * random.integers(-1, 2, size)) if whole else (lambda size: random.normal(size=size))
    normal, tangent = draw((2, count, contacts, dof))
    j = np.concatenate([normal, tangent, -tangent, 0 * normal], axis=1)
    m = gram(j * 10 ** random.uniform(-mass_decades / 2, mass_decades / 2, (count, 1, dof)))
    c = np.arange(contacts)
    m[:, 3 * contacts + c, c] = (
        random.integers(0, 4, (count, contacts)) / 2 if whole else random.uniform(0, 1.5, (count, contacts))
    )
    for side in (contacts + c, 2 * contacts + c):
        m[:, side, 3 * contacts + c], m[:, 3 * contacts + c, side] = 1, -1
    return m, times(j, draw((count, dof)))


SOLVABLE = {
    "definite": definite,
    "redundant": redundant,
    "ties": ties,
    "skew": skew,
    "mass-ratios": mass_ratios,
    "ill-conditioned": ill_conditioned,
    "friction": friction,
    "friction-ties": lambda *a: friction(*a, whole=True),
    "friction-mass-ratios": lambda *a: friction(*a, mass_decades=3),
    "scaled-redundant": lambda random, *a: rescaled(random, *redundant(random, *a), 6),
    "scaled-ties": lambda random, *a: rescaled(random, *ties(random, *a), 3),
    "scaled-friction": lambda random, *a: rescaled(random, *friction(random, *a), 3),
}
