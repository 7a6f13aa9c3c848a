"""Bodies of several shapes, in each analysis: other ways to cut them up, and corners that are not convex."""

import pytest
from geometry.test_solids import G, ball, body, box, flat, scene, tumbling, uniform
from geometry.test_steps import block
from numpy.testing import assert_allclose, assert_array_equal
from rigid.rigid_scenes import crowded

ANALYSES = {
    "penalty": {"tolerance": 1e-7},
    "moreau": {"type": "timestep", "scheme": "moreau", "step": 1e-3},
    "stewart-trinkle": {"type": "timestep", "scheme": "stewart-trinkle", "step": 1e-3},
    "rigid": {"type": "rigid"},
}


def law(analysis, **keys):
    keys["restitution"] = 0 if analysis == "stewart-trinkle" else 0.5
    return keys | ({"stiffness": 1e8} if analysis == "penalty" else {})


def halves(low, high, n):
    middle = 0.6 * low[0] + 0.4 * high[0]
    return [block(low, [middle, *high[1:]], n), block([middle, *low[1:]], high, n)]


def thrown(analysis, n, parts):
    """An angle and two spheres fall on a floor with a pit in it, each part of which is a fixed body."""
    angle = [
        *parts([-0.04, -0.04, -0.02], [0.04, -0.01, 0.02], n),
        block([-0.04, -0.01, -0.02], [-0.01, 0.04, 0.02], n),
    ]
    pair = [ball(n, 0.025, [-0.01, 0, 0]), ball(n, 0.02, [0.005, 0, 0])]
    floor = [*parts([-0.3, -0.1, -0.3], [-0.02, 0, 0.3], n), block([0.03, -0.1, -0.3], [0.3, 0, 0.3], n)]
    floor += parts([-0.1, -0.05, -0.1], [0.1, -0.02, 0.1], n)
    floor += [block([-0.02, -0.1, -0.3], [0.03, 0, -0.02], n)][: n - 2]
    bodies = {f"f{i}": {"fixed": True, "shapes": {"s": part}} for i, part in enumerate(floor)}
    for i, shapes in enumerate([pair, angle][: 1 if (analysis, n) == ("penalty", 3) else 2]):
        start = {"position": ["0.05 * q", 0.05 + 0.1 * i, "0.05 * p"][:n], **tumbling(n)}
        bodies[f"b{i}"] = body({f"s{k}": shape for k, shape in enumerate(shapes)}, 0.07, **start)
    outputs = {"first": {"initial": "energy.total"}, "most": {"max": "energy.total"}}
    outputs |= {name: {"final": signal} for name, signal in {"gap": "c.gap", "x": "b0.x", "y": "b0.y"}.items()}
    contacts = {"c": {"between": ["b*", ["b*", "f*"]], **law(analysis, friction=0.3)}}
    return scene(
        n, bodies, contacts, outputs, 0.2, G, 8, {"p": uniform(-1, 1), "q": uniform(-1, 1)}, **ANALYSES[analysis]
    )


@pytest.mark.parametrize(("analysis", "n"), [("rigid", 2), ("stewart-trinkle", 2), ("moreau", 3), ("penalty", 3)])
def test_a_scene_ends_well_and_alike_however_it_is_cut_up(tippe, analysis, n):
    """One of the halves is buried."""
    whole, cut = (tippe.run(thrown(analysis, n, parts)) for parts in (lambda *own: [block(*own)], halves))
    assert (cut.most <= cut.first * (1 + 1e-9)).all()
    assert (cut.gap > -5e-4).all() and (cut.y > -5e-4).all()
    assert_allclose([cut.x, cut.y], [whole.x, whole.y], rtol=0, atol=1e-5)


def struck(floors, samples):
    a = body({"s": box([0.012] * 2)}, 0.02, position=["x", 0.0125], velocity=["2 * p", -1], **tumbling(2))
    bodies = {"a": a} | {f"f{i}": {"fixed": True, "shapes": {"s": floor}} for i, floor in enumerate(floors)}
    contacts = {"c": {"between": ["a", "f*"], "stiffness": 1e8, "restitution": 0.6, "friction": 0.3}}
    draws = {"x": uniform(-8e-3, 8e-3), "p": uniform(-1, 1), "q": uniform(-1, 1)}
    return scene(
        2, bodies, contacts, {k: {"final": f"a.{k}"} for k in ("vx", "vy")}, 0.01, 0, samples, draws, tolerance=1e-7
    )


def test_a_dent_that_grows_across_the_seam_of_two_bodies_is_that_of_one(tippe):
    one = tippe.run(struck([block([-0.1, -0.05], [0.1, 0], 2)], 128))
    two = tippe.run(struck([block([x, -0.05], [x + 0.1, 0], 2) for x in (-0.1, 0)], 128))
    assert_allclose([two.vx, two.vy], [one.vx, one.vy], rtol=0, atol=1e-4)


def test_a_row_does_not_depend_on_the_one_before_it_in_its_lane(tippe):
    study = struck([block([-0.1, -0.05], [0.1, 0], 2)], 64)
    assert_array_equal(tippe.run(study, "--threads", 1).vx, tippe.run(study, "--threads", 2).vx)


