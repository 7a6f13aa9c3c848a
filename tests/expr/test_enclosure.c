/* Enclosures hold dense samples of random expressions along random paths, and tighten at third order. */
#include "expr/compile.h"
#include "expr/enclosure.h"
#include "expr/intern.h"
#include "expr/scalar.h"
#include "expr/transform.h"

#include "support.h"

#include <stdlib.h>

enum { LEAVES = 2, SAMPLES = 40 };
/* A leaf is its chord and a bow that runs straight from one value to another. */
enum { END, START, FIRST_BOW, LAST_BOW, PER_LEAF };
enum { LOW, HIGH, NATURAL_LOW, NATURAL_HIGH, BEND, SPREAD, ROUGH_LOW, ROUGH_HIGH, VALUE, MAGNITUDE, RESULTS };

static const tp_op smooth[] = {TP_OP_ADD,  TP_OP_SUB,  TP_OP_MUL,   TP_OP_DIV,  TP_OP_FMA,   TP_OP_NEG,
                               TP_OP_SQRT, TP_OP_EXP,  TP_OP_EXPM1, TP_OP_LOG,  TP_OP_LOG1P, TP_OP_LOG2,
                               TP_OP_POW,  TP_OP_SIN,  TP_OP_COS,   TP_OP_TAN,  TP_OP_ASIN,  TP_OP_ACOS,
                               TP_OP_ERF,  TP_OP_TANH, TP_OP_LOG10, TP_OP_ATAN2};
static const tp_op rough[] = {TP_OP_ABS, TP_OP_MIN, TP_OP_MAX, TP_OP_FLOOR, TP_OP_SELECT};

typedef struct rig {
    tp_arena arena;
    tp_graph *graph;
    tp_compiler *compiler;
    int inputs, results;
    tp_program *program;
    tp_pack *frame;
} rig;

static tp_expr input(const rig *r, int leaf, int part) {
    return tp_slot(r->compiler, r->inputs + leaf * PER_LEAF + part, TP_PER_STEP);
}

static tp_interval bow_of_leaf(void *context, int leaf) {
    return tp_between(input(context, leaf, FIRST_BOW), input(context, leaf, LAST_BOW));
}

static rig begin(void) {
    rig r = {.graph = tp_graph_create()};
    r.compiler = tp_compiler_create(r.graph, 0);
    r.inputs = tp_reserve(r.compiler, LEAVES * PER_LEAF);
    r.results = tp_reserve(r.compiler, RESULTS);
    return r;
}

static void enclose(rig *r, tp_expr node) {
    tp_encloser *e = tp_encloser_create(r->graph, &r->arena);
    for (int i = 0; i < LEAVES; i++) tp_add_leaf(e, input(r, i, END), input(r, i, START), bow_of_leaf, r, i);
    tp_enclosure f = tp_enclose(e, node);
    tp_interval rough_bow = f.rough_bow.low ? f.rough_bow : tp_just(tp_like(node, NAN));
    const tp_expr results[RESULTS] = {
        f.range.low, f.range.high,  f.natural.low,  f.natural.high, f.bend,
        f.spread,    rough_bow.low, rough_bow.high, node,           tp_magnitude(e, node)};
    r->program = tp_program_begin(r->compiler);
    for (int i = 0; i < RESULTS; i++) tp_assign(r->program, r->results + i, results[i]);
    assert_int_equal(tp_compiler_finish(r->compiler, NULL), TP_OK);
    r->frame = tp_frame_create(r->compiler);
}

static void end(rig *r) {
    free(r->frame);
    tp_compiler_destroy(r->compiler);
    tp_graph_destroy(r->graph);
    tp_arena_free(&r->arena);
}

static double *given(const rig *r, int lane, int leaf, int part) {
    return &r->frame[r->inputs + leaf * PER_LEAF + part].lane[lane];
}

static double result(const rig *r, int lane, int which) { return r->frame[r->results + which].lane[lane]; }

static tp_expr operation(tp_op op, tp_expr a, tp_expr b, tp_expr c) {
    if (op == TP_OP_SELECT) return tp_select(tp_lt(a, b), c, b);
    bool has_two = (op >= TP_OP_ADD && op <= TP_OP_FMA) || op == TP_OP_MIN || op == TP_OP_MAX || op == TP_OP_POW ||
                   op == TP_OP_ATAN2;
    return tp_apply(op, a, has_two ? b : NULL, op == TP_OP_FMA ? c : NULL);
}

