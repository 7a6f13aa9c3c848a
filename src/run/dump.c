#include "run/dump.h"

#include "store/problem_dump.h"
#include "store/result.h"

#include <stdlib.h>

typedef struct dumping {
    tp_problem_dump *file;
    const tp_hooks *hooks;
    tp_dump_report *report;
    int64_t largest;
    tp_status status;
    tp_error *err;
} dumping;

static void add_problem(void *context, const tp_row *row, int64_t step, int n, const double *m, const double *q) {
    dumping *d = context;
    if (d->status != TP_OK || d->report->capped) return;
    if (n > d->largest) d->largest = n;
    int64_t bytes = (d->report->problems + 1) * d->largest * (d->largest + 1) * (int64_t)sizeof(double);
    d->report->capped =
        d->report->problems == TP_DUMP_MOST_PROBLEMS || (d->report->problems && bytes > TP_DUMP_MOST_BYTES);
    if (d->report->capped) return;
    d->status = tp_problem_dump_add(d->file, &(tp_lcp){.n = n, .m = m, .q = q}, row->index, step, d->err);
    d->report->problems++;
}

static bool proceed(void *context) {
    dumping *d = context;
    if (d->status == TP_OK && !tp_hooks_progress(d->hooks, TP_PHASE_MERGE, 0, 0))
        d->status = tp_fail(d->err, TP_ERR_INTERRUPTED, "interrupted");
    return d->status == TP_OK && !d->report->capped;
}

static tp_status dump_rows(dumping *d, tp_worker *worker, tp_row *row, int64_t rows) {
    tp_row_stream watch = {.context = d, .proceed = proceed, .problem = add_problem};
    for (int64_t steps = 0; d->report->rows < rows && proceed(d); steps += 1 + row->steps) {
        if ((d->report->capped = steps >= TP_DUMP_MOST_STEPS)) break;
        tp_error error;
        row->index = d->report->rows++;
        tp_status status = tp_run_row(worker, row, &watch, &error);
        if (status != TP_OK && status != TP_ERR_INTERRUPTED) return tp_fail(d->err, status, "%s", error.message);
    }
    return d->status;
}

bool tp_dump_is_from_unfinished_run(const char *path, const char *output) {
    tp_result *dump;
    if (!tp_parts_exist(output) || tp_result_open(path, TP_FILE_PROBLEMS, &dump, NULL) != TP_OK) return false;
    tp_result_close(dump);
    return true;
}

tp_status tp_run_dump(const tp_runner *runner, const char *path, const tp_hooks *hooks, tp_dump_report *report,
                      tp_error *err) {
    *report = (tp_dump_report){0};
    dumping d = {.hooks = hooks, .report = report, .err = err};
    tp_worker *worker;
    TP_TRY(tp_worker_create(runner->engine, &worker, err));
    tp_row *row = calloc(1, tp_row_bytes(runner->plan));
    tp_status status = row ? tp_problem_dump_create(path, &d.file, err) : tp_out_of_memory(err);
    if (status == TP_OK) status = dump_rows(&d, worker, row, runner->plan->design.rows);
    free(row);
    tp_worker_destroy(worker);
    if (status == TP_OK) return tp_problem_dump_finish(d.file, err);
    tp_problem_dump_discard(d.file);
    return status;
}
