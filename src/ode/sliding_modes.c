/* The equations of sliding, and when it starts and ends. The mix holds the first derivative of the level that jumps at
 * 0. That is its rate, or for a relay on a position its acceleration, once the swings have died down.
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
/* A slide that the earlier ones leave less than this share of its effect repeats them, and ends. */
static const double LEAST_PIVOT = 1e-9;
/* A gauged mix is corrected until it changes by less than this. */
static const double SETTLED_MIX = 1e-11;
/* In judging a swing, the weaker side counts as at least this share of the jump. */
static const double WEAKEST_SIDE = 1e-3;

/* Of a slide whose level the mix can steer. */
typedef struct equation {
    tp_slide *slide;
    const tp_boundary *on;
    tp_map *by_mix;
    int order;
    tp_expr derivative[3]; /* of the level, from order 0 */
    tp_expr size;          /* of the level, for `observe` */
    tp_register steer;     /* what the whole jump adds to the last derivative; NaN if that is of no use */
    tp_expr *moves;        /* and what it adds to each state's rate */
    /* NULL, or a mask: friction holds the level whatever the mix; and the change of the mix that is then due. */
    tp_expr is_blocked, relief;
    tp_register has_left; /* without a value, or a mask: it has ended, and no time has passed since */
} equation;

typedef struct equations {
    tp_ode_writer *w;
    tp_mixing *out;
    int count;
    equation *of;
    /* The LU factors of the last derivatives' slopes by the mixes, with the pivots inverted. */
    tp_expr *factors;
} equations;

static tp_expr slides(const equation *e) { return e->slide->slides.value; }

static bool reads_refreshed(tp_ode_writer *w, tp_expr value) {
    const bool *read = w->responds ? tp_slots_read(w, &value, 1) : NULL;
    for (int i = 0; read && i < w->n_refreshed; i++)
        if (read[w->refreshed[i][0]->input.index]) return true;
    return false;
}

static bool feels(const equations *s, const equation *e, tp_expr value) {
    return !tp_is_value(tp_map_get(e->by_mix, value), 0) || (e->slide->moves_bodies && reads_refreshed(s->w, value));
}

static void add_equation(equations *s, tp_slide *slide, tp_map *along_motion) {
    tp_ode_writer *w = s->w;
    equation e = {slide, tp_boundary_of(w->details->sliding, slide), .by_mix = tp_derivative(w->build->graph)};
    tp_map_set(e.by_mix, slide->mix.value, tp_number_in(w, 1));
    e.derivative[0] = e.on->level;
    for (e.order = 1; e.order <= 2; e.order++) {
        e.derivative[e.order] = tp_map_get(along_motion, e.derivative[e.order - 1]);
        if (!feels(s, &e, e.derivative[e.order])) continue;
        e.size = tp_fading_peak(w, e.order == 1 ? e.on->size : tp_abs(e.on->level), 1);
        e.steer = tp_new_register(w);
        if (w->responds) e.has_left = tp_memory(w, tp_boolean(w->build->graph, false));
        if (w->responds) tp_update(w, e.has_left, tp_and(tp_settled(w), w->moving), tp_boolean(w->build->graph, false));
        e.moves = TP_TAKE(w->build->arena, tp_expr, w->n_states);
        if (e.moves) TP_APPEND(w, s->of, s->count, e);
        return;
    }
}

static tp_expr last_derivative(const equation *e) { return e->derivative[e->order]; }

/* Of a state that is projected. */
static bool is_moved(const equations *s, const equation *e, const tp_variable *v) {
    return !tp_awake(&v->wake) && feels(s, e, v->rate);
}

