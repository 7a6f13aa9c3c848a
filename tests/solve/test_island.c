/* The linear algebra of islands, against the equations that it solves. */
#include "base/blas.h"
#include "solve/cone/reduction.h"
#include "solve/cone/split.h"

#include <limits.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

enum { BODIES = 70, BLOCKS = 400, JOINTS = 60, FEWER_BLOCKS = JOINTS + 32 };

static tp_constraint_block blocks[BLOCKS];
static tp_cone_problem problem = {.blocks = blocks};
static tp_cone_limits limits = {.blocks = BLOCKS, .bilateral = JOINTS, .nodes = 2 * BODIES};
static const tp_island_sizes sizes = {BLOCKS, BLOCKS};
static tp_isa isa;
static tp_arena arena;
static uint64_t seed;

static int draw(int below) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (int)((seed >> 33) % (uint64_t)below);
}

/* Bodies have 1 to 6 velocities. The first blocks are rows of joints, of which every third repeats the one before. */
static const tp_island *random_island(int count) {
    int first[BODIES + 1] = {0};
    seed = 1;
    problem.count = count;
    for (int body = 0; body < BODIES; body++) first[body + 1] = first[body] + 1 + draw(6);
    for (int i = 0; i < count; i++) {
        tp_constraint_block *block = &blocks[i];
        *block = (tp_constraint_block){
            .bilateral = i < JOINTS, .rows = i < JOINTS ? 1 : 1 + draw(3), .weight = 1, .friction = 1};
        int a = draw(BODIES), ends[2] = {a, (a + 1 + draw(BODIES - 1)) % BODIES};
        for (int side = 0; side < 2; side++)
            for (int v = first[ends[side]]; v < first[ends[side] + 1]; v++) block->velocity[block->width++] = v;
        for (int k = 0; k < 3; k++) {
            block->q[k] = draw(2001) / 1000.0 - 1;
            block->p[k] = draw(9) - 4;
            for (int j = 0; j < block->width; j++) block->g[k][j] = draw(2001) / 1000.0 - 1;
        }
        if (i < JOINTS && i % 3 == 2) *block = blocks[i - 1];
    }
    problem.velocities = limits.velocities = first[BODIES];
    assert_int_equal(tp_isa_choose(&isa, NULL), TP_OK);
    tp_splitter *splitter = tp_splitter_create(&limits, isa, &arena);
    assert_non_null(splitter);
    tp_split(splitter, &problem, true);
    return tp_next_island(splitter);
}

/* With x from (I + G'D G) x = G'p, the impulses p - D G x give x again. */
static void assert_solves(const tp_island *island) {
    tp_stiffness stiffness = tp_take_stiffness(&sizes, &arena);
    tp_triples u = tp_take_triples(&sizes, &arena), rest = tp_take_triples(&sizes, &arena);
    double *x = tp_take_vector(&sizes, &arena), *again = tp_take_vector(&sizes, &arena);
    for (int i = 0; i < island->count; i++)
        for (int k = 0; k < 3; k++)
            for (int j = 0; j < 3; j++) stiffness.d[k][j][i] = k == j ? 5 + draw(5) : draw(5) - 2;
    tp_island_motion(island, &island->p, x);
    tp_island_factor(island, &stiffness);
    tp_island_solve(island, x);
    tp_island_rates(island, x, &u);
    tp_copy_triples(island, &island->p, &rest);
    for (int i = 0; i < island->count; i++)
        for (int k = 0; k < 3; k++)
            for (int j = 0; j < 3; j++) rest.at[k][i] -= stiffness.d[k][j][i] * u.at[j][i];
    tp_island_motion(island, &rest, again);
    for (int j = 0; j < island->columns; j++) assert_true(fabs(x[j] - again[j]) < 1e-11);
}

static void factors_solve_with_blas_and_without(void **state) {
    (void)state;
    const tp_island *island = random_island(BLOCKS);
    const int fronts[] = {INT_MAX, TP_BLAS_FRONT, 1};
    for (int k = 0; k < TP_COUNT(fronts); k++) {
        island->system->blas_front = fronts[k];
        tp_system_plan(island->system);
        bool uses_blas = false;
        for (int j = 0; j < island->system->matrix.nodes; j++) uses_blas |= island->system->panel_end[j] != 0;
        assert_int_equal(uses_blas, k > 0);
        assert_solves(island);
    }
    tp_arena_free(&arena);
}

static void redundant_joints_hold_and_share_their_load_once_eliminated(void **state) {
    (void)state;
    const tp_island *island = random_island(FEWER_BLOCKS);
    tp_reduction *reduction = tp_reduction_create(&limits, isa, &arena);
    const tp_delassus *d = tp_reduce(reduction, island, true);
    assert_non_null(d);

    tp_triples u = tp_take_triples(&sizes, &arena);
    double *x = tp_take_vector(&sizes, &arena);
    tp_restore_bilateral(reduction, island);
    tp_island_state(island, x, &u);
    for (int i = 0; i < JOINTS; i++) assert_true(fabs(u.at[0][i]) < 1e-10);
    for (int i = 2; i < JOINTS; i += 3) assert_true(fabs(island->p.at[0][i] - island->p.at[0][i - 1]) < 1e-10);
    for (int i = 0, n = 3 * d->contacts; i < n; i++) {
        double rate = d->q[i];
        for (int j = 0; j < n; j++) rate += d->w[i * n + j] * island->p.at[j % 3][JOINTS + j / 3];
        assert_true(fabs(u.at[i % 3][JOINTS + i / 3] - rate) < 1e-10);
    }
    tp_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(factors_solve_with_blas_and_without),
                                       cmocka_unit_test(redundant_joints_hold_and_share_their_load_once_eliminated)};
    tp_blas_set_threads(1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
