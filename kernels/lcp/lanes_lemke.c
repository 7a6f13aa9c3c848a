/* Lemke's method for the problems in the lanes. They are scaled there, and take their first pivot. Above FEW unknowns
 * each then gets a compact tableau of its own, with vectors down its columns, and they pivot in turn, so that none
 * waits for a longer path. Ties go to the artificial variable, and then to the largest pivot; the rare path that cycles
 * is left to the lexicographic rule of lcp/tableau.c. */
#include "kernels/lcp/lanes.h"

#include <string.h>

#define LEAST_PIVOT 1e-10
#define TIE 1e-12

/* Variables are named j for w_j, and Z + j for z_j. */
enum { FEW = 4, Z = TP_SMALL, MOST = TP_DEEPEST * TP_WIDTH, MOST_CELLS = TP_SMALL * (TP_SMALL + 3) };

/* A tableau has n + 1 columns, then the basic variables' values, then -1 / the entering column. Each member here is an
 * array over the problems: GCC would merge the stores to neighbouring members, and stall. */
typedef struct paths {
    tp_real cells[MOST_CELLS];
    uint8_t basic[MOST][TP_SMALL], column_of[MOST][TP_SMALL]; /* each row's variable, and each pair's nonbasic column */
    uint8_t entering[MOST], column[MOST], row[MOST];          /* the row is n on a ray */
    uint8_t last_row[MOST];                                   /* the artificial variable's */
    uint8_t pivots[MOST];
} paths;

TP_INLINE int height(int n) { return (n + TP_WIDTH - 1) / TP_WIDTH; }
TP_INLINE tp_real *column_at(int n, tp_real *t, size_t j) { return t + j * height(n); }
TP_INLINE double entry(const tp_real *column, size_t row) { return ((const double *)column)[row]; }

/* Register k of the unit vector of a row. */
TP_INLINE tp_real unit_vector(size_t row, int k) {
    static const double units[2 * TP_SMALL] = {[TP_SMALL] = 1};
    return tp_load(units + TP_SMALL - row + k * TP_WIDTH);
}

/* A column after the artificial variable has entered in the row `first`: from the lanes, to each tableau. */
TP_INLINE void deal(int n, const tp_real *column, const tp_test *first, tp_real *tableaus, int j) {
    tp_real zero = tp_splat(0), leaving = column[0];
    TP_UNROLL for (int i = 1; i < n; i++) leaving = tp_pick(first[i], column[i], leaving);
    TP_UP_TO (k, height(n)) {
        tp_real tile[TP_WIDTH];
        TP_UP_TO (r, TP_WIDTH) {
            int i = k * TP_WIDTH + r;
            tile[r] = zero;
            if (i < n) tile[r] = tp_pick(first[i], zero, column[i]) - leaving;
        }
        if (n == FEW) {
            TP_UP_TO (r, FEW < TP_WIDTH ? FEW : TP_WIDTH) tableaus[j * FEW + k * TP_WIDTH + r] = tile[r];
            continue;
        }
        tp_transpose(tile);
        TP_UP_TO (lane, TP_WIDTH) column_at(n, tableaus, lane * (n + 3) + j)[k] = tile[lane];
    }
}

/* The square root of x >= 0, to 6%, by halving its exponent. */
TP_INLINE tp_real rough_root(tp_real x) {
    typedef uint64_t bits __attribute__((vector_size(sizeof(tp_real))));
    return tp_pick(tp_less(tp_splat(0), x), (tp_real)(((bits)x >> 1) + (UINT64_C(1023) << 51)), x);
}

/* Rows are sized as in matrix.c, and each column as its row. Leaves in w what turns each scaled unknown into z, and
 * gives the row of the artificial variable. */
