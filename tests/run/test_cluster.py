"""Real MPI and a real Slurm. Their daemons listen on every interface, so they live in a private network namespace."""

import json
import os
import re
import shlex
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
CORES = len(os.sched_getaffinity(0))
BENCH = ["bench", "--json", "--only=penalty-impact", "--seconds=0.001", "--repeats=1"]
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
MaxArraySize=3
MailProg=/bin/true
NodeName={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=main Nodes=ALL Default=YES State=UP
"""


@pytest.fixture(autouse=True)
def default_threads(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


def most_threads(printed):
    """Of each process that printed the figures of `tippe bench`."""
    figures = [json.loads(text) for text in re.split(r"(?<=\n)(?=\{)", printed)]
    return [max(row["threads"] for row in one["measurements"]) for one in figures]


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


@pytest.mark.parametrize(("ranks", "setting", "threads"), [(2, "", max(2, CORES)), (3, "", max(3, CORES)), (2, "3", 6)])
def test_unbound_ranks_share_the_cores_of_their_node(tippe, ranks, setting, threads):
    words = ["env", f"OMP_NUM_THREADS={setting}"] if setting else []
    with mpirun(tippe, ranks, "--bind-to", "none", *words, tippe.program, *BENCH) as job:
        printed, said = job.communicate(timeout=120)
    assert most_threads(printed) == [threads]
    assert setting or "outnumber" not in said


def test_unrelated_commands_share_the_cores_too(tippe):
    script = 'TIPPE_ALONE=1 "$@" > $OMPI_COMM_WORLD_RANK.json'
    with mpirun(tippe, 2, "--bind-to", "none", "sh", "-c", script, "sh", tippe.program, *BENCH) as job:
        assert job.wait(timeout=120) == 0
    assert sum(most_threads(path.read_text())[0] for path in tippe.folder.glob("?.json")) == max(2, CORES)


def test_three_ranks_resume_a_shard_and_speak_once(tippe):
    run_shards(tippe, [1], 4, 2000)
    with mpirun(tippe, 3, tippe.program, *command(2000, "--threads", 2)) as job:
        summary, said = job.communicate(timeout=120)
    assert job.returncode == SOME_FAILED
    assert said.count("resuming") == said.count("wrote out.h5") == summary.count("every kind of column") == 1
    assert_finished(tippe, reference(tippe, 2000))


def test_ranks_search_for_a_rare_event_as_one_process_does(tippe):
    study = tippe.root / "tests/run/bits/rare.yaml"
    tippe.call("run", study, "-o", "one.h5", "--samples", 5000)
    tippe.call("run", study, "-o", "out.h5", "--samples", 300)
    with mpirun(tippe, 2, tippe.program, "run", study, "-o", "out.h5", "--samples", 5000, "--extend") as job:
        assert job.wait(timeout=120) == 0
    assert_finished(tippe, datasets(tippe.folder / "one.h5"))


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


def submit_array(tippe, shards, *options):
    return [tippe.root / "scripts/slurm/submit-array", *options, shards, STUDY, "out.h5", "--threads", 1]


def wrapper(tippe, line):
    """A program that runs a line of shell, and then Tippe."""
    path = tippe.folder / "wrapper"
    path.write_text(f'#!/bin/sh\n{line}\nexec "{tippe.program}" "$@"\n')
    path.chmod(0o755)
    return path


def test_more_shards_than_an_array_holds_with_one_cancelled_and_resubmitted(tippe, slurm):
    stalling = wrapper(tippe, 'case "$*" in *4/5*) sleep 100; esac')
    jobs = re.findall(r"Job (\d+) runs shards (\S+)", slurm(*submit_array(tippe, 5), program=stalling))
    assert [shards for _, shards in jobs] == ["0-2", "3-4"]
    task = f"{jobs[1][0]}_1"
    wait_until((tippe.folder / f"slurm-{task}.out").exists)
    slurm("scancel", task)
    assert "sbatch --array=4)" in logs_when_done(tippe, slurm)
    assert "runs shards 4 of 5" in slurm(*submit_array(tippe, 5))
    assert "wrote out.h5" in logs_when_done(tippe, slurm)
    assert_finished(tippe, reference(tippe))


def test_chosen_shards_under_a_throttle_that_spans_arrays(tippe, slurm):
    run_shards(tippe, [0, 1], 6)
    assert "no merge follows" in slurm(*submit_array(tippe, 6, "--array=0,5"))
    logs_when_done(tippe, slurm)
    lonely = wrapper(tippe, "[ $1 = status ] || { mkdir running || touch crowded; sleep 0.3; rmdir running; }")
    said = slurm(*submit_array(tippe, 6, "--array=1-4%1"), program=lonely)
    assert re.findall(r"runs shards (\S+)", said) == ["2", "3-4"]
    assert logs_when_done(tippe, slurm).count("wrote out.h5") == 1
    assert len(list(tippe.folder.glob("slurm-*_*.out"))) == 4 and not (tippe.folder / "crowded").exists()
    assert_finished(tippe, reference(tippe))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--array=2-4"], "from 0 to 3"),
        (["--array=0-3:0"], "write as in"),
        (["--array", "2"], "--array=VALUE"),
        (["--throttle=0"], "a count from 1"),
        (["--time", "10"], "--NAME=VALUE"),
    ],
)
def test_submit_array_refuses_a_bad_option(tippe, cluster, options, cause):
    with background(tippe, *cluster, *submit_array(tippe, 4, *options)) as child:
        assert cause in child.communicate(timeout=60)[1]
    assert child.returncode == 2


@pytest.mark.parametrize(
    ("options", "plugin", "steps"),
    [
        (["--ntasks=3"], "", ["pmix unset"] * 3),
        (["--nodes=1", "--exclusive"], "", ["pmix unset"]),
        (["--ntasks=2", "--cpus-per-task=2"], "pmi2", ["pmi2 2"] * 2),
    ],
    ids=["tasks", "whole-node", "chosen-plugin"],
)
def test_the_mpi_script_passes_on_what_was_asked(tippe, slurm, options, plugin, steps):
    require_mpi(tippe)
    if "Open MPI" not in tippe.call("--version").stdout:
        unavailable("this test needs Open MPI")
    noting = wrapper(tippe, "[ $1 != run ] || echo $SLURM_MPI_TYPE ${SLURM_CPUS_PER_TASK:-unset} >> steps")
    setting = [f"SLURM_MPI_TYPE={plugin}"] if plugin else []
    slurm(*setting, "sbatch", *options, tippe.root / "scripts/slurm/mpi.sbatch", STUDY, "-o", "out.h5", program=noting)
    logs = logs_when_done(tippe, slurm)
    assert (tippe.folder / "steps").read_text().splitlines() == steps
    assert logs.count("wrote out.h5") == 1 and ("without MPI" in logs) == (plugin == "pmi2")
    assert_finished(tippe, reference(tippe))


@pytest.mark.parametrize(
    ("launcher", "threads"),
    [
        (["srun", "--ntasks=1"], 1),
        (["salloc", "--exclusive", "--cpus-per-task=1"], 1),
        (["srun", "--nodes=1", "--exclusive"], min(4, CORES)),
        (["srun", "--ntasks=2", "--mpi=pmix"], 2),
    ],
    ids=["one-cpu", "cpus-per-task", "whole-node", "two-ranks"],
)
def test_tasks_that_slurm_does_not_bind_keep_to_their_cpus(tippe, slurm, launcher, threads):
    require_mpi(tippe)
    assert most_threads(slurm(*launcher, tippe.program, *BENCH)) == [threads]


def type_into_a_step(tippe, slurm, line, *options):
    """Types a line into an interactive shell that is the first task of a step."""
    require("script")
    shell = shlex.join(["srun", *options, "--pty", "bash", "--norc", "-ic", f"{line} 2> said; echo $? > status"])
    slurm("sh", "-c", 'mkfifo keys && script -qec "$0" /dev/null 0<> keys', shell)
    assert (tippe.folder / "status").read_text() == f"{SOME_FAILED}\n"
    assert_finished(tippe, reference(tippe))
    return (tippe.folder / "said").read_text()


def test_a_command_typed_in_a_step_is_alone(tippe, slurm):
    line = f"[ $SLURM_PROCID = 0 ] || exit 0; {shlex.join(map(str, [tippe.program, *command()]))}"
    assert "copies" not in type_into_a_step(tippe, slurm, line, "--ntasks=4", "--mpi=pmix")


def test_a_step_started_from_such_a_shell_shares_the_work(tippe, slurm):
    words = ["srun", "--overlap", "--overcommit", "--ntasks=3", tippe.program, *command()]
    said = type_into_a_step(tippe, slurm, shlex.join(map(str, words)), "--ntasks=1")
    assert said.count("3 copies were launched") == said.count("wrote out.h5") == 1


def test_one_task_of_a_step_finishes_the_run_that_the_others_never_began(tippe, slurm):
    second = wrapper(tippe, '[ "$SLURM_PROCID" = 1 ] || exit 0')
    slurm("sh", "-c", 'srun --ntasks=4 "$@"; [ $? = 3 ]', "sh", second, *command())
    assert_finished(tippe, reference(tippe))


def test_srun_without_mpi_does_the_work_once(tippe, slurm):
    words = ["--mpi=none", "--ntasks=3", tippe.program, *command(300, "--threads", 1)]
    slurm("sh", "-c", 'srun "$@" 2> said; [ $? = 3 ]', "sh", *words)
    assert (tippe.folder / "said").read_text().count("3 copies were launched without MPI") == 1
    assert_finished(tippe, reference(tippe))
