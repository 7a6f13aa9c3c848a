#include "geometry/shapes/shape.h"

#define ADDRESS(type) &(type),
const tp_shape_type *const tp_shape_types[TP_SHAPE_TYPE_COUNT] = {TP_SHAPE_TYPES(ADDRESS)};

int tp_shape_type_index(const tp_shape_type *type) {
    int index = 0;
    while (tp_shape_types[index] != type) index++;
    return index;
}

static void add(tp_expr **list, int *count, tp_expr *values, int n) {
    for (int i = 0; i < n; i++)
        if (values[i]) list[(*count)++] = &values[i];
}

tp_expr **tp_shape_numbers(tp_arena *arena, tp_shape *shape, int *count) {
    tp_expr **list = TP_TAKE(
        arena, tp_expr *, sizeof *shape / sizeof(tp_expr) + 3 * (size_t)shape->n_vertices + (size_t)shape->n_numbers);
    tp_expr *traced = TP_TAKE(arena, tp_expr, shape->n_numbers);
    tp_vec *vertices = TP_TAKE(arena, tp_vec, shape->n_vertices);
    *count = 0;
    if (!list || !vertices || !traced) return NULL;
    tp_expr *numbers[] = {&shape->compliance, &shape->shear_compliance, &shape->lateral_curvature,
                          &shape->width,      &shape->radius,           &shape->rounding};
    for (int i = 0; i < TP_COUNT(numbers); i++) add(list, count, numbers[i], 1);
    add(list, count, shape->at.at, 3);
    add(list, count, shape->direction.at, 3);
    for (int i = 0; i < 3; i++) add(list, count, shape->axes.row[i].at, 3);
    add(list, count, shape->own, TP_OWN_NUMBERS);
    for (int i = 0; i < shape->n_vertices; i++) {
        vertices[i] = shape->vertices[i];
        add(list, count, vertices[i].at, 3);
    }
    for (int i = 0; i < shape->n_numbers; i++) traced[i] = shape->numbers[i];
    add(list, count, traced, shape->n_numbers);
    shape->numbers = traced;
    shape->vertices = vertices;
    return list;
}
