/* Whether a neighbour's surface is in the same dent as a point, from its signed distance. */
#include "geometry/pair.h"
#include "geometry/shapes/box.h"
#include "geometry/turned/turned.h"
#include "mechanics/pair_scene.h"

/* A surface that lies lower by this share of the overlap adds 15% to the force. */
static const double IN_DENT = 0.72;
/* It faces the same way if the distance from it grows at this rate, over so many times the nearness that counts. */
static const double ONE_WAY = 0.95, STRIDE = 20;

static tp_expr height_over_box(const tp_shape *box, tp_vec p) {
    tp_expr zero = tp_like(p.at[0], 0), rounding = box->rounding ? box->rounding : zero, inside = NULL;
    for (int k = 0; k < 3; k++) {
        tp_expr past = tp_sub(tp_abs(p.at[k]), tp_sub(tp_scale(0.5, tp_box_size(box).at[k]), rounding));
        inside = k ? tp_max(past, inside) : past;
        p.at[k] = tp_max(past, zero);
    }
    return tp_sub(tp_add(tp_safe_norm(p), tp_min(inside, zero)), rounding);
}

/* One step of Newton's method on |p / radii| = 1. */
static tp_expr height_over_ellipsoid(const tp_shape *ellipsoid, tp_vec p) {
    tp_vec slope;
    for (int k = 0; k < 3; k++) {
        p.at[k] = tp_div(p.at[k], ellipsoid->own[k]);
        slope.at[k] = tp_div(p.at[k], ellipsoid->own[k]);
    }
    tp_expr size = tp_safe_norm(p);
    return tp_div(tp_mul(size, tp_offset(size, -1)), tp_safe_norm(slope));
}

/* NULL without memory. */
static tp_expr height_over(tp_arena *arena, const tp_neighbour *n, tp_vec place) {
    tp_vec apart = tp_vec_sub(place, n->at);
    if (n->radius) return tp_sub(tp_safe_norm(apart), n->radius);
    tp_expr most = NULL;
    for (int i = 0; i < n->n_sides; i++) {
        tp_expr own = tp_sub(tp_dot(n->sides[i].normal, apart), n->sides[i].offset);
        most = i ? tp_max(own, most) : own;
    }
    if (most) return most;
    apart = tp_mat_transposed_vec(n->shape->axes, apart);
    if (n->shape->meridian) return tp_height_over_turned(arena, n->shape, apart);
    return (n->shape->type == &tp_box_type ? height_over_box : height_over_ellipsoid)(n->shape, apart);
}

tp_expr tp_shares_dent(tp_arena *arena, const tp_neighbour *n, const tp_touch *touch, tp_vec place, tp_vec out) {
    tp_expr near = tp_fma(tp_like(n->slack, -IN_DENT), tp_min(touch->gap, tp_like(n->slack, 0)), n->slack);
    tp_expr stride = tp_scale(STRIDE, near), height = height_over(arena, n, place);
    /* Slices of lines that meet end to end each stand for their own length, so the other must go on underneath. */
    tp_expr other = height_over(arena, n, tp_vec_fma(touch->is_line ? tp_neg(stride) : stride, out, place));
    if (!height || !other) return tp_boolean(near->graph, false);
    tp_expr faces =
        touch->is_line ? tp_lt(other, tp_neg(near)) : tp_gt(tp_sub(other, height), tp_scale(ONE_WAY, stride));
    return tp_and(tp_lt(height, near), faces);
}
