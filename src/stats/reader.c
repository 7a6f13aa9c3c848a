#include "stats/reader.h"

#include <math.h>
#include <string.h>

enum { LEAST_BLOCK = 1024, MOST_BLOCK = 16384, BUFFERED_VALUES = 1 << 21 };

typedef struct tp_window {
    int64_t first, count;
    void *data;
} tp_window;

tp_status tp_reader_open(tp_reader *reader, const tp_result *result, tp_error *err) {
    int64_t block = BUFFERED_VALUES / (result->n_columns + 1);
    *reader = (tp_reader){.result = result};
    reader->block = block < LEAST_BLOCK ? LEAST_BLOCK : block > MOST_BLOCK ? MOST_BLOCK : block;
    const tp_column *weights = result->kind == TP_FILE_RESULT ? tp_result_find(result, "tippe_weight") : NULL;
    if (weights && weights->rows == result->rows && weights->width == 1) reader->weights = weights;
    reader->windows = TP_TAKE(&reader->arena, tp_window, result->n_columns + 1);
    reader->zeros = TP_TAKE(&reader->arena, double, reader->block);
    return reader->arena.failed ? tp_out_of_memory(err) : TP_OK;
}

void tp_reader_close(tp_reader *reader) { tp_arena_free(&reader->arena); }

tp_status tp_reader_status(const tp_reader *reader, tp_error *err) {
    if (err && reader->error.status != TP_OK) *err = reader->error;
    return reader->error.status;
}

/* Makes the window hold the rows; without a column, their outcomes. */
static bool cover(tp_reader *reader, tp_window *window, const tp_column *column, int64_t first, int64_t count) {
    tp_error *err = &reader->error;
    if (err->status != TP_OK) return false;
    if (window->data && first >= window->first && first + count <= window->first + window->count) return true;
    int64_t rows = column ? column->rows : reader->result->rows;
    if (!window->data) window->data = TP_TAKE(&reader->arena, double, rows < reader->block ? rows : reader->block);
    window->first = first;
    window->count = rows - first < reader->block ? rows - first : reader->block;
    if (!window->data)
        err->status = tp_out_of_memory(err);
    else if (column)
        err->status = tp_result_read(reader->result, column, first, window->count, window->data, err);
    else
        err->status = tp_result_read_status(reader->result, first, window->count, window->data, err);
    return err->status == TP_OK;
}

const double *tp_reader_values(tp_reader *reader, const tp_column *column, int64_t first, int64_t count) {
    tp_window *window = &reader->windows[column - reader->result->columns];
    if (!cover(reader, window, column, first, count)) return reader->zeros;
    return (const double *)window->data + (first - window->first);
}

const int8_t *tp_reader_outcomes(tp_reader *reader, int64_t first, int64_t count) {
    tp_window *window = &reader->windows[reader->result->n_columns];
    if (!cover(reader, window, NULL, first, count)) return (const int8_t *)reader->zeros;
    return (const int8_t *)window->data + (first - window->first);
}

static void take(tp_scan *scan, int64_t *count, double value, int8_t outcome) {
    if (outcome == TP_ROW_OK && isfinite(value))
        scan->values[(*count)++] = value;
    else
        ++*(outcome != TP_ROW_OK ? &scan->failed : isnan(value) ? &scan->nan : &scan->infinite);
}

/* Whether every row is ok and every value finite: one that is not has an exponent of all ones, to which 1 carries. */
static bool is_whole(const double *values, const int8_t *outcomes, int64_t count) {
    uint64_t carried = 0;
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        carried |= (bits & INT64_MAX) + ((uint64_t)1 << 52);
    }
    return !(carried >> 63) && tp_all_ok(outcomes, count);
}

bool tp_scan_next(tp_scan *scan) {
    scan->first = scan->size ? scan->first + scan->size : scan->rows.first;
    if (scan->first >= scan->rows.end || scan->reader->error.status != TP_OK) return false;
    int64_t size = scan->size = tp_rows_block(scan->reader, scan->rows, scan->first), count = 0;
    const double *values = tp_reader_values(scan->reader, scan->column, scan->first, size);
    const int8_t *outcomes = tp_reader_outcomes(scan->reader, scan->first, size);
    if (scan->rows.period)
        for (int64_t i = 0; i + 1 < size; i += scan->rows.period) {
            take(scan, &count, values[i], outcomes[i]);
            take(scan, &count, values[i + 1], outcomes[i + 1]);
        }
    else if (is_whole(values, outcomes, size))
        memcpy(scan->values, values, (size_t)(count = size) * sizeof *values);
    else
        for (int64_t i = 0; i < size; i++) take(scan, &count, values[i], outcomes[i]);
    scan->count = count;
    return true;
}

int64_t tp_scan_row_of(const tp_scan *scan, double value) {
    const double *values = tp_reader_values(scan->reader, scan->column, scan->first, scan->size);
    const int8_t *outcomes = tp_reader_outcomes(scan->reader, scan->first, scan->size);
    for (int64_t i = 0; i < scan->size; i++)
        if (values[i] == value && outcomes[i] == TP_ROW_OK && tp_rows_include(scan->rows, scan->first + i))
            return scan->first + i;
    return -1;
}
