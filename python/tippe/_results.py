"""What is made of a result: its file, summary and report, and a replay of one row."""

import contextlib
import ctypes as c
import functools
import html
import json
import os
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ._compiled import Compiled
from ._errors import InputError, StudyWarning, c_text, reals, whole
from ._files import FilePath, laid_out, open_file, read, write_again
from ._images import arrays_of_dataset, arrays_of_rows
from ._jobs import Job, on_message, perform, perform_on_files
from ._library import REPORT_HTML, SUMMARY_JSON, SUMMARY_TEXT, OnMessage, Status, ViewDef, array_of, call, decoded, lib
from ._rows import arrays_of, row_numbers, rows_def, study_of


@contextlib.contextmanager
def _scratch(name: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix="tippe-") as folder:
        yield os.path.join(folder, name)


def _write_replay(study: Compiled, sample: int, path: FilePath, force: bool) -> None:
    row, name = whole("sample", sample, 0, 63), c_text(path)
    perform_on_files(lambda job: call(lib.tp_study_replay, study.handle, row, name, job.settings(replace=force)))


def trace(study: Compiled, sample: int) -> xr.Dataset:
    with _scratch("replay.h5") as path:
        _write_replay(study, sample, path, False)
        with read(path) as row:
            return row.load()


def save(rows: xr.Dataset, path: FilePath, *, force: bool = False) -> None:
    """Write a result or a replay as the file that the command writes. `force` replaces one that exists."""
    with study_of(rows) as study:
        if rows.attrs.get("tippe_kind") == "replay":
            return _write_replay(study, int(row_numbers(rows)), path, force)
        arrays, name = arrays_of(rows, study), c_text(path)
        if "tippe_reached" in rows.attrs:
            return write_again(laid_out(rows, study, arrays), path, force)
        perform_on_files(
            lambda job: call(
                lib.tp_study_save_rows, study.handle, rows_def(study, arrays), name, job.settings(replace=force)
            )
        )


def _view(outputs: Mapping[str, str] | None = None, quantiles: ArrayLike = ()) -> ViewDef:
    if outputs is not None and not isinstance(outputs, Mapping):
        raise InputError("`outputs` maps names to expressions, as in {'late': 'closes > 2 s'}")
    texts = [c_text(f"{name} = {expression}") for name, expression in (outputs or {}).items()]
    levels = reals("quantiles", quantiles).ravel()
    view = ViewDef(n_outputs=len(texts), outputs=array_of(texts), message=on_message)
    view.n_quantiles, view.quantiles = levels.size, (c.c_double * levels.size)(*levels)
    return view


def _arrays(rows: xr.Dataset) -> Any:
    with study_of(rows) as study:
        columns = arrays_of(rows, study)
        if "tippe_reached" in rows.attrs:
            return arrays_of_dataset(laid_out(rows, study, columns))
        return arrays_of_rows(study, columns)


def _render(rows: xr.Dataset | FilePath, view: ViewDef, *renderings: int) -> list[str]:
    if isinstance(rows, xr.Dataset) and rows.attrs.get("tippe_kind") == "replay":
        with _scratch("rows.h5") as path:
            save(rows, path)
            return [text.replace(path, "rows.h5") for text in _render(path, view, *renderings)]
    run: Callable[[Callable[[Job], object]], None]
    if isinstance(rows, str | os.PathLike):
        render, run = functools.partial(call, lib.tp_file_render, c_text(rows)), perform_on_files
    else:
        arrays = _arrays(rows)
        render, run = functools.partial(call, lib.tp_arrays_render, arrays, len(arrays)), perform
    texts = []

    def work(job: Job) -> None:
        view.context = job
        for rendering in renderings:
            text = c.c_char_p()
            render(rendering, c.byref(view), c.byref(text))
            view.message = OnMessage()  # each rendering has the same warnings
            texts.append(decoded(text.value or b""))
            lib.tp_text_free(text)

    run(work)
    return texts


class Summary(dict[str, Any]):
    """The JSON of `tippe summary --json`, which shows as the text of `tippe summary`."""

    text = ""

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.text)}</pre>"


def summary(
    rows: xr.Dataset | FilePath, *, outputs: Mapping[str, str] | None = None, quantiles: ArrayLike = ()
) -> Summary:
    """The statistics of a whole result, from `run`, `evaluate` or a file. `outputs` adds some, as --with does:
    `{"late": "closes > 2 s"}`. `quantiles` adds levels between 0 and 1."""
    data, text = _render(rows, _view(outputs, quantiles), SUMMARY_JSON, SUMMARY_TEXT)
    made = Summary(json.loads(data))
    made.text = text.rstrip("\n")
    return made


class Report:
    """The page of `tippe report`, which shows in a notebook."""

    def __init__(self, page: str) -> None:
        self.html = page

    def save(self, path: FilePath) -> None:
        Path(path).write_text(self.html, encoding="utf-8")

    def __repr__(self) -> str:
        return f"<tippe.Report of {len(self.html) // 1000} kB; save() writes it>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and scripts apart from the notebook's. There, a link to a part of the page
        # would lead to the notebook's address.
        page = self.html.replace("</title>", '</title><base href="about:srcdoc">', 1)
        style = "width: 100%; height: 80vh; border: 0"
        return f'<iframe srcdoc="{html.escape(page)}" style="{style}" title="Tippe report"></iframe>'


def report(
    rows: xr.Dataset | FilePath, *, outputs: Mapping[str, str] | None = None, quantiles: ArrayLike = ()
) -> Report:
    """The report of a whole result, of a replay, or of any file that `tippe report` takes. See `summary`."""
    return Report(_render(rows, _view(outputs, quantiles), REPORT_HTML)[0])


def _open_result(path: FilePath) -> xr.Dataset:
    try:
        return open_file(path)
    except (OSError, ValueError) as error:
        _render(path, _view(), SUMMARY_TEXT)  # which refuses it in the command's words
        raise InputError(f"cannot read '{path}': {error}") from None


def _first_difference(rows: xr.Dataset, sample: int, row: xr.Dataset) -> object:
    numbers = row_numbers(rows)
    places = np.argwhere(numbers.values == sample)
    if not len(places):
        return None
    stored = rows.isel(dict(zip(numbers.dims, places[0], strict=True))).variables
    if "status" in stored and stored["status"] == Status.NOT_RUN:
        return None
    names = ["status", *(name for name in row if row[name].attrs.get("role") in ("parameter", "output"))]
    return next((name for name in names if name in stored and not row.variables[name].equals(stored[name])), None)


def replay(rows: xr.Dataset | FilePath, sample: int) -> xr.Dataset:
    """Run a result's row again, with every signal at every step. It warns if the row comes out otherwise."""
    if isinstance(rows, str | os.PathLike):
        with _open_result(rows) as opened:
            return replay(opened, sample)
    sample = whole("sample", sample, 0, 63)
    with study_of(rows) as study:
        row = trace(study, sample)
    if name := _first_difference(rows, sample, row):
        warnings.warn(f"'{name}' of sample {sample} differs from the stored value", StudyWarning, stacklevel=2)
    return row
