/* The row runs twice: once to count its steps, and once into a file of that size. So memory does not grow with them. */
#include "run/replay.h"

#include "base/blas.h"
#include "store/result_plan.h"
#include "store/result_writer.h"
#include "study/study.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct watcher {
    tp_replay *replay;
    const tp_hooks *hooks;
    tp_result_writer *writer; /* NULL in the first run */
    bool out_of_memory;
} watcher;

static bool proceed(void *context) { return tp_hooks_progress(((watcher *)context)->hooks, TP_PHASE_COMPUTE, 0, 0); }

static void count_moment(void *context, const tp_row *row, double time, const double *signals) {
    (void)row, (void)signals;
    tp_replay *replay = ((watcher *)context)->replay;
    replay->moments++;
    replay->end_time = time;
}

static void write_moment(void *context, const tp_row *row, double time, const double *signals) {
    (void)row;
    tp_replay_writer_add(((watcher *)context)->writer, time, signals);
}

static void keep_working(void *context, const tp_row *row, const char *text) {
    (void)row;
    watcher *w = context;
    char *longer;
    if (asprintf(&longer, "%s%s", w->replay->working ? w->replay->working : "", text) < 0) {
        w->out_of_memory = true;
        return;
    }
    free(w->replay->working);
    w->replay->working = longer;
}

static bool same_number(double a, double b) { return isnan(a) ? isnan(b) : a == b && signbit(a) == signbit(b); }

static tp_status compare(const tp_result *result, const char *name, double value, tp_replay *replay, tp_error *err) {
    const tp_column *column = tp_result_find(result, name);
    if (!column || column->width != 1)
        return tp_fail(err, TP_ERR_INPUT, "'%s' is damaged: it lacks '%s'", result->path, name);
    double stored;
    TP_TRY(tp_result_read(result, column, replay->row->index, 1, &stored, err));
    if (!replay->differs && !same_number(stored, value)) replay->differs = name;
    return TP_OK;
}

static tp_status compare_row(const tp_result *result, tp_replay *replay, tp_error *err) {
    const tp_plan *plan = replay->plan;
    int8_t outcome;
    TP_TRY(tp_result_read_status(result, replay->row->index, 1, &outcome, err));
    if (!(replay->was_run = outcome != TP_ROW_NOT_RUN)) return TP_OK;
    const double *value = replay->row->values;
    for (int i = 0; i < plan->n_parameters; i++)
        if (plan->parameters[i].role != TP_ROLE_CONSTANT)
            TP_TRY(compare(result, plan->parameters[i].name, *value++, replay, err));
    for (int i = 0; i < plan->n_outputs; i++) TP_TRY(compare(result, plan->outputs[i].name, *value++, replay, err));
    TP_TRY(compare(result, "status", replay->row->outcome, replay, err));
    return compare(result, "steps", (double)replay->row->steps, replay, err);
}

static tp_status record(watcher *w, tp_worker *worker, tp_isa isa, const char *output, tp_error *err) {
    tp_replay *replay = w->replay;
    const char **reasons = tp_run_reasons(replay->engine);
    if (!reasons) return tp_out_of_memory(err);
    tp_stamp stamp = tp_stamp_of_plan(replay->plan, TP_ENGINE_VERSION);
    tp_provenance provenance = {tp_isa_name(isa),
                                tp_blas_core(),
                                tp_stamp_hash(&stamp),
                                TP_ENGINE_VERSION,
                                tp_engine_reason_count(replay->engine),
                                reasons};
    tp_status status =
        tp_replay_writer_create(output, replay->plan, &provenance, replay->row, replay->moments, &w->writer, err);
    tp_row_stream watch = {.context = w, .proceed = proceed, .trace = write_moment};
    if (status == TP_OK) status = tp_run_row(worker, replay->row, &watch, err);
    free(reasons);
    return tp_result_writer_finish(w->writer, status, err);
}

static void warn_of_changes(const tp_result *result, const tp_engine *engine, const tp_hooks *hooks) {
    if (tp_engine_differs(result))
        tp_hooks_note(hooks, true, "the engine differs: %s, so the row need not come out as it is stored",
                      tp_engines_of(result).text);
    if (tp_engine_uses_blas(engine) && strcmp(result->blas_core, tp_blas_core()) != 0)
        tp_hooks_note(hooks, true,
                      "'%s' was computed with the BLAS core %s, and this is %s; the last bits can differ "
                      "unless OPENBLAS_CORETYPE names the same",
                      result->path, result->blas_core, tp_blas_core());
}

/* `result` may be NULL. */
static tp_status trace_row(const tp_result *result, int64_t sample, tp_isa isa, const char *output,
                           const tp_hooks *hooks, tp_replay *replay, tp_error *err) {
    const tp_engine_options options = {.isa = isa, .refinement = 1, .trace = true};
    tp_status status = tp_engine_create(replay->plan, &options, &replay->engine, err);
    if (status != TP_OK) return result ? tp_blame_engine(result, status, err) : status;
    if (result) warn_of_changes(result, replay->engine, hooks);
    if (!(replay->row = calloc(1, tp_row_bytes(replay->plan)))) return tp_out_of_memory(err);
    replay->row->index = sample;

    tp_worker *worker;
    TP_TRY(tp_worker_create(replay->engine, &worker, err));
    watcher w = {.replay = replay, .hooks = hooks};
    tp_row_stream watch = {.context = &w, .proceed = proceed, .trace = count_moment, .explain = keep_working};
    status = tp_run_row(worker, replay->row, &watch, err);
    if (w.out_of_memory) status = tp_out_of_memory(err);
    if (status == TP_OK && result) status = compare_row(result, replay, err);
    if (status == TP_OK) status = record(&w, worker, isa, output, err);
    tp_worker_destroy(worker);
    return status;
}

static tp_status check_sample(const char *path, int64_t sample, int64_t rows, tp_error *err) {
    if (sample >= 0 && sample < rows) return TP_OK;
    return tp_fail(err, TP_ERR_INPUT, "'%s' has no sample %" PRId64 "; its samples are 0 to %" PRId64, path, sample,
                   rows - 1);
}

tp_status tp_replay_run(const tp_result *result, int64_t sample, tp_isa isa, const char *output, const tp_hooks *hooks,
                        tp_replay *replay, tp_error *err) {
    *replay = (tp_replay){0};
    TP_TRY(check_sample(result->path, sample, result->rows, err));
    TP_TRY(tp_result_plan(result, &replay->plan, err));
    return trace_row(result, sample, isa, output, hooks, replay, err);
}

tp_status tp_replay_study(const tp_plan *plan, int64_t sample, tp_isa isa, const char *output, const tp_hooks *hooks,
                          tp_error *err) {
    tp_replay replay = {0};
    TP_TRY(check_sample(plan->source.path, sample, plan->design.rows, err));
    tp_status status = tp_plan_load(&plan->source, &replay.plan, err);
    if (status == TP_OK) status = trace_row(NULL, sample, isa, output, hooks, &replay, err);
    tp_replay_free(&replay);
    return status;
}

void tp_replay_free(tp_replay *replay) {
    free(replay->working);
    free(replay->row);
    if (replay->engine) tp_engine_destroy(replay->engine);
    if (replay->plan) tp_plan_destroy(replay->plan);
    *replay = (tp_replay){0};
}
