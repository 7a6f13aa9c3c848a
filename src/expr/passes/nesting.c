/* A WHEN is a shell if it only hands on a WHEN of an inner mask, which implies its own: the two are then equal. A mask
 * that has nothing but shells need not be tested at all. */
#include "expr/passes/passes.h"

static bool is_shell(const tp_routine *routine, const tp_layout *layout, const int32_t *uses, const tp_value *value) {
    const tp_value *values = routine->values, *inner = &values[value->arg[1]];
    return inner->op == TP_OP_WHEN && inner->arg[2] == value->arg[2] && uses[value->arg[1]] == 1 &&
           inner->output == TP_NONE && layout->outer_of[values[inner->arg[0]].node->id] == values[value->arg[0]].node;
}

bool tp_find_shells(tp_routine *routine, const tp_layout *layout, tp_arena *arena) {
    if (!layout->outer_of) return true;
    tp_value *values = routine->values;
    int32_t *uses = TP_TAKE(arena, int32_t, routine->count);
    bool *is_needed = TP_TAKE(arena, bool, routine->count); /* of each mask */
    if (!uses || !is_needed) return false;
    for (int i = 0; i < routine->count; i++)
        for (int k = 0; k < values[i].count; k++) uses[values[i].arg[k]]++;
    for (int i = 0; i < routine->count; i++) {
        if (values[i].op != TP_OP_WHEN) continue;
        values[i].is_shell = is_shell(routine, layout, uses, &values[i]);
        is_needed[values[i].arg[0]] |= !values[i].is_shell;
    }
    for (int i = 0; i < routine->count; i++) {
        if (!values[i].is_shell || is_needed[values[i].arg[0]]) continue;
        tp_value *inner = &values[values[i].arg[1]];
        inner->output = values[i].output;
        values[i] = *inner;
        *inner = (tp_value){.node = inner->node, .op = TP_OP_CONSTANT, .output = TP_NONE}; /* that nothing reads */
    }
    return true;
}
