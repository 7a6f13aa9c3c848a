#include "expr/scalar.h"

#include "kernels/program/program.h"

#include <math.h>

static bool holds(double mask) { return mask != 0; }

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
    /* Any kernel gives the same bits; this one has its FMA inline. */
    tp_isa isa = tp_isa_available(TP_ISA_AVX2) ? TP_ISA_AVX2 : TP_ISA_GENERIC;
    return TP_KERNELS(tp_functions, isa)->of_numbers[op](a, b);
}
