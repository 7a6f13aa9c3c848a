#include "events/laws/substep.h"

#include "events/laws/problems.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { MOST_SWEEPS = 12, MOST_NEWTON_STEPS = 30, MOST_DISC_ITERATIONS = 30 };
/* Sweeps are slow if one leaves more than this share of the change before it. */
static const double SLOW_SWEEP = 0.1;
/* A Newton step of this share of what is allowed is rounding. */
static const double STALLED = 1e-2;
static const double ROUNDING = 1e-12;

tp_blow tp_blow_at(const tp_cluster *c, const tp_cluster_point *p) {
    tp_blow b = {.w_normal = tp_dot_product(c->size, p->row[0], p->row[0]),
                 .w = {ROUNDING * p->weight, 0, ROUNDING * p->weight}};
    for (int j = 1; j < p->rows && j < 3; j++)
        for (int k = j; k < p->rows && k < 3; k++) b.w[j + k - 2] += tp_dot_product(c->size, p->row[j], p->row[k]);
    return b;
}

/* p = -(w + shift)^-1 b, with Newton's method on 1 / |p|. */
bool tp_least_in_disc(const double w[3], const double b[2], double radius, double p[2]) {
    double shift = 0, length = 0;
    for (int i = 0; i < MOST_DISC_ITERATIONS; i++) {
        double a = w[0] + shift, d = w[2] + shift, inverse = 1 / (a * d - w[1] * w[1]);
        p[0] = (w[1] * b[1] - d * b[0]) * inverse;
        p[1] = (w[1] * b[0] - a * b[1]) * inverse;
        length = sqrt(p[0] * p[0] + p[1] * p[1]);
        if (length <= radius * (1 + ROUNDING)) break;
        double slope = (d * p[0] * p[0] - 2 * w[1] * p[0] * p[1] + a * p[1] * p[1]) * inverse;
        shift += (length / radius - 1) * length * length / slope;
    }
    for (int k = 0; length > radius && k < 2; k++) p[k] *= radius / length;
    return shift > 0;
}

/* Gives the change of speed. */
static double rub(const tp_cluster *c, const tp_cluster_point *p, tp_blow *b, double *x) {
    double slip[2] = {0}, next[2] = {0}, radius = p->friction * b->impulse[0], change = 0;
    for (int k = 1; k < p->rows && k < 3; k++)
        slip[k - 1] = tp_rate_after(c, p, k, x) - b->w[k - 1] * b->impulse[1] - b->w[k] * b->impulse[2];
    if (p->rows == 2)
        next[0] = tp_most(-radius, tp_least(-slip[0] / b->w[0], radius));
    else
        tp_least_in_disc(b->w, slip, radius, next);
    for (int k = 1; k < p->rows && k < 3; k++) {
        tp_add_scaled(c->size, next[k - 1] - b->impulse[k], p->row[k], x);
        change += fabs(next[k - 1] - b->impulse[k]) * p->weight;
        b->impulse[k] = next[k - 1];
        b->grip[k - 1] = next[k - 1] / radius;
    }
    return change;
}

static bool rubs(const tp_cluster_point *p, const tp_blow *b) { return p->friction * b->impulse[0] > 0 && p->rows > 1; }

bool tp_sweep_blows(const tp_cluster *c, tp_blow *blows, double allowed, double *x) {
    int rubbing = 0;
    for (int i = 0; i < c->n_points; i++) {
        const tp_cluster_point *p = &c->points[i];
        tp_blow *b = &blows[i];
        for (int k = 1; k < 3; k++) b->impulse[k] = p->friction * b->impulse[0] * b->grip[k - 1];
        for (int k = tp_first_row(p); b->impulse[0] > 0 && k < p->rows && k < 3; k++)
            tp_add_scaled(c->size, b->impulse[k], p->row[k], x);
        rubbing += rubs(p, b);
    }
    double last = INFINITY;
    for (int sweep = 0; sweep < MOST_SWEEPS; sweep++) {
        double change = 0;
        for (int i = 0; i < c->n_points; i++)
            if (rubs(&c->points[i], &blows[i])) change += rub(c, &c->points[i], &blows[i], x);
        if (rubbing == 1 || change <= allowed) return true;
        if (!(change <= SLOW_SWEEP * last)) return false;
        last = change;
    }
    return false;
}

static double slip_of(const tp_blow *b) { return sqrt(b->rate[1] * b->rate[1] + b->rate[2] * b->rate[2]); }

/* Newton's method is primal and dual, after Chan, Golub and Mulet: the grip z is an unknown of its own, with
 * z max(|slip|, creep) = -slip. As the rates change by u, it becomes `value - slope u`, and so do the impulses. */
typedef struct linear_law {
    double value[3], slope[3][3];
} linear_law;

static linear_law grip_law(const tp_blow *b, double creep) {
    linear_law law = {0};
    double slip = slip_of(b), inverse = 1 / tp_most(slip, creep), turning = slip > creep ? inverse : 0;
    for (int j = 1; j < 3; j++) {
        law.value[j] = -b->rate[j] * inverse;
        for (int k = 1; k < 3; k++) law.slope[j][k] = inverse * ((j == k) + b->grip[j - 1] * b->rate[k] * turning);
    }
    return law;
}