@pytest.mark.parametrize("analysis", ["penalty", "stewart-trinkle", "rigid"])
@pytest.mark.parametrize("floor", [flat(3), block([-0.1, -0.1, -0.1], [0.1, 0, 0.1])], ids=["plane", "box"])
def test_the_tip_of_an_arrowhead_strikes(tippe, analysis, floor):
    wings = {
        name: {"type": "convex", "vertices": [[0, 0, 0], [0, 0.03, -0.01], [0, 0.03, 0], [x, 0.03, 0.02]]}
        for name, x in (("left", -0.02), ("right", 0.02))
    }
    a = body(
        wings, position=[0, 1e-3, 0], velocity=[0, -1, 0], prescribed={"rotation": {"axis": [0, 0, 1], "angle": 0}}
    )
    contact = {"between": ["a", "b"], **law(analysis)}
    bodies = {"a": a, "b": {"fixed": True, "shapes": {"s": floor}}}
    r = tippe.run(scene(3, bodies, {"c": contact}, {"v": {"final": "a.vy"}}, 0.01, 0, **ANALYSES[analysis]))
    assert_allclose(r.v, contact["restitution"], atol=1e-5)


@pytest.mark.parametrize(("analysis", "is_crowd"), [("moreau", False), ("stewart-trinkle", True)])
def test_a_puck_slides_over_seams_and_stops_at_a_wall(tippe, analysis, is_crowd):
    puck = {"type": "cylinder", "radius": 0.02, "length": 0.01, "axis": [0, 1, 0]}
    parts = [([-0.2, -0.1, -0.1], [0, 0, 0.1]), ([0, -0.05, -0.1], [0.06, 0, 0]), ([0, -0.1, 0], [0.3, 0, 0.1])]
    parts += [([0.05, -0.1, -0.1], [0.3, 0, 0.01]), ([0.12, -0.02, -0.1], [0.2, 0.03, 0.1])]
    bodies = {f"f{i}": {"fixed": True, "shapes": {"s": block(*part)}} for i, part in enumerate(parts)}
    bodies["a"] = body({"s": puck}, 0.04, position=[-0.05, 0.005, "z"], velocity=[1, 0, 0])
    outputs = {"speed": {"min": "a.vx", "to": 0.14}, "hop": {"max": "a.y"}, "x": {"final": "a.x"}}
    contacts = {"c": {"between": ["a", "f*"], "restitution": 0}}
    study = scene(3, bodies, contacts, outputs, 0.17, G, 1, {"z": {"values": [-0.05, -0.007, 0]}}, **ANALYSES[analysis])
    r = tippe.run(crowded(study, "a") if is_crowd else study)
    assert_allclose([r.speed - 1, r.hop - 0.005], 0, atol=1e-6)
    assert_allclose(r.x, 0.1, atol=1e-3)


def test_a_corner_that_slides_out_from_under_a_puck_does_not_catch_it(tippe):
    puck = {"type": "cylinder", "radius": 0.02, "length": 0.01, "axis": [0, 1, 0]}
    bodies = {"a": body({"s": puck}, 0.04, position=[0.01, 0.005, -0.013], velocity=[1, 0, 0])}
    bodies["b"] = {"fixed": True, "shapes": {"s": block([0, -0.1, -0.1], [0.3, 0, 0])}}
    contacts = {"c": {"between": ["a", "b"], "restitution": 0}}
    r = tippe.run(scene(3, bodies, contacts, {"speed": {"min": "a.vx"}}, 0.02, type="rigid"))
    assert_allclose(r.speed, 1, rtol=1e-6)


def test_rows_that_change_lanes_keep_their_bits(tippe):
    """Each thread has a part of the rows, and so other ones to put side by side."""
    study = thrown("penalty", 2, lambda *own: [block(*own)])
    study["sampling"]["samples"] = 24
    one, three = (tippe.run(study, "--threads", count) for count in (1, 3))
    assert one.steps.mean() > 300  # several looks at the lanes
    assert_array_equal([one.x, one.most, one.steps], [three.x, three.most, three.steps])


def test_a_deep_dent_on_a_ridge_that_two_bodies_share_is_that_on_one(tippe):
    def bounce(*ends):
        a = body({"s": box([0.03, 0.02, 0.025], dimensions=3)}, 0.03, position=["x", 0.03, "z"], **tumbling(3))
        bodies = {"a": a | {"velocity": ["0.3 * p", -1, "0.3 * q"]}}
        for i, (low, high) in enumerate(ends):
            bodies[f"f{i}"] = {"fixed": True, "shapes": {"s": block([-0.1, -0.05, low], [0, 0, high])}}
        contacts = {"c": {"between": ["a", "f*"], "stiffness": 1e7, "restitution": 0.6, "friction": 0.3}}
        draws = {"x": uniform(-0.004, 0.012), "z": uniform(-0.006, 0.006), "p": uniform(-1, 1), "q": uniform(-1, 1)}
        r = tippe.run(scene(3, bodies, contacts, {k: {"final": f"a.{k}"} for k in ("vx", "vy")}, 0.04, 0, 32, draws))
        return r.vx, r.vy

    assert_allclose(bounce((-0.1, 0), (0, 0.1)), bounce((-0.1, 0.1)), rtol=0, atol=1e-5)
