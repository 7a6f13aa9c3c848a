/* Programs in AArch64's Advanced SIMD: 32 registers of two doubles, and no operand in memory. */
#include "expr/native/registers.h"
#include "plan/live_lanes.h"

#include <string.h>

enum { REGISTER_BYTES = 16 };

/* General registers. A call keeps FRAME and CONSTANTS, and a loop over the parts makes none. PARTS_LEFT has a bit for
 * the first lane of each part that the loop has yet to finish. */
enum {
    PART = 5,
    PARTS_LEFT = 6,
    FIRST_WINDOW = 8,
    SCRATCH = 16,
    FRAME = 19,
    CONSTANTS = 20,
    FP = 29,
    LR = 30,
    SP = 31,
    ZERO = 31
};

/* Encodings, with every register's field 0. */
#define FADD 0x4e60d400U
#define FSUB 0x4ee0d400U
#define FMUL 0x6e60dc00U
#define FDIV 0x6e60fc00U
#define FMLA 0x4e60cc00U
#define FMLS 0x4ee0cc00U
#define FNEG 0x6ee0f800U
#define FABS 0x4ee0f800U
#define FSQRT 0x6ee1f800U
#define FRINTM 0x4e619800U
#define FCMEQ 0x4e60e400U
#define FCMGE 0x6e60e400U
#define FCMGT 0x6ee0e400U
#define AND 0x4e201c00U
#define ORR 0x4ea01c00U
#define EOR 0x6e201c00U
#define NOT 0x6e205800U
#define BSL 0x6e601c00U /* d = d ? n : m */
#define BIT 0x6ea01c00U /* d = m ? n : d */
#define BIF 0x6ee01c00U /* d = m ? d : n */
#define UMAXP 0x6ea0a400U
#define FMOV_TO_GENERAL 0x9e660000U
#define LDR_Q 0x3dc00000U
#define STR_Q 0x3d800000U
#define STP 0xa9000000U
#define STP_D 0x6d000000U
#define PAIR_LOADS 0x00400000U /* makes an STP an LDP */
#define ADD 0x8b000000U
#define LDR_W 0xb9400000U /* these five take 32 bits */
#define ORN_W 0x2a200000U
#define EOR_W 0x4a000000U
#define RBIT_W 0x5ac00000U
#define CLZ_W 0x5ac01000U
#define AND_GENERAL 0x8a000000U
#define ADD_NUMBER 0x91000000U
#define SUB_NUMBER 0xd1000000U
#define BY_4096 0x00400000U /* shifts the number */
#define MOVZ 0xd2800000U
#define MOVK 0xf2800000U
#define B 0x14000000U
#define CBZ 0xb4000000U
#define OPPOSITE 0x01000000U /* makes a CBZ a CBNZ, and back */
#define BLR 0xd63f0000U
#define RET 0xd65f03c0U
#define NOP 0xd503201fU
#define BTI_C 0xd503245fU
#define BRK 0xd4200000U

static void put(tp_assembler *as, uint32_t encoding, int d, int n, int m) {
    uint32_t word = encoding | (uint32_t)(m << 16 | n << 5 | d);
    tp_emit(as, &word, sizeof word);
}

static void set_number(tp_assembler *as, int result, uint64_t number) {
    put(as, MOVZ, result, (int)(number & 0xffff), 0);
    for (uint32_t quarter = 1; (number >>= 16); quarter++)
        if (number & 0xffff) put(as, MOVK | quarter << 21, result, (int)(number & 0xffff), 0);
}

/* ADD takes 12 bits, shifted by 12 or not. */
static void add_number(tp_assembler *as, int result, int base, uint32_t number) {
    uint32_t high = number >> 12, low = number & 0xfff;
    if (high >> 12) {
        set_number(as, SCRATCH, number);
        put(as, ADD, result, base, SCRATCH);
        return;
    }
    if (high) put(as, ADD_NUMBER | BY_4096 | high << 10, result, base, 0);
    if (low || !high) put(as, ADD_NUMBER | low << 10, result, high ? result : base, 0);
}

