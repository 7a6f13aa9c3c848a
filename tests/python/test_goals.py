"""Studies that end at their goals, and results that grow."""

import json
import math

import numpy as np
import pytest
import xarray as xr

import tippe

SAMPLINGS = {
    "rare": {"method": "rare", "event": "high", "precision": "30%"},
    "until": {"until": {"apex": "0.01%"}, "samples": 1500},
    "met": {"until": {"apex": "5%"}},
}


@pytest.fixture
def study(throw):
    throw["parameters"] |= {"v": {"distribution": "normal", "mean": 2, "sd": 0.1}, "g": {"values": [9, 10]}}
    throw["parameters"]["m"] = {"distribution": "lognormal", "mean": 1, "sd": 0.1}
    throw["outputs"]["high"] = "apex > 0.32 m or m < 0.5"
    return throw


@pytest.mark.parametrize("kind", SAMPLINGS)
def test_a_run_ends_at_its_goals_as_the_commands_does(command, study, kind):
    study["sampling"] = SAMPLINGS[kind] | {"correlations": [["v", "m", 0.3]]}
    command.run(study, "--seed", 3)
    rows, file = (
        tippe.load(command.folder / "study.yaml").run(seed=3),
        xr.load_dataset("out.h5", engine="h5netcdf", decode_cf=False),
    )
    xr.testing.assert_equal(rows, file)
    assert rows.attrs.keys() == file.attrs.keys()
    printed = json.loads(command.call("summary", "out.h5", "--json").stdout)
    assert tippe.summary(rows.sortby("v")) == tippe.summary(file) == printed

    last = rows.sizes["sample"] - 1
    tippe.save(rows, "own.h5")
    assert "bit for bit" in command.call("replay", "own.h5", "--sample", last, "-o", "row.h5").stderr
    own = xr.load_dataset("row.h5", engine="h5netcdf", decode_cf=False)
    for row in (tippe.replay(rows.isel(sample=[last]), last), tippe.replay("out.h5", last)):
        xr.testing.assert_identical(row, own)
    tippe.save(own, "again.h5")
    xr.testing.assert_equal(xr.load_dataset("again.h5", engine="h5netcdf", decode_cf=False), own)
    with pytest.raises(tippe.InputError, match="exists"):
        tippe.save(rows, "own.h5")
    with pytest.raises(tippe.InputError, match="not the whole result"):
        tippe.summary(rows.isel(sample=slice(last)))


def test_weighted_rows_are_never_taken_for_plain_ones(study):
    loaded = tippe.load(study | {"sampling": SAMPLINGS["rare"]}).with_parameters(g=10)
    rows = loaded.run()
    tail = math.erfc((math.sqrt(2 * 10 * 0.32) - 2) / 0.1 / math.sqrt(2)) / 2
    assert (rows.high * rows.tippe_weight).mean() == pytest.approx(tail, rel=0.5)
    again = tippe.summary(rows, outputs={"again": "apex > 0.32 m"})["groups"][0]["outputs"]["again"]
    assert again["probability"] == pytest.approx(tail, rel=0.5) and "high" in tippe.report(rows).html
    stripped = rows.copy()
    del stripped.attrs["tippe_proposals"]
    with pytest.raises(tippe.InputError, match="attributes of the search"):
        tippe.replay(stripped, 0)
    with pytest.raises(tippe.InputError, match="'tippe_weight' is missing"):
        tippe.summary(rows.drop_vars("tippe_weight"))
    hit = rows.high.argmax("sample")
    assert loaded.replay(hit).apex == rows.apex[hit] > 0.32
    assert loaded.session(0.1, sample=hit)["stone.vy"] == rows.v[hit]
    assert "tippe_weight" not in loaded.evaluate(v=[1, 2])


def test_a_result_grows(command, study):
    loaded = tippe.load(study)
    tippe.save(loaded.run(samples=10), "r.h5")
    xr.testing.assert_equal(loaded.run(samples=30, output="r.h5", extend=True), loaded.run(samples=30))
    with pytest.raises(tippe.InputError, match="name it with `output`"):
        loaded.run(extend=True)
    loaded = tippe.load(study | {"sampling": SAMPLINGS["rare"]})
    tippe.save(loaded.run(samples=300), "r.h5", force=True)
    xr.testing.assert_equal(loaded.run(output="r.h5", extend=True), loaded.run())


def test_an_interrupted_run_resumes(study, monkeypatch, capsys):
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    monkeypatch.setattr("tippe._jobs._LOOK_SECONDS", 0.001)
    del study["series"]
    loaded = tippe.load(study | {"sampling": SAMPLINGS["until"] | {"samples": 200_000}})
    with pytest.raises(tippe.Interrupted, match="again to resume"):
        loaded.run(threads=1, progress=interrupt)
    rows = loaded.run()
    assert "resuming" in capsys.readouterr().err
    np.testing.assert_allclose(rows.apex, rows.v**2 / (2 * rows.g))


def test_a_correlation_is_not_lost_to_given_values(command, study):
    study["sampling"] = {"correlations": [["v", "m", 0.9]]}
    with pytest.raises(tippe.InputError, match="'v' is given values, so 'm' cannot be drawn in correlation"):
        tippe.load(study).evaluate(v=[1, 2])
    assert tippe.load(study).evaluate(v=[1, 2], m=1).status.max() == 0
    study["sampling"] |= {"method": "table", "file": "design.csv"}
    (command.folder / "design.csv").write_text("m\n1\n")
    with pytest.raises(tippe.InputError, match="'m' comes from the table, so 'v' cannot be drawn in correlation"):
        tippe.load(study)
    (command.folder / "design.csv").write_text("m,v\n1,2\n")
    assert tippe.load(study).run().v.values.tolist() == [2, 2]
