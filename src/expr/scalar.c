#include "expr/scalar.h"

#include "expr/packs.h"
#include "kernels/program/program.h"

#include <math.h>

static bool holds(double mask) { return mask != 0; }

/* Any kernel gives the same bits; this one has its FMA inline. */
static const tp_function_kernels *functions(void) {
    return TP_KERNELS(tp_functions, tp_isa_available(TP_ISA_AVX2) ? TP_ISA_AVX2 : TP_ISA_GENERIC);
}

double tp_scalar_apply(tp_op op, double a, double b, double c) {
    switch (op) {
    case TP_OP_ADD: return a + b;
    case TP_OP_SUB: return a - b;
    case TP_OP_MUL: return a * b;
    case TP_OP_DIV: return a / b;
    case TP_OP_FMA: return fma(a, b, c);
    case TP_OP_NEG: return -a;
    case TP_OP_ABS: return fabs(a);
    case TP_OP_SQRT: return sqrt(a);
    case TP_OP_FLOOR: return floor(a);
    case TP_OP_MIN: return a < b ? a : b;
    case TP_OP_MAX: return a > b ? a : b;
    case TP_OP_LT: return tp_scalar_mask(a < b);
    case TP_OP_LE: return tp_scalar_mask(a <= b);
    case TP_OP_EQ: return tp_scalar_mask(a == b);
    case TP_OP_NE: return tp_scalar_mask(a < b || a > b);
    case TP_OP_AND: return tp_scalar_mask(holds(a) && holds(b));
    case TP_OP_OR: return tp_scalar_mask(holds(a) || holds(b));
    case TP_OP_NOT: return tp_scalar_mask(!holds(a));
    case TP_OP_SELECT:
    case TP_OP_WHEN: return holds(a) ? b : c;
    case TP_OP_CONSTANT:
    case TP_OP_INPUT:
    case TP_OP_CALL: return NAN;
    default: break;
    }
    return functions()->of_numbers[op](a, b);
}

void tp_apply_to_packs(tp_op op, tp_pack *result, const tp_pack *a, const tp_pack *b, const tp_pack *c) {
#define IN_EACH_LANE(value)                                                                                            \
    for (int k = 0; k < TP_LANES; k++) result->lane[k] = (value);                                                      \
    return
    switch (op) {
    case TP_OP_ADD: IN_EACH_LANE(a->lane[k] + b->lane[k]);
    case TP_OP_SUB: IN_EACH_LANE(a->lane[k] - b->lane[k]);
    case TP_OP_MUL: IN_EACH_LANE(a->lane[k] * b->lane[k]);
    case TP_OP_FMA: IN_EACH_LANE(fma(a->lane[k], b->lane[k], c->lane[k]));
    case TP_OP_NEG: IN_EACH_LANE(-a->lane[k]);
    default: break;
    }
    if (!tp_is_function(op) || !functions()->of_packs[op]) {
        IN_EACH_LANE(tp_scalar_apply(op, a->lane[k], b->lane[k], c->lane[k]));
    }
    functions()->of_packs[op](result, a, b, TP_ALL_LANES);
#undef IN_EACH_LANE
}
