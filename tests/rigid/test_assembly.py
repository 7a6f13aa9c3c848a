"""The `assembly` analysis, against closed forms, SciPy and a time step."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from rigid.rigid_scenes import INVALID, G, ball, box, flat, floor, model, touch, uniform
from rigid.static_scenes import POSES, SPEEDS, RandomScene, assembly, least_cost
from scipy.linalg import null_space
from scipy.optimize import fsolve, newton

OUT_OF_MODEL = 7
EITHER = {"distribution": "choice", "values": [0, 1e-4]}


def has_form_closure(rows, joint):
    reduced = (rows @ null_space(joint) if len(joint) else rows).T
    if np.linalg.matrix_rank(reduced, tol=1e-9) < len(reduced):
        return False
    return least_cost(np.ones(len(rows)), reduced, -reduced.sum(axis=1)) is not None


@pytest.mark.parametrize(
    ("shape", "closed", "fingers"),
    [
        ((2, 1, 6, False, False, uniform(0, 1e-3)), 4, 1),
        ((2, 1, 7, True, False, EITHER), 6, 4),
        ((2, 2, 9, True, True, EITHER), 7, 5),
        ((2, 3, 12, False, False, uniform(0, 1e-3)), 9, 7),
        ((3, 1, 14, True, False, EITHER), 12, 7),
        ((3, 2, 18, False, True, uniform(0, 1e-3)), 16, 10),
    ],
)
def test_random_scenes_agree_with_linear_programming(tippe, shape, closed, fingers):
    scene, h = RandomScene(*shape), 0.01
    names = [f"c{i}" for i in range(scene.points)]
    speeds = [f"b{b}.{speed}" for b in range(scene.bodies) for speed in SPEEDS[scene.dimensions]]
    signals = speeds + [f"{name}.{what}" for what in ("impulse", "gap") for name in names]
    signals += [f"{name}.rate" for name in names[:fingers]]
    signals += [f"b{b}.{k}" for b in range(scene.bodies) for k in POSES[scene.dimensions]]
    outputs = {f"o{k}": signal for k, signal in enumerate(signals)}
    whole = assembly(
        scene.model, outputs, names[:closed], names[:fingers], h, scene.parameters, 2000, gap_tolerance=1e-12
    )
    r = tippe.run(whole, exits=(0, 3))
    ok = r.status == 0  # a nearly singular scene moves too far
    assert ok.mean() > 0.9 and (r.status[~ok] == OUT_OF_MODEL).all()
    assert (r.residual[ok] < 1e-9).all() and 0 < r.feasible[ok].mean() < 1
    for row in np.concatenate([np.flatnonzero(r.feasible == outcome)[:20] for outcome in (0, 1)]):
        m = scene.matrices(r, row)
        found = np.array([getattr(r, name)[row] for name in outputs])
        velocity, impulses, gaps, rest = np.split(found, len(speeds) + scene.points * np.arange(3))
        assert r.closure[row] == has_form_closure(m.rows[:closed], m.joint)
        if np.isnan(velocity).any():  # only redundant contacts can disagree
            assert (
                np.linalg.matrix_rank(m.rows[fingers:closed] @ m.inverse @ m.rows[fingers:closed].T, 1e-11)
                < closed - fingers
            )
            assert not r.feasible[row] and np.isnan([*velocity, *impulses]).all()
            continue
        rates, ending = rest[:fingers], scene.gaps_at(m, rest[fingers:]) / h
        effect, free = m.rows @ m.inverse @ m.rows[:closed].T, m.rows @ (m.inverse @ m.weight * h - velocity) + ending
        held = effect[fingers:closed], -free[fingers:closed]
        least = least_cost(np.nan_to_num(impulses[:closed]), *held, effect[closed:], -free[closed:])
        assert r.feasible[row] == (least is not None)
        if r.feasible[row]:
            assert (impulses >= 0).all() and not impulses[closed:].any() and (gaps > -1e-9).all()
            assert least == pytest.approx(impulses @ impulses, rel=1e-6, abs=1e-11)
        else:
            assert np.isnan(impulses).all()
            impulses = np.linalg.pinv(held[0], rcond=1e-11) @ held[1]
        assert_allclose(velocity, m.inverse @ (h * m.weight + m.rows[:closed].T @ impulses[:closed]), atol=1e-7)
        assert_allclose(ending[fingers:closed], 0, atol=1e-9)
        assert_allclose(rates, -ending[:fingers], atol=1e-9)
        assert_allclose(gaps, np.where(np.arange(scene.points) < closed, 0, h * ending), atol=1e-10)


def test_a_part_that_is_barely_held_fails_only_if_it_has_no_seat(tippe):
    """Three locators nearly let it turn, so the linearised gaps send it far past its seat."""
    scene = RandomScene(2, 1, 6, False, False, uniform(0, 1e-3))
    names, poses = list(scene.model["contacts"]), {k: f"b0.{k}" for k in POSES[2]}
    r = tippe.run(assembly(scene.model, poses, names[:4], names[:1], 0.01, scene.parameters, 2000), exits=3)
    far = np.flatnonzero(~(abs(r.angle) < 0.015))
    assert 5 < r.status[far].tolist().count(0) < len(far) - 5
    for row in far:
        m = scene.matrices(r, row)
        seat, _, found, _ = fsolve(lambda pose, m=m: scene.gaps_at(m, pose)[1:4], np.zeros(3), full_output=True)
        assert (found == 1) == (r.status[row] == 0)
        if found == 1:
            assert_allclose([r.x[row], r.y[row], r.angle[row]], seat, atol=1e-6)


def fixture(a):
    """A part with three locators, a finger and two rests, which is locked if a > 0."""
    s = np.sqrt(0.5)
    arms = np.array([[1, -1], [0, 1], [-1, a], [-1, -1], [-1, -1], [0, -1]])
    normals = np.array([[-s, s], [0, -1], [1, 0], [1, 0], [0, 1], [0, 1]])
    faces = arms - normals * np.array([[0.1]] * 4 + [[0]] * 2)
    points = {f"p{i}": {"type": "point", "at": arm} for i, arm in enumerate(arms.tolist())}
    flats = {f"f{i}": flat(normals[i].tolist(), faces[i].tolist()) for i in range(6)}
    bodies = {"part": {"mass": 1, "inertia": 1, "shapes": points}, "jig": {"fixed": True, "shapes": flats}}
    scene = model(2, bodies, {f"c{i}": touch(f"part.p{i}", f"jig.f{i}") for i in range(6)}, gravity=1)
    return assembly(scene, {"rate": "c0.rate"}, ["c0", "c1", "c2", "c3"], ["c0"])


@pytest.mark.parametrize("a", [0.2, -0.2])
def test_one_row_prints_its_working(tippe, a):
    text = tippe.call("run", tippe.study(fixture(a)), "-o", "out.h5").stdout

    def line(label):
        return np.array(text.split(label)[1].splitlines()[0].split(), dtype=float)

    columns = np.array([line(f"part.{speed}") for speed in SPEEDS[2]])
    assert_allclose(columns[2], [0, 0, -a, 1, -1, 0], atol=1e-6)
    assert_allclose([line("at the start [m]"), line("at the end [m]")], [[0.1] * 4 + [0] * 2, [0] * 4 + [0.1] * 2])
    particular, null = np.linalg.pinv(columns[:, :4]) @ [-0.1, 1.1, 0], null_space(columns[:, :4])[:, 0]
    assert_allclose(
        [line("  pseudo-inverse solution"), line("null space")], [particular, null * np.sign(null[0])], 1e-4
    )
    assert ("alpha >= 1.5146493.\nFeasible: yes" if a > 0 else "1.7785889 and alpha <= -0.3719924") in text
    assert f"Form closure: {'yes' if a > 0 else 'no'}" in text


def test_the_written_lcp_is_the_time_step_at_the_fingers_rate(tippe):
    r = tippe.run(fixture(0.2), "--dump-problems", "lcp.h5")
    assert_allclose(r.rate, -0.1 * (1 + np.sqrt(2)))
    with h5py.File(tippe.folder / "lcp.h5") as problems:
        ending = problems["M"][0] @ [1.1 * np.sqrt(2), 0, 5 / 6, 1 / 6, 0, 0] + problems["q"][0]
    assert_allclose(ending, [0, 0, 0, 0, 0.1, 0.1], atol=1e-12)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_flat_finger_lifts_a_box_to_a_ceiling_on_all_its_corners(tippe, dimensions):
    up = "xyz"[dimensions - 1]
    roof = {"fixed": True, "shapes": {"face": flat([0, 0, -1][-dimensions:], [0, 0, 1.3][-dimensions:])}}
    bodies = {"b": box([0, 0, 0.6][-dimensions:], [1] * dimensions, 2), "ram": floor(dimensions), "roof": roof}
    scene = model(dimensions, bodies, {"push": touch("b", "ram"), "stop": touch("b", "roof")})
    signals = [
        "push.rate",
        "push.impulse",
        "push.force",
        "push.points",
        "push.gap",
        "stop.impulse",
        f"b.{up}",
        f"b.a{up}",
    ]
    outputs = {f"o{k}": signal for k, signal in enumerate(signals)}
    outputs |= {"before": {"initial": "stop.gap"}, "total": {"integral": f"push.f{up}"}, "energy_": "energy.kinetic"}
    r = tippe.run(assembly(scene, outputs, ["push", "stop"], ["push"], 0.5))
    impulse = 2 * (0.4 + 0.5 * G)
    expected = [-0.6, impulse, 2 * impulse, 2 ** (dimensions - 1), 0, 0, 0.8, 0.8, 0.2, impulse, 0.16]
    assert_allclose([getattr(r, name)[0] for name in outputs], expected, atol=1e-12)
    assert r.feasible == 1 and r.closure == 0
    tippe.call("replay", "out.h5", "--sample", 0, "-o", "one.h5")
    assert_allclose(vars(tippe.read("one.h5"))["push.impulse"], [0, impulse])


def test_a_tilted_box_closes_its_nearest_corner_and_must_keep_the_other_clear(tippe):
    scene = model(2, {"b": box([0, 0.501], [1, 1], angle=1e-3), "ground": floor(2)}, {"c": touch("b", "ground")})
    r = tippe.run(
        assembly(scene, {"vy": "b.vy", "gap": "c.gap"}, ["c"], step="h", parameters={"h": uniform(1e-3, 0.03)})
    )
    c, s = 0.5 * np.cos(1e-3), 0.5 * np.sin(1e-3)

    def height(impulse, side):
        angle = 1e-3 + r.h * 6 * impulse * (s - c)
        return 0.501 + r.h * (impulse - G * r.h) + 0.5 * (side * np.sin(angle) - np.cos(angle))

    impulse = newton(height, 0 * r.h, args=(-1,), tol=1e-12)
    other = height(impulse, 1)
    assert_allclose([r.vy * r.h, r.gap], [(impulse - G * r.h) * r.h, np.minimum(other, 0)], atol=2e-10)
    assert_array_equal(r.feasible, (impulse >= 0) & (other >= 0))
    assert (impulse < 0).any() and (other < 0).any() and r.feasible.any()


def test_redundant_contacts_close_only_if_their_gaps_agree(tippe):
    legs = {f"p{i}": {"type": "point", "at": [i - 1, "short" if i == 1 else 0]} for i in range(3)}
    bodies = {"b": {"mass": 3, "inertia": 1, "position": [0, 1], "shapes": legs}, "ground": floor(2)}
    scene = model(2, bodies, {f"c{i}": touch(f"b.p{i}", "ground") for i in range(3)})
    parameters = {"short": {"values": [0, 1e-10, 1e-6]}}
    r = tippe.run(assembly(scene, {"p": "c1.impulse", "vy": "b.vy"}, ["c0", "c1", "c2"], parameters=parameters))
    assert_array_equal(r.feasible, [1, 1, 0])
    assert_allclose([r.p, r.vy], [[G - 1, G - 1, np.nan], [-1, -1, np.nan]])


def test_a_driven_pivot_and_a_spring_act_over_the_step(tippe):
    lever = {"mass": 1, "inertia": 0.5, "position": [1, 0], "shapes": {"end": {"type": "point", "at": [1, 0]}}}
    bodies = {"lever": lever, "pivot": {"prescribed": {"x": 0, "y": "0.1 * t^2", "angle": 0}}}
    bodies["ground"] = {"fixed": True, "shapes": {"top": flat([0, 1], [0, -0.05])}}
    joints = {"j": {"type": "revolute", "between": ["lever", "pivot"], "at": [0, 0]}}
    spring = {"s": {"type": "torsion-spring", "between": ["lever", "pivot"], "stiffness": 20, "angle": -0.1}}
    scene = model(2, bodies, {"c": touch("lever", "ground")}, joints=joints, forces=spring)
    outputs = {
        "angle": "lever.angle",
        "spin": "lever.spin",
        "stop": "c.force",
        "pin": "j.fy",
        "error": "j.error",
        "drive": "pivot.drive_fy",
    }
    r = tippe.run(assembly(scene, outputs, ["c"], step=0.5))
    assert_allclose(r.angle, np.arcsin(-(0.05 + 0.025) / 2))
    spin, vy = r.spin[0], r.spin[0] + 0.05
    assert_allclose(spin, r.angle / 0.5, rtol=1e-3)  # the joint is closed after the step
    total, moment = G + vy / 0.5, 0.5 * spin / 0.5 + 2
    assert_allclose([r.spin, r.stop, r.pin], [[spin], [(total + moment) / 2], [(total - moment) / 2]])
    assert_allclose(r.drive, r.pin)
    assert r.error < 1e-12


def test_rows_that_cannot_be_posed_are_reported(tippe):
    peg = {"fixed": True, "shapes": {"tip": {"type": "point", "at": ["x", "y"]}}}
    scene = model(2, {"b": box([0, 0], [1, 1]), "peg": peg}, {"c": touch("b", "peg")})
    parameters = {"x": {"values": [0, 0.7]}, "y": {"values": [-0.6, 0]}}
    r = tippe.run(assembly(scene, {}, ["c"], step=0.01, parameters=parameters), exits=3)
    assert_array_equal(r.status, [0, INVALID, OUT_OF_MODEL, 0])


def test_friction_is_refused(tippe):
    scene = model(2, {"b": ball([0, 0.1]), "ground": floor(2)}, {"c": touch("b", "ground", 0.3)})
    study = assembly(scene, {}, ["c"])
    assert "timestep" in tippe.call("run", tippe.study(study), exits=2).stderr


def test_a_row_has_the_same_bits_on_any_thread_and_instruction_set(tippe):
    scene = RandomScene(3, 2, 18, False, True, uniform(0, 1e-3))
    names = list(scene.model["contacts"])
    outputs = {"p": "c0.impulse", "w": "b1.wx", "pin_force": "pin.force"}
    study = assembly(scene.model, outputs, names[:16], names[:10], 0.01, scene.parameters, 500)
    many = tippe.run(study, "--threads", 2, exits=(0, 3))
    few = tippe.run(study, "--threads", 1, "--samples", 77, env={"TIPPE_ISA": "generic"}, exits=(0, 3))
    for name in [*outputs, "residual", "status"]:
        assert getattr(few, name).tobytes() == getattr(many, name)[:77].tobytes()


def test_a_ball_is_seated_on_the_true_gaps_from_far_away(tippe):
    """A ball is pushed down between two others, whose centres are 0.3 apart."""
    seat = np.sqrt(0.2**2 - 0.15**2)
    pegs = {name: {"type": "circle", "radius": 0.1, "at": [x, 0]} for name, x in (("a", -0.15), ("b", 0.15))}
    pad = {"type": "line", "normal": [0, -1], "at": [0, f"{seat} + 0.1 + d"]}
    bodies = {"ball": ball([0, f"{seat} + d"]), "base": {"fixed": True, "shapes": pegs}}
    bodies["pad"] = {"fixed": True, "shapes": {"face": pad}}
    contacts = {"a": touch("ball", "base.a"), "b": touch("ball", "base.b"), "f": touch("ball", "pad")}
    drops = {"d": {"values": [1e-5, 1e-3, 0.03, 0.4]}}
    whole = assembly(model(2, bodies, contacts), {"y": "ball.y"}, ["a", "b", "f"], ["f"], 0.1, drops)
    assert_allclose(tippe.run(whole).y, seat, atol=1e-9)


def test_a_step_that_leaves_its_features_or_never_settles_fails_its_row(tippe):
    """A ball is pushed along a wall, and off its end. A lever is to reach a floor that is beyond it."""
    fixed = {"wall": box([0, 0], [0.2, 1])["shapes"]["hull"], "stop": flat([0, 1], [0, "-depth"])}
    bodies = {"b": ball([0.2, 0]), "jig": {"fixed": True, "shapes": fixed}}
    scene = model(2, bodies, {"side": touch("b", "jig.wall"), "end": touch("b", "jig.stop")})
    r = tippe.run(assembly(scene, {}, ["side", "end"], parameters={"depth": {"values": [0.5, 0.7]}}), exits=3)
    assert r.status.tolist() == [0, OUT_OF_MODEL]

    bodies["b"] = {"mass": 1, "inertia": 1, "shapes": {"tip": {"type": "point", "at": [1, 0]}}}
    scene = model(2, bodies, {"end": touch("b", "jig.stop")})
    scene["joints"] = {"j": {"type": "revolute", "between": ["b", "jig"], "at": [0, 0]}}
    r = tippe.run(assembly(scene, {"turn": "b.angle"}, ["end"], parameters={"depth": {"values": [0.9, 1.1]}}), exits=3)
    assert r.status.tolist() == [0, OUT_OF_MODEL]
    assert_allclose(r.turn[0], -np.arcsin(0.9))
