#include "run/step_check.h"

#include "base/scatter.h"
#include "run/rerun.h"

enum { ROWS_FOR_EACH = 20 * TP_STEP_REFINEMENT }; /* checked one, which keeps the check to 5% of the run's steps */

/* The work that any run can spare, in steps of one body or point: some hundredths of a second, like its start. */
#define SPARE_WORK 65536
enum { REGISTER_ROWS = 4 }; /* fewer cost a thread as much */
enum { COMPILING = 1000 };  /* costs about so many steps */

static bool is_cheap_to_check(const tp_plan *plan) {
    const tp_model *model = &plan->model;
    if (!tp_is_constant(plan->analysis.duration) || !tp_is_constant(plan->analysis.step)) return false;
    double size = model->n_bodies + model->n_joints + model->n_forces;
    for (int c = 0; c < model->n_contacts; c++)
        for (int i = 0; i < model->contacts[c].n_pairs; i++) {
            const int *pair = model->contacts[c].pairs[i].shape;
            size += 1 + 0.5 * (model->shapes[pair[0]].n_vertices + model->shapes[pair[1]].n_vertices);
        }
    double steps = TP_STEP_REFINEMENT * plan->analysis.duration->value / plan->analysis.step->value;
    return size * (steps + COMPILING) <= SPARE_WORK;
}

static bool show_progress(void *hooks, int64_t done, int64_t total) {
    return tp_hooks_progress(hooks, TP_PHASE_CHECK, done, total);
}

static tp_status compute(const tp_runner *runner, const tp_merge *merge, tp_step_check *check, tp_arena *arena,
                         tp_error *err) {
    if (!tp_step_check_take(check, runner->plan->n_outputs, arena)) return tp_out_of_memory(err);
    for (int k = 0; k < check->count; k++) check->rows[k] = tp_scattered_row(merge->rows, k, check->count);
    int batch = tp_engine_batch(runner->engine) > 1 ? REGISTER_ROWS : 1, batches = (check->count + batch - 1) / batch;
    tp_rerun rerun = {.plan = runner->plan,
                      .engine = {.isa = runner->isa, .refinement = check->refinement},
                      .threads = merge->threads < batches ? merge->threads : batches,
                      .progress = show_progress,
                      .context = (void *)merge->hooks};
    tp_status status = tp_rerun_rows(&rerun, check->count, check->rows, check->outcomes, check->outputs, err);
    if (status != TP_ERR_INPUT) return status;
    check->count = 0; /* a study that is refused at the shorter step still gets its result */
    return TP_OK;
}

tp_status tp_check_step(const tp_runner *runner, const tp_merge *merge, tp_result_writer *writer, tp_error *err) {
    if (runner->plan->analysis.type != TP_ANALYSIS_TIMESTEP) return TP_OK;
    int batch = tp_engine_batch(runner->engine);
    tp_step_check check = {.least_rows = (int64_t)ROWS_FOR_EACH * batch, .refinement = TP_STEP_REFINEMENT};
    int64_t affordable = merge->rows / check.least_rows * batch;
    if (!affordable && is_cheap_to_check(runner->plan)) affordable = merge->rows < batch ? merge->rows : batch;
    if (merge->missing) affordable = 0;
    check.count = affordable < TP_CHECKED_ROWS ? (int)affordable : TP_CHECKED_ROWS;
    tp_arena arena = {0};
    tp_status status = check.count ? compute(runner, merge, &check, &arena, err) : TP_OK;
    if (status == TP_OK) tp_result_writer_add_check(writer, &check);
    tp_arena_free(&arena);
    return status;
}
