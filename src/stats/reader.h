/* A result's columns through read-ahead buffers, so that many small requests cost few reads. A failure sticks in
 * `error`, and from then on requests give zeros. */
#pragma once

#include "base/arena.h"
#include "store/result.h"

typedef struct tp_reader {
    const tp_result *result;
    int64_t block;            /* the most rows that one request may ask for; at least 1024 */
    const tp_column *weights; /* of the rows, whose mean is 1; NULL if they are plain */
    tp_error error;
    tp_arena arena;
    struct tp_window *windows;
    double *zeros;
} tp_reader;

tp_status tp_reader_open(tp_reader *reader, const tp_result *result, tp_error *err);
void tp_reader_close(tp_reader *reader);
tp_status tp_reader_status(const tp_reader *reader, tp_error *err);

/* Of a column one value wide. What they give lasts until the next request for the same column. */
const double *tp_reader_values(tp_reader *reader, const tp_column *column, int64_t first, int64_t count);
const int8_t *tp_reader_outcomes(tp_reader *reader, int64_t first, int64_t count);

static inline double tp_reader_weight(tp_reader *reader, int64_t row) {
    return reader->weights ? *tp_reader_values(reader, reader->weights, row, 1) : 1;
}

static inline bool tp_all_ok(const int8_t *outcomes, int64_t count) {
    uint8_t any = 0;
    for (int64_t i = 0; i < count; i++) any |= (uint8_t)outcomes[i];
    return !any;
}

/* The words for a value of the column `reason`. */
static inline const char *tp_reason_text(const tp_result *result, double reason) {
    return reason >= 0 && reason < result->n_reasons ? result->reasons[(int)reason] : "";
}

/* The rows from `first` up to `end`. With a `period`, only the first two of each count: saltelli's A and B. */
typedef struct tp_rows {
    int64_t first, end;
    int period;
} tp_rows;

static inline bool tp_rows_include(tp_rows rows, int64_t row) {
    return !rows.period || (row - rows.first) % rows.period < 2;
}
/* How many rows from `first` on make the next request: whole periods only. */
static inline int64_t tp_rows_block(const tp_reader *reader, tp_rows rows, int64_t first) {
    if (rows.end - first <= reader->block) return rows.end - first;
    return rows.period ? reader->block - reader->block % rows.period : reader->block;
}

/* One pass over the finite values that a column has in the rows that are ok. Fill the first four fields. */
typedef struct tp_scan {
    tp_reader *reader;
    const tp_column *column;
    tp_rows rows;
    double *values;                /* room for reader->block; it may be moved between blocks */
    int64_t count;                 /* the values of this block */
    int64_t first, size;           /* this block's rows */
    int64_t failed, nan, infinite; /* the rows left out so far */
} tp_scan;

/* Moves to the next block, if there is one. */
bool tp_scan_next(tp_scan *scan);
/* The first row of this block that gave `value`. */
int64_t tp_scan_row_of(const tp_scan *scan, double value);
