/* Proofs that there is no solution. A branch holds some z_j and some w_i at 0. The simplex method either finds a point
 * of it with z >= 0 and w >= 0, or Farkas's y, which is checked against the original data. With nothing held, y is the
 * certificate of infeasibility. Splitting branches until each has its y covers every support, singular or not. */
#include "solve/lcp/tableau.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define CERTIFICATE_TOLERANCE 0.9e-12 /* on M'y; a little under the promised 1e-12, for the reader's rounding */
#define LEAST_PIVOT 1e-12             /* in the scaled problem, less may be a rounded 0 */
#define NEAR_SOLUTION 1e-6            /* a scaled point that is this nearly complementary is worth polishing */
#define Q_ROUNDING 1e-11              /* of |q|'y: what rounding, here or in making q, may leave of a q'y that is 0 */
#define DOUBTFUL_SLOPE 1e-8           /* of x0: what many pivots may have made of a 0 */

enum { SEARCH_WORK = 1 << 26, SEARCH_BRANCHES = 1 << 17 };

/* A bit for each unknown. */
typedef struct branch {
    uint64_t zero_z, zero_w;
} branch;

static bool holds(uint64_t set, int i) { return i < TP_LCP_SEARCH_SIZE && (set >> i & 1); }

/* Rows: w_i + x0 >= 0 for all i, then x0 - w_i >= 0 for those held, which `list` names. Held columns are zero. */
static tp_tableau set_up(tp_lcp_solver *s, branch b) {
    int n = s->n, rows = n;
    for (int i = 0; i < n; i++)
        if (holds(b.zero_w, i)) s->list[rows++ - n] = i;
    tp_tableau tableau = tp_tableau_open(s, rows, n, LEAST_PIVOT, TP_TABLEAU_ZERO);
    for (int j = 0; j < n; j++) s->x[j] = holds(b.zero_z, j) ? 0 : s->column[j];
    s->kernels->scale(&s->matrix.a, s->row, s->x, &tableau.t);
    for (int i = 0; i < n; i++) tableau.values[i] = s->q[i] * s->row[i] / s->unit;
    for (int j = 0; j < n + 2; j++) {
        double *column = tp_column(&tableau.t, j);
        for (int i = n; i < rows; i++) column[i] = -column[s->list[i - n]];
    }
    for (int i = 0; i < rows; i++) tp_column(&tableau.t, n)[i] = 1;
    return tableau;
}

/* The scaled y, from x0's row: its slopes along the slacks. */
static void read_multipliers(const tp_tableau *tableau, double *y) {
    const tp_lcp_solver *s = tableau->solver;
    int r = tableau->place[tableau->artificial];
    memset(y, 0, (size_t)s->n * sizeof *y);
    for (int k = 0; k < tableau->t.rows; k++) {
        double slope = tableau->place[k] < 0 ? tp_column(&tableau->t, -1 - tableau->place[k])[r] : 0;
        if (slope > TP_TABLEAU_ZERO) y[k < s->n ? k : s->list[k - s->n]] += k < s->n ? slope : -slope;
    }
}

static double dot(const double *a, const double *b, int n, double *magnitude) {
    double sum = 0;
    *magnitude = 0;
    for (int i = 0; i < n; i++) {
        sum += a[i] * b[i];
        *magnitude += fabs(a[i] * b[i]);
    }
    return sum;
}

/* Sets the certificate to the unscaled y, and checks it. M'y <= 0 must hold to the tolerance in the problem's units and
 * in the scaled ones, and what is left of it must not let any z of a size that could pass make up for q'y. */
static bool refutes(tp_lcp_solver *s, branch b, const double *y, double margin) {
    double *plain = s->certificate, largest = 0, largest_scaled = 0, excess = 0, magnitude;
    for (int i = 0; i < s->n; i++) {
        double entry = y[i] > 0 || holds(b.zero_w, i) ? y[i] : 0;
        plain[i] = entry * s->row[i];
        largest = fmax(largest, fabs(plain[i]));
        largest_scaled = fmax(largest_scaled, fabs(entry));
    }
    for (int j = 0; j < s->n; j++) {
        if (holds(b.zero_z, j)) continue;
        double slope = dot(tp_column(&s->matrix.a, j), plain, s->n, &magnitude);
        if (!(slope <= CERTIFICATE_TOLERANCE * s->matrix.largest[j] * largest)) return false;
        excess = fmax(excess, slope * s->column[j]);
    }
    double gap = -dot(s->q, plain, s->n, &magnitude) / s->unit, rounding = Q_ROUNDING * magnitude / s->unit;
    double unreachable = fmax(s->tolerance, TP_LCP_TOLERANCE) / DBL_EPSILON; /* a scaled z whose rounding alone fails */
    return excess <= CERTIFICATE_TOLERANCE * largest_scaled && gap > margin + rounding + unreachable * excess;
}

