"""The examples that have outlines, against their closed forms."""

import numpy as np
from numpy.testing import assert_allclose
from scipy import stats


def test_valve_train(tippe):
    r = tippe.example("valve-train", "--samples", 2)
    u = np.linspace(0, np.pi, 20001)[:, None]
    force = r.preload + 1e4 * 0.008 * (u / np.pi - np.sin(2 * u) / (2 * np.pi))
    force = force + 0.4 * r.speed**2 * 0.008 * 2 / np.pi * np.sin(2 * u)
    assert_allclose(r.least_force, np.maximum(force.min(axis=0), 0), atol=0.01)


def test_valve_jump(tippe):
    """The speed at which it jumps is known for each draw of the rest, which Gauss and Hermite's rule sums over."""
    r = tippe.example("valve-jump")
    nodes, weights = np.polynomial.hermite_e.hermegauss(14)
    preload, k, m, h, u = np.ix_(nodes, nodes, nodes, nodes[4:-4], np.linspace(1.9, 2.6, 71))
    sigma, h = np.sqrt(np.log(1.0025)), 0.008 + 5e-5 * h
    held = 100 + 5 * preload + 1e4 * np.exp(sigma * k - sigma**2 / 2) * h * (u / np.pi - np.sin(2 * u) / (2 * np.pi))
    rpm = np.sqrt(held / ((0.4 + 0.008 * m) * h * -2 / np.pi * np.sin(2 * u))).min(axis=-1) * 30 / np.pi
    truth = np.einsum("ijkl,i,j,k,l", stats.norm.sf(rpm, 2425, 40), *[weights] * 3, weights[4:-4]) / (2 * np.pi) ** 2
    assert 3e-8 < truth < 3e-7
    assert_allclose((r.tippe_weight * r.jumps).mean(), truth, rtol=0.15)


def test_gear_rattle(tippe):
    r = tippe.example("gear-rattle", "--samples", 2)
    spare = 0.01 - 1e-3 * r.ripple * 200**2 / 2
    assert_allclose(r.least_force, np.maximum(spare, 0) / (0.04 * np.cos(np.pi / 9)), atol=1e-6)
    assert ((r.impacts > 0) == (spare < 0)).all()


def test_transmission_error(tippe):
    r = tippe.example("transmission-error", "--samples", 2)
    assert_allclose(r.span, 2 * r.error, rtol=1e-3)


def test_geneva(tippe):
    r = tippe.example("geneva", "--samples", 4, "--set", "clearance=0.1 um")
    assert_allclose(r.peak_ratio, 1 / (np.sqrt(2) - 1), rtol=1e-3)
    assert_allclose(r.turned, np.pi / 2, atol=2e-3)


def test_ratchet(tippe):
    r = tippe.example("ratchet", "--samples", 8)
    assert_allclose(r.held_at, np.floor(r.furthest / (np.pi / 3)) * np.pi / 3, atol=1e-6)


def test_roller_bearing(tippe):
    r = tippe.example("roller-bearing", "--samples", 1, "--set", "scatter=0")
    share = 1 / (np.cos(np.radians([-60, -30, 0, 30, 60])) ** (19 / 9)).sum()
    assert_allclose(r.share, share, rtol=1e-3)
    assert_allclose(
        r.pressure, np.sqrt(5000 * share * 207e9 / 1.82 * (1 / 0.004 + 1 / 0.016) / (np.pi * 0.01)), rtol=1e-3
    )
