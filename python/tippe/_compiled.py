"""A tp_study, and the plain data that makes one."""

import contextlib
import ctypes as c
import functools
import math
import weakref
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import c_text
from ._library import OUTPUTS, PARAMETERS, SERIES, SourceDef, array_of, call, decoded, lib

_KEPT_STUDIES = 32  # compiled ones, of each kind


class Source(NamedTuple):
    """A tp_source_def."""

    path: bytes
    text: bytes | None = None
    table: bytes | None = None
    files: bytes | None = None
    settings: tuple[bytes, ...] = ()
    samples: int = 0
    seed: int | None = None
    reached: int = 0
    proposals: bytes = b""  # doubles


class Column(NamedTuple):
    name: str
    role: str
    attrs: dict[str, str]
    value: float  # of a constant


class Compiled:
    """Any number of threads may run one, but for `give`."""

    def __init__(self, source: Source, names: tuple[str, ...] = (), values: NDArray[np.float64] | None = None) -> None:
        self.names = array_of([c_text(name) for name in names])
        given = SourceDef(path=source.path, text=source.text, table=source.table, files=source.files)
        given.n_settings, given.settings = len(source.settings), array_of(source.settings)
        given.samples, given.has_seed, given.seed = source.samples, source.seed is not None, source.seed or 0
        proposals = np.frombuffer(source.proposals).copy()
        given.reached, given.n_proposals, given.proposals = source.reached, proposals.size, proposals.ctypes.data
        if values is not None:
            given.n_given, given.samples = values.shape
            given.given, given.values = self.names, values.ctypes.data
        self.handle = c.c_void_p()
        call(lib.tp_study_load, c.byref(given), c.byref(self.handle))
        weakref.finalize(self, lib.tp_study_free, self.handle).atexit = False  # type: ignore[misc]
        call(lib.tp_study_source, self.handle, c.byref(given))
        self.source = source._replace(text=given.text, table=given.table, files=given.files)
        self.has_goals = bool(lib.tp_study_has_goals(self.handle))
        self.unfinished: dict[int, Any] = {}  # by process, the image of a run that was interrupted
        self.is_slow = False  # its last run took too long to do without a thread
        self.template: Any = None  # a Dataset like the last small one, which is quicker to copy than to make

    @functools.cached_property
    def columns(self) -> list[Column]:
        return [
            self._column(kind, index)
            for kind in (PARAMETERS, OUTPUTS, SERIES)
            for index in range(lib.tp_study_count(self.handle, kind))
        ]

    def _column(self, kind: int, index: int) -> Column:
        value = lib.tp_study_constant(self.handle, index) if kind == PARAMETERS else math.nan
        role = ("parameter", "output", "series")[kind] if math.isnan(value) else "constant"
        name, unit, description = (
            decoded(ask(self.handle, kind, index))
            for ask in (lib.tp_study_name, lib.tp_study_unit, lib.tp_study_description)
        )
        attrs = {"role": role, "units": unit, "description": description}
        return Column(name, role, {key: text for key, text in attrs.items() if text}, value)

    def give(self, values: NDArray[np.float64]) -> None:
        call(lib.tp_study_give, self.handle, len(self.names), self.names, values.ctypes.data, values.shape[1])

    @property
    def rows(self) -> int:
        return int(lib.tp_study_rows(self.handle))

    @property
    def n_times(self) -> int:
        return int(lib.tp_study_series_points(self.handle))

    def units(self, kind: int) -> dict[str, str]:
        return {
            decoded(lib.tp_study_name(self.handle, kind, i)): decoded(lib.tp_study_unit(self.handle, kind, i))
            for i in range(lib.tp_study_count(self.handle, kind))
        }

    def texts(self, function: Any) -> list[str]:
        """The warnings or the reasons."""
        found: list[str] = []
        while (text := function(self.handle, len(found))) is not None:
            found.append(decoded(text))
        return found

    def attributes(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        while pointer := lib.tp_study_attribute(self.handle, len(found)):
            item = pointer.contents
            count = max(item.count, 1)
            values = [decoded(text) for text in item.texts[:count]] if item.texts else item.numbers[:count]
            found[decoded(item.name)] = values if item.count else values[0]
        return found


@functools.lru_cache(_KEPT_STUDIES)
def compiled(source: Source) -> Compiled:
    """`source` must need no file, which could have changed."""
    return Compiled(source)


@functools.lru_cache(_KEPT_STUDIES)
def _idle(source: Source, names: tuple[str, ...]) -> list[Compiled]:
    return []


@contextlib.contextmanager
def with_values(source: Source, names: tuple[str, ...], values: NDArray[np.float64]) -> Iterator[Compiled]:
    """The study with `values`, a contiguous row for each name, for one caller at a time. After an exception it may
    still be at work, and is not lent again."""
    idle = _idle(source, names)
    try:
        study = idle.pop()
    except IndexError:
        study = Compiled(source, names, values)
    else:
        study.give(values)
    yield study
    idle.append(study)
