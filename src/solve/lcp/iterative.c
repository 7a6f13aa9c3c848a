/* The two iterative methods. Both end with a solve on the active set that they have found, where that passes. */
#include "solve/lcp/solver.h"

#include <math.h>
#include <string.h>

enum { NEWTON_STARTS = 3, NEWTON_STEPS = 80, HALVINGS = 30, FIRST_SWEEPS = 8, MOST_SWEEPS = 1 << 14 };

#define SLOPE_AT_KINK (-0.3) /* of phi at x = y = 0, where it has none: about that along x = y */
#define SUFFICIENT_FALL 1e-4 /* Armijo's share of what the slope promises */
/* The merit at which the active set is first worth a solve, and its fall before the next. */
#define FIRST_FINISH 1e-6
#define FINISH_AGAIN 100

/* Newton's method works on the scaled problem: x, y = A x + b, and phi = sqrt(x^2 + y^2) - x - y. */
typedef struct newton {
    tp_lcp_solver *s;
    double *x, *y, *direction, *trial, *gradient;
} newton;

static double fischer_burmeister(double x, double y) {
    double norm = sqrt(x * x + y * y), sum = x + y;
    return sum > 0 ? -2 * x * y / (norm + sum) : norm - sum;
}

/* |phi|^2 / 2 at x. Sets y. */
static double merit(const newton *k, const double *x) {
    tp_lcp_solver *s = k->s;
    for (int j = 0; j < s->n; j++) {
        s->list[j] = j;
        s->z[j] = x[j] * s->column[j] * s->unit;
    }
    s->kernels->multiply(&s->matrix.a, s->list, s->n, s->z, s->q, s->w);
    double sum = 0;
    for (int i = 0; i < s->n; i++) {
        k->y[i] = s->w[i] * s->row[i] / s->unit;
        double phi = fischer_burmeister(x[i], k->y[i]);
        sum += phi * phi;
    }
    return sum / 2;
}

/* Solves (diag(dphi/dx) + diag(dphi/dy) (A + shift I)) direction = -phi. Returns the merit's slope along it. */
static double find_direction(const newton *k, double shift) {
    tp_lcp_solver *s = k->s;
    int n = s->n;
    tp_columns t = tp_lcp_table(s, n, n + 1);
    double *phi = tp_column(&t, n), *by_y = k->trial, *by_x = k->direction, *rows = s->x;
    memset(rows, 0, (size_t)tp_lcp_padded(n) * sizeof *rows);
    for (int i = 0; i < n; i++) {
        double norm = sqrt(k->x[i] * k->x[i] + k->y[i] * k->y[i]);
        by_x[i] = norm > 0 ? k->x[i] / norm - 1 : SLOPE_AT_KINK;
        by_y[i] = norm > 0 ? k->y[i] / norm - 1 : SLOPE_AT_KINK;
        rows[i] = by_y[i] * s->row[i];
        phi[i] = fischer_burmeister(k->x[i], k->y[i]);
    }
    s->kernels->scale(&s->matrix.a, rows, s->column, &t);
    for (int j = 0; j < n; j++) {
        double *column = tp_column(&t, j), sum = 0;
        column[j] += by_x[j];
        for (int i = 0; i < n; i++) sum += column[i] * phi[i];
        k->gradient[j] = sum;
        column[j] += shift * by_y[j];
    }
    s->kernels->eliminate(&t, k->direction, s->work, s->rows);
    double slope = 0;
    for (int j = 0; j < n; j++) slope += k->gradient[j] * k->direction[j];
    return slope;
}

/* Armijo's rule. Moves x and lowers `value`, or is false. */
static bool search_line(const newton *k, double slope, double *value) {
    double length = 1;
    for (int h = 0; h < HALVINGS && slope < 0; h++) {
        for (int j = 0; j < k->s->n; j++) k->trial[j] = k->x[j] + length * k->direction[j];
        double reached = merit(k, k->trial);
        if (reached <= *value + SUFFICIENT_FALL * length * slope) {
            memcpy(k->x, k->trial, (size_t)k->s->n * sizeof *k->x);
            *value = reached;
            return true;
        }
        length /= 2;
    }
    return false;
}

static double steepest_descent(const newton *k) {
    double slope = 0;
    for (int j = 0; j < k->s->n; j++) {
        k->direction[j] = -k->gradient[j];
        slope -= k->gradient[j] * k->gradient[j];
    }
    return slope;
}

static bool finish(const newton *k) {
    tp_lcp_solver *s = k->s;
    merit(k, k->x);
    for (int j = 0; j < s->n; j++) s->z[j] = k->x[j] > k->y[j] ? s->z[j] : 0;
    if (tp_lcp_block_pivot_from(s, 2)) return true;
    merit(k, k->x);
    return tp_lcp_check(s);
}

static bool descend(const newton *k, double damping) {
    double value = merit(k, k->x), next_finish = FIRST_FINISH;
    for (int step = 0; step < NEWTON_STEPS; step++) {
        k->s->iterations++;
        double slope = find_direction(k, damping * fmin(1, sqrt(value)));
        if (!search_line(k, slope, &value) && !search_line(k, steepest_descent(k), &value)) break;
        if (value > next_finish) continue;
        if (finish(k)) return true;
        next_finish = value / FINISH_AGAIN;
    }
    return finish(k);
}

/* Each start has its own shift, over the root of the merit: moderate, nearly none for a regular M, and heavy. */
bool tp_lcp_newton(tp_lcp_solver *s) {
    static const double damping[NEWTON_STARTS] = {1e-2, 1e-8, 1};
    newton k = {s, s->spare[0], s->spare[1], s->spare[2], s->spare[3], s->spare[4]};
    tp_lcp_equilibrate(s);
    for (int start = 0; start < NEWTON_STARTS; start++) {
        for (int j = 0; j < s->n; j++) k.x[j] = start ? 1.0 / start : s->z[j] / (s->column[j] * s->unit);
        if (descend(&k, damping[start])) return true;
    }
    return false;
}

bool tp_lcp_gauss_seidel(tp_lcp_solver *s) {
    double *step = s->spare[0];
    for (int j = 0; j < s->n; j++) {
        double weight = s->matrix.weight[j];
        step[j] = weight > 0 ? weight * weight : 1 / s->matrix.largest[j];
    }
    if (tp_lcp_check(s)) return true;
    for (int sweeps = FIRST_SWEEPS; sweeps <= MOST_SWEEPS && isfinite(s->residual); sweeps *= 2) {
        for (int k = 0; k < sweeps; k++) s->kernels->sweep(&s->matrix.a, step, s->z, s->w, &s->upcoming);
        s->iterations += sweeps;
        if (tp_lcp_polish(s)) return true;
    }
    return false;
}
