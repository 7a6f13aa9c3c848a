"""Linear complementarity problems."""

import ctypes as c
import enum
import math
import os
import time
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InputError, Interrupted, reals
from ._jobs import Job, Progress, perform
from ._library import LCP_SHARED_M, LCP_SHARED_Q, LcpBatchDef, call, lib

_METHODS = ("auto", "block-pivot", "lemke", "newton", "gauss-seidel", "enumerate")
_SMALL_WORK = 100_000  # problems times n^3, below which starting a thread costs more than solving
_LEAST_SHARE = 4  # problems of a piece for each thread, so that few threads wait for the last
_PIECE_SECONDS = 0.1  # a batch is solved in pieces that grow to take so long, and can stop between them


class LcpStatus(enum.IntEnum):
    SOLVED = 0
    NO_SOLUTION = 1
    UNSOLVED = 2
    INVALID_INPUT = 3


class LcpSolution(NamedTuple):
    """Arrays with the batch's axes first. What a problem's status does not give is NaN."""

    z: NDArray[np.float64]
    w: NDArray[np.float64]
    status: NDArray[np.int8]
    residual: NDArray[np.float64]
    certificate: NDArray[np.float64]
    iterations: NDArray[np.int32]


def _per_problem(array: NDArray[np.float64], batch: tuple[int, ...], axes: int) -> tuple[NDArray[np.float64], bool]:
    """The array as the library reads it, and whether all problems share it."""
    own = array.shape[array.ndim - axes :]
    array = np.broadcast_to(array, batch + own)
    shared = array.size > 0 and all(n == 1 or step == 0 for n, step in zip(batch, array.strides, strict=False))
    return np.require(array[(0,) * len(batch)] if shared else array, requirements=["C", "A"]), shared


def solve_lcp(
    M: ArrayLike,
    q: ArrayLike,
    *,
    method: str = "auto",
    tolerance: float = 1e-8,
    threads: int | None = None,
    progress: Progress = True,
) -> LcpSolution:
    """Find z >= 0 with w = M z + q >= 0 and z'w = 0. M is (..., n, n) and q is (..., n), and their leading axes are
    broadcast. Contiguous doubles are read in place."""
    matrix, vector = reals("M", M), reals("q", q)
    if matrix.ndim < 2 or vector.ndim < 1 or matrix.shape[-2:] != vector.shape[-1:] * 2:
        raise InputError(f"M has shape {matrix.shape} and q {vector.shape}; they must be (..., n, n) and (..., n)")
    try:
        batch = np.broadcast_shapes(matrix.shape[:-2], vector.shape[:-1])
    except ValueError:
        raise InputError(f"the batches do not broadcast: M has shape {matrix.shape} and q {vector.shape}") from None
    if method not in _METHODS:
        raise InputError(f"there is no method {method!r}; the methods are {', '.join(_METHODS)}")
    count, n = math.prod(batch), vector.shape[-1]
    (matrix, shares_m), (vector, shares_q) = _per_problem(matrix, batch, 2), _per_problem(vector, batch, 1)
    z, w, certificate = (np.empty((*batch, n)) for _ in range(3))
    status, residual, iterations = np.empty(batch, np.int8), np.empty(batch), np.empty(batch, np.int32)
    results: dict[str, NDArray[Any]] = {"z": z, "w": w, "statuses": status, "residuals": residual}
    results |= {"certificates": certificate, "iterations": iterations}
    shared = LCP_SHARED_M * shares_m | LCP_SHARED_Q * shares_q
    piece = LcpBatchDef(n=min(n, 2**31 - 1), shared=shared, method=_METHODS.index(method), tolerance=float(tolerance))
    arrays = [(name, array, array.nbytes // max(count, 1)) for name, array in results.items()]
    arrays += [("m", matrix, 0 if shares_m else 8 * n * n), ("q", vector, 0 if shares_q else 8 * n)]

    def solve(first: int, size: int) -> None:
        piece.count = size
        for name, array, stride in arrays:
            setattr(piece, name, array.ctypes.data + first * stride)
        call(lib.tp_lcp_solve_batch, c.byref(piece))

    def work(job: Job) -> None:
        piece.threads, job.total = job.threads, count
        size = max(_SMALL_WORK // n**3, _LEAST_SHARE * (job.threads or len(os.sched_getaffinity(0))))
        while job.done < count and not job.stopped:
            start, size = time.monotonic(), min(size, count - job.done)
            solve(job.done, size)
            job.done += size
            size *= 4 if time.monotonic() - start < _PIECE_SECONDS else 1
        for array, blank in zip(results.values(), (np.nan, np.nan, LcpStatus.UNSOLVED, np.nan, np.nan, 0), strict=True):
            array.reshape(count, -1)[job.done :] = blank

    try:
        if count * n**3 < _SMALL_WORK:
            solve(0, count)
        else:
            perform(work, threads, progress, "problems")
    except Interrupted as stop:
        stop.partial = LcpSolution(*results.values())
        stop.args = ("the finished problems are in this exception's `partial`, and the rest are unsolved",)
        raise
    return LcpSolution(*(array[()] for array in results.values()))