/* Sets the slopes and the moves; and gives what the mix must cancel. */
static void differentiate(equations *s, tp_expr *residuals) {
    tp_ode_writer *w = s->w;
    tp_map *unmixed = tp_substitution(w->build->graph, NULL, NULL);
    for (int k = 0; k < s->count; k++) tp_map_set(unmixed, s->of[k].slide->mix.value, tp_number_in(w, 0));
    for (int j = 0; j < s->count; j++) {
        const equation *e = &s->of[j];
        residuals[j] = tp_map_get(unmixed, last_derivative(e));
        for (int k = 0; k < s->count; k++)
            s->factors[k * s->count + j] = tp_map_get(unmixed, tp_map_get(e->by_mix, last_derivative(&s->of[k])));
        for (int i = 0; i < w->n_states; i++)
            if (is_moved(s, e, &w->variables[i])) e->moves[i] = tp_map_get(e->by_mix, w->variables[i].rate);
    }
}

/* Has `gauge` give a value. */
static int add_gauged(const equations *s, tp_expr value) {
    tp_assign(s->out->gauge, s->out->gauged_slot + s->out->n_gauged, value);
    return s->out->n_gauged++;
}

static tp_expr gauged_value(const equations *s, int index) {
    return tp_register_at(s->w, s->out->gauged_slot + index).value;
}

static tp_expr gauged_slope(const equations *s, int index, int by) {
    return tp_select(slides(&s->of[by]), gauged_value(s, (1 + by) * s->out->stride + index), tp_number_in(s->w, 0));
}

/* Where friction that sticks holds the level already, the motion does not tell how the two share the load. The mix then
 * takes all that it can, so that nothing slips before both are at their limits. */
static void relieve_friction(const equations *s, int k, int first_friction) {
    tp_ode_writer *w = s->w;
    equation *e = &s->of[k];
    tp_expr zero = tp_number_in(w, 0), gradient = zero, curvature = zero, beta = e->slide->beta;
    for (int i = first_friction; i < s->out->n_gauged; i++) {
        gradient = tp_fma(gauged_slope(s, i, k), gauged_value(s, i), gradient);
        curvature = tp_fma(gauged_slope(s, i, k), gauged_slope(s, i, k), curvature);
    }
    tp_expr unhindered = tp_abs(tp_map_get(e->by_mix, last_derivative(e)));
    tp_expr is_blocked = tp_le(tp_abs(gauged_slope(s, k, k)), tp_scale(LEAST_PIVOT, unhindered));
    tp_expr best = tp_min(tp_max(tp_sub(beta, tp_div(gradient, curvature)), zero), tp_like(zero, 1));
    e->relief = tp_select(tp_and(is_blocked, tp_gt(curvature, zero)), tp_sub(best, beta), zero);
    e->is_blocked = tp_result(w, s->out->solve, is_blocked).value;
    s->factors[k * s->count + k] = tp_select(is_blocked, zero, s->factors[k * s->count + k]);
}

/* The same as `differentiate` from differences, since the client's forces answer to the mix. */
static void gauge(equations *s, tp_expr *residuals) {
    tp_ode_writer *w = s->w;
    tp_mixing *out = s->out;
    out->gauge = tp_program_begin(w->build->compiler);
    out->stride = s->count + w->n_states + w->n_frictions;
    out->gauged_slot = tp_reserve(w->build->compiler, (1 + s->count) * out->stride);
    for (int k = 0; k < s->count; k++) {
        residuals[k] = gauged_value(s, add_gauged(s, last_derivative(&s->of[k])));
        for (int j = 0; j < s->count; j++) s->factors[k * s->count + j] = gauged_slope(s, k, j);
    }
    for (int i = 0; i < w->n_states; i++)
        for (int j = 0, index = -1; j < s->count; j++) {
            if (!is_moved(s, &s->of[j], &w->variables[i])) continue;
            if (index < 0) index = add_gauged(s, w->variables[i].rate);
            s->of[j].moves[i] = gauged_slope(s, index, j);
        }
    int first_friction = out->n_gauged;
    for (int i = 0; i < w->n_frictions; i++) add_gauged(s, w->frictions[i]);
    for (int k = 0; k < s->count; k++) relieve_friction(s, k, first_friction);
}

