"""An output that would be the force of a rigid impact is undefined, and the others keep their values."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigid.rigid_scenes import SCHEMES, G, ball, crowded, floor, model, small_and_crowded, study, touch

pytestmark = pytest.mark.parametrize("scheme", SCHEMES)


@small_and_crowded
def test_a_landing_has_an_impulse_and_no_peak(tippe, scheme, crowd):
    scene = model(2, {"floor": floor(2), "b": ball([0, "0.1 + drop"])}, {"c": touch("b", "floor")})
    peaks = {"peak": {"max": "c.force"}, "rms": {"rms": "c.force"}, "squares": {"integral": "c.force^2"}}
    peaks["lift"] = {"max": f"b.ay + {G}"}
    kept = {"mean": {"mean": "c.force"}, "late": {"max": "c.force", "from": 0.3}, "end": {"final": "c.force"}}
    drops = {"drop": {"values": [0, *np.linspace(0.05, 0.051, 9).tolist()]}}
    outputs = peaks | kept | {"least": {"min": "c.force"}}
    whole = study(scene, outputs, drops, step=1e-3, duration=0.4, scheme=scheme)
    whole["outputs"]["twice"] = "2 * peak"
    r = tippe.run(crowded(whole, "b") if crowd else whole)
    assert not r.status.any()
    for name in [*peaks, "twice"]:
        assert np.isnan(getattr(r, name)).tolist() == [False] + [True] * 9, name
    assert_allclose([r.mean, r.late, r.end], G, rtol=1e-6)
    assert_allclose([r.peak[0], r.rms[0], r.least[0]], G, rtol=1e-6)
    assert not r.least[1:].any()
    text = " ".join(tippe.call("summary", "out.h5").stdout.split())
    assert all(words in text for words in ("such as 'peak' is undefined", "'impulse'", "'penalty'"))


def test_an_impact_without_a_collision_has_no_peak_either(tippe, scheme):
    """A rod slides on its tip, which Painleve's paradox stops at once if mu > 4/3 at this slope."""
    rod = {"mass": 1, "inertia": 1 / 3, "position": ["cos(1.1)", "sin(1.1)"], "angle": 1.1, "velocity": [-2, 0]}
    rod["shapes"] = {"tip": {"type": "point", "at": [-1, 0]}}
    scene = model(2, {"floor": floor(2), "b": rod}, {"c": touch("b", "floor", "mu")})
    outputs = {"peak": {"max": "c.force"}, "blow": {"max": "c.impulse"}}
    r = tippe.run(study(scene, outputs, {"mu": {"values": [0.2, 1, 1.5, 3]}}, step=1e-4, duration=0.01, scheme=scheme))
    assert (r.blow > 0.1).tolist() == np.isnan(r.peak).tolist() == [False, False, True, True]


DRIVEN = """
tippe: 1
parameters: {when: {values: [0.05, 0.0503, 0.0507, 1]}}
model:
  dimensions: 2
  bodies:
    ram: {prescribed: {x: "t^2 + 3 * max(t - when, 0)", y: 0, angle: 0}, shapes: {face: {type: line, normal: [1, 0]}}}
    part: {mass: 2, inertia: 1, position: [0.1, 0], shapes: {rim: {type: circle, radius: 0.1}}}
  LINK
analysis: {type: timestep, step: 1 ms, duration: 0.1, scheme: SCHEME}
outputs:
  peak: {max: abs(link.fx)}
  first: {initial: abs(link.fx)}
  impulse: {integral: abs(link.fx)}
  work: {integral: abs(link.fx) * part.vx}
"""


@pytest.mark.parametrize(
    "link",
    [
        "contacts: {link: {between: [part, ram]}}",
        "joints: {link: {type: revolute, between: [part, ram], at: [0.1, 0]}}",
    ],
)
def test_a_drives_jump_is_an_impact_and_its_acceleration_is_none(tippe, scheme, link):
    r = tippe.run(DRIVEN.replace("LINK", link).replace("SCHEME", scheme))
    assert np.isnan([r.peak[:3], r.work[:3]]).all()
    assert_allclose([*r.first, r.peak[3]], 4, rtol=1e-3)
    assert_allclose(r.impulse, [6.4, 6.4, 6.4, 0.4], rtol=0.01)
    assert_allclose(r.work[3], 0.04, rtol=0.02)
