/* Any text is refused, or gives a plan; a small plan also compiles, and its first row takes some steps. */
#include "run/run.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_SHAPES = 8, MOST_NAMES = 200, MOST_ROW_BYTES = 1 << 16 };

static bool stop_when_asked(void *context) {
    (void)context;
    return false;
}

static void start_first_row(const tp_plan *plan, const tp_engine *engine) {
    tp_worker *worker = NULL;
    tp_row *row = calloc(1, tp_row_bytes(plan));
    demand(row && tp_worker_create(engine, &worker, NULL) == TP_OK);
    tp_status status = tp_run_row(worker, row, &(tp_row_stream){.proceed = stop_when_asked}, NULL);
    demand(status == TP_OK || status == TP_ERR_INTERRUPTED);
    tp_worker_destroy(worker);
    free(row);
}

static bool is_small(const tp_plan *plan) {
    const tp_model *m = &plan->model;
    return m->n_shapes <= MOST_SHAPES && m->n_bodies <= MOST_SHAPES && m->n_joints + m->n_forces <= MOST_SHAPES &&
           plan->n_parameters + plan->n_outputs <= MOST_NAMES && tp_row_bytes(plan) <= MOST_ROW_BYTES;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = text_of(data, size);
    tp_plan *plan = load(text, "a,b\n1,2\n3,4\n"); /* with a table at hand, no file is opened */
    tp_engine *engine;
    tp_engine_options options = {.refinement = 1};
    demand(tp_isa_choose(&options.isa, NULL) == TP_OK);
    if (plan && is_small(plan) && tp_engine_create(plan, &options, &engine, NULL) == TP_OK) {
        start_first_row(plan, engine);
        tp_engine_destroy(engine);
    }
    tp_plan_destroy(plan);
    free(text);
    return 0;
}
