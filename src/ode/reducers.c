/* The reducers over continuous time. Steps end exactly on the edges of windows, and conditions change only at located
 * switches, which are ends of steps too. */
#include "ode/details.h"

#include <math.h>

typedef struct window {
    tp_expr from, to; /* `from` is not negative; `to` is NULL for the row's end */
    bool is_whole;
    tp_expr holds_end;  /* a mask: the trial step ends in it */
    tp_expr holds_step; /* a mask: all of the trial step lies in it */
} window;

typedef struct reduction {
    tp_ode_writer *w;
    int index;
    window window;
    tp_expr value; /* of an event, its condition */
    tp_map *as_it_is;
    tp_switch *rising; /* NULL, or the switch that is the whole condition, and whose fall does not matter */
    int *deferred_slot;
} reduction;

void tp_ode_stop_at(tp_ode_writer *w, tp_expr time) {
    w->details->next_stop =
        tp_select(tp_gt(time, w->details->next_start), tp_min(time, w->details->next_stop), w->details->next_stop);
}

static window open_window(tp_ode_writer *w, const tp_output *output) {
    tp_expr always = tp_boolean(w->build->graph, true), end = w->out->end.value;
    window made = {tp_number_in(w, 0), NULL, !output->from && !output->to, always, always};
    if (output->from) {
        made.from = tp_max(tp_map_get(w->build->per_row, output->from), made.from);
        made.holds_end = tp_ge(end, made.from);
        made.holds_step = tp_ge(w->out->start.value, made.from);
        tp_ode_stop_at(w, made.from);
    }
    if (output->to) {
        made.to = tp_map_get(w->build->per_row, output->to);
        made.holds_end = tp_and(made.holds_end, tp_le(end, made.to));
        made.holds_step = tp_and(made.holds_step, tp_le(end, made.to));
        tp_ode_stop_at(w, made.to);
    }
    return made;
}

/* Once the row is over, the part of the window that it ran through [s]; negative if it never got there. */
static tp_expr covered(const reduction *r) {
    tp_expr last = r->w->out->start.value;
    return tp_sub(r->window.to ? tp_min(r->window.to, last) : last, r->window.from);
}

static tp_expr value_at(const reduction *r, tp_expr time) {
    tp_register held = tp_memory(r->w, tp_like(time, NAN));
    tp_expr now = tp_and(tp_settled(r->w), tp_and(r->window.holds_end, tp_eq(r->w->out->end.value, time)));
    tp_assign(r->w->out->commit, held.slot, tp_when(now, r->value, held.value));
    return held.value;
}

static tp_expr reduce_initial(const reduction *r) { return value_at(r, r->window.from); }

static tp_expr reduce_final(const reduction *r) {
    if (r->window.is_whole) return r->value;
    tp_expr at_end = tp_select(tp_negative(covered(r)), tp_like(r->value, NAN), r->value);
    if (!r->window.to) return at_end;
    return tp_select(tp_gt(r->w->out->start.value, r->window.to), value_at(r, r->window.to), at_end);
}

static void look_for_poles(const reduction *r, tp_expr signal, bool only_rising) {
    tp_reduced_signal reduced = {signal, r->window.holds_step, only_rising, "output",
                                 r->w->build->plan->outputs[r->index].name};
    TP_APPEND(r->w, r->w->details->reduced, r->w->details->n_reduced, reduced);
}

static tp_expr highest(const reduction *r, tp_expr signal) {
    tp_ode_writer *w = r->w;
    tp_register best = tp_memory(w, tp_like(signal, -INFINITY)), between = tp_new_register(w);
    tp_extreme extreme = {.output = r->index,
                          .signal = signal,
                          .best = best,
                          .holds_end = r->window.holds_end,
                          .holds_step = r->window.holds_step};
    TP_APPEND(w, w->out->extremes, w->out->n_extremes, extreme);
    look_for_poles(r, signal, true);
    *r->deferred_slot = between.slot;
    /* `between` is NaN if no peak was found between steps, and `best` if the signal ever was. */
    tp_expr result = tp_max(between.value, best.value);
    return r->window.is_whole ? result : tp_select(tp_negative(covered(r)), tp_like(signal, NAN), result);
}

static tp_expr reduce_max(const reduction *r) { return highest(r, r->value); }

static tp_expr reduce_min(const reduction *r) {
    return tp_apply(TP_OP_SUB, tp_like(r->value, 0), highest(r, tp_neg(r->value)), NULL);
}

/* An integrand that is ever not finite gives that value to its own output, and leaves the motion alone. */
static tp_expr integrate(const reduction *r, tp_expr integrand) {
    tp_ode_writer *w = r->w;
    tp_expr finite = tp_is_finite(integrand), zero = tp_like(integrand, 0);
    int index = tp_ode_add_integral(w, tp_select(finite, integrand, zero), r->window.holds_step);
    if (w->build->arena->failed) return zero;
    tp_register spoilt = tp_memory(w, zero), seen = tp_result(w, w->out->observe, tp_select(finite, zero, integrand));
    tp_update(w, spoilt, tp_and(tp_settled(w), r->window.holds_end), tp_add(spoilt.value, seen.value));
    look_for_poles(r, r->value, false);
    return tp_add(w->integrals[index].total.value, spoilt.value);
}

static tp_expr reduce_integral(const reduction *r) { return integrate(r, r->value); }

static tp_expr average(const reduction *r, tp_expr of) {
    reduction instant = *r;
    instant.value = of;
    tp_expr time = covered(r), quotient = tp_apply(TP_OP_DIV, integrate(r, of), time, NULL);
    return tp_select(tp_gt(time, tp_like(time, 0)), quotient, reduce_final(&instant));
}

