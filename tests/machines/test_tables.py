"""Tables, against SciPy's interpolants and their integrals."""

import numpy as np
import pytest
from machines.machine_scenes import EACH_TYPE, EXACT, FLOOR, STEPPED, failure, is_stepped, over, refusal, slider, study
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import CubicSpline

PENALTY = EXACT[0]
RAMP = {"ramp": {"x": [0, 1], "y": [0, 2]}}


def evaluated(table, **rest):
    return {"tippe": 1, "tables": {"f": table}, "outputs": {"y": "f(0.5)"}} | rest


@pytest.mark.parametrize("count", [2, 3, 4, 300])
def test_values_inside_and_beyond_uneven_knots(tippe, count):
    random = np.random.default_rng(count)
    x, y = np.r_[0, np.sort(random.random(count - 2) ** 3), 1], random.normal(size=count)
    closed = np.r_[y[:-1], y[0]]
    points = {"x": x.tolist(), "y": y.tolist()}
    tables = {
        "line": points | {"outside": "hold"},
        "saw": points | {"outside": "repeat"},
        "spline": points | {"outside": "hold", "interpolation": "cubic"},
        "cam": points | {"y": closed.tolist(), "outside": "repeat", "interpolation": "cubic"},
    }
    outputs = {f"of_{name}": f"{name}(u)" for name in tables} | {"end": "spline(1)"}
    described = {"tippe": 1, "tables": tables, "parameters": {"u": {"from": -1.01, "to": 2, "count": 999}}}
    r = tippe.run(described | {"outputs": outputs})
    assert_allclose(r.of_line, np.interp(r.u, x, y), atol=1e-12)
    assert_allclose(r.of_saw, np.interp(r.u % 1, x, y), atol=1e-9)
    assert_allclose(r.of_spline, CubicSpline(x, y)(r.u.clip(0, 1)), atol=1e-8)
    assert_allclose(r.of_cam, CubicSpline(x, closed, bc_type="periodic")(r.u % 1), atol=1e-8)
    assert r.end[0] == y[-1]
    plain = tippe.run(described | {"outputs": outputs}, env={"TIPPE_ISA": "generic"})
    assert_array_equal(plain.of_cam, r.of_cam)


@over(EXACT + STEPPED)
def test_no_spike_is_stepped_over(tippe, analysis):
    """Neither one in time, nor one along the way."""
    spike = {"x": [0, 0.5003, 0.5004, 0.5005, 1], "y": [0, 0, 1e4, 0, 0], "outside": "hold"}
    model = slider("spike(t)", states={"z": {"rate": "spike(q.x)"}})
    model["bodies"]["q"] = model["bodies"]["p"] | {"velocity": [2, 0]}
    outputs = {"speed": {"final": "p.vx"}, "peak": {"max": "p.ax"}, "z": {"final": "z"}}
    r = tippe.run(study(model, outputs, analysis, 1.5, 1e-2, tables={"spike": spike}))
    assert_allclose([r.speed, r.peak / 1e4, 2 * r.z], 1, rtol=2e-2 if is_stepped(analysis) else 1e-7)
    assert r.steps < (600 if is_stepped(analysis) else 60)


@over(STEPPED)
def test_nor_is_one_along_a_state(tippe, analysis):
    spike = {"x": [0, 0.5003, 0.5004, 0.5005, 1], "y": [0, 0, 1e4, 0, 0]}
    model = slider("spike(phase)", states={"phase": {"rate": 1}})
    r = tippe.run(study(model, {"speed": {"final": "p.vx"}}, analysis, 0.9, 1e-2, tables={"spike": spike}))
    assert_allclose(r.speed, 1, rtol=2e-2)


@over(STEPPED)
def test_nor_is_one_that_is_all_of_its_table_or_that_reads_a_speed_or_is_in_an_output(tippe, analysis):
    """The block q gains 2 m/s^2 against friction."""
    pulse = {"x": [0.5003, 0.5004, 0.5005], "y": [0, 1e4, 0], "outside": "hold"}
    q = {"mass": 1, "prescribed": {"angle": 0}, "shapes": {"tip": {"type": "point"}}}
    model = slider("pulse(q.vx) + pulse(mod(t + 0.1, 0.7))", gravity=[0, -10])
    model["bodies"] |= {"q": q, "floor": FLOOR}
    model["contacts"] = {"rub": {"between": ["q", "floor"], "friction": 0.5}}
    model["forces"]["pull"] = {"type": "force", "body": "q", "value": [7, 0]}
    outputs = {"speed": {"final": "p.vx"}, "seen": {"integral": "pulse(t - 0.3) * rub.force"}}
    outputs |= {"peak": {"max": "pulse(1 - q.x)"}, "unseen": {"max": "pulse(t - 0.1)", "from": 0.7}}
    r = tippe.run(study(model, outputs, analysis, 1.2, 1e-2, tables={"pulse": pulse}))
    assert_allclose([r.speed / 2.5, r.seen / 10, r.peak / 1e4], 1, rtol=3e-2)