/* A load or a store reaches 64 KiB from its register. Further windows of that size share TP_WINDOWS registers. */
static void access_place(tp_assembler *as, uint32_t encoding, int reg, int32_t place, int offset) {
    int base = CONSTANTS;
    uint32_t at = ~place * (uint32_t)sizeof(tp_splatted);
    if (place >= 0) {
        tp_slot_address slot = tp_address_of(as, place);
        base = slot.is_from_part ? PART : FRAME;
        at = (uint32_t)(slot.offset + offset);
    }
    int32_t window = (int32_t)(at >> 16), name = window << 5 | base;
    if (window) {
        int k = (window + base) % TP_WINDOWS;
        if (as->windows[k] != name) add_number(as, FIRST_WINDOW + k, base, at & ~0xffffU);
        as->windows[k] = name;
        base = FIRST_WINDOW + k;
    }
    put(as, encoding | (at & 0xffff) / REGISTER_BYTES << 10, reg, base, 0);
}

static void load(tp_assembler *as, int result, int32_t place, int offset) {
    access_place(as, LDR_Q, result, place, offset);
}
static void store(tp_assembler *as, int32_t slot, int offset, int reg) { access_place(as, STR_Q, reg, slot, offset); }
static void move(tp_assembler *as, int result, int reg) { put(as, ORR, result, reg, reg); }

/* What a function must keep: FP and LR, FRAME and CONSTANTS, and the low halves of V8 to V15. */
enum { KEPT_BYTES = 96 };
static void move_kept(tp_assembler *as, uint32_t direction) {
    put(as, STP | direction | LR << 10, FP, SP, 0);
    put(as, STP | direction | 2 << 15 | CONSTANTS << 10, FRAME, SP, 0);
    for (uint32_t k = 0; k < 8; k += 2) put(as, STP_D | direction | (4 + k) << 15 | (9 + k) << 10, 8 + (int)k, SP, 0);
}

static size_t enter(tp_assembler *as, const tp_splatted *constants) {
    do put(as, BRK, 0, 0, 0);
    while (as->size % 64 && !as->failed);
    size_t entry = as->size;
    put(as, BTI_C, 0, 0, 0);
    put(as, SUB_NUMBER | KEPT_BYTES << 10, SP, SP, 0);
    move_kept(as, 0);
    add_number(as, FP, SP, 0);
    add_number(as, FRAME, 1, 0);
    set_number(as, CONSTANTS, (uintptr_t)constants);
    return entry;
}

static void leave(tp_assembler *as) {
    move_kept(as, PAIR_LOADS);
    add_number(as, SP, SP, KEPT_BYTES);
    put(as, RET, 0, 0, 0);
}

static void load_idle(tp_assembler *as, int result, int word) {
    size_t offset = TP_IDLE_LANES_SLOT * sizeof(tp_pack) + (size_t)word * sizeof(int64_t);
    put(as, LDR_W | (uint32_t)offset / 4 << 10, result, FRAME, 0);
}

static void call(tp_assembler *as, uintptr_t function, const int32_t *slots, tp_scalar_function scalar) {
    for (int k = 0; k < (scalar ? 4 : 3); k++) add_number(as, k, FRAME, slots[k] * (uint32_t)sizeof(tp_pack));
    if (scalar) set_number(as, 4, (uintptr_t)scalar);
    load_idle(as, SCRATCH, 0);
    put(as, ORN_W, scalar ? 5 : 3, ZERO, SCRATCH);
    set_number(as, SCRATCH, function);
    put(as, BLR, 0, SCRATCH, 0);
}

/* A conditional jump looks at SCRATCH. */
static void test_register(tp_assembler *as) {
    put(as, UMAXP, 0, 0, 0);
    put(as, FMOV_TO_GENERAL, SCRATCH, 0, 0);
}

