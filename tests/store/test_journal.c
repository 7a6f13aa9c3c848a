#include "store/pages.h"
#include "store/staged.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

enum { BATCH = 5 };

typedef struct fixture {
    char folder[32], output[48];
    tp_parts parts;
    tp_journal_header header;
} fixture;

static int set_up(void **state) {
    fixture *f = *state = calloc(1, sizeof *f);
    if (!f) return -1;
    snprintf(f->folder, sizeof f->folder, "journal-test-XXXXXX");
    if (!mkdtemp(f->folder)) return -1;
    snprintf(f->output, sizeof f->output, "%s/out.h5", f->folder);
    return tp_parts_init(&f->parts, f->output, NULL) != TP_OK || mkdir(f->parts.folder, 0700) != 0;
}

static int tear_down(void **state) {
    fixture *f = *state;
    tp_parts_remove_all(&f->parts);
    int left = rmdir(f->parts.folder) || rmdir(f->folder);
    tp_parts_free(&f->parts);
    free(f);
    return left;
}

static void set_stamp(fixture *f, int64_t rows, int64_t record_bytes) {
    f->header = (tp_journal_header){
        .stamp = {.format = TP_JOURNAL_FORMAT, .rows = rows, .group = rows, .record_bytes = record_bytes}};
    tp_journal_header_seal(&f->header);
}

/* Journals rows first, first + stride, ... modulo their number. Word w of a row's record is (w + 1) times the row. */
static void write_journal(fixture *f, int64_t first, int64_t stride, int64_t count) {
    int64_t words = f->header.stamp.record_bytes / 8, *records = test_malloc(BATCH * words * 8);
    tp_journal *journal;
    assert_int_equal(tp_journal_create(f->parts.folder, &f->header, &journal, NULL), TP_OK);
    for (int64_t i = 0; i < count; i++) {
        for (int64_t w = 0; w < words; w++)
            records[i % BATCH * words + w] = (w + 1) * ((first + i * stride) % f->header.stamp.rows);
        if (i % BATCH == BATCH - 1 || i == count - 1)
            assert_int_equal(tp_journal_append(journal, records, i % BATCH + 1, NULL), TP_OK);
    }
    assert_int_equal(tp_journal_close(journal, false, TP_OK, NULL), TP_OK);
    assert_int_equal(tp_parts_survey(&f->parts, NULL), TP_OK);
    test_free(records);
}

/* Checks every row that is read, and counts them. */
static int64_t read_back(fixture *f, int64_t most_extents) {
    int64_t words = f->header.stamp.record_bytes / 8, next = 0, present = 0, wrong = 0;
    tp_pages *pages;
    tp_page page;
    assert_int_equal(tp_parts_survey(&f->parts, NULL), TP_OK);
    assert_int_equal(
        tp_pages_open(&f->parts, &f->header.stamp, (tp_pages_options){.most_extents = most_extents}, &pages, NULL),
        TP_OK);
    for (; tp_pages_next(pages, &page, NULL) == TP_OK && page.count; next += page.count) {
        assert_int_equal(page.first, next);
        present += page.present;
        for (int64_t i = 0; page.present && i < page.count; i++)
            for (int64_t w = 0; page.have[i] && w < words; w++)
                wrong += ((const int64_t *)page.records)[i * words + w] != (w + 1) * (next + i);
    }
    tp_pages_close(pages);
    assert_int_equal(next, f->header.stamp.rows);
    assert_int_equal(wrong, 0);
    return present;
}

static void scattered_and_repeated_rows_come_back_in_order_with_any_size_of_index(void **state) {
    fixture *f = *state;
    set_stamp(f, 41, TP_PAGE_BYTES / 8);
    write_journal(f, 0, 17, 25);
    assert_int_equal(read_back(f, 0), 25);
    write_journal(f, 20 * 17, 17, 21);
    static const int64_t sizes[] = {0, 1, 4, 16};
    for (int i = 0; i < TP_COUNT(sizes); i++) assert_int_equal(read_back(f, sizes[i]), 41);
}

