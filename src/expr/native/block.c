/* Each value lives in a group of `ways` registers, and each instruction is written once for each of them: these
 * independent copies hide its latency. A value goes to its slot only if it is needed after the block, or if its group
 * is taken from it. */
#include "expr/native/block.h"

enum { MOST_GROUPS = 32, NO_GROUP = -1 };

typedef struct group {
    int32_t place;
    int32_t next_use; /* 0 if the group is free once the present instruction is written */
    bool unsaved;
} group;

typedef struct block {
    const tp_block_writer *writer;
    tp_assembler *as;
    int ways, register_bytes, group_count, now;
    uint32_t taken, pinned; /* sets of groups; the second are those of the present instruction */
    group groups[MOST_GROUPS];
} block;

#define EACH_GROUP(g, set) for (uint32_t rest_ = (set), g; rest_ && ((g) = __builtin_ctz(rest_), 1); rest_ &= rest_ - 1)

typedef struct source {
    int32_t place, next_use;
    int group;
} source;

static void look_ahead(const tp_block_writer *writer, const tp_instruction *instructions, int count) {
    tp_place_note *notes = writer->notes;
    for (int i = count - 1; i >= 0; i--) {
        const tp_instruction *in = &instructions[i];
        tp_outlook *outlook = &writer->outlooks[i];
        *outlook = (tp_outlook){.result = notes[in->result].next_use, .escapes = !notes[in->result].dies};
        notes[in->result] = (tp_place_note){0};
        for (int k = 0; k < in->count; k++) outlook->arg[k] = notes[in->arg[k]].next_use;
        for (int k = 0; k < in->count; k++) {
            notes[in->arg[k]].next_use = i;
            notes[in->arg[k]].dies |= in->spent >> k & 1;
        }
    }
    for (int i = 0; i < count; i++)
        for (int k = 0; k < instructions[i].count; k++) notes[instructions[i].arg[k]] = (tp_place_note){0};
}

static tp_operand memory_of(const block *b, int32_t place, int way) {
    if (place < 0) return (tp_operand){true, true, TP_RBP, ~place * (int32_t)sizeof(tp_splatted)};
    tp_operand first = tp_slot_operand(b->writer, place);
    first.offset += way * b->register_bytes;
    return first;
}

/* A constant is in its group's last register alone, which a result overwrites last. */
static int register_of(const block *b, source s, int way) {
    return s.group * b->ways + (s.place < 0 ? b->ways - 1 : way);
}

static tp_operand operand_of(const block *b, source s, int way) {
    return s.group == NO_GROUP ? memory_of(b, s.place, way) : (tp_operand){.reg = register_of(b, s, way)};
}

static void save(block *b, int32_t slot, source s) {
    for (int way = 0; way < b->ways; way++) tp_x86_store(b->as, memory_of(b, slot, way), register_of(b, s, way));
}

static int count_free(const block *b) { return b->group_count - __builtin_popcount(b->taken); }

/* Frees the group whose value is needed last; one that must be stored first counts as nearer. */
static int evict(block *b) {
    int best = 0;
    int64_t best_distance = -1;
    EACH_GROUP (g, b->taken & ~b->pinned) {
        int64_t distance = (int64_t)(b->groups[g].next_use - b->now) * (b->groups[g].unsaved ? 1 : 4);
        if (distance <= best_distance) continue;
        best = (int)g;
        best_distance = distance;
    }
    const group *it = &b->groups[best];
    if (it->unsaved) save(b, it->place, (source){.place = it->place, .group = best});
    return best;
}

static int take_group(block *b) {
    int g = count_free(b) ? __builtin_ctz(~b->taken) : evict(b);
    b->groups[g] = (group){.place = INT32_MAX};
    b->taken |= 1U << g;
    b->pinned |= 1U << g;
    return g;
}

