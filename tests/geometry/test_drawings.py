"""Outlines from files. A drawing is judged by its area, which the kinetic energy of a unit density gives."""

import numpy as np
import pytest
from geometry.test_solids import scene
from scipy.integrate import quad
from scipy.interpolate import CubicSpline

ROOT_HALF = 0.5**0.5


def entity(kind, *pairs, layer="0"):
    return [(0, kind), (8, layer), *pairs]


def point(x, y, index=0):
    return [(10 + index, x), (20 + index, y)]


def line(x0, y0, x1, y1):
    return entity("LINE", *point(x0, y0), *point(x1, y1, 1))


def arc(x, y, radius, start, end, *more):
    return entity("ARC", *point(x, y), (40, radius), (50, start), (51, end), *more)


def circle(x, y, radius, layer="0"):
    return entity("CIRCLE", *point(x, y), (40, radius), layer=layer)


def drawing(*entities, units=4, blocks=(), tables=()):
    sections = {
        "HEADER": [(9, "$INSUNITS"), (70, units)],
        "TABLES": tables,
        "BLOCKS": blocks,
        "ENTITIES": sum(entities, []),
    }
    pairs = [p for name, own in sections.items() for p in [(0, "SECTION"), (2, name), *own, (0, "ENDSEC")]]
    return "".join(f"{code:3}\n{value}\n" for code, value in [*pairs, (0, "EOF")])


def study_of(tippe, text, kind="profile", **keys):
    (tippe.folder / "part").write_text(text)
    bodies = {
        "a": {"density": 2, "velocity": [1, 0], "shapes": {"s": {"type": kind, "file": "part", "width": 1, **keys}}}
    }
    return scene(2, bodies, {}, {"area": {"initial": "energy.total"}}, 0.01, 0)


SLOT = 800 + 100 * np.pi
SIDES = [line(-20, 10, 20, 10), line(-20, -10, 20, -10)]
ENDS = [arc(20, 0, 10, 270, 90), arc(-20, 0, 10, 90, 270)]
QUARTER = [(71, 2), *[(40, k) for k in (0, 0, 0, 1, 1, 1)], (41, 1), (41, ROOT_HALF), (41, 1)]
QUARTER += point(10, 0) + point(10, 10) + point(0, 10)
# Parabolas from the middle of each side to the next, which cut off a third of each corner.
ROUND_A_SQUARE = [(70, 11), (71, 2), *[(40, k) for k in (0, 0, 0, 0.5, 1, 1, 1)]]
ROUND_A_SQUARE += point(0, 0) + point(20, 0) + point(20, 20) + point(0, 20)
VERTICES = [
    entity("VERTEX", *point(x, y), (42, b)) for x, y, b in [(-20, -10, 0), (20, -10, 1), (20, 10, 0), (-20, 10, 1)]
]
BLOCK = [(0, "BLOCK"), (2, "slot"), *point(1, 2), *sum(SIDES + ENDS, []), (0, "ENDBLK")]
DRAWINGS = {
    "in any order": (drawing(SIDES[0], SIDES[1], *ENDS), SLOT),
    "twice over": (drawing(*SIDES, *ENDS, *SIDES, ENDS[0]), SLOT),
    "with gaps": (drawing(line(-20, 10, 19.999, 10), line(-20.001, -10, 20, -10.001), *ENDS), SLOT),
    "from behind": (drawing(*SIDES, ENDS[0], arc(20, 0, 10, 270, 90, (230, -1))), SLOT),
    "old polyline": (drawing(entity("POLYLINE", (70, 1)), *VERTICES, entity("SEQEND")), SLOT),
    "nested": (drawing(circle(0, 0, 2), *SIDES, circle(0, 0, 5), *ENDS), SLOT - 21 * np.pi),
    "half an ellipse": (
        drawing(
            entity("ELLIPSE", *point(0, 0), *point(0, 20, 1), (40, 0.5), (41, 0), (42, np.pi)), line(0, 20, 0, -20)
        ),
        100 * np.pi,
    ),
    "spline": (drawing(entity("SPLINE", *QUARTER), line(0, 0, 10, 0), line(0, 0, 0, 10)), 25 * np.pi),
    "closed as by LibreCAD": (drawing(entity("SPLINE", *ROUND_A_SQUARE)), 400 * 5 / 6),
    "mirrored block": (
        drawing(entity("INSERT", (2, "slot"), *point(5, 5), (41, -2), (42, 2), (50, 30)), blocks=BLOCK),
        4 * SLOT,
    ),
    "stretched block": (
        drawing(entity("INSERT", (2, "slot"), *point(5, 5), (41, 0.5), (42, -3), (50, 30)), blocks=BLOCK),
        1.5 * SLOT,
    ),
    "block in rows": (
        drawing(entity("INSERT", (2, "slot"), *point(5, 5), (70, 2), (71, 3), (44, 70), (45, 30)), blocks=BLOCK),
        6 * SLOT,
    ),
    "centre lines": (
        drawing(
            *SIDES,
            *ENDS,
            [*line(-40, 0, 40, 0), (6, "CENTER2")],
            circle(0, 0, 5, "axes"),
            tables=[(0, "LAYER"), (2, "axes"), (6, "DashDot")],
        ),
        SLOT,
    ),
    "inches": (drawing(circle(0, 0, 1), entity("TEXT"), units=1), np.pi * 25.4**2),
}


@pytest.mark.parametrize("name", DRAWINGS)
def test_a_drawing_has_its_area(tippe, name):
    text, area = DRAWINGS[name]
    assert tippe.run(study_of(tippe, text)).area[0] == pytest.approx(
        area * 1e-6, rel=1e-9 if "gaps" not in name else 1e-4
    )


