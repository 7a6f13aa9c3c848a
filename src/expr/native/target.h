/* What the translator asks of an instruction set. A place is a slot, or ~k for constant k. */
#pragma once

#include "expr/native/assembler.h"
#include "plan/instruction.h"

typedef enum tp_condition { TP_ALWAYS, TP_IF_ZERO, TP_IF_NOT_ZERO } tp_condition;

typedef struct tp_block tp_block;
typedef struct tp_source tp_source;

typedef struct tp_target {
    int registers, register_bytes;
    int ways, large_ways; /* registers that hold a value, and that do in a study with a large program */

    /* Gives the entry point, which is never 0. */
    size_t (*enter)(tp_assembler *as, const tp_splatted *constants);
    void (*leave)(tp_assembler *as);
    /* Passes the addresses of three slots, or of four and `scalar` if that is not NULL; and then the live lanes. */
    void (*call)(tp_assembler *as, uintptr_t function, const int32_t *slots, tp_scalar_function scalar);

    /* Zero, for the next jump, if no lane in the first `bytes` of the slot has the mask. */
    void (*test)(tp_assembler *as, int32_t mask, int bytes);
    /* The same for the live parts of the slot, which have so many bytes. */
    void (*test_live)(tp_assembler *as, int32_t mask, int part_bytes);
    void (*test_idle)(tp_assembler *as); /* zero if no lane is */
    /* Starts a loop over the live parts, and gives its top. */
    size_t (*first_part)(tp_assembler *as, int part_bytes);
    /* Zero, for the next jump, if there is no further part. */
    void (*next_part)(tp_assembler *as);
    /* Gives the jump's end, by which `aim` knows it. */
    size_t (*jump)(tp_assembler *as, tp_condition condition);
    void (*aim)(tp_assembler *as, size_t jump, size_t target);

    /* `offset` is in bytes from the start of a slot's part. */
    void (*load)(tp_assembler *as, int result, int32_t place, int offset);
    void (*store)(tp_assembler *as, int32_t slot, int offset, int reg);
    void (*move)(tp_assembler *as, int result, int reg);
    /* Any operation but a move. Gives the group of the result. */
    int (*operate)(tp_block *block, int op, tp_source *args);
} tp_target;

extern const tp_target tp_avx2_target, tp_avx512_target, tp_neon_target;
