#include "geometry/pair.h"

tp_displacement tp_displacement_between(const tp_pose *from, const tp_pose *to) {
    return (tp_displacement){tp_vec_sub(to->start, from->start), tp_vec_sub(to->shift, from->shift)};
}

tp_displacement tp_displacement_add(tp_displacement way, tp_vec v) {
    for (int i = 0; i < 3; i++) {
        tp_expr *part = v.at[i]->variation == TP_PER_STEP ? &way.moving.at[i] : &way.fixed.at[i];
        *part = tp_add(*part, v.at[i]);
    }
    return way;
}

tp_expr tp_displacement_along(tp_displacement way, tp_vec direction, tp_expr less) {
    tp_expr sum = tp_neg(less);
    for (int i = 0; i < 3; i++)
        if (direction.at[i]->variation < TP_PER_STEP) sum = tp_fma(direction.at[i], way.fixed.at[i], sum);
    for (int i = 0; i < 3; i++) {
        bool turns = direction.at[i]->variation == TP_PER_STEP;
        sum = tp_fma(direction.at[i], turns ? tp_add(way.fixed.at[i], way.moving.at[i]) : way.moving.at[i], sum);
    }
    return sum;
}

tp_displacement tp_displacement_to_shape(tp_placed a, tp_placed b) {
    return tp_displacement_add(tp_displacement_between(b.pose, a.pose), tp_shape_offset(a));
}

tp_vec tp_shape_separation(tp_placed a, tp_placed b) {
    return tp_displacement_vec(tp_displacement_add(tp_displacement_to_shape(a, b), tp_vec_neg(tp_shape_offset(b))));
}

tp_expr tp_safe_norm(tp_vec v) {
    tp_expr square = tp_like(v.at[0], TP_TINY * TP_TINY);
    for (int i = 0; i < 3; i++) square = tp_fma(v.at[i], v.at[i], square);
    return tp_sqrt(square);
}

tp_touch tp_corner_touch(tp_expr gap, tp_vec normal, tp_vec base_a, tp_vec base_b, tp_expr back) {
    tp_expr always = tp_boolean(gap->graph, true), never = tp_not(always);
    return (tp_touch){.gap = gap,
                      .distance = gap,
                      .exists = always,
                      .normal = normal,
                      .arm = {tp_vec_fma(tp_neg(back), normal, base_a), tp_vec_fma(tp_neg(back), normal, base_b)},
                      .lever = {tp_cross(base_a, normal), tp_cross(base_b, normal)},
                      .base = {base_a, base_b},
                      .back = {back, back},
                      .hertz = tp_no_hertz(gap->graph),
                      .stiffness_gradient = tp_vec_zero(gap->graph),
                      .corner = always,
                      .too_deep = never};
}

tp_touch tp_round_touch(tp_placed a, tp_placed b, tp_expr gap, tp_vec normal) {
    tp_expr radius = tp_round_radius(a), back = tp_fma(tp_like(gap, 0.5), gap, radius);
    tp_touch touch =
        tp_corner_touch(gap, normal, tp_shape_offset(a), tp_displacement_vec(tp_displacement_to_shape(a, b)), back);
    if (!tp_is_point(a)) {
        touch.size = radius;
        touch.too_deep = tp_lt(gap, tp_neg(radius));
    }
    return touch;
}

tp_hertz tp_hertz_between(const tp_shape *a, const tp_shape *b, const tp_expr curvature[2]) {
    tp_hertz none = tp_no_hertz(curvature[0]->graph), hertz;
    const tp_expr lateral[2] = {a->lateral_curvature, b->lateral_curvature};
    bool elastic = a->compliance && b->compliance;
    tp_expr compliance = elastic ? tp_add(a->compliance, b->compliance) : none.stiffness;
    if (tp_are_prisms(a, b))
        hertz = tp_line_contact(compliance, curvature,
                                !a->width   ? b->width
                                : !b->width ? a->width
                                            : tp_min(a->width, b->width));
    else
        hertz = tp_hertz_contact(compliance, curvature, a->type->dimensions == 2 ? lateral : curvature);
    none.conforms = hertz.conforms;
    return elastic ? hertz : none;
}

tp_hertz tp_pair_hertz(tp_placed a, tp_placed b, tp_expr curvature) {
    if (tp_is_point(a)) return tp_no_hertz(curvature->graph);
    return tp_hertz_between(a.shape, b.shape, (tp_expr[]){tp_inverse(a.shape->radius), curvature});
}

/* Where they conform in the plane, any patch is too large. A line's K does not depend on them, and holds at a corner
 * too.
 */
void tp_set_local_hertz(tp_touch *touch, const tp_shape *const shape[2], const tp_expr curvature[2], tp_expr corner) {
    tp_hertz hertz = tp_hertz_between(shape[0], shape[1], curvature);
    tp_expr zero = tp_like(corner, 0), never = tp_boolean(zero->graph, false);
    tp_expr conforms = tp_not(tp_is_positive(tp_add(curvature[0], curvature[1])));
    hertz.most_force = tp_select(conforms, tp_like(zero, -1), hertz.most_force);
    if (tp_are_prisms(shape[0], shape[1])) {
        hertz.pressure_factor = tp_select(corner, tp_like(zero, __builtin_nan("")), hertz.pressure_factor);
        hertz.most_force = tp_select(corner, tp_like(zero, __builtin_inf()), hertz.most_force);
        hertz.conforms = corner = never;
    } else {
        if (shape[0]->compliance && shape[1]->compliance) hertz.stiffness = tp_select(conforms, zero, hertz.stiffness);
        hertz.conforms = tp_not(tp_is_positive(tp_add(shape[0]->lateral_curvature, shape[1]->lateral_curvature)));
    }
    tp_set_hertz(touch, hertz, corner);
}

void tp_set_hertz(tp_touch *touch, tp_hertz hertz, tp_expr corner) {
    touch->hertz = tp_hertz_select(corner, tp_no_hertz(corner->graph), hertz);
    touch->hertz.conforms = hertz.conforms;
    touch->corner = corner;
}

tp_touch *tp_single_touch(tp_arena *arena, tp_touch touch, int *count) {
    tp_touch *list = TP_TAKE(arena, tp_touch, 1);
    if (list) *list = touch;
    *count = 1;
    return list;
}
