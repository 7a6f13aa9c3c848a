#include "study/conditions.h"

#include "expr/deduce.h"
#include "study/signals.h"
#include "study/undefined.h"

#include <string.h>

typedef struct search {
    const tp_reader *r;
    bool found;
} search;

static bool input_glides(const tp_reader *r, tp_expr input) {
    if (input->input.kind != TP_INPUT_SIGNAL) return input->input.kind == TP_INPUT_TIME;
    const tp_signal *signal = &r->signal_list[input->input.index];
    return tp_is_motion(signal) || signal->quantity == TP_SIGNAL_GAP || signal->quantity == TP_SIGNAL_STATE;
}

/* 1 if the node passes through values, and rests on none. */
static double glides(void *context, tp_expr node, const double of[3]) {
    search *s = context;
    bool any = of[0] + of[1] + of[2] > 0;
    switch (node->op) {
    case TP_OP_INPUT: return input_glides(s->r, node);
    case TP_OP_EQ: s->found |= any && node->arg[0] != node->arg[1]; return 0;
    case TP_OP_NE:
    case TP_OP_LT:
    case TP_OP_LE:
    case TP_OP_FLOOR:
    case TP_OP_MIN:
    case TP_OP_MAX:
    case TP_OP_SELECT: return 0;
    default: return any;
    }
}

static bool has_fleeting_equality(const tp_reader *r, tp_expr condition) {
    search s = {r, false};
    tp_deduce(condition, glides, &s);
    return s.found;
}

tp_expr tp_as_condition(tp_reader *r, tp_yaml node, const char *key, tp_operand x) {
    if (!tp_is_pure(x.dimension))
        tp_warn(r, node->origin,
                "'%s' takes a condition, and '%.60s' holds whenever it is not 0; compare it with something", key,
                node->text);
    if (!tp_locates_events(r->plan->analysis.type) && strstr(node->text, "==") && has_fleeting_equality(r, x.expr))
        tp_warn(r, node->origin,
                "'%s': in '%.60s', '==' asks for exact equality, and misses a value that passes through; use <= or >=",
                key, node->text);
    return tp_where_true(r, x.expr);
}

int tp_add_watch(tp_reader *r, tp_output watch) {
    int index = r->plan->n_outputs + r->plan->n_watches++;
    r->outputs[index] = watch;
    return index;
}

int tp_watch_condition(tp_reader *r, tp_expr x, const tp_output *subject) {
    tp_expr undefined = tp_where_undefined(r, x);
    if (tp_is_never(undefined)) return 0;
    return tp_add_watch(r, (tp_output){.name = subject->name,
                                       .origin = subject->origin,
                                       .reducer = TP_REDUCE_FIRST,
                                       .value = undefined,
                                       .from = subject->from,
                                       .to = subject->to});
}
