"""Nearly singular LCPs, with every answer judged in exact arithmetic."""

import sys
from collections.abc import Iterator

import h5py
import numpy as np
from harness import ROOT, Bench, Figure

sys.path.append(str(ROOT / "tests" / "lcp"))
import problems

TOLERANCE = 1e-8
COUNTS = {4: 2000, 16: 1000, 80: 100}
ANGLES = (1e-5, 1e-6, 1e-7, 3e-8, 1e-8)


def whole(*arrays: np.ndarray) -> tuple[int, list[np.ndarray]]:
    """A power of two that makes all their numbers whole, and each array times that."""
    power = 53 - min(int(np.frexp(a)[1].min()) for a in arrays)
    return 2**power, [np.frompyfunc(int, 1, 1)(np.ldexp(a, power)) for a in arrays]


def denominators(m: np.ndarray, q: np.ndarray) -> np.ndarray:
    """What the residual divides each row's error by."""
    root = np.sqrt(np.diag(m))
    return np.minimum(abs(q).max(), (abs(q) / root).max() * root)


def exact_residual(m: np.ndarray, q: np.ndarray, z: np.ndarray) -> float:
    unit, (whole_m, whole_q, whole_z) = whole(m, q, z)
    w = ((whole_m @ whole_z + whole_q * unit) / unit**2).astype(float)
    return float((abs(np.minimum(abs(m).max(axis=0) * z, w)) / denominators(m, q)).max())


def nearly_singular(bench: Bench) -> Iterator[Figure]:
    for n, count in COUNTS.items():
        for angle in ANGLES:
            m, q = problems.nearly_parallel(np.random.default_rng(1), count, n, angle)
            problems.write(bench.scratch / "in.h5", M=m, q=q)
            bench.call(bench.tippe, "solve", "in.h5", "-o", "out.h5", "--force", "--quiet", exits=(0, 3))
            with h5py.File(bench.scratch / "out.h5") as file:
                status, z = file["status"][:], file["z"][:]
            solved = np.flatnonzero(status == problems.SOLVED)
            false = sum(exact_residual(m[k], q[k], z[k]) > TOLERANCE for k in solved)
            plain = np.minimum(abs(m).max(axis=1) * z, problems.times(m, z) + q)[solved]
            shown = abs(plain).max(axis=1) / abs(q[solved]).max(axis=1)
            note = (
                f"of {count}; {(status == problems.NO_SOLUTION).sum()} no_solution; {false} falsely called solved; "
                f"summed in doubles, the worst residual is {shown.max():.2g}"
            )
            yield Figure(
                f"n = {n}, angle {angle:g}: unsolved", int((status == problems.UNSOLVED).sum()), "problems", note
            )
