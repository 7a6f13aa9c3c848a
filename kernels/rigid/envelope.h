/* The LU factors of one row's matrix I + G'D G, without pivoting. Only an envelope about the diagonal is touched. */
#pragma once

#include "kernels/rigid/contact.h"

enum { TP_PANEL = TP_WIDEST_REGISTER, TP_PADDED_WIDTH = TP_BLOCK_WIDTH + TP_WIDEST_REGISTER };

/* Stored by columns. Panel k is the TP_PANEL rows and columns from k TP_PANEL on, and is 0 from ends[k] on. */
typedef struct tp_envelope {
    int n, stride; /* multiples of TP_PANEL, like the ends; stride > n */
    int *ends;     /* ascending */
    double *entries;
} tp_envelope;

/* An odd count of cache lines, so that the columns spread over the cache. */
static inline int tp_envelope_stride(int n) { return (n + TP_PANEL) | TP_PANEL; }

static inline double *tp_envelope_column(const tp_envelope *a, int j) {
    return a->entries + (size_t)j * (size_t)a->stride;
}

typedef struct tp_envelope_kernels {
    void (*set_identity)(const tp_envelope *a);
    /* Adds G'D G, for three rows of G that have `width` entries, in the given columns. */
    void (*add)(const tp_envelope *a, int width, const int *columns, const double g[3][TP_PADDED_WIDTH],
                const double d[3][3]);
    /* Factors the panel that starts at `first`, leaving 1 / pivot on the diagonal. The caller must take the product
     * of its two factors from the entries whose row and column are both `stop` or more. */
    void (*factor_panel)(const tp_envelope *a, int first, int stop);
    void (*solve)(const tp_envelope *a, double *b);
} tp_envelope_kernels;

TP_DECLARE_KERNELS(tp_envelope_kernels, tp_envelope);
