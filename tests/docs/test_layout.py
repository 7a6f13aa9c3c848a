"""The source keeps to the order of folders that docs/architecture.md gives."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TABLE = (ROOT / "docs/architecture.md").read_text().split("## Folders")[1].split("\n## ")[0]
ORDER = re.findall(r"^\| `(\w+)` \|", TABLE, re.MULTILINE)
HOMES = {"hdf5": "store", "hdf5_hl": "store", "yaml": "study", "mpi": "run"}


def test_includes_go_down_the_table_and_libraries_stay_at_home():
    assert sorted(ORDER) == sorted(path.name for path in (ROOT / "src").iterdir())
    for path in (ROOT / "src").rglob("*.[ch]"):
        folder, text = path.relative_to(ROOT / "src").parts[0], path.read_text()
        included = set(re.findall(r'^#include "(\w+)/', text, re.MULTILINE))
        assert not included & set(ORDER[: ORDER.index(folder)]), path
        assert all(HOMES.get(name, folder) == folder for name in re.findall(r"#include <(\w+)\.h>", text)), path
