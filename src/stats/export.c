#include "stats/export.h"

#include "stats/format.h"
#include "stats/reader.h"

#include <string.h>

typedef struct sheet {
    tp_reader reader;
    tp_rows rows;
    int count;
    const tp_column **columns;
    const double **values;
    char *line;
    bool reasons; /* a last column says in words why a row failed */
} sheet;

static tp_status add_column(sheet *s, const tp_column *column, const char *name, tp_error *err) {
    if (!column || column->rows != s->rows.end || column->width != 1)
        return tp_fail(err, TP_ERR_INPUT, "'%s' is damaged: it does not hold a value of '%s' for every row",
                       s->reader.result->path, name);
    s->columns[s->count++] = column;
    return TP_OK;
}

static tp_status add_role(sheet *s, tp_column_role role, tp_error *err) {
    const tp_result *result = s->reader.result;
    for (const tp_column *column = result->columns; column < result->columns + result->n_columns; column++)
        if (column->role == role) TP_TRY(add_column(s, column, column->name, err));
    return TP_OK;
}

static bool any_failed(sheet *s) {
    for (int64_t first = 0, size; first < s->rows.end; first += size) {
        size = tp_rows_block(&s->reader, s->rows, first);
        if (!tp_all_ok(tp_reader_outcomes(&s->reader, first, size), size)) return true;
    }
    return false;
}

static tp_status choose_columns(sheet *s, tp_error *err) {
    const tp_result *result = s->reader.result;
    bool replay = result->kind == TP_FILE_REPLAY;
    const char *scale = replay ? "time" : "sample";
    size_t most = (size_t)result->n_columns + 2;
    s->rows.end = replay ? result->n_times : result->rows;
    s->columns = TP_TAKE(&s->reader.arena, const tp_column *, most);
    s->values = TP_TAKE(&s->reader.arena, const double *, most);
    s->line = tp_arena_take(&s->reader.arena, most, TP_NUMBER_SIZE);
    if (s->reader.arena.failed) return tp_out_of_memory(err);
    TP_TRY(add_column(s, tp_result_find(result, scale), scale, err));
    if (replay) return add_role(s, TP_COLUMN_SIGNAL, err);
    TP_TRY(add_role(s, TP_COLUMN_PARAMETER, err));
    TP_TRY(add_role(s, TP_COLUMN_OUTPUT, err));
    const tp_column *weights = tp_result_find(result, "tippe_weight");
    if (weights) TP_TRY(add_column(s, weights, weights->name, err));
    s->reasons = result->reason && any_failed(s);
    return add_column(s, result->status, "status", err);
}

static void write_heading(const sheet *s, FILE *out) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
    for (int k = 0; k < s->count; k++) {
        const char *name = s->columns[k]->name;
        if (k) fputc(',', out);
        if (name[strspn(name, plain)])
            tp_write_csv_text(out, name);
        else
            fputs(name, out);
    }
    fputs(s->reasons ? ",tippe_reason\n" : "\n", out);
}

static void write_reason(sheet *s, int64_t row, FILE *out) {
    const tp_result *result = s->reader.result;
    tp_outcome outcome = (uint8_t)*tp_reader_outcomes(&s->reader, row, 1);
    fputc(',', out);
    if (outcome == TP_ROW_OK) return;
    const char *reason = tp_reason_text(result, *tp_reader_values(&s->reader, result->reason, row, 1));
    char text[1024];
    snprintf(text, sizeof text, "%s%s%s", tp_outcome_name(outcome), *reason ? ": " : "", reason);
    tp_write_csv_text(out, text);
}

static tp_status write_rows(sheet *s, FILE *out, tp_error *err) {
    write_heading(s, out);
    for (int64_t first = 0, size; first < s->rows.end && !ferror(out); first += size) {
        size = tp_rows_block(&s->reader, s->rows, first);
        for (int k = 0; k < s->count; k++) s->values[k] = tp_reader_values(&s->reader, s->columns[k], first, size);
        TP_TRY(tp_reader_status(&s->reader, err));
        for (int64_t i = 0; i < size; i++) {
            char *at = s->line;
            for (int k = 0; k < s->count; k++) {
                at += tp_format_exact(s->values[k][i], at);
                *at++ = ',';
            }
            fwrite(s->line, 1, (size_t)(at - s->line) - 1, out);
            if (s->reasons) write_reason(s, first + i, out);
            fputc('\n', out);
        }
    }
    return tp_reader_status(&s->reader, err);
}

tp_status tp_export_csv(const tp_result *result, FILE *out, tp_error *err) {
    sheet s = {0};
    tp_status status = tp_reader_open(&s.reader, result, err);
    if (status == TP_OK) status = choose_columns(&s, err);
    if (status == TP_OK) status = write_rows(&s, out, err);
    tp_reader_close(&s.reader);
    return status;
}
