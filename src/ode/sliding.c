/* Filippov's sliding motion, for a study's own states. Where their rates on both sides of a switch point at it, as
 * those of an integrator that stops at a limit do, they take the mix of the two that keeps its level g where it is:
 *
 *     rate = rate_A + beta (rate_B - rate_A),    dg/dt = 0,    0 < beta < 1.
 *
 * Integrals take the same mix. Each step ends with g just off 0 on the latched side, so that neither this switch nor
 * one on the same level turns. A force that jumps there would have to be mixed too, and rules the motion out. */
#include "ode/details.h"

#include <float.h>

/* In tolerances of the level's terms: how far off 0 it is held, which is a tie; and how far it may be from 0 at all. */
static const double OFFSET = 0.1, BAND = 100;
/* The mix ends this near to a pure side. It ends too if this much of it is still missing, as where two levels each
 * disturb the other. */
static const double LEAST_SHARE = 1e-9, MOST_MISSING = 1e-6;
/* Two levels near 0 are the same if their gradients have this squared cosine. */
static const double PARALLEL = 1 - 1e-9;
/* The second sweep serves a controller whose target is that of another. */
enum { SWEEPS = 2 };

/* A switch whose level reads the states. */
typedef struct surface {
    tp_switch *of, *slides; /* the second is NULL unless a rate jumps with it */
    tp_expr *gradient;      /* of the level, by each state */
    tp_expr size;           /* of the level's terms */
    /* Side A is where a comparison holds, or where a sign is not 0. */
    tp_expr sense, on_b; /* the sign of the level on A; and 1 if B is latched, else 0 */
    tp_map *to_side[2];
    tp_expr *jump;        /* B's less A's, of each rate and then each integrand */
    tp_expr drift, steer; /* of the level: its rate with the states held, and what the jump adds to that */
    tp_expr mixed;        /* how many jumps the latched rates have been given */
} surface;

typedef struct sliding {
    tp_ode_writer *w;
    tp_variable *own;
    int n_own, n_rates, count;
    surface *surfaces;
    tp_expr *rates; /* the states', and then the integrands */
} sliding;

static tp_expr along_gradient(const sliding *s, const surface *f, const tp_expr *change, tp_expr sum) {
    for (int i = 0; i < s->n_own; i++) sum = tp_fma(f->gradient[i], change[i], sum);
    return sum;
}

static tp_interval no_bow(void *zero, int index) {
    (void)index;
    return tp_just(zero);
}

/* For the sizes of terms at one instant. A state of the study's own counts as the greatest that it has been. */
static tp_encloser *create_sizes(const sliding *s) {
    const tp_ode_writer *w = s->w;
    tp_encloser *sizes = tp_encloser_create(w->build->graph, w->build->arena);
    for (int i = -1; i < w->n_states; i++) {
        tp_expr leaf = i < 0 ? w->build->time : w->variables[i].now.value;
        tp_add_leaf(sizes, leaf, tp_number_in(w, 0), no_bow, (void *)tp_number_in(w, 0), 0);
    }
    for (int i = 0; i < s->n_own; i++) tp_raise_magnitude(sizes, s->own[i].now.value, s->own[i].scale);
    return sizes;
}

static bool find_surfaces(sliding *s) {
    tp_ode_writer *w = s->w;
    tp_map **by_state = TP_TAKE(w->build->arena, tp_map *, s->n_own);
    tp_encloser *sizes = create_sizes(s);
    if (!by_state) return false;
    for (int i = 0; i < s->n_own; i++)
        tp_map_set(by_state[i] = tp_derivative(w->build->graph), s->own[i].now.value, tp_number_in(w, 1));
    for (int k = 0; k < w->out->n_switches; k++) {
        tp_switch *of = w->out->switches[k];
        if (!tp_note(&w->details->jumps, of->latched.value)) continue;
        surface f = {of, .gradient = TP_TAKE(w->build->arena, tp_expr, s->n_own)};
        if (!f.gradient) return false;
        bool reads_states = false;
        for (int i = 0; i < s->n_own; i++)
            reads_states |= !tp_is_value(f.gradient[i] = tp_map_get(by_state[i], of->level), 0);
        if (!reads_states) continue;
        f.size = tp_magnitude(sizes, of->level);
        TP_APPEND(w, s->surfaces, s->count, f);
    }
    return !w->build->arena->failed;
}

static tp_expr band_of(const sliding *s, const surface *f) {
    return tp_mul(tp_scale(BAND, s->w->def.tolerance), f->size);
}

