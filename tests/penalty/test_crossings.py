"""No crossing, peak or pole is lost, however long the steps could be. Rows are random cases with exact answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scenes import ball, ball_on_floor, particle, penalty, uniform

ROWS = 40
each_integrator = pytest.mark.parametrize("integrator", ["explicit", "implicit"])
COASTING = particle(velocity=[1, 0])  # p.x = t, with no error to hold the steps down


def loguniform(low, high):
    return {"distribution": "loguniform", "min": low, "max": high}


# Two close pairs of roots, and one alone.
CLOSE = {"a": uniform(0.1, 0.3), "b": uniform(0.4, 0.6), "c": uniform(0.7, 0.9)}
CLOSE |= {"d": loguniform(1e-5, 0.05), "e": loguniform(1e-5, 0.05)}


def waves(r):
    """Where sin(w x) + sin(3 w x) / 9, whose peak of 8/9 is flat to the third order, is above its value at pi/2 - u."""
    crests = np.pi / 2 + 2 * np.pi * np.arange(3)[:, None]
    return [((crest - r.d - 0.02) / 17, (crest + r.d + 0.02) / 17) for crest in crests]


# A condition on X in [0, 1], and the intervals in which it holds.
CONDITIONS = {
    "(X - a) * (X - a - d) * (X - b) * (X - b - e) * (c - X) < 0": lambda r: [
        (r.a, r.a + r.d), (r.b, r.b + r.e), (r.c, 1)],
    "X^2 - (2 * a + d) * X + a * (a + d) < 0": lambda r: [(r.a, r.a + r.d)],
    "((X - a)^2 + 1e-12) * (X - b) * (X - b - e) < 0": lambda r: [(r.b, r.b + r.e)],
    "sin(17 * X) + sin(51 * X) / 9 > cos(d + 0.02) - cos(3 * d + 0.06) / 9": waves,
    "cos(9 * (X - a)) > cos(9 * d) and X < 0.6": lambda r: [(r.a - r.d, r.a + r.d)],
    "abs(abs(X - b) - 0.2) < d": lambda r: [(r.b + s - r.d, r.b + s + r.d) for s in (-0.2, 0.2)],
    "min(abs(X - a) - d, abs(X - c) - e) < 0": lambda r: [(r.a - r.d, r.a + r.d), (r.c - r.e, r.c + r.e)],
    "max(a - X, X - a - d) <= 0": lambda r: [(r.a, r.a + r.d)],
    "floor(1 + d^2 - (X - b)^2) > 0": lambda r: [(r.b - r.d, r.b + r.d)],
    "mod(X - a, 0.35) < d and X < a + 0.6": lambda r: [(r.a + s, r.a + s + r.d) for s in (0, 0.35)],
    "round(0.5 + e - abs(X - c)) == 1": lambda r: [(r.c - r.e, r.c + r.e)],
    "clamp((X - b)^2, 0, 0.01) < e^2": lambda r: [(r.b - r.e, r.b + r.e)],
    "atan2(b - X, -1) > pi - d": lambda r: [(r.b - np.tan(r.d), r.b)],
    "exp(-((X - c) / d)^2) > 0.5": lambda r: [(r.c - r.d * np.log(2) ** 0.5, r.c + r.d * np.log(2) ** 0.5)],
    "not isnan(sqrt(d^2 - (X - b)^2))": lambda r: [(r.b - r.d, r.b + r.d)],
    "1 / (X - b) > 1 / e": lambda r: [(r.b, r.b + r.e)],
}  # fmt: skip


@each_integrator
@pytest.mark.parametrize("condition", CONDITIONS)
def test_every_interval_of_a_condition_is_found(tippe, integrator, condition):
    def run(model, outputs, **analysis):
        return tippe.run(penalty(model, outputs, CLOSE, ROWS, duration=1, integrator=integrator, **analysis))

    on_state, on_time = condition.replace("X", "p.x"), condition.replace("X", "t")
    r = run(COASTING, {"n": {"count": on_state}, "held": {"duration": on_state}, "begins": {"first": on_state}})
    spans = CONDITIONS[condition](r)
    total = sum(end - start for start, end in spans)
    assert_array_equal(r.n, len(spans))
    assert_allclose([r.held, r.begins], [total, spans[0][0]], rtol=0, atol=1e-8)

    assert_allclose(run(COASTING, {"x": {"final": "p.x"}}, stop=on_state).x, spans[0][0], rtol=0, atol=1e-8)
    assert_allclose(run(particle(f"if({on_time}, 1, 0)"), {"v": {"final": "p.vx"}}).v, total, rtol=0, atol=1e-8)
    driven = {"bodies": {"p": {"prescribed": {"x": f"if({on_time}, t, 0)", "y": 0, "angle": 0}}}}
    assert_allclose(run(driven, {"held": {"duration": "p.vx > 0.5"}}).held, total, rtol=0, atol=1e-8)


@each_integrator
def test_a_double_root_holds_for_no_time_and_hides_no_other(tippe, integrator):
    condition = "(p.x - a)^2 * (p.x - b) * (p.x - b - e) < 0"
    outputs = {"held": {"duration": condition}, "never": {"duration": "sin(20 * p.x + a) > 1"}}
    r = tippe.run(penalty(COASTING, outputs, CLOSE, ROWS, duration=1, integrator=integrator))
    assert_allclose([r.held, r.never], [r.e, 0 * r.e], rtol=0, atol=1e-8)
    assert r.steps.max() < 300


@each_integrator
def test_equality_holds_at_a_crossing(tippe, integrator):
    level = "(p.x - a) * (p.x - a - d) * (p.x - b)"
    outputs = {
        "begins": {"first": f"{level} == 0"},
        "n": {"count": f"{level} == 0"},
        "held": {"duration": f"{level} == 0"},
        "gaps": {"count": f"{level} != 0"},
        "jumped": {"count": "2 * floor(p.x + a) == 1"},
        "pole": {"count": "1 / (p.x - a) == 0"},
        "touched": {"first": "abs(p.x - a) == 0"},
        "stepped": {"count": "if(p.x < b, p.x, p.x + 1) == b + 0.5"},
    }
    r = tippe.run(penalty(COASTING, outputs, CLOSE, ROWS, duration=1, integrator=integrator))
    assert_allclose([r.begins, r.touched, r.held], [r.a, r.a, 0 * r.a], rtol=0, atol=1e-8)
    assert_array_equal([r.n, r.gaps, r.jumped, r.stepped, r.pole], np.outer([3, 4, 0, 0, 0], np.ones(ROWS)))
    assert r.steps.max() < 500
    r = tippe.run(penalty(COASTING, {"x": {"final": "p.x"}}, CLOSE, ROWS, duration=1, stop="p.x == c"))
    assert_allclose(r.x, r.c, rtol=1e-8)


def test_a_count_of_points_that_jumps_over_a_value_never_equals_it(tippe):
    feet = {name: {"type": "circle", "radius": 0.01, "at": [x, 0]} for name, x in (("left", -0.1), ("right", 0.1))}
    body = {**ball(0.01, 1, position=["a", 0.02], velocity=[0, "-b"]), "inertia": 0.01, "shapes": feet}
    outputs = {"one": {"count": "hit.points == 1"}, "two": {"count": "hit.points == 2"}}
    r = tippe.run(penalty(ball_on_floor(body, stiffness=1e9, restitution=1), outputs, CLOSE, ROWS, duration=0.1))
    assert_array_equal([r.one, r.two], np.outer([0, 1], np.ones(ROWS)))


# A signal of X in [0, 1], and its greatest value.
PEAKS = {
    "atan2(b - X, -1)": lambda r: np.pi,
    "-atan2(b - X, -1)": lambda r: np.pi,
    "mod(X + a, 0.37)": lambda r: 0.37,
    "if(X < b, X, -X)": lambda r: r.b,
    "if(abs(X - b) < d, 2 - X, X)": lambda r: 2 - r.b + r.d,
    "sqrt(1 / (1 + ((X - c) / e)^2) + 3)": lambda r: 2,
    "hypot(cos(9 * (X - b)), 0.5 * sin(9 * (X - b)))": lambda r: 1,
    "sqrt(1e3 - 1e3 * (X - c)^2 * ((X - a)^2 + d) * ((X - b)^2 + e))": lambda r: 1e3**0.5,
    "1 - abs(X - b)": lambda r: 1,
    "min(3 * (X - b), b - X) + c": lambda r: r.c,
    "max(1 - 30 * abs(X - a), 1 + d - 50 * abs(X - c))": lambda r: 1 + r.d,
    "1 - sqrt(abs(X - b) + 1e-4)": lambda r: 0.99,
    "1 - 1e3 * (X - c)^2 * ((X - a)^2 + d) * ((X - b)^2 + e)": lambda r: 1,
    "cos(40 * (X - b)) - d * (X - b)^2": lambda r: 1,
    "X + 2 * exp(-((X - a) / d)^2) * (1 - X / 2)": lambda r: 2,
    "1 / (1 + ((X - c) / e)^2)": lambda r: 1,
    "sin(9 * (X - b)) / (X - b)": lambda r: 9,
    "(X - b) / abs(X - b)": lambda r: 1,
    "-1 / (X - b)^2 + 0 * X": lambda r: -1 / np.maximum(r.b, 1 - r.b) ** 2,
}


@each_integrator
@pytest.mark.parametrize("signal", PEAKS)
def test_the_highest_peak_is_found(tippe, integrator, signal):
    outputs = {"top": {"max": signal.replace("X", "p.x")}, "bottom": {"min": f"-({signal.replace('X', 't')})"}}
    for name, sign in (("top", 1), ("bottom", -1)):
        r = tippe.run(penalty(COASTING, {name: outputs[name]}, CLOSE, ROWS, duration=1, integrator=integrator))
        assert_allclose(sign * getattr(r, name), PEAKS[signal](r), rtol=1e-7)


def integral_of_atan(x):
    return x * np.arctan(x) - np.log1p(x * x) / 2


def sine_integral(x):
    nodes, weights = np.polynomial.legendre.leggauss(20)
    return x * (weights @ np.sinc(np.outer(nodes + 1, x) / (2 * np.pi))) / 2


AREAS = {
    "atan2(b - X, -1) + 4": lambda r: 4 + np.pi * (2 * r.b - 1) - integral_of_atan(r.b) + integral_of_atan(1 - r.b),
    "exp(-((X - b) / d)^2)": lambda r: r.d * np.pi**0.5,
    "max(0, d - abs(X - b))": lambda r: r.d**2,
    "max(0, d^2 - (X - b)^2)": lambda r: 4 / 3 * r.d**3,
    "1 / (1 + ((X - c) / e)^2)": lambda r: r.e * (np.arctan(r.c / r.e) + np.arctan((1 - r.c) / r.e)),
    "sin(9 * (X - b)) / (X - b)": lambda r: sine_integral(9 * r.b) + sine_integral(9 - 9 * r.b),
    "(X - a) / abs(X - a)": lambda r: 1 - 2 * r.a,
    "sqrt(abs(X - b))": lambda r: (r.b**1.5 + (1 - r.b) ** 1.5) / 1.5,
}


@each_integrator
@pytest.mark.parametrize("signal", AREAS)
def test_an_integral_is_right_across_jumps_and_pulses(tippe, integrator, signal):
    outputs = {"area": {"integral": signal.replace("X", "p.x")}}
    r = tippe.run(penalty(COASTING, outputs, CLOSE, ROWS, duration=1, integrator=integrator, tolerance=1e-8))
    assert_allclose(r.area, AREAS[signal](r), rtol=2e-7)
    assert r.steps.max() < 100_000


POLES = ["1 / X", "1 / X^2", "1 / abs(X)", "X^-3", "abs(X)^-1.3", "tan(X + pi / 2)", "1 / sin(X)", "1 / (1 - cos(X))"]
POLES += ["1e-9 / X + 5", "if(X > 0, 1 / X, 0)", "if(X < 0, -1 / X, 0)", "X / X^2", "1 / (exp(X) - 1)"]
POLES += ["(1 - cos(X)) / X^3"]


@pytest.mark.parametrize(
    ("reducer", "signal"),
    [(reducer, signal) for reducer in ("max", "min", "integral", "mean", "rms") for signal in POLES]
    + [("max", "-log(abs(X))"), ("min", "-log(X^2)"), ("max", "1 / sqrt(abs(X))"), ("max", "atanh(1 - X^2)")],
)
def test_a_pole_fails_its_row(tippe, reducer, signal):
    signal = f"{'-' if reducer == 'min' else ''}({signal.replace('X', '(p.x - at)')})"
    study = penalty(COASTING, {"out": {reducer: signal}}, {"at": uniform(0.1, 1.5)}, ROWS, duration=1)
    r = tippe.run(study, exits=3)
    assert_array_equal(r.status != 0, r.at < 1)
    assert r.steps.max() < 10_000


@each_integrator
@pytest.mark.parametrize(
    ("signal", "limit"),
    [
        ("(1 - cos(X)) / X^2", 1 / 2),
        ("(X - sin(X)) / X^3", 1 / 6),
        ("(exp(X) - 1 - X) / X^2 * exp(-X / 3 - X^2)", 1 / 2),
    ],
)
def test_rounding_near_zero_over_zero_is_neither_a_peak_nor_a_pole(tippe, integrator, signal, limit):
    value = signal.replace("X", "(p.x - b)")
    outputs = {"top": {"max": value}, "bottom": {"min": value}}
    r = tippe.run(penalty(COASTING, outputs, CLOSE, ROWS, duration=1, integrator=integrator))
    ends = [eval(signal.replace("^", "**"), {**vars(np), "X": x}) for x in (-r.b, 1 - r.b)]
    assert_allclose(r.top, limit, rtol=1e-6)
    assert_allclose(r.bottom, np.minimum(*ends), rtol=1e-6)


@pytest.mark.parametrize("force", ["1 / X", "1e-6 / X", "tan(X + pi / 2)", "1 + 1e-9 * sqrt(X^2 - 1e-10)"])
def test_a_force_that_is_ever_infinite_or_undefined_fails_its_row(tippe, force):
    model = particle(force.replace("X", "(t - at)"))
    r = tippe.run(penalty(model, {"v": {"final": "p.vx"}}, {"at": uniform(0.1, 1.5)}, ROWS, duration=1), exits=3)
    assert_array_equal(r.status != 0, r.at < 1)


@pytest.mark.parametrize("reducer", ["max", "min", "integral"])
def test_a_signal_that_is_briefly_undefined_has_no_value(tippe, reducer):
    outputs = {"out": {reducer: "sqrt((p.x - at)^2 - 1e-10)"}}
    r = tippe.run(penalty(COASTING, outputs, {"at": uniform(0.1, 1.5)}, ROWS, duration=1), exits=(0, 3))
    assert_array_equal(np.isnan(r.out), r.at < 1)
