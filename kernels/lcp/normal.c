/* Small mass matrices and normal matrices, row by row in the caller's memory. */
#include "kernels/lcp/parts.h"

enum { DEPTH = 64, ROWS = 4 }; /* columns of G that are turned at once, and rows of G G' that are summed at once */

bool TP_ISA(tp_lcp_factor_mass)(int dof, double *mass) {
    for (int i = 0; i < dof; i++) {
        double *row = mass + (size_t)i * dof;
        for (int j = 0; j <= i; j++) {
            const double *above = mass + (size_t)j * dof;
            double entry = row[j];
            for (int k = 0; k < j; k++) entry -= row[k] * above[k];
            if (j == i && !(entry > 0 && isfinite(entry))) return false;
            row[j] = j == i ? sqrt(entry) : entry / above[j];
        }
    }
    return true;
}

/* turned[k] = column `first` + k of the rows of g from i on. */
TP_INLINE void turn_rows(const double *g, int n, int dof, int i, int first, int depth, tp_real *turned) {
    for (int k = 0; k < depth; k += TP_WIDTH) {
        tp_real tile[TP_WIDTH];
        TP_UNROLL for (int r = 0; r < TP_WIDTH; r++) {
            tile[r] = i + r < n ? tp_load_first(g + (size_t)(i + r) * dof + first + k, depth - k) : tp_splat(0);
        }
        tp_transpose(tile);
        TP_UNROLL for (int r = 0; r < TP_WIDTH; r++) turned[k + r] = tile[r];
    }
}

/* Forward substitution, a row of J in each lane. dof is at most DEPTH. */
void TP_ISA(tp_lcp_divide_mass)(int n, int dof, const double *factor, double *j) {
    for (int i = 0; i < n; i += TP_WIDTH) {
        tp_real g[DEPTH] = {0};
        turn_rows(j, n, dof, i, 0, dof, g);
        for (int k = 0; k < dof; k++) {
            tp_real entry = g[k];
            for (int p = 0; p < k; p++) entry -= factor[k * dof + p] * g[p];
            g[k] = entry * (1 / factor[k * dof + k]);
        }
        for (int k = 0; k < dof; k += TP_WIDTH) {
            tp_transpose(g + k);
            for (int r = 0; r < TP_WIDTH && i + r < n; r++)
                tp_store_first(j + (size_t)(i + r) * dof + k, g[k + r], dof - k);
        }
    }
}

/* Adds to m_ij the products over one stretch of G's columns, for a register of j, and every i from there on. */
TP_INLINE void add_products(int n, int dof, const double *g, int j, int first, int depth, double *m) {
    tp_real turned[DEPTH];
    turn_rows(g, n, dof, j, first, depth, turned);
    for (int i = j; i < n; i += ROWS) {
        tp_real sum[ROWS];
        const double *row[ROWS];
        TP_UNROLL for (int r = 0; r < ROWS; r++) {
            size_t at = (size_t)(i + r < n ? i + r : i);
            row[r] = g + at * dof + first;
            sum[r] = first ? tp_load_first(m + at * n + j, n - j) : tp_splat(0);
        }
        for (int k = 0; k < depth; k++) {
            TP_UNROLL for (int r = 0; r < ROWS; r++) sum[r] += row[r][k] * turned[k];
        }
        TP_UNROLL for (int r = 0; r < ROWS; r++) {
            if (i + r < n) tp_store_first(m + (size_t)(i + r) * n + j, sum[r], n - j);
        }
    }
}

void TP_ISA(tp_lcp_normal_matrix)(int n, int dof, const double *g, double *m) {
    for (int j = 0; j < n; j += TP_WIDTH) {
        for (int first = 0; first == 0 || first < dof; first += DEPTH)
            add_products(n, dof, g, j, first, dof - first < DEPTH ? dof - first : DEPTH, m);
        for (int i = j + TP_WIDTH; i < n; i += TP_WIDTH) {
            tp_real tile[TP_WIDTH];
            turn_rows(m, n, n, i, j, TP_WIDTH, tile);
            TP_UNROLL for (int r = 0; r < TP_WIDTH; r++) tp_store_first(m + (size_t)(j + r) * n + i, tile[r], n - i);
        }
    }
}
