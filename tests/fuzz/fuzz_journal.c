/* Any bytes, as a manifest and as a journal, give pages in order whose rows are in their own places.
 * Every checksum is 0 in this program, so that the fuzzer gets past them. */
#include "store/pages.h"
#include "tests/fuzz/fuzz.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROWS = 40, RECORD_BYTES = 16 };

uint64_t no_checksum(uint64_t seed, const void *bytes, size_t size) __asm__("__wrap_tp_checksum");
uint64_t no_checksum(uint64_t seed, const void *bytes, size_t size) {
    (void)seed, (void)bytes, (void)size;
    return 0;
}

static void write_file(const tp_parts *parts, const char *name, const void *head, size_t head_size, const uint8_t *data,
                       size_t size) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", parts->folder, name);
    FILE *file = fopen(path, "wb");
    demand(file && fwrite(head, 1, head_size, file) == head_size && fwrite(data, 1, size, file) == size);
    demand(fclose(file) == 0);
}

static void read_pages(const tp_parts *parts, const tp_stamp *stamp) {
    tp_pages *pages;
    tp_page page;
    int64_t next = 0;
    demand(tp_pages_open(parts, stamp, (tp_pages_options){.most_extents = 4}, &pages, NULL) == TP_OK);
    for (; tp_pages_next(pages, &page, NULL) == TP_OK && page.count; next += page.count) {
        demand(page.first == next && page.present <= page.count);
        for (int64_t i = 0; page.present && i < page.count; i++)
            demand(!page.have[i] || tp_record_index(page.records + i * RECORD_BYTES) == next + i);
    }
    demand(next == stamp->rows);
    tp_pages_close(pages);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tp_journal_header header = {
        .stamp = {.format = TP_JOURNAL_FORMAT, .rows = ROWS, .group = ROWS, .record_bytes = RECORD_BYTES}};
    tp_journal_header_seal(&header);
    tp_parts parts;
    demand(tp_parts_init(&parts, "fuzzed.h5", NULL) == TP_OK);
    mkdir(parts.folder, 0700);
    write_file(&parts, "manifest", "", 0, data, size);
    write_file(&parts, "headless" TP_JOURNAL_SUFFIX, "", 0, data, size);
    write_file(&parts, "headed" TP_JOURNAL_SUFFIX, &header, sizeof header, data, size);
    if (tp_parts_survey(&parts, NULL) == TP_OK) read_pages(&parts, &header.stamp);
    tp_parts_free(&parts);
    return 0;
}
