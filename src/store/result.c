#include "store/result.h"

#include "base/names.h"
#include "store/computed.h"
#include "store/contents.h"
#include "store/parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct reader {
    tp_result result;
    tp_arena arena;
    tp_contents in;
    tp_column *columns;
    tp_names numbers; /* of the columns, each an int */
    tp_computed *computed;
} reader;

static const char *text_of(reader *r, int64_t object, const char *name, const char *otherwise) {
    int count;
    const char **texts = tp_contents_texts(&r->in, object, name, &count);
    return texts ? texts[0] : otherwise;
}

static void read_flags(reader *r, tp_column *column) {
    const char **flags = NULL;
    for (const char *at = text_of(r, column->handle, "flag_meanings", ""); *at; at += strspn(at, " ")) {
        int length = (int)strcspn(at, " ");
        if (!(flags = tp_arena_grow(&r->arena, flags, column->n_flags, sizeof *flags))) return;
        flags[column->n_flags++] = tp_arena_print(&r->arena, "%.*s", length, at);
        column->flags = flags;
        at += length;
    }
}

static tp_column_role role_named(const char *name) {
    static const char *const names[] = {"", "parameter", "constant", "output", "series", "signal"};
    for (int role = 0; role < TP_COUNT(names); role++)
        if (strcmp(name, names[role]) == 0) return (tp_column_role)role;
    return TP_COLUMN_OTHER;
}

static bool name_column(reader *r, const char *name) {
    int *number = TP_TAKE(&r->arena, int, 1);
    if (!number || !name) return false;
    *number = r->result.n_columns;
    return tp_names_put(&r->numbers, &r->arena, name, number);
}

static bool add_column(void *context, const char *name, tp_column column) {
    reader *r = context;
    column.name = tp_arena_print(&r->arena, "%s", name);
    column.unit = text_of(r, column.handle, "units", "");
    column.description = text_of(r, column.handle, "description", "");
    column.role = role_named(text_of(r, column.handle, "role", ""));
    read_flags(r, &column);
    r->columns = tp_arena_grow(&r->arena, r->columns, r->result.n_columns, sizeof column);
    if (r->arena.failed || !name_column(r, column.name)) return false;
    r->columns[r->result.n_columns++] = column;
    r->result.columns = r->columns;
    return true;
}

static tp_status damaged(const reader *r, const char *what, tp_error *err) {
    if (r->arena.failed) return tp_out_of_memory(err);
    return tp_fail(err, TP_ERR_INPUT, "'%s' is damaged: '%s' is missing, unreadable or of the wrong size",
                   r->result.path, what);
}

static tp_status read_identity(reader *r, int kinds, tp_error *err) {
    tp_result *result = &r->result;
    int64_t format = 0;
    result->version = text_of(r, r->in.root, "tippe_version", NULL);
    const char *kind = text_of(r, r->in.root, "tippe_kind", "");
    if (r->arena.failed) return tp_out_of_memory(err);
    if (!result->version || !tp_contents_number(&r->in, r->in.root, "format_version", TP_DTYPE_INT64, &format) ||
        format < 1)
        return tp_fail(err, TP_ERR_INPUT, "'%s' is an HDF5 file, but not one that Tippe wrote", result->path);
    if (format > TP_FORMAT_VERSION)
        return tp_fail(err, TP_ERR_INPUT,
                       "'%s' has format %lld, which is newer than this Tippe reads (%d); upgrade Tippe", result->path,
                       (long long)format, TP_FORMAT_VERSION);
    for (int bit = 1; bit <= TP_FILE_ANY; bit *= 2)
        if (strcmp(kind, tp_file_kind_name(bit)) == 0) result->kind = bit;
    if (!result->kind) return damaged(r, "tippe_kind", err);
    if (!(result->kind & kinds))
        return tp_fail(err, TP_ERR_INPUT, "'%s' is a %s file, and a %s file is needed", result->path, kind,
                       tp_file_kind_name(kinds));
    result->isa = text_of(r, r->in.root, "isa", "");
    result->blas_core = text_of(r, r->in.root, "blas_core", "");
    tp_contents_number(&r->in, r->in.root, "tippe_engine_version", TP_DTYPE_INT64, &result->engine_version);
    return TP_OK;
}

