/* Lemke's method over lanes, on a compact tableau that is scaled as in matrix.c. Each lane pivots on a row and a column
 * of its own. Ties go to the artificial variable, and then to the largest pivot; the rare lane that cycles is left to
 * the lexicographic rule of lcp/tableau.c. Variables are named 1 + j for z_j, -1 - j for w_j, and 0 for the artificial.
 */
#include "kernels/lcp/lanes.h"

#define LEAST_PIVOT 1e-10
#define TIE 1e-12

typedef struct tableau {
    tp_real t[(TP_SMALL + 1) * TP_SMALL]; /* by columns, `n` apart */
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
        TP_UP_TO (i, n) t->t[j * n + i] = column[i] * scale;
        t->to_z[j] = scale * unit;
        t->t[n * n + j] = tp_splat(1);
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
        tp_real step = tp_pick(tp_less(column[i], tp_splat(-LEAST_PIVOT)), room / -column[i], tp_splat(INFINITY));
        tp_test first = tp_less(step, least);
        least = tp_vmin(step, least);
        row = tp_pick(first, tp_splat(i), row);
    }
    return row;
}

/* to_k = from[index + k step] for k < count, with an index of its own in each lane; 0 stands for a negative one. */
TP_INLINE void select_each(const tp_real *from, tp_real index, int step, int count, tp_real *to) {
    const tp_real *starts[TP_WIDTH];
    index = tp_vmax(index, tp_splat(0));
    TP_UP_TO (lane, TP_WIDTH) starts[lane] = from + (int)index[lane];
    TP_UNROLL for (int k = 0; k < count; k++) {
        tp_real value = starts[0][k * step];
        TP_UNROLL for (int lane = 1; lane < TP_WIDTH; lane++) value = tp_with_lane(value, starts[lane][k * step], lane);
        to[k] = value;
    }
}

/* Exchanges `entering`, whose column c is given, with the variable of `*next_row`. Returns that one's complement, and
 * leaves its column and the row that blocks it. A lane whose row is -1 keeps its basis and its values. With p = t_rc,
 * the whole exchange is one product: t -= (column + e_r) (t_r - e_c)' / p. */
TP_INLINE tp_real exchange(int n, tableau *t, tp_real *next_row, tp_real entering, tp_real *column) {
    const tp_real zero = tp_splat(0), one = tp_splat(1), row = *next_row;
    tp_real pivot, leaving, value, next = zero, next_factor = zero, eta[TP_SMALL], factors[TP_SMALL + 1];
    select_each(column, row, 0, 1, &pivot);
    select_each(t->basic, row, 0, 1, &leaving);
    select_each(t->values, row, 0, 1, &value);
    select_each(t->t, row, n, n + 1, factors);
    tp_test moving = tp_at_most(zero, row);
    leaving = tp_pick(moving, leaving, zero);
    tp_real inverse = tp_pick(moving, -one / pivot, zero);
    TP_UP_TO (i, n) {
        tp_test in_row = tp_equal(row, tp_splat(i));
        eta[i] = tp_pick(in_row, inverse - one, column[i] * inverse);
        t->basic[i] = tp_pick(in_row, entering, t->basic[i]);
        t->values[i] =
            tp_pick(moving, tp_pick(in_row, value * inverse, tp_vfma(value, eta[i], t->values[i])), t->values[i]);
    }
    TP_UNROLL for (int j = 0; j <= n; j++) {
        tp_test replaced = tp_equal(t->nonbasic[j], entering), is_next = tp_equal(t->nonbasic[j], -leaving);
        next = tp_pick(is_next, tp_splat(j * n), next);
        next_factor = tp_pick(is_next, factors[j], next_factor);
        t->nonbasic[j] = tp_pick(replaced, leaving, t->nonbasic[j]);
        factors[j] -= tp_pick(replaced, one, zero);
    }
    /* The next row is found first, so that its divisions overlap the update. */
    select_each(t->t, next, 1, n, column);
    TP_UP_TO (i, n) column[i] = tp_vfma(next_factor, eta[i], column[i]);
    *next_row = tp_pick(tp_equal(leaving, zero), -one, blocking_row(n, t, column));
    for (int j = 0; j <= n; j++) {
        tp_real factor = factors[j];
        TP_UP_TO (i, n) t->t[j * n + i] = tp_vfma(factor, eta[i], t->t[j * n + i]);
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
        tp_fetch_lines(&p->upcoming, 2 * n);
        entering = exchange(n, &t, &row, entering, column);
    }
    for (int j = 0; j < n; j++) {
        tp_real x = zero;
        TP_UP_TO (i, n) x = tp_pick(tp_equal(t.basic[i], tp_splat(1 + j)), t.values[i], x);
        p->z[j] = tp_pick(wanted, x * t.to_z[j], p->z[j]);
    }
    return pivots;
}

tp_real TP_ISA(tp_lanes_lemke)(tp_lane_problems *p, tp_test live) { return TP_FOR_SIZE(p->n, lemke, p, live); }