@over(STEPPED)
def test_a_jump_needs_no_steps_and_a_pulse_that_none_can_follow_fails(tippe, analysis):
    def pushed(x, y):
        return study(slider("f(t)"), {"v": {"final": "p.vx"}}, analysis, 1, 1e-2, tables={"f": {"x": x, "y": y}})

    assert_allclose(tippe.run(pushed([0, 0.503, 0.503 + 1e-12, 1], [0, 0, 1, 1])).v, 0.497, rtol=1e-5)
    assert_allclose(tippe.run(pushed([0, 0.5, 0.5 + 5e-7, 0.5 + 1e-6, 1], [0, 0, 2e6, 0, 0])).v, 1, rtol=1e-2)
    assert "a table changes" in failure(tippe, pushed([0, 0.503, 0.503 + 1e-9, 0.503 + 2e-9, 1], [0, 0, 1e9, 0, 0]))


@over(EXACT)
def test_a_spring_from_a_table_keeps_its_energy(tippe, analysis):
    tables = {"law": {"x": [-2, -0.1, 0, 0.1, 2], "y": [-191, -1, 0, 1, 191]}}
    outputs = {"reach": {"max": "p.x", "from": 4}, "speed": {"max": "p.vx", "from": 4}}
    r = tippe.run(study(slider("-law(p.x)", speed=5.1), outputs, analysis, 5, tables=tables))
    assert_allclose(r.speed, 5.1, rtol=2e-6)
    assert_allclose(r.reach, 0.1 + max(np.roots([50, 1, 0.05 - 5.1**2 / 2])), rtol=2e-6)


@over(EACH_TYPE)
def test_a_cam_has_its_splines_derivatives_turn_after_turn(tippe, analysis):
    x = np.linspace(0, 1, 9)
    y = np.r_[np.sin(2 * np.pi * x[:-1]) ** 3, 0]
    spline = CubicSpline(x, y, bc_type="periodic")
    tables = {"lift": {"x": x.tolist(), "y": y.tolist(), "interpolation": "cubic", "outside": "repeat"}}
    model = {"bodies": {"cam": {"prescribed": {"x": "lift(3 * t)", "y": 0, "angle": 0}}}}
    outputs = {"v": {"final": "cam.vx"}, "a": {"final": "cam.ax"}, "fastest": {"max": "cam.vx"}}
    outputs["passes"] = {"count": "lift(3 * t) > 0.99"}
    r = tippe.run(study(model, outputs, analysis, 1.1, 1e-4, tables=tables))
    fastest = 3 * spline(spline.derivative(2).roots(extrapolate=False), 1).max()
    assert_allclose([r.v[0], r.a[0], r.fastest[0]], [3 * spline(0.3, 1), 9 * spline(0.3, 2), fastest], rtol=1e-6)
    assert r.passes == 4


def test_a_long_record_is_kept_in_the_result(tippe):
    time, shaking = np.arange(100_000) * 1e-3, np.random.default_rng(1).normal(size=100_000).round(3)
    record = tippe.folder / "record.csv"
    np.savetxt(record, np.c_[time * 1e3, shaking], "%.3f", ";", header="Time (ms);Ground accel [m/s^2]", comments="")
    tables = {"ground": {"file": "record.csv", "x": "time", "y": "Ground accel"}}
    described = study(slider("ground(t + 97)"), {"speed": {"final": "p.vx"}}, PENALTY, 2.999, tables=tables)
    r = tippe.run(described)
    tail = shaking[97_000:]
    assert_allclose(r.speed, 1e-3 * (tail.sum() - (tail[0] + tail[-1]) / 2), atol=1e-9)
    assert r.steps < 1.2 * 3000
    record.unlink()
    tippe.call("replay", "out.h5", "--sample", 0, "-o", "one.h5")
    tippe.call("verify", "out.h5")
    tippe.call("report", "one.h5")


