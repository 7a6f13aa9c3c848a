/* Accepting a step, choosing the next, and ending the row. */
#include "ode/details.h"

#include <float.h>
#include <math.h>

static const double MOST_GROWTH = 10, LEAST_GROWTH = 0.02;
static const double DEFAULT_MAX_STEPS = 1e7;
/* Steps that a row takes before stiffness is looked for, and that stability must then limit before it first tries the
 * implicit method. */
static const double FIRST_LOOK = 30, FIRST_PATIENCE = 30;
/* A row that has cost so many implicit steps tries a few, which adds little even if no two lanes do so together. */
static const double FIRST_BLIND_TRIAL = 1000;

/* h' = h safety error^(-1/q), with q the order of the estimate. A step that was cut short keeps its wish. */
static tp_expr next_wish(const tp_ode_writer *w, tp_expr squared_error) {
    const tp_ode *out = w->out;
    tp_expr h = out->step.value, power = tp_like(h, -0.5 / out->method->error_order);
    tp_expr safety = tp_like(h, out->method->safety);
    if (out->implicit.n) {
        power = tp_select(out->is_implicit.value, tp_like(h, -0.5 / out->implicit.method->error_order), power);
        safety = tp_select(out->is_implicit.value, tp_like(h, out->implicit.method->safety), safety);
    }
    tp_expr growth = tp_max(tp_mul(safety, tp_rough_pow(squared_error, power)), tp_like(h, LEAST_GROWTH));
    tp_expr unbounded = tp_max(tp_scale(MOST_GROWTH, h), out->wish.value);
    tp_expr wish = tp_select(tp_lt(growth, tp_like(h, MOST_GROWTH)), tp_mul(growth, h), unbounded);
    return tp_select(w->moving, wish, out->wish.value);
}

/* An explicit step that passes has shown it already, since its error estimate has the last rates in it. */
static tp_expr rates_are_finite(const tp_ode_writer *w) {
    tp_expr sum = w->n_read ? w->variables[0].rate : tp_number_in(w, 0);
    for (int i = 1; i < w->n_read; i++)
        if (!tp_awake(&w->variables[i].wake)) sum = tp_apply(TP_OP_ADD, sum, w->variables[i].rate, NULL);
    return tp_when(tp_or(tp_not(w->moving), w->out->is_implicit.value), tp_is_finite(sum),
                   tp_boolean(sum->graph, true));
}

/* The reason why the row cannot go on from the trial step's end, or 0. */
static tp_expr first_broken_check(const tp_ode_writer *w) {
    tp_expr reason = tp_number_in(w, 0);
    for (int i = w->n_checks - 1; i >= 0; i--)
        reason = tp_when(w->checks[i].broken, tp_like(reason, w->checks[i].reason), reason);
    int not_finite = tp_add_reason(w->build, TP_ROW_NON_FINITE, "a force or an acceleration is not finite");
    return tp_select(tp_or(tp_ne(reason, tp_like(reason, 0)), rates_are_finite(w)), reason,
                     tp_like(reason, not_finite));
}

/* The reason to give if the step size collapses on this trial. */
static tp_expr reason_to_stall(const tp_ode_writer *w, tp_expr error) {
    int too_fast =
        tp_add_reason(w->build, TP_ROW_STEP_LIMIT, "the step size fell to rounding: the motion has a singularity");
    int not_finite = tp_add_reason(w->build, TP_ROW_NON_FINITE, "a force%s or an acceleration is not finite",
                                   w->details->n_own ? ", a state's rate" : "");
    return tp_select(tp_is_finite(error), tp_like(error, too_fast), tp_like(error, not_finite));
}

