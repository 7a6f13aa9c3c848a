/* One problem's matrix: loading it by columns, products, the residual and scaling. */
#include "kernels/lcp/parts.h"

enum { STRIP = 4 };     /* registers of w that a product keeps at once */
enum { SWEPT = 8 };     /* and a sweep */
enum { FETCHED = 128 }; /* the most unknowns at which the next matrix fits in the second cache too */

TP_INLINE void load_tile(tp_real tile[TP_WIDTH], const double *m, int n, int i, int j) {
    if (i + TP_WIDTH <= n && j + TP_WIDTH <= n) {
        TP_UNROLL for (int k = 0; k < TP_WIDTH; k++) tile[k] = tp_load(m + (size_t)(i + k) * n + j);
    } else {
        TP_UNROLL for (int k = 0; k < TP_WIDTH; k++) {
            tile[k] = i + k < n && j < n ? tp_load_first(m + (size_t)(i + k) * n + j, n - j) : tp_splat(0);
        }
    }
}

/* Compares column j with row j below the diagonal, and stops at the first that differ. */
static bool is_symmetric(const tp_lcp_matrix *matrix, const double *m) {
    int n = matrix->a.rows;
    for (int j = 0; j < n; j++) {
        const double *column = tp_column(&matrix->a, j), *row = m + (size_t)j * n;
        tp_real gap = tp_splat(0);
        for (int i = j & -TP_LCP_PAD; i < n; i += TP_WIDTH)
            gap = tp_vmax(gap, tp_vabs(TP_AT(column + i) - tp_load_first(row + i, n - i)));
        if (!tp_all(tp_at_most(gap, tp_splat(TP_LCP_ASYMMETRY * matrix->largest[j])))) return false;
    }
    return true;
}

void TP_ISA(tp_lcp_load)(tp_lcp_matrix *matrix, const double *m) {
    const tp_columns a = matrix->a;
    int n = a.rows, padded = tp_lcp_padded(n);
    double *largest = matrix->largest;
    tp_mask taint = {0};
    for (int j = 0; j < padded; j += TP_WIDTH) TP_AT(largest + j) = TP_AT(matrix->weight + j) = tp_splat(0);
    for (int i = 0; i < n; i++) matrix->weight[i] = m[(size_t)i * n + i];
    for (int i = 0; i < padded; i += TP_WIDTH) {
        for (int j = 0; j < n; j += TP_WIDTH) {
            tp_real tile[TP_WIDTH], most = TP_AT(largest + j);
            load_tile(tile, m, n, i, j);
            TP_UNROLL for (int k = 0; k < TP_WIDTH; k++) {
                most = tp_vmax(most, tp_vabs(tile[k]));
                taint = tp_taint(taint, tile[k]);
            }
            TP_AT(largest + j) = most;
            tp_transpose(tile);
            TP_UNROLL for (int k = 0; k < TP_WIDTH; k++) TP_AT(tp_column(&a, j + k) + i) = tile[k];
        }
    }
    for (int j = 0; j < padded; j += TP_WIDTH) {
        TP_AT(largest + j) = tp_pick(tp_less(tp_splat(0), TP_AT(largest + j)), TP_AT(largest + j), tp_splat(1));
        tp_real diagonal = TP_AT(matrix->weight + j);
        TP_AT(matrix->weight + j) =
            tp_pick(tp_less(tp_splat(0), diagonal), 1.0 / tp_vsqrt(tp_vabs(diagonal)), tp_splat(0));
    }
    matrix->finite = tp_all(tp_untainted(taint));
    matrix->symmetric = matrix->finite && is_symmetric(matrix, m);
}

