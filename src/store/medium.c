#include "store/medium.h"

#include "plan/plan.h"

#include <stdio.h>
#include <string.h>

hid_t tp_h5_type(tp_dtype type) {
    switch (type) {
    case TP_DTYPE_INT8: return H5T_NATIVE_INT8;
    case TP_DTYPE_INT32: return H5T_NATIVE_INT32;
    case TP_DTYPE_INT64: return H5T_NATIVE_INT64;
    case TP_DTYPE_UINT64: return H5T_NATIVE_UINT64;
    default: return H5T_NATIVE_DOUBLE;
    }
}

tp_status tp_medium_create(tp_medium *to, tp_array_list *list, const char *path, const char *folder, tp_file_kind kind,
                           tp_error *err) {
    *to = (tp_medium){list, .root = TP_OF_RESULT};
    if (!list) {
        TP_TRY(tp_h5_create(&to->file, path, folder, kind, err));
        to->root = to->file.root;
        return TP_OK;
    }
    tp_medium_set(to, to->root, "format_version", TP_DTYPE_INT32, &(int32_t){TP_FORMAT_VERSION});
    tp_medium_set_text(to, to->root, "tippe_kind", tp_file_kind_name(kind));
    tp_medium_set_text(to, to->root, "tippe_version", TP_VERSION);
    return tp_medium_status(to, err);
}

tp_status tp_medium_status(const tp_medium *to, tp_error *err) {
    return !to->list ? tp_h5_status(&to->file, err) : to->list->arena.failed ? tp_out_of_memory(err) : TP_OK;
}

tp_status tp_medium_finish(tp_medium *to, tp_status so_far, tp_error *err) {
    return !to->list ? tp_h5_finish(&to->file, so_far, err) : so_far == TP_OK ? tp_medium_status(to, err) : so_far;
}

hid_t tp_medium_scale(tp_medium *to, const char *name, tp_dtype type, int64_t length) {
    if (!to->list) return tp_h5_scale(&to->file, name, tp_h5_type(type), length);
    return tp_array_add(to->list, (tp_array){name, TP_DATASET, type, 1, .shape = {length}});
}

hid_t tp_medium_dataset(tp_medium *to, const char *name, tp_dtype type, int rank, const hid_t *scales) {
    if (!to->list) return tp_h5_dataset(&to->file, name, tp_h5_type(type), rank, scales);
    tp_array like = {name, TP_DATASET, type, .rank = rank};
    for (int axis = 0; axis < rank && !to->list->arena.failed; axis++)
        like.shape[axis] = to->list->at[scales[axis]].shape[0];
    return tp_array_add(to->list, like);
}

void tp_medium_uniform_dataset(tp_medium *to, const char *name, double value, int rank, const hid_t *scales) {
    if (!to->list) {
        tp_h5_uniform_dataset(&to->file, name, value, rank, scales);
        return;
    }
    hid_t dataset = tp_medium_dataset(to, name, TP_DTYPE_DOUBLE, rank, scales);
    if (to->list->arena.failed) return;
    const tp_array *array = &to->list->at[dataset];
    for (int64_t i = 0, size = tp_array_size(array); i < size; i++) ((double *)array->values)[i] = value;
}

void tp_medium_write(tp_medium *to, hid_t dataset, tp_dtype type, int64_t first, int64_t count, const void *values) {
    if (!to->list) tp_h5_write(&to->file, dataset, tp_h5_type(type), first, count, values);
    if (!to->list || to->list->arena.failed || !count) return;
    const tp_array *array = &to->list->at[dataset];
    int64_t width = array->rank > 1 ? array->shape[1] : 1;
    tp_convert_numbers(type, values, 0, count * width, array->type,
                       (char *)array->values + (size_t)(first * width) * tp_dtype_size(array->type));
}

void tp_medium_text_dataset(tp_medium *to, const char *name, const char *text) {
    if (to->list)
        tp_array_add(to->list, (tp_array){name, TP_DATASET, TP_DTYPE_TEXT, .values = &text});
    else
        tp_h5_text_dataset(&to->file, name, text);
}

void tp_medium_set(tp_medium *to, hid_t object, const char *name, tp_dtype type, const void *value) {
    if (to->list)
        tp_array_add(to->list, (tp_array){name, (int32_t)object, type, .values = value});
    else if (type == TP_DTYPE_TEXT)
        tp_h5_set_text(&to->file, object, name, *(const char *const *)value);
    else
        tp_h5_set_number(&to->file, object, name, tp_h5_type(type), value);
}

void tp_medium_set_list(tp_medium *to, hid_t object, const char *name, tp_dtype type, int64_t count,
                        const void *values) {
    if (!count) return;
    if (to->list)
        tp_array_add(to->list, (tp_array){name, (int32_t)object, type, 1, {count}, values});
    else if (type == TP_DTYPE_TEXT)
        tp_h5_set_texts(&to->file, object, name, (int)count, values);
    else
        tp_h5_set_numbers(&to->file, object, name, tp_h5_type(type), count, values);
}

void tp_medium_name_outcomes(tp_medium *to, hid_t dataset) {
    int8_t values[TP_OUTCOME_COUNT];
    char words[32 * TP_OUTCOME_COUNT] = "";
    for (int i = 0; i < TP_OUTCOME_COUNT; i++) {
        size_t used = strlen(words);
        values[i] = (int8_t)i;
        snprintf(words + used, sizeof words - used, "%s%s", i ? " " : "", tp_outcome_name(i));
    }
    tp_medium_set_list(to, dataset, "flag_values", TP_DTYPE_INT8, TP_OUTCOME_COUNT, values);
    tp_medium_set_text(to, dataset, "flag_meanings", words);
}
