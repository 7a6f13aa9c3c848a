#include "store/result.h"

#include "base/arena.h"
#include "store/computed.h"
#include "store/h5.h"
#include "store/parts.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct reader {
    tp_result result;
    tp_arena arena;
    hid_t file;
    tp_column *columns;
    tp_computed *computed;
} reader;

/* The strings of an attribute or a dataset, of fixed or variable length. NULL if it holds anything else. */
static const char **read_texts(reader *r, hid_t holder, int *count) {
    bool attribute = H5Iget_type(holder) == H5I_ATTR;
    hid_t type = attribute ? H5Aget_type(holder) : H5Dget_type(holder);
    hid_t space = attribute ? H5Aget_space(holder) : H5Dget_space(holder);
    hssize_t n = H5Tget_class(type) == H5T_STRING ? H5Sget_simple_extent_npoints(space) : 0;
    bool variable = H5Tis_variable_str(type) > 0;
    size_t size = variable ? sizeof(char *) : H5Tget_size(type);
    void *raw = n > 0 && n < INT_MAX ? tp_arena_take(&r->arena, (size_t)n, size) : NULL;
    const char **texts = raw ? TP_TAKE(&r->arena, const char *, n) : NULL;
    if (texts &&
        (attribute ? H5Aread(holder, type, raw) : H5Dread(holder, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, raw)) < 0)
        texts = NULL;
    for (hssize_t i = 0; texts && i < n; i++) {
        char *text = variable ? ((char **)raw)[i] : (char *)raw + i * size;
        texts[i] = tp_arena_print(&r->arena, "%.*s", variable ? INT_MAX : (int)size, text ? text : "");
        if (variable) H5free_memory(text);
    }
    H5Sclose(space);
    H5Tclose(type);
    if (r->arena.failed) texts = NULL;
    *count = texts ? (int)n : 0;
    return texts;
}

static const char **texts_of(reader *r, hid_t object, const char *name, int *count) {
    *count = 0;
    hid_t attribute = H5Aexists(object, name) > 0 ? H5Aopen(object, name, H5P_DEFAULT) : H5I_INVALID_HID;
    if (attribute < 0) return NULL;
    const char **texts = read_texts(r, attribute, count);
    H5Aclose(attribute);
    return texts;
}

static const char *text_of(reader *r, hid_t object, const char *name, const char *otherwise) {
    int count;
    const char **texts = texts_of(r, object, name, &count);
    return texts ? texts[0] : otherwise;
}

