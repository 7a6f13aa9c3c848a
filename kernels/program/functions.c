#include "kernels/lanes/math.h"
#include "kernels/program/program.h"
#include "plan/lookup.h"

/* The compiler makes a full pack's plain loop up to a third quicker. */
#define IN_LIVE_REGISTERS(action)                                                                                      \
    if (lanes == TP_ALL_LANES)                                                                                         \
        TP_EACH_REGISTER (r) (action);                                                                                 \
    else                                                                                                               \
        TP_EACH_LIVE_REGISTER (r, lanes) (action)

#define DEFINE(name, expression)                                                                                       \
    TP_INLINE tp_real name##_of_register(tp_real a, tp_real b) {                                                       \
        (void)b;                                                                                                       \
        return expression;                                                                                             \
    }                                                                                                                  \
    static void name##_of_packs(tp_pack *result, const tp_pack *a, const tp_pack *b, tp_lane_set lanes) {              \
        IN_LIVE_REGISTERS(TP_REAL(*result, r) = name##_of_register(TP_REAL(*a, r), TP_REAL(*b, r)));                   \
    }                                                                                                                  \
    static double name##_of_numbers(double a, double b) { return name##_of_register(tp_splat(a), tp_splat(b))[0]; }

DEFINE(exp, tp_vexp(a))
DEFINE(expm1, tp_vexpm1(a))
DEFINE(log, tp_vlog(a))
DEFINE(log1p, tp_vlog1p(a))
DEFINE(log2, tp_vlog2(a))
DEFINE(log10, tp_vlog10(a))
DEFINE(pow, tp_vpow(a, b))
DEFINE(rough_pow, tp_vrough_pow(a, b))
DEFINE(sin, tp_vsin(a))
DEFINE(cos, tp_vcos(a))
DEFINE(tan, tp_vtan(a))
DEFINE(asin, tp_vasin(a))
DEFINE(acos, tp_vacos(a))
DEFINE(atan2, tp_vatan2(a, b))
DEFINE(erf, tp_verf(a))
DEFINE(tanh, tp_vtanh(a))

/* A graph that has failed gives NaN for an address. */
static double piece_of_numbers(double a, double b) { return b > 0 ? tp_piece_at(tp_as_address(b), a) : b; }
static double part_of_numbers(double a, double b) { return b > 0 ? tp_part_at(tp_as_address(b), a) : b; }

static void piece_of_packs(tp_pack *result, const tp_pack *a, const tp_pack *b, tp_lane_set lanes) {
    const tp_lookup *table = tp_as_address(b->lane[__builtin_ctz(lanes)]);
    TP_EACH_LANE (i, lanes) {
        int piece = tp_piece_at(table, a->lane[i]);
        result->lane[i] = piece;
        /* Each lane reads a long table at its own place, which is more streams than the processor follows. */
        if (piece + 3 < table->count) __builtin_prefetch(&table->lists->pieces[piece + 3]);
    }
}

static void part_of_packs(tp_pack *result, const tp_pack *a, const tp_pack *b, tp_lane_set lanes) {
    const tp_piece_list *list = tp_as_address(b->lane[__builtin_ctz(lanes)]);
    const double *first = &list->pieces->part[list->part];
    const tp_real last = tp_splat(list->last);
    TP_EACH_LIVE_REGISTER (r, lanes) {
        tp_real piece = tp_vmin(tp_vmax(TP_REAL(*a, r), tp_splat(0)), last);
        TP_REAL(*result, r) = tp_vgather(first, piece * ((double)sizeof(tp_table_piece) / sizeof(double)));
    }
}

static void sincos_of_packs(tp_pack *sine, const tp_pack *a, tp_pack *cosine, tp_lane_set lanes) {
    IN_LIVE_REGISTERS(tp_vsincos(TP_REAL(*a, r), &TP_REAL(*sine, r), &TP_REAL(*cosine, r)));
}

static void call(tp_pack *result, const tp_pack *a, const tp_pack *b, const tp_pack *c, tp_scalar_function function,
                 tp_lane_set lanes) {
    TP_EACH_LANE (i, lanes) result->lane[i] = function(a->lane[i], b->lane[i], c->lane[i]);
}

#define TABLE(of)                                                                                                      \
    {                                                                                                                  \
        [TP_OP_EXP] = exp_##of, [TP_OP_EXPM1] = expm1_##of, [TP_OP_LOG] = log_##of, [TP_OP_LOG1P] = log1p_##of,        \
        [TP_OP_POW] = pow_##of, [TP_OP_SIN] = sin_##of, [TP_OP_COS] = cos_##of, [TP_OP_TAN] = tan_##of,                \
        [TP_OP_ASIN] = asin_##of, [TP_OP_ACOS] = acos_##of, [TP_OP_ATAN2] = atan2_##of, [TP_OP_TANH] = tanh_##of,      \
        [TP_OP_ROUGH_POW] = rough_pow_##of, [TP_OP_LOG2] = log2_##of, [TP_OP_LOG10] = log10_##of,                      \
        [TP_OP_ERF] = erf_##of, [TP_OP_PIECE] = piece_##of, [TP_OP_PART] = part_##of                                   \
    }

const tp_function_kernels TP_ISA(tp_functions) = {TABLE(of_packs), TABLE(of_numbers), sincos_of_packs, call};
