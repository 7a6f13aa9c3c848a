/* One point whose slip keeps to a line is followed in closed form, with its normal impulse as the clock. Several
 * plastic points stop together. The rest is a chain. */
#include "events/laws/impact.h"

#include <math.h>
#include <string.h>

/* A share of a speed, or of a point's inverse mass, that is rounding. */
static const double ROUNDING = 1e-12;
/* The sine of the angle by which a slip may turn in closed form. */
static const double STRAIGHT = 1e-10;
/* Sliding, stopping, the end of compression and that of the rebound make no more legs than this. */
enum { MOST_LEGS = 6 };
/* A change of speed of so many times what the loads give in a step is an impact. */
static const double JOLT = 64;
static const double OF_SLOW = 0.05;

typedef struct lone {
    double w[3][3], rate[3], friction, weight;
} lone;

static double slip_of(const lone *l) { return sqrt(l->rate[1] * l->rate[1] + l->rate[2] * l->rate[2]); }

/* The impulses for each unit of the normal one, and the rates of change of the velocity. False if the slip turns. */
static bool find_way(const lone *l, double way[3], double change[3]) {
    double heading[2] = {l->rate[1], l->rate[2]};
    bool sticks = false;
    way[0] = 1;
    if (slip_of(l) == 0) {
        double a = l->w[1][1] + ROUNDING * l->weight, b = l->w[1][2], d = l->w[2][2] + ROUNDING * l->weight;
        way[1] = (b * l->w[2][0] - d * l->w[1][0]) / (a * d - b * b);
        way[2] = (b * l->w[1][0] - a * l->w[2][0]) / (a * d - b * b);
        sticks = way[1] * way[1] + way[2] * way[2] <= l->friction * l->friction;
        heading[0] = l->w[1][0];
        heading[1] = l->w[2][0];
    }
    double length = sqrt(heading[0] * heading[0] + heading[1] * heading[1]);
    for (int k = 0; !sticks && k < 2; k++) way[1 + k] = -l->friction * heading[k] / length;
    for (int k = 0; k < 3; k++) change[k] = sticks && k ? 0 : tp_dot_product(3, l->w[k], way);
    return fabs(heading[0] * change[2] - heading[1] * change[1]) <= STRAIGHT * length * l->weight;
}

static void clear_impulses(tp_cluster *c) {
    for (int i = 0; i < c->n_points; i++) memset(c->points[i].impulse, 0, sizeof c->points[i].impulse);
}

static bool disturbs_others(tp_cluster *c, const tp_cluster_point *struck) {
    tp_sum_impulses(c);
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        if (p != struck && tp_rate_after(c, p, 0, c->x) < -p->slow) return true;
    return false;
}

static lone lone_of(const tp_cluster *c, const tp_cluster_point *p) {
    lone l = {.friction = p->friction, .weight = p->weight};
    for (int j = 0; j < p->rows && j < 3; j++) {
        l.rate[j] = p->rate[j];
        for (int k = 0; k < p->rows && k < 3; k++) l.w[j][k] = tp_dot_product(c->size, p->row[j], p->row[k]);
    }
    l.rate[0] = tp_least(l.rate[0], 0);
    return l;
}

/* False if that is not the whole impact, unless it `goes_first`: other points are then struck after it. */
static bool strike_alone(tp_cluster *c, tp_cluster_point *p, bool goes_first) {
    lone l = lone_of(c, p);
    double speed = slip_of(&l) - l.rate[0], stored = 0; /* the work that the rebound has yet to give back */
    bool rebounds = false;
    clear_impulses(c);
    for (int leg = 0; leg < MOST_LEGS; leg++) {
        double way[3], change[3], *rate = l.rate;
        if (slip_of(&l) <= ROUNDING * speed) rate[1] = rate[2] = 0;
        if (!find_way(&l, way, change)) return false;
        double braking = -(rate[1] * change[1] + rate[2] * change[2]),
               square = rate[0] * rate[0] + 2 * change[0] * stored;
        double to_stop = braking > 0 ? slip_of(&l) * slip_of(&l) / braking : INFINITY, to_end = INFINITY;
        /* Friction can lock a mechanism, which then keeps what it has stored. */
        if (to_stop == INFINITY && fabs(change[0]) <= 8 * ROUNDING * l.weight) return leg && fabs(rate[0]) <= p->slow;
        if (!rebounds && change[0] > 0) to_end = -rate[0] / change[0];
        if (rebounds && square > 0) to_end = 2 * stored / (rate[0] + sqrt(square));
        double impulse = tp_least(to_stop, to_end), work = (rate[0] + change[0] * impulse / 2) * impulse;
        if (!(impulse < INFINITY)) return false;
        stored -= work;
        for (int k = 0; k < 3; k++) {
            rate[k] += change[k] * impulse;
            p->impulse[k] += way[k] * impulse;
        }
        if ((disturbs_others(c, p) && !goes_first) || (rebounds && rate[0] < 0)) return false;
        if (to_stop < to_end) {
            rate[1] = rate[2] = 0;
            continue;
        }
        stored *= p->restitution * p->restitution;
        if (rebounds || !(stored > 0)) return true;
        rebounds = true;
        rate[0] = 0;
    }
    return false;
}

