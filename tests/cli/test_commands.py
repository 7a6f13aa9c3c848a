"""Usage, messages, progress and exit statuses."""

import os
import pty
import re

import pytest
from runs import SOME_FAILED, STUDY, background, command

SQUARES = "tippe: 1\nparameters: {x: {values: [1, 2, 3]}}\noutputs: {square: x^2}\n"


def test_every_command_has_help_that_the_manual_covers(tippe):
    names = re.findall(r"^  (\w+)  ", tippe.call("--help").stdout, re.MULTILINE)
    assert {"run", "replay", "status", "merge"} <= set(names)
    manual = (tippe.root / "docs" / "commands.md").read_text()
    for name in names:
        text = tippe.call(name, "--help").stdout
        assert text.startswith(f"Usage: tippe {name}") and tippe.call("help", name).stdout == text
        assert f"`tippe {name}" in manual
    assert "Usage" in tippe.call(exits=2).stderr


def test_the_version_names_the_instruction_set_and_the_libraries(tippe):
    text = tippe.call("--version", env={"TIPPE_ISA": "generic"}).stdout
    assert re.match(r"tippe \d+\.\d+\.\d+\ninstruction set: generic", text)
    assert all(f"\n{library}: " in text for library in ("BLAS", "HDF5", "MPI", "OpenMP"))
    present = re.search(r"this CPU has (.*)\)", text)[1].split()
    for absent in {"avx2", "avx512", "sse9"} - set(present):
        assert absent in tippe.call(*command(), env={"TIPPE_ISA": absent}, exits=2).stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["rnu"], "did you mean 'run'"),
        (["drop.yaml"], "did you mean 'tippe run drop.yaml'"),
        (["run"], "needs STUDY"),
        (["run", "absent.yaml"], "absent.yaml"),
        (["run", STUDY, "other.yaml"], "unexpected argument 'other.yaml'"),
        (["run", STUDY, "--sample", 5], "did you mean '--samples'"),
        (["run", STUDY, "--samples", 0], "at least 1"),
        (["run", STUDY, "--samples", "1.5"], "whole number"),
        (["run", STUDY, "--threads", 0], "from 1 to"),
        (["run", STUDY, "--seed", -1], "from 0 to"),
        (["run", STUDY, "--seed", "--force"], "needs a value"),
        (["run", STUDY, "--force=yes"], "takes no value"),
        (["run", STUDY, "--set", "radios=1"], "radios"),
        (["run", STUDY, "--dump-problems", "p.h5"], "rigid analysis"),
        (["run", STUDY, "--samples", "1e9", "-o", "absent/out.h5"], "its folder does not exist"),
        (["run", STUDY, "--samples", "1e9", "-o", "."], "it is a folder"),
        (["run", STUDY, "--samples", "1e9", "-o", "x" * 300], "too long"),
        (["status", "absent.h5"], "absent.h5"),
        (["merge", "absent.h5"], "no journals"),
    ],
)
def test_bad_usage_names_its_cause_and_writes_nothing(tippe, words, message):
    done = tippe.call(*words, exits=2)
    assert message in done.stderr and done.stdout == ""
    assert not list(tippe.folder.iterdir())


def test_a_run_names_its_result_after_the_study_and_prints_the_summary(tippe):
    (tippe.folder / "é tude.v2.yaml").write_text(SQUARES)
    done = tippe.call("run", "é tude.v2.yaml")
    assert done.stdout == tippe.call("summary", "é tude.v2.h5").stdout and "square" in done.stdout
    assert done.stderr == "tippe: wrote é tude.v2.h5\n"
    assert list(tippe.read("é tude.v2.h5").square) == [1, 4, 9]


def test_a_result_is_replaced_only_by_force_and_a_study_never(tippe):
    study = tippe.study(SQUARES)
    tippe.run(study)
    assert "--force" in tippe.call("run", study, "-o", "out.h5", "--set", "x=5", exits=2).stderr
    assert "this run's whole result" in tippe.call("run", study, "-o", "out.h5", exits=2).stderr
    assert list(tippe.read().square) == [1, 4, 9]
    done = tippe.call("run", "--force", "-q", "--set=x=5", "-oout.h5", "--", study)
    assert list(tippe.read().square) == [25] and done.stdout == done.stderr == ""
    tippe.call("run", study, "-o", study.name, "--force", exits=2)
    assert study.read_text() == SQUARES


def test_a_terminal_gets_a_bar_with_the_rate_and_the_time_left(tippe):
    screen, terminal = pty.openpty()
    with background(tippe, tippe.program, *command(10**7), stderr=terminal, env={"TERM": "xterm"}) as child:
        os.close(terminal)
        shown = b""
        while b" left" not in shown:
            shown += os.read(screen, 4096)
        child.terminate()
        assert child.wait(timeout=20) == 1
    os.close(screen)
    assert re.search(rb"\r\[[# ]+\] \d+%, \d+ of 20000000 rows, [\d.]+[kM]?/s, \d+:\d\d:\d\d left", shown)


def test_too_many_threads_get_a_warning(tippe):
    said = tippe.call(*command(), env={"OMP_NUM_THREADS": str(os.cpu_count() + 1)}, exits=SOME_FAILED).stderr
    assert f"{os.cpu_count() + 1} threads outnumber" in said


def test_a_full_standard_output_is_an_error(tippe):
    with open("/dev/full", "w") as full, background(tippe, tippe.program, "--version", stdout=full) as child:
        assert "cannot write to standard output" in child.stderr.read() and child.wait() == 1
