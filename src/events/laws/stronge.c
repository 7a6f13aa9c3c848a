/* An impact at one point, with its normal impulse as the clock. Each leg on which the slip keeps to a line is in closed
 * form. Where it turns, Dormand and Prince's steps lead up to a last leg that is straight enough. */
#include "events/laws/impact.h"
#include "events/laws/substep.h"
#include "expr/scalar.h"
#include "ode/method.h"

#include <math.h>
#include <string.h>

/* A share of a speed, or of a point's inverse mass, that is rounding. */
static const double ROUNDING = 1e-12;
/* The share of the allowed error that a leg may have for being taken as straight. */
static const double STRAIGHT = 0.1;
/* Below this share of the point's inverse mass, a joint all but forbids some slip. */
static const double LEAST_MOBILITY = 1e-3;
/* A step goes at most this share of the way to the end of its leg. */
static const double TOWARDS_END = 0.9;
static const double SAFETY = 0.8, MOST_GROWTH = 5, LEAST_GROWTH = 0.2;
enum { MOST_TRIALS = 10000 };

/* A state is the point's three rates, its three impulses, and the work that the rebound has yet to give back. */
enum { IMPULSE = 3, STORED = 6, SIZE };

typedef struct lone {
    tp_cluster *c;
    tp_cluster_point *p;
    double w[3][3], allowed;
    bool rebounds, tells;
    double state[SIZE];
    double wish; /* the next step [N s]; 0 before the first */
} lone;

static double slip_of(const double *rate) { return sqrt(rate[1] * rate[1] + rate[2] * rate[2]); }

/* The share of the normal work that counts towards the rebound's. */
static double work_share(const lone *l) { return l->rebounds ? 1 : l->p->restitution * l->p->restitution; }

/* A slip that starts from rest takes the one direction in which it keeps to a line. */
static void find_change(const lone *l, const double *state, double *change) {
    double slip = slip_of(state), *way = change + IMPULSE, guard = ROUNDING * l->p->weight;
    bool sticks = false;
    way[0] = 1;
    for (int k = 1; k < 3; k++) way[k] = slip > 0 ? -l->p->friction * state[k] / slip : 0;
    if (slip == 0 && l->p->rows > 1)
        sticks = !tp_least_in_disc((double[]){l->w[1][1] + guard, l->w[1][2], l->w[2][2] + guard}, l->w[0] + 1,
                                   l->p->friction, way + 1);
    for (int k = 0; k < 3; k++) change[k] = sticks && k ? 0 : tp_dot_product(3, l->w[k], way);
    change[STORED] = -work_share(l) * state[0];
}

static void tell(const lone *l, const double *way, double impulse, double weight) {
    if (!l->tells || weight == 0) return;
    for (tp_cluster_point *p = l->c->points; p < l->c->points + l->c->n_points; p++)
        for (int k = 0; k < 3; k++) p->piece[k] = p == l->p ? impulse * way[k] : 0;
    l->c->path.tell(l->c->path.context, weight);
}

/* A trial step, which stands if it is accurate and stays within its leg. The slip is `turning` [rad/(N s)]. */
static void step_along_curve(lone *l, double leg, double turning) {
    const tp_runge_kutta *method = &tp_dormand_prince;
    const double *state = l->state;
    if (l->wish == 0) l->wish = LEAST_GROWTH * slip_of(state) / (l->p->friction * (l->w[1][1] + l->w[2][2]));
    double h = tp_least(l->wish, TOWARDS_END * leg), changes[TP_MOST_STAGES + 1][SIZE], next[SIZE] = {0},
           apart[3] = {0};
    if (l->tells) h = tp_least(h, TP_PATH_PIECE / turning);
    for (int s = 0; s <= method->n_stages; s++) {
        memcpy(next, state, sizeof next);
        for (int j = 0; j < s; j++) tp_add_scaled(SIZE, h * method->a[s][j], changes[j], next);
        find_change(l, next, changes[s]);
        tp_add_scaled(3, h * method->error[s], changes[s], apart);
    }
    double error = (fabs(apart[0]) + slip_of(apart)) / l->allowed;
    bool stays =
        next[1] * state[1] + next[2] * state[2] > 0 && (l->rebounds ? next[0] > 0 && next[STORED] > 0 : next[0] < 0);
    double growth = tp_most(SAFETY * tp_scalar_pow(error, -1.0 / method->error_order), LEAST_GROWTH);
    l->wish = h * tp_least(growth, stays ? MOST_GROWTH : 0.5);
    if (!(error <= 1 && stays)) return;
    for (int s = 0; s < method->n_stages; s++) tell(l, changes[s] + IMPULSE, h, method->a[method->n_stages][s]);
    memcpy(l->state, next, sizeof next);
}

