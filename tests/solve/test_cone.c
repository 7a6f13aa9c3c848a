/* Cone problems as plain data, against closed forms and Coulomb's law. */
#include "base/blas.h"
#include "solve/least_norm/shares.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

enum { MOST_BLOCKS = 16, MOST_JOINTS = 2, VELOCITIES = 6 };

static const double opposed[][2] = {{1, 0}, {-1, 0}};
static const tp_facets exact_cone, two_directions = {.count = 2, .corners = opposed};
static tp_constraint_block blocks[MOST_BLOCKS];
static tp_cone_problem problem;
static double x[VELOCITIES];
static uint64_t seed = 1;

static double draw(void) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (double)(seed >> 11) * 0x1p-52 - 1;
}

static void begin(void) { problem = (tp_cone_problem){VELOCITIES, 0, blocks, .scale = 1, .tolerance = 1e-8}; }

/* A point (a, b, 0) of a body of unit mass and inertia, on the floor z = 0. `twist` is its motion without impulses. */
static tp_constraint_block *add_point(double a, double b, int rows, double friction, const double twist[VELOCITIES]) {
    tp_constraint_block *block = &blocks[problem.count++];
    *block = (tp_constraint_block){.rows = rows,
                                   .width = VELOCITIES,
                                   .velocity = {0, 1, 2, 3, 4, 5},
                                   .weight = 1 + a * a + b * b,
                                   .friction = friction,
                                   .g = {{0, 0, 1, b, -a, 0}, {1, 0, 0, 0, 0, -b}, {0, 1, 0, 0, 0, a}}};
    for (int k = 0; k < rows; k++)
        for (int j = 0; j < VELOCITIES; j++) block->q[k] += block->g[k][j] * twist[j];
    return block;
}

/* From the impulses alone. */
static void assert_obeys_the_laws(void) {
    double motion[VELOCITIES] = {0};
    for (const tp_constraint_block *b = blocks; b < blocks + problem.count; b++)
        for (int k = 0; k < b->rows; k++)
            for (int j = 0; j < VELOCITIES; j++) motion[j] += b->g[k][j] * b->p[k];
    for (int j = 0; j < VELOCITIES; j++) assert_true(fabs(motion[j] - x[j]) < 1e-8);
    for (const tp_constraint_block *b = blocks; b < blocks + problem.count; b++) {
        double u[3] = {0};
        for (int k = 0; k < b->rows; k++) {
            u[k] = b->q[k];
            for (int j = 0; j < VELOCITIES; j++) u[k] += b->g[k][j] * motion[j];
        }
        assert_true(fabs(b->bilateral ? u[0] : fmin(u[0], b->p[0])) < 3e-8);
        if (b->bilateral) continue;
        double limit = b->friction * b->p[0], slip = hypot(u[1], u[2]);
        assert_true(hypot(b->p[1], b->p[2]) < limit + 3e-8);
        assert_true(fabs(b->p[1] * u[1] + b->p[2] * u[2] + limit * slip) < 1e-7 * (1 + slip));
    }
}

/* Solves, and then shares the loads. */
static tp_cone_verdict solve(void) {
    tp_arena arena = {0};
    tp_isa isa;
    assert_int_equal(tp_isa_choose(&isa, NULL), TP_OK);
    tp_cone_limits limits = {problem.count, 0, VELOCITIES, 2, &two_directions, &exact_cone};
    for (int i = 0; i < problem.count; i++) limits.bilateral += blocks[i].bilateral;
    tp_cone_solver *solver = tp_cone_solver_create(&limits, isa, &arena);
    tp_sharing *sharing = tp_sharing_create(&limits, &arena);
    assert_true(solver && sharing);
    tp_cone_verdict verdict = tp_cone_solve(solver, &problem, TP_CONE_EVERY_STAGE, x);
    if (verdict == TP_CONE_SOLVED) {
        assert_obeys_the_laws();
        assert_int_equal(tp_share_loads(sharing, &problem, x), TP_SHARED);
        assert_obeys_the_laws();
    }
    tp_cone_solver_destroy(solver);
    tp_arena_free(&arena);
    return verdict;
}

static void assert_near(double value, double expected) { assert_true(fabs(value - expected) < 1e-7); }

/* The loads are linear in the place: 1/7, 2/7 and 4/7. Stuck points take a push equally, until one reaches its cone. */
static void a_beam_on_three_points_loads_them_as_springs_would(void **state) {
    (void)state;
    const double places[] = {-2, -1, 1}, loads[] = {1.0 / 7, 2.0 / 7, 4.0 / 7}, pushes[] = {0, 0.1, 2};
    for (int k = 0; k < TP_COUNT(pushes); k++) {
        begin();
        for (int i = 0; i < 3; i++) add_point(places[i], 0, 2, 0.5, (double[VELOCITIES]){pushes[k], 0, -1})->p[0] = i;
        assert_int_equal(solve(), TP_CONE_SOLVED);
        for (int i = 0; i < 3; i++) {
            assert_near(blocks[i].p[0], loads[i]);
            assert_near(blocks[i].p[1], pushes[k] < 0.5 ? -pushes[k] / 3 : -0.5 * loads[i]);
        }
    }
}

