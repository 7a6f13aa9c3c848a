"""Each quantile function against mpmath. A parameter's name fixes its probabilities, so a uniform one reveals them."""

import mpmath as mp
import numpy as np
import pytest

mp.mp.dps = 40


def draws(tippe, law, samples=60, exits=0, **others):
    study = {"tippe": 1, "parameters": {"x": law, **others}, "sampling": {"samples": samples}, "outputs": {"y": "x"}}
    return tippe.run(study, exits=exits)


def truncated(low, high):
    return lambda x: (mp.ncdf(-low) - mp.ncdf(-x)) / (mp.ncdf(-low) - mp.ncdf(-high))


def beta(a, b):
    return lambda x: mp.betainc(a, b, 0, x, regularized=True)


LOG_VARIANCE = mp.log(mp.mpf(5) / 4)
LAWS = [
    ("uniform", {"min": 2, "max": 7}, lambda x: (x - 2) / 5),
    ("loguniform", {"min": 1e-6, "max": 1e3}, lambda x: mp.log(x / 1e-6) / mp.log(1e9)),
    ("normal", {"mean": 10, "sd": 2}, lambda x: mp.ncdf(x, 10, 2)),
    ("normal", {"mean": 0, "sd": 1, "min": 0.5, "max": 2}, truncated(0.5, 2)),
    ("normal", {"mean": 0, "sd": 1, "min": 12}, truncated(12, mp.inf)),
    ("normal", {"mean": 0, "sd": 1, "min": 500, "max": 500.001}, truncated(500, mp.mpf(500.001))),
    ("normal", {"mean": 0, "sd": 1, "max": -45}, lambda x: mp.ncdf(x) / mp.ncdf(-45)),
    ("lognormal", {"mean": 3, "sd": 1.5}, lambda x: mp.ncdf(mp.log(x / 3), -LOG_VARIANCE / 2, mp.sqrt(LOG_VARIANCE))),
    ("triangular", {"min": 0, "mode": 1, "max": 4}, lambda x: x * x / 4 if x < 1 else 1 - (4 - x) ** 2 / 12),
    ("triangular", {"min": 0, "mode": 0, "max": 1}, lambda x: 1 - (1 - x) ** 2),
    ("weibull", {"shape": 1.7, "scale": 2}, lambda x: -mp.expm1(-((x / 2) ** 1.7))),
    ("beta", {"alpha": 2, "beta": 5, "min": 1, "max": 3}, lambda x: beta(2, 5)((x - 1) / 2)),
    ("beta", {"alpha": 0.5, "beta": 300.5}, beta(0.5, 300.5)),
]


@pytest.mark.parametrize(("name", "keys", "cdf"), LAWS, ids=[f"{name} {keys}" for name, keys, _ in LAWS])
def test_draws_are_within_1e_14_of_their_quantiles(tippe, name, keys, cdf):
    probabilities = draws(tippe, {"distribution": "uniform", "min": 0, "max": 1}).x
    for p, x in zip(probabilities, draws(tippe, {"distribution": name, **keys}).x, strict=True):
        margin = 1e-14 * abs(mp.mpf(x))
        assert cdf(x - margin) <= p <= cdf(x + margin)


def test_choice_follows_its_weights(tippe):
    p = draws(tippe, {"distribution": "uniform", "min": 0, "max": 1}, 500).x
    x = draws(tippe, {"distribution": "choice", "values": [9, 5, 7, 6, 8], "weights": [0, 1, 0, 3, 0]}, 500).x
    assert np.array_equal(x, np.where(p < 0.25, 5, 6))


@pytest.mark.parametrize(
    "law",
    [
        {"distribution": "normal", "mean": 2, "sd": "w", "min": 2, "max": 3},
        {"distribution": "lognormal", "mean": 2, "sd": "w"},
        {"distribution": "uniform", "min": 2, "max": "2 + w"},
        {"distribution": "triangular", "min": 2, "mode": 2, "max": "2 + w"},
    ],
)
def test_a_swept_width_may_be_zero_but_not_negative(tippe, law):
    result = draws(tippe, law, 5, exits=3, w={"values": [-1, 0, 1]})
    assert np.array_equal(result.status, np.repeat([1, 0, 0], 5))
    assert np.all(result.x[5:10] == 2)
    assert len(set(result.x[10:])) == 5
