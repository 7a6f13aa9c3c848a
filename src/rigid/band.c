#include "rigid/band.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

_Static_assert(sizeof(lapack_int) == sizeof(int), "pivots are ints");

static int lesser(int a, int b) { return a < b ? a : b; }

static void swap(double *a, double *b) {
    double kept = *a;
    *a = *b;
    *b = kept;
}

static void subtract(double *restrict y, double factor, const double *restrict x, int first, int last) {
    for (int i = first; i <= last; i++) y[i] -= factor * x[i];
}

void tp_band_identity(const tp_band *a) {
    memset(a->entries, 0, tp_band_size(a->n, a->band) * sizeof *a->entries);
    for (int j = 0; j < a->n; j++) tp_band_column(a, j)[j] = 1;
}

bool tp_band_solve_plain(const tp_band *a, double *b) {
    int n = a->n, reach = 0;
    for (int j = 0; j < n; j++) {
        double *column = tp_band_column(a, j);
        int last = lesser(j + a->band, n - 1), pivot = j;
        for (int i = j + 1; i <= last; i++)
            if (fabs(column[i]) > fabs(column[pivot])) pivot = i;
        if (!(fabs(column[pivot]) > 0)) return false;
        if (pivot + a->band > reach) reach = lesser(pivot + a->band, n - 1);
        swap(&column[j], &column[pivot]);
        column[j] = 1 / column[j];
        for (int k = j + 1; k <= reach; k++) {
            double *other = tp_band_column(a, k);
            swap(&other[j], &other[pivot]);
            if (other[j] != 0) subtract(other, other[j] * column[j], column, j + 1, last);
        }
        swap(&b[j], &b[pivot]);
        subtract(b, b[j] * column[j], column, j + 1, last);
    }
    for (int j = n - 1; j >= 0; j--) {
        const double *column = tp_band_column(a, j);
        b[j] *= column[j];
        subtract(b, b[j], column, j - lesser(j, 2 * a->band), j - 1);
    }
    return true;
}

bool tp_band_solve_lapack(const tp_band *a, double *b) {
    return LAPACKE_dgbsv_work(LAPACK_COL_MAJOR, a->n, a->band, a->band, 1, a->entries, 3 * a->band + 1, a->pivots, b,
                              a->n) == 0;
}

bool tp_band_solve(const tp_band *a, double *b) {
    return a->band >= TP_BLAS_BAND ? tp_band_solve_lapack(a, b) : tp_band_solve_plain(a, b);
}
