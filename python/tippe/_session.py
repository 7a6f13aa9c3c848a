"""Stepping one row by hand."""

import ctypes as c
import difflib
import threading
import weakref
from typing import Any, NoReturn

from ._compiled import Compiled
from ._errors import InputError, whole
from ._library import SIGNALS, Status, call, decoded, lib


class Session:
    """One row of a `penalty` or `timestep` study, from `Study.session`. `session["ball.y"]` reads a signal, and
    assigning to a prescribed coordinate or to a component of a force takes that over from the study."""

    def __init__(self, study: Compiled, sample: int, step: float) -> None:
        self._indices = {name: index for index, name in enumerate(study.units(SIGNALS))}
        self._lock = threading.Lock()
        self._handle = c.c_void_p()
        call(lib.tp_session_open, study.handle, whole("sample", sample, 0, 63), float(step), c.byref(self._handle))
        self._free = weakref.finalize(self, lib.tp_session_free, self._handle)
        self._free.atexit = False  # type: ignore[misc]

    def _use(self, function: Any, *arguments: object, may_fail: bool = False) -> Any:
        with self._lock:
            if not self._free.alive:
                raise InputError("the session is closed")
            return call(function, self._handle, *arguments) if may_fail else function(self._handle, *arguments)

    def _index(self, signal: str) -> int:
        if signal in self._indices:
            return self._indices[signal]
        near = difflib.get_close_matches(str(signal), self._indices, 1)
        raise InputError(f"the study has no signal {signal!r}" + (f"; did you mean '{near[0]}'?" if near else ""))

    def __getitem__(self, signal: str) -> float:
        return float(self._use(lib.tp_session_get, self._index(signal)))

    def __setitem__(self, signal: str, value: float) -> None:
        self._use(lib.tp_session_set, self._index(signal), float(value), may_fail=True)

    def __contains__(self, signal: object) -> bool:
        return signal in self._indices

    def step(self) -> None:
        """Advance one step, in which the row may end."""
        self._use(lib.tp_session_step, may_fail=True)

    @property
    def time(self) -> float:
        return float(self._use(lib.tp_session_time))

    @property
    def ended(self) -> bool:
        """Whether the row has reached its `duration`, met its `stop` or failed."""
        return bool(self._use(lib.tp_session_ended))

    @property
    def status(self) -> Status:
        return Status(self._use(lib.tp_session_outcome))

    @property
    def reason(self) -> str:
        """The rule that a failed row broke."""
        return decoded(self._use(lib.tp_session_reason))

    def close(self) -> None:
        with self._lock:
            self._free()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a session cannot be pickled or copied; its study can")