TP_INLINE tp_real set_up(int n, tp_lane_problems *p, tp_real *tableaus) {
    const tp_real zero = tp_splat(0), *m = p->m;
    tp_real scale[TP_SMALL], column[TP_SMALL], weight[TP_SMALL], size = zero, least = zero, row = zero;
    TP_UP_TO (j, n) weight[j] = rough_root(p->inverse[j]);
    _Pragma("GCC unroll 4") for (int i = 0; i < n; i++) {
        tp_real most = zero;
        TP_UP_TO (j, n) most = tp_vmax(tp_vabs(m[i * n + j]) * weight[j], most);
        scale[i] = tp_unit_scale(most);
        column[i] = p->q[i] * scale[i];
        size = tp_vmax(size, tp_vabs(column[i]));
        row = tp_pick(tp_less(column[i], least), tp_splat(i), row);
        least = tp_vmin(column[i], least);
    }
    tp_real per_size = tp_unit_scale(size), unit = tp_unit_scale(per_size);
    tp_test first[TP_SMALL];
    TP_UP_TO (i, n) column[i] *= per_size, first[i] = tp_equal(row, tp_splat(i)), p->w[i] = scale[i] * unit;
    deal(n, column, first, tableaus, n + 1);
    _Pragma("GCC unroll 4") for (int j = 0; j < n; j++) {
        TP_UP_TO (i, n) column[i] = m[i * n + j] * scale[i] * scale[j];
        deal(n, column, first, tableaus, j);
    }
    return row;
}

TP_INLINE void start(int n, paths *a, size_t i, int row) {
    static const uint8_t in_order[TP_SMALL] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    memcpy(a->basic[i], in_order, n);
    memcpy(a->column_of[i], in_order, n);
    a->column_of[i][row] = (uint8_t)n;
    a->row[i] = (uint8_t)n;
    a->pivots[i] = 0;
    a->entering[i] = (uint8_t)(Z + row);
    a->column[i] = a->last_row[i] = (uint8_t)row;
    TP_UP_TO (k, height(n)) {
        tp_test present = tp_less(tp_lane_numbers(), tp_splat(n - k * TP_WIDTH));
        column_at(n, a->cells, i * (n + 3) + n)[k] = tp_pick(present, tp_splat(1), tp_splat(0));
    }
}

/* Finds the row that the entering column drives to 0 first: each step carries its row in its last bits. False if the
 * path ends there. */
TP_INLINE bool find_row(int n, paths *a, size_t i) {
    tp_real *t = column_at(n, a->cells, i * (n + 3)), *column = column_at(n, t, a->column[i]);
    tp_real ray = (tp_real)((tp_mask)tp_splat(0x1p1000) | n), least = ray;
    size_t last_row = a->last_row[i];
    TP_UP_TO (k, height(n)) {
        tp_test falls = tp_less(column[k], tp_splat(-LEAST_PIVOT));
        tp_real tie = tp_vfma(tp_splat(-2 * TIE), unit_vector(last_row, k), tp_splat(TIE));
        tp_real room = tp_vmax(column_at(n, t, n + 1)[k], tp_splat(0)) + tie;
        tp_mask step = (tp_mask)(room * (column_at(n, t, n + 2)[k] = -1.0 / column[k])) & -2 * Z;
        step |= __builtin_convertvector(tp_lane_numbers(), tp_mask) + k * TP_WIDTH;
        least = tp_vmin(tp_pick(falls, (tp_real)step, ray), least);
    }
    size_t row = a->row[i] = ((tp_mask)tp_least(least))[0] & (2 * Z - 1);
    return (row != last_row) & (row != (size_t)n);
}

/* Exchanges the entering variable with that of the row, whose complement enters next. */
TP_INLINE void exchange(int n, paths *a, size_t i) {
    size_t r = a->row[i], c = a->column[i], leaving = a->basic[i][r];
    tp_real *t = column_at(n, a->cells, i * (n + 3)), *values = column_at(n, t, n + 1), eta[TP_SMALL], column[TP_SMALL];
    tp_real inverse = tp_splat(entry(column_at(n, t, n + 2), r)), value = tp_splat(entry(values, r));
    TP_UP_TO (k, height(n)) {
        tp_real unit = unit_vector(r, k);
        tp_test elsewhere = tp_equal(unit, tp_splat(0));
        column[k] = tp_pick(elsewhere, column_at(n, t, c)[k], unit) * inverse;
        eta[k] = column[k] - unit;
        values[k] = tp_vfma(value, column[k], tp_pick(elsewhere, values[k], tp_splat(0)));
    }
    TP_UNROLL for (int j = 0; j <= n; j++) {
        tp_real *to = column_at(n, t, j), factor = tp_splat(entry(to, r));
        TP_UP_TO (k, height(n)) to[k] = tp_vfma(factor, eta[k], to[k]);
    }
    TP_UP_TO (k, height(n)) column_at(n, t, c)[k] = -column[k];
    a->basic[i][r] = a->entering[i];
    a->entering[i] = (uint8_t)(leaving ^ Z);
    a->column[i] = a->column_of[i][leaving % Z];
    a->column_of[i][leaving % Z] = (uint8_t)c;
}

