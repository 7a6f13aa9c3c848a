/* Block principal pivoting over lanes. Every lane factors the whole matrix; an unknown that is not active gets 1 / D =
 * 0. All that penetrate enter at once, but a step ends where the first z reaches 0. So z'M z / 2 + q'z never rises,
 * which rules out cycling if M is semidefinite. An unknown that depends on earlier ones gets a tiny D: if its equation
 * conflicts with theirs, the step runs along the null space until one of them leaves. */
#include "kernels/lcp/lanes.h"

enum { HELD = 12 }; /* rows that one pass keeps in registers */

/* The sweeps before the first factorisation, and their relaxation: the fastest on the benchmark's symmetric families.
 */
TP_INLINE int sweeps(int n) { return 1 + 3 * n / 8; }
TP_INLINE double relaxation(int n) { return n > 8 ? 1.3 : 1.15; }

/* Column j of L D L' on the active set: it holds -1 / D_j, and L_ij D_j below that. w rides along as row n. */
TP_INLINE void factor_column(int n, int j, const tp_lane_problems *p, tp_real *u) {
    const tp_real *m = p->m;
    const int s = n + 1;
    TP_UP_TO (pass, 1 + TP_SMALL / HELD) {
        int top = j + pass * HELD, rows = n + 1 - top < HELD ? n + 1 - top : HELD;
        if (top > n) continue;
        tp_real sum[HELD];
        TP_READ_AFRESH(u);
        TP_UP_TO (r, rows) sum[r] = top + r < n ? m[j * n + top + r] : p->w[j];
        TP_UP_TO (k, j) {
            tp_real across = u[k * s + j] * u[k * s + k];
            TP_UP_TO (r, rows) sum[r] = tp_vfma(u[k * s + top + r], across, sum[r]);
        }
        if (top == j)
            sum[0] = tp_pick(p->active[j], -1.0 / tp_vmax(sum[0], TP_LCP_DEPENDENT * m[j * n + j]), tp_splat(0));
        TP_UP_TO (r, rows) u[j * s + top + r] = sum[r];
    }
}

/* The change of z that makes w = 0 on the active set. */
TP_INLINE void substitute(int n, const tp_real *u, tp_real *change) {
    const int s = n + 1;
    TP_UNROLL for (int j = n - 1; j >= 0; j--) {
        tp_real sum = u[j * s + n];
        TP_UNROLL for (int i = n - 1; i > j; i--) sum = tp_vfma(u[j * s + i], change[i], sum);
        change[j] = sum * u[j * s + j];
    }
}

/* A sweep of over-relaxed Gauss-Seidel. A few cost far less than the factorisations that they save. z is held
 * negated meanwhile, which shortens the chain. */
TP_INLINE void sweep(int n, tp_lane_problems *p, const tp_real *step, uintptr_t *ahead) {
    const tp_real *m = p->m;
    tp_real w[TP_SMALL];
    TP_UP_TO (i, n) w[i] = p->w[i];
    TP_UP_TO (j, n) {
        tp_real change = tp_vmax(step[j] * w[j], p->z[j]);
        p->z[j] -= change;
        if (j % 4 == 0) tp_fetch_ahead(ahead, 2);
        TP_UP_TO (i, n) w[i] = tp_vfma(m[j * n + i], change, w[i]);
    }
    TP_UP_TO (i, n) p->w[i] = w[i];
}

/* Moves z by the largest share of `change`, up to all, that keeps it >= 0. Those that stop it leave the active set.
 * Tells which lanes were stopped. */
