/* In the turned axes a row is (h, k): h along the held rows, and k across them. The accelerations along them, x, cancel
 * the biases. One vector (y, a) has the rest: the elastic displacement y, which gives a row the force -h y, and the
 * free accelerations a. The equation of motion, (x, a) = sum of rows times forces, is linear in it but for the
 * directions of friction in space, which Newton's method finds. */
#include "events/laws/forces.h"

#include "solve/least_norm/basis.h"

#include <math.h>
#include <string.h>

/* Newton's method stops after a turn of this size [rad], which leaves its square in the forces. */
static const double LAST_TURN = 1e-6;
enum { MOST_ITERATIONS = 30 };
/* A pivot below this share of its column's stiffness is a mechanism's. */
static const double LEAST_PIVOT = 1e-12;

static double across(const double d[2], const double v[2]) { return d[0] * v[1] - d[1] * v[0]; }
static double along(const double d[2], const double v[2]) { return d[0] * v[0] + d[1] * v[1]; }

static bool aim(double d[2], const double v[2]) {
    double length = sqrt(along(v, v));
    if (!(length > 0)) return false;
    d[0] = v[0] / length;
    d[1] = v[1] / length;
    return true;
}

/* Whether the direction of a point's friction is among the unknowns. */
static bool turns(const tp_cluster_point *p) {
    return p->rows == 3 && (p->mode == TP_POINT_VERGES || (p->mode == TP_POINT_SLIDES && p->lag > 0));
}

/* Past a stop, a slip is mirrored so that friction goes on as it was. Below `still` it keeps its heading. */
static void start_slip(const tp_cluster *c, tp_cluster_point *p) {
    double forward = p->forward, start[2];
    for (int k = 0; k < 2; k++) {
        p->slip[k] = p->from_rest ? c->slack * p->heading[k]
                                  : p->rate[1 + k] + (c->still + (forward < 0 ? -2 * forward : 0)) * p->heading[k];
        start[k] = p->slip[k] + p->lag * tp_most(p->along, 0) * p->heading[k];
    }
    aim(p->heading, start);
}

/* The speed that the direction of a sliding point's friction follows. */
static double leading_speed(const tp_cluster *c, const tp_cluster_point *p) {
    return tp_most(along(p->heading, p->slip) + p->lag * p->along, (p->from_rest ? c->slack : c->still) / 4);
}

/* Adds the force `constant - stiffness (k . unknowns)` on the row b, where k is 0 outside [from, to). */
static void add_force(tp_cluster *c, const double *b, const double *k, int from, int to, double stiffness,
                      double constant) {
    for (int i = 0; i < c->size; i++) {
        if (b[i] == 0) continue;
        tp_add_scaled(to - from, stiffness * b[i], k + from, c->matrix + i * c->size + from);
        c->y[i] += constant * b[i];
    }
}

/* The rate at which friction across the heading opposes the spring, or the leading speed, in that direction. */
static double turning_stiffness(const tp_cluster *c, const tp_cluster_point *p) {
    double limit = p->friction * p->force[0];
    return limit / (p->mode == TP_POINT_VERGES ? tp_most(p->along, p->margin) : leading_speed(c, p));
}

static void add_point(tp_cluster *c, const tp_cluster_point *p) {
    int n = c->size, r = c->by_points.count;
    if (p->mode == TP_POINT_STICKS || p->rows == 1) {
        for (int k = tp_first_row(p); k < p->rows; k++)
            add_force(c, p->turned[k], p->turned[k], 0, r, 1, p->prestress[k]);
        return;
    }
    double *b = c->scratch;
    for (int j = 0; j < n; j++) b[j] = p->leader ? 0 : p->turned[0][j];
    for (int k = 1; k < p->rows; k++) tp_add_scaled(n, -p->friction * p->heading[k - 1], p->turned[k], b);
    add_force(c, b, p->turned[0], 0, r, 1, p->prestress[0]);
    if (!turns(p)) return;
    for (int j = 0; j < n; j++) b[j] = across(p->heading, (double[]){p->turned[1][j], p->turned[2][j]});
    double stiffness = turning_stiffness(c, p);
    if (p->mode == TP_POINT_VERGES) {
        add_force(c, b, b, 0, r, stiffness, stiffness * across(p->heading, p->prestress + 1));
        return;
    }
    double held = across(p->heading, p->bias + 1) + tp_dot_product(r, b, c->x);
    add_force(c, b, b, r, n, stiffness * p->lag, -stiffness * (across(p->heading, p->slip) + p->lag * held));
}

static void assemble(tp_cluster *c) {
    int n = c->size, r = c->by_points.count;
    memset(c->matrix, 0, (size_t)n * (size_t)n * sizeof(double));
    for (int j = 0; j < n; j++) {
        c->matrix[j * n + j] = j >= r;
        c->y[j] = j < r ? -c->x[j] : 0;
    }
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        if (tp_is_loaded(p->mode)) add_point(c, p);
}

static double column_stiffness(const tp_cluster *c, int j) {
    double sum = j >= c->by_points.count;
    for (int i = 0; j < c->by_points.count && i < c->n_held; i++) sum += c->held[i][j] * c->held[i][j];
    return sum;
}

