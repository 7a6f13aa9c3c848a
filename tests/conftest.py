"""The `tippe` fixture: the built program, run as a user would in a scratch folder. TIPPE names the program."""

import json
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import h5py
import pytest

ROOT = Path(__file__).resolve().parent.parent
PHYSICS = {"events", "geometry", "machines", "mechanics", "penalty", "rigid"}


def pytest_addoption(parser):
    parser.addoption("--physics-cases", type=int, help="run at most so many cases of each test of physics")
    parser.addoption("--scenes", type=int, default=16, help="the random scenes that `rigid` is tried on")


def pytest_collection_modifyitems(config, items):
    """For the sanitizers, which need each path once, and are slow. The cases are spread from last to first."""
    most = config.getoption("--physics-cases")
    cases, dropped = {}, set()
    for item in items:
        if most and item.path.parent.name in PHYSICS:
            cases.setdefault((item.path, item.originalname), []).append(item)
    for group in cases.values():
        dropped |= set(group) - {group[-1 - k * (len(group) - 1) // max(most - 1, 1)] for k in range(most)}
    config.hook.pytest_deselected(items=list(dropped))
    items[:] = [item for item in items if item not in dropped]


class Tippe:
    program = Path(os.environ.get("TIPPE", ROOT / "build" / "tippe")).resolve()
    root = ROOT

    def __init__(self, folder):
        self.folder = folder

    def call(self, *args, exits=0, env=None):
        done = subprocess.run(
            [self.program, *map(str, args)],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            timeout=300,
        )
        allowed = exits if isinstance(exits, tuple) else (exits,)
        assert done.returncode in allowed, f"exit status {done.returncode}: {done.stderr}"
        return done

    def study(self, study):
        """The path of a study given as a path, as YAML text, or as a dict."""
        if isinstance(study, Path):
            return study
        path = self.folder / "study.yaml"
        path.write_text(study if isinstance(study, str) else json.dumps(study, indent=1), encoding="utf-8")
        return path

    def read(self, name="out.h5"):
        """A file's root datasets, as attributes."""
        with h5py.File(self.folder / name, "r") as file:
            return SimpleNamespace(**{key: item[()] for key, item in file.items() if isinstance(item, h5py.Dataset)})

    def run(self, study, *args, exits=0, env=None):
        """Run a study into out.h5, and read that."""
        self.call("run", self.study(study), "-o", "out.h5", "--force", "--quiet", *args, exits=exits, env=env)
        return self.read()

    def example(self, name, *args, exits=0):
        return self.run(ROOT / "data" / "studies" / f"{name}.yaml", *args, exits=exits)


@pytest.fixture
def tippe(tmp_path):
    return Tippe(tmp_path)
