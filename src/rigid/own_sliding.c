/* In time steps, no switch is located. So states slide along one by rates without a jump: beta is that which has the
 * level g fall off as dg/dt = -g / tau, kept between 0 and 1. Away from the switch that is a pure side. */
#include "ode/boundaries.h"
#include "rigid/own_states.h"

/* tau, in steps. It delays a switch by about as much. */
static const double RELAXATION = 1e-2;
/* In shares of a level's terms: two levels that agree to the first are one. A level that is flat beyond a kink at 0, as
 * that of clamp(u, -1, 1) == u is, is held off that by the second. */
static const double BAND = 1e-6, OFF_KINK = 1e-5;
/* The second sweep serves a controller whose target is that of another. */
enum { SWEEPS = 2 };

static void note_test(void *all, tp_expr node) {
    bool is_equality = node->op == TP_OP_EQ || node->op == TP_OP_NE;
    if (node->variation != TP_PER_STEP || !(is_equality || node->op == TP_OP_LT || node->op == TP_OP_LE)) return;
    tp_expr on_a = tp_boolean(node->graph, node->op != TP_OP_EQ), is_b = node->op == TP_OP_EQ ? node : tp_not(node);
    tp_add_boundary(all, (tp_boundary){node,
                                       {on_a, tp_not(on_a)},
                                       tp_sub(node->arg[0], node->arg[1]),
                                       tp_number(is_b),
                                       .is_equality = is_equality});
}

static tp_expr slot_set_by(const tp_own_states *states, tp_program *program, tp_expr value) {
    tp_compiler *compiler = states->scene->build->compiler;
    int slot = tp_reserve(compiler, 1);
    tp_assign(tp_setup_program(compiler), slot, tp_like(value, 0));
    tp_assign(program, slot, value);
    return tp_slot(compiler, slot, TP_PER_STEP);
}

void tp_find_own_boundaries(tp_own_states *states) {
    const tp_scene *scene = states->scene;
    tp_expr band = tp_constant(scene->build->graph, BAND);
    tp_boundaries *all = tp_boundaries_create(scene->build, scene->own_state, states->count, band);
    if (!all) return;
    tp_size_input(all, scene->build->time, NULL);
    for (int i = 0; i < scene->n_positions + scene->n_velocities; i++) tp_size_input(all, scene->state[i], NULL);
    for (int i = 0; i < states->count; i++) tp_size_input(all, scene->own_state[i], NULL);
    tp_visit(states->rates, states->count, note_test, all);
    if (all->count && tp_find_jumps(all, states->rates, states->count)) states->boundaries = all;
}

/* Adds to the rates, and to `mixed`, the jumps that give the level the rate `wanted` through the states, as far as a
 * mix can. */
static void mix(const tp_boundaries *all, const tp_boundary *b, tp_expr wanted, tp_expr acts, tp_expr *rates,
                tp_expr *mixed) {
    tp_expr zero = tp_like(wanted, 0), before = tp_add(b->on_b, *mixed);
    tp_expr beta = tp_add(before, tp_div(tp_sub(wanted, tp_along_gradient(all, b, rates, zero)), b->steer));
    tp_expr many = tp_sub(tp_min(tp_max(beta, zero), tp_like(zero, 1)), before);
    acts = tp_and(tp_and(acts, tp_steers_back(b)), tp_and(tp_is_finite(beta), tp_truth(many)));
    *mixed = tp_select(acts, tp_add(*mixed, many), *mixed);
    for (int i = 0; i < all->n_states; i++) rates[i] = tp_select(acts, tp_fma(many, b->jump[i], rates[i]), rates[i]);
}

static void note_kink(void *has_kink, tp_expr node) {
    *(bool *)has_kink |= node->op == TP_OP_MIN || node->op == TP_OP_MAX || node->op == TP_OP_SELECT;
}

static tp_expr off_aim(const tp_boundary *b) {
    bool has_kink = false;
    tp_visit(&b->level, 1, note_kink, &has_kink);
    tp_expr side = tp_select(tp_truth(b->on_b), tp_neg(b->sense), b->sense);
    return has_kink ? tp_fms(side, tp_scale(OFF_KINK, b->size), b->level) : b->level;
}

