/* Watching the signals of `max` and `min` for peaks inside a step, and every reduced signal for poles. */
#include "ode/details.h"

#include <float.h>
#include <math.h>

/* A step that may hold a new peak must be short enough for the signal to be nearly a cubic: the spread of its bow is at
 * most such a share of its own change and bend, or of its terms' changes. Else the step is cut. */
static const double OF_OWN_SHAPE = 0.4, OF_TRAVEL = 0.05;
/* A bound beyond this has come from a division by an interval that holds 0. */
static const double UNBOUNDED = 1e200;
/* A step this short, as a share of the time, starts where a switch was located. */
static const double INSTANT = 1e-8;
/* Next to a pole, a signal falls by at least this share of itself within the step; a logarithm by a thirtieth. */
static const double POLE_FALL = 1e-3;
/* A signal is known to this share of its terms' size. Near 0 / 0, as in (1 - cos(x)) / x^2, that can be all of it. */
static const double ROUNDING = 2 * DBL_EPSILON;
/* Rounding above this share of a signal's peak is taken off its values, so that it never makes a record. */
static const double MATERIAL_ROUNDING = 1e-10;
/* With rounding above this share of a signal, its slope no longer tells a pole. */
static const double BLURRED = POLE_FALL / 10;

static tp_expr rounding_of(tp_ode_writer *w, tp_expr signal) {
    return tp_scale(ROUNDING, tp_magnitude(w->details->encloser, signal));
}

static tp_expr is_resolved(tp_ode_writer *w, tp_expr signal) {
    return tp_le(rounding_of(w, signal), tp_scale(BLURRED, tp_abs(signal)));
}

/* How much of the signal at the step's end may be rounding that a small divisor has magnified. */
static tp_expr magnified_rounding(tp_ode_writer *w, tp_expr signal) {
    tp_expr zero = tp_like(signal, 0);
    if (tp_is_leaf_of(w->details->encloser, signal->op == TP_OP_NEG ? signal->arg[0] : signal) ||
        !tp_enclose(w->details->encloser, signal).may_have_pole)
        return zero;
    tp_expr peak = tp_fading_peak(w, tp_select(is_resolved(w, signal), tp_abs(signal), zero), 1);
    tp_expr rounding = rounding_of(w, signal);
    return tp_select(tp_and(tp_gt(peak, zero), tp_gt(rounding, tp_scale(MATERIAL_ROUNDING, peak))), rounding, zero);
}

/* A root peaks where its argument does, whose enclosure is much cheaper. */
static tp_expr what_peaks(const tp_extreme *e) { return e->signal->op == TP_OP_SQRT ? e->signal->arg[0] : e->signal; }

static tp_expr highest_known(const tp_extreme *e) {
    return tp_max(tp_max(e->course->value[0].value, e->signal), e->best.value);
}

/* A mask: the cheapest bound leaves room for a record inside the step. */
static tp_expr may_top(tp_ode_writer *w, tp_extreme *e) {
    tp_encloser *encloser = w->details->encloser;
    tp_expr bare = e->signal->op == TP_OP_NEG ? e->signal->arg[0] : e->signal;
    tp_step_course s = tp_follow(w, e->signal, &e->course);
    /* A leaf is a cubic already, or the dense output itself. */
    if (!e->course || tp_is_leaf_of(encloser, bare)) return tp_boolean(w->build->graph, false);
    tp_enclosure f = tp_enclose(encloser, e->signal);
    if (f.at[0] == f.at[1]) return tp_boolean(w->build->graph, false);
    tp_expr known = highest_known(e), watched = tp_and(tp_and(w->moving, e->holds_step), w->details->passed);
    const tp_expr below[2] = {tp_sub(known, s.value[0]), tp_sub(known, s.value[1])};
    return tp_and(watched, f.rough_bow.high ? tp_not(tp_hides_no_dip(below, tp_neg(f.rough_bow.high)))
                                            : tp_gt(f.natural.high, known));
}

tp_expr tp_suspect_extremes(tp_ode_writer *w) {
    tp_expr any = tp_boolean(w->build->graph, false);
    for (int i = 0; i < w->out->n_extremes; i++) any = tp_or(any, may_top(w, &w->out->extremes[i]));
    return any;
}

