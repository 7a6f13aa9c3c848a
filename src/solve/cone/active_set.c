#include "solve/cone/methods.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* After so many steps, an error of so many scales shows that the states are far off. A few blocks find theirs anyway.
 */
enum { TRIAL_STEPS = 2, DIVERGENCE = 3, FEW_BLOCKS = 24 };
enum { RESUMED_STEPS = 6 };
#define JUMP 0.5      /* times the greatest load: a change that may be a self-stress */
#define STRESSED 1e-4 /* of that change: a point with less has no part in it */
/* To resume: an idle point stays open unless it closes by ARRIVAL scales. One within ON_CONE of its limit slides, at no
 * less than LEAST_SLIP of what its friction would stop. */
#define ARRIVAL 1e-2
#define ON_CONE 1e-4
#define LEAST_SLIP 1e-3

tp_newton *tp_newton_create(const tp_island_sizes *sizes, tp_isa isa, tp_arena *arena) {
    tp_newton *s = TP_TAKE(arena, tp_newton, 1);
    if (!s) return NULL;
    s->contact = TP_KERNELS(tp_contact, isa);
    s->barrier = TP_KERNELS(tp_barrier, isa);
    s->path = TP_TAKE(arena, tp_pack, s->barrier->state_packs(sizes->blocks));
    s->stiffness = tp_take_stiffness(sizes, arena);
    tp_cone_arrays *law = &s->law;
    tp_triples *triples[] = {&s->u, &s->e, &s->best, &s->gx, &s->gd, &law->impulse};
    for (int k = 0; k < TP_COUNT(triples); k++) *triples[k] = tp_take_triples(sizes, arena);
    double **pairs[] = {law->heading, law->by_normal, law->by_trial};
    for (int k = 0; k < 2 * TP_COUNT(pairs); k++) pairs[k / 2][k % 2] = tp_take_per_block(sizes, arena);
    s->errors = tp_take_per_block(sizes, arena);
    law->rho = s->rho = tp_take_per_block(sizes, arena);
    law->trial = tp_take_per_block(sizes, arena);
    law->u = s->u, law->du[0] = s->gx, law->du[1] = s->gd, law->change = s->e;
    double **vectors[] = {&s->x, &s->d, &s->residual, &s->start};
    for (int k = 0; k < TP_COUNT(vectors); k++) *vectors[k] = tp_take_vector(sizes, arena);
    return arena->failed ? NULL : s;
}

/* The kernel took the row for a contact. */
static void mend_bilateral(tp_newton *s, const tp_island *island, int i, double miss) {
    double softness = island->softness[i], weight = island->weight[i];
    s->stiffness.d[0][0][i] = 1 / fmax(softness, weight * TP_REGULARISATION);
    s->e.at[0][i] = -s->stiffness.d[0][0][i] * miss;
    s->errors[i] = fabs(miss) * weight / (weight + softness);
}

static void linearise(tp_newton *s, const tp_island *island, const tp_triples *u) {
    tp_law_arrays laws = {island->p,        *u,        island->weight, island->friction,
                          island->softness, s->errors, s->e,           s->stiffness};
    s->contact->linearise(island->facets, island->count, island->rows,
                          TP_STEP_SLACK * island->scale * island->tolerance, &laws);
    for (int i = 0; i < island->bilateral; i++) mend_bilateral(s, island, i, u->at[0][i]);
}

double tp_newton_measure(tp_newton *s, const tp_island *island) {
    tp_island_state(island, s->x, &s->u);
    linearise(s, island, &s->u);
    double error = s->contact->largest(island->count, 1, NULL, &(tp_triples){{s->errors}});
    s->load = s->contact->largest(island->count, 1, island->weight, &island->p);
    tp_newton_note(s, island, error + DBL_EPSILON * s->load);
    return s->error;
}

void tp_newton_note(tp_newton *s, const tp_island *island, double error) {
    s->error = error;
    if (!(error < s->least)) return;
    s->least = error;
    tp_copy_triples(island, &island->p, &s->best);
}

void tp_newton_take_best(tp_newton *s, const tp_island *island) {
    if (s->least < INFINITY) tp_copy_triples(island, &s->best, &island->p);
    s->error = s->least;
}

/* Replaces e by the change of the impulses, e - D du. */
static void respond(tp_newton *s, const tp_island *island, const tp_triples *e) {
    tp_island_motion(island, e, s->x);
    tp_island_solve(island, s->x);
    tp_island_rates(island, s->x, &s->u);
    s->contact->subtract_response(island->count, island->rows, &s->stiffness, &s->u, e);
}

/* The share of d after which p + d opens, or if it `sticks` leaves its cone. */
static double share_within_cone(const double p[3], const double d[3], double mu, bool sticks) {
    double most = d[0] < 0 ? fmax(p[0], 0) / -d[0] : INFINITY;
    double a = mu * mu * d[0] * d[0] - d[1] * d[1] - d[2] * d[2], b = mu * mu * p[0] * d[0] - p[1] * d[1] - p[2] * d[2];
    double c = mu * mu * p[0] * p[0] - p[1] * p[1] - p[2] * p[2];
    if (!sticks || (d[0] > 0 && a >= 0)) return most;
    double root = b * b >= a * c ? (-b - sqrt(b * b - a * c)) / a : -1;
    return root > 0 && p[0] + root * d[0] >= 0 ? fmin(root, most) : c < 0 || p[0] < 0 ? 0 : most;
}

