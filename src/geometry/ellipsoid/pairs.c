/* An ellipsoid against a plane, a ball, a socket or another: one point, and no search. */
#include "geometry/ellipsoid/contact.h"
#include "geometry/shapes/ellipsoid.h"

/* From its own axes to the world's. */
tp_mat tp_axes_in_world(tp_placed side) { return tp_mat_mul(side.pose->rotation, side.shape->axes); }

tp_vec tp_place_beside(tp_placed ellipsoid, tp_placed other) {
    return tp_mat_transposed_vec(tp_axes_in_world(ellipsoid), tp_shape_separation(other, ellipsoid));
}

tp_touch tp_ellipsoid_touch(tp_placed a, tp_placed b, tp_vec point, tp_expr gap, tp_vec normal) {
    point = tp_mat_vec(tp_axes_in_world(a), point);
    tp_touch touch =
        tp_corner_touch(gap, normal, tp_vec_add(tp_shape_offset(a), point),
                        tp_vec_add(tp_displacement_vec(tp_displacement_to_shape(a, b)), point), tp_scale(0.5, gap));
    touch.size = tp_least_radius(a.shape);
    return touch;
}

void tp_set_ellipsoid_hertz(tp_touch *touch, tp_placed a, tp_placed b, tp_hertz hertz, tp_own_gradient hardening,
                            tp_expr corner) {
    tp_vec shift = tp_mat_vec(tp_axes_in_world(a), hardening.by_shift),
           turn = tp_mat_vec(tp_axes_in_world(a), hardening.by_turn);
    tp_vec from_b = tp_displacement_vec(tp_displacement_to_shape(a, b));
    tp_set_hertz(touch, hertz, corner);
    touch->hardening = (tp_pose_gradient){
        shift,
        {tp_vec_add(turn, tp_cross(tp_shape_offset(a), shift)), tp_vec_neg(tp_vec_add(turn, tp_cross(from_b, shift)))}};
}

/* `normal` is the contact's in world axes. */
static tp_touch touch_of(tp_placed a, tp_placed b, const tp_ellipsoid_contact *c, tp_expr gap, tp_vec normal,
                         tp_expr curvature) {
    tp_touch touch = tp_ellipsoid_touch(a, b, c->point, gap, normal);
    touch.too_deep = c->too_deep;
    if (tp_is_point(b)) return touch;
    tp_own_gradient hardening;
    tp_hertz hertz = tp_ellipsoid_hertz(c, (const tp_shape *[]){a.shape, b.shape}, curvature, &hardening);
    tp_set_ellipsoid_hertz(&touch, a, b, hertz, hardening, tp_boolean(gap->graph, false));
    return touch;
}

tp_touch *tp_ellipsoid_on_flat(tp_arena *arena, tp_placed a, tp_placed b, int *count) {
    tp_vec normal = tp_to_world(b, b.shape->direction);
    tp_other_core plane = tp_point_core(tp_vec_zero(normal.at[0]->graph));
    plane.is_flat = tp_not(plane.is_flat);
    tp_ellipsoid_contact c = tp_contact_along(a.shape, &plane, tp_mat_transposed_vec(tp_axes_in_world(a), normal));
    tp_expr height =
        tp_displacement_along(tp_displacement_to_shape(a, b), normal, tp_dot(b.shape->direction, b.shape->at));
    tp_touch touch = touch_of(a, b, &c, tp_sub(height, c.reach[0]), normal, tp_like(height, 0));
    touch.too_deep = tp_lt(touch.gap, tp_neg(touch.size));
    touch.is_smooth = true;
    return tp_single_touch(arena, touch, count);
}

tp_touch *tp_round_on_ellipsoid(tp_arena *arena, tp_placed ball, tp_placed a, int *count) {
    tp_other_core centre = tp_point_core(tp_place_beside(a, ball));
    tp_ellipsoid_contact c = tp_contact_along(a.shape, &centre, tp_normal_from_core(a.shape, &centre));
    tp_expr radius = tp_round_radius(ball);
    tp_touch touch = touch_of(a, ball, &c, tp_sub(c.distance, radius), tp_mat_vec(tp_axes_in_world(a), c.normal),
                              tp_inverse(radius));
    if (!tp_is_point(ball)) {
        touch.size = tp_min(touch.size, radius);
        touch.too_deep = tp_lt(touch.gap, tp_neg(touch.size));
    }
    /* A ball's own lever is that of its centre. */
    touch.base[1] = tp_shape_offset(ball);
    touch.back[1] = tp_neg(tp_fma(tp_like(radius, 0.5), touch.gap, radius));
    touch.arm[1] = tp_vec_fma(tp_neg(touch.back[1]), touch.normal, touch.base[1]);
    touch.lever[1] = tp_cross(touch.base[1], touch.normal);
    return tp_single_touch(arena, tp_with_sides_swapped(touch), count);
}

tp_touch *tp_ellipsoid_in_hollow(tp_arena *arena, tp_placed a, tp_placed b, int *count) {
    tp_other_core centre = tp_point_core(tp_place_beside(a, b));
    tp_ellipsoid_contact c = tp_contact_along(a.shape, &centre, tp_normal_in_hollow(a.shape, centre.at));
    tp_find_give(&c, c.distance);
    tp_touch touch = touch_of(a, b, &c, tp_add(c.distance, b.shape->radius), tp_mat_vec(tp_axes_in_world(a), c.normal),
                              tp_neg(tp_inverse(b.shape->radius)));
    touch.too_deep = tp_lt(touch.gap, tp_neg(touch.size));
    return tp_single_touch(arena, touch, count);
}

tp_touch *tp_ellipsoid_on_ellipsoid(tp_arena *arena, tp_placed a, tp_placed b, int *count) {
    tp_other_core other = tp_point_core(tp_place_beside(a, b));
    other.quadric = tp_quadric_of(b.shape, tp_mat_mul(tp_transpose(tp_axes_in_world(a)), tp_axes_in_world(b)));
    tp_vec normal = tp_normal_from_ellipsoid(a.shape, &other, NULL);
    tp_ellipsoid_contact c = tp_contact_along(a.shape, &other, normal);
    tp_touch touch = touch_of(a, b, &c, c.distance, tp_mat_vec(tp_axes_in_world(a), normal), tp_like(c.distance, 0));
    touch.size = tp_min(touch.size, tp_least_radius(b.shape));
    return tp_single_touch(arena, touch, count);
}
