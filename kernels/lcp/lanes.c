/* A group of small problems: into the lanes, through the methods, checked, and out again. */
#include "kernels/lcp/lanes.h"

#define LEAST_SQUARE 0x1p-800 /* whose errors are squared without underflow; smaller problems leave the lanes */

_Static_assert(TP_LCP_GROUP % TP_WIDTH == 0, "a group is a whole number of registers");

/* to[k] = number k of each lane's array, for k < length; zeros up to a whole register. Spare lanes repeat the last. */
TP_INLINE void gather(const double *from, size_t step, int count, int length, tp_real *to) {
    const double *lanes[TP_WIDTH];
    TP_UP_TO (r, TP_WIDTH) lanes[r] = from + (size_t)(r < count ? r : count - 1) * step;
    _Pragma("GCC unroll 4") for (int k = 0; k < length; k += TP_WIDTH) {
        tp_real tile[TP_WIDTH];
        TP_UP_TO (r, TP_WIDTH) tile[r] = tp_load_first(lanes[r] + k, length - k);
        tp_transpose(tile);
        TP_UP_TO (r, TP_WIDTH) to[k + r] = tile[r];
    }
}

TP_INLINE void scatter(const tp_real *from, int count, int length, double *to) {
    for (int k = 0; k < length; k += TP_WIDTH) {
        tp_real tile[TP_WIDTH];
        TP_UP_TO (r, TP_WIDTH) tile[r] = k + r < length ? from[k + r] : tp_splat(0);
        tp_transpose(tile);
        TP_UP_TO (r, TP_WIDTH) {
            if (r < count) tp_store_first(to + r * length + k, tile[r], length - k);
        }
    }
}

/* A row at a time, so that its division overlaps the next. What a gather writes past the row, the next
 * one overwrites. */
TP_INLINE void load(int n, int given, const tp_lcp_group *group, int first, int count, tp_real *m, tp_lane_problems *p,
                    uintptr_t *ahead) {
    const double *from = group->m + first * group->m_step;
    const size_t step = group->m_step;
    for (int i = 0; i < given; i++) {
        gather(from + i * given, step, count, given, m + i * n);
        tp_fetch_ahead(ahead, n / 4);
        p->inverse[i] = tp_pick(tp_less(tp_splat(0), m[i * n + i]), 1.0 / m[i * n + i], tp_splat(0));
        for (int j = given; j < n; j++) m[i * n + j] = tp_splat(0);
    }
    gather(group->q + first * group->q_step, group->q_step, count, given, p->q);
    for (int i = given; i < n; i++) {
        TP_UP_TO (j, n) m[i * n + j] = tp_splat(0);
        p->q[i] = p->inverse[i] = tp_splat(0);
    }
}

/* Starts at z = 0, and gives each lane in which that is no answer to a method. */
TP_INLINE void prepare(int n, tp_lane_problems *p) {
    const tp_real zero = tp_splat(0), *m = p->m;
    tp_real size = zero, weighed = zero, square = zero, least = zero, asymmetry = zero, allowed = zero;
    TP_UP_TO (j, n) allowed = tp_vmax(allowed, m[j * n + j]);
    allowed *= TP_LCP_ASYMMETRY * TP_LCP_ASYMMETRY; /* a semidefinite column's squares are at most M_jj max M_ii */
    TP_UP_TO (j, n) {
        tp_real q = p->q[j] + 0.0; /* as M 0 + q, for q = -0 */
        p->z[j] = zero;
        p->w[j] = p->q[j] = q;
        least = tp_vmin(least, q);
        size = tp_vmax(size, tp_vabs(q));
        square = tp_vmax(q * p->inverse[j] * q, square);
        weighed = tp_vmax(weighed, tp_pick(tp_less(zero, p->inverse[j]), tp_vabs(q), zero));
        tp_real excess = -allowed * m[j * n + j];
        TP_UNROLL for (int i = j + 1; i < n; i++) {
            tp_real gap = m[i * n + j] - m[j * n + i];
            excess = tp_vfma(gap, gap, excess);
        }
        asymmetry = tp_vmax(asymmetry, excess);
    }
    p->size = size;
    p->weighted_square =
        tp_pick(tp_less(zero, weighed) & tp_less(square, tp_splat(LEAST_SQUARE)), tp_splat(NAN), square);
    p->iterations = zero;
    p->for_blocks = tp_less(least, zero) & tp_at_most(asymmetry, zero);
    p->for_lemke = tp_less(least, zero) & ~p->for_blocks;
}

/* The residual, with w_i for min(c_i z_i, w_i) where z_i > 0: pivoting leaves that at rounding, and it is never less.
 * Every entry of M and q reaches the sum, so none that is not finite can pass. */
