#include "kernels/integrate/integrate.h"

#include "kernels/lanes/lanes.h"

static tp_lane_set lanes_where(const tp_pack *masks) { return tp_lanes_where(masks); }

static void fill(tp_pack *pack, double value) {
    TP_EACH_REGISTER (r) TP_REAL(*pack, r) = tp_splat(value);
}

static void copy(tp_pack *restrict to, const tp_pack *restrict from, const tp_pack *restrict mask) {
    if (mask)
        for (int lane = 0; lane < TP_LANES; lane++) to->bits[lane] = from->bits[lane] & mask->bits[lane];
    else
        *to = *from;
}

static inline tp_lane_set lanes_not_zero(const tp_pack *pack) {
    tp_lane_set set = 0;
    TP_EACH_REGISTER (r) set |= (tp_lane_set)tp_mask_bits(TP_REAL(*pack, r) != 0) << (r * TP_WIDTH);
    return set;
}

typedef struct registers {
    int first, count;
} registers;
#define EACH_OF(r, span) for (int(r) = (span).first; (r) < (span).first + (span).count; (r)++)

TP_INLINE bool has_any(const tp_pack *pack, tp_lane_set lanes, registers span) {
    tp_lane_set set = 0;
    EACH_OF (r, span) set |= (tp_lane_set)tp_mask_bits(TP_REAL(*pack, r) != 0) << (r * TP_WIDTH);
    return set & lanes;
}

/* to[i] -= column[i] times. Where `times` is 0 the bits stay, as they do when the call is skipped. */
TP_INLINE void eliminate(tp_pack *restrict to, const tp_pack *restrict column, int count, const tp_pack *times,
                         registers span) {
    if (!count) return;
    tp_real factor[TP_REGISTERS];
    EACH_OF (r, span) factor[r] = TP_REAL(*times, r);
    for (int i = 0; i < count; i++)
        EACH_OF (r, span) {
            tp_real old = TP_REAL(to[i], r), k = factor[r];
            TP_REAL(to[i], r) = tp_vselect(k != 0, tp_vfma(-k, TP_REAL(column[i], r), old), old);
        }
}

/* The diagonal gets the pivots' inverses. */
TP_INLINE void factor_in(tp_pack *matrix, int n, int n_columns, const tp_pack *diagonal, tp_lane_set lanes,
                         registers span) {
    for (int j = 0; j < n_columns; j++) {
        tp_pack *column = matrix + j * n;
        for (int i = 0; i < n; i++)
            EACH_OF (r, span) TP_REAL(column[i], r) = -TP_REAL(column[i], r);
        EACH_OF (r, span) TP_REAL(column[j], r) += TP_REAL(*diagonal, r);
        for (int k = 0; k < j; k++)
            if (has_any(&column[k], lanes, span))
                eliminate(column + k + 1, matrix + k * n + k + 1, n - k - 1, &column[k], span);
        EACH_OF (r, span) TP_REAL(column[j], r) = 1 / TP_REAL(column[j], r);
        for (int i = j + 1; i < n; i++)
            EACH_OF (r, span) TP_REAL(column[i], r) *= TP_REAL(column[j], r);
    }
}

TP_INLINE void solve_in(const tp_pack *factors, int n, int n_columns, const tp_pack *diagonal, tp_pack *side,
                        registers span) {
    for (int k = 0; k < n_columns; k++) eliminate(side + k + 1, factors + k * n + k + 1, n - k - 1, &side[k], span);
    for (int k = n_columns; k < n; k++)
        EACH_OF (r, span) TP_REAL(side[k], r) *= 1 / TP_REAL(*diagonal, r);
    for (int k = n_columns - 1; k >= 0; k--) {
        EACH_OF (r, span) TP_REAL(side[k], r) *= TP_REAL(factors[k * n + k], r);
        eliminate(side, factors + k * n, k, &side[k], span);
    }
}

/* Whether it is quicker to take those with some of the lanes one by one. */
static bool are_few_registers(tp_lane_set lanes) {
    return 2 * __builtin_popcount(tp_live_registers(lanes)) <= TP_REGISTERS;
}

static void factor(tp_pack *matrix, int n, int n_columns, const tp_pack *diagonal, tp_lane_set lanes) {
    if (!are_few_registers(lanes))
        factor_in(matrix, n, n_columns, diagonal, lanes, (registers){0, TP_REGISTERS});
    else
        TP_EACH_LIVE_REGISTER (r, lanes) factor_in(matrix, n, n_columns, diagonal, lanes, (registers){(int)r, 1});
}

static void solve(const tp_pack *factors, int n, int n_columns, const tp_pack *diagonal, tp_pack *side,
                  tp_lane_set lanes) {
    if (!are_few_registers(lanes))
        solve_in(factors, n, n_columns, diagonal, side, (registers){0, TP_REGISTERS});
    else
        TP_EACH_LIVE_REGISTER (r, lanes) solve_in(factors, n, n_columns, diagonal, side, (registers){(int)r, 1});
}

const tp_integrate_kernels TP_ISA(tp_integrate) = {lanes_where, lanes_not_zero, fill, copy, factor, solve};
