/* What the LCP benchmarks share. */
#pragma once

#include "base/arena.h"
#include "base/blas.h"
#include "base/clock.h"
#include "base/isa.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static inline void require(bool condition, const char *message) {
    if (condition) return;
    fprintf(stderr, "%s\n", message);
    exit(1);
}

static inline void *take(tp_arena *arena, size_t count, size_t size) {
    void *memory = tp_arena_take(arena, count, size);
    require(memory, "out of memory");
    return memory;
}

/* Sets one thread, and gives the stream for results: Siconos prints warnings on standard output. */
static inline FILE *start_benchmark(tp_isa *isa) {
    tp_error err;
    require(tp_isa_choose(isa, &err) == TP_OK, err.message);
    tp_blas_set_threads(1);
    omp_set_num_threads(1);
    FILE *results = fdopen(dup(STDOUT_FILENO), "w");
    require(results && freopen("/dev/null", "w", stdout), "cannot set standard output aside");
    return results;
}

/* As docs/lcp.md defines it. */
static inline double residual(int n, const double *m, const double *q, const double *z) {
    double error = 0, size = 0, weighted_error = 0, weighted_size = 0;
    for (int i = 0; i < n; i++) {
        double w = q[i], magnitude = 0, largest = 0, weight = m[i * n + i] > 0 ? 1 / sqrt(m[i * n + i]) : 0;
        for (int j = 0; j < n; j++) {
            w += m[i * n + j] * z[j];
            magnitude += fabs(m[i * n + j] * z[j]);
            largest = fmax(largest, fabs(m[j * n + i]));
        }
        double e = fabs(fmin((largest > 0 ? largest : 1) * z[i], w)) + 0x1p-52 * magnitude;
        if (!isfinite(e)) return INFINITY;
        error = fmax(error, e);
        size = fmax(size, fabs(q[i]));
        weighted_error = fmax(weighted_error, e * weight);
        weighted_size = fmax(weighted_size, fabs(q[i]) * weight);
    }
    return error > 0 ? fmax(error / size, weighted_error / weighted_size) : 0;
}
