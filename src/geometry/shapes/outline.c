#include "geometry/shapes/outline.h"

#include "geometry/contour/contour.h"

/* A picture's arcs turn by at most this much each, and its splines' chords by the second [rad]. */
static const double DRAWN_ARC = 1.5, DRAWN_CHORD = 0.04;
/* A circle is about the origin to this share of its radius. */
static const double CENTRED = 1e-6;

int tp_numbers_to_trace(const tp_shape *shape, tp_expr *numbers) {
    if (numbers && tp_shape_is_round(shape)) *numbers = shape->radius;
    for (int i = 0; numbers && i < shape->n_numbers; i++) numbers[i] = shape->numbers[i];
    return tp_shape_is_round(shape) ? 1 : shape->n_numbers;
}

tp_vec tp_axis_of_outline(const tp_shape *shape) {
    const tp_expr *up = shape->direction.at;
    return up[0] ? tp_vec_of(up[1], tp_neg(up[0]), up[2]) : tp_transpose(shape->axes).row[0];
}

static tp_loops loops_of(const tp_recipe *recipe, tp_tracer *t) {
    if (recipe && recipe->is_hole) tp_invert_loops(t, 0, t->count);
    return (tp_loops){t->count, t->arcs, recipe && recipe->is_hole, t->width};
}

const tp_loops *tp_loops_of_shape(tp_arena *arena, const tp_shape *shape, const double *numbers) {
    if (shape->recipe && shape->recipe->traced) return shape->recipe->traced;
    tp_tracer t = {.arena = arena};
    tp_loops *loops = TP_TAKE(arena, tp_loops, 1);
    if (!loops) return NULL;
    shape->type->trace(shape->recipe, numbers, &t);
    *loops = loops_of(shape->recipe, &t);
    loops->is_endless |= tp_has_surface(shape, TP_SURFACE_HOLLOW);
    return t.flaw ? NULL : loops;
}

static void weigh(const tp_loops *loops, double *results) {
    double m[TP_AREA_MOMENTS];
    tp_xy origin = loops->arcs->end[0];
    tp_weigh_arcs(loops->arcs, loops->count, origin, m);
    double x = m[1] / m[0], y = m[2] / m[0], second[] = {m[3] - x * m[1], m[4] - x * m[2], m[5] - y * m[2]};
    /* A symmetric part's centre is on its axes, to the error of its fit. */
    double noise = TP_FIT_NOISE * sqrt((second[0] + second[2]) / m[0]);
    results[TP_OUTLINE_CENTRE] = fabs(origin.x + x) < noise ? 0 : origin.x + x;
    results[TP_OUTLINE_CENTRE + 1] = fabs(origin.y + y) < noise ? 0 : origin.y + y;
    results[TP_OUTLINE_AREA] = m[0];
    for (int i = 0; i < 3; i++) results[TP_OUTLINE_SECOND + i] = second[i];
}

static void bound(const tp_loops *loops, bool has_centre, double *results) {
    tp_xy centre = {results[TP_OUTLINE_CENTRE], results[TP_OUTLINE_CENTRE + 1]};
    double length = 0, radius = 0, area = 0;
    for (const tp_arc *arc = loops->arcs; arc < loops->arcs + loops->count; arc++) {
        length += arc->length;
        area += tp_swept_area(arc, loops->arcs->end[0]);
        if (has_centre) continue;
        centre = tp_xy_plus(centre, arc->length / length,
                            tp_xy_minus(tp_xy_middle(arc->bound.end[0], arc->bound.end[1]), centre));
    }
    for (int i = 0; i < 2 * loops->count; i++) {
        const tp_strip *strip = &loops->arcs[i / 2].bound;
        radius = tp_higher(tp_xy_distance(strip->end[i % 2], centre) + strip->radius, radius);
    }
    results[TP_OUTLINE_CENTRE] = centre.x;
    results[TP_OUTLINE_CENTRE + 1] = centre.y;
    results[TP_OUTLINE_RADIUS] = radius;
    results[TP_OUTLINE_WIDTH] = loops->width ? loops->width : fabs(area) / length;
}

/* Whether the loops are one that goes once about the origin and always faces away from it, and so cannot cross itself.
 */
static bool is_star_shaped(const tp_loops *loops) {
    double angle = 0;
    for (const tp_arc *arc = loops->arcs; arc < loops->arcs + loops->count; arc++) {
        double radius = tp_xy_length(arc->end[0]), height = tp_xy_dot(arc->end[0], arc->end_normal[0]);
        bool is_about_origin = arc->form == TP_ROUND && !arc->base && tp_xy_length(arc->origin) < CENTRED * arc->radius;
        if (!is_about_origin && !(height > arc->turning * (radius + arc->length))) return false;
        if (arc->ends_loop && arc + 1 < loops->arcs + loops->count) return false;
        angle += is_about_origin ? arc->turning : tp_xy_angle(arc->end[0], arc->end[1]);
    }
    return angle < 3 * M_PI;
}