static void journals_in_order_that_share_every_page_come_back_with_a_small_index(void **state) {
    fixture *f = *state;
    set_stamp(f, 60, TP_PAGE_BYTES / 8);
    for (int shard = 0; shard < 3; shard++) write_journal(f, shard, 3, 20);
    for (int size = 1; size < 12; size += 3) assert_int_equal(read_back(f, size), 60);
}

static void a_damaged_byte_costs_its_own_batch_alone(void **state) {
    fixture *f = *state;
    set_stamp(f, 3 * BATCH, 16);
    write_journal(f, 0, 1, 3 * BATCH);
    int fd = open(f->parts.journals[0].path, O_RDWR);
    char byte;
    for (int64_t at = 0; tp_read_at(fd, &byte, 1, at) == 0; at++) {
        assert_int_equal(tp_write_at(fd, &(char){(char)(byte ^ 1 << at % 8)}, 1, at), 0);
        assert_int_equal(read_back(f, 0), at < (int64_t)sizeof f->header ? 3 * BATCH : 2 * BATCH);
        assert_int_equal(tp_write_at(fd, &byte, 1, at), 0);
    }
    close(fd);
}

static void a_journal_cut_anywhere_keeps_its_whole_batches(void **state) {
    fixture *f = *state;
    set_stamp(f, 3 * BATCH, 16);
    write_journal(f, 0, 1, 3 * BATCH);
    const int64_t head = sizeof f->header, batch = sizeof(tp_batch_header) + BATCH * 16;
    for (int64_t size = head + 3 * batch; size >= 0; size--) {
        assert_int_equal(truncate(f->parts.journals[0].path, size), 0);
        assert_int_equal(read_back(f, 0), size < head ? 0 : (size - head) / batch * BATCH);
    }
}

static void another_runs_rows_are_never_read_even_without_their_header(void **state) {
    fixture *f = *state;
    set_stamp(f, BATCH, 16);
    write_journal(f, 0, 1, BATCH);
    f->header.stamp.seed++;
    assert_string_equal(tp_parts_difference(&f->parts, &f->header.stamp), "with another seed");
    assert_int_equal(read_back(f, 0), 0);
    int fd = open(f->parts.journals[0].path, O_RDWR);
    assert_int_equal(tp_write_at(fd, "?", 1, 0), 0);
    close(fd);
    assert_int_equal(read_back(f, 0), 0);
    f->header.stamp.seed--;
    f->header.stamp.engine++;
    assert_string_equal(tp_stamp_difference(&f->header.stamp, &(tp_stamp){.format = TP_JOURNAL_FORMAT}),
                        "by another engine version");
}

static void the_manifest_keeps_the_source(void **state) {
    fixture *f = *state;
    set_stamp(f, 1, 8);
    tp_source source = {"a.yaml", "tippe: 1\n", 2, (const char *const[]){"a=1", "b=2 mm"},
                        7,        true,         0, .table = "x\n1\n"};
    assert_int_equal(tp_parts_write_manifest(&f->parts, &f->header, &source, NULL), TP_OK);
    assert_int_equal(tp_parts_survey(&f->parts, NULL), TP_OK);
    assert_true(f->parts.has_manifest);
    assert_string_equal(f->parts.source.text, source.text);
    assert_string_equal(f->parts.source.table, source.table);
    assert_string_equal(f->parts.source.settings[1], "b=2 mm");
    assert_int_equal(f->parts.source.samples, 7);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {TEST(scattered_and_repeated_rows_come_back_in_order_with_any_size_of_index),
                                       TEST(journals_in_order_that_share_every_page_come_back_with_a_small_index),
                                       TEST(a_damaged_byte_costs_its_own_batch_alone),
                                       TEST(a_journal_cut_anywhere_keeps_its_whole_batches),
                                       TEST(another_runs_rows_are_never_read_even_without_their_header),
                                       TEST(the_manifest_keeps_the_source)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