/* The last pivot changes the values alone. Each goes to its variable's place in a lane of x. */
TP_INLINE void finish(int n, paths *a, size_t i, double *x) {
    tp_real *t = column_at(n, a->cells, i * (n + 3)), *values = column_at(n, t, n + 1);
    size_t r = a->row[i];
    double step = r == (size_t)n ? 0 : entry(values, r) * entry(column_at(n, t, n + 2), r);
    TP_UP_TO (k, height(n)) values[k] = tp_vfma(tp_splat(step), column_at(n, t, a->column[i])[k], values[k]);
    TP_READ_AFRESH(values);
    TP_UP_TO (k, n) x[(size_t)a->basic[i][k] * TP_WIDTH] = entry(values, k);
    x[(size_t)a->entering[i] * TP_WIDTH] = step;
}

TP_INLINE void lemke(int n, tp_lanes *lanes) {
    paths a;
    tp_real x[TP_DEEPEST][2 * Z], rows[TP_DEEPEST] = {0};
    uintptr_t ahead = lanes->ahead;
    int depth = lanes->depth, count = depth * TP_WIDTH;
    for (int h = 0; h < depth; h++) {
        rows[h] = set_up(n, &lanes->registers[h], column_at(n, a.cells, h * TP_WIDTH * (n + 3)));
        TP_UP_TO (j, n) x[h][Z + j] = tp_splat(0);
    }
    for (int i = 0; i < count; i++) start(n, &a, i, (int)entry(rows, i));
    for (uint32_t live = lanes->for_lemke, pivots = 2; live; pivots++) {
        uint32_t left = 0;
        for (; live; live &= live - 1) {
            unsigned i = __builtin_ctz(live);
            tp_fetch_ahead(&ahead, (3 * n / 4 + TP_WIDTH - 1) / TP_WIDTH);
            a.pivots[i] = (uint8_t)pivots;
            left |= (uint32_t)find_row(n, &a, i) << i;
        }
        live = pivots < 3U * n + 2 ? left : 0;
        for (left = live; left; left &= left - 1) exchange(n, &a, (unsigned)__builtin_ctz(left));
    }
    for (int h = 0; h < depth; h++) {
        TP_UP_TO (lane, TP_WIDTH) finish(n, &a, h * TP_WIDTH + lane, (double *)x[h] + lane);
    }
    lanes->ahead = ahead;
    for (int i = 0; i < count; i++) ((double *)rows)[i] = a.pivots[i];
    for (int h = 0; h < depth; h++) {
        tp_lane_problems *p = &lanes->registers[h];
        p->iterations = tp_pick(p->for_lemke, rows[h], p->iterations);
        TP_UP_TO (j, n) p->z[j] = tp_pick(p->for_lemke, tp_vmax(x[h][Z + j] * p->w[j], tp_splat(0)), p->z[j]);
        tp_lanes_multiply(n, p);
    }
}

/* A tableau this small stays in the lanes, where masks pick each one's row and column. Variables are named 1 + j for
 * z_j, -1 - j for w_j, and 0 for the artificial, which is also what enters once the path has ended. */
typedef struct few {
    tp_real t[FEW + 2][FEW], ties[FEW], basic[FEW], nonbasic[FEW + 1], entering;
    tp_real column[FEW], inverse[FEW], step[FEW]; /* the entering column, -1 / that, and how far each row allows */
} few;

TP_INLINE tp_real picked(const tp_test *where, const tp_real *from) {
    tp_real found = tp_splat(0);
    TP_UP_TO (i, FEW) found = tp_pick(where[i], from[i], found);
    return found;
}

TP_INLINE void find_steps(few *a) {
    TP_UP_TO (i, FEW) {
        tp_real column = a->t[FEW][i], room = tp_vmax(a->t[FEW + 1][i], tp_splat(0)) + a->ties[i];
        TP_UP_TO (j, FEW) column = tp_pick(tp_equal(a->nonbasic[j], a->entering), a->t[j][i], column);
        tp_real inverse = -1.0 / column;
        a->step[i] = tp_pick(tp_less(column, tp_splat(-LEAST_PIVOT)), room * inverse, tp_splat(INFINITY));
        a->column[i] = column;
        a->inverse[i] = inverse;
    }
}