/* Without pivoting. A slide that is off, repels or repeats the earlier ones gets an inverse pivot of 0. */
static void factor(const equations *s) {
    int n = s->count;
    tp_expr *a = s->factors, zero = tp_number_in(s->w, 0);
    for (int i = 0; i < n * n; i++) {
        const equation *row = &s->of[i / n];
        bool is_none = tp_is_value(a[i], 0) || tp_are_apart(row->on->level, s->of[i % n].on->level);
        a[i] = is_none ? zero : tp_when(slides(row), a[i], zero);
    }
    tp_expr *own = TP_TAKE(s->w->build->arena, tp_expr, n);
    for (int k = 0; own && k < n; k++) own[k] = a[k * n + k];
    for (int k = 0; own && k < n; k++) {
        tp_expr sense = s->of[k].on->sense, whole = tp_mul(sense, own[k]);
        tp_expr serves = tp_and(tp_gt(whole, zero), tp_gt(tp_mul(sense, a[k * n + k]), tp_scale(LEAST_PIVOT, whole)));
        tp_assign(s->out->solve, s->of[k].steer.slot, tp_select(serves, own[k], tp_like(zero, __builtin_nan(""))));
        a[k * n + k] = tp_select(serves, tp_inverse(a[k * n + k]), zero);
        for (int i = k + 1; i < n; i++) {
            if (tp_is_value(a[i * n + k], 0)) continue;
            a[i * n + k] = tp_mul(a[i * n + k], a[k * n + k]);
            for (int j = k + 1; j < n; j++) a[i * n + j] = tp_fms(a[i * n + k], a[k * n + j], a[i * n + j]);
        }
    }
}

/* From what each last derivative has too much, to the changes of the mixes that cancel it. */
static void cancel(const equations *s, tp_expr *x) {
    int n = s->count;
    for (int i = 0; i < n; i++) {
        if (!tp_is_value(x[i], 0)) x[i] = tp_when(slides(&s->of[i]), tp_neg(x[i]), tp_like(x[i], 0));
        for (int j = 0; j < i; j++) x[i] = tp_fms(s->factors[i * n + j], x[j], x[i]);
    }
    for (int i = n - 1; i >= 0; i--) {
        for (int j = i + 1; j < n; j++) x[i] = tp_fms(s->factors[i * n + j], x[j], x[i]);
        x[i] = tp_mul(x[i], s->factors[i * n + i]);
    }
}

static void write_solve(const equations *s, tp_expr *changes) {
    tp_ode_writer *w = s->w;
    tp_expr zero = tp_number_in(w, 0), acts = tp_register_at(w, s->out->acts_slot).value, most = zero;
    factor(s);
    cancel(s, changes);
    for (int k = 0; k < s->count; k++) {
        tp_slide *f = s->of[k].slide;
        tp_expr change =
            tp_when(f->slides.value, s->of[k].relief ? tp_add(changes[k], s->of[k].relief) : changes[k], zero);
        if (w->responds) f->mix_slope = tp_register_at(w, s->out->slides[k].slope).value;
        if (!w->responds) TP_APPEND(w, w->details->mixes, w->details->n_mixes, f->solved_mix = change);
        tp_assign(s->out->solve, f->mix.slot,
                  w->responds ? tp_select(acts, tp_add(f->mix.value, change), f->mix.value) : change);
        most = tp_max(tp_abs(change), most);
    }
    if (w->responds) tp_assign(s->out->solve, s->out->acts_slot, tp_and(acts, tp_gt(most, tp_like(most, SETTLED_MIX))));
}

/* No time to speak of [s]. */
static tp_expr instant_of(const tp_ode_writer *w) { return tp_mul(w->def.tolerance, w->out->wish.value); }

/* What the jump does to the level in this time, roughly. */
static tp_expr steered_in(const equation *e, tp_expr steer, tp_expr time) {
    return tp_mul(tp_abs(steer), e->order == 1 ? time : tp_square(time));
}

