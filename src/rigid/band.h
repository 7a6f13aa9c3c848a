/* Linear systems whose entries lie within `band` of the diagonal, in LAPACK's layout with room for pivoting. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* LAPACKE takes bands at least this wide. Narrower ones get the same bits on every machine. */
enum { TP_BLAS_BAND = 24 };

typedef struct tp_band {
    int n, band;
    double *entries; /* tp_band_size of them */
    int *pivots;     /* n */
} tp_band;

static inline size_t tp_band_size(int n, int band) { return (size_t)n * (size_t)(3 * band + 1); }
/* Column j, to be indexed by rows. */
static inline double *tp_band_column(const tp_band *a, int j) {
    return a->entries + (size_t)a->band * (3 * (size_t)j + 2);
}

void tp_band_identity(const tp_band *a);
/* Each replaces b by the solution and the matrix by its factors. False if it is singular. The first picks one of the
 * others. */
bool tp_band_solve(const tp_band *a, double *b);
bool tp_band_solve_plain(const tp_band *a, double *b);
bool tp_band_solve_lapack(const tp_band *a, double *b);
