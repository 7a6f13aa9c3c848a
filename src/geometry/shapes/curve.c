/* `curve`: a closed curve from expressions, or the spline through some points. */
#include "geometry/shapes/outline.h"

static const tp_field keys[] = {{.key = "of"},   {.key = "x"},    {.key = "y"},    {.key = "points"},
                                {.key = "file"}, {.key = "unit"}, {.key = "hole"}, {0}};

/* With the chords' lengths h, the derivatives d of a spline with a continuous curvature have
 *   d[i-1] / h[i-1] + 2 (1 / h[i-1] + 1 / h[i]) d[i] + d[i+1] / h[i] = 3 (chord[i-1] / h[i-1]^2 + chord[i] / h[i]^2)
 * The elimination carries the last derivative along, as the z part of each right-hand side. */
bool tp_write_spline(tp_arena *scratch, const tp_vec *points, int count, tp_expr *numbers) {
    tp_expr *weight = TP_TAKE(scratch, tp_expr, count), *pivot = TP_TAKE(scratch, tp_expr, count);
    tp_vec *pull = TP_TAKE(scratch, tp_vec, count), *d = TP_TAKE(scratch, tp_vec, count);
    if (!weight || !pivot || !pull || !d || count < 3) return false;
    int last = count - 1;
    for (int i = 0; i < count; i++) {
        tp_vec chord = tp_vec_sub(points[(i + 1) % count], points[i]);
        weight[i] = tp_inverse(tp_norm(chord));
        pull[i] = tp_vec_scale(tp_scale(3, tp_square(weight[i])), chord);
    }
    for (int i = 0; i < count; i++) {
        int before = i ? i - 1 : last;
        d[i] = tp_vec_add(pull[before], pull[i]);
        pivot[i] = tp_scale(2, tp_add(weight[before], weight[i]));
        if (i == 0 || i == last - 1) d[i].at[2] = tp_neg(weight[i ? i : last]);
        if (i == 0 || i == last) continue;
        tp_expr factor = tp_div(weight[before], pivot[before]);
        pivot[i] = tp_fms(factor, weight[before], pivot[i]);
        d[i] = tp_vec_fma(tp_neg(factor), d[before], d[i]);
    }
    for (int i = last; i--;)
        d[i] = tp_vec_scale(tp_inverse(pivot[i]), i + 1 < last ? tp_vec_fma(tp_neg(weight[i]), d[i + 1], d[i]) : d[i]);
    tp_vec beside = tp_vec_fma(weight[last], d[0], tp_vec_scale(weight[last - 1], d[last - 1]));
    d[last] = tp_vec_scale(tp_inverse(tp_add(pivot[last], beside.at[2])), tp_vec_sub(d[last], beside));
    for (int i = 0; i < 2 * count; i++) {
        int point = i / 2, k = i % 2;
        numbers[TP_KNOT_NUMBERS * point + k] = points[point].at[k];
        numbers[TP_KNOT_NUMBERS * point + 2 + k] =
            point == last ? d[last].at[k] : tp_fma(d[point].at[2], d[last].at[k], d[point].at[k]);
    }
    return true;
}

static void trace(const tp_recipe *recipe, const double *numbers, tp_tracer *t) {
    if (recipe->formula) {
        tp_trace_formula(t, recipe->formula, numbers, false);
        return;
    }
    const double *end = numbers + recipe->n_numbers;
    for (const double *a = numbers; a < end; a += TP_KNOT_NUMBERS)
        t->size = tp_higher(tp_xy_distance((tp_xy){a[0], a[1]}, (tp_xy){numbers[0], numbers[1]}) / 2, t->size);
    for (const double *a = numbers; a < end; a += TP_KNOT_NUMBERS) {
        const double *b = a + TP_KNOT_NUMBERS < end ? a + TP_KNOT_NUMBERS : numbers;
        const tp_xy ends[] = {{a[0], a[1]}, {b[0], b[1]}};
        tp_trace_cubic(t, ends, (tp_xy[]){{a[2], a[3]}, {b[2], b[3]}}, tp_xy_distance(ends[0], ends[1]));
    }
    tp_close_loop(t);
}

const tp_shape_type tp_curve_type = TP_OUTLINE_TYPE("curve", keys, trace);
