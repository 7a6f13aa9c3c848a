"""The manual's links lead somewhere, and its first steps work as written."""

import json
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_paths_exist(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", text):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"
    for path in re.findall(r"`((?:src|kernels|tests|bench|scripts|data|examples|include)/[\w./-]*)[` ]", text):
        assert (ROOT / path).exists(), path


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_tutorial(tippe):
    (tippe.folder / "drop.yaml").write_text(blocks("docs/tutorial.md", "yaml")[0])
    (tippe.folder / "pump.yaml").write_text(blocks("docs/tutorial.md", "yaml")[1])
    for line in "".join(blocks("docs/tutorial.md", "sh")).splitlines():
        tippe.call(*shlex.split(line)[1:])
    assert all((tippe.folder / name).exists() for name in ("drop.html", "one.html", "larger.csv"))
    outputs = json.loads(tippe.call("summary", "drop.h5", "--json").stdout)["groups"][0]["outputs"]
    assert 0.01 < outputs["overload"]["probability"] < 0.99
    assert outputs["peak"]["sobol"]["h"]["first"] > 0.5
    assert tippe.read("pump.h5").period == pytest.approx(0.1, rel=0.005)