/* The impulses do the work p . (u + x / 2) on the relative motion. Where errors have made it positive, they shrink. */
static void add_no_energy(tp_cluster *c) {
    double before = 0, square = tp_dot_product(c->size, c->x, c->x);
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        before += tp_dot_product(p->rows - tp_first_row(p), p->impulse + tp_first_row(p), p->rate + tp_first_row(p));
    if (!(before < 0 && before + square / 2 > 0)) return;
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        for (int k = 0; k < p->rows; k++) p->impulse[k] *= -2 * before / square;
    tp_sum_impulses(c);
}

/* Whether several points have taken impulses, and all are plastic. */
static bool stop_together(const tp_cluster *c, double allowed) {
    int count = 0;
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        if (p->leader || (p->impulse[0] * p->weight <= allowed && p->rate[0] >= -p->slow)) continue;
        if (p->restitution > 0) return false;
        count++;
    }
    return count > 1;
}

/* Adds a plastic impact to the impulses so far. */
static tp_cone_verdict stop_rattle(tp_problems *problems, tp_cluster *c) {
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        for (int k = 0; k < p->rows && k < 3; k++) {
            p->kept[0][k] = p->rate[k];
            p->kept[1][k] = p->impulse[k];
            p->rate[k] = tp_rate_after(c, p, k, c->x);
        }
    tp_cone_verdict verdict = tp_solve_step(problems, c, 0, false);
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        for (int k = 0; k < p->rows && k < 3; k++) {
            p->rate[k] = p->kept[0][k];
            p->impulse[k] += p->kept[1][k];
        }
    tp_sum_impulses(c);
    return verdict;
}

tp_cone_verdict tp_strike(tp_problems *problems, tp_chain *chain, tp_cluster *c, tp_impact_errors errors) {
    tp_cluster_point *first = NULL;
    int count = 0;
    double fastest = 0, slow = INFINITY;
    bool is_plastic = true;
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        if (!(p->rate[0] < -p->slow)) continue;
        first = p;
        count++;
        is_plastic &= p->restitution == 0;
        fastest = tp_most(fastest, -p->rate[0]);
        slow = tp_least(slow, p->slow);
    }
    tp_list_step(problems, c, 0, false);
    if (count == 1 && strike_alone(c, first, false)) return TP_CONE_SOLVED;
    if (problems->problem.driven || (is_plastic && c->n_points > 1)) {
        tp_cone_verdict verdict = tp_solve_step(problems, c, 0, false);
        if (verdict == TP_CONE_SOLVED ? stop_together(c, errors.allowed) : verdict != TP_CONE_UNSOLVED) return verdict;
    }
    /* The late bounces of points that are pressed together need be no more exact than their last, which is cut short.
     */
    double eased = errors.allowed * sqrt(errors.speed / fastest);
    errors.allowed = tp_most(errors.allowed, tp_least(eased, OF_SLOW * slow));
    tp_chain_end end = tp_follow_chain(problems, chain, c, errors);
    if (end == TP_CHAIN_RATTLES) return stop_rattle(problems, c);
    add_no_energy(c);
    return end == TP_CHAIN_PARTED ? TP_CONE_SOLVED : TP_CONE_UNSOLVED;
}

/* Whether pressing on a sliding point would draw it further in. */
static bool digs_in(const tp_cluster *c, const tp_cluster_point *p) {
    lone l = lone_of(c, p);
    double slip = slip_of(&l);
    return slip > p->slow && p->bias[0] < 0 &&
           l.w[0][0] * slip < p->friction * (l.w[0][1] * l.rate[1] + l.w[0][2] * l.rate[2]);
}

bool tp_is_jolt(const tp_cluster *c, double step, double scale) {
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        for (int k = 0; k < p->rows; k++)
            if (fabs(tp_dot_product(c->size, p->row[k], c->x)) > JOLT * scale * step) return true;
    return false;
}

tp_cone_verdict tp_jolt(tp_problems *problems, tp_cluster *c, double step, double scale) {
    tp_cone_verdict verdict = tp_solve_step(problems, c, step, false);
    if (verdict != TP_CONE_SOLVED) return verdict;
    double most = 0;
    tp_cluster_point *first = NULL;
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        if (!p->leader && p->impulse[0] > most && digs_in(c, p)) first = p, most = p->impulse[0];
    if (!tp_is_jolt(c, step, scale)) {
        clear_impulses(c);
        tp_sum_impulses(c);
        return TP_CONE_SOLVED;
    }
    if (!first || strike_alone(c, first, true)) return TP_CONE_SOLVED;
    return tp_solve_step(problems, c, step, false);
}