static double across_of(const lone *l, const double *change) {
    return fabs(l->state[1] * change[2] - l->state[2] * change[1]);
}

static bool is_straight(const lone *l, const double *change, double leg) {
    double slip = slip_of(l->state), across = across_of(l, change);
    if (across <= ROUNDING * slip * l->p->weight) return true;
    double felt = tp_least(l->p->friction * (l->w[1][1] + l->w[2][2]) * leg / slip, 1);
    return across * leg * felt <= STRAIGHT * l->allowed * slip;
}

static bool disturbs_others(const lone *l) {
    tp_cluster *c = l->c;
    memcpy(l->p->impulse, l->state + IMPULSE, sizeof l->p->impulse);
    tp_sum_impulses(c);
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        if (p != l->p && tp_rate_after(c, p, 0, c->x) < -p->slow) return true;
    return false;
}

/* The friction's impulse that takes away this slip. Both have their parts at 1 and 2. */
static void impulse_against(const lone *l, const double *slip, double impulse[3]) {
    double determinant = l->w[1][1] * l->w[2][2] - l->w[1][2] * l->w[1][2];
    impulse[0] = 0;
    for (int k = 1; k < 3; k++) impulse[k] = (l->w[1][2] * slip[3 - k] - l->w[3 - k][3 - k] * slip[k]) / determinant;
}

/* The least inverse mass in the tangent plane. */
static double least_mobility(const lone *l) {
    double half = (l->w[1][1] - l->w[2][2]) / 2;
    return (l->w[1][1] + l->w[2][2]) / 2 - sqrt(half * half + l->w[1][2] * l->w[1][2]);
}

/* Whether an impulse of up to `most` could make another point approach, whichever way the friction acts. */
static bool may_disturb_others(const lone *l, double most) {
    tp_cluster *c = l->c;
    memcpy(l->p->impulse, l->state + IMPULSE, sizeof l->p->impulse);
    tp_sum_impulses(c);
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        if (p == l->p) continue;
        double w[3];
        for (int k = 0; k < 3; k++) w[k] = tp_dot_product(c->size, p->row[0], l->p->row[k]);
        if (tp_rate_after(c, p, 0, c->x) + most * tp_least(w[0] - l->p->friction * slip_of(w), 0) < -p->slow)
            return true;
    }
    return false;
}

/* A point that sticks within its compression has the same rates from then on, however its slip has turned. Only the
 * work depends on that, and it does not count without restitution. So if that is sure, one leg with a steady friction
 * takes the place of the curve, whose steps would shrink with the slip.
 *
 * Over a normal impulse p, the slip s is stopped by the friction a + b p. The root of -a . s falls at least as fast as
 * (mu - |b|) times that of the least mobility, which gives the `most` that p can be. */
static bool cut_to_stop(lone *l) {
    double *state = l->state, mu = l->p->friction, mobility = least_mobility(l), a[3], b[3];
    if (l->rebounds || l->tells || !(mobility > LEAST_MOBILITY * l->p->weight)) return false;
    impulse_against(l, state, a);
    impulse_against(l, l->w[0], b);
    double spare = mu - slip_of(b), most = sqrt(-tp_dot_product(3, a, state) / mobility) / spare;
    double coupling = mu * slip_of(l->w[0]), doubt = work_share(l) * coupling * most * most;
    if (!(spare > 0 && state[0] + (l->w[0][0] + coupling) * most < 0) ||
        !(doubt <= STRAIGHT * l->allowed * sqrt(2 * state[STORED] / l->w[0][0])) || may_disturb_others(l, most))
        return false;
    double along = tp_dot_product(3, a, b), square = tp_dot_product(3, a, a), room = spare * (mu + slip_of(b));
    double leg = (along + sqrt(along * along + room * square)) / room; /* |a + b p| = mu p */
    const double impulse[3] = {leg, a[1] + b[1] * leg, a[2] + b[2] * leg};
    double change = tp_dot_product(3, l->w[0], impulse);
    state[STORED] -= work_share(l) * (state[0] + change / 2) * leg;
    state[0] += change;
    state[1] = state[2] = 0;
    tp_add_scaled(3, 1, impulse, state + IMPULSE);
    return true;
}

