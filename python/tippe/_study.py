"""Loading a study, and running it."""

import contextlib
import json
import math
import os
import re
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ._compiled import Compiled, Source, compiled, with_values
from ._errors import InputError, StudyWarning, c_text, reals, whole
from ._files import FilePath, read, run_to_file
from ._grid import Grid, broadcast
from ._images import run_to_goals
from ._jobs import Progress
from ._library import OUTPUTS, PARAMETERS, SERIES, SIGNALS, decoded, lib
from ._results import trace
from ._rows import compute, study_of
from ._session import Session


def _setting(name: str, value: object) -> bytes:
    if "=" in name:
        raise InputError(f"the study has no parameter {name!r}")
    if not isinstance(value, str):
        number = reals(name, value)  # type: ignore[arg-type]
        if number.ndim or not math.isfinite(number):
            raise InputError(f"parameter '{name}' can be set to one finite number; give arrays to `evaluate`")
        value = repr(float(number))
    return c_text(f"{name}={value}")


class Study:
    """A study that has been read and checked, from `load`. It never changes, and threads and processes can share it."""

    def __init__(self, study: Compiled, said: frozenset[str] = frozenset()) -> None:
        self._compiled = study
        self._said = said.union(study.texts(lib.tp_study_warning))
        for text in sorted(self._said - said):
            warnings.warn(text, StudyWarning, stacklevel=3)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._compiled.source, self._said)

    def __repr__(self) -> str:
        title = self._compiled.attributes().get("title") or decoded(self._compiled.source.path)
        return f"<tippe.Study {title!r}: {self.rows} rows, from {list(self.parameters)} to {list(self.outputs)}>"

    @property
    def rows(self) -> int:
        """How many `run` computes; with `until` or `method: rare`, at most."""
        return self._compiled.rows

    @property
    def parameters(self) -> dict[str, str]:
        """Each name with its SI unit, or with "" if that is not known. So are the three below."""
        return self._compiled.units(PARAMETERS)

    @property
    def outputs(self) -> dict[str, str]:
        return self._compiled.units(OUTPUTS)

    @property
    def series(self) -> dict[str, str]:
        return self._compiled.units(SERIES)

    @property
    def signals(self) -> dict[str, str]:
        return self._compiled.units(SIGNALS)

    def _source(self, samples: int | None, seed: int | None) -> Source:
        source = self._compiled.source
        if samples is not None:
            source = source._replace(samples=whole("samples", samples, 1, 63))
        return source if seed is None else source._replace(seed=whole("seed", seed, 0, 64))

    def _check_units(self, values: Mapping[str, object]) -> None:
        for name, value in values.items():
            unit = value.attrs.get("units") if isinstance(value, xr.DataArray | xr.Variable) else None
            if unit and (own := self.parameters.get(name)) and unit != own:
                raise InputError(f"the `units` of '{name}' are {unit!r}; give it in {own!r}, with that or no attribute")

    def with_parameters(self, /, **settings: float | str) -> "Study":
        """A study in which these parameters are numbers or expressions, as with --set: `R="12 mm"`."""
        source = self._compiled.source
        self._check_units(settings)
        new = {c_text(name): _setting(name, value) for name, value in settings.items()}
        kept = [setting for setting in source.settings if setting.partition(b"=")[0] not in new]
        return Study(compiled(source._replace(settings=(*kept, *new.values()))), self._said)

    def run(
        self,
        *,
        samples: int | None = None,
        seed: int | None = None,
        output: FilePath | None = None,
        force: bool = False,
        extend: bool = False,
        threads: int | None = None,
        progress: Progress = True,
    ) -> xr.Dataset:
        """The rows of `tippe run`. With `output` they go to that file, and only those that it lacks are computed;
        `force` replaces another run's, and `extend` grows one of fewer samples. `progress` may be a function of the
        rows done and all rows."""
        source = self._source(samples, seed)
        study = self._compiled if source is self._compiled.source else Study(compiled(source), self._said)._compiled
        if output is not None:
            run_to_file(study, output, threads, progress, replace=bool(force), extend=bool(extend))
            return read(output)
        if extend:
            raise InputError("`extend` grows a result file; name it with `output`, after `tippe.save` if need be")
        if study.has_goals:
            return run_to_goals(study, threads, progress)
        return compute(study, Grid((study.rows,)), threads, progress)

    def evaluate(
        self,
        values: Mapping[str, ArrayLike] | None = None,
        /,
        *,
        seed: int | None = None,
        threads: int | None = None,
        progress: Progress = True,
        **named: ArrayLike,
    ) -> xr.Dataset:
        """A row for each of the caller's values, which are in SI units and are broadcast. They replace their parameters
        as a design table would. The study is compiled once for each set of names."""
        if values is not None and not hasattr(values, "keys"):
            raise InputError("values need their parameters' names, as in evaluate(R=radii) or evaluate({'R': radii})")
        given: dict[str, Any] = {str(name): values[name] for name in values} if values is not None else {}
        if twice := given.keys() & named.keys():
            raise InputError(f"parameter '{min(twice)}' is given twice")
        given |= named
        options = {"seed": seed is not None, "threads": threads is not None, "progress": progress is not True}
        for name, is_used in options.items():
            if is_used and name not in given and name in self.parameters:
                raise InputError(f"'{name}' is an option too; give that parameter as evaluate({{'{name}': values}})")
        if not given:
            raise InputError("evaluate needs values for at least one parameter; `run` computes the study's own rows")
        self._check_units(given)
        grid, table = broadcast(given)
        names = tuple(sorted(given))
        table = table[[list(given).index(name) for name in names]] if table.size else np.full((len(names), 1), np.nan)
        with with_values(self._source(None, seed), names, table) as study:
            return compute(study, grid.at_points(study.rows // table.shape[1]), threads, progress)

    def _with_row(self, sample: int) -> contextlib.AbstractContextManager[Compiled]:
        """With goals, only the run tells which row has a number. That of `until` starts as a plain one does."""
        study, row = self._compiled, whole("sample", sample, 0, 63)
        if study.has_goals and (row or study.attributes()["tippe_method"] == "rare"):
            return study_of(self.run())
        return contextlib.nullcontext(study)

    def replay(self, sample: int = 0) -> xr.Dataset:
        """One of the rows of `run()`, with every signal at every step."""
        with self._with_row(sample) as study:
            return trace(study, sample)

    def session(self, step: float = 0.0, *, sample: int = 0) -> Session:
        """One row, to advance `step` seconds at a time. In `timestep`, 0 keeps the study's step."""
        with self._with_row(sample) as study:
            return Session(study, sample, step)


def _unpickle(source: Source, said: frozenset[str]) -> Study:
    return Study(compiled(source), said)


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise InputError(f"a study holds numbers, texts, lists and dicts, and not {value!r}")


def _load_dict(study: Mapping[str, Any]) -> Compiled:
    """JSON is YAML. The caller never sees that text, so a message quotes the line that it names."""
    text = json.dumps(study, indent=1, ensure_ascii=False, default=_plain)
    try:
        return Compiled(Source(b"study", c_text(text)))
    except InputError as error:
        if not (place := re.match(r"study:(\d+):", str(error))):
            raise
        line = "".join(text.split("\n")[int(place[1]) - 1 :][:1])
        raise InputError(f"{error}\n    {line.strip()}") from None


def load(study: FilePath | Mapping[str, Any]) -> Study:
    """Read a study from a path, from YAML text or from a dict. The files that a text or a dict names are looked for in
    the current folder."""
    if isinstance(study, Mapping):
        return Study(_load_dict(study))
    if isinstance(study, str) and re.search(r"\n|^\s*(\{.*:|tippe\s*:)", study):
        return Study(Compiled(Source(b"study", c_text(study))))
    if isinstance(study, str | os.PathLike):
        return Study(Compiled(Source(c_text(study))))
    raise TypeError(f"a study is a path, YAML text or a dict, and not {type(study).__name__}")
