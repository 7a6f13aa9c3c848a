/* Spheres that hold shapes, so that a pair that is far apart need not be looked at closely. */
#include "geometry/pair.h"

static bool is_costly(const tp_shape *shape) { return !tp_shape_is_round(shape); }

bool tp_is_bounded(const tp_shape *shape) { return tp_bound_of_shape(shape).radius != NULL; }

tp_proximity tp_pair_proximity(const tp_shape *const shape[2], const tp_pose *const pose[2]) {
    tp_shape_bound a = tp_bound_of_shape(shape[0]), b = tp_bound_of_shape(shape[1]);
    if (!a.radius || !b.radius || !(is_costly(shape[0]) || is_costly(shape[1])))
        return (tp_proximity){.near = tp_boolean(shape[0]->at.at[0]->graph, true)};
    tp_displacement way =
        tp_displacement_add(tp_displacement_between(pose[1], pose[0]), tp_mat_vec(pose[0]->rotation, a.centre));
    tp_vec between = tp_displacement_vec(tp_displacement_add(way, tp_vec_neg(tp_mat_vec(pose[1]->rotation, b.centre))));
    tp_expr radii = tp_add(a.radius, b.radius), range = tp_scale(3, radii);
    return (tp_proximity){.near = tp_lt(tp_dot(between, between), tp_square(range)),
                          .clearance = tp_sub(tp_safe_norm(between), radii)};
}

tp_expr tp_shape_extent(const tp_shape *shape) {
    if (tp_has_surface(shape, TP_SURFACE_BALL)) return tp_add(tp_norm(shape->at), shape->radius);
    if (tp_has_surface(shape, TP_SURFACE_ELLIPSOID) || tp_has_surface(shape, TP_SURFACE_OUTLINE) || shape->meridian) {
        tp_shape_bound bound = tp_bound_of_shape(shape);
        return bound.radius ? tp_add(tp_norm(bound.centre), bound.radius) : NULL;
    }
    if (!tp_has_surface(shape, TP_SURFACE_FACETED)) return NULL;
    tp_expr extent = tp_like(shape->at.at[0], 0);
    for (int i = 0; i < shape->n_vertices; i++) extent = tp_max(tp_norm(tp_shape_vertex(shape, i)), extent);
    return extent;
}
