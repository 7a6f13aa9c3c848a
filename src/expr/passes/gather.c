#include "expr/passes/passes.h"

#include <string.h>

typedef struct gatherer {
    tp_routine *routine;
    tp_layout *layout;
    bool hoist;
    tp_expr *stack;
    int depth, room;
} gatherer;

static int add_value(gatherer *g, tp_value value) {
    tp_routine *routine = g->routine;
    tp_layout *layout = g->layout;
    if (routine->count == layout->n_gathered) {
        tp_value *more = tp_arena_grow(layout->arena, layout->gathered, layout->n_gathered, sizeof *more);
        if (!more) return 0;
        layout->gathered = more;
        layout->n_gathered++;
    }
    tp_value *values = routine->values = layout->gathered;
    value.output = TP_NONE;
    values[routine->count] = value;
    return routine->count++;
}

static int add_move(gatherer *g, int from) {
    return add_value(g, (tp_value){.node = g->routine->values[from].node, .op = TP_DO_MOVE, .count = 1, .arg = {from}});
}

static int32_t constant_place(tp_layout *layout, tp_expr node) {
    if (!layout->place_of[node->id]) {
        double *constants = tp_arena_grow(layout->arena, layout->constants, layout->constant_count, sizeof(double));
        if (!constants) return 0;
        layout->constants = constants;
        constants[layout->constant_count++] = node->value;
        layout->place_of[node->id] = layout->constant_count;
    }
    return ~(TP_FIXED_CONSTANTS + layout->place_of[node->id] - 1);
}

static int32_t hoisted_place(tp_layout *layout, tp_expr node) {
    tp_assignments *hoisted = &layout->hoisted;
    if (!layout->place_of[node->id]) {
        tp_assignment *items = tp_arena_grow(layout->arena, hoisted->items, hoisted->count, sizeof *items);
        if (!items) return 0;
        hoisted->items = items;
        items[hoisted->count] = (tp_assignment){layout->reserved + hoisted->count, node};
        layout->place_of[node->id] = layout->reserved + ++hoisted->count;
    }
    return layout->place_of[node->id] - 1;
}

static int add_leaf(gatherer *g, tp_expr node) {
    tp_value leaf = {.node = node, .op = tp_is_constant(node) ? TP_OP_CONSTANT : TP_OP_INPUT};
    if (tp_is_constant(node))
        leaf.place = constant_place(g->layout, node);
    else
        leaf.place = node->op == TP_OP_INPUT ? node->input.index : hoisted_place(g->layout, node);
    return add_value(g, leaf);
}

/* The instruction for a node and its arguments. An FMA takes up their negations. */
static int instruction_for(tp_expr node, tp_expr args[3]) {
    static const uint8_t fused[2][2] = {{TP_OP_FMA, TP_DO_FMSUB}, {TP_DO_FNMADD, TP_DO_FNMSUB}};
    bool negative[3];
    for (int i = 0; i < 3; i++) {
        negative[i] = node->op == TP_OP_FMA && node->arg[i]->op == TP_OP_NEG;
        args[i] = negative[i] ? node->arg[i]->arg[0] : node->arg[i];
    }
    return node->op == TP_OP_FMA ? fused[negative[0] != negative[1]][negative[2]] : node->op;
}

static void push(gatherer *g, tp_expr node) {
    if (g->depth == g->room) {
        tp_expr *stack = tp_arena_grow(g->layout->arena, (void *)g->stack, g->room, sizeof(tp_expr));
        if (!stack) return;
        g->stack = stack;
        g->room++;
    }
    g->stack[g->depth++] = node;
}

/* The value of an operation, or TP_NONE after stacking an argument that it waits for. */
static int add_operation(gatherer *g, tp_expr node) {
    tp_expr args[3];
    tp_value value = {.node = node, .op = instruction_for(node, args)};
    for (; value.count < 3 && args[value.count]; value.count++) {
        value.arg[value.count] = g->layout->value_of[args[value.count]->id] - 1;
        if (value.arg[value.count] != TP_NONE) continue;
        push(g, args[value.count]);
        return TP_NONE;
    }
    for (int i = 0; i < value.count; i++)
        if (tp_is_function(value.op) && tp_is_constant(args[i])) value.arg[i] = add_move(g, value.arg[i]);
    return add_value(g, value);
}

static int value_of(gatherer *g, tp_expr root) {
    int32_t *known = g->layout->value_of;
    if (!known[root->id]) push(g, root);
    while (g->depth && !g->layout->arena->failed) {
        tp_expr node = g->stack[g->depth - 1];
        bool is_hoisted =
            g->layout->is_late ? !g->layout->is_late[node->id] : g->hoist && node->variation != TP_PER_STEP;
        bool leaf = !node->arg[0] || is_hoisted;
        known[node->id] = 1 + (leaf ? add_leaf(g, node) : add_operation(g, node));
        if (known[node->id]) g->depth--;
    }
    return known[root->id] - 1;
}

bool tp_gather(tp_routine *routine, tp_assignments assignments, bool hoist, tp_layout *layout) {
    gatherer g = {.routine = routine, .layout = layout, .hoist = hoist};
    for (int i = 0; i < assignments.count; i++) {
        int slot = assignments.items[i].slot, index = value_of(&g, assignments.items[i].value);
        if (layout->arena->failed) return false;
        const tp_value *value = &routine->values[index];
        if (value->op == TP_OP_INPUT && value->place == slot) continue;
        if (tp_is_leaf(value) || value->output != TP_NONE) index = add_move(&g, index);
        routine->values[index].output = slot;
    }
    for (int i = 0; i < routine->count; i++) layout->value_of[routine->values[i].node->id] = 0;
    routine->values = TP_TAKE(layout->arena, tp_value, routine->count);
    if (routine->values && routine->count)
        memcpy(routine->values, layout->gathered, (size_t)routine->count * sizeof(tp_value));
    return !layout->arena->failed;
}
