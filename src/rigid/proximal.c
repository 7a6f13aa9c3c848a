/* From impulses p with rates u, the softened problem asks for the x at which
 *     R(x) = x - G'(P(p - rho (u + G x)) - p) = 0,     rho = stiffness / weight,
 * where P is the projection of Coulomb's law. That P is the next p. A stiff problem gains more, and a soft one is
 * easier, so the stiffness follows how hard the last one was. */
#include "rigid/proximal.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define STIFFEST 1e9
enum { MOST_NEWTON_STEPS = 12, MOST_SEARCH_STEPS = 30 };

typedef struct progress {
    double u[3], gx[3], gd[3]; /* at p; G x; and G d for the Newton step d */
    double rho, best[3];
} progress;

struct tp_proximal {
    const tp_contact_kernels *kernels;
    const tp_island *island;
    progress *at;
    tp_cone_arrays law;
    tp_system *system;
    double *x, *d, *residual;
    tp_proximal_options options; /* with what is left of the budget */
};

tp_proximal *tp_proximal_create(int items, int velocities, tp_system *system, tp_isa isa, tp_arena *arena) {
    tp_proximal *s = TP_TAKE(arena, tp_proximal, 1);
    if (!s) return NULL;
    *s = (tp_proximal){.kernels = TP_KERNELS(tp_contact, isa),
                       .at = TP_TAKE(arena, progress, items),
                       .system = system,
                       .x = TP_TAKE(arena, double, velocities),
                       .d = TP_TAKE(arena, double, velocities + TP_PANEL),
                       .residual = TP_TAKE(arena, double, velocities)};
    int padded = items + TP_WIDEST_REGISTER;
    s->law.friction = TP_TAKE(arena, double, padded);
    for (int k = 0; k < 3; k++) {
        s->law.trial[k] = TP_TAKE(arena, double, padded);
        s->law.impulse[k] = TP_TAKE(arena, double, padded);
    }
    for (int k = 0; k < 2; k++) {
        s->law.heading[k] = TP_TAKE(arena, double, padded);
        s->law.by_normal[k] = TP_TAKE(arena, double, padded);
        s->law.by_trial[k] = TP_TAKE(arena, double, padded);
    }
    return arena->failed ? NULL : s;
}

static double dot(int n, const double *a, const double *b) {
    double sum = 0;
    for (int j = 0; j < n; j++) sum += a[j] * b[j];
    return sum;
}

/* P at x + along d. Bilateral rows come out of the kernel wrong, and are mended. */
static void project(tp_proximal *s, double along) {
    const tp_island *island = s->island;
    for (int i = 0; i < island->count; i++) {
        const progress *at = &s->at[i];
        for (int k = 0; k < 3; k++)
            s->law.trial[k][i] = island->items[i]->p[k] - at->rho * (at->u[k] + at->gx[k] + along * at->gd[k]);
    }
    s->kernels->project(island->facets, island->count, &s->law);
    for (int i = 0; i < island->count; i++) {
        const tp_item *item = island->items[i];
        if (item->block->bilateral) s->law.impulse[0][i] = s->law.trial[0][i] / (1 + s->at[i].rho * item->law);
    }
}

/* Starts from the items' impulses, and gives their error as the lanes measure it, with its part from rounding. */
static double restart(tp_proximal *s, double *rounding) {
    const tp_island *island = s->island;
    tp_island_motion(island, s->x);
    for (int i = 0; i < island->count; i++) {
        const tp_item *item = island->items[i];
        progress *at = &s->at[i];
        for (int k = 0; k < 3; k++) {
            at->u[k] = k < item->rows ? item->q[k] + tp_item_times(item, k, s->x) : 0;
            at->gx[k] = at->gd[k] = 0;
        }
        at->rho = 1 / item->weight;
    }
    project(s, 0);
    double error = 0, load = 0;
    for (int i = 0; i < island->count; i++) {
        const tp_item *item = island->items[i];
        for (int k = 0; k < item->rows; k++) {
            double miss = item->weight * fabs(item->p[k] - s->law.impulse[k][i]);
            if (miss > error || isnan(miss)) error = miss;
        }
        if (item->weight * fabs(item->p[0]) > load) load = item->weight * fabs(item->p[0]);
    }
    *rounding = DBL_EPSILON * load;
    return error;
}

/* rho times the derivative of P. Without `coupled`, friction ignores the change of the normal impulse. */
static bool stiffness_of(const tp_proximal *s, int i, bool coupled, double d[3][3]) {
    const tp_item *item = s->island->items[i];
    double rho = s->at[i].rho;
    memset(d, 0, 3 * sizeof *d);
    d[0][0] = item->block->bilateral ? rho / (1 + rho * item->law) : rho;
    if (!item->block->bilateral && !(s->law.trial[0][i] > 0)) return false;
    const double t[2] = {s->law.heading[0][i], s->law.heading[1][i]}, axes[2][2] = {{t[0], t[1]}, {-t[1], t[0]}};
    for (int a = 0; a < 2 && a < item->rows - 1; a++)
        for (int k = 1; k < 3; k++) {
            if (coupled) d[k][0] += rho * s->law.by_normal[a][i] * axes[a][k - 1];
            for (int j = 1; j < 3; j++) d[k][j] += rho * s->law.by_trial[a][i] * axes[a][k - 1] * axes[a][j - 1];
        }
    return true;
}

