/* When sliding starts and ends, and what keeps the state on the level.
 *
 * Each step ends with the level just off 0 on the latched side, so that no kink on the same level turns. The last ends
 * on the side to which it leaves, so that no output sees the other. */
#include "ode/sliding.h"

#include <float.h>

/* How far off 0 a level is held, in tolerances of its size; and at least what its jump adds in this share of an
 * instant.
 */
static const double OFFSET = 0.1, OF_INSTANT = 1e-6;
/* That of sign(v) is less, since it makes a body creep. */
static const double STICKING_OFFSET = 1e-4;
static const double ROUNDING = 64 * DBL_EPSILON;
/* The mix ends this near to a pure side. It ends too if this much of it is still missing. */
static const double LEAST_SHARE = 1e-9, MOST_MISSING = 1e-6;
/* Its end is located to the rounding of the mix, and at least to this. */
static const double MOST_NOISE = 1e-5;
/* In judging a swing, the weaker side counts as at least this share of the jump. */
static const double WEAKEST_SIDE = 1e-3;

/* No time to speak of [s]. */
static tp_expr instant_of(const tp_ode_writer *w) { return tp_mul(w->def.tolerance, w->out->wish.value); }

/* What the jump does to the level in this time, roughly. */
static tp_expr steered_in(const tp_slide_equation *e, tp_expr steer, tp_expr time) {
    return tp_mul(tp_abs(steer), e->order == 1 ? time : tp_square(time));
}

/* So many tolerances of the level's size, or its rounding. */
static tp_expr tolerances_of(const tp_ode_writer *w, const tp_slide_equation *e, double many) {
    tp_expr terms = e->order == 1 ? e->size : e->on->size;
    return tp_fma(tp_scale(many, w->def.tolerance), e->size, tp_scale(many < 1 ? ROUNDING / 4 : ROUNDING, terms));
}

static tp_expr is_in_reach(const tp_ode_writer *w, const tp_slide_equation *e, tp_expr steer) {
    tp_expr reach = tp_add(tolerances_of(w, e, TP_SLIDING_BAND), steered_in(e, steer, instant_of(w)));
    if (e->order == 2) reach = tp_fma(tp_like(reach, ROUNDING), steered_in(e, steer, w->out->step.value), reach);
    return tp_le(tp_abs(e->on->level), reach);
}

/* A mask, of second order: the level has no rate to speak of. */
static tp_expr is_still(const tp_ode_writer *w, const tp_slide_equation *e, tp_expr steer) {
    return tp_le(tp_abs(e->derivative[1]), tp_mul(instant_of(w), tp_abs(steer)));
}

/* Likewise: against `pull`, its next swing would be within the tolerance. */
static tp_expr has_died_down(const tp_ode_writer *w, const tp_slide_equation *e, tp_expr pull) {
    tp_expr swing = tp_le(tp_square(e->derivative[1]), tp_mul(tp_scale(2, tp_abs(pull)), tolerances_of(w, e, 1)));
    return tp_or(swing, is_still(w, e, pull));
}

/* It is negative while beta is a mix. */
static tp_expr past_pure(tp_expr beta) { return tp_fma(beta, tp_offset(beta, -1), tp_like(beta, LEAST_SHARE)); }

/* A mask, while it slides: the state is on the level, and the mix, whatever its size, keeps it there. */
static tp_expr is_held(const tp_ode_writer *w, const tp_slide_equation *e) {
    tp_expr steer = e->steer.value,
            is_met = tp_le(tp_abs(tp_last_derivative(e)), tp_scale(MOST_MISSING, tp_abs(steer)));
    tp_expr holds = tp_and(is_met, is_in_reach(w, e, steer));
    if (e->order == 1) return holds;
    tp_expr share = tp_max(tp_neg(past_pure(e->slide->beta)), tp_like(steer, WEAKEST_SIDE));
    return tp_and(holds, has_died_down(w, e, tp_mul(share, steer)));
}

/* A mask, for the instant before its switch turns. Where other forces would answer to the mix, only a trial can tell.
 */
static tp_expr may_start(const tp_slide_equations *s, const tp_slide_equation *e) {
    tp_ode_writer *w = s->w;
    tp_map *started = tp_substitution(w->build->graph, NULL, NULL);
    tp_map_set(started, tp_is_sliding(e), tp_boolean(w->build->graph, true));
    tp_map_set(started, e->slide->mix.value, tp_number_in(w, 0));
    tp_expr steer = tp_map_get(started, tp_map_get(e->by_mix, tp_last_derivative(e)));
    tp_expr beta = tp_sub(e->on->on_b, tp_div(tp_last_derivative(e), steer));
    tp_expr starts = tp_and(tp_gt(tp_mul(e->on->sense, steer), tp_like(beta, 0)), tp_negative(past_pure(beta)));
    starts = tp_and(starts, is_in_reach(w, e, steer));
    if (w->responds) starts = tp_or(starts, w->responds);
    for (const tp_slide_equation *other = s->of; other < s->of + s->count; other++)
        if (other != e && !tp_is_value(tp_map_get(other->by_mix, tp_last_derivative(e)), 0))
            starts = tp_or(starts, tp_is_sliding(other));
    if (e->order == 2)
        starts = tp_when(has_died_down(w, e, tp_last_derivative(e)), starts, tp_boolean(w->build->graph, false));
    return e->on->is_equality ? tp_and(starts, tp_truth(e->on->on_b)) : starts;
}

