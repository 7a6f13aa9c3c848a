#include "run/save.h"

#include "run/step_check.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE_BYTES = 4 << 20 };

static int count_columns(const tp_plan *plan) { return plan->n_parameters + plan->n_outputs + plan->n_series; }

/* How many values of a row the column holds. */
static int64_t width_of(const tp_plan *plan, int column) {
    if (column < plan->n_parameters) return plan->parameters[column].role != TP_ROLE_CONSTANT;
    return column < plan->n_parameters + plan->n_outputs ? 1 : plan->n_times;
}

static tp_status check_rows(const tp_runner *runner, const tp_rows_def *rows, tp_error *err) {
    const tp_plan *plan = runner->plan;
    if (plan->design.method == TP_METHOD_RARE || plan->source.reached)
        return tp_fail(err, TP_ERR_INPUT,
                       "a run that ends at its goals finds more than its rows, so it alone writes its file");
    if (rows->first || rows->count != plan->design.rows)
        return tp_fail(err, TP_ERR_INPUT, "a result holds all %" PRId64 " rows of its study, from row 0",
                       plan->design.rows);
    bool whole = rows->outcomes && rows->reasons && rows->steps && rows->residuals && rows->columns;
    for (int i = 0; whole && i < count_columns(plan); i++) whole = rows->columns[i] || !width_of(plan, i);
    if (!whole) return tp_fail(err, TP_ERR_INPUT, "outcomes, reasons, steps, residuals and columns must be given");
    int reasons = tp_engine_reason_count(runner->engine);
    for (int64_t k = 0; k < rows->count; k++)
        if (rows->outcomes[k] < 0 || rows->outcomes[k] >= TP_OUTCOME_COUNT || rows->reasons[k] < 0 ||
            rows->reasons[k] >= reasons)
            return tp_fail(err, TP_ERR_INPUT, "row %" PRId64 " has a status or a reason that its study has not", k);
    return TP_OK;
}

static void fill_record(const tp_plan *plan, const tp_rows_def *rows, int64_t k, tp_row *row) {
    *row = (tp_row){k, rows->steps[k], rows->residuals[k], (uint8_t)rows->outcomes[k], rows->reasons[k]};
    double *value = row->values;
    for (int i = 0; i < count_columns(plan); i++)
        for (int64_t width = width_of(plan, i), j = 0; j < width; j++) *value++ = rows->columns[i][k * width + j];
}

static tp_status add_pages(const tp_plan *plan, const tp_rows_def *rows, tp_merge *merge, tp_result_writer *writer,
                           tp_error *err) {
    size_t row_bytes = tp_row_bytes(plan);
    int64_t capacity = 1 + PAGE_BYTES / (int64_t)row_bytes;
    char *records = malloc((size_t)capacity * row_bytes);
    uint8_t *have = malloc((size_t)capacity);
    tp_status status = records && have ? TP_OK : tp_out_of_memory(err);
    for (int64_t first = 0; status == TP_OK && first < rows->count; first += capacity) {
        tp_page page = {first, rows->count - first < capacity ? rows->count - first : capacity, 0, have, records};
        for (int64_t i = 0; i < page.count; i++) {
            fill_record(plan, rows, first + i, (tp_row *)(records + (size_t)i * row_bytes));
            page.present += have[i] = rows->outcomes[first + i] != TP_ROW_NOT_RUN;
        }
        merge->missing += page.count - page.present;
        status = tp_hooks_progress(merge->hooks, TP_PHASE_MERGE, first, rows->count)
                     ? tp_result_writer_add(writer, &page, err)
                     : tp_fail(err, TP_ERR_INTERRUPTED, "interrupted");
    }
    free(have);
    free(records);
    return status;
}

tp_status tp_save_rows(const tp_runner *runner, const tp_team *team, const tp_rows_def *rows, tp_result_place place,
                       tp_error *err) {
    TP_TRY(check_rows(runner, rows, err));
    tp_stamp stamp = tp_stamp_of_plan(runner->plan, TP_ENGINE_VERSION);
    tp_merge merge = tp_run_own_merge(runner, &stamp, team);
    tp_result_writer *writer;
    tp_status status = tp_run_start_result(runner, &merge, place, &writer, err);
    if (status == TP_OK) status = add_pages(runner->plan, rows, &merge, writer, err);
    if (status == TP_OK) status = tp_check_step(runner, &merge, writer, err);
    return tp_result_writer_finish(writer, status, err);
}
