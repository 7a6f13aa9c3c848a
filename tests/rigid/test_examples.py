"""The rigid example studies, each against its theory."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, stats
from scipy.spatial.transform import Rotation

G = 9.81


def test_assembly_seats_where_the_statics_allow(tippe):
    r = tippe.example("assembly", "--samples", 4096)
    arm, h, s = 0.02, 0.1, np.sqrt(0.5)
    assert_array_equal(r.locked, r.height > 0)
    assert r.locked.mean() == pytest.approx(stats.norm.cdf(1 / 0.8), abs=1e-3)

    turn = np.arctan((r.gap1 - r.gap2) / (r.height + arm))
    right, up = np.exp(1j * turn), 1j * np.exp(1j * turn)  # the plate's axes, in the complex plane
    lower, top, tip = -2 * arm - r.gap2 - 1j * arm, 1j * (arm + r.gap0), (arm + 1e-3) * (1 - 1j)
    centre = right * ((lower / right).real + 2 * arm) + up * ((top / up).real - arm)
    vx, vy, spin = centre.real / h, centre.imag / h, turn / h
    assert_allclose(r.turn, turn, atol=1e-8)
    assert_allclose(r.finger_rate, -(((tip - centre) / (s * (right - up))).real - 2 * s * arm) / h, atol=1e-8)

    # With the finger's impulse p / s, the top locator needs p >= lift, and the side ones share p + m vx.
    lift, moment = 0.2 * (vy + G * h), 1.6e-4 * spin
    with np.errstate(divide="ignore"):
        least_side = np.maximum(moment / arm, np.where(r.height > 0, -moment / r.height, 0))
        most_side = np.where(r.height > 0, np.inf, -moment / r.height)
    side = np.maximum(least_side, lift + 0.2 * vx)
    assert_array_equal(r.seats, side <= most_side)
    assert_allclose(r.finger_force, np.where(r.seats, (side - 0.2 * vx) / s / h, np.nan), rtol=1e-5)


def test_fixture_passes_its_locators_errors_on_to_the_hole(tippe):
    r = tippe.example("fixture", "--samples", 4096)
    pins = 1e-3 * np.array([[40, 0, -20], [-40, 30, -20], [-40, -30, -20], [40, -40, 0], [-40, -40, 0], [-50, 0, 0]])
    normals = np.eye(3)[[2, 2, 2, 1, 1, 0]]
    play = np.full(3, 1e-4)
    rows = np.hstack([normals, np.cross(pins - play, normals)])
    tips = pins + np.column_stack([getattr(r, f"error{i}") for i in range(6)])[..., None] * normals
    pose, hole = np.zeros((len(tips), 6)), np.array([0.03, 0.02, 0.02])
    for _ in range(6):  # until each tip lies in its face
        turns = Rotation.from_rotvec(pose[:, 3:]).as_matrix()
        within = np.einsum("rji,rpj,pi->rp", turns, tips - pose[:, None, :3], normals) - (pins * normals).sum(axis=1)
        pose += np.linalg.solve(rows, within.T).T
    assert_allclose([r.hole_dx, r.hole_dy], (pose[:, :3] + turns @ hole - hole).T[:2], atol=3e-10)

    push = np.column_stack([r.lean_x, r.lean_y, np.full(len(r.lean_x), 0.5)])
    reactions = np.linalg.solve(rows.T, np.hstack([push, np.cross([0.05, 0.04, 0.02], push)]).T)
    assert_array_equal(r.locked, (reactions > 0).all(axis=0))
    assert 0.5 < r.locked.mean() < 0.99
    assert (r.seats >= r.locked).all()


def test_peg_needs_whitneys_force(tippe):
    r = tippe.example("peg-in-hole", "--samples", 64)
    needed = r.mu * r.k_turn * r.tilt**2 / (4 * r.R * r.c)
    wedging = r.tilt / (4 * r.mu)  # the rim presses on the peg's side, which leans by tilt / 2
    assert_allclose([r.push, r.pull], [needed * (1 + wedging), needed * (1 - wedging)], rtol=0.015)
    excess = needed * (1 + wedging) / r.capacity - 1
    assert_array_equal(r.jams[abs(excess) > 0.015], excess[abs(excess) > 0.015] > 0)
    assert 0.05 < r.jams.mean() < 0.5


def test_block_rocks_as_housner_says(tippe):
    r = tippe.example("rocking-block", "--samples", 8)
    alpha = r.slenderness
    energy = (np.cos(alpha - r.tilt) - np.cos(alpha)) * (1 - 1.5 * np.sin(alpha) ** 2) ** 2
    assert_allclose(r.rebound, alpha - np.arccos(np.cos(alpha) + energy), rtol=1e-6)

    def fall(slenderness, tilt):
        def slowness(u):  # with the angle at tilt - u^2, so that the integrand stays finite
            drop = 2 * np.sin(slenderness - tilt + u * u / 2) * np.sin(u * u / 2)
            return 2 * u / np.sqrt(1.5 * G / r.R * drop)

        return integrate.quad(slowness, 0, np.sqrt(tilt))[0]

    assert_allclose(r.first_landing, np.vectorize(fall)(alpha, r.tilt), atol=1e-6)


def test_rod_passes_through_painleves_paradox(tippe):
    r = tippe.example("painleve-rod")
    paradox = r.B < 0
    assert paradox.sum() >= 10 and r.mu[paradox].min() > 4 / 3
    assert_allclose(r.first_force[~paradox], G / r.B[~paradox], rtol=1e-6)
    assert_array_equal(r.first_impulse > 0, paradox)
    # The tip sticks, and the angular momentum about it stays.
    spin = 0.75 * r.v * np.sin(r.a) / r.l
    assert_allclose(r.first_spin[paradox], spin[paradox], rtol=1e-6)
    assert_allclose(r.sticks[paradox], 0, atol=1e-9)
    assert (r.sink < 1e-9).all()
    assert (r.most_energy <= r.start_energy * (1 + 1e-9)).all()


def after_two_bounces(e, mu):
    """x, y and spin at 0.6 s of the ball that slides through instantaneous impacts."""
    fall, radius = np.sqrt(2 * G * 0.2), 0.03
    first, second = fall / G, fall / G * (1 + 2 * e)
    kicks = mu * (1 + e) * fall * np.array([np.ones_like(e), e])
    x = 2 * 0.6 - kicks[0] * (0.6 - first) - kicks[1] * (0.6 - second)
    y = radius + e**2 * fall * (0.6 - second) - G / 2 * (0.6 - second) ** 2
    return np.array([x, y, 50 - 2.5 * kicks.sum(axis=0) / radius])


def test_rigid_and_compliant_contact_agree_in_the_limit(tippe):
    text = (tippe.root / "data" / "studies" / "rigid-or-compliant.yaml").read_text()
    swapped = text.replace("\nanalysis:", "\n#").replace("# analysis:", "analysis:")
    rigid, compliant = (tippe.run(study, "--samples", 16) for study in (text, swapped))
    assert np.isnan(compliant.residual).all() and (rigid.residual <= 1e-8).all()
    assert_array_equal(rigid.e, compliant.e)
    for r in (rigid, compliant):
        error = (np.array([r.x, r.y, r.spin]) - after_two_bounces(r.e, r.mu)) / [[1], [0.2], [50]]
        worst = abs(error).reshape(3, 3, -1).max(axis=(0, 2))
        assert (worst < 0.02 / np.array([1, 10, 100])).all()


def test_rigid_top_keeps_jelletts_integral(tippe):
    r = tippe.example("tippe-top-rigid", "--samples", 16)
    before_stem = ~(r.time >= r.on_stem[:, None])
    assert abs(r.jellett / r.jellett[:, :1] - 1)[before_stem].max() < 1e-5
    inertia_zz = 8e-7 * np.sin(r.lean) ** 2 + 7e-7 * np.cos(r.lean) ** 2
    assert_allclose(r.jellett[:, 0], r.spin * (r.R * inertia_zz - r.a * 7e-7 * np.cos(r.lean)), rtol=1e-9)
    assert r.inverted.any() and not r.inverted[r.spin < 70].any()


def test_the_top_inverts_alike_in_three_analyses(tippe):
    text = (tippe.root / "data" / "studies" / "tippe-top-rigid.yaml").read_text()
    text = re.sub(r"(?m)^  spin: \{.*", "  spin: {values: [200, 220]}", text).replace("duration: 4 s", "duration: 2 s")
    found = [
        tippe.run(re.sub(r"(?m)^analysis:.*", line, text), "--samples", 1, "--set", "mu=0.3")
        for line in re.findall(r"analysis: \{.*", text)
    ]
    assert len(found) == 3
    for r in found:
        assert r.inverted.all()
        assert_allclose([r.level, r.on_stem], [found[0].level, found[0].on_stem], rtol=0.02)


def test_woodpecker_pecks_down_its_pole_unless_friction_fails_it(tippe):
    text = (tippe.root / "data" / "studies" / "woodpecker.yaml").read_text()
    text = re.sub(r"(?m)^  mu: \{.*", "  mu: {values: [0.15, 0.3]}", text)
    r = tippe.run(text, "--samples", 1, "--set", "play=0.6 mm", "--set", "k=5.6e-3")
    assert r.keeps_pecking.tolist() == [0, 1]
    assert r.descent[0] > 10 and r.descent[1] < 0.5


def test_woodpecker_has_the_period_of_compliant_contact(tippe):
    """It is near the 0.1308 s of Glocker's model, whose sleeve cannot move sideways, under Newton's law of impact."""
    text = (tippe.root / "data" / "studies" / "woodpecker.yaml").read_text()
    text = text[: text.index("analysis:")].replace("friction: mu}", "friction: mu, restitution: 0.02}")
    text += "outputs:\n" + "".join(f"  t{n}: {{value: t, when: bird.angle < -0.3, nth: {n}}}\n" for n in (3, 4))
    rigid = text + "analysis: {type: rigid, duration: 0.6 s}"
    compliant = text.replace("friction: mu,", "friction: mu, stiffness: 1e11, slip_velocity: 1e-5,")
    compliant += "analysis: {type: penalty, duration: 0.6 s, tolerance: 1e-6}"
    nominal = ("--samples", 1, "--set", "play=0.6 mm", "--set", "k=5.6e-3", "--set", "mu=0.3")
    periods = [r.t4 - r.t3 for r in (tippe.run(study, *nominal) for study in (rigid, compliant))]
    assert_allclose(*periods, rtol=0.005, equal_nan=False)
    assert_allclose(periods[0], 0.1308, rtol=0.1)


def test_a_slow_top_sticks_and_stays_upright_in_both_analyses(tippe):
    found = []
    for name in ("tippe-top-rigid", "tippe-top"):
        text = (tippe.root / "data" / "studies" / f"{name}.yaml").read_text()
        text = text.replace("duration: 4 s", "duration: 1.2 s")
        text = re.sub(r"(?m)^  spin: \{.*", "  spin: {values: [90, 130, 170]}", text)
        found.append(tippe.run(text, "--samples", 1, "--set", "mu=0.3"))
        assert found[-1].greatest_tilt[0] < 0.13
    assert_allclose(found[0].level[1:], found[1].level[1:], rtol=0.02, equal_nan=False)


def test_a_fast_top_inverts_unless_friction_makes_it_roll_first_in_both_analyses(tippe):
    found = []
    for name in ("tippe-top-rigid", "tippe-top"):
        text = (tippe.root / "data" / "studies" / f"{name}.yaml").read_text()
        text = re.sub(r"(?m)^  mu: \{.*", "  mu: {values: [0.25, 0.33, 0.45]}", text)
        found.append(tippe.run(text.replace("duration: 4 s", "duration: 2 s"), "--samples", 1, "--set", "spin=215"))
        assert found[-1].inverted.tolist() == [1, 1, 0]
    assert_allclose(found[0].on_stem, found[1].on_stem, rtol=0.01)
    assert_allclose(found[0].greatest_tilt[2], found[1].greatest_tilt[2], rtol=0.01)


def test_die_is_fair_unless_loaded(tippe):
    r = tippe.example("die", "--samples", 300)
    assert (r.time_to_rest < 3).all()
    assert_allclose(np.abs([r.up_x, r.up_y, r.up_z]).max(axis=0), 1, atol=1e-3)
    assert_allclose(r.height, r.side / 2, atol=3e-4)
    fair = r.bias == 0
    assert stats.chisquare(np.bincount(r.face[fair].astype(int), minlength=7)[1:]).pvalue > 1e-3
    assert stats.binomtest(int(r.six[~fair].sum()), 300, 1 / 6, alternative="greater").pvalue < 1e-3


def test_stack_stands_while_each_level_is_over_its_support(tippe):
    r = tippe.example("box-stack", "--samples", 64)
    zero = np.zeros_like(r.x1)
    centres = np.array([[zero, r.x1, r.x2, r.x3], [zero, r.y1, r.y2, r.y3]])
    # A support is where two faces overlap; the floor's is the whole base.
    loads = [(centres[:, k:].mean(axis=1), centres[:, below]) for k in range(4) for below in {k, max(k - 1, 0)}]
    margin = r.side / 2 - np.max([abs(load - face) for load, face in loads], axis=(0, 1))
    clear = abs(margin) > 1e-5
    assert_array_equal(r.stands[clear], margin[clear] > 0)
    stands = margin > 1e-5
    assert 0.5 < stands.mean() < 0.95
    assert_allclose(r.floor_load[stands], 4 * r.m * G, rtol=1e-6)
    assert_allclose(r.sink[stands], 0, atol=1e-9)
