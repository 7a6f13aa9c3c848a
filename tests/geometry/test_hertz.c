/* Hertz's stiffness and pressure against the elliptic integrals. */
#include "geometry/hertz.h"
#include "rig.h"

static tp_hertz contact(tp_graph *graph, double compliance, double x, double y) {
    tp_expr flat = tp_constant(graph, 0);
    return tp_hertz_contact(tp_constant(graph, compliance), (tp_expr[]){tp_constant(graph, x), flat},
                            (tp_expr[]){flat, tp_constant(graph, y)});
}

typedef struct ellipse {
    double first, second, ratio; /* Km, Em and A/B */
} ellipse;

/* By the arithmetic-geometric mean. */
static ellipse ellipse_of(double k) {
    long double m = 1 - (long double)k * k, x = 1, y = k, c = 1, weight = 0.5L, sum = 0.5L;
    for (int i = 0; i < 16; i++) {
        long double mean = (x + y) / 2;
        c = c * c * m / (16 * mean * mean);
        y = sqrtl(x * y);
        x = mean;
        weight *= 2;
        sum += weight * c;
    }
    long double first = M_PI / (2 * x);
    return (ellipse){(double)first, (double)(first * (1 - m * sum)), (double)(k * k * sum / (1 - sum))};
}

static void the_series_match_the_integrals(void **state) {
    (void)state;
    for (int i = 0; i <= 1000; i++) {
        tp_graph *graph = tp_graph_create();
        double k = pow(1e-140, pow(i / 1000.0, 3)), compliance = 1e-11, b = 70;
        ellipse e = ellipse_of(k);
        double a = b * e.ratio, c = sqrt(e.second) / (2 * k * pow(e.first, 1.5));
        double major = cbrt(3 * compliance * e.second / (2 * M_PI * k * k * (a + b))); /* under 1 N */
        tp_hertz hertz = i % 2 ? contact(graph, compliance, 2 * a, 2 * b) : contact(graph, compliance, 2 * b, 2 * a);
        assert_near(hertz.stiffness->value / (4 * M_PI * c / (3 * compliance * sqrt(a + b))), 1, 1e-12);
        assert_near(hertz.pressure_factor->value / (3 / (2 * M_PI * k * major * major)), 1, 1e-12);
        double root_depth = cbrt(1 / hertz.stiffness->value);
        assert_near(hertz.half_axis[1 - i % 2]->value * root_depth / major, 1, 1e-8);
        assert_near(hertz.half_axis[i % 2]->value * root_depth / (k * major), 1, 1e-8);
        tp_graph_destroy(graph);
    }
}

static void the_documented_values_hold(void **state) {
    (void)state;
    const double ratios[] = {1, 0.5, 0.1, 0.01, 0.001, 0.0001};
    const double expected[] = {0.3183098862, 0.3310981460, 0.4655633460, 1.0265141025, 2.5586827818, 6.7215621863};
    tp_graph *graph = tp_graph_create();
    for (int i = 0; i < TP_COUNT(ratios); i++) {
        double stiffness = contact(graph, 1, 2 * ratios[i], 2).stiffness->value;
        assert_near(stiffness * 3 * sqrt(1 + ratios[i]) / (4 * M_PI), expected[i], 1e-10);
    }
    tp_graph_destroy(graph);
}

static tp_hertz at_angle(tp_graph *graph, const double k[4], double turn, double angle, tp_curvature_tensor *slope) {
    tp_curvature_tensor of[2];
    for (ptrdiff_t i = 0; i < 2; i++, turn += angle)
        of[i] = tp_principal_curvatures(tp_constant(graph, k[2 * i]), tp_constant(graph, k[2 * i + 1]),
                                        tp_constant(graph, cos(turn)), tp_constant(graph, sin(turn)));
    return tp_oblique_hertz(tp_constant(graph, 1), of, slope);
}

/* Hertz's own formula for B - A; and the slope against differences. */
static void curvatures_at_an_angle_add_as_tensors(void **state) {
    (void)state;
    const double pairs[][4] = {{5, 0, 5, 0}, {3, 3, 2, 2}, {9, 2, 4, 1}, {9, 7, -5, 1}, {1, 40, 0, 3}};
    tp_graph *graph = tp_graph_create();
    for (int i = 0; i < 4 * TP_COUNT(pairs); i++) {
        const double *k = pairs[i % TP_COUNT(pairs)], angle = M_PI / (2 + i), turn = 0.3 * i, h = 1e-6;
        double a = k[0] - k[1], b = k[2] - k[3], sum = k[0] + k[1] + k[2] + k[3];
        double difference = sqrt(fabs(a * a + b * b + 2 * a * b * cos(2 * angle)));
        tp_curvature_tensor slope;
        tp_hertz found = at_angle(graph, k, turn, angle, &slope);
        tp_hertz known = contact(graph, 1, (sum + difference) / 2, (sum - difference) / 2);
        assert_near(found.stiffness->value / known.stiffness->value, 1, 1e-11);
        assert_near(found.pressure_factor->value / known.pressure_factor->value, 1, 1e-11);
        double more = at_angle(graph, (double[]){k[0] + h, k[1], k[2], k[3]}, turn, angle, NULL).stiffness->value;
        double less = at_angle(graph, (double[]){k[0] - h, k[1], k[2], k[3]}, turn, angle, NULL).stiffness->value;
        double c = cos(turn), s = sin(turn);
        assert_near(slope.xx->value * c * c + slope.yy->value * s * s + 2 * slope.xy->value * c * s,
                    log(more / less) / (2 * h), 1e-7);
    }
    assert_true(tp_is_always(at_angle(graph, pairs[0], 0, 0, NULL).conforms));
    tp_graph_destroy(graph);
}

static void conforming_surfaces_have_no_stiffness(void **state) {
    (void)state;
    const double curvatures[][2] = {{1, 0}, {0, 0}, {-1, 2}, {-1, -1}, {-1, -2}};
    tp_graph *graph = tp_graph_create();
    for (int i = 0; i < TP_COUNT(curvatures); i++) {
        tp_hertz hertz = contact(graph, 1, curvatures[i][0], curvatures[i][1]);
        assert_true(tp_is_always(hertz.conforms) && isnan(hertz.stiffness->value) &&
                    isnan(hertz.pressure_factor->value));
    }
    tp_graph_destroy(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_series_match_the_integrals),
                                       cmocka_unit_test(the_documented_values_hold),
                                       cmocka_unit_test(curvatures_at_an_angle_add_as_tensors),
                                       cmocka_unit_test(conforming_surfaces_have_no_stiffness)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