/* So many tolerances of the level's size, or its rounding. */
static tp_expr tolerances_of(const tp_ode_writer *w, const equation *e, double many) {
    tp_expr terms = e->order == 1 ? e->size : e->on->size;
    return tp_fma(tp_scale(many, w->def.tolerance), e->size, tp_scale(many < 1 ? ROUNDING / 4 : ROUNDING, terms));
}

static tp_expr is_in_reach(const tp_ode_writer *w, const equation *e, tp_expr steer) {
    tp_expr reach = tp_add(tolerances_of(w, e, TP_SLIDING_BAND), steered_in(e, steer, instant_of(w)));
    if (e->order == 2) reach = tp_fma(tp_like(reach, ROUNDING), steered_in(e, steer, w->out->step.value), reach);
    return tp_le(tp_abs(e->on->level), reach);
}

/* A mask, of second order: the level has no rate to speak of. */
static tp_expr is_still(const tp_ode_writer *w, const equation *e, tp_expr steer) {
    return tp_le(tp_abs(e->derivative[1]), tp_mul(instant_of(w), tp_abs(steer)));
}

/* Likewise: against `pull`, its next swing would be within the tolerance. */
static tp_expr has_died_down(const tp_ode_writer *w, const equation *e, tp_expr pull) {
    tp_expr swing = tp_le(tp_square(e->derivative[1]), tp_mul(tp_scale(2, tp_abs(pull)), tolerances_of(w, e, 1)));
    return tp_or(swing, is_still(w, e, pull));
}

/* It is negative while beta is a mix. */
static tp_expr past_pure(tp_expr beta) { return tp_fma(beta, tp_offset(beta, -1), tp_like(beta, LEAST_SHARE)); }

/* A mask, while it slides: the state is on the level, and the mix, whatever its size, keeps it there. */
static tp_expr is_held(const tp_ode_writer *w, const equation *e) {
    tp_expr steer = e->steer.value, is_met = tp_le(tp_abs(last_derivative(e)), tp_scale(MOST_MISSING, tp_abs(steer)));
    tp_expr holds = tp_and(is_met, is_in_reach(w, e, steer));
    if (e->order == 1) return holds;
    tp_expr share = tp_max(tp_neg(past_pure(e->slide->beta)), tp_like(steer, WEAKEST_SIDE));
    return tp_and(holds, has_died_down(w, e, tp_mul(share, steer)));
}

/* A mask, for the instant before its switch turns. Where other forces would answer to the mix, only a trial can tell.
 */
static tp_expr may_start(const equations *s, const equation *e) {
    tp_ode_writer *w = s->w;
    tp_map *started = tp_substitution(w->build->graph, NULL, NULL);
    tp_map_set(started, slides(e), tp_boolean(w->build->graph, true));
    tp_map_set(started, e->slide->mix.value, tp_number_in(w, 0));
    tp_expr steer = tp_map_get(started, tp_map_get(e->by_mix, last_derivative(e)));
    tp_expr beta = tp_sub(e->on->on_b, tp_div(last_derivative(e), steer));
    tp_expr starts = tp_and(tp_gt(tp_mul(e->on->sense, steer), tp_like(beta, 0)), tp_negative(past_pure(beta)));
    starts = tp_and(starts, is_in_reach(w, e, steer));
    if (w->responds) starts = tp_or(starts, w->responds);
    for (const equation *other = s->of; other < s->of + s->count; other++)
        if (other != e && !tp_is_value(tp_map_get(other->by_mix, last_derivative(e)), 0))
            starts = tp_or(starts, slides(other));
    if (e->order == 2)
        starts = tp_when(has_died_down(w, e, last_derivative(e)), starts, tp_boolean(w->build->graph, false));
    return e->on->is_equality ? tp_and(starts, tp_truth(e->on->on_b)) : starts;
}

/* A row that starts on the level tries to slide from there. */
static void start_on_level(tp_ode_writer *w, const equation *e, tp_switch *mode) {
    if (!w->details->initial || e->on->is_equality) return;
    tp_expr is_on = tp_le(tp_abs(e->on->level), tp_scale(ROUNDING, e->on->size));
    is_on = tp_map_get(w->details->initial, tp_map_get(w->unfrozen, is_on));
    if (is_on->variation == TP_PER_STEP) return;
    tp_assign(tp_setup_program(w->build->compiler), mode->latched.slot, is_on);
    mode->is_started = true;
}