static tp_expr reduce_mean(const reduction *r) { return average(r, r->value); }

static tp_expr reduce_rms(const reduction *r) {
    /* A Runge-Kutta weight is negative, so the mean of a square that is all but 0 can be. */
    tp_expr mean_square = average(r, tp_square(r->value));
    return tp_sqrt(tp_max(tp_like(mean_square, 0), mean_square));
}

static tp_expr looks_now(const reduction *r) { return tp_and(tp_settled(r->w), r->window.holds_end); }

static tp_expr held_before(const reduction *r) {
    tp_register held = tp_memory(r->w, tp_boolean(r->w->build->graph, false));
    tp_update(r->w, held, looks_now(r), r->value);
    return held.value;
}

static void time_rise(const reduction *r, tp_expr while_this_holds) {
    tp_expr *timed = r->rising ? &r->rising->timed_rise.value : NULL;
    if (timed) *timed = *timed ? tp_or(*timed, while_this_holds) : while_this_holds;
}

static tp_expr reduce_first(const reduction *r) {
    tp_register first = tp_memory(r->w, tp_like(r->value, NAN));
    tp_update(r->w, first, tp_and(tp_and(looks_now(r), r->value), tp_is_nan(first.value)), r->w->out->end.value);
    time_rise(r, tp_is_nan(first.value));
    return first.value;
}

static tp_expr reduce_count(const reduction *r) {
    tp_register count = tp_memory(r->w, tp_like(r->value, 0));
    tp_update(r->w, count, tp_and(tp_and(looks_now(r), r->value), tp_not(held_before(r))), tp_offset(count.value, 1));
    time_rise(r, tp_boolean(r->w->build->graph, true));
    return count.value;
}

static tp_expr reduce_event(const reduction *r) {
    tp_ode_writer *w = r->w;
    const tp_output *output = &w->build->plan->outputs[r->index];
    tp_expr nth = tp_map_get(w->build->per_row, output->nth);
    tp_register count = tp_memory(w, tp_number_in(w, 0)), held = tp_memory(w, tp_number_in(w, NAN));
    tp_expr rises = tp_and(tp_and(looks_now(r), r->value), tp_not(held_before(r))), next = tp_offset(count.value, 1);
    tp_update(w, count, rises, next);
    tp_expr value = tp_value_while_sliding(w, tp_map_get(r->as_it_is, output->value));
    tp_expr counts = nth ? tp_and(rises, tp_eq(next, nth)) : rises;
    tp_assign(w->out->commit, held.slot, tp_when(counts, value, held.value));
    time_rise(r, nth ? tp_lt(count.value, nth) : tp_boolean(w->build->graph, true));
    return held.value;
}

static tp_expr reduce_duration(const reduction *r) {
    const tp_ode *out = r->w->out;
    tp_register time = tp_memory(r->w, tp_like(r->value, 0));
    tp_expr counts = tp_and(tp_and(out->accepted.value, r->window.holds_step), held_before(r));
    tp_update(r->w, time, counts, tp_add(time.value, out->step.value));
    return time.value;
}

static const struct {
    tp_expr (*reduce)(const reduction *r);
    tp_use use;
} reducers[] = {
    [TP_REDUCE_FINAL] = {reduce_final, TP_AS_IT_IS},
    [TP_REDUCE_INITIAL] = {reduce_initial, TP_AS_IT_IS},
    [TP_REDUCE_MAX] = {reduce_max, TP_IN_EXTREME},
    [TP_REDUCE_MIN] = {reduce_min, TP_IN_EXTREME},
    [TP_REDUCE_MEAN] = {reduce_mean, TP_IN_INTEGRAND},
    [TP_REDUCE_RMS] = {reduce_rms, TP_IN_INTEGRAND},
    [TP_REDUCE_INTEGRAL] = {reduce_integral, TP_IN_INTEGRAND},
    [TP_REDUCE_FIRST] = {reduce_first, TP_IN_CONDITION},
    [TP_REDUCE_COUNT] = {reduce_count, TP_IN_CONDITION},
    [TP_REDUCE_DURATION] = {reduce_duration, TP_IN_CONDITION},
    [TP_REDUCE_EVENT] = {reduce_event, TP_IN_CONDITION},
};

void tp_ode_reduce(tp_ode_writer *w, tp_map *const observers[TP_USES], tp_compiled *compiled) {
    const tp_plan *plan = w->build->plan;
    for (int i = 0; i < tp_outputs_and_watches(plan); i++) {
        const tp_output *output = &plan->outputs[i];
        if (output->reducer == TP_REDUCE_NONE) continue;
        reduction r = {w, i, open_window(w, output), NULL, observers[TP_AS_IT_IS], NULL, &compiled->deferred_slot[i]};
        tp_expr followed = output->when ? output->when : output->value;
        if (output->when || output->reducer == TP_REDUCE_FIRST || output->reducer == TP_REDUCE_COUNT)
            r.rising = tp_note(&w->details->switches, tp_map_get(observers[TP_AS_IT_IS], followed));
        if (r.rising && !r.rising->fades) r.rising = NULL;
        if (output->reducer == TP_REDUCE_DURATION && tp_may_have_duty(w)) {
            r.value = tp_number(tp_map_get(observers[TP_IN_INTEGRAND], followed));
            compiled->reduced[i] = reduce_integral(&r);
            continue;
        }
        tp_use use = reducers[output->reducer].use;
        r.value = r.rising ? r.rising->latched.value : tp_map_get(observers[use], followed);
        if (use == TP_AS_IT_IS || use == TP_IN_EXTREME) r.value = tp_value_while_sliding(w, r.value);
        compiled->reduced[i] = reducers[output->reducer].reduce(&r);
    }
}
