"""Problems that were made from their solutions."""

import tracemalloc

import numpy as np
import pytest

import tippe


def problems(shape, n):
    random = np.random.default_rng(3)
    root, x = random.normal(size=(*shape, n, n)), random.normal(size=(*shape, n))
    matrix, z, w = root @ root.swapaxes(-1, -2) + np.eye(n) + 0.1 * root, np.maximum(x, 0), np.maximum(-x, 0)
    return matrix, w - (matrix @ z[..., None])[..., 0], z, w


@pytest.mark.parametrize(("shape", "n"), [((), 5), ((), 150), ((3, 700), 6), ((50,), 30), ((0,), 3)])
def test_one_problem_or_a_batch(shape, n):
    matrix, q, z, w = problems(shape, n)
    solution = tippe.solve_lcp(matrix, q)
    assert solution.status.shape == shape and np.all(solution.status == tippe.LcpStatus.SOLVED)
    assert np.all(solution.residual <= 1e-8)
    np.testing.assert_allclose(solution.z, z, atol=1e-8)
    np.testing.assert_allclose(solution.w, w, atol=1e-7)
    assert np.array_equal(tippe.solve_lcp(np.asfortranarray(matrix), q.astype(">f8"), threads=3).z, solution.z)


def test_a_batch_has_the_commands_bits(command):
    import h5py

    matrix, q, _, _ = problems((1500,), 7)
    with h5py.File("batch.h5", "w") as file:
        file["M"], file["q"] = matrix, q
    command.call("solve", "batch.h5", "-o", "out.h5")
    solution, stored = tippe.solve_lcp(matrix, q), command.read()
    assert all(np.array_equal(getattr(solution, name), getattr(stored, name)) for name in ("z", "w", "residual"))


def test_leading_axes_broadcast():
    scales, q = np.array([1, 2, 4]), -np.arange(4000).reshape(-1, 2)
    np.testing.assert_allclose(tippe.solve_lcp(2 * np.eye(2), q).z, -q / 2)
    np.testing.assert_allclose(tippe.solve_lcp(scales[:, None, None] * np.eye(2), [-4, 1]).z[:, 0], 4 / scales)
    both = tippe.solve_lcp(scales[:, None, None, None] * np.eye(2), q)
    np.testing.assert_allclose(both.z, -q / scales[:, None, None])


def test_a_batch_is_not_copied():
    matrix, q, _, _ = problems((200,), 40)
    matrix.flags.writeable = False
    for given in (matrix, matrix[0]):
        tracemalloc.start()
        tippe.solve_lcp(given, q)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < matrix.nbytes / 8


def test_a_problem_that_fails_is_a_status():
    solution = tippe.solve_lcp([[[1]], [[-1]], [[np.nan]]], [-1])
    assert [tippe.LcpStatus(status).name for status in solution.status] == ["SOLVED", "NO_SOLUTION", "INVALID_INPUT"]
    assert np.isnan(solution.z[1:]).all() and solution.certificate[1, 0] > 0


@pytest.mark.parametrize(
    ("matrix", "q", "options", "words"),
    [
        (np.ones((2, 3)), np.ones(3), {}, "must be"),
        (np.ones(2), np.ones(2), {}, "must be"),
        (np.ones((4, 2, 2)), np.ones((3, 2)), {}, "do not broadcast"),
        ([[1]], [1], {"method": "simplex"}, "no method 'simplex'"),
        ([[1]], [1], {"tolerance": 0}, "tolerance is 0"),
    ],
)
def test_bad_input_is_named(matrix, q, options, words):
    with pytest.raises(tippe.InputError, match=words):
        tippe.solve_lcp(matrix, q, **options)