/* A mask: the states slide along the level, and a force jumps across it. */
static tp_expr takes_force_along(const tp_own_states *states, const tp_boundary *b, tp_expr drift, tp_expr tau) {
    const tp_boundaries *all = states->boundaries;
    const tp_scene *scene = states->scene;
    tp_expr reach = tp_fma(tau, tp_abs(b->steer), tp_scale(2 * OFF_KINK, b->size)),
            spares = tp_boolean(tau->graph, true);
    for (const tp_scene_body *body = scene->bodies; body < scene->bodies + scene->model.n_bodies; body++)
        for (int k = 0; k < TP_DIRECTIONS; k++)
            spares = tp_and(
                spares, tp_is_continuous(all, b, (k < 3 ? body->force : body->torque).at[k % 3], tp_scale(2, reach)));
    tp_expr beta = tp_sub(b->on_b, tp_div(tp_along_gradient(all, b, states->rates, drift), b->steer));
    tp_expr slides = tp_and(tp_steers_back(b), tp_lt(tp_square(beta), beta));
    return tp_and(tp_and(slides, tp_le(tp_abs(b->level), reach)), tp_not(spares));
}

tp_expr tp_let_states_slide(tp_own_states *states, tp_map *moving, tp_expr step) {
    const tp_boundaries *all = states->boundaries;
    const tp_scene *scene = states->scene;
    tp_expr never = tp_boolean(step->graph, false), takes_force = never, tau = tp_scale(RELAXATION, step);
    for (const tp_scene_body *body = scene->bodies; body < scene->bodies + scene->model.n_bodies; body++) {
        tp_visit(body->force.at, 3, note_test, states->boundaries);
        tp_visit(body->torque.at, 3, note_test, states->boundaries);
    }
    tp_expr *rates = TP_TAKE(scene->build->arena, tp_expr, states->count + all->count), *mixed = rates;
    if (!rates) return never;
    mixed += states->count;
    for (int i = 0; i < states->count + all->count; i++)
        rates[i] = i < states->count ? states->rates[i] : tp_like(step, 0);
    for (int k = 0; k < SWEEPS * all->count; k++) {
        const tp_boundary *b = &all->of[k % all->count];
        if (tp_is_value(b->steer, 0)) continue;
        tp_expr drift = tp_map_get(moving, b->level);
        mix(all, b, tp_neg(tp_add(tp_div(off_aim(b), tau), drift)), tp_not(never), rates, &mixed[k % all->count]);
        if (k < all->count) takes_force = tp_or(takes_force, takes_force_along(states, b, drift, tau));
    }
    states->plain_rates = states->rates;
    states->rates = rates;
    return takes_force;
}

void tp_write_mean_rates(tp_own_states *states, tp_program *begin, tp_program *finish, tp_expr span) {
    states->mean_rates = TP_TAKE(states->scene->build->arena, tp_expr, states->count);
    for (int i = 0; states->mean_rates && i < states->count; i++) {
        tp_expr change = tp_sub(states->values[i], slot_set_by(states, begin, states->values[i]));
        states->mean_rates[i] = slot_set_by(states, finish, change);
        tp_assign(finish, states->mean_rates[i]->input.index,
                  tp_select(tp_gt(span, tp_like(span, 0)), tp_div(change, span), states->mean_rates[i]));
    }
}

/* The mix is that which gives the states their change over the step. */
tp_expr tp_mixed_integrand(const tp_own_states *states, tp_expr value, tp_expr step) {
    if (!states || !states->mean_rates) return value;
    const tp_boundaries *all = states->boundaries;
    tp_visit(&value, 1, note_test, states->boundaries);
    tp_expr *rates = TP_TAKE(all->build->arena, tp_expr, states->count), zero = tp_like(value, 0), sum = value;
    for (int i = 0; rates && i < states->count; i++) rates[i] = states->plain_rates[i];
    for (int k = 0; rates && k < all->count; k++) {
        const tp_boundary *b = &all->of[k];
        if (tp_is_value(b->steer, 0)) continue;
        tp_expr many = zero,
                is_near = tp_le(tp_abs(b->level), tp_fma(step, tp_abs(b->steer), tp_scale(2 * OFF_KINK, b->size)));
        mix(all, b, tp_along_gradient(all, b, states->mean_rates, zero), is_near, rates, &many);
        tp_expr jump = tp_jump_across(b, value);
        if (!tp_is_value(jump, 0)) sum = tp_select(tp_truth(many), tp_fma(many, jump, sum), sum);
    }
    return sum;
}
