/* The states that a study adds of its own. Nothing is known of their size but what they have had so far. */
#include "ode/details.h"

#include <float.h>

/* No error need be less than what the rate adds within this share of the time, or at first within that share of the
 * second number times the duration. A state that leaves 0 as a power of time has no other scale. */
static const double OF_TIME = 64 * DBL_EPSILON, FIRST_TIME = 1e-6;
/* This is no error in any SI unit. Without it, the far end of a chain of states would set the first steps. */
static const double LEAST_ERROR = 1e-30;
/* The noise of a rate is excused only in steps below this share of the time in which the states act on each other. */
static const double OF_OWN_TIME = 1e-2;

const tp_expr *tp_ode_own_rates(tp_ode_writer *w, tp_map *observer) {
    const tp_model *model = &w->build->plan->model;
    if (w->details->own_rates) return w->details->own_rates;
    tp_expr *rates = TP_TAKE(w->build->arena, tp_expr, model->n_states);
    if (!rates) return NULL;
    for (int i = 0; i < model->n_states; i++) rates[i] = tp_map_get(observer, model->states[i].rate);
    if (!w->build->arena->failed) tp_mix_own_rates(w, rates, model->n_states);
    return w->details->own_rates = rates;
}

void tp_ode_add_own_states(tp_ode_writer *w, tp_map *observer, const tp_expr *states) {
    const tp_model *model = &w->build->plan->model;
    const tp_expr *rates = tp_ode_own_rates(w, observer);
    w->details->first_own = w->n_staged;
    for (int i = 0; rates && i < model->n_states; i++) {
        const tp_own_state *own = &model->states[i];
        tp_expr rate = rates[i];
        tp_ode_forbid_poles(w, rate, "the rate of state", own->name);
        int reason = tp_add_reason(w->build, TP_ROW_NON_FINITE, TP_RATE_NOT_FINITE, own->name);
        tp_ode_add_check(w, (tp_check){tp_not(tp_is_finite(rate)), reason});
        /* A bare slot would be taken as steady over a step. */
        if (tp_is_slot(rate)) rate = tp_apply(TP_OP_ADD, rate, tp_like(rate, 0), NULL);
        tp_ode_add_state(
            w, &(tp_state_def){states[i]->input.index, tp_map_get(w->build->per_row, own->initial), .rate = rate});
    }
    w->details->n_own = w->n_staged - w->details->first_own;
    for (int i = w->details->first_own; i < w->n_staged; i++)
        w->variables[i].scale = tp_fading_peak(w, tp_abs(w->variables[i].now.value), 1);
    tp_resolve_mixes(w);
}

/* How fast one state acts on its own rate, and on all of theirs [1/s]. */
typedef struct feedback {
    tp_expr own, all;
} feedback;

static feedback feedback_of(tp_ode_writer *w, const tp_variable *v) {
    tp_map *by_state = tp_derivative(w->build->graph);
    tp_map_set(by_state, v->now.value, tp_number_in(w, 1));
    feedback found = {tp_abs(tp_map_get(by_state, v->rate)), tp_number_in(w, 0)};
    found.own = tp_select(tp_is_finite(found.own), found.own, found.all);
    for (int i = 0; i < w->details->n_own; i++)
        found.all = tp_add(found.all, tp_abs(tp_map_get(by_state, w->variables[w->details->first_own + i].rate)));
    return found;
}

static tp_expr allowed_error(tp_ode_writer *w, const tp_variable *v, tp_expr own_feedback) {
    tp_expr h = w->out->step.value, time = tp_fma(tp_like(h, FIRST_TIME), w->def.duration, w->out->end.value);
    tp_expr allowed = tp_fma(w->def.tolerance, v->scale, tp_like(h, LEAST_ERROR));
    allowed = tp_fma(tp_scale(OF_TIME, time), tp_abs(v->rate), allowed);
    /* A stiff state forgets its rate's rounding within the step. */
    return tp_fma(tp_div(h, tp_fma(h, own_feedback, tp_like(h, 1))), tp_rounding_of_rate(w, v->rate), allowed);
}

tp_expr tp_weigh_own_states(tp_ode_writer *w, tp_expr pace, tp_error_parts *total) {
    tp_expr h = w->out->step.value, sum = tp_number_in(w, 0), fastest = sum;
    for (int i = 0; i < w->details->n_own; i++) {
        const tp_variable *v = &w->variables[w->details->first_own + i];
        feedback acts = feedback_of(w, v);
        tp_expr weight = tp_inverse(allowed_error(w, v, acts.own));
        tp_expr error = tp_by_method(w, v->error.of[TP_IMPLICIT_ERROR], tp_mul(h, v->error.of[TP_ERROR_RATE]));
        sum = tp_add(sum, tp_square(tp_mul(weight, error)));
        for (int k = TP_RATE_CHANGE; k < TP_ERROR_PARTS; k++)
            total->of[k] = tp_add(total->of[k], tp_square(tp_mul(weight, v->error.of[k])));
        fastest = tp_add(fastest, acts.all);
    }
    return tp_excuse_noise(w, sum, pace, tp_mul(tp_scale(1 / OF_OWN_TIME, h), fastest));
}
