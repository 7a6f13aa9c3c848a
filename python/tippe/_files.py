"""Result files."""

import os
import tempfile

import xarray as xr

from ._compiled import Compiled
from ._errors import FileError, InputError, Interrupted, c_text
from ._grid import Grid
from ._jobs import Progress, perform_on_files
from ._library import call, lib
from ._rows import Arrays, make_dataset

FilePath = str | os.PathLike[str]

_LOADED_BYTES = 1 << 30  # a larger file is read as it is used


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


def read(path: FilePath) -> xr.Dataset:
    rows = open_file(path)
    if rows.nbytes <= _LOADED_BYTES:
        rows.load().close()
    return rows


def laid_out(rows: xr.Dataset, study: Compiled, arrays: Arrays) -> xr.Dataset:
    """A run that ended at its goals, as its file has it. `arrays` are the columns of `rows`, in order."""
    texts = {name: rows[name].values for name in ("tippe_table", "tippe_files") if name in rows}
    data = {column.name: arrays.get(column.name, column.value) for column in study.columns} | arrays | texts
    whole = make_dataset(study, data, Grid((study.rows,)))
    whole.attrs = rows.attrs
    for name in arrays:
        whole.variables[name].attrs |= rows.variables[name].attrs
    return whole


def write_again(whole: xr.Dataset, path: FilePath, force: bool) -> None:
    if os.path.lexists(path) and not (force and os.path.isfile(path)):
        raise InputError(f"'{path}' exists; give force=True to replace a file, or name another")
    target, plain = os.path.realpath(path), {name: {"_FillValue": None} for name in whole.variables}
    try:
        with tempfile.TemporaryDirectory(prefix="tippe-", dir=os.path.dirname(target)) as folder:
            whole.to_netcdf(staged := os.path.join(folder, "rows.h5"), engine="h5netcdf", encoding=plain)
            os.replace(staged, target)
    except OSError as error:
        raise FileError(f"cannot write '{path}': {error.strerror or error}") from None
