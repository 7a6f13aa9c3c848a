"""The package in python/, over the library beside the program under test. With TIPPE_INSTALLED set, the one that pip
installed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TIPPE", ROOT / "build" / "tippe")).resolve().parent

if not os.environ.get("TIPPE_INSTALLED"):
    # An interpreter cannot load a library that was built with the sanitizers. tests/api serves there.
    if not (BUILD / "libtippe.so").exists() or "TIPPE_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text():
        collect_ignore_glob = ["test_*.py"]
    os.environ["TIPPE_LIBRARY"] = str(BUILD / "libtippe.so")
    sys.path.insert(0, str(ROOT / "python"))


@pytest.fixture
def command(tippe, monkeypatch):
    """The program, under a name that is not the package's. Its folder is the current one."""
    monkeypatch.chdir(tippe.folder)
    return tippe


@pytest.fixture
def python(tmp_path):
    """Run another interpreter that finds the same package, and give its output."""

    def run(*arguments, program=sys.executable):
        path = {} if os.environ.get("TIPPE_INSTALLED") else {"PYTHONPATH": str(ROOT / "python")}
        done = subprocess.run(
            [program, *arguments], cwd=tmp_path, env=os.environ | path, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def throw():
    """A stone thrown upwards, which is at v t - g t^2 / 2."""
    return {
        "tippe": 1,
        "title": "A throw",
        "parameters": {
            "g": "10 m/s^2",
            "v": {"distribution": "uniform", "min": "1 m/s", "max": "2 m/s"},
            "m": "1 kg",
            "T": "1 s",
            "half": "v / 2",
        },
        "sampling": {"samples": 100},
        "model": {
            "dimensions": 2,
            "gravity": [0, "-g"],
            "bodies": {"stone": {"mass": "m", "inertia": 1, "velocity": [0, "2 * half"]}},
        },
        "analysis": {"type": "penalty", "duration": "T"},
        "outputs": {"apex": {"max": "stone.y"}, "speed": {"final": "stone.vy"}},
        "series": {"every": 0.25, "record": {"height": "stone.y"}},
    }