static bool number_of(hid_t object, const char *name, hid_t type, void *value) {
    hid_t attribute = H5Aexists(object, name) > 0 ? H5Aopen(object, name, H5P_DEFAULT) : H5I_INVALID_HID;
    if (attribute < 0) return false;
    hid_t space = H5Aget_space(attribute);
    bool found = H5Sget_simple_extent_npoints(space) == 1 && H5Aread(attribute, type, value) >= 0;
    H5Sclose(space);
    H5Aclose(attribute);
    return found;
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

/* False unless the dataset holds numbers. */
static bool measure(tp_column *column) {
    hid_t type = H5Dget_type(column->handle), space = H5Dget_space(column->handle);
    hsize_t shape[H5S_MAX_RANK];
    int rank = H5Sget_simple_extent_dims(space, shape, NULL);
    bool numbers = rank >= 0 && (H5Tget_class(type) == H5T_INTEGER || H5Tget_class(type) == H5T_FLOAT);
    column->rows = rank > 0 ? (int64_t)shape[0] : 1;
    column->width = 1;
    for (int axis = 1; axis < rank; axis++)
        if (__builtin_mul_overflow(column->width, shape[axis], &column->width)) numbers = false;
    H5Sclose(space);
    H5Tclose(type);
    return numbers;
}

static herr_t add_column(hid_t root, const char *name, const H5L_info_t *link, void *context) {
    reader *r = context;
    if (link->type != H5L_TYPE_HARD) return 0;
    tp_column column = {.handle = H5Oopen(root, name, H5P_DEFAULT)};
    if (column.handle < 0) return -1;
    if (H5Iget_type(column.handle) != H5I_DATASET || !measure(&column)) return H5Oclose(column.handle);
    column.name = tp_arena_print(&r->arena, "%s", name);
    column.unit = text_of(r, column.handle, "units", "");
    column.description = text_of(r, column.handle, "description", "");
    column.role = role_named(text_of(r, column.handle, "role", ""));
    read_flags(r, &column);
    r->columns = tp_arena_grow(&r->arena, r->columns, r->result.n_columns, sizeof column);
    if (r->arena.failed) return -1;
    r->columns[r->result.n_columns++] = column;
    r->result.columns = r->columns;
    return 0;
}

static tp_status damaged(const reader *r, const char *what, tp_error *err) {
    if (r->arena.failed) return tp_out_of_memory(err);
    return tp_fail(err, TP_ERR_INPUT, "'%s' is damaged: '%s' is missing, unreadable or of the wrong size",
                   r->result.path, what);
}

static tp_status read_identity(reader *r, int kinds, tp_error *err) {
    tp_result *result = &r->result;
    int64_t format = 0;
    result->version = text_of(r, r->file, "tippe_version", NULL);
    const char *kind = text_of(r, r->file, "tippe_kind", "");
    if (r->arena.failed) return tp_out_of_memory(err);
    if (!result->version || !number_of(r->file, "format_version", H5T_NATIVE_INT64, &format) || format < 1)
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
    result->isa = text_of(r, r->file, "isa", "");
    result->blas_core = text_of(r, r->file, "blas_core", "");
    number_of(r->file, "tippe_engine_version", H5T_NATIVE_INT64, &result->engine_version);
    return TP_OK;
}

static tp_status read_source(reader *r, tp_error *err) {
    tp_source *source = &r->result.source;
    const char *study = text_of(r, r->file, "study", NULL);
    int length = 0, count;
    if (!study || !number_of(r->file, "tippe_study_bytes", H5T_NATIVE_INT, &length)) return damaged(r, "study", err);
    source->text = tp_arena_print(&r->arena, "%.*s", length, study);
    source->path = text_of(r, r->file, "tippe_study_path", r->result.path);
    source->settings = texts_of(r, r->file, "tippe_settings", &source->n_settings);
    source->given = texts_of(r, r->file, "tippe_given", &source->n_given);
    number_of(r->file, "tippe_samples", H5T_NATIVE_INT64, &source->samples);
    number_of(r->file, "tippe_reached", H5T_NATIVE_INT64, &source->reached);
    source->proposed = tp_result_numbers(&r->result, NULL, "tippe_proposals", &count);
    source->n_proposed = count;
    source->has_seed = number_of(r->file, "seed", H5T_NATIVE_UINT64, &source->seed);
    if (!source->has_seed) return damaged(r, "seed", err);
    for (int i = 0; i < 2; i++) {
        const char *name = i ? "tippe_files" : "tippe_table";
        if (H5Lexists(r->file, name, H5P_DEFAULT) <= 0) continue;
        const char **texts = read_texts(r, H5Dopen2(r->file, name, H5P_DEFAULT), &count);
        if (!texts) return damaged(r, name, err);
        *(i ? &source->files : &source->table) = texts[0];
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
    herr_t listed = H5Literate(r->file, H5_INDEX_CRT_ORDER, H5_ITER_INC, NULL, add_column, r);
    /* A copy made by another tool may have lost the creation order. */
    result->by_name = listed < 0 && !result->n_columns;
    if (result->by_name) listed = H5Literate(r->file, H5_INDEX_NAME, H5_ITER_INC, NULL, add_column, r);
    if (listed < 0) return damaged(r, "/", err);
    result->status = tp_result_find(result, "status");
    if (result->kind & (TP_FILE_RESULT | TP_FILE_REPLAY)) {
        TP_TRY(check_shapes(r, err));
        TP_TRY(read_source(r, err));
        result->reason = tp_result_find(result, "tippe_reason");
        result->reasons = texts_of(r, result->reason->handle, "texts", &result->n_reasons);
    }
    return r->arena.failed ? tp_out_of_memory(err) : TP_OK;
}

tp_status tp_result_open(const char *path, int kinds, tp_result **result, tp_error *err) {
    *result = NULL;
    if (access(path, F_OK) != 0 && tp_parts_exist(path))
        return tp_fail(err, TP_ERR_INPUT, "'%s' is not written yet; 'tippe status' shows how far its run is", path);
    reader *r = calloc(1, sizeof *r);
    if (!r) return tp_out_of_memory(err);
    r->file = H5I_INVALID_HID;
    r->result.path = tp_arena_print(&r->arena, "%s", path);
    tp_status status = r->result.path ? tp_h5_open(path, &r->file, err) : tp_out_of_memory(err);
    if (status == TP_OK) status = read_contents(r, kinds, err);
    if (status == TP_OK)
        *result = &r->result;
    else
        tp_result_close(&r->result);
    return status;
}

void tp_result_close(tp_result *result) {
    reader *r = (reader *)result;
    if (!r) return;
    if (r->file >= 0) H5Fclose(r->file);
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
    for (const tp_formula *f = read->formulas; f < read->formulas + count; f++)
        columns[result->n_columns++] =
            (tp_column){f->name, f->unit, f->text, TP_COLUMN_OUTPUT, result->rows, 1, .formula = f};
    result->status = columns + (result->status - r->columns), result->reason = columns + (result->reason - r->columns);
    result->columns = r->columns = columns;
    result->warnings = read->warnings, result->n_warnings = read->n_warnings;
    return TP_OK;
}

const tp_column *tp_result_find(const tp_result *result, const char *name) {
    for (int i = 0; i < result->n_columns; i++)
        if (strcmp(result->columns[i].name, name) == 0) return &result->columns[i];
    return NULL;
}

static tp_status read_rows(const tp_result *result, const tp_column *column, int64_t first, int64_t count, hid_t type,
                           void *values, tp_error *err) {
    if (!column || first < 0 || count < 0 || count > column->rows - first)
        return tp_fail(err, TP_ERR_INPUT, "'%s' lacks a dataset, or some of its rows", result->path);
    if (!count || !column->width) return TP_OK;
    hid_t in_file, in_memory;
    bool read = tp_h5_select_rows(column->handle, first, count, &in_file, &in_memory) >= 0 &&
                H5Dread(column->handle, type, in_memory, in_file, H5P_DEFAULT, values) >= 0;
    H5Sclose(in_memory);
    H5Sclose(in_file);
    return read ? TP_OK : tp_fail(err, TP_ERR_IO, "cannot read '%s' of '%s'", column->name, result->path);
}

tp_status tp_result_read(const tp_result *result, const tp_column *column, int64_t first, int64_t count, double *values,
                         tp_error *err) {
    if (column && column->formula)
        return tp_computed_read(((const reader *)result)->computed, column->formula, first, count, values, err);
    return read_rows(result, column, first, count, H5T_NATIVE_DOUBLE, values, err);
}

tp_status tp_result_read_status(const tp_result *result, int64_t first, int64_t count, int8_t *status, tp_error *err) {
    return read_rows(result, result->status, first, count, H5T_NATIVE_INT8, status, err);
}

const char *tp_result_text(const tp_result *result, const char *name) {
    reader *r = (reader *)result;
    return text_of(r, r->file, name, NULL);
}

double tp_result_number(const tp_result *result, const char *name) {
    double value;
    return number_of(((const reader *)result)->file, name, H5T_NATIVE_DOUBLE, &value) ? value : NAN;
}

const char *const *tp_result_texts(const tp_result *result, const char *name, int *count) {
    reader *r = (reader *)result;
    return texts_of(r, r->file, name, count);
}

const double *tp_result_numbers(const tp_result *result, const tp_column *column, const char *name, int *count) {
    reader *r = (reader *)result;
    hid_t object = column ? column->handle : r->file;
    *count = 0;
    if (column && column->formula) return NULL;
    hid_t attribute = H5Aexists(object, name) > 0 ? H5Aopen(object, name, H5P_DEFAULT) : H5I_INVALID_HID;
    if (attribute < 0) return NULL;
    hid_t space = H5Aget_space(attribute);
    hssize_t n = H5Sget_simple_extent_npoints(space);
    double *values = n > 0 && n < INT_MAX ? TP_TAKE(&r->arena, double, n) : NULL;
    if (values && H5Aread(attribute, H5T_NATIVE_DOUBLE, values) >= 0) *count = (int)n;
    H5Sclose(space);
    H5Aclose(attribute);
    return *count ? values : NULL;
}

tp_status tp_result_status(const tp_result *result, tp_error *err) {
    return ((const reader *)result)->arena.failed ? tp_out_of_memory(err) : TP_OK;
}
