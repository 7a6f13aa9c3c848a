#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 1 << 16, CACHE_LINE = 64, FIRST_CAPACITY = 8 };

typedef struct tp_arena_block {
    struct tp_arena_block *older;
    size_t used, size;
    char bytes[];
} block;

static void *fail(tp_arena *arena) {
    arena->failed = true;
    return NULL;
}

static void *cut(block *from, size_t bytes, size_t alignment) {
    size_t start = from->used + (-(uintptr_t)(from->bytes + from->used) & (alignment - 1));
    if (start + bytes > from->size) return NULL;
    from->used = start + bytes;
    return from->bytes + start;
}

void *tp_arena_take(tp_arena *arena, size_t count, size_t size) {
    if (size && count > SIZE_MAX / 4 / size) return fail(arena);
    size_t bytes = count * size, alignment = size >= CACHE_LINE ? CACHE_LINE : _Alignof(max_align_t);
    void *piece = arena->newest ? cut(arena->newest, bytes, alignment) : NULL;
    if (piece) return piece;

    bool own_block = bytes > BLOCK_BYTES / 4;
    size_t room = own_block ? bytes + alignment : BLOCK_BYTES;
    block *fresh = calloc(1, sizeof *fresh + room);
    if (!fresh) return fail(arena);
    fresh->size = room;
    /* A large piece goes behind the newest block, whose free room stays in use. */
    block **link = own_block && arena->newest ? &arena->newest->older : &arena->newest;
    fresh->older = *link;
    *link = fresh;
    return cut(fresh, bytes, alignment);
}

void *tp_arena_grow(tp_arena *arena, void *list, size_t count, size_t size) {
    /* The capacity is the next power of two, so it need not be stored. */
    if (count && (count < FIRST_CAPACITY || (count & (count - 1)))) return list;
    void *larger = tp_arena_take(arena, count ? 2 * count : FIRST_CAPACITY, size);
    if (larger && count) memcpy(larger, list, count * size);
    return larger;
}

char *tp_arena_print(tp_arena *arena, const char *format, ...) {
    va_list measure, write;
    va_start(measure, format);
    va_copy(write, measure);
    int length = vsnprintf(NULL, 0, format, measure);
    char *text = length < 0 ? fail(arena) : tp_arena_take(arena, (size_t)length + 1, 1);
    if (text) vsnprintf(text, (size_t)length + 1, format, write);
    va_end(write);
    va_end(measure);
    return text;
}

void tp_arena_free(tp_arena *arena) {
    for (block *b = arena->newest, *older; b; b = older) {
        older = b->older;
        free(b);
    }
    *arena = (tp_arena){0};
}
