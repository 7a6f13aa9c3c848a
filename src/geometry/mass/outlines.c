/* Each width adds a layer: the union of the shapes that have that width or more, as thick as the step to the next. */
#include "geometry/mass/outlines.h"

#include "geometry/contour/contour.h"
#include "geometry/shapes/outline.h"

/* A shape's numbers are these, and then its vertices or what it is traced from. */
enum { WIDTH, PLACE, AXIS = PLACE + 2, OWN = AXIS + 2 };

typedef struct outlines {
    int count;
    const tp_shape *shapes;
} outlines;

static int count_own(const tp_shape *shape) {
    return shape->type->trace ? tp_numbers_to_trace(shape, NULL) : 2 * shape->n_vertices;
}

static const tp_loops *loops_of_polygon(tp_arena *arena, const double *numbers, int count) {
    tp_loops *loops = TP_TAKE(arena, tp_loops, 1);
    tp_tracer t = {.arena = arena};
    for (ptrdiff_t i = 0; i < count; i++) {
        const double *from = numbers + 2 * i, *to = numbers + 2 * ((i + 1) % count);
        tp_trace_segment(&t, (tp_xy){from[0], from[1]}, (tp_xy){to[0], to[1]}, 0);
    }
    tp_close_loop(&t);
    if (!loops || t.flaw) return NULL;
    *loops = (tp_loops){.count = t.count, .arcs = t.arcs};
    return loops;
}

static bool add_layers(tp_arena *arena, const outlines *all, const double *numbers, double sum[TP_AREA_MOMENTS]) {
    tp_contour_part *parts = TP_TAKE(arena, tp_contour_part, all->count);
    double *widths = TP_TAKE(arena, double, all->count + 1);
    if (!parts || !widths) return false;
    for (int i = 0; i < all->count; numbers += OWN + count_own(&all->shapes[i++])) {
        const tp_shape *shape = &all->shapes[i];
        const tp_loops *loops = shape->type->trace ? tp_loops_of_shape(arena, shape, numbers + OWN)
                                                   : loops_of_polygon(arena, numbers + OWN, shape->n_vertices);
        if (!loops) return false;
        int place = i;
        for (; place > 0 && widths[place - 1] < numbers[WIDTH]; place--)
            widths[place] = widths[place - 1], parts[place] = parts[place - 1];
        widths[place] = numbers[WIDTH];
        parts[place] =
            (tp_contour_part){0, loops, {{numbers[AXIS], numbers[AXIS + 1]}, {numbers[PLACE], numbers[PLACE + 1]}}};
    }
    for (int i = 0; i < all->count; i++) {
        if (widths[i] == widths[i + 1]) continue;
        tp_arena scratch = {0};
        const tp_contour *layer = tp_contour_create(&scratch, parts, i + 1);
        double moments[TP_AREA_MOMENTS] = {0};
        if (layer) tp_weigh_arcs(layer->arcs, layer->count, (tp_xy){0}, moments);
        tp_arena_free(&scratch);
        if (!layer) return false;
        for (int k = 0; k < TP_AREA_MOMENTS; k++) sum[k] += (widths[i] - widths[i + 1]) * moments[k];
    }
    return true;
}

static void weigh(const void *data, void *work, const double *numbers, double *results) {
    (void)work;
    tp_arena arena = {0};
    double m[TP_AREA_MOMENTS] = {0};
    bool is_weighed = add_layers(&arena, data, numbers, m);
    tp_arena_free(&arena);
    for (int i = 0; i < TP_UNION_RESULTS; i++) results[i] = 0;
    if (!is_weighed) return;
    const double centre[2] = {m[1] / m[0], m[2] / m[0]};
    results[TP_MASS_VOLUME] = m[0];
    for (int i = 0; i < 2; i++) {
        /* A symmetric part's centre is on its axes, to the error of its fit. */
        results[TP_MASS_CENTRE + i] = fabs(centre[i]) < TP_FIT_NOISE * sqrt((m[3] + m[5]) / m[0]) ? 0 : centre[i];
        for (int j = 0; j < 2; j++) results[TP_MASS_SECOND + 3 * i + j] = m[3 + i + j] - centre[i] * m[1 + j];
    }
}

tp_pieces *tp_outline_pieces_of(tp_arena *arena, const tp_shape *shapes, int count) {
    int n_numbers = 0;
    for (int i = 0; i < count; i++) n_numbers += OWN + count_own(&shapes[i]);
    tp_pieces *pieces = TP_TAKE(arena, tp_pieces, 1);
    outlines *all = TP_TAKE(arena, outlines, 1);
    tp_shape *kept = TP_TAKE(arena, tp_shape, count);
    tp_expr *numbers = TP_TAKE(arena, tp_expr, n_numbers);
    if (!pieces || !all || !kept || !numbers) return NULL;
    *all = (outlines){count, kept};
    *pieces = (tp_pieces){.solid = {.dimensions = 2, .count = count},
                          .origin = shapes->at,
                          .n_numbers = n_numbers,
                          .numbers = numbers,
                          .data = all,
                          .create_work = tp_outline_create_work,
                          .weigh = weigh};
    for (int i = 0; i < count; numbers += OWN + count_own(&shapes[i++])) {
        const tp_shape *shape = &shapes[i];
        kept[i] = *shape;
        tp_vec axis = shape->recipe ? tp_axis_of_outline(shape) : tp_vec_constant(shape->width->graph, 1, 0, 0);
        numbers[WIDTH] = shape->width;
        for (int k = 0; k < 2; k++) {
            numbers[PLACE + k] = tp_sub(shape->at.at[k], pieces->origin.at[k]);
            numbers[AXIS + k] = axis.at[k];
        }
        if (shape->type->trace) tp_numbers_to_trace(shape, numbers + OWN);
        for (int k = 0; k < 2 * shape->n_vertices; k++) numbers[OWN + k] = shape->vertices[k / 2].at[k % 2];
    }
    return pieces;
}
