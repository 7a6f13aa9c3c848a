/* A point whose friction sticks has its shear for a state, and a switch between sticking and sliding. */
#include "mechanics/lengths.h"
#include "mechanics/resting.h"
#include "penalty/writer.h"

/* The force is continuous with that switch, so finding it late costs the square of the lag. The lag may be this share
 * of that which would cost a whole tolerance. */
static const double LAG_SHARE = 0.1;
/* A sliding point's error counts as if it had at least this share of its contact's indentation. */
static const double LEAST_DEPTH = 1e-4;

static tp_expr when_closed(const tp_writer *w, int index, tp_expr value, tp_expr otherwise) {
    return tp_when_closed(&w->scene->points[index], &w->latches[index], value, otherwise);
}

bool tp_latch_grips(tp_writer *w) {
    w->slides = TP_TAKE(w->build->arena, tp_switch *, w->scene->n_points);
    w->shakedowns = TP_TAKE(w->build->arena, tp_switch *, w->scene->n_points);
    if (!w->slides || !w->shakedowns) return false;
    for (int i = 0; i < w->scene->n_points; i++) {
        if (!tp_sticks(&w->scene->model.contacts[w->scene->points[i].contact])) continue;
        w->slides[i] = tp_ode_add_mode(w->ode);
        if (!w->slides[i]) return false;
        w->slides[i]->wake = tp_wake_when_closed(w, i);
        tp_grip *grip = &w->latches[i].grip;
        *grip = (tp_grip){.slides = w->slides[i]->latched.value, .shear = tp_vec_zero(w->build->graph)};
        int *history = w->memories[i].history_slots, shear = tp_reserve(w->build->compiler, tp_shear_parts(w));
        history[TP_SLIDES] = w->slides[i]->latched.slot;
        for (int k = 0; k < tp_shear_parts(w); k++)
            grip->shear.at[k] = tp_register_at(w->ode, history[TP_SHEAR + k] = shear + k).value;
        if (!tp_latch_shakedown(w, i)) return false;
    }
    return true;
}

static void reset_shear(tp_writer *w, int index, tp_switch *at, tp_edge_kind on, tp_vec value) {
    for (int k = 0; k < tp_shear_parts(w); k++)
        tp_ode_reset(w->ode, at, on, w->memories[index].history_slots[TP_SHEAR + k],
                     tp_when_near(&w->scene->points[index], value.at[k], tp_number_in(w->ode, 0)));
}

/* A point that is deep already, as one that starts in overlap, has had no work done on its spring, unless that was
 * on the way to an equilibrium. */
static void start_at_touch(tp_writer *w, int index) {
    const tp_scene_point *point = &w->scene->points[index];
    tp_switch *touch = w->touches[index];
    tp_expr zero = tp_number_in(w->ode, 0), never = tp_boolean(w->build->graph, false);
    tp_expr damping = tp_damping(&w->scene->model.contacts[point->contact], point, &w->at_touch[index], zero);
    tp_grip grip = tp_grip_at_touch(w->scene, point, tp_damped(point, damping, tp_like(zero, 1)));
    tp_expr is_shallow = tp_le(tp_neg(point->touch.gap), tp_scale(2, touch->depth.value));
    touch->hard_rise = true;
    tp_ode_reset(w->ode, touch, TP_RISES, w->slides[index]->latched.slot,
                 tp_when_near(point, tp_and(is_shallow, grip.slides), never));
    tp_vec deep = tp_vec_zero(w->build->graph);
    if (w->build->rest && !w->crowd && w->scene->state)
        deep = tp_vec_when(tp_eq(w->build->time, zero),
                           tp_vec_scale(tp_neg(point->touch.gap), tp_resting_rho(w->scene, index)), deep);
    reset_shear(w, index, touch, TP_RISES, tp_vec_select(is_shallow, grip.shear, deep));
}

