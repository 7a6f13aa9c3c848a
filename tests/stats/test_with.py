"""`--with` and `--quantiles`: what a result is asked after its run."""

import csv
import json

import numpy as np
import pytest

FORMULAS = {"late": "lands > 0.9 s", "speed": "g * lands", "both": "late and sqrt(g - 3) > limit"}
STUDY = {
    "tippe": 1,
    "parameters": {
        "g": {"distribution": "uniform", "min": "1 m/s^2", "max": "10 m/s^2"},
        "m": {"distribution": "normal", "mean": 2, "sd": 1},
        "limit": 1.2,
    },
    "sampling": {"samples": 300},
    "model": {"dimensions": 2, "gravity": [0, "-g"], "bodies": {"stone": {"mass": "m", "inertia": 1}}},
    "analysis": {"type": "timestep", "duration": 1, "step": 0.01},
    "outputs": {"lands": {"first": "stone.y < -2"}},
}
WITH = [word for name, text in FORMULAS.items() for word in ("--with", f"{name} = {text}")]


def test_an_added_output_is_the_one_that_the_study_would_give(tippe):
    def shown(*options):
        summary = json.loads(tippe.call("summary", "out.h5", "--json", *options).stdout)
        assert "lands" in summary["step_check"]["outputs"]
        return summary["groups"], tippe.call("export", "out.h5", *options).stdout

    tippe.run({**STUDY, "outputs": STUDY["outputs"] | FORMULAS}, exits=3)
    expected = shown()
    stored = tippe.run(STUDY, exits=3)
    before = (tippe.folder / "out.h5").read_bytes()
    assert shown(*WITH) == expected
    late = np.array([float(row["late"]) for row in csv.DictReader(expected[1].splitlines())])
    assert np.array_equal(late, np.where(stored.status, np.nan, ~(stored.lands <= 0.9)), equal_nan=True)
    assert "speed [m/s]" in tippe.call("summary", "out.h5", *WITH).stdout
    tippe.call("report", "out.h5", *WITH)
    assert ">late</text>" in (tippe.folder / "out.html").read_text(encoding="utf-8")
    assert (tippe.folder / "out.h5").read_bytes() == before


def test_long_columns_and_chosen_quantiles_in_text(tippe):
    u = {"distribution": "uniform", "min": 0, "max": 1}
    r = tippe.run({"tippe": 1, "parameters": {"u": u}, "sampling": {"samples": 20001}, "outputs": {"y": "u"}})
    text = tippe.call("summary", "out.h5", "--with", "z=y + sample", "--quantiles", "99.9%,99.999%").stdout
    near, far = (
        line.split() for line in text.split("Quantiles")[1].split("Rank")[0].splitlines() if line.split()[:1] == ["z"]
    )
    assert float(near[3]) < float(near[2]) == pytest.approx(np.quantile(r.y + r.sample, 0.999), abs=0.1)
    assert (near[1], far[-1]) == ("99.9%", "?")


def test_mistakes_are_named(tippe):
    tippe.run(STUDY, exits=3)
    for option, text, said in [
        ("--with", "lands >= 1", "NAME = EXPRESSION"),
        ("--with", "g == 1", "NAME = EXPRESSION"),
        ("--with", "g = 1", "has a 'g' already"),
        ("--with", "a =", "no value"),
        ("--with", "a = land > 1", "did you mean 'lands'"),
        ("--with", "a = a + 1", "depends on itself"),
        ("--with", "a = stone.y", "keeps no signals"),
        ("--with", "status = 1", "reserved"),
        ("--quantiles", "99.9", "between 0 and 1"),
        ("--quantiles", "high", "between 0 and 1"),
        ("--quantiles", "0.5," * 17, "limit of 16"),
    ]:
        assert said in tippe.call("summary", "out.h5", option, text, exits=2).stderr
    assert "warning" in tippe.call("export", "out.h5", "--with", "a = lands > 2 m").stderr
