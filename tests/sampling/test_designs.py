"""Each sampling method keeps its promise, and designs that cannot be drawn are refused."""

import numpy as np
import pytest
from scipy import stats

UNIT = {"distribution": "uniform", "min": 0, "max": 1}


def design(names, method, samples, **more):
    parameters = {name: UNIT for name in names} | more.pop("parameters", {})
    sampling = {"method": method, "samples": samples, **more}
    return {"tippe": 1, "parameters": parameters, "sampling": sampling, "outputs": {"y": "1"}}


def columns(result, names):
    return np.array([getattr(result, name) for name in names])


def is_latin(x):
    return np.array_equal(np.sort(np.floor(x * len(x))), np.arange(len(x)))


def test_random_draws_depend_on_seed_name_and_replicate_alone(tippe):
    few = tippe.run(design("ab", "random", 100, seed=7))
    more = tippe.run(design("cba", "random", 20000, seed=7))
    assert np.array_equal(columns(few, "ab"), columns(more, "ab")[:, :100])
    assert not np.isin(tippe.run(design("ab", "random", 100, seed=7 + 2**32)).a, few.a).any()
    assert stats.kstest(more.a, "uniform").pvalue > 1e-3
    assert np.abs(np.corrcoef([*columns(more, "abc"), np.roll(more.a, 1)]) - np.eye(4)).max() < 0.03


@pytest.mark.parametrize("samples", [1, 2, 3, 17, 1000, 4097])
def test_latin_hypercube_fills_each_stratum_once(tippe, samples):
    assert all(map(is_latin, columns(tippe.run(design("abc", "lhs", samples)), "abc")))


@pytest.mark.parametrize("samples", [12, 5000])
def test_latin_columns_are_independent_permutations(tippe, samples):
    names = [f"p{k}" for k in range(60)]
    x = np.vstack([columns(tippe.run(design(names, "lhs", samples)), names), np.arange(samples)])
    scores = np.corrcoef(x)[np.triu_indices(len(x), 1)] * np.sqrt(samples - 1)
    assert abs(scores.mean()) < 0.1
    assert scores.std() == pytest.approx(1, abs=0.06)
    neighbours = [np.corrcoef(column[1:], column[:-1])[0, 1] + 1 / samples for column in x[:-1]]
    assert abs(np.mean(neighbours)) * np.sqrt(60 * samples) < 3.5


def test_sobol_points_are_scrambled_joe_kuo_points(tippe):
    """Scrambling keeps the number of leading digits that two points share."""
    names = [f"p{k}" for k in range(1111)]
    ours = columns(tippe.run(design(names, "sobol", 256)), names)
    order = np.arange(256)
    theirs = np.empty_like(ours)
    theirs[:, order ^ order >> 1] = stats.qmc.Sobol(len(names), scramble=False).random(256).T

    def shared_digits(x):
        digits = (x * 2**30).astype(np.int64)
        return np.frexp(digits[:, 1:] ^ digits[:, :1])[1]

    assert np.array_equal(shared_digits(ours), shared_digits(theirs))
    assert stats.kstest(ours[:, 0], "uniform").pvalue > 1e-3


def test_scrambling_gives_owens_variance(tippe):
    """The mean of x over n = 2^k points has the variance 1 / (12 n^3); a mere shift would leave 1 / (12 n^2)."""
    names = [f"p{k}" for k in range(300)]
    errors = columns(tippe.run(design(names, "sobol", 1024)), names).mean(axis=1) - 0.5
    assert np.mean(errors**2) * 12 * 1024**3 == pytest.approx(1, abs=0.3)


def test_saltelli_groups(tippe):
    x = columns(tippe.run(design("abc", "saltelli", 64)), "abc").T.reshape(64, 5, 3)
    assert all(map(is_latin, x[:, :2].reshape(64, 6).T))
    assert not np.isin(x[:, 0], x[:, 1]).any()
    for j in range(3):
        assert np.array_equal(x[:, 2 + j], np.where(np.arange(3) == j, x[:, 1], x[:, 0]))


@pytest.mark.parametrize("method", ["random", "lhs", "sobol", "saltelli"])
def test_sweeps_nest_and_share_their_draws(tippe, method):
    sweeps = {"s": {"values": [3, 1]}, "r": {"from": 0, "to": 1, "count": 3}}
    result = tippe.run(design("a", method, 7, parameters=sweeps))
    replicates = 21 if method == "saltelli" else 7
    assert np.array_equal(result.s, np.repeat([3, 1], 3 * replicates))
    assert np.array_equal(result.r, np.tile(np.repeat([0, 0.5, 1], replicates), 2))
    assert np.array_equal(result.a, np.tile(result.a[:replicates], 6))


@pytest.mark.parametrize("method", ["random", "lhs", "sobol"])
def test_copula_keeps_margins_and_gives_the_correlations(tippe, method):
    pairs = [["d", "a", 0.8], ["c", "d", -0.4]]
    x = columns(tippe.run(design("abcd", method, 16384, correlations=pairs)), "abcd")
    expected = [[1, 0, 0, 0.8], [0, 1, 0, 0], [0, 0, 1, -0.4], [0.8, 0, -0.4, 1]]
    assert np.allclose(np.corrcoef(stats.norm.ppf(x)), expected, atol=0.025)
    assert all(is_latin(row) if method == "lhs" else stats.kstest(row, "uniform").pvalue > 1e-3 for row in x)


def test_copula_is_the_cholesky_factor_on_normal_scores(tippe):
    free = stats.norm.ppf(columns(tippe.run(design("ab", "random", 500)), "ab"))
    joined = tippe.run(design("ab", "random", 500, correlations=[["a", "b", 0.6]]))
    assert np.allclose(joined.b, stats.norm.cdf(0.6 * free[0] + 0.8 * free[1]), rtol=1e-13, atol=0)


@pytest.mark.parametrize(
    ("study", "words"),
    [
        (design("ab", "saltelli", 8, correlations=[["a", "b", 0.5]]), "independent"),
        (design("", "saltelli", 8, parameters={"s": {"values": [1, 2]}}), "random"),
        (design("abc", "sobol", 8, correlations=[["a", "b", 0.9], ["b", "c", 0.9]]), "not positive definite"),
        (design("ab", "sobol", 8, correlations=[["a", "b", 1]]), "between -1 and 1"),
        (design("ab", "sobol", 8, correlations=[["a", "a", 0.5]]), "itself"),
        (design("ab", "sobol", 8, correlations=[["a", "b", 0.5], ["b", "a", 0.2]]), "twice"),
        (design("ab", "lhs", 10**7, correlations=[["a", "b", 0.5]]), "use 'sobol'"),
        (design([f"p{k}" for k in range(556)], "saltelli", 8), "at most 555"),
    ],
)
def test_refusals_give_the_reason_and_the_place(tippe, study, words):
    message = tippe.call("run", tippe.study(study), "-o", "out.h5", exits=2).stderr
    assert words in message
    assert message.split(":")[1].isdigit()
    assert [path.name for path in tippe.folder.iterdir()] == ["study.yaml"]