static bool solve(tp_cluster *c) {
    for (int j = 0; j < c->size; j++) c->scratch[j] = LEAST_PIVOT * column_stiffness(c, j);
    return tp_solve_matrix(c, c->scratch);
}

/* Takes a point's answer from the unknowns, and gives the angle by which that turns its friction. */
static double update(const tp_cluster *c, tp_cluster_point *p) {
    int n = c->size, r = c->by_points.count;
    double stiffness = turns(p) ? turning_stiffness(c, p) : 0, *d = p->heading;
    for (int k = 0; k < 3; k++) {
        p->spring[k] = p->acceleration[k] = 0;
        if (k < p->rows) {
            p->spring[k] = p->prestress[k] - tp_dot_product(r, p->turned[k], c->y);
            p->acceleration[k] =
                p->bias[k] + tp_dot_product(r, p->turned[k], c->x) + tp_dot_product(n - r, p->turned[k] + r, c->y + r);
        }
        p->force[k] = p->mode == TP_POINT_STICKS || (k == 0 && tp_is_loaded(p->mode)) ? p->spring[k] : 0;
    }
    if (p->rows == 1 || !tp_is_loaded(p->mode) || p->mode == TP_POINT_STICKS) return 0;
    bool verges = p->mode == TP_POINT_VERGES;
    double lead[2], turn = 0;
    for (int k = 0; k < 2; k++) lead[k] = verges ? -p->spring[1 + k] : p->slip[k] + p->lag * p->acceleration[1 + k];
    double sideways = turns(p) ? -stiffness * across(d, lead) : 0, limit = p->friction * p->force[0];
    p->force[1] = -limit * d[0] - sideways * d[1];
    p->force[2] = -limit * d[1] + sideways * d[0];
    if (turns(p)) {
        double length = verges ? tp_most(along(d, lead), p->margin) : leading_speed(c, p);
        turn = across(d, lead) / length;
        aim(d, (double[]){d[0] - turn * d[1], d[1] + turn * d[0]});
    }
    p->along = along(d, verges ? lead : p->acceleration + 1);
    return turn;
}

double tp_total_load(const tp_cluster *c) {
    double sum = 0;
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) sum += fabs(p->force[0]);
    return sum;
}

static double spring_of(const tp_cluster_point *p) { return sqrt(along(p->spring + 1, p->spring + 1)); }

bool tp_verge_gives_way(const tp_cluster *c) {
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        if (p->mode == TP_POINT_VERGES && !(spring_of(p) <= TP_LONGEST_SPRING / 2 * (tp_total_load(c) + p->margin)))
            return true;
    return false;
}

tp_balance tp_find_forces(tp_cluster *c) {
    tp_cancel(c, TP_BIASES, c->x);
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        p->forward = along(p->heading, p->rate + 1);
        if (p->mode == TP_POINT_SLIDES && p->rows == 3) start_slip(c, p);
    }
    for (int iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
        assemble(c);
        if (!solve(c)) return iteration ? TP_UNSETTLED : TP_SINGULAR;
        double largest = 0;
        for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
            largest = tp_most(fabs(update(c, p)), largest);
        if (largest <= LAST_TURN) return TP_BALANCED;
    }
    return TP_UNSETTLED;
}

void tp_find_levels(const tp_cluster *c, const tp_cluster_point *p, double levels[2]) {
    double limit = p->friction * p->force[0], grip = 0;
    levels[0] = 1 + (p->mode == TP_POINT_GRAZES ? p->acceleration[0] / c->slack
                     : p->mode == TP_POINT_IDLE ? -p->spring[0] / p->margin
                                                : p->force[0] / p->margin);
    if (p->mode == TP_POINT_STICKS) grip = (limit - spring_of(p)) / p->margin;
    if (p->mode == TP_POINT_SLIDES && p->rows > 1) grip = p->forward / c->still - p->stop - 1;
    if (p->mode == TP_POINT_VERGES) {
        /* It ends at either end of its range: back inside the cone, or with a spring that has grown without bound. */
        double load = tp_total_load(c) + p->margin, share = load / (load + fabs(p->along));
        grip = (p->along - limit) * share * (share * share - 1 / (TP_LONGEST_SPRING * TP_LONGEST_SPRING)) / p->margin;
    }
    levels[1] = 1 + grip;
}

void tp_find_slip_times(const tp_cluster *c, const tp_cluster_point *p, double *settling, double *stopping) {
    double braking = c->slack, speed = tp_most(along(p->heading, p->rate + 1), 0) + c->still;
    for (const tp_cluster_point *q = c->points; q < c->points + c->n_points; q++)
        if (q->mode == TP_POINT_SLIDES && q->rows == 3)
            braking +=
                q->friction * fabs(q->force[0]) *
                tp_most(tp_dot_product(c->size, q->row[1], q->row[1]), tp_dot_product(c->size, q->row[2], q->row[2]));
    *settling = speed / braking;
    *stopping = p->along < 0 ? speed / -p->along : INFINITY;
}
