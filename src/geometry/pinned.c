/* A lone faceted shape of a few vertices against a line or a plane: it has a point at each, and needs no search. */
#include "geometry/pair.h"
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
