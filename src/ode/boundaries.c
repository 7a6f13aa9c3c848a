#include "ode/boundaries.h"

/* Two levels have one direction if their gradients have this squared cosine. */
static const double PARALLEL = 1 - 1e-9;

tp_boundaries *tp_boundaries_create(tp_build *build, const tp_expr *states, int n_states, tp_expr band) {
    tp_boundaries *all = TP_TAKE(build->arena, tp_boundaries, 1);
    tp_map **by_state = TP_TAKE(build->arena, tp_map *, n_states);
    if (!all || !by_state) return NULL;
    *all = (tp_boundaries){build, n_states, 0,        states,
                           band,  NULL,     by_state, tp_encloser_create(build->graph, build->arena)};
    for (int i = 0; i < n_states; i++)
        tp_map_set(by_state[i] = tp_derivative(build->graph), states[i], tp_like(band, 1));
    return all;
}

static tp_interval no_bow(void *graph, int index) {
    (void)index;
    return tp_just(tp_constant(graph, 0));
}

void tp_size_input(tp_boundaries *all, tp_expr input, tp_expr least) {
    tp_add_leaf(all->sizes, input, tp_like(input, 0), no_bow, input->graph, 0);
    if (least) tp_raise_magnitude(all->sizes, input, least);
}

tp_expr tp_along_gradient(const tp_boundaries *all, const tp_boundary *b, const tp_expr *change, tp_expr sum) {
    for (int i = 0; i < all->n_states; i++) sum = tp_fma(b->gradient[i], change[i], sum);
    return sum;
}

static tp_expr either(tp_expr mask, tp_expr yes, tp_expr no) {
    return tp_or(tp_and(mask, yes), tp_and(tp_not(mask), no));
}

/* Gives `twin` its own value on each side of `b`, wherever the two are one level. */
static void take_twin(const tp_boundaries *all, const tp_boundary *b, const tp_boundary *twin) {
    tp_expr zero = tp_like(b->level, 0), dot = tp_along_gradient(all, b, twin->gradient, zero);
    if (twin->is_equality || tp_is_value(dot, 0)) return;
    tp_expr own = tp_along_gradient(all, b, b->gradient, zero),
            other = tp_along_gradient(all, twin, twin->gradient, zero);
    tp_expr apart = tp_abs(tp_fms(b->level, tp_div(dot, own), twin->level));
    tp_expr is_same = tp_and(tp_gt(tp_square(dot), tp_scale(PARALLEL, tp_mul(own, other))),
                             tp_le(apart, tp_mul(all->band, twin->size)));
    tp_expr on_a = tp_lt(tp_mul(b->sense, dot), zero);
    for (int side = 0; side < 2; side++)
        tp_map_set(b->to_side[side], twin->choice, either(is_same, side ? tp_not(on_a) : on_a, twin->choice));
}

void tp_add_boundary(tp_boundaries *all, tp_boundary b) {
    tp_arena *arena = all->build->arena;
    for (int k = 0; k < all->count; k++)
        if (all->of[k].choice == b.choice) return;
    if (!(b.gradient = TP_TAKE(arena, tp_expr, all->n_states))) return;
    bool reads_states = false;
    for (int i = 0; i < all->n_states; i++) {
        b.gradient[i] = tp_map_get(all->by_state[i], b.level);
        reads_states |= !tp_is_value(b.gradient[i], 0);
    }
    tp_boundary *grown = reads_states ? tp_arena_grow(arena, all->of, (size_t)all->count, sizeof b) : NULL;
    if (!grown) return;
    tp_expr one = tp_like(b.level, 1);
    b.sense = b.is_equality ? tp_select(tp_lt(b.level, tp_like(one, 0)), tp_neg(one), one) : tp_neg(one);
    b.size = tp_magnitude(all->sizes, b.level);
    b.steer = tp_like(one, 0);
    for (int side = 0; side < 2; side++)
        tp_map_set(b.to_side[side] = tp_substitution(all->build->graph, NULL, NULL), b.choice, b.value[side]);
    for (int k = 0; k < all->count; k++) {
        take_twin(all, &b, &grown[k]);
        take_twin(all, &grown[k], &b);
    }
    (all->of = grown)[all->count++] = b;
}

bool tp_find_jumps(const tp_boundaries *all, const tp_expr *rates, int count) {
    for (int k = 0; k < all->count; k++) {
        tp_boundary *b = &all->of[k];
        if (!(b->jump = TP_TAKE(all->build->arena, tp_expr, count))) return false;
        for (int i = 0; i < count; i++) b->jump[i] = tp_jump_across(b, rates[i]);
        b->steer = tp_along_gradient(all, b, b->jump, b->steer);
    }
    return true;
}

tp_expr tp_is_continuous(const tp_boundaries *all, const tp_boundary *b, tp_expr value, tp_expr reach) {
    tp_expr jump = tp_jump_across(b, value);
    if (tp_is_value(jump, 0)) return tp_boolean(all->build->graph, true);
    tp_map *uphill = tp_derivative(all->build->graph);
    for (int i = 0; i < all->n_states; i++) tp_map_set(uphill, all->states[i], b->gradient[i]);
    tp_expr climb = tp_along_gradient(all, b, b->gradient, tp_like(jump, 0));
    return tp_le(tp_mul(tp_abs(jump), climb), tp_mul(reach, tp_abs(tp_map_get(uphill, jump))));
}