static void add_mode(const equations *s, const equation *e) {
    tp_ode_writer *w = s->w;
    tp_switch *mode = tp_ode_add_mode(w);
    if (!mode) return;
    mode->latched = mode->wake.outer = e->slide->slides;
    mode->drives = mode->is_slide = true;
    tp_expr one = tp_number_in(w, 1);
    tp_expr level = tp_select(is_held(w, e), past_pure(e->slide->beta), one);
    if (e->is_blocked) level = tp_select(tp_and(e->is_blocked, is_in_reach(w, e, tp_like(one, 0))), tp_neg(one), level);
    tp_ode_set_level(mode, tp_when(slides(e), level, one));
    tp_ode_bound_by(w, mode->level, tp_cubic_bow, NULL, 0);
    start_on_level(w, e, mode);
    if (e->has_left.value) tp_ode_reset(w, mode, TP_FALLS, e->has_left.slot, tp_boolean(w->build->graph, true));
    w->details->slides = w->details->slides ? tp_or(w->details->slides, slides(e)) : slides(e);
}

static tp_expr offset_of(const tp_ode_writer *w, const equation *e) {
    return tolerances_of(w, e, e->slide->is_signed ? STICKING_OFFSET : OFFSET);
}

/* A mask: its switches stay as they are. A client may stop a slip that has only just begun, which is no way back. */
static tp_expr holds_switches(const tp_ode_writer *w, const equation *e) {
    if (!e->has_left.value) return slides(e);
    tp_expr is_stopped = tp_and(tp_not(w->moving), tp_le(tp_abs(e->on->level), tp_scale(0.5, offset_of(w, e))));
    return tp_or(slides(e), tp_when(e->has_left.value, is_stopped, e->has_left.value));
}

/* Has a switch start the first slide that is on its level, and stay as it is while that lasts. */
static void tie_switch(const equations *s, tp_switch *of, const tp_expr *starts) {
    tp_ode_writer *w = s->w;
    const tp_boundaries *all = w->details->sliding->boundaries;
    const tp_boundary *own = NULL;
    for (int k = 0; k < all->count; k++)
        if (all->of[k].client == of) own = &all->of[k];
    tp_expr never = tp_boolean(w->build->graph, false), held = never, is_taken = never;
    for (int k = 0; k < s->count; k++) {
        const equation *e = &s->of[k];
        tp_expr is_same = tp_are_one_level(e->on->level, of->level) ? tp_not(never)
                          : own                                     ? tp_is_twin(all, e->on, own)
                                                                    : never;
        if (tp_is_never(is_same)) continue;
        held = tp_or(held, tp_when(holds_switches(w, e), is_same, never));
        if (own && of->drives)
            tp_ode_reset(w, of, TP_RISES_OR_FALLS, e->slide->slides.slot,
                         tp_or(slides(e), tp_and(tp_and(is_same, tp_not(is_taken)), starts[k])));
        is_taken = tp_or(is_taken, is_same);
    }
    if (held != never)
        of->held = tp_is_slot(held) ? tp_register_at(w, held->input.index) : tp_result(w, w->out->observe, held);
}

/* Where the level is to be put. */
static tp_expr aim_of(const equations *s, const equation *e) {
    const tp_ode_writer *w = s->w;
    tp_expr beta = e->slide->beta;
    tp_expr leaves = tp_and(tp_register_at(w, s->out->leaves_slot).value, tp_not(tp_negative(past_pure(beta))));
    tp_expr on_b = tp_gt(tp_select(leaves, beta, e->on->on_b), tp_like(beta, 0.5));
    tp_expr least = steered_in(e, e->steer.value, tp_scale(OF_INSTANT, instant_of(w)));
    return tp_mul(tp_select(on_b, tp_neg(e->on->sense), e->on->sense), tp_add(offset_of(w, e), least));
}

