/* Programs in AVX2 and AVX-512, where one operand of an instruction may be in memory. */
#include "expr/native/registers.h"
#include "expr/native/x86.h"
#include "plan/live_lanes.h"

/* RBX points this far into the frame, RCX as far into the part in hand, and RBP at the constants. Short displacements
 * are signed. */
enum { FRAME_BIAS = 128 * 64 };

static tp_operand memory_of(const tp_assembler *as, int32_t place, int offset) {
    if (place < 0) return (tp_operand){true, true, TP_RBP, ~place * (int32_t)sizeof(tp_splatted)};
    tp_slot_address at = tp_address_of(as, place);
    return (tp_operand){true, false, at.is_from_part ? TP_RCX : TP_RBX, at.offset + offset - FRAME_BIAS};
}

static void load(tp_assembler *as, int result, int32_t place, int offset) {
    tp_x86_load(as, result, memory_of(as, place, offset));
}
static void store(tp_assembler *as, int32_t slot, int offset, int reg) {
    tp_x86_store(as, memory_of(as, slot, offset), reg);
}
static void move(tp_assembler *as, int result, int reg) { tp_x86_load(as, result, (tp_operand){.reg = reg}); }

static size_t enter(tp_assembler *as, const tp_splatted *constants) {
    tp_x86_align(as);
    size_t entry = as->size;
    tp_x86_enter(as);
    tp_x86_address(as, TP_RBX, TP_RSI, FRAME_BIAS);
    tp_x86_pointer(as, TP_RBP, (uintptr_t)constants);
    return entry;
}

static void call(tp_assembler *as, uintptr_t function, const int32_t *slots, tp_scalar_function scalar) {
    static const tp_gpr arguments[] = {TP_RDI, TP_RSI, TP_RDX, TP_RCX};
    for (int k = 0; k < (scalar ? 4 : 3); k++)
        tp_x86_address(as, arguments[k], TP_RBX, memory_of(as, slots[k], 0).offset);
    tp_x86_load_inverse(as, scalar ? TP_R9 : TP_RCX, memory_of(as, TP_IDLE_LANES_SLOT, 0));
    if (scalar) {
        tp_x86_pointer(as, TP_R8, (uintptr_t)scalar);
        tp_x86_clear_upper(as); /* scalar code follows */
    }
    tp_x86_call(as, function);
}

/* The rubbish in a register's idle lanes would wake regions that a lone row has no need of. */
static void test(tp_assembler *as, int32_t mask, int bytes) {
    int step = as->wide ? 64 : 32;
    load(as, 0, bytes == step ? TP_IDLE_MASK_SLOT : mask, 0);
    if (bytes == step) tp_x86_vector(as, TP_X_AND_NOT, 0, 0, memory_of(as, mask, 0));
    for (int offset = step; offset < bytes; offset += step)
        tp_x86_vector(as, TP_X_OR, 0, 0, memory_of(as, mask, offset));
    tp_x86_test(as, 0);
}

static void test_idle(tp_assembler *as) { tp_x86_test_word(as, memory_of(as, TP_IDLE_LANES_SLOT, 0)); }

static size_t first_part(tp_assembler *as, int part_bytes) {
    int lanes = part_bytes / (int)sizeof(double), offset = tp_word_of_parts(lanes) * (int)sizeof(int64_t);
    return tp_x86_first_part(as, tp_part_starts(lanes), memory_of(as, TP_IDLE_LANES_SLOT, offset));
}

/* A part is one register here. */
static void test_live(tp_assembler *as, int32_t mask, int part_bytes) {
    tp_x86_vector(as, TP_X_XOR, 0, 0, (tp_operand){.reg = 0});
    size_t top = first_part(as, part_bytes);
    as->part_bytes = part_bytes;
    tp_x86_vector(as, TP_X_OR, 0, 0, memory_of(as, mask, 0));
    as->part_bytes = 0;
    tp_x86_next_part(as);
    tp_x86_aim(as, tp_x86_jump(as, TP_IF_NOT_ZERO), top);
    tp_x86_test(as, 0);
}

