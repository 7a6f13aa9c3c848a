/* A lone faceted shape of a few vertices against a line or a plane: it has a point at each, and needs no search. */
#include "geometry/pair.h"
#include "geometry/shapes/box.h"
#include "geometry/shapes/convex.h"

/* The least width across any side [m]. NULL without memory. */
static tp_expr width_of(tp_arena *arena, const tp_shape *shape) {
    if (shape->type == &tp_convex_type) return shape->numbers[TP_CONVEX_WIDTH];
    tp_plane *sides = TP_TAKE(arena, tp_plane, tp_most_sides(shape));
    tp_expr least = NULL;
    for (int i = 0, count = sides ? shape->type->sides(shape, sides) : 0; i < count; i++) {
        tp_expr width = tp_like(sides[i].offset, 0);
        for (int j = 0; j < shape->n_vertices; j++)
            width = tp_max(width, tp_sub(sides[i].offset, tp_dot(sides[i].normal, shape->vertices[j])));
        least = least ? tp_min(least, width) : width;
    }
    return least;
}

static tp_touch vertex_on_flat(tp_placed a, tp_vec vertex, tp_placed b, tp_expr size) {
    tp_vec normal = tp_to_world(b, b.shape->direction), offset = tp_to_world(a, vertex);
    tp_displacement between = tp_displacement_between(b.pose, a.pose);
    tp_expr height = tp_displacement_along(between, normal, tp_dot(b.shape->direction, b.shape->at));
    tp_expr gap = tp_add(height, tp_dot(tp_mat_transposed_vec(a.pose->rotation, normal), vertex));
    tp_touch touch =
        tp_corner_touch(gap, normal, offset, tp_vec_add(tp_displacement_vec(between), offset), tp_scale(0.5, gap));
    touch.size = size;
    touch.is_smooth = true;
    return touch;
}

tp_touch *tp_vertices_on_flat(tp_arena *arena, tp_placed a, tp_placed b, int *count) {
    *count = a.shape->n_vertices;
    tp_expr width = width_of(arena, a.shape);
    tp_touch *touches = width ? TP_TAKE(arena, tp_touch, *count) : NULL;
    for (int i = 0; touches && i < *count; i++) touches[i] = vertex_on_flat(a, tp_shape_vertex(a.shape, i), b, width);
    return touches;
}

tp_touch *tp_box_on_plane_by_height(tp_arena *arena, tp_placed a, tp_placed b, int *count) {
    *count = a.shape->n_vertices;
    tp_expr width = width_of(arena, a.shape);
    tp_touch *touches = width ? TP_TAKE(arena, tp_touch, *count) : NULL;
    tp_vec normal = tp_to_world(b, b.shape->direction), up = tp_mat_transposed_vec(a.pose->rotation, normal);
    tp_touch centre = vertex_on_flat(a, a.shape->at, b, NULL);
    for (int i = 0; touches && i < *count; i++) {
        tp_vec corner = a.shape->vertices[*count - 1 - i % (*count / 2)];
        tp_expr rise = tp_dot(up, corner), is_upper = tp_gt(rise, tp_like(rise, 0));
        bool wants_upper = i >= *count / 2;
        tp_vec own = tp_to_world(a, corner), opposite = tp_vec_neg(own);
        tp_vec offset = tp_vec_select(is_upper, wants_upper ? own : opposite, wants_upper ? opposite : own);
        tp_expr gap = (wants_upper ? tp_add : tp_sub)(centre.gap, tp_abs(rise));
        touches[i] = tp_corner_touch(gap, normal, tp_vec_add(centre.base[0], offset),
                                     tp_vec_add(centre.base[1], offset), tp_scale(0.5, gap));
        touches[i].size = width;
        touches[i].is_smooth = true;
    }
    return touches;
}

/* A core that is thinner than this share of the rounding has one vertex where a box has two. */
static const double NO_THICKNESS = 1e-6;