/* With p = t_rc, the exchange is one product: t -= (column + e_r) (t_r - e_c)' / p. False if all paths have ended. */
TP_INLINE bool pivot_few(few *a, tp_real *pivots) {
    const tp_real zero = tp_splat(0), one = tp_splat(1), entering = a->entering;
    tp_real least = tp_splat(0x1p1000), *values = a->t[FEW + 1], eta[FEW];
    tp_test in_row[FEW], ended = tp_equal(entering, zero);
    TP_UP_TO (i, FEW) least = tp_vmin(a->step[i], least);
    TP_UP_TO (i, FEW) in_row[i] = tp_equal(a->step[i], tp_pick(ended, tp_splat(NAN), least));
    tp_real inverse = picked(in_row, a->inverse), value = picked(in_row, values), leaving = picked(in_row, a->basic);
    TP_UP_TO (i, FEW) {
        eta[i] = tp_pick(in_row[i], inverse - one, a->column[i] * inverse);
        values[i] = tp_pick(in_row[i], value * inverse, tp_vfma(value, eta[i], values[i]));
        a->basic[i] = tp_pick(in_row[i], entering, a->basic[i]);
    }
    *pivots += tp_pick(ended, zero, one);
    a->entering = -leaving;
    if (tp_all(tp_equal(leaving, zero))) return false;
    TP_UP_TO (j, FEW + 1) {
        tp_test in_column = tp_equal(a->nonbasic[j], entering);
        tp_real factor = picked(in_row, a->t[j]) - tp_pick(in_column, one, zero);
        TP_UP_TO (i, FEW) a->t[j][i] = tp_vfma(factor, eta[i], a->t[j][i]);
        a->nonbasic[j] = tp_pick(in_column, leaving, a->nonbasic[j]);
    }
    return true;
}

static void lemke_few(tp_lanes *lanes) {
    const tp_real zero = tp_splat(0);
    few tableaus[TP_DEEPEST];
    for (int h = 0; h < lanes->depth; h++) {
        few *a = &tableaus[h];
        tp_lane_problems *p = &lanes->registers[h];
        tp_real row = set_up(FEW, p, a->t[0]);
        tp_fetch_ahead(&lanes->ahead, FEW * FEW / 2);
        TP_UP_TO (i, FEW) {
            tp_test first = tp_equal(row, tp_splat(i));
            a->t[FEW][i] = tp_splat(1);
            a->ties[i] = tp_pick(first, tp_splat(-TIE), tp_splat(TIE + i * TIE / 8)); /* so that one row is least */
            a->basic[i] = tp_pick(first, zero, tp_splat(-1 - i));
            a->nonbasic[i] = tp_splat(1 + i);
        }
        a->nonbasic[FEW] = -1.0 - row;
        a->entering = tp_pick(p->for_lemke, 1.0 + row, zero);
        p->iterations += tp_pick(p->for_lemke, tp_splat(1), zero);
    }
    for (uint32_t live = (1U << lanes->depth) - 1, pivots = 2; live && pivots <= 3 * FEW + 2; pivots++) {
        for (uint32_t left = live; left; left &= left - 1) find_steps(&tableaus[__builtin_ctz(left)]);
        for (uint32_t left = live; left; left &= left - 1) {
            int h = __builtin_ctz(left);
            live ^= (uint32_t)!pivot_few(&tableaus[h], &lanes->registers[h].iterations) << h;
        }
    }
    for (int h = 0; h < lanes->depth; h++) {
        tp_lane_problems *p = &lanes->registers[h];
        TP_UP_TO (j, FEW) {
            tp_test holds[FEW];
            TP_UP_TO (i, FEW) holds[i] = tp_equal(tableaus[h].basic[i], tp_splat(1 + j));
            p->z[j] = tp_pick(p->for_lemke, tp_vmax(picked(holds, tableaus[h].t[FEW + 1]) * p->w[j], zero), p->z[j]);
        }
        tp_lanes_multiply(FEW, p);
    }
}

void TP_ISA(tp_lanes_lemke)(tp_lanes *lanes) {
    lanes->n == FEW  ? lemke_few(lanes)
    : lanes->n == 8  ? lemke(8, lanes)
    : lanes->n == 12 ? lemke(12, lanes)
                     : lemke(16, lanes);
}
