/* A plan and row indices to finished rows. A row's bits depend on the plan and its index alone. */
#pragma once

#include "base/isa.h"
#include "plan/plan.h"

typedef struct tp_engine tp_engine; /* immutable, shared by all threads */
typedef struct tp_worker tp_worker; /* one thread's lanes */

typedef struct tp_engine_options {
    tp_isa isa;
    /* Above 1, runs more finely: it divides the tolerance of `penalty`, or the step of `timestep`. */
    double refinement;
    bool trace; /* prepare for tp_row_stream.trace; it changes no row */
} tp_engine_options;

/* Refuses a model that the analysis cannot run, with its place in the study. `plan` must outlive the engine. */
tp_status tp_engine_create(const tp_plan *plan, const tp_engine_options *options, tp_engine **engine, tp_error *err);
void tp_engine_destroy(tp_engine *engine);

const struct tp_sampler *tp_engine_sampler(const tp_engine *engine);

/* The texts that tp_row.reason counts. They depend on the plan alone. */
int tp_engine_reason_count(const tp_engine *engine);
const char *tp_engine_reason(const tp_engine *engine, int reason);
/* Whether rows can pass through BLAS, whose bits depend on the type of CPU. */
bool tp_engine_uses_blas(const tp_engine *engine);
/* How many rows cost about as much as one: those of a pack, or 1 where they are solved one by one. */
int tp_engine_batch(const tp_engine *engine);

/* Where a worker gets rows, and leaves them. All is called on the worker's thread; the last five may be NULL. */
typedef struct tp_row_stream {
    void *context;
    /* Gives up to `most` records of tp_row_bytes with `index` set, which stay in place until finished. 0 means that no
     * more will come in this run. */
    int (*claim)(void *context, tp_row **rows, int most);
    /* Rows finish in any order, and a slow one may stay unfinished while any number of later ones pass. */
    void (*finish)(void *context, tp_row *const *rows, int count);
    /* Asked many times a second. After `false` the run ends at once, and unfinished rows are dropped. */
    bool (*proceed)(void *context);
    /* All of plan->signals, at t = 0 and after each step. */
    void (*trace)(void *context, const tp_row *row, double time, const double *signals);
    /* Each LCP of a rigid analysis, with M by rows. */
    void (*problem)(void *context, const tp_row *row, int64_t step, int n, const double *m, const double *q);
    /* The working of an `assembly` row, as text for people. */
    void (*explain)(void *context, const tp_row *row, const char *text);
    const struct tp_proposals *proposals; /* as for tp_sampler_draw */
} tp_row_stream;

tp_status tp_worker_create(const tp_engine *engine, tp_worker **worker, tp_error *err);
void tp_worker_destroy(tp_worker *worker);
/* Computes rows until the stream has no more, or says to stop: TP_ERR_INTERRUPTED. A worker can run again. */
tp_status tp_worker_run(tp_worker *worker, const tp_row_stream *stream, tp_error *err);
/* The share of lanes that held a row, over all steps so far. */
double tp_worker_occupancy(const tp_worker *worker);
