"""The program and the library as others get them: from the package, and from a git URL."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TIPPE", ROOT / "build" / "tippe")).resolve().parent
CACHE = (BUILD / "CMakeCache.txt").read_text() if (BUILD / "CMakeCache.txt").exists() else ""
pytestmark = pytest.mark.skipif(
    "TIPPE_SANITIZE:BOOL=OFF" not in CACHE or "TIPPE_INSTALL:BOOL=ON" not in CACHE,
    reason="needs a build tree with the rules for installing, and without sanitizers",
)


def call(*command, cwd=None, **env):
    done = subprocess.run(list(map(str, command)), cwd=cwd, env={**os.environ, **env}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    call("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def assert_runs_a_study(program, folder):
    (folder / "ball.yaml").write_text(call(program, "example", "ball-on-plate"))
    call(program, "run", "ball.yaml", "--samples", 64, cwd=folder)
    call(program, "report", "ball.h5", "-o", "ball.html", cwd=folder)
    with h5py.File(folder / "ball.h5") as result:
        assert not result["status"][:].any()
        np.testing.assert_allclose(result["rebound"][:], result["e"][()] * result["v0"][:], rtol=1e-5)


def assert_seats_the_peg(program, **env):
    last = call(program, ROOT / "examples/peg/peg.yaml", **env).splitlines()[-1].split()
    assert float(last[1]) == pytest.approx(30, abs=0.1)
    assert float(last[3]) == pytest.approx(10, abs=0.5)


def test_the_package_runs_a_study(tmp_path):
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("tippe_*.deb")
    assert "libopenblas0-openmp" in call("dpkg-deb", "--field", package, "Depends")
    call("dpkg-deb", "--extract", package, tmp_path / "root")
    assert_runs_a_study(tmp_path / "root/usr/bin/tippe", tmp_path)


def test_find_package_links_the_example(prefix, tmp_path):
    call("cmake", "-S", prefix / "share/tippe/examples/peg", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", tmp_path)
    assert_seats_the_peg(tmp_path / "peg")


def write_project(folder, finding, library):
    (folder / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.21)\nproject(outside C)\n{finding}\n"
        f'add_executable(peg "{ROOT}/examples/peg/peg.c")\ntarget_link_libraries(peg {library})\n'
    )


def test_find_package_links_the_static_library(prefix, tmp_path):
    write_project(tmp_path, "find_package(tippe REQUIRED)", "tippe::static")
    call("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", tmp_path / "build")
    assert "libtippe" not in call("ldd", tmp_path / "build/peg")
    assert_seats_the_peg(tmp_path / "build/peg")


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="the source is not a git checkout")
def test_fetch_content_builds_the_library_and_the_program_from_a_git_url(tmp_path):
    commit = call("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    source = tmp_path / "tippe"
    origin = f'GIT_REPOSITORY "{ROOT.as_uri()}" GIT_TAG {commit}'
    layout = f"SOURCE_DIR {source} BINARY_DIR {source}/build PATCH_COMMAND mkdir -p build"
    fetching = f"FetchContent_Declare(tippe {origin} {layout})"
    write_project(tmp_path, f"include(FetchContent)\n{fetching}\nFetchContent_MakeAvailable(tippe)", "tippe::tippe")
    settings = ["CMAKE_BUILD_TYPE=Debug", "CMAKE_C_FLAGS_DEBUG=-O0"]
    if re.search(r"^CMAKE_C_COMPILER_LAUNCHER:\w+=ccache$", CACHE, re.MULTILINE):
        # With this build's settings and layout, make gets its objects from the cache.
        settings = re.findall(r"^(?:CMAKE_BUILD_TYPE|CMAKE_C_COMPILER_LAUNCHER|TIPPE_WERROR):.*", CACHE, re.MULTILINE)
    call("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-GUnix Makefiles", *(f"-D{each}" for each in settings))
    call("cmake", "--build", tmp_path / "build", "--parallel", 2, CCACHE_BASEDIR=str(source))
    assert_seats_the_peg(tmp_path / "build/peg")
    assert_runs_a_study(source / "build/tippe", tmp_path)


def test_pkg_config_links_the_example(prefix, tmp_path):
    (found,) = prefix.rglob("tippe.pc")
    flags = shlex.split(call("pkg-config", "--cflags", "--libs", "tippe", PKG_CONFIG_PATH=str(found.parent)))
    call(
        "cc", "-std=c99", "-Wall", "-Wpedantic", "-Werror", ROOT / "examples/peg/peg.c", *flags, "-o", tmp_path / "peg"
    )
    assert_seats_the_peg(tmp_path / "peg", LD_LIBRARY_PATH=str(found.parent.parent))


@pytest.mark.parametrize(("library", "table"), [("libtippe.so", "--dynamic"), ("libtippe.a", "--extern-only")])
def test_a_library_exports_the_header_and_neither_prints_nor_exits(prefix, library, table):
    (path,) = prefix.rglob(library)
    declared = set(re.findall(r"^TP_API [^(]*?(\w+)\(", (prefix / "include/tippe.h").read_text(), re.MULTILINE))
    assert set(re.findall(r" [A-Za-z] (\S+)", call("nm", table, "--defined-only", path))) == declared
    needed = set(re.findall(r" U (\w+)", call("nm", table, path)))
    assert "free" in needed
    assert not needed & {"stdout", "stderr", "printf", "puts", "perror", "exit", "abort", "signal", "sigaction"}


def test_the_library_has_no_global_variables(prefix):
    (path,) = prefix.rglob("libtippe.a")
    assert re.findall(r" O \.(?:data|bss)\s+\S+ (.*)", call("objdump", "--syms", path)) == []


def test_the_man_page_has_every_command_and_option(prefix):
    page = (prefix / "share/man/man1/tippe.1").read_text().replace("\\-", "-")
    commands = re.findall(r"^  (\w+)  ", call(prefix / "bin/tippe", "--help"), re.MULTILINE)
    assert {"run", "solve", "bench"} <= set(commands)
    assert re.findall(r"^\.SS tippe (\w+)", page, re.MULTILINE) == commands
    assert ".TP\n.B --shard I/N\n" in page


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("su", "summary"), ("run --sh", "--shard"), ("run --out", "--output"), ("example ball-on", "ball-on-plate")],
)
def test_bash_completes(prefix, typed, offered):
    script = f"""
        source {prefix}/share/bash-completion/completions/tippe
        COMP_WORDS=({prefix}/bin/tippe {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _tippe "${{COMP_WORDS[0]}}" "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}"
    """
    assert call("bash", "-c", script).split() == [offered]