static void find(block *b, source *s) {
    s->group = NO_GROUP;
    EACH_GROUP (g, b->taken) {
        if (b->groups[g].place != s->place) continue;
        s->group = (int)g;
        b->groups[g].next_use = s->next_use;
        b->pinned |= 1U << g;
    }
}

static void load(block *b, source *s) {
    find(b, s);
    if (s->group != NO_GROUP) return;
    s->group = take_group(b);
    b->groups[s->group].place = s->place;
    b->groups[s->group].next_use = s->next_use;
    for (int way = 0; way < (s->place < 0 ? 1 : b->ways); way++)
        tp_x86_load(b->as, register_of(b, *s, way), memory_of(b, s->place, way));
}

/* For the one argument that may stay in memory: it is loaded if it is needed again and there is room. */
static void load_if_worthwhile(block *b, source *s) {
    find(b, s);
    if (s->place >= 0 && s->next_use && count_free(b) > 1) load(b, s);
}

static bool is_spare(source s) { return s.group != NO_GROUP && !s.next_use; }

static int result_group(block *b, const source *args, int count) {
    for (int k = 0; k < count; k++)
        if (is_spare(args[k])) return args[k].group;
    return take_group(b);
}

/* A group that holds the value, and may be overwritten. */
static int writable_copy(block *b, source s) {
    if (is_spare(s) && s.place >= 0) return s.group;
    int g = take_group(b);
    for (int way = 0; way < b->ways; way++) tp_x86_load(b->as, g * b->ways + way, operand_of(b, s, way));
    return g;
}

