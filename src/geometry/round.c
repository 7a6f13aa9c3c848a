/* A point, circle or sphere against a surface of one curvature. */
#include "geometry/pair.h"

static tp_touch smooth_touch(tp_placed a, tp_placed b, tp_expr gap, tp_vec normal, tp_expr curvature) {
    tp_touch touch = tp_round_touch(a, b, gap, normal);
    tp_set_hertz(&touch, tp_pair_hertz(a, b, curvature), tp_boolean(gap->graph, tp_is_point(a)));
    touch.is_smooth = true;
    return touch;
}

/* `sense` is 1 for a solid b and -1 for a hollow one:  gap = sense (|d| - Rb) - Ra,  n = sense d / |d|. */
static tp_touch curved_touch(tp_placed a, tp_placed b, double sense) {
    tp_vec d = tp_shape_separation(a, b);
    tp_expr length = tp_safe_norm(d), radius = tp_scale(sense, b.shape->radius);
    tp_expr gap = tp_sub(tp_scale(sense, length), tp_add(tp_round_radius(a), radius));
    tp_vec normal = tp_vec_scale(tp_div(tp_like(gap, sense), length), d);
    /* Where the centres coincide, any direction will do. */
    tp_expr concentric = tp_lt(length, tp_like(gap, 2 * TP_TINY));
    normal.at[1] = tp_select(concentric, tp_like(gap, 1), normal.at[1]);

    tp_touch touch = smooth_touch(a, b, gap, normal, tp_inverse(radius));
    touch.concentric = concentric;
    touch.base[1] = tp_shape_offset(b);
    touch.back[1] = tp_neg(tp_fma(tp_like(gap, 0.5), gap, radius));
    touch.arm[1] = tp_vec_fma(tp_neg(touch.back[1]), normal, touch.base[1]);
    touch.lever[1] = tp_cross(tp_shape_offset(b), normal);
    touch.size = touch.size ? tp_min(touch.size, b.shape->radius) : b.shape->radius;
    return touch;
}

tp_touch *tp_round_on_round(tp_arena *arena, tp_placed a, tp_placed b, int *count) {
    tp_touch touch = curved_touch(a, b, 1);
    /* A point cannot get deeper than the radius, so it is stopped half way, before it comes out on the far side. */
    touch.too_deep = tp_lt(touch.gap, tp_scale(tp_is_point(a) ? -0.5 : -1, touch.size));
    return tp_single_touch(arena, touch, count);
}

tp_touch *tp_round_in_hollow(tp_arena *arena, tp_placed a, tp_placed b, int *count) {
    return tp_single_touch(arena, curved_touch(a, b, -1), count);
}

tp_touch *tp_round_on_flat(tp_arena *arena, tp_placed a, tp_placed b, int *count) {
    tp_vec normal = tp_to_world(b, b.shape->direction);
    tp_expr level = tp_add(tp_dot(b.shape->direction, b.shape->at), tp_round_radius(a));
    tp_expr gap = tp_displacement_along(tp_displacement_to_shape(a, b), normal, level);
    return tp_single_touch(arena, smooth_touch(a, b, gap, normal, tp_like(gap, 0)), count);
}
