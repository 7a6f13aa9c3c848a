/* A study's own states slide along a switch in a mode of its own, whose start and end are located. Integrals take the
 * same mix. Each step ends with the level just off 0 on the latched side, so that neither this switch nor one on the
 * same level turns. A force that jumps there would have to be mixed too, and rules the motion out. */
#include "ode/boundaries.h"
#include "ode/details.h"

#include <float.h>

/* In tolerances of the level's terms: how far off 0 it is held, which is a tie; and how far it may be from 0 at all. */
static const double OFFSET = 0.1, BAND = 100;
/* The mix ends this near to a pure side. It ends too if this much of it is still missing, as where two levels each
 * disturb the other. */
static const double LEAST_SHARE = 1e-9, MOST_MISSING = 1e-6;
/* The second sweep serves a controller whose target is that of another. */
enum { SWEEPS = 2 };

/* Of a boundary that a rate jumps across. */
typedef struct slide {
    const tp_boundary *on;
    tp_switch *mode;
    tp_expr drift; /* the level's rate with the states held */
    tp_expr mixed; /* how many jumps the latched rates have been given */
} slide;

typedef struct sliding {
    tp_ode_writer *w;
    tp_variable *own;
    int n_own, n_rates, count;
    tp_expr *rates; /* the states', and then the integrands */
    tp_boundaries *boundaries;
    slide *slides;
} sliding;

static void add_switch(const sliding *s, tp_switch *of) {
    tp_expr latched = of->latched.value, always = tp_boolean(latched->graph, true), zero = tp_like(latched, 0);
    tp_boundary b = {latched, {always, tp_not(always)}, of->level, tp_number(tp_not(latched)), .client = of};
    if (of->kind == TP_SIGN)
        b = (tp_boundary){latched,     {tp_like(zero, 1), zero}, of->level, tp_number(tp_eq(latched, zero)), true,
                          .client = of};
    tp_add_boundary(s->boundaries, b);
}

/* False without memory. */
static bool find_slides(sliding *s, tp_expr *states) {
    tp_ode_writer *w = s->w;
    for (int i = 0; i < s->n_own; i++) states[i] = s->own[i].now.value;
    if (!(s->boundaries = tp_boundaries_create(w->build, states, s->n_own, tp_scale(BAND, w->def.tolerance))))
        return false;
    tp_map *others = tp_derivative(w->build->graph);
    tp_map_set(others, w->build->time, tp_number_in(w, 1));
    tp_size_input(s->boundaries, w->build->time, NULL);
    for (const tp_variable *v = w->variables; v < w->variables + w->n_states; v++) {
        bool is_own = v >= s->own && v < s->own + s->n_own;
        tp_size_input(s->boundaries, v->now.value, is_own ? v->scale : NULL);
        if (!is_own) tp_map_set(others, v->now.value, v->rate);
    }
    for (int k = 0; k < w->out->n_switches; k++)
        if (tp_note(&w->details->jumps, w->out->switches[k]->latched.value)) add_switch(s, w->out->switches[k]);
    if (!tp_find_jumps(s->boundaries, s->rates, s->n_rates)) return false;
    for (int k = 0; k < s->boundaries->count; k++) {
        const tp_boundary *b = &s->boundaries->of[k];
        if (tp_is_value(b->steer, 0)) continue;
        slide made = {b, tp_ode_add_mode(w), tp_map_get(others, b->level), tp_number_in(w, 0)};
        TP_APPEND(w, s->slides, s->count, made);
    }
    return !w->build->arena->failed;
}

/* The jumps that would bring the level's rate to 0. */
static tp_expr missing_of(const sliding *s, const slide *f) {
    return tp_neg(tp_div(tp_along_gradient(s->boundaries, f->on, s->rates, f->drift), f->on->steer));
}

/* Adds so many jumps to the first `count` of `values`, while it slides. */
static tp_expr add_jumps(const slide *f, tp_expr many, tp_expr *values, int count) {
    tp_expr slides = f->mode->latched.value;
    many = tp_select(tp_is_finite(many), many, tp_like(many, 0));
    for (int i = 0; i < count; i++)
        if (!tp_is_value(f->on->jump[i], 0))
            values[i] = tp_when(slides, tp_fma(many, f->on->jump[i], values[i]), values[i]);
    return tp_when(slides, many, tp_like(many, 0));
}

/* The level may be further from 0 by what the jump would make up in no time to speak of. */
static tp_expr reach_of(const sliding *s, const tp_boundary *b) {
    tp_expr instant = tp_mul(s->w->def.tolerance, s->w->out->wish.value);
    return tp_fma(instant, tp_abs(b->steer), tp_mul(s->boundaries->band, b->size));
}