/* `registers` of w from row i on, and of |M| z if `magnitude` is given. */
TP_INLINE void multiply_strip(const tp_columns *a, const int *list, int count, const double *z, const double *q, int i,
                              int registers, double *w, tp_real *magnitude) {
    tp_real sum[STRIP], size[STRIP];
    TP_UNROLL for (int r = 0; r < registers; r++) sum[r] = TP_AT(q + i + r * TP_WIDTH), size[r] = tp_splat(0);
    for (int k = 0; k < count; k++) {
        const double *column = tp_column(a, list[k]) + i;
        TP_UNROLL for (int r = 0; r < registers; r++) {
            tp_real term = TP_AT(column + r * TP_WIDTH) * z[list[k]];
            sum[r] += term;
            size[r] += tp_vabs(term);
        }
    }
    TP_UNROLL for (int r = 0; r < registers; r++) {
        TP_AT(w + i + r * TP_WIDTH) = sum[r];
        if (magnitude) magnitude[r] = size[r];
    }
}

void TP_ISA(tp_lcp_multiply)(const tp_columns *a, const int *list, int count, const double *z, const double *q,
                             double *w) {
    int i = 0, padded = tp_lcp_padded(a->rows);
    for (; i + STRIP * TP_WIDTH <= padded; i += STRIP * TP_WIDTH)
        multiply_strip(a, list, count, z, q, i, STRIP, w, NULL);
    for (; i < padded; i += TP_WIDTH) multiply_strip(a, list, count, z, q, i, 1, w, NULL);
}

/* e_i = |min(c_i z_i, w_i)| + 2^-52 (|M| z)_i, over |q|: as they are, and weighted. No error is no residual. */
double TP_ISA(tp_lcp_residual)(const tp_lcp_matrix *matrix, const int *list, int count, const double *z,
                               const double *q, double *w) {
    tp_real worst = tp_splat(0), size = worst, weighted_worst = worst, weighted_size = worst;
    tp_mask taint = {0};
    for (int i = 0, padded = tp_lcp_padded(matrix->a.rows); i < padded;) {
        tp_real magnitude[STRIP];
        int registers = i + STRIP * TP_WIDTH <= padded ? STRIP : 1;
        if (registers == STRIP)
            multiply_strip(&matrix->a, list, count, z, q, i, STRIP, w, magnitude);
        else
            multiply_strip(&matrix->a, list, count, z, q, i, 1, w, magnitude);
        for (int r = 0; r < registers; r++, i += TP_WIDTH) {
            tp_real cz = TP_AT(matrix->largest + i) * TP_AT(z + i), weight = TP_AT(matrix->weight + i);
            tp_real error = tp_vabs(tp_vmin(cz, TP_AT(w + i))) + 0x1p-52 * magnitude[r], own = tp_vabs(TP_AT(q + i));
            worst = tp_vmax(worst, error);
            size = tp_vmax(size, own);
            weighted_worst = tp_vmax(weighted_worst, error * weight);
            weighted_size = tp_vmax(weighted_size, own * weight);
            taint = tp_taint(tp_taint(taint, cz + TP_AT(w + i)), (error + own) * weight);
        }
    }
    if (!tp_all(tp_untainted(taint))) return NAN;
    double plain = tp_greatest(worst)[0], below = tp_greatest(weighted_size)[0];
    double weighted = below > 0 ? tp_greatest(weighted_worst)[0] / below : 0;
    plain = plain > 0 ? plain / tp_greatest(size)[0] : 0;
    return plain > weighted ? plain : weighted;
}

/* With w in registers, and no branch on the data. */
TP_INLINE void sweep_short(const tp_columns *a, const double *step, double *z, double *w, tp_upcoming *upcoming,
                           int registers) {
    tp_real held[SWEPT];
    TP_UNROLL for (int r = 0; r < registers; r++) held[r] = TP_AT(w + r * TP_WIDTH);
    TP_UNROLL for (int r = 0; r < registers; r++) {
        tp_real own = TP_AT(z + r * TP_WIDTH), steps = TP_AT(step + r * TP_WIDTH), changes = tp_splat(0);
        for (int k = 0; k < TP_WIDTH && r * TP_WIDTH + k < a->rows; k++) {
            tp_real all = tp_vmax(-steps * held[r], -own), change = tp_broadcast(all, k);
            changes = tp_pick(tp_equal(tp_lane_numbers(), tp_splat(k)), all, changes);
            const double *column = tp_column(a, r * TP_WIDTH + k);
            TP_UNROLL for (int i = 0; i < registers; i++) held[i] += change * TP_AT(column + i * TP_WIDTH);
            tp_fetch_lines(upcoming, (registers * TP_WIDTH + 31) / 32);
        }
        TP_AT(z + r * TP_WIDTH) = own + changes;
    }
    TP_UNROLL for (int r = 0; r < registers; r++) TP_AT(w + r * TP_WIDTH) = held[r];
}