static int write_unary(block *b, int op, source a) {
    int g = result_group(b, &a, 1);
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
static int claim(source s) { return s.group != NO_GROUP ? 3 : s.place < 0 ? 1 : s.next_use ? 2 : 0; }

static int write_binary(block *b, const binary_form *form, source *args) {
    if (form->constant) args[1] = (source){.place = form->constant, .group = NO_GROUP};
    bool swap = form->may_swap && claim(args[1]) > claim(args[0]);
    source *left = &args[swap], *right = &args[!swap];
    load(b, left);
    load_if_worthwhile(b, right);
    int g = result_group(b, args, 2);
    for (int way = 0; way < b->ways; way++) {
        int result = g * b->ways + way, first = register_of(b, *left, way);
        if (form->opcode == TP_X_COMPARE)
            tp_x86_compare(b->as, form->predicate[swap], result, first, operand_of(b, *right, way));
        else
            tp_x86_vector(b->as, form->opcode, result, first, operand_of(b, *right, way));
    }
    return g;
}

static int write_blend(block *b, source *args) {
    load(b, &args[0]);
    load(b, &args[2]);
    load_if_worthwhile(b, &args[1]);
    int g = result_group(b, args, 3);
    for (int way = 0; way < b->ways; way++) {
        tp_x86_vector(b->as, TP_X_BLEND, g * b->ways + way, register_of(b, args[2], way), operand_of(b, args[1], way));
        tp_x86_byte(b->as, register_of(b, args[0], way) << 4);
    }
    return g;
}

/* What it costs to let the result overwrite an argument. */
static int overwriting_cost(source s) {
    if (s.group == NO_GROUP) return s.next_use || s.place < 0 ? 2 : 1;
    return is_spare(s) && s.place >= 0 ? 0 : 3;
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
static int write_ternary(block *b, int op, source *args) {
    int first = 0;
    for (int k = 1; k < 3; k++)
        if (overwriting_cost(args[k]) < overwriting_cost(args[first])) first = k;
    int second = (first + 1) % 3, last = (first + 2) % 3;
    if (claim(args[last]) > claim(args[second])) {
        second = last;
        last = (first + 1) % 3;
    }
    load(b, &args[second]);
    load_if_worthwhile(b, &args[last]);
    find(b, &args[first]);
    int g = writable_copy(b, args[first]), opcode = op == TP_OP_SELECT ? TP_X_TERNARY : fused_opcode(op, first, last);
    for (int way = 0; way < b->ways; way++) {
        tp_x86_vector(b->as, opcode, g * b->ways + way, register_of(b, args[second], way),
                      operand_of(b, args[last], way));
        if (op == TP_OP_SELECT) tp_x86_byte(b->as, select_truth_table(first, second, last));
    }
    return g;
}

/* Gives the group of the result. */
static int write_operation(block *b, int op, source *args) {
    if (op == TP_DO_MOVE) return writable_copy(b, args[0]);
    if (op == TP_OP_SQRT || op == TP_OP_FLOOR) return write_unary(b, op, args[0]);
    if (op == TP_OP_SELECT && !b->as->wide) return write_blend(b, args);
    return binary_forms[op].opcode ? write_binary(b, &binary_forms[op], args) : write_ternary(b, op, args);
}

static void write_instruction(block *b, const tp_instruction *in, const tp_outlook *outlook) {
    source args[3] = {{0}};
    for (int k = 0; k < in->count; k++) {
        args[k] = (source){.place = in->arg[k], .next_use = outlook->arg[k]};
        find(b, &args[k]);
    }
    if (in->op == TP_DO_MOVE && !outlook->result) {
        load(b, &args[0]);
        save(b, in->result, args[0]);
    } else {
        int g = write_operation(b, in->op, args);
        b->groups[g] = (group){in->result, outlook->result, .unsaved = !outlook->escapes};
        if (outlook->escapes) save(b, in->result, (source){.place = in->result, .group = g});
    }
    EACH_GROUP (g, b->pinned)
        if (!b->groups[g].next_use) b->taken &= ~(1U << g);
    b->pinned = 0;
}

static int register_bytes(const tp_assembler *as) { return as->wide ? 64 : 32; }

int tp_part_bytes(const tp_block_writer *writer) { return writer->ways * register_bytes(writer->as); }

/* The parts of successive slots share a quarter of the cache's sets, so local values lie side by side instead. */
tp_operand tp_slot_operand(const tp_block_writer *writer, int32_t slot) {
    int32_t local = slot - writer->first_local;
    if (writer->is_in_part && local >= 0 && local < writer->n_local)
        return (tp_operand){true, false, TP_RBX, tp_slot_offset(writer->first_local) + local * tp_part_bytes(writer)};
    return (tp_operand){true, false, writer->is_in_part ? TP_RCX : TP_RBX, tp_slot_offset(slot)};
}

size_t tp_begin_parts(tp_block_writer *writer) {
    writer->is_in_part = true;
    tp_x86_address(writer->as, TP_RCX, TP_RBX, 0);
    tp_x86_address(writer->as, TP_RDX, TP_RBX, writer->pack_bytes);
    return writer->as->size;
}

void tp_end_parts(tp_block_writer *writer, size_t top) {
    writer->is_in_part = false;
    tp_x86_address(writer->as, TP_RCX, TP_RCX, tp_part_bytes(writer));
    tp_x86_compare_pointers(writer->as, TP_RCX, TP_RDX);
    tp_x86_aim(writer->as, tp_x86_jump(writer->as, TP_IF_NOT_ZERO), top);
}

void tp_write_block(tp_block_writer *writer, const tp_instruction *instructions, int count) {
    bool loops = !writer->is_in_part && tp_part_bytes(writer) < (int)sizeof(tp_pack);
    size_t top = loops ? tp_begin_parts(writer) : 0;
    block b = {.writer = writer,
               .as = writer->as,
               .ways = writer->ways,
               .register_bytes = register_bytes(writer->as),
               .group_count = (writer->as->wide ? 32 : 16) / writer->ways};
    look_ahead(writer, instructions, count);
    for (; b.now < count; b.now++) write_instruction(&b, &instructions[b.now], &writer->outlooks[b.now]);
    if (loops) tp_end_parts(writer, top);
}
