#include "run/extension.h"

#include "store/result_plan.h"
#include "store/result_writer.h"
#include "study/study.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static tp_status refuse(const char *path, const char *why, tp_error *err) {
    return tp_fail(err, TP_ERR_INPUT, "'%s' cannot be extended: %s", path, why);
}

/* Ends the sentence "it was written ...". */
static const char *difference(const tp_plan *old, const tp_plan *plan) {
    tp_stamp theirs = tp_stamp_of_plan(old, 0), ours = tp_stamp_of_plan(plan, 0);
    theirs.input = old->design.identity + old->design.method, ours.input = plan->design.identity + plan->design.method;
    theirs.rows = ours.rows, theirs.group = ours.group;
    return tp_stamp_difference(&theirs, &ours);
}

static tp_status compare(tp_extension *e, const tp_plan *old, const char *path, tp_error *err) {
    const char *how = difference(old, e->plan);
    if (how) return tp_fail(err, TP_ERR_INPUT, "'%s' cannot be extended: it was written %s", path, how);
    if (old->design.samples > e->plan->design.samples)
        return tp_fail(err, TP_ERR_INPUT, "'%s' has %" PRId64 " samples already; give a larger --samples", path,
                       old->design.samples);
    e->replicates = old->design.replicates;
    return TP_OK;
}

tp_status tp_extension_open(tp_extension *e, const tp_runner *runner, const char *path, tp_error *err) {
    *e = (tp_extension){.plan = runner->plan};
    if (runner->plan->design.method == TP_METHOD_LHS)
        return refuse(
            path, "a Latin hypercube's strata depend on its samples, so none of its rows would stay; use 'sobol'", err);
    if (access(path, F_OK) != 0) return refuse(path, "there is no such result; leave --extend out to start one", err);
    TP_TRY(tp_result_open(path, TP_FILE_RESULT, &e->old, err));
    if (tp_engine_differs(e->old))
        return tp_fail(err, TP_ERR_INPUT, "%s, so new rows would not match its own; run it afresh",
                       tp_engines_of(e->old).text);
    if (tp_result_number(e->old, "tippe_rows_not_run") > 0) return refuse(path, "it is partial; finish it first", err);
    tp_plan *old;
    TP_TRY(tp_result_plan(e->old, &old, err));
    tp_status status = compare(e, old, path, err);
    tp_plan_destroy(old);
    return status;
}

void tp_extension_close(tp_extension *extension) { tp_result_close(extension->old); }

/* The records of rows that follow each other in both results. */
static tp_status read_records(const tp_extension *e, int64_t from, tp_span rows, char *records, double *values,
                              tp_error *err) {
    const tp_plan *plan = e->plan;
    size_t row_bytes = tp_row_bytes(plan), place = 0;
    static const char *const fixed[] = {"steps", "residual", "status", "tippe_reason"};
    for (int k = 0; k < TP_COUNT(fixed); k++) {
        TP_TRY(
            tp_result_read(e->old, tp_result_find(e->old, fixed[k]), from, rows.count, values + k * rows.count, err));
    }
    for (int64_t i = 0, n = rows.count; i < n; i++)
        *(tp_row *)(records + i * row_bytes) = (tp_row){rows.first + i, (int64_t)values[i], values[n + i],
                                                        (int32_t)values[2 * n + i], (int32_t)values[3 * n + i]};
    for (int k = 0; k < plan->n_parameters + plan->n_outputs + plan->n_series + plan->n_margins; k++) {
        char room[TP_MARGIN_NAME_SIZE];
        int output = k - plan->n_parameters, series = output - plan->n_outputs, margin = series - plan->n_series;
        if (output < 0 && plan->parameters[k].role == TP_ROLE_CONSTANT) continue;
        const char *name = output < 0   ? plan->parameters[k].name
                           : series < 0 ? plan->outputs[output].name
                           : margin < 0 ? plan->series[series].name
                                        : tp_margin_name(plan, margin, room);
        const tp_column *column = tp_result_find(e->old, name);
        size_t width = series >= 0 && margin < 0 ? (size_t)plan->n_times : 1;
        TP_TRY(tp_result_read(e->old, column && (size_t)column->width == width ? column : NULL, from, rows.count,
                              values, err));
        for (int64_t i = 0; i < rows.count; i++)
            memcpy(((tp_row *)(records + i * row_bytes))->values + place, values + i * width, width * sizeof *values);
        place += width;
    }
    return TP_OK;
}

tp_status tp_extension_copy(void *extension, tp_span rows, const tp_sink *sink, tp_error *err) {
    const tp_extension *e = extension;
    int64_t group = e->plan->design.replicates, most = 1 + TP_PAGE_BYTES / (int64_t)tp_row_bytes(e->plan);
    if (most > rows.count) most = rows.count;
    char *records = malloc((size_t)most * tp_row_bytes(e->plan));
    double *values = malloc((size_t)most * tp_row_bytes(e->plan));
    tp_status status = records && values ? TP_OK : tp_out_of_memory(err);
    for (int64_t row = rows.first, end = row + rows.count; status == TP_OK && row < end;) {
        int64_t point = row / group, replicate = row % group, count = e->replicates - replicate;
        count = count < most ? count : most;
        count = count < end - row ? count : end - row;
        if (count > 0)
            status = read_records(e, point * e->replicates + replicate, (tp_span){row, count}, records, values, err);
        if (count > 0 && status == TP_OK) status = sink->put(sink->context, records, count, err);
        row = count > 0 ? row + count : (point + 1) * group;
    }
    free(records);
    free(values);
    return status;
}
