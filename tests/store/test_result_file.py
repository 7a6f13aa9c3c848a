"""The result file as other programs see it, and the files that Tippe refuses."""

import json
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray
from runs import SOME_FAILED, STUDY

FORMAT_1 = Path(__file__).with_name("format-1.h5")
READERS = [["summary"], ["status"], ["merge"], ["replay", "--sample", 0]]


@pytest.fixture
def result(tippe):
    tippe.run(STUDY, "--samples", 50, "--set", "radius=9.4 mm", exits=SOME_FAILED)
    return tippe.folder / "out.h5"


def test_h5py_finds_the_documented_layout(result):
    with h5py.File(result, "r") as file:
        roles = {name: item.attrs.get("role") for name, item in file["/"].items()}
        assert [name for name in roles if roles[name] == "parameter"] == ["mu", "heading", "speed", "m", "J"]
        assert [name for name in roles if roles[name] == "output"] == ["touch", "peak_force", "last_x"]
        assert (roles["radius"], file["radius"][()]) == ("constant", pytest.approx(9.4e-3))
        assert (roles["disc_x"], file["disc_x"].shape) == ("series", (100, 101))
        assert [file[name].attrs["units"] for name in ("m", "peak_force", "time")] == ["kg", "N", "s"]
        assert all(len(axis) == 1 for name in roles.keys() - {"sample", "time"} for axis in file[name].dims)
        assert file.attrs["format_version"] == 1 and file.attrs["seed"] == 7
        assert file.attrs["study"].startswith(STUDY.read_text()) and "--set radius=9.4 mm" in file.attrs["study"]
        assert all(file.attrs[name] for name in ("tippe_version", "isa", "blas_core"))

        failed, status = file["m"][:] <= 0, file["status"]
        assert failed.any() and status.dtype == np.int8 and (status[:] == failed).all()
        assert status.attrs["flag_meanings"].split()[:2] == ["ok", "invalid_parameters"]
        assert (np.isnan(file["peak_force"]) == failed).all()
        assert "mass" in file["tippe_reason"].attrs["texts"][file["tippe_reason"][:][failed][0]]


def test_hdf5_finds_each_scale_attached_from_both_ends(result):
    with h5py.File(result, "r+") as file:
        for scale, axis in (("sample", 0), ("time", 1)):
            users = [name for name, item in file["/"].items() if name not in ("sample", "time") and item.ndim > axis]
            assert [file[user].name for user, _ in file[scale].attrs["REFERENCE_LIST"]] == [f"/{u}" for u in users]
            assert all(h5py.h5ds.is_attached(file[name].id, file[scale].id, axis) for name in users)
        file["disc_x"].dims[0].detach_scale(file["sample"])
        assert not h5py.h5ds.is_attached(file["disc_x"].id, file["sample"].id, 0)


@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
def test_xarray_opens_it(tippe, result, engine):
    with xarray.open_dataset(result, engine=engine) as data:
        assert data.disc_x.dims == ("sample", "time") and data.peak_force.dims == ("sample",)
        assert data.time.values == pytest.approx(np.linspace(0, 2e-3, 101))
        assert data.touch.dtype == np.float64 and list(data.sample) == list(range(100))
        np.testing.assert_array_equal(data.peak_force, tippe.read().peak_force)


def test_ncdump_prints_it(result):
    text = subprocess.run(["ncdump", result], capture_output=True, text=True, check=True).stdout
    assert "double disc_x(sample, time)" in text and "byte status(sample)" in text and "phony" not in text


def test_the_same_run_gives_the_same_file(tippe, result):
    before = result.read_bytes()
    tippe.run(STUDY, "--samples", 50, "--set", "radius=9.4 mm", "--threads", 3, exits=SOME_FAILED)
    assert result.read_bytes() == before


def test_a_format_1_file_is_always_read(tippe):
    """Never write this file again. It holds a ball that falls from rest for 0.1 s; one of its masses is negative."""
    shutil.copy(FORMAT_1, tippe.folder / "old.h5")
    summary = json.loads(tippe.call("summary", "old.h5", "--json", exits=(0, SOME_FAILED)).stdout)
    assert (summary["rows"], summary["failed"]) == (8, 4)
    assert summary["groups"][1]["at"] == {"m": 2}
    assert summary["groups"][1]["outputs"]["speed"]["mean"] == pytest.approx(0.981)
    assert "8 of 8 rows done" in tippe.call("status", "old.h5").stdout
    tippe.call("replay", "old.h5", "--sample", 5, "-o", "one.h5", exits=(0, SOME_FAILED))
    assert tippe.read("one.h5").height == pytest.approx(tippe.read("old.h5").start[5] - 9.81 * 0.1**2 / 2)


def truncate(path):
    path.write_bytes(path.read_bytes()[:-100])


def make_foreign(path):
    with h5py.File(path, "w") as file:
        file["x"] = [1.0]


def make_newer(path):
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 2


def drop_status(path):
    with h5py.File(path, "r+") as file:
        del file["status"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (truncate, "truncated"),
        (lambda path: path.write_bytes(b""), "empty"),
        (lambda path: path.write_text("sample,force\n0,1\n"), "not an HDF5 file"),
        (make_foreign, "not one that Tippe wrote"),
        (make_newer, "format 2, which is newer"),
        (drop_status, "'status' is missing"),
    ],
)
def test_a_bad_file_is_refused_by_name(tippe, result, spoil, cause):
    spoil(result)
    for reader in READERS:
        said = tippe.call(*reader, "out.h5", exits=2).stderr
        assert "'out.h5'" in said and cause in said and said.count("\n") == 1


def test_wide_rows_reach_their_columns_over_many_pages(tippe):
    """A page holds 512 of these rows, and a write two pages. The second shard's rows are missing."""
    outputs = {f"o{i}": f"a + {i}" for i in range(600)}
    study = tippe.study(
        {"tippe": 1, "parameters": {"a": {"distribution": "normal", "mean": 0, "sd": 1}}, "outputs": outputs}
    )
    for shard in (0, 2):
        tippe.call("run", study, "-o", "out.h5", "--samples", 2700, "--shard", f"{shard}/3")
    tippe.call("merge", "out.h5", "--partial", "--quiet", exits=(0, 3))
    rows = tippe.read()
    assert np.array_equal(rows.sample, np.arange(2700))
    assert np.array_equal(np.isnan(rows.a), rows.sample // 900 == 1)
    for i in (0, 299, 599):
        assert np.array_equal(getattr(rows, f"o{i}"), rows.a + i, equal_nan=True)
