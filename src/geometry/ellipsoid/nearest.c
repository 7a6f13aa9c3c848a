/* The normal between an ellipsoid and a point, a line or another ellipsoid. A lane iterates until it has converged, and
 * lanes that all have skip the rest. A last step of Newton's, from a normal that counts as constant, then gives the
 * derivatives. */
#include "geometry/ellipsoid/contact.h"
#include "geometry/shapes/ellipsoid.h"

/* Enough for any pose, up to the limits on the radii. */
enum { SECULAR_STEPS = 14, FIRST_GUESSES = 3, ASCENT_STEPS = 22 };
/* A step this small leaves an error of its square, and the last step squares that again. */
static const double CONVERGED = 1e-5;
/* A point that is this share of the size from a plane of symmetry is on neither side, and is moved off it. */
static const double OFF_CENTRE = 1e-13;
/* A step that loses more than rounding is cut to this share. */
static const double ROUNDING = 1e-14, CUT = 0.3;

static tp_vec direction_of(tp_vec v) { return tp_vec_scale(tp_inverse(tp_safe_norm(v)), v); }

/* The same, to rounding, but with no derivative. */
static tp_vec held_still(tp_vec unit) {
    for (int k = 0; k < 3; k++) unit.at[k] = tp_scale(0x1p-60, tp_floor(tp_scale(0x1p60, unit.at[k])));
    return unit;
}

/* From the other's point to the ellipsoid's. Where they are nearest, it lies along the normal. */
static tp_vec between(const tp_ellipsoid_contact *c) {
    tp_vec apart = tp_vec_sub(c->point, c->other.at);
    if (tp_is_value(c->reach[1], 0)) return apart;
    return tp_vec_fma(tp_neg(tp_inverse(c->reach[1])), tp_mat_vec(c->other.quadric.squares, c->normal), apart);
}

static tp_vec polished(const tp_ellipsoid_contact *c) {
    return direction_of(tp_vec_add(c->normal, tp_turn_of_normal(c, between(c))));
}

/* m = (M + t)^-1 y lies along the normal where m' M m = 1, and is held across a line. `poles` stand for M in the first
 * of these. */
typedef struct secular {
    tp_vec squares, poles, y, line;
    tp_expr least; /* of t */
} secular;

static tp_vec solved(const secular *s, tp_expr t, tp_vec right) {
    tp_vec x, along;
    for (int k = 0; k < 3; k++) {
        tp_expr inverse = tp_inverse(tp_add(s->poles.at[k], t));
        x.at[k] = tp_mul(inverse, right.at[k]);
        along.at[k] = tp_mul(inverse, s->line.at[k]);
    }
    if (tp_vec_is_zero(s->line)) return x;
    return tp_vec_fma(tp_neg(tp_div(tp_dot(s->line, x), tp_offset(tp_dot(s->line, along), TP_TINY))), along, x);
}

/* 1 / sqrt(m' M m) is concave in t and nearly straight, so Newton's steps rise to its root (More and Sorensen). */
static tp_vec root_of(const secular *s, tp_expr t) {
    tp_expr goes_on = tp_boolean(t->graph, true);
    for (int i = 0; i < SECULAR_STEPS; i++) {
        tp_vec m = solved(s, t, s->y), point;
        for (int k = 0; k < 3; k++) point.at[k] = tp_mul(s->squares.at[k], m.at[k]);
        tp_expr square = tp_dot(m, point), excess = tp_offset(tp_sqrt(square), -1);
        tp_expr fall = tp_offset(tp_dot(point, solved(s, t, m)), TP_TINY * TP_TINY);
        t = tp_when(goes_on, tp_max(tp_fma(excess, tp_div(square, fall), t), s->least), t);
        goes_on = tp_gt(tp_when(goes_on, tp_abs(excess), tp_like(t, 0)), tp_like(t, CONVERGED));
    }
    return direction_of(solved(s, t, s->y));
}

static secular secular_of(const tp_shape *shape, tp_vec y, tp_vec line) {
    secular s = {.line = line};
    tp_expr least = tp_scale(OFF_CENTRE, tp_least_radius(shape));
    for (int k = 0; k < 3; k++) {
        s.squares.at[k] = s.poles.at[k] = tp_square(shape->own[k]);
        s.y.at[k] = tp_select(tp_lt(tp_abs(y.at[k]), least), tp_scale(k + 1, least), y.at[k]);
    }
    return s;
}

tp_vec tp_normal_from_core(const tp_shape *shape, const tp_other_core *core) {
    secular s = secular_of(shape, core->at, core->line);
    s.least = tp_scale(-TP_POLE_OF_ELLIPSOID, tp_square(tp_least_radius(shape)));
    tp_vec normal = tp_vec_neg(held_still(root_of(&s, tp_like(s.least, 0))));
    if (!tp_vec_is_zero(core->line))
        normal = direction_of(tp_vec_fma(tp_neg(tp_dot(normal, core->line)), core->line, normal));
    tp_ellipsoid_contact c = tp_contact_along(shape, core, normal);
    return polished(&c);
}

