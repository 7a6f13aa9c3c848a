"""The source keeps to the order of folders that docs/architecture.md gives."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs/architecture.md").read_text()
HOMES = {"hdf5": "store", "hdf5_hl": "store", "yaml": "study", "mpi": "run", "libqhull_r/qhull_ra": "geometry"}


def folders_under(heading):
    return re.findall(r"^\| `(\w+)` \|", PAGE.split(f"## {heading}")[1].split("\n## ")[0], re.MULTILINE)


ORDER = folders_under("Folders")


def test_solvers_include_those_below_them_and_nothing_of_a_study():
    order = folders_under("Solvers")
    assert sorted(order) == sorted(path.name for path in (ROOT / "src/solve").iterdir())
    for path in (ROOT / "src/solve").rglob("*.[ch]"):
        text = path.read_text()
        assert set(re.findall(r'^#include "solve/(\w+)/', text, re.MULTILINE)) <= set(
            order[order.index(path.parent.name) :]
        ), path
        assert not re.search(r'^#include "(plan|expr)/', text, re.MULTILINE), path


def test_includes_go_down_the_table_and_libraries_stay_at_home():
    assert sorted(ORDER) == sorted(path.name for path in (ROOT / "src").iterdir())
    for path in (ROOT / "src").rglob("*.[ch]"):
        folder, text = path.relative_to(ROOT / "src").parts[0], path.read_text()
        included = set(re.findall(r'^#include "(\w+)/', text, re.MULTILINE))
        assert not included & set(ORDER[: ORDER.index(folder)]), path
        assert all(HOMES.get(name, folder) == folder for name in re.findall(r"#include <(\w+)\.h>", text)), path