static tp_status read_source(reader *r, tp_error *err) {
    tp_source *source = &r->result.source;
    const char *study = text_of(r, r->in.root, "study", NULL);
    int length = 0, count;
    if (!study || !tp_contents_number(&r->in, r->in.root, "tippe_study_bytes", TP_DTYPE_INT32, &length))
        return damaged(r, "study", err);
    source->text = tp_arena_print(&r->arena, "%.*s", length, study);
    source->path = text_of(r, r->in.root, "tippe_study_path", r->result.path);
    source->settings = tp_contents_texts(&r->in, r->in.root, "tippe_settings", &source->n_settings);
    source->given = tp_contents_texts(&r->in, r->in.root, "tippe_given", &source->n_given);
    tp_contents_number(&r->in, r->in.root, "tippe_samples", TP_DTYPE_INT64, &source->samples);
    tp_contents_number(&r->in, r->in.root, "tippe_reached", TP_DTYPE_INT64, &source->reached);
    source->proposed = tp_result_numbers(&r->result, NULL, "tippe_proposals", &count);
    source->n_proposed = count;
    source->has_seed = tp_contents_number(&r->in, r->in.root, "seed", TP_DTYPE_UINT64, &source->seed);
    if (!source->has_seed) return damaged(r, "seed", err);
    for (int i = 0; i < 2; i++) {
        const char *name = i ? "tippe_files" : "tippe_table";
        if (!tp_contents_text_dataset(&r->in, name, i ? &source->files : &source->table)) return damaged(r, name, err);
    }
    return TP_OK;
}

/* Readers size their buffers by `rows` and `n_times`, so each column must agree with those. */
static tp_status check_shapes(reader *r, tp_error *err) {
    tp_result *result = &r->result;
    static const char *const required[] = {"sample", "status", "tippe_reason", "steps", "residual"};
    for (int i = 0; i < TP_COUNT(required); i++) {
        const tp_column *column = tp_result_find(result, required[i]);
        if (column && i == 0) result->rows = column->rows;
        if (!column || column->rows != result->rows || column->width != 1) return damaged(r, required[i], err);
    }
    const tp_column *time = tp_result_find(result, "time");
    if (time && time->width != 1) return damaged(r, "time", err);
    result->n_times = time ? time->rows : 0;
    for (int i = 0; i < result->n_columns; i++) {
        const tp_column *c = &result->columns[i];
        int64_t rows = c->role == TP_COLUMN_SIGNAL ? result->n_times : c->role == TP_COLUMN_CONSTANT ? 1 : result->rows;
        int64_t width = c->role == TP_COLUMN_SERIES ? result->n_times : 1;
        if (c->role != TP_COLUMN_OTHER && (c->rows != rows || c->width != width)) return damaged(r, c->name, err);
    }
    return TP_OK;
}

static tp_status read_contents(reader *r, int kinds, tp_error *err) {
    tp_result *result = &r->result;
    TP_TRY(read_identity(r, kinds, err));
    if (!tp_contents_list(&r->in, add_column, r, &result->by_name)) return damaged(r, "/", err);
    result->status = tp_result_find(result, "status");
    if (result->kind & (TP_FILE_RESULT | TP_FILE_REPLAY)) {
        TP_TRY(check_shapes(r, err));
        TP_TRY(read_source(r, err));
        result->reason = tp_result_find(result, "tippe_reason");
        result->reasons = tp_contents_texts(&r->in, result->reason->handle, "texts", &result->n_reasons);
    }
    return r->arena.failed ? tp_out_of_memory(err) : TP_OK;
}

/* Without arrays, `path` is the file's. */
static tp_status open_result(const char *path, const tp_array *arrays, int32_t count, int kinds, tp_result **result,
                             tp_error *err) {
    reader *r = calloc(1, sizeof *r);
    if (!r) return tp_out_of_memory(err);
    r->in = (tp_contents){&r->arena, TP_OF_RESULT, arrays, count};
    r->result.path = tp_arena_print(&r->arena, "%s", path);
    tp_status status = r->result.path ? tp_contents_open(&r->in, path, err) : tp_out_of_memory(err);
    if (status == TP_OK) status = read_contents(r, kinds, err);
    if (status == TP_OK)
        *result = &r->result;
    else
        tp_result_close(&r->result);
    return status;
}

tp_status tp_result_open(const char *path, int kinds, tp_result **result, tp_error *err) {
    *result = NULL;
    if (access(path, F_OK) != 0 && tp_parts_exist(path))
        return tp_fail(err, TP_ERR_INPUT, "'%s' is not written yet; 'tippe status' shows how far its run is", path);
    return open_result(path, NULL, 0, kinds, result, err);
}

