/* The residual allows for rounding by E z = 2^-52 |M| z, so a huge exact solution fails where a smaller z nearby can
 * pass. On a face, where z_i = 0 or w_i is near 0, the least residual x0 is a linear program:
 *     w + d x0 >= E z in all rows,     d x0 - w >= E z in those of the face,
 * with d the residual's denominator in each. It is as nearly singular as M, hence double-double arithmetic. */
#include "solve/lcp/tableau.h"

#include <math.h>

#define ROUNDING (1.25 * 0x1p-52) /* more than the check's, since z is then rounded too */
#define SCATTER 1.5               /* times the root of the sum of squares: about the most that is seen in a row */
#define PROGRESS 0.99             /* of the residual: a face that leaves more is the last */
enum { MOST_FACES = 16 };

static void find_denominators(const tp_lcp_solver *s, double *d) {
    double size, weighted_size;
    tp_lcp_sizes(s, &size, &weighted_size);
    for (int i = 0; i < s->n; i++)
        d[i] = s->matrix.weight[i] > 0 && weighted_size > 0 ? fmin(size, weighted_size / s->matrix.weight[i]) : size;
}

/* The check again, with w summed to 106 bits. What it then allows for is the rounding of whoever sums w in doubles,
 * whose terms' errors add as their squares do. Sets each row's share of the usual allowance. */
static bool check_precisely(tp_lcp_solver *s, const double *d, double *share) {
    if (!isfinite(s->residual)) return false;
    s->residual = 0;
    for (int i = 0; i < s->n; i++) {
        double high = s->q[i], low = 0, sizes = 0, squares = 0;
        for (int j = 0; j < s->n; j++) {
            double entry = tp_column(&s->matrix.a, j)[i], term = entry * s->z[j], sum = high + term, taken = sum - high;
            low += ((high - (sum - taken)) + (term - taken)) + fma(entry, s->z[j], -term);
            high = sum;
            sizes += fabs(term / d[i]);
            squares += term / d[i] * (term / d[i]);
        }
        s->w[i] = high + low;
        share[i] = sizes > 0 ? fmin(1, SCATTER * sqrt(squares) / sizes) : 1;
        double error = fabs(fmin(s->matrix.largest[i] * s->z[i], s->w[i])) / d[i] + 0x1p-52 * share[i] * sizes;
        if (!(error <= s->residual)) s->residual = isnan(error) ? INFINITY : error;
    }
    return s->residual <= s->tolerance;
}

/* The face is the first `count` of the list. */
static void solve_face(tp_lcp_solver *s, const double *d, const double *share, int count) {
    int n = s->n;
    tp_tableau tableau = tp_tableau_open(s, n + count, count, 0, 0);
    tp_tableau_extend(&tableau);
    for (int r = 0; r < n + count; r++) {
        int i = r < n ? r : s->list[r - n];
        double row = r < n ? s->row[i] : -s->row[i];
        for (int c = 0; c < count; c++) {
            double *entry = &tp_column(&tableau.t, c)[r];
            *entry = row * tp_column(&s->matrix.a, s->list[c])[i] * s->column[s->list[c]];
            tp_tableau_add(&tableau, entry, -ROUNDING * share[i] * fabs(*entry));
        }
        tp_column(&tableau.t, count)[r] = s->row[i] * d[i] / s->unit;
        tableau.values[r] = row * s->q[i] / s->unit;
    }
    tp_tableau_minimise(&tableau, TP_EXTENDED_ZERO);
    for (int c = 0; c < count; c++)
        s->z[s->list[c]] = tp_tableau_value(&tableau, n + count + c) * s->column[s->list[c]] * s->unit;
}

/* Each face holds the last point, so the residual does not rise. */
static bool descend(tp_lcp_solver *s, const double *d, double *share, bool precise) {
    double before = INFINITY;
    for (int k = 0; !tp_lcp_check(s) && !(precise && check_precisely(s, d, share)); k++) {
        if (s->n > TP_LCP_REFINED_SIZE || k == MOST_FACES || !(s->residual < PROGRESS * before)) return false;
        before = s->residual;
        int count = 0;
        for (int i = 0; i < s->n; i++)
            if (s->w[i] <= s->residual * d[i])
                s->list[count++] = i;
            else
                s->z[i] = 0;
        solve_face(s, d, share, count);
    }
    return true;
}

bool tp_lcp_refine(tp_lcp_solver *s) {
    double *d = s->spare[0], *share = s->spare[1];
    find_denominators(s, d);
    tp_lcp_equilibrate(s);
    for (int i = 0; i < s->n; i++) share[i] = 1;
    return descend(s, d, share, false) || descend(s, d, share, true);
}
