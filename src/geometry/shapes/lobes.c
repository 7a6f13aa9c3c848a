#include "geometry/shapes/lobes.h"

#include "geometry/contour/contour.h"
#include "geometry/shapes/outline.h"

#include <limits.h>
#include <stdlib.h>

/* Shapes that neither lie in line nor nest touch at no more than the second number, of which the first are one's. */
enum { MOST_NEAR = 16, MOST_APART = 24, MOST_ON_A_BALL = 4, MOST_MEETINGS = 256 };
enum { OF_A_POCKET = 4, MOST_OF_A_POLYGON = 8, OF_A_GEAR = 4 };
/* The teeth that are nearly in mesh grow with the root of their number. Room for them spares searches. */
static const double ROOT_A_LOBE = 3.5;
/* A shape nests in a hole whose size is within so many steps of its own: about 30%. */
enum { NESTING = 3, STEPS_OF_SIZE = 8, SIZE_OF_ONE = 10000 };
/* Places are in line with an edge of the convex hull within this share of its length. Only so many long edges count. */
static const double IN_LINE = 1e-3;
enum { LONG_EDGES = 16 };
/* And on a circle in a hole within this share of its radius. */
static const double IN_ROUND = 0.02;

static int fewer(int a, int b) { return a < b ? a : b; }
static int more(int a, int b) { return a > b ? a : b; }

static int size_of(double radius) {
    int exponent;
    double fraction = frexp(radius, &exponent);
    return SIZE_OF_ONE + STEPS_OF_SIZE * exponent + (int)(2 * STEPS_OF_SIZE * fraction);
}

static int by_place(const void *first, const void *second) {
    const tp_xy *a = first, *b = second;
    return a->x != b->x ? (a->x > b->x) - (a->x < b->x) : (a->y > b->y) - (a->y < b->y);
}

/* Andrew's monotone chain, which sorts the points. Gives the number of edges; the first corner is also the last. */
static int find_hull(tp_xy *points, int count, tp_xy *hull) {
    qsort(points, (size_t)count, sizeof *points, by_place);
    int n = 0;
    for (int i = 0; i < 2 * count - 1; i++) {
        tp_xy p = points[i < count ? i : 2 * count - 2 - i];
        while (n > 1 && by_place(&hull[n - 1], &points[count - 1]) &&
               tp_xy_cross(tp_xy_minus(hull[n - 1], hull[n - 2]), tp_xy_minus(p, hull[n - 1])) <= 0)
            n--;
        hull[n++] = p;
    }
    return n - 1;
}

/* Two for each stretch of the outline that lies along the edge. */
static int count_along(const tp_xy edge[2], const tp_xy *points, int count) {
    tp_xy along = tp_xy_minus(edge[1], edge[0]);
    int found = 0;
    bool was_on = false;
    for (int i = 0; i < count; i++) {
        bool is_on = tp_xy_cross(along, tp_xy_minus(points[i], edge[0])) <= IN_LINE * tp_xy_dot(along, along);
        found += 2 * (is_on && !was_on);
        was_on = is_on;
    }
    return found;
}

static bool count_in_line(const tp_loops *loops, int *most) {
    tp_arena arena = {0};
    int count = 2 * loops->count;
    tp_xy *points = TP_TAKE(&arena, tp_xy, count), *sorted = TP_TAKE(&arena, tp_xy, count);
    tp_xy *hull = TP_TAKE(&arena, tp_xy, 2 * count);
    bool has_memory = points && sorted && hull;
    for (int i = 0; has_memory && i < count; i++) {
        const tp_arc *arc = &loops->arcs[i / 2];
        points[i] = sorted[i] = i % 2 ? tp_arc_at(arc, tp_middle_of(arc)).point : arc->end[0];
    }
    int n_edges = has_memory ? find_hull(sorted, count, hull) : 0;
    double girth = 0;
    for (int i = 0; i < n_edges; i++) girth += tp_xy_distance(hull[i], hull[i + 1]);
    for (int i = 0; i < n_edges; i++)
        if (LONG_EDGES * tp_xy_distance(hull[i], hull[i + 1]) > girth)
            *most = more(count_along(hull + i, points, count), *most);
    tp_arena_free(&arena);
    return has_memory;
}

/* The places that are nearly as close to the centre of a hole as any, which a shaft that fills it touches. */
static int count_round(const tp_arc *arcs, int count) {
    double moments[TP_AREA_MOMENTS];
    tp_weigh_arcs(arcs, count, arcs->end[0], moments);
    tp_xy centre = tp_xy_plus(arcs->end[0], 1 / moments[0], (tp_xy){moments[1], moments[2]});
    double least = INFINITY;
    for (int i = 0; i < count; i++) least = tp_lower(tp_foot_on(&arcs[i], centre).distance, least);
    int found = 0;
    for (int i = 0; i < count; i++) {
        tp_foot foot = tp_foot_on(&arcs[i], centre);
        const tp_arc *before = &arcs[(i + count - 1) % count];
        bool is_nearest = foot.at > arcs[i].range[0] || tp_foot_on(before, centre).at == before->range[1];
        found += is_nearest && foot.at < arcs[i].range[1] && foot.distance < (1 + IN_ROUND) * least;
    }
    return found;
}

