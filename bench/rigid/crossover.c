/* Factors banded matrices with the kernels alone and through BLAS. Prints each band and the two times [s]. */
#include "base/blas.h"
#include "clock.h"
#include "rigid/system.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { BANDS_A_SIDE = 8, REPEATS = 9 };

static double seconds_to_factor(const tp_envelope_kernels *kernels, const tp_envelope *a, int band, int blas_rows) {
    double least = INFINITY;
    for (int k = 0; k < a->n / TP_PANEL; k++) a->ends[k] = (int)fmin(a->n, (k + 1) * TP_PANEL + band);
    tp_envelope_widen(a, blas_rows);
    for (int k = 0; k < REPEATS; k++) {
        kernels->set_identity(a);
        for (int j = 0; j < a->n; j++)
            for (int i = j < band ? 0 : j - band; i < a->n && i <= j + band; i++)
                tp_envelope_column(a, j)[i] += 1.0 / (1 + abs(i - j));
        double start = now();
        tp_envelope_factor(kernels, a, blas_rows);
        least = fmin(least, now() - start);
    }
    return least;
}

static bool compare(tp_isa isa, int band) {
    int n = BANDS_A_SIDE * band;
    tp_envelope a = {.n = n, .stride = tp_envelope_stride(n), .ends = calloc((size_t)n / TP_PANEL, sizeof(int))};
    a.entries = aligned_alloc(64, (size_t)n * (size_t)a.stride * sizeof(double));
    bool ready = a.ends && a.entries;
    if (ready) {
        const tp_envelope_kernels *kernels = TP_KERNELS(tp_envelope, isa);
        printf("%d %g %g\n", band, seconds_to_factor(kernels, &a, band, INT_MAX),
               seconds_to_factor(kernels, &a, band, 1));
    }
    free(a.ends);
    free(a.entries);
    return ready;
}

int main(void) {
    static const int bands[] = {32, 64, 96, 128, 160, 192, 256, 384};
    tp_isa isa;
    if (tp_isa_choose(&isa, NULL) != TP_OK) return 1;
    tp_blas_set_threads(1);
    for (int k = 0; k < TP_COUNT(bands); k++)
        if (!compare(isa, bands[k])) return 1;
    return 0;
}
