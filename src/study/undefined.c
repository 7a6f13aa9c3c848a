/* A number has two values. The one that is stored is NaN if a `first` in it never came. The one that is compared is its
 * limit as that time grows without bound. A condition has two masks: where it is true, and where it is undefined. */
#include "study/undefined.h"

#include "expr/transform.h"

#include <math.h>
#include <string.h>

/* What is known of a node beside its image in the map, which is a number's stored value or a condition's true mask. */
typedef struct meaning {
    tp_expr limit;     /* of a number; NULL if that is the stored value */
    tp_expr undefined; /* of a condition; NULL if it never is */
    bool can_be_nan;
} meaning;

typedef struct tp_meanings {
    tp_map *map;
    meaning *of; /* by a node's id */
    int capacity;
} tp_meanings;

static meaning *meaning_of(tp_reader *r, tp_expr node) {
    tp_meanings *m = r->meanings;
    if (node->id >= m->capacity) {
        int capacity = 2 * tp_graph_size(r->graph);
        meaning *wider = TP_SCRATCH(r, meaning, capacity);
        if (m->of) memcpy(wider, m->of, (size_t)m->capacity * sizeof *wider);
        m->of = wider, m->capacity = capacity;
    }
    return &m->of[node->id];
}

/* An argument, with every part filled in. One that the operation lacks is a constant. */
typedef struct operand {
    tp_expr value, limit, undefined;
    bool can_be_nan;
} operand;

static operand operand_of(tp_reader *r, tp_expr node) {
    tp_expr never = tp_boolean(r->graph, false);
    if (!node) return (operand){never, never, never, false};
    tp_expr value = tp_map_get(r->meanings->map, node);
    meaning known = *meaning_of(r, node);
    return (operand){value, known.limit ? known.limit : value, known.undefined ? known.undefined : never,
                     known.can_be_nan};
}

static tp_expr where_nan(const operand *x, tp_expr value) {
    return x->can_be_nan ? tp_is_nan(value) : tp_boolean(value->graph, false);
}

static tp_expr rebuilt(tp_expr node, tp_expr a, tp_expr b, tp_expr c) {
    if (!node->arg[1]) b = NULL;
    if (!node->arg[2]) c = NULL;
    if (a == node->arg[0] && b == node->arg[1] && c == node->arg[2]) return node;
    return node->op == TP_OP_CALL ? tp_call(node->function, a, b, c) : tp_apply(node->op, a, b, c);
}

/* Besides a contact's `slip` and the like where it has no points, an infeasible assembly's signals are NaN. */
static bool signal_can_be_nan(const tp_reader *r, const tp_signal *signal) {
    return r->plan->analysis.type == TP_ANALYSIS_ASSEMBLY || signal->quantity == TP_SIGNAL_SLIP ||
           signal->quantity == TP_SIGNAL_STIFFNESS || signal->quantity == TP_SIGNAL_PRESSURE;
}

static tp_expr of_input(const tp_reader *r, tp_expr node, meaning *own) {
    int index = node->input.index;
    if (node->input.kind == TP_INPUT_SIGNAL) own->can_be_nan = signal_can_be_nan(r, &r->signal_list[index]);
    if (node->input.kind != TP_INPUT_REDUCED) return node;
    own->can_be_nan = true;
    const tp_output *output = &r->plan->outputs[index];
    if (output->reducer != TP_REDUCE_FIRST) return node;
    tp_expr never = tp_is_nan(node);
    if (output->watch)
        never = tp_and(never, tp_is_nan(tp_input_node(r->graph, TP_INPUT_REDUCED, output->watch, TP_PER_ROW)));
    own->limit = tp_select(never, tp_like(node, INFINITY), node);
    return node;
}

static bool is_square(tp_expr x) { return x->op == TP_OP_MUL && x->arg[0] == x->arg[1]; }

static bool is_sum_of_squares(tp_expr x) {
    while (x->op == TP_OP_ADD && (is_square(x->arg[0]) || is_square(x->arg[1]))) x = x->arg[is_square(x->arg[0])];
    return is_square(x);
}

/* Whether it can make a NaN of finite numbers, or an infinity that soon becomes one. */
static bool is_partial(tp_expr node) {
    switch (node->op) {
    case TP_OP_DIV: return !tp_is_constant(node->arg[1]) || node->arg[1]->value == 0;
    case TP_OP_SQRT: return !is_sum_of_squares(node->arg[0]);
    case TP_OP_ADD:
    case TP_OP_SUB:
    case TP_OP_MUL:
    case TP_OP_FMA:
    case TP_OP_NEG:
    case TP_OP_ABS:
    case TP_OP_FLOOR:
    case TP_OP_PIECE:
    case TP_OP_PART:
    case TP_OP_SIN:
    case TP_OP_COS:
    case TP_OP_TAN:
    case TP_OP_ATAN2:
    case TP_OP_TANH:
    case TP_OP_ERF: return false;
    default: return true;
    }
}

static tp_expr of_arithmetic(tp_expr node, const operand *x, meaning *own) {
    own->can_be_nan = is_partial(node) || x[0].can_be_nan || x[1].can_be_nan || x[2].can_be_nan;
    if (node->op == TP_OP_ABS && tp_is_constant(node->arg[0])) return node->arg[0]; /* of tp_unfolded */
    own->limit = rebuilt(node, x[0].limit, x[1].limit, x[2].limit);
    return rebuilt(node, x[0].value, x[1].value, x[2].value);
}

