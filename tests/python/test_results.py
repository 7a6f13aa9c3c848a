"""Files, summaries, replays, reports and sessions."""

import copy
import html
import json
import os
import pickle

import numpy as np
import pytest
import xarray as xr

import tippe


def test_a_file_is_written_once_and_protected(command, throw):
    study = tippe.load(throw)
    rows = study.run(output="r.h5")
    xr.testing.assert_equal(rows, study.run())
    written = os.stat("r.h5").st_ino
    xr.testing.assert_identical(study.run(output="r.h5"), rows)
    assert os.stat("r.h5").st_ino == written and os.listdir() == ["r.h5"]
    with pytest.raises(tippe.InputError, match="'r.h5' exists"):
        study.run(output="r.h5", seed=2)
    assert not np.array_equal(study.run(output="r.h5", seed=2, force=True).v, rows.v)


def test_the_command_takes_up_rows_that_were_given_values(command, throw):
    rows = tippe.load(throw).evaluate(g=np.linspace(5, 10, 9))
    tippe.save(rows, "r.h5")
    assert "bit for bit" in command.call("replay", "r.h5", "--sample", 7).stderr
    assert json.loads(command.call("summary", "r.h5", "--json").stdout) == tippe.summary(rows)
    verdicts = json.loads(command.call("verify", "r.h5", "--json").stdout)["outputs"]
    assert verdicts["apex"]["compared"] == 9 and verdicts["apex"]["largest"] < 1e-9
    assert tippe.replay("r.h5", 7).g == rows.g[7] and "not drawn" not in tippe.report("r.h5").html


def test_a_summary_reads_well_and_needs_the_whole_result(command, throw):
    throw["parameters"]["g"] = {"values": [5, 10]}
    rows = tippe.load(throw).run()
    summary = tippe.summary(pickle.loads(pickle.dumps(rows.sortby("v"))))
    assert summary["groups"][1]["outputs"]["apex"]["mean"] == pytest.approx(rows.apex[100:].mean())
    command.run(throw)
    assert repr(summary) == command.call("summary", "out.h5").stdout.rstrip().replace("out.h5", "rows.h5")
    assert html.escape(repr(summary)) in summary._repr_html_()
    cut = [rows.isel(sample=slice(100)), rows.isel(sample=slice(1, None)), rows.isel(time=[0]), rows.isel(sample=0)]
    for part in (*cut, rows.where(rows.v > 1.5), rows.drop_vars("apex"), rows.isel(sample=[0, *range(199)])):
        with pytest.raises(tippe.InputError, match="not the whole result"):
            tippe.summary(part)
    for other in (xr.Dataset(), rows.apex, rows.assign(status=rows.status + 9), "study.yaml", "absent.h5"):
        with pytest.raises(tippe.InputError):
            tippe.summary(other)


def test_more_is_asked_of_a_result_as_the_command_asks(command, throw):
    rows = tippe.load(throw).run(output="rows.h5")
    more = {"outputs": {"high": "apex > 10 cm"}, "quantiles": [0.25, 0.999]}
    options = ("rows.h5", "--with", "high = apex > 10 cm", "--quantiles", "25%,99.9%")
    summary = tippe.summary(rows, **more)
    assert summary == json.loads(command.call("summary", *options, "--json").stdout)
    assert repr(summary) == command.call("summary", *options).stdout.rstrip()
    assert summary["groups"][0]["outputs"]["high"]["probability"] == pytest.approx((rows.apex > 0.1).mean())
    command.call("report", *options)
    assert tippe.report(rows, **more).html == (command.folder / "rows.html").read_text()
    for words, bad in {"apx": {"outputs": {"x": "apx"}}, "between 0 and 1": {"quantiles": 99}}.items():
        with pytest.raises(tippe.InputError, match=words):
            tippe.summary(rows, **bad)


def test_a_replay_has_every_signal_and_is_compared(command, throw):
    study = tippe.load(throw)
    for rows in (study.run(seed=4), study.evaluate(g=[[5], [7]], m=[1, 2, 3])):
        row = tippe.replay(rows, 4)
        assert row.apex == rows.apex.values.flat[4] and row.time[-1] == 1
        np.testing.assert_allclose(row["stone.y"], row.v * row.time - row.g * row.time**2 / 2, atol=1e-9)
    page = tippe.report(row).html
    assert "stone.vy" in page and "not drawn" not in page
    assert study.replay(3).v == study.run().v[3]
    with pytest.warns(tippe.StudyWarning, match="'apex' of sample 4 differs"):
        tippe.replay(rows.assign(apex=rows.apex.copy(data=rows.apex + 1)), 4)
    with pytest.raises(tippe.InputError, match="has no sample 6"):
        tippe.replay(rows, 6)
    with pytest.raises(tippe.InputError, match="not an HDF5 file"):
        tippe.replay(command.study(throw), 0)


def test_a_report_is_the_commands_page_in_a_frame(command, throw):
    command.call("run", command.study(throw).name, "-o", "rows.h5")
    command.call("report", "rows.h5")
    report = tippe.report(tippe.load("study.yaml").run())
    report.save("own.html")
    assert (command.folder / "own.html").read_bytes() == (command.folder / "rows.html").read_bytes()
    frame = report._repr_html_()
    assert frame.startswith('<iframe srcdoc="') and frame.count("<") == 2 and "A throw" in frame


def test_a_session_follows_the_force_that_is_set(throw):
    throw["model"]["forces"] = {"push": {"type": "force", "body": "stone", "value": [0, 0]}}
    with tippe.load(throw).with_parameters(m=2).session(0.125, sample=3) as session:
        v = session["stone.vy"]
        session["push.fx"] = 6
        while not session.ended:
            session.step()
            assert session["stone.x"] == pytest.approx(1.5 * session.time**2)
        assert (session.time, session["stone.vy"]) == pytest.approx((1, v - 10))
        assert (session.status, session.reason) == (tippe.Status.OK, "")
        with pytest.raises(tippe.InputError, match="ended"):
            session.step()
        with pytest.raises(tippe.InputError, match="did you mean 'stone.vy'"):
            session["stne.vy"]
        with pytest.raises(TypeError):
            copy.copy(session)
    with pytest.raises(tippe.InputError, match="closed"):
        session["stone.x"]
