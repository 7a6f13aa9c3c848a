"""What reports say and draw, read back from their HTML."""

import html
import re
import shlex
from decimal import Decimal

import h5py
import numpy as np
import pytest
from scipy import stats

UNIT = {"distribution": "uniform", "min": 0, "max": 1}
NUMBER = r"-?\d+\.?\d*"
SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")


def study(parameters, outputs, **sampling):
    return {"tippe": 1, "parameters": parameters, "sampling": sampling, "outputs": outputs}


def report(tippe, name="out.h5"):
    tippe.call("report", name, "-o", "page.html")
    page = (tippe.folder / "page.html").read_text(encoding="utf-8")
    assert len(page.encode()) < 5e6
    body = page[page.index("<main>") : page.index("</main>")].split('<section id="study">')[0]
    assert not re.search(r"(?<![a-z])(nan|inf)(?![a-z])", body)
    return body


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).replace("−", "-").split())


class Chart:
    """The first figure whose caption starts so. Its marks are read as a person would: against its linear ticks."""

    def __init__(self, page, caption):
        self.svg = re.search(f"<figcaption>{re.escape(caption)}.*?</figure>", html.unescape(page), re.S)[0]

    def value(self, axis, pixels):
        ticks = re.search(f'<g class="{axis}">(.*?)</g>', self.svg)[1].replace("−", "-")
        at, labels = np.array(re.findall(f' {axis}="({NUMBER})"[^>]*>({NUMBER})<', ticks), float).T
        return np.polyval(np.polyfit(at - (3.5 if axis == "y" else 0), labels, 1), pixels)

    def decades(self, pixels):
        ticks = re.search('<g class="y">(.*?)</g>', self.svg)[1].translate(SUPERSCRIPTS)
        at, powers = np.array(re.findall(f' y="({NUMBER})"[^>]*>10({NUMBER})<', ticks), float).T
        return np.polyval(np.polyfit(at - 3.5, powers, 1), pixels)

    def paths(self, kind):
        found = re.findall(f'<path class="{kind}[^"]*" d="([^"]*)"', self.svg)
        return [np.array(re.findall(NUMBER, path.replace("h0", "")), float) for path in found]

    def curves(self, kind):
        return [(self.value("x", path[::2]), self.value("y", path[1::2])) for path in self.paths(kind)]


def test_distributions_and_trends_are_drawn_against_their_ticks(tippe):
    parameters = {"idle": UNIT, "R": {"distribution": "uniform", "min": "10 mm", "max": "20 mm"}}
    tippe.run(study(parameters, {"y": "(R / 10 mm)^2"}, method="sobol", samples=4096))
    page = report(tippe)
    assert sum(int(n.replace(",", "")) for n in re.findall("<title>(.*?)<", Chart(page, "Histogram").svg)) == 4096
    ((y, percent),) = Chart(page, "Distribution curve").curves("line")
    assert np.allclose(percent, 100 * (np.sqrt(np.clip(y, 1, 4)) - 1), atol=0.3)
    trend = Chart(page, "Against")
    assert "R [mm]" in trend.svg
    for kind in ("line", "cloud", "band"):  # R alone decides y, so the band has no width
        ((millimetres, y),) = trend.curves(kind)
        assert np.allclose(y, (millimetres / 10) ** 2, atol=0.005)


