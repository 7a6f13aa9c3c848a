/* Keeping each point's greatest approach speed. It is brought up to date at the end of each step, so a step must end
 * where it peaks. */
#include "penalty/writer.h"

/* Error control takes about this share of a step that a limit has just refused. */
static const double RETRY_SHARE = 0.87;
/* A limit that refuses a step, and asks for no more than that. */
static const double JUST_REFUSED = 1.001;

static bool remembers(const tp_writer *w, int index) {
    return tp_remembers_compression(&w->scene->model.contacts[w->scene->points[index].contact]);
}

static tp_register new_memory(const tp_writer *w) { return tp_memory(w->ode, tp_number_in(w->ode, 0)); }

static void latch_compression(tp_writer *w, int index) {
    const tp_compression *first = &w->at_touch[index];
    tp_compression *held = &w->latches[index].compression;
    tp_register approach = new_memory(w), slack = new_memory(w), rebound = new_memory(w);
    *held = (tp_compression){approach.value, slack.value, rebound.value, first->inverse_mass};
    tp_compression now = tp_compression_now(&w->scene->points[index], held);
    int *history = w->memories[index].history_slots;
    history[TP_APPROACH] = tp_keep_while_closed(w, index, approach, now.approach, first->approach);
    history[TP_SLACK] = tp_keep_while_closed(w, index, slack, now.slack, first->slack);
    history[TP_REBOUND] = tp_keep_while_closed(w, index, rebound, now.rebound, first->rebound);
    if (first->inverse_mass->variation != TP_PER_STEP) return;
    tp_register inverse_mass = new_memory(w);
    held->inverse_mass = inverse_mass.value;
    history[TP_INVERSE_MASS] = inverse_mass.slot;
    tp_ode_reset(w->ode, w->touches[index], TP_RISES, inverse_mass.slot,
                 tp_when_near(&w->scene->points[index], first->inverse_mass, tp_number_in(w->ode, 0)));
}

bool tp_latch_compressions(tp_writer *w) {
    w->at_touch = tp_compressions_at_touch(w->scene);
    for (int i = 0; w->at_touch && i < w->scene->n_points; i++)
        if (remembers(w, i)) latch_compression(w, i);
    return w->at_touch;
}

/* To the rates that `observe` has stored, so that a touch need not work out every force again. */
static tp_map *stored_rates(const tp_writer *w) {
    tp_map *stored = tp_substitution(w->build->graph, NULL, NULL);
    for (int i = 0; i < w->ode->n_read; i++) {
        const tp_variable *v = &w->ode->variables[i];
        if (v->rate_slot >= 0 && !tp_awake(&v->wake))
            tp_map_set(stored, v->rate, tp_register_at(w->ode, v->rate_slot).value);
    }
    return stored;
}

/* `value` at the trial step's start. */
static tp_expr at_start(tp_writer *w, int index, tp_expr value, tp_expr at_touch) {
    tp_register held = new_memory(w);
    tp_keep_while_closed(w, index, held, value, at_touch);
    return held.value;
}

/* The peak is that of a parabola. What the ends miss of it counts by the share of the energy on which it could act,
 * (peak / v0)^2, so ringing far below v0 is left alone. */
static tp_expr weigh_peak(tp_writer *w, int index, tp_map *stored, tp_expr squared_error) {
    const tp_scene_point *point = &w->scene->points[index];
    const tp_compression *held = &w->latches[index].compression;
    tp_expr approach = tp_neg(point->gap_rate), slope = tp_map_get(w->ode->slope, approach), zero = tp_like(slope, 0);
    tp_expr first_slope = at_start(w, index, slope, tp_map_get(stored, slope)), end = tp_raised_approach(point, held);
    tp_expr start = tp_sub(at_start(w, index, approach, approach), held->slack);

    tp_expr theta = tp_div(first_slope, tp_sub(first_slope, slope));
    tp_expr rise = tp_min(tp_mul(first_slope, theta), tp_mul(slope, tp_offset(theta, -1)));
    tp_expr peak = tp_fma(tp_scale(0.5, w->ode->out->step.value), rise, tp_max(start, end));
    tp_expr missed = tp_mul(tp_sub(peak, tp_max(end, held->approach)), tp_square(peak));
    tp_expr allowed = tp_mul(w->ode->def.tolerance, tp_pow(w->laws[index].impact_speed, tp_like(zero, 3)));
    tp_expr too_long = tp_max(tp_div(tp_like(zero, RETRY_SHARE), theta), tp_like(zero, JUST_REFUSED));
    tp_expr own = tp_select(tp_gt(missed, allowed), tp_tenth_power(too_long), zero);
    own = tp_when(tp_and(tp_gt(first_slope, zero), tp_negative(slope)), tp_max(own, squared_error), squared_error);
    return tp_when_closed(point, &w->latches[index], own, squared_error);
}

tp_expr tp_weigh_compressions(tp_writer *w, tp_expr squared_error) {
    tp_map *stored = stored_rates(w);
    for (int i = 0; i < w->scene->n_points; i++)
        if (remembers(w, i)) squared_error = weigh_peak(w, i, stored, squared_error);
    return squared_error;
}
