/* Reading a run's journals in the order of the rows, a page at a time, with one file open and in bounded memory.
 * Whatever is torn or corrupt is passed over, and its rows are missing. */
#pragma once

#include "store/parts.h"

typedef struct tp_page {
    int64_t first, count; /* a count of 0 is the end */
    int64_t present;
    /* For each row, unless none is present. */
    const uint8_t *have;
    const char *records;
} tp_page;

typedef struct tp_pages tp_pages;

typedef struct tp_pages_options {
    int64_t shard, shards; /* if given, the journals of this split's other shards are not read */
    int64_t most_extents;  /* the index's size, beyond which the journals are scanned again; 0 for the default */
} tp_pages_options;

/* `parts` must outlive the reader. */
tp_status tp_pages_open(const tp_parts *parts, const tp_stamp *stamp, tp_pages_options options, tp_pages **pages,
                        tp_error *err);
/* The page lasts until the next call. */
tp_status tp_pages_next(tp_pages *pages, tp_page *page, tp_error *err);
/* The number of places found so far that are torn or corrupt. */
int64_t tp_pages_damage(const tp_pages *pages);
void tp_pages_close(tp_pages *pages);
