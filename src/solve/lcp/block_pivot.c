/* Block principal pivoting: solve w = 0 on a guessed active set, and move every unknown of the wrong sign across.
 * When that stops reducing their number, move only the last (Judice and Pires), which cannot cycle on a P-matrix. */
#include "solve/lcp/solver.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { PREDICTED_SIZE = 17, PREDICTING_SWEEPS = 4 };
#define RELAXATION 1.2 /* of those sweeps: the fastest on the benchmark's symmetric families */

/* The lower triangle of M on the active set, with -w below it as one more row. */
static tp_columns gather_symmetric(const tp_lcp_solver *s, int count, const double *w) {
    tp_columns a = {count + 1, count, tp_lcp_stride(count + 1), s->table};
    const int *list = s->list;
    for (int j = 0; j < count; j++) {
        const double *from = tp_column(&s->matrix.a, list[j]);
        double *to = tp_column(&a, j);
        for (int i = j; i < count; i++) to[i] = from[list[i]];
        to[count] = -w[list[j]];
        s->work[j] = TP_LCP_DEPENDENT * fabs(to[j]);
    }
    return a;
}

/* False if the set is dependent, which LAPACK's Cholesky cannot step over. */
static bool solve_by_lapack(tp_lcp_solver *s, int count, const double *w) {
    tp_columns a = gather_symmetric(s, count, w);
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', count, a.at, a.stride) != 0) return false;
    for (int j = 0; j < count; j++) {
        const double *column = tp_column(&a, j);
        if (!(column[j] * column[j] > s->work[j])) return false;
        s->x[j] = column[count];
    }
    return LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'L', count, 1, a.at, a.stride, s->x, count) == 0;
}

static void solve_symmetric(tp_lcp_solver *s, int count, const double *w) {
    if (count > TP_LCP_BLAS_SIZE && solve_by_lapack(s, count, w)) return;
    tp_columns a = gather_symmetric(s, count, w), l = a;
    l.at = s->second_table;
    s->kernels->factor(&a, l.at, s->work);
    double *x = s->x;
    for (int j = count - 1; j >= 0; j--) { /* L' x = the last row of L */
        const double *column = tp_column(&l, j);
        double even = column[count], odd = 0;
        int i = count - 1;
        for (; i > j + 1; i -= 2) {
            odd += column[i] * x[i];
            even -= column[i - 1] * x[i - 1];
        }
        x[j] = even - (i > j ? odd + column[i] * x[i] : odd);
    }
}

static void solve_general(tp_lcp_solver *s, int count, const double *w) {
    tp_lcp_equilibrate(s);
    tp_columns t = tp_lcp_table(s, count, count + 1);
    const int *list = s->list;
    for (int j = 0; j <= count; j++) {
        const double *from = j < count ? tp_column(&s->matrix.a, list[j]) : w;
        double *to = tp_column(&t, j), scale = j < count ? s->column[list[j]] : 1;
        for (int i = 0; i < count; i++) to[i] = from[list[i]] * s->row[list[i]] * scale;
    }
    s->kernels->eliminate(&t, s->x, s->work, s->rows);
    for (int j = 0; j < count; j++) s->x[j] *= s->column[list[j]];
}

/* Makes z zero off the active set, and w zero on it as far as the set's rank allows. */
static void solve_active(tp_lcp_solver *s, bool keep) {
    int count = 0;
    for (int j = 0; j < s->n; j++) {
        s->list[count] = j;
        count += s->active[j];
    }
    if (keep) {
        for (int j = 0; j < s->n; j++) s->z[j] = s->active[j] ? s->z[j] : 0;
        s->kernels->multiply(&s->matrix.a, s->list, count, s->z, s->q, s->w);
    } else {
        memset(s->z, 0, (size_t)s->n * sizeof *s->z);
    }
    (s->matrix.symmetric ? solve_symmetric : solve_general)(s, count, keep ? s->w : s->q);
    for (int j = 0; j < count; j++) s->z[s->list[j]] += s->x[j];
    s->kernels->multiply(&s->matrix.a, s->list, count, s->z, s->q, s->w);
    s->iterations++;
}

