/* A level g slides if it turns back in the step after it has crossed 0, and had crossed by no more than the force's
 * jump could take it in a step: |g| <= h |dF| |dg/dv|, both in the norm of the inverse mass. It does until it moves
 * away. */
#include "rigid/chatter.h"

#include "expr/deduce.h"
#include "mechanics/load_norm.h"
#include "ode/boundaries.h"
#include "rigid/impulsive.h"

#include <math.h>

/* sign() jumps by twice what either of its comparisons does; and as much again is margin. */
static const double REACH = 4;
/* A signal feels a jump if its second difference is over the first share of its size. Below the second share of the
 * jump, that is rounding. */
static const double FELT = 0.01, NOISE = 1e-9;

typedef struct level {
    tp_expr test;     /* a comparison or an abs() in a force */
    tp_expr value;    /* g */
    tp_expr strength; /* |dF| */
    tp_expr slides;   /* a mask */
} level;

struct tp_chatter {
    tp_scene *scene;
    tp_program *observe;
    tp_map *observer, *plain; /* the second gives signals as forces read them */
    tp_expr previous_time;
    int count;
    level *levels;
    /* NULL until they are needed. The masks say that some level slides; and that the step before the last had a force
     * on a side on which it does not stay. */
    tp_expr slides, turns_back, noise, onset;
    tp_notes of_signal; /* a mask: it chatters */
};

static bool is_comparison(tp_expr node) {
    return node->op == TP_OP_LT || node->op == TP_OP_LE || node->op == TP_OP_EQ || node->op == TP_OP_NE;
}

/* Whether it is a signal that a jump of a given force can reach at once. */
static bool is_load(const tp_plan *plan, tp_expr node) {
    if (node->op != TP_OP_INPUT || node->input.kind != TP_INPUT_SIGNAL) return false;
    const tp_signal *signal = &plan->signals[node->input.index];
    return signal->owner == TP_OF_FORCE ? tp_is_given(&plan->model.forces[signal->item])
                                        : tp_reads_impulsive(plan, node);
}

typedef struct reading {
    const tp_plan *plan;
    bool velocity, load, test;
} reading;

static void note_reading(void *context, tp_expr node) {
    reading *r = context;
    r->load |= is_load(r->plan, node);
    r->test |= node->variation == TP_PER_STEP && (is_comparison(node) || node->op == TP_OP_ABS);
    if (node->op == TP_OP_INPUT && node->input.kind == TP_INPUT_SIGNAL)
        r->velocity |= tp_jumps_in_impact(&r->plan->signals[node->input.index]);
}

static bool may_switch(const tp_plan *plan, const tp_force *force) {
    reading r = {.plan = plan};
    if (tp_is_given(force)) tp_visit(force->value.at, 3, note_reading, &r);
    return r.velocity && r.test;
}

bool tp_chatter_may_spoil(const tp_plan *plan, const tp_output *output) {
    bool switches = false;
    for (int f = 0; plan->analysis.type == TP_ANALYSIS_TIMESTEP && f < plan->model.n_forces && !switches; f++)
        switches = may_switch(plan, &plan->model.forces[f]);
    if (!switches || output->reducer == TP_REDUCE_NONE || output->reducer == TP_REDUCE_FIRST) return false;
    reading r = {.plan = plan};
    tp_visit((tp_expr[]){output->value, output->when}, output->when ? 2 : 1, note_reading, &r);
    return r.load || (r.velocity && r.test);
}

typedef struct finding {
    tp_chatter *chatter;
    const tp_force *force;
    tp_vec value;
} finding;

static tp_vec on_side(const finding *f, tp_expr test, bool side) {
    tp_map *map = tp_substitution(test->graph, NULL, NULL);
    tp_map_set(map, test, is_comparison(test) ? tp_boolean(test->graph, side) : tp_scale(side ? 1 : -1, test->arg[0]));
    return tp_map_vec(map, f->value);
}

static void note_test(void *context, tp_expr node) {
    const finding *f = context;
    tp_chatter *c = f->chatter;
    if (node->variation != TP_PER_STEP || !(is_comparison(node) || node->op == TP_OP_ABS)) return;
    tp_vec jump = tp_vec_sub(on_side(f, node, true), on_side(f, node, false));
    tp_expr strength = tp_given_load_norm(c->scene, f->force, jump);
    for (level *known = c->levels; known && known < c->levels + c->count; known++)
        if (known->test == node) {
            known->strength = tp_add(known->strength, strength);
            return;
        }
    level *grown = tp_arena_grow(c->scene->build->arena, c->levels, (size_t)c->count, sizeof *grown);
    if (!grown) return;
    tp_expr value = is_comparison(node) ? tp_sub(node->arg[0], node->arg[1]) : node->arg[0];
    (c->levels = grown)[c->count++] = (level){node, value, strength, NULL};
}