void tp_switch_grips(tp_writer *w) {
    tp_expr one = tp_number_in(w->ode, 1);
    for (int i = 0; i < w->scene->n_points; i++) {
        if (!w->slides[i]) continue;
        const tp_sticking *law = &w->laws[i].sticking;
        tp_expr slides = w->slides[i]->latched.value;
        tp_ode_set_level(w->slides[i], when_closed(w, i, tp_neg(law->excess), tp_select(slides, tp_neg(one), one)));
        /* A point sticks just within its limit, so that at rest no error makes it slide again. */
        tp_expr within = tp_select(slides, tp_sub(one, w->ode->def.tolerance), one);
        reset_shear(w, i, w->slides[i], TP_RISES_OR_FALLS, tp_vec_scale(within, law->turned));
        start_at_touch(w, i);
        tp_switch_shakedown(w, i);
    }
}

/* A point that is barely pressed carries little, so it is held to the indentation of its whole contact, as positions
 * are. */
static tp_expr shear_scale(const tp_writer *w, int index) {
    const tp_scene_point *point = &w->scene->points[index];
    tp_expr own = w->laws[index].sticking.scale, deepest = w->indentations[point->contact];
    tp_expr depth = tp_fma(tp_like(own, LEAST_DEPTH), deepest, tp_max(tp_neg(point->touch.gap), tp_like(own, TP_TINY)));
    return tp_select(w->slides[index]->latched.value, tp_mul(own, tp_max(tp_div(deepest, depth), tp_like(own, 1))),
                     tp_max(own, deepest));
}

void tp_add_grip_states(tp_writer *w) {
    tp_expr zero = tp_number_in(w->ode, 0);
    for (int i = 0; i < w->scene->n_points; i++) {
        if (!w->slides[i]) continue;
        const tp_sticking *law = &w->laws[i].sticking;
        tp_expr allowed =
            when_closed(w, i, tp_allowed_at(w, &w->scene->points[i], shear_scale(w, i)), tp_like(zero, 1));
        for (int k = 0; k < tp_shear_parts(w); k++)
            tp_ode_add_state(w->ode, &(tp_state_def){.slot = w->memories[i].history_slots[TP_SHEAR + k],
                                                     .initial = zero,
                                                     .rate = when_closed(w, i, law->rate.at[k], zero),
                                                     .allowed = allowed,
                                                     .wake = w->slides[i]->wake});
        tp_add_core_states(w, i, allowed);
    }
}

/* The level jumps as the point opens. */
static tp_interval bow_of_level(void *context, int index, const tp_step_course *level) {
    const tp_writer *w = context;
    tp_interval bow = tp_cubic_bow(context, index, level);
    tp_expr zero = tp_like(bow.low, 0), closed = w->latches[index].closed;
    return (tp_interval){tp_select(closed, bow.low, zero), tp_select(closed, bow.high, zero)};
}

/* A slider that runs backwards, until its speed is g, takes g^2 / (2 dg/dt) from the shear. One that is all but
 * at rest takes no more than g h in a step. */
void tp_locate_grips(tp_writer *w) {
    tp_ode_writer *ode = w->ode;
    for (int i = 0; i < w->scene->n_points; i++) {
        tp_switch *slides = w->slides[i];
        if (!slides) continue;
        const tp_sticking *law = &w->laws[i].sticking;
        tp_expr slope = tp_abs(tp_map_get(ode->slope, law->excess));
        tp_expr squared = tp_select(slides->latched.value, tp_mul(tp_abs(w->scene->points[i].touch.gap), slope),
                                    tp_square(law->scale));
        tp_expr lag = tp_scale(LAG_SHARE, tp_sqrt(tp_mul(ode->def.tolerance, squared)));
        tp_expr creep = tp_div(tp_mul(ode->def.tolerance, tp_abs(w->scene->points[i].touch.gap)), ode->out->wish.value);
        /* A shear that is only rounding reaches its limit as the point lifts off, which no step could find. */
        tp_expr rounding = tp_allowed_at(w, &w->scene->points[i], tp_like(lag, 0));
        lag = tp_max(tp_select(slides->latched.value, creep, rounding), lag);
        int mark = tp_mark(ode);
        slides->depth = tp_result(ode, ode->out->observe, when_closed(w, i, lag, tp_like(lag, 0)));
        slides->timed = w->reads_slip;
        tp_ode_bound_by(ode, slides->level, bow_of_level, w, i);
        tp_sleep_with(ode, &slides->wake, mark);
    }
}
