"""Broadcasting a caller's values."""

import math
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ._errors import InputError, reals


class Grid(NamedTuple):
    """The shape in which rows are returned. Without `dims` they lie along `sample`, as in a result file."""

    shape: tuple[int, ...]
    dims: tuple[Hashable, ...] = ()
    coords: Mapping[Hashable, Any] = {}

    def at_points(self, points: int) -> "Grid":
        """The same at each point of a study's sweeps."""
        if points == 1:
            return self
        if not self.shape:
            return Grid((points,))
        return Grid((points, *self.shape), ("point", *(self.dims or ["dim_0"])), self.coords)


def _refuse(arrays: Mapping[str, Any], why: str = "") -> InputError:
    shapes = ", ".join(f"'{name}' has shape {np.shape(array)}" for name, array in arrays.items() if np.ndim(array))
    return InputError(f"the values do not broadcast together: {shapes}{why}")


def _by_dimension(values: Mapping[str, Any], labelled: dict[str, xr.DataArray]) -> tuple[Grid, dict[str, Any]]:
    try:
        spread = xr.broadcast(*xr.align(*labelled.values(), join="exact"))
    except ValueError as error:
        raise _refuse(labelled, f"; {error}") from None
    coords = {key: item.variable for array in spread for key, item in array.coords.items() if key not in values}
    coords |= {name: array.variable for name, array in labelled.items() if array.dims == (name,)}
    arrays = {name: array.values for name, array in zip(labelled, spread, strict=True)}
    return Grid(spread[0].shape, spread[0].dims, coords), {**values, **arrays}


def broadcast(values: Mapping[str, Any]) -> tuple[Grid, NDArray[np.float64]]:
    """The grid, and a row of values for each name. DataArrays go by their dimensions' names, and others as in NumPy."""
    labelled = {name: value for name, value in values.items() if isinstance(value, xr.DataArray) and value.ndim}
    if labelled:
        grid, values = _by_dimension(values, labelled)
    arrays = {name: reals(name, value) for name, value in values.items()}
    try:
        shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
    except ValueError:
        raise _refuse(arrays) from None
    if not labelled:
        grid = Grid(shape, tuple(f"dim_{k}" for k in range(len(shape))) if len(shape) > 1 else ())
    elif shape != grid.shape:
        raise _refuse(arrays, f"; beside DataArrays, a plain array must fit their dimensions {grid.dims}")
    table = np.empty((len(arrays), *shape))
    for k, array in enumerate(arrays.values()):
        table[k] = array
    return grid, table.reshape(len(arrays), math.prod(shape))