tp_chatter *tp_chatter_create(tp_scene *scene, tp_program *observe, tp_map *observer, tp_expr previous_time) {
    const tp_plan *plan = scene->build->plan;
    tp_chatter found = {scene, observe, observer, .previous_time = previous_time};
    for (int i = 0; i < plan->model.n_forces; i++) {
        if (!may_switch(plan, &plan->model.forces[i])) continue;
        if (!found.plain) found.plain = tp_scene_observer(scene, NULL, NULL);
        finding f = {&found, &scene->model.forces[i], tp_map_vec(found.plain, plan->model.forces[i].value)};
        tp_visit(f.value.at, 3, note_test, &f);
    }
    tp_chatter *c = found.count ? TP_TAKE(scene->build->arena, tp_chatter, 1) : NULL;
    if (c) *c = found;
    return c;
}

/* A slot that starts each row as 0. */
static tp_expr new_memory(const tp_chatter *c) {
    tp_compiler *compiler = c->scene->build->compiler;
    int slot = tp_reserve(compiler, 1);
    tp_assign(tp_setup_program(compiler), slot, tp_like(c->previous_time, 0));
    return tp_slot(compiler, slot, TP_PER_STEP);
}

/* Gives what it then holds. An instant that is observed again leaves it as it is, but for the start. */
static tp_expr keep(const tp_chatter *c, tp_expr memory, tp_expr value) {
    tp_expr now = c->scene->build->time;
    value = tp_select(tp_or(tp_gt(now, c->previous_time), tp_eq(now, tp_like(now, 0))), value, memory);
    if (memory->op == TP_OP_INPUT) tp_assign(c->observe, memory->input.index, value);
    return value;
}

/* At the last observation; and at the start, at this one. */
static tp_expr before(const tp_chatter *c, tp_expr value) {
    tp_expr memory = new_memory(c), now = c->scene->build->time;
    keep(c, memory, value);
    return tp_select(tp_gt(now, tp_like(now, 0)), memory, value);
}

/* A mask that `sets` sets, and that then holds while `lasts` does. */
static tp_expr latch(const tp_chatter *c, tp_expr sets, tp_expr lasts) {
    tp_expr memory = new_memory(c);
    return tp_truth(keep(c, memory, tp_number(tp_or(sets, tp_and(tp_truth(memory), lasts)))));
}

typedef struct sloping {
    const tp_scene *scene;
    tp_expr value, sum;
} sloping;

static void add_slope(void *context, tp_expr node) {
    sloping *s = context;
    const tp_scene *scene = s->scene;
    int j = node->op == TP_OP_INPUT ? node->input.index - scene->state_slot - scene->n_positions : -1;
    if (j < 0 || j >= scene->n_velocities) return;
    tp_map *by_node = tp_derivative(node->graph);
    tp_map_set(by_node, node, tp_like(node, 1));
    for (int d = 0; d < TP_DIRECTIONS * scene->model.n_bodies; d++) {
        const tp_scene_body *body = &scene->bodies[d / TP_DIRECTIONS];
        int k = d % TP_DIRECTIONS;
        if (body->velocity[k] != j) continue;
        tp_vec load[2] = {tp_vec_zero(node->graph), tp_vec_zero(node->graph)};
        load[k / 3].at[k % 3] = tp_map_get(by_node, s->value);
        s->sum = tp_add(s->sum, tp_sqrt(tp_squared_load(body, load[0], load[1])));
    }
}

/* A step that begins just on the level, as one from rest does, may have the force of neither side. */
static void follow_level(tp_chatter *c, level *own) {
    tp_expr g = own->value, zero = tp_like(g, 0);
    sloping slope = {c->scene, g, zero};
    tp_visit(&g, 1, add_slope, &slope);
    own->slides = tp_boolean(g->graph, false);
    if (tp_is_value(slope.sum, 0)) return;
    tp_expr step = tp_sub(c->scene->build->time, c->previous_time), last = before(c, g), change = tp_sub(g, last);
    tp_expr side =
        tp_number(is_comparison(own->test) && own->test->op != TP_OP_EQ && own->test->op != TP_OP_NE ? own->test
                                                                                                     : tp_lt(g, zero));
    tp_expr crosses = tp_ne(side, before(c, side));
    tp_expr reach = tp_mul(tp_scale(REACH, step), tp_mul(own->strength, slope.sum));
    tp_expr arrived = tp_truth(before(c, tp_number(tp_and(crosses, tp_le(tp_abs(change), reach)))));
    tp_expr leaves = tp_and(tp_eq(last, zero), tp_lt(tp_scale(FELT, tp_abs(change)), reach));
    tp_expr left = tp_truth(before(c, tp_number(tp_and(crosses, leaves))));
    tp_expr returns = tp_and(arrived, tp_lt(tp_mul(change, before(c, change)), zero));
    own->slides = latch(c, returns, tp_or(crosses, tp_le(tp_abs(g), tp_abs(last))));
    c->slides = tp_or(c->slides, own->slides);
    c->turns_back = tp_or(c->turns_back, tp_or(returns, left));
    c->noise = tp_max(tp_scale(NOISE, own->strength), c->noise);
}

