"""Real MPI and a real Slurm. Their daemons listen on every interface, so they live in a private network namespace."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import h5py
import numpy as np
import pytest
from runs import (
    SOME_FAILED,
    STUDY,
    assert_finished,
    background,
    command,
    datasets,
    journals,
    reference,
    rows_done,
    run_shards,
    unavailable,
    unshare,
    wait_for_rows,
    wait_until,
)

ENVIRONMENT = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "ASAN_OPTIONS": "detect_leaks=0",  # Open MPI frees little
}
LOOPBACK = 'ip link set lo up && ip addr add 127.0.0.2/8 dev lo && exec "$@"'
SLURM_CONF = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={home}/munge.sock
StateSaveLocation={home}
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MailProg=/bin/true
NodeName={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            unavailable(f"this test needs {program}")


def require_mpi(tippe):
    if "MPI: none" in tippe.call("--version").stdout:
        unavailable("this build has no MPI")


def mpirun(tippe, ranks, *words):
    """Starts the ranks in the background."""
    require("mpirun", "ip")
    require_mpi(tippe)
    launcher = [
        "mpirun",
        "--allow-run-as-root",
        "--oversubscribe",
        "--mca",
        "odls_base_sigkill_timeout",
        0,
        "-n",
        ranks,
    ]
    words = [*unshare("net"), "sh", "-c", LOOPBACK, "sh", *launcher, *words]
    return background(tippe, *words, env=ENVIRONMENT, stdout=subprocess.PIPE)


def test_bench_measures_the_whole_job(tippe):
    with mpirun(
        tippe, 3, tippe.program, "bench", "--json", "--only=penalty-impact", "--seconds=0.01", "--threads=2"
    ) as job:
        figures = json.loads(job.communicate(timeout=120)[0])
    assert job.returncode == 0 and figures["ranks"] == 3
    assert {row["threads"] for row in figures["measurements"]} == {6}


def test_three_ranks_resume_a_shard_and_speak_once(tippe):
    run_shards(tippe, [1], 4, 2000)
    with mpirun(tippe, 3, tippe.program, *command(2000, "--threads", 2)) as job:
        summary, said = job.communicate(timeout=120)
    assert job.returncode == SOME_FAILED
    assert said.count("resuming") == said.count("wrote out.h5") == summary.count("every kind of column") == 1
    assert_finished(tippe, reference(tippe, 2000))


def test_a_stalled_rank_holds_up_no_other_and_a_signal_stops_all(tippe):
    with mpirun(tippe, 3, tippe.program, *command(10**7, "--threads", 1)) as job:
        wait_for_rows(tippe, 3)
        by_pid = {int(path.stem.split("-")[1], 16): path for path in journals(tippe)}
        stalled = next(pid for pid in by_pid if b"RANK=2\0" in Path(f"/proc/{pid}/environ").read_bytes())
        os.kill(stalled, signal.SIGSTOP)
        try:
            ahead = by_pid.pop(stalled).stat().st_size + 30_000_000
            wait_until(lambda: all(path.stat().st_size > ahead for path in by_pid.values()))
        finally:
            os.kill(stalled, signal.SIGCONT)
            os.kill(stalled, signal.SIGUSR1)
        said = job.communicate(timeout=60)[1]
    assert job.returncode == 1 and said.count("run the same command again") == 1
    assert rows_done(tippe) > 30_000


def test_ranks_warn_of_crowded_cores_and_refuse_different_commands(tippe):
    words = [tippe.program, *command(300, "--threads", os.cpu_count() + 1)]
    with mpirun(tippe, 1, *words, ":", "-n", 1, *words, "--seed", 1) as job:
        said = job.communicate(timeout=60)[1]
    assert said.count("threads outnumber the cores") == said.count("the ranks differ") == 1
    assert job.returncode == 2 and not list(tippe.folder.iterdir())


def test_ranks_share_a_batch_of_problems(tippe):
    chance = np.random.default_rng(3)
    factor = chance.normal(size=(20_000, 6, 6))
    with h5py.File(tippe.folder / "batch.h5", "w") as file:
        file["M"], file["q"] = factor @ factor.transpose(0, 2, 1) + np.eye(6), chance.normal(size=(20_000, 6))
    tippe.call("solve", "batch.h5", "-o", "alone.h5", "--threads", 1)
    with mpirun(tippe, 3, tippe.program, "solve", "batch.h5", "-o", "out.h5", "--threads", 1) as job:
        assert job.wait(timeout=120) == 0
    assert_finished(tippe, datasets(tippe.folder / "alone.h5"))


def test_copies_launched_without_mpi_split_the_rows(tippe):
    def copy(number):
        return {"SLURM_PROCID": str(number), "SLURM_STEP_NUM_TASKS": "2"}

    assert "without MPI" in tippe.call(*command(), env=copy(0)).stderr
    assert rows_done(tippe) == 300
    tippe.call(*command(), env=copy(1), exits=SOME_FAILED)
    assert_finished(tippe, reference(tippe))
    tippe.call(*command(300, "--force"), env={**copy(1), "TIPPE_ALONE": "1"}, exits=SOME_FAILED)


def test_a_run_without_a_launcher_opens_no_socket(tippe):
    require("strace")
    words = ["strace", "--follow-forks", "--trace=%network,rename", "--output=calls", tippe.program, *command()]
    with background(tippe, *words, env=ENVIRONMENT) as child:
        assert child.wait(timeout=60) == SOME_FAILED
    calls = (tippe.folder / "calls").read_text()
    assert "+++ exited" in calls and "socket" not in calls


@pytest.fixture(scope="module")
def cluster():
    """The words that run a command on a Slurm cluster of one node."""
    require("munged", "slurmctld", "slurmd", "sbatch", "nsenter", "ip")
    if os.geteuid():
        unavailable("Slurm's daemons need root")
    with ExitStack() as stack:

        def daemon(*words):
            process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            stack.callback(process.wait, 30)
            stack.callback(process.terminate)
            return process

        def output(*words):
            return subprocess.run([*inside, *words], capture_output=True, text=True, timeout=60).stdout

        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))  # short, since it holds sockets
        home.chmod(0o755)
        (home / "spool").mkdir()
        (home / "slurm.conf").write_text(SLURM_CONF.format(home=home, host=socket.gethostname().split(".")[0]))
        subprocess.run(["mungekey", "--create", f"--keyfile={home}/munge.key"], check=True)
        files = [f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "seed")]
        munge = daemon(
            *unshare("net"), "sh", "-c", LOOPBACK, "sh", "munged", "-F", f"--socket={home}/munge.sock", *files
        )
        wait_until((home / "munge.sock").exists)
        inside = ["nsenter", f"--net=/proc/{munge.pid}/ns/net", "env", f"SLURM_CONF={home}/slurm.conf"]
        daemon(*inside, "slurmctld", "-D")
        daemon(*inside, "slurmd", "-D")
        wait_until(lambda: "idle" in output("sinfo"))
        yield inside
        output("scancel", "--partition=main")
        wait_until(lambda: not output("squeue", "--noheader"))


@pytest.fixture
def slurm(tippe, cluster):
    def call(*words, program=tippe.program):
        env = {**ENVIRONMENT, "TIPPE": str(program)}
        with background(tippe, *cluster, *words, env=env, stdout=subprocess.PIPE) as child:
            printed, said = child.communicate(timeout=120)
        assert child.returncode == 0, said
        return printed

    return call


def logs_when_done(tippe, slurm):
    wait_until(lambda: not slurm("squeue", "--noheader"), 120)
    return "".join(path.read_text() for path in tippe.folder.glob("slurm-*.out"))


def test_an_array_with_one_task_cancelled_and_resubmitted(tippe, slurm):
    submit = [tippe.root / "scripts/slurm/submit-array", 4, STUDY, "out.h5", "--threads", 1]
    stalling = tippe.folder / "stalling"
    stalling.write_text(f'#!/bin/sh\n[ "$SLURM_ARRAY_TASK_ID" != 2 ] || sleep 100\nexec "{tippe.program}" "$@"\n')
    stalling.chmod(0o755)
    array = slurm(*submit, program=stalling).split()[1]
    wait_until((tippe.folder / f"slurm-{array}_2.out").exists)
    slurm("scancel", f"{array}_2")
    assert "sbatch --array=2)" in logs_when_done(tippe, slurm)
    assert "runs shards 2 of 4" in slurm(*submit)
    assert "wrote out.h5" in logs_when_done(tippe, slurm)
    assert_finished(tippe, reference(tippe))


def test_the_mpi_script_joins_its_ranks(tippe, slurm):
    require_mpi(tippe)
    slurm("sbatch", "--ntasks=3", tippe.root / "scripts/slurm/mpi.sbatch", STUDY, "-o", "out.h5", "--threads", 1)
    logs = logs_when_done(tippe, slurm)
    assert logs.count("wrote out.h5") == 1 and "without MPI" not in logs
    assert_finished(tippe, reference(tippe))


def test_srun_without_mpi_does_the_work_once(tippe, slurm):
    words = ["--mpi=none", "--ntasks=3", tippe.program, *command(300, "--threads", 1)]
    slurm("sh", "-c", 'srun "$@" 2> said; [ $? = 3 ]', "sh", *words)
    assert (tippe.folder / "said").read_text().count("3 copies were launched without MPI") == 1
    assert_finished(tippe, reference(tippe))