/* Corrects y on its support, so that (M'y)_j = 0 to rounding for each basic z_j. Spends the tableau. */
static void refine(const tp_tableau *tableau, double *y) {
    tp_lcp_solver *s = tableau->solver;
    int n = s->n, equations = 0, unknowns = 0, *columns = s->basic, *support = s->nonbasic;
    for (int j = 0; j < n; j++) {
        if (tableau->place[tableau->t.rows + j] >= 0) columns[equations++] = j;
        if (y[j] != 0) support[unknowns++] = j;
    }
    tp_columns t = tp_lcp_table(s, equations, unknowns + 1);
    for (int e = 0; e < equations; e++) {
        const double *column = tp_column(&s->matrix.a, columns[e]);
        double sum = 0;
        for (int u = 0; u < unknowns; u++) {
            tp_column(&t, u)[e] = column[support[u]] * s->row[support[u]] * s->column[columns[e]];
            sum += tp_column(&t, u)[e] * y[support[u]];
        }
        tp_column(&t, unknowns)[e] = sum;
    }
    s->kernels->eliminate(&t, s->x, s->work, s->rows);
    for (int u = 0; u < unknowns; u++) y[support[u]] += s->x[u];
}

static bool find_refutation(tp_lcp_solver *s, branch b, double margin, double flat, double *gap) {
    tp_tableau tableau = set_up(s, b);
    *gap = tp_tableau_minimise(&tableau, flat);
    for (int j = 0; j < s->n; j++) s->z[j] = tp_tableau_value(&tableau, tableau.t.rows + j) * s->column[j] * s->unit;
    if (!(*gap > margin)) return false;
    double *y = s->spare[0];
    read_multipliers(&tableau, y);
    if (refutes(s, b, y, margin)) return true;
    refine(&tableau, y);
    return refutes(s, b, y, margin);
}

/* Sets z to the branch's point that is nearest to feasible, `gap` to how near, and tells whether the branch is empty.
 * A slope that is a rounded 0 leads along a ray to a huge z that only seems feasible, so slight slopes come second. */
static bool is_empty(tp_lcp_solver *s, branch b, double margin, double *gap) {
    return find_refutation(s, b, margin, DOUBTFUL_SLOPE, gap) ||
           (*gap > margin && find_refutation(s, b, margin, 10 * TP_TABLEAU_ZERO, gap));
}

bool tp_lcp_prove_infeasible(tp_lcp_solver *s, double margin) {
    double gap;
    tp_lcp_equilibrate(s);
    return is_empty(s, (branch){0}, margin, &gap);
}

/* The open pair that is furthest from complementary, or -1. */
static int pair_to_split(const tp_lcp_solver *s, branch b, double *overlap, bool *z_is_less) {
    int best = -1;
    *overlap = 0;
    for (int i = 0; i < s->n; i++) {
        double x = s->z[i] / s->column[i] / s->unit, y = s->w[i] * s->row[i] / s->unit, both = fabs(fmin(x, y));
        if (holds(b.zero_z | b.zero_w, i) || (best >= 0 && !(both > *overlap))) continue;
        best = i;
        *overlap = both;
        *z_is_less = x < y;
    }
    return best;
}

tp_lcp_status tp_lcp_enumerate(tp_lcp_solver *s) {
    if (s->n > TP_LCP_SEARCH_SIZE) return TP_LCP_UNSOLVED;
    branch stack[TP_LCP_SEARCH_SIZE + 2] = {{0}};
    int depth = 1, budget = SEARCH_WORK / (s->n * s->n);
    bool proved = true;
    tp_lcp_equilibrate(s);
    for (int visited = 0; depth > 0; visited++) {
        if (visited >= budget || visited >= SEARCH_BRANCHES) return TP_LCP_UNSOLVED;
        branch b = stack[--depth];
        double gap, overlap;
        bool empty = is_empty(s, b, 0, &gap), z_is_less = false;
        if (empty && gap > s->tolerance) continue;
        if (tp_lcp_check(s)) return TP_LCP_SOLVED;
        int i = pair_to_split(s, b, &overlap, &z_is_less);
        if (overlap < NEAR_SOLUTION && tp_lcp_polish(s)) return TP_LCP_SOLVED;
        if (i < 0) {
            proved &= empty;
            continue;
        }
        uint64_t bit = UINT64_C(1) << i;
        stack[depth + z_is_less] = (branch){b.zero_z | bit, b.zero_w};
        stack[depth + !z_is_less] = (branch){b.zero_z, b.zero_w | bit};
        depth += 2;
    }
    return proved ? TP_LCP_NO_SOLUTION : TP_LCP_UNSOLVED;
}
