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

const char *tp_blas_version(void) { return openblas_get_config(); }
const char *tp_blas_core(void) { return openblas_get_corename(); }

int tp_blas_set_threads(int threads) {
    int before = openblas_get_num_threads(), team = omp_get_max_threads();
    openblas_set_num_threads(threads);
    omp_set_num_threads(team);
    return before;
}
#else
const char *tp_blas_version(void) { return "unknown"; }
const char *tp_blas_core(void) { return "unknown"; }
int tp_blas_set_threads(int threads) { return threads; }
#endif
