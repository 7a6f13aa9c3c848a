/* A trial step's error: that of the states and the integrals, and the pace of the functions that it must follow. */
#include "ode/details.h"

/* An integral is held to at least this share of its peak rate times the duration... */
static const double OF_PEAK_INTEGRAL = 1e-3;
/* ...and its rate to this share of its terms, if the tolerance is no finer... */
static const double OF_TERMS = 1e-11;
/* ...and an integrand of other noise must not force steps below these shares of the duration and of the pace. */
static const double FINEST_OF_DURATION = 1.0 / 16384, FINEST_OF_PACE = 1.0 / 32;
/* Noise differs from a singularity, as of sqrt(x), in that it lasts: those limits hold after so many steps below them.
 * Until then, steps may fall to this share of them. */
static const double LASTING_NOISE = 200, OF_FINEST = 1e-7;
/* Below this, the stages of an integral underflow, and its error is noise. */
static const double LEAST_INTEGRAL = 1e-280;
/* A squared error above this is what sets the step. */
static const double LIMITING = 1e-3;
/* The squared factor on the estimate of a step that is beyond its method's sight. */
static const double UNSEEN = 1e5;
/* The most that a sine's argument moves in a step [rad], and a sharp one's in units of its scale plus its size. */
static const double PACE = 0.7;
/* A divisor counts as at least this share of its peak, so that steps can pass its zero. */
static const double LEAST_DIVISOR = 1e-12;
/* The pace of a step that would end right on that zero, where sin(x) / x is undefined: enough to refuse it. */
static const double ON_ZERO = 1.5;
/* The pace forces no step below these shares of the time and of the duration, and none to shrink at once by more than
 * the third: the enclosure of a step that is much too long says little. */
static const double FINEST_OF_TIME = 1e-13, FINEST_AT_START = 1e-20, MOST_CUT = 8;

static bool wake_together(const tp_wake *a, const tp_wake *b) {
    return a->outer.value == b->outer.value && a->inner.value == b->inner.value;
}

static tp_error_parts when_awake(const tp_wake *wake, tp_error_parts more, tp_error_parts total) {
    for (int k = 0; k < TP_ERROR_PARTS; k++) total.of[k] = tp_when_awake(wake, more.of[k], total.of[k]);
    return total;
}

/* The variables of one dormant part are summed under one test. */
static tp_error_parts add_own_squares(const tp_ode_writer *w, tp_error_parts total) {
    for (int i = 0; i < w->n_read;) {
        const tp_wake part = {.outer = w->variables[i].wake.outer, .inner = w->variables[i].wake.inner};
        tp_error_parts sum = total;
        while (i < w->n_read && wake_together(&w->variables[i].wake, &part)) {
            const tp_wake own = {.innermost = w->variables[i].wake.innermost};
            tp_error_parts more = sum;
            for (const tp_variable *v = &w->variables[i];
                 i < w->n_read && wake_together(&v->wake, &part) && v->wake.innermost.value == own.innermost.value;
                 i++, v++)
                for (int k = 0; v->allowed && k < TP_ERROR_PARTS; k++)
                    more.of[k] = tp_fma(tp_inverse(tp_square(v->allowed)), tp_square(v->error.of[k]), more.of[k]);
            sum = when_awake(&own, more, sum);
        }
        total = when_awake(&part, sum, total);
    }
    return total;
}

/* The lesser at the step's two ends, since one may lie on a singularity. */
static tp_expr size_of_terms(tp_ode_writer *w, tp_expr rate) {
    tp_expr at_end = tp_magnitude(w->details->encloser, rate);
    if (at_end->variation != TP_PER_STEP) return at_end;
    tp_register at_start = tp_new_register(w);
    tp_update(w, at_start, w->out->accepted.value, tp_result(w, w->out->observe, at_end).value);
    return tp_min(at_start.value, at_end);
}

tp_expr tp_rounding_of_rate(tp_ode_writer *w, tp_expr rate) {
    return tp_mul(tp_min(w->def.tolerance, tp_like(rate, OF_TERMS)), size_of_terms(w, rate));
}

static tp_expr weigh_integrals(tp_ode_writer *w, tp_expr pace) {
    tp_expr worst = tp_number_in(w, 0), h = w->out->step.value;
    for (const tp_integral *integral = w->integrals; integral && integral < w->integrals + w->n_integrals; integral++) {
        if (tp_is_never(integral->counts)) continue;
        const tp_variable *v = &w->variables[integral->variable];
        tp_expr peak = tp_fading_peak(w, tp_abs(v->rate), 1);
        tp_expr scale =
            tp_fma(peak, tp_scale(OF_PEAK_INTEGRAL, w->def.duration), tp_offset(tp_abs(v->now.value), LEAST_INTEGRAL));
        tp_expr error = tp_by_method(w, v->error.of[TP_IMPLICIT_ERROR], tp_mul(h, v->error.of[TP_ERROR_RATE]));
        tp_expr rounding = tp_rounding_of_rate(w, v->rate);
        error = tp_square(tp_div(error, tp_fma(h, rounding, tp_mul(w->def.tolerance, scale))));
        worst = tp_max(tp_select(integral->counts, error, worst), worst);
    }
    return tp_excuse_noise(w, worst, pace, tp_like(h, 0));
}

