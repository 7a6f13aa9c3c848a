#include "store/image.h"

#include <math.h>
#include <string.h>

static const int64_t MOST_ITEMS = (int64_t)1 << 56;

size_t tp_dtype_size(tp_dtype type) {
    return type == TP_DTYPE_INT8 ? 1 : type == TP_DTYPE_INT32 ? 4 : type == TP_DTYPE_TEXT ? sizeof(char *) : 8;
}

int64_t tp_array_size(const tp_array *array) {
    return (array->rank > 0 ? array->shape[0] : 1) * (array->rank > 1 ? array->shape[1] : 1);
}

static const char *kept_text(tp_arena *arena, const char *text) {
    size_t size = strlen(text) + 1;
    char *kept = TP_TAKE(arena, char, size);
    return kept ? memcpy(kept, text, size) : NULL;
}

int32_t tp_array_add(tp_array_list *list, tp_array like) {
    size_t count = (size_t)tp_array_size(&like), size = tp_dtype_size(like.type);
    tp_array *longer = tp_arena_grow(&list->arena, list->at, (size_t)list->count, sizeof like);
    void *values = tp_arena_take(&list->arena, count, size);
    like.name = kept_text(&list->arena, like.name);
    if (list->arena.failed || !longer || !values) return 0;
    if (like.values) memcpy(values, like.values, count * size);
    const char **texts = values;
    for (size_t i = 0; like.values && like.type == TP_DTYPE_TEXT && i < count; i++)
        texts[i] = kept_text(&list->arena, texts[i]);
    like.values = values;
    (list->at = longer)[list->count] = like;
    return list->count++;
}

/* A double beyond the range gives 0. */
static int64_t whole_at(tp_dtype type, const void *values, int64_t i) {
    if (type == TP_DTYPE_INT8) return ((const int8_t *)values)[i];
    if (type == TP_DTYPE_INT32) return ((const int32_t *)values)[i];
    if (type != TP_DTYPE_DOUBLE) return ((const int64_t *)values)[i];
    double value = ((const double *)values)[i];
    return fabs(value) < 0x1p63 ? (int64_t)value : 0;
}

void tp_convert_numbers(tp_dtype from_type, const void *from, int64_t first, int64_t count, tp_dtype to_type,
                        void *to) {
    size_t size = tp_dtype_size(from_type);
    if (from_type == to_type) {
        memcpy(to, (const char *)from + (size_t)first * size, (size_t)count * size);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        int64_t whole = whole_at(from_type, from, first + i);
        if (to_type == TP_DTYPE_INT8)
            ((int8_t *)to)[i] = (int8_t)whole;
        else if (to_type == TP_DTYPE_INT32)
            ((int32_t *)to)[i] = (int32_t)whole;
        else if (to_type == TP_DTYPE_DOUBLE)
            ((double *)to)[i] = from_type == TP_DTYPE_UINT64 ? (double)(uint64_t)whole : (double)whole;
        else
            ((int64_t *)to)[i] = whole;
    }
}

const tp_array *tp_array_find(const tp_array *arrays, int32_t count, int32_t owner, const char *name) {
    for (int32_t i = 0; i < count; i++)
        if (arrays[i].owner == owner && strcmp(arrays[i].name, name) == 0) return &arrays[i];
    return NULL;
}

static bool is_whole(const tp_array *a) {
    if (!a->name || !a->values || (unsigned)a->type > TP_DTYPE_TEXT || a->rank < 0 || a->rank > 2) return false;
    int64_t size = 1;
    for (int axis = 0; axis < a->rank; size *= a->shape[axis++])
        if (a->shape[axis] < 1 || a->shape[axis] > MOST_ITEMS / size) return false;
    for (int64_t i = 0; a->type == TP_DTYPE_TEXT && i < size; i++)
        if (!((const char *const *)a->values)[i]) return false;
    return true;
}

tp_status tp_check_arrays(const tp_array *arrays, int32_t count, tp_error *err) {
    for (int32_t i = 0; i < count; i++)
        if (!is_whole(&arrays[i]))
            return tp_fail(err, TP_ERR_INPUT, "array %d lacks a name, a type, a shape or some of its values", i);
    return TP_OK;
}
