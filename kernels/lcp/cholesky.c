/* Left-looking L D L' in panels of four columns. Entries above the diagonal are scratch. */
#include "kernels/lcp/parts.h"

enum { PANEL = 4 };

/* a_ij -= sum over p < first of L_ip (L D)_jp, for `registers` of rows from i, and the panel's columns j. */
TP_INLINE void update_panel(const tp_columns *a, const double *l, int first, int i, int registers) {
    size_t stride = (size_t)a->stride;
    double *panel = tp_column(a, first) + i;
    tp_real sum[2][PANEL];
    TP_UNROLL for (int r = 0; r < registers; r++) {
        TP_UNROLL for (int c = 0; c < PANEL; c++) sum[r][c] = TP_AT(panel + c * stride + r * TP_WIDTH);
    }
    const double *left = l + i, *across = a->at + first;
    for (int p = 0; p < first; p++, left += stride, across += stride) {
        TP_UNROLL for (int r = 0; r < registers; r++) {
            TP_UNROLL for (int c = 0; c < PANEL; c++) sum[r][c] -= TP_AT(left + r * TP_WIDTH) * across[c];
        }
    }
    TP_UNROLL for (int r = 0; r < registers; r++) {
        TP_UNROLL for (int c = 0; c < PANEL; c++) TP_AT(panel + c * stride + r * TP_WIDTH) = sum[r][c];
    }
}

/* The panel's own triangle, in scalars: 1 / D, and (L D)_jp. */
typedef struct corner {
    double inverse[PANEL], scaled[PANEL][PANEL];
} corner;

TP_INLINE int factor_corner(const tp_columns *a, int first, const double *floor, corner *k) {
    int dropped = 0;
    TP_UNROLL for (int c = 0; c < PANEL; c++) {
        TP_UNROLL for (int j = c; j < PANEL; j++) {
            double entry = tp_column(a, first + c)[first + j];
            TP_UNROLL for (int p = 0; p < c; p++) entry -= k->scaled[j][p] * k->inverse[p] * k->scaled[c][p];
            k->scaled[j][c] = entry;
        }
        bool present = first + c < a->columns, kept = present && k->scaled[c][c] > floor[first + c];
        k->inverse[c] = kept ? 1 / k->scaled[c][c] : 0;
        dropped += present && !kept;
    }
    return dropped;
}

int TP_ISA(tp_lcp_factor)(const tp_columns *a, double *l, const double *floor) {
    const tp_columns m = *a;
    int dropped = 0;
    for (int first = 0; first < m.columns; first += PANEL) {
        int top = first & -TP_WIDTH, i = top;
        for (; i + TP_WIDTH < m.rows; i += 2 * TP_WIDTH) update_panel(&m, l, first, i, 2);
        if (i < m.rows) update_panel(&m, l, first, i, 1);
        corner k;
        dropped += factor_corner(&m, first, floor, &k);
        for (i = top; i < m.rows; i += TP_WIDTH) {
            tp_real unit[PANEL];
            TP_UNROLL for (int c = 0; c < PANEL; c++) {
                size_t at = (size_t)(first + c) * m.stride + i;
                tp_real entry = TP_AT(m.at + at);
                TP_UNROLL for (int p = 0; p < c; p++) entry -= unit[p] * k.scaled[c][p];
                TP_AT(m.at + at) = entry;
                TP_AT(l + at) = unit[c] = entry * k.inverse[c];
            }
        }
    }
    return dropped;
}
