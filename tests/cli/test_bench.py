"""`tippe bench`: what it covers and how right its answers are. Its rates are not judged here."""

import json

import xarray
from numpy.testing import assert_array_equal

QUICK = ("--seconds", 0.001, "--quiet")
ERROR_BOUNDS = {"lcp": 1e-8, "penalty": 1e-5, "timestep": 1e-9}


def test_every_workload_is_solved_within_its_tolerance(tippe):
    figures = json.loads(tippe.call("bench", "--json", "--threads", 1, "--repeats", 1, *QUICK).stdout)
    rows = figures["measurements"]
    assert figures["workloads_version"] == 1 and len({row["workload"] for row in rows}) == 16
    assert all(row["error"] < ERROR_BOUNDS[row["workload"].split("-")[0]] and row["rate"] > 0 for row in rows)
    assert "generic" in {row["isa"] for row in rows}


def test_the_table_the_file_and_the_report_hold_the_same_figures(tippe):
    words = ("bench", "--only", "penalty-impact", "--threads", 3, "--repeats", 3, *QUICK)
    env = {"TIPPE_ISA": "generic"}
    rows = json.loads(tippe.call(*words, "--json", "-o", "b.h5", env=env).stdout)["measurements"]
    assert [(row["isa"], row["threads"]) for row in rows] == [("generic", 1), ("generic", 2), ("generic", 3)]
    assert all(row["rate_low"] <= row["rate"] <= row["rate_high"] and 0 < row["occupancy"] <= 1 for row in rows)
    with xarray.open_dataset(tippe.folder / "b.h5") as file:
        assert_array_equal(file.rate, [row["rate"] for row in rows])
        assert file.workload.flag_meanings.split()[int(file.workload[0])] == "penalty-impact"
    tippe.call("report", "b.h5")
    assert "generic, 3 threads" in (tippe.folder / "b.html").read_text()
    assert tippe.call(*words, env=env).stdout.count("penalty-impact") == 3
    assert "--force" in tippe.call(*words, "-o", "b.h5", exits=2).stderr


def test_bad_requests_are_refused(tippe):
    assert "lcp-" in tippe.call("bench", "--only", "gpu", exits=2).stderr
    assert "--seconds" in tippe.call("bench", "--seconds", 0, exits=2).stderr
    assert "missing" in tippe.call("bench", "-o", "missing/b.h5", exits=2).stderr
