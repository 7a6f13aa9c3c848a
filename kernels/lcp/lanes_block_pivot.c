/* Block principal pivoting over lanes, as in lcp/block_pivot.c. Every lane factors the whole matrix; an unknown that
 * is not active, or depends on earlier ones, gets 1 / D = 0, which takes it out. */
#include "kernels/lcp/lanes.h"

enum { LIMIT = 12, PREDICTED_SIZE = 8 };

/* z with (M z + q)_j = 0 for the active j, by L D L'. */
TP_INLINE void solve_active(int n, const tp_lane_problems *p, const tp_test *active, tp_real *z) {
    tp_real l[TP_SMALL][TP_SMALL], d[TP_SMALL]; /* l[j][i] is L_ij */
    TP_UP_TO (j, n) {
        tp_real column[TP_SMALL], right = -p->q[j];
        TP_UNROLL for (int i = j; i < n; i++) column[i] = p->m[i * n + j];
        for (int k = 0; k < j; k++) {
            tp_real scaled = l[k][j] * d[k];
            TP_UNROLL for (int i = j; i < n; i++) column[i] -= l[k][i] * scaled;
            right -= z[k] * scaled;
        }
        tp_test kept = active[j] & tp_less(TP_LCP_DEPENDENT * tp_vabs(p->m[j * n + j]), column[j]);
        tp_real inverse = tp_pick(kept, 1.0 / column[j], tp_splat(0));
        TP_UNROLL for (int i = j + 1; i < n; i++) l[j][i] = column[i] * inverse;
        d[j] = column[j];
        z[j] = right * inverse;
    }
    TP_UNROLL for (int j = n - 2; j >= 0; j--) { TP_UNROLL for (int i = n - 1; i > j; i--) z[j] -= l[j][i] * z[i]; }
}

TP_INLINE void multiply(int n, const tp_lane_problems *p, const tp_real *z, tp_real *w) {
    TP_UP_TO (i, n) w[i] = p->q[i];
    for (int j = 0; j < n; j++) {
        TP_UP_TO (i, n) w[i] += p->m[i * n + j] * z[j];
    }
}

/* The first active set: where q < 0, or what sweeps of Gauss-Seidel make of it. */
TP_INLINE void predict(int n, const tp_lane_problems *p, tp_test *active) {
    tp_real z[TP_SMALL], w[TP_SMALL], zero = tp_splat(0);
    TP_UP_TO (i, n) z[i] = zero, w[i] = p->q[i];
    for (int sweep = 0; sweep < n / PREDICTED_SIZE; sweep++) {
        TP_UP_TO (j, n) {
            tp_real next = tp_vmax(z[j] - p->weight[j] * p->weight[j] * w[j], zero), change = next - z[j];
            z[j] = next;
            TP_UP_TO (i, n) w[i] += p->m[i * n + j] * change;
        }
    }
    TP_UP_TO (j, n) active[j] = tp_less(p->weight[j] * p->weight[j] * w[j], z[j]);
}

TP_INLINE tp_real block_pivot(int n, tp_lane_problems *p, tp_test live) {
    const tp_real zero = tp_splat(0), one = tp_splat(1);
    tp_real size = zero, weighted_size = zero, iterations = zero, fewest = tp_splat(n + 1), patience = zero;
    TP_UP_TO (i, n) {
        size = tp_vmax(size, tp_vabs(p->q[i]));
        weighted_size = tp_vmax(weighted_size, tp_vabs(p->q[i]) * p->weight[i]);
    }
    tp_test active[TP_SMALL], wrong[TP_SMALL];
    predict(n, p, active);
    for (int k = 0; k < LIMIT && tp_test_bits(live); k++) {
        tp_real z[TP_SMALL], w[TP_SMALL], count = zero;
        solve_active(n, p, active, z);
        multiply(n, p, z, w);
        TP_UP_TO (j, n) {
            tp_test penetrates =
                tp_less(w[j], -TP_LCP_SLACK * size) | tp_less(w[j] * p->weight[j], -TP_LCP_SLACK * weighted_size);
            wrong[j] = tp_less(z[j], zero) | (penetrates & ~active[j]);
            count = tp_pick(wrong[j], count + one, count);
            p->z[j] = tp_pick(live, z[j], p->z[j]);
        }
        iterations = tp_pick(live, iterations + one, iterations);
        live &= tp_less(zero, count);
        patience = tp_pick(tp_less(count, fewest), tp_splat(TP_LCP_BLOCK_PATIENCE), patience - one);
        fewest = tp_vmin(count, fewest);
        tp_test single = tp_less(patience, zero), spent = TP_NO_LANE;
        TP_UNROLL for (int j = n - 1; j >= 0; j--) {
            active[j] ^= wrong[j] & ~spent;
            spent |= wrong[j] & single;
        }
    }
    return iterations;
}

tp_real TP_ISA(tp_lanes_block_pivot)(tp_lane_problems *p, tp_test live) {
    return TP_FOR_SIZE(p->n, block_pivot, p, live);
}
