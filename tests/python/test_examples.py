"""The examples find what is known otherwise, and the manual's snippets run."""

import importlib.util
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples/python"


def test_the_fit_recovers_the_true_values():
    found = runpy.run_path(EXAMPLES / "fit_bounces.py")
    assert np.all(abs(found["fit"].x - [0.8, 0.2]) < found["half_widths"]) and np.all(found["half_widths"] < 0.005)


def test_the_tolerance_gives_hertz_the_yield():
    found = runpy.run_path(EXAMPLES / "find_tolerance.py")
    scores, weights = np.polynomial.hermite_e.hermegauss(20)
    radius = 0.01 + 5e-5 * scores
    mass, stiffness = 7850 * 4 / 3 * np.pi * radius**3, 4 / 3 * 207e9 / (2 * 0.91) * np.sqrt(radius)
    fastest = np.sqrt(0.8 * stiffness * (3000 / stiffness) ** (5 / 3) / mass)
    share = np.average(stats.norm.cdf(fastest, 1.2, found["tolerance"] / 3), weights=weights)
    assert share == pytest.approx(0.999, abs=1e-4)
    assert found["good"]["probability_ci"][0] < 0.999 < found["good"]["probability_ci"][1]


def test_salib_agrees(python):
    program = Path(sys.executable if importlib.util.find_spec("SALib") else ROOT / ".venv/salib/bin/python")
    if not program.exists():
        pytest.skip("needs SALib, which scripts/test installs")
    table = np.loadtxt(python(EXAMPLES / "salib_indices.py", program=program).splitlines()[2:], usecols=(1, 2, 3, 4))
    np.testing.assert_allclose(table[:, ::2], table[:, 1::2], atol=0.01)
    # The peak goes as R^2 v^1.2 E^0.4, and the variances of the factors' logarithms nearly give the shares.
    variances = np.log(np.linspace([9, 0.8, 140], [11, 1.2, 260], 999) ** [2, 1.2, 0.4]).var(axis=0)
    np.testing.assert_allclose(table[:, 1], variances / variances.sum(), atol=0.02)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manual(command, page):
    Path("ball.yaml").write_text(command.call("example", "ball-on-plate").stdout)
    Path("peg.yaml").write_text((ROOT / "examples/peg/peg.yaml").read_text())
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)), names)
    rows = names["rows"]
    assert not rows.status.any()
    np.testing.assert_allclose(rows.rebound, rows.e * rows.v0, rtol=1e-4)
