"""Runs that go through a result file: those that ask for one, and those with `until` or `method: rare`, which the
library runs in no other way."""

import os
import shutil
import tempfile
from typing import Any

import numpy as np
import xarray as xr

from ._compiled import Compiled
from ._errors import FileError, InputError, Interrupted, c_text
from ._grid import Grid
from ._jobs import Progress, perform_on_files
from ._library import call, lib
from ._rows import Arrays, make_dataset

FilePath = str | os.PathLike[str]

_LOADED_BYTES = 1 << 30  # a larger file is read as it is used
_IN_MEMORY = "/dev/shm"
_SPARE_COLUMNS = 32  # for a row's status and margins


def run_to_file(study: Compiled, path: FilePath, threads: int | None, progress: Progress, **options: bool) -> None:
    name = c_text(path)
    try:
        perform_on_files(
            lambda job: call(lib.tp_study_run_file, study.handle, name, job.settings(reuse=1, **options)),
            threads,
            progress,
        )
    except Interrupted as stop:
        stop.args = ("the finished rows are kept; make the same call again to resume",)
        raise


def open_file(path: FilePath) -> xr.Dataset:
    return xr.open_dataset(os.path.abspath(path), engine="h5netcdf", decode_cf=False)


def _add_attributes(attrs: dict[Any, Any], stored: Any) -> None:
    """Those of Tippe's that the study could not know, in the form that netCDF's readers give them."""
    for key in stored:
        if key.startswith("tippe_") and key not in attrs:
            value = np.asarray(stored[key])
            value = value.reshape(()) if value.size == 1 else value
            attrs[key] = value.tolist() if value.dtype.kind in "OU" else value[()]


def _load_result(study: Compiled, path: FilePath) -> xr.Dataset:
    """Several times as fast as `open_file`, since the study knows the file's layout."""
    import h5py  # which takes a while, and most runs do without

    with h5py.File(path, "r") as file:
        names = dict.fromkeys([*(column.name for column in study.columns), *file])
        sets = {name: file[name] for name in names if name not in ("sample", "time")}
        data = {name: item[()] if item.dtype != object else item.asstr()[...] for name, item in sets.items()}
        rows = make_dataset(study, data, Grid(data["status"].shape))
        _add_attributes(rows.attrs, file.attrs)
        for name, item in sets.items():
            _add_attributes(rows.variables[name].attrs, item.attrs)
            if name.startswith("tippe_") and "description" in item.attrs:
                rows.variables[name].attrs["description"] = item.attrs["description"]
    return rows


def read(path: FilePath) -> xr.Dataset:
    rows = open_file(path)
    if rows.nbytes <= _LOADED_BYTES:
        rows.load().close()
    return rows


def _folder_for(study: Compiled) -> str | None:
    """A result is synced, which on a disk can take longer than a whole search."""
    row = _SPARE_COLUMNS + sum(study.n_times if column.role == "series" else 1 for column in study.columns)
    if "TMPDIR" in os.environ or not os.access(_IN_MEMORY, os.W_OK):
        return None
    journal_and_result = 2 * 8 * row * study.rows
    return _IN_MEMORY if journal_and_result < shutil.disk_usage(_IN_MEMORY).free else None


def run_to_goals(study: Compiled, threads: int | None, progress: Progress) -> xr.Dataset:
    folder = study.unfinished.pop(os.getpid(), None)
    folder = folder or tempfile.TemporaryDirectory(prefix="tippe-", dir=_folder_for(study))
    path = os.path.join(folder.name, "rows.h5")
    try:
        run_to_file(study, path, threads, progress)
        return _load_result(study, path)
    except Interrupted:
        study.unfinished[os.getpid()], folder = folder, None
        raise
    finally:
        if folder:
            folder.cleanup()


def write_again(rows: xr.Dataset, study: Compiled, arrays: Arrays, path: FilePath, force: bool) -> None:
    """The file of a run that ended at its goals. `rows` holds all of it, and `arrays` are its columns in order."""
    if os.path.lexists(path) and not (force and os.path.isfile(path)):
        raise InputError(f"'{path}' exists; give force=True to replace a file, or name another")
    texts = {name: rows[name].values for name in ("tippe_table", "tippe_files") if name in rows}
    data = {column.name: arrays.get(column.name, column.value) for column in study.columns} | arrays | texts
    whole = make_dataset(study, data, Grid((study.rows,)))
    whole.attrs = rows.attrs
    for name in arrays:
        whole.variables[name].attrs |= rows.variables[name].attrs
    target, plain = os.path.realpath(path), {name: {"_FillValue": None} for name in whole.variables}
    try:
        with tempfile.TemporaryDirectory(prefix="tippe-", dir=os.path.dirname(target)) as folder:
            whole.to_netcdf(staged := os.path.join(folder, "rows.h5"), engine="h5netcdf", encoding=plain)
            os.replace(staged, target)
    except OSError as error:
        raise FileError(f"cannot write '{path}': {error.strerror or error}") from None
