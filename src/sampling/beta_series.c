/* The quantile's log-odds are a smooth function of the probability's normal score, so a Chebyshev series of a few dozen
 * terms gives them to rounding. Scores beyond its reach, and shapes for which it converges slowly, are solved for. */
#include "sampling/beta_series.h"

#include "expr/scalar.h"
#include "sampling/beta.h"
#include "sampling/normal.h"

#include <math.h>

enum { NODES = 96, MOST_TERMS = 72 };
#define REACH 4.0    /* standard deviations */
#define LOPSIDED 8.0 /* shapes far apart have log-odds near 40, whose rounding leaves so much more in a coefficient */

/* cos(pi k / (2 NODES)) over a whole turn, from small angles so that each is right to rounding. */
static void fill_cosines(double cosines[4 * NODES]) {
    double step = M_PI / (2 * NODES);
    for (int k = 0; k <= NODES; k++)
        cosines[k] = 2 * k < NODES ? tp_scalar_cos(k * step) : tp_scalar_sin((NODES - k) * step);
    for (int k = NODES + 1; k < 4 * NODES; k++)
        cosines[k] = k <= 2 * NODES ? -cosines[2 * NODES - k] : cosines[4 * NODES - k];
}

/* At the scores REACH cos(pi (j + 1/2) / NODES). The constants that it folds stay out of the study's graph. */
static bool tabulate(double a, double b, const double *cosines, double log_odds[NODES]) {
    tp_graph *scratch = tp_graph_create();
    if (!scratch) return false;
    for (int j = 0; j < NODES / 2; j++) {
        double tail = tp_normal_tail(tp_constant(scratch, REACH * cosines[2 * j + 1]))->value;
        log_odds[j] = -tp_beta_log_odds(tail, b, a);
        log_odds[NODES - 1 - j] = tp_beta_log_odds(tail, a, b);
    }
    bool whole = tp_graph_status(scratch, NULL) == TP_OK;
    tp_graph_destroy(scratch);
    return whole;
}

/* Finds the coefficients of the log-odds less `centre`. Gives how many stand above rounding, or 0 for too many.
 * `size` is the least that rounding is relative to. */
static int fit(const double *cosines, const double log_odds[NODES], double centre, double size, double c[NODES]) {
    for (int k = 0; k < NODES; k++) {
        c[k] = 0;
        for (int j = 0; j < NODES; j++) c[k] += (log_odds[j] - centre) * cosines[k * (2 * j + 1) % (4 * NODES)];
        c[k] *= (k ? 2.0 : 1.0) / NODES;
        size = fmax(size, fabs(c[k]));
    }
    int terms = NODES;
    while (terms > 2 && fabs(c[terms - 1]) < 0x1p-51 * size) terms--;
    return terms <= MOST_TERMS ? terms : 0;
}

/* Clenshaw's recurrence for the sum of c_k T_k(x). */
static tp_expr chebyshev(tp_expr x, const double *c, int terms) {
    tp_expr twice = tp_scale(2, x), next = tp_like(x, 0), after = next;
    for (int k = terms - 1; k >= 0; k--) {
        tp_expr sum = tp_fma(k ? twice : x, next, tp_sub(tp_like(x, c[k]), after));
        after = next;
        next = sum;
    }
    return next;
}

/* The log-odds against, or NULL if they have no series. It holds where `beyond` does not. */
static tp_expr series(tp_tails at, tp_expr alpha, tp_expr beta, double size, tp_expr *beyond) {
    if (!tp_is_constant(alpha) || !tp_is_constant(beta)) return NULL;
    double a = alpha->value, b = beta->value, cosines[4 * NODES], log_odds[NODES], c[NODES];
    if (!(a > 0 && b > 0 && isfinite(a + b))) return NULL;
    fill_cosines(cosines);
    if (!tabulate(a, b, cosines, log_odds)) return NULL;
    double centre = log_odds[NODES / 2];
    int terms = fit(cosines, log_odds, centre, size, c);
    if (!terms) return NULL;
    tp_expr x = tp_scale(1 / REACH, tp_normal_score(at.below, at.above));
    *beyond = tp_gt(tp_abs(x), tp_like(x, 1));
    return tp_sub(tp_like(x, -centre), chebyshev(x, c, terms));
}

tp_expr tp_beta_draw(tp_expr probability, tp_expr alpha, tp_expr beta) {
    tp_expr solved = tp_call(tp_beta_quantile, probability, alpha, beta), one = tp_like(probability, 1), beyond;
    tp_expr against = series((tp_tails){probability, tp_sub(one, probability)}, alpha, beta, 1, &beyond);
    return against ? tp_when(beyond, solved, tp_inverse(tp_add(one, tp_exp(against)))) : solved;
}

/* `tail` is the probability below, or minus that above. */
static double solve_log_odds(double tail, double a, double b) {
    if (!(fabs(tail) > 0 && fabs(tail) < 1 && a > 0 && b > 0 && isfinite(a + b))) return NAN;
    return tail > 0 ? tp_beta_log_odds(tail, a, b) : -tp_beta_log_odds(-tail, b, a);
}

tp_expr tp_beta_odds(tp_tails at, tp_expr alpha, tp_expr beta) {
    tp_expr tail = tp_select(tp_le(at.below, at.above), at.below, tp_neg(at.above)), beyond;
    tp_expr solved = tp_call(solve_log_odds, tail, alpha, beta), against = series(at, alpha, beta, LOPSIDED, &beyond);
    return tp_exp(against ? tp_when(beyond, solved, tp_neg(against)) : solved);
}

tp_tails tp_beta_tails(tp_expr odds, tp_expr alpha, tp_expr beta) {
    tp_expr log_odds = tp_log(odds);
    return (tp_tails){tp_call(tp_beta_below, log_odds, alpha, beta),
                      tp_call(tp_beta_below, tp_neg(log_odds), beta, alpha)};
}
