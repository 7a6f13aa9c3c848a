#include "run/run.h"

#include "base/blas.h"
#include "base/pack.h"
#include "run/extension.h"
#include "run/growth.h"
#include "run/step_check.h"
#include "store/result_writer.h"

#include <stdio.h>
#include <stdlib.h>

/* A thread's rows in flight. A finished one is copied out at once, so that a slow row holds up no other. */
typedef struct feed {
    tp_share *share;
    size_t row_bytes;
    tp_arena arena;
    int n_rows, n_free;
    tp_row **free_rows;
} feed;

static tp_row *spare_row(feed *f) {
    if (f->n_free) return f->free_rows[--f->n_free];
    tp_row **list = tp_arena_grow(&f->arena, f->free_rows, f->n_rows, sizeof(tp_row *));
    if (!list) return NULL;
    f->free_rows = list;
    f->n_rows++;
    return tp_arena_take(&f->arena, 1, f->row_bytes);
}

/* One block at most, so that the last rows do not wait in one thread while others have none. */
static int claim_rows(void *context, tp_row **rows, int most) {
    feed *f = context;
    int count = 0;
    for (tp_span span; count < most && !f->arena.failed && (span = tp_share_next(f->share, most - count)).count;) {
        for (int64_t i = 0; i < span.count && (rows[count] = spare_row(f)); i++) rows[count++]->index = span.first + i;
        if (tp_share_is_spent(f->share)) break;
    }
    return count;
}

static void finish_rows(void *context, tp_row *const *rows, int count) {
    feed *f = context;
    for (int i = 0; i < count; i++) {
        memcpy(tp_share_record(f->share), rows[i], f->row_bytes);
        f->free_rows[f->n_free++] = rows[i];
    }
}

static bool proceed(void *context) { return tp_share_proceed(((feed *)context)->share); }

static tp_status compute_rows(void *context, tp_share *share, tp_error *err) {
    const tp_runner *runner = context;
    tp_worker *worker;
    TP_TRY(tp_worker_create(runner->engine, &worker, err));
    feed f = {.share = share, .row_bytes = tp_row_bytes(runner->plan)};
    tp_row_stream stream = {.context = &f, .claim = claim_rows, .finish = finish_rows, .proceed = proceed};
    if (runner->growth) stream.proposals = tp_growth_proposals(runner->growth);
    tp_status status = tp_worker_run(worker, &stream, err);
    if (f.arena.failed) status = tp_out_of_memory(err);
    tp_worker_destroy(worker);
    tp_arena_free(&f.arena);
    return status;
}

static tp_work work_of(const tp_runner *runner) {
    return (tp_work){(void *)runner, compute_rows, tp_row_bytes(runner->plan), TP_LANES};
}

const char **tp_run_reasons(const tp_engine *engine) {
    int count = tp_engine_reason_count(engine);
    const char **reasons = calloc(count + 1, sizeof *reasons);
    for (int i = 0; reasons && i < count; i++) reasons[i] = tp_engine_reason(engine, i);
    return reasons;
}

tp_status tp_run_start_result(const tp_runner *runner, const tp_merge *merge, tp_result_place place,
                              tp_result_writer **writer, tp_error *err) {
    *writer = NULL;
    const char **reasons = tp_run_reasons(runner->engine);
    if (!reasons) return tp_out_of_memory(err);
    tp_provenance provenance = {
        merge->isa, merge->blas_core, merge->stamp, TP_ENGINE_VERSION, tp_engine_reason_count(runner->engine), reasons};
    tp_status status = tp_result_writer_create(place, runner->plan, &provenance, writer, err);
    free(reasons);
    return status;
}

tp_merge tp_run_own_merge(const tp_runner *runner, const tp_stamp *stamp, const tp_team *team) {
    tp_merge merge = {.stamp = tp_stamp_hash(stamp),
                      .rows = runner->plan->design.rows,
                      .threads = team->threads,
                      .hooks = &team->hooks};
    snprintf(merge.isa, sizeof merge.isa, "%s", tp_isa_name(runner->isa));
    snprintf(merge.blas_core, sizeof merge.blas_core, "%s", tp_blas_core());
    return merge;
}

static tp_status write_result(void *context, tp_merge *merge, tp_error *err) {
    tp_runner ended = *(const tp_runner *)context, *runner = &ended;
    const tp_run_findings *findings = NULL;
    if (runner->growth) TP_TRY(tp_growth_conclude(runner->growth, &runner->plan, &findings, err));
    tp_result_writer *writer;
    tp_status status =
        tp_run_start_result(runner, merge, (tp_result_place){merge->output, merge->folder, NULL}, &writer, err);
    for (tp_page page; status == TP_OK && (status = tp_merge_next(merge, &page, err)) == TP_OK && page.count;)
        status = tp_result_writer_add(writer, &page, err);
    if (status == TP_OK && findings) tp_result_writer_add_findings(writer, findings);
    if (status == TP_OK) status = tp_check_step(runner, merge, writer, err);
    return tp_result_writer_finish(writer, status, err);
}

