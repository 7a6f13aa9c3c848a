/* Cycles of load ratchet a stuck point along, as its spring's stiffness changes. A real patch shakes down instead. So
 * once a point has reloaded, its creep is summed step by step, and when that is too much it keeps its stiffness. */
#include "mechanics/lengths.h"
#include "penalty/writer.h"

/* That is this share of its spring's longest stretch, under its greatest load: about what a real patch settles by, and
 * more than a change of load or a little ringing gives. */
static const double MOST_CREEP = 1.0 / 16;
/* It follows the depth again when a greater load has put it inside that limit by this factor. */
static const double HYSTERESIS = 1.1;
/* Creep counts by half where the depth changes at this share of the depth times the contact's frequency. So it hardly
 * counts in an impact, or in the ringing after one. */
static const double IMPACT_PACE = 0.2;

static tp_expr depth_of(const tp_writer *w, int index) { return tp_neg(w->scene->points[index].touch.gap); }
static tp_register new_memory(const tp_writer *w) { return tp_memory(w->ode, tp_number_in(w->ode, 0)); }

bool tp_latch_shakedown(tp_writer *w, int index) {
    tp_switch *mode = w->shakedowns[index] = tp_ode_add_mode(w->ode);
    if (!mode) return false;
    tp_register kept_depth = tp_memory(w->ode, tp_number_in(w->ode, 1));
    mode->wake = tp_wake_when_closed(w, index);
    w->memories[index].history_slots[TP_SHAKEN_DOWN] = mode->latched.slot;
    w->memories[index].history_slots[TP_KEPT_DEPTH] = kept_depth.slot;
    w->latches[index].grip.is_shaken_down = mode->latched.value;
    w->latches[index].grip.kept_depth = kept_depth.value;
    return true;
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
        tp_map_set(w->ode->slope, creep.at[k], rate.at[k]);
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
    tp_register deepest = new_memory(w);
    tp_expr depth = depth_of(w, index), peak = tp_max(depth, deepest.value), is_kept = grip->is_shaken_down;
    history[TP_DEEPEST] = tp_keep_while_closed(w, index, deepest, peak, depth);

    tp_expr is_below_peak = tp_lt(depth, deepest.value), counts = has_reloaded(w, index, is_below_peak);
    tp_expr share = tp_inverse(tp_offset(tp_square(tp_scale(1 / IMPACT_PACE, w->laws[index].sticking.pace)), 1));
    share = tp_select(tp_and(is_below_peak, tp_not(tp_or(is_kept, grip->slides))), share, tp_like(share, 0));
    tp_expr bearable = tp_scale(1 / MOST_CREEP, tp_positive_norm(sum_creep(w, index, counts, share)));

    /* A spring that stiffens under a fixed force loses energy, so the point never leaves for a lesser depth. */
    tp_expr beyond = tp_sub(depth, tp_max(tp_scale(HYSTERESIS, bearable), grip->kept_depth));
    tp_expr idle = tp_select(is_kept, tp_like(depth, -1), tp_like(depth, 1));
    tp_expr level = tp_when(counts, tp_select(is_kept, beyond, tp_sub(peak, bearable)), idle);
    tp_ode_set_level(mode, tp_when_closed(point, &w->latches[index], level, idle));
    tp_expr kept_depth = tp_max(depth, w->touches[index]->depth.value);
    tp_ode_reset(w->ode, mode, TP_RISES_OR_FALLS, history[TP_KEPT_DEPTH],
                 tp_when_near(point, kept_depth, tp_like(depth, 1)));
    tp_ode_reset(w->ode, w->touches[index], TP_RISES, mode->latched.slot, tp_boolean(w->build->graph, false));
}

/* A crossing that no step's end shows comes again in the next cycle, or does not matter. */
static tp_interval no_bow(void *context, int index, const tp_step_course *level) {
    (void)context;
    (void)index;
    return tp_just(tp_like(level->value[0], 0));
}

/* The force is continuous with the switch, so finding it late costs the square of the lag. */
void tp_locate_shakedown(tp_writer *w, int index) {
    tp_switch *mode = w->shakedowns[index];
    tp_expr lag = tp_mul(tp_sqrt(w->ode->def.tolerance), tp_abs(depth_of(w, index)));
    lag = tp_when_closed(&w->scene->points[index], &w->latches[index], lag, tp_like(lag, 0));
    mode->depth = tp_result(w->ode, w->ode->out->observe, lag);
    tp_ode_bound_by(w->ode, mode->level, no_bow, NULL, index);
}