/* A convex loop touches at one point, or at the two ends of a flat. Each hollow adds as many again. */
static void count_loop(const tp_arc *arcs, int count, tp_lobes *lobes) {
    int hollows = 0;
    bool has_flats = false, was_hollow = arcs[count - 1].least_curvature < 0;
    double area = 0, radius = 0;
    tp_xy centre = {0};
    for (int i = 0; i < count; i++) {
        double turn = tp_turn_between(&arcs[(i + count - 1) % count], &arcs[i]);
        bool is_hollow = turn < 0 || arcs[i].least_curvature < 0;
        has_flats |= arcs[i].form == TP_STRAIGHT || turn > 0;
        hollows += turn < 0 || (is_hollow && (turn > 0 || !was_hollow || count == 1));
        was_hollow = arcs[i].least_curvature < 0;
        lobes->is_convex &= !is_hollow;
        lobes->is_oval &= turn == 0 && arcs[i].least_curvature > 0;
        area += tp_swept_area(&arcs[i], arcs->end[0]);
        centre = tp_xy_plus(centre, 0.5 / count, tp_xy_plus(arcs[i].bound.end[0], 1, arcs[i].bound.end[1]));
    }
    for (int i = 0; i < count; i++) radius = tp_higher(tp_xy_distance(arcs[i].end[0], centre), radius);
    if (area < 0) lobes->round = more(count_round(arcs, count), lobes->round);
    int own = (has_flats ? 2 : 1) * (1 + hollows);
    lobes->near = fewer(lobes->near + own, MOST_NEAR);
    int *all = area > 0 ? &lobes->outer : &lobes->inner;
    if (own > *all) *(area > 0 ? &lobes->size : &lobes->hole_size) = size_of(radius);
    *all = more(own, *all);
}

bool tp_count_lobes(const tp_loops *loops, tp_lobes *lobes) {
    *lobes = (tp_lobes){.near = loops->is_endless, .in_line = 1, .is_convex = true, .is_oval = true};
    for (int i = 0, first = 0; i < loops->count; i++) {
        if (!loops->arcs[i].ends_loop) continue;
        count_loop(loops->arcs + first, i + 1 - first, lobes);
        if (first) lobes->is_convex = lobes->is_oval = false;
        first = i + 1;
    }
    double clear = tp_clear_radius_of(loops);
    if (clear > 0) lobes->clear_size = clear < INFINITY ? size_of(clear) : INT_MAX;
    return loops->is_endless || count_in_line(loops, &lobes->in_line);
}

tp_lobes tp_guess_lobes(int near, int in_line, int all, bool is_hole) {
    return (tp_lobes){.near = near, .in_line = in_line, .outer = is_hole ? 0 : all, .inner = is_hole ? all : 0};
}

tp_lobes tp_lobes_of_gear(int teeth, tp_expr module, bool is_internal) {
    tp_lobes lobes = tp_guess_lobes(OF_A_GEAR * (1 + is_internal) + more((int)(sqrt(teeth) / ROOT_A_LOBE) - 1, 0), 0,
                                    2 * teeth, is_internal);
    lobes.size = lobes.hole_size = tp_is_constant(module) ? size_of(module->value * (teeth / 2.0 + 1)) : 0;
    lobes.teeth = teeth;
    lobes.round = is_internal ? 2 * teeth : 0;
    return lobes;
}

bool tp_lobes_meet_once(const tp_lobes *a, const tp_lobes *b, bool is_ball) {
    if (b->is_convex && a->is_convex && (a->is_oval || b->is_oval)) return true;
    return is_ball && a->is_oval && (b->clears_its_circles || (a->size && a->size < b->clear_size));
}

static tp_lobes lobes_of(const tp_shape *shape) {
    if (shape->recipe) return shape->recipe->lobes;
    if (tp_has_surface(shape, TP_SURFACE_HALF_SPACE)) return (tp_lobes){1, 1, .is_convex = true};
    int corners = fewer(shape->n_vertices, MOST_OF_A_POLYGON);
    if (corners) return (tp_lobes){corners, 2, .outer = corners, .is_convex = true};
    if (!tp_shape_is_round(shape)) return tp_guess_lobes(OF_A_POCKET, 2, 0, false);
    tp_lobes lobes = tp_guess_lobes(1, 1, 1, tp_has_surface(shape, TP_SURFACE_HOLLOW));
    lobes.is_convex = lobes.is_oval = shape->type == &tp_circle_type && !tp_shape_is_point(shape);
    lobes.size = lobes.hole_size = tp_is_constant(shape->radius) ? size_of(shape->radius->value) : 0;
    if (tp_shape_is_point(shape)) lobes.size = 1;
    return lobes;
}

void tp_add_lobes(tp_lobes *sum, const tp_shape *shape) {
    tp_lobes own = lobes_of(shape);
    if (!sum->near) {
        *sum = own;
        return;
    }
    *sum = (tp_lobes){sum->near + own.near,   sum->in_line + own.in_line,
                      sum->round + own.round, sum->outer + own.outer,
                      sum->inner + own.inner, .hole_size = own.inner ? own.hole_size : sum->hole_size};
}

static bool may_nest(const tp_lobes *hole, const tp_lobes *part) {
    return !hole->hole_size || !part->size || abs(hole->hole_size - part->size) <= NESTING;
}

/* An internal gear's teeth part from its pinion's the sooner, the more it has to spare. */
static int when_nested(const tp_lobes *hole, const tp_lobes *part) {
    if (!hole->inner || !part->outer) return 0;
    if (hole->teeth && part->teeth) {
        int parting = 1 + abs(hole->teeth - part->teeth);
        return (hole->inner + part->outer) / (parting < 10 ? parting : parting * parting);
    }
    return may_nest(hole, part) ? hole->inner + part->outer : 0;
}

int tp_most_meetings(const tp_lobes *a, const tp_lobes *b, bool is_ball) {
    if (is_ball) return fewer(more(fewer(b->near, MOST_ON_A_BALL), may_nest(b, a) ? b->round : 0), MOST_MEETINGS);
    int count = more(fewer(a->near + b->near, MOST_APART), more(when_nested(a, b), when_nested(b, a)));
    return fewer(more(a->in_line && b->in_line ? a->in_line + b->in_line : 0, count), MOST_MEETINGS);
}
