"""Every mistake in a study gets its place, its cause and exit status 2, and nothing is written."""

import pytest

STUDY = """\
tippe: 1
parameters:
  R: 10 mm
  m: 0.5 kg
sampling: {method: random, samples: 3}
model:
  dimensions: 2
  materials:
    steel: {young: 207 GPa, poisson: 0.3}
  bodies:
    ball:
      mass: m
      inertia: 1e-5
      position: [0, 11 mm]
      shapes:
        skin: {type: circle, radius: R, material: steel}
    plate:
      fixed: true
      shapes:
        top: {type: line, normal: [0, 1], material: steel}
  contacts:
    hit: {between: [ball, plate], restitution: 0.9}
analysis: {type: penalty, duration: 1 ms}
outputs:
  peak: {max: hit.force}
"""
SPATIAL = """\
tippe: 1
model:
  dimensions: 3
  bodies:
    top: {mass: 1, inertia: [1, 1, 1], orientation: {axis: [0, 0, 2], angle: 1}, spin: [0, 0, 1]}
analysis: {type: timestep, duration: 1, step: 0.1}
outputs:
  lean: {final: top.tilt}
"""


def refusal(tippe, text):
    (tippe.folder / "s.yaml").write_text(text, encoding="utf-8")
    done = tippe.call("run", "s.yaml", exits=2)
    assert [path.name for path in tippe.folder.iterdir()] == ["s.yaml"]
    assert done.stdout == "" and done.stderr.count("\n") == 1
    assert tippe.call("check", "s.yaml", exits=2).stderr == done.stderr
    return done.stderr


def check_mistake(tippe, study, right, wrong, words):
    """A | in `wrong` marks the character that the message must point at; without one, any on that line will do."""
    assert study.count(right) == 1
    text = study.replace(right, wrong if "|" in wrong else "|" + wrong)
    before = text[: text.index("|")].split("\n")
    message = refusal(tippe, text.replace("|", ""))
    assert message.startswith(f"s.yaml:{len(before)}:" + (f"{len(before[-1]) + 1}: " if "|" in wrong else ""))
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("radius: R", "|radious: R", ["unknown key 'radious'", "did you mean 'radius'"]),
        ("outputs:", "|output:", ["unknown key", "'outputs'"]),
        ("  m: 0.5 kg", "  |R: 1", ["repeated key 'R'", "line 3"]),
        ("radius: R", "radius: 2 * |r", ["unknown name 'r'", "'R'"]),
        ("hit.force", "|hit.froce", ["'hit.force'"]),
        ("hit.force", "|ball.z", ["ball.z"]),
        ("type: circle", "type: |cirlce", ["'circle'"]),
        ("[ball, plate]", "[ball, |plat]", ["'plate'"]),
        ("R, material: steel", "R, material: |stele", ["'steel'"]),
        ("radius: R", "radius: |10 kg", ["in m", "kg"]),
        ("radius: R", "radius: |m", ["in m", "kg"]),
        ("inertia: 1e-5", "inertia: 1e-5\n      spin: |50 Hz", ["rad/s or rpm"]),
        ("R: 10 mm", "R: 10 mmm", ["mmm"]),
        ("mass: m", "mass: 3 mm*R", ["spaces"]),
        ("mass: m", "mass: 9.81 m/s^2*m", ["parameter"]),
        ("R: 10 mm\n  m: 0.5 kg", "R: 2 * m\n  m: |R", ["R", "m", "cycle"]),
        ("ball:\n      mass: m", "ball:", ["mass"]),
        ("mass: m", "mass: |-m", ["positive"]),
        ("mass: m", "mass: |1 / 0", ["finite"]),
        ("poisson: 0.3", "poisson: |0.6", ["poisson"]),
        ("restitution: 0.9", "restitution: |1.1", ["from 0 to 1"]),
        ("restitution: 0.9", "restitution: 0.9, damping: 1", ["restitution", "damping"]),
        (", restitution: 0.9", " ", ["restitution", "damping"]),
        ("fixed: true", "velocity: [1, 0]\n      fixed: true", ["fixed"]),
        ("normal: [0, 1]", "normal: |[0, 0]", ["zero"]),
        ("[0, 11 mm]", "|[0, 11 mm, 0]", ["2 items"]),
        ("mass: m", "mass: |ball.x", ["ball.x", "parameters"]),
        ("{max: hit.force}", "|hit.force", ["{max: hit.force}"]),
        ("peak:", "|status:", ["reserved"]),
        ("peak:", "|R:", ["'R'"]),
        ("samples: 3", "samples: |2.5", ["whole"]),
        ("tippe: 1", "tippe: |2", ["format"]),
        ("      mass: m", "|\tmass: m", ["tab"]),
        ("m: 0.5 kg", "m: 0,5 kg", ["decimal comma"]),
        ("poisson: 0.3", "poisson: |0,3", ["decimal comma"]),
        ("[0, 11 mm]", "[0, |11,5 mm]", ["decimal comma"]),
        ("{max: hit.force}", "{max: |hypot(ball.x, ball.y)}", ["quotes", "comma"]),
        ("R: 10 mm", "R: (10 mm", ["')'"]),
        ("R: 10 mm", "R: sqrt(1, 2)", ["sqrt"]),
        ("R: 10 mm", "R: {distribution: uniform, min: 2, max: 1}", ["min", "max"]),
        ("R: 10 mm", "R: {distribution: normal, mean: 2}", ["sd"]),
        ("R: 10 mm", "R: {value: 10 mm, unit: mm}", ["prefix"]),
    ],
)
def test_a_mistake_is_named_at_its_place(tippe, right, wrong, words):
    check_mistake(tippe, STUDY, right, wrong, words)


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("[1, 1, 1]", "[1, 1, 3]", ["triangle"]),
        ("[1, 1, 1]", "[1, 1, -1]", ["positive"]),
        ("[1, 1, 1]", "[[1, 0.1, 0], [0, 1, 0], [0, 0, 1]]", ["symmetric"]),
        ("[1, 1, 1]", "[[1, 2, 0], [2, 1, 0], [0, 0, 1]]", ["inertia"]),
        ("[0, 0, 2]", "|[0, 0, 0]", ["zero"]),
        ("spin: [0, 0, 1]", "spin: |[0, 1]", ["3 items"]),
        ("spin: [0, 0, 1]", "|angle: 1", ["angle", "orientation"]),
        ("spin: [0, 0, 1]", "shapes: {s: {type: |circle, radius: 1}}", ["sphere"]),
    ],
)
def test_a_spatial_mistake_is_named_at_its_place(tippe, right, wrong, words):
    check_mistake(tippe, SPATIAL, right, wrong, words)


