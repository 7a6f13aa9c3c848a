/* Lemke's method over lanes, on a compact tableau that is scaled as in matrix.c. Each lane pivots on a row and a column
 * of its own. Ties go to the artificial variable, and then to the largest pivot; the rare lane that cycles is left to
 * the lexicographic rule of lcp/tableau.c. Variables are named 1 + j for z_j, -1 - j for w_j, and 0 for the artificial.
 */
#include "kernels/lcp/lanes.h"

#define LEAST_PIVOT 1e-10
#define TIE 1e-12

typedef struct tableau {
    tp_real t[TP_SMALL + 1][TP_SMALL]; /* by columns */
    tp_real values[TP_SMALL], basic[TP_SMALL], nonbasic[TP_SMALL + 1];
    tp_real to_z[TP_SMALL]; /* from a scaled unknown */
} tableau;

TP_INLINE void set_up(int n, const tp_lane_problems *p, tableau *t) {
    const tp_real zero = tp_splat(0);
    tp_real row[TP_SMALL], size = zero;
    for (int i = 0; i < n; i++) {
        tp_real most = zero;
        TP_UP_TO (j, n) most = tp_vmax(most, tp_vabs(p->m[i * n + j]) * p->weight[j]);
        row[i] = tp_unit_scale(most);
        size = tp_vmax(size, tp_vabs(p->q[i] * row[i]));
    }
    tp_real per_unit = tp_unit_scale(size), unit = tp_unit_scale(per_unit);
    for (int j = 0; j < n; j++) {
        tp_real column[TP_SMALL], most = zero;
        TP_UP_TO (i, n) most = tp_vmax(most, tp_vabs(column[i] = p->m[i * n + j] * row[i]));
        tp_real scale = tp_unit_scale(most);
        TP_UP_TO (i, n) t->t[j][i] = column[i] * scale;
        t->to_z[j] = scale * unit;
        t->t[n][j] = tp_splat(1);
        t->values[j] = p->q[j] * row[j] * per_unit;
        t->basic[j] = tp_splat(-1 - j);
        t->nonbasic[j] = tp_splat(1 + j);
    }
    t->nonbasic[n] = zero;
}

/* The row that `column` drives to 0 first, or -1. */
TP_INLINE tp_real blocking_row(int n, const tableau *t, const tp_real *column) {
    tp_real row = tp_splat(-1), least = tp_splat(INFINITY), zero = tp_splat(0);
    TP_UP_TO (i, n) {
        tp_real room =
            tp_vmax(t->values[i], zero) + tp_pick(tp_equal(t->basic[i], zero), tp_splat(-TIE), tp_splat(TIE));
        tp_real step = room / -column[i];
        tp_test first = tp_less(column[i], tp_splat(-LEAST_PIVOT)) & tp_less(step, least);
        least = tp_pick(first, step, least);
        row = tp_pick(first, tp_splat(i), row);
    }
    return row;
}

/* Exchanges `entering`, whose column is given, with the variable of `row`. Returns that one's complement, and leaves
 * its column. A lane whose row is -1 keeps its basis and its values. */
TP_INLINE tp_real exchange(int n, tableau *t, tp_real row, tp_real entering, tp_real *column) {
    const tp_real zero = tp_splat(0), minus_one = tp_splat(-1);
    tp_real pivot = minus_one, leaving = zero, value = zero, eta[TP_SMALL];
    tp_test in_row[TP_SMALL], moving = tp_at_most(zero, row);
    TP_UP_TO (i, n) {
        in_row[i] = tp_equal(row, tp_splat(i));
        pivot = tp_pick(in_row[i], column[i], pivot);
        leaving = tp_pick(in_row[i], t->basic[i], leaving);
        value = tp_pick(in_row[i], t->values[i], value);
        t->basic[i] = tp_pick(in_row[i], entering, t->basic[i]);
    }
    tp_real inverse = minus_one / pivot;
    TP_UP_TO (i, n) {
        eta[i] = tp_pick(in_row[i], inverse, column[i] * inverse);
        t->values[i] = tp_pick(moving, tp_pick(in_row[i], zero, t->values[i]) + value * eta[i], t->values[i]);
    }
    for (int j = 0; j <= n; j++) {
        tp_test replaced = tp_equal(t->nonbasic[j], entering), next = tp_equal(t->nonbasic[j], -leaving);
        tp_real *entries = t->t[j], factor = zero;
        TP_UP_TO (i, n) factor = tp_pick(in_row[i], entries[i], factor);
        factor = tp_pick(replaced, minus_one, factor);
        TP_UP_TO (i, n) {
            tp_real change = factor * eta[i];
            entries[i] = tp_pick(in_row[i] | replaced, change, entries[i] + change);
            column[i] = tp_pick(next, entries[i], column[i]);
        }
        t->nonbasic[j] = tp_pick(replaced, leaving, t->nonbasic[j]);
    }
    return -leaving;
}

TP_INLINE tp_real lemke(int n, tp_lane_problems *p, tp_test wanted) {
    const tp_real zero = tp_splat(0), none = tp_splat(-1);
    tableau t;
    set_up(n, p, &t);
    tp_real column[TP_SMALL], row = none, least = zero, entering = zero, pivots = zero;
    TP_UP_TO (i, n) {
        column[i] = tp_splat(1);
        row = tp_pick(wanted & tp_less(t.values[i], least), tp_splat(i), row);
        least = tp_vmin(t.values[i], least);
    }
    for (int k = 0; k < 3 * n + 2 && tp_test_bits(tp_at_most(zero, row)); k++) {
        pivots = tp_pick(tp_at_most(zero, row), pivots + 1.0, pivots);
        entering = exchange(n, &t, row, entering, column);
        row = tp_pick(tp_equal(entering, zero), none, blocking_row(n, &t, column));
    }
    for (int j = 0; j < n; j++) {
        tp_real x = zero;
        TP_UP_TO (i, n) x = tp_pick(tp_equal(t.basic[i], tp_splat(1 + j)), t.values[i], x);
        p->z[j] = tp_pick(wanted, x * t.to_z[j], p->z[j]);
    }
    return pivots;
}

tp_real TP_ISA(tp_lanes_lemke)(tp_lane_problems *p, tp_test live) { return TP_FOR_SIZE(p->n, lemke, p, live); }
