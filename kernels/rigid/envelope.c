/* Registers run down the columns, and no sum crosses one, so the bits are the same on every instruction set. */
#include "kernels/rigid/envelope.h"

#include "kernels/rigid/coulomb.h"

/* The rows of a register, counted from `first`. */
TP_INLINE tp_real row_numbers(int first) {
    static const double numbers[TP_PANEL] = {0, 1, 2, 3, 4, 5, 6, 7};
    return tp_load(numbers) + (double)first;
}

static void set_identity(const tp_envelope *a) {
    for (int j = 0, top = 0; j < a->n; j++) {
        while (a->ends[top / TP_PANEL] <= j) top += TP_PANEL;
        double *column = tp_envelope_column(a, j);
        for (int i = top, end = a->ends[j / TP_PANEL]; i < end; i += TP_WIDTH)
            tp_store(column + i, tp_where(row_numbers(i) == (double)j, tp_splat(1)));
    }
}

static void add(const tp_envelope *a, int width, const int *columns, const double g[3][TP_PADDED_WIDTH],
                const double d[3][3]) {
    for (int first = 0, run; first < width; first += run) {
        for (run = 1; run < TP_WIDTH && first + run < width && columns[first + run] == columns[first] + run;) run++;
        tp_mask within = row_numbers(0) < (double)run;
        tp_real gd[3];
        for (int k = 0; k < 3; k++) {
            gd[k] = tp_load(g[0] + first) * d[0][k];
            for (int row = 1; row < 3; row++) gd[k] = tp_vfma(tp_load(g[row] + first), tp_splat(d[row][k]), gd[k]);
            gd[k] = tp_where(within, gd[k]);
        }
        for (int j = 0; j < width; j++) {
            double *entries = tp_envelope_column(a, columns[j]) + columns[first];
            tp_real sum = tp_load(entries);
            for (int k = 0; k < 3; k++) sum = tp_vfma(gd[k], tp_splat(g[k][j]), sum);
            tp_store(entries, sum);
        }
    }
}

/* x[from..to) -= the panel's first `depth` columns, times x's entries in the panel. */
TP_INLINE void subtract_panel(const tp_envelope *a, int first, int depth, int from, int to, double *x) {
    const double *panel = tp_envelope_column(a, first);
    size_t stride = (size_t)a->stride;
    tp_real factors[TP_PANEL];
    for (int k = 0; k < depth; k++) factors[k] = tp_splat(-x[first + k]);
    for (int i = from; i < to; i += TP_WIDTH) {
        tp_real sum = tp_load(x + i);
        for (int k = 0; k < depth; k++) sum = tp_vfma(tp_load(panel + (size_t)k * stride + i), factors[k], sum);
        tp_store(x + i, sum);
    }
}

/* Takes x[k] times `column` from the panel's entries of x: those after k, or those before it. */
TP_INLINE void eliminate(const double *column, int k, bool after, double *x) {
    tp_real factor = tp_splat(-x[k]);
    for (int i = 0; i < TP_PANEL; i += TP_WIDTH) {
        tp_mask reached = after ? row_numbers(i) > (double)k : row_numbers(i) < (double)k;
        tp_store(x + i, tp_vfma(tp_where(reached, tp_load(column + i)), factor, tp_load(x + i)));
    }
}

static void factor_panel(const tp_envelope *a, int first, int stop) {
    int next = first + TP_PANEL, end = a->ends[first / TP_PANEL];
    for (int k = 0; k < TP_PANEL; k++) {
        double *column = tp_envelope_column(a, first + k);
        subtract_panel(a, first, k, next, end, column);
        tp_real inverse = tp_splat(1 / column[first + k]), diagonal = tp_splat(first + k);
        for (int i = first; i < end; i += TP_WIDTH) {
            tp_real row = row_numbers(i), entry = tp_load(column + i);
            tp_store(column + i,
                     tp_vselect(row < diagonal, entry, tp_vselect(row > diagonal, entry * inverse, inverse)));
        }
        for (int j = first + k + 1; j < end; j++) eliminate(column + first, k, true, tp_envelope_column(a, j) + first);
    }
    for (int j = next; j < end; j++)
        subtract_panel(a, first, TP_PANEL, next, j < stop ? end : stop, tp_envelope_column(a, j));
}

static void solve(const tp_envelope *a, double *b) {
    for (int first = 0; first < a->n; first += TP_PANEL) {
        for (int k = 0; k < TP_PANEL - 1; k++) eliminate(tp_envelope_column(a, first + k) + first, k, true, b + first);
        subtract_panel(a, first, TP_PANEL, first + TP_PANEL, a->ends[first / TP_PANEL], b);
    }
    for (int first = a->n - TP_PANEL, top = first; first >= 0; first -= TP_PANEL) {
        for (int k = TP_PANEL - 1; k >= 0; k--) {
            const double *column = tp_envelope_column(a, first + k) + first;
            b[first + k] *= column[k];
            eliminate(column, k, false, b + first);
        }
        while (top > 0 && a->ends[top / TP_PANEL - 1] > first) top -= TP_PANEL;
        subtract_panel(a, first, TP_PANEL, top, first, b);
    }
}

const tp_envelope_kernels TP_ISA(tp_envelope) = {set_identity, add, factor_panel, solve};