static void test(tp_assembler *as, int32_t mask, int bytes) {
    load(as, 0, mask, 0);
    for (int offset = REGISTER_BYTES; offset < bytes; offset += REGISTER_BYTES) {
        load(as, 1, mask, offset);
        put(as, ORR, 0, 0, 1);
    }
    test_register(as);
}

static size_t first_part(tp_assembler *as, int part_bytes) {
    int lanes = part_bytes / (int)sizeof(double);
    set_number(as, PARTS_LEFT, tp_part_starts(lanes));
    load_idle(as, SCRATCH, tp_word_of_parts(lanes));
    put(as, EOR_W, PARTS_LEFT, PARTS_LEFT, SCRATCH);
    size_t top = as->size;
    put(as, RBIT_W, PART, PARTS_LEFT, 0);
    put(as, CLZ_W, PART, PART, 0);
    put(as, ADD | 3 << 10, PART, FRAME, PART); /* shifted up by 3 */
    return top;
}

static void next_part(tp_assembler *as) {
    put(as, SUB_NUMBER | 1 << 10, SCRATCH, PARTS_LEFT, 0);
    put(as, AND_GENERAL, SCRATCH, SCRATCH, PARTS_LEFT);
    add_number(as, PARTS_LEFT, SCRATCH, 0);
}

/* Two words, since a CBZ reaches only 1 MiB: beyond that, its opposite steps over a B. */
static size_t jump(tp_assembler *as, tp_condition condition) {
    put(as, condition == TP_ALWAYS ? B : condition == TP_IF_ZERO ? CBZ | SCRATCH : CBZ | OPPOSITE | SCRATCH, 0, 0, 0);
    put(as, NOP, 0, 0, 0);
    return as->size;
}

static void aim(tp_assembler *as, size_t end, size_t target) {
    if (as->failed) return;
    uint32_t words[2];
    size_t start = end - sizeof words;
    memcpy(words, as->bytes + start, sizeof words);
    int32_t distance = (int32_t)(((int64_t)target - (int64_t)start) / 4);
    if (words[0] == B) {
        words[0] |= (uint32_t)distance & 0x3ffffff;
    } else if (distance >= -(1 << 18) && distance < 1 << 18) {
        words[0] |= ((uint32_t)distance & 0x7ffff) << 5;
    } else {
        words[0] = (words[0] ^ OPPOSITE) | 2 << 5;
        words[1] = B | ((uint32_t)(distance - 1) & 0x3ffffff);
    }
    memcpy(as->bytes + start, words, sizeof words);
}

static void test_idle(tp_assembler *as) { load_idle(as, SCRATCH, 0); }

static void test_live(tp_assembler *as, int32_t mask, int part_bytes) {
    put(as, EOR, 0, 0, 0);
    size_t top = first_part(as, part_bytes);
    tp_label(as);
    as->part_bytes = part_bytes;
    for (int offset = 0; offset < part_bytes; offset += REGISTER_BYTES) {
        load(as, 1, mask, offset);
        put(as, ORR, 0, 0, 1);
    }
    as->part_bytes = 0;
    next_part(as);
    aim(as, jump(as, TP_IF_NOT_ZERO), top);
    test_register(as);
}

/* Writes an instruction for each way. One of a single argument takes NULL for `m`. */
static int each_way(tp_block *b, uint32_t encoding, int group, const tp_source *n, const tp_source *m) {
    for (int way = 0; way < b->ways; way++)
        put(b->as, encoding, group * b->ways + way, tp_register_of(b, *n, way), m ? tp_register_of(b, *m, way) : 0);
    return group;
}

