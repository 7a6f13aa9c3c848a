/* Memory that is taken piece by piece and given back at once. A zeroed tp_arena is an empty one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct tp_arena {
    struct tp_arena_block *newest;
    bool failed; /* some request could not be met; it sticks */
} tp_arena;

/* `count` zeroed items, 64-byte aligned if an item is at least that large. NULL on failure alone, even for no items. */
void *tp_arena_take(tp_arena *arena, size_t count, size_t size);
#define TP_TAKE(arena, type, count) ((type *)tp_arena_take(arena, (size_t)(count), sizeof(type)))

/* Room for item `count` of a list that starts as NULL and grows by one: the list, perhaps moved, or NULL. */
void *tp_arena_grow(tp_arena *arena, void *list, size_t count, size_t size);

__attribute__((format(printf, 2, 3))) char *tp_arena_print(tp_arena *arena, const char *format, ...);
void tp_arena_free(tp_arena *arena);
