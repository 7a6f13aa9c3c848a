/* The residual allows for rounding by E z = 2^-52 |M| z, so a huge exact solution fails where a smaller z nearby can
 * pass. On a face, where z_i = 0 or w_i is near 0, the least residual x0 is a linear program:
 *     w + d x0 >= E z in all rows,     d x0 - w >= E z in those of the face,
 * with d the residual's denominator in each. It is as nearly singular as M, hence double-double arithmetic. */
#include "solve/lcp/tableau.h"

#include <math.h>

#define ROUNDING (1.25 * 0x1p-52) /* more than the check's, since z is then rounded too */
#define PROGRESS 0.99             /* of the residual: a face that leaves more is the last */
enum { MOST_FACES = 16 };

static void find_denominators(const tp_lcp_solver *s, double *d) {
    double size, weighted_size;
    tp_lcp_sizes(s, &size, &weighted_size);
    for (int i = 0; i < s->n; i++)
        d[i] = s->matrix.weight[i] > 0 && weighted_size > 0 ? fmin(size, weighted_size / s->matrix.weight[i]) : size;
}

/* The face is the first `count` of the list. */
static void solve_face(tp_lcp_solver *s, const double *d, int count) {
    int n = s->n;
    tp_tableau tableau = tp_tableau_open(s, n + count, count, 0, 0);
    tp_tableau_extend(&tableau);
    for (int r = 0; r < n + count; r++) {
        int i = r < n ? r : s->list[r - n];
        double row = r < n ? s->row[i] : -s->row[i];
        for (int c = 0; c < count; c++) {
            double *entry = &tp_column(&tableau.t, c)[r];
            *entry = row * tp_column(&s->matrix.a, s->list[c])[i] * s->column[s->list[c]];
            tp_tableau_add(&tableau, entry, -ROUNDING * fabs(*entry));
        }
        tp_column(&tableau.t, count)[r] = s->row[i] * d[i] / s->unit;
        tableau.values[r] = row * s->q[i] / s->unit;
    }
    tp_tableau_minimise(&tableau, TP_EXTENDED_ZERO);
    for (int c = 0; c < count; c++)
        s->z[s->list[c]] = tp_tableau_value(&tableau, n + count + c) * s->column[s->list[c]] * s->unit;
}

/* Each face holds the last point, so the residual does not rise. */
bool tp_lcp_refine(tp_lcp_solver *s) {
    double *d = s->spare[0], before = INFINITY;
    find_denominators(s, d);
    tp_lcp_equilibrate(s);
    for (int k = 0; !tp_lcp_check(s); k++) {
        if (s->n > TP_LCP_REFINED_SIZE || k == MOST_FACES || !(s->residual < PROGRESS * before)) return false;
        before = s->residual;
        int count = 0;
        for (int i = 0; i < s->n; i++)
            if (s->w[i] <= s->residual * d[i])
                s->list[count++] = i;
            else
                s->z[i] = 0;
        solve_face(s, d, count);
    }
    return true;
}
