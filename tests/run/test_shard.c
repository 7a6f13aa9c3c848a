#include "run/shard.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { MOST_ROWS = 400 };

static void check_shard(const tp_shard *shard, int owner[MOST_ROWS]) {
    int64_t total = tp_shard_rows_before(shard, shard->rows), in_point[MOST_ROWS] = {0};
    assert_true(total >= shard->rows / shard->count && total <= shard->rows / shard->count + 1);
    for (int64_t ordinal = 0; ordinal < total; ordinal++) {
        tp_span span = tp_shard_rows_from(shard, ordinal);
        int64_t end;
        assert_true(span.count >= 1 && span.count <= shard->rows - span.first);
        assert_int_equal(tp_shard_rows_before(shard, span.first), ordinal);
        assert_int_equal(tp_shard_rows_before(shard, span.first + span.count), ordinal + span.count);
        assert_int_equal(tp_shard_of_row(shard, span.first, &end), shard->index);
        assert_true(end >= span.first + 1 && end <= span.first + span.count);
        owner[span.first]++;
        in_point[span.first / shard->group]++;
    }
    for (int64_t point = 0; point < shard->rows / shard->group; point++)
        assert_true(in_point[point] >= shard->group / shard->count &&
                    in_point[point] <= shard->group / shard->count + 1);
}

static void shards_split_every_point_evenly(void **state) {
    (void)state;
    for (int64_t points = 1; points <= 13; points += 3)
        for (int64_t group = 1; group <= 23; group++)
            for (int64_t count = 1; count <= 29; count += 1 + count / 8) {
                int owner[MOST_ROWS] = {0};
                for (int64_t index = 0; index < count; index++)
                    check_shard(&(tp_shard){index, count, points * group, group}, owner);
                for (int64_t row = 0; row < points * group; row++) assert_int_equal(owner[row], 1);
            }
}

static void a_selection_lists_the_shards_part_of_what_was_added(void **state) {
    (void)state;
    tp_selection selection = {.shard = {1, 3, MOST_ROWS, 20}};
    int64_t wanted[MOST_ROWS], count = 0, end;
    for (int64_t first = 0, length = 1; first + length <= MOST_ROWS; first += length + length % 3, length++) {
        assert_int_equal(tp_selection_add(&selection, (tp_span){first, length}, NULL), TP_OK);
        for (int64_t row = first; row < first + length; row++)
            if (tp_shard_of_row(&selection.shard, row, &end) == 1) wanted[count++] = row;
    }
    assert_int_equal(selection.count, count);
    for (int64_t position = 0; position < count; position++) {
        tp_span span = tp_selection_rows_from(&selection, position);
        assert_true(span.count >= 1 && span.count <= count - position);
        for (int64_t i = 0; i < span.count && position + i < count; i++)
            assert_int_equal(span.first + i, wanted[position + i]);
    }
    free(selection.runs);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(shards_split_every_point_evenly),
                                       cmocka_unit_test(a_selection_lists_the_shards_part_of_what_was_added)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