/* The ball on a corner of the core is the surface only within that corner's octant. Where an edge leans down from it by
 * the sine s, the octant's lowest point is higher by r s^2 / 2. `is_soft` counts that, so that one dent is one point
 * however short the edge is. */
static tp_touch rounded_corner(tp_placed a, int index, tp_placed b, tp_expr width, bool is_soft) {
    tp_expr r = a.shape->rounding, zero = tp_like(r, 0), rise = zero;
    tp_lying_edge edges[3];
    tp_vec core = tp_half_core(a.shape), normal = tp_to_world(b, b.shape->direction), aside = tp_vec_zero(r->graph);
    tp_vec up = tp_mat_transposed_vec(a.shape->axes, tp_mat_transposed_vec(a.pose->rotation, normal));
    for (int k = 0; k < 3; k++) {
        double sign = index >> k & 1 ? 1 : -1;
        tp_expr is_thin = tp_lt(core.at[k], tp_scale(NO_THICKNESS, r));
        tp_expr lean = tp_select(is_thin, zero, tp_max(tp_scale(sign, up.at[k]), zero));
        tp_vec way = tp_to_world(a, tp_vec_scale(tp_like(r, -sign), tp_transpose(a.shape->axes).row[k]));
        tp_vec turn = tp_cross(way, normal), none = tp_vec_zero(r->graph);
        edges[k] = (tp_lying_edge){r,
                                   tp_select(is_thin, zero, tp_scale(2, core.at[k])),
                                   tp_scale(-sign, up.at[k]),
                                   {none, {turn, tp_vec_neg(turn)}},
                                   tp_scale(0.5, r),
                                   zero,
                                   none};
        core.at[k] = tp_scale(sign, core.at[k]);
        if (sign > 0) rise = tp_add(rise, tp_select(is_thin, tp_scale(2, r), zero));
        if (sign < 0) core.at[k] = tp_select(is_thin, zero, core.at[k]);
        if (!is_soft) continue;
        aside.at[k] = tp_mul(tp_scale(sign, r), lean);
        rise = tp_fma(tp_scale(0.5, r), tp_square(lean), rise);
    }
    tp_touch centre = vertex_on_flat(a, tp_vec_add(a.shape->at, tp_mat_vec(a.shape->axes, core)), b, NULL);
    tp_expr gap = tp_add(centre.gap, tp_sub(rise, r));
    aside = tp_to_world(a, tp_mat_vec(a.shape->axes, aside));
    tp_touch touch = tp_corner_touch(gap, normal, tp_vec_add(centre.base[0], aside), tp_vec_add(centre.base[1], aside),
                                     tp_sub(tp_add(centre.gap, tp_dot(aside, normal)), tp_scale(0.5, gap)));
    tp_expr is_sharp = tp_not(tp_is_positive(r)), curvature = tp_inverse(tp_select(is_sharp, width, r));
    tp_set_hertz(&touch, tp_hertz_between(a.shape, b.shape, (tp_expr[]){curvature, zero}), is_sharp);
    for (int k = 0; is_soft && k < 3; k++) touch.lying[k] = edges[k];
    touch.size = width;
    touch.is_smooth = true;
    return touch;
}

static tp_touch *rounded_corners(tp_arena *arena, tp_placed a, tp_placed b, bool is_soft, int *count) {
    *count = a.shape->n_vertices;
    tp_expr width = width_of(arena, a.shape);
    tp_touch *touches = width ? TP_TAKE(arena, tp_touch, *count) : NULL;
    for (int i = 0; touches && i < *count; i++) touches[i] = rounded_corner(a, i, b, width, is_soft);
    return touches;
}

tp_touch *tp_rounded_box_on_plane(tp_arena *arena, tp_placed a, tp_placed b, int *count) {
    return rounded_corners(arena, a, b, false, count);
}

tp_touch *tp_rounded_box_on_soft_plane(tp_arena *arena, tp_placed a, tp_placed b, int *count) {
    return rounded_corners(arena, a, b, true, count);
}
