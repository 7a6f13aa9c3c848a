"""Seeded problems, judged by checks of their own and by enumeration."""

import itertools
import re

import numpy as np
import pytest
from lcp import problems
from lcp.problems import INVALID, NO_SOLUTION, SOLVABLE, SOLVED, UNSOLVED, check, gram, solve, times

METHODS = ["block-pivot", "lemke", "newton", "gauss-seidel", "enumerate"]


def enumerate_vertices(m, q):
    """A solution of each problem, or NaN. If there is one, there is one on independent complementary columns."""
    count, n = q.shape
    columns = np.concatenate([-m, np.broadcast_to(np.eye(n), m.shape)], axis=2)
    found = np.where((q >= 0).all(axis=1, keepdims=True), 0.0, np.full(q.shape, np.nan))
    for choice in itertools.product((None, 0, n), repeat=n):
        picked = [side + i for i, side in enumerate(choice) if side is not None]
        if picked:
            x = np.zeros((count, 2 * n))
            x[:, picked] = times(np.linalg.pinv(columns[:, :, picked], rcond=1e-10), q)
            fits = (np.abs(times(columns, x) - q) < 1e-9).all(axis=1) & (x > -1e-9).all(axis=1)
            found[fits] = x[fits, :n]
    return found


def same_bits(a, b):
    return vars(a).keys() == vars(b).keys() and all(v.tobytes() == vars(b)[k].tobytes() for k, v in vars(a).items())


@pytest.mark.parametrize("family", SOLVABLE)
@pytest.mark.parametrize(("n", "count"), [(4, 600), (10, 400), (16, 300), (36, 60)])
def test_solvable_problems_are_solved(tippe, family, n, count):
    m, q = SOLVABLE[family](np.random.default_rng(n), count, n)
    result = solve(tippe, M=m, q=q)
    check(result, m, q)
    assert np.flatnonzero(result.status != SOLVED).tolist() == []


@pytest.mark.parametrize("angle", [1e-4, 1e-5, None])
def test_nearly_singular_problems_are_solved(tippe, angle):
    random = np.random.default_rng(6)
    m, q = problems.nearly_parallel(random, 40, 80, angle) if angle else problems.noisy(random, 5, 80)
    check(solve(tippe, M=m, q=q, exits=0), m, q)


@pytest.mark.parametrize(("n", "count"), [(4, 500), (16, 100), (80, 15)])
def test_a_smaller_answer_is_found_where_rounding_hides_the_exact_one(tippe, n, count):
    """z grows as the inverse of the angle, and here its rounding is about the tolerance."""
    m, q = problems.nearly_parallel(np.random.default_rng(6), count, n, 1e-7)
    result = solve(tippe, M=m, q=q)
    check(result, m, q)
    solved = result.status == SOLVED
    assert (result.status == problems.NO_SOLUTION).mean() < 0.02  # the rounding of M leaves a few infeasible
    assert solved.mean() > 0.6  # Lemke's method alone solves a fifth
    w = times(m[solved], result.z[solved]) + q[solved]  # as a user would check it, in doubles
    assert (-w.min(axis=1) <= 1e-8 * abs(q[solved]).max(axis=1)).all()
    assert solved[solve(tippe, "in.h5", "--method", "lemke").status == SOLVED].all()


@pytest.mark.parametrize("tolerance", [1e-8, 1e-5])
def test_auto_refutes_nothing_that_lemke_solves(tippe, tolerance):
    m, q = problems.friction(np.random.default_rng(8), 100, 8, mass_decades=8)
    auto, lemke = (solve(tippe, "--method", name, "--tolerance", tolerance, M=m, q=q) for name in ("auto", "lemke"))
    check(auto, m, q, tolerance)
    assert (auto.status[lemke.status == SOLVED] == SOLVED).all()


@pytest.mark.parametrize("n", [1, 2, 3, 4])
@pytest.mark.parametrize("symmetric", [False, True])
def test_statuses_agree_with_enumeration(tippe, n, symmetric):
    random = np.random.default_rng(n)
    m, q = 1.0 * random.integers(-2, 3, (600, n, n)), 1.0 * random.integers(-2, 3, (600, n))
    m = m + m.swapaxes(1, 2) if symmetric else m
    expected = np.where(np.isnan(enumerate_vertices(m, q)[:, 0]), NO_SOLUTION, SOLVED)
    assert set(expected) == {SOLVED, NO_SOLUTION}
    rescaled = problems.rescaled(random, m, q, 2)
    for given, method in [
        ((m, q), "auto"),
        ((m, q), "enumerate"),
        ((m * 2.0**-70, q * 2.0**40), "auto"),
        (rescaled, "auto"),
    ]:
        result = solve(tippe, "--method", method, M=given[0], q=given[1])
        check(result, *given)
        assert (result.status == expected).all()
    for method in METHODS[:-1]:
        result = solve(tippe, "--method", method, M=m[:100], q=q[:100])
        check(result, m[:100], q[:100])
        assert ((result.status == expected[:100]) | (result.status == UNSOLVED)).all()


