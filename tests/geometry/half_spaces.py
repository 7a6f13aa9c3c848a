"""Elastic half-spaces that are pressed together, by boundary elements. E* is 1."""

from itertools import product
from types import SimpleNamespace

import numpy as np
from scipy.fft import irfft2, rfft2


def rounded(x, start, end, radius, slope=0):
    """The height of a rounded segment over its lowest point, which is at `start`."""
    along = np.clip(x - radius * slope, start, end)
    return slope * (along - start) + (x - along) ** 2 / (2 * radius)


def pressure_on(depth, *bounds, cells=48):
    """The pressure under an overlap `depth`(x, y) within those bounds: Love's deflections, and conjugate gradients on
    the cells that touch."""
    (a, b), steps = np.diff(bounds).ravel() / (2 * cells), np.r_[0:cells, -cells:0]
    x, y = np.meshgrid(*(np.linspace(*ends, 2 * cells + 1)[1::2] for ends in bounds), indexing="ij")
    kernel = 0
    for i, j in product((-1, 1), (-1, 1)):
        p, q = (2 * steps[:, None] + i) * a, (2 * steps + j) * b
        kernel += i * j * (p * np.arcsinh(q / abs(p)) + q * np.arcsinh(p / abs(q))) / np.pi
    spectrum = rfft2(kernel)

    def deflection(pressure):
        return irfft2(spectrum * rfft2(pressure, kernel.shape))[:cells, :cells]

    overlap = depth(x, y)
    pressure, on, last = np.zeros_like(x), overlap > 0, None
    while last is None or (on != last).any():
        pressure *= on
        way = rest = (overlap - deflection(pressure)) * on
        while (square := np.sum(rest**2)) > 1e-7 * np.sum(on * overlap**2):
            change = deflection(way) * on
            step = square / np.sum(way * change)
            pressure, rest = pressure + step * way, rest - step * change
            way = rest + np.sum(rest**2) / square * way
        last, on = on, pressure > 0
    return SimpleNamespace(x=x, y=y, loads=4 * a * b * pressure, force=4 * a * b * pressure.sum(), peak=pressure.max())
