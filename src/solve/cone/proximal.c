/* From impulses p with rates u, the softened problem asks for the x at which
 *     R(x) = x - G'(P(p - rho (u + G x)) - p) = 0,     1 / rho = weight / stiffness + softness,
 * where u includes softness p, and P is the projection of Coulomb's law. That P is the next p. A stiff problem gains
 * more, and a soft one is easier, so the stiffness follows how hard the last one was. Each starts at the velocities
 * where the last one ended. Those of the new p differ by what was left of R, and rho would magnify that into the wrong
 * states of contact. */
#include "solve/cone/methods.h"

#include <math.h>
#include <string.h>

#define STIFFEST 1e9    /* beyond this, rounding would swamp the identity in I + G'D G */
#define SETTLED 1e-2    /* R^2 over the square of the move: the next problem takes up what is left */
#define FLAT_ENOUGH 0.1 /* of the first slope, at which a line search ends */
#define LAST_MARGIN 0.9 /* of the tolerance: what will do once the steps are spent */
/* The stiffness is multiplied by these after a problem that took few Newton steps, more, or too many. */
#define AFTER_EASY 30
#define AFTER_FAIR 5
#define AFTER_FAILURE 0.03
/* It then stays below this share of the one that failed: a ceiling that doubles with each success. */
#define CEILING 0.1
enum { EASY_STEPS = 2, FAIR_STEPS = 6, MOST_NEWTON_STEPS = 8, MOST_SEARCH_STEPS = 30 };

/* P at x + along d, with P - p in e. Bilateral rows come out of the kernel wrong, and are mended. */
static void project(tp_newton *s, const tp_island *island, double along) {
    s->contact->project(island->facets, island->count, island->rows, along, &s->law);
    for (int i = 0; i < island->bilateral; i++) {
        s->law.impulse.at[0][i] = s->law.trial[i];
        s->e.at[0][i] = s->law.trial[i] - island->p.at[0][i];
    }
}

/* rho times the derivative of P. Without `coupled`, friction ignores the change of the normal impulse. The rest of D
 * is the 0 that tp_newton_measure left. */
static void find_stiffness(const tp_newton *s, const tp_island *island, bool coupled) {
    const tp_cone_arrays *law = &s->law;
    double *const(*d)[3] = s->stiffness.d;
    for (int i = 0; i < island->count; i++) {
        double rho = law->trial[i] > 0 ? s->rho[i] : 0, c = law->heading[0][i], t = law->heading[1][i];
        double along = rho * law->by_trial[0][i], across = rho * law->by_trial[1][i], pull = coupled ? rho : 0;
        d[0][0][i] = rho;
        d[1][0][i] = pull * (law->by_normal[0][i] * c - law->by_normal[1][i] * t);
        d[2][0][i] = pull * (law->by_normal[0][i] * t + law->by_normal[1][i] * c);
        d[1][1][i] = along * c * c + across * t * t;
        d[2][2][i] = along * t * t + across * c * c;
        d[1][2][i] = d[2][1][i] = (along - across) * c * t;
    }
    for (int i = 0; i < island->bilateral; i++) d[0][0][i] = s->rho[i];
}

/* Solves (I + G'D G) d = -R. Gives d'R, which is negative if d is of use. */
static double find_direction(tp_newton *s, const tp_island *island, bool coupled) {
    find_stiffness(s, island, coupled);
    tp_island_factor(island, &s->stiffness);
    for (int j = 0; j < island->columns; j++) s->d[j] = -s->residual[j];
    tp_island_solve(island, s->d);
    tp_island_rates(island, s->d, &s->gd);
    return tp_island_inner(island, s->d, s->residual);
}

/* d'R(x + along d), given d'x and d'd. */
static double slope_at(tp_newton *s, const tp_island *island, double along, double dx, double dd) {
    project(s, island, along);
    double slope = dx + along * dd;
    for (int k = 0; k < island->rows; k++) slope -= tp_dot_product(island->count, s->gd.at[k], s->e.at[k]);
    return slope;
}

/* Moves x along d until R is nearly normal to d: without friction that is the least of a convex function. The root is
 * found by false position, with the Illinois rule. */