@pytest.mark.parametrize("method", ["auto", *METHODS])
def test_each_method_finds_the_only_solution(tippe, method):
    m, q = problems.definite(np.random.default_rng(1), 100, 4)
    result = solve(tippe, "--method", method, "--tolerance", 1e-12, M=m, q=q, exits=0)
    check(result, m, q, 1e-12)
    np.testing.assert_allclose(result.z, enumerate_vertices(m, q), atol=1e-9)
    if method != "auto":
        assert set(result.method) == {0, 1 + METHODS.index(method)}


def test_auto_solves_what_a_named_method_does(tippe):
    """Too large to enumerate, and of no class that a method is sure of."""
    random = np.random.default_rng(7)
    m, q = problems.planted(random, random.normal(size=(8, 66, 66)) + np.linspace(3, 6, 8)[:, None, None] * np.eye(66))
    named = np.any([solve(tippe, "--method", method, M=m, q=q).status == SOLVED for method in METHODS], axis=0)
    assert named.any()
    assert (solve(tippe, M=m, q=q).status[named] == SOLVED).all()


@pytest.mark.parametrize("n", [6, 16, 30])
def test_semidefinite_problems_are_solved_or_get_a_certificate(tippe, n):
    random = np.random.default_rng(n)
    m, q = gram(random.normal(size=(300, n, n // 2))), random.normal(size=(300, n))
    result = solve(tippe, M=m, q=q, exits=3)
    check(result, m, q)
    assert (result.status == SOLVED).any()
    assert ((result.status == SOLVED) | ~np.isnan(result.certificate[:, 0])).all()


@pytest.mark.parametrize(("n", "count"), [(70, 100), (150, 20)])
def test_large_linear_programs_are_solved_or_get_a_certificate(tippe, n, count):
    random = np.random.default_rng(n)
    a, q = random.normal(size=(count, n, n)), 1.0 * random.integers(-2, 3, (count, n))
    m = a - a.swapaxes(1, 2)
    result = solve(tippe, M=m, q=q, exits=3)
    check(result, m, q)
    assert ((result.status == SOLVED) | ~np.isnan(result.certificate[:, 0])).all()


@pytest.mark.parametrize("family", ["definite", "redundant", "friction"])
def test_large_problems(tippe, family):
    m, q = SOLVABLE[family](np.random.default_rng(2), 1, 400)
    check(solve(tippe, "--blas-threads", 2, M=m[0], q=q[0], exits=0), m, q)


def test_an_answer_that_rounding_could_hide_needs_a_wider_tolerance(tippe):
    """z = (0, 1) and w = (1e9, 0), so the residual's allowance for rounding is 2^-52 1e9 / |q|."""
    m, q = [[1e18, 1e9], [1e9, 1]], [0, -1]
    assert solve(tippe, M=m, q=q, exits=3).status[0] == UNSOLVED
    result = solve(tippe, "--tolerance", 1e-6, M=m, q=q, exits=0)
    np.testing.assert_allclose(result.z[0], [0, 1], atol=1e-10)
    assert result.residual[0] == pytest.approx(2**-52 * 1e9, rel=0.01)


@pytest.mark.parametrize("method", ["auto", *METHODS])
def test_rounding_in_the_data_is_no_proof(tippe, method):
    """Opposed contacts with q = J v lie on the edge of feasibility, and no method can reach this tolerance."""
    m, q = problems.redundant(np.random.default_rng(5), 1000, 4)
    assert NO_SOLUTION not in solve(tippe, "--method", method, "--tolerance", 1e-17, M=m, q=q, exits=3).status


def test_a_stack_carries_its_weight(tippe):
    for n in (5, 16, 60):
        mass = np.logspace(0, 3, n)
        j = np.eye(n) - np.eye(n, k=-1)
        result = solve(tippe, J=j, mass_diagonal=mass, q=j @ np.full(n, -9.81), exits=0)
        np.testing.assert_allclose(result.z[0], 9.81 * np.cumsum(mass[::-1])[::-1], rtol=1e-8)


@pytest.mark.parametrize(("n", "dof"), [(3, 2), (12, 9), (20, 30), (110, 70)])
def test_factored_problems_with_any_array_shared(tippe, n, dof):
    random = np.random.default_rng(n)
    j, mass = random.normal(size=(9, n, dof)), gram(random.normal(size=(9, dof, 2 * dof)))
    diagonal = random.uniform(0.1, 10, (9, dof))
    for own_j, own_mass in itertools.product((j, j[0]), (mass, mass[0])):
        q = times(own_j, random.normal(size=(9, dof)))
        m = own_j @ np.linalg.inv(own_mass) @ own_j.swapaxes(-1, -2)
        check(solve(tippe, J=own_j, mass=own_mass, q=q, exits=0), m, q)
    q = j[0] @ random.normal(size=dof)
    check(solve(tippe, J=j[0], mass_diagonal=diagonal, q=q, exits=0), gram(j[0] / np.sqrt(diagonal)[:, None]), q)


@pytest.mark.parametrize("n", [5, 20])
def test_a_number_that_is_not_finite_spoils_its_own_problem_alone(tippe, n):
    m, q = problems.definite(np.random.default_rng(3), 20, n)
    q[9] = 1
    clean = solve(tippe, M=m, q=q, exits=0)
    m[1, 0, n - 1], m[4, 2, 2], q[6, 1], q[7, 0], m[9, 1, 3] = np.nan, np.inf, np.nan, np.inf, -np.inf
    result = solve(tippe, M=m, q=q, exits=3)
    assert (
        np.flatnonzero(result.status).tolist() == np.flatnonzero(result.status == INVALID).tolist() == [1, 4, 6, 7, 9]
    )
    assert (result.z == clean.z)[result.status == SOLVED].all()


def test_a_mass_must_be_positive_definite(tippe):
    masses = [np.eye(2), [[1, 2], [2, 1]], [[1, 0.5], [0, 1]], [[1, 1], [1, 1]], [[np.inf, 0], [0, 1]]]
    assert solve(tippe, J=np.eye(2), q=[-1, 1], mass=masses).status.tolist() == [SOLVED] + 4 * [INVALID]
    diagonals = [[1, 2], [0, 1], [1, -1], [np.nan, 1]]
    assert solve(tippe, J=np.eye(2), q=[-1, 1], mass_diagonal=diagonals).status.tolist() == [SOLVED] + 3 * [INVALID]


@pytest.mark.parametrize("dof", [2, 12])
def test_rounding_does_not_make_a_singular_mass_definite(tippe, dof):
    mass = np.tile(np.eye(dof), (100, 1, 1))
    mass[:, -2:, -2:] = gram(np.random.default_rng(4).uniform(0.1, 1, (100, 2, 1)))
    assert (solve(tippe, J=np.eye(dof), q=-np.ones(dof), mass=mass).status == INVALID).all()
    graded = np.logspace(-20, 20, dof)
    result = solve(tippe, J=np.eye(dof), q=-np.ones(dof), mass=np.diag(graded), exits=0)
    np.testing.assert_allclose(result.z[0], graded)


@pytest.mark.parametrize("n", [3, 4, 8, 11, 16, 28])
def test_bits_depend_on_the_problem_alone(tippe, n):
    random = np.random.default_rng(n)
    drawn = [draw(random, 50, n) for name, draw in SOLVABLE.items() if n % 4 == 0 or "friction" not in name]
    drawn.append((random.normal(size=(5, n, n)) - 3, random.normal(size=(5, n))))
    m, q = (np.concatenate(arrays) for arrays in zip(*drawn, strict=True))
    expected = solve(tippe, "--threads", 1, M=m, q=q)
    assert same_bits(solve(tippe, "in.h5", "--threads", 3), expected)
    for isa in re.search(r"this CPU has ([\w ]+)", tippe.call("--version").stdout)[1].split():
        assert same_bits(solve(tippe, "in.h5", "--threads", 2, env={"TIPPE_ISA": isa}), expected)
    order = random.permutation(len(q))
    shuffled = solve(tippe, M=m[order], q=q[order])
    for name in ("z", "w", "certificate", "residual", "iterations", "method", "status"):
        assert getattr(shuffled, name).tobytes() == getattr(expected, name)[order].tobytes(), name