def test_the_studies_that_the_mistakes_spoil_are_sound(tippe):
    assert list(tippe.run(STUDY).status) == [0, 0, 0]
    assert list(tippe.run(SPATIAL).status) == [0]


def with_parameters(text):
    return f"tippe: 1\noutputs: {{y: 1}}\nparameters:\n{text}\n"


BEYOND_A_LIMIT = {
    "size": "#" * (17 << 20),
    "nesting": with_parameters("  a: " + "[" * 10_000 + "]" * 10_000),
    "aliases": with_parameters(
        "  a0: &a0 [1, 1]\n" + "".join(f"  a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(28))
    ),
    "repeats": with_parameters("  a$i_$j: {repeat: {i: 100000, j: 100000}, value: 1}"),
    "rows": with_parameters("".join(f"  a{i}: {{from: 0, to: 1, count: 100000}}\n" for i in range(5))),
    "parentheses": with_parameters("  a: " + "(" * 100_000 + "1" + ")" * 100_000),
    "chain": with_parameters("".join(f"  a{i}: a{i + 1}\n" for i in range(5000)) + "  a5000: 1"),
}


@pytest.mark.parametrize("kind", BEYOND_A_LIMIT)
def test_a_study_beyond_a_limit_is_refused(tippe, kind):
    assert "limit" in refusal(tippe, BEYOND_A_LIMIT[kind])


@pytest.mark.parametrize("text", ["", "# nothing\n", "- 1\n- 2\n", "just words"])
def test_a_file_that_is_no_study_points_to_the_examples(tippe, text):
    assert "tippe example" in refusal(tippe, text)


def test_a_swept_value_out_of_range_fails_its_row_alone_and_names_the_rule(tippe):
    r = tippe.run(STUDY.replace("m: 0.5 kg", "m: {values: [1, -1]}"), exits=3)
    assert list(r.status) == [0, 0, 0, 1, 1, 1]
    assert "mass must be positive" in tippe.call("summary", "out.h5", exits=(0, 3)).stdout
