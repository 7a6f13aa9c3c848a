/* Rows from the caller's arrays, and what is made of rows in memory. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST = 100, POINTS = 9 };
enum { G, V, T, SPEED, HEIGHT, COLUMNS };

static const char THROW[] = "tippe: 1\n"
                            "parameters: {g: 10 m/s^2, v: {distribution: uniform, min: 1, max: 2}, T: 1 s}\n"
                            "model: {dimensions: 2, gravity: [0, -g], bodies: {stone: {mass: 1, inertia: 1, "
                            "velocity: [0, v]}}}\n"
                            "analysis: {type: penalty, duration: T}\n"
                            "outputs: {speed: {final: stone.vy}}\n"
                            "series: {every: 0.25, record: [stone.y]}\n";
static const char *const NAMES[] = {"v", "g"};

typedef struct table {
    int8_t outcomes[MOST];
    int32_t reasons[MOST];
    int64_t steps[MOST];
    double residuals[MOST], values[COLUMNS][MOST * POINTS], *columns[COLUMNS];
} table;

static tp_rows_def run(const tp_study *study, table *t) {
    tp_rows_def rows = tp_rows_defaults();
    for (int i = 0; i < COLUMNS; i++) t->columns[i] = t->values[i];
    rows.count = tp_study_rows(study);
    rows.outcomes = t->outcomes;
    rows.reasons = t->reasons;
    rows.steps = t->steps;
    rows.residuals = t->residuals;
    rows.columns = t->columns;
    assert_ok(tp_study_run_rows(study, &rows, NULL, &err));
    return rows;
}

static void other_values_need_no_other_compilation(void **state) {
    (void)state;
    static table t;
    tp_study *study = load(THROW);
    const char *text = NULL;
    for (int count = 1; count <= MOST; count += 33) {
        double values[2 * MOST];
        for (int i = 0; i < count; i++) values[i] = i, values[count + i] = count;
        assert_ok(tp_study_give(study, 2, NAMES, values, count, &err));
        memset(values, 0, sizeof values);
        if (!text) text = tp_study_name(study, TP_OUTPUTS, 0);
        assert_ptr_equal(text, tp_study_name(study, TP_OUTPUTS, 0));
        assert_int_equal(run(study, &t).count, count);
        for (int i = 0; i < count; i++) {
            assert_true(t.values[V][i] == i && t.values[G][i] == count && t.values[T][i] == 1);
            assert_near(t.values[SPEED][i], i - count, 1e-9);
            assert_near(t.values[HEIGHT][5 * i + 2], i / 2.0 - count / 8.0, 1e-9);
        }
    }
    assert_true(tp_study_constant(study, T) == 1 && isnan(tp_study_constant(study, G)));
    assert_ok(tp_study_set_number(study, "T", 2, &err));
    run(study, &t);
    assert_near(t.values[SPEED][MOST - 1], MOST - 1 - 2 * MOST, 1e-9);
    tp_study_free(study);
}

static void series_follow_the_durations_that_are_given(void **state) {
    (void)state;
    static table t;
    tp_study *study = load(THROW);
    const double durations[][2] = {{0.5, 1}, {2, 0.5}, {2.1, 1}, {0.25, 0.25}};
    for (int k = 0; k < 4; k++) {
        assert_ok(tp_study_give(study, 1, (const char *[]){"T"}, durations[k], 2, &err));
        assert_int_equal(tp_study_series_points(study), 1 + (int)(4 * fmax(durations[k][0], durations[k][1])));
        run(study, &t);
        assert_near(t.values[SPEED][0], t.values[V][0] - 10 * durations[k][0], 1e-9);
    }
    tp_study_free(study);
}

static void mistakes_are_named_and_change_nothing(void **state) {
    (void)state;
    static table t;
    const double values[] = {3, 4, NAN, 1};
    tp_study *study = load(THROW), *none;
    assert_ok(tp_study_give(study, 2, NAMES, values, 2, &err));
    assert_refused(tp_study_give(study, 1, (const char *[]){"vv"}, values, 1, &err), "no parameter 'vv'");
    assert_refused(tp_study_give(study, 2, (const char *[]){"v", "v"}, values, 1, &err), "twice");
    assert_refused(tp_study_give(study, 1, (const char *[]){NULL}, values, 1, &err), "name");
    assert_refused(tp_study_give(study, 2, NAMES, values, 0, &err), "at least 1");
    assert_refused(tp_study_give(study, 2, NAMES, values, INT64_MAX, &err), "must be given from 1 to");
    assert_refused(tp_study_set(study, "g", "1", &err), "has been given values");
    assert_refused(tp_study_set_samples(study, 5, &err), "one sample for each value");
    tp_source_def source = tp_source_defaults();
    assert_refused(tp_study_load(&source, &none, &err), "a path or a text");
    run(study, &t);
    assert_true(t.outcomes[0] == TP_ROW_INVALID_PARAMETERS && isnan(t.values[SPEED][0]));
    assert_near(t.values[SPEED][1], 3, 1e-9);
    tp_study_free(study);
}

static void a_source_makes_the_same_study(void **state) {
    (void)state;
    static table first, second;
    tp_study *study = load(THROW), *copy;
    assert_ok(tp_study_give(study, 1, NAMES + 1, (double[]){5, 6, 7}, 3, &err));
    assert_ok(tp_study_set_seed(study, UINT64_MAX, &err));
    assert_ok(tp_study_set(study, "T", "500 ms", &err));
    tp_source_def source = tp_source_defaults();
    assert_ok(tp_study_source(study, &source, &err));
    assert_ok(tp_study_load(&source, &copy, &err));
    run(study, &first);
    tp_study_free(study);
    run(copy, &second);
    assert_memory_equal(first.values, second.values, sizeof first.values);
    uint64_t seed = 0;
    const tp_attribute *attribute;
    for (int i = 0; (attribute = tp_study_attribute(copy, i)); i++)
        if (strcmp(attribute->name, "seed") == 0) seed = attribute->numbers[0];
    assert_true(seed == UINT64_MAX);
    assert_string_equal(tp_study_description(copy, TP_OUTPUTS, 0), "final of stone.vy");
    tp_study_free(copy);
}

static void a_study_keeps_where_its_run_ended_until_it_is_changed(void **state) {
    (void)state;
    tp_source_def source = tp_source_defaults();
    source.text = "tippe: 1\nparameters: {a: {distribution: uniform, min: 0, max: 1}}\n"
                  "sampling: {until: {y: 1%}, samples: 5000}\noutputs: {y: a}";
    source.reached = 2048;
    tp_study *study;
    assert_ok(tp_study_load(&source, &study, &err));
    assert_int_equal(tp_study_rows(study), 2048);
    assert_refused(tp_study_run_file(study, "ended.h5", NULL, &err), "has ended");
    assert_ok(tp_study_set_seed(study, 1, &err));
    assert_int_equal(tp_study_rows(study), 5000);
    tp_study_free(study);
    source.n_proposals = 1;
    assert_refused(tp_study_load(&source, &study, &err), "lacks some");
}

static void assert_renders(const char *path, tp_rendering rendering, const char *words) {
    char *text;
    assert_ok(tp_file_render(path, rendering, NULL, &text, &err));
    assert_true(strstr(text, words) && !strstr(text, "not drawn"));
    tp_text_free(text);
}

static void rows_are_saved_summarised_and_replayed(void **state) {
    (void)state;
    static table t;
    char folder[] = "api-XXXXXX", path[32], *text;
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/out.h5", folder);
    tp_study *study = load(THROW);
    assert_ok(tp_study_give(study, 2, NAMES, (double[]){120, 126, 0, 0}, 2, &err));
    tp_rows_def rows = run(study, &t);
    assert_ok(tp_study_save_rows(study, &rows, path, NULL, &err));
    assert_renders(path, TP_SUMMARY_TEXT, "123");
    assert_renders(path, TP_SUMMARY_JSON, "\"mean\": 123,");
    assert_renders(path, TP_REPORT_HTML, "given values of v");
    tp_view_def view = tp_view_defaults();
    view.n_outputs = view.n_quantiles = 1;
    assert_refused(tp_file_render(path, TP_SUMMARY_JSON, &view, &text, &err), "lacks some");
    view.outputs = (const char *[]){"twice = 2 * v"};
    view.quantiles = (double[]){0.375};
    assert_ok(tp_file_render(path, TP_SUMMARY_JSON, &view, &text, &err));
    assert_true(strstr(text, "\"mean\": 246,") && strstr(text, "0.375"));
    tp_text_free(text);

    tp_run_def again = tp_run_defaults();
    assert_refused(tp_study_run_file(study, path, &again, &err), "whole result");
    again.reuse = 1;
    assert_ok(tp_study_run_file(study, path, &again, &err));
    assert_ok(tp_study_give(study, 2, NAMES, (double[]){120, 127, 0, 0}, 2, &err));
    assert_refused(tp_study_run_file(study, path, &again, &err), "exists");

    again.replace = 1;
    t.reasons[1] = -1;
    assert_refused(tp_study_save_rows(study, &rows, path, &again, &err), "row 1");
    assert_refused(tp_study_replay(study, 2, path, &again, &err), "no sample 2");
    assert_ok(tp_study_replay(study, 1, path, &again, &err));
    assert_renders(path, TP_REPORT_HTML, "stone.vy");
    assert_refused(tp_file_render(path, TP_SUMMARY_JSON, NULL, &text, &err), "is a replay file");
    assert_int_equal(unlink(path) | rmdir(folder), 0);
    tp_study_free(study);
}

static int cancel_at_once(void *context) { return context != NULL; }

static void a_run_to_its_goals_needs_no_file(void **state) {
    (void)state;
    tp_study *study = load("{tippe: 1, parameters: {x: {distribution: normal, mean: 0, sd: 1}}, outputs: {e: x > 4},"
                           " sampling: {method: rare, event: e}}");
    tp_study *other = load(THROW);
    tp_image *image = NULL;
    tp_run_def stopped = tp_run_defaults();
    stopped.context = study, stopped.cancel = cancel_at_once;
    int32_t count;
    assert_int_equal(tp_study_run_image(study, &stopped, &image, NULL), TP_ERR_INTERRUPTED);
    assert_null(tp_image_arrays(image, &count));
    assert_refused(tp_study_run_image(other, NULL, &image, &err), "another study");
    assert_ok(tp_study_run_image(study, NULL, &image, &err));
    assert_refused(tp_study_run_image(study, NULL, &image, &err), "whole already");
    tp_study_free(study);
    tp_study_free(other);

    char *text;
    const tp_array *arrays = tp_image_arrays(image, &count);
    assert_ok(tp_arrays_render(arrays, count, TP_SUMMARY_JSON, NULL, &text, &err));
    const char *found = strstr(text, "\"probability\": ");
    assert_true(found && fabs(strtod(strchr(found, ' '), NULL) / 3.167e-5 - 1) < 0.1);
    tp_text_free(text);
    assert_refused(tp_arrays_render(arrays, count / 2, TP_SUMMARY_JSON, NULL, &text, &err), "damaged");
    assert_refused(tp_arrays_render(&(tp_array){.name = "x"}, 1, TP_SUMMARY_JSON, NULL, &text, &err), "array 0");
    tp_image_free(image);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(other_values_need_no_other_compilation),
                                       cmocka_unit_test(a_run_to_its_goals_needs_no_file),
                                       cmocka_unit_test(series_follow_the_durations_that_are_given),
                                       cmocka_unit_test(mistakes_are_named_and_change_nothing),
                                       cmocka_unit_test(a_source_makes_the_same_study),
                                       cmocka_unit_test(a_study_keeps_where_its_run_ended_until_it_is_changed),
                                       cmocka_unit_test(rows_are_saved_summarised_and_replayed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
