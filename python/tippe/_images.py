"""Whole results in the library's memory: from a run that ends at its goals, and for a summary or a report."""

import ctypes as c
import os
import struct
import sys
import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from ._compiled import Compiled
from ._errors import Interrupted, c_text
from ._jobs import Progress, briefly, perform
from ._library import DATASET, OF_RESULT, Array, array_of, call, decoded, lib
from ._rows import Arrays, rows_def

_NUMBERS = [np.dtype(kind) for kind in (np.int8, np.int32, np.int64, np.uint64, np.float64)]  # by tp_dtype
_DOUBLE, _TEXT = 4, 5
_READ = {
    "format_version",
    "title",
    "study",
    "seed",
    "isa",
    "blas_core",
    "role",
    "units",
    "description",
    "texts",
    "flag_meanings",
}
# A type for each size would cost more than a short run.
_Memory, _Texts = c.c_char * (1 << 46), c.c_char_p * (1 << 40)
_ARRAY = struct.Struct("PiiiqqP")  # an Array, which is slower to read


class Image:
    """A tp_image."""

    def __init__(self) -> None:
        self.handle = c.c_void_p()
        weakref.finalize(self, lib.tp_image_free, self.handle).atexit = False  # type: ignore[misc]

    @property
    def is_whole(self) -> bool:
        return bool(lib.tp_image_arrays(self.handle, None))

    def arrays(self) -> Any:
        """They keep the image."""
        count = c.c_int32()
        address = lib.tp_image_arrays(self.handle, c.byref(count))
        arrays = (Array * count.value).from_address(address)
        arrays.image = self  # type: ignore[attr-defined]
        return arrays


def _dataset(image: Image) -> xr.Dataset:
    """The numbers stay in place. Attributes have the form that netCDF's readers give them."""
    attrs: dict[int, dict[str, Any]] = {OF_RESULT: {}}
    variables: dict[str, Any] = {}
    values: Any
    for index, (key, owner, kind, rank, length, width, address) in enumerate(_ARRAY.iter_unpack(image.arrays())):
        name, shape = decoded(c.string_at(key)), (length, width)[:rank]
        if kind == _TEXT:
            texts = [decoded(text or b"") for text in _Texts.from_address(address)[: length if rank else 1]]
            values = texts if len(texts) > 1 else np.array(texts[0], object) if owner == DATASET else texts[0]
        else:
            memory: Any = _Memory.from_address(address)
            memory.image = image
            values = np.ndarray(shape, _NUMBERS[kind], memory)
            if owner != DATASET:
                values = values.flat[0] if values.size == 1 else values.copy()
        if owner == DATASET:
            attrs[index] = {}
            variables[name] = (("time",) if name == "time" else ("sample", "time")[:rank], values, attrs[index])
        else:
            attrs[owner][name] = values
    return xr.Dataset(variables, attrs=attrs[OF_RESULT])


def run_to_goals(study: Compiled, threads: int | None, progress: Progress) -> xr.Dataset:
    image = study.unfinished.pop(os.getpid(), None)
    if image and progress is True:
        print("tippe: resuming the run that was interrupted", file=sys.stderr)
    # A thread would cost a good share of a short run's time. One that proves long goes on in a thread.
    if not image:
        image = Image()
        if threads in (None, 1) and not callable(progress):
            call(lib.tp_study_run_image, study.handle, briefly(), c.byref(image.handle))
    try:
        if not image.is_whole:
            perform(
                lambda job: call(lib.tp_study_run_image, study.handle, job.settings(), c.byref(image.handle)),
                threads,
                progress,
            )
    except Interrupted as stop:
        study.unfinished[os.getpid()] = image
        stop.args = ("the finished rows are kept; make the same call again to resume",)
        raise
    return _dataset(image)


def arrays_of_rows(study: Compiled, columns: Arrays) -> Any:
    """The tp_arrays of a run of fixed length. It makes the check of a `timestep` run."""
    image, rows = Image(), rows_def(study, columns)
    perform(lambda job: call(lib.tp_study_image_of_rows, study.handle, rows, job.settings(), c.byref(image.handle)))
    return image.arrays()


def arrays_of_dataset(whole: xr.Dataset) -> Any:
    """The tp_arrays of a Dataset that is laid out like its file. Attributes of the caller's are left out."""
    listed: list[Array] = []
    kept: list[object] = []

    def add(name: object, owner: int, value: object) -> None:
        values = np.asarray(value)
        if values.ndim > 2 or not values.size:
            return
        if values.dtype.kind in "biuf":
            kind = _NUMBERS.index(values.dtype) if values.dtype in _NUMBERS else _DOUBLE
            kept.append(numbers := np.ascontiguousarray(values, _NUMBERS[kind]))
            address = numbers.ctypes.data
        else:
            kept.append(
                texts := array_of([text if isinstance(text, bytes) else c_text(str(text)) for text in values.flat])
            )
            kind, address = _TEXT, c.addressof(texts)
        listed.append(Array(c_text(str(name)), owner, kind, values.ndim, *(*values.shape, 0, 0)[:2], address))

    def add_all(owner: int, attrs: Mapping[Any, Any]) -> None:
        for key, value in attrs.items():
            if key in _READ or str(key).startswith("tippe_"):
                add(key, owner, value)

    add_all(OF_RESULT, whole.attrs)
    for name, variable in whole.variables.items():
        owner = len(listed)
        add(name, DATASET, variable.values)
        add_all(owner, variable.attrs)
    arrays = (Array * len(listed))(*listed)
    arrays.kept = kept, listed  # type: ignore[attr-defined]
    return arrays
