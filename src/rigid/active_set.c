#include "rigid/active_set.h"

#include <float.h>
#include <math.h>
#include <string.h>

struct tp_active_set {
    const tp_contact_kernels *kernels;
    tp_system *system;
    tp_law_arrays laws;
    double (*best)[3];
    double *x;
};

tp_active_set *tp_active_set_create(int items, int velocities, tp_system *system, tp_isa isa, tp_arena *arena) {
    tp_active_set *s = TP_TAKE(arena, tp_active_set, 1);
    if (!s) return NULL;
    *s = (tp_active_set){.kernels = TP_KERNELS(tp_contact, isa),
                         .system = system,
                         .best = tp_arena_take(arena, (size_t)items, sizeof *s->best),
                         .x = TP_TAKE(arena, double, velocities + TP_PANEL)};
    int padded = items + TP_WIDEST_REGISTER;
    s->laws.weight = TP_TAKE(arena, double, padded);
    s->laws.friction = TP_TAKE(arena, double, padded);
    s->laws.error = TP_TAKE(arena, double, padded);
    for (int k = 0; k < 3; k++) {
        s->laws.p[k] = TP_TAKE(arena, double, padded);
        s->laws.u[k] = TP_TAKE(arena, double, padded);
        s->laws.e[k] = TP_TAKE(arena, double, padded);
        for (int j = 0; j < 3; j++) s->laws.d[k][j] = TP_TAKE(arena, double, padded);
    }
    return arena->failed ? NULL : s;
}

/* The kernel took the row for a contact. */
static void mend_bilateral(const tp_law_arrays *laws, int i, const tp_item *item) {
    double miss = laws->u[0][i] + item->law * item->p[0];
    laws->d[0][0][i] = 1 / fmax(item->law, item->weight * TP_GIVE);
    laws->e[0][i] = -laws->d[0][0][i] * miss;
    laws->error[i] = fabs(miss) * item->weight / (item->weight + item->law);
}

/* Linearises every law at the items' impulses. Gives their error with their rounding, as the lanes measure it. */
static double linearise(tp_active_set *s, const tp_island *island) {
    const tp_law_arrays *laws = &s->laws;
    tp_island_motion(island, s->x);
    for (int i = 0; i < island->count; i++) {
        const tp_item *item = island->items[i];
        laws->weight[i] = item->weight;
        laws->friction[i] = item->block->bilateral ? 0 : item->law;
        for (int k = 0; k < 3; k++) {
            laws->p[k][i] = item->p[k];
            laws->u[k][i] = k < item->rows ? item->q[k] + tp_item_times(item, k, s->x) : 0;
        }
    }
    s->kernels->linearise(island->facets, island->count, TP_STEP_SLACK * island->scale * island->tolerance, laws);
    double error = 0, load = 0;
    for (int i = 0; i < island->count; i++) {
        const tp_item *item = island->items[i];
        if (item->block->bilateral) mend_bilateral(laws, i, item);
        if (laws->error[i] > error || isnan(laws->error[i])) error = laws->error[i];
        if (item->weight * fabs(item->p[0]) > load) load = item->weight * fabs(item->p[0]);
    }
    return error + DBL_EPSILON * load;
}

static void newton_step(tp_active_set *s, const tp_island *island) {
    const tp_law_arrays *laws = &s->laws;
    memset(s->x, 0, (size_t)island->columns * sizeof *s->x);
    for (int i = 0; i < island->count; i++) {
        tp_item *item = island->items[i];
        tp_stiffness *stiffness = &s->system->stiffness[i];
        stiffness->acts = laws->d[0][0][i] != 0;
        for (int k = 0; k < 3; k++)
            for (int j = 0; j < 3; j++) stiffness->d[k][j] = laws->d[k][j][i];
        for (int k = 0; k < item->rows; k++)
            if (laws->e[k][i] != 0) tp_item_add(item, k, laws->e[k][i], s->x);
    }
    tp_system_factor(s->system, island);
    tp_system_solve(s->system, island, s->x);
    for (int i = 0; i < island->count; i++) {
        tp_item *item = island->items[i];
        const tp_stiffness *stiffness = &s->system->stiffness[i];
        double du[3] = {0};
        for (int k = 0; k < item->rows && stiffness->acts; k++) du[k] = tp_item_times(item, k, s->x);
        for (int k = 0; k < item->rows; k++) {
            const double *d = stiffness->d[k];
            item->p[k] += laws->e[k][i] - d[0] * du[0] - d[1] * du[1] - d[2] * du[2];
        }
    }
}

bool tp_active_set_solve(tp_active_set *s, const tp_island *island, int steps) {
    double least = INFINITY;
    for (int k = 0;; k++) {
        double error = linearise(s, island);
        if (error <= 0.5 * island->scale * island->tolerance) return true;
        if (error < least) {
            least = error;
            for (int i = 0; i < island->count; i++) memcpy(s->best[i], island->items[i]->p, sizeof s->best[i]);
        }
        if (k == steps || !isfinite(error)) break;
        newton_step(s, island);
    }
    for (int i = 0; least < INFINITY && i < island->count; i++)
        memcpy(island->items[i]->p, s->best[i], sizeof s->best[i]);
    return false;
}
