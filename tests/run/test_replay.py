"""A row, from the result file alone."""

import h5py
import numpy as np
import pytest
import xarray
from runs import SOME_FAILED, STUDY


def test_a_replay_has_the_stored_bits_and_every_step(tippe):
    study = tippe.study(STUDY.read_text())
    stored = tippe.run(study, "--seed", 11, "--samples", 40, "--set", "radius=9.4 mm", exits=SOME_FAILED)
    study.unlink()
    for sample in np.flatnonzero(stored.status == 0)[[0, 33, -1]]:
        assert "bit for bit" in tippe.call("replay", "out.h5", "--sample", sample).stderr
        with xarray.open_dataset(tippe.folder / f"out-{sample}.h5") as one:
            for name in ("mu", "m", "touch", "peak_force", "last_x", "steps"):
                assert one[name].values.tobytes() == getattr(stored, name)[sample].tobytes()
            assert len(one.time) == stored.steps[sample] + 1
            assert one.time[0] == 0 and one.time[-1] == pytest.approx(2e-3) and (np.diff(one.time) >= 0).all()
            assert one["disc.x"][-1] == pytest.approx(stored.last_x[sample], rel=1e-12)
            assert one["hit.gap"].values == pytest.approx(0.6e-3 - np.hypot(one["disc.x"], one["disc.y"]).values)
            assert {"disc.spin", "hit.friction", "energy.total"} <= set(one)


def test_a_failed_row_is_explained(tippe):
    stored = tippe.run(STUDY, exits=SOME_FAILED)
    sample = np.flatnonzero(stored.m < 0)[0]
    said = tippe.call("replay", "out.h5", "--sample", sample, "-o", "one.h5", exits=SOME_FAILED).stdout
    assert "invalid_parameters" in said and "mass" in said and f"{stored.m[sample]:.10g}" in said
    assert tippe.read("one.h5").status == 1


def test_a_row_that_ran_out_of_steps_shows_the_steps_that_it_took(tippe):
    stored = tippe.run(STUDY.read_text().replace("tolerance: 1e-5", "max_steps: 10"), exits=SOME_FAILED)
    sample = np.flatnonzero(stored.status == 2)[0]
    assert "max_steps" in tippe.call("replay", "out.h5", "--sample", sample, "-o", "one.h5", exits=SOME_FAILED).stdout
    assert len(tippe.read("one.h5").time) == stored.steps[sample] + 1


def test_a_stored_value_that_differs_is_named(tippe):
    sample = np.flatnonzero(tippe.run(STUDY, exits=SOME_FAILED).status == 0)[0]
    with h5py.File(tippe.folder / "out.h5", "r+") as file:
        file["last_x"][sample] = np.nextafter(file["last_x"][sample], 1)
    assert "'last_x' differs" in tippe.call("replay", "out.h5", "--sample", sample, exits=SOME_FAILED).stderr


def test_a_study_without_a_model_replays(tippe):
    tippe.run("tippe: 1\nparameters: {x: {values: [2, 3]}}\noutputs: {y: x^2}")
    tippe.call("replay", "out.h5", "--sample", 1, "-o", "one.h5")
    assert tippe.read("one.h5").y == 9


def test_bad_requests_write_nothing(tippe):
    tippe.run(STUDY, exits=SOME_FAILED)
    assert "0 to 599" in tippe.call("replay", "out.h5", "--sample", 600, exits=2).stderr
    assert "--sample" in tippe.call("replay", "out.h5", exits=2).stderr
    assert "input" in tippe.call("replay", "out.h5", "--sample", 0, "-o", "out.h5", "--force", exits=2).stderr
    assert [path.name for path in tippe.folder.iterdir()] == ["out.h5"]
