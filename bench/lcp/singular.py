"""Nearly singular LCPs, with every answer and every failure judged in exact arithmetic."""

import sys
from collections.abc import Iterator
from fractions import Fraction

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


def least_shortfall(m: np.ndarray, q: np.ndarray) -> float:
    """The least t with M z + q + t d >= 0 for some real z >= 0, which no residual can be below. The simplex method, on
    whole numbers and by Bland's rule."""
    n = len(q)
    _, (whole_m, whole_q, d) = whole(m, q, denominators(m, q))
    table = np.c_[np.eye(n, dtype=int).astype(object), -whole_m, -d, whole_q]
    basic, determinant, column = list(range(n)), 1, 2 * n
    row = cost = min(range(n), key=lambda i: Fraction(whole_q[i], d[i]))
    while True:
        kept, pivot = table[row].copy(), table[row, column]
        table = (table * pivot - np.outer(table[:, column], kept)) // determinant
        table[row] = kept
        table, determinant, basic[row] = table * (1 if pivot > 0 else -1), abs(pivot), column
        if basic[cost] != 2 * n:
            return 0
        column = next((j for j in range(2 * n) if table[cost, j] > 0), -1)
        if column < 0:
            return table[cost, -1] / determinant
        row = min((Fraction(table[i, -1], table[i, column]), basic[i], i) for i in range(n) if table[i, column] > 0)[2]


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
            hopeless = sum(least_shortfall(m[k], q[k]) > TOLERANCE for k in np.flatnonzero(status))
            plain = np.minimum(abs(m).max(axis=1) * z, problems.times(m, z) + q)[solved]
            shown = abs(plain).max(axis=1) / abs(q[solved]).max(axis=1)
            note = (
                f"of {count}; {(status == problems.NO_SOLUTION).sum()} no_solution; of both, {hopeless} have no z "
                f"within the tolerance; {false} falsely called solved; in doubles {(shown > TOLERANCE).sum()} answers "
                f"seem to miss, with up to {shown.max():.2g}"
            )
            yield Figure(
                f"n = {n}, angle {angle:g}: unsolved", int((status == problems.UNSOLVED).sum()), "problems", note
            )
