#include "expr/compile.h"

#include "expr/early.h"
#include "expr/intern.h"
#include "expr/listing.h"
#include "expr/native/native.h"
#include "expr/passes/passes.h"
#include "kernels/program/program.h"
#include "plan/live_lanes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MOST_SLOTS = 1 << 22 }; /* a gigabyte for each thread */
/* In a program of more values, regions leave the order little to change, and a second try takes long. Nor is it worth
 * while if each value is soon done with, as in the sums of a stage: they then take less than a slot for every so many.
 */
enum { MOST_SCHEDULED_TWICE = 1 << 15, VALUES_A_SLOT = 100 };

typedef struct slot_list {
    int *slots;
    int count;
} slot_list;

/* A tp_program is the start of one of these. */
typedef struct unit {
    tp_code code;
    tp_compiler *compiler;
    struct unit *next;
    tp_assignments assignments;
    tp_routine routine; /* while finishing */
    slot_list reads;
} unit;

typedef struct gate {
    int first, count;
    tp_expr mask;
} gate;

typedef struct nesting {
    tp_expr inner, outer;
} nesting;

struct tp_compiler {
    tp_graph *graph;
    tp_isa isa;
    tp_arena arena;
    unit setup, *last; /* the first and last of a list */
    unit discard;      /* for when there is no memory */
    unit *late;        /* NULL, or the rest of the set-up program. The early programs come before it in the list */
    int64_t reserved;
    int frame_size, n_gates, n_nestings;
    gate *gates;
    nesting *nestings;
    slot_list loads;
    tp_native native;
    tp_compiler *next; /* a list of those that are destroyed with it */
};

tp_compiler *tp_compiler_create(tp_graph *graph, tp_isa isa) {
    tp_compiler *compiler = malloc(sizeof *compiler);
    if (!compiler) return NULL;
    *compiler = (tp_compiler){.graph = graph, .isa = isa, .last = &compiler->setup, .reserved = TP_FIRST_FREE_SLOT};
    compiler->setup.compiler = compiler->discard.compiler = compiler;
    return compiler;
}

void tp_compiler_destroy(tp_compiler *compiler) {
    for (tp_compiler *next = NULL; compiler; compiler = next) {
        next = compiler->next;
        tp_native_release(compiler->native);
        tp_arena_free(&compiler->arena);
        free(compiler);
    }
}

tp_compiler *tp_compiler_beside(tp_compiler *owner) {
    tp_compiler *made = tp_compiler_create(owner->graph, owner->isa);
    if (!made) return NULL;
    made->next = owner->next;
    return owner->next = made;
}

int tp_reserve(tp_compiler *compiler, int count) {
    int64_t first = compiler->reserved;
    compiler->reserved += count;
    return compiler->reserved > MOST_SLOTS ? 0 : (int)first;
}

tp_expr tp_slot(tp_compiler *compiler, int slot, tp_variation variation) {
    return tp_input_node(compiler->graph, TP_INPUT_SLOT, slot, variation);
}

void tp_gate_slots(tp_compiler *compiler, int first, int count, tp_expr mask) {
    if (tp_is_always(mask) || count <= 0) return;
    gate *gates = tp_arena_grow(&compiler->arena, compiler->gates, (size_t)compiler->n_gates, sizeof *gates);
    if (gates) (compiler->gates = gates)[compiler->n_gates++] = (gate){first, count, mask};
}

void tp_nest_masks(tp_compiler *compiler, tp_expr inner, tp_expr outer) {
    nesting *all = tp_arena_grow(&compiler->arena, compiler->nestings, (size_t)compiler->n_nestings, sizeof *all);
    if (all) (compiler->nestings = all)[compiler->n_nestings++] = (nesting){inner, outer};
}

tp_program *tp_setup_program(tp_compiler *compiler) { return &compiler->setup.code.program; }

tp_program *tp_program_begin(tp_compiler *compiler) {
    unit *fresh = TP_TAKE(&compiler->arena, unit, 1);
    if (!fresh) return &compiler->discard.code.program;
    fresh->compiler = compiler;
    compiler->last = compiler->last->next = fresh;
    return &fresh->code.program;
}

const tp_program *tp_end_early_programs(tp_compiler *compiler) {
    compiler->late = (unit *)tp_program_begin(compiler);
    return &compiler->late->code.program;
}

