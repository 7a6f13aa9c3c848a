/* Machine code as it is written. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TP_WINDOWS = 8 };

typedef struct tp_assembler {
    uint8_t *bytes; /* from malloc */
    size_t size, capacity;
    bool failed;                 /* out of memory; it sticks */
    int part_bytes;              /* within a loop over the parts of the lanes; else 0 */
    int first_local, n_local;    /* slots of which such a loop keeps just the part in hand */
    bool wide;                   /* x86: 512-bit registers and EVEX, or 256-bit ones and VEX */
    int32_t windows[TP_WINDOWS]; /* Arm: what each address register points at, or 0 */
} tp_assembler;

/* Bytes from the start of the frame, or from that of its part in hand. */
typedef struct tp_slot_address {
    bool is_from_part;
    int32_t offset;
} tp_slot_address;

tp_slot_address tp_address_of(const tp_assembler *as, int32_t slot);
void tp_emit(tp_assembler *as, const void *bytes, size_t count);
/* Where control may arrive from elsewhere, nothing is known of the registers. */
void tp_label(tp_assembler *as);