static void search_line(tp_newton *s, const tp_island *island, double first_slope) {
    double dx = tp_island_inner(island, s->d, s->x), dd = tp_island_inner(island, s->d, s->d);
    double ends[2] = {0, 1}, slopes[2] = {first_slope, slope_at(s, island, 1, dx, dd)}, along = 1,
           enough = -FLAT_ENOUGH * first_slope;
    bool found = slopes[1] <= enough;
    for (int k = 0, last = -1; k < MOST_SEARCH_STEPS && !found; k++) {
        along = k % 3 == 2 ? 0.5 * (ends[0] + ends[1])
                           : ends[0] + (ends[1] - ends[0]) * slopes[0] / (slopes[0] - slopes[1]);
        double slope = slope_at(s, island, along, dx, dd);
        int side = slope > 0;
        if (side == last) slopes[!side] *= 0.5;
        ends[last = side] = along;
        slopes[side] = slope;
        found = fabs(slope) <= enough;
    }
    tp_add_scaled(island->columns, along, s->d, s->x);
    for (int k = 0; k < island->rows; k++) tp_add_scaled(island->count, along, s->gd.at[k], s->gx.at[k]);
}

/* Finds R, and whether it is small beside the move that has been made. */
static bool is_settled(tp_newton *s, const tp_island *island) {
    double *const *change = s->e.at, moved = tp_island_inner(island, s->x, s->x);
    for (int i = 0; i < island->count; i++)
        moved += (change[0][i] * change[0][i] + change[1][i] * change[1][i] + change[2][i] * change[2][i]) / s->rho[i];
    tp_island_motion(island, &s->e, s->residual);
    for (int j = 0; j < island->columns; j++) s->residual[j] = s->x[j] - s->residual[j];
    return tp_island_inner(island, s->residual, s->residual) <= SETTLED * moved;
}

/* Gives the Newton steps that it took to move p on, or 0 if they did not settle it. */
static int solve_softened(tp_newton *s, const tp_island *island, double stiffness) {
    size_t bytes = (size_t)island->columns * sizeof *s->x;
    memcpy(s->x, s->start, bytes);
    tp_island_rates(island, s->x, &s->gx);
    tp_copy_triples(island, &s->gx, &s->gd); /* any finite numbers will do */
    for (int i = 0; i < island->count; i++)
        s->rho[i] = 1 / (island->softness[i] + island->weight[i] / (i < island->bilateral ? STIFFEST : stiffness));
    project(s, island, 0);
    is_settled(s, island);
    for (int steps = 1; steps <= MOST_NEWTON_STEPS; steps++) {
        double slope = find_direction(s, island, true);
        if (!(slope < 0)) slope = find_direction(s, island, false);
        if (!(slope <= 0)) return 0;
        search_line(s, island, slope);
        if (!is_settled(s, island)) continue;
        tp_copy_triples(island, &s->law.impulse, &island->p);
        memcpy(s->start, s->residual, bytes);
        return steps;
    }
    return 0;
}

bool tp_proximal_solve(tp_newton *s, const tp_island *island, double stiffness, int steps) {
    unsigned before = island->system->factorisations;
    s->law.friction = island->friction;
    s->law.p = island->p;
    s->least = INFINITY;
    memset(s->start, 0, (size_t)island->columns * sizeof *s->start);
    for (double ceiling = STIFFEST;;) {
        double error = tp_newton_measure(s, island);
        if (tp_island_accepts(island, error)) return true;
        if (island->system->factorisations - before >= (unsigned)steps || !isfinite(error)) break;
        int taken = solve_softened(s, island, stiffness);
        double growth = taken <= EASY_STEPS ? AFTER_EASY : taken <= FAIR_STEPS ? AFTER_FAIR : 1;
        ceiling = taken ? fmin(STIFFEST, 2 * ceiling) : CEILING * stiffness;
        stiffness = fmin(ceiling, stiffness * (taken ? growth : AFTER_FAILURE));
    }
    tp_newton_take_best(s, island);
    return !island->judge && s->least <= LAST_MARGIN * island->scale * island->tolerance;
}
