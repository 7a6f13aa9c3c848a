/* A pile's gaps contradict each other by a little, since they are only known to second order. To meet them all would
 * take a search among self-stresses that mean nothing, at several times the cost of the soft problem. So a pile's
 * points give by what the soft answer leaves.
 *
 * While the last step's impulses are nearly an answer, the points yield only to the change of those, as elastic ones
 * would. The steps are then those of a proximal method, and a pile comes to rest with no creep and no give. A jolt
 * starts from no self-stress, so that none of an impact's impulse is locked in. */
#include "solve/cone/pile.h"

#include "solve/cone/self_stress.h"

#include <math.h>

#define SOFT_SHARE 0.25 /* of the give: the error that a soft answer may have */
/* A pile first tries for this much less than the give. Where it is so wedged that the interior point method does not
 * settle, its points become that much softer. */
#define RESERVE 10
/* Errors of the last impulses, in scales. The second are a worse start than none. */
#define JOLT 0.2
#define USELESS 100
enum { FIRST_STEPS = 40, MOST_STEPS = 300, POLISHING_STEPS = 2, HARDENING_STEPS = 6, MOST_ROUNDS = 4 };

/* The fastest approach within the island. */
static double own_scale(const tp_island *island) {
    double most = 0;
    for (int i = 0; i < island->count; i++) {
        double q = island->q.at[0][i], weight = island->weight[i];
        double breach = i < island->bilateral ? fabs(q) * weight / (weight + island->softness[i]) : -q;
        if (breach > most) most = breach;
    }
    return most;
}

/* From here on the points yield only to a change of their impulses. */
static void anchor(const tp_island *island, const tp_island *soft) {
    for (int k = 0; k < island->rows; k++)
        for (int i = island->bilateral; i < island->count; i++)
            soft->q.at[k][i] = island->q.at[k][i] - soft->softness[i] * island->p.at[k][i];
}

/* Puts each impulse within its cone. With `rates`, those that show a point open or sliding make it exactly so. */
static void settle_states(const tp_island *island, const tp_triples *rates) {
    double *const *p = island->p.at;
    for (int i = island->bilateral; i < island->count; i++) {
        double weight = island->weight[i], opening = rates ? rates->at[0][i] : 0;
        double braking = rates ? -(p[1][i] * rates->at[1][i] + p[2][i] * rates->at[2][i]) : 0;
        if (!(p[0][i] > 0 && weight * p[0][i] > opening)) p[0][i] = 0;
        double limit = island->friction[i] * p[0][i], size = sqrt(p[1][i] * p[1][i] + p[2][i] * p[2][i]);
        double share = size > limit || weight * (limit - size) * size < braking ? limit / size : 1;
        for (int k = 1; k < 3; k++) p[k][i] *= share;
    }
}

/* Far from the answer, the active-set method would only waste its steps. This leaves the rates in u; or if
 * it fails, the impulses as they were. */
static bool solve_soft(tp_methods *m, const tp_island *soft, tp_interior_path path, bool is_near) {
    tp_newton *s = m->newton;
    tp_copy_triples(soft, &soft->p, &m->start);
    if (is_near) {
        if (tp_active_set_resume(s, soft, path.error * soft->scale)) return true;
        tp_copy_triples(soft, &m->start, &soft->p);
    }
    if (!tp_interior_solve(s, soft, path)) {
        tp_copy_triples(soft, &m->start, &soft->p);
        return false;
    }
    settle_states(soft, &s->u);
    if (!tp_active_set_solve(s, soft, 0, POLISHING_STEPS)) tp_island_state(soft, s->x, &s->u);
    return true;
}

/* Where the gaps agree, a Newton step takes all the softness out. A wall or a stack, whose loaded points slip no faster
 * than `most`, can need more for its idle points; and one that is new has gaps that are worth a search. Else this
 * leaves the best that it finds. */
static bool harden(tp_methods *m, const tp_island *island, double most, bool is_new) {
    double *const *u = m->newton->u.at;
    bool sticks = island->rows > 1;
    for (int i = island->bilateral; sticks && i < island->count; i++)
        sticks = !(island->p.at[0][i] > 0) || fabs(u[1][i]) + fabs(u[2][i]) <= most;
    if (sticks && is_new) return tp_finish(m, island, true) == TP_CONE_SOLVED;
    return tp_active_set_solve(m->newton, island, 0, sticks ? HARDENING_STEPS : 1);
}

/* Moves each contact's q by what its rates miss their law by. A point that slides faster than `most` keeps its slip. */
static void give_way(const tp_island *island, const tp_triples *rates, double most) {
    double *const *p = island->p.at, *const *u = rates->at;
    for (int i = island->bilateral; i < island->count; i++) {
        double *q = island->blocks[i]->q;
        if (p[0][i] > 0 || u[0][i] < 0) q[0] -= u[0][i];
        if (!(p[0][i] > 0) || fabs(u[1][i]) > most || fabs(u[2][i]) > most) continue;
        for (int k = 1; k < island->g[i].rows; k++) q[k] -= u[k][i];
    }
}

bool tp_solve_pile(tp_methods *m, const tp_island *island, double give) {
    tp_newton *s = m->newton;
    tp_island own = *island;
    own.scale = fmax(own_scale(island), RESERVE * island->scale / give);
    tp_interior_path path = {TP_SOFT_LEVEL, SOFT_SHARE * give / RESERVE * island->tolerance, FIRST_STEPS, false};
    double most = give / RESERVE * island->tolerance * own.scale;
    const bool is_new = s->load == 0;
    bool is_smooth = s->error < JOLT * own.scale;
    if (!(s->error < USELESS * own.scale)) tp_forget_impulses(island);
    tp_island soft = tp_soften(m, &own);
    soft.q = m->anchored;
    tp_copy_triples(island, &island->q, &soft.q);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        if (is_smooth) anchor(island, &soft);
        if (!solve_soft(m, &soft, path, is_smooth)) {
            if (path.is_cautious) return false;
            for (int i = island->bilateral; i < island->count; i++) soft.softness[i] *= RESERVE;
            most *= RESERVE;
            path.steps = MOST_STEPS;
            path.is_cautious = true;
            continue;
        }
        if (!is_smooth && harden(m, island, RESERVE * most, is_new)) return true;
        settle_states(island, NULL);
        double error = tp_newton_measure(s, island);
        if (tp_island_accepts(island, error)) return true;
        is_smooth = true; /* a load that is far above the last one's makes the points too soft, which a round mends */
        if (!(error <= most)) continue;
        give_way(island, &s->u, most);
        s->error = error;
        return true;
    }
    return false;
}
