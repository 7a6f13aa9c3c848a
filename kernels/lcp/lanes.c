/* A group of small problems: into the lanes, through the methods, checked, and out again. */
#include "kernels/lcp/lanes.h"

_Static_assert(TP_LCP_GROUP % TP_WIDTH == 0, "a group is a whole number of registers");

/* to[k] = number k of each lane's array, for k < length; zeros up to a whole register. Spare lanes repeat the last. */
TP_INLINE void gather(const double *from, size_t step, int count, int length, tp_real *to) {
    const double *lanes[TP_WIDTH];
    TP_UP_TO (r, TP_WIDTH) lanes[r] = from + (size_t)(r < count ? r : count - 1) * step;
    for (int k = 0; k < length; k += TP_WIDTH) {
        tp_real tile[TP_WIDTH];
        TP_UP_TO (r, TP_WIDTH) tile[r] = tp_load_first(lanes[r] + k, length - k);
        tp_transpose(tile);
        TP_UP_TO (r, TP_WIDTH) to[k + r] = tile[r];
    }
}

TP_INLINE void scatter(int n, const tp_real *from, int count, int length, double *to) {
    TP_UNROLL for (int k = 0; k < n; k += TP_WIDTH) {
        tp_real tile[TP_WIDTH];
        TP_UP_TO (r, TP_WIDTH) tile[r] = k + r < n ? from[k + r] : tp_splat(0);
        tp_transpose(tile);
        TP_UP_TO (r, TP_WIDTH) {
            if (r < count && k < length) tp_store_first(to + r * length + k, tile[r], length - k);
        }
    }
}

static void load(tp_lane_problems *p, const tp_lcp_group *group, int first, int count) {
    int given = group->n, n = p->n = (given + 3) & -4;
    gather(group->m + first * group->m_step, group->m_step, count, given * given, p->m);
    gather(group->q + first * group->q_step, group->q_step, count, given, p->q);
    const double *next = group->m + (first + (count < TP_WIDTH ? count : TP_WIDTH)) * group->m_step;
    size_t left = (size_t)(group->m_end - next), wanted = TP_WIDTH * group->m_step;
    p->upcoming = (tp_upcoming){(const char *)next, (const char *)(next + (left < wanted ? left : wanted))};
    if (given == n) return;
    for (int i = n - 1; i >= 0; i--) {
        for (int j = n - 1; j >= 0; j--) p->m[i * n + j] = i < given && j < given ? p->m[i * given + j] : tp_splat(0);
        if (i >= given) p->q[i] = tp_splat(0);
    }
}

/* Sets the weights and c_j, and tells which lanes are symmetric. */
TP_INLINE tp_test prepare(int n, tp_lane_problems *p, tp_real *largest) {
    tp_test symmetric = tp_equal(tp_splat(0), tp_splat(0));
    TP_UP_TO (j, n) {
        p->weight[j] = tp_diagonal_weight(p->m[j * n + j]);
        p->z[j] = largest[j] = tp_splat(0);
    }
    for (int i = 0; i < n; i++) {
        TP_UP_TO (j, n) largest[j] = tp_vmax(largest[j], tp_vabs(p->m[i * n + j]));
    }
    TP_UP_TO (j, n) {
        tp_real gap = tp_splat(0);
        TP_UNROLL for (int i = j + 1; i < n; i++) gap = tp_vmax(gap, tp_vabs(p->m[i * n + j] - p->m[j * n + i]));
        symmetric &= tp_at_most(gap, TP_LCP_ASYMMETRY * largest[j]);
        largest[j] = tp_pick(tp_less(tp_splat(0), largest[j]), largest[j], tp_splat(1));
    }
    return symmetric;
}

/* Raises z to 0, and sets w. Every entry of M and q reaches w, so none that is not finite can pass. */
TP_INLINE tp_real check(int n, tp_lane_problems *p, const tp_real *largest, tp_real *w) {
    tp_real z[TP_SMALL];
    tp_residual_parts parts = {0};
    TP_UP_TO (j, n) z[j] = p->z[j] = tp_pick(tp_at_most(p->z[j], tp_splat(0)), tp_splat(0), p->z[j]);
    for (int top = 0; top < n; top += 4) {
        tp_real sum[4], magnitude[4];
        TP_UP_TO (r, 4) sum[r] = p->q[top + r], magnitude[r] = tp_splat(0);
        TP_UP_TO (j, n) {
            TP_UP_TO (r, 4) {
                sum[r] = tp_vfma(p->m[(top + r) * n + j], z[j], sum[r]);
                magnitude[r] = tp_vfma(tp_vabs(p->m[(top + r) * n + j]), z[j], magnitude[r]);
            }
        }
        TP_UP_TO (r, 4) {
            int i = top + r;
            tp_residual_add(&parts, largest[i] * p->z[i], w[i] = sum[r], magnitude[r], p->q[i], p->weight[i]);
        }
    }
    return tp_residual_of(&parts);
}

TP_INLINE unsigned solve(int n, tp_lane_problems *p, const tp_lcp_group *group, tp_lcp_group_report *report, int first,
                         int count) {
    tp_real largest[TP_SMALL], w[TP_SMALL], zero = tp_splat(0);
    tp_real block_pivots = zero, lemke_pivots = zero, tolerance = tp_splat(group->tolerance);
    tp_test symmetric = prepare(n, p, largest), needed = TP_NO_LANE;
    TP_UP_TO (i, n) needed |= tp_less(p->q[i], zero);
    if (tp_test_bits(needed & symmetric)) block_pivots = TP_ISA(tp_lanes_block_pivot)(p, needed & symmetric);
    if (tp_test_bits(needed & ~symmetric)) lemke_pivots = TP_ISA(tp_lanes_lemke)(p, needed & ~symmetric);
    tp_real residual = check(n, p, largest, w);
    scatter(n, p->z, count, group->n, group->z + first * group->n);
    if (group->w) scatter(n, w, count, group->n, group->w + first * group->n);
    tp_store(report->residual + first, residual);
    tp_store(report->block_pivots + first, block_pivots);
    tp_store(report->lemke_pivots + first, lemke_pivots);
    return tp_test_bits(tp_at_most(residual, tolerance)) << first;
}

unsigned TP_ISA(tp_lcp_solve_lanes)(const tp_lcp_group *group, tp_lcp_group_report *report) {
    unsigned solved = 0;
    for (int first = 0; first < group->count; first += TP_WIDTH) {
        tp_lane_problems p;
        load(&p, group, first, group->count - first);
        solved |= TP_FOR_SIZE(p.n, solve, &p, group, report, first, group->count - first);
    }
    return solved;
}
