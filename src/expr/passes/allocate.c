/* Gives each value a slot, and writes the instructions. An output goes straight to its own slot if the old value there
 * has had its last use, and is moved there at the end if not. A region is written as
 *
 *         SKIP mask -> otherwise
 *         its values, and its WHENs as SELECTs
 *         JUMP -> after
 *     otherwise:
 *         a MOVE of the third argument for each exposed WHEN that does not update it in place
 *     after:
 *
 * and if there are no such MOVEs there is no JUMP. A shell whose inner WHEN updates in place needs no instruction. */
#include "expr/passes/passes.h"

/* Local values take up to so many slots, which have the last numbers until the others are counted. */
enum { MOST_LOCALS = 256, FIRST_LOCAL = INT32_MAX - MOST_LOCALS };

typedef struct allocator {
    tp_routine *routine;
    tp_code *code;
    tp_scalar_function *functions;
    int function_count;
    int32_t *last_use;  /* by value: a position in the schedule */
    int32_t *last_read; /* by reserved slot: likewise */
    int32_t (*trig)[2]; /* by value: its sine and its cosine, or 0 */
    int32_t *position;  /* by value */
    int32_t *shells;    /* by value: how many shells have it for their third argument */
    bool *in_place;     /* by value: it is a shell's inner WHEN, and takes the place of its third argument */
    int32_t *spare;     /* temporary slots, the one freed last on top */
    int reserved, spare_count, end;
    int32_t *span; /* NULL, or by position: the first position of the stretch within which a value may be local */
    int32_t spare_locals[MOST_LOCALS];
    int spare_local_count;
    tp_instruction *fallbacks; /* the MOVEs of the regions now open */
    int fallback_count;
    struct {
        int skip, first_fallback;
    } open[TP_DEEPEST_REGION];
    int depth;
} allocator;

static int emit(allocator *a, tp_instruction instruction) {
    for (int k = instruction.count; k < 3; k++) instruction.arg[k] = instruction.arg[0];
    a->code->instructions[a->code->count] = instruction;
    return a->code->count++;
}

static tp_instruction move(int32_t to, int32_t from, bool spent) {
    return (tp_instruction){.op = TP_DO_MOVE, .count = 1, .spent = spent, .result = to, .arg = {from}};
}

static bool is_local(int32_t slot) { return slot >= FIRST_LOCAL; }

static void release(allocator *a, int32_t slot) {
    *(is_local(slot) ? &a->spare_locals[a->spare_local_count++] : &a->spare[a->spare_count++]) = slot;
}

static void enter(allocator *a, const tp_region *region, int position) {
    const tp_value *value = &a->routine->values[region->mask];
    int32_t mask = value->place;
    if (!tp_is_leaf(value) && value->output == TP_NONE && mask >= a->reserved && a->last_use[region->mask] == position)
        release(a, mask);
    a->open[a->depth].skip = emit(a, (tp_instruction){.op = TP_DO_SKIP, .count = 1, .arg = {mask}});
    a->open[a->depth++].first_fallback = a->fallback_count;
}

static void leave(allocator *a) {
    a->depth--;
    int first = a->open[a->depth].first_fallback;
    int jump = first < a->fallback_count ? emit(a, (tp_instruction){.op = TP_DO_JUMP}) : TP_NONE;
    a->code->instructions[a->open[a->depth].skip].target = a->code->count;
    for (int i = first; i < a->fallback_count; i++) emit(a, a->fallbacks[i]);
    if (jump != TP_NONE) a->code->instructions[jump].target = a->code->count;
    a->fallback_count = first;
}

/* The last argument is freed last, so a WHEN gets the slot of the value that it leaves unchanged. */
static void read_arguments(allocator *a, const tp_value *value, int position, tp_instruction *instruction) {
    for (int k = 0; k < value->count; k++) {
        const tp_value *arg = &a->routine->values[value->arg[k]];
        instruction->arg[k] = arg->place;
        if (tp_is_leaf(arg) || arg->output != TP_NONE || arg->place < a->reserved ||
            a->last_use[value->arg[k]] != position)
            continue;
        instruction->spent |= 1U << k;
        bool again = false;
        for (int later = k + 1; later < value->count; later++) again |= value->arg[later] == value->arg[k];
        if (!again) release(a, arg->place);
    }
}

static int take_temporary(allocator *a) { return a->spare_count ? a->spare[--a->spare_count] : a->end++; }

