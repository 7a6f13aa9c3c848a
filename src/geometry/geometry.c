#include "geometry/pair.h"

/* Each pair of types stands once, in the order that its builder takes them. */
static tp_pair_builder *const builders[TP_SHAPE_TYPE_COUNT][TP_SHAPE_TYPE_COUNT] = {
    [TP_SHAPE_POINT][TP_SHAPE_CIRCLE] = tp_round_on_round,
    [TP_SHAPE_POINT][TP_SHAPE_RING] = tp_round_in_hollow,
    [TP_SHAPE_POINT][TP_SHAPE_LINE] = tp_round_on_flat,
    [TP_SHAPE_POINT][TP_SHAPE_POLYGON] = tp_round_on_polygon,
    [TP_SHAPE_POINT][TP_SHAPE_CCC] = tp_round_on_ccc,
    [TP_SHAPE_CIRCLE][TP_SHAPE_CIRCLE] = tp_round_on_round,
    [TP_SHAPE_CIRCLE][TP_SHAPE_RING] = tp_round_in_hollow,
    [TP_SHAPE_CIRCLE][TP_SHAPE_LINE] = tp_round_on_flat,
    [TP_SHAPE_CIRCLE][TP_SHAPE_POLYGON] = tp_round_on_polygon,
    [TP_SHAPE_CIRCLE][TP_SHAPE_CCC] = tp_round_on_ccc,
    [TP_SHAPE_POLYGON][TP_SHAPE_LINE] = tp_polygon_on_line,
    [TP_SHAPE_POLYGON][TP_SHAPE_POLYGON] = tp_polygon_on_polygon,
    [TP_SHAPE_POINT][TP_SHAPE_SPHERE] = tp_round_on_round,
    [TP_SHAPE_POINT][TP_SHAPE_SOCKET] = tp_round_in_hollow,
    [TP_SHAPE_POINT][TP_SHAPE_PLANE] = tp_round_on_flat,
    [TP_SHAPE_POINT][TP_SHAPE_BOX] = tp_round_on_box,
    [TP_SHAPE_SPHERE][TP_SHAPE_SPHERE] = tp_round_on_round,
    [TP_SHAPE_SPHERE][TP_SHAPE_SOCKET] = tp_round_in_hollow,
    [TP_SHAPE_SPHERE][TP_SHAPE_PLANE] = tp_round_on_flat,
    [TP_SHAPE_SPHERE][TP_SHAPE_BOX] = tp_round_on_box,
    [TP_SHAPE_BOX][TP_SHAPE_PLANE] = tp_box_on_plane,
    [TP_SHAPE_BOX][TP_SHAPE_BOX] = tp_box_on_box,
};

bool tp_shapes_meet(tp_shape_type a, tp_shape_type b) { return builders[a][b] || builders[b][a]; }

static tp_touch with_sides_swapped(tp_touch touch) {
    tp_touch swapped = touch;
    swapped.normal = tp_vec_neg(touch.normal);
    swapped.round_side = 1 - touch.round_side;
    for (int side = 0; side < 2; side++) {
        swapped.arm[side] = touch.arm[1 - side];
        swapped.base[side] = touch.base[1 - side];
        swapped.back[side] = tp_neg(touch.back[1 - side]);
        swapped.lever[side] = tp_vec_neg(touch.lever[1 - side]);
    }
    return swapped;
}

tp_touch *tp_pair_touches(tp_arena *arena, const tp_shape *const shape[2], const tp_pose *const pose[2], int *count) {
    int first = builders[shape[0]->type][shape[1]->type] ? 0 : 1;
    tp_placed a = {shape[first], pose[first]}, b = {shape[1 - first], pose[1 - first]};
    tp_touch *touches = builders[a.shape->type][b.shape->type](arena, a, b, count);
    for (int i = 0; touches && first == 1 && i < *count; i++) touches[i] = with_sides_swapped(touches[i]);
    return touches;
}