/* A row that starts on the level tries to slide from there. */
static void start_on_level(tp_ode_writer *w, const tp_slide_equation *e, tp_switch *mode) {
    if (!w->details->initial || e->on->is_equality) return;
    tp_expr is_on = tp_le(tp_abs(e->on->level), tp_scale(ROUNDING, e->on->size));
    is_on = tp_map_get(w->details->initial, tp_map_get(w->unfrozen, is_on));
    if (is_on->variation == TP_PER_STEP) return;
    tp_assign(tp_setup_program(w->build->compiler), mode->latched.slot, is_on);
    mode->is_started = true;
}

/* A stiff contact magnifies the rounding of the positions, and steps that aimed closer than this would not move them.
 */
static tp_expr noise_of_mix(const tp_ode_writer *w, const tp_slide_equation *e) {
    tp_expr terms = tp_magnitude(w->details->sliding->boundaries->sizes, tp_last_derivative(e));
    return tp_min(tp_div(tp_scale(ROUNDING, terms), tp_abs(e->steer.value)), tp_like(terms, MOST_NOISE));
}

static void add_mode(const tp_slide_equations *s, const tp_slide_equation *e) {
    tp_ode_writer *w = s->w;
    tp_switch *mode = tp_ode_add_mode(w);
    if (!mode) return;
    mode->latched = mode->wake.outer = e->slide->slides;
    mode->drives = mode->is_slide = true;
    tp_expr one = tp_number_in(w, 1);
    tp_expr level = tp_select(is_held(w, e), past_pure(e->slide->beta), one);
    if (e->is_blocked) level = tp_select(tp_and(e->is_blocked, is_in_reach(w, e, tp_like(one, 0))), tp_neg(one), level);
    tp_ode_set_level(mode, tp_when(tp_is_sliding(e), level, one));
    tp_ode_bound_by(w, mode->level, tp_cubic_bow, NULL, 0);
    mode->depth = tp_result(w, w->out->observe, tp_when(tp_is_sliding(e), noise_of_mix(w, e), one));
    start_on_level(w, e, mode);
    if (e->has_left.value) tp_ode_reset(w, mode, TP_FALLS, e->has_left.slot, tp_boolean(w->build->graph, true));
    w->details->slides = w->details->slides ? tp_or(w->details->slides, tp_is_sliding(e)) : tp_is_sliding(e);
}

static tp_expr offset_of(const tp_ode_writer *w, const tp_slide_equation *e) {
    return tolerances_of(w, e, e->slide->is_signed ? STICKING_OFFSET : OFFSET);
}

/* A mask: its switches stay as they are. A client may stop a slip that has only just begun, which is no way back. */
static tp_expr holds_switches(const tp_ode_writer *w, const tp_slide_equation *e) {
    if (!e->has_left.value) return tp_is_sliding(e);
    tp_expr is_stopped = tp_and(tp_not(w->moving), tp_le(tp_abs(e->on->level), tp_scale(0.5, offset_of(w, e))));
    return tp_or(tp_is_sliding(e), tp_when(e->has_left.value, is_stopped, e->has_left.value));
}

/* Has a switch start the first slide that is on its level, and stay as it is while that lasts. */
static void tie_switch(const tp_slide_equations *s, tp_switch *of, const tp_expr *starts) {
    tp_ode_writer *w = s->w;
    const tp_boundaries *all = w->details->sliding->boundaries;
    const tp_boundary *own = NULL;
    for (int k = 0; k < all->count; k++)
        if (all->of[k].client == of) own = &all->of[k];
    tp_expr never = tp_boolean(w->build->graph, false), held = never, is_taken = never;
    for (int k = 0; k < s->count; k++) {
        const tp_slide_equation *e = &s->of[k];
        tp_expr is_same = tp_are_one_level(e->on->level, of->level) ? tp_not(never)
                          : own                                     ? tp_is_twin(all, e->on, own)
                                                                    : never;
        if (tp_is_never(is_same)) continue;
        held = tp_or(held, tp_when(holds_switches(w, e), is_same, never));
        if (own && of->drives)
            tp_ode_reset(w, of, TP_RISES_OR_FALLS, e->slide->slides.slot,
                         tp_or(tp_is_sliding(e), tp_and(tp_and(is_same, tp_not(is_taken)), starts[k])));
        is_taken = tp_or(is_taken, is_same);
    }
    if (held != never)
        of->held = tp_is_slot(held) ? tp_register_at(w, held->input.index) : tp_result(w, w->out->observe, held);
}