static void a_hinge_takes_what_two_points_beside_it_leave(void **state) {
    (void)state;
    const double falling[VELOCITIES] = {0, 0, -1};
    begin();
    add_point(-1, 0, 1, 0, falling)->bilateral = true;
    add_point(0, 0, 1, 0, falling)->p[0] = 1;
    add_point(1, 0, 1, 0, falling);
    assert_int_equal(solve(), TP_CONE_SOLVED);
    for (int i = 0; i < 3; i++) assert_near(blocks[i].p[0], (double[]){0.4, 0.2, 0.4}[i]);
}

/* In a problem of forces and accelerations, a point that already slides has its slip, magnified, for q_t. */
static void a_sliding_point_keeps_its_direction(void **state) {
    (void)state;
    begin();
    add_point(0, 0, 3, 0.5, (double[VELOCITIES]){0.6e12, 0.8e12, -1});
    assert_int_equal(solve(), TP_CONE_SOLVED);
    for (int k = 0; k < 3; k++) assert_near(blocks[0].p[k], (double[]){1, -0.3, -0.4}[k]);
}

static void closing_jaws_are_proved_to_crush(void **state) {
    (void)state;
    begin();
    problem.driven = true;
    for (int side = 0; side < 2; side++) add_point(0, 0, 3, 0.3, (double[VELOCITIES]){0, 0, -1});
    blocks[1].g[0][2] = -1;
    assert_int_equal(solve(), TP_CONE_CRUSHED);
}

static void tables_on_many_legs_obey_the_laws_with_any_push(void **state) {
    (void)state;
    for (int trial = 0; trial < 300; trial++) {
        double twist[VELOCITIES], size = fabs(draw());
        for (int j = 0; j < VELOCITIES; j++) twist[j] = j == 2 ? -1 : size * size * draw();
        begin();
        for (int i = 0; i < 3 + trial % 9; i++) {
            double a = draw(), b = draw();
            bool joint = i < trial % (MOST_JOINTS + 1);
            add_point(a, b, joint ? 1 : 3, joint ? 0 : fabs(draw()), twist)->bilateral = joint;
        }
        assert_int_equal(solve(), TP_CONE_SOLVED);
    }
}

/* Each layer of a tall stack stands on three points in a row, at -1, 0 and 1. Its given load is all on the middle one.
 */
static void a_tall_stack_shares_each_load_equally(void **state) {
    (void)state;
    enum { LAYERS = 400 };
    static tp_constraint_block points[3 * LAYERS];
    static const double still[3 * LAYERS];
    for (int i = 0; i < 3 * LAYERS; i++) {
        int layer = i / 3, own = layer ? 3 : 0;
        tp_constraint_block *b = &points[i];
        *b = (tp_constraint_block){.rows = 2, .width = own + 3, .weight = 3, .friction = 0.5};
        b->p[0] = i % 3 == 1 ? LAYERS - layer : 0;
        for (int j = 0; j < b->width; j++) {
            double sign = j < own ? -1 : 1;
            b->velocity[j] = 3 * layer - own + j;
            b->g[0][j] = sign * (double[]){0, 1, i % 3 - 1}[j % 3];
            b->g[1][j] = (double[]){sign, 0, 0.1}[j % 3];
        }
    }
    tp_arena arena = {0};
    tp_sharing *sharing =
        tp_sharing_create(&(tp_cone_limits){3 * LAYERS, 0, 3 * LAYERS, LAYERS, &two_directions, &exact_cone}, &arena);
    assert_non_null(sharing);
    const tp_cone_problem stack = {3 * LAYERS, 3 * LAYERS, points, .scale = 1, .tolerance = 1e-8};
    assert_int_equal(tp_share_loads(sharing, &stack, still), TP_SHARED);
    for (int i = 0; i < 3 * LAYERS; i++) {
        int above = LAYERS - i / 3;
        assert_near(points[i].p[0], above / 3.0);
        assert_near(points[i].p[1], 0);
    }
    tp_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_beam_on_three_points_loads_them_as_springs_would),
                                       cmocka_unit_test(a_hinge_takes_what_two_points_beside_it_leave),
                                       cmocka_unit_test(a_sliding_point_keeps_its_direction),
                                       cmocka_unit_test(a_tall_stack_shares_each_load_equally),
                                       cmocka_unit_test(closing_jaws_are_proved_to_crush),
                                       cmocka_unit_test(tables_on_many_legs_obey_the_laws_with_any_push)};
    tp_blas_set_threads(1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
