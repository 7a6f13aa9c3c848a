"""What the tests of runs share: a study with every kind of column, processes in the background, and comparisons."""

import os
import re
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import h5py
import pytest

STUDY = Path(__file__).resolve().parent / "run" / "rattle.yaml"
SOME_FAILED = 3  # the study has rows with a negative mass


def datasets(path):
    """The type, shape and bytes of each dataset, so that NaNs and the sign of zero count."""
    with h5py.File(path, "r") as file:
        return {name: (item.dtype, item.shape, item[...].tobytes()) for name, item in file.items()}


def differences(path, expected):
    found = datasets(path)
    return [name for name in found.keys() | expected.keys() if found.get(name) != expected.get(name)]


def command(samples=300, *more):
    return ["run", STUDY, "-o", "out.h5", "--samples", samples, *more]


def reference(tippe, samples=300, *more):
    """The datasets of an unbroken run on one thread."""
    path = tippe.folder / "reference.h5"
    tippe.call("run", STUDY, "-o", path, "--samples", samples, "--threads", 1, "--quiet", *more, exits=SOME_FAILED)
    found = datasets(path)
    path.unlink()
    return found


def assert_finished(tippe, expected):
    assert differences(tippe.folder / "out.h5", expected) == []
    assert not (tippe.folder / "out.h5.parts").exists()
    assert not list(tippe.folder.glob("*.tmp"))


def run_shards(tippe, shards, count, samples=300):
    for shard in shards:
        tippe.call(*command(samples, "--shard", f"{shard}/{count}"))


def journals(tippe):
    return sorted((tippe.folder / "out.h5.parts").glob("*.journal"))


def rows_done(tippe):
    return int(re.search(r"(\d+) of \d+ rows done", tippe.call("status", "out.h5").stdout)[1])


@contextmanager
def background(tippe, *words, env=None, **options):
    """A process that is gone when the block ends."""
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True, **options}
    with subprocess.Popen(
        list(map(str, words)), cwd=tippe.folder, env={**os.environ, **(env or {})}, **options
    ) as child:
        try:
            yield child
        finally:
            child.kill()


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.002)


def wait_for_rows(tippe, count=1):
    """Until that many journals hold a whole batch."""

    def grown(path):
        try:
            return path.stat().st_size > 300_000
        except FileNotFoundError:
            return False

    wait_until(lambda: sum(map(grown, journals(tippe))) >= count)


def unavailable(reason):
    """Skips the test, except where TIPPE_REQUIRE_CLUSTER says that it must run."""
    (pytest.fail if os.environ.get("TIPPE_REQUIRE_CLUSTER") else pytest.skip)(reason)


def unshare(kind):
    """The words that run a command in a private namespace, as its root."""
    words = ["unshare", f"--{kind}", *(["--map-root-user"] if os.geteuid() else [])]
    try:
        subprocess.run([*words, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        unavailable(f"this test needs a private {kind} namespace, and '{' '.join(words)}' fails here")
    return words
