/* Machine code for a block: a run of instructions with no jump, jump's target or function among them. */
#pragma once

#include "expr/native/target.h"

/* What lies ahead, within its block, for an instruction's values. */
typedef struct tp_outlook {
    int32_t arg[3], result; /* the next instruction that reads each, or 0 if none does */
    bool escapes;           /* the result is needed after the block */
} tp_outlook;

typedef struct tp_place_note {
    int32_t next_use;
    bool dies;
} tp_place_note;

typedef struct tp_block_writer {
    const tp_target *target;
    tp_assembler *as;
    int ways;             /* registers that hold a value; a loop covers the rest of the pack */
    tp_outlook *outlooks; /* room for the longest block */
    tp_place_note *notes; /* by slot, and by ~constant; all zero between blocks */
} tp_block_writer;

/* A part of a pack is the lanes of `ways` registers. The code between these two runs for each live part in turn.
 * The first gives the `top` of the loop. */
size_t tp_begin_parts(tp_block_writer *writer);
void tp_end_parts(tp_block_writer *writer, size_t top);
int tp_part_bytes(const tp_block_writer *writer);

void tp_write_block(tp_block_writer *writer, const tp_instruction *instructions, int count);