/* Where the level is to be put. */
static tp_expr aim_of(const tp_slide_equations *s, const tp_slide_equation *e) {
    const tp_ode_writer *w = s->w;
    tp_expr beta = e->slide->beta;
    tp_expr leaves = tp_and(tp_register_at(w, s->out->leaves_slot).value, tp_not(tp_negative(past_pure(beta))));
    tp_expr on_b = tp_gt(tp_select(leaves, beta, e->on->on_b), tp_like(beta, 0.5));
    tp_expr least = steered_in(e, e->steer.value, tp_scale(OF_INSTANT, instant_of(w)));
    return tp_mul(tp_select(on_b, tp_neg(e->on->sense), e->on->sense), tp_add(offset_of(w, e), least));
}

/* What so much of each jump adds to a state's rate. */
static tp_expr moved_by(const tp_slide_equations *s, const tp_expr *amounts, int state) {
    tp_expr sum = tp_number_in(s->w, 0);
    for (int k = 0; k < s->count; k++)
        if (s->of[k].moves[state])
            sum = tp_when(tp_is_sliding(&s->of[k]), tp_fma(amounts[k], s->of[k].moves[state], sum), sum);
    return sum;
}

/* The jumps act for the `times` that put the levels, or the rates of those of second order, in their places. Such a
 * level itself is moved by the velocities that a second set of `waits` would give. A swing that only grazes it goes on.
 */
static void write_hold(const tp_slide_equations *s, tp_expr *times, tp_expr *waits) {
    tp_ode_writer *w = s->w;
    tp_expr zero = tp_number_in(w, 0), acts = tp_register_at(w, s->out->acts_slot).value, levels = zero;
    for (int k = 0; k < s->count; k++) {
        const tp_slide_equation *e = &s->of[k];
        tp_expr holds = is_held(w, e), miss = tp_sub(e->on->level, aim_of(s, e));
        if (e->order == 2) {
            tp_expr lasts = tp_or(w->moving, tp_negative(past_pure(e->slide->beta)));
            holds = tp_and(holds, tp_or(lasts, is_still(w, e, e->steer.value)));
            levels = tp_apply(TP_OP_ADD, levels, e->on->level, NULL);
        }
        times[k] = tp_select(holds, e->order == 1 ? miss : e->derivative[1], zero);
        waits[k] = e->order == 1 ? zero : tp_select(holds, miss, zero);
    }
    tp_cancel_by_mixes(s, times);
    tp_cancel_by_mixes(s, waits);
    tp_map *sped = tp_derivative(w->build->graph);
    const bool *in_levels = tp_slots_read(w, &levels, 1);
    for (int i = 0; i < w->n_states; i++) tp_map_set(sped, w->variables[i].now.value, moved_by(s, waits, i));
    for (int i = 0; in_levels && i < w->n_states; i++) {
        const tp_variable *v = &w->variables[i];
        tp_expr shift = moved_by(s, times, i);
        if (in_levels[v->now.slot]) shift = tp_add(shift, tp_map_get(sped, v->rate));
        if (tp_is_value(shift, 0)) continue;
        tp_expr moves = tp_and(acts, tp_and(tp_is_finite(shift), tp_truth(shift)));
        tp_assign(s->out->hold, v->now.slot, tp_select(moves, tp_add(v->now.value, shift), v->now.value));
    }
}

void tp_write_sliding(tp_ode_writer *w) {
    const tp_sliding *all = w->details->sliding;
    if (!all || !all->count || tp_build_status(w->build, NULL) != TP_OK) return;
    tp_mix_integrands(w);
    tp_slide_equations s = {w, .out = &w->out->mixing};
    if (!tp_write_mix_equations(&s)) return;
    tp_expr *room = TP_TAKE(w->build->arena, tp_expr, 2 * s.count);
    if (!room) return;
    write_hold(&s, room, room + s.count);
    for (int k = 0; k < s.count; k++) room[k] = may_start(&s, &s.of[k]);
    for (int k = 0; k < w->out->n_switches; k++) {
        tp_switch *of = w->out->switches[k];
        if (of->level && !of->is_mode && of->kind != TP_STAIR && !of->fades) tie_switch(&s, of, room);
    }
    for (int k = 0; k < s.count; k++) add_mode(&s, &s.of[k]);
}
