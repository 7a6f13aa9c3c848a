"""Job arrays: --shard, status and merge."""

import resource
import subprocess

import numpy as np
import pytest
from runs import SOME_FAILED, STUDY, assert_finished, command, journals, reference, rows_done, run_shards

NOT_RUN = 6


def test_five_shards_in_any_order(tippe):
    run_shards(tippe, [3, 0], 5)
    assert not (tippe.folder / "out.h5").exists()
    status = tippe.call("status", "out.h5").stdout
    assert "240 of 600 rows done" in status and "sbatch --array=1-2,4\n" in status
    assert "--array=1-2,4" in tippe.call("merge", "out.h5", exits=1).stderr
    assert "not written yet" in tippe.call("replay", "out.h5", "--sample", 0, exits=2).stderr
    run_shards(tippe, [4, 1, 2, 1], 5)
    assert tippe.call("status", "out.h5", "--missing").stdout == ""
    assert "peak_force" in tippe.call("merge", "out.h5", exits=SOME_FAILED).stdout
    assert_finished(tippe, reference(tippe))
    assert "complete" in tippe.call("status", "out.h5").stdout
    assert "already complete" in tippe.call("merge", "out.h5", exits=SOME_FAILED).stderr


def test_a_partial_merge_has_an_equal_share_of_each_sweep_point_and_can_be_completed(tippe):
    run_shards(tippe, [1], 3)
    assert "400 rows are marked not_run" in tippe.call("merge", "out.h5", "--partial", exits=SOME_FAILED).stderr
    result = tippe.read()
    absent = result.status == NOT_RUN
    assert list((~absent).reshape(2, -1).sum(axis=1)) == [100, 100]
    assert np.isnan(result.peak_force[absent]).all() and np.isnan(result.disc_x[absent]).all()
    assert list(result.sample) == list(range(600))
    run_shards(tippe, [0, 2], 3)
    tippe.call("merge", "out.h5", exits=SOME_FAILED)
    assert_finished(tippe, reference(tippe))


def test_a_run_resumes_under_another_split(tippe):
    run_shards(tippe, [0, 1], 4)
    assert tippe.call("status", "out.h5", "--missing", "--shards", 2).stdout == "1\n"
    assert "already had" in tippe.call(*command(300, "--shard", "0/2")).stderr
    run_shards(tippe, [6], 7)
    done = rows_done(tippe)
    assert f"resuming: {done} of 600" in tippe.call(*command(), exits=SOME_FAILED).stderr
    assert_finished(tippe, reference(tippe))


def test_a_lost_journal_is_named_by_its_shard(tippe):
    run_shards(tippe, range(3), 3)
    journals(tippe)[1].unlink()
    assert "--array=1)" in tippe.call("merge", "out.h5", exits=1).stderr
    run_shards(tippe, [1], 3)
    tippe.call("merge", "out.h5", exits=SOME_FAILED)
    assert_finished(tippe, reference(tippe))


def test_any_shard_restores_a_lost_manifest(tippe):
    run_shards(tippe, range(2), 2)
    (tippe.folder / "out.h5.parts" / "manifest").unlink()
    assert "run any one shard again" in tippe.call("merge", "out.h5", exits=1).stderr
    run_shards(tippe, [0], 2)
    tippe.call("merge", "out.h5", exits=SOME_FAILED)
    assert_finished(tippe, reference(tippe))


def test_a_merge_needs_neither_the_study_nor_its_table(tippe):
    table = tippe.folder / "design.csv"
    table.write_text("x\n1\n2\n3\n")
    study = tippe.study("tippe: 1\nparameters: {x: 0}\nsampling: {method: table, file: design.csv}\noutputs: {y: x^2}")
    for shard in range(5):  # more shards than rows
        tippe.call("run", study, "-o", "out.h5", "--shard", f"{shard}/5")
    study.unlink()
    table.unlink()
    tippe.call("merge", "out.h5.parts/")
    assert list(tippe.read().y) == [1, 4, 9]


def test_a_merge_opens_few_files(tippe):
    run_shards(tippe, range(20), 20)
    done = subprocess.run(
        [tippe.program, "merge", "out.h5", "--quiet"],
        cwd=tippe.folder,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (12, 12)),
    )
    assert done.returncode == SOME_FAILED
    assert_finished(tippe, reference(tippe))


def test_a_merge_replaces_another_result_only_with_leave(tippe):
    run_shards(tippe, [0], 1)
    (tippe.folder / "out.h5").write_text("earlier")
    assert "--force" in tippe.call("merge", "out.h5", exits=2).stderr
    assert (tippe.folder / "out.h5").read_text() == "earlier"
    tippe.call("merge", "out.h5", "--force", exits=SOME_FAILED)
    assert_finished(tippe, reference(tippe))


@pytest.mark.parametrize("shard", ["3", "3/3", "-1/3", "0/0", "a/b", "1/2/3"])
def test_a_bad_shard_is_refused(tippe, shard):
    assert f"--shard is '{shard}'" in tippe.call("run", STUDY, f"--shard={shard}", exits=2).stderr
    assert not list(tippe.folder.iterdir())
