"""The examples that have outlines, against their closed forms."""

import numpy as np
from numpy.testing import assert_allclose


def test_valve_train(tippe):
    r = tippe.example("valve-train", "--samples", 2)
    u = np.linspace(0, np.pi, 20001)[:, None]
    force = r.preload + 1e4 * 0.008 * (u / np.pi - np.sin(2 * u) / (2 * np.pi))
    force = force + 0.4 * r.speed**2 * 0.008 * 2 / np.pi * np.sin(2 * u)
    assert_allclose(r.least_force, np.maximum(force.min(axis=0), 0), atol=0.01)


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
