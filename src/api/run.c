/* Running a study into the caller's memory, or into a file. */
#include "run/run.h"
#include "api/def.h"
#include "api/study.h"
#include "base/blas.h"
#include "run/held_run.h"
#include "run/replay.h"
#include "run/save.h"
#include "store/staged.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>

static const tp_run_def run_defaults = {.size = sizeof(tp_run_def), .threads = 1};
static const tp_rows_def rows_defaults = {.size = sizeof(tp_rows_def)};

void tp_run_def_init(tp_run_def *def, size_t size) { TP_DEF_INIT(def, size, run_defaults); }
void tp_rows_def_init(tp_rows_def *def, size_t size) { TP_DEF_INIT(def, size, rows_defaults); }

static bool pass_progress(void *context, tp_phase phase, int64_t done, int64_t total) {
    const tp_run_def *def = context;
    if (def->progress && phase == TP_PHASE_COMPUTE) def->progress(def->context, done, total);
    return !def->cancel || !def->cancel(def->context);
}

static void pass_note(void *context, bool warning, const char *text) {
    const tp_run_def *def = context;
    if (def->message) def->message(def->context, warning, text);
}

/* `def` gets the caller's wishes, and must outlive the team. */
static tp_status form_team(const tp_run_def *given, tp_run_def *def, tp_team *team, tp_error *err) {
    *def = run_defaults;
    if (given) TP_TRY(TP_DEF_READ(def, given, err));
    if (def->threads < 0 || def->threads > TP_MOST_THREADS)
        return tp_fail(err, TP_ERR_INPUT, "threads is %d; it must be from 0 to %d", def->threads, TP_MOST_THREADS);
    *team = (tp_team){.threads = def->threads ? def->threads : omp_get_max_threads(),
                      .hooks = {def, pass_progress, pass_note}};
    return TP_OK;
}

static tp_status check_unended(const tp_study *study, tp_error *err) {
    if (!study->plan->source.reached) return TP_OK;
    return tp_fail(err, TP_ERR_INPUT, "this study's run has ended; load it without 'reached' to run it again");
}

tp_status tp_study_run_file(const tp_study *study, const char *path, const tp_run_def *run, tp_error *err) {
    TP_NEED(study);
    TP_NEED(path);
    TP_TRY(check_unended(study, err));
    tp_run_def def;
    tp_job_options options = {.output = path};
    TP_TRY(form_team(run, &def, &options.team, err));
    options.force = def.replace;
    options.reuse = def.reuse;
    options.extend = def.extend;
    tp_job_report report;
    return tp_run_to_file(&(tp_runner){study->plan, study->engine, .isa = study->isa}, &options, &report, err);
}

int tp_study_has_goals(const tp_study *study) { return study && study->plan->design.n_goals > 0; }

tp_status tp_study_replay(const tp_study *study, int64_t row, const char *path, const tp_run_def *run, tp_error *err) {
    TP_NEED(study);
    TP_NEED(path);
    tp_run_def def;
    tp_team team;
    TP_TRY(form_team(run, &def, &team, err));
    TP_TRY(tp_check_output(path, def.replace, err));
    return tp_replay_study(study->plan, row, study->isa, path, &team.hooks, err);
}

tp_status tp_study_save_rows(const tp_study *study, const tp_rows_def *rows, const char *path, const tp_run_def *run,
                             tp_error *err) {
    TP_NEED(study);
    TP_NEED(rows);
    TP_NEED(path);
    tp_rows_def whole = rows_defaults;
    tp_run_def def;
    tp_team team;
    TP_TRY(TP_DEF_READ(&whole, rows, err));
    TP_TRY(form_team(run, &def, &team, err));
    TP_TRY(tp_check_output(path, def.replace, err));
    return tp_save_rows(&(tp_runner){study->plan, study->engine, .isa = study->isa}, &team, &whole,
                        (tp_result_place){.path = path}, err);
}

struct tp_image {
    tp_held_run *unfinished;
    tp_array_list arrays;
};

static tp_status clear_unless_whole(tp_image *image, tp_status status) {
    if (status == TP_OK) return TP_OK;
    tp_arena_free(&image->arrays.arena);
    image->arrays = (tp_array_list){0};
    return status;
}

tp_status tp_study_run_image(const tp_study *study, const tp_run_def *run, tp_image **image, tp_error *err) {
    TP_NEED(study);
    TP_NEED(image);
    TP_TRY(check_unended(study, err));
    if (*image && (*image)->arrays.count) return tp_fail(err, TP_ERR_INPUT, "the image is whole already");
    tp_run_def def;
    tp_team team;
    TP_TRY(form_team(run, &def, &team, err));
    if (!*image && !(*image = calloc(1, sizeof **image))) return tp_out_of_memory(err);
    tp_runner runner = {study->plan, study->engine, .isa = study->isa};
    return clear_unless_whole(*image, tp_run_to_arrays(&runner, &team, &(*image)->unfinished, &(*image)->arrays, err));
}

