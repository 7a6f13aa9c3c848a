"""Each allocation and each write fails in turn, and the process dies at each write. See inject.c."""

import itertools
import os
import resource
import shutil
import signal
import subprocess
from typing import Any

import h5py
import pytest
from rigid.rigid_scenes import pile, study
from runs import (
    SOME_FAILED,
    assert_finished,
    background,
    command,
    differences,
    reference,
    rows_done,
    run_shards,
    unshare,
)

SAMPLES = 40
RUN = command(SAMPLES, "--threads", 1, "--force", "--quiet")
STRIDE = int(os.environ.get("TIPPE_FAULT_STRIDE", 9))  # 1 tries every allocation
MERGE = ["merge", "out.h5", "--quiet"]


@pytest.fixture
def faulty(tippe):
    program = tippe.program.with_name("tippe_faulty")
    assert program.exists(), "build the target tippe_faulty, with -DTIPPE_TESTS=ON"
    return program


def each_fault(tippe, faulty, kind, words, stride=1, first=0):
    """Runs the command with each fault in turn, always from the state that the folder has now. Call -1 is none."""
    start = shutil.copytree(tippe.folder, f"{tippe.folder}-start")
    for call in itertools.count(first, stride):
        done = subprocess.run(
            [faulty, *map(str, words)],
            cwd=tippe.folder,
            env={**os.environ, "TIPPE_FAULT": f"{kind}:{call}"},
            capture_output=True,
            text=True,
            timeout=60,
        )
        if call >= 0 and "fault injected" not in done.stderr:
            assert call > 0
            return
        print(kind, call, done.stderr)
        yield done
        shutil.rmtree(tippe.folder)
        shutil.copytree(start, tippe.folder)


def test_a_failed_allocation_is_an_error_or_does_no_harm(tippe, faulty):
    expected = reference(tippe, SAMPLES)
    for done in each_fault(tippe, faulty, "allocate", [word for word in RUN if word != "--quiet"], STRIDE):
        assert done.returncode == SOME_FAILED or (done.returncode == 1 and "out of memory" in done.stderr)
        if done.returncode == SOME_FAILED or (tippe.folder / "out.h5").exists():
            assert differences(tippe.folder / "out.h5", expected) == []


def test_a_failed_allocation_in_a_crowded_scene_is_an_error_or_does_no_harm(tippe, faulty):
    outputs = {"load": {"mean": "walls.force"}, "least": "among.gap"}
    whole = study(pile(22, "discs", 11), outputs, {"mu": 0.3, "push": 0.5}, step=0.01, duration=0.06)
    expected = tippe.run(whole)
    words = ["run", "study.yaml", "-o", "out.h5", "--threads", 1, "--force", "--quiet"]
    for done in each_fault(tippe, faulty, "allocate", words, STRIDE):
        assert done.returncode == 0 or (done.returncode == 1 and "out of memory" in done.stderr)
        assert (tippe.read().load, tippe.read().least) == (expected.load, expected.least)


def test_a_failed_allocation_with_located_events_is_an_error_or_does_no_harm(tippe, faulty):
    text = (tippe.root / "tests/run/bits/events.yaml").read_text().replace("duration: 0.2", "duration: 0.035")
    expected = tippe.run(text)
    words = ["run", "study.yaml", "-o", "out.h5", "--threads", 1, "--force", "--quiet"]
    for done in each_fault(tippe, faulty, "allocate", words, STRIDE):
        assert done.returncode == 0 or (done.returncode == 1 and "out of memory" in done.stderr)
        assert tippe.read().x.tobytes() == expected.x.tobytes()


@pytest.mark.parametrize(("name", "output"), [("machine", "effort"), ("held-block", "held"), ("rare", "tippe_weight")])
def test_a_failed_allocation_in_a_machine_is_an_error_or_does_no_harm(
    tippe: Any, faulty: Any, name: str, output: str
) -> None:
    expected = getattr(tippe.run((tippe.root / f"tests/run/bits/{name}.yaml").read_text()), output)
    words = ["run", "study.yaml", "-o", "out.h5", "--threads", 1, "--force", "--quiet"]
    for done in each_fault(tippe, faulty, "allocate", words, 3 * STRIDE - 2):
        assert done.returncode == 0 or (done.returncode == 1 and "out of memory" in done.stderr)
        assert getattr(tippe.read(), output).tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    "words",
    [
        ["merge", "split.h5"],
        ["status", "split.h5"],
        ["replay", "out.h5", "--sample", 2, "-o", "one.h5"],
        ["summary", "out.h5", "--json"],
        ["verify", "out.h5", "--json"],
        ["export", "out.h5", "-o", "out.csv", "--with", "added = sample > 1"],
        ["report", "out.h5", "-o", "out.html"],
        ["solve", "batch.h5", "-o", "solved.h5", "--threads", 1, "--quiet"],
    ],
    ids=lambda words: words[0],
)
def test_a_failed_allocation_in_any_command_changes_no_answer(tippe, faulty, words):
    tippe.call(*RUN, exits=SOME_FAILED)
    tippe.call(*RUN, "-o", "split.h5", "--shard", "0/1")
    with h5py.File(tippe.folder / "batch.h5", "w") as file:
        file["M"], file["q"] = [[[2, 1], [1, 2]], [[1, 3], [0, 1]]], [[-1, 1], [-2, -1]]
    runs = each_fault(tippe, faulty, "allocate", words, STRIDE, first=-1)
    usual = next(runs)
    for done in runs:
        refused = done.returncode == 1 and "out of memory" in done.stderr
        assert refused or (done.returncode, done.stdout) == (usual.returncode, usual.stdout)