tp_status tp_result_of_arrays(const tp_array *arrays, int32_t count, int kinds, tp_result **result, tp_error *err) {
    *result = NULL;
    return open_result("rows.h5", arrays, count, kinds, result, err);
}

void tp_result_close(tp_result *result) {
    reader *r = (reader *)result;
    if (!r) return;
    tp_contents_close(&r->in);
    tp_computed_destroy(r->computed);
    tp_arena_free(&r->arena);
    free(r);
}

tp_status tp_result_add_outputs(tp_result *result, const char *const *texts, int count, tp_error *err) {
    reader *r = (reader *)result;
    if (!count) return TP_OK;
    if (result->kind != TP_FILE_RESULT)
        return tp_fail(err, TP_ERR_INPUT, "--with adds outputs to a result, and '%s' is a %s file", result->path,
                       tp_file_kind_name(result->kind));
    TP_TRY(tp_computed_create(result, texts, count, &r->computed, err));
    const tp_formulas *read = tp_computed_formulas(r->computed);
    tp_column *columns = TP_TAKE(&r->arena, tp_column, result->n_columns + count);
    if (!columns) return tp_out_of_memory(err);
    memcpy(columns, r->columns, (size_t)result->n_columns * sizeof *columns);
    result->status = columns + (result->status - r->columns), result->reason = columns + (result->reason - r->columns);
    result->columns = r->columns = columns;
    for (const tp_formula *f = read->formulas; f < read->formulas + count; f++) {
        if (!name_column(r, f->name)) return tp_out_of_memory(err);
        columns[result->n_columns++] =
            (tp_column){f->name, f->unit, f->text, TP_COLUMN_OUTPUT, result->rows, 1, .formula = f};
    }
    result->warnings = read->warnings, result->n_warnings = read->n_warnings;
    return TP_OK;
}

const tp_column *tp_result_find(const tp_result *result, const char *name) {
    const int *number = tp_names_find(&((const reader *)result)->numbers, name);
    return number ? &result->columns[*number] : NULL;
}

static tp_status read_rows(const tp_result *result, const tp_column *column, int64_t first, int64_t count,
                           tp_dtype type, void *values, tp_error *err) {
    if (!column || first < 0 || count < 0 || count > column->rows - first)
        return tp_fail(err, TP_ERR_INPUT, "'%s' lacks a dataset, or some of its rows", result->path);
    if (!count || !column->width) return TP_OK;
    bool read = tp_contents_read(&((const reader *)result)->in, column, first, count, type, values);
    return read ? TP_OK : tp_fail(err, TP_ERR_IO, "cannot read '%s' of '%s'", column->name, result->path);
}

tp_status tp_result_read(const tp_result *result, const tp_column *column, int64_t first, int64_t count, double *values,
                         tp_error *err) {
    if (column && column->formula)
        return tp_computed_read(((const reader *)result)->computed, column->formula, first, count, values, err);
    return read_rows(result, column, first, count, TP_DTYPE_DOUBLE, values, err);
}

tp_status tp_result_read_status(const tp_result *result, int64_t first, int64_t count, int8_t *status, tp_error *err) {
    return read_rows(result, result->status, first, count, TP_DTYPE_INT8, status, err);
}

const char *tp_result_text(const tp_result *result, const char *name) {
    reader *r = (reader *)result;
    return text_of(r, r->in.root, name, NULL);
}

double tp_result_number(const tp_result *result, const char *name) {
    const tp_contents *in = &((const reader *)result)->in;
    double value;
    return tp_contents_number(in, in->root, name, TP_DTYPE_DOUBLE, &value) ? value : NAN;
}

const char *const *tp_result_texts(const tp_result *result, const char *name, int *count) {
    reader *r = (reader *)result;
    return tp_contents_texts(&r->in, r->in.root, name, count);
}

const double *tp_result_numbers(const tp_result *result, const tp_column *column, const char *name, int *count) {
    reader *r = (reader *)result;
    *count = 0;
    if (column && column->formula) return NULL;
    return tp_contents_numbers(&r->in, column ? column->handle : r->in.root, name, count);
}

tp_status tp_result_status(const tp_result *result, tp_error *err) {
    return ((const reader *)result)->arena.failed ? tp_out_of_memory(err) : TP_OK;
}
