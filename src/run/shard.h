/* How rows are split among shards, and sets of a shard's rows. */
#pragma once

#include "base/error.h"

enum { TP_MOST_SHARDS = 1000000 };

/* A shard has one slice of each group of rows. The slices differ by a row at most, and so do the shards' totals. */
typedef struct tp_shard {
    int64_t index, count; /* 0 of 1 for all rows */
    int64_t rows, group;
} tp_shard;

typedef struct tp_span {
    int64_t first, count;
} tp_span;

/* How many of the rows before `row` are the shard's. */
int64_t tp_shard_rows_before(const tp_shard *shard, int64_t row);
/* The shard's row number `ordinal`, from 0, and those that follow it without a break. */
tp_span tp_shard_rows_from(const tp_shard *shard, int64_t ordinal);
/* The index of the shard that has `row`; `*end` is the row after that slice. */
int64_t tp_shard_of_row(const tp_shard *split, int64_t row, int64_t *end);

/* Some of a shard's rows, numbered from 0 by position. A zeroed one, with its shard set, is empty. */
typedef struct tp_selection {
    tp_shard shard;
    int64_t count, n_runs, capacity;
    struct tp_selection_run {
        int64_t position, ordinal;
    } * runs; /* the caller frees them */
} tp_selection;

/* Adds those of `rows` that are the shard's. They must come after all that it has. */
tp_status tp_selection_add(tp_selection *selection, tp_span rows, tp_error *err);
/* The row at `position`, and those that follow it without a break. */
tp_span tp_selection_rows_from(const tp_selection *selection, int64_t position);
