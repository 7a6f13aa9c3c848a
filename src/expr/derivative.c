#include "expr/derivative.h"

#include "expr/intern.h"

#include <math.h>

static bool is_zero(tp_expr a) { return tp_is_value(a, 0); }
static tp_expr vanishes(tp_expr a) { return tp_eq(a, tp_like(a, 0)); }

/* k if `power` is a (a ... sqrt a) = a^k, else 0. */
static double half_power_of(tp_expr power, tp_expr a) {
    double k = 0.5;
    while (power->op == TP_OP_MUL && (power->arg[0] == a || power->arg[1] == a)) {
        power = power->arg[power->arg[0] == a];
        k++;
    }
    return power->op == TP_OP_SQRT && power->arg[0] == a ? k : 0;
}

bool tp_derivative_needs(tp_expr node, int i) {
    if (!node->arg[i] || tp_op_is_test(node->op) || node->op == TP_OP_FLOOR) return false;
    if (node->op == TP_OP_PIECE || node->op == TP_OP_PART) return false;
    return i > 0 || (node->op != TP_OP_SELECT && node->op != TP_OP_WHEN);
}

/* slope d, but 0 where the slope is infinite because `singular` is 0, and d is 0 too. Testing d alone would lose the
 * second derivative wherever the first passes through 0. */
static tp_expr guarded(tp_expr singular, tp_expr slope, tp_expr d) {
    if (is_zero(d)) return d;
    return tp_select(tp_and(vanishes(singular), vanishes(d)), tp_like(d, 0), tp_mul(slope, d));
}

/* Whether `a` is a positive constant plus squares, as a safe length's square is. */
static bool is_positive(tp_expr a) {
    while (a->op == TP_OP_FMA && a->arg[0] == a->arg[1]) a = a->arg[2];
    return tp_is_constant(a) && a->value > 0;
}

static tp_expr root_rule(tp_expr root, tp_expr a, tp_expr da) {
    tp_expr slope = tp_scale(0.5, tp_inverse(root));
    return is_positive(a) ? tp_mul(slope, da) : guarded(a, slope, da);
}

/* (a b)' + rest */
static tp_expr product_rule(tp_expr a, tp_expr b, tp_expr da, tp_expr db, tp_expr rest) {
    if (a == b) return tp_fma(tp_scale(2, a), da, rest);
    if (half_power_of(b, a) > 0) return tp_fma(tp_scale(half_power_of(b, a) + 1, b), da, rest);
    if (half_power_of(a, b) > 0) return tp_fma(tp_scale(half_power_of(a, b) + 1, a), db, rest);
    /* The order of a and b comes from their ids, so the two terms must round alike. */
    if (is_zero(da)) return tp_fma(a, db, rest);
    if (is_zero(db)) return tp_fma(da, b, rest);
    return tp_add(tp_add(tp_mul(da, b), tp_mul(a, db)), rest);
}

static tp_expr power_rule(tp_expr node, tp_expr da, tp_expr db) {
    tp_expr a = node->arg[0], b = node->arg[1], zero = tp_like(a, 0), by_base = zero, by_exponent = zero;
    if (!is_zero(da)) {
        tp_expr slope = tp_select(vanishes(b), zero, tp_mul(b, tp_pow(a, tp_offset(b, -1))));
        by_base = tp_is_constant(b) && b->value >= 1 ? tp_mul(slope, da) : guarded(a, slope, da);
    }
    if (!is_zero(db)) {
        tp_expr idle = tp_or(vanishes(node), tp_and(tp_le(a, zero), vanishes(db)));
        by_exponent = tp_select(idle, zero, tp_mul(tp_mul(node, tp_log(a)), db));
    }
    return tp_add(by_base, by_exponent);
}

static tp_expr atan2_rule(tp_expr y, tp_expr x, tp_expr dy, tp_expr dx) {
    tp_expr radius_squared = tp_fma(y, y, tp_square(x));
    return guarded(radius_squared, tp_inverse(radius_squared), tp_fms(y, dx, tp_mul(x, dy)));
}

static tp_expr asin_rule(tp_expr a, tp_expr da) {
    tp_expr cosine = tp_sqrt(tp_fms(a, a, tp_like(a, 1)));
    return guarded(cosine, tp_inverse(cosine), da);
}

static bool all_zero(tp_expr node, const tp_expr d[3]) {
    for (int i = 0; i < 3; i++)
        if (tp_derivative_needs(node, i) && !is_zero(d[i])) return false;
    return true;
}

tp_expr tp_derivative_rule(tp_expr node, const tp_expr d[3]) {
    if (tp_op_is_test(node->op)) return node;
    tp_expr a = node->arg[0], b = node->arg[1], zero = tp_like(node, 0), one = tp_like(node, 1);
    if (all_zero(node, d)) return zero;
    switch (node->op) {
    case TP_OP_ADD: return tp_add(d[0], d[1]);
    case TP_OP_SUB: return tp_sub(d[0], d[1]);
    case TP_OP_MUL: return product_rule(a, b, d[0], d[1], zero);
    case TP_OP_FMA: return product_rule(a, b, d[0], d[1], d[2]);
    case TP_OP_DIV: return tp_mul(tp_fms(node, d[1], d[0]), tp_inverse(b));
    case TP_OP_NEG: return tp_neg(d[0]);
    case TP_OP_ABS: return tp_select(tp_lt(a, zero), tp_neg(d[0]), d[0]);
    case TP_OP_SQRT: return root_rule(node, a, d[0]);
    case TP_OP_MIN: return tp_select(tp_lt(a, b), d[0], d[1]);
    case TP_OP_MAX: return tp_select(tp_gt(a, b), d[0], d[1]);
    case TP_OP_SELECT:
    case TP_OP_WHEN: return tp_apply(node->op, a, d[1], d[2]);
    case TP_OP_EXP: return tp_mul(node, d[0]);
    case TP_OP_EXPM1: return tp_fma(node, d[0], d[0]);
    case TP_OP_LOG: return tp_mul(d[0], tp_inverse(a));
    case TP_OP_LOG1P: return tp_mul(d[0], tp_inverse(tp_add(one, a)));
    case TP_OP_LOG2: return tp_mul(d[0], tp_div(tp_like(a, M_LOG2E), a));
    case TP_OP_LOG10: return tp_mul(d[0], tp_div(tp_like(a, M_LOG10E), a));
    case TP_OP_POW: return power_rule(node, d[0], d[1]);
    case TP_OP_SIN: return tp_mul(tp_cos(a), d[0]);
    case TP_OP_COS: return tp_neg(tp_mul(tp_sin(a), d[0]));
    case TP_OP_TAN: return tp_mul(tp_fma(node, node, one), d[0]);
    case TP_OP_ASIN: return asin_rule(a, d[0]);
    case TP_OP_ACOS: return tp_neg(asin_rule(a, d[0]));
    case TP_OP_ATAN2: return atan2_rule(a, b, d[0], d[1]);
    case TP_OP_ERF: return tp_mul(tp_scale(M_2_SQRTPI, tp_exp(tp_neg(tp_square(a)))), d[0]);
    case TP_OP_TANH: return tp_mul(tp_fms(node, node, one), d[0]);
    default: return tp_like(node, NAN);
    }
}
