"""A spatial bushing's limit is the same in both analyses."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigid.rigid_scenes import OUT_OF_MODEL, SCHEMES, model, study


@pytest.mark.parametrize("scheme", [*SCHEMES, None])
def test_a_bushing_twisted_by_nearly_a_whole_turn_ends_its_row(tippe, scheme):
    """With k = I = 1, the angle swings out to the initial spin; the limit is 6.11 rad."""
    bodies = {"a": {"mass": 1, "inertia": 1, "spin": [0, 0, "w"]}, "g": {"fixed": True}}
    bushing = {"type": "bushing", "between": ["a", "g"], "at": [0, 0, 0], "stiffness": [1, 1, 1]}
    bushing["rotational_stiffness"] = [1, 1, 1]
    scene = model(3, bodies, gravity=0, forces={"mount": bushing})
    whole = study(scene, {"stored": {"max": "energy.potential"}}, {"w": {"values": [6, 6.2, 9]}}, duration=2)
    whole["analysis"] |= {"step": 1e-3, "scheme": scheme} if scheme else {"type": "penalty"}
    r = tippe.run(whole, exits=3)
    assert list(r.status) == [0, OUT_OF_MODEL, OUT_OF_MODEL]
    assert_allclose(r.stored, [18, np.nan, np.nan], rtol=5e-3)
    assert "bushing 'mount' is twisted" in tippe.call("summary", "out.h5", exits=(0, 3)).stdout