void TP_ISA(tp_lcp_sweep)(const tp_columns *a, const double *step, double *z, double *w, tp_upcoming *upcoming) {
    int n = a->rows;
    switch ((n + TP_WIDTH - 1) / TP_WIDTH) {
    case 3: sweep_short(a, step, z, w, upcoming, 3); return;
    case 4: sweep_short(a, step, z, w, upcoming, 4); return;
    case 5: sweep_short(a, step, z, w, upcoming, 5); return;
    case 6: sweep_short(a, step, z, w, upcoming, 6); return;
    case 7: sweep_short(a, step, z, w, upcoming, 7); return;
    case 8: sweep_short(a, step, z, w, upcoming, 8); return;
    default: break;
    }
    for (int j = 0; j < n; j++) {
        double wanted = -step[j] * w[j], change = wanted > -z[j] ? wanted : -z[j];
        z[j] += change;
        if (n <= FETCHED) tp_fetch_lines(upcoming, (n + 31) / 32);
        if (change == 0) continue;
        const double *column = tp_column(a, j);
        for (int i = 0; i < n; i += TP_WIDTH) TP_AT(w + i) += change * TP_AT(column + i);
    }
}

/* Rows are sized against columns weighted by 1 / sqrt(M_jj), which undoes any scaling D M D of a semidefinite matrix.
 * Columns with no such weight, like friction's slip speeds, are then sized against those rows. */
void TP_ISA(tp_lcp_equilibrate)(const tp_lcp_matrix *matrix, double *row, double *column) {
    const tp_columns a = matrix->a;
    int n = a.rows, padded = tp_lcp_padded(n);
    for (int i = 0; i < padded; i += TP_WIDTH) {
        tp_real weighted = tp_splat(0), plain = tp_splat(0);
        for (int j = 0; j < n; j++) {
            tp_real size = tp_vabs(TP_AT(tp_column(&a, j) + i));
            weighted = tp_vmax(weighted, size * matrix->weight[j]);
            plain = tp_vmax(plain, size);
        }
        tp_test unweighted = tp_equal(weighted, tp_splat(0));
        TP_AT(row + i) =
            tp_unit_scale(tp_test_bits(unweighted) ? tp_pick(unweighted, tp_vsqrt(plain), weighted) : weighted);
        TP_AT(column + i) = 1.0 / tp_unit_scale(TP_AT(matrix->weight + i));
    }
    for (int j = 0; j < n; j++) {
        if (matrix->weight[j] > 0) continue;
        tp_real most = tp_splat(0);
        for (int i = 0; i < n; i += TP_WIDTH)
            most = tp_vmax(most, tp_vabs(TP_AT(tp_column(&a, j) + i)) * TP_AT(row + i));
        column[j] = tp_unit_scale(tp_greatest(most))[0];
    }
}

void TP_ISA(tp_lcp_scale)(const tp_columns *a, const double *row, const double *column, const tp_columns *to) {
    for (int j = 0, n = a->columns, padded = tp_lcp_padded(a->rows); j < n; j++) {
        const double *from = tp_column(a, j);
        double *into = tp_column(to, j), scale = column[j];
        for (int i = 0; i < padded; i += TP_WIDTH) TP_AT(into + i) = TP_AT(from + i) * TP_AT(row + i) * scale;
    }
}