tp_status tp_study_image_of_rows(const tp_study *study, const tp_rows_def *rows, const tp_run_def *run,
                                 tp_image **image, tp_error *err) {
    TP_NEED(image);
    *image = NULL;
    TP_NEED(study);
    TP_NEED(rows);
    tp_rows_def whole = rows_defaults;
    tp_run_def def;
    tp_team team;
    TP_TRY(TP_DEF_READ(&whole, rows, err));
    TP_TRY(form_team(run, &def, &team, err));
    if (!(*image = calloc(1, sizeof **image))) return tp_out_of_memory(err);
    tp_runner runner = {study->plan, study->engine, .isa = study->isa};
    tp_result_place place = {.list = &(*image)->arrays};
    return clear_unless_whole(*image, tp_save_rows(&runner, &team, &whole, place, err));
}

const tp_array *tp_image_arrays(const tp_image *image, int32_t *count) {
    if (count) *count = image ? image->arrays.count : 0;
    return image ? image->arrays.at : NULL;
}

void tp_image_free(tp_image *image) {
    if (!image) return;
    tp_held_run_destroy(image->unfinished);
    tp_arena_free(&image->arrays.arena);
    free(image);
}

typedef struct destination {
    const tp_plan *plan;
    tp_rows_def rows;
} destination;

static void place_values(double *table, int64_t at, int64_t width, const double *values) {
    for (int64_t i = 0; table && i < width; i++) table[at * width + i] = values ? values[i] : NAN;
}

static void place_columns(const tp_plan *plan, double *const *columns, int64_t at, const double *values) {
    for (int i = 0; i < plan->n_parameters + plan->n_outputs + plan->n_series; i++) {
        if (i < plan->n_parameters && plan->parameters[i].role == TP_ROLE_CONSTANT) {
            if (columns[i]) columns[i][at] = plan->parameters[i].value->value;
            continue;
        }
        int64_t width = i < plan->n_parameters + plan->n_outputs ? 1 : plan->n_times;
        place_values(columns[i], at, width, values);
        if (values) values += width;
    }
}

/* `values` are a tp_row's, or NULL for NaNs. */
static void place(const destination *to, const tp_row *row, const double *values) {
    const tp_plan *plan = to->plan;
    const tp_rows_def *rows = &to->rows;
    int64_t at = row->index - rows->first;
    rows->outcomes[at] = (int8_t)row->outcome;
    if (rows->reasons) rows->reasons[at] = row->reason;
    if (rows->steps) rows->steps[at] = row->steps;
    if (rows->residuals) rows->residuals[at] = row->residual;
    for (int i = 0, varying = 0; rows->parameters && i < plan->n_parameters; i++) {
        const tp_parameter *parameter = &plan->parameters[i];
        double *cell = &rows->parameters[at * plan->n_parameters + i];
        *cell = parameter->role == TP_ROLE_CONSTANT ? parameter->value->value : values ? values[varying++] : NAN;
    }
    if (rows->columns) place_columns(plan, rows->columns, at, values);
    const double *outputs = values ? values + plan->n_varying : NULL;
    place_values(rows->outputs, at, plan->n_outputs, outputs);
    place_values(rows->series, at, plan->n_series * plan->n_times, outputs ? outputs + plan->n_outputs : NULL);
}

static tp_status place_records(void *context, void *records, int64_t count, tp_error *err) {
    (void)err;
    const destination *to = context;
    for (int64_t i = 0; i < count; i++) {
        const tp_row *row = (const tp_row *)((const char *)records + (size_t)i * tp_row_bytes(to->plan));
        place(to, row, row->values);
    }
    return TP_OK;
}

tp_status tp_study_run_rows(const tp_study *study, const tp_rows_def *rows, const tp_run_def *run, tp_error *err) {
    TP_NEED(study);
    TP_NEED(rows);
    destination to = {study->plan, rows_defaults};
    TP_TRY(TP_DEF_READ(&to.rows, rows, err));
    tp_span span = {to.rows.first, to.rows.count};
    if (span.first < 0 || span.count < 0 || span.count > tp_study_rows(study) - span.first)
        return tp_fail(err, TP_ERR_INPUT,
                       "%" PRId64 " rows from row %" PRId64 " are asked for, but the study has rows 0 to %" PRId64,
                       span.count, span.first, tp_study_rows(study) - 1);
    if (!span.count) return TP_OK;
    TP_NEED(rows->outcomes);
    tp_run_def def;
    tp_team team = {0};
    TP_TRY(form_team(run, &def, &team, err));
    if (team.threads > span.count) team.threads = (int)span.count;

    memset(to.rows.outcomes, TP_ROW_NOT_RUN, (size_t)span.count);
    tp_runner runner = {study->plan, study->engine, .isa = study->isa};
    tp_status status = tp_run_to_sink(&runner, &team, span, &(tp_sink){&to, place_records}, err);
    for (int64_t i = 0; status != TP_OK && i < span.count; i++)
        if (to.rows.outcomes[i] == TP_ROW_NOT_RUN)
            place(&to, &(tp_row){.index = span.first + i, .residual = NAN, .outcome = TP_ROW_NOT_RUN}, NULL);
    return status;
}
