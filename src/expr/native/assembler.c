#include "expr/native/assembler.h"

#include "base/pack.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 1 << 14 };

/* The parts of successive slots share a quarter of the cache's sets, so local values lie side by side instead. */
tp_slot_address tp_address_of(const tp_assembler *as, int32_t slot) {
    int32_t local = slot - as->first_local;
    if (as->part_bytes && local >= 0 && local < as->n_local)
        return (tp_slot_address){false, as->first_local * (int32_t)sizeof(tp_pack) + local * as->part_bytes};
    return (tp_slot_address){as->part_bytes != 0, slot * (int32_t)sizeof(tp_pack)};
}

void tp_emit(tp_assembler *as, const void *bytes, size_t count) {
    if (as->size + count > as->capacity) {
        size_t capacity = as->capacity ? 2 * as->capacity : FIRST_CAPACITY;
        uint8_t *larger = as->failed ? NULL : realloc(as->bytes, capacity);
        as->failed = !larger;
        if (!larger) return;
        as->bytes = larger;
        as->capacity = capacity;
    }
    memcpy(as->bytes + as->size, bytes, count);
    as->size += count;
}

void tp_label(tp_assembler *as) { memset(as->windows, 0, sizeof as->windows); }
