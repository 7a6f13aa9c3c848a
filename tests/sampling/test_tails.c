/* Quantiles at probabilities that no quick study draws, against distribution functions in long double. */
#include "sampling/beta.h"
#include "sampling/beta_series.h"
#include "sampling/distributions.h"
#include "sampling/normal.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

static long double tail(long double x) { return erfcl(x / sqrtl(2)) / 2; }
static long double density(long double x) { return expl(-x * x / 2) / sqrtl(2 * acosl(-1)); }

static double value_of(tp_expr x) {
    assert_true(tp_is_constant(x));
    return x->value;
}

static void normal_tail_and_score(void **state) {
    (void)state;
    tp_graph *g = tp_graph_create();
    for (int k = -800; k < 3700; k++) {
        double x = k * 0.01 + 0.001, q = value_of(tp_normal_tail(tp_constant(g, x)));
        assert_true(fabsl(q / tail(x) - 1) < 2e-15);
        double score = value_of(tp_normal_score(tp_constant(g, (double)tail(-x)), tp_constant(g, (double)tail(x))));
        assert_true(fabs(score - x) < 2e-15 * fmax(0.1, fabs(x)));
    }
    tp_graph_destroy(g);
}

static void truncation_far_from_the_mean(void **state) {
    (void)state;
    static const double bounds[][2] = {{-1, 2}, {6, 7}, {8, 1e3}, {29, 29.1}, {31, 31.01}, {40, 1e3}, {100, 101}};
    static const double levels[] = {0x1p-53, 1e-9, 0.01, 0.5, 0.9, 1 - 1e-9, 1 - 0x1p-53};
    tp_graph *g = tp_graph_create();
    for (int i = 0; i < TP_COUNT(bounds); i++)
        for (int k = 0; k < TP_COUNT(levels); k++) {
            double a = bounds[i][0], b = bounds[i][1], p = levels[k];
            tp_expr zero = tp_constant(g, 0), one = tp_constant(g, 1);
            double x = value_of(tp_truncated_normal(tp_like(one, p), zero, one, tp_like(one, a), tp_like(one, b)));
            double mirrored =
                value_of(tp_truncated_normal(tp_like(one, 1 - p), zero, one, tp_like(one, -b), tp_like(one, -a)));
            long double error = (tail(x) - (1 - (long double)p) * tail(a) - p * tail(b)) / density(x);
            assert_true(fabsl(error) < 2e-15 * fmax(1, x) && a <= x && x <= b);
            assert_true(fabs(mirrored + x) < 4e-15 * fmax(1, x));
        }
    tp_graph_destroy(g);
}

/* F is x^a where b = 1, 1 - (1 - x)^b where a = 1, and (2 / pi) asin(sqrt x) where both are 1/2. */
static void beta_closed_forms(void **state) {
    (void)state;
    static const double shapes[] = {0.2, 1, 2.5, 40, 3000}, levels[] = {0x1p-53, 1e-7, 0.2, 0.5, 0.8, 1 - 0x1p-53};
    for (int k = 0; k < TP_COUNT(levels); k++) {
        long double p = levels[k];
        for (int i = 0; i < TP_COUNT(shapes); i++) {
            long double power = 1 / (long double)shapes[i];
            assert_true(fabsl(tp_beta_quantile(levels[k], shapes[i], 1) / powl(p, power) - 1) < 5e-14);
            assert_true(fabsl(tp_beta_quantile(levels[k], 1, shapes[i]) / -expm1l(power * log1pl(-p)) - 1) < 5e-14);
        }
        assert_true(fabsl(tp_beta_quantile(levels[k], 0.5, 0.5) / powl(sinl(p * acosl(0)), 2) - 1) < 5e-14);
    }
    assert_true(isnan(tp_beta_quantile(0.5, -1, 1)) && isnan(tp_beta_quantile(0.5, 1, NAN)));
}

static void beta_series_agrees_with_solving(void **state) {
    (void)state;
    static const double shapes[] = {0.01, 0.3, 0.5, 1, 2, 8, 300, 1e6};
    for (int i = 0; i < TP_COUNT(shapes) * TP_COUNT(shapes); i++) {
        tp_graph *g = tp_graph_create();
        double a = shapes[i / TP_COUNT(shapes)], b = shapes[i % TP_COUNT(shapes)];
        for (int k = -12; k <= 12; k++) {
            double p = (double)tail(0.36 * k + 0.03), solved = tp_beta_quantile(p, a, b);
            double x = value_of(tp_beta_draw(tp_constant(g, p), tp_constant(g, a), tp_constant(g, b)));
            assert_true(fabs(x - solved) <= 5e-14 * solved);
        }
        tp_graph_destroy(g);
    }
}

static void check_draw(const char *name, double p, int count, const double *keys, long double expected) {
    const tp_distribution *law = tp_distributions;
    while (strcmp(law->name, name) != 0) law++;
    tp_graph *g = tp_graph_create();
    tp_expr arguments[TP_MAX_DISTRIBUTION_KEYS] = {0};
    for (int k = 0; k < count; k++) arguments[k] = tp_constant(g, keys[k]);
    assert_true(fabsl(value_of(law->quantile(tp_constant(g, p), arguments).value) - expected) <
                5e-14 * fmaxl(fabsl(expected), p == 0.5));
    tp_graph_destroy(g);
}

/* A gamma of shape 1 is exponential. Student's with one degree of freedom is Cauchy's, and with two it is algebraic. */
static void far_tails_in_closed_form(void **state) {
    (void)state;
    static const double levels[] = {0x1p-53, 1e-9, 0.01, 0.5, 0.7, 1 - 1e-9, 1 - 0x1p-53};
    for (int k = 0; k < TP_COUNT(levels); k++) {
        long double p = levels[k], q = 1 - p, hazard = -log1pl(-p), pi = acosl(-1);
        check_draw("exponential", levels[k], 1, (double[]){3}, 3 * hazard);
        check_draw("exponential", levels[k], 2, (double[]){3, 5000}, 5000 + 3 * hazard);
        check_draw("gamma", levels[k], 2, (double[]){1, 3}, 3 * hazard);
        check_draw("gamma", levels[k], 3, (double[]){1, 3, 300}, 300 + 3 * hazard);
        check_draw("weibull", levels[k], 3, (double[]){2, 3, 1}, 1 + 3 * sqrtl(hazard));
        check_draw("gumbel", levels[k], 2, (double[]){9, 1},
                   9 - sqrtl(6) / pi * (logl(-logl(p)) + 0.57721566490153286L));
        check_draw("student", levels[k], 3, (double[]){0, 1, 1}, (p < q ? -1 : 1) / tanl(pi * fminl(p, q)));
        check_draw("student", levels[k], 3, (double[]){0, 1, 2}, (p - q) / sqrtl(2 * p * q));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(normal_tail_and_score),
                                       cmocka_unit_test(truncation_far_from_the_mean),
                                       cmocka_unit_test(far_tails_in_closed_form), cmocka_unit_test(beta_closed_forms),
                                       cmocka_unit_test(beta_series_agrees_with_solving)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