def test_a_small_probability_has_its_own_scale_and_an_interval(tippe):
    tippe.run(study({"a": UNIT, "b": UNIT}, {"rare": "b < 0.05 * a"}, method="sobol", samples=8192))
    chart = Chart(report(tippe), "Against a")
    ((a, edges),) = chart.curves("band")
    assert np.all(np.sign(edges - 0.05 * a) == np.repeat([1, -1], len(a) // 2))
    assert np.ptp(chart.paths("line")[0][1::2]) > 60  # pixels


@pytest.mark.parametrize(
    ("caption", "event", "sign"), [("Exceedance", "y > limit", 1), ("Shortfall", "y < -limit", -1)]
)
def test_weighted_rows_are_drawn_as_the_plain_distribution_with_its_tail(tippe, caption, event, sign):
    normal = {"distribution": "normal", "mean": 0, "sd": 1}
    parameters = {"idle": normal, "z": normal, "k": {"values": [2.6]}, "limit": "2 * k"}
    model = {"dimensions": 2, "bodies": {"stone": {"mass": 1, "inertia": 1, "velocity": ["z", 0]}}}
    motion = {"model": model, "analysis": {"type": "penalty", "duration": 1}}
    series = {"every": 0.5, "record": {"x": "stone.x"}}
    tippe.run({**study(parameters, {"y": "z", "e": event}, method="rare", event="e"), **motion, "series": series})
    page = report(tippe)
    tail = Chart(page, caption)
    (line,), (band,), (rule,) = (tail.paths(kind) for kind in ("line", "band", "rule"))
    y, decades = sign * tail.value("x", line[::2]), tail.decades(line[1::2])
    assert np.allclose(decades[y < 5.5], np.log10(stats.norm.sf(y[y < 5.5])), atol=0.35)
    assert tail.value("x", rule[0]) == pytest.approx(sign * 5.2, abs=0.02) and len(band) == 2 * len(line)
    ((y, percent),) = Chart(page, "Distribution curve").curves("line")
    assert np.allclose(percent, 100 * stats.norm.cdf(y), atol=12)
    drawn = Chart(page.split('id="inputs"')[1], "z")
    assert abs(drawn.value("x", min(drawn.paths("bar"), key=lambda bar: bar[3])[0])) < 1.5
    assert np.all(np.abs(Chart(page, "Against z").curves("cloud")[0][0]) < 4)
    assert abs(Chart(page.split('id="series"')[1], "x").curves("line")[0][1][-1]) < 0.4
    assert re.search(r"probability is [\d.]+×10⁻[⁷⁸]; 95% interval", words(page))
    assert re.search(r"What drives it.* z idle .*Its likeliest row .* z = -?5\.", words(page))
    assert "once the search had ended" in page
    assert re.search(r" [\d.]+e-0[78] +[\d.]+e-0[78] to", tippe.call("summary", "out.h5").stdout)


def test_convergence_follows_the_running_mean(tippe):
    y = tippe.run(study({"u": UNIT}, {"y": "u"}, samples=1000)).y
    chart = Chart(report(tippe), "Convergence")
    rows = np.array([16, 32, 64, 128, 256, 512, 1000])
    assert np.allclose(chart.value("y", chart.paths("line")[0][1::2]), np.cumsum(y)[rows - 1] / rows, atol=1e-3)
    edges = chart.value("y", chart.paths("band")[0][1::2])
    assert np.allclose(edges[:7] - edges[:6:-1], 2 * 1.96 / np.sqrt(12 * rows), rtol=0.25)


def test_sobol_bars_have_the_shares_of_a_sum(tippe):
    tippe.run(study({"a": UNIT, "b": UNIT}, {"y": "a + 2 * b"}, method="saltelli", samples=1024))
    chart = Chart(report(tippe), "Sobol")
    assert np.allclose([chart.value("x", bar[2]) for bar in chart.paths("bar")], [0.8, 0.8, 0.2, 0.2], atol=0.01)


def test_two_sweeps_give_a_map_curves_and_a_table(tippe):
    parameters = {"a": {"from": 0, "to": 3, "count": 4}, "b": {"values": [20, 10]}, "u": UNIT}
    tippe.run(study(parameters, {"y": "a * b + 10 * u", "never": "u > 2"}, method="sobol", samples=256))
    page = report(tippe)
    assert Chart(page, "Mean over a and b").svg.split('class="cells"')[1].count("<path") == 8
    chart = Chart(page, "Along the sweep of a")
    for b, (a, mean), (round_trip, edges) in zip([10, 20], chart.curves("line"), chart.curves("band"), strict=True):
        assert np.allclose(mean, a * b + 5, atol=0.1)
        assert np.allclose(edges, round_trip * b + np.repeat([9.5, 0.5], 4), atol=0.15)
    # 1 - 0.025^(1/256)
    points, pooled = words(page).split("All points together")[:2]
    assert re.search(r"a = 3, b = 10 (35\.00|34\.99)\d+ ± 0\.00\d+ 2\.89", points)
    assert "a = 3, b = 10 0.0% in 0 of 256 rows; 95% interval 0.0% to 1.4%" in points
    assert "of 2,048 rows" in pooled and "of 2,048 rows" not in points


@pytest.mark.parametrize("samples", [1, 16])
@pytest.mark.parametrize("count", [13, 1000])
def test_a_long_sweep_leads_with_its_points_from_end_to_end(tippe, count, samples):
    parameters = {"a": {"from": 1, "to": 2, "count": count}, "u": UNIT}
    tippe.run(study(parameters, {"y": "a + u", "big": "sqrt(1.5 - a) > u"}, samples=samples))
    first = words(report(tippe).split("<details>")[0])
    assert "a = 1 " in first and "a = 2 " in first and f"{samples} undefined" in first


def test_a_mean_and_its_uncertainty_share_their_unit_and_their_last_digit(tippe):
    cases = [(130.8554e-6, 1e-8, "m"), (-2.5, 30, "N"), (3e4, 4e3, "Pa"), (1, 1e-7, "1"), (1e-7, 1e-9, "m^2")]
    cases += [(-3e12, 1e9, "1"), (5e4, 2e4, "1"), (0, 1e-200, "1")]
    outputs = {f"y{k}": {"value": f"{m} + {sd} * z", "unit": unit} for k, (m, sd, unit) in enumerate(cases)}
    result = tippe.run(study({"z": {"distribution": "normal", "mean": 0, "sd": 1}}, outputs, samples=2000))
    page, text = words(report(tippe)), tippe.call("summary", "out.h5").stdout
    prefixes = {"µm": 1e-6, "um": 1e-6, "kPa": 1e3}
    for k, (_, sd, _) in enumerate(cases):
        values = getattr(result, f"y{k}")
        half = 1.96115 * sd * result.z.std(ddof=1) / np.sqrt(2000)
        *pair, power, unit = re.search(rf"y{k} \(?({NUMBER}) ± ({NUMBER})(?:\)×10(\S+))? (\S+)", page).groups("0")
        power = power.translate(SUPERSCRIPTS)
        label, *cells = re.search(rf"y{k} +(?:\[(\S+)\] +)?(\S+) +(\S+)", text).groups("")
        for shown, symbol in (([f"{number}e{power}" for number in pair], unit), (cells, label)):
            mean, error = map(Decimal, shown)
            size = prefixes.get(symbol, 1)
            assert mean.as_tuple().exponent == error.as_tuple().exponent
            assert float(error) * size == pytest.approx(half, rel=0.05, abs=0)
            assert abs(float(mean) * size - values.mean()) <= 0.051 * half


def test_a_fan_holds_the_quantiles_of_a_series(tippe):
    model = {"dimensions": 2, "bodies": {"stone": {"mass": 1, "inertia": 1, "velocity": ["v", 0]}}}
    motion = {"model": model, "analysis": {"type": "penalty", "duration": 1}}
    series = {"every": 0.1, "record": {"x": "stone.x"}}
    tippe.run({**study({"v": UNIT}, {"y": "v"}, method="sobol", samples=4096), **motion, "series": series})
    bands = Chart(report(tippe).split('id="series"')[1], "x").curves("band")
    for (time, x), levels in zip(bands, [(1, 0), (0.95, 0.05), (0.75, 0.25)], strict=True):
        assert np.allclose(x, time * np.repeat(levels, 11), atol=0.004)


def test_failures_and_extremes_come_with_commands_that_work(tippe):
    parameters = {"x": UNIT, "z": {"distribution": "normal", "mean": 0, "sd": "x - 0.25"}}
    result = tippe.run(study(parameters, {"y": "z"}, method="lhs", samples=400), exits=3)
    name = "it's $HOME; a <b>.h5"
    (tippe.folder / "out.h5").rename(tippe.folder / name)
    page = report(tippe, name)
    assert "25% of the rows gave no result" in words(page)
    assert "Where in x" in page
    rows = [np.argmax(result.status != 0), np.nanargmin(result.y), np.nanargmax(result.y)]
    for command, row in zip(re.findall('<code class="command">(.*?)</code>', page), rows, strict=True):
        tippe.call(*shlex.split(html.unescape(command))[1:], exits=(0, 3))
        assert tippe.read(f"row-{row}.h5").x == result.x[row]
    assert "This row failed" in report(tippe, f"row-{rows[0]}.h5")


@pytest.mark.parametrize(("method", "samples"), [("random", 1), ("random", 2), ("lhs", 300), ("saltelli", 64)])
@pytest.mark.parametrize("levels", [[1], [1, 1, 2]])
def test_degenerate_outputs(tippe, method, samples, levels):
    outputs = {
        "constant": "3 mm",
        "undefined": "sqrt(-1 - u)",
        "rounded": "(u + 1) - u",
        "huge": "1.7e308 * (2 * u - 1)",
        "tiny": "1e-320 * u",
        "narrow": "1 + 1e-9 * u",
        "wide": "10^(600 * u - 300)",
        "rare": "if(u < 0.01, k, sqrt(-u))",
    }
    tippe.run(study({"u": UNIT, "k": {"values": levels}}, outputs, method=method, samples=samples))
    text = words(report(tippe))
    assert "constant 3 mm" in text
    assert "undefined –" in text
    if samples > 1:
        assert "It is 3 mm in every row." in text
        assert "It is 1 in every row" in text
        assert "No row has a value." in text


@pytest.mark.parametrize("distribution", ["uniform", "loguniform"])
def test_failures_are_placed_on_the_axis_that_spreads_the_rows_evenly(tippe, distribution):
    x = {"distribution": distribution, "min": 1e-6, "max": 1}
    z = {"distribution": "normal", "mean": 0, "sd": "0.9 - x"}
    tippe.run(study({"x": x, "z": z}, {"y": "z"}, method="lhs", samples=4000), exits=3)
    counts = [int(n.replace(",", "")) for n in re.findall("<title>(.*?)<", Chart(report(tippe), "Where in x").svg)]
    assert max(counts) < 1.5 * np.median(counts)


def test_a_run_in_which_every_row_fails(tippe):
    parameters = {"x": UNIT, "z": {"distribution": "normal", "mean": 0, "sd": "-1 - x"}}
    tippe.run(study(parameters, {"y": "z"}, samples=50), exits=3)
    assert "100% of the rows gave no result" in words(report(tippe))


def test_a_page_stays_small_and_says_what_it_leaves_out(tippe):
    parameters = {"a": {"from": 0, "to": 1, "count": 50}, "b": {"from": 0, "to": 1, "count": 50}, "u": UNIT}
    tippe.run(study(parameters, {f"y{k}": f"a * b + {k} * u" for k in range(120)}, samples=2))
    page = report(tippe)
    assert f"leaves out {120 - page.count('<article')} more outputs" in words(page)


def test_a_long_replay_keeps_its_peaks(tippe):
    model = {
        "dimensions": 2,
        "bodies": {"pin": {"prescribed": {"x": "exp(-((t - 0.3) / 1e-4)^2)", "y": 0, "angle": 0}}},
    }
    analysis = {"type": "timestep", "duration": 1, "step": 2e-5}
    tippe.run({"tippe": 1, "model": model, "analysis": analysis, "outputs": {"x": {"max": "pin.x"}}})
    tippe.call("replay", "out.h5", "--sample", 0, "-o", "row.h5")
    ((time, x),) = Chart(report(tippe, "row.h5"), "pin.x").curves("line")
    assert len(time) < 1000
    assert (time[x.argmax()], x.max()) == pytest.approx((0.3, 1), abs=0.002)


def test_a_solve_file_shows_residuals_and_what_is_not_solved(tippe):
    generator = np.random.default_rng(1)
    factors, q = generator.normal(size=(100, 4, 4)), generator.normal(size=(100, 4))
    matrices = factors @ factors.transpose(0, 2, 1) + np.eye(4)
    matrices[7], q[7] = -np.eye(4), -1
    with h5py.File(tippe.folder / "problems.h5", "w") as file:
        file["M"], file["q"] = matrices, q
    tippe.call("solve", "problems.h5", "-o", "out.h5", exits=3)
    text = words(report(tippe))
    for expected in ("Problems 100 Solved 99", "Residuals of the solved", "Problems a second", "7 no_solution 4"):
        assert expected in text


def test_a_bench_file_shows_every_rate(tippe):
    threads = np.arange(1, 21)
    columns = {"workload": 0 * threads, "isa": threads % 2, "threads": threads, "rate": 100.0 * threads}
    columns |= {"rate_low": 90.0 * threads, "rate_high": 110.0 * threads, "error": 0.25 + 0 * threads}
    with h5py.File(tippe.folder / "out.h5", "w") as file:
        file.attrs.update(format_version=1, tippe_kind="bench", tippe_version="0.1.0", cpu="A <fast> one")
        file.update(columns)
        file["workload"].attrs["flag_meanings"] = "impact"
        file["isa"].attrs["flag_meanings"] = "generic avx2"
    page = report(tippe)
    assert "A &lt;fast&gt; one" in page
    assert "impact avx2 3 300 270 330 0.25" in words(page)
    assert page.count('class="bar') == page.count('class="whisker') == 20
    chart = Chart(page, "impact")
    assert np.allclose([chart.value("x", bar[2]) for bar in chart.paths("bar")], 100 * threads[:16], atol=1)


def test_only_an_earlier_report_is_replaced_unasked(tippe):
    tippe.run(study({"u": UNIT}, {"y": "u"}))
    for _ in range(2):
        tippe.call("report", "out.h5")
    page = tippe.folder / "out.html"
    page.write_text("notes")
    assert "--force" in tippe.call("report", "out.h5", exits=2).stderr
    tippe.call("report", "out.h5", "-o", "out.h5", "--force", exits=2)
    assert "study.yaml" in tippe.call("report", "study.yaml", exits=2).stderr
    assert page.read_text() == "notes"
    tippe.call("report", "out.h5", "--force")
    assert page.read_text(encoding="utf-8").endswith("</html>\n")


@pytest.mark.parametrize(("offset", "links"), [(0.5, 0), (3, 1)])
def test_a_shape_that_stands_off_its_bodys_centre_is_linked_to_it(tippe, offset, links):
    arm = {"mass": 1, "inertia": 1, "shapes": {"pin": {"type": "circle", "radius": 1, "at": [offset, 0]}}}
    model, analysis = {"dimensions": 2, "bodies": {"arm": arm}}, {"type": "penalty", "duration": 1}
    tippe.run({"tippe": 1, "model": model, "analysis": analysis, "outputs": {"x": {"final": "arm.x"}}})
    assert report(tippe).count('class="rod ') == links