TP_INLINE tp_real check(int n, const tp_lane_problems *p, uintptr_t *ahead) {
    const tp_real zero = tp_splat(0), *m = p->m;
    tp_real worst = zero, worst_square = zero, sum = p->weighted_square;
    for (int top = 0, rows = n % 8 ? 4 : 8; top < n; top += rows) {
        tp_real magnitude[8] = {0};
        _Pragma("GCC unroll 4") for (int j = 0; j < n; j++) {
            TP_UP_TO (r, rows) magnitude[r] = tp_vfma(tp_vabs(m[(top + r) * n + j]), p->z[j], magnitude[r]);
        }
        TP_UP_TO (r, rows) {
            tp_real w = p->w[top + r], miss = tp_vmax(tp_pick(tp_less(zero, p->z[top + r]), w, zero), -w);
            tp_real error = tp_vfma(tp_splat(0x1p-52), magnitude[r], miss);
            worst = tp_vmax(worst, error);
            worst_square = tp_vmax(error * p->inverse[top + r] * error, worst_square);
            sum += w + magnitude[r];
            tp_fetch_ahead(ahead, n / 4);
        }
    }
    worst = tp_pick(tp_less(zero, worst), worst / p->size, zero);
    worst_square = tp_pick(tp_less(zero, p->weighted_square), worst_square / p->weighted_square, zero);
    return tp_vmax(worst, tp_vsqrt(worst_square)) + 0.0 * sum;
}

/* The usual register, with no padding and no spare lane, has all its lengths as constants. */
TP_INLINE void take_usual(int n, tp_lanes *lanes, const tp_lcp_group *group, int start, int usual) {
    uintptr_t ahead = lanes->ahead;
    for (int h = 0; h < usual; h++)
        load(n, n, group, start + h * TP_WIDTH, TP_WIDTH, lanes->matrices + h * n * n, &lanes->registers[h], &ahead);
    lanes->ahead = ahead;
}

TP_INLINE void prepare_all(int n, tp_lanes *lanes, const double *q, const double *z, const double *w) {
    uintptr_t vectors[] = {(uintptr_t)q, (uintptr_t)z, (uintptr_t)(w ? w : z)};
    lanes->for_blocks = lanes->for_lemke = 0;
    for (int h = 0, depth = lanes->depth; h < depth; h++) {
        tp_lane_problems *p = &lanes->registers[h];
        p->m = lanes->matrices + h * n * n;
        prepare(n, p);
        TP_UP_TO (k, 3) tp_fetch_ahead(&vectors[k], n);
        lanes->for_blocks |= tp_test_bits(p->for_blocks) << h * TP_WIDTH;
        lanes->for_lemke |= tp_test_bits(p->for_lemke) << h * TP_WIDTH;
    }
}

TP_INLINE unsigned check_all(int n, const tp_lanes *lanes, double tolerance, tp_lcp_group_report *report, int start) {
    unsigned solved = 0;
    uintptr_t ahead = lanes->ahead;
    for (int h = 0, depth = lanes->depth; h < depth; h++) {
        tp_real residual = check(n, &lanes->registers[h], &ahead);
        tp_store(report->residual + start + h * TP_WIDTH, residual);
        tp_store(report->iterations + start + h * TP_WIDTH, lanes->registers[h].iterations);
        solved |= tp_test_bits(tp_at_most(residual, tp_splat(tolerance))) << h * TP_WIDTH;
    }
    return solved;
}

TP_INLINE void give_usual(int n, const tp_lanes *lanes, double *z, double *w, int usual) {
    for (int h = 0; h < usual; h++) {
        scatter(lanes->registers[h].z, TP_WIDTH, n, z + h * TP_WIDTH * n);
        if (w) scatter(lanes->registers[h].w, TP_WIDTH, n, w + h * TP_WIDTH * n);
    }
}

static void solve(const tp_lcp_group *group, int start, int count, tp_lcp_group_report *report) {
    tp_lanes lanes;
    const int given = group->n, n = lanes.n = (given + 3) & -4, usual = given == n ? count / TP_WIDTH : 0;
    lanes.depth = (count + TP_WIDTH - 1) / TP_WIDTH;
    lanes.ahead = group->m_step ? (uintptr_t)group->m + (start + count) * group->m_step * sizeof(double)
                                : (uintptr_t)lanes.matrices;
    TP_FOR_SIZE(n, take_usual, &lanes, group, start, usual);
    for (int h = usual; h < lanes.depth; h++)
        load(n, given, group, start + h * TP_WIDTH, count - h * TP_WIDTH, lanes.matrices + h * n * n,
             &lanes.registers[h], &lanes.ahead);

    double *z = group->z + start * given, *w = group->w ? group->w + start * given : NULL;
    TP_FOR_SIZE(n, prepare_all, &lanes, group->q + (start + count) * group->q_step, z, w);
    if (lanes.for_blocks) TP_ISA(tp_lanes_block_pivot)(&lanes);
    if (lanes.for_lemke) TP_ISA(tp_lanes_lemke)(&lanes);
    report->by_lemke |= lanes.for_lemke << start;
    report->solved |= TP_FOR_SIZE(n, check_all, &lanes, group->tolerance, report, start) << start;

    TP_FOR_SIZE(n, give_usual, &lanes, z, w, usual);
    for (int h = usual; h < lanes.depth; h++) {
        scatter(lanes.registers[h].z, count - h * TP_WIDTH, given, z + h * TP_WIDTH * given);
        if (w) scatter(lanes.registers[h].w, count - h * TP_WIDTH, given, w + h * TP_WIDTH * given);
    }
}

void TP_ISA(tp_lcp_solve_lanes)(const tp_lcp_group *group, tp_lcp_group_report *report) {
    int most = TP_WIDTH * (group->n <= 4 ? TP_DEEPEST : group->n <= 8 ? 2 : 1); /* more spill the first cache */
    report->solved = report->by_lemke = 0;
    for (int start = 0; start < group->count; start += most)
        solve(group, start, group->count - start < most ? group->count - start : most, report);
}
