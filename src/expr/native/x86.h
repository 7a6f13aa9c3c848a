/* Encoding the few x86-64 instructions that programs need. */
#pragma once

#include "expr/native/target.h"

typedef enum tp_gpr { TP_RAX, TP_RCX, TP_RDX, TP_RBX, TP_RSP, TP_RBP, TP_RSI, TP_RDI, TP_R8, TP_R9 } tp_gpr;

/* A vector register, or the memory at `offset` from a general register below R8 other than RSP. */
typedef struct tp_operand {
    bool in_memory;
    bool uniform; /* memory that holds one number many times */
    int reg;
    int32_t offset;
} tp_operand;

/* An opcode's map, its last byte, and whether it needs W under VEX. All have the prefix 66 and take doubles. */
#define TP_OPCODE(map, byte, w) ((w) << 10 | (map) << 8 | (byte))
enum {
    TP_X_SQRT = TP_OPCODE(1, 0x51, 0),
    TP_X_AND = TP_OPCODE(1, 0x54, 0),
    TP_X_AND_NOT = TP_OPCODE(1, 0x55, 0), /* of `left` */
    TP_X_OR = TP_OPCODE(1, 0x56, 0),
    TP_X_XOR = TP_OPCODE(1, 0x57, 0),
    TP_X_ADD = TP_OPCODE(1, 0x58, 0),
    TP_X_MUL = TP_OPCODE(1, 0x59, 0),
    TP_X_SUB = TP_OPCODE(1, 0x5c, 0),
    TP_X_MIN = TP_OPCODE(1, 0x5d, 0),
    TP_X_DIV = TP_OPCODE(1, 0x5e, 0),
    TP_X_MAX = TP_OPCODE(1, 0x5f, 0),
    TP_X_COMPARE = TP_OPCODE(1, 0xc2, 0),
    TP_X_FMADD = TP_OPCODE(2, 0x98, 1), /* the 132 forms; 213 is 0x10 on, and 231 is 0x20 on */
    TP_X_FMSUB = TP_OPCODE(2, 0x9a, 1),
    TP_X_FNMADD = TP_OPCODE(2, 0x9c, 1),
    TP_X_FNMSUB = TP_OPCODE(2, 0x9e, 1),
    TP_X_ROUND = TP_OPCODE(3, 0x09, 0),
    TP_X_TERNARY = TP_OPCODE(3, 0x25, 1), /* wide only */
    TP_X_BLEND = TP_OPCODE(3, 0x4b, 0)    /* narrow only */
};

/* result = left op right. An operation of one argument takes 0 for `left`. An immediate follows by tp_x86_byte. */
void tp_x86_vector(tp_assembler *as, int opcode, int result, int left, tp_operand right);
void tp_x86_load(tp_assembler *as, int result, tp_operand from);
void tp_x86_store(tp_assembler *as, tp_operand to, int reg);
/* Sets all bits of the lanes in which `predicate`, as VCMPPD takes it, holds. */
void tp_x86_compare(tp_assembler *as, int predicate, int result, int left, tp_operand right);
/* Sets the zero flag if no lane has the mask. */
void tp_x86_test(tp_assembler *as, int reg);

void tp_x86_byte(tp_assembler *as, int byte);
void tp_x86_align(tp_assembler *as);
void tp_x86_address(tp_assembler *as, tp_gpr result, tp_gpr base, int32_t offset);
void tp_x86_pointer(tp_assembler *as, tp_gpr result, uintptr_t pointer);
void tp_x86_call(tp_assembler *as, uintptr_t function);
void tp_x86_clear_upper(tp_assembler *as);
void tp_x86_enter(tp_assembler *as); /* saves RBX and RBP */
void tp_x86_return(tp_assembler *as);

/* The complement of the 32 bits in memory. */
void tp_x86_load_inverse(tp_assembler *as, tp_gpr result, tp_operand from);
/* Sets the zero flag if those bits are 0. */
void tp_x86_test_word(tp_assembler *as, tp_operand word);
/* A loop over the lanes that are among `starts` and not in the word `idle`, in which RCX is as far from RBX as the lane
 * is from the start of a pack. The first gives its top, and the second sets the zero flag after the last. They change
 * RAX and RDX too. */
size_t tp_x86_first_part(tp_assembler *as, uint32_t starts, tp_operand idle);
void tp_x86_next_part(tp_assembler *as);

/* Gives the jump's end, by which tp_x86_aim knows it. */
size_t tp_x86_jump(tp_assembler *as, tp_condition condition);
void tp_x86_aim(tp_assembler *as, size_t jump, size_t target);
