/* Principal pivoting: the forces of a guess show which point breaks its law the most, and that point changes its mode.
 * The forces are those of the smooth phase that follows, so its levels start positive. With friction it can cycle, as
 * in a wedge. The springs are then prestressed, so that only a small change is left to find: with the forces of a
 * moment ago, or else with the cone solver's. */
#include "events/laws/modes.h"

#include "events/laws/forces.h"

#include <math.h>
#include <string.h>

/* A law counts as broken at this share of the margin at which a smooth phase would end. */
static const double BROKEN = 0.5;
/* A force below this share of what would give the slack is none, so the point does not show rounding as a load. */
static const double NO_LOAD = 1e-3;
/* Rows that repeat each other agree to this share of the scale, as their gaps are not exactly 0. */
static const double AGREEMENT = 1e-6;
enum { FIRST_PIVOTS = 12, PIVOTS_OF_A_POINT = 6 };

typedef struct pivot {
    tp_cluster_point *point;
    tp_point_mode mode;
    int urgency; /* of the kind of law; within a kind, the greater miss goes first */
    double miss;
} pivot;

enum { SHARE = 1, GRIP, LOAD, CONFLICT };

static double size_of(const double v[3]) { return sqrt(v[1] * v[1] + v[2] * v[2]); }

static void head_along(tp_cluster_point *p, double sense, const double v[3]) {
    double size = size_of(v);
    for (int k = 0; k < 2; k++) p->heading[k] = size > 0 ? sense * v[1 + k] / size : k == 0;
    p->along = size;
}

/* Whether the held rows fix the acceleration of a sum of a point's rows. */
static bool is_fixed(const tp_cluster *c, const tp_cluster_point *p, const double weights[3]) {
    double sum = 0;
    for (int j = c->by_points.count; j < c->size; j++) {
        double entry = 0;
        for (int k = 0; k < p->rows && k < 3; k++) entry += weights[k] * p->turned[k][j];
        sum += entry * entry;
    }
    return sum < TP_REPEATED_ROW * TP_REPEATED_ROW * p->weight;
}

static bool is_idle(const tp_cluster *c, const tp_cluster_point *p, double loose) {
    return fabs(p->acceleration[0]) <= loose && is_fixed(c, p, (double[]){1, 0, 0});
}

static void propose(pivot *best, tp_cluster_point *p, tp_point_mode mode, int urgency, double miss) {
    if (miss > 0 && (urgency > best->urgency || (urgency == best->urgency && miss > best->miss)))
        *best = (pivot){p, mode, urgency, miss};
}

/* A point that closes starts in the state of friction that its motion without load points to. */
static tp_point_mode mode_on_closing(const tp_cluster_point *p, bool idle, double loose) {
    if (!p->from_rest || size_of(p->acceleration) > (idle ? loose : -AGREEMENT * p->acceleration[0]))
        return TP_POINT_SLIDES;
    return idle && size_of(p->spring) > p->friction * p->spring[0] ? TP_POINT_VERGES : TP_POINT_STICKS;
}

static void judge_unloaded(const tp_cluster *c, tp_cluster_point *p, double loose, pivot *best) {
    if (is_idle(c, p, loose))
        propose(best, p, mode_on_closing(p, true, loose), SHARE, p->spring[0] - BROKEN * p->margin);
    else
        propose(best, p, mode_on_closing(p, false, loose), LOAD, (-p->acceleration[0] - BROKEN * c->slack) / p->weight);
}

/* Of a sliding point that does not accelerate. In space, the turning of its own friction may be what holds it. */
static bool may_be_held(const tp_cluster *c, const tp_cluster_point *p) {
    return (p->rows == 3 && !p->was_released) || is_fixed(c, p, (double[]){0, p->heading[0], p->heading[1]});
}

static void judge_grip(const tp_cluster *c, tp_cluster_point *p, double loose, pivot *best) {
    double limit = p->friction * p->force[0], margin = BROKEN * p->margin;
    if (tp_is_held(p->mode)) propose(best, p, TP_POINT_SLIDES, CONFLICT, size_of(p->acceleration) - loose);
    if (p->mode == TP_POINT_STICKS) {
        bool is_redundant = c->n_held > c->by_points.count;
        propose(best, p, is_redundant ? TP_POINT_VERGES : TP_POINT_SLIDES, GRIP, size_of(p->force) - limit - margin);
    } else if (p->mode == TP_POINT_VERGES) {
        propose(best, p, TP_POINT_STICKS, GRIP, limit - p->along - margin);
    } else if (fabs(p->along) <= loose && may_be_held(c, p)) {
        propose(best, p, TP_POINT_VERGES, SHARE, p->margin);
    } else {
        propose(best, p, TP_POINT_STICKS, GRIP, (-p->along - BROKEN * c->slack) / p->weight);
    }
}