/* What so much of each jump adds to a state's rate. */
static tp_expr moved_by(const equations *s, const tp_expr *amounts, int state) {
    tp_expr sum = tp_number_in(s->w, 0);
    for (int k = 0; k < s->count; k++)
        if (s->of[k].moves[state])
            sum = tp_when(slides(&s->of[k]), tp_fma(amounts[k], s->of[k].moves[state], sum), sum);
    return sum;
}

/* The jumps act for the `times` that put the levels, or the rates of those of second order, in their places. Such a
 * level itself is moved by the velocities that a second set of `waits` would give. A swing that only grazes it goes on.
 */
static void write_hold(const equations *s, tp_expr *times, tp_expr *waits) {
    tp_ode_writer *w = s->w;
    tp_expr zero = tp_number_in(w, 0), acts = tp_register_at(w, s->out->acts_slot).value, levels = zero;
    for (int k = 0; k < s->count; k++) {
        const equation *e = &s->of[k];
        tp_expr holds = is_held(w, e), miss = tp_sub(e->on->level, aim_of(s, e));
        if (e->order == 2) {
            tp_expr lasts = tp_or(w->moving, tp_negative(past_pure(e->slide->beta)));
            holds = tp_and(holds, tp_or(lasts, is_still(w, e, e->steer.value)));
            levels = tp_apply(TP_OP_ADD, levels, e->on->level, NULL);
        }
        times[k] = tp_select(holds, e->order == 1 ? miss : e->derivative[1], zero);
        waits[k] = e->order == 1 ? zero : tp_select(holds, miss, zero);
    }
    cancel(s, times);
    cancel(s, waits);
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

static bool lay_out(const equations *s) {
    tp_compiler *compiler = s->w->build->compiler;
    tp_slide_slots *slots = TP_TAKE(s->w->build->arena, tp_slide_slots, s->count);
    if (!slots) return false;
    *s->out = (tp_mixing){.count = s->count, .slides = slots, .acts_slot = tp_reserve(compiler, 1)};
    s->out->leaves_slot = tp_reserve(compiler, 1);
    s->out->solve = tp_program_begin(compiler);
    s->out->hold = tp_program_begin(compiler);
    for (int k = 0; k < s->count; k++) {
        int first = tp_reserve(compiler, 2);
        slots[k] = (tp_slide_slots){s->of[k].slide->slides.slot, s->of[k].slide->mix.slot, first, first + 1};
    }
    return true;
}

void tp_write_sliding(tp_ode_writer *w) {
    const tp_sliding *all = w->details->sliding;
    if (!all || !all->count || w->build->arena->failed) return;
    tp_mix_integrands(w);
    equations s = {w, .out = &w->out->mixing};
    tp_map *along_motion = tp_derivative(w->build->graph);
    tp_map_set(along_motion, w->build->time, tp_number_in(w, 1));
    for (int i = 0; i < w->n_states; i++) tp_map_set(along_motion, w->variables[i].now.value, w->variables[i].rate);
    for (int k = 0; k < all->count; k++) add_equation(&s, &all->slides[k], along_motion);
    tp_expr *room = TP_TAKE(w->build->arena, tp_expr, (s.count + 2) * s.count);
    if (!s.count || w->build->arena->failed || !lay_out(&s)) return;
    s.factors = room + (ptrdiff_t)2 * s.count;
    (w->responds ? gauge : differentiate)(&s, room);
    write_solve(&s, room);
    write_hold(&s, room, room + s.count);
    for (int k = 0; k < s.count; k++) room[k] = may_start(&s, &s.of[k]);
    for (int k = 0; k < w->out->n_switches; k++) {
        tp_switch *of = w->out->switches[k];
        if (of->level && !of->is_mode && of->kind != TP_STAIR && !of->fades) tie_switch(&s, of, room);
    }
    for (int k = 0; k < s.count; k++) add_mode(&s, &s.of[k]);
}