/* A limit is never reached, so it has no order with a value that equals it, nor have two events that never came. */
static tp_expr of_comparison(tp_expr node, const operand *a, const operand *b, meaning *own) {
    if (node->op == TP_OP_EQ && node->arg[0] == node->arg[1]) return tp_eq(a->value, a->value); /* as in isnan */
    tp_expr tie = tp_boolean(node->graph, false);
    if (a->limit != a->value || b->limit != b->value)
        tie = tp_and(tp_eq(a->limit, b->limit), tp_or(where_nan(a, a->value), where_nan(b, b->value)));
    own->undefined = tp_or(tp_or(where_nan(a, a->limit), where_nan(b, b->limit)), tie);
    return tp_and(rebuilt(node, a->limit, b->limit, NULL), tp_not(tie));
}

static tp_expr of_connective(tp_expr node, const operand *a, const operand *b, meaning *own) {
    if (node->op == TP_OP_NOT) {
        own->undefined = a->undefined;
        return tp_and(tp_not(a->value), tp_not(a->undefined));
    }
    tp_expr holds = rebuilt(node, a->value, b->value, NULL), either = tp_or(a->undefined, b->undefined);
    if (tp_is_never(either)) return holds;
    tp_expr open =
        node->op == TP_OP_OR ? tp_not(holds) : tp_and(tp_or(a->value, a->undefined), tp_or(b->value, b->undefined));
    own->undefined = tp_and(either, open);
    return holds;
}

/* An undefined choice still has a value where both of its branches have the same. */
static tp_expr chosen(tp_op op, const operand *condition, tp_expr yes, tp_expr no) {
    tp_expr decided = tp_apply(op, condition->value, yes, no);
    if (tp_is_never(condition->undefined)) return decided;
    return tp_select(condition->undefined, tp_select(tp_eq(yes, no), yes, tp_like(yes, NAN)), decided);
}

static bool is_extreme(tp_expr node) { return node->op == TP_OP_MIN || node->op == TP_OP_MAX; }

/* It chooses by the limits, so that the earlier of two events has a value if either came. */
static tp_expr of_extreme(tp_expr node, const operand *a, const operand *b, meaning *own) {
    own->can_be_nan = a->can_be_nan || b->can_be_nan;
    if (a->limit == a->value && b->limit == b->value) return rebuilt(node, a->value, b->value, NULL);
    tp_expr wins = node->op == TP_OP_MIN ? tp_lt(a->limit, b->limit) : tp_gt(a->limit, b->limit);
    wins = tp_or(wins, where_nan(a, a->limit));
    own->limit = tp_select(wins, a->limit, b->limit);
    return tp_select(wins, a->value, b->value);
}

/* The parser builds min and max as `a == a ? MIN(a, b) : a`, to pass a NaN on. */
static bool guards_extreme(tp_expr node) {
    tp_expr test = node->arg[0], a = node->arg[2];
    return is_extreme(node->arg[1]) && node->arg[1]->arg[0] == a && test->op == TP_OP_EQ && test->arg[0] == a &&
           test->arg[1] == a;
}

static tp_expr of_choice(tp_expr node, const operand *x, meaning *own) {
    own->can_be_nan = !tp_is_never(x[0].undefined) || x[1].can_be_nan || x[2].can_be_nan;
    if (guards_extreme(node) && x[1].limit != x[1].value) {
        own->limit = x[1].limit;
        return x[1].value;
    }
    own->limit = chosen(node->op, &x[0], x[1].limit, x[2].limit);
    return chosen(node->op, &x[0], x[1].value, x[2].value);
}

static tp_expr interpret(void *context, tp_expr node, const tp_expr args[3]) {
    (void)args;
    tp_reader *r = context;
    operand x[3];
    for (int i = 0; i < TP_COUNT(x); i++) x[i] = operand_of(r, node->arg[i]);
    meaning *own = meaning_of(r, node);
    switch (node->op) {
    case TP_OP_CONSTANT: own->can_be_nan = !isfinite(node->value); return node;
    case TP_OP_INPUT: return of_input(r, node, own);
    case TP_OP_LT:
    case TP_OP_LE:
    case TP_OP_EQ:
    case TP_OP_NE: return of_comparison(node, &x[0], &x[1], own);
    case TP_OP_AND:
    case TP_OP_OR:
    case TP_OP_NOT: return of_connective(node, &x[0], &x[1], own);
    case TP_OP_SELECT:
    case TP_OP_WHEN: return of_choice(node, x, own);
    case TP_OP_MIN:
    case TP_OP_MAX: return of_extreme(node, &x[0], &x[1], own);
    default: return of_arithmetic(node, x, own);
    }
}

static tp_map *map_of(tp_reader *r) {
    if (!r->meanings) {
        r->meanings = TP_SCRATCH(r, tp_meanings, 1);
        r->meanings->map = tp_granted(r, tp_substitution(r->graph, interpret, r));
    }
    return r->meanings->map;
}

tp_expr tp_nan_if_undefined(tp_reader *r, tp_expr number) {
    return tp_is_constant(number) ? number : tp_map_get(map_of(r), number);
}

tp_expr tp_as_compared(tp_reader *r, tp_expr number) {
    map_of(r);
    return operand_of(r, number).limit;
}

tp_expr tp_where_true(tp_reader *r, tp_expr number) { return tp_map_get(map_of(r), tp_truth(number)); }

tp_expr tp_where_undefined(tp_reader *r, tp_expr number) {
    map_of(r);
    return operand_of(r, tp_truth(number)).undefined;
}

void tp_assume_finite(tp_reader *r, tp_expr value) {
    if (tp_is_constant(value)) return;
    tp_map_set(map_of(r), value, value);
    *meaning_of(r, value) = (meaning){0};
}
