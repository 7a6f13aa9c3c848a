"""`check`, `example`, and the first example studies against theory."""

import re

import numpy as np
from numpy.testing import assert_allclose
from scenes import CONTACT_MODULUS


def test_every_example_is_built_in_as_written_and_checks_without_a_warning(tippe):
    listing = tippe.call("example").stdout
    for path in (tippe.root / "data" / "studies").glob("*.yaml"):
        assert path.stem in listing
        assert tippe.call("example", path.stem).stdout == path.read_text(encoding="utf-8")
        assert tippe.call("check", path).stderr == ""
    assert "ball-on-plate" in tippe.call("example", "ball-on-plat", exits=2).stderr
    assert not list(tippe.folder.iterdir())


def test_check_shows_the_rows_hertz_stiffness_and_the_size(tippe):
    study = tippe.root / "data" / "studies" / "ball-on-plate.yaml"
    text = tippe.call("check", study, "--set", "R=10 mm").stdout
    numbers = [float(word) for word in re.findall(r"\d\.\d+e\+\d+", text)]
    assert "16384" in text and np.isclose(numbers, 4 / 3 * CONTACT_MODULUS * 0.1, rtol=1e-6).any()
    tippe.run(study, "--set", "R=10 mm")
    foreseen = float(re.search(r"about ([\d.]+) MB", text)[1]) * 1e6
    assert_allclose((tippe.folder / "out.h5").stat().st_size, foreseen, rtol=0.1)


def test_ball_on_plate_is_hertzs_impact(tippe):
    assert_allclose(tippe.example("ball-on-plate", "--samples", 64).ratio, 0.9, rtol=1e-6)
    r = tippe.example("ball-on-plate", "--samples", 64, "--set", "e=1")
    stiffness = 4 / 3 * CONTACT_MODULUS * np.sqrt(r.R)
    depth = (5 * r.m * r.v0**2 / (4 * stiffness)) ** 0.4
    assert_allclose(r.indentation, depth, rtol=1e-7)
    assert_allclose(r.peak_force, stiffness * depth**1.5, rtol=1e-7)
    assert_allclose(r.peak_pressure, 1.5 * r.peak_force / (np.pi * r.R * depth), rtol=1e-7)
    assert_allclose(r.contact_time, 2.9432751843 * depth / r.v0, rtol=1e-7)


def test_bouncing_ball_falls_freely_and_loses_its_share(tippe):
    r = tippe.example("bouncing-ball")
    assert_allclose(r.landing, np.sqrt(2 * r.h / 9.81), rtol=1e-8)
    assert_allclose(r.height[:, :25], r.h[:, None] - 9.81 / 2 * r.time[:25] ** 2, rtol=1e-10)
    assert_allclose(r.second_height, r.e**2 * r.h, rtol=1e-3)
    assert np.isnan(r.height[r.time > r.end[:, None]]).all()


def test_cradle_keeps_its_momentum_and_parted_balls_collide_in_pairs(tippe):
    r = tippe.example("cradle")
    assert_allclose(sum(getattr(r, f"share{i}") for i in range(5)), 1, rtol=1e-12)
    parted = r.gap == r.gap.max()
    assert_allclose(r.share4[parted], ((1 + r.e[parted]) / 2) ** 4, rtol=1e-6)


def test_measured_pins_runs_each_line_of_its_table_at_each_load(tippe):
    pin, hole = np.loadtxt(tippe.root / "data/studies/measured-pins.csv", delimiter=",", skiprows=1).T * 1e-3
    assert_allclose(tippe.example("measured-pins").play, np.r_[hole - pin + 1e-6, hole - pin + 4e-6], rtol=1e-12)
