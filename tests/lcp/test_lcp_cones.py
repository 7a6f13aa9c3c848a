"""FCLIB files, judged by Coulomb's law."""

from typing import Any

import numpy as np
import pytest
from lcp.problems import INVALID, SOLVED, UNSOLVED, gram, solve, write
from scipy import linalg, sparse


def matrix(name, dense, encoding):
    if encoding == "triplets":
        a = sparse.coo_matrix(dense)
        nz, p, i = a.nnz, a.col, a.row
    else:
        a = sparse.csr_matrix(dense) if encoding == "rows" else sparse.csc_matrix(dense)
        nz, p, i = -2 if encoding == "rows" else -1, a.indptr, a.indices
    parts = {"m": [a.shape[0]], "n": [a.shape[1]], "nz": [nz], "nzmax": [a.nnz + 5], "p": p, "i": i, "x": a.data}
    return {f"{name}/{key}": value for key, value in parts.items()}


def local_problem(w, q, mu, encoding="rows"):
    parts = {"spacedim": [len(q) // len(mu)], "vectors/q": q, "vectors/mu": mu, **matrix("W", w, encoding)}
    return {f"fclib_local/{key}": value for key, value in parts.items()}


def global_problem(mass, h, f, w, mu, encoding):
    parts = {"spacedim": [len(w) // len(mu)], "vectors/f": f, "vectors/w": w, "vectors/mu": mu}
    parts |= matrix("M", mass, encoding) | matrix("H", h, encoding)
    return {f"fclib_global/{key}": value for key, value in parts.items()}


def natural_error(w, q, mu, r):
    u = w @ r + q
    x = (r - u).reshape(len(mu), -1)
    x[:, 0] -= mu * np.linalg.norm(u.reshape(x.shape)[:, 1:], axis=1)
    slide = np.linalg.norm(x[:, 1:], axis=1)
    normal = np.maximum(x[:, 0] + mu * slide, 0) / (1 + mu**2)
    edge = np.column_stack([normal, (normal * mu / np.maximum(slide, 1e-300))[:, None] * x[:, 1:]])
    inside = (slide <= mu * x[:, 0]) & (x[:, 0] >= 0)
    return np.linalg.norm(r - np.where(inside[:, None], x, edge).ravel())


def pile(random, dimension, bodies, contacts):
    """Each contact joins two bodies. The masses span two decades, and the contacts are redundant."""
    size = 3 * (dimension - 1)
    mass = linalg.block_diag(
        *gram(random.normal(size=(bodies, size, 3 * size))) * 10 ** random.uniform(-1, 1, (bodies, 1, 1))
    )
    h = np.zeros((bodies, size, contacts, dimension))
    for c in range(contacts):
        h[random.choice(bodies, 2, replace=False), :, c] = random.normal(size=(2, size, dimension))
    offset = np.zeros((contacts, dimension))
    offset[:, 0] = random.uniform(0, 0.1, contacts)
    return (
        mass,
        h.reshape(bodies * size, -1),
        mass @ random.normal(size=bodies * size),
        offset.ravel(),
        random.uniform(0, 0.6, contacts),
    )


@pytest.mark.parametrize("method", ["auto", "newton", "gauss-seidel"])
@pytest.mark.parametrize(
    ("q", "r"),
    [
        ([1, 3, 4], [0, 0, 0]),
        ([-2, 0.3, 0.4], [2, -0.3, -0.4]),
        ([-2, 3, 4], [2, -0.6, -0.8]),
        ([-2, 3], [2, -1]),
        ([-2, -0.5], [2, 0.5]),
    ],
)
def test_a_point_mass_leaves_sticks_or_slides(tippe, method, q, r):
    result = solve(tippe, "--method", method, exits=0, **local_problem(np.eye(len(q)), q, [0.5]))
    np.testing.assert_allclose(result.z[0], r, atol=1e-7)
    np.testing.assert_allclose(result.w[0], np.add(r, q), atol=1e-7)


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("encoding", ["rows", "columns", "triplets"])
def test_piles_obey_coulombs_law_in_local_and_global_form(tippe, dimension, encoding):
    random = np.random.default_rng(dimension)
    paths, expected = [], []
    for k in range(8):
        mass, h, f, offset, mu = pile(random, dimension, 8, 24)
        w, q = h.T @ np.linalg.solve(mass, h), h.T @ np.linalg.solve(mass, f) + offset
        stored = np.triu(mass) if k % 2 else mass
        paths.append(write(tippe.folder / f"local{k}.hdf5", **local_problem(w, q, mu, encoding)))
        paths.append(write(tippe.folder / f"global{k}.hdf5", **global_problem(stored, h, f, offset, mu, encoding)))
        expected += 2 * [(w, q, mu)]
    assert "mirrored" in tippe.call("solve", *paths, "-o", "out.h5").stderr
    result = tippe.read()
    for k, (w, q, mu) in enumerate(expected):
        r = result.z[k]
        error, sizes = natural_error(w, q, mu, r), [np.linalg.norm(v) for v in (q, r, w @ r + q)]
        assert error / max(sizes) <= 1e-8
        assert result.residual[k] == pytest.approx(error / max(sizes), abs=1e-12)
        assert result.residual_over_q[k] == pytest.approx(error / sizes[0], abs=1e-11)


@pytest.mark.parametrize("dimension", [3, 5])
def test_piles_obey_the_laws_of_sliding_and_of_rolling(tippe: Any, dimension: int) -> None:
    random, paths, expected = np.random.default_rng(dimension), [], []
    for k in range(6):
        mass, h, f, offset, mu = pile(random, dimension, 8, 16)
        mu_r = random.uniform(0, 0.2, 16) * (random.random(16) < 0.8)
        w, q = h.T @ np.linalg.solve(mass, h), h.T @ np.linalg.solve(mass, f) + offset
        given = {
            key.replace("global", "global_rolling"): value
            for key, value in global_problem(mass, h, f, offset, mu, "columns").items()
        }
        top = "fclib_global_rolling" if k % 2 else "fclib_local"
        arrays = (given if k % 2 else local_problem(w, q, mu)) | {f"{top}/vectors/mu_r": mu_r}
        paths.append(write(tippe.folder / f"{k}.hdf5", **arrays))
        expected.append((w, q, mu, mu_r))
    result, split = solve(tippe, *paths, exits=0), (dimension + 1) // 2
    for k, (w, q, mu, mu_r) in enumerate(expected):
        r, u = result.z[k].reshape(16, -1), (w @ result.z[k] + q).reshape(16, -1)
        np.testing.assert_allclose(result.w[k], u.ravel(), atol=1e-9)
        np.testing.assert_allclose(np.minimum(r[:, 0], u[:, 0]), 0, atol=1e-6)
        for part, coefficient in [(slice(1, split), mu), (slice(split, None), mu_r)]:
            trial = r[:, part] - u[:, part]
            scale = np.minimum(1, coefficient * r[:, 0] / np.linalg.norm(trial, axis=1).clip(1e-300))
            np.testing.assert_allclose(r[:, part], scale[:, None] * trial, atol=1e-6)
        assert np.abs(r[:, split:]).max() > 1e-3


def test_a_problem_with_no_solution_does_not_pass_by_a_huge_impulse(tippe):
    w = np.kron([[1, -1], [-1, 1]], np.eye(3))  # a body between two walls, which close on it
    assert solve(tippe, exits=3, **local_problem(w, [-1, 0, 0, -1, 0, 0], [0.3, 0.3])).status[0] == UNSOLVED


def test_invalid_numbers_spoil_their_own_file_alone(tippe):
    given = [(1, -1, 0.5), (np.nan, -1, 0.5), (1, np.inf, 0.5), (1, -1, -0.5)]
    files = [local_problem(np.diag([w, 1, 1]), [q, 0, 0], [mu]) for w, q, mu in given]
    files.append(global_problem(-np.eye(3), np.eye(3), [1, 0, 0], [0, 0, 0], [0.5], "rows"))
    paths = [write(tippe.folder / f"{k}.hdf5", **arrays) for k, arrays in enumerate(files)]
    assert solve(tippe, *paths, exits=3).status.tolist() == [SOLVED] + 4 * [INVALID]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"vectors/mu_r": [0.1, 0.2]}, [], "'fclib_local/vectors/mu_r' has 2 values"),
        ({"vectors/mu_r": [0.1], "spacedim": [4]}, [], "3 in a plane, and 5 in space"),
        ({"V/m": [1]}, [], "equality constraints"),
        ({"spacedim": [4]}, [], "'fclib_local/spacedim' holds 4"),
        ({"W/i": [0, 1, 3]}, [], "'fclib_local/W/i' holds 3"),
        ({"W/p": [0, 2, 1, 3]}, [], "'fclib_local/W/p' holds 1"),
        ({"W/p": [0, 1, 2, 2_000_000_000]}, [], "'fclib_local/W/i' has 3 values"),
        ({"vectors/q": [1, 2]}, [], "'fclib_local/vectors/q' has 2 values"),
        ({}, ["--method", "lemke"], "exact friction cone"),
    ],
)
def test_bad_files_are_refused_by_dataset(tippe, change, options, message):
    arrays = local_problem(np.eye(3), [-1, 0, 0], [0.5]) | {f"fclib_local/{k}": v for k, v in change.items()}
    path = write(tippe.folder / "in.hdf5", **arrays)
    assert message in tippe.call("solve", path, "-o", "out.h5", *options, exits=2).stderr


def test_a_mass_that_is_singular_to_rounding_is_invalid(tippe):
    problem = global_problem(np.array([[0.1, 0.3], [0.3, 0.9]]), np.eye(2), [-1, 0], [0, 0], [0.5], "triplets")
    assert solve(tippe, exits=3, **problem).status[0] == INVALID
