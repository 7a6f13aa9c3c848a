"""Seeded scenes that nothing was tuned for: every row must end well, and obey what any motion obeys."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigid.random_scenes import thrown_into_a_tub, tub
from rigid.rigid_scenes import G, ball, model, study, touch

OUTPUTS = {
    "start": {"initial": "energy.total"},
    "most": {"max": "energy.total"},
    "deepest": {"max": "max(among.depth, walls.depth)"},
}


@pytest.mark.parametrize(
    ("seed", "dimensions", "count", "rows", "scheme", "options"),
    [
        (0, 2, 6, 32, "stewart-trinkle", {}),
        (3, 2, 25, 2, "stewart-trinkle", {"chained": True}),
        (6, 2, 6, 32, "moreau", {"chained": True, "moving": True, "restitution": 0.3}),  # chains wedge in the tub
        (5, 3, 4, 16, "stewart-trinkle", {"moving": True}),
        (7, 3, 3, 8, "stewart-trinkle", {"turned": 2}),
        (8, 3, 6, 2, "moreau", {"turned": 4, "restitution": 0.3}),  # a crowd
        (24, 3, 14, 2, "moreau", {"chained": True, "restitution": 0.3}),  # bodies touch beside their hinges
        (1, 3, 4, 4, "stewart-trinkle", {"parts": True}),
        (2, 3, 12, 1, "moreau", {"parts": True, "restitution": 0.3}),
    ],
)
def test_thrown_bodies_neither_jam_nor_fly_apart(tippe, seed, dimensions, count, rows, scheme, options):
    scene, given = thrown_into_a_tub(seed, dimensions, count, **options)
    r = tippe.run(study(scene, OUTPUTS, given, rows, step=2e-3, duration=0.6, scheme=scheme))
    assert (r.residual <= 1e-8).all()
    assert (r.most < r.start * (1.001 if "moving" in options else 1 + 1e-6)).all()
    assert r.deepest.max() < (0.01 if scheme == "moreau" else 2e-3)  # Moreau's is a step's travel


def test_a_pyramid_wide_enough_for_blas_rests_on_its_floor(tippe):
    side, rise = 6, 0.1 * np.sqrt(0.5)
    places = [(i + k / 2, j + k / 2, k) for k in range(side) for i in range(side - k) for j in range(side - k)]
    bodies = {
        f"b{n}": ball([0.05 + 0.1 * i, 0.05 + 0.1 * j, 0.05 + rise * k], 0.05) for n, (i, j, k) in enumerate(places)
    }
    contacts = {"among": touch("b*", "b*", 0.3), "walls": touch("b*", "tub", 0.3)}
    scene = model(3, bodies | {"tub": tub(3, 0.1 * side)}, contacts)
    r = tippe.run(study(scene, {"load": "walls.fz", "moving": "energy.kinetic"}, step=1e-3, duration=3e-3))
    assert_allclose(r.load, len(places) * G, rtol=1e-7)
    assert r.moving[0] < 1e-15


def test_a_packed_pile_of_balls_presses_together(tippe):
    """It has far more contacts than freedoms, and many of them are on the verge of slipping."""
    balls = Path(__file__).resolve().parents[2] / "bench/rigid/balls.yaml"
    tippe.call("run", balls, "--set", "balls=124", "--set", "lasting=160 ms", "-o", "out.h5", "--force")
    r = tippe.read()
    assert r.residual[0] <= 1e-8
    assert r.deepest[0] < 1e-5