@over(EACH_TYPE)
def test_only_rows_that_need_a_value_outside_fail(tippe, analysis):
    sweep = {"k": {"values": [1, 1.5]}}
    guarded = {"a": {"max": "if(t < 1, ramp(t), 0)"}, "b": {"first": "t < 1 and ramp(t) > 1"}}
    guarded |= {"c": {"mean": "ramp(t)", "to": 1}, "d": {"final": "ramp(t - 1)"}, "e": {"max": "if(t > 3, ramp(9), 0)"}}
    assert not tippe.run(study(slider(0), guarded, analysis, 2, tables=RAMP)).status.any()
    plain = {"x": {"final": "p.x"}}
    for force, outputs in [
        ("ramp(k * t)", plain),
        ("ramp(k)", plain),
        (0, {"y": {"max": "ramp(k * sin(pi * t))"}}),
        (0, {"y": {"final": "ramp(k * t)"}}),
        (0, {"end": {"final": "t"}, "y": "ramp(k * end)"}),
    ]:
        described = study(slider(force), outputs, analysis, 1, tables=RAMP, parameters=sweep)
        assert "table 'ramp' is read outside" in failure(tippe, described)
        assert list(tippe.read().status != 0) == [False, True]


def test_a_cams_outline_comes_from_a_table_of_its_lift(tippe):
    x = np.linspace(0, 2 * np.pi, 13)
    y = np.r_[0.005 * np.sin(x[:-1] / 2) ** 4, 0]
    lobe = {"type": "cam", "base_radius": 0.03, "of": "u", "lift": "lift(u)"}
    flat = {"face": {"type": "line", "normal": [0, -1]}}
    model = {
        "gravity": [0, -10],
        "bodies": {
            "cam": {"prescribed": {"x": 0, "y": 0, "angle": "t"}, "shapes": {"lobe": lobe}},
            "tappet": {"mass": 1, "position": [0, 0.03], "prescribed": {"x": 0, "angle": 0}, "shapes": flat},
        },
        "contacts": {"ride": {"between": ["cam", "tappet"]}},
    }
    lift = {"x": x.tolist(), "y": y.tolist(), "interpolation": "cubic", "outside": "repeat"}
    described = study(model, {"y": {"final": "tappet.y"}}, EXACT[2], 2.5, tables={"lift": lift})
    assert_allclose(tippe.run(described).y - 0.03, CubicSpline(x, y, bc_type="periodic")(2.5), atol=1e-7)
    lift |= {"x": (x / 2).tolist(), "outside": "fail"}
    assert "table 'lift' is read outside" in refusal(tippe, described)


def test_tables_and_parameters_use_each_other(tippe):
    table = {"x": ["0 mm", "stroke"], "y": [0, "2 kN"]}
    described = evaluated(table, parameters={"half": "f(5 mm)", "stroke": "10 mm"}, outputs={"y": "half"})
    assert_allclose(tippe.run(described).y, 1000)


@pytest.mark.parametrize(
    ("described", "message"),
    [
        (evaluated({"x": [0, 1, 1], "y": [0, 1, 2]}), "x must rise, but row 3"),
        (evaluated({"x": [0, 1], "y": [0]}), "'x' has 2 values and 'y' has 1"),
        (evaluated({"x": [0], "y": [0]}), "at least two"),
        (evaluated({"x": [1, 2], "y": [0, 1]}), "table 'f' is read outside"),
        (evaluated({"x": [0, 1, "2 ms"], "y": [0, 1, 2]}), "ms"),
        (evaluated({"x": ["0 s", "1 m"], "y": [0, 1]}), "needs a value in s"),
        (evaluated({"x": [0, 1e-300], "y": [0, 1e300]}), "limit"),
        (evaluated({"x": [0, 1], "y": [0, "f(0)"]}), "cycle"),
        (evaluated({"x": [0, 1], "y": [0, "k"]}, parameters={"k": {"values": [1, 2]}}), "same in every row"),
        (evaluated({"x": [0, 1], "y": [0, 1], "outside": "wrap"}), "fail, hold, repeat"),
        (evaluated({"x": [0, 1], "y": [0, 1]}, outputs={"y": "f"}), "needs an argument"),
        (evaluated({"x": [0, 1], "y": [0, 1]}, outputs={"y": "f(0, 1)"}), "takes 1 argument"),
        (evaluated({}, tables={"sin": {}}), "name of a function"),
        (evaluated({"file": "none.csv", "x": "a", "y": "b"}), "cannot read"),
        (evaluated({"file": "data.csv", "x": "time", "y": "forse"}), "did you mean 'force'"),
        (evaluated({"file": "data.csv", "x": "force", "y": "time"}), "row 3, column 'force'"),
        (evaluated({"file": "data.csv", "x": "time", "y": "shake"}), "grams or the acceleration of gravity"),
        (evaluated({"file": "data.csv", "x": "a", "y": "b"}), "needs a header"),
    ],
)
def test_mistakes(tippe, described, message):
    (tippe.folder / "data.csv").write_text("time,force [kN],shake [g]\n0,1,0\n1,2,0\n2,1,0\n")
    assert message in refusal(tippe, described)
