/* The builders that take their arguments to be finite, and the sign of zero not to matter. */
#include "expr/graph.h"

#include <math.h>

static bool is_zero(tp_expr a) { return tp_is_value(a, 0); }
static bool both_constant(tp_expr a, tp_expr b) { return tp_is_constant(a) && tp_is_constant(b); }
static bool negates(tp_expr a, tp_expr b) { return a->op == TP_OP_NEG && a->arg[0] == b; }

tp_expr tp_neg(tp_expr a) { return is_zero(a) ? tp_like(a, 0) : tp_apply(TP_OP_NEG, a, NULL, NULL); }

tp_expr tp_add(tp_expr a, tp_expr b) {
    if (is_zero(a)) return b;
    if (is_zero(b)) return a;
    if (negates(a, b) || negates(b, a)) return tp_like(a, 0);
    if (a->op == TP_OP_NEG && b->op == TP_OP_NEG) return tp_neg(tp_apply(TP_OP_ADD, a->arg[0], b->arg[0], NULL));
    return tp_apply(TP_OP_ADD, a, b, NULL);
}

tp_expr tp_sub(tp_expr a, tp_expr b) {
    if (is_zero(b)) return a;
    if (a == b && !tp_is_constant(a)) return tp_like(a, 0);
    if (is_zero(a) || a->op == TP_OP_NEG) return tp_add(a, tp_neg(b));
    return tp_apply(TP_OP_SUB, a, b, NULL);
}

static bool is_power_of_two(double x) {
    int exponent;
    return fabs(frexp(x, &exponent)) == 0.5;
}

/* k (c x) is (k c) x to the bit if k or c is a power of two. */
static tp_expr scaled(tp_expr k, tp_expr a) {
    if (a->op == TP_OP_NEG) {
        k = tp_neg(k);
        a = a->arg[0];
    }
    for (int i = 0; a->op == TP_OP_MUL && i < 2; i++) {
        tp_expr c = a->arg[i];
        if (tp_is_constant(c) && (is_power_of_two(k->value) || is_power_of_two(c->value)) &&
            isnormal(k->value * c->value))
            return tp_apply(TP_OP_MUL, tp_like(k, k->value * c->value), a->arg[1 - i], NULL);
    }
    return tp_apply(TP_OP_MUL, k, a, NULL);
}

tp_expr tp_mul(tp_expr a, tp_expr b) {
    if (is_zero(a) || is_zero(b)) return tp_like(a, 0);
    if (tp_is_constant(a)) return scaled(a, b);
    if (tp_is_constant(b)) return scaled(b, a);
    if (a == b && a->op == TP_OP_ABS) a = b = a->arg[0];
    return tp_apply(TP_OP_MUL, a, b, NULL);
}

tp_expr tp_div(tp_expr a, tp_expr b) {
    if (is_zero(a) && !both_constant(a, b)) return tp_like(a, 0);
    if (a->variation == TP_PER_STEP && b->variation < TP_PER_STEP)
        return tp_mul(a, tp_apply(TP_OP_DIV, tp_like(b, 1), b, NULL));
    return tp_apply(TP_OP_DIV, a, b, NULL);
}

tp_expr tp_fma(tp_expr a, tp_expr b, tp_expr c) {
    if (is_zero(a) || is_zero(b)) return c;
    bool unit = (tp_is_constant(a) && fabs(a->value) == 1) || (tp_is_constant(b) && fabs(b->value) == 1);
    bool hoisted = a->variation < c->variation && b->variation < c->variation;
    if (is_zero(c) || unit || hoisted) return tp_add(tp_mul(a, b), c);
    return tp_apply(TP_OP_FMA, a, b, c);
}

tp_expr tp_fms(tp_expr a, tp_expr b, tp_expr c) {
    bool sign_on_b = a->op != TP_OP_NEG && (b->op == TP_OP_NEG || tp_is_constant(b));
    return sign_on_b ? tp_fma(a, tp_neg(b), c) : tp_fma(tp_neg(a), b, c);
}

tp_expr tp_polynomial(tp_expr x, const double *c, int count) {
    tp_expr sum = tp_like(x, 0);
    for (int i = count - 1; i >= 0; i--) sum = tp_fma(sum, x, tp_like(x, c[i]));
    return sum;
}

tp_expr tp_apply_finite(tp_op op, tp_expr a, tp_expr b, tp_expr c) {
    switch (op) {
    case TP_OP_ADD: return tp_add(a, b);
    case TP_OP_SUB: return tp_sub(a, b);
    case TP_OP_MUL: return tp_mul(a, b);
    case TP_OP_DIV: return tp_div(a, b);
    case TP_OP_FMA: return tp_fma(a, b, c);
    case TP_OP_NEG: return tp_neg(a);
    case TP_OP_POW: return tp_pow(a, b);
    default: return tp_apply(op, a, b, c);
    }
}