tp_loops tp_survey_outline(const tp_recipe *recipe, tp_tracer *t, double results[TP_OUTLINE_RESULTS]) {
    tp_loops loops = loops_of(recipe, t);
    /* A gear's own checks leave its teeth no way to cross. */
    if (!t->flaw && recipe->type != &tp_gear_type && !is_star_shaped(&loops)) {
        tp_arena scratch = {0};
        tp_xy place = {0};
        const tp_contour *contour = tp_lone_contour(&scratch, &(tp_contour_part){0, &loops, {.turn = {1, 0}}});
        if (!contour || tp_meets_itself(contour, &place))
            tp_note_flaw(t, contour ? TP_CROSSES_ITSELF : TP_NO_ROOM_TO_TRACE, place, NAN);
        tp_arena_free(&scratch);
    }
    for (int i = 0; i < TP_OUTLINE_RESULTS; i++) results[i] = 0;
    results[TP_OUTLINE_FLAW] = t->flaw;
    if (t->flaw) return loops;
    if (recipe->is_weighed) weigh(&loops, results);
    bound(&loops, recipe->is_weighed, results);
    return loops;
}

/* It keeps nothing from row to row. */
void *tp_outline_create_work(const void *data, tp_arena *arena) {
    (void)data;
    return TP_TAKE(arena, char, 1);
}

void tp_outline_work_out(const void *data, void *work, const double *numbers, double *results) {
    (void)work;
    const tp_recipe *recipe = data;
    tp_arena arena = {0};
    tp_tracer t = {.arena = &arena};
    if (recipe->type == &tp_gear_type && !recipe->is_weighed) {
        tp_survey_gear(recipe, numbers, &t, results);
    } else {
        recipe->type->trace(recipe, numbers, &t);
        tp_survey_outline(recipe, &t, results);
    }
    tp_arena_free(&arena);
}

bool tp_learn_from_outline(tp_recipe *recipe) {
    const tp_loops *loops = recipe->traced;
    recipe->forms = TP_ROUND;
    for (int i = 0; i < loops->count; i++)
        recipe->forms |= loops->arcs[i].form | (loops->arcs[i].base ? TP_INVOLUTE : 0);
    return tp_count_lobes(loops, &recipe->lobes);
}

static tp_vec centre_of(const tp_shape *shape) {
    const tp_expr *own = shape->own + TP_OUTLINE_CENTRE;
    return tp_vec_add(shape->at, tp_mat_vec(shape->axes, tp_vec_of(own[0], own[1], tp_like(own[0], 0))));
}

tp_shape_bound tp_outline_bound(const tp_shape *shape) {
    if (!shape->recipe || shape->recipe->is_hole) return (tp_shape_bound){shape->at, NULL};
    return (tp_shape_bound){centre_of(shape), shape->own[TP_OUTLINE_RADIUS]};
}

tp_mass tp_outline_mass(const tp_shape *shape) {
    const tp_expr *second = shape->own + TP_OUTLINE_SECOND;
    tp_mass_moments own = tp_no_moments(second[0]->graph);
    for (int i = 0; i < 4; i++) own.second.row[i / 2].at[i % 2] = second[i / 2 + i % 2];
    return (tp_mass){shape->own[TP_OUTLINE_AREA], centre_of(shape), tp_moments_turned(own, shape->axes).second};
}

static void draw_arcs(const tp_loops *loops, const tp_pen *pen) {
    for (int i = 0; i < loops->count; i++) {
        const tp_arc *arc = &loops->arcs[i];
        bool is_circular = arc->form == TP_ROUND && !arc->base;
        int parts = 1 + (int)(arc->turning / (is_circular ? DRAWN_ARC : DRAWN_CHORD));
        if (!i || arc[-1].ends_loop) pen->to(pen->context, arc->end[0].x, arc->end[0].y, NAN);
        for (int k = 1; k <= parts; k++) {
            tp_xy p = tp_arc_at(arc, arc->range[0] + (arc->range[1] - arc->range[0]) * k / parts).point;
            pen->to(pen->context, p.x, p.y, is_circular ? arc->radius : 0);
        }
    }
}

/* A hole is drawn in a plate that is a little larger. */
void tp_draw_loops(const tp_shape *shape, const tp_pen *pen) {
    tp_arena arena = {0};
    double *numbers = TP_TAKE(&arena, double, shape->n_numbers);
    for (int i = 0; numbers && i < shape->n_numbers; i++) numbers[i] = tp_pen_value(pen, shape->numbers[i]);
    const tp_loops *loops = numbers ? tp_loops_of_shape(&arena, shape, numbers) : NULL;
    double x = tp_pen_value(pen, shape->axes.row[0].at[0]), y = tp_pen_value(pen, shape->axes.row[1].at[0]);
    for (int pass = 0; loops && pass <= loops->is_endless; pass++) {
        pen->begin(pen->context,
                   !loops->is_endless ? TP_PAINT_SOLID
                   : pass             ? TP_PAINT_EDGE
                                      : TP_PAINT_BULK,
                   (double[]){x, y, 0}, (double[]){-y, x, 0}, 0);
        draw_arcs(loops, pen);
        if (loops->is_endless && !pass) {
            tp_arc rim = tp_whole_circle(1.15 * tp_pen_value(pen, shape->own[TP_OUTLINE_RADIUS]));
            const tp_expr *centre = shape->own + TP_OUTLINE_CENTRE;
            tp_move_arc(&rim, &(tp_xy_motion){{1, 0}, {tp_pen_value(pen, centre[0]), tp_pen_value(pen, centre[1])}});
            draw_arcs(&(tp_loops){.count = 1, .arcs = &rim}, pen);
        }
        pen->end(pen->context);
    }
    tp_arena_free(&arena);
}
