/* A hash table from names to anything. A zeroed one is empty. */
#pragma once

#include "base/arena.h"

typedef struct tp_named {
    const char *name; /* NULL in a free slot */
    const void *value;
} tp_named;

typedef struct tp_names {
    tp_named *slots;
    size_t capacity, count;
} tp_names;

/* NULL if absent. */
void *tp_names_find(const tp_names *names, const char *name);
/* Adds or replaces. `name` must outlive the table. False without memory. */
bool tp_names_put(tp_names *names, tp_arena *arena, const char *name, const void *value);