/* A comparison on the same level, however it is written, has its own value on each side. */
static void take_twin(const sliding *s, surface *f, const surface *twin) {
    tp_expr zero = tp_like(f->size, 0), dot = along_gradient(s, f, twin->gradient, zero);
    if (twin == f || twin->of->kind != TP_COMPARISON || tp_is_value(dot, 0)) return;
    tp_expr own = along_gradient(s, f, f->gradient, zero), other = along_gradient(s, twin, twin->gradient, zero);
    tp_expr room = tp_fma(tp_scale(2, tp_abs(f->of->level)), tp_div(tp_abs(dot), own), band_of(s, twin));
    tp_expr is_same =
        tp_and(tp_gt(tp_square(dot), tp_scale(PARALLEL, tp_mul(own, other))), tp_le(tp_abs(twin->of->level), room));
    tp_expr on_a = tp_negative(tp_mul(f->sense, dot)), latched = twin->of->latched.value;
    for (int side = 0; side < 2; side++)
        tp_map_set(f->to_side[side], latched, tp_select(is_same, side ? tp_not(on_a) : on_a, latched));
}

static tp_expr jump_of(const surface *f, tp_expr value) {
    return tp_sub(tp_map_get(f->to_side[1], value), tp_map_get(f->to_side[0], value));
}

/* `others` is d/dt through time and the variables that are not the study's own. False without memory. */
static bool describe(const sliding *s, surface *f, tp_map *others) {
    tp_ode_writer *w = s->w;
    tp_expr latched = f->of->latched.value, one = tp_number_in(w, 1), zero = tp_number_in(w, 0);
    bool is_sign = f->of->kind == TP_SIGN;
    f->sense = is_sign ? tp_select(tp_negative(f->of->level), tp_neg(one), one) : tp_neg(one);
    f->on_b = tp_number(is_sign ? tp_eq(latched, zero) : tp_not(latched));
    for (int side = 0; side < 2; side++) {
        f->to_side[side] = tp_substitution(w->build->graph, NULL, NULL);
        tp_map_set(f->to_side[side], latched, is_sign ? tp_like(one, !side) : tp_boolean(w->build->graph, !side));
    }
    for (int k = 0; k < s->count; k++) take_twin(s, f, &s->surfaces[k]);
    if (!(f->jump = TP_TAKE(w->build->arena, tp_expr, s->n_rates))) return false;
    for (int i = 0; i < s->n_rates; i++) f->jump[i] = jump_of(f, s->rates[i]);
    f->steer = along_gradient(s, f, f->jump, zero);
    f->drift = tp_map_get(others, f->of->level);
    f->mixed = zero;
    return tp_is_value(f->steer, 0) || (f->slides = tp_ode_add_mode(w));
}

/* The jumps that would bring the level's rate to 0. */
static tp_expr missing_of(const sliding *s, const surface *f) {
    return tp_neg(tp_div(along_gradient(s, f, s->rates, f->drift), f->steer));
}

/* Adds so many jumps to the first `count` of `values`, while it slides. */
static tp_expr add_jumps(const surface *f, tp_expr many, tp_expr *values, int count) {
    tp_expr slides = f->slides->latched.value;
    many = tp_select(tp_is_finite(many), many, tp_like(many, 0));
    for (int i = 0; i < count; i++)
        if (!tp_is_value(f->jump[i], 0)) values[i] = tp_when(slides, tp_fma(many, f->jump[i], values[i]), values[i]);
    return tp_when(slides, many, tp_like(many, 0));
}

/* A mask: what each force gains across the switch goes to 0 with the level, as at a kink. */
static tp_expr spares_forces(const sliding *s, const surface *f, tp_expr band) {
    tp_ode_writer *w = s->w;
    const tp_model *model = &w->build->plan->model;
    tp_map *uphill = tp_derivative(w->build->graph);
    for (int i = 0; i < s->n_own; i++) tp_map_set(uphill, s->own[i].now.value, f->gradient[i]);
    tp_expr all = tp_boolean(w->build->graph, true), climb = along_gradient(s, f, f->gradient, tp_like(band, 0));
    for (int i = 0; i < 3 * model->n_forces; i++) {
        tp_expr value = tp_map_get(w->details->own_observer, model->forces[i / 3].value.at[i % 3]);
        tp_expr jump = value ? jump_of(f, value) : NULL;
        if (jump && !tp_is_value(jump, 0))
            all = tp_and(all, tp_le(tp_mul(tp_abs(jump), climb), tp_mul(band, tp_abs(tp_map_get(uphill, jump)))));
    }
    return all;
}

