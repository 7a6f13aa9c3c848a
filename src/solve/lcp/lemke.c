/* Lemke's method on the scaled problem: once as it is, and then regularised. */
#include "solve/lcp/tableau.h"

#include <math.h>
#include <string.h>

/* In the scaled problem, a pivot or a difference of ratios below these may be a rounded 0. */
#define LEAST_PIVOT 1e-11
#define TIE 1e-12

#define PROGRESS 0.9     /* of the residual: a proximal step that leaves more is the last at its shift */
#define WITHIN_REACH 100 /* tolerances: refinement gains far less than this */

enum { PIVOTS_PER_UNKNOWN = 16, PROXIMAL_STEPS = 8, FACE_PIVOTS = 8 };

/* An uneven covering vector, from 1/4 to 9/4, meets no ties. */
static double uneven_cover(int i) {
    uint32_t hash = ((uint32_t)i + 1) * 0x9E3779B9U;
    hash = (hash ^ (hash >> 15)) * 0x2C1B3C6DU;
    return 0.25 + (hash >> 8) * 0x1p-23;
}

static tp_tableau set_up(tp_lcp_solver *s) {
    int n = s->n;
    tp_lcp_equilibrate(s);
    tp_tableau tableau = tp_tableau_open(s, n, n, LEAST_PIVOT, TIE);
    s->kernels->scale(&s->matrix.a, s->row, s->column, &tableau.t);
    double *cover = tp_column(&tableau.t, n), per_unit = 1 / s->unit;
    for (int i = 0; i < n; i++) {
        cover[i] = 1;
        tableau.values[i] = s->q[i] * s->row[i] * per_unit;
    }
    return tableau;
}

/* Leaves in z the end of the path, be it a solution or not. */
static void follow_path(tp_lcp_solver *s, tp_tableau *tableau) {
    int n = s->n, limit = PIVOTS_PER_UNKNOWN * (n + 8);
    int left = tp_tableau_start(tableau);
    for (int k = 0; k < limit && left >= 0 && tp_tableau_value(tableau, tableau->artificial) > tableau->tie; k++)
        left = tp_tableau_enter(tableau, left < n ? left + n : left - n);
    double *x = s->work;
    memset(x, 0, (size_t)(n + 1) * sizeof *x);
    for (int i = 0; i < n; i++) x[tableau->basic[i] < n ? n : tableau->basic[i] - n] = tableau->values[i];
    for (int j = 0; j < n; j++) s->z[j] = x[j] * s->column[j] * s->unit;
}

bool tp_lcp_lemke(tp_lcp_solver *s) {
    tp_tableau tableau = set_up(s);
    follow_path(s, &tableau);
    return tp_lcp_polish(s);
}

/* A proximal step from z: the problem with M + shift I and q - shift z. If M is within `shift` of a copositive matrix,
 * its path has no ray. Its bases have a condition of up to 1 / shift, hence the double-double arithmetic. */
static void proximal_step(tp_lcp_solver *s, double shift) {
    tp_tableau tableau = set_up(s);
    tp_tableau_extend(&tableau);
    for (int i = 0; i < s->n; i++) {
        tp_column(&tableau.t, s->n)[i] = uneven_cover(i);
        tp_tableau_add(&tableau, &tp_column(&tableau.t, i)[i], shift);
        tp_tableau_add(&tableau, &tableau.values[i], -shift * (s->z[i] / s->column[i] / s->unit));
    }
    follow_path(s, &tableau);
}

/* A small shift leaves the error shift z, and a large one outweighs errors in M. Those can make the solution a
 * saddle, which proximal steps leave; but they show on which face it lies. */
bool tp_lcp_lemke_regularised(tp_lcp_solver *s) {
    static const double shifts[] = {1e-10, 1e-12, 1e-14, 1e-16, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4};
    size_t bytes = (size_t)s->n * sizeof *s->z;
    double least = INFINITY, *best = s->spare[0];
    for (int k = 0; k < TP_COUNT(shifts); k++) {
        memset(s->z, 0, bytes);
        double before = INFINITY;
        for (int step = 0; step < PROXIMAL_STEPS; step++) {
            proximal_step(s, shifts[k]);
            if (tp_lcp_polish(s)) return true;
            if (s->residual < least) least = s->residual, memcpy(best, s->z, bytes);
            if (!(s->residual < PROGRESS * before)) break;
            before = s->residual;
        }
        if (tp_lcp_block_pivot_on_face(s, sqrt(shifts[k]), FACE_PIVOTS)) return true;
    }
    if (!(least < WITHIN_REACH * s->tolerance)) return false;
    memcpy(s->z, best, bytes);
    if (tp_lcp_refine(s)) return true;
    proximal_step(s, 0); /* refinement is local, and the exact solution may lie on other faces */
    return tp_lcp_check(s) || (s->residual < WITHIN_REACH * s->tolerance && tp_lcp_refine(s));
}