/* A WHEN that can update its third argument in place does so, wherever that is. */
static int take_slot_for(allocator *a, const tp_value *value, const tp_instruction *instruction, int position) {
    bool is_update = value->op == TP_OP_WHEN && instruction->spent & 4 && !is_local(instruction->arg[2]);
    if (!a->span || is_update || value->output != TP_NONE ||
        a->span[a->last_use[value - a->routine->values]] != a->span[position])
        return take_temporary(a);
    if (a->spare_local_count) return a->spare_locals[--a->spare_local_count];
    return a->code->n_local < MOST_LOCALS ? FIRST_LOCAL + a->code->n_local++ : take_temporary(a);
}

static bool is_trig(const tp_value *value) { return value->op == TP_OP_SIN || value->op == TP_OP_COS; }

/* The sine or cosine that goes with `value`, if it comes later and never runs without it. */
static tp_value *twin_of(const allocator *a, const tp_value *value) {
    int index = is_trig(value) ? a->trig[value->arg[0]][value->op == TP_OP_SIN] : 0;
    tp_value *twin = &a->routine->values[index];
    return index && twin->place == TP_NONE && (!value->region || twin->region == value->region) ? twin : NULL;
}

static void emit_sincos(allocator *a, const tp_value *value, tp_value *twin, tp_instruction instruction) {
    twin->place = take_temporary(a);
    instruction.op = TP_DO_SINCOS;
    instruction.result = (value->op == TP_OP_SIN ? value : twin)->place;
    a->code->instructions[emit(a, instruction)].arg[1] = (value->op == TP_OP_SIN ? twin : value)->place;
}

/* Finding the regions may have made either a SELECT. */
static bool is_shell(const allocator *a, const tp_value *value) {
    return value->is_shell && value->op == TP_OP_WHEN && a->routine->values[value->arg[1]].op == TP_OP_WHEN;
}

static void compute(allocator *a, tp_value *value, int position) {
    tp_instruction instruction = {.op = value->op == TP_OP_WHEN ? TP_OP_SELECT : value->op, .count = value->count};
    bool is_done = is_shell(a, value) && a->in_place[value->arg[1]];
    tp_value reading = *value;
    if (is_done) reading.arg[2] = reading.arg[1];
    read_arguments(a, &reading, position, &instruction);
    if (value->place != TP_NONE) return;         /* it came with its twin */
    bool hoisted = value->output >= a->reserved; /* the program that fills such a slot never reads it */
    bool direct = value->output != TP_NONE && (hoisted || a->last_read[value->output] <= position);
    bool updates_slot = a->in_place[value - a->routine->values] && instruction.arg[2] < a->reserved;
    value->place = updates_slot ? instruction.arg[2]
                   : direct     ? value->output
                                : take_slot_for(a, value, &instruction, position);
    if (is_done && value->place == instruction.arg[2]) return;
    instruction.result = value->place;
    if (value->op == TP_OP_CALL) {
        instruction.target = a->function_count;
        a->functions[a->function_count++] = value->node->function;
    }
    if (value->op == TP_OP_WHEN && value->is_exposed && value->place != instruction.arg[2])
        a->fallbacks[a->fallback_count++] = move(value->place, instruction.arg[2], instruction.spent & 4);
    tp_value *twin = twin_of(a, value);
    if (twin)
        emit_sincos(a, value, twin, instruction);
    else
        emit(a, instruction);
    a->code->program.operations++;
}

static bool is_reserved(const allocator *a, const tp_value *value) {
    return value->op == TP_OP_INPUT && value->place < a->reserved;
}

static void note_use(allocator *a, int index, int position) {
    const tp_value *arg = &a->routine->values[index];
    if (position > a->last_use[index]) a->last_use[index] = position;
    if (is_reserved(a, arg) && position > a->last_read[arg->place]) a->last_read[arg->place] = position;
}

/* A shell need not read its third argument if nothing else does after its inner WHEN. */
static void survey_shell(allocator *a, const tp_value *shell, int position) {
    int inner = shell->arg[1], index = shell->arg[2];
    const tp_value *old = &a->routine->values[index];
    bool is_free = is_reserved(a, old) ? old->place == shell->output && a->last_read[old->place] == a->position[inner]
                                       : !tp_is_leaf(old) && old->output == TP_NONE;
    a->in_place[inner] = is_free && a->shells[index] == 1 && a->last_use[index] == a->position[inner];
    if (!a->in_place[inner]) note_use(a, index, position);
}

