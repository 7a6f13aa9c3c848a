#include "run/survey.h"

#include "base/arena.h"
#include "expr/graph.h"
#include "run/run.h"

#include <math.h>

enum { MOST_ROWS_TRIED = 100 };

typedef struct survey {
    tp_plan plan;
    tp_surveyed_pair *pairs;
    bool seen;
} survey;

/* The study with a contact for each pair, and nothing else that moves or is observed. The analysis `penalty` has gaps
 * for any model, once each contact has a law. */
static bool isolate_pairs(survey *s, const tp_plan *whole, int count, tp_arena *arena) {
    tp_contact *contacts = TP_TAKE(arena, tp_contact, count);
    tp_signal *signals = TP_TAKE(arena, tp_signal, 2 * count);
    if (!contacts || !signals) return false;
    tp_expr one = tp_like(whole->analysis.duration, 1), zero = tp_like(one, 0);
    for (int i = 0; i < count; i++) {
        tp_contact *contact = &contacts[i];
        *contact = whole->model.contacts[s->pairs[i].contact];
        contact->pairs += s->pairs[i].pair;
        contact->n_pairs = 1;
        contact->damping = zero;
        if (whole->analysis.type != TP_ANALYSIS_PENALTY) contact->stiffness = one;
        signals[2 * i] = (tp_signal){"gap", "m", TP_OF_CONTACT, i, TP_SIGNAL_GAP, 0};
        signals[2 * i + 1] = (tp_signal){"stiffness", "", TP_OF_CONTACT, i, TP_SIGNAL_STIFFNESS, 0};
    }
    tp_plan *plan = &s->plan;
    *plan = *whole;
    plan->model.contacts = contacts;
    plan->model.n_contacts = count;
    plan->signals = signals;
    plan->n_signals = 2 * count;
    plan->model.n_forces = plan->model.n_joints = plan->n_outputs = plan->n_watches = plan->n_series = 0;
    plan->model.n_inner_bodies = plan->model.n_inner_contacts = 0;
    plan->n_times = plan->n_margins = plan->model.n_states = 0;
    plan->analysis = (tp_analysis){TP_ANALYSIS_PENALTY, whole->analysis.origin, zero, whole->analysis.tolerance,
                                   .integrator = TP_INTEGRATOR_EXPLICIT};
    return true;
}

static void note_start(void *context, const tp_row *row, double time, const double *signals) {
    (void)row, (void)time;
    survey *s = context;
    for (int i = 0; !s->seen && i < s->plan.model.n_contacts; i++) {
        s->pairs[i].gap = signals[2 * i];
        s->pairs[i].stiffness = signals[2 * i + 1];
    }
    s->seen = true;
}

static tp_status try_rows(survey *s, const tp_engine *engine, tp_row *row, tp_error *err) {
    tp_worker *worker;
    TP_TRY(tp_worker_create(engine, &worker, err));
    tp_status status = TP_OK;
    for (int64_t k = 0; status == TP_OK && !s->seen && k < s->plan.design.rows && k < MOST_ROWS_TRIED; k++) {
        row->index = k;
        status = tp_run_row(worker, row, &(tp_row_stream){.context = s, .trace = note_start}, err);
    }
    tp_worker_destroy(worker);
    return status;
}

tp_status tp_survey_pairs(const tp_plan *plan, tp_isa isa, tp_surveyed_pair *pairs, int count, int64_t *row,
                          tp_error *err) {
    for (int i = 0; i < count; i++) pairs[i].gap = pairs[i].stiffness = NAN;
    survey s = {.pairs = pairs};
    tp_arena arena = {0};
    tp_engine *engine = NULL;
    tp_row *record = isolate_pairs(&s, plan, count, &arena) ? tp_arena_take(&arena, 1, tp_row_bytes(&s.plan)) : NULL;
    tp_engine_options options = {.isa = isa, .refinement = 1, .trace = true};
    tp_status status = record ? tp_engine_create(&s.plan, &options, &engine, err) : tp_out_of_memory(err);
    if (status == TP_OK) status = try_rows(&s, engine, record, err);
    *row = record && s.seen ? record->index : -1;
    tp_engine_destroy(engine);
    tp_arena_free(&arena);
    return status;
}