static tp_expr may_slide(const sliding *s, const tp_boundary *b) {
    const tp_model *model = &s->w->build->plan->model;
    tp_expr reach = reach_of(s, b), holds = tp_and(tp_steers_back(b), tp_le(tp_abs(b->level), reach));
    for (int i = 0; i < 3 * model->n_forces; i++) {
        tp_expr force = tp_map_get(s->w->details->own_observer, model->forces[i / 3].value.at[i % 3]);
        if (force) holds = tp_and(holds, tp_is_continuous(s->boundaries, b, force, reach));
    }
    return holds;
}

static void start_and_end(const sliding *s, const slide *f) {
    tp_ode_writer *w = s->w;
    tp_expr missing = missing_of(s, f), beta = tp_add(tp_add(f->on->on_b, f->mixed), missing), one = tp_like(beta, 1);
    tp_expr level = tp_select(may_slide(s, f->on), tp_fma(beta, tp_offset(beta, -1), tp_like(one, LEAST_SHARE)), one);
    tp_expr starts = tp_negative(level), slides = f->mode->latched.value;
    if (f->on->is_equality) starts = tp_and(starts, tp_truth(f->on->on_b));
    tp_ode_reset(w, f->on->client, TP_RISES_OR_FALLS, f->mode->latched.slot, starts);
    level = tp_select(tp_le(tp_abs(missing), tp_like(one, MOST_MISSING)), level, one);
    tp_ode_set_level(f->mode, tp_when(slides, level, one));
    tp_ode_bound_by(w, f->mode->level, tp_cubic_bow, NULL, 0);
    w->details->slides = w->details->slides ? tp_or(w->details->slides, slides) : slides;
}

static void project(const sliding *s, tp_expr *shifts) {
    tp_ode_writer *w = s->w;
    tp_expr offset = tp_max(tp_scale(OFFSET, w->def.tolerance), tp_number_in(w, 16 * DBL_EPSILON));
    for (int i = 0; i < s->n_own; i++) shifts[i] = tp_number_in(w, 0);
    for (int k = 0; k < SWEEPS * s->count; k++) {
        const tp_boundary *b = s->slides[k % s->count].on;
        tp_expr level = tp_along_gradient(s->boundaries, b, shifts, tp_map_get(w->details->projected, b->level));
        tp_expr aim = tp_mul(tp_select(tp_truth(b->on_b), tp_neg(b->sense), b->sense), tp_mul(offset, b->size));
        tp_expr time =
            tp_select(tp_le(tp_abs(level), reach_of(s, b)), tp_div(tp_sub(aim, level), b->steer), tp_like(aim, 0));
        add_jumps(&s->slides[k % s->count], time, shifts, s->n_own);
    }
    for (int i = 0; i < s->n_own; i++) {
        if (tp_is_value(shifts[i], 0)) continue;
        if (!w->out->project) w->out->project = tp_program_begin(w->build->compiler);
        tp_assign(w->out->project, s->own[i].now.slot, tp_add(s->own[i].now.value, shifts[i]));
    }
}

static tp_expr *place_of_rate(const sliding *s, int i) {
    return i < s->n_own ? &s->own[i].rate : &s->w->integrals[i - s->n_own].integrand;
}

void tp_write_sliding(tp_ode_writer *w) {
    const tp_ode_details *d = w->details;
    if (!d->n_own || !d->jumps.by_id || w->build->arena->failed) return;
    sliding s = {w, w->variables + d->first_own, d->n_own, .n_rates = d->n_own + w->n_integrals};
    if (!(s.rates = TP_TAKE(w->build->arena, tp_expr, s.n_rates + 2 * s.n_own))) return;
    for (int i = 0; i < s.n_rates; i++) s.rates[i] = *place_of_rate(&s, i);
    if (!find_slides(&s, s.rates + s.n_rates)) return;
    for (int k = 0; k < SWEEPS * s.count; k++) {
        slide *f = &s.slides[k % s.count];
        f->mixed = tp_add(f->mixed, add_jumps(f, missing_of(&s, f), s.rates, s.n_rates));
    }
    for (int k = 0; k < s.count; k++) start_and_end(&s, &s.slides[k]);
    for (int i = 0; i < s.n_rates; i++) *place_of_rate(&s, i) = s.rates[i];
    project(&s, s.rates + s.n_rates + s.n_own);
}