static bool presses(const tp_blow *b) { return b->impulse[0] > 0 || b->push - b->damper * b->rate[0] > 0; }

static linear_law impulse_law(const tp_cluster_point *p, const tp_blow *b, const linear_law *grip) {
    linear_law law = {{b->push - b->damper * b->rate[0]}, {{b->damper}}};
    for (int j = 1; j < p->rows && j < 3; j++) {
        double per_load = p->friction * b->grip[j - 1], limit = p->friction * b->impulse[0];
        law.value[j] = limit * grip->value[j] + per_load * (law.value[0] - b->impulse[0]);
        law.slope[j][0] = per_load * b->damper;
        for (int k = 1; k < p->rows && k < 3; k++) law.slope[j][k] = limit * grip->slope[j][k];
    }
    return law;
}

static void add_point(tp_cluster *c, const tp_cluster_point *p, const tp_blow *b, double creep) {
    int n = c->size;
    linear_law grip = grip_law(b, creep), law = impulse_law(p, b, &grip);
    for (int j = tp_first_row(p); j < p->rows && j < 3; j++) {
        tp_add_scaled(n, law.value[j], p->row[j], c->y);
        if (j == 0 && b->damper == 0) continue;
        memset(c->scratch, 0, (size_t)n * sizeof(double));
        for (int k = 0; k < p->rows && k < 3; k++)
            if (law.slope[j][k] != 0) tp_add_scaled(n, law.slope[j][k], p->row[k], c->scratch);
        for (int i = 0; i < n; i++)
            if (p->row[j][i] != 0) tp_add_scaled(n, p->row[j][i], c->scratch, c->matrix + i * n);
    }
}

/* Takes the change of x in `y`, and gives about the speed by which the point then misses its laws. */
static double update_point(const tp_cluster *c, const tp_cluster_point *p, tp_blow *b, double creep, double *rounding) {
    linear_law grip = grip_law(b, creep), law = presses(b) ? impulse_law(p, b, &grip) : (linear_law){0};
    double change[3] = {0}, most = 0;
    for (int k = 0; k < p->rows && k < 3; k++) b->rate[k] += change[k] = tp_dot_product(c->size, p->row[k], c->y);
    for (int k = 0; k < 3; k++) {
        b->impulse[k] = law.value[k] - tp_dot_product(3, law.slope[k], change);
        if (k) b->grip[k - 1] = grip.value[k] - tp_dot_product(3, grip.slope[k], change);
        most = tp_most(fabs(law.slope[k][k]), most);
    }
    *rounding += DBL_EPSILON * most * p->weight;
    double size = sqrt(b->grip[0] * b->grip[0] + b->grip[1] * b->grip[1]), slip = slip_of(b);
    for (int k = 0; size > 1 && k < 2; k++) b->grip[k] /= size;
    double load = tp_most(b->push - b->damper * b->rate[0], 0), limit = p->friction * load;
    double miss = (load > 0) == (b->impulse[0] > 0) && b->impulse[0] >= 0 ? 0 : fabs(b->impulse[0] - load) * p->weight;
    double mobility = slip < creep ? tp_least(creep / limit, p->weight) : p->weight;
    for (int k = 1; k < p->rows && k < 3; k++)
        miss += fabs(b->impulse[k] + limit * b->rate[k] / tp_most(slip, creep)) * mobility;
    b->impulse[0] = tp_most(b->impulse[0], 0);
    return miss;
}

void tp_solve_blows(tp_cluster *c, tp_blow *blows, double creep, double allowed, double *x) {
    int n = c->size;
    double *gained = memset(c->x, 0, (size_t)n * sizeof(double));
    for (int i = 0; i < c->n_points; i++)
        for (int k = 0; k < c->points[i].rows && k < 3; k++) blows[i].rate[k] = tp_rate_after(c, &c->points[i], k, x);
    for (int step = 0; step < MOST_NEWTON_STEPS; step++) {
        memset(c->matrix, 0, (size_t)n * (size_t)n * sizeof(double));
        for (int j = 0; j < n; j++) c->matrix[j * n + j] = 1, c->y[j] = -gained[j];
        for (int i = 0; i < c->n_points; i++)
            if (presses(&blows[i])) add_point(c, &c->points[i], &blows[i], creep);
        if (!tp_solve_matrix(c, NULL)) break;
        tp_add_scaled(n, 1, c->y, gained);
        double miss = 0, rounding = 0, weight = 0;
        for (int i = 0; i < c->n_points; i++) {
            miss += update_point(c, &c->points[i], &blows[i], creep, &rounding);
            weight = tp_most(c->points[i].weight, weight);
        }
        double change = sqrt(weight * tp_dot_product(n, c->y, c->y));
        if (miss + rounding * change <= allowed || (step && change <= STALLED * allowed)) break;
    }
    tp_add_scaled(n, 1, gained, x);
}
