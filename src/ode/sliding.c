/* Finding the switches that the motion may slide along, and mixing what reads them. */
#include "ode/sliding.h"

/* Their equations may be dense. Along any further switch, sliding is chatter, which fails the row. */
enum { MOST_SLIDES = 128 };

static void add_boundary(tp_boundaries *all, tp_switch *of) {
    tp_expr latched = of->latched.value, always = tp_boolean(latched->graph, true), zero = tp_like(latched, 0);
    tp_boundary b = {latched, {always, tp_not(always)}, of->level, tp_number(tp_not(latched)), .client = of};
    if (of->kind == TP_SIGN)
        b = (tp_boundary){latched,     {tp_like(zero, 1), zero}, of->level, tp_number(tp_eq(latched, zero)), true,
                          .client = of};
    if (all->count < 4 * MOST_SLIDES) tp_add_boundary(all, b);
}

/* Equalities come last, so that a comparison on the same level has the slide. A force stays as it is mixed. */
static void find_boundaries(tp_ode_writer *w) {
    const tp_sliding *all = w->details->sliding;
    for (int equalities = 0; equalities < 2; equalities++)
        for (int k = 0; k < w->out->n_switches; k++) {
            tp_switch *of = w->out->switches[k];
            if ((of->kind == TP_SIGN) == equalities && tp_note(&w->details->jumps, of->latched.value))
                add_boundary(all->boundaries, of);
        }
    for (int k = 0; k < 2 * all->boundaries->count; k++)
        for (int i = 0; i < all->n_forces; i++)
            tp_map_set(all->boundaries->of[k / 2].to_side[k % 2], all->forces[i], all->forces[i]);
}

static tp_slide *slide_along(const tp_sliding *all, tp_expr level) {
    for (int k = 0; all && k < all->count; k++)
        if (tp_are_one_level(tp_boundary_of(all, &all->slides[k])->level, level)) return &all->slides[k];
    return NULL;
}

static bool are_opposite(const tp_boundary *a, const tp_boundary *b) {
    tp_expr first = ((const tp_switch *)a->client)->live, second = ((const tp_switch *)b->client)->live;
    return first != second && first->op == TP_OP_LT && second->op == TP_OP_LT;
}

static void find_slides(tp_ode_writer *w) {
    tp_sliding *all = w->details->sliding;
    find_boundaries(w);
    for (int k = 0; k < all->boundaries->count; k++) {
        const tp_boundary *b = &all->boundaries->of[k];
        tp_slide *known = slide_along(all, b->level);
        if (known) known->is_signed |= are_opposite(tp_boundary_of(all, known), b);
        if (known || all->count == MOST_SLIDES) continue;
        tp_slide made = {k, .slides = tp_new_register(w), .mix = tp_new_register(w)};
        made.beta = tp_when(made.slides.value, tp_add(b->on_b, made.mix.value), b->on_b);
        tp_ode_bound_by(w, made.beta, tp_cubic_bow, NULL, 0);
        TP_APPEND(w, all->slides, all->count, made);
    }
}

/* The latched switches may be on neither side, as those of sign(0) are. */
static tp_expr mixed(const tp_sliding *all, tp_expr value, bool is_force) {
    tp_expr sum = value;
    for (tp_slide *f = all->slides; f && f < all->slides + all->count; f++) {
        const tp_boundary *b = tp_boundary_of(all, f);
        tp_expr jump = tp_jump_across(b, value);
        if (tp_is_value(jump, 0)) continue;
        f->moves_bodies |= is_force;
        tp_expr own = tp_fma(f->beta, jump, tp_map_get(b->to_side[0], value));
        sum = tp_when(f->slides.value, tp_add(own, tp_sub(sum, value)), sum);
    }
    return sum;
}

void tp_ode_let_slide(tp_ode_writer *w, const tp_expr *states, int n_states, tp_expr *forces, int n_forces) {
    tp_sliding *all = TP_TAKE(w->build->arena, tp_sliding, 1);
    tp_expr band = tp_scale(TP_SLIDING_BAND, w->def.tolerance);
    if (!all || !(all->boundaries = tp_boundaries_create(w->build, states, n_states, band))) return;
    w->details->sliding = all;
    tp_size_input(all->boundaries, w->build->time, NULL);
    for (int i = 0; i < n_states; i++) tp_size_input(all->boundaries, states[i], NULL);
    find_slides(w);
    for (int i = 0; i < n_forces; i++) {
        tp_expr given = forces[i];
        if (given && (forces[i] = mixed(all, given, true)) != given)
            TP_APPEND(w, all->forces, all->n_forces, forces[i]);
    }
    if (all->n_forces) find_boundaries(w);
}

