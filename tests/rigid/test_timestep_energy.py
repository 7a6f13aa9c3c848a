"""What Moreau's step does to the energy of elastic impacts, and what the user is told of Newton's law with friction."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigid.random_scenes import thrown_into_a_tub
from rigid.rigid_scenes import G, ball, box, crowded, floor, model, study, touch, uniform

ENERGY = {"start": {"initial": "energy.total"}, "most": {"max": "energy.total"}, "least": {"min": "energy.total"}}


def elastic_errors(tippe, seed, dimensions, count, step):
    scene, given = thrown_into_a_tub(seed, dimensions, count, restitution=1)
    r = tippe.run(study(scene, ENERGY, given | {"mu": 0}, 32, step=step, duration=1, scheme="moreau"))
    return np.maximum(r.most - r.start, r.start - r.least) / r.start


@pytest.mark.parametrize(("seed", "count", "step"), [(0, 6, 2e-3), (1, 6, 4e-3), (7, 24, 1e-3)])
def test_elastic_bodies_in_a_plane_keep_their_energy_at_a_long_step(tippe, seed, count, step):
    assert elastic_errors(tippe, seed, 2, count, step).max() < 1e-6


def test_in_space_their_error_vanishes_with_the_step(tippe):
    coarse, fine = (elastic_errors(tippe, 3, 3, 4, step) for step in (2e-3, 2.5e-4))
    assert coarse.max() < 0.01
    assert fine.mean() < coarse.mean() / 8


def test_a_tumbling_brick_bounces_without_changing_its_energy(tippe):
    brick = box([0, 0, 0.3], [0.05, 0.1, 0.2], spin=["w", 9, -7], velocity=[0, 0, -1])
    scene = model(3, {"b": brick, "f": floor(3)}, {"c": touch("b", "f", restitution=1)}, gravity=0)
    outputs = ENERGY | {"blow": {"integral": "c.force"}}
    r = tippe.run(study(scene, outputs, {"w": uniform(0, 10)}, 32, step=2e-3, duration=0.4, scheme="moreau"))
    assert (r.blow > 0.1).all()
    assert np.median((r.most - r.least) / r.start) < 1e-9  # all but impacts in two steps running


def test_a_lasting_contact_on_a_curve_neither_sinks_nor_gains(tippe):
    ring = {"fixed": True, "shapes": {"wall": {"type": "ring", "radius": 0.5}}}
    scene = model(
        2, {"b": ball([0.4 * np.sin(1), -0.4 * np.cos(1)]), "r": ring}, {"c": touch("b", "r", restitution="e")}
    )
    outputs = ENERGY | {"early": {"max": "c.depth", "to": 2}, "late": {"max": "c.depth", "from": 48}}
    r = tippe.run(study(scene, outputs, {"e": {"values": [0, 0.5, 0.9, 1]}}, step=2e-3, duration=50, scheme="moreau"))
    assert (r.late < 1.01 * r.early).all()
    assert (r.most - r.start < 1e-3).all()
    assert_allclose([r.most[3], r.least[3]], r.start[3], rtol=1e-8)


@pytest.mark.parametrize("crowd", [False, True], ids=["small", "crowded"])
def test_an_elastic_top_stays_on_its_tip(tippe, crowd):
    top = {"mass": 1, "inertia": [0.002, 0.0022, 0.003], "shapes": {"tip": {"type": "point", "at": [0, 0, -0.05]}}}
    top |= {"position": [0, 0, "0.05 * cos(1)"], "orientation": {"axis": [1, 0, 0], "angle": 1}}
    top["spin"] = [0, "-200 * sin(1)", "200 * cos(1)"]
    scene = model(3, {"b": top, "f": floor(3)}, {"c": touch("b", "f", "mu", restitution=1)})
    outputs = {"off": {"max": "abs(c.gap)"}, "load": {"min": "c.force", "from": 1}}
    whole = study(scene, outputs, {"mu": {"values": [0, 0.5]}}, step=1e-3, duration=10, scheme="moreau")
    r = tippe.run(crowded(whole, "b") if crowd else whole)
    assert (r.off < 1e-5).all()
    assert (r.load > 0.5 * G).all()


def corner_impact(restitution, friction=5):
    """A square meets the floor with a corner, at the angle and sliding speed at which sticking gains most."""
    reach, coupling = 0.1 * np.sqrt(0.5), 0.6
    square = box([0, 0.05], [0.1, 0.1], velocity=["side", -1])
    square["shapes"] = {"corner": {"type": "point", "at": [reach * np.sqrt(0.5), -0.05]}}
    scene = model(2, {"b": square, "f": floor(2)}, {"c": touch("b", "f", friction, restitution=restitution)}, gravity=0)
    outputs = {"before": {"initial": "energy.total"}, "after": "energy.total"}
    given = {"side": -coupling, "lively": uniform(0.5, 0.9), "dull": uniform(0.1, 0.6)}
    return study(scene, outputs, given, 20, step=1e-6, duration=1e-6, scheme="moreau")


def test_newtons_law_with_friction_gains_what_theory_says(tippe):
    """The energy is u' G^-1 u / 2, with G = [[2.5, 1.5], [1.5, 2.5]] / m, and u goes from (-1, -0.6) to (e, 0)."""
    r = tippe.run(corner_impact("lively"))
    assert_allclose(r.after - r.before, (r.lively**2 / 0.64 - 1) / 5, atol=1e-5)
    assert (r.after > r.before).any()


@pytest.mark.parametrize(
    ("restitution", "friction", "warns"),
    [(0.9, 0.3, True), ("lively", 0.3, True), ("dull", 0.3, False), (0.7, 0.3, False), (1, 0, False)],
)
def test_a_study_in_which_that_can_happen_gets_a_warning(tippe, restitution, friction, warns):
    done = tippe.call("check", tippe.study(corner_impact(restitution, friction)))
    assert ("can add energy" in done.stdout + done.stderr) == warns


def test_a_ball_gets_no_warning(tippe):
    scene = model(2, {"b": ball([0, 1]), "f": floor(2)}, {"c": touch("b", "f", 0.5, restitution=1)})
    done = tippe.call("check", tippe.study(study(scene, ENERGY, step=1e-3, duration=1, scheme="moreau")))
    assert "can add energy" not in done.stdout + done.stderr