static tp_operand operand_of(const tp_block *b, tp_source s, int way) {
    if (s.group == TP_NO_GROUP) return memory_of(b->as, s.place, way * b->target->register_bytes);
    return (tp_operand){.reg = tp_register_of(b, s, way)};
}

/* For the one argument that may stay in memory: it is loaded if it is needed again and there is room. */
static void load_if_worthwhile(tp_block *b, tp_source *s) {
    tp_find_source(b, s);
    if (s->place >= 0 && s->next_use && tp_free_groups(b) > 1) tp_load_source(b, s);
}

static int write_unary(tp_block *b, int op, tp_source a) {
    int g = tp_result_group(b, &a, 1);
    for (int way = 0; way < b->ways; way++) {
        tp_x86_vector(b->as, op == TP_OP_SQRT ? TP_X_SQRT : TP_X_ROUND, g * b->ways + way, 0, operand_of(b, a, way));
        if (op == TP_OP_FLOOR) tp_x86_byte(b->as, 9); /* down, with no exception */
    }
    return g;
}

typedef struct binary_form {
    int opcode;
    bool may_swap;
    uint8_t predicate[2]; /* of a comparison, as given and swapped: ordered and quiet */
    int32_t constant;     /* the second argument of an operation of one */
} binary_form;

static const binary_form binary_forms[TP_DO_COUNT] = {
    [TP_OP_ADD] = {TP_X_ADD, .may_swap = true},
    [TP_OP_SUB] = {TP_X_SUB, .may_swap = false},
    [TP_OP_MUL] = {TP_X_MUL, .may_swap = true},
    [TP_OP_DIV] = {TP_X_DIV, .may_swap = false},
    [TP_OP_MIN] = {TP_X_MIN, .may_swap = false},
    [TP_OP_MAX] = {TP_X_MAX, .may_swap = false},
    [TP_OP_AND] = {TP_X_AND, .may_swap = true},
    [TP_OP_OR] = {TP_X_OR, .may_swap = true},
    [TP_OP_NEG] = {TP_X_XOR, .may_swap = true, .constant = ~TP_SIGN_BIT},
    [TP_OP_ABS] = {TP_X_AND, .may_swap = true, .constant = ~TP_ALL_BUT_SIGN},
    [TP_OP_NOT] = {TP_X_XOR, .may_swap = true, .constant = ~TP_ALL_BITS},
    [TP_OP_LT] = {TP_X_COMPARE, .may_swap = true, .predicate = {0x11, 0x1e}},
    [TP_OP_LE] = {TP_X_COMPARE, .may_swap = true, .predicate = {0x12, 0x1d}},
    [TP_OP_EQ] = {TP_X_COMPARE, .may_swap = true, .predicate = {0x00, 0x00}},
    [TP_OP_NE] = {TP_X_COMPARE, .may_swap = true, .predicate = {0x0c, 0x0c}}};

/* How much is gained by having an argument in a register rather than reading it from memory. */
static int claim(tp_source s) { return s.group != TP_NO_GROUP ? 3 : s.place < 0 ? 1 : s.next_use ? 2 : 0; }

static int write_binary(tp_block *b, const binary_form *form, tp_source *args) {
    if (form->constant) args[1] = (tp_source){.place = form->constant, .group = TP_NO_GROUP};
    bool swap = form->may_swap && claim(args[1]) > claim(args[0]);
    tp_source *left = &args[swap], *right = &args[!swap];
    tp_load_source(b, left);
    load_if_worthwhile(b, right);
    int g = tp_result_group(b, args, 2);
    for (int way = 0; way < b->ways; way++) {
        int result = g * b->ways + way, first = tp_register_of(b, *left, way);
        if (form->opcode == TP_X_COMPARE)
            tp_x86_compare(b->as, form->predicate[swap], result, first, operand_of(b, *right, way));
        else
            tp_x86_vector(b->as, form->opcode, result, first, operand_of(b, *right, way));
    }
    return g;
}

