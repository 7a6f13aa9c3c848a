/* Kinks and jumps are built from comparisons, ABS and FLOOR, which the integrators find and locate as events. */
#include "expr/parse_functions.h"

static tp_expr exactly(tp_op op, tp_expr a, tp_expr b) { return tp_apply(op, a, b, NULL); }

/* The smaller or larger of two, and NaN if either is. A constant goes first, where the test for NaN folds away. */
static tp_expr extreme(const tp_expr *x, bool smaller) {
    tp_expr a = x[tp_is_constant(x[1])], b = x[!tp_is_constant(x[1])];
    tp_expr otherwise = tp_select(tp_is_nan(a), a, b);
    return tp_select(smaller ? tp_lt(a, b) : tp_lt(b, a), a, otherwise);
}

static tp_expr build_min(const tp_expr *x) { return extreme(x, true); }
static tp_expr build_max(const tp_expr *x) { return extreme(x, false); }
static tp_expr build_atan(const tp_expr *x) { return tp_atan2(x[0], tp_like(x[0], 1)); }
static tp_expr build_isnan(const tp_expr *x) { return tp_number(tp_is_nan(x[0])); }
static tp_expr build_if(const tp_expr *x) { return tp_select(tp_truth(x[0]), x[1], x[2]); }

static tp_expr build_hypot(const tp_expr *x) {
    tp_expr first = exactly(TP_OP_MUL, x[0], x[0]);
    return tp_sqrt(exactly(TP_OP_ADD, first, exactly(TP_OP_MUL, x[1], x[1])));
}

static tp_expr build_sign(const tp_expr *x) {
    tp_expr zero = tp_like(x[0], 0), zero_or_nan = exactly(TP_OP_ADD, exactly(TP_OP_MUL, zero, x[0]), zero);
    tp_expr not_positive = tp_select(tp_lt(x[0], zero), tp_like(zero, -1), zero_or_nan);
    return tp_select(tp_gt(x[0], zero), tp_like(zero, 1), not_positive);
}

/* a - b floor(a / b), which has the sign of b. */
static tp_expr build_mod(const tp_expr *x) {
    return exactly(TP_OP_SUB, x[0], exactly(TP_OP_MUL, x[1], tp_floor(exactly(TP_OP_DIV, x[0], x[1]))));
}

const tp_function tp_functions[] = {
    {"sqrt", 1, .rule = TP_GIVES_ROOT, .op = TP_OP_SQRT},
    {"abs", 1, .rule = TP_GIVES_SAME, .op = TP_OP_ABS},
    {"exp", 1, .op = TP_OP_EXP},
    {"log", 1, .op = TP_OP_LOG},
    {"sin", 1, .op = TP_OP_SIN},
    {"cos", 1, .op = TP_OP_COS},
    {"tan", 1, .op = TP_OP_TAN},
    {"asin", 1, .rule = TP_GIVES_ANGLE, .op = TP_OP_ASIN},
    {"acos", 1, .rule = TP_GIVES_ANGLE, .op = TP_OP_ACOS},
    {"atan", 1, .rule = TP_GIVES_ANGLE, .build = build_atan},
    {"atan2", 2, .rule = TP_GIVES_ANGLE, .op = TP_OP_ATAN2},
    {"tanh", 1, .op = TP_OP_TANH},
    {"hypot", 2, .chains = true, .rule = TP_GIVES_SAME, .build = build_hypot},
    {"min", 2, .chains = true, .rule = TP_GIVES_SAME, .build = build_min},
    {"max", 2, .chains = true, .rule = TP_GIVES_SAME, .build = build_max},
    {"sign", 1, .build = build_sign},
    {"floor", 1, .rule = TP_GIVES_SAME, .op = TP_OP_FLOOR},
    {"mod", 2, .rule = TP_GIVES_SAME, .build = build_mod},
    {"isnan", 1, .build = build_isnan},
    {"if", 3, .rule = TP_GIVES_CHOICE, .build = build_if},
    {0},
};