/* Solves (I + G'D G) d = -R. Gives d'R, which is negative if d is of use. */
static double find_direction(tp_proximal *s, bool coupled) {
    const tp_island *island = s->island;
    for (int i = 0; i < island->count; i++)
        s->system->stiffness[i].acts = stiffness_of(s, i, coupled, s->system->stiffness[i].d);
    tp_system_factor(s->system, island);
    for (int j = 0; j < island->columns; j++) s->d[j] = -s->residual[j];
    s->options.budget--;
    tp_system_solve(s->system, island, s->d);
    for (int i = 0; i < island->count; i++)
        for (int k = 0; k < island->items[i]->rows; k++) s->at[i].gd[k] = tp_item_times(island->items[i], k, s->d);
    return dot(island->columns, s->d, s->residual);
}

/* d'R(x + along d) */
static double slope_at(tp_proximal *s, double along) {
    const tp_island *island = s->island;
    project(s, along);
    double slope = dot(island->columns, s->d, s->x) + along * dot(island->columns, s->d, s->d);
    for (int i = 0; i < island->count; i++)
        for (int k = 0; k < 3; k++) slope -= s->at[i].gd[k] * (s->law.impulse[k][i] - island->items[i]->p[k]);
    return slope;
}

/* Moves x along d until R is nearly normal to d: without friction that is the least of a convex function. The root is
 * found by false position, with the Illinois rule. */
static void search_line(tp_proximal *s, double first_slope) {
    double ends[2] = {0, 1}, slopes[2] = {first_slope, slope_at(s, 1)}, along = 1, enough = -0.1 * first_slope;
    bool found = slopes[1] <= enough;
    for (int k = 0, last = -1; k < MOST_SEARCH_STEPS && !found; k++) {
        along = k % 3 == 2 ? 0.5 * (ends[0] + ends[1])
                           : ends[0] + (ends[1] - ends[0]) * slopes[0] / (slopes[0] - slopes[1]);
        double slope = slope_at(s, along);
        int side = slope > 0;
        if (side == last) slopes[!side] *= 0.5;
        ends[last = side] = along;
        slopes[side] = slope;
        found = fabs(slope) <= enough;
    }
    for (int j = 0; j < s->island->columns; j++) s->x[j] += along * s->d[j];
    for (int i = 0; i < s->island->count; i++)
        for (int k = 0; k < 3; k++) s->at[i].gx[k] += along * s->at[i].gd[k];
}

/* Finds R, and whether it is small beside the move that has been made. */
static bool is_settled(tp_proximal *s) {
    const tp_island *island = s->island;
    double moved = dot(island->columns, s->x, s->x);
    memcpy(s->residual, s->x, (size_t)island->columns * sizeof *s->x);
    for (int i = 0; i < island->count; i++)
        for (int k = 0; k < island->items[i]->rows; k++) {
            double change = s->law.impulse[k][i] - island->items[i]->p[k];
            tp_item_add(island->items[i], k, -change, s->residual);
            moved += change * change / s->at[i].rho;
        }
    return dot(island->columns, s->residual, s->residual) <= s->options.settled * moved;
}

/* Gives the Newton steps that it took, or 0 if they did not settle it. */
static int solve_softened(tp_proximal *s, double stiffness) {
    const tp_island *island = s->island;
    memset(s->x, 0, (size_t)island->columns * sizeof *s->x);
    for (int i = 0; i < island->count; i++)
        s->at[i].rho = (island->items[i]->block->bilateral ? STIFFEST : stiffness) / island->items[i]->weight;
    project(s, 0);
    is_settled(s);
    for (int steps = 1; steps <= MOST_NEWTON_STEPS; steps++) {
        double slope = find_direction(s, true);
        if (!(slope < 0)) slope = find_direction(s, false);
        if (!(slope <= 0)) return 0;
        search_line(s, slope);
        if (is_settled(s)) return steps;
    }
    return 0;
}

bool tp_proximal_solve(tp_proximal *s, const tp_island *island, tp_proximal_options options) {
    s->island = island;
    s->options = options;
    double stiffness = options.stiffness;
    for (int i = 0; i < island->count; i++)
        s->law.friction[i] = island->items[i]->block->bilateral ? 0 : island->items[i]->law;
    double allowed = island->scale * island->tolerance, least = INFINITY, ceiling = STIFFEST;
    for (;;) {
        double rounding, error = restart(s, &rounding);
        if (error + rounding <= 0.5 * allowed) return true;
        if (error + rounding < least) {
            least = error + rounding;
            for (int i = 0; i < island->count; i++) memcpy(s->at[i].best, island->items[i]->p, sizeof s->at[i].best);
        }
        if (s->options.budget <= 0 || !isfinite(error)) break;
        int steps = solve_softened(s, stiffness);
        for (int i = 0; steps && i < island->count; i++)
            for (int k = 0; k < 3; k++) island->items[i]->p[k] = s->law.impulse[k][i];
        ceiling = steps ? fmin(STIFFEST, 2 * ceiling) : 0.1 * stiffness;
        stiffness = fmin(ceiling, stiffness * (steps == 0 ? 0.03 : steps <= 2 ? 30 : steps <= 6 ? 5 : 1));
    }
    for (int i = 0; least < INFINITY && i < island->count; i++)
        memcpy(island->items[i]->p, s->at[i].best, sizeof s->at[i].best);
    return least <= 0.9 * allowed;
}
