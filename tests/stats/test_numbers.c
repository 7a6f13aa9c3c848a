/* Exact decimals, escaping, selection and intervals, each against a plainer method. */
#include "base/scatter.h"
#include "stats/format.h"
#include "stats/json.h"
#include "stats/quantiles.h"
#include "stats/sieve.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void check_reads_back(double x) {
    char text[TP_NUMBER_SIZE];
    int length = tp_format_exact(x, text);
    assert_int_equal(length, strlen(text));
    double back = strtod(text, NULL);
    if (back != x || signbit(back) != signbit(x)) fail_msg("%a became %s", x, text);
}

static void numbers_read_back(void **state) {
    (void)state;
    for (uint64_t k = 0; k < 200000; k++) check_reads_back(ldexp((double)(int64_t)tp_scatter(k), (int)(k % 120) - 120));
    for (int e = -1074; e < 1024; e++) {
        const double round[] = {ldexp(1, e), pow(10, e % 300)};
        for (int k = 0; k < 2; k++) {
            check_reads_back(round[k]);
            check_reads_back(nextafter(round[k], 0));
            check_reads_back(-nextafter(round[k], INFINITY));
        }
    }
}

static void json_numbers_read_back(void **state) {
    (void)state;
    char text[128] = "";
    for (uint64_t k = 0; k < 5000; k++) {
        double x = ldexp((double)(int64_t)tp_scatter(k), (int)(k % 2090) - 1130);
        FILE *out = fmemopen(text, sizeof text, "w");
        assert_int_equal(tp_json_write(tp_json_number(x), JSON_ENCODE_ANY, "", out, NULL), TP_OK);
        assert_int_equal(fclose(out), 0);
        assert_true(strtod(text, NULL) == x);
    }
    static const double special[] = {3, -0.0, 0.5, NAN, -INFINITY};
    json_t *list = json_array();
    for (int k = 0; k < TP_COUNT(special); k++) list = tp_json_append(list, tp_json_number(special[k]));
    FILE *out = fmemopen(text, sizeof text, "w");
    assert_int_equal(tp_json_write(list, 0, "", out, NULL), TP_OK);
    assert_int_equal(tp_json_write(tp_json_append(json_array(), NULL), 0, "", out, NULL), TP_ERR_MEMORY);
    assert_int_equal(fclose(out), 0);
    assert_string_equal(text, "[3, -0.0, 0.5, null, null]");
}

static void short_numbers_stay_short(void **state) {
    (void)state;
    static const char *const texts[] = {"0",     "1",       "-20",    "0.1",    "0.3",   "0.0001", "1e-05", "123456789",
                                        "207.5", "9.5e-11", "1e+300", "1e-300", "1e+15", "NaN",    "-Inf",  "-0.0"};
    char text[TP_NUMBER_SIZE], expected[TP_NUMBER_SIZE];
    for (int k = 0; k < TP_COUNT(texts); k++) {
        tp_format_exact(strtod(texts[k], NULL), text);
        assert_string_equal(text, texts[k]);
    }
    for (uint64_t k = 0; k < 20000; k++) {
        snprintf(expected, sizeof expected, "%.*g", 7 + (int)(k % 9),
                 ldexp((double)tp_scatter(k), -45 - (int)(k % 60)));
        tp_format_exact(strtod(expected, NULL), text);
        assert_string_equal(text, expected);
    }
}

