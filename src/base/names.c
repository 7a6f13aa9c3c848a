#include "base/names.h"

#include <stdint.h>
#include <string.h>

/* FNV-1a, then linear probing in a table that is at most half full. */
static tp_named *slot_of(const tp_names *names, const char *name) {
    uint64_t hash = 0xcbf29ce484222325;
    for (const char *c = name; *c; c++) hash = (hash ^ (unsigned char)*c) * 0x100000001b3;
    for (size_t i = hash ^ hash >> 32;; i++) {
        tp_named *slot = &names->slots[i & (names->capacity - 1)];
        if (!slot->name || !strcmp(slot->name, name)) return slot;
    }
}

void *tp_names_find(const tp_names *names, const char *name) {
    return names->capacity ? (void *)slot_of(names, name)->value : NULL;
}

bool tp_names_put(tp_names *names, tp_arena *arena, const char *name, const void *value) {
    if (2 * names->count >= names->capacity) {
        tp_names larger = {.capacity = names->capacity ? 2 * names->capacity : 8, .count = names->count};
        larger.slots = TP_TAKE(arena, tp_named, larger.capacity);
        if (!larger.slots) return false;
        for (size_t i = 0; i < names->capacity; i++)
            if (names->slots[i].name) *slot_of(&larger, names->slots[i].name) = names->slots[i];
        *names = larger;
    }
    tp_named *slot = slot_of(names, name);
    names->count += !slot->name;
    *slot = (tp_named){name, value};
    return true;
}
