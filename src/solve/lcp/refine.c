/* Rounding, of z and of whoever sums w, errs in proportion to z. So a huge exact solution fails where a smaller z
 * nearby can pass. On a face, where z_i = 0 or w_i is near 0, the least x0 with an allowance E z is a linear program:
 *     w + d x0 >= E z in all rows,     d x0 - w >= E z in those of the face,
 * with d the residual's denominator in each. It is as nearly singular as M, hence double-double arithmetic. */
#include "solve/lcp/tableau.h"

#include <math.h>

#define ROUNDING (1.25 * 0x1p-52) /* more than the check's, since z is then rounded too */
#define SCATTER 1.5               /* times the root of the sum of squares: about the most that is seen in a row */
#define PROGRESS 0.99             /* of x0: a face that leaves more is the last */
enum { MOST_FACES = 16, HALVINGS = 6 };

static void find_denominators(const tp_lcp_solver *s, double *d) {
    double size, weighted_size;
    tp_lcp_sizes(s, &size, &weighted_size);
    for (int i = 0; i < s->n; i++)
        d[i] = s->matrix.weight[i] > 0 && weighted_size > 0 ? fmin(size, weighted_size / s->matrix.weight[i]) : size;
}

/* Sets w, summed to 106 bits, and the residual. The errors of a sum in doubles add as their squares do; `share` gets
 * `caution` times that scatter, as a share of 2^-52 |M| z. Returns the x0 of z with that allowance. */
static double check_precisely(tp_lcp_solver *s, const double *d, double caution, double *share) {
    tp_lcp_check(s);
    if (!isfinite(s->residual)) return INFINITY;
    double level = s->residual = 0, exact = 0;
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
        double error = fabs(fmin(s->matrix.largest[i] * s->z[i], s->w[i])) / d[i];
        double spread = fmin(sizes, SCATTER * sqrt(squares)), scatter = 0x1p-52 * spread;
        if (isnan(error + scatter)) return s->residual = INFINITY;
        share[i] = sizes > 0 ? caution * spread / sizes : caution;
        s->residual = fmax(s->residual, error + scatter);
        level = fmax(level, error + caution * scatter);
        exact = fmax(exact, error);
    }
    s->nearly_solved |= exact <= s->tolerance;
    return level;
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

/* Each face holds the last point, so x0 does not rise. A pair with z_i = 0 < w_i leaves it, so that w_i is free to
 * grow.
 */
static void descend(tp_lcp_solver *s, const double *d, double caution, double *share) {
    double before = INFINITY;
    for (int k = 0;; k++) {
        double level = check_precisely(s, d, caution, share);
        if (level <= s->tolerance || !(level < PROGRESS * before) || k == MOST_FACES || s->n > TP_LCP_REFINED_SIZE)
            return;
        before = level;
        int count = 0;
        for (int i = 0; i < s->n; i++)
            if (s->w[i] <= (s->z[i] > 0 ? level * d[i] : 0))
                s->list[count++] = i;
            else
                s->z[i] = 0;
        solve_face(s, d, share, count);
    }
}

/* The greatest allowance that passes gives the least z, which is the likeliest to pass a check in doubles too. */
bool tp_lcp_refine(tp_lcp_solver *s) {
    double *d = s->spare[0], *share = s->spare[1];
    find_denominators(s, d);
    for (int k = 0; k <= HALVINGS; k++) {
        descend(s, d, 1.0 / (1 << k), share);
        if (s->residual <= s->tolerance) return true;
    }
    return false;
}
