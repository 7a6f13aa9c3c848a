"""The example studies of mechanisms, each against its theory."""

from typing import Any

import numpy as np
import yaml
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp


def test_the_bearing_shares_its_load_as_stribeck_found_and_its_cage_rolls(tippe):
    r = tippe.example("ball-bearing", "--samples", 2, "--set", "scatter=1e-12")
    assert_allclose(r.share, 1 / (1 + 2 * np.cos(np.pi / 4) ** 2.5), rtol=3e-3)
    assert_allclose(r.cage_ratio, 16 / (16 + 24), rtol=0.01)


def test_the_worn_slider_crank_tends_to_the_ideal_one(tippe):
    r = tippe.example("worn-slider-crank", "--samples", 8)
    turn = np.linspace(0, 2 * np.pi, 4097)
    x = 0.05 * np.cos(turn) + np.sqrt(0.12**2 - (0.05 * np.sin(turn)) ** 2)
    ideal = np.diff(x, 2) * (5000 * np.pi / 30 / turn[1]) ** 2
    peak, rms, lag = (np.median(v.reshape(4, 8), axis=1) for v in (r.peak_acceleration, r.rms_acceleration, r.lag))
    assert (np.diff(lag) < 0).all()
    assert (r.lag < 1.1 * r.clearance + 3e-4).all()
    assert peak[0] > 2 * abs(ideal).max()
    assert_allclose(peak[-1], abs(ideal).max(), rtol=0.2)
    assert_allclose(rms[-1], np.sqrt(np.mean(ideal**2)), rtol=0.03)


def test_stick_slip_balances_its_energy_and_follows_scipy(tippe):
    r = tippe.example("stick-slip", "--samples", 8)
    assert_allclose(r.work - r.heat, r.stored, rtol=1e-5)
    assert (r.peak_torque > r.breakaway).all()
    assert_allclose(r.first_slip, r.breakaway / 50, rtol=0.12)

    def rates(t, y):
        u = y[1] / (0.1 * np.sqrt(2))
        hump = np.sqrt(2 * np.e) * (r.breakaway[0] - r.coulomb[0]) * u * np.exp(-(u**2))
        return [y[1], (100 * (0.5 * t - y[0]) - hump - r.coulomb[0] * np.tanh(100 * y[1]) - 0.001 * y[1]) / 0.1]

    exact = solve_ivp(rates, (0, 2.01), [0, 0], "LSODA", r.time, rtol=1e-10, atol=1e-12)
    assert_allclose(r.rotor_spin[0], exact.y[1], atol=1e-3)


def test_the_tippe_top_keeps_jelletts_integral_and_inverts_if_it_is_fast(tippe):
    r = tippe.example("tippe-top", "--samples", 8, "--set", "mu=0.3")
    on_ball = ~(r.time >= r.on_stem[:, None])
    assert abs(r.jellett / r.jellett[:, :1] - 1)[on_ball].max() < 2e-3
    assert r.inverted[r.spin.argmax()] == 1
    assert r.inverted[r.spin.argmin()] == 0


def test_the_ball_joint_loses_what_its_friction_and_damping_take(tippe):
    """The force is e (1 + alpha rate), with e elastic, so damping takes the power (force - e)^2 / (alpha e)."""
    study = yaml.safe_load((tippe.root / "data/studies/ball-joint.yaml").read_text(encoding="utf-8"))
    elastic = "(joint.stiffness * joint.depth^1.5)"
    study["outputs"]["damped"] = {"integral": f"(joint.force - {elastic})^2 / (50 * {elastic} + 1e-30)"}
    r = tippe.run(study, "--samples", 2)
    assert (r.damped < 0.02 * r.friction_work).all()
    assert_allclose(r.energy_before - r.energy_after, r.friction_work + r.damped, rtol=1e-4)


def test_a_tight_smooth_ball_joint_is_a_conical_pendulum(tippe):
    r = tippe.example("ball-joint", "--set", "mu=0", "--set", "clearance=5 um", "--samples", 1)
    turn = np.sqrt(9.81 / (0.1 * np.cos(np.pi / 6)))
    assert_allclose([r.x[0], r.y[0]], 0.05 * np.array([np.cos(turn), np.sin(turn)]), atol=5e-5)
    assert_allclose(r.load, 0.5 * 9.81 / np.cos(np.pi / 6), rtol=1e-3)


def test_andrews_squeezer_meets_its_published_solution(tippe: Any) -> None:
    r = tippe.example("andrews-squeezer")
    found = np.ravel([r.crank_angle, r.crank_speed, r.rocker_angle, r.upper_angle, r.lower_angle])
    published = [15.81077119629904, 1139.920302151208, 0.04082224013073101, 0.5244099658805304, 1.048080741042263]
    assert_allclose(found, published, rtol=1e-7)


def test_the_preloaded_bearing_sums_hertzs_law_over_its_balls(tippe: Any) -> None:
    r = tippe.example("bearing-stiffness", "--samples", 1, "--set", "scatter=0 m")
    cosines = np.cos(np.arange(12) * np.pi / 6)
    depths = np.maximum(8e-6 + r.deflection[:, None] * cosines, 0)
    assert_allclose(r.ball_load * ((depths / depths[:, :1]) ** 1.5 @ cosines), r.load, rtol=1e-3)
    assert_allclose(r.ball_load / depths[:, 0] ** 1.5, r.ball_load[0] / depths[0, 0] ** 1.5, rtol=1e-3)


def test_the_latch_needs_the_energy_to_lift_its_pawl(tippe: Any) -> None:
    r = tippe.example("latch", "--samples", 16)
    work = r.drag * 0.016 + 2 * 0.005 + 200 * 0.005**2
    energy = 0.25 * r.push**2
    assert not r.latched[energy < work].any()
    assert r.latched[energy > 2.5 * work].all()
    assert 0 < r.latched.sum() < 16
    assert (r.lift[r.latched == 1] > 0.005 - 1e-9).all()
