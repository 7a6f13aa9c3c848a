/* An ellipsoid against a cylinder or a capsule: one point, which passes from the flank to an end, or over the rim to
 * the flat. Each is a ball's sweep of a core, which for a capsule is a stretch of its axis. */
#include "geometry/ellipsoid/contact.h"
#include "geometry/shapes/ellipsoid.h"
#include "geometry/turned/meridian.h"

/* A cylinder's core keeps this share of its radius. */
static const double THINNEST = 1e-9;

/* In the ellipsoid's axes. */
typedef struct rod {
    const tp_shape *shapes[2];
    tp_vec centre, axis;
    tp_expr radius, rounding, half; /* the last is the core's */
} rod;

typedef struct found {
    tp_vec normal, point;
    tp_expr gap, too_deep;
    tp_hertz hertz;
    tp_own_gradient hardening;
} found;

static found found_along(const rod *r, const tp_other_core *core, tp_vec normal, tp_expr sweep, tp_expr curvature) {
    tp_ellipsoid_contact c = tp_contact_along(r->shapes[0], core, normal);
    found f = {normal, c.point, tp_sub(c.distance, sweep), .too_deep = c.too_deep};
    f.hertz = tp_ellipsoid_hertz(&c, r->shapes, curvature, &f.hardening);
    return f;
}

static found found_when(tp_expr mask, found yes, found no) {
    return (found){tp_vec_when(mask, yes.normal, no.normal),
                   tp_vec_when(mask, yes.point, no.point),
                   tp_when(mask, yes.gap, no.gap),
                   tp_when(mask, yes.too_deep, no.too_deep),
                   tp_hertz_when(mask, yes.hertz, no.hertz),
                   {tp_vec_when(mask, yes.hardening.by_shift, no.hardening.by_shift),
                    tp_vec_when(mask, yes.hardening.by_turn, no.hardening.by_turn)}};
}

static tp_other_core line_through(tp_vec point, tp_vec direction) {
    tp_other_core line = tp_point_core(point);
    line.line = direction;
    line.is_line = tp_not(line.is_line);
    return line;
}

/* How far along the axis the ellipsoid is nearest to it; or deepest about it, as it measures depth itself. */
static tp_expr station_of(const rod *r, const found *flank) {
    tp_vec scaled = r->axis;
    for (int k = 0; k < 3; k++) scaled.at[k] = tp_div(scaled.at[k], tp_square(r->shapes[0]->own[k]));
    return tp_select(tp_gt(flank->gap, tp_neg(r->radius)), tp_dot(tp_vec_sub(flank->point, r->centre), r->axis),
                     tp_neg(tp_div(tp_dot(r->centre, scaled), tp_dot(r->axis, scaled))));
}

/* The search starts from the rim's tangent where the flat's point has left it, which does better than the flat. */
static found on_rim(const rod *r, tp_vec up, tp_vec end, tp_expr core_radius, tp_vec outward) {
    tp_other_core tangent = line_through(tp_vec_fma(core_radius, outward, end), tp_cross(r->axis, outward));
    tp_other_core disc = tp_point_core(end);
    disc.disc_radius = core_radius;
    disc.disc_axis = up;
    for (int k = 0; k < 3; k++)
        disc.quadric.squares.row[k] = tp_vec_scale(
            tp_square(core_radius), tp_vec_fma(tp_neg(r->axis.at[k]), r->axis, tp_mat_identity(r->half->graph).row[k]));
    tp_vec hint = tp_normal_from_core(r->shapes[0], &tangent),
           normal = tp_normal_from_ellipsoid(r->shapes[0], &disc, &hint);
    return found_along(r, &disc, normal, r->rounding,
                       tp_inverse(tp_select(tp_is_positive(r->rounding), r->rounding, r->radius)));
}

/* Gives a mask of whether that is on the rim. `up` is the axis, towards the nearer end. */
static tp_expr on_cylinder(const rod *r, tp_vec up, tp_expr is_past_flank, found *best) {
    tp_expr core_radius = tp_max(tp_sub(r->radius, r->rounding), tp_scale(THINNEST, r->radius));
    tp_other_core plane = tp_point_core(tp_vec_fma(r->half, up, r->centre));
    plane.is_flat = tp_not(plane.is_flat);
    found flat = found_along(r, &plane, up, r->rounding, tp_like(r->half, 0));
    tp_vec aside = tp_vec_sub(flat.point, plane.at);
    aside = tp_vec_fma(tp_neg(tp_dot(aside, up)), up, aside);
    tp_expr distance = tp_safe_norm(aside), is_flat = tp_and(tp_le(distance, core_radius), tp_ge(flat.gap, best->gap));
    tp_expr is_on_rim = tp_and(is_past_flank, tp_not(is_flat));
    found rim = on_rim(r, up, plane.at, core_radius, tp_vec_scale(tp_inverse(distance), aside));
    *best = found_when(is_on_rim, rim, found_when(is_flat, flat, *best));
    return is_on_rim;
}

tp_touch *tp_ellipsoid_on_rod(tp_arena *arena, tp_placed a, tp_placed b, int *count) {
    const tp_expr *own = b.shape->own;
    bool is_capsule = b.shape->type == &tp_capsule_type;
    rod r = {{a.shape, b.shape},
             tp_place_beside(a, b),
             tp_mat_transposed_vec(tp_axes_in_world(a), tp_to_world(b, b.shape->direction)),
             own[TP_TURNED_RADIUS],
             own[is_capsule ? TP_TURNED_RADIUS : TP_TURNED_ROUNDING],
             tp_scale(0.5, own[TP_TURNED_LENGTH])};
    if (!is_capsule) r.half = tp_sub(r.half, r.rounding);
    tp_other_core axis = line_through(r.centre, r.axis);
    found best = found_along(&r, &axis, tp_normal_from_core(a.shape, &axis), r.radius, tp_inverse(r.radius));
    tp_expr station = station_of(&r, &best), is_past_flank = tp_gt(tp_abs(station), r.half);
    tp_expr corner = tp_boolean(station->graph, false);
    tp_vec up = tp_vec_select(tp_is_negative(station), tp_vec_neg(r.axis), r.axis);
    if (is_capsule) {
        tp_other_core end = tp_point_core(tp_vec_fma(r.half, up, r.centre));
        end.disc_radius = tp_like(station, 0);
        end.disc_axis = up;
        best =
            found_when(is_past_flank,
                       found_along(&r, &end, tp_normal_from_core(a.shape, &end), r.radius, tp_inverse(r.radius)), best);
    } else {
        corner = tp_and(on_cylinder(&r, up, is_past_flank, &best), tp_not(tp_is_positive(r.rounding)));
    }
    tp_touch touch = tp_ellipsoid_touch(a, b, best.point, best.gap, tp_mat_vec(tp_axes_in_world(a), best.normal));
    tp_set_ellipsoid_hertz(&touch, a, b, best.hertz, best.hardening, corner);
    touch.size = tp_min(touch.size, own[TP_TURNED_WIDTH]);
    touch.too_deep = tp_or(best.too_deep, tp_lt(best.gap, tp_scale(-0.5, touch.size)));
    return tp_single_touch(arena, touch, count);
}
