#include "expr/native/x86.h"

#include <string.h>

enum {
    LOAD = TP_OPCODE(1, 0x28, 0),
    STORE = TP_OPCODE(1, 0x29, 0),
    BROADCAST = TP_OPCODE(2, 0x19, 0),
    TEST_SIGNS = TP_OPCODE(2, 0x0f, 0),
    WITH_F3 = 1 << 11, /* in place of the prefix 66 */
    MASK_TO_VECTOR = TP_OPCODE(2, 0x38, 1) | WITH_F3,
    VECTOR_TO_MASK = TP_OPCODE(2, 0x39, 1) | WITH_F3,
    K1 = 1
};

#define PUT(as, ...) tp_emit(as, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

void tp_x86_byte(tp_assembler *as, int byte) { PUT(as, byte); }

/* ModRM and the displacement, whose short form counts in `unit`s. */
static void put_operands(tp_assembler *as, int reg, tp_operand other, int unit) {
    int fields = (reg & 7) << 3 | (other.reg & 7), units = other.offset / unit;
    if (!other.in_memory) {
        PUT(as, 0xc0 | fields);
    } else if (units * unit == other.offset && units >= INT8_MIN && units <= INT8_MAX) {
        PUT(as, 0x40 | fields, units);
    } else {
        PUT(as, 0x80 | fields);
        tp_emit(as, &other.offset, sizeof other.offset);
    }
}

/* Prefixes hold the high bits of register numbers inverted. */
static int inverted(int reg, int bit) { return ~reg >> bit & 1; }

void tp_x86_vector(tp_assembler *as, int opcode, int result, int left, tp_operand right) {
    int map = opcode >> 8 & 3, w = opcode >> 10 & 1, prefix = opcode & WITH_F3 ? 2 : 1;
    int extensions = inverted(result, 3) << 7 | inverted(right.reg, 4) << 6 | inverted(right.reg, 3) << 5 | map;
    int second = (~left & 15) << 3 | 4 | prefix;
    if (as->wide) {
        int broadcasts = right.uniform && opcode != BROADCAST;
        PUT(as, 0x62, extensions | inverted(result, 4) << 4, 0x80 | second,
            0x40 | broadcasts << 4 | inverted(left, 4) << 3, opcode);
    } else {
        PUT(as, 0xc4, extensions, w << 7 | second, opcode);
    }
    put_operands(as, result, right, !as->wide ? 1 : right.uniform ? 8 : 64);
}

void tp_x86_load(tp_assembler *as, int result, tp_operand from) {
    tp_x86_vector(as, from.uniform ? BROADCAST : LOAD, result, 0, from);
}

void tp_x86_store(tp_assembler *as, tp_operand to, int reg) { tp_x86_vector(as, STORE, reg, 0, to); }

void tp_x86_compare(tp_assembler *as, int predicate, int result, int left, tp_operand right) {
    tp_x86_vector(as, TP_X_COMPARE, as->wide ? K1 : result, left, right);
    PUT(as, predicate);
    if (as->wide) tp_x86_vector(as, MASK_TO_VECTOR, result, 0, (tp_operand){.reg = K1});
}

void tp_x86_test(tp_assembler *as, int reg) {
    tp_x86_vector(as, as->wide ? VECTOR_TO_MASK : TEST_SIGNS, as->wide ? K1 : reg, 0, (tp_operand){.reg = reg});
    if (as->wide) PUT(as, 0xc5, 0xf9, 0x98, 0xc9); /* kortestb k1, k1 */
}

void tp_x86_align(tp_assembler *as) {
    do PUT(as, 0xcc); /* int3 */
    while (as->size % 64 && !as->failed);
}

void tp_x86_address(tp_assembler *as, tp_gpr result, tp_gpr base, int32_t offset) {
    PUT(as, 0x48 | (result >> 3) << 2, 0x8d); /* lea */
    put_operands(as, (int)result, (tp_operand){.in_memory = true, .reg = (int)base, .offset = offset}, 1);
}

void tp_x86_pointer(tp_assembler *as, tp_gpr result, uintptr_t pointer) {
    PUT(as, 0x48 | result >> 3, 0xb8 | (result & 7)); /* movabs */
    tp_emit(as, &pointer, sizeof pointer);
}

void tp_x86_call(tp_assembler *as, uintptr_t function) {
    tp_x86_pointer(as, TP_RAX, function);
    PUT(as, 0xff, 0xd0); /* call rax */
}

void tp_x86_clear_upper(tp_assembler *as) { PUT(as, 0xc5, 0xf8, 0x77); }

void tp_x86_enter(tp_assembler *as) {
    PUT(as, 0xf3, 0x0f, 0x1e, 0xfa); /* endbr64 */
    PUT(as, 0x55, 0x53, 0x50);       /* push rbp, rbx and, to align the stack, rax */
}

void tp_x86_return(tp_assembler *as) {
    tp_x86_clear_upper(as);
    PUT(as, 0x58, 0x5b, 0x5d, 0xc3); /* pop rax, rbx and rbp; ret */
}

void tp_x86_load_inverse(tp_assembler *as, tp_gpr result, tp_operand from) {
    PUT(as, 0x40 | (result >> 3) << 2, 0x8b); /* mov */
    put_operands(as, (int)result, from, 1);
    PUT(as, 0x40 | result >> 3, 0xf7, 0xd0 | (result & 7)); /* not */
}

void tp_x86_test_word(tp_assembler *as, tp_operand word) {
    PUT(as, 0x83); /* cmp with a byte */
    put_operands(as, 7, word, 1);
    PUT(as, 0);
}

size_t tp_x86_first_part(tp_assembler *as, uint32_t starts, tp_operand idle) {
    PUT(as, 0xb8 | TP_RDX); /* mov */
    tp_emit(as, &starts, sizeof starts);
    PUT(as, 0x33); /* xor */
    put_operands(as, TP_RDX, idle, 1);
    size_t top = as->size;
    PUT(as, 0xf3, 0x0f, 0xbc, 0xca); /* tzcnt ecx, edx; which a CPU without it takes for bsf, to the same effect */
    PUT(as, 0x48, 0x8d, 0x0c, 0xcb); /* lea rcx, [rbx + 8 rcx] */
    return top;
}

void tp_x86_next_part(tp_assembler *as) {
    PUT(as, 0x8d, 0x42, 0xff, 0x21, 0xc2); /* lea eax, [rdx - 1]; and edx, eax */
}

size_t tp_x86_jump(tp_assembler *as, tp_condition condition) {
    if (condition == TP_ALWAYS)
        PUT(as, 0xe9, 0, 0, 0, 0);
    else
        PUT(as, 0x0f, condition == TP_IF_ZERO ? 0x84 : 0x85, 0, 0, 0, 0);
    return as->size;
}

void tp_x86_aim(tp_assembler *as, size_t jump, size_t target) {
    int32_t distance = (int32_t)((int64_t)target - (int64_t)jump);
    if (!as->failed) memcpy(as->bytes + jump - sizeof distance, &distance, sizeof distance);
}
