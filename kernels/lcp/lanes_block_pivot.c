/* Block principal pivoting over lanes. Every lane factors the whole matrix; an unknown that is not active gets 1 / D =
 * 0. All that penetrate enter at once, but a step ends where the first z reaches 0. So z'M z / 2 + q'z never rises,
 * which rules out cycling if M is semidefinite. An unknown that depends on earlier ones gets a tiny D: if its equation
 * conflicts with theirs, the step runs along the null space until one of them leaves. */
#include "kernels/lcp/lanes.h"

#define RELAXATION 1.3

enum { HELD = 9 }; /* rows that one pass keeps in registers */

/* The change of z that makes w = 0 on the active set, by L D L'. w rides along as row n. */
TP_INLINE void find_change(int n, const tp_real *m, const tp_test *active, const tp_real *w, tp_real *change) {
    tp_real factor[TP_SMALL][TP_SMALL + 1], (*l)[TP_SMALL + 1] = factor; /* l[j][i] is -L_ij, and l[j][j] is -D_j */
    TP_UP_TO (j, n) {
        tp_real inverse = tp_splat(0);
        TP_UP_TO (pass, 1 + TP_SMALL / HELD) {
            int top = j + pass * HELD;
            if (top > n) continue;
            int rows = n + 1 - top < HELD ? n + 1 - top : HELD;
            tp_real sum[HELD];
            if (n > 8) TP_READ_AFRESH(l);
            TP_UP_TO (r, rows) sum[r] = top + r < n ? m[j * n + top + r] : w[j];
            TP_UP_TO (k, j) {
                tp_real across = l[k][j] * l[k][k];
                TP_UP_TO (r, rows) sum[r] = tp_vfma(l[k][top + r], across, sum[r]);
            }
            if (top == j) {
                tp_real pivot = tp_vmax(sum[0], TP_LCP_DEPENDENT * m[j * n + j]);
                inverse = tp_pick(active[j], -1.0 / pivot, inverse);
                l[j][j] = -pivot;
            }
            TP_UNROLL for (int r = top == j; r < rows; r++) l[j][top + r] = sum[r] * inverse;
        }
    }
    if (n > 8) TP_READ_AFRESH(l);
    TP_UNROLL for (int j = n - 1; j >= 0; j--) {
        change[j] = l[j][n];
        TP_UNROLL for (int i = n - 1; i > j; i--) change[j] = tp_vfma(l[j][i], change[i], change[j]);
    }
}

/* w = M z + q, eight rows at a time. */
TP_INLINE void multiply(int n, const tp_lane_problems *p, const tp_real *m, const tp_real *z, tp_real *w) {
    TP_UNROLL for (int top = 0; top < n; top += 8) {
        int rows = n - top < 8 ? n - top : 8;
        tp_real sum[8];
        TP_UP_TO (r, rows) sum[r] = p->q[top + r];
        _Pragma("GCC unroll 2") for (int j = 0; j < n; j++) {
            TP_UP_TO (r, rows) sum[r] = tp_vfma(m[(top + r) * n + j], z[j], sum[r]);
        }
        TP_UP_TO (r, rows) w[top + r] = sum[r];
    }
}

/* Sweeps of over-relaxed Gauss-Seidel give the first z and w. They cost far less than the factorisations that they
 * save. */
TP_INLINE void predict(int n, tp_lane_problems *p, tp_real *z, tp_real *w) {
    const tp_real *m = p->m;
    tp_real step[TP_SMALL];
    TP_UP_TO (i, n) z[i] = tp_splat(0), w[i] = p->q[i], step[i] = -RELAXATION * p->weight[i] * p->weight[i];
    for (int sweep = 0; sweep <= 3 * n / 8; sweep++) {
        TP_READ_AFRESH(m);
        TP_UP_TO (j, n) {
            tp_real change = tp_vmax(step[j] * w[j], -z[j]);
            z[j] += change;
            if (j % 4 == 0) tp_fetch_lines(&p->upcoming, n * TP_WIDTH / 8);
            TP_UP_TO (i, n) w[i] = tp_vfma(m[j * n + i], change, w[i]);
        }
    }
}

/* Moves z by the largest share of `change`, up to all, that keeps it >= 0. Those that stop it leave the active set.
 * Tells which lanes were stopped. */
TP_INLINE tp_test advance(int n, const tp_real *change, tp_test *active, tp_real *z) {
    const tp_real zero = tp_splat(0), one = tp_splat(1);
    tp_test stopped = TP_NO_LANE, pulls[TP_SMALL];
    TP_UP_TO (j, n) stopped |= pulls[j] = tp_less(z[j] + change[j], zero);
    if (!tp_test_bits(stopped)) {
        TP_UP_TO (j, n) z[j] += change[j];
        return stopped;
    }
    tp_real reach[TP_SMALL], share = one;
    TP_UP_TO (j, n) share = tp_vmin(reach[j] = tp_pick(pulls[j], z[j] / -change[j], one), share);
    TP_UP_TO (j, n) {
        tp_test leaves = pulls[j] & tp_at_most(reach[j], share);
        z[j] = tp_pick(leaves, zero, z[j] + share * change[j]);
        active[j] &= ~leaves;
    }
    return stopped;
}

TP_INLINE tp_real block_pivot(int n, tp_lane_problems *p, tp_test live) {
    const tp_real zero = tp_splat(0), *m = p->m;
    tp_real size = zero, weighted_size = zero, iterations = zero, z[TP_SMALL], w[TP_SMALL];
    TP_UP_TO (i, n) {
        size = tp_vmax(size, tp_vabs(p->q[i]));
        weighted_size = tp_vmax(weighted_size, tp_vabs(p->q[i]) * p->weight[i]);
    }
    tp_test active[TP_SMALL];
    predict(n, p, z, w);
    TP_UP_TO (j, n) active[j] = tp_less(zero, z[j]) | tp_less(w[j], zero);
    for (int k = 0; k < 2 * n && tp_test_bits(live); k++) {
        tp_real change[TP_SMALL];
        TP_READ_AFRESH(m);
        find_change(n, m, active, w, change);
        tp_test stopped = advance(n, change, active, z), unfinished = stopped;
        TP_READ_AFRESH(m);
        multiply(n, p, m, z, w);
        TP_UP_TO (i, n) {
            tp_test penetrates =
                tp_less(w[i], -TP_LCP_SLACK * size) | tp_less(w[i] * p->weight[i], -TP_LCP_SLACK * weighted_size);
            tp_test enters = penetrates & ~(active[i] | stopped);
            active[i] |= enters;
            unfinished |= enters;
            p->z[i] = tp_pick(live, z[i], p->z[i]);
        }
        iterations = tp_pick(live, iterations + 1.0, iterations);
        live &= unfinished;
    }
    return iterations;
}

tp_real TP_ISA(tp_lanes_block_pivot)(tp_lane_problems *p, tp_test live) {
    return TP_FOR_SIZE(p->n, block_pivot, p, live);
}
