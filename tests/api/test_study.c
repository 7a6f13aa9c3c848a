#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROWS = 1000, POINTS = 5 };

static const char THROW[] =
    "tippe: 1\n"
    "parameters:\n"
    "  g: 10 m/s^2\n"
    "  v: {distribution: uniform, min: 1 m/s, max: 2 m/s}\n"
    "  m: {distribution: uniform, min: -0.1, max: 1}\n"
    "model: {dimensions: 2, gravity: [0, -g], bodies: {stone: {mass: m, inertia: 1, velocity: [0, v]}}}\n"
    "analysis: {type: penalty, duration: 1}\n"
    "outputs: {apex: {max: stone.y}, speed: {final: stone.vy}}\n"
    "series: {every: 0.25, record: [stone.y]}\n";

typedef struct table {
    int8_t outcomes[ROWS];
    int32_t reasons[ROWS];
    double parameters[ROWS][3], outputs[ROWS][2], series[ROWS][POINTS];
} table;

static tp_rows_def rows_into(table *t, int64_t first, int64_t count) {
    tp_rows_def rows = tp_rows_defaults();
    rows.first = first;
    rows.count = count;
    rows.outcomes = t->outcomes + first;
    rows.reasons = t->reasons + first;
    rows.parameters = t->parameters[first];
    rows.outputs = t->outputs[first];
    rows.series = t->series[first];
    return rows;
}

static void rows_follow_the_parabola_of_the_gravity_that_was_set(void **state) {
    (void)state;
    static table t;
    const double gravity = 10.0 / 3;
    tp_study *study = load(THROW);
    assert_ok(tp_study_set(study, "g", "1.62 m/s^2", &err));
    assert_ok(tp_study_set_number(study, "g", gravity, &err));
    tp_rows_def rows = rows_into(&t, 0, tp_study_rows(study));
    assert_ok(tp_study_run_rows(study, &rows, NULL, &err));
    int failed = 0;
    for (int i = 0; i < ROWS; i++) {
        double v = t.parameters[i][1];
        assert_true(t.parameters[i][0] == gravity);
        if (t.parameters[i][2] <= 0) {
            assert_int_equal(t.outcomes[i], TP_ROW_INVALID_PARAMETERS);
            assert_non_null(strstr(tp_study_reason(study, t.reasons[i]), "mass"));
            assert_true(isnan(t.outputs[i][0]) && isnan(t.series[i][0]));
            failed++;
            continue;
        }
        assert_string_equal(tp_outcome_name(t.outcomes[i]), "ok");
        assert_near(t.outputs[i][0], v * v / (2 * gravity), 1e-9);
        assert_near(t.outputs[i][1], v - gravity, 1e-9);
        assert_near(t.series[i][2], v / 2 - gravity / 8, 1e-9);
    }
    assert_true(failed >= 50 && failed <= 140);
    tp_study_free(study);
}

static void a_study_describes_itself(void **state) {
    (void)state;
    tp_study *study = load(THROW);
    assert_int_equal(tp_study_count(study, TP_PARAMETERS), 3);
    assert_int_equal(tp_study_find(study, TP_OUTPUTS, "speed"), 1);
    assert_int_equal(tp_study_find(study, TP_OUTPUTS, "v"), -1);
    assert_string_equal(tp_study_unit(study, TP_OUTPUTS, 1), "m/s");
    assert_string_equal(tp_study_name(study, TP_SERIES, 0), "stone_y");
    assert_null(tp_study_name(study, TP_SERIES, 1));
    assert_int_equal(tp_study_series_points(study), POINTS);
    assert_ok(tp_study_set_samples(study, 7, &err));
    assert_int_equal(tp_study_rows(study), 7);
    tp_study_free(study);
}

static void bits_depend_on_the_seed_but_not_on_ranges_or_threads(void **state) {
    (void)state;
    static table whole, parts;
    tp_study *study = load(THROW);
    tp_rows_def all = rows_into(&whole, 0, ROWS), head = rows_into(&parts, 0, 37),
                tail = rows_into(&parts, 37, ROWS - 37);
    tp_run_def run = tp_run_defaults();
    run.threads = 3;
    assert_ok(tp_study_run_rows(study, &all, NULL, &err));
    assert_ok(tp_study_run_rows(study, &tail, &run, &err));
    assert_ok(tp_study_run_rows(study, &head, &run, &err));
    assert_memory_equal(&whole, &parts, sizeof whole);
    assert_ok(tp_study_set_seed(study, 5, &err));
    assert_ok(tp_study_run_rows(study, &head, &run, &err));
    assert_true(whole.parameters[0][1] != parts.parameters[0][1]);
    tp_study_free(study);
}

