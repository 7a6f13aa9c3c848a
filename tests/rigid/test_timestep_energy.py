"""What Moreau's step does to the energy of impacts."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigid.random_scenes import thrown_into_a_tub
from rigid.rigid_scenes import G, ball, box, crowded, floor, model, small_and_crowded, study, touch, uniform

ENERGY = {"start": {"initial": "energy.total"}, "most": {"max": "energy.total"}, "least": {"min": "energy.total"}}


def elastic_errors(tippe, seed, dimensions, count, step):
    scene, given = thrown_into_a_tub(seed, dimensions, count, restitution=1)
    r = tippe.run(study(scene, ENERGY, given | {"mu": 0}, 32, step=step, duration=1, scheme="moreau"))
    return np.maximum(r.most - r.start, r.start - r.least) / r.start


@pytest.mark.parametrize(
    ("seed", "dimensions", "count", "step"), [(0, 2, 6, 2e-3), (1, 2, 6, 4e-3), (7, 2, 24, 1e-3), (3, 3, 4, 2e-3)]
)
def test_elastic_bodies_keep_their_energy_at_a_long_step(tippe, seed, dimensions, count, step):
    assert elastic_errors(tippe, seed, dimensions, count, step).max() < 1e-6


def test_a_tumbling_brick_bounces_without_changing_its_energy(tippe):
    brick = box([0, 0, 0.3], [0.05, 0.1, 0.2], spin=["w", 9, -7], velocity=[0, 0, -1])
    scene = model(3, {"b": brick, "f": floor(3)}, {"c": touch("b", "f", restitution=1)}, gravity=0)
    outputs = ENERGY | {"blow": {"integral": "c.force"}}
    r = tippe.run(study(scene, outputs, {"w": uniform(0, 10)}, 32, step=2e-3, duration=0.4, scheme="moreau"))
    assert (r.blow > 0.1).all()
    assert ((r.most - r.least) / r.start < 1e-8).all()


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


@small_and_crowded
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


def slanted_rods(tippe, outputs, **fixed):
    """One step, in which a rod of length 2 strikes the floor with its foot."""
    given = {"lean": uniform(-1.4, 1.4), "u": uniform(-3, 3), "w": uniform(-0.9, 0.9)}
    given |= {"e": uniform(0, 1), "mu": uniform(0, 2), "J": uniform(0.02, 0.4)} | fixed
    rod = {"mass": 1, "inertia": "J", "position": [0, "cos(lean)"], "angle": "lean", "velocity": ["u", -1], "spin": "w"}
    rod["shapes"] = {"foot": {"type": "point", "at": [0, -1]}}
    scene = model(2, {"b": rod, "f": floor(2)}, {"c": touch("b", "f", "mu", restitution="e")}, gravity=0)
    outputs = outputs | {"vx": "b.vx", "vy": "b.vy", "spin": "b.spin"}
    return tippe.run(study(scene, outputs, given, 2000, step=1e-7, duration=1e-7, scheme="moreau"))


def test_an_impact_with_friction_loses_most_of_carnots_share(tippe):
    r = slanted_rods(tippe, {"before": {"initial": "energy.total"}, "after": "energy.total"})
    lost_speeds = ((r.vx - r.u) ** 2 + (r.vy + 1) ** 2 + r.J * (r.spin - r.w) ** 2) / 2
    assert (r.before - r.after >= 0.87 * (1 - r.e) / (1 + r.e) * lost_speeds - 1e-5).all()
    assert_allclose(r.vy + r.spin * np.sin(r.lean), r.e * (1 - r.w * np.sin(r.lean)), atol=1e-5)


def test_a_central_impact_follows_newton_and_coulomb(tippe):
    r = slanted_rods(tippe, {}, lean=0)
    sticking = -(r.u + r.w) / (1 + 1 / r.J)
    assert_allclose([r.vy, r.vx - r.u], [r.e, np.clip(sticking, -r.mu * (1 + r.e), r.mu * (1 + r.e))], atol=1e-5)


def test_a_distant_impact_changes_nothing(tippe):
    """The rod would gain energy under Newton's law, and the ball loses more."""
    rod = {"mass": 1, "inertia": 0.05, "position": [0, 0.8], "velocity": [-1, -1]}
    bodies = {"b": rod | {"shapes": {"foot": {"type": "point", "at": [0.6, -0.8]}}}, "f": floor(2)}
    bodies["a"] = ball([5, 0.1], mass=100, velocity=[3, "-fall"])
    scene = model(2, bodies, {"c": touch(["a", "b"], "f", 2, restitution=0.9)}, gravity=0)
    outputs = {"own": "(b.vx^2 + b.vy^2 + 0.05 * b.spin^2) / 2", "rolls": "a.vx + 0.1 * a.spin"}
    r = tippe.run(study(scene, outputs, {"fall": {"values": [-1, 2]}}, step=1e-7, duration=1e-7, scheme="moreau"))
    assert r.own[0] < 1
    assert_allclose([r.own[1], r.rolls[1]], [r.own[0], 0], atol=1e-5)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_dropped_boxes_never_gain(tippe, dimensions):
    pad = [0] * (dimensions - 2)
    spin = ["w", "2 * u", 1] if pad else "w"
    body = box([0, *pad, 0.3], [0.3, 0.04, 0.1][:dimensions], velocity=["u", *pad, 0], spin=spin)
    scene = model(dimensions, {"b": body, "f": floor(dimensions)}, {"c": touch("b", "f", "mu", restitution="e")})
    given = {"u": uniform(-2, 2), "w": uniform(-9, 9), "mu": uniform(0.2, 1.5), "e": uniform(0.5, 1)}
    r = tippe.run(study(scene, ENERGY, given, 256, step=1e-3, duration=0.6, scheme="moreau"))
    assert (r.most < r.start * (1 + 1e-12)).all()


