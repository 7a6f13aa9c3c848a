#include "solve/cone/methods.h"

#include <float.h>
#include <math.h>

/* After so many steps, an error of so many scales shows that the contacts taken for closed contradict each other. */
enum { TRIAL_STEPS = 2, DIVERGENCE = 3 };

tp_newton *tp_newton_create(const tp_island_sizes *sizes, tp_isa isa, tp_arena *arena) {
    tp_newton *s = TP_TAKE(arena, tp_newton, 1);
    if (!s) return NULL;
    s->contact = TP_KERNELS(tp_contact, isa);
    s->barrier = TP_KERNELS(tp_barrier, isa);
    s->path = TP_TAKE(arena, tp_pack, s->barrier->state_packs(sizes->blocks));
    s->stiffness = tp_take_stiffness(sizes, arena);
    tp_cone_arrays *law = &s->law;
    tp_triples *triples[] = {&s->u, &s->e, &s->best, &s->gx, &s->gd, &law->trial, &law->impulse};
    for (int k = 0; k < TP_COUNT(triples); k++) *triples[k] = tp_take_triples(sizes, arena);
    double **pairs[] = {law->heading, law->by_normal, law->by_trial};
    for (int k = 0; k < 2 * TP_COUNT(pairs); k++) pairs[k / 2][k % 2] = tp_take_per_block(sizes, arena);
    s->errors = tp_take_per_block(sizes, arena);
    s->rho = tp_take_per_block(sizes, arena);
    double **vectors[] = {&s->x, &s->d, &s->residual, &s->start};
    for (int k = 0; k < TP_COUNT(vectors); k++) *vectors[k] = tp_take_vector(sizes, arena);
    return arena->failed ? NULL : s;
}

/* The kernel took the row for a contact. */
static void mend_bilateral(tp_newton *s, const tp_island *island, int i) {
    double softness = island->softness[i], weight = island->weight[i];
    double miss = s->u.at[0][i] + softness * island->p.at[0][i];
    s->stiffness.d[0][0][i] = 1 / fmax(softness, weight * TP_REGULARISATION);
    s->e.at[0][i] = -s->stiffness.d[0][0][i] * miss;
    s->errors[i] = fabs(miss) * weight / (weight + softness);
}

double tp_newton_measure(tp_newton *s, const tp_island *island) {
    tp_island_state(island, s->x, &s->u);
    tp_law_arrays laws = {island->p, s->u, island->weight, island->friction, s->errors, s->e, s->stiffness};
    s->contact->linearise(island->facets, island->count, TP_STEP_SLACK * island->scale * island->tolerance, &laws);
    for (int i = 0; i < island->bilateral; i++) mend_bilateral(s, island, i);
    double error = 0, load = 0;
    for (int i = 0; i < island->count; i++) {
        double own_load = island->weight[i] * fabs(island->p.at[0][i]);
        if (s->errors[i] > error || isnan(s->errors[i])) error = s->errors[i];
        if (own_load > load) load = own_load;
    }
    error += DBL_EPSILON * load;
    if (error < s->least) {
        s->least = error;
        tp_copy_triples(island, &island->p, &s->best);
    }
    return error;
}

void tp_newton_take_best(const tp_newton *s, const tp_island *island) {
    if (s->least < INFINITY) tp_copy_triples(island, &s->best, &island->p);
}

static void newton_step(tp_newton *s, const tp_island *island) {
    tp_island_motion(island, &s->e, s->x);
    tp_island_factor(island, &s->stiffness);
    tp_island_solve(island, s->x);
    tp_island_rates(island, s->x, &s->u);
    double *const *du = s->u.at;
    for (int k = 0; k < 3; k++) {
        double *const *d = s->stiffness.d[k], *restrict p = island->p.at[k];
        for (int i = 0; i < island->count; i++)
            p[i] += s->e.at[k][i] - d[0][i] * du[0][i] - d[1][i] * du[1][i] - d[2][i] * du[2][i];
    }
}

bool tp_active_set_solve(tp_newton *s, const tp_island *island, int least_steps, int steps) {
    s->least = INFINITY;
    for (int k = 0;; k++) {
        double error = tp_newton_measure(s, island);
        if (k >= least_steps && tp_island_accepts(island, error)) return true;
        if (k == steps || !isfinite(error) || (k >= TRIAL_STEPS && error > DIVERGENCE * island->scale)) break;
        newton_step(s, island);
    }
    tp_newton_take_best(s, island);
    return false;
}