/* Here t runs from the last pole the other way. */
tp_vec tp_normal_in_hollow(const tp_shape *shape, tp_vec centre) {
    tp_other_core core = tp_point_core(centre);
    secular s = secular_of(shape, centre, core.line);
    s.least = tp_like(centre.at[0], 0);
    for (int k = 0; k < 3; k++) {
        s.poles.at[k] = tp_sub(tp_square(tp_greatest_radius(shape)), s.squares.at[k]);
        s.least = tp_max(tp_sub(tp_abs(tp_mul(shape->own[k], s.y.at[k])), s.poles.at[k]), s.least);
    }
    tp_quadric own = tp_quadric_of(shape, tp_mat_identity(s.least->graph));
    tp_ellipsoid_contact c = tp_frame_of_contact(&own, &core, held_still(root_of(&s, s.least)));
    tp_find_give(&c, c.distance);
    return polished(&c);
}

/* Along m^-1 v, for a positive definite m. */
static tp_vec direction_solving(tp_mat m, tp_vec v) {
    tp_vec x;
    for (int i = 0; i < 3; i++) x.at[i] = tp_dot(tp_cross(m.row[(i + 1) % 3], m.row[(i + 2) % 3]), v);
    return direction_of(x);
}

/* The centres are (M1 / h1 + M2 / h2 + distance) n apart. With the last normal's h and distance, that gives the next.
 */
static tp_vec first_guess(const tp_quadric *own, const tp_other_core *other, tp_expr size) {
    tp_vec apart = tp_vec_neg(other->at);
    apart.at[2] = tp_add(apart.at[2], tp_scale(OFF_CENTRE, size));
    tp_vec normal = direction_of(apart);
    for (int i = 0; i < FIRST_GUESSES; i++) {
        tp_ellipsoid_contact c = tp_frame_of_contact(own, other, normal);
        tp_mat m;
        for (int k = 0; k < 3; k++) {
            m.row[k] = tp_vec_fma(tp_inverse(c.reach[0]), own->squares.row[k],
                                  tp_vec_scale(tp_inverse(c.reach[1]), other->quadric.squares.row[k]));
            m.row[k].at[k] = tp_add(m.row[k].at[k], tp_max(c.distance, tp_like(size, 0)));
        }
        normal = direction_solving(m, apart);
    }
    return normal;
}

/* Newton's steps up the gap between the two planes, each cut until it gains. */
static tp_vec uphill_of(const tp_shape *shape, const tp_other_core *other, tp_vec start) {
    tp_expr radius = tp_least_radius(shape), zero = tp_like(radius, 0), goes_on = tp_boolean(zero->graph, true);
    tp_quadric own = tp_quadric_of(shape, tp_mat_identity(zero->graph));
    tp_vec best = start, step = tp_vec_zero(zero->graph);
    tp_expr most = NULL;
    for (int i = 0; i < ASCENT_STEPS; i++) {
        tp_ellipsoid_contact c = tp_frame_of_contact(&own, other, i ? direction_of(tp_vec_add(best, step)) : best);
        tp_expr depth =
            tp_add(tp_div(tp_square(radius), c.reach[0]), tp_div(tp_square(other->quadric.least_radius), c.reach[1]));
        tp_find_give(&c, tp_max(c.distance, tp_scale(-TP_STIFFEST_IN_ELLIPSOID, depth)));
        tp_expr noise = tp_scale(ROUNDING, tp_add(tp_abs(c.distance), tp_add(c.reach[0], c.reach[1])));
        tp_expr gains = i ? tp_ge(tp_add(c.distance, noise), most) : goes_on;
        tp_vec next = tp_vec_select(gains, tp_turn_of_normal(&c, between(&c)), tp_vec_scale(tp_like(zero, CUT), step));
        best = tp_vec_when(goes_on, tp_vec_select(gains, c.normal, best), best);
        most = i ? tp_when(goes_on, tp_select(gains, c.distance, most), most) : c.distance;
        step = tp_vec_when(goes_on, next, step);
        goes_on = tp_gt(tp_dot(step, step), tp_like(zero, CONVERGED * CONVERGED / TP_MOST_ASPECT_IN_PAIR));
    }
    tp_ellipsoid_contact c = tp_contact_along(shape, other, held_still(direction_of(tp_vec_add(best, step))));
    return polished(&c);
}

tp_vec tp_normal_from_ellipsoid(const tp_shape *shape, const tp_other_core *other, const tp_vec *hint) {
    tp_quadric own = tp_quadric_of(shape, tp_mat_identity(other->at.at[0]->graph));
    tp_vec start = first_guess(&own, other, own.least_radius);
    if (hint)
        start = tp_vec_select(
            tp_gt(tp_frame_of_contact(&own, other, start).distance, tp_frame_of_contact(&own, other, *hint).distance),
            start, *hint);
    return uphill_of(shape, other, start);
}