tp_writer tp_run_writer(const tp_runner *runner) {
    return (tp_writer){.context = (void *)runner, .write = write_result};
}

static tp_status run_job(const tp_runner *runner, tp_extension *extension, const tp_job_options *options,
                         tp_job_report *report, tp_error *err) {
    tp_job job = {.stamp = tp_stamp_of_plan(runner->plan, TP_ENGINE_VERSION),
                  .source = &runner->plan->source,
                  .isa = runner->isa,
                  .uses_blas = tp_engine_uses_blas(runner->engine),
                  .work = work_of(runner),
                  .writer = tp_run_writer(runner),
                  .growth = runner->growth,
                  .inherits = {extension, options->extend ? tp_extension_copy : NULL}};
    job.writer.threads = options->team.threads;
    tp_job_options own = *options;
    if (runner->growth) own.shards = 0;
    return tp_job_run(&job, &own, report, err);
}

static tp_status start_growth(tp_runner *runner, const tp_job_options *options, tp_error *err) {
    if (options->shards && !options->last_merges)
        return tp_fail(
            err, TP_ERR_INPUT,
            "with 'until' or 'method: rare', each round of rows depends on all before it, which shards do not "
            "see. Use threads or MPI, or give each task of an array its own --seed and result");
    if (options->before_merge.run)
        return tp_fail(err, TP_ERR_INPUT, "--dump-problems needs a fixed number of samples, without 'until' or 'rare'");
    return tp_growth_create(runner, &runner->growth, err);
}

tp_status tp_run_to_file(const tp_runner *runner, const tp_job_options *options, tp_job_report *report, tp_error *err) {
    const tp_ranks *ranks = options->team.ranks;
    tp_runner own = *runner;
    tp_extension extension = {0};
    *report = (tp_job_report){0};
    tp_status status = runner->plan->design.n_goals ? start_growth(&own, options, err) : TP_OK;
    if (status == TP_OK && options->extend && tp_is_first_rank(ranks))
        status = tp_extension_open(&extension, runner, options->output, err);
    status = tp_ranks_agree(ranks, status, err);
    if (status == TP_OK) status = run_job(&own, &extension, options, report, err);
    tp_extension_close(&extension);
    tp_growth_destroy(own.growth);
    return status;
}

tp_status tp_run_selection(const tp_runner *runner, const tp_team *team, const tp_selection *rows, int64_t done_before,
                           const tp_sink *sink, tp_error *err) {
    tp_work work = work_of(runner);
    tp_team limited = *team;
    if (tp_engine_uses_blas(runner->engine)) limited.threads = tp_blas_limit_callers(team->threads);
    return tp_team_run(&limited, &work, rows, done_before, sink, err);
}

tp_status tp_run_to_sink(const tp_runner *runner, const tp_team *team, tp_span rows, const tp_sink *sink,
                         tp_error *err) {
    const tp_design *design = &runner->plan->design;
    tp_selection selection = {
        {0, 1, design->rows, design->replicates}, rows.count, 1, 1, &(struct tp_selection_run){0, rows.first}};
    return tp_run_selection(runner, team, &selection, 0, sink, err);
}

typedef struct single {
    tp_row *row; /* NULL once claimed */
    const tp_row_stream *watch;
} single;

static int claim_single(void *context, tp_row **rows, int most) {
    single *s = context;
    if (!s->row || most < 1) return 0;
    rows[0] = s->row;
    s->row = NULL;
    return 1;
}

static void leave_in_place(void *context, tp_row *const *rows, int count) { (void)context, (void)rows, (void)count; }

static bool pass_proceed(void *context) {
    const tp_row_stream *watch = ((single *)context)->watch;
    return !watch->proceed || watch->proceed(watch->context);
}

static void pass_trace(void *context, const tp_row *row, double time, const double *signals) {
    const tp_row_stream *watch = ((single *)context)->watch;
    watch->trace(watch->context, row, time, signals);
}

static void pass_problem(void *context, const tp_row *row, int64_t step, int n, const double *m, const double *q) {
    const tp_row_stream *watch = ((single *)context)->watch;
    watch->problem(watch->context, row, step, n, m, q);
}

static void pass_explain(void *context, const tp_row *row, const char *text) {
    const tp_row_stream *watch = ((single *)context)->watch;
    watch->explain(watch->context, row, text);
}

tp_status tp_run_row(tp_worker *worker, tp_row *row, const tp_row_stream *watch, tp_error *err) {
    single s = {row, watch};
    tp_row_stream stream = {.context = &s,
                            .claim = claim_single,
                            .finish = leave_in_place,
                            .proceed = pass_proceed,
                            .trace = watch->trace ? pass_trace : NULL,
                            .problem = watch->problem ? pass_problem : NULL,
                            .explain = watch->explain ? pass_explain : NULL};
    int blas_threads = tp_blas_set_threads(1), team = tp_blas_confine();
    tp_status status = tp_worker_run(worker, &stream, err);
    tp_blas_release(team);
    tp_blas_set_threads(blas_threads);
    return status;
}
