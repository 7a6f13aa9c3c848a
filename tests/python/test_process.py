"""Living in a process: with signals, threads, forks and other libraries."""

import io
import json
import os
import pickle
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import tippe

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def uneven(throw):
    """A study whose later half of the rows never ends."""
    del throw["series"]
    throw["parameters"]["T"] = {"values": [1, 1e9]}
    throw["analysis"] |= {"max_step": 0.05, "max_steps": 1e12}
    return throw


def interrupt_after(rows):
    def progress(done, total):
        if done >= rows:
            raise KeyboardInterrupt

    return progress


def test_an_interrupted_run_keeps_its_rows(uneven):
    with pytest.raises(KeyboardInterrupt, match=r"\d+ of 200 rows are finished") as caught:
        tippe.load(uneven).run(progress=interrupt_after(100))
    rows = caught.value.partial
    np.testing.assert_allclose(rows.apex[:100], rows.v[:100] ** 2 / 20, rtol=1e-6)
    assert (rows.status[100:] == tippe.Status.NOT_RUN).all() and np.isnan(rows.apex[100:]).all()
    assert tippe.summary(rows)["not_run"] == 100


def test_an_interrupted_file_is_resumed(command, uneven, capsys):
    study, first = tippe.load(uneven), []
    with pytest.raises(tippe.Interrupted, match="make the same call again"):
        study.run(output="r.h5", progress=interrupt_after(100))
    with pytest.raises(tippe.Interrupted):
        study.run(output="r.h5", progress=lambda done, total: first.append(done) or interrupt_after(0)(done, total))
    assert first == [100]
    command.call("merge", "r.h5", "--partial", exits=(0, 1, 3))
    assert tippe.summary("r.h5")["not_run"] == 100


def test_an_interrupted_batch_keeps_its_solutions():
    q = -np.ones((20_000, 100))
    with pytest.raises(tippe.Interrupted) as caught:
        tippe.solve_lcp(np.eye(100) + np.tri(100), q, method="lemke", threads=1, progress=interrupt_after(1))
    solution = caught.value.partial
    assert (solution.status[0], solution.status[-1]) == (tippe.LcpStatus.SOLVED, tippe.LcpStatus.UNSOLVED)
    assert solution.z[0, 0] == pytest.approx(0.5) and np.isnan(solution.z[-1]).all()


@pytest.mark.parametrize("terminal", [True, False])
def test_a_long_run_shows_its_progress(uneven, monkeypatch, terminal):
    class Screen(io.StringIO):
        def isatty(self):
            return terminal

        def write(self, text):
            super().write(text)
            if "100 of" in text:
                raise KeyboardInterrupt

    monkeypatch.setattr(tippe._jobs, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(tippe._jobs, "_FIRST_LOG_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", screen := Screen())
    with pytest.raises(tippe.Interrupted):
        tippe.load(uneven).run()
    assert "\r" * terminal + "tippe: 100 of 200 rows (50%)" in screen.getvalue()


def test_one_row_that_proves_long_is_still_right_and_can_be_stopped(uneven):
    study = tippe.load(uneven)
    assert study.evaluate(T=3e4, v=0).speed.item() == pytest.approx(-3e5)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            study.evaluate(T=1e9)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def test_threads_share_a_study(throw):
    study = tippe.load(throw)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda n: study.evaluate(g=np.full(n, n), v=0).speed, range(1, 41)))
    assert all(speed.values == pytest.approx([-n] * n) for n, speed in enumerate(results, 1))


def test_a_pickle_needs_no_file(command, throw):
    Path("design.csv").write_text("v\n1\n2\n")
    Path("lift.csv").write_text("time,force\n0,5\n2,5\n")
    throw["sampling"] = {"method": "table", "file": "design.csv"}
    throw["tables"] = {"lift": {"file": "lift.csv", "x": "time", "y": "force"}}
    throw["model"]["forces"] = {"up": {"type": "force", "body": "stone", "value": [0, "lift(t)"]}}
    pickled = pickle.dumps(tippe.load(command.study(throw)).with_parameters(g=7))
    for name in os.listdir():
        os.remove(name)
    rows = pickle.loads(pickled).run()
    np.testing.assert_allclose(rows.speed, [-1, 0], atol=1e-9)
    assert tippe.summary(rows)["rows"] == 2


PROGRAM = """
import importlib, json, multiprocessing, os, signal, sys, threading
for name in sys.argv[1].split():
    globals()[name] = importlib.import_module(name)
study = tippe.load(json.loads(sys.argv[2]))

def speed(study, g):
    signal.alarm(60)
    rows = study.with_parameters(g=g, T=1).run(threads=2, output=f"{g}.h5")
    assert tippe.solve_lcp(numpy.eye(200) + 1, -numpy.ones((4, 200)), threads=2).z.sum().round() == 4
    # Debian's NumPy itself hangs in a forked child.
    assert multiprocessing.parent_process() or numpy.linalg.inv(2 * numpy.eye(200)).trace() == 100
    with h5py.File(f"{g}.h5") as file, netCDF4.Dataset(f"{g}.h5") as same:
        assert (file["speed"][:] == same["speed"][:]).all() and tippe.summary(f"{g}.h5")["rows"] == 100
    return round(float((rows.speed - rows.v).mean()))

first = speed(study, 1)
with multiprocessing.get_context("fork").Pool(2) as pool:
    forked = pool.starmap(speed, [(study, 2), (study, 3)])
# This thread can only send the signal if the run has released the GIL.
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    study.run(threads=2)
except KeyboardInterrupt:
    print(first, *forked, speed(study, 4))
"""


@pytest.mark.parametrize("order", ["tippe numpy h5py netCDF4", "netCDF4 h5py numpy tippe"])
def test_it_forks_and_stops_beside_other_copies_of_its_libraries(python, uneven, order):
    assert python("-c", PROGRAM, order, json.dumps(uneven)).split() == ["-1", "-2", "-3", "-4"]


def test_the_bindings_are_the_headers():
    header = re.sub(r"/\*.*?\*/", "", (ROOT / "include/tippe.h").read_text(), flags=re.DOTALL)
    for name, (_, *arguments) in tippe._library.SIGNATURES.items():
        (declared,) = re.findall(rf"^TP_API [^(]*\b{name}\(([^)]*)\)", header, re.MULTILINE)
        assert len(arguments) == (0 if declared == "void" else declared.count(",") + 1), name
    for name in ("source", "run", "rows", "view", "lcp_batch"):
        mirror = name.title().replace("_", "") + "Def"
        (body,) = re.findall(rf"struct tp_{name}_def {{(.*?)}}", header, re.DOTALL)
        members = re.findall(r"(\w+)[,;]", re.sub(r"\(\*(\w+)\)\(.*?\)", r"\1", body))
        assert members == [member for member, _ in getattr(tippe._library, mirror)._fields_]
    for prefix, mirror in {"ROW": tippe.Status, "LCP": tippe.LcpStatus}.items():
        assert all(f"TP_{prefix}_{member.name} = {member.value}" in header for member in mirror)
    assert len(tippe.Status) == header.count("TP_ROW_")