/* Lists in `rows` the unknowns that are on the wrong side, given the two sizes of q that the residual divides by. */
static int list_wrong(tp_lcp_solver *s, double slack, double weighted_slack) {
    int count = 0;
    for (int j = 0; j < s->n; j++) {
        bool pulls = s->z[j] < 0, penetrates = (s->w[j] < -slack) | (s->w[j] * s->matrix.weight[j] < -weighted_slack);
        s->rows[count] = j;
        count += pulls | (penetrates & !s->active[j]);
    }
    return count;
}

static uint64_t hash_of(int unknown) {
    uint64_t hash = ((uint64_t)unknown + 1) * 0x9E3779B97F4A7C15U;
    return (hash ^ hash >> 29) * 0xBF58476D1CE4E5B9U;
}

static bool pivot_blocks(tp_lcp_solver *s, int limit, bool keep) {
    double size, weighted_size, share = s->tolerance < TP_LCP_SLACK ? s->tolerance / 4 : TP_LCP_SLACK;
    tp_lcp_sizes(s, &size, &weighted_size);
    int fewest = s->n + 1, patience = 0;
    uint64_t pivoted = 0, marked = 0; /* hashes of the single pivots so far, and at the last power of 2 of them */
    for (int iteration = 0; iteration < limit; iteration++) {
        solve_active(s, keep);
        int wrong = list_wrong(s, share * size, share * weighted_size);
        if (wrong == 0) {
            if (tp_lcp_check(s)) return true;
            solve_active(s, true); /* one step of refinement */
            break;
        }
        patience = wrong < fewest ? TP_LCP_BLOCK_PATIENCE : patience - 1;
        fewest = wrong < fewest ? wrong : fewest;
        for (int k = patience < 0 ? wrong - 1 : 0; k < wrong; k++) s->active[s->rows[k]] ^= true;
        if (patience >= 0) continue;
        pivoted ^= hash_of(s->rows[wrong - 1]);
        if (patience < -1 && pivoted == marked && !keep) break; /* a cycle, found as Brent does */
        if ((-patience & (-patience - 1)) == 0) marked = pivoted;
    }
    return tp_lcp_check(s);
}

/* A sweep of Gauss-Seidel costs far less than a factorisation, and saves some of them. */
static void predict(tp_lcp_solver *s) {
    size_t bytes = (size_t)tp_lcp_padded(s->n) * sizeof(double);
    memset(s->z, 0, bytes);
    memcpy(s->w, s->q, bytes);
    for (int j = 0; j < s->n; j++) s->x[j] = RELAXATION * s->matrix.weight[j] * s->matrix.weight[j];
    for (int k = 0; k < PREDICTING_SWEEPS; k++) s->kernels->sweep(&s->matrix.a, s->x, s->z, s->w, &s->upcoming);
    for (int j = 0; j < s->n; j++) s->active[j] = s->z[j] > s->x[j] * s->w[j];
}

bool tp_lcp_block_pivot(tp_lcp_solver *s, int limit) {
    if (s->matrix.symmetric && s->n >= PREDICTED_SIZE)
        predict(s);
    else
        for (int j = 0; j < s->n; j++) s->active[j] = s->q[j] < 0;
    return pivot_blocks(s, limit, false);
}

/* Elimination takes the place of Cholesky's method, which would drop the negative pivots that noise in M causes. */
bool tp_lcp_block_pivot_on_face(tp_lcp_solver *s, double margin, int limit) {
    bool symmetric = s->matrix.symmetric;
    for (int j = 0; j < s->n; j++) s->active[j] = s->z[j] > 0 || s->w[j] * s->row[j] < margin * s->unit;
    s->matrix.symmetric = false;
    bool solved = pivot_blocks(s, limit, true);
    s->matrix.symmetric = symmetric;
    return solved;
}

bool tp_lcp_block_pivot_from(tp_lcp_solver *s, int limit) {
    for (int j = 0; j < s->n; j++) s->active[j] = s->z[j] > 0;
    return pivot_blocks(s, limit, true);
}
