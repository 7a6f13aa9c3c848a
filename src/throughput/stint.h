/* One workload, made ready for one instruction set, and run on a thread for a stint. */
#pragma once

#include "engine/engine.h"
#include "throughput/workloads.h"

/* Threads share it. Start from {0} with the first two fields, and release it even after a failure. */
typedef struct tp_prepared {
    const tp_workload *workload;
    tp_isa isa;
    tp_plan *plan;
    tp_engine *engine;
    int64_t count; /* of LCPs */
    double *m, *q;
} tp_prepared;

tp_status tp_prepare_workload(tp_prepared *prepared, tp_error *err);
void tp_release_workload(tp_prepared *prepared);

typedef struct tp_stint {
    double rate;      /* [1/s] */
    double error;     /* the worst of a fixed set of answers; infinite if any answer failed */
    double occupancy; /* of the lanes; NaN for LCPs */
} tp_stint;

/* Works through the fixed set, and goes on until `seconds` have passed. */
tp_status tp_run_stint(const tp_prepared *prepared, double seconds, tp_stint *result, tp_error *err);
