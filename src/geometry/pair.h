/* What the builders of shape pairs share. */
#pragma once

#include "geometry/geometry.h"

/* A length [m] far below rounding, whose inverse has finite powers. It keeps divisors and open gaps off zero. */
#define TP_TINY 1e-40
/* Features this close, as a fraction of the shapes' width, are flush: rounding does not decide between them. */
#define TP_FLUSH 1e-9

typedef struct tp_placed {
    const tp_shape *shape;
    const tp_pose *pose;
} tp_placed;

/* The points of a pair, `count` of them, with side A's shape first. NULL without memory. */
typedef tp_touch *tp_pair_builder(tp_arena *arena, tp_placed a, tp_placed b, int *count);

/* "Round" is a point, a circle or a sphere. */
tp_pair_builder tp_round_on_round, tp_round_in_hollow, tp_round_on_flat, tp_round_on_chain, tp_vertices_on_flat,
    tp_box_on_plane_by_height, tp_rounded_box_on_plane, tp_rounded_box_on_soft_plane;
tp_pair_builder tp_ellipsoid_on_flat, tp_round_on_ellipsoid, tp_ellipsoid_in_hollow, tp_ellipsoid_on_ellipsoid,
    tp_ellipsoid_on_rod;

/* A world vector as the sum of what is fixed in a row and what moves, so that the first is worked out once. */
typedef struct tp_displacement {
    tp_vec fixed, moving;
} tp_displacement;

/* From one body's centre of mass to another's. */
tp_displacement tp_displacement_between(const tp_pose *from, const tp_pose *to);
tp_displacement tp_displacement_add(tp_displacement way, tp_vec v);
static inline tp_vec tp_displacement_vec(tp_displacement way) { return tp_vec_add(way.fixed, way.moving); }
/* direction . way - less */
tp_expr tp_displacement_along(tp_displacement way, tp_vec direction, tp_expr less);

static inline tp_vec tp_to_world(tp_placed side, tp_vec v) { return tp_mat_vec(side.pose->rotation, v); }
/* From the centre of mass to the shape's `at`, in world axes. */
static inline tp_vec tp_shape_offset(tp_placed side) { return tp_to_world(side, side.shape->at); }
/* From b's centre of mass to a's `at`. */
tp_displacement tp_displacement_to_shape(tp_placed a, tp_placed b);
/* From b's `at` to a's, in world axes. */
tp_vec tp_shape_separation(tp_placed a, tp_placed b);

/* |v|, and never less than TP_TINY, so that it can be inverted and differentiated. */
tp_expr tp_safe_norm(tp_vec v);
static inline tp_expr tp_clamp(tp_expr x, tp_expr low, tp_expr high) { return tp_min(tp_max(x, low), high); }
static inline tp_expr tp_is_negative(tp_expr x) { return tp_lt(x, tp_like(x, 0)); }
static inline tp_expr tp_is_positive(tp_expr x) { return tp_gt(x, tp_like(x, 0)); }

static inline bool tp_is_point(tp_placed side) { return tp_shape_is_point(side.shape); }
static inline tp_expr tp_round_radius(tp_placed side) { return side.shape->radius; }

/* A corner's touch, which always exists. Each base goes from a centre of mass to one point on the line of action, and
 * the point of application lies `back` behind that along the normal. */
tp_touch tp_corner_touch(tp_expr gap, tp_vec normal, tp_vec base_a, tp_vec base_b, tp_expr back);
/* The touch of a round shape `a`, with its size and its limit of depth. Hertz's part is left to tp_set_hertz. */
tp_touch tp_round_touch(tp_placed a, tp_placed b, tp_expr gap, tp_vec normal);

/* Of round shape `a` where b has this curvature [1/m] in the plane. K is NaN for a point, or without both materials. */
tp_hertz tp_pair_hertz(tp_placed a, tp_placed b, tp_expr curvature);
/* The same of any two shapes, which have these curvatures in the plane. */
tp_hertz tp_hertz_between(const tp_shape *a, const tp_shape *b, const tp_expr curvature[2]);
/* Gives a touch the K of curvatures that change as it moves. */
void tp_set_local_hertz(tp_touch *touch, const tp_shape *const shape[2], const tp_expr curvature[2], tp_expr corner);
/* The touch has this K wherever the mask `corner` fails. */
void tp_set_hertz(tp_touch *touch, tp_hertz hertz, tp_expr corner);

/* A list of one. */
tp_touch *tp_single_touch(tp_arena *arena, tp_touch touch, int *count);
