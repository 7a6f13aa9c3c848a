/* The equations of the mixes. Each holds at 0 the first derivative of its level that jumps. That is the rate; or for a
 * relay on a position the acceleration, once the swings have died down. */
#include "ode/sliding.h"

/* A slide that the earlier ones leave less than this share of its effect repeats them, and ends. */
static const double LEAST_PIVOT = 1e-9;
/* A gauged mix is corrected until it changes by less than this. */
static const double SETTLED_MIX = 1e-11;

static bool reads_refreshed(tp_ode_writer *w, tp_expr value) {
    const bool *read = w->responds ? tp_slots_read(w, &value, 1) : NULL;
    for (int i = 0; read && i < w->n_refreshed; i++)
        if (read[w->refreshed[i][0]->input.index]) return true;
    return false;
}

static bool feels(const tp_slide_equations *s, const tp_slide_equation *e, tp_expr value) {
    return !tp_is_value(tp_map_get(e->by_mix, value), 0) || (e->slide->moves_bodies && reads_refreshed(s->w, value));
}

static void add_equation(tp_slide_equations *s, tp_slide *slide, tp_map *along_motion) {
    tp_ode_writer *w = s->w;
    tp_slide_equation e = {slide, tp_boundary_of(w->details->sliding, slide), .by_mix = tp_derivative(w->build->graph)};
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

/* Of a state that is projected. */
static bool is_moved(const tp_slide_equations *s, const tp_slide_equation *e, const tp_variable *v) {
    return !tp_awake(&v->wake) && feels(s, e, v->rate);
}

/* Sets the slopes and the moves; and gives what the mix must cancel. */
static void differentiate(tp_slide_equations *s, tp_expr *residuals) {
    tp_ode_writer *w = s->w;
    tp_map *unmixed = tp_substitution(w->build->graph, NULL, NULL);
    for (int k = 0; k < s->count; k++) tp_map_set(unmixed, s->of[k].slide->mix.value, tp_number_in(w, 0));
    for (int j = 0; j < s->count; j++) {
        const tp_slide_equation *e = &s->of[j];
        residuals[j] = tp_map_get(unmixed, tp_last_derivative(e));
        for (int k = 0; k < s->count; k++)
            s->factors[k * s->count + j] = tp_map_get(unmixed, tp_map_get(e->by_mix, tp_last_derivative(&s->of[k])));
        for (int i = 0; i < w->n_states; i++)
            if (is_moved(s, e, &w->variables[i])) e->moves[i] = tp_map_get(e->by_mix, w->variables[i].rate);
    }
}

/* Has `gauge` give a value. */
static int add_gauged(const tp_slide_equations *s, tp_expr value) {
    tp_assign(s->out->gauge, s->out->gauged_slot + s->out->n_gauged, value);
    return s->out->n_gauged++;
}

static tp_expr gauged_value(const tp_slide_equations *s, int index) {
    return tp_register_at(s->w, s->out->gauged_slot + index).value;
}

static tp_expr gauged_slope(const tp_slide_equations *s, int index, int by) {
    return tp_select(tp_is_sliding(&s->of[by]), gauged_value(s, (1 + by) * s->out->stride + index),
                     tp_number_in(s->w, 0));
}

/* Where a rigid contact holds the level already, the motion does not tell how the two share the load. The mix then
 * takes all that it can, so that nothing slips before both are at their limits. */
static void relieve(const tp_slide_equations *s, int k, int first_burden) {
    tp_ode_writer *w = s->w;
    tp_slide_equation *e = &s->of[k];
    tp_expr zero = tp_number_in(w, 0), gradient = zero, curvature = zero, beta = e->slide->beta;
    for (int i = first_burden; i < s->out->n_gauged; i++) {
        gradient = tp_fma(gauged_slope(s, i, k), gauged_value(s, i), gradient);
        curvature = tp_fma(gauged_slope(s, i, k), gauged_slope(s, i, k), curvature);
    }
    tp_expr unhindered = tp_abs(tp_map_get(e->by_mix, tp_last_derivative(e)));
    tp_expr is_blocked = tp_le(tp_abs(gauged_slope(s, k, k)), tp_scale(LEAST_PIVOT, unhindered));
    tp_expr best = tp_min(tp_max(tp_sub(beta, tp_div(gradient, curvature)), zero), tp_like(zero, 1));
    e->relief = tp_select(tp_and(is_blocked, tp_gt(curvature, zero)), tp_sub(best, beta), zero);
    e->is_blocked = tp_result(w, s->out->solve, is_blocked).value;
    s->factors[k * s->count + k] = tp_select(is_blocked, zero, s->factors[k * s->count + k]);
}

/* The same as `differentiate` from differences, since the client's forces answer to the mix. */
static void gauge(tp_slide_equations *s, tp_expr *residuals) {
    tp_ode_writer *w = s->w;
    tp_mixing *out = s->out;
    out->gauge = tp_program_begin(w->build->compiler);
    out->stride = s->count + w->n_states + w->n_burdens;
    out->gauged_slot = tp_reserve(w->build->compiler, (1 + s->count) * out->stride);
    for (int k = 0; k < s->count; k++) {
        residuals[k] = gauged_value(s, add_gauged(s, tp_last_derivative(&s->of[k])));
        for (int j = 0; j < s->count; j++) s->factors[k * s->count + j] = gauged_slope(s, k, j);
    }
    for (int i = 0; i < w->n_states; i++)
        for (int j = 0, index = -1; j < s->count; j++) {
            if (!is_moved(s, &s->of[j], &w->variables[i])) continue;
            if (index < 0) index = add_gauged(s, w->variables[i].rate);
            s->of[j].moves[i] = gauged_slope(s, index, j);
        }
    int first_burden = out->n_gauged;
    for (int i = 0; i < w->n_burdens; i++) add_gauged(s, w->burdens[i]);
    for (int k = 0; k < s->count; k++) relieve(s, k, first_burden);
}

/* Without pivoting. A slide that is off, repels or repeats the earlier ones gets an inverse pivot of 0. */
static void factor(const tp_slide_equations *s) {
    int n = s->count;
    tp_expr *a = s->factors, zero = tp_number_in(s->w, 0);
    for (int i = 0; i < n * n; i++) {
        const tp_slide_equation *row = &s->of[i / n];
        bool is_none = tp_is_value(a[i], 0) || tp_are_apart(row->on->level, s->of[i % n].on->level);
        a[i] = is_none ? zero : tp_when(tp_is_sliding(row), a[i], zero);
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

void tp_cancel_by_mixes(const tp_slide_equations *s, tp_expr *x) {
    int n = s->count;
    for (int i = 0; i < n; i++) {
        if (!tp_is_value(x[i], 0)) x[i] = tp_when(tp_is_sliding(&s->of[i]), tp_neg(x[i]), tp_like(x[i], 0));
        for (int j = 0; j < i; j++) x[i] = tp_fms(s->factors[i * n + j], x[j], x[i]);
    }
    for (int i = n - 1; i >= 0; i--) {
        for (int j = i + 1; j < n; j++) x[i] = tp_fms(s->factors[i * n + j], x[j], x[i]);
        x[i] = tp_mul(x[i], s->factors[i * n + i]);
    }
}

static void write_solve(const tp_slide_equations *s, tp_expr *changes) {
    tp_ode_writer *w = s->w;
    tp_expr zero = tp_number_in(w, 0), acts = tp_register_at(w, s->out->acts_slot).value, most = zero;
    factor(s);
    tp_cancel_by_mixes(s, changes);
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

static bool lay_out(const tp_slide_equations *s) {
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

bool tp_write_mix_equations(tp_slide_equations *s) {
    tp_ode_writer *w = s->w;
    const tp_sliding *all = w->details->sliding;
    tp_map *along_motion = tp_derivative(w->build->graph);
    tp_map_set(along_motion, w->build->time, tp_number_in(w, 1));
    for (int i = 0; i < w->n_states; i++) tp_map_set(along_motion, w->variables[i].now.value, w->variables[i].rate);
    for (int k = 0; k < all->count; k++) add_equation(s, &all->slides[k], along_motion);
    tp_expr *residuals = TP_TAKE(w->build->arena, tp_expr, s->count);
    s->factors = TP_TAKE(w->build->arena, tp_expr, s->count * s->count);
    if (!s->count || w->build->arena->failed || !lay_out(s)) return false;
    (w->responds ? gauge : differentiate)(s, residuals);
    write_solve(s, residuals);
    return true;
}