/* The impulses, along a line, at which the slip stops; compression and rebound give way to each other; and the rebound
 * is over. */
typedef struct leg_ends {
    double stop, turn, end;
} leg_ends;

static leg_ends ends_of(const lone *l, const double *change) {
    const double *rate = l->state;
    double braking = -(rate[1] * change[1] + rate[2] * change[2]);
    double square = rate[0] * rate[0] + 2 * change[0] * rate[STORED];
    return (leg_ends){braking > 0 ? (rate[1] * rate[1] + rate[2] * rate[2]) / braking : INFINITY,
                      (l->rebounds ? change[0] < 0 : change[0] > 0) ? -rate[0] / change[0] : INFINITY,
                      l->rebounds && square > 0 ? 2 * rate[STORED] / (rate[0] + sqrt(square)) : INFINITY};
}

static bool follow(lone *l, bool goes_first) {
    double *state = l->state, speed = slip_of(state) - state[0];
    for (int trial = 0; trial < MOST_TRIALS; trial++) {
        double change[SIZE];
        if (slip_of(state) <= (l->wish > 0 ? STRAIGHT * l->allowed : ROUNDING * speed)) state[1] = state[2] = 0;
        find_change(l, state, change);
        leg_ends ends = ends_of(l, change);
        double leg = tp_least(ends.stop, tp_least(ends.turn, ends.end));
        if (!is_straight(l, change, leg)) {
            if (cut_to_stop(l)) continue;
            step_along_curve(l, leg, across_of(l, change) / (state[1] * state[1] + state[2] * state[2]));
            if (disturbs_others(l) && !goes_first) return false;
            continue;
        }
        /* Friction can lock a mechanism, which then keeps what it has stored. */
        if (ends.stop == INFINITY && fabs(change[0]) <= 8 * ROUNDING * l->p->weight)
            return trial && fabs(state[0]) <= l->p->slow;
        if (!(leg < INFINITY)) return false;
        change[STORED] -= work_share(l) * change[0] * leg / 2;
        tp_add_scaled(SIZE, leg, change, state);
        tell(l, change + IMPULSE, leg, 1);
        if (disturbs_others(l) && !goes_first) return false;
        if (leg == ends.end || (leg == ends.turn && !(state[STORED] > 0))) return true;
        if (leg == ends.stop) state[1] = state[2] = 0;
        if (leg == ends.turn) state[0] = 0, l->rebounds = !l->rebounds;
    }
    return false;
}

static lone lone_of(tp_cluster *c, tp_cluster_point *p, double allowed) {
    lone l = {c, p, .allowed = allowed};
    for (int j = 0; j < p->rows && j < 3; j++) {
        l.state[j] = p->rate[j];
        for (int k = 0; k < p->rows && k < 3; k++) l.w[j][k] = tp_dot_product(c->size, p->row[j], p->row[k]);
    }
    l.state[0] = tp_least(l.state[0], 0);
    return l;
}

bool tp_strike_alone(tp_cluster *c, tp_cluster_point *p, double allowed, bool goes_first) {
    lone l = lone_of(c, p, allowed);
    tp_clear_impulses(c);
    if (!follow(&l, goes_first)) return false;
    if (!c->path.tell || p->rows == 1) return true;
    l = lone_of(c, p, allowed);
    l.tells = true;
    return follow(&l, goes_first);
}

bool tp_digs_in(tp_cluster *c, tp_cluster_point *p) {
    lone l = lone_of(c, p, 0);
    double change[SIZE];
    find_change(&l, l.state, change);
    return slip_of(l.state) > p->slow && p->bias[0] < 0 && change[0] < 0;
}
