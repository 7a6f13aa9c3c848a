"""Design tables as people save them."""

import numpy as np
import pytest

STUDY = """tippe: 1
parameters: {R: 10 mm, mu: 0.3}
sampling: {method: table, file: design.csv}
outputs: {y: R * mu}
"""
CLEAN = "R [mm],mu\n10.5,0.25\n9.75,-0.125\n11,0.5\n"
R, MU = [0.0105, 0.00975, 0.011], [0.25, -0.125, 0.5]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
MICRONS = "R [µm],mu\n10500,0.25\n9750,-0.125\n11000,0.5\n"

SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": "  R [mm]   mu\n  10.5    0.25\n  9.75  -0.125\n  11      0.5\n",
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "quoted decimal commas": 'R [mm],mu\n"10,5","0,25"\n"9,75","-0,125"\n11,"0,5"\n',
    "quotes": '"R [mm]","mu"\n"10.5","0.25"\n"9.75","-0.125"\n"11","0.5"\n',
    "BOM and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16, big-endian": ("\ufeff" + MICRONS).encode("utf-16-be"),
    "Latin-1": MICRONS.encode("latin-1"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,\n"),
    "title": "Pins, as measured on 3 May\n\n" + CLEAN,
    "title in a spreadsheet": "Messung;\n;\n" + GERMAN,
    "letter case": CLEAN.replace("R [mm],mu", "r [mm],MU"),
    "unit in brackets": CLEAN.replace("[mm]", "(mm)"),
    "SI": "mu,R\n2.5E-01,1.05e-2\n-.125,0.00975\n+0.5,0.011\n",
    "pandas": ",R [mm],mu\n0,10.5,0.25\n1,9.75,-0.125\n2,11,0.5\n",
    "numpy.savetxt": "# R mu\n1.05e-02 2.5e-01\n9.75e-03 -1.25e-01\n1.1e-02 5.0e-01\n",
    "Dakota": "%eval_id interface R mu\n1 NO_ID 0.0105 0.25\n2 NO_ID 0.00975 -0.125\n3 NO_ID 0.011 0.5\n",
}


def run(tippe, table, exits=0, study=STUDY):
    (tippe.folder / "design.csv").write_bytes(table if isinstance(table, bytes) else table.encode())
    return tippe.call("run", tippe.study(study), "-o", "out.h5", "--quiet", exits=exits).stderr


@pytest.mark.parametrize("form", SAVED)
def test_every_form_gives_the_same_bits(tippe, form):
    run(tippe, SAVED[form])
    result = tippe.read()
    assert (list(result.R), list(result.mu)) == (R, MU)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (CLEAN.replace("-0.125", ""), ["design.csv:3", "row 2", "'mu'", "empty"]),
        (CLEAN.replace("11", "n/a"), ["design.csv:4", "row 3", "'R'", "not a number"]),
        (CLEAN.replace("11", "NaN"), ["row 3", "'R'", "not a number"]),
        (GERMAN.replace("9,75", "9.75"), ["row 2", "'R'", "ambiguous"]),
        ('R [mm],mu\n"1,250",1\n', ["row 1", "'R'", "ambiguous"]),
        ("R [mm],mu\n10,5,0,25\n", ["row 1", "4 columns", "decimal comma"]),
        (CLEAN.replace("[mm]", "[kg]"), ["'R'", "kg"]),
        ("R,r\n1,2\n", ["'r'", "earlier column"]),
        ('R\n1\n""\n3\n', ["row 2", "'R'", "empty"]),
        ("R,mu\n", ["no rows"]),
        ("1,2\n3,4\n", ["header"]),
    ],
)
def test_a_doubtful_table_is_refused_with_its_place(tippe, table, words):
    message = run(tippe, table, exits=2)
    assert [word for word in words if word not in message] == [], message
    assert not (tippe.folder / "out.h5").exists()


def test_a_column_that_is_not_used_is_named(tippe):
    assert "'friction' matches no parameter" in run(tippe, CLEAN.replace("mu", "friction"))
    assert np.array_equal(tippe.read().y, np.array(R) * 0.3)


def test_a_table_repeats_at_each_sweep_point_and_outlives_its_file(tippe):
    run(tippe, CLEAN, study=STUDY.replace("mu: 0.3", "mu: 0.3, k: {values: [1, 2]}").replace("R * mu", "k * R"))
    assert list(tippe.read().y) == R + [2 * r for r in R]
    (tippe.folder / "design.csv").unlink()
    tippe.call("replay", "out.h5", "--sample", 4, "-o", "row.h5")
    assert tippe.read("row.h5").y == 2 * R[1]
