"""`run` and `evaluate`: against the command's bits, and against the parabola."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import tippe

STUDIES = Path(__file__).resolve().parents[2] / "data/studies"


def stored(path="out.h5"):
    return xr.load_dataset(path, engine="h5netcdf", decode_cf=False)


def assert_same_bits(rows, others):
    assert set(rows.variables) == set(others.variables)
    for name, variable in rows.variables.items():
        assert variable.dims == others[name].dims
        if name in ("tippe_table", "tippe_files"):
            assert variable.values.item() == others[name].values.item()
        else:
            assert (variable.dtype, variable.values.tobytes()) == (others[name].dtype, others[name].values.tobytes())


@pytest.mark.parametrize("name", ["bouncing-ball", "measured-pins", "sensitivity", "assembly", "peg-in-hole"])
@pytest.mark.filterwarnings("ignore::tippe.StudyWarning")
def test_a_run_is_the_commands_file_and_has_its_summary(command, name):
    command.example(name, "--samples", 3, "--seed", 7, exits=(0, 3))
    rows = tippe.load(STUDIES / f"{name}.yaml").run(samples=3, seed=7)
    file = stored()
    assert_same_bits(rows, file)
    for key in file.attrs:
        if not key.startswith(("tippe_stamp", "tippe_check")):
            assert np.array_equal(np.atleast_1d(rows.attrs[key]), np.atleast_1d(file.attrs[key])), key
    for key, variable in rows.variables.items():
        assert all(np.array_equal(value, file[key].attrs[label]) for label, value in variable.attrs.items()), key
    printed = json.loads(command.call("summary", "out.h5", "--json").stdout)
    assert tippe.summary(rows) == tippe.summary(file) == tippe.summary("out.h5") == printed


def test_a_path_a_text_and_a_dict_are_one_study(command, throw):
    path = command.study(throw)
    throw["model"]["bodies"]["stone"]["inertia"] = np.float32(1)
    studies = [
        tippe.load(source) for source in (path, str(path), path.read_text(), json.dumps(throw, default=float), throw)
    ]
    for study in studies[1:]:
        assert_same_bits(study.run(), studies[0].run())
    assert (study.rows, study.outputs, study.series) == (100, {"apex": "m", "speed": "m/s"}, {"height": "m"})
    assert study.parameters["g"] == study.signals["stone.ay"] == "m/s^2"


def test_settings_are_the_commands_and_leave_the_study_as_it_was(command, throw):
    study = tippe.load(throw)
    command.run(throw, "--set", "g=1620 mm/s^2", "--set", "m=0.1")
    assert_same_bits(study.with_parameters(g=3).with_parameters(g="1620 mm/s^2", m=0.1).run(), stored())
    assert study.run().g == 10


def test_values_give_the_bits_of_a_design_table(command):
    text = (STUDIES / "ball-on-plate.yaml").read_text()
    radii, losses = np.random.default_rng(1).uniform([[0.005], [0.5]], [[0.02], [1]], (2, 70))
    np.savetxt("design.csv", np.c_[radii, losses], "%.17g", ",", header="R,e")
    command.run(text.replace("method: sobol, samples: 16384", "method: table, file: design.csv"))
    study = tippe.load(text)
    study.evaluate(R=[0.01, 0.02], e=1)
    assert_same_bits(study.evaluate(e=losses, R=radii), stored().drop_vars("tippe_table"))


def test_any_kind_of_parameter_takes_values_call_after_call(throw):
    study, random = tippe.load(throw).with_parameters(g=3), np.random.default_rng(2)
    results = []
    for count in (1, 1, 5, 70, 5, 0):
        g, half = random.uniform(5, 10, (2, count))
        results.append((study.evaluate(g=g, half=half), g, 2 * half))
    for rows, g, v in results:
        assert rows.apex.shape == g.shape
        np.testing.assert_allclose(rows.speed, v - g, atol=1e-9)
        np.testing.assert_allclose(rows.height, np.outer(v, rows.time) - np.outer(g, rows.time**2 / 2), atol=1e-9)
    results[0][0].attrs["title"] = results[0][0].apex.attrs["units"] = "changed"
    rows = study.evaluate(g=10, half=1)
    assert (rows.title, rows.apex.units, rows.apex.item()) == ("A throw", "m", pytest.approx(0.2))


def test_series_are_as_long_as_each_calls_longest_row(throw):
    study = tippe.load(throw)
    for durations, points in (([0.5, 1], 5), ([1.1], 5), ([3, 0.25], 13), ([0.3], 2)):
        rows = study.evaluate(T=durations, v=1)
        time = np.where(rows.time.values <= np.c_[durations], rows.time, np.nan)
        assert rows.time.size == points
        np.testing.assert_allclose(rows.height, time - 5 * time**2, atol=1e-9)


def test_values_broadcast_and_sweeps_come_first(throw):
    g, v = np.array([[5], [8], [10]]), np.arange(1.0, 5)
    rows = tippe.load(throw).evaluate(g=g, v=v)
    assert rows.height.dims == ("dim_0", "dim_1", "time")
    np.testing.assert_allclose(rows.apex, v**2 / (2 * g))
    throw["parameters"]["g"] = {"values": g.ravel()}
    study = tippe.load(throw)
    rows = study.evaluate(v=v)
    assert rows.apex.dims == ("point", "dim_0")
    np.testing.assert_allclose(rows.apex, v**2 / (2 * g))
    assert [group["outputs"]["apex"]["max"] for group in tippe.summary(rows)["groups"]] == pytest.approx(8 / g.ravel())
    np.testing.assert_allclose(study.evaluate(v=2).apex, 2 / g.ravel())
    assert study.evaluate(v=v, g=5).apex.shape == (4,)


def test_data_arrays_broadcast_by_name_and_keep_their_labels(throw):
    study = tippe.load(throw)
    g, v = xr.DataArray([2, 10], {"world": ["moon", "earth"]}), xr.DataArray([1, 2], dims="v")
    rows = study.evaluate(g=g, v=v)
    assert rows.apex.sel(world="moon", v=2) == pytest.approx(1)
    assert tippe.summary(rows.transpose())["groups"][0]["outputs"]["apex"]["max_sample"] == 1
    some = study.run().isel(sample=[70, 5])
    assert abs(study.evaluate(v=some.v).apex - some.apex).values.tolist() == [0, 0]
    assert study.evaluate(some[["v"]]).apex.sample.values.tolist() == [70, 5]


def test_what_is_not_given_is_drawn_or_read_by_the_rows_place(command, throw):
    study = tippe.load(throw)
    assert np.array_equal(study.evaluate(g=np.ones(100), seed=3).v, study.run(seed=3).v)
    Path("design.csv").write_text("v,g\n1,5\n2,5\n")
    study = tippe.load(throw | {"sampling": {"method": "table", "file": "design.csv"}})
    os.remove("design.csv")
    np.testing.assert_allclose(study.evaluate(g=[10, 20]).apex, [0.05, 0.1])
    with pytest.raises(tippe.InputError, match="3 values are given, but the table has 2 for 'v'"):
        study.evaluate(g=[1, 2, 3])
    assert study.evaluate(g=[1, 2, 3], v=1).apex.size == 3


def test_a_failed_row_is_a_status_and_nan(throw):
    rows = tippe.load(throw).evaluate(m=np.ma.array([1, -1, np.nan, np.inf, 1], mask=[0, 0, 0, 0, 1]))
    assert rows.status.values.tolist() == [tippe.Status.OK] + 4 * [tippe.Status.INVALID_PARAMETERS]
    assert np.isnan(rows.apex[1:]).all() and np.isnan(rows.height[1:]).all() and rows.apex[0] > 0
    assert "mass" in rows.tippe_reason.texts[rows.tippe_reason.values[1]]
    assert tippe.summary(rows)["failed"] == 4


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"hlaf": 1}, r"study:\d+:\d+: study has no parameter 'hlaf'; did you mean 'half'\?"),
        ({"apex": 1}, "no parameter 'apex'"),
        ({"v\0": 1}, "NUL"),
        ({"g": [1, 2], "v": [1, 2, 3]}, r"do not broadcast together: 'g' has shape \(2,\), 'v' has shape \(3,\)"),
        ({"g": xr.DataArray([1, 2], {"k": [0, 1]}), "v": xr.DataArray([1, 2], {"k": [1, 2]})}, "do not broadcast"),
        ({"g": xr.DataArray([1, 2], dims="time")}, "its own 'time'"),
        ({"g": xr.DataArray([1, 2], {"v": [1, 2]}), "v": 5}, "its own 'v'"),
        ({"g": "10 m/s^2"}, "'g' must be a real number in SI units"),
        ({"v": xr.DataArray([1, 2], attrs={"units": "mm/s"})}, "'v' are 'mm/s'; give it in 'm/s'"),
        ({"g": 1j}, "real number"),
        ({"g": None}, "real number"),
        ({"g": [[1], [1, 2]]}, "real number"),
        ({"T": 1e12}, "pass the limit"),
        ({"g": 1, "threads": 10**6}, "threads is"),
        ({"g": 1, "seed": -1}, "seed is -1"),
        ({}, "at least one parameter"),
    ],
)
@pytest.mark.filterwarnings("ignore:Creating an ndarray from ragged")
def test_bad_values_are_named(throw, values, words):
    study = tippe.load(throw)
    with pytest.raises(tippe.InputError, match=words):
        study.evaluate(**values)


def test_a_bad_study_raises_the_commands_message(command, throw):
    throw["outputs"]["apex"] = {"max": "stone.yy"}
    for path in (command.study(throw), command.folder / "absent.yaml"):
        with pytest.raises(ValueError) as caught:
            tippe.load(path)
        assert command.call("check", path, exits=2).stderr.removeprefix("tippe: ").strip() == str(caught.value)
    with pytest.raises(tippe.InputError, match=r'(?s)study:\d+:\d+: .*"max": "stone.yy"'):
        tippe.load(throw)


def test_a_run_that_cannot_be_is_refused(throw):
    study = tippe.load(throw)
    for samples in (0, 1.5, 2**64 + 1, float("nan"), "3"):
        with pytest.raises(tippe.InputError, match="samples is"):
            study.run(samples=samples)
    with pytest.raises(MemoryError, match="into a file"):
        study.with_parameters(T=1000).run(samples=1e9)
    with pytest.raises(tippe.InputError, match="folder does not exist"):
        study.run(output="absent/out.h5")
    with pytest.warns(tippe.StudyWarning, match="all 100 samples are alike"):
        study.with_parameters(v=1)


def test_a_parameter_with_an_options_name_is_not_mistaken():
    study = tippe.load("tippe: 1\nparameters: {seed: 1, a: 0}\noutputs: {sum: seed + a}")
    assert study.evaluate({"seed": 2}, a=1, seed=5)["sum"].item() == 3
    with pytest.raises(tippe.InputError, match="'seed' is an option too"):
        study.evaluate(seed=2, a=1)


def test_a_turned_parts_form_does_not_follow_an_earlier_call():
    """A pin with a flat top, and then with a pointed one. Its mass is a cylinder's and a cone's."""
    pin = {"type": "revolved", "axis": [0, 0, 1], "path": [[0, 0], [1, 0], [1, 1], [0, "1 + tip"]]}
    model = {"dimensions": 3, "bodies": {"pin": {"density": 3, "velocity": [1, 0, 0], "shapes": {"pin": pin}}}}
    rest = {"analysis": {"type": "penalty", "duration": 0.01}, "outputs": {"kinetic": {"final": "energy.kinetic"}}}
    study = tippe.load({"tippe": 1, "parameters": {"tip": 0}, "model": model} | rest)
    for tip in (0, 1, 1, 2, 0):
        assert study.evaluate(tip=tip).kinetic.item() == pytest.approx(np.pi * (3 + tip) / 2)


def test_a_bad_size_of_a_turned_part_fails_its_own_row_alone():
    pin = {"density": 4, "velocity": [1, 0, 0], "shapes": {"pin": {"type": "cylinder", "radius": "r", "length": 1}}}
    pin["shapes"]["pin"]["axis"] = [0, 0, 1]
    rest = {"analysis": {"type": "penalty", "duration": 0.01}, "outputs": {"kinetic": {"final": "energy.kinetic"}}}
    study = tippe.load({"tippe": 1, "parameters": {"r": 1}, "model": {"dimensions": 3, "bodies": {"pin": pin}}} | rest)
    radii = np.array([-1, 1, -1, 2, -1])
    np.testing.assert_allclose(study.evaluate(r=radii).kinetic, np.where(radii > 0, 2 * np.pi * radii**2, np.nan))