static double compliance_of(const tp_island *island, int i) {
    double least = TP_REGULARISATION * island->weight[i];
    return island->softness[i] > least ? island->softness[i] : least;
}

/* Where the states contradict each other, a step is mostly a self-stress, of the contradiction over the compliance.
 * A second step with the same factors would add that alone. It is taken only until one point changes its state, as in
 * the simplex method. */
static void limit_self_stress(tp_newton *s, const tp_island *island, double jump) {
    const tp_triples *stress = &s->gd;
    double share = 1;
    for (int k = 0; k < 3; k++) memset(stress->at[k], 0, (size_t)island->count * sizeof(double));
    s->contact->subtract_response(island->count, island->rows, &s->stiffness, &s->e, stress);
    for (int i = 0; i < island->count; i++) {
        double compliance = i < island->bilateral && island->softness[i] > 0 ? 0 : compliance_of(island, i);
        for (int k = 0; k < 3; k++) stress->at[k][i] *= -compliance;
    }
    respond(s, island, stress);
    for (int i = island->bilateral; i < island->count; i++) {
        double p[3], d[3], weight = island->weight[i];
        for (int k = 0; k < 3; k++) d[k] = stress->at[k][i], p[k] = island->p.at[k][i] - d[k];
        if (!(weight * (fabs(d[0]) + fabs(d[1]) + fabs(d[2])) > STRESSED * jump)) continue;
        bool sticks = (s->stiffness.d[1][1][i] + s->stiffness.d[2][2][i]) * compliance_of(island, i) > 0.9;
        share = fmin(share, share_within_cone(p, d, island->friction[i], sticks));
    }
    for (int k = 0; k < 3; k++) tp_add_scaled(island->count, share - 1, stress->at[k], island->p.at[k]);
}

static void newton_step(tp_newton *s, const tp_island *island) {
    tp_island_factor(island, &s->stiffness);
    respond(s, island, &s->e);
    double jump = s->contact->largest(island->count, island->rows, island->weight, &s->e);
    for (int k = 0; k < island->rows; k++) tp_add_scaled(island->count, 1, s->e.at[k], island->p.at[k]);
    if (jump > JUMP * fmax(s->load, island->scale)) limit_self_stress(s, island, jump);
}

/* Linearises each point in the state that its impulses show. Its rates would mislead: a soft point that slides does so
 * more slowly than they change from one step to the next. */
static void resume_states(tp_newton *s, const tp_island *island) {
    double *const *p = island->p.at, *const *u = s->u.at, *const *shown = s->gx.at, *const *hidden = s->gd.at;
    tp_copy_triples(island, &s->u, &s->gx);
    for (int i = island->bilateral; i < island->count; i++) {
        if (!(p[0][i] > 0) && u[0][i] > -ARRIVAL * island->scale) shown[0][i] = island->scale;
        if (!(p[0][i] > 0) || u[0][i] > island->weight[i] * p[0][i]) continue;
        double square = p[1][i] * p[1][i] + p[2][i] * p[2][i], limit = island->friction[i] * p[0][i], slip = 0;
        if (square > (1 - ON_CONE) * limit * limit)
            slip = fmax(-(u[1][i] * p[1][i] + u[2][i] * p[2][i]) / square, LEAST_SLIP * island->weight[i]);
        for (int k = 0; k < 3; k++) shown[k][i] = k ? -slip * p[k][i] : 0;
    }
    for (int k = 0; k < 3; k++)
        for (int i = 0; i < island->count; i++) {
            hidden[k][i] = u[k][i] - shown[k][i];
            shown[k][i] -= island->softness[i] * p[k][i];
        }
    linearise(s, island, &s->gx);
    s->contact->subtract_response(island->count, island->rows, &s->stiffness, &s->gd, &s->e);
}

bool tp_active_set_solve(tp_newton *s, const tp_island *island, int least_steps, int steps) {
    s->least = INFINITY;
    for (int k = 0;; k++) {
        double error = tp_newton_measure(s, island);
        if (k >= least_steps && tp_island_accepts(island, error)) return true;
        if (k == steps || !isfinite(error) ||
            (k >= TRIAL_STEPS && island->count > FEW_BLOCKS && error > DIVERGENCE * island->scale))
            break;
        if (k == 0 && least_steps == 0 && island->is_soft) resume_states(s, island);
        newton_step(s, island);
    }
    tp_newton_take_best(s, island);
    return false;
}

bool tp_active_set_resume(tp_newton *s, const tp_island *island, double goal) {
    double error = tp_newton_measure(s, island);
    resume_states(s, island);
    for (int k = 1; k <= RESUMED_STEPS; k++) {
        newton_step(s, island);
        double before = error;
        error = tp_newton_measure(s, island);
        if (tp_island_accepts(island, error) || (k >= TRIAL_STEPS && error <= goal)) return true;
        if (!(error < DIVERGENCE * (k == 1 ? island->scale : before))) break;
    }
    return false;
}