static void follow_levels(tp_chatter *c) {
    if (c->slides) return;
    c->slides = c->turns_back = tp_boolean(c->scene->build->graph, false);
    c->noise = tp_like(c->previous_time, 0);
    for (int k = 0; k < c->count; k++) follow_level(c, &c->levels[k]);
}

tp_expr tp_chatter_onset(tp_chatter *c) {
    if (!c->onset) c->onset = before(c, c->previous_time);
    return c->onset;
}

static tp_expr load_chatters(tp_chatter *c, tp_expr signal) {
    tp_expr known = tp_note(&c->of_signal, signal);
    if (known) return known;
    follow_levels(c);
    tp_expr x = tp_map_get(c->observer, signal), last = before(c, x), earlier = before(c, last);
    tp_expr size = tp_max(tp_abs(x), tp_max(tp_abs(last), tp_abs(earlier)));
    tp_expr jumps =
        tp_gt(tp_abs(tp_sub(tp_sub(x, last), tp_sub(last, earlier))), tp_fma(tp_like(x, FELT), size, c->noise));
    known = latch(c, tp_and(c->turns_back, jumps), c->slides);
    tp_set_note(&c->of_signal, c->scene->build->arena, signal, (void *)known);
    return known;
}

static tp_expr without_abs(tp_expr node) { return node->op == TP_OP_ABS ? node->arg[0] : node; }

/* A sum over time of the two sides of a switch is their mix. But under sign(v), as of an equality, 0 is a third case.
 */
static tp_expr comparison_chatters(tp_chatter *c, tp_expr node, tp_reducer reducer) {
    tp_expr slides = tp_boolean(c->scene->build->graph, false);
    reading r = {.plan = c->scene->build->plan};
    tp_visit(&node, 1, note_reading, &r);
    if (!r.velocity || r.load) return slides;
    tp_expr own =
        tp_sub(tp_map_get(c->plain, without_abs(node->arg[0])), tp_map_get(c->plain, without_abs(node->arg[1])));
    int tests = 0;
    for (const level *other = c->levels; other < c->levels + c->count; other++) {
        if (!tp_are_one_level(own, other->value)) continue;
        follow_levels(c);
        slides = tp_or(slides, other->slides);
        tests += is_comparison(other->test) ? 1 : 2;
    }
    bool mixes = reducer == TP_REDUCE_INTEGRAL || reducer == TP_REDUCE_MEAN || reducer == TP_REDUCE_RMS ||
                 (reducer == TP_REDUCE_DURATION && tests == 1);
    return mixes && node->op != TP_OP_EQ && node->op != TP_OP_NE ? tp_boolean(slides->graph, false) : slides;
}

enum { FREE, LINEAR, CURVED };

typedef struct judging {
    tp_chatter *chatter;
    tp_reducer reducer;
    bool counts_loads;
    tp_expr mask;
} judging;

/* How a node depends on loads. */
static double degree_in_loads(void *context, tp_expr node, const double of[3]) {
    const judging *j = context;
    double most = fmax(of[0], fmax(of[1], of[2]));
    switch (node->op) {
    case TP_OP_INPUT: return is_load(j->chatter->scene->build->plan, node) ? LINEAR : FREE;
    case TP_OP_ADD:
    case TP_OP_SUB:
    case TP_OP_NEG:
    case TP_OP_SELECT:
    case TP_OP_WHEN: return most;
    case TP_OP_MUL:
    case TP_OP_FMA: return of[0] != FREE && of[1] != FREE ? CURVED : most;
    case TP_OP_DIV: return of[1] != FREE ? CURVED : most;
    default: return most != FREE ? CURVED : FREE;
    }
}

static void note_chatter(void *context, tp_expr node) {
    judging *j = context;
    if (j->counts_loads && is_load(j->chatter->scene->build->plan, node))
        j->mask = tp_or(j->mask, load_chatters(j->chatter, node));
    if (is_comparison(node)) j->mask = tp_or(j->mask, comparison_chatters(j->chatter, node, j->reducer));
}

/* `first: v <= 0` is the time of the arrival, whatever follows it. */
tp_expr tp_chatters(tp_chatter *c, tp_expr value, tp_reducer reducer) {
    tp_build *build = c->scene->build;
    judging j = {c, reducer, true, tp_boolean(build->graph, false)};
    double degree = tp_deduce(value, degree_in_loads, &j);
    if (reducer == TP_REDUCE_FIRST && value->op == TP_OP_LE && degree == FREE) return j.mask;
    j.counts_loads = degree == CURVED || (reducer != TP_REDUCE_INTEGRAL && reducer != TP_REDUCE_MEAN);
    tp_visit(&value, 1, note_chatter, &j);
    return j.mask;
}

tp_expr tp_chatter_reason(const tp_chatter *c, const char *kind, const char *name) {
    return tp_like(c->previous_time,
                   tp_add_reason(c->scene->build, TP_ROW_OUT_OF_MODEL,
                                 "%s '%s' reads a force or a switch that turns back and forth from step to step, as "
                                 "sign(v) does at rest; use a joint's 'friction', or the analysis 'rigid'",
                                 kind, name));
}