static void survey(allocator *a) {
    const tp_routine *routine = a->routine;
    for (int position = 0; position < routine->length; position++) {
        int index = routine->schedule[position];
        if (index < TP_LEAVE) note_use(a, routine->regions[TP_ENTER(index)].mask, position);
        if (index < 0) continue;
        tp_value *value = &routine->values[index];
        value->place = TP_NONE;
        a->position[index] = position;
        if (is_trig(value)) a->trig[value->arg[0]][value->op == TP_OP_COS] = index;
        bool shell = is_shell(a, value);
        if (shell) a->shells[value->arg[2]]++;
        for (int k = 0; k < value->count - shell; k++) note_use(a, value->arg[k], position);
    }
    for (int i = 0; i < routine->count; i++)
        if (is_shell(a, &routine->values[i])) survey_shell(a, &routine->values[i], a->position[i]);
}

static void find_spans(allocator *a) {
    const tp_routine *routine = a->routine;
    for (int first = 0, end = 0; first < routine->length; first = end) {
        bool calls = false;
        for (int depth = 0; end < routine->length;) {
            int entry = routine->schedule[end];
            bool is_call = entry >= 0 && tp_is_function(routine->values[entry].op);
            if (!depth && end > first && (entry < 0 || is_call)) break;
            calls |= is_call;
            depth += entry >= 0 ? 0 : entry == TP_LEAVE ? -1 : 1;
            end++;
            if (!depth && (entry < 0 || is_call)) break;
        }
        for (int position = first; position < end; position++) a->span[position] = calls ? position : first;
    }
}

static void place_locals(allocator *a) {
    a->code->first_local = a->end;
    for (tp_instruction *in = a->code->instructions; in < a->code->instructions + a->code->count; in++) {
        int32_t *places[] = {&in->result, &in->arg[0], &in->arg[1], &in->arg[2]};
        for (int k = 0; k < TP_COUNT(places); k++)
            if (is_local(*places[k])) *places[k] += a->end - FIRST_LOCAL;
    }
    a->end += a->code->n_local;
}

bool tp_allocate(tp_routine *routine, const tp_layout *layout, tp_code *code, int *end, tp_arena *arena) {
    int whens = 0, calls = 0, outputs = 0;
    for (int i = 0; i < routine->count; i++) {
        whens += routine->values[i].op == TP_OP_WHEN;
        calls += routine->values[i].op == TP_OP_CALL;
        outputs += routine->values[i].output != TP_NONE;
    }
    allocator a = {.routine = routine,
                   .code = code,
                   .functions = TP_TAKE(arena, tp_scalar_function, calls),
                   .last_use = TP_TAKE(arena, int32_t, routine->count),
                   .last_read = layout->by_slot,
                   .reserved = layout->reserved,
                   .trig = tp_arena_take(arena, (size_t)routine->count, sizeof *a.trig),
                   .position = TP_TAKE(arena, int32_t, routine->count),
                   .shells = TP_TAKE(arena, int32_t, routine->count),
                   .in_place = TP_TAKE(arena, bool, routine->count),
                   .spare = TP_TAKE(arena, int32_t, routine->count),
                   .span = layout->has_locals ? TP_TAKE(arena, int32_t, routine->length) : NULL,
                   .end = tp_first_temporary(layout),
                   .fallbacks = TP_TAKE(arena, tp_instruction, whens)};
    *code = (tp_code){.instructions = TP_TAKE(arena, tp_instruction, routine->length + whens + outputs),
                      .functions = a.functions,
                      .function_count = calls};
    if (!a.functions || !a.last_use || !a.trig || !a.position || !a.shells || !a.in_place || !a.spare || !a.fallbacks ||
        (layout->has_locals && !a.span) || !code->instructions)
        return false;

    survey(&a);
    if (a.span) find_spans(&a);
    for (int position = 0; position < routine->length; position++) {
        int entry = routine->schedule[position];
        if (entry >= 0)
            compute(&a, &routine->values[entry], position);
        else if (entry == TP_LEAVE)
            leave(&a);
        else
            enter(&a, &routine->regions[TP_ENTER(entry)], position);
    }
    for (int i = 0; i < routine->count; i++) {
        const tp_value *value = &routine->values[i];
        if (is_reserved(&a, value)) a.last_read[value->place] = 0;
        if (value->output != TP_NONE && value->place != value->output)
            emit(&a, move(value->output, value->place, true));
    }
    if (code->n_local) place_locals(&a);
    *end = a.end;
    return true;
}