void tp_assign(tp_program *program, int slot, tp_expr value) {
    unit *u = (unit *)program;
    tp_assignment *items =
        tp_arena_grow(&u->compiler->arena, u->assignments.items, u->assignments.count, sizeof *items);
    if (!items) return;
    u->assignments.items = items;
    items[u->assignments.count++] = (tp_assignment){slot, value};
}

static tp_status too_large(tp_error *err) {
    return tp_fail(err, TP_ERR_INPUT, "the study is too large: a row holds over %d numbers at once", MOST_SLOTS);
}

static tp_status misused(tp_error *err, const char *what, int slot) {
    return tp_fail(err, TP_ERR_INPUT, "internal error, please report it: %s (slot %d)", what, slot);
}

/* Checks the assignments, and keeps the last to each slot. `marks` has a zero for each slot, before and after. */
static tp_status settle_assignments(unit *u, int32_t *marks, tp_error *err) {
    tp_assignment *items = u->assignments.items;
    int kept = 0;
    for (int i = 0; i < u->assignments.count; i++) {
        int slot = items[i].slot;
        if (slot < 0 || slot >= u->compiler->reserved) return misused(err, "an assigned slot is not reserved", slot);
        if (!items[i].value || items[i].value->graph != u->compiler->graph)
            return misused(err, "an assigned value is not of the compiler's graph", slot);
        if (!marks[slot]) marks[slot] = ++kept;
        items[marks[slot] - 1] = items[i];
    }
    u->assignments.count = kept;
    for (int i = 0; i < kept; i++) marks[items[i].slot] = 0;
    return TP_OK;
}

static bool sets_up(const unit *u) { return u == &u->compiler->setup || u == u->compiler->late; }

static tp_status check_inputs(const unit *u, tp_error *err) {
    for (int i = 0; i < u->routine.count; i++) {
        tp_expr node = u->routine.values[i].node;
        if (u->routine.values[i].op != TP_OP_INPUT || node->op != TP_OP_INPUT) continue;
        int slot = node->input.index;
        if (node->input.kind != TP_INPUT_SLOT || slot < 0 || slot >= u->compiler->reserved)
            return misused(err, "an input is not a reserved slot", slot);
        if (sets_up(u) && node->variation == TP_PER_STEP)
            return misused(err, "the set-up program reads a per-step value", slot);
    }
    return TP_OK;
}

static tp_status gather(unit *u, tp_layout *layout, tp_error *err) {
    if (!tp_gather(&u->routine, u->assignments, !sets_up(u), layout)) return tp_out_of_memory(err);
    return check_inputs(u, err);
}

/* What `value` is under `mask`, without the tests of that mask which it starts with. */
static tp_expr under(tp_expr mask, tp_expr value) {
    while ((value->op == TP_OP_WHEN || value->op == TP_OP_SELECT) && value->arg[0] == mask) value = value->arg[1];
    return value;
}

/* `places` has a zero for each slot, before and after. */
static void apply_gates(tp_compiler *compiler, unit *u, int32_t *places) {
    tp_assignment *items = u->assignments.items;
    for (int i = 0; i < u->assignments.count; i++) places[items[i].slot] = i + 1;
    for (int pass = 0; pass < 2; pass++)
        for (int g = 0; g < compiler->n_gates; g++) {
            const gate *own = &compiler->gates[pass ? g : compiler->n_gates - 1 - g];
            for (int slot = own->first; slot < own->first + own->count; slot++) {
                if (!places[slot]) continue;
                tp_expr *value = &items[places[slot] - 1].value;
                *value = pass ? tp_intern(TP_OP_WHEN, own->mask, *value, tp_slot(compiler, slot, TP_PER_STEP))
                              : under(own->mask, *value);
            }
        }
    for (int i = 0; i < u->assignments.count; i++) places[items[i].slot] = 0;
}

static bool note_nestings(const tp_compiler *compiler, tp_layout *layout) {
    if (!compiler->n_nestings) return true;
    tp_expr *outer_of = TP_TAKE(layout->arena, tp_expr, tp_graph_size(compiler->graph));
    for (int i = 0; outer_of && i < compiler->n_nestings; i++)
        outer_of[compiler->nestings[i].inner->id] = compiler->nestings[i].outer;
    layout->outer_of = outer_of;
    return outer_of != NULL;
}