static void write_ending(tp_ode_writer *w, tp_expr squared_error, tp_expr stop) {
    tp_ode *out = w->out;
    tp_expr zero = tp_number_in(w, 0), settled = tp_settled(w);
    tp_expr trouble = tp_select(w->details->passed, first_broken_check(w), reason_to_stall(w, squared_error));
    trouble = tp_result(w, out->observe, trouble).value;

    tp_expr done = tp_ge(out->end.value, w->def.duration);
    done = tp_and(settled, stop ? tp_or(done, stop) : done);
    tp_expr steps = tp_select(tp_and(out->accepted.value, w->moving), tp_offset(out->steps.value, 1), out->steps.value);
    tp_assign(out->commit, out->steps.slot, steps);
    tp_expr limit = w->def.max_steps ? w->def.max_steps : tp_like(zero, DEFAULT_MAX_STEPS);
    int too_many = tp_add_reason(w->build, TP_ROW_STEP_LIMIT, "the row needs more than max_steps steps");
    tp_expr reason =
        tp_select(tp_and(tp_and(settled, tp_ge(steps, limit)), tp_not(done)), tp_like(zero, too_many), zero);

    /* Below 16 units of t's last place, a shortened step could round back to the one that was refused. */
    tp_expr smallest =
        tp_fma(tp_like(zero, 16 * DBL_EPSILON), w->details->next_start, tp_scale(1e-30, w->def.duration));
    tp_expr stalled = tp_and(tp_not(out->accepted.value), tp_lt(out->next_wish.value, smallest));
    reason = tp_select(tp_and(tp_or(settled, stalled), tp_ne(trouble, zero)), trouble, reason);
    out->reason = tp_result(w, out->commit, reason);
    out->over = tp_result(w, out->commit, tp_or(done, tp_ne(reason, zero)));
}

static void write_next_step(tp_ode_writer *w, tp_expr longest) {
    tp_ode *out = w->out;
    tp_expr start = w->details->next_start, wish = tp_min(out->next_wish.value, w->def.duration);
    if (w->def.max_step) wish = tp_min(wish, w->def.max_step);
    tp_expr cap = out->cap.value;
    /* A step that was refused is shorter the next time anyway. */
    if (longest) cap = tp_select(out->accepted.value, tp_min(tp_result(w, out->observe, longest).value, cap), cap);
    /* The step is the difference of two times that exist, so that no rounding gathers in t. */
    tp_expr size = tp_max(tp_min(cap, wish), tp_fma(tp_like(start, DBL_EPSILON), start, tp_like(start, DBL_MIN)));
    tp_expr end = tp_select(out->unsettled.value, start, tp_min(tp_add(start, size), w->details->next_stop));
    tp_assign(out->commit, out->start.slot, start);
    tp_assign(out->commit, out->end.slot, end);
    tp_assign(out->commit, out->step.slot, tp_sub(end, start));
    tp_assign(out->commit, out->wish.slot, wish);
}

/* A count that rises by 1 with each step that stability limits, and falls by 1 with any other. */
static void write_stiffness_count(tp_ode_writer *w, tp_expr may_be_stiff) {
    tp_ode *out = w->out;
    tp_expr one = tp_number_in(w, 1);
    out->patience = tp_memory(w, tp_like(one, FIRST_PATIENCE));
    out->stiff_steps = tp_memory(w, tp_like(one, 0));
    out->next_look = tp_memory(w, tp_like(one, FIRST_LOOK));
    tp_expr looks = tp_gt(out->steps.value, out->next_look.value);
    if (may_be_stiff) looks = tp_and(looks, may_be_stiff);
    tp_expr vote =
        tp_result(w, out->observe, tp_when(looks, tp_select(w->details->stiff, one, tp_neg(one)), tp_neg(one))).value;
    tp_expr count = tp_max(tp_add(out->stiff_steps.value, vote), tp_like(one, 0));
    tp_update(w, out->stiff_steps, tp_and(out->accepted.value, w->moving), count);
    out->blind_trial = tp_memory(w, tp_like(one, FIRST_BLIND_TRIAL * tp_implicit_cost(out->implicit.n_steady)));
    tp_expr is_due = tp_ge(out->steps.value, out->blind_trial.value);
    out->wants_trial = tp_result(w, out->commit, tp_or(tp_ge(out->stiff_steps.value, out->patience.value), is_due));
}

void tp_write_control(tp_ode_writer *w, tp_expr squared_error, const tp_ode_control *control) {
    tp_ode *out = w->out;
    w->details->passed = tp_or(tp_le(squared_error, tp_like(squared_error, 1)), tp_not(w->moving));
    w->details->next_wish = next_wish(w, squared_error);
    tp_assign(out->observe, out->accepted.slot, w->details->passed);
    tp_assign(out->observe, out->next_wish.slot, w->details->next_wish);
    tp_assign(out->observe, out->cap.slot, tp_number_in(w, INFINITY));
    tp_assign(out->observe, out->unsettled.slot, tp_boolean(w->build->graph, false));
    write_ending(w, squared_error, control->stop);
    write_next_step(w, control->longest_step);
    if (out->may_switch_method) write_stiffness_count(w, control->may_be_stiff);
}