static void mistakes_are_named_and_change_nothing(void **state) {
    (void)state;
    static table t;
    tp_study *study = load(THROW), *none = study;
    assert_refused(tp_study_load_text("tippe: 1\noutputs: {a: b}", "mine.yaml", &none, &err), "mine.yaml:2:");
    assert_null(none);
    assert_refused(tp_study_load_file("absent.yaml", &none, &err), "absent.yaml");
    assert_refused(tp_study_load_file(NULL, &none, &err), "'path' is NULL");
    assert_refused(tp_study_set(study, "gravity", "1", &err), "gravity");
    assert_refused(tp_study_set(study, "m", "-1", &err), "mass");
    assert_refused(tp_study_set_number(study, "g", NAN, &err), "'g'");
    tp_rows_def rows = rows_into(&t, 1, ROWS);
    assert_refused(tp_study_run_rows(study, &rows, NULL, &err), "rows 0 to 999");
    assert_refused(tp_study_run_rows(study, &(tp_rows_def){0}, NULL, &err), "defaults");
    rows.count = 1;
    tp_run_def crowd = tp_run_defaults();
    crowd.threads = INT32_MAX;
    assert_refused(tp_study_run_rows(study, &rows, &crowd, &err), "threads");
    assert_ok(tp_study_run_rows(study, &rows, NULL, &err));
    assert_true(t.parameters[1][0] == 10);
    tp_study_free(study);
}

static void a_null_handle_is_empty(void **state) {
    (void)state;
    assert_true(!tp_study_count(NULL, TP_OUTPUTS) && tp_study_find(NULL, TP_SIGNALS, "ball.x") == -1);
    assert_true(!tp_study_name(NULL, TP_OUTPUTS, 0) && !tp_study_unit(NULL, TP_OUTPUTS, 0));
    assert_true(!tp_study_warning(NULL, 0) && !tp_study_reason(NULL, 0));
    assert_true(!tp_study_rows(NULL) && !tp_study_series_points(NULL) && tp_study_series_spacing(NULL) == 0);
    assert_true(isnan(tp_session_get(NULL, 0)) && isnan(tp_session_time(NULL)));
    assert_true(tp_session_ended(NULL) && tp_session_outcome(NULL) == TP_ROW_NOT_RUN && *tp_session_reason(NULL));
    assert_true(isnan(tp_lcp_residual(NULL)) && !tp_lcp_iterations(NULL) && tp_lcp_last_method(NULL) == TP_LCP_AUTO);
}

static void note_progress(void *context, int64_t done, int64_t rows) {
    assert_true(done >= *(int64_t *)context && done <= rows);
    *(int64_t *)context = done;
}

static int cancel_once_begun(void *context) { return *(int64_t *)context > 0; }

static tp_run_def cancelling(int64_t *done) {
    tp_run_def run = tp_run_defaults();
    run.context = done;
    run.progress = note_progress;
    run.cancel = cancel_once_begun;
    return run;
}

static void a_cancel_marks_the_rows_that_were_not_run(void **state) {
    (void)state;
    enum { MANY = 4000000 };
    static int8_t outcomes[MANY];
    static double outputs[MANY][2];
    tp_study *study = load(THROW);
    assert_ok(tp_study_set_samples(study, MANY, &err));
    int64_t done = 0;
    tp_run_def run = cancelling(&done);
    tp_rows_def rows = tp_rows_defaults();
    rows.count = MANY;
    rows.outcomes = outcomes;
    rows.outputs = outputs[0];
    assert_int_equal(tp_study_run_rows(study, &rows, &run, NULL), TP_ERR_INTERRUPTED);
    assert_int_not_equal(outcomes[0], TP_ROW_NOT_RUN);
    assert_int_equal(outcomes[MANY - 1], TP_ROW_NOT_RUN);
    assert_true(isnan(outputs[MANY - 1][0]));
    tp_study_free(study);
}

static void note_resuming(void *context, int is_warning, const char *text) {
    *(int *)context |= !is_warning && strstr(text, "resuming");
}

static void a_cancelled_file_is_resumed_and_then_protected(void **state) {
    (void)state;
    char folder[] = "api-XXXXXX", path[32];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/out.h5", folder);
    tp_study *study = load(THROW);
    assert_ok(tp_study_set_samples(study, 600000, &err));
    int64_t done = 0;
    tp_run_def run = cancelling(&done);
    assert_int_equal(tp_study_run_file(study, path, &run, NULL), TP_ERR_INTERRUPTED);
    assert_int_not_equal(access(path, F_OK), 0);
    int resumed = 0;
    run = tp_run_defaults();
    run.context = &resumed;
    run.message = note_resuming;
    assert_ok(tp_study_run_file(study, path, &run, &err));
    assert_true(resumed);
    assert_ok(tp_study_set_samples(study, 10, &err));
    assert_refused(tp_study_run_file(study, path, NULL, &err), "exists");
    run.replace = 1;
    assert_ok(tp_study_run_file(study, path, &run, &err));
    assert_int_equal(unlink(path) | rmdir(folder), 0);
    tp_study_free(study);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_follow_the_parabola_of_the_gravity_that_was_set),
                                       cmocka_unit_test(a_study_describes_itself),
                                       cmocka_unit_test(bits_depend_on_the_seed_but_not_on_ranges_or_threads),
                                       cmocka_unit_test(mistakes_are_named_and_change_nothing),
                                       cmocka_unit_test(a_null_handle_is_empty),
                                       cmocka_unit_test(a_cancel_marks_the_rows_that_were_not_run),
                                       cmocka_unit_test(a_cancelled_file_is_resumed_and_then_protected)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