static void add_slot(slot_list *list, int slot, tp_arena *arena) {
    int *slots = tp_arena_grow(arena, list->slots, list->count, sizeof *slots);
    if (!slots) return;
    list->slots = slots;
    slots[list->count++] = slot;
}

/* By node id: it depends on a slot that an early program assigns. NULL without memory. */
static const bool *find_late_nodes(const tp_compiler *compiler, tp_layout *layout) {
    bool *is_late = TP_TAKE(layout->arena, bool, tp_graph_size(compiler->graph));
    bool *is_assigned = TP_TAKE(layout->arena, bool, layout->reserved);
    if (!is_late || !is_assigned) return NULL;
    for (const unit *u = compiler->setup.next; u && u != compiler->late; u = u->next)
        for (int i = 0; i < u->assignments.count; i++) is_assigned[u->assignments.items[i].slot] = true;
    for (int id = 0; id < tp_graph_size(compiler->graph); id++) {
        tp_expr node = tp_graph_node(compiler->graph, id);
        if (node->op == TP_OP_INPUT && node->input.kind == TP_INPUT_SLOT && node->input.index < layout->reserved)
            is_late[id] = is_assigned[node->input.index];
        for (int k = 0; k < 3 && node->arg[k]; k++) is_late[id] |= is_late[node->arg[k]->id];
    }
    return is_late;
}

/* What the late program needs of the rest is hoisted in its turn. */
static tp_status gather_late(tp_compiler *compiler, tp_layout *layout, tp_error *err) {
    if (!(layout->is_late = find_late_nodes(compiler, layout))) return tp_out_of_memory(err);
    tp_assignments *all = &compiler->setup.assignments;
    int kept = 0, hoisted = layout->hoisted.count;
    for (int i = 0; i < all->count; i++) {
        if (layout->is_late[all->items[i].value->id])
            tp_assign(&compiler->late->code.program, all->items[i].slot, all->items[i].value);
        else
            all->items[kept++] = all->items[i];
    }
    all->count = kept;
    TP_TRY(gather(compiler->late, layout, err));
    layout->is_late = NULL;
    for (int i = hoisted; i < layout->hoisted.count; i++)
        tp_assign(tp_setup_program(compiler), layout->hoisted.items[i].slot, layout->hoisted.items[i].value);
    return TP_OK;
}

static tp_status gather_all(tp_compiler *compiler, tp_layout *layout, tp_error *err) {
    int32_t *marks = layout->by_slot = TP_TAKE(layout->arena, int32_t, layout->reserved);
    if (!marks) return tp_out_of_memory(err);
    for (unit *u = &compiler->setup; u; u = u->next) TP_TRY(settle_assignments(u, marks, err));
    for (unit *u = compiler->setup.next; u; u = u->next) apply_gates(compiler, u, marks);
    TP_TRY(tp_graph_status(compiler->graph, err));
    layout->place_of = TP_TAKE(layout->arena, int32_t, tp_graph_size(compiler->graph));
    layout->value_of = TP_TAKE(layout->arena, int32_t, tp_graph_size(compiler->graph));
    if (!layout->place_of || !layout->value_of || !note_nestings(compiler, layout)) return tp_out_of_memory(err);
    for (unit *u = compiler->setup.next; u; u = u->next)
        if (u != compiler->late) TP_TRY(gather(u, layout, err));
    const tp_assignments *made = &compiler->setup.assignments;
    for (int i = 0; i < made->count; i++) add_slot(&compiler->loads, made->items[i].slot, &compiler->arena);
    for (int i = 0; i < layout->hoisted.count; i++)
        tp_assign(tp_setup_program(compiler), layout->hoisted.items[i].slot, layout->hoisted.items[i].value);
    if (compiler->late) TP_TRY(gather_late(compiler, layout, err));
    return gather(&compiler->setup, layout, err);
}

