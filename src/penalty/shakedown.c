/* Cycles of load ratchet a stuck point along, as its spring's stiffness changes. A real patch shakes down instead. So
 * once a point has reloaded, its creep is summed step by step, and when that is too much it gets a stuck core. */
#include "mechanics/lengths.h"
#include "penalty/writer.h"

/* That is this share of its spring's longest stretch, under its greatest load: about what a real patch settles by, and
 * more than a change of load or a little ringing gives. */
static const double MOST_CREEP = 1.0 / 16;
/* It loses its core when a greater load has put it inside that limit by this factor. */
static const double HYSTERESIS = 1.1;
/* Creep counts by half where the depth changes at this share of the depth times the contact's frequency. So it hardly
 * counts in an impact, or in the ringing after one. */
static const double IMPACT_PACE = 0.2;

static tp_expr depth_of(const tp_writer *w, int index) { return tp_neg(w->scene->points[index].touch.gap); }
static tp_register new_memory(const tp_writer *w) { return tp_memory(w->ode, tp_number_in(w->ode, 0)); }

bool tp_latch_shakedown(tp_writer *w, int index) {
    tp_switch *mode = w->shakedowns[index] = tp_ode_add_mode(w->ode);
    if (!mode) return false;
    tp_grip *grip = &w->latches[index].grip;
    int *history = w->memories[index].history_slots, lead = tp_reserve(w->build->compiler, tp_shear_parts(w));
    mode->wake = tp_wake_when_closed(w, index);
    history[TP_SHAKEN_DOWN] = mode->latched.slot;
    grip->is_shaken_down = mode->latched.value;
    grip->core_depth = new_memory(w).value;
    grip->core_lead = tp_vec_zero(w->build->graph);
    for (int k = 0; k < tp_shear_parts(w); k++)
        grip->core_lead.at[k] = tp_register_at(w->ode, history[TP_CORE_LEAD + k] = lead + k).value;
    return true;
}

void tp_add_core_states(tp_writer *w, int index, tp_expr allowed) {
    const tp_switch *mode = w->shakedowns[index];
    tp_expr zero = tp_like(allowed, 0);
    tp_wake wake = mode->wake;
    if (wake.inner.value) wake.innermost = mode->latched;
    for (int k = 0; k < tp_shear_parts(w); k++) {
        tp_expr rate = tp_when(mode->latched.value, w->laws[index].sticking.lead_rate.at[k], zero);
        rate = tp_when_closed(&w->scene->points[index], &w->latches[index], rate, zero);
        tp_ode_add_state(w->ode, &(tp_state_def){.slot = w->memories[index].history_slots[TP_CORE_LEAD + k],
                                                 .initial = zero,
                                                 .rate = rate,
                                                 .allowed = allowed,
                                                 .wake = wake});
    }
}

/* The creep at the trial step's end, by the trapezoidal rule, where `counts` holds. It starts afresh with each slide.
 */
static tp_vec sum_creep(tp_writer *w, int index, tp_expr counts, tp_expr share) {
    const tp_sticking *law = &w->laws[index].sticking;
    tp_expr zero = tp_like(share, 0), half_step = tp_scale(0.5, w->ode->out->step.value);
    tp_vec before = tp_vec_zero(w->build->graph), creep = before;
    tp_register sums[3] = {{0}};
    for (int k = 0; k < tp_shear_parts(w); k++) before.at[k] = (sums[k] = new_memory(w)).value;
    tp_vec rate = tp_vec_fma(share, law->creep_rate, tp_cross(law->turning, before));
    for (int k = 0; k < tp_shear_parts(w); k++) {
        tp_register first_rate = new_memory(w);
        creep.at[k] = tp_fma(half_step, tp_add(first_rate.value, rate.at[k]), before.at[k]);
        w->memories[index].history_slots[TP_CREEP_RATE + k] =
            tp_keep_while_closed(w, index, first_rate, tp_when(counts, rate.at[k], zero), zero);
        int slot = tp_keep_while_closed(w, index, sums[k], tp_when(counts, creep.at[k], zero), zero);
        tp_ode_reset(w->ode, w->slides[index], TP_RISES_OR_FALLS, slot, zero);
        w->memories[index].history_slots[TP_CREEP + k] = slot;
    }
    return creep;
}

/* A mask: at the step's start, the point has been pressed again after a fall of its load. */
static tp_expr has_reloaded(tp_writer *w, int index, tp_expr is_below_peak) {
    tp_register held = new_memory(w);
    tp_expr now = tp_or(held.value, tp_and(is_below_peak, tp_negative(w->scene->points[index].gap_rate)));
    w->memories[index].history_slots[TP_RELOADED] =
        tp_keep_while_closed(w, index, held, now, tp_boolean(w->build->graph, false));
    return held.value;
}

void tp_switch_shakedown(tp_writer *w, int index) {
    const tp_scene_point *point = &w->scene->points[index];
    const tp_grip *grip = &w->latches[index].grip;
    tp_switch *mode = w->shakedowns[index];
    int *history = w->memories[index].history_slots;
    /* One register has the greatest depth before the shakedown, and the core's after it. */
    tp_register held = tp_register_at(w->ode, grip->core_depth->input.index);
    tp_expr depth = depth_of(w, index), peak = tp_max(depth, held.value), has_core = grip->is_shaken_down;
    tp_expr power = tp_offset(w->scene->model.contacts[point->contact].exponent, -1);
    tp_expr softest = tp_select(tp_negative(power), peak, tp_min(depth, held.value));
    history[TP_EXTREME_DEPTH] = tp_keep_while_closed(w, index, held, tp_select(has_core, softest, peak), depth);

    tp_expr is_below_peak = tp_lt(depth, held.value), is_reloaded = has_reloaded(w, index, is_below_peak);
    tp_expr counts = tp_and(is_reloaded, tp_not(grip->slides));
    tp_expr share = tp_inverse(tp_offset(tp_square(tp_scale(1 / IMPACT_PACE, w->laws[index].sticking.pace)), 1));
    share = tp_select(tp_and(is_below_peak, tp_not(has_core)), share, tp_like(share, 0));
    tp_expr bearable = tp_scale(1 / MOST_CREEP, tp_size(sum_creep(w, index, counts, share)));
    tp_expr is_due = tp_select(has_core, tp_lt(depth, tp_scale(HYSTERESIS, bearable)), tp_lt(peak, bearable));
    tp_expr zero = tp_like(depth, 0), never = tp_boolean(w->build->graph, false);
    tp_ode_set_condition(mode, tp_when_closed(point, &w->latches[index], tp_when(counts, is_due, never), never));

    tp_ode_reset(w->ode, mode, TP_RISES_OR_FALLS, history[TP_EXTREME_DEPTH], tp_when_near(point, depth, zero));
    for (int k = 0; k < tp_shear_parts(w); k++)
        tp_ode_reset(w->ode, mode, TP_RISES_OR_FALLS, history[TP_CORE_LEAD + k], zero);
    tp_ode_reset(w->ode, w->slides[index], TP_RISES_OR_FALLS, mode->latched.slot, never);
    tp_ode_reset(w->ode, w->touches[index], TP_RISES_OR_FALLS, mode->latched.slot, never);
}