def energy_history(tippe, scene, given, step):
    series = {"every": step, "record": {"E": "energy.total"}}
    energy = tippe.run(study(scene, {"end": "t"}, given, 16, series, step=step, duration=0.6, scheme="moreau")).E
    return energy / energy[:, :1]


@pytest.mark.parametrize(("restitution", "chained"), [(0, False), (0, True), (0.5, False)])
def test_an_impact_pays_for_the_lift_out_of_its_overlap(tippe, restitution, chained):
    """What is left is of second order: 8 (g h)^2 for each kilogram at most."""
    energy = energy_history(tippe, *thrown_into_a_tub(4, 2, 4, restitution, chained), 2e-3)
    assert (energy - np.minimum.accumulate(energy, axis=1)).max() < 5e-4


@pytest.mark.parametrize("friction", [0, 1e-4])
def test_nearly_elastic_bodies_are_lifted_no_further_than_their_losses_pay_for(tippe, friction):
    scene, given = thrown_into_a_tub(0, 2, 6, restitution="1 - 10^power")
    given |= {"mu": friction, "power": uniform(-6, -3)}
    r = tippe.run(study(scene, ENERGY, given, 32, step=2e-3, duration=0.6, scheme="moreau"))
    assert (r.most < r.start * (1 + 1e-12)).all()


def test_elastic_chains_in_space_gain_nothing(tippe):
    scene, given = thrown_into_a_tub(4, 3, 4, restitution=1, chained=True)
    assert energy_history(tippe, scene, given | {"mu": 0}, 2e-3).max() < 1 + 1e-6


@pytest.mark.parametrize("restitution", [0, 0.9])
def test_a_pin_whirls_in_its_ring_at_the_longest_step_that_is_not_cut(tippe, restitution):
    ring = {"fixed": True, "shapes": {"wall": {"type": "ring", "radius": 0.0105}}}
    bodies = {"b": ball([0.0005, 0], 0.01, velocity=[0, "turn / 2"]), "r": ring}
    scene = model(2, bodies, {"c": touch("b", "r", restitution=restitution)}, gravity=0)
    given = {"turn": uniform(0.15, 0.6)}  # in a step, rad
    r = tippe.run(study(scene, ENERGY, given, 32, step=1e-3, duration="0.2 / turn", scheme="moreau"))
    assert_allclose([r.least, r.most], [r.start, r.start], rtol=2e-3)
