"""`tippe export`, and the snippets of docs/reading-results.md."""

import csv
import re

import numpy as np
import pytest

STUDY = """
tippe: 1
parameters:
  u: {distribution: uniform, min: -1, max: 1}
  x: {distribution: normal, mean: 0, sd: u + shift}
  shift: 1
sampling: {samples: 20000}
outputs:
  wide: x * exp(700 * u)
  usual: x * exp(30 * u)
  holes: sqrt(x)
"""


def test_numbers_read_back_exactly(tippe):
    result = tippe.run(STUDY)
    tippe.call("export", "out.h5", "-o", "out.csv")
    table = np.genfromtxt(tippe.folder / "out.csv", delimiter=",", names=True)
    assert table.dtype.names == ("sample", "u", "x", "wide", "usual", "holes", "status")
    for name in table.dtype.names:
        assert np.array_equal(table[name], getattr(result, name), equal_nan=True)
    assert tippe.call("export", "out.h5").stdout == (tippe.folder / "out.csv").read_text()


def test_failed_rows_say_why(tippe):
    result = tippe.run(STUDY, "--set", "shift=0", "--samples", 50, exits=3)
    rows = list(csv.DictReader(tippe.call("export", "out.h5").stdout.splitlines()))
    assert [int(row["status"]) for row in rows] == list(result.u < 0)
    for row in rows:
        assert bool(re.match("invalid_parameters: .*sd", row["tippe_reason"])) == (row["status"] == "1")


def test_nothing_is_replaced_unasked(tippe):
    tippe.run(STUDY, "--samples", 3)
    (tippe.folder / "kept.csv").write_text("kept")
    assert "--force" in tippe.call("export", "out.h5", "-o", "kept.csv", exits=2).stderr
    assert (tippe.folder / "kept.csv").read_text() == "kept"
    tippe.call("export", "out.h5", "-o", "out.h5", "--force", exits=2)
    tippe.call("export", "out.h5", "-o", "nowhere/out.csv", exits=2)
    tippe.call("export", "out.h5", "-o", "kept.csv", "--force")
    assert len((tippe.folder / "kept.csv").read_text().splitlines()) == 4


def test_a_replay_gives_a_line_a_step(tippe):
    tippe.example("sensitivity", "--samples", 2)
    tippe.call("replay", "out.h5", "--sample", 3, "-o", "one.h5")
    rows = list(csv.DictReader(tippe.call("export", "one.h5").stdout.splitlines()))
    replay = tippe.read("one.h5")
    for name in ("time", "ball.y"):
        assert [float(row[name]) for row in rows] == list(getattr(replay, name))


def test_documented_snippets(tippe, monkeypatch):
    page = (tippe.root / "docs" / "reading-results.md").read_text(encoding="utf-8")
    (study,) = re.findall(r"```yaml\n(.*?)```", page, re.S)
    result = tippe.run(study)
    for line in re.findall(r"^tippe (.*)$", page, re.M):
        words, _, target = line.partition(" > ")
        printed = tippe.call(*words.split()).stdout
        if target:
            (tippe.folder / target).write_text(printed)
    monkeypatch.chdir(tippe.folder)
    snippets = re.findall(r"```python\n(.*?)```", page, re.S)
    assert len(snippets) >= 4
    for snippet in snippets:
        names = {}
        exec(snippet, names)
        assert np.asarray(names["means"]) == pytest.approx(result.fall.reshape(2, -1).mean(axis=1), rel=1e-13)
