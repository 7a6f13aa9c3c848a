#include "store/contents.h"

#include "store/medium.h"

#include <limits.h>

tp_status tp_contents_open(tp_contents *in, const char *path, tp_error *err) {
    return in->arrays ? tp_check_arrays(in->arrays, in->count, err) : tp_h5_open(path, &in->root, err);
}

void tp_contents_close(tp_contents *in) {
    if (in->root >= 0) H5Fclose(in->root);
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

typedef struct listing {
    tp_add_column *add;
    void *context;
    int count;
} listing;

static herr_t add_link(hid_t root, const char *name, const H5L_info_t *link, void *context) {
    listing *l = context;
    if (link->type != H5L_TYPE_HARD) return 0;
    tp_column column = {.handle = H5Oopen(root, name, H5P_DEFAULT)};
    if (column.handle < 0) return -1;
    if (H5Iget_type(column.handle) != H5I_DATASET || !measure(&column)) return H5Oclose(column.handle);
    l->count++;
    return l->add(l->context, name, column) ? 0 : -1;
}

bool tp_contents_list(const tp_contents *in, tp_add_column *add, void *context, bool *by_name) {
    for (int32_t i = 0; in->arrays && i < in->count; i++) {
        const tp_array *a = &in->arrays[i];
        tp_column column = {.rows = a->rank > 0 ? a->shape[0] : 1, .width = a->rank > 1 ? a->shape[1] : 1, .handle = i};
        if (a->owner == TP_DATASET && a->type != TP_DTYPE_TEXT && !add(context, a->name, column)) return false;
    }
    if (in->arrays) return true;
    listing l = {add, context, 0};
    herr_t listed = H5Literate(in->root, H5_INDEX_CRT_ORDER, H5_ITER_INC, NULL, add_link, &l);
    /* A copy made by another tool may have lost the creation order. */
    *by_name = listed < 0 && !l.count;
    if (*by_name) listed = H5Literate(in->root, H5_INDEX_NAME, H5_ITER_INC, NULL, add_link, &l);
    return listed >= 0;
}

bool tp_contents_read(const tp_contents *in, const tp_column *column, int64_t first, int64_t count, tp_dtype type,
                      void *values) {
    if (in->arrays) {
        const tp_array *a = &in->arrays[column->handle];
        tp_convert_numbers(a->type, a->values, first * column->width, count * column->width, type, values);
        return true;
    }
    hid_t in_file, in_memory;
    bool read = tp_h5_select_rows(column->handle, first, count, &in_file, &in_memory) >= 0 &&
                H5Dread(column->handle, tp_h5_type(type), in_memory, in_file, H5P_DEFAULT, values) >= 0;
    H5Sclose(in_memory);
    H5Sclose(in_file);
    return read;
}

/* The strings of an attribute or a dataset, of fixed or variable length. NULL if it holds anything else. */
static const char **read_texts(tp_arena *arena, hid_t holder, int *count) {
    bool attribute = H5Iget_type(holder) == H5I_ATTR;
    hid_t type = attribute ? H5Aget_type(holder) : H5Dget_type(holder);
    hid_t space = attribute ? H5Aget_space(holder) : H5Dget_space(holder);
    hssize_t n = H5Tget_class(type) == H5T_STRING ? H5Sget_simple_extent_npoints(space) : 0;
    bool variable = H5Tis_variable_str(type) > 0;
    size_t size = variable ? sizeof(char *) : H5Tget_size(type);
    void *raw = n > 0 && n < INT_MAX ? tp_arena_take(arena, (size_t)n, size) : NULL;
    const char **texts = raw ? TP_TAKE(arena, const char *, n) : NULL;
    if (texts &&
        (attribute ? H5Aread(holder, type, raw) : H5Dread(holder, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, raw)) < 0)
        texts = NULL;
    for (hssize_t i = 0; texts && i < n; i++) {
        char *text = variable ? ((char **)raw)[i] : (char *)raw + i * size;
        texts[i] = tp_arena_print(arena, "%.*s", variable ? INT_MAX : (int)size, text ? text : "");
        if (variable) H5free_memory(text);
    }
    H5Sclose(space);
    H5Tclose(type);
    if (arena->failed) texts = NULL;
    *count = texts ? (int)n : 0;
    return texts;
}

/* NULL unless it holds texts, or else numbers, as is asked. */
static const tp_array *find_array(const tp_contents *in, int64_t owner, const char *name, bool is_text) {
    const tp_array *a = tp_array_find(in->arrays, in->count, (int32_t)owner, name);
    return a && (a->type == TP_DTYPE_TEXT) == is_text && tp_array_size(a) < INT_MAX ? a : NULL;
}

bool tp_contents_text_dataset(const tp_contents *in, const char *name, const char **text) {
    if (in->arrays) {
        const tp_array *a = find_array(in, TP_DATASET, name, true);
        if (a) *text = *(const char *const *)a->values;
        return a || !find_array(in, TP_DATASET, name, false);
    }
    if (H5Lexists(in->root, name, H5P_DEFAULT) <= 0) return true;
    const char **texts = read_texts(in->arena, H5Dopen2(in->root, name, H5P_DEFAULT), &(int){0});
    if (texts) *text = texts[0];
    return texts != NULL;
}

static hid_t open_attribute(hid_t object, const char *name) {
    return H5Aexists(object, name) > 0 ? H5Aopen(object, name, H5P_DEFAULT) : H5I_INVALID_HID;
}

const char **tp_contents_texts(const tp_contents *in, int64_t object, const char *name, int *count) {
    *count = 0;
    if (in->arrays) {
        const tp_array *a = find_array(in, object, name, true);
        if (a) *count = (int)tp_array_size(a);
        return a ? (const char **)a->values : NULL;
    }
    hid_t attribute = open_attribute(object, name);
    if (attribute < 0) return NULL;
    const char **texts = read_texts(in->arena, attribute, count);
    H5Aclose(attribute);
    return texts;
}

const double *tp_contents_numbers(const tp_contents *in, int64_t object, const char *name, int *count) {
    *count = 0;
    if (in->arrays) {
        const tp_array *a = find_array(in, object, name, false);
        double *values = a ? TP_TAKE(in->arena, double, tp_array_size(a)) : NULL;
        if (values) tp_convert_numbers(a->type, a->values, 0, *count = (int)tp_array_size(a), TP_DTYPE_DOUBLE, values);
        return values;
    }
    hid_t attribute = open_attribute(object, name);
    if (attribute < 0) return NULL;
    hid_t space = H5Aget_space(attribute);
    hssize_t n = H5Sget_simple_extent_npoints(space);
    double *values = n > 0 && n < INT_MAX ? TP_TAKE(in->arena, double, n) : NULL;
    if (values && H5Aread(attribute, H5T_NATIVE_DOUBLE, values) >= 0) *count = (int)n;
    H5Sclose(space);
    H5Aclose(attribute);
    return *count ? values : NULL;
}

bool tp_contents_number(const tp_contents *in, int64_t object, const char *name, tp_dtype type, void *value) {
    if (in->arrays) {
        const tp_array *a = find_array(in, object, name, false);
        if (a && tp_array_size(a) == 1) tp_convert_numbers(a->type, a->values, 0, 1, type, value);
        return a && tp_array_size(a) == 1;
    }
    hid_t attribute = open_attribute(object, name);
    if (attribute < 0) return false;
    hid_t space = H5Aget_space(attribute);
    bool found = H5Sget_simple_extent_npoints(space) == 1 && H5Aread(attribute, tp_h5_type(type), value) >= 0;
    H5Sclose(space);
    H5Aclose(attribute);
    return found;
}
