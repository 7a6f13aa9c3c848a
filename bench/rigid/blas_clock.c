/* Preloaded into a run on one thread, this prints the time that it spent in BLAS's matrix products [s]. */
#include "clock.h"

#include <dlfcn.h>
#include <stdio.h>

typedef void product(int order, int turn_a, int turn_b, int m, int n, int k, double alpha, const double *a, int lda,
                     const double *b, int ldb, double beta, double *c, int ldc);
__attribute__((visibility("default"))) product cblas_dgemm;

static double seconds;

void cblas_dgemm(int order, int turn_a, int turn_b, int m, int n, int k, double alpha, const double *a, int lda,
                 const double *b, int ldb, double beta, double *c, int ldc) {
    static product *real;
    if (!real) real = (product *)dlsym(RTLD_NEXT, "cblas_dgemm");
    double start = now();
    real(order, turn_a, turn_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
    seconds += now() - start;
}

__attribute__((destructor)) static void print_seconds(void) { printf("%g\n", seconds); }
