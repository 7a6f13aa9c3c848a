"""The AArch64 instructions that a row takes, counted under qemu-user: NEON code against the interpreter."""

import os
import subprocess
from collections.abc import Iterator

from harness import ROOT, Bench, Figure

BUILD = ROOT / "build-arm"
STUDY = "bench/penalty/impact.yaml"
FEW, MANY = 64, 576  # rows of two runs, whose difference leaves out the start and the files
# qemu lists each block of code as it translates it, and gives the block's address whenever it runs.
TALLY = """
/^IN:/ { first = "" }
/^0x/ && first == "" { first = substr($1, 3, length($1) - 3); sub(/^0+/, "", first); size[first] = 0 }
/^0x/ { size[first]++ }
/^Trace/ { split($4, fields, "/"); sub(/^0+/, "", fields[2]); total += size[fields[2]] }
END { printf "%.0f", total }
"""


def instructions(bench: Bench, rows: int, native: bool) -> int:
    emulator = ["qemu-aarch64", "-L", BUILD / "root", "-d", "in_asm,exec,nochain", "-D", "/dev/stdout"]
    run = [
        BUILD / "tippe",
        "run",
        ROOT / STUDY,
        "--samples",
        rows,
        "--threads",
        1,
        "-o",
        "arm.h5",
        "--force",
        "--quiet",
    ]
    settings = {**os.environ, "TIPPE_NATIVE": str(int(native))}
    words = [str(word) for word in emulator + run]
    with subprocess.Popen(words, cwd=bench.scratch, env=settings, stdout=subprocess.PIPE) as log:
        total = subprocess.run(["awk", TALLY], stdin=log.stdout, capture_output=True, check=True).stdout
    if log.returncode:
        raise RuntimeError(f"{STUDY} ended with status {log.returncode} under qemu")
    return int(total)


def measure(bench: Bench) -> Iterator[Figure]:
    bench.call(ROOT / "scripts/test-arm", "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_C_FLAGS=")
    neon, interpreted = (
        (instructions(bench, MANY, native) - instructions(bench, FEW, native)) / (MANY - FEW)
        for native in (True, False)
    )
    note = f"interpreted, {interpreted:.4g}, which is {interpreted / neon:.2f} times as many"
    yield Figure(f"{STUDY} in NEON", neon, "instructions a row", note)