static tp_expr random_expression(const rig *r, uint64_t *seed, int operations) {
    tp_expr made[8] = {input(r, 0, END), input(r, 1, END), tp_constant(r->graph, below(seed, 2) ? -3 : 0.7)};
    int count = 3;
    for (tp_expr last = made[0]; count < 3 + operations; made[count++] = last) {
        int pick = below(seed, TP_COUNT(smooth) + TP_COUNT(rough));
        tp_op op = pick < TP_COUNT(smooth) ? smooth[pick] : rough[pick - TP_COUNT(smooth)];
        tp_expr other = made[below(seed, count)], third = made[below(seed, count)];
        last = below(seed, 4) ? operation(op, last, other, third) : operation(op, other, last, third);
    }
    return made[count - 1];
}

typedef struct sample {
    const rig *r;
    int lane;
    double s, *values;
} sample;

static void evaluate(void *context, tp_expr node) {
    const sample *at = context;
    double x[3] = {0}, s = at->s, *value = &at->values[node->id];
    if (node->op == TP_OP_INPUT) {
        double part[PER_LEAF];
        for (int k = 0; k < PER_LEAF; k++) part[k] = at->r->frame[node->input.index + k].lane[at->lane];
        *value = (1 - s) * part[START] + s * part[END] + s * (1 - s) * ((1 - s) * part[FIRST_BOW] + s * part[LAST_BOW]);
        return;
    }
    for (int k = 0; k < 3 && node->arg[k]; k++) x[k] = at->values[node->arg[k]->id];
    *value = tp_is_constant(node) ? node->value : tp_scalar_apply(node->op, x[0], x[1], x[2]);
    /* Nothing is claimed of what is made from an undefined or overflowing part. */
    if (!tp_is_constant(node) && !tp_op_is_test(node->op) && !isfinite(*value)) at->values[-1] = NAN;
}

static double value_at(const rig *r, tp_expr node, int lane, double s) {
    double values[64] = {0};
    assert_true(node->id < TP_COUNT(values) - 1);
    tp_visit(&node, 1, evaluate, &(sample){r, lane, s, values + 1});
    return values[0] + values[1 + node->id];
}

/* Gives how many samples had a finite bow to lie in. */
static int check_lane(const rig *r, tp_expr node, int lane, int trial) {
    double first = value_at(r, node, lane, 0), last = value_at(r, node, lane, 1);
    int bowed = 0;
    for (int i = 1; i < SAMPLES; i++) {
        double s = (double)i / SAMPLES, f = value_at(r, node, lane, s);
        if (isnan(f)) continue;
        double slack = 1e-9 * (1 + fabs(f) + fmax(result(r, lane, MAGNITUDE), 0));
        for (int k = LOW; k <= NATURAL_LOW; k += 2)
            if (f < result(r, lane, k) - slack || f > result(r, lane, k + 1) + slack)
                fail_msg("trial %d, lane %d: %g is outside [%g, %g]", trial, lane, f, result(r, lane, k),
                         result(r, lane, k + 1));
        double bow = (f - (1 - s) * first - s * last) / (s * (1 - s)), off = fabs(bow - result(r, lane, BEND));
        if (bow < result(r, lane, ROUGH_LOW) - SAMPLES * slack || bow > result(r, lane, ROUGH_HIGH) + SAMPLES * slack)
            fail_msg("trial %d, lane %d: the bow %g is outside its rough bounds", trial, lane, bow);
        if (off > result(r, lane, SPREAD) * (1 + 1e-9) + SAMPLES * slack)
            fail_msg("trial %d, lane %d: the bow is %g off, beyond %g", trial, lane, off, result(r, lane, SPREAD));
        bowed += isfinite(off + result(r, lane, SPREAD));
    }
    return bowed;
}

static void draw_paths(const rig *r, uint64_t *seed) {
    for (int i = 0; i < TP_LANES * LEAVES; i++) {
        int lane = i / LEAVES, leaf = i % LEAVES;
        double length = 6 * pow(0.8, lane), start = uniform(seed, -2, 2);
        *given(r, lane, leaf, START) = start;
        *given(r, lane, leaf, END) = start + length * uniform(seed, -1, 1);
        for (int k = FIRST_BOW; k <= LAST_BOW; k++) *given(r, lane, leaf, k) = length * uniform(seed, -1, 1);
    }
}

