/* Which law an impact follows: Stronge's at one point; several plastic points stop together; the rest is a chain. */
#include "events/laws/impact.h"

#include <math.h>

/* A change of speed of so many times what the loads give in a step is an impact. */
static const double JOLT = 64;
/* The error of a late bounce is at most this share of a speed that counts as none. */
static const double OF_SLOW = 0.05;
/* The errors of a chain's steps add up to no more than so many of one. */
static const double MOST_ERRORS = 1e4;

/* The impulses do the work p . (u + x / 2) on the relative motion. Where errors have made it positive, they shrink.
 * False if it is more than errors of the speed `allowed` could add up to. */
static bool add_no_energy(tp_cluster *c, double allowed) {
    double before = 0, total = 0, square = tp_dot_product(c->size, c->x, c->x);
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        before += tp_dot_product(p->rows - tp_first_row(p), p->impulse + tp_first_row(p), p->rate + tp_first_row(p));
        total += p->impulse[0];
    }
    if (!(before + square / 2 <= MOST_ERRORS * allowed * fabs(total))) return false;
    if (!(before < 0 && before + square / 2 > 0)) return true;
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        for (int k = 0; k < p->rows; k++) p->impulse[k] *= -2 * before / square;
    tp_sum_impulses(c);
    return true;
}

/* Whether all the points that take part are plastic. */
static bool stop_together(const tp_cluster *c, double allowed) {
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        if (!p->leader && p->restitution > 0 && (p->impulse[0] * p->weight > allowed || p->rate[0] < -p->slow))
            return false;
    return true;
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
            p->piece[k] = p->impulse[k];
            p->impulse[k] += p->kept[1][k];
        }
    if (c->path.tell) c->path.tell(c->path.context, 1);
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
    if (count == 1 && tp_strike_alone(c, first, errors.allowed, false)) return TP_CONE_SOLVED;
    if (problems->problem.driven || (is_plastic && c->n_points > 1)) {
        tp_cone_verdict verdict = tp_solve_step(problems, c, 0, false);
        if (verdict == TP_CONE_SOLVED ? stop_together(c, errors.allowed) : verdict != TP_CONE_UNSOLVED) return verdict;
    }
    /* The late bounces of points that are pressed together need be no more exact than their last, which is cut short.
     */
    double eased = errors.allowed * sqrt(errors.speed / fastest);
    errors.allowed = tp_most(errors.allowed, tp_least(eased, OF_SLOW * slow));
    tp_chain_end end = tp_follow_chain(problems, chain, c, errors);
    if (end == TP_CHAIN_ENDLESS || !add_no_energy(c, errors.allowed)) return TP_CONE_UNSOLVED;
    return end == TP_CHAIN_RATTLES ? stop_rattle(problems, c) : TP_CONE_SOLVED;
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
        if (!p->leader && p->impulse[0] > most && tp_digs_in(c, p)) first = p, most = p->impulse[0];
    if (!tp_is_jolt(c, step, scale)) {
        tp_clear_impulses(c);
        tp_sum_impulses(c);
        return TP_CONE_SOLVED;
    }
    if (!first || tp_strike_alone(c, first, c->still, true)) return TP_CONE_SOLVED;
    return tp_solve_step(problems, c, step, false);
}
