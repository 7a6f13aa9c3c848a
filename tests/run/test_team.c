#include "base/clock.h"
#include "run/team.h"

#include <omp.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>

#include <cmocka.h>

enum { MOST_ROWS = 100000, THREADS = 4 };

typedef struct ledger {
    atomic_int times_put[MOST_ROWS];
    atomic_llong finished, by_thread[THREADS];
    int64_t fail_at;
    bool slow;
} ledger;

static tp_status compute(void *context, tp_share *share, tp_error *err) {
    ledger *book = context;
    for (tp_span span; tp_share_proceed(share) && (span = tp_share_next(share, 7)).count;)
        for (int64_t row = span.first; row < span.first + span.count; row++) {
            if (row == book->fail_at) return tp_fail(err, TP_ERR_MEMORY, "row %d", (int)row);
            if (book->slow) tp_sleep(1e-4);
            *(int64_t *)tp_share_record(share) = row;
            book->finished++;
            book->by_thread[omp_get_thread_num()]++;
        }
    return TP_OK;
}

static tp_status put(void *context, void *records, int64_t count, tp_error *err) {
    (void)err;
    for (int64_t i = 0; i < count; i++) ((ledger *)context)->times_put[((int64_t *)records)[i]]++;
    return TP_OK;
}

static tp_status run(ledger *book, int64_t rows, tp_hooks hooks, tp_error *err) {
    tp_selection all = {.shard = {0, 1, MOST_ROWS, MOST_ROWS}};
    assert_int_equal(tp_selection_add(&all, (tp_span){0, rows}, NULL), TP_OK);
    tp_status status = tp_team_run(&(tp_team){THREADS, NULL, hooks}, &(tp_work){book, compute, sizeof(int64_t), 32},
                                   &all, 0, &(tp_sink){book, put}, err);
    free(all.runs);
    int64_t kept = 0;
    for (int row = 0; row < MOST_ROWS; row++) {
        assert_true(book->times_put[row] >= (status == TP_OK && row < rows) && book->times_put[row] <= (row < rows));
        kept += book->times_put[row];
    }
    assert_int_equal(kept, book->finished);
    return status;
}

static void every_row_is_dealt_once(void **state) {
    (void)state;
    static const int64_t sizes[] = {0, 1, 3, 127, 128, 129, 4097, MOST_ROWS};
    for (int i = 0; i < TP_COUNT(sizes); i++)
        assert_int_equal(run(&(ledger){.fail_at = -1}, sizes[i], (tp_hooks){0}, NULL), TP_OK);
}

static void few_rows_spread_over_all_threads(void **state) {
    (void)state;
    for (int more = 0; more < THREADS; more++) {
        ledger book = {.fail_at = -1};
        assert_int_equal(run(&book, THREADS + more, (tp_hooks){0}, NULL), TP_OK);
        for (int thread = 0; thread < THREADS; thread++) assert_int_equal(book.by_thread[thread], 1 + (thread < more));
    }
}

static void a_failure_keeps_its_message_and_all_finished_rows(void **state) {
    (void)state;
    tp_error err;
    assert_int_equal(run(&(ledger){.fail_at = 5000}, MOST_ROWS, (tp_hooks){0}, &err), TP_ERR_MEMORY);
    assert_string_equal(err.message, "row 5000");
}

static bool stop_after_some(void *context, tp_phase phase, int64_t done, int64_t total) {
    (void)context, (void)phase, (void)total;
    return done == 0;
}

static void cancelling_keeps_all_finished_rows(void **state) {
    (void)state;
    ledger book = {.fail_at = -1, .slow = true};
    assert_int_equal(run(&book, MOST_ROWS, (tp_hooks){.progress = stop_after_some}, NULL), TP_ERR_INTERRUPTED);
    assert_true(book.finished >= 1 && book.finished <= MOST_ROWS - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_row_is_dealt_once),
                                       cmocka_unit_test(few_rows_spread_over_all_threads),
                                       cmocka_unit_test(a_failure_keeps_its_message_and_all_finished_rows),
                                       cmocka_unit_test(cancelling_keeps_all_finished_rows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