static int ascending(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static void add_reads(slot_list *list, const unit *u, tp_variation most) {
    for (int i = 0; i < u->routine.count; i++) {
        const tp_value *value = &u->routine.values[i];
        if (value->op == TP_OP_INPUT && value->node->variation <= most)
            add_slot(list, value->place, &u->compiler->arena);
    }
}

static void sort_distinct(slot_list *list) {
    if (!list->count) return;
    qsort(list->slots, (size_t)list->count, sizeof(int), ascending);
    int kept = 1;
    for (int i = 1; i < list->count; i++)
        if (list->slots[i] != list->slots[kept - 1]) list->slots[kept++] = list->slots[i];
    list->count = kept;
}

static void list_slots(tp_compiler *compiler) {
    for (unit *u = &compiler->setup; u; u = u->next) {
        add_reads(&u->reads, u, TP_PER_STEP);
        sort_distinct(&u->reads);
    }
    for (const unit *u = (compiler->late ? compiler->late : &compiler->setup)->next; u; u = u->next)
        add_reads(&compiler->loads, u, TP_PER_ROW);
    sort_distinct(&compiler->loads);
}

/* A hoisted value would see such a slot as it was before the row started. */
static tp_status check_setup(const unit *setup, tp_error *err) {
    for (int i = 0; setup->reads.count && i < setup->assignments.count; i++) {
        int slot = setup->assignments.items[i].slot;
        if (bsearch(&slot, setup->reads.slots, (size_t)setup->reads.count, sizeof slot, ascending))
            return misused(err, "the set-up program assigns a slot that per-row values depend on", slot);
    }
    return TP_OK;
}

static const tp_splatted *splat_constants(const tp_layout *layout, tp_arena *arena) {
    static const int64_t fixed[] = {[TP_SIGN_BIT] = INT64_MIN, [TP_ALL_BUT_SIGN] = INT64_MAX, [TP_ALL_BITS] = -1};
    int count = TP_FIXED_CONSTANTS + layout->constant_count;
    tp_splatted *constants = TP_TAKE(arena, tp_splatted, count);
    for (int i = 0; constants && i < count; i++) {
        const void *bits =
            i < TP_FIXED_CONSTANTS ? (const void *)&fixed[i] : &layout->constants[i - TP_FIXED_CONSTANTS];
        for (int k = 0; k < TP_COUNT(constants->lane); k++) memcpy(&constants[i].lane[k], bits, sizeof(double));
    }
    return constants;
}

static void *copy_of(const void *items, int count, size_t size, tp_arena *arena) {
    void *copy = tp_arena_take(arena, (size_t)count, size);
    return copy && count ? memcpy(copy, items, (size_t)count * size) : copy;
}

/* Writes the program in the order that needs the fewest temporary slots. */
static bool write_code(unit *u, const tp_layout *layout) {
    tp_arena scratch = {0};
    tp_code best = {0};
    int best_end = INT32_MAX;
    bool ok = tp_find_shells(&u->routine, layout, &scratch) && tp_find_regions(&u->routine, &scratch);
    bool has_few_ways = u->compiler->isa == TP_ISA_AVX2 || u->compiler->isa == TP_ISA_NEON;
    tp_order last = u->routine.count > MOST_SCHEDULED_TWICE ? TP_DEPTH_FIRST : TP_AS_BUILT;
    for (tp_order order = TP_DEPTH_FIRST; ok && order <= last; order++) {
        tp_code code;
        int end;
        ok = tp_schedule(&u->routine, order, &scratch) && (!has_few_ways || tp_hide_latency(&u->routine, &scratch)) &&
             tp_allocate(&u->routine, layout, &code, &end, &scratch);
        if (!ok || end >= best_end) continue;
        best = code;
        best_end = end;
        if ((end - tp_first_temporary(layout)) * VALUES_A_SLOT < u->routine.count) break;
    }
    if (ok) {
        tp_arena *arena = &u->compiler->arena;
        u->code = best;
        u->code.instructions = copy_of(best.instructions, best.count, sizeof(tp_instruction), arena);
        u->code.functions = copy_of(best.functions, best.function_count, sizeof(tp_scalar_function), arena);
        if (best_end > u->compiler->frame_size) u->compiler->frame_size = best_end;
    }
    tp_arena_free(&scratch);
    return ok;
}

static bool install_native(tp_compiler *compiler, const tp_layout *layout) {
    int count = 1;
    for (unit *u = compiler->setup.next; u; u = u->next) count++;
    tp_code **codes = TP_TAKE(layout->arena, tp_code *, count), **next = codes;
    if (!codes) return false;
    *next++ = &compiler->setup.code;
    for (unit *u = compiler->setup.next; u; u = u->next) *next++ = &u->code;
    int constants = TP_FIXED_CONSTANTS + layout->constant_count;
    compiler->native = tp_native_install(codes, count, compiler->isa, compiler->frame_size, constants);
    return true;
}

static tp_status compile_all(tp_compiler *compiler, tp_arena *scratch, tp_error *err) {
    tp_layout layout = {.arena = scratch, .reserved = (int)compiler->reserved};
    TP_TRY(gather_all(compiler, &layout, err));
    list_slots(compiler);
    TP_TRY(check_setup(&compiler->setup, err));
    const tp_splatted *constants = splat_constants(&layout, &compiler->arena);
    compiler->frame_size = 1;
    for (const unit *u = &compiler->setup; u; u = u->next) layout.has_locals |= u->routine.count > TP_LARGE_PROGRAM;
    for (unit *u = &compiler->setup; u; u = u->next) {
        if (!write_code(u, &layout)) return tp_out_of_memory(err);
        u->code.constants = constants;
        u->code.program.run = TP_KERNELS(tp_interpreter, compiler->isa)->run;
    }
    if (compiler->arena.failed) return tp_out_of_memory(err);
    if (compiler->frame_size > MOST_SLOTS) return too_large(err);
    return install_native(compiler, &layout) ? TP_OK : tp_out_of_memory(err);
}

static tp_status write_listing(const tp_compiler *compiler, const char *path, tp_error *err) {
    FILE *file = fopen(path, "a");
    if (!file) return tp_fail(err, TP_ERR_IO, "cannot open TIPPE_LISTING, %s: %s", path, strerror(errno));
    fprintf(file, "frame: %d slots, %d reserved, %d loaded\n", compiler->frame_size, (int)compiler->reserved,
            compiler->loads.count);
    int index = 0;
    for (const unit *u = &compiler->setup; u; u = u->next) {
        fprintf(file, "program %d: %d operations, at %p\n", index++, u->code.program.operations,
                (void *)u->code.program.run);
        tp_program_list(&u->code.program, file);
    }
    bool failed = ferror(file);
    return fclose(file) || failed ? tp_fail(err, TP_ERR_IO, "cannot write TIPPE_LISTING, %s", path) : TP_OK;
}

tp_status tp_compiler_finish(tp_compiler *compiler, tp_error *err) {
    TP_TRY(tp_graph_status(compiler->graph, err));
    if (compiler->arena.failed) return tp_out_of_memory(err);
    if (compiler->reserved > MOST_SLOTS) return too_large(err);
    tp_arena scratch = {0};
    tp_status status = compile_all(compiler, &scratch, err);
    tp_arena_free(&scratch);
    TP_TRY(status);
    const char *listing = getenv("TIPPE_LISTING");
    return listing && *listing ? write_listing(compiler, listing, err) : TP_OK;
}

/* Linux gives back zeros for discarded pages, so the part of a large frame that is never used takes no memory. */
static void clear(char *start, size_t bytes) {
#ifdef __linux__
    const size_t piece = 1 << 16; /* a multiple of the page size */
    size_t head = -(uintptr_t)start % piece, body = bytes > 16 * piece ? (bytes - head) / piece * piece : 0;
    if (body && madvise(start + head, body, MADV_DONTNEED) == 0) {
        memset(start + head + body, 0, bytes - head - body);
        bytes = head;
    }
#endif
    memset(start, 0, bytes);
}

tp_pack *tp_frame_create(const tp_compiler *compiler) {
    size_t bytes = (size_t)compiler->frame_size * sizeof(tp_pack);
    tp_pack *frame = aligned_alloc(_Alignof(tp_pack), bytes);
    if (frame) clear((char *)frame, bytes);
    return frame;
}

int tp_frame_size(const tp_compiler *compiler) { return compiler->frame_size; }

const int *tp_load_slots(const tp_compiler *compiler, int *count) {
    *count = compiler->loads.count;
    return compiler->loads.slots;
}

const int *tp_read_slots(const tp_program *program, int *count) {
    const unit *u = (const unit *)program;
    *count = u->reads.count;
    return u->reads.slots;
}