TP_INLINE tp_test advance(int n, tp_lane_problems *p, const tp_real *change) {
    const tp_real zero = tp_splat(0), one = tp_splat(1);
    tp_real least = zero, reach[TP_SMALL], share = one;
    TP_UP_TO (j, n) least = tp_vmin(p->z[j] + change[j], least);
    if (!tp_test_bits(tp_less(least, zero))) {
        TP_UP_TO (j, n) p->z[j] = tp_vmax(p->z[j] + change[j], zero);
        return TP_NO_LANE;
    }
    TP_UP_TO (j, n) {
        reach[j] = tp_pick(tp_less(p->z[j] + change[j], zero), p->z[j] / -change[j], one + one);
        share = tp_vmin(reach[j], share);
    }
    TP_UP_TO (j, n) {
        tp_test leaves = tp_at_most(reach[j], share);
        p->z[j] = tp_pick(leaves, zero, tp_vmax(tp_vfma(share, change[j], p->z[j]), zero));
        p->active[j] &= ~leaves;
    }
    return tp_less(least, zero);
}

/* Unless the step was stopped, those that penetrate enter. A lane that is done has none active, and so keeps its z. */
TP_INLINE bool revise(int n, tp_lane_problems *p, tp_test stopped) {
    const tp_real slack = -TP_LCP_SLACK * p->size, square = -TP_LCP_SLACK * TP_LCP_SLACK * p->weighted_square;
    tp_test enters[TP_SMALL], live = stopped;
    p->iterations = tp_pick(p->for_blocks, p->iterations + 1.0, p->iterations);
    TP_UP_TO (i, n) {
        enters[i] =
            (tp_less(p->w[i], slack) | tp_less(p->w[i] * p->inverse[i] * tp_vabs(p->w[i]), square)) & ~p->active[i];
        live |= enters[i];
    }
    p->for_blocks = live &= p->for_blocks;
    TP_UP_TO (i, n) p->active[i] = (p->active[i] | (enters[i] & ~stopped)) & live;
    return tp_test_bits(live);
}

TP_INLINE void block_pivot(int n, tp_lanes *lanes) {
    const tp_real zero = tp_splat(0);
    tp_lane_problems *live[TP_DEEPEST];
    uintptr_t ahead = lanes->ahead;
    tp_real steps[TP_DEEPEST][TP_SMALL];
    int count = 0;
    for (int h = 0; h < lanes->depth; h++) {
        tp_lane_problems *p = live[count] = &lanes->registers[h];
        TP_UP_TO (j, n) steps[count][j] = -relaxation(n) * p->inverse[j];
        if (tp_test_bits(p->for_blocks)) count++;
    }
    for (int k = 0; k < sweeps(n); k++)
        for (int h = 0; h < count; h++) sweep(n, live[h], steps[h], &ahead);
    for (int h = 0; h < count; h++) {
        tp_lane_problems *p = live[h];
        TP_UP_TO (j, n) {
            p->active[j] = tp_less(tp_vmin(p->z[j], p->w[j]), zero) & p->for_blocks;
            p->z[j] = -p->z[j];
        }
    }
    for (int k = 0; k < 2 * n && count; k++) {
        tp_real change[TP_DEEPEST][TP_SMALL], factors[TP_SMALL * (TP_SMALL + 1)];
        tp_test stopped[TP_DEEPEST];
        int left = 0;
        TP_UNROLL for (int j = 0; j < n; j += 2) {
            for (int h = 0; h < (n > 8 ? 1 : count); h++) {
                factor_column(n, j, live[h], factors + h * n * (n + 1));
                if (k == 0) tp_fetch_ahead(&ahead, n / 2);
                factor_column(n, j + 1, live[h], factors + h * n * (n + 1));
            }
        }
        for (int h = 0; h < count; h++) substitute(n, factors + h * n * (n + 1), change[h]);
        for (int h = 0; h < count; h++) stopped[h] = advance(n, live[h], change[h]);
        for (int h = 0; h < count; h++) {
            tp_lane_problems *p = live[left] = live[h];
            tp_lanes_multiply(n, p);
            left += revise(n, p, stopped[h]);
        }
        count = left;
    }
    lanes->ahead = ahead;
}

void TP_ISA(tp_lanes_block_pivot)(tp_lanes *lanes) { TP_FOR_SIZE(lanes->n, block_pivot, lanes); }
