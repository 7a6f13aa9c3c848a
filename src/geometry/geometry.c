#include "geometry/pair.h"
#include "geometry/shapes/outline.h"
#include "geometry/turned/turned.h"

/* Each pair of surfaces stands once, in the order that its builder takes them: in a plane, and in space. */
static tp_pair_builder *const builders[TP_SURFACE_COUNT][TP_SURFACE_COUNT][2] = {
    [TP_SURFACE_BALL][TP_SURFACE_BALL] = {tp_round_on_round, tp_round_on_round},
    [TP_SURFACE_BALL][TP_SURFACE_HOLLOW] = {tp_round_in_hollow, tp_round_in_hollow},
    [TP_SURFACE_BALL][TP_SURFACE_HALF_SPACE] = {tp_round_on_flat, tp_round_on_flat},
    [TP_SURFACE_BALL][TP_SURFACE_POCKET] = {tp_round_on_chain},
    [TP_SURFACE_BALL][TP_SURFACE_OUTLINE] = {tp_round_on_chain}, /* if its recipe is a chain; else it is searched */
    [TP_SURFACE_FACETED][TP_SURFACE_HALF_SPACE] = {tp_vertices_on_flat, tp_vertices_on_flat},
    [TP_SURFACE_BALL][TP_SURFACE_ELLIPSOID] = {NULL, tp_round_on_ellipsoid},
    [TP_SURFACE_ELLIPSOID][TP_SURFACE_HALF_SPACE] = {NULL, tp_ellipsoid_on_flat},
    [TP_SURFACE_ELLIPSOID][TP_SURFACE_HOLLOW] = {NULL, tp_ellipsoid_in_hollow},
    [TP_SURFACE_ELLIPSOID][TP_SURFACE_ELLIPSOID] = {NULL, tp_ellipsoid_on_ellipsoid},
    [TP_SURFACE_ELLIPSOID][TP_SURFACE_TURNED] = {NULL, tp_ellipsoid_on_rod},
};

/* A point has no surface to be met, so it is always side A. */
static tp_pair_builder *builder_of(const tp_shape *a, const tp_shape *b) {
    return tp_shape_is_point(b) ? NULL : builders[a->type->surface][b->type->surface][b->type->dimensions == 3];
}

/* A search finds the points of these. */
static bool meets_solid(const tp_shape *a, const tp_shape *b) {
    if (tp_has_surface(b, TP_SURFACE_OUTLINE) || tp_meet_in_pocket(a, b)) return !tp_is_endless(a) || !tp_is_endless(b);
    return tp_has_surface(b, TP_SURFACE_FACETED) &&
           (tp_has_surface(a, TP_SURFACE_BALL) || tp_has_surface(a, TP_SURFACE_FACETED) ||
            tp_has_surface(a, TP_SURFACE_ELLIPSOID) || a->type == &tp_socket_type);
}

bool tp_shapes_meet(const tp_shape *a, const tp_shape *b) {
    if (tp_meet_by_zones(a, b)) return tp_meets_turned(tp_has_surface(a, TP_SURFACE_TURNED) ? b : a);
    return builder_of(a, b) || builder_of(b, a) || meets_solid(a, b) || meets_solid(b, a);
}

bool tp_are_prisms(const tp_shape *a, const tp_shape *b) {
    return (a->width || b->width) && tp_is_value(a->lateral_curvature, 0) && tp_is_value(b->lateral_curvature, 0);
}

tp_expr tp_stiffness_on_face(const tp_shape *ball, const tp_shape *solid) {
    return tp_pair_hertz((tp_placed){.shape = ball}, (tp_placed){.shape = solid}, tp_like(ball->radius, 0)).stiffness;
}

tp_touch tp_with_sides_swapped(tp_touch touch) {
    tp_touch swapped = touch;
    swapped.normal = tp_vec_neg(touch.normal);
    swapped.round_side = 1 - touch.round_side;
    if (touch.share) swapped.share_by_shift = tp_vec_neg(touch.share_by_shift);
    if (touch.hardening.by_shift.at[0]) swapped.hardening.by_shift = tp_vec_neg(touch.hardening.by_shift);
    for (int i = 0; i < TP_COUNT(touch.lying) && touch.lying[i].rise; i++) {
        const tp_pose_gradient *by = &touch.lying[i].by;
        swapped.lying[i].by = (tp_pose_gradient){tp_vec_neg(by->by_shift), {by->by_turn[1], by->by_turn[0]}};
        swapped.lying[i].bow_by_turn = tp_vec_neg(touch.lying[i].bow_by_turn);
    }
    for (int side = 0; side < 2; side++) {
        swapped.hardening.by_turn[side] = touch.hardening.by_turn[1 - side];
        swapped.share_by_turn[side] = touch.share_by_turn[1 - side];
        swapped.arm[side] = touch.arm[1 - side];
        swapped.base[side] = touch.base[1 - side];
        swapped.back[side] = tp_neg(touch.back[1 - side]);
        swapped.lever[side] = tp_vec_neg(touch.lever[1 - side]);
    }
    return swapped;
}

static tp_touch *touches_of(tp_arena *arena, const tp_shape *const shape[2], const tp_pose *const pose[2],
                            bool by_height, int *count) {
    if (tp_meet_by_zones(shape[0], shape[1])) return tp_turned_touches(arena, shape, pose, NULL, TP_RIGID_STEPS, count);
    int first = builder_of(shape[0], shape[1]) ? 0 : 1;
    tp_placed a = {shape[first], pose[first]}, b = {shape[1 - first], pose[1 - first]};
    tp_pair_builder *builder = builder_of(a.shape, b.shape);
    bool is_box = builder == tp_vertices_on_flat && a.shape->type == &tp_box_type;
    if (is_box && a.shape->rounding)
        builder = by_height ? tp_rounded_box_on_soft_plane : tp_rounded_box_on_plane;
    else if (is_box && by_height)
        builder = tp_box_on_plane_by_height;
    tp_touch *touches = builder(arena, a, b, count);
    for (int i = 0; touches && first == 1 && i < *count; i++) touches[i] = tp_with_sides_swapped(touches[i]);
    return touches;
}

tp_touch *tp_pair_touches(tp_arena *arena, const tp_shape *const shape[2], const tp_pose *const pose[2], int *count) {
    return touches_of(arena, shape, pose, false, count);
}

tp_touch *tp_touches_by_height(tp_arena *arena, const tp_shape *const shape[2], const tp_pose *const pose[2],
                               int *count) {
    return touches_of(arena, shape, pose, true, count);
}
