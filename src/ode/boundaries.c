#include "ode/boundaries.h"

/* Two levels have one direction if their gradients have this squared cosine. */
static const double PARALLEL = 1 - 1e-9;

tp_boundaries *tp_boundaries_create(tp_build *build, const tp_expr *states, int n_states, tp_expr band) {
    tp_boundaries *all = TP_TAKE(build->arena, tp_boundaries, 1);
    tp_map **by_state = TP_TAKE(build->arena, tp_map *, n_states);
    if (!all || !by_state) return NULL;
    *all = (tp_boundaries){build, n_states, 0,        states,
                           band,  NULL,     by_state, .sizes = tp_encloser_create(build->graph, build->arena)};
    for (int i = 0; i < n_states; i++) {
        tp_map_set(by_state[i] = tp_derivative(build->graph), states[i], tp_like(band, 1));
        tp_set_note(&all->of_state, build->arena, states[i], (void *)&by_state[i]);
    }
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
    for (int i = 0; i < all->n_states; i++)
        if (!tp_is_value(b->gradient[i], 0)) sum = tp_fma(b->gradient[i], change[i], sum);
    return sum;
}

static tp_expr either(tp_expr mask, tp_expr yes, tp_expr no) {
    return tp_or(tp_and(mask, yes), tp_and(tp_not(mask), no));
}

/* A level is the first less the second. */
static void split_level(tp_expr level, tp_expr sides[2]) {
    bool is_negated = level->op == TP_OP_NEG;
    if (is_negated) level = level->arg[0];
    tp_expr first = level, second = tp_like(level, 0);
    if (level->op == TP_OP_SUB) first = level->arg[0], second = level->arg[1];
    for (int k = 0; k < 2 && level->op == TP_OP_ADD; k++)
        if (level->arg[k]->variation != TP_PER_STEP) first = level->arg[!k], second = tp_neg(level->arg[k]);
    sides[is_negated] = first;
    sides[!is_negated] = second;
}

/* If two levels have a side in common, gives their other sides. */
static bool share_a_side(tp_expr a, tp_expr b, tp_expr others[2]) {
    tp_expr of_a[2], of_b[2];
    split_level(a, of_a);
    split_level(b, of_b);
    for (int i = 0; i < 4; i++) {
        others[0] = of_a[1 - i / 2];
        others[1] = of_b[1 - i % 2];
        if (of_a[i / 2] == of_b[i % 2] && of_a[i / 2]->variation == TP_PER_STEP) return true;
    }
    return false;
}

bool tp_are_one_level(tp_expr a, tp_expr b) {
    tp_expr others[2];
    return a == b || (share_a_side(a, b, others) && others[0] == others[1]);
}

bool tp_are_apart(tp_expr a, tp_expr b) {
    tp_expr others[2];
    return share_a_side(a, b, others) && tp_is_constant(others[0]) && tp_is_constant(others[1]) &&
           others[0]->value != others[1]->value;
}

tp_expr tp_is_twin(const tp_boundaries *all, const tp_boundary *b, const tp_boundary *twin) {
    tp_expr zero = tp_like(b->level, 0), never = tp_boolean(zero->graph, false);
    if (twin->is_equality || tp_are_apart(b->level, twin->level)) return never;
    tp_expr dot = tp_along_gradient(all, b, twin->gradient, zero);
    if (tp_is_value(dot, 0)) return never;
    tp_expr own = tp_along_gradient(all, b, b->gradient, zero),
            other = tp_along_gradient(all, twin, twin->gradient, zero);
    tp_expr apart = tp_abs(tp_fms(b->level, tp_div(dot, own), twin->level));
    return tp_and(tp_gt(tp_square(dot), tp_scale(PARALLEL, tp_mul(own, other))),
                  tp_le(apart, tp_mul(all->band, twin->size)));
}

/* Gives `twin` its own value on each side of `b`, wherever the two are one level. An equality fails on both. */
static void take_twin(const tp_boundaries *all, const tp_boundary *b, const tp_boundary *twin) {
    bool fails = twin->is_equality && !b->is_equality && tp_are_one_level(b->level, twin->level);
    for (int side = 0; fails && side < 2; side++) tp_map_set(b->to_side[side], twin->choice, twin->value[0]);
    tp_expr is_same = tp_is_twin(all, b, twin), zero = tp_like(b->level, 0);
    if (tp_is_never(is_same)) return;
    tp_expr on_a = tp_lt(tp_mul(b->sense, tp_along_gradient(all, b, twin->gradient, zero)), zero);
    for (int side = 0; side < 2; side++)
        tp_map_set(b->to_side[side], twin->choice, either(is_same, side ? tp_not(on_a) : on_a, twin->choice));
}

typedef struct reading {
    const tp_boundaries *all;
    tp_boundary *b;
} reading;

/* The gradient is made at the first state that the level reads. */
static void note_state(void *context, tp_expr node) {
    const reading *r = context;
    tp_map **by_state = tp_note(&r->all->of_state, node);
    tp_expr slope = by_state ? tp_map_get(*by_state, r->b->level) : NULL;
    if (!slope || tp_is_value(slope, 0)) return;
    if (!r->b->gradient) {
        if (!(r->b->gradient = TP_TAKE(r->all->build->arena, tp_expr, r->all->n_states))) return;
        for (int i = 0; i < r->all->n_states; i++) r->b->gradient[i] = tp_like(slope, 0);
    }
    r->b->gradient[by_state - r->all->by_state] = slope;
}

void tp_add_boundary(tp_boundaries *all, tp_boundary b) {
    tp_arena *arena = all->build->arena;
    for (int k = 0; k < all->count; k++)
        if (all->of[k].choice == b.choice) return;
    tp_visit(&b.level, 1, note_state, &(reading){all, &b});
    tp_boundary *grown = b.gradient ? tp_arena_grow(arena, all->of, (size_t)all->count, sizeof b) : NULL;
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