/* FMLA and FMLS add to their result, so it starts as c or as -c. */
static int write_fused(tp_block *b, int op, tp_source *args) {
    tp_source *c = &args[2];
    tp_load_source(b, &args[0]);
    tp_load_source(b, &args[1]);
    tp_find_source(b, c);
    int g;
    if (op == TP_OP_FMA || op == TP_DO_FNMADD) {
        g = tp_writable_copy(b, *c);
    } else {
        tp_load_source(b, c);
        bool is_factor = c->group == args[0].group || c->group == args[1].group;
        g = each_way(b, FNEG, tp_result_group(b, c, !is_factor), c, NULL);
    }
    return each_way(b, op == TP_OP_FMA || op == TP_DO_FMSUB ? FMLA : FMLS, g, &args[0], &args[1]);
}

static int write_select(tp_block *b, const tp_source *mask, const tp_source *yes, const tp_source *no) {
    if (tp_is_writable(*no)) return each_way(b, BIT, no->group, yes, mask);
    if (tp_is_writable(*yes)) return each_way(b, BIF, yes->group, no, mask);
    return each_way(b, BSL, tp_writable_copy(b, *mask), yes, no);
}

static const struct {
    uint32_t encoding;
    bool is_unary, swaps;
} plain_forms[TP_DO_COUNT] = {[TP_OP_ADD] = {.encoding = FADD},         [TP_OP_SUB] = {.encoding = FSUB},
                              [TP_OP_MUL] = {.encoding = FMUL},         [TP_OP_DIV] = {.encoding = FDIV},
                              [TP_OP_AND] = {.encoding = AND},          [TP_OP_OR] = {.encoding = ORR},
                              [TP_OP_EQ] = {.encoding = FCMEQ},         [TP_OP_LT] = {FCMGT, .swaps = true},
                              [TP_OP_LE] = {FCMGE, .swaps = true},      [TP_OP_NEG] = {FNEG, .is_unary = true},
                              [TP_OP_ABS] = {FABS, .is_unary = true},   [TP_OP_NOT] = {NOT, .is_unary = true},
                              [TP_OP_SQRT] = {FSQRT, .is_unary = true}, [TP_OP_FLOOR] = {FRINTM, .is_unary = true}};

static int operate(tp_block *b, int op, tp_source *args) {
    if (op == TP_OP_FMA || op == TP_DO_FMSUB || op == TP_DO_FNMADD || op == TP_DO_FNMSUB)
        return write_fused(b, op, args);
    int count = op == TP_OP_SELECT ? 3 : plain_forms[op].is_unary ? 1 : 2;
    for (int k = 0; k < count; k++) tp_load_source(b, &args[k]);
    if (op == TP_OP_SELECT) return write_select(b, &args[0], &args[1], &args[2]);
    bool swaps = plain_forms[op].swaps || op == TP_OP_MIN;
    const tp_source *n = &args[swaps], *m = count > 1 ? &args[!swaps] : NULL;
    if (plain_forms[op].encoding) return each_way(b, plain_forms[op].encoding, tp_result_group(b, args, count), n, m);

    /* FMIN and FMAX treat NaN and signed zero otherwise than Tippe does, so these three start from a comparison. */
    tp_source above = {.group = each_way(b, FCMGT, tp_take_group(b), n, m)};
    if (op != TP_OP_NE) return each_way(b, BSL, above.group, &args[0], &args[1]);
    tp_source below = {.group = each_way(b, FCMGT, tp_result_group(b, args, count), &args[1], &args[0])};
    return each_way(b, ORR, above.group, &above, &below);
}

/* Two ways make a part of four lanes, as with AVX2, and leave 16 groups. */
const tp_target tp_neon_target = {.registers = 32,
                                  .register_bytes = REGISTER_BYTES,
                                  .ways = 2,
                                  .large_ways = 2,
                                  .enter = enter,
                                  .leave = leave,
                                  .call = call,
                                  .test = test,
                                  .test_live = test_live,
                                  .test_idle = test_idle,
                                  .first_part = first_part,
                                  .next_part = next_part,
                                  .jump = jump,
                                  .aim = aim,
                                  .load = load,
                                  .store = store,
                                  .move = move,
                                  .operate = operate};
