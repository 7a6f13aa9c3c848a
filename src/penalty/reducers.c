/* The reducers over continuous time. Steps end exactly on the edges of windows, and conditions change only at located
 * switches, which are ends of steps too. */
#include "penalty/writer.h"

#include <math.h>

typedef struct window {
    tp_expr from, to; /* `from` is not negative; `to` is NULL for the row's end */
    bool is_whole;
    tp_expr holds_end;  /* a mask: the trial step ends in it */
    tp_expr holds_step; /* a mask: all of the trial step lies in it */
} window;

typedef struct reduction {
    tp_writer *w;
    int index;
    window window;
    tp_expr value;
    int *deferred_slot;
} reduction;

static void stop_at(tp_writer *w, tp_expr time) {
    w->next_stop = tp_select(tp_gt(time, w->next_start), tp_min(time, w->next_stop), w->next_stop);
}

static window open_window(tp_writer *w, const tp_output *output) {
    tp_expr always = tp_boolean(w->build->graph, true), end = w->out->end.value;
    window made = {tp_number_in(w, 0), NULL, !output->from && !output->to, always, always};
    if (output->from) {
        made.from = tp_max(tp_map_get(w->build->per_row, output->from), made.from);
        made.holds_end = tp_ge(end, made.from);
        made.holds_step = tp_ge(w->out->start.value, made.from);
        stop_at(w, made.from);
    }
    if (output->to) {
        made.to = tp_map_get(w->build->per_row, output->to);
        made.holds_end = tp_and(made.holds_end, tp_le(end, made.to));
        made.holds_step = tp_and(made.holds_step, tp_le(end, made.to));
        stop_at(w, made.to);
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

static tp_expr highest(const reduction *r, tp_expr signal) {
    tp_writer *w = r->w;
    tp_penalty *out = w->out;
    tp_extreme *extremes = tp_arena_grow(w->build->arena, out->extremes, (size_t)out->n_extremes, sizeof *extremes);
    if (!extremes) return signal;
    out->extremes = extremes;
    tp_register best = tp_memory(w, tp_like(signal, -INFINITY)), between = tp_new_register(w);
    extremes[out->n_extremes++] = (tp_extreme){.output = r->index,
                                               .signal = signal,
                                               .best = best,
                                               .holds_end = r->window.holds_end,
                                               .holds_step = r->window.holds_step};
    *r->deferred_slot = between.slot;
    /* `between` is NaN if no peak was found between steps, and `best` if the signal ever was. */
    tp_expr result = tp_max(between.value, best.value);
    return r->window.is_whole ? result : tp_select(tp_negative(covered(r)), tp_like(signal, NAN), result);
}

static tp_expr reduce_max(const reduction *r) { return highest(r, r->value); }

static tp_expr reduce_min(const reduction *r) {
    return tp_apply(TP_OP_SUB, tp_like(r->value, 0), highest(r, tp_neg(r->value)), NULL);
}

void tp_watch_extremes(tp_writer *w) {
    tp_penalty *out = w->out;
    for (int i = 0; i < out->n_extremes; i++) {
        tp_extreme *e = &out->extremes[i];
        tp_step_course s = tp_follow(w, e->signal, &e->course);
        /* A peak lies under the tangent at one end or the other. */
        tp_expr ceiling = tp_max(tp_add(s.value[0], s.rise[0]), tp_sub(s.value[1], s.rise[1]));
        tp_expr may_peak = tp_and(s.bulges, tp_gt(ceiling, e->best.value));
        e->course.flag = tp_result(w, out->observe, tp_and(tp_and(w->moving, e->holds_step), may_peak)).slot;

        /* Before a switch the old equations still hold, which counts only if the window was open by then. A state that
         * is being settled means nothing. */
        tp_expr valid = tp_or(tp_and(w->moving, e->holds_step), tp_not(out->unsettled.value));
        valid = tp_and(tp_and(out->accepted.value, e->holds_end), valid);
        tp_expr value = e->course.value[1].value;
        tp_update(w, e->best, tp_and(valid, tp_or(tp_gt(value, e->best.value), tp_is_nan(value))), value);

        e->probe_slot = tp_reserve(w->build->compiler, 2);
        tp_assign(out->peaks, e->probe_slot, e->signal);
        tp_assign(out->peaks, e->probe_slot + 1, s.end_slope);
    }
}

tp_register tp_add_integral(tp_writer *w, tp_expr integrand, tp_expr counts) {
    tp_register total = tp_memory(w, tp_like(integrand, 0));
    tp_integral *integrals = tp_arena_grow(w->build->arena, w->integrals, (size_t)w->n_integrals, sizeof *integrals);
    if (!integrals) return total;
    w->integrals = integrals;
    integrals[w->n_integrals++] = (tp_integral){integrand, counts, total};
    return total;
}

/* An integrand that is ever not finite spoils its own output, and not the motion. */
static tp_expr integrate(const reduction *r, tp_expr integrand) {
    tp_writer *w = r->w;
    tp_expr finite = tp_is_finite(integrand), zero = tp_like(integrand, 0);
    tp_expr total = tp_add_integral(w, tp_select(finite, integrand, zero), r->window.holds_step).value;
    tp_register spoilt = tp_memory(w, zero), seen = tp_result(w, w->out->observe, tp_not(finite));
    tp_update(w, spoilt, tp_and(tp_and(tp_settled(w), r->window.holds_end), seen.value), tp_like(zero, NAN));
    return tp_add(total, spoilt.value);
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

static tp_expr reduce_first(const reduction *r) {
    tp_register first = tp_memory(r->w, tp_like(r->value, NAN));
    tp_update(r->w, first, tp_and(tp_and(looks_now(r), r->value), tp_is_nan(first.value)), r->w->out->end.value);
    return first.value;
}

static tp_expr reduce_count(const reduction *r) {
    tp_register count = tp_memory(r->w, tp_like(r->value, 0));
    tp_update(r->w, count, tp_and(tp_and(looks_now(r), r->value), tp_not(held_before(r))), tp_offset(count.value, 1));
    return count.value;
}

static tp_expr reduce_duration(const reduction *r) {
    const tp_penalty *out = r->w->out;
    tp_register time = tp_memory(r->w, tp_like(r->value, 0));
    tp_expr counts = tp_and(tp_and(out->accepted.value, r->window.holds_step), held_before(r));
    tp_update(r->w, time, counts, tp_add(time.value, out->step.value));
    return time.value;
}

/* What a reducer needs of the switches in its expression. */
typedef enum freezing { AS_THEY_ARE, FROZEN_SIGNAL, FROZEN_CONDITION, FREEZING_COUNT } freezing;

static const struct {
    tp_expr (*reduce)(const reduction *r);
    freezing freezing;
} reducers[] = {
    [TP_REDUCE_FINAL] = {reduce_final, AS_THEY_ARE},         [TP_REDUCE_INITIAL] = {reduce_initial, AS_THEY_ARE},
    [TP_REDUCE_MAX] = {reduce_max, FROZEN_SIGNAL},           [TP_REDUCE_MIN] = {reduce_min, FROZEN_SIGNAL},
    [TP_REDUCE_MEAN] = {reduce_mean, FROZEN_SIGNAL},         [TP_REDUCE_RMS] = {reduce_rms, FROZEN_SIGNAL},
    [TP_REDUCE_INTEGRAL] = {reduce_integral, FROZEN_SIGNAL}, [TP_REDUCE_FIRST] = {reduce_first, FROZEN_CONDITION},
    [TP_REDUCE_COUNT] = {reduce_count, FROZEN_CONDITION},    [TP_REDUCE_DURATION] = {reduce_duration, FROZEN_CONDITION},
};

void tp_write_reducers(tp_writer *w, tp_compiled *compiled) {
    const tp_plan *plan = w->build->plan;
    tp_map *const observers[FREEZING_COUNT] = {w->observer, w->signal_observer, w->condition_observer};
    if (plan->analysis.pause) stop_at(w, tp_map_get(w->build->per_row, plan->analysis.pause));
    for (int i = 0; i < plan->n_outputs; i++) {
        const tp_output *output = &plan->outputs[i];
        if (output->reducer == TP_REDUCE_NONE) continue;
        reduction r = {w, i, open_window(w, output), NULL, &compiled->deferred_slot[i]};
        if (output->reducer == TP_REDUCE_FIRST || output->reducer == TP_REDUCE_COUNT)
            r.value = tp_onset_of_touch(w, tp_map_get(w->observer, output->value));
        if (!r.value) r.value = tp_map_get(observers[reducers[output->reducer].freezing], output->value);
        compiled->reduced[i] = reducers[output->reducer].reduce(&r);
    }
}
