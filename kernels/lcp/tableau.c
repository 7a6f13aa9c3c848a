/* Pivots on a dense tableau, for Lemke's method, the simplex method and Gaussian elimination. */
#include "kernels/lcp/parts.h"

enum { HELD = 4, SKIPPING_ROWS = 32 };

TP_INLINE void update_short_columns(const tp_columns *t, int r, int first, const double *eta, double keep,
                                    int registers) {
    tp_real held[HELD];
    TP_UNROLL for (int k = 0; k < registers; k++) held[k] = TP_AT(eta + k * TP_WIDTH);
    double *column = tp_column(t, first);
    for (int j = first, end = t->columns, stride = t->stride; j < end; j++, column += stride) {
        double factor = column[r];
        TP_UNROLL for (int k = 0; k < registers; k++) TP_AT(column + k * TP_WIDTH) += factor * held[k];
        column[r] = factor * keep;
    }
}

/* For each column from `first` on: t_ij += t_rj eta_i, and then t_rj is its old value times `keep`. */
static void update_columns(const tp_columns *t, int r, int first, const double *eta, double keep) {
    int rows = t->rows;
    switch (rows > SKIPPING_ROWS ? 0 : (rows + TP_WIDTH - 1) / TP_WIDTH) {
    case 1: update_short_columns(t, r, first, eta, keep, 1); return;
    case 2: update_short_columns(t, r, first, eta, keep, 2); return;
    case 3: update_short_columns(t, r, first, eta, keep, 3); return;
    case 4: update_short_columns(t, r, first, eta, keep, 4); return;
    default: break;
    }
    double *column = tp_column(t, first);
    for (int j = first, end = t->columns, stride = t->stride; j < end; j++, column += stride) {
        double factor = column[r];
        if (rows > SKIPPING_ROWS && factor == 0) continue;
        for (int i = 0; i < rows; i += TP_WIDTH) TP_AT(column + i) += factor * TP_AT(eta + i);
        column[r] = factor * keep;
    }
}

void TP_ISA(tp_lcp_pivot)(const tp_columns *t, int r, int c, double *work) {
    double *column = tp_column(t, c), inverse = -1 / column[r];
    int rows = t->rows;
    for (int i = 0; i < rows; i += TP_WIDTH)
        TP_AT(work + i) =
            inverse * tp_pick(tp_equal(tp_lane_numbers(), tp_splat(r - i)), tp_splat(1), TP_AT(column + i));
    update_columns(t, r, 0, work, inverse);
    for (int i = 0; i < rows; i += TP_WIDTH) TP_AT(column + i) = -TP_AT(work + i);
}

/* Harris's test: the longest step that leaves no row below -tie, and then the rows that it takes to 0 or below. */
int TP_ISA(tp_lcp_blocking_rows)(const tp_columns *t, int c, double least_pivot, double tie, int *rows) {
    const double *column = tp_column(t, c), *values = tp_column(t, t->columns - 1);
    tp_real step = tp_splat(INFINITY), zero = tp_splat(0), least = tp_splat(least_pivot);
    int n = t->rows, count = 0;
    for (int i = 0; i < n; i += TP_WIDTH) {
        tp_real fall = -TP_AT(column + i), room = tp_vmax(TP_AT(values + i), zero) + tie;
        step = tp_vmin(tp_pick(tp_less(least, fall), room / fall, step), step);
    }
    step = tp_least(step) * (1 + 0x1p-50);
    for (int i = 0; i < n; i += 64) {
        uint64_t bits = 0;
        for (int k = i; k < n && k < i + 64; k += TP_WIDTH) {
            tp_real fall = -TP_AT(column + k);
            tp_test blocks = tp_less(least, fall) & tp_at_most(TP_AT(values + k), step * fall);
            bits |= (uint64_t)tp_test_bits(blocks) << (k - i);
        }
        for (; bits; bits &= bits - 1) rows[count++] = i + __builtin_ctzll(bits);
    }
    return count;
}

/* The first of the open rows in which `column` is largest, or -1 if it is negligible in all. */
static int pivot_row(const double *column, const double *open, int rows) {
    tp_real most = tp_splat(0);
    for (int i = 0; i < rows; i += TP_WIDTH) most = tp_vmax(tp_vabs(TP_AT(column + i) * TP_AT(open + i)), most);
    most = tp_greatest(most);
    for (int i = 0; i < rows && most[0] > TP_LCP_DEPENDENT; i += TP_WIDTH) {
        unsigned bits = tp_test_bits(tp_equal(tp_vabs(TP_AT(column + i) * TP_AT(open + i)), most));
        if (bits) return i + __builtin_ctz(bits);
    }
    return -1;
}

void TP_ISA(tp_lcp_eliminate)(const tp_columns *t, double *x, double *work, int *pivot_rows) {
    int rows = t->rows, unknowns = t->columns - 1;
    double *open = work, *eta = work + tp_lcp_padded(rows), *values = tp_column(t, unknowns);
    for (int i = 0; i < rows; i += TP_WIDTH)
        TP_AT(open + i) = tp_pick(tp_less(tp_lane_numbers(), tp_splat(rows - i)), tp_splat(1), tp_splat(0));
    for (int c = 0; c < unknowns; c++) {
        const double *column = tp_column(t, c);
        int r = pivot_rows[c] = pivot_row(column, open, rows);
        if (r < 0) continue;
        double inverse = x[c] = -1 / column[r];
        for (int i = 0; i < rows; i += TP_WIDTH) {
            TP_AT(open + i) = tp_pick(tp_equal(tp_lane_numbers(), tp_splat(r - i)), tp_splat(0), TP_AT(open + i));
            TP_AT(eta + i) = TP_AT(column + i) * TP_AT(open + i) * inverse;
        }
        update_columns(t, r, c + 1, eta, 1);
    }
    for (int c = unknowns - 1; c >= 0; c--) {
        double value = x[c] = pivot_rows[c] < 0 ? 0 : x[c] * values[pivot_rows[c]];
        for (int i = 0; i < rows; i += TP_WIDTH) TP_AT(values + i) += value * TP_AT(tp_column(t, c) + i);
    }
}
