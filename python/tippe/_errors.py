"""What can go wrong, and the checks of arguments that C could not make."""

import numbers
import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Error(Exception):
    """A call failed. A row or a problem that fails is a result, and raises nothing."""

    __module__ = "tippe"


class InputError(Error, ValueError):
    """A bad study, name, array or file, with the command's message and place."""

    __module__ = "tippe"


class FileError(Error, OSError):
    """A file could not be written or read back."""

    __module__ = "tippe"


class Interrupted(KeyboardInterrupt):
    """Ctrl-C. `partial` is what the call would have returned, with the work that was finished, or None."""

    __module__ = "tippe"
    partial: Any = None


class StudyWarning(UserWarning):
    """Something was accepted, but may be a mistake."""

    __module__ = "tippe"


def whole(name: str, value: object, least: int, bits: int) -> int:
    """ctypes would wrap a number that is too large. 1e6 counts as whole, as on the command line."""
    number: Any = np.asarray(value).item() if getattr(value, "shape", None) == () else value
    is_real = isinstance(number, numbers.Real)
    if is_real and least <= number < 2**bits and number == int(number):
        return int(number)
    raise InputError(f"{name} is {number!r}; it must be a whole number from {least}, and below 2^{bits}")


def c_text(text: "str | os.PathLike[str]") -> bytes:
    """C would end the text at a NUL."""
    encoded = os.fspath(text).encode("utf-8", "surrogateescape")
    if b"\0" in encoded:
        raise InputError(f"a text holds a NUL character, after {encoded.split(bytes(1))[0][-40:]!r}")
    return encoded


def reals(name: str, value: ArrayLike) -> NDArray[np.float64]:
    """Not a copy, if `value` holds doubles. What is masked becomes NaN."""
    try:
        array = np.asanyarray(value)
        if array.dtype.kind not in "biufO" or value is None:
            raise TypeError("it holds " + ("text" if array.dtype.kind in "US" else str(array.dtype)))
        if hasattr(value, "unit") and not hasattr(value, "attrs") or hasattr(value, "magnitude"):
            raise TypeError("it carries a unit")
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"'{name}' must be a real number in SI units, or an array of them: {error}") from None
    return np.asarray(np.ma.filled(array, np.nan) if isinstance(array, np.ma.MaskedArray) else array)