static void judge_enclosure(tp_ode_writer *w, tp_extreme *e, tp_expr rounding) {
    tp_encloser *encloser = w->details->encloser;
    tp_expr suspected = may_top(w, e), signal = what_peaks(e);
    e->bound = (tp_bound){-1, -1};
    if (tp_is_never(suspected) || !w->details->suspected) return; /* the second, once memory has run out */
    tp_enclosure f = tp_enclose(encloser, signal);
    tp_expr change = tp_abs(tp_sub(f.at[1], f.at[0]));
    tp_expr known = signal == e->signal ? highest_known(e) : tp_square(highest_known(e));
    tp_expr is_shaped = tp_le(f.spread, tp_scale(OF_OWN_SHAPE, tp_add(tp_abs(f.bend), change)));
    tp_expr is_short = tp_le(f.spread, tp_scale(OF_TRAVEL, tp_travel(encloser, signal)));
    const tp_expr sieves[] = {w->details->suspected, suspected, tp_and(tp_gt(f.range.high, known), tp_not(is_shaped)),
                              tp_not(is_short)};

    tp_expr slack = tp_mul(w->def.tolerance, tp_magnitude(encloser, signal));
    tp_expr is_material = tp_gt(f.range.high, tp_add(known, slack));
    /* Nearer to a divisor's zero there is only more rounding to see. Whether it is a pole is judged below. */
    if (!tp_is_value(rounding, 0))
        is_material = tp_and(is_material,
                             tp_or(tp_le(rounding, tp_like(slack, 0)), tp_lt(f.range.high, tp_like(slack, UNBOUNDED))));
    tp_expr doubted = tp_write_verdict(w, sieves, TP_COUNT(sieves), is_material, tp_le(change, slack),
                                       tp_boolean(w->build->graph, false), &e->bound);
    e->doubt_slot = tp_result(w, w->out->observe, doubted).slot;
}

static void watch(tp_ode_writer *w, tp_extreme *e) {
    tp_ode *out = w->out;
    tp_step_course s = tp_follow(w, e->signal, &e->course);
    if (!e->course) return;
    /* The cubic through the course lies under its inner Bezier points, and a peak under one end's tangent. */
    tp_expr third = tp_like(e->signal, 1.0 / 3), watched = tp_and(w->moving, e->holds_step);
    tp_expr inner = tp_max(tp_fma(third, s.rise[0], s.value[0]), tp_fms(third, s.rise[1], s.value[1]));
    tp_expr ceiling = tp_max(tp_add(s.value[0], s.rise[0]), tp_sub(s.value[1], s.rise[1]));
    tp_expr may_peak = tp_and(tp_gt(inner, tp_max(s.value[0], s.value[1])), tp_gt(ceiling, e->best.value));
    tp_expr rounding = magnified_rounding(w, e->signal);
    if (!tp_is_value(rounding, 0))
        may_peak = tp_and(may_peak, tp_not(tp_gt(rounding, tp_scale(BLURRED, tp_abs(e->signal)))));
    e->rounding_slot = tp_is_value(rounding, 0) ? -1 : tp_result(w, out->observe, rounding).slot;
    e->flag_slot = tp_result(w, out->observe, tp_and(watched, may_peak)).slot;
    judge_enclosure(w, e, rounding);

    /* Before a switch the old equations still hold, which counts only if the window was open by then. A state that is
     * being settled means nothing. */
    tp_expr valid = tp_and(tp_and(out->accepted.value, e->holds_end), tp_or(watched, tp_not(out->unsettled.value)));
    tp_expr value = e->course->value[1].value;
    if (e->rounding_slot >= 0) value = tp_sub(value, tp_register_at(w, e->rounding_slot).value);
    tp_update(w, e->best, tp_and(valid, tp_or(tp_gt(value, e->best.value), tp_is_nan(value))), value);

    e->probe_slot = tp_reserve(w->build->compiler, 2);
    tp_assign(out->peaks, e->probe_slot, e->signal);
    tp_assign(out->peaks, e->probe_slot + 1, s.end_slope);
}

