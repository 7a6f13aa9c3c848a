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


def between(cdf, low, high):
    return lambda x: (cdf(x) - cdf(mp.mpf(low))) / (cdf(mp.mpf(high)) - cdf(mp.mpf(low)))


def gumbel(x):
    return mp.exp(-mp.exp(-(x - 10) / 2 * mp.pi / mp.sqrt(6) - mp.euler))


def gamma(shape):
    return lambda x: mp.gammainc(shape, 0, x / 2, regularized=True)


def student(dof):
    def cdf(x):
        tail = mp.betainc(mp.mpf(dof) / 2, 0.5, 0, dof / (dof + ((x - 100) / 2) ** 2), regularized=True) / 2
        return tail if x < 100 else 1 - tail

    return cdf


def weibull(x):
    return -mp.expm1(-(((x - 5) / 2) ** 1.7))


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
    ("gumbel", {"mean": 10, "sd": 2}, gumbel),
    ("gumbel", {"mean": 10, "sd": 2, "min": 70, "max": 72}, between(gumbel, 70, 72)),
    ("exponential", {"mean": 4, "min": 1, "max": 6}, between(lambda x: -mp.expm1(-x / 4), 1, 6)),
    ("gamma", {"shape": 3, "scale": 2}, gamma(3)),
    ("gamma", {"shape": 400, "scale": 2, "min": 1000}, between(gamma(400), 1000, 1e4)),
    ("student", {"mean": 100, "scale": 2, "dof": 2.5, "min": 99, "max": 110}, between(student(2.5), 99, 110)),
    ("weibull", {"shape": 1.7, "scale": 2, "shift": 5, "min": 6, "max": 9}, between(weibull, 6, 9)),
    (
        "lognormal",
        {"mean": 3, "sd": 1.5, "min": 0, "max": 2},
        between(lambda x: mp.ncdf(mp.log(x / 3), -LOG_VARIANCE / 2, mp.sqrt(LOG_VARIANCE)), 1e-99, 2),
    ),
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
        {"distribution": "gumbel", "mean": 2, "sd": "w", "min": 2, "max": 3},
        {"distribution": "student", "mean": 2, "scale": "w", "dof": 3, "min": 1},
        {"distribution": "uniform", "min": 2, "max": "2 + w"},
        {"distribution": "triangular", "min": 2, "mode": 2, "max": "2 + w"},
    ],
)
def test_a_swept_width_may_be_zero_but_not_negative(tippe, law):
    result = draws(tippe, law, 5, exits=3, w={"values": [-1, 0, 1]})
    assert np.array_equal(result.status, np.repeat([1, 0, 0], 5))
    assert np.all(result.x[5:10] == 2)
    assert len(set(result.x[10:])) == 5


def test_measurements_are_equally_likely_and_stay_with_the_result(tippe):
    p = draws(tippe, {"distribution": "uniform", "min": 0, "max": 1}, 200).x
    law = {"distribution": "empirical", "file": "pins.csv"}
    for text, keys, values in [
        ("pin;x [mm]\na;3,5\nb;1\nc;2\nd;2\n", {}, [1e-3, 2e-3, 2e-3, 3.5e-3]),
        ("pin,D (mm)\na,3.5\nb,1\nc,2\n", {"column": "D", "min": "1.5 mm"}, [2e-3, 3.5e-3]),
        ("# diameter [um]\n7\n5\n", {}, [5e-6, 7e-6]),
        ("3e0\n-1.5\n", {}, [-1.5, 3]),
        ("x\n4\n", {}, [4]),
    ]:
        (tippe.folder / "pins.csv").write_text(text)
        assert np.array_equal(draws(tippe, law | keys, 200).x, np.array(values)[(p * len(values)).astype(int)])
    (tippe.folder / "pins.csv").unlink()
    tippe.call("replay", "out.h5", "--sample", 1, "-o", "row.h5")
    assert tippe.read("row.h5").x == 4


def test_a_choice_keeps_within_its_bounds(tippe):
    assert set(draws(tippe, {"distribution": "choice", "values": [1, 2, 3, 4], "min": 2, "max": 3.5}).x) == {2, 3}


def test_what_leaves_nothing_to_draw_is_refused(tippe):
    (tippe.folder / "pins.csv").write_text("a,b\n1,2\n3,oops\n")
    (tippe.folder / "bare.txt").write_text("NaN\n1\n")
    for name, keys, said in [
        ("gamma", {"shape": 2, "scale": 1, "max": -1}, "some probability"),
        ("gumbel", {"mean": 0, "sd": 1, "max": -50}, "some probability"),
        ("student", {"mean": 0, "scale": 1, "dof": 0}, "dof must be positive"),
        ("weibull", {"shape": 2, "scale": 1, "shift": 3, "max": 2}, "above shift"),
        ("exponential", {"mean": 1, "min": 3, "max": 2}, "min must not be above max"),
        ("choice", {"values": [1, 2], "min": 3}, "some value"),
        ("empirical", {"file": "pins.csv"}, "no 'column'"),
        ("empirical", {"file": "bare.txt"}, "'NaN' is not a number"),
        ("empirical", {"file": "pins.csv", "column": "b"}, "'oops' is not a number"),
        ("empirical", {"file": "pins.csv", "column": "a", "min": 4}, "no measurement"),
    ]:
        study = {"tippe": 1, "parameters": {"x": {"distribution": name, **keys}}, "outputs": {"y": "x"}}
        assert said in tippe.call("check", tippe.study(study), exits=2).stderr