static int write_blend(tp_block *b, tp_source *args) {
    tp_load_source(b, &args[0]);
    tp_load_source(b, &args[2]);
    load_if_worthwhile(b, &args[1]);
    int g = tp_result_group(b, args, 3);
    for (int way = 0; way < b->ways; way++) {
        tp_x86_vector(b->as, TP_X_BLEND, g * b->ways + way, tp_register_of(b, args[2], way),
                      operand_of(b, args[1], way));
        tp_x86_byte(b->as, tp_register_of(b, args[0], way) << 4);
    }
    return g;
}

/* What it costs to let the result overwrite an argument. */
static int overwriting_cost(tp_source s) {
    if (s.group == TP_NO_GROUP) return s.next_use || s.place < 0 ? 2 : 1;
    return tp_is_writable(s) ? 0 : 3;
}

/* The opcode of an FMA whose result overwrites argument `first`, and whose last operand is argument `last`. */
static int fused_opcode(int op, int first, int last) {
    int base = op == TP_OP_FMA      ? TP_X_FMADD
               : op == TP_DO_FMSUB  ? TP_X_FMSUB
               : op == TP_DO_FNMADD ? TP_X_FNMADD
                                    : TP_X_FNMSUB;
    return base + (first == 2 ? 0x20 : last == 2 ? 0x10 : 0);
}

static int select_truth_table(int first, int second, int last) {
    int column[3];
    column[first] = 0xf0;
    column[second] = 0xcc;
    column[last] = 0xaa;
    return (column[0] & column[1]) | (~column[0] & column[2]);
}

/* An FMA or a wide SELECT, which overwrites one argument and takes the others in either order. */
static int write_ternary(tp_block *b, int op, tp_source *args) {
    int first = 0;
    for (int k = 1; k < 3; k++)
        if (overwriting_cost(args[k]) < overwriting_cost(args[first])) first = k;
    int second = (first + 1) % 3, last = (first + 2) % 3;
    if (claim(args[last]) > claim(args[second])) {
        second = last;
        last = (first + 1) % 3;
    }
    tp_load_source(b, &args[second]);
    load_if_worthwhile(b, &args[last]);
    tp_find_source(b, &args[first]);
    int g = tp_writable_copy(b, args[first]),
        opcode = op == TP_OP_SELECT ? TP_X_TERNARY : fused_opcode(op, first, last);
    for (int way = 0; way < b->ways; way++) {
        tp_x86_vector(b->as, opcode, g * b->ways + way, tp_register_of(b, args[second], way),
                      operand_of(b, args[last], way));
        if (op == TP_OP_SELECT) tp_x86_byte(b->as, select_truth_table(first, second, last));
    }
    return g;
}

static int operate(tp_block *b, int op, tp_source *args) {
    if (op == TP_OP_SQRT || op == TP_OP_FLOOR) return write_unary(b, op, args[0]);
    if (op == TP_OP_SELECT && !b->as->wide) return write_blend(b, args);
    return binary_forms[op].opcode ? write_binary(b, &binary_forms[op], args) : write_ternary(b, op, args);
}

#define WRITERS                                                                                                        \
    .enter = enter, .leave = tp_x86_return, .call = call, .test = test, .test_live = test_live,                        \
    .test_idle = test_idle, .first_part = first_part, .next_part = tp_x86_next_part, .jump = tp_x86_jump,              \
    .aim = tp_x86_aim, .load = load, .store = store, .move = move, .operate = operate

/* AVX2's 16 registers are too few to spend on copies. */
const tp_target tp_avx2_target = {.registers = 16, .register_bytes = 32, .ways = 1, .large_ways = 1, WRITERS};
const tp_target tp_avx512_target = {.registers = 32, .register_bytes = 64, .ways = 4, .large_ways = 1, WRITERS};