tp_expr tp_excuse_noise(tp_ode_writer *w, tp_expr worst, tp_expr pace, tp_expr least) {
    if (tp_is_constant(worst)) return worst;
    tp_expr h = w->out->step.value;
    tp_expr coarseness = tp_div(h, tp_scale(FINEST_OF_DURATION, w->def.duration));
    if (!tp_is_value(pace, 0)) coarseness = tp_max(tp_scale(1 / FINEST_OF_PACE, pace), coarseness);
    if (!tp_is_value(least, 0)) coarseness = tp_max(least, coarseness);
    tp_expr one = tp_like(h, 1), zero = tp_like(h, 0);
    tp_register fine_steps = tp_memory(w, zero);
    tp_expr limits = tp_number(tp_gt(worst, tp_like(h, LIMITING)));
    tp_expr count = tp_add(fine_steps.value, tp_select(tp_lt(coarseness, one), limits, tp_neg(one)));
    count = tp_min(tp_max(count, zero), tp_like(h, 2 * LASTING_NOISE));
    tp_update(w, fine_steps, tp_and(w->out->accepted.value, w->moving), tp_result(w, w->out->observe, count).value);
    tp_expr is_noise = tp_ge(fine_steps.value, tp_like(h, LASTING_NOISE));
    return tp_min(tp_tenth_power(tp_select(is_noise, coarseness, tp_scale(1 / OF_FINEST, coarseness))), worst);
}

typedef struct phases {
    tp_ode_writer *w;
    tp_expr fastest; /* [rad/s] */
} phases;

static void note_phase(void *context, tp_expr node) {
    phases *p = context;
    if (node->variation != TP_PER_STEP || (node->op != TP_OP_SIN && node->op != TP_OP_COS && node->op != TP_OP_TAN))
        return;
    p->fastest = tp_max(tp_abs(tp_map_get(p->w->slope, node->arg[0])), p->fastest);
}

static tp_expr pace_of_phases(tp_ode_writer *w) {
    const tp_ode *out = w->out;
    phases p = {w, tp_number_in(w, 0)};
    int count = 0;
    tp_expr *roots = TP_TAKE(w->build->arena, tp_expr, w->n_variables + out->n_switches + out->n_extremes);
    if (!roots) return p.fastest;
    for (int i = 0; i < w->n_variables; i++) roots[count++] = w->variables[i].rate;
    for (int i = 0; i < out->n_switches; i++) roots[count++] = out->switches[i]->live;
    for (int i = 0; i < out->n_extremes; i++) roots[count++] = out->extremes[i].signal;
    tp_visit(roots, count, note_phase, &p);
    if (tp_is_value(p.fastest, 0)) return p.fastest;
    tp_register at_start = tp_new_register(w);
    tp_update(w, at_start, out->accepted.value, tp_result(w, out->observe, p.fastest).value);
    return tp_mul(tp_scale(1 / PACE, out->step.value), tp_max(at_start.value, p.fastest));
}

static tp_expr pace_of_sharp_arguments(tp_ode_writer *w) {
    tp_expr pace = tp_number_in(w, 0);
    for (const tp_sharp *s = w->details->sharp; s && s < w->details->sharp + w->details->n_sharp; s++) {
        tp_enclosure f = tp_enclose(w->details->encloser, s->argument);
        tp_interval range = f.range;
        tp_expr scale =
            s->scale > 0 ? tp_like(pace, s->scale) : tp_scale(LEAST_DIVISOR, tp_fading_peak(w, tp_abs(s->argument), 1));
        tp_expr room = tp_scale(PACE, tp_add(tp_interval_apply(TP_OP_ABS, range).low, scale));
        pace = tp_max(tp_div(tp_interval_width(range), room), pace);
        if (s->scale > 0) continue;
        tp_expr zero = tp_like(pace, 0), lands = tp_and(tp_eq(f.at[1], zero), tp_ne(f.at[0], zero));
        pace = tp_max(tp_select(lands, tp_like(pace, ON_ZERO), zero), pace);
    }
    if (tp_is_value(pace, 0)) return pace;
    tp_expr finest =
        tp_fma(tp_like(pace, FINEST_OF_TIME), w->out->end.value, tp_scale(FINEST_AT_START, w->def.duration));
    return tp_min(tp_min(tp_div(w->out->step.value, finest), tp_like(pace, MOST_CUT)), pace);
}

/* Free flight allows any step, and an oscillation or a pulse that the state has not felt yet would pass unseen. This is
 * the step over the longest that follows them all. */
static tp_expr pace_of(tp_ode_writer *w) {
    tp_expr by_phase = pace_of_phases(w), by_argument = pace_of_sharp_arguments(w);
    if (tp_is_value(by_phase, 0)) return by_argument;
    return tp_is_value(by_argument, 0) ? by_phase : tp_max(by_phase, by_argument);
}

tp_expr tp_weigh_error(tp_ode_writer *w, const tp_ode_control *control) {
    tp_error_parts total = add_own_squares(w, control->squares);
    tp_expr pace = pace_of(w), own = tp_weigh_own_states(w, pace, &total);
    double stability = w->out->method->stability, sight = w->out->method->sight;
    w->details->stiff = tp_gt(total.of[TP_RATE_CHANGE], tp_scale(stability * stability, total.of[TP_STATE_CHANGE]));
    tp_expr error = tp_mul(tp_square(w->out->step.value), total.of[TP_ERROR_RATE]);
    if (sight > 0) {
        tp_expr is_unseen = tp_gt(total.of[TP_RATE_CHANGE], tp_scale(sight * sight, total.of[TP_STATE_CHANGE]));
        error = tp_select(is_unseen, tp_scale(UNSEEN, error), error);
    }
    error = tp_by_method(w, total.of[TP_IMPLICIT_ERROR], error);
    error = tp_add(error, own);
    /* tp_max gives its second argument if either is NaN: the states' error alone may fail a step that way. */
    tp_expr others[] = {weigh_integrals(w, pace), tp_tenth_power(pace), control->limit};
    for (int i = 0; i < TP_COUNT(others); i++)
        if (others[i] && !tp_is_value(others[i], 0)) error = tp_max(others[i], error);
    return error;
}
