/* A cluster's covariance, in as many directions as its points can tell. */
#include "sampling/rare/cluster.h"

#include "expr/scalar.h"

#include <math.h>

enum { POINTS_AN_AXIS = 3, SPARE_POINTS = 4, SWEEPS = 8 };
/* A narrow variance is taken so much larger: beyond a limit the tail is exponential, and a Gaussian's is thinner. */
static const double WIDENING = 2;
/* Narrower than this, a density would be lost in the rounding of the scores. */
static const double LEAST_VARIANCE = 1e-24;

typedef double matrix[TP_MOST_AXES][TP_MOST_AXES];

typedef struct spread {
    double size;             /* the cluster's effective one */
    double *mean, *variance; /* of each score */
} spread;

static void measure(const tp_cloud *cloud, const tp_cluster *c, spread *s) {
    double squares = 0;
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < cloud->count; i++) {
            double held = c->held[i] / c->share;
            const double *x = cloud->x + (size_t)i * cloud->d;
            squares += pass ? 0 : held * held;
            for (int j = 0; held > 1e-12 && j < cloud->d; j++)
                if (pass)
                    s->variance[j] += held * (x[j] - s->mean[j]) * (x[j] - s->mean[j]);
                else
                    s->mean[j] += held * x[j];
        }
    s->size = 1 / squares;
}

/* Adds what the next axis has beyond those before it, unless that is nothing. */
static void orthogonalise(int d, tp_cluster *c) {
    double *axis = c->axes + (size_t)c->n_axes * d, before = tp_dot_product(d, axis, axis);
    for (const double *other = c->axes; other < axis; other += d) {
        double along = tp_dot_product(d, axis, other);
        for (int j = 0; j < d; j++) axis[j] -= along * other[j];
    }
    double left = tp_dot_product(d, axis, axis), factor = left > 1e-6 * before ? 1 / sqrt(left) : 0;
    for (int j = 0; j < d; j++) axis[j] *= factor;
    c->n_axes += factor > 0;
}

/* All scores if there are points enough. Else the mean's direction, and the scores whose variance stands out. */
static void choose_axes(int d, const spread *s, tp_cluster *c) {
    int most = (int)fmin(TP_MOST_AXES, (s->size - SPARE_POINTS) / POINTS_AN_AXIS);
    double typical = 0, bound = (tp_significance(d) + 1) * sqrt(2 / s->size);
    for (int j = 0; j < d; j++) typical += s->variance[j] / d;
    if (most > 0 && most < d) {
        memcpy(c->axes, c->mean, (size_t)d * sizeof *c->axes);
        orthogonalise(d, c);
    }
    for (int j = 0; j < d && c->n_axes < most; j++) {
        if (most < d && !(fabs(tp_scalar_log(s->variance[j] / typical)) > bound)) continue;
        c->axes[(size_t)c->n_axes * d + j] = 1;
        orthogonalise(d, c);
    }
}

static void turn(double *p, double *q, double cosine, double sine) {
    double first = cosine * *p - sine * *q;
    *q = sine * *p + cosine * *q;
    *p = first;
}

/* Jacobi's method, which turns the axes with the matrix. LAPACK's bits would depend on the CPU. */
static void diagonalise(int d, matrix a, tp_cluster *c) {
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int p = 0; p < c->n_axes; p++)
            for (int q = 0; q < p; q++) {
                if (!(a[p][q] * a[p][q] > 1e-20 * a[p][p] * a[q][q])) continue;
                double theta = (a[q][q] - a[p][p]) / (2 * a[p][q]);
                double t = copysign(1, theta) / (fabs(theta) + sqrt(theta * theta + 1)), cosine = 1 / sqrt(t * t + 1);
                for (int k = 0; k < c->n_axes; k++) turn(&a[k][p], &a[k][q], cosine, t * cosine);
                for (int k = 0; k < c->n_axes; k++) turn(&a[p][k], &a[q][k], cosine, t * cosine);
                for (int j = 0; j < d; j++)
                    turn(&c->axes[(size_t)p * d + j], &c->axes[(size_t)q * d + j], cosine, t * cosine);
            }
}

static void add_covariance(const tp_cloud *cloud, const tp_cluster *c, const spread *s, matrix a) {
    int d = cloud->d;
    double centre[TP_MOST_AXES], along[TP_MOST_AXES];
    for (int p = 0; p < c->n_axes; p++) centre[p] = tp_dot_product(d, c->axes + (size_t)p * d, s->mean);
    for (int i = 0; i < cloud->count; i++)
        for (int p = 0; c->held[i] > 1e-12 * c->share && p < c->n_axes; p++) {
            along[p] = tp_dot_product(d, c->axes + (size_t)p * d, cloud->x + (size_t)i * d) - centre[p];
            for (int q = 0; q <= p; q++) a[q][p] = a[p][q] += c->held[i] / c->share * along[p] * along[q];
        }
}

bool tp_shape_cluster(const tp_cloud *cloud, tp_arena *arena, tp_cluster *c) {
    int d = cloud->d;
    spread s = {.mean = TP_TAKE(arena, double, d), .variance = TP_TAKE(arena, double, d)};
    c->axes = TP_TAKE(arena, double, (size_t)d *TP_MOST_AXES);
    if (arena->failed) return false;
    c->sd = 1;
    measure(cloud, c, &s);
    c->size = s.size;
    choose_axes(d, &s, c);
    matrix a = {{0}};
    add_covariance(cloud, c, &s, a);
    diagonalise(d, a, c);
    double rest = 0;
    for (int j = 0; j < d; j++) rest += s.variance[j];
    for (int p = 0; p < c->n_axes; p++) {
        /* A narrow axis needs its mean unshrunk. */
        const double *axis = c->axes + (size_t)p * d;
        double shrunk = tp_dot_product(d, axis, s.mean) - tp_dot_product(d, axis, c->mean);
        for (int j = 0; j < d; j++) c->mean[j] += shrunk * axis[j];
        double wider = WIDENING * (1 + c->n_axes / s.size) * a[p][p];
        c->axis_sd[p] = sqrt(fmax(fmin(wider, fmax(a[p][p], 1)), LEAST_VARIANCE));
        rest -= a[p][p];
    }
    if (c->n_axes == d || s.size < SPARE_POINTS) return true;
    rest *= s.size / (s.size - 1) / (d - c->n_axes);
    double chance = 3 * sqrt(2 / ((d - c->n_axes) * (s.size - 1)));
    if (fabs(rest - 1) > chance) c->sd = sqrt(fmax(rest, 1 / (WIDENING * WIDENING)));
    return true;
}
