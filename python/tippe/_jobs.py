"""Long calls into the library.

Each runs on a thread of its own while the caller's waits. So signal handlers run as usual, and never inside a callback,
where their exceptions would be lost. And OpenMP's threads end with that thread; if they lasted, a forked child
would wait for them for ever.
"""

import ctypes
import itertools
import os
import sys
import threading
import time
import warnings
from collections.abc import Callable

from ._errors import Interrupted, StudyWarning, whole
from ._library import OnCancel, OnMessage, OnProgress, RunDef, decoded

Progress = bool | Callable[[int, int], object]

_LOOK_SECONDS = 0.1
_QUIET_SECONDS = 1.0  # before a line that rewrites itself appears
_FIRST_LOG_SECONDS, _LAST_LOG_SECONDS = 5.0, 300.0  # between the lines of a log, as the command has them


class Job:
    """What the two threads tell each other."""

    def __init__(self, threads: int | None) -> None:
        self.threads = 0 if threads is None else whole("threads", threads, 1, 31)
        self.done = self.total = 0
        self.stopped = self.over = False
        self.notes: list[tuple[bool, str]] = []
        self.error: BaseException | None = None

    def settings(self, **members: object) -> object:
        """A pointer to a tp_run_def that reports here."""
        callbacks = {"progress": _on_progress, "cancel": _on_cancel, "message": on_message}
        return ctypes.byref(RunDef(threads=self.threads, context=self, **callbacks, **members))


@OnProgress
def _on_progress(job: Job, done: int, total: int) -> None:
    job.done, job.total = done, total


@OnCancel
def _on_cancel(job: Job) -> int:
    return job.stopped


@OnMessage
def on_message(job: Job, is_warning: int, text: bytes) -> None:
    job.notes.append((bool(is_warning), decoded(text)))


class _Meter:
    """Progress on standard error: one line that rewrites itself in a terminal or a notebook, and few lines in a log."""

    def __init__(self, noun: str) -> None:
        self.noun, self.start, self.first, self.shown = noun, time.monotonic(), -1, ""
        self.next_line = _FIRST_LOG_SECONDS

    def __call__(self, done: int, total: int) -> None:
        seconds = time.monotonic() - self.start
        if self.first < 0:
            self.first = done  # a resumed run starts with rows that took no time
        if seconds < _QUIET_SECONDS or sys.stderr is None:
            return
        rate = (done - self.first) / seconds
        line = f"tippe: {done:,} of {total:,} {self.noun} ({100 * done // total}%)"
        if rate > 0:
            line += f", {rate:,.0f}/s, {(total - done) / rate:,.0f} s left"
        if "ipykernel" in sys.modules or sys.stderr.isatty():
            print("\r" + line.ljust(len(self.shown)), end="", file=sys.stderr, flush=True)
            self.shown = line
        elif seconds >= self.next_line:
            print(line, file=sys.stderr, flush=True)
            self.next_line = seconds + min(seconds, _LAST_LOG_SECONDS)

    def clear(self) -> None:
        if self.shown:
            print("\r" + " " * len(self.shown), end="\r", file=sys.stderr, flush=True)


def _pass_on(job: Job, progress: Progress) -> None:
    while job.notes:
        is_warning, text = job.notes.pop(0)
        if is_warning:
            warnings.warn(text, StudyWarning, stacklevel=5)
        elif progress is True:
            print(f"tippe: {text}", file=sys.stderr)


def perform(
    work: Callable[[Job], object], threads: int | None = None, progress: Progress = False, noun: str = "rows"
) -> None:
    """Ctrl-C stops the work, and raises Interrupted once that has ended. `work` must own all that the library uses, for
    a second Ctrl-C leaves it running."""
    job, wake, meter = Job(threads), threading.Lock(), _Meter(noun)
    show = progress if callable(progress) else meter if progress else None

    def body() -> None:
        try:
            work(job)
        except BaseException as error:
            job.error = error
        job.over = True
        wake.release()

    wake.acquire()
    thread = threading.Thread(target=body, name="tippe")
    try:
        thread.start()
        while not (wake.acquire(timeout=_LOOK_SECONDS) or job.over):
            _pass_on(job, progress)
            if show and job.total:
                show(job.done, job.total)
    except BaseException as cause:
        job.stopped = True
        while thread.ident and not job.over:
            wake.acquire(timeout=_LOOK_SECONDS)
        if type(cause) is KeyboardInterrupt and job.over and not job.error:
            raise Interrupted() from None
        raise
    finally:
        meter.clear()
    thread.join()
    _pass_on(job, progress)
    if job.error:
        raise job.error
    if callable(progress) and job.total:
        progress(job.total, job.total)


_next = OnCancel(next)  # a callback that runs no Python code, and so no signal handler


def briefly() -> object:
    """A pointer to a tp_run_def that needs no other thread: the run is cancelled when it first asks after its start,
    some hundredths of a second later."""
    return ctypes.byref(RunDef(threads=1, context=itertools.count(), cancel=_next))


class _Turns:
    """HDF5 may have been built for one thread at a time."""

    def __init__(self) -> None:
        self.renew()
        os.register_at_fork(after_in_child=self.renew)

    def renew(self) -> None:
        self.lock = threading.Lock()


_hdf5 = _Turns()


def perform_on_files(work: Callable[[Job], object], threads: int | None = None, progress: Progress = False) -> None:
    def in_turn(job: Job) -> None:
        with _hdf5.lock:
            work(job)

    perform(in_turn, threads, progress)