void tp_mix_own_rates(tp_ode_writer *w, tp_expr *rates, int count) {
    if (!w->details->sliding || !count) return;
    find_slides(w);
    for (int i = 0; i < count; i++) rates[i] = mixed(w->details->sliding, rates[i], false);
}

void tp_mix_integrands(tp_ode_writer *w) {
    find_boundaries(w);
    for (int i = 0; i < w->n_integrals; i++)
        w->integrals[i].integrand = mixed(w->details->sliding, w->integrals[i].integrand, false);
}

tp_expr tp_compare_at_rest(const tp_ode_writer *w, tp_expr comparison, tp_expr otherwise) {
    bool is_equality = comparison->op == TP_OP_EQ || comparison->op == TP_OP_NE;
    if (!w->details->sliding || !w->details->sliding->count || !comparison->arg[1]) return otherwise;
    const tp_slide *f = slide_along(w->details->sliding, tp_sub(comparison->arg[0], comparison->arg[1]));
    if (!f || tp_boundary_of(w->details->sliding, f)->is_equality || !(f->is_signed || is_equality)) return otherwise;
    bool holds = comparison->op == TP_OP_EQ || comparison->op == TP_OP_LE;
    return holds ? tp_or(otherwise, f->slides.value) : tp_and(otherwise, tp_not(f->slides.value));
}

static tp_expr rest_comparison(void *w, tp_expr node, const tp_expr args[3]) {
    bool compares = node->op == TP_OP_LT || node->op == TP_OP_LE || node->op == TP_OP_EQ || node->op == TP_OP_NE;
    return compares ? tp_compare_at_rest(w, node, tp_apply(node->op, args[0], args[1], NULL)) : NULL;
}

tp_expr tp_value_while_sliding(tp_ode_writer *w, tp_expr value) {
    const tp_sliding *all = w->details->sliding;
    if (!all || !all->count) return value;
    bool is_condition = tp_number(tp_truth(value)) == value;
    tp_map *latched = tp_substitution(w->build->graph, is_condition ? rest_comparison : NULL, w);
    for (int i = 0; i < all->n_forces; i++) tp_map_set(latched, all->forces[i], all->forces[i]);
    if (is_condition) return tp_map_get(latched, value);
    for (const tp_boundary *b = all->boundaries->of; b < all->boundaries->of + all->boundaries->count; b++)
        if (!b->is_equality)
            tp_map_set(latched, tp_map_get(w->unfrozen, ((const tp_switch *)b->client)->live), b->choice);
    tp_expr frozen = tp_map_get(latched, value), sum = mixed(all, frozen, false), slides = all->slides->slides.value;
    if (sum == frozen || frozen == value) return sum == frozen ? value : sum;
    for (int k = 1; k < all->count; k++) slides = tp_or(slides, all->slides[k].slides.value);
    return tp_when(slides, sum, value);
}

bool tp_may_have_duty(const tp_ode_writer *w) {
    const tp_sliding *all = w->details->sliding;
    for (int k = 0; all && k < all->count; k++)
        if (!all->slides[k].is_signed) return true;
    return false;
}

/* Nothing moves while a body sticks, so error control would not follow the load that is to free it. */
void tp_resolve_mixes(tp_ode_writer *w) {
    const tp_sliding *all = w->details->sliding;
    for (int k = 0; all && k < all->count; k++) {
        const tp_slide *f = &all->slides[k];
        tp_expr allowed =
            tp_mul(tp_sqrt(w->def.tolerance), tp_select(w->moving, w->out->step.value, w->out->wish.value));
        tp_ode_add_state(w, &(tp_state_def){tp_reserve(w->build->compiler, 1), tp_number_in(w, 0), f->beta,
                                            .allowed = allowed, .wake.outer = f->slides});
    }
}

void tp_take_no_slides(const tp_ode_writer *w, tp_map *map) {
    const tp_sliding *all = w->details->sliding;
    for (int k = 0; all && k < all->count; k++)
        tp_map_set(map, all->slides[k].slides.value, tp_boolean(w->build->graph, false));
}

void tp_differentiate_mixes(const tp_ode_writer *w, tp_map *derivative) {
    const tp_sliding *all = w->details->sliding;
    for (int k = 0; all && k < all->count; k++) {
        const tp_slide *f = &all->slides[k];
        tp_expr slope = f->solved_mix ? tp_map_get(derivative, f->solved_mix) : f->mix_slope;
        if (slope) tp_map_set(derivative, f->mix.value, slope);
    }
}
