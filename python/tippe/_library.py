"""tippe.h, through ctypes, which releases the GIL in each call. TIPPE_LIBRARY may name another libtippe.so."""

import ctypes as c
import enum
import os
from collections.abc import Callable, Sequence
from typing import Any

from ._errors import FileError, InputError

lib = c.CDLL(os.environ.get("TIPPE_LIBRARY") or os.path.join(os.path.dirname(__file__), "lib", "libtippe.so"))

PARAMETERS, OUTPUTS, SERIES, SIGNALS = range(4)
SUMMARY_TEXT, SUMMARY_JSON, REPORT_HTML = range(3)
OF_RESULT, DATASET = -1, -2
LCP_SHARED_Q, LCP_SHARED_M = 1, 2
_EXCEPTIONS = {1: InputError, 2: MemoryError, 3: FileError}
_INTERRUPTED = 4


class Status(enum.IntEnum):
    """How a row ended: the values of `status`."""

    OK = 0
    INVALID_PARAMETERS = 1
    STEP_LIMIT = 2
    NON_FINITE = 3
    UNSOLVED_CONTACT = 4
    JAMMED = 5
    NOT_RUN = 6
    OUT_OF_MODEL = 7


text, texts, pointer = c.c_char_p, c.POINTER(c.c_char_p), c.c_void_p
i32, i64, f64 = c.c_int32, c.c_int64, c.c_double
OnProgress = c.CFUNCTYPE(None, c.py_object, i64, i64)
OnCancel = c.CFUNCTYPE(c.c_int, c.py_object)
OnMessage = c.CFUNCTYPE(None, c.py_object, c.c_int, text)


def _fields(*groups: tuple[str, Any]) -> list[tuple[str, Any]]:
    return [(name, kind) for names, kind in groups for name in names.split()]


class _Failure(c.Structure):
    _fields_ = _fields(("status", c.c_int), ("message", c.c_char * 1024))


class Attribute(c.Structure):
    _fields_ = _fields(("name", text), ("count", i32), ("texts", texts), ("numbers", c.POINTER(c.c_uint64)))


class Array(c.Structure):
    _fields_ = _fields(("name", text), ("owner type rank", i32), ("length width", i64), ("values", pointer))


class _Def(c.Structure):
    _init: str

    def __init__(self, **members: object) -> None:
        getattr(lib, self._init)(c.byref(self), c.c_size_t(c.sizeof(self)))
        super().__init__(**members)


class SourceDef(_Def):
    _init = "tp_source_def_init"
    _fields_ = _fields(
        ("size", c.c_size_t),
        ("path text table files", text),
        ("n_settings", i32),
        ("settings", texts),
        ("samples", i64),
        ("has_seed", i32),
        ("seed", c.c_uint64),
        ("n_given", i32),
        ("given", texts),
        ("values", pointer),
        ("reached n_proposals", i64),
        ("proposals", pointer),
    )


class RunDef(_Def):
    _init = "tp_run_def_init"
    _fields_ = _fields(
        ("size", c.c_size_t),
        ("threads replace", i32),
        ("context", c.py_object),
        ("progress", OnProgress),
        ("cancel", OnCancel),
        ("message", OnMessage),
        ("reuse extend", i32),
    )


class RowsDef(_Def):
    _init = "tp_rows_def_init"
    _fields_ = _fields(
        ("size", c.c_size_t),
        ("first count", i64),
        ("outcomes reasons parameters outputs series steps residuals", pointer),
        ("columns", c.POINTER(pointer)),
    )


class ViewDef(_Def):
    _init = "tp_view_def_init"
    _fields_ = _fields(
        ("size", c.c_size_t),
        ("n_outputs", i32),
        ("outputs", texts),
        ("n_quantiles", i32),
        ("quantiles", c.POINTER(f64)),
        ("context", c.py_object),
        ("message", OnMessage),
    )


class LcpBatchDef(_Def):
    _init = "tp_lcp_batch_def_init"
    _fields_ = _fields(
        ("size", c.c_size_t),
        ("count", i64),
        ("n dof", i32),
        ("q m j mass mass_diagonal", pointer),
        ("shared", c.c_uint32),
        ("method", c.c_int),
        ("tolerance", f64),
        ("threads blas_threads", i32),
        ("z w certificates residuals iterations methods statuses", pointer),
    )


# Each function's result and arguments. One that gives a tp_status ends with its tp_error, which `call` adds.
SIGNATURES: dict[str, list[Any]] = {
    "tp_version": [text],
    "tp_study_load": [c.c_int, pointer, pointer, pointer],
    "tp_study_source": [c.c_int, pointer, pointer, pointer],
    "tp_study_free": [None, pointer],
    "tp_study_give": [c.c_int, pointer, i32, texts, pointer, i64, pointer],
    "tp_study_count": [i32, pointer, c.c_int],
    "tp_study_name": [text, pointer, c.c_int, i32],
    "tp_study_unit": [text, pointer, c.c_int, i32],
    "tp_study_description": [text, pointer, c.c_int, i32],
    "tp_study_constant": [f64, pointer, i32],
    "tp_study_warning": [text, pointer, i32],
    "tp_study_reason": [text, pointer, i32],
    "tp_study_attribute": [c.POINTER(Attribute), pointer, i32],
    "tp_study_has_goals": [c.c_int, pointer],
    "tp_study_rows": [i64, pointer],
    "tp_study_series_points": [i64, pointer],
    "tp_study_series_spacing": [f64, pointer],
    "tp_study_run_rows": [c.c_int, pointer, pointer, pointer, pointer],
    "tp_study_run_file": [c.c_int, pointer, text, pointer, pointer],
    "tp_study_save_rows": [c.c_int, pointer, pointer, text, pointer, pointer],
    "tp_study_replay": [c.c_int, pointer, i64, text, pointer, pointer],
    "tp_file_render": [c.c_int, text, c.c_int, pointer, pointer, pointer],
    "tp_text_free": [None, pointer],
    "tp_study_run_image": [c.c_int, pointer, pointer, pointer, pointer],
    "tp_study_image_of_rows": [c.c_int, pointer, pointer, pointer, pointer, pointer],
    "tp_image_arrays": [pointer, pointer, pointer],
    "tp_image_free": [None, pointer],
    "tp_arrays_render": [c.c_int, pointer, i32, c.c_int, pointer, pointer, pointer],
    "tp_session_open": [c.c_int, pointer, i64, f64, pointer, pointer],
    "tp_session_free": [None, pointer],
    "tp_session_set": [c.c_int, pointer, i32, f64, pointer],
    "tp_session_step": [c.c_int, pointer, pointer],
    "tp_session_get": [f64, pointer, i32],
    "tp_session_time": [f64, pointer],
    "tp_session_ended": [c.c_int, pointer],
    "tp_session_outcome": [c.c_int, pointer],
    "tp_session_reason": [text, pointer],
    "tp_lcp_solve_batch": [c.c_int, pointer, pointer],
}
for _name, (_result, *_arguments) in SIGNATURES.items():
    getattr(lib, _name).restype = _result
    getattr(lib, _name).argtypes = _arguments


def array_of(words: Sequence[bytes]) -> Any:
    return (text * len(words))(*words)


def decoded(words: bytes) -> str:
    return words.decode("utf-8", "replace")


def call(function: Callable[..., int], *arguments: object) -> None:
    """Raise the library's failure. A stop is none: whoever asked for it knows."""
    failure = _Failure()
    status = function(*arguments, c.byref(failure))
    if status and status != _INTERRUPTED:
        raise _EXCEPTIONS[status](decoded(failure.message))