def test_a_failed_write_leaves_the_earlier_result_and_the_same_command_succeeds(tippe, faulty):
    expected, result = reference(tippe, SAMPLES), tippe.folder / "out.h5"
    result.write_text("earlier")
    for done in each_fault(tippe, faulty, "write", RUN):
        if done.returncode != SOME_FAILED:  # not every file system can sync a folder, so that may fail
            assert done.returncode == 1 and "No space left on device" in done.stderr
            assert result.read_bytes() == b"earlier"
            tippe.call(*RUN, exits=SOME_FAILED)
        assert_finished(tippe, expected)


@pytest.mark.parametrize("words", [RUN, MERGE], ids=["run", "merge"])
def test_after_a_kill_at_any_write_the_same_command_succeeds(tippe, faulty, words):
    expected, result = reference(tippe, SAMPLES), tippe.folder / "out.h5"
    run_shards(tippe, range(2) if words is MERGE else [], 2, SAMPLES)
    for done in each_fault(tippe, faulty, "kill", words):
        assert done.returncode == -signal.SIGKILL
        assert not result.exists() or differences(result, expected) == []
        tippe.call(*words, exits=SOME_FAILED)
        assert_finished(tippe, expected)


def test_two_merges_at_once(tippe, faulty):
    run_shards(tippe, range(2), 2)
    with background(tippe, faulty, *MERGE, env={"TIPPE_FAULT": "pause:0"}) as first:
        os.waitpid(first.pid, os.WUNTRACED)
        assert "is already merging" in tippe.call(*MERGE, exits=1).stderr
        first.send_signal(signal.SIGCONT)
        assert first.wait(timeout=60) == SOME_FAILED
    tippe.call(*MERGE, exits=SOME_FAILED)
    assert_finished(tippe, reference(tippe))


def test_a_limit_on_file_size_keeps_the_finished_rows(tippe):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    with background(tippe, tippe.program, *command(), preexec_fn=limit) as child:
        said = child.communicate(timeout=60)[1]
    assert child.returncode == 1 and "File too large" in said and "run the same command again" in said
    assert 0 < rows_done(tippe) < 600
    tippe.call(*command(), exits=SOME_FAILED)
    assert_finished(tippe, reference(tippe))


@pytest.mark.parametrize("size", ["600k", "1500k"], ids=["journal", "result"])
def test_a_full_disk_is_foreseen_and_loses_nothing(tippe, size):
    script = """mkdir disk && mount -t tmpfs -o "size=$0" tmpfs disk && cd disk || exit 9
                "$@"; echo "first exit $?" >&2; mount -o remount,size=10m . && "$@"; cp -r . .."""
    with background(tippe, *unshare("mount"), "sh", "-c", script, size, tippe.program, *command()) as child:
        first, second = child.communicate(timeout=60)[1].split("first exit 1\n")
    assert "is free" in first and "No space left on device" in first and "resuming" in second
    assert_finished(tippe, reference(tippe))


def test_a_failed_allocation_while_tables_and_states_are_read(tippe, faulty):
    (tippe.folder / "load.csv").write_text("time,load\n0,0\n1,2\n2,1\n")
    path = tippe.study(
        """
        tippe: 1
        tables: {load: {file: load.csv, x: time, y: load, interpolation: cubic}}
        model:
          dimensions: 2
          bodies: {p: {mass: 1, inertia: 1}}
          signals: {miss: load(t + p.x) - z}
          states: {z: {rate: miss - p.ax}}
          forces: {push: {type: force, body: p, value: [z, 0]}}
        analysis: {type: timestep, step: 0.1, duration: 1}
        outputs: {when: {value: z, when: p.x > 0.01}}
        """
    )
    for done in each_fault(tippe, faulty, "allocate", ["check", path], STRIDE):
        assert done.returncode == 0 or (done.returncode == 1 and "out of memory" in done.stderr)