/* The level may be further from 0 by what the jump would make up in no time to speak of. */
static tp_expr reach_of(const sliding *s, const surface *f) {
    tp_expr instant = tp_mul(s->w->def.tolerance, s->w->out->wish.value);
    return tp_fma(instant, tp_abs(f->steer), band_of(s, f));
}

static void start_and_end(const sliding *s, const surface *f) {
    tp_ode_writer *w = s->w;
    tp_expr missing = missing_of(s, f), beta = tp_add(tp_add(f->on_b, f->mixed), missing), one = tp_like(beta, 1);
    tp_expr holds =
        tp_and(tp_gt(tp_mul(f->sense, f->steer), tp_like(one, 0)), tp_le(tp_abs(f->of->level), reach_of(s, f)));
    holds = tp_and(holds, spares_forces(s, f, reach_of(s, f)));
    tp_expr level = tp_select(holds, tp_fma(beta, tp_offset(beta, -1), tp_like(one, LEAST_SHARE)), one);
    tp_expr starts = tp_negative(level), slides = f->slides->latched.value;
    if (f->of->kind == TP_SIGN) starts = tp_and(starts, tp_truth(f->on_b));
    tp_ode_reset(w, f->of, TP_RISES_OR_FALLS, f->slides->latched.slot, starts);
    level = tp_select(tp_le(tp_abs(missing), tp_like(one, MOST_MISSING)), level, one);
    tp_ode_set_level(f->slides, tp_when(slides, level, one));
    tp_ode_bound_by(w, f->slides->level, tp_cubic_bow, NULL, 0);
    w->details->slides = w->details->slides ? tp_or(w->details->slides, slides) : slides;
}

static void project(const sliding *s, tp_expr *shifts) {
    tp_ode_writer *w = s->w;
    tp_expr offset = tp_max(tp_scale(OFFSET, w->def.tolerance), tp_number_in(w, 16 * DBL_EPSILON));
    for (int i = 0; i < s->n_own; i++) shifts[i] = tp_number_in(w, 0);
    for (int k = 0; k < SWEEPS * s->count; k++) {
        const surface *f = &s->surfaces[k % s->count];
        if (!f->slides) continue;
        tp_expr level = along_gradient(s, f, shifts, tp_map_get(w->details->projected, f->of->level));
        tp_expr aim = tp_mul(tp_select(tp_truth(f->on_b), tp_neg(f->sense), f->sense), tp_mul(offset, f->size));
        tp_expr time = tp_div(tp_sub(aim, level), f->steer);
        add_jumps(f, tp_select(tp_le(tp_abs(level), reach_of(s, f)), time, tp_like(time, 0)), shifts, s->n_own);
    }
    for (int i = 0; i < s->n_own; i++) {
        if (tp_is_value(shifts[i], 0)) continue;
        if (!w->out->project) w->out->project = tp_program_begin(w->build->compiler);
        tp_assign(w->out->project, s->own[i].now.slot, tp_add(s->own[i].now.value, shifts[i]));
    }
}

void tp_write_sliding(tp_ode_writer *w) {
    const tp_ode_details *d = w->details;
    if (!d->n_own || w->build->arena->failed) return;
    sliding s = {w, w->variables + d->first_own, d->n_own, .n_rates = d->n_own + w->n_integrals};
    s.rates = TP_TAKE(w->build->arena, tp_expr, s.n_rates + s.n_own);
    if (!s.rates || !find_surfaces(&s) || !s.count) return;
    for (int i = 0; i < s.n_rates; i++) s.rates[i] = i < s.n_own ? s.own[i].rate : w->integrals[i - s.n_own].integrand;
    tp_map *others = tp_derivative(w->build->graph);
    tp_map_set(others, w->build->time, tp_number_in(w, 1));
    for (const tp_variable *v = w->variables; v < w->variables + w->n_states; v++)
        if (v < s.own || v >= s.own + s.n_own) tp_map_set(others, v->now.value, v->rate);
    for (int k = 0; k < s.count; k++)
        if (!describe(&s, &s.surfaces[k], others)) return;
    for (int k = 0; k < SWEEPS * s.count; k++) {
        surface *f = &s.surfaces[k % s.count];
        if (f->slides) f->mixed = tp_add(f->mixed, add_jumps(f, missing_of(&s, f), s.rates, s.n_rates));
    }
    for (int k = 0; k < s.count; k++)
        if (s.surfaces[k].slides) start_and_end(&s, &s.surfaces[k]);
    for (int i = 0; i < s.n_rates; i++)
        *(i < s.n_own ? &s.own[i].rate : &w->integrals[i - s.n_own].integrand) = s.rates[i];
    project(&s, s.rates + s.n_rates);
}
