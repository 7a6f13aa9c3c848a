/* A result in memory: the datasets and attributes of its file, as one list of arrays. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* It owns its names and values. A zeroed one is empty, and it is whole unless the arena has failed. */
typedef struct tp_array_list {
    tp_arena arena;
    int32_t count;
    tp_array *at;
} tp_array_list;

size_t tp_dtype_size(tp_dtype type);
int64_t tp_array_size(const tp_array *array);

/* Appends an array like `like`, with a copy of its values, or zeros without any. Gives its index. */
int32_t tp_array_add(tp_array_list *list, tp_array like);
/* Copies `count` numbers from one type to another, from the item `first` of `from` on. */
void tp_convert_numbers(tp_dtype from_type, const void *from, int64_t first, int64_t count, tp_dtype to_type, void *to);

/* NULL if there is none. */
const tp_array *tp_array_find(const tp_array *arrays, int32_t count, int32_t owner, const char *name);
/* Of a list from outside: that each has a name, a type, a shape and its values. */
tp_status tp_check_arrays(const tp_array *arrays, int32_t count, tp_error *err);
