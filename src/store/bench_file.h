/* What `tippe bench` measured, and its file. */
#pragma once

#include "base/isa.h"

enum { TP_MOST_BENCH_WORKLOADS = 64, TP_MOST_BENCH_REPEATS = 1000 };

typedef struct tp_bench_row {
    int workload;
    tp_isa isa;
    int32_t threads;        /* over all ranks */
    double rate, low, high; /* the median and the extremes [1/s] */
    double error, occupancy;
} tp_bench_row;

typedef struct tp_bench_table {
    int32_t version, ranks, repeats;
    double seconds;
    char cpu[128];
    const char *blas_core;
    int n_workloads, count;
    const char *workloads[TP_MOST_BENCH_WORKLOADS], *nouns[TP_MOST_BENCH_WORKLOADS];
    tp_bench_row *rows;
} tp_bench_table;

tp_status tp_bench_file_write(const char *path, const tp_bench_table *table, tp_error *err);
