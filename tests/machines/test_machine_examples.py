"""The examples of machines, against what holds whatever their chaos."""

import numpy as np
from numpy.testing import assert_allclose


def test_the_controller_holds_the_worn_slider_cranks_mean_speed(tippe):
    r = tippe.example("motor-slider-crank", "--samples", 1)
    assert_allclose(r.mean_speed, 20 * np.pi, rtol=0.01)
    assert (r.peak_current < 24).all() and (r.wear > 0).all() and r.knock[-1] > r.knock[0]


def test_the_block_lifts_only_once_the_ground_outweighs_it(tippe):
    r = tippe.example("earthquake", "--samples", 2)
    time, shaking = np.loadtxt(tippe.root / "data/studies/ground-motion.csv", delimiter=",", skiprows=1).T
    fine = np.arange(0, 10, 1e-4)
    outweighs = r.strength[:, None] * abs(np.interp(fine, time, shaking)) > 9.81 * np.tan(r.slenderness)[:, None]
    assert np.isnan(r.lifts[~outweighs.any(axis=1)]).all()
    strong = r.strength > 5
    assert (r.lifts[strong] > fine[outweighs.argmax(axis=1)][strong]).all()
    assert not r.topples[r.strength < 2].any() and r.topples[strong].any()