FIT_POINTS = [(0, 0), (3, 8), (12, 11), (14, 10), (30, 0)]


def fitted(points, *more):
    return entity("SPLINE", (71, 3), *more, *(pair for at in points for pair in point(*at, 1)))


@pytest.mark.parametrize(
    ("groups", "ends"),
    [
        ([], "natural"),
        (point(0, 2, 2) + point(3, -4, 3), ((1, [0, 1]), (1, [0.6, -0.8]))),
        (point(0, 2, 2), ((1, [0, 1]), "natural")),
        ([(70, 1)], "periodic"),
    ],
    ids=["natural", "tangents", "one tangent", "closed"],
)
def test_fit_points_give_the_cubic_spline_by_chords(tippe, groups, ends):
    is_closed = ends == "periodic"
    points = np.array(FIT_POINTS + FIT_POINTS[:is_closed])
    knots = np.r_[0, np.hypot(*np.diff(points, axis=0).T).cumsum()]
    spline = CubicSpline(knots, points, bc_type=ends)
    area = quad(lambda u: spline(u)[1] * spline(u, 1)[0], 0, knots[-1], points=knots)[0]
    text = drawing(fitted(FIT_POINTS[:2] + FIT_POINTS[1:], *groups), [] if is_closed else line(0, 0, 30, 0))
    assert tippe.run(study_of(tippe, text)).area[0] == pytest.approx(area * 1e-6, rel=1e-8)


def test_what_a_drawing_hides_is_no_hole(tippe):
    layers = [(0, "LAYER"), (2, "frozen"), (70, 1), (62, 7), (0, "LAYER"), (2, "off"), (70, 0), (62, -7)]
    unseen = [circle(-5, 0, 1, "frozen"), circle(0, 0, 2, "off"), [*circle(5, 0, 1), (60, 1)]]
    text = drawing(circle(0, 0, 10), *unseen, tables=layers)
    assert "'CIRCLE' is left out" in tippe.call("check", tippe.study(study_of(tippe, text))).stderr
    assert tippe.run(study_of(tippe, text)).area[0] == pytest.approx(np.pi * 1e-4)
    assert tippe.run(study_of(tippe, text, layer="off")).area[0] == pytest.approx(np.pi * 4e-6)


def test_a_layer_and_a_unit_may_be_named(tippe):
    text = drawing(circle(0, 0, 1, "Cut"), line(0, 0, 5, 5), units=0)
    assert tippe.run(study_of(tippe, text, layer="cut", unit="cm")).area[0] == pytest.approx(np.pi * 1e-4)


@pytest.mark.parametrize(
    ("text", "keys", "words"),
    [
        (drawing(circle(0, 0, 1), units=0), {}, "does not state its unit"),
        (drawing(*SIDES, ENDS[0]), {}, "at [-20, -10] in"),
        (drawing(circle(0, 0, 1), entity("3DSOLID")), {}, "'3DSOLID' cannot be used"),
        (drawing(circle(0, 0, 1), circle(1, 0, 1)), {}, "crosses"),
        (drawing(circle(0, 0, 1, "cut")), {"layer": "cat"}, "'cut'"),
        (drawing(circle(0, 0, "wide")), {}, "must be a number"),
        (drawing(circle(0, 0, 1))[:-30], {}, "ends before"),
        (
            drawing(
                entity("INSERT", (2, "a"), *point(0, 0)),
                blocks=[(0, "BLOCK"), (2, "a"), *entity("INSERT", (2, "a"), *point(0, 0))],
            ),
            {},
            "holds itself",
        ),
        (drawing(circle(0, 0, 2), arc(0, 0, 1, 30, 30)), {}, "ends where it starts"),
        ("AutoCAD Binary DXF\n", {}, "in text"),
        (drawing(fitted([(1, 1), (1, 1)])), {}, "too few fit points"),
        (drawing(fitted(FIT_POINTS, (70, 129))), {}, "not spaced by their chords"),
        (drawing([*fitted(FIT_POINTS, (31, 0)), (31, 5)]), {}, "x y plane"),
    ],
    ids=range(13),
)
def test_a_bad_drawing_is_refused(tippe, text, keys, words):
    assert words in tippe.call("check", tippe.study(study_of(tippe, text, **keys)), exits=2).stderr


def test_a_table_of_points_makes_a_spline(tippe):
    rows = "".join(f"{20 * np.cos(u)};{10 * np.sin(u)}\n" for u in np.linspace(0, 2 * np.pi, 100, endpoint=False))
    r = tippe.run(study_of(tippe, "x [mm];y [mm]\n" + rows.replace(".", ","), "curve"))
    assert r.area[0] == pytest.approx(200e-6 * np.pi, rel=1e-6)


def test_columns_go_by_their_headings(tippe):
    def centre(text):
        study = study_of(tippe, text, "curve", unit="m")
        return tippe.run(study | {"outputs": {"x": {"initial": "a.x"}}}).x[0]

    assert centre("A lobe\nn,Y,X\n1,0,5\n2,1,4\n3,0,3\n4,-1,4\n") == pytest.approx(centre("5 0\n4 1\n3 0\n4 -1\n"))


def test_a_result_keeps_its_drawing(tippe):
    tippe.run(study_of(tippe, drawing(*SIDES, *ENDS)))
    (tippe.folder / "part").unlink()
    assert "bit for bit" in tippe.call("replay", "out.h5", "--sample", 0).stderr
    tippe.call("report", "out.h5")
