/* The integrator with no study and no contact, under each tableau: a ball that bounces by a reset. */
#include "ode/ode.h"

#include "../expr/support.h"

#include <stdlib.h>

static const struct {
    const tp_runge_kutta *of;
    int order;
} METHODS[] = {{&tp_dormand_prince, 5}, {&tp_bogacki_shampine, 5}, {&tp_dormand_prince_8, 8}};

static const double DURATION = 6, RESTITUTION = 0.5;

static void retire(tp_feed *feed, int lane, int reason) {
    assert_int_equal(reason, 0);
    feed->busy &= ~tp_lane_bit(lane);
}

/* x'' = -x from x = 1, against a wall at 0. Gives the slot of x. */
static int write_system(tp_ode_writer *w) {
    tp_register x = tp_new_register(w), v = tp_new_register(w);
    tp_switch *wall = tp_ode_add_switch(w, tp_negative(x.value));
    wall->hard = wall->timed = true;
    tp_ode_reset(w, wall, TP_RISES, v.slot, tp_scale(-RESTITUTION, v.value));
    tp_ode_add_state(w, &(tp_state_def){x.slot, tp_number_in(w, 1), v.value, .allowed = w->def.tolerance});
    tp_ode_add_state(w, &(tp_state_def){v.slot, tp_number_in(w, 0), tp_neg(x.value), .allowed = w->def.tolerance});
    tp_ode_write_methods(w);
    tp_expr zero = tp_number_in(w, 0);
    tp_ode_finish(w, &(tp_ode_control){.squares.of = {zero, zero, zero, zero}});
    return x.slot;
}

static double error_of(const tp_runge_kutta *method, double tolerance, int64_t *steps) {
    tp_arena arena = {0};
    tp_build build = {.plan = &(tp_plan){.title = ""}, .arena = &arena, .graph = tp_graph_create()};
    build.compiler = tp_compiler_create(build.graph, build.isa);
    build.time_slot = tp_reserve(build.compiler, 1);
    build.time = tp_slot(build.compiler, build.time_slot, TP_PER_STEP);
    tp_add_reason(&build, TP_ROW_OK, "%s", "");
    tp_ode_writer *w = tp_ode_begin(&build, &(tp_ode_def){.duration = tp_constant(build.graph, DURATION),
                                                          .tolerance = tp_constant(build.graph, tolerance),
                                                          .integrator = TP_INTEGRATOR_EXPLICIT,
                                                          .explicit_method = method});
    int x = write_system(w);
    assert_int_equal(tp_compiler_finish(build.compiler, NULL), TP_OK);

    tp_row row = {.index = 0};
    tp_feed feed = {.frame = tp_frame_create(build.compiler), .rows = {&row}, .busy = 1, .retire = retire};
    void *work = tp_ode_create_work(w->out, build.compiler, &arena);
    tp_run(tp_setup_program(build.compiler), feed.frame);
    for (tp_lane_set fresh = 1; feed.busy; fresh = 0) tp_ode_step(w->out, work, &feed, fresh);
    double error = fabs(feed.frame[x].lane[0] - RESTITUTION * RESTITUTION * cos(DURATION));
    *steps = row.steps;

    tp_ode_destroy_work(work);
    free(feed.frame);
    tp_compiler_destroy(build.compiler);
    tp_graph_destroy(build.graph);
    tp_arena_free(&arena);
    return error;
}

static void each_tableau_meets_the_tolerance_at_its_own_order(void **state) {
    (void)state;
    for (int i = 0; i < TP_COUNT(METHODS); i++) {
        int64_t steps[2];
        assert_true(error_of(METHODS[i].of, 1e-10, &steps[0]) < 1e-9);
        assert_true(error_of(METHODS[i].of, 1e-14, &steps[1]) < 1e-13);
        assert_true(fabs(4 / log10((double)steps[1] / (double)steps[0]) - METHODS[i].of->error_order) <
                    0.1 * METHODS[i].order);
    }
}

/* Butcher's rooted trees: the number of nodes, the density, and the elementary weight of each stage. */
enum { RATES = TP_MOST_STAGES + 1, MOST_TREES = 626 };
typedef struct tree {
    int order;
    double density, weight[RATES];
} tree;

static double dot(const double *a, const double *b) {
    double sum = 0;
    for (int j = 0; j < RATES; j++) sum += a[j] * b[j];
    return sum;
}

/* Each tree is a smaller one with another grafted on to its root. Most come more than once. */
static int grow_trees(const tp_runge_kutta *method, int most, tree *trees) {
    trees[0] = (tree){.order = 1, .density = 1};
    for (int j = 0; j < RATES; j++) trees[0].weight[j] = 1;
    int count = 1;
    for (int order = 2; order <= most; order++)
        for (int smaller = count, i = 0; i < smaller * smaller; i++) {
            const tree *stock = &trees[i / smaller], *graft = &trees[i % smaller];
            if (stock->order + graft->order != order) continue;
            tree *made = &trees[count++];
            *made = (tree){.order = order, .density = stock->density * graft->density * order / stock->order};
            for (int j = 0; j < RATES; j++) made->weight[j] = stock->weight[j] * dot(method->a[j], graft->weight);
        }
    return count;
}

/* The bounds are rounding: stages have weights of up to 43, and a dense output of up to 414. */
static void each_tableau_meets_its_order_conditions(void **state) {
    (void)state;
    static tree trees[MOST_TREES];
    for (int i = 0; i < TP_COUNT(METHODS); i++) {
        const tp_runge_kutta *m = METHODS[i].of;
        int count = grow_trees(m, METHODS[i].order, trees);
        for (int j = 0; j <= m->n_stages; j++) assert_true(fabs(trees[1].weight[j] - m->c[j]) < 1e-14);
        for (const tree *t = trees; t < trees + count; t++) {
            assert_true(fabs(dot(m->a[m->n_stages], t->weight) - 1 / t->density) < 1e-14);
            assert_true(t->order >= m->error_order || fabs(dot(m->error, t->weight)) < 1e-14);
            for (int p = 0; p < m->dense_degree && t->order <= m->dense_degree; p++)
                assert_true(fabs(dot(m->dense[p], t->weight) - (t->order == p + 1) / t->density) < 1e-11);
        }
    }
}

static void each_dense_output_has_the_values_and_the_rates_of_the_ends(void **state) {
    (void)state;
    for (int i = 0; i < TP_COUNT(METHODS); i++) {
        const tp_runge_kutta *m = METHODS[i].of;
        for (int j = 0; j <= m->n_stages; j++) {
            double value = 0, slope = 0;
            for (int p = 0; p < m->dense_degree; p++) value += m->dense[p][j], slope += (p + 1) * m->dense[p][j];
            assert_true(m->dense[0][j] == (j == 0));
            assert_true(fabs(value - m->a[m->n_stages][j]) < 5e-13 && fabs(slope - (j == m->n_stages)) < 2e-12);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_tableau_meets_its_order_conditions),
                                       cmocka_unit_test(each_dense_output_has_the_values_and_the_rates_of_the_ends),
                                       cmocka_unit_test(each_tableau_meets_the_tolerance_at_its_own_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
