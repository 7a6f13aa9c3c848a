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