void tp_watch_extremes(tp_ode_writer *w) {
    for (int i = 0; i < w->out->n_extremes; i++) watch(w, &w->out->extremes[i]);
}

/* A mask: the step is an instant, and starts at a record that was set in such steps. A signal that only falls off a
 * plateau, as friction over force does at a release, has set none. */
static tp_expr has_soared(tp_ode_writer *w, tp_expr start, tp_expr size) {
    tp_expr zero = tp_like(size, 0), peak = tp_fading_peak(w, size, 1);
    tp_expr is_instant = tp_le(w->out->step.value, tp_scale(INSTANT, w->out->end.value));
    tp_register before = tp_memory(w, zero);
    tp_update(w, before, w->out->accepted.value,
              tp_result(w, w->out->observe, tp_select(is_instant, before.value, peak)).value);
    return tp_and(is_instant, tp_and(tp_gt(peak, tp_scale(1 + POLE_FALL, before.value)), tp_ge(start, peak)));
}

/* Steps shrink towards a divisor's zero, and only a very short one passes it, or starts on it after a switch. There a
 * pole differs from a removable singularity, such as that of sin(x) / x, in that the signal is falling steeply; or,
 * where rounding hides that, in that it was rising steeply when last resolved. */
static tp_expr meets_pole(tp_ode_writer *w, const tp_reduced_signal *r) {
    tp_enclosure f = tp_enclose(w->details->encloser, r->signal);
    tp_expr never = tp_boolean(w->build->graph, false), h = w->out->step.value, zero = tp_like(h, 0);
    if (!f.may_have_pole) return never;
    tp_expr reach = r->only_rising ? f.range.high : tp_max(f.range.high, tp_neg(f.range.low));
    tp_expr size = r->only_rising ? tp_max(f.at[1], zero) : tp_abs(f.at[1]), resolved = is_resolved(w, r->signal);
    tp_expr start = r->only_rising ? f.at[0] : tp_abs(f.at[0]);
    tp_expr is_near = tp_or(tp_gt(reach, tp_like(h, UNBOUNDED)), has_soared(w, start, tp_select(resolved, size, zero)));
    tp_expr rise = tp_mul(h, tp_map_get(w->slope, r->signal));
    tp_expr growth = tp_div(rise, f.at[1]), steep = tp_like(h, POLE_FALL);
    tp_register grew = tp_memory(w, never);
    tp_expr grows = tp_select(tp_and(resolved, w->moving), tp_gt(growth, steep), grew.value);
    tp_update(w, grew, w->out->accepted.value, tp_result(w, w->out->observe, grows).value);
    tp_expr falls = tp_select(resolved, tp_gt(tp_neg(growth), steep), grew.value);
    falls = tp_or(falls, tp_gt(r->only_rising ? tp_min(tp_abs(f.at[1]), reach) : size, tp_like(h, UNBOUNDED)));
    /* Checks wait until switches have settled, and one may cut the pole's branch off by then. */
    tp_register met = tp_memory(w, never);
    tp_expr meets = tp_or(met.value, tp_when(tp_and(tp_and(w->moving, r->holds_step), is_near), falls, never));
    tp_update(w, met, w->out->accepted.value, tp_result(w, w->out->observe, meets).value);
    return meets;
}

void tp_ode_forbid_poles(tp_ode_writer *w, tp_expr value, const char *kind, const char *name) {
    tp_reduced_signal watched = {value, tp_boolean(w->build->graph, true), false, kind, name};
    if (w->details->n_sharp && value->variation == TP_PER_STEP)
        TP_APPEND(w, w->details->reduced, w->details->n_reduced, watched);
}

void tp_check_poles(tp_ode_writer *w) {
    for (const tp_reduced_signal *r = w->details->reduced; r && r < w->details->reduced + w->details->n_reduced; r++) {
        tp_expr broken = meets_pole(w, r);
        if (tp_is_never(broken)) continue;
        int reason = tp_add_reason(w->build, TP_ROW_NON_FINITE,
                                   "%s '%s' passes through a pole, as where a divisor is 0", r->kind, r->name);
        tp_ode_add_check(w, (tp_check){broken, reason});
    }
}
