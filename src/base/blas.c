#include "base/blas.h"

#include <omp.h>

int tp_blas_confine(void) {
    int team = omp_get_max_threads();
    if (team > 1) omp_set_num_threads(1);
    return team;
}

void tp_blas_release(int team) {
    if (team > 1) omp_set_num_threads(team);
}

#ifdef TP_OPENBLAS
#include <cblas.h>
#include <stdlib.h>
#include <string.h>

const char *tp_blas_version(void) { return openblas_get_config(); }
const char *tp_blas_core(void) { return openblas_get_corename(); }

/* Each call takes a buffer from a table of max(50, 2 MAX_THREADS), which is NUM_BUFFERS in OpenBLAS's common.h. Past
 * its end, some versions end the process and others corrupt memory. */
int tp_blas_limit_callers(int threads) {
    enum { LEAST_BUFFERS = 50, KEPT_BUFFERS = 2 /* for OpenBLAS's own one thread, and a spare */ };
    if (threads <= LEAST_BUFFERS - KEPT_BUFFERS) return threads;
    const char *setting = strstr(openblas_get_config(), "MAX_THREADS=");
    long buffers = setting ? 2 * strtol(strchr(setting, '=') + 1, NULL, 10) : 0;
    long most = (buffers > LEAST_BUFFERS ? buffers : LEAST_BUFFERS) - KEPT_BUFFERS;
    return threads < most ? threads : (int)most;
}

int tp_blas_set_threads(int threads) {
    int before, team = omp_get_max_threads();
    /* OpenBLAS takes and frees its threads' buffers here without a lock, and several callers may run rows at once. */
#pragma omp critical
    {
        before = openblas_get_num_threads();
        openblas_set_num_threads(threads);
    }
    omp_set_num_threads(team);
    return before;
}
#else
const char *tp_blas_version(void) { return "unknown"; }
const char *tp_blas_core(void) { return "unknown"; }
int tp_blas_limit_callers(int threads) { return threads; }
int tp_blas_set_threads(int threads) { return threads; }
#endif