static void text_stays_text(void **state) {
    (void)state;
    const char *text = "=\"\xc3\xa9\\\x1b[2J\n\xc2\x9b\xff\xe2\x82";
    char written[256] = "";
    FILE *out = fmemopen(written, sizeof written, "w");
    tp_write_plain(out, text);
    assert_int_equal(tp_json_write(tp_json_set(json_object(), "\xff", tp_json_text(text)), 0, "|", out, NULL), TP_OK);
    tp_write_csv_text(out, text);
    assert_int_equal(fclose(out), 0);
    assert_string_equal(written, "=\"\xc3\xa9\\?[2J ????"
                                 "{\"?\": \"=\\\"\\u00E9\\\\\\u001B[2J\\n\\u009B???\"}|"
                                 "\"'=\"\"\xc3\xa9\\?[2J ????\"");
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void selection_agrees_with_sorting(void **state) {
    (void)state;
    static const double levels[] = {0, 0.01, 0.011, 0.25, 0.5, 0.99, 1};
    double values[400], sorted[400], found[TP_COUNT(levels)];
    for (int n = 1; n < 400; n++) {
        uint64_t distinct = n % 3 ? 1000000 : 1 + (uint64_t)n % 7;
        for (int i = 0; i < n; i++) values[i] = sorted[i] = (double)(tp_scatter((uint64_t)n * 400 + i) % distinct) - 2;
        qsort(sorted, (size_t)n, sizeof *sorted, ascending);
        tp_quantiles(values, n, levels, TP_COUNT(levels), found);
        for (int q = 0; q < TP_COUNT(levels); q++) {
            double place = levels[q] * (n - 1), low = sorted[(int)place], high = sorted[(int)ceil(place)];
            assert_true(fabs(found[q] - (low + (place - floor(place)) * (high - low))) < 1e-9);
        }
    }
}

static double shaped(int shape, int i) {
    double u = (double)(tp_scatter((uint64_t)i) >> 11) * 0x1p-53;
    const double values[] = {u, tan(3.14 * (u - 0.5)), exp(600 * u), floor(5 * u), i < 9 ? 0 : u, u + i * 1e-4};
    return values[shape];
}

/* The last shape has a trend, for which it must give up. */
static void the_sieve_is_exact_or_gives_up(void **state) {
    (void)state;
    enum { COUNT = 100000, SHAPES = 6 };
    static const double levels[] = {0, 0.01, 0.011, 0.5, 0.99, 1};
    tp_arena arena = {0};
    tp_sieve *sieve = tp_sieve_create(&arena, levels, TP_COUNT(levels));
    double *values = TP_TAKE(&arena, double, COUNT), found[TP_COUNT(levels)], expected[TP_COUNT(levels)];
    for (int shape = 0; shape < SHAPES; shape++) {
        tp_sieve_reset(sieve);
        for (int i = 0; i < COUNT; i++) values[i] = shaped(shape, i);
        for (int i = 0; i < COUNT; i += 5) tp_sieve_add(sieve, values + i, 5);
        tp_quantiles(values, COUNT, levels, TP_COUNT(levels), expected);
        assert_int_equal(tp_sieve_quantiles(sieve, levels, TP_COUNT(levels), found), shape < SHAPES - 1);
        if (shape < SHAPES - 1) assert_memory_equal(found, expected, sizeof found);
    }
    tp_arena_free(&arena);
}

static double coverage(int n, double p) {
    double sum = 0, chance = pow(1 - p, n);
    for (int k = 0; k <= n; chance *= (n - k) / (k + 1.0) * p / (1 - p), k++) {
        tp_interval interval = tp_probability_interval(k, n);
        if (interval.low <= p && p <= interval.high) sum += chance;
    }
    return sum;
}

/* By the binomial law itself, down to probabilities that seldom give a hit. */
static void probability_intervals_cover(void **state) {
    (void)state;
    for (int n = 20; n <= 500; n *= 5) {
        double mean = 0;
        for (int k = 1; k <= 500; k++) {
            mean += coverage(n, k / 1000.0) / 500;
            assert_true(coverage(n, k / 1000.0) >= 0.95 && coverage(n, k * 0.01 / n) >= 0.95);
        }
        assert_true(mean < 0.95 + 0.2 / sqrt(n)); /* the price of whole counts */
        assert_true(tp_probability_interval(0, n).low == 0 && tp_probability_interval(n, n).high == 1);
    }
}

/* One and two degrees of freedom have closed forms, and many tend to the normal law. */
static void student_bounds(void **state) {
    (void)state;
    assert_true(fabs(tp_student_bound(0.95, 1) / tan(0.475 * M_PI) - 1) < 1e-12);
    assert_true(fabs(tp_student_bound(0.95, 2) / (0.95 * sqrt(2 / (1 - 0.95 * 0.95))) - 1) < 1e-12);
    assert_true(fabs(tp_student_bound(0.95, 1000000000000) - 1.959964) < 1e-6);
    assert_true(isnan(tp_student_bound(0.95, 0)));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(numbers_read_back),
                                       cmocka_unit_test(json_numbers_read_back),
                                       cmocka_unit_test(short_numbers_stay_short),
                                       cmocka_unit_test(text_stays_text),
                                       cmocka_unit_test(selection_agrees_with_sorting),
                                       cmocka_unit_test(the_sieve_is_exact_or_gives_up),
                                       cmocka_unit_test(probability_intervals_cover),
                                       cmocka_unit_test(student_bounds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