static void enclosures_hold_every_sample(void **state) {
    (void)state;
    enum { TRIALS = 600 };
    int bowed = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        uint64_t seed = 7919 * (uint64_t)trial;
        rig r = begin();
        tp_expr node = random_expression(&r, &seed, 1 + trial % 4);
        enclose(&r, node);
        draw_paths(&r, &seed);
        tp_run(r.program, r.frame);
        for (int lane = 0; lane < TP_LANES; lane++) bowed += check_lane(&r, node, lane, trial);
        end(&r);
    }
    assert_true(bowed > TRIALS * TP_LANES * SAMPLES / 3);
}

/* Of two shapes, one of which may swing on an arm, in either of the forms that geometry and `hypot` give. */
static void distances_have_rough_bows(void **state) {
    (void)state;
    for (int trial = 0; trial < 80; trial++) {
        uint64_t seed = 104729 * (uint64_t)trial;
        rig r = begin();
        tp_expr a = input(&r, 0, END), b = input(&r, 1, END);
        tp_expr x = trial & 1 ? tp_add(a, tp_cos(b)) : tp_offset(a, 0.5), y = trial & 1 ? tp_sin(b) : tp_scale(-2, b);
        tp_expr squares = trial & 2 ? tp_add(tp_square(x), tp_square(y)) : tp_fma(x, x, tp_fma(y, y, tp_like(a, 1e-9)));
        tp_expr node = tp_offset(tp_scale(trial & 4 ? -1 : 3, tp_sqrt(squares)), -1);
        enclose(&r, node);
        draw_paths(&r, &seed);
        tp_run(r.program, r.frame);
        for (int lane = 0; lane < TP_LANES; lane++) {
            assert_true(result(&r, lane, ROUGH_LOW) <= result(&r, lane, ROUGH_HIGH));
            check_lane(&r, node, lane, trial);
        }
        end(&r);
    }
}

/* The height of a corner on a body that turns, whose matrix is a quotient of squares. */
static void turned_corners_have_rough_bows(void **state) {
    (void)state;
    int finite = 0;
    for (int trial = 0; trial < 40; trial++) {
        uint64_t seed = 15485863 * (uint64_t)trial;
        rig r = begin();
        tp_expr a = input(&r, 0, END), b = input(&r, 1, END);
        tp_expr scale = tp_div(tp_like(a, 2), tp_fma(a, a, tp_square(b)));
        tp_expr rise = tp_fma(tp_scale(0.3, scale), tp_mul(a, b), tp_fms(scale, tp_square(b), tp_like(a, 1)));
        tp_expr node = (trial & 1 ? tp_add : tp_sub)(a, tp_abs(rise));
        enclose(&r, node);
        draw_paths(&r, &seed);
        tp_run(r.program, r.frame);
        for (int lane = 0; lane < TP_LANES; lane++) {
            finite += isfinite(result(&r, lane, ROUGH_LOW));
            check_lane(&r, node, lane, trial);
        }
        end(&r);
    }
    assert_true(finite > 30 * TP_LANES);
}

static void spreads_are_of_third_order(void **state) {
    (void)state;
    for (int i = 0; i < TP_COUNT(smooth); i++) {
        rig r = begin();
        enclose(&r, operation(smooth[i], input(&r, 0, END), input(&r, 1, END), input(&r, 0, END)));
        for (int k = 0; k < 2 * LEAVES; k++) {
            int lane = k / LEAVES, leaf = k % LEAVES;
            double h = lane ? 1e-3 : 1e-2;
            *given(&r, lane, leaf, START) = 0.3 + 0.4 * leaf;
            *given(&r, lane, leaf, END) = 0.3 + 0.4 * leaf + h;
            *given(&r, lane, leaf, FIRST_BOW) = h * h;
            *given(&r, lane, leaf, LAST_BOW) = h * h * (1 + h);
        }
        tp_run(r.program, r.frame);
        assert_true(fabs(log10(result(&r, 0, SPREAD) / result(&r, 1, SPREAD)) - 3) < 0.1);
        end(&r);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(enclosures_hold_every_sample), cmocka_unit_test(distances_have_rough_bows),
        cmocka_unit_test(turned_corners_have_rough_bows), cmocka_unit_test(spreads_are_of_third_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