/* Where held rows conflict, elastic ones would pull on those that accelerate outwards. */
static pivot worst_miss(tp_cluster *c, double loose) {
    pivot best = {0};
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        if (p->leader) {
            if (tp_is_loaded(p->mode) && p->from_rest) judge_grip(c, p, loose, &best);
            continue;
        }
        if (!tp_is_loaded(p->mode)) {
            judge_unloaded(c, p, loose, &best);
            continue;
        }
        propose(&best, p, TP_POINT_GRAZES, CONFLICT, p->acceleration[0] - loose);
        propose(&best, p, TP_POINT_GRAZES, LOAD, NO_LOAD * c->slack / p->weight - p->force[0]);
        if (p->from_rest) judge_grip(c, p, loose, &best);
    }
    return best;
}

static void change(tp_cluster_point *p, tp_point_mode mode, bool by_acceleration) {
    if (p->from_rest && mode == TP_POINT_VERGES && p->mode == TP_POINT_SLIDES) {
        p->along = tp_most(size_of(p->spring), size_of(p->force));
    } else if (p->from_rest && (mode == TP_POINT_VERGES || mode == TP_POINT_SLIDES)) {
        head_along(p, by_acceleration ? 1 : -1, by_acceleration ? p->acceleration : p->spring);
        if (mode == TP_POINT_SLIDES && !by_acceleration) p->along = 0;
    }
    p->mode = mode;
}

/* Lets the points on the verge slip. False if there are none. */
static bool release(tp_cluster *c) {
    bool any = false;
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        if (p->mode != TP_POINT_VERGES) continue;
        p->mode = TP_POINT_SLIDES;
        p->along = 0;
        any = p->was_released = true;
    }
    return any;
}

/* Sorts the points without load, and gives the residual; NaN if a gap is being forced shut. */
static double conclude(tp_cluster *c, double scale) {
    double loose = AGREEMENT * scale, worst = 0;
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        double opening = p->acceleration[0];
        if (!(opening >= -loose)) return NAN;
        worst = tp_most(worst, tp_is_loaded(p->mode) ? fabs(opening) : -opening);
        if (tp_is_loaded(p->mode)) continue;
        p->mode = is_idle(c, p, loose) ? TP_POINT_IDLE : opening > AGREEMENT * scale ? TP_POINT_OPEN : TP_POINT_GRAZES;
    }
    return worst / scale;
}

static double pivot_from_guess(tp_cluster *c, double scale) {
    for (int left = FIRST_PIVOTS + PIVOTS_OF_A_POINT * c->n_points; left > 0; left--) {
        tp_hold_rows(c, -1);
        tp_balance balance = tp_find_forces(c);
        double load = tp_total_load(c);
        for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
            p->margin = c->slack * (1 / p->weight + load / scale);
        if (balance == TP_SINGULAR || tp_verge_gives_way(c)) {
            if (release(c)) continue;
            return NAN;
        }
        pivot worst = worst_miss(c, AGREEMENT * scale);
        if (worst.point)
            change(worst.point, worst.mode,
                   worst.mode == TP_POINT_SLIDES && (worst.urgency == CONFLICT || !tp_is_loaded(worst.point->mode)));
        else if (balance == TP_BALANCED)
            return c->is_stable ? conclude(c, scale) : NAN;
        else if (!release(c))
            return NAN;
    }
    return NAN;
}

/* Starts from closed points that do not start to slip; perhaps with their forces as their prestress. */
static void restart(tp_cluster *c, bool is_prestressed) {
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        for (int k = 0; k < 3; k++) p->prestress[k] = is_prestressed ? p->force[k] : 0;
        p->force[0] = p->prestress[0];
        p->along = 0;
        p->lag = p->from_rest;
        p->was_released = false;
        p->margin = c->slack / p->weight;
        p->mode = p->from_rest ? TP_POINT_STICKS : TP_POINT_SLIDES;
        for (int k = 1; !p->from_rest && k < p->rows; k++) p->heading[k - 1] = p->rate[k] / size_of(p->rate);
    }
}

static void guess_from_solution(tp_cluster *c, double scale) {
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        bool slips = p->from_rest && size_of(p->acceleration) > AGREEMENT * scale;
        if (slips) head_along(p, 1, p->acceleration);
        if (slips) p->mode = TP_POINT_SLIDES;
        if (p->acceleration[0] > AGREEMENT * scale || p->force[0] <= p->margin) p->mode = TP_POINT_GRAZES;
    }
}

double tp_choose_modes(tp_problems *problems, tp_cluster *c, double scale) {
    restart(c, false);
    tp_list_instant(problems, c, scale);
    double residual = pivot_from_guess(c, scale);
    if (!isnan(residual)) return residual;
    /* Where friction makes contact unstable, the points that can part do. */
    restart(c, false);
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) p->mode = TP_POINT_GRAZES;
    residual = pivot_from_guess(c, scale);
    if (!isnan(residual)) return residual;
    for (int i = 0; i < c->n_points; i++) memcpy(c->points[i].force, c->points[i].force_before, sizeof(double[3]));
    restart(c, true);
    residual = pivot_from_guess(c, scale);
    if (!isnan(residual)) return residual;
    restart(c, false);
    if (tp_solve_instant(problems, c, scale) != TP_CONE_SOLVED) return NAN;
    restart(c, true);
    guess_from_solution(c, scale);
    return pivot_from_guess(c, scale);
}
