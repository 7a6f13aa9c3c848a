"""Rows in memory: from the library to a Dataset like the result file, and back."""

import contextlib
import ctypes as c
import math
import os
import time
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ._compiled import Compiled, Source, compiled, with_values
from ._errors import InputError, Interrupted, c_text, whole
from ._grid import Grid
from ._jobs import Progress, briefly, perform
from ._library import RowsDef, Status, call, decoded, lib

Arrays = dict[str, NDArray[Any]]

_OUTCOMES = {"status": np.int8, "tippe_reason": np.int32, "steps": np.int64, "residual": np.float64}
_ROW_NUMBERS = "tippe_row"  # where `sample` does not hold them
_PACK = 32  # rows that one thread computes at once
_BRIEF_SECONDS = 0.02  # that `briefly` allows
_FEW_ROWS = 1 << 16  # for which making a Dataset costs a share of the time that shows
_MEMORY_BYTES = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _shapes(study: Compiled, shape: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
    """Of the arrays that the library fills or reads."""
    series = (*shape, study.n_times)
    columns = {c.name: series if c.role == "series" else shape for c in study.columns if c.role != "constant"}
    return columns | dict.fromkeys(_OUTCOMES, shape)


def rows_def(study: Compiled, arrays: Arrays) -> object:
    """A pointer to a tp_rows_def, which keeps `arrays` alive."""
    at = {name: array.ctypes.data for name, array in arrays.items()}
    rows = RowsDef(count=arrays["status"].size, outcomes=at["status"], reasons=at["tippe_reason"], steps=at["steps"])
    rows.residuals = at["residual"]
    rows.columns = (c.c_void_p * len(study.columns))(*[at.get(column.name) for column in study.columns])
    rows.arrays = arrays
    return c.byref(rows)


def make_dataset(study: Compiled, data: dict[str, Any], grid: Grid) -> xr.Dataset:
    dims = grid.dims or ("sample",)
    attrs: dict[str, Any] = {column.name: column.attrs for column in study.columns}
    attrs["tippe_reason"] = {"texts": study.texts(lib.tp_study_reason)}
    attrs["status"] = {
        "flag_values": np.array(list(Status), np.int8),
        "flag_meanings": " ".join(status.name.lower() for status in Status),
    }
    variables = {name: ((*dims, "time")[: np.ndim(array)], array, attrs.get(name)) for name, array in data.items()}
    coords: dict[Hashable, Any] = {key: item for key, item in grid.coords.items() if key not in data}
    coords[_ROW_NUMBERS if grid.dims else "sample"] = (
        dims,
        np.arange(data["status"].size).reshape(data["status"].shape),
    )
    if study.n_times:
        coords["time"] = ("time", np.arange(study.n_times) * lib.tp_study_series_spacing(study.handle), {"units": "s"})
    for name in set(variables) & set(dims):
        coords[name] = (name, grid.coords[name].values, variables.pop(name)[2])
    return xr.Dataset(variables, coords, study.attributes())


def _dataset(study: Compiled, arrays: Arrays, grid: Grid) -> xr.Dataset:
    data: dict[str, Any] = {c.name: arrays.get(c.name, c.value) for c in study.columns} | arrays
    for name, text in (("tippe_table", study.source.table), ("tippe_files", study.source.files)):
        if text is not None:
            data[name] = np.array(decoded(text), object)
    key = (arrays["status"].size, study.n_times)
    if grid.dims or key[0] > _FEW_ROWS:
        return make_dataset(study, data, grid)
    if not study.template or study.template[0] != key:
        blank = {name: np.broadcast_to(0, np.shape(array)) for name, array in data.items()}
        study.template = (key, make_dataset(study, blank, grid))
    template: xr.Dataset = study.template[1]
    return template.copy(data=data)


def _check_dimensions(study: Compiled, grid: Grid) -> None:
    taken = {column.name for column in study.columns} | set(_OUTCOMES) | ({"time"} if study.n_times else set())
    given = {decoded(name) for name in study.names}
    for dim in grid.dims:
        if (dim in taken and not (dim in given and dim in grid.coords)) or grid.dims.count(dim) > 1:
            raise InputError(f"the result has its own '{dim}', so a dimension of the values cannot have that name")


def compute(study: Compiled, grid: Grid, threads: int | None, progress: Progress) -> xr.Dataset:
    if grid.dims:
        _check_dimensions(study, grid)
    shapes = _shapes(study, grid.shape or (1,))
    if (size := 8 * sum(map(math.prod, shapes.values()))) > _MEMORY_BYTES:
        raise MemoryError(f"these rows need {size / 1e9:.0f} GB, which this machine has not; run them into a file")
    arrays = {name: np.empty(shape, _OUTCOMES.get(name, np.float64)) for name, shape in shapes.items()}
    rows = rows_def(study, arrays)
    # A thread would cost a good share of a short call's time. One that proves long starts again.
    if arrays["status"].size <= _PACK and not study.is_slow and threads in (None, 1) and not callable(progress):
        call(lib.tp_study_run_rows, study.handle, rows, briefly())
        if Status.NOT_RUN not in arrays["status"].ravel().tolist():
            return _dataset(study, arrays, grid)
    start = time.monotonic()
    try:
        perform(lambda job: call(lib.tp_study_run_rows, study.handle, rows, job.settings()), threads, progress)
    except Interrupted as stop:
        stop.partial = _dataset(study, arrays, grid)
        done = np.count_nonzero(arrays["status"] != Status.NOT_RUN)
        stop.args = (f"{done} of {arrays['status'].size} rows are finished, and are in this exception's `partial`",)
        raise
    study.is_slow = time.monotonic() - start > _BRIEF_SECONDS
    return _dataset(study, arrays, grid)


def _texts(rows: xr.Dataset, name: str) -> list[str]:
    """netCDF's readers give a list of one as that one."""
    texts = rows.attrs.get(name, [])
    return [texts] if isinstance(texts, str) else list(texts)


def _stored_text(rows: xr.Dataset, name: str) -> bytes | None:
    text = rows[name].values.item() if name in rows else None
    return c_text(text) if isinstance(text, str) else text


def _source_of(rows: xr.Dataset) -> Source:
    if not isinstance(rows, xr.Dataset) or not {"study", "tippe_study_bytes", "seed"} <= set(rows.attrs):
        raise InputError("a Dataset that Tippe made is needed, with its attributes; or the path of a result file")
    if rows.attrs.get("tippe_method") == "rare" and not {"tippe_reached", "tippe_proposals"} <= set(rows.attrs):
        raise _changed("attributes of the search are missing")
    text, length = c_text(rows.attrs["study"]), int(rows.attrs["tippe_study_bytes"])
    return Source(
        c_text(rows.attrs.get("tippe_study_path", "study")),
        text[:length],
        _stored_text(rows, "tippe_table"),
        _stored_text(rows, "tippe_files"),
        tuple(c_text(setting) for setting in _texts(rows, "tippe_settings")),
        int(rows.attrs.get("tippe_samples", 0)),
        int(rows.attrs["seed"]) if b"\n# --seed " in text[length:] else None,
        whole("tippe_reached", rows.attrs.get("tippe_reached", 0), 0, 63),
        np.asarray(rows.attrs.get("tippe_proposals", []), np.float64).tobytes(),
    )


def _changed(what: str) -> InputError:
    return InputError(
        f"{what}, so this is not the whole result of its study; select rows after taking the summary or the report, or "
        "give their parameters to `evaluate`"
    )


def row_numbers(rows: xr.Dataset) -> xr.Variable:
    for name in (_ROW_NUMBERS, "sample"):
        if name in rows.variables:
            return rows.variables[name]
    raise _changed("the rows have lost their numbers")


def _order(rows: xr.Dataset) -> NDArray[np.intp] | slice:
    """What puts the rows as the library has them, however they have been sorted. A slice copies nothing."""
    numbers = row_numbers(rows).values.ravel()
    expected = np.arange(numbers.size)
    if rows.attrs.get("tippe_kind") == "replay" or np.array_equal(numbers, expected):
        return slice(None)
    order = np.argsort(numbers, kind="stable")
    if not np.array_equal(numbers[order], expected):
        raise _changed("rows are missing or repeated")
    return order


def _in_order(rows: xr.Dataset, name: str, order: NDArray[np.intp] | slice) -> NDArray[Any]:
    """A variable, with the rows along its first axis."""
    if name not in rows.variables:
        raise _changed(f"'{name}' is missing")
    numbers, variable = row_numbers(rows), rows.variables[name]
    values = variable.set_dims({**numbers.sizes, **variable.sizes}).values
    return values.reshape(numbers.size, *values.shape[numbers.ndim :])[order]


@contextlib.contextmanager
def study_of(rows: xr.Dataset) -> Iterator[Compiled]:
    """The study that computed a result or a replay."""
    source, names = _source_of(rows), tuple(_texts(rows, "tippe_given"))
    if not names:
        yield compiled(source)
        return
    # The first point of the sweeps has all the values. A replay has one of each, which stands for all.
    order = _order(rows)
    columns = [_in_order(rows, name, order)[: source.samples] for name in names]
    if len(columns[0]) != source.samples and rows.attrs.get("tippe_kind") != "replay":
        raise _changed("rows are missing")
    values = np.array([np.broadcast_to(column, source.samples) for column in columns], np.float64)
    with with_values(source._replace(samples=0), names, values) as study:
        yield study


def arrays_of(rows: xr.Dataset, study: Compiled) -> Arrays:
    if rows.attrs.get("tippe_engine_version") != study.attributes()["tippe_engine_version"]:
        raise InputError("these rows were computed by another version of Tippe's engine; give the path of their file")
    arrays, shapes, order = {}, _shapes(study, (study.rows,)), _order(rows)
    if rows.attrs.get("tippe_method") == "rare":
        margins = [name for name in map(str, rows) if name.startswith("tippe_margin")]
        shapes |= dict.fromkeys([*margins, "tippe_weight"], (study.rows,))
    for name, shape in shapes.items():
        array, kind = _in_order(rows, name, order), _OUTCOMES.get(name, np.float64)
        if array.shape != shape or not np.can_cast(array.dtype, kind, "same_kind"):
            raise _changed(f"'{name}' has been cut or masked")
        arrays[name] = np.ascontiguousarray(array, kind)
    return arrays
