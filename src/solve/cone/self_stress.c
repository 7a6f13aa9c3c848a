/* Soft points obey their laws with u + c (p - z) in place of u. As c falls to 0 their impulses become z - G y / c,
 * within the cones, for some small motion y. With z = 0 those are the impulses of equally stiff points. A z that keeps
 * the friction, and the part of the normal impulses that has this form already, takes away the normal self-stress
 * alone. */
#include "solve/cone/self_stress.h"

#include <math.h>
#include <string.h>

enum { SMALL_ISLAND = 24 }; /* velocities. In a pile, the soft problem would double the cost of a step */

/* Stiffnesses in the search for self-stress: a point's over a soft one's, and a joint's over its mass. */
#define POINT_STIFFNESS 1e5
#define JOINT_STIFFNESS 1e13
/* A self-stress counts from these shares of a point's own load, and of the greatest; a preload from the last. */
#define OWN_SHARE 1e-4
#define NOISE_SHARE 1e-6
#define PRELOAD_SHARE 1e-3

struct tp_relief {
    double *softness;
    tp_triples q, given; /* q - c z; and the impulses to go back to */
};

tp_relief *tp_relief_create(const tp_island_sizes *sizes, tp_arena *arena) {
    tp_relief *r = TP_TAKE(arena, tp_relief, 1);
    if (r)
        *r = (tp_relief){tp_take_per_block(sizes, arena), tp_take_triples(sizes, arena), tp_take_triples(sizes, arena)};
    return arena->failed ? NULL : r;
}

static double greatest_load(const tp_island *island) {
    double load = 0;
    for (int i = island->bilateral; i < island->count; i++)
        if (island->p.at[0][i] > load) load = island->p.at[0][i];
    return load;
}

/* As in the lanes. */
static double softness_of(const tp_island *island) {
    double most = 0, least = island->scale / greatest_load(island);
    for (int i = island->bilateral; i < island->count; i++) {
        if (island->weight[i] > most) most = island->weight[i];
        if (island->weight[i] < least) least = island->weight[i];
    }
    return TP_SOFTNESS * sqrt(most * least);
}

/* These two read the rates of the last measure. */
static bool is_closed(const tp_newton *s, const tp_island *island, int i) {
    return s->u.at[0][i] <= island->scale * island->tolerance;
}

static bool slides(const tp_newton *s, const tp_island *island, int i) {
    return fabs(s->u.at[1][i]) + fabs(s->u.at[2][i]) > island->scale * island->tolerance;
}

/* An earlier answer stands unless one point slides while another is idle: that may just have arrived. */
static bool has_newcomer(const tp_newton *s, const tp_island *island) {
    bool idle = false, sliding = false;
    for (int i = island->bilateral; i < island->count; i++) {
        bool loaded = island->p.at[0][i] > 0;
        idle |= !loaded && is_closed(s, island, i);
        sliding |= loaded && slides(s, island, i);
    }
    return idle && sliding;
}

/* Solves the soft problem with `q`, and then the island's from there. A failure changes nothing. */
static bool solve_through_soft(tp_relief *r, tp_methods *m, const tp_island *island, double softness, tp_triples q) {
    tp_island soft = *island;
    soft.q = q;
    soft.softness = r->softness;
    soft.tolerance = 2 * fmax(TP_SOFT_TOLERANCE, island->tolerance * TP_STEP_GOAL);
    for (int i = 0; i < island->count; i++) soft.softness[i] = i < island->bilateral ? island->softness[i] : softness;
    tp_copy_triples(island, &island->p, &r->given);
    tp_run_stages(m, &soft, TP_LCP_AUTO, TP_CONE_USUAL);
    if (tp_finish(m, island) == TP_CONE_SOLVED) return true;
    tp_copy_triples(island, &r->given, &island->p);
    return false;
}

/* Leaves in `gx` the part of the normal impulses that stiff springs would carry as well. The rest is self-stress. */
static void find_elastic_loads(tp_newton *s, const tp_island *island, double stiffness) {
    size_t bytes = (size_t)island->count * sizeof(double);
    for (int k = 0; k < 3; k++) {
        memset(s->e.at[k], 0, bytes);
        for (int j = 0; j < 3; j++) memset(s->stiffness.d[k][j], 0, bytes);
    }
    double *d = s->stiffness.d[0][0];
    for (int i = 0; i < island->bilateral; i++)
        d[i] = island->softness[i] > 0 ? 0 : JOINT_STIFFNESS / island->weight[i];
    for (int i = island->bilateral; i < island->count; i++)
        if (is_closed(s, island, i)) d[i] = stiffness, s->e.at[0][i] = island->p.at[0][i];
    tp_island_motion(island, &s->e, s->x);
    tp_island_factor(island, &s->stiffness);
    tp_island_solve(island, s->x);
    tp_island_rates(island, s->x, &s->gx);
    for (int i = 0; i < island->count; i++) s->gx.at[0][i] *= d[i];
}

/* Takes the normal self-stress from an answer, where that loads a point that slides, or clamps a part. */
static void relieve_normals(tp_relief *r, tp_methods *m, const tp_island *island) {
    tp_newton *s = m->newton;
    double softness = softness_of(island), load = greatest_load(island), preload = 0;
    const double *p = island->p.at[0], *elastic = s->gx.at[0];
    bool rubs = false;
    find_elastic_loads(s, island, POINT_STIFFNESS / softness);
    for (int i = island->bilateral; i < island->count; i++) {
        if (!(fabs(p[i] - elastic[i]) > OWN_SHARE * p[i] + NOISE_SHARE * load)) continue;
        preload += p[i] - elastic[i];
        rubs |= slides(s, island, i);
    }
    if (!rubs && !(fabs(preload) > PRELOAD_SHARE * load)) return;
    tp_copy_triples(island, &island->q, &r->q);
    for (int k = 0; k < 3; k++)
        for (int i = island->bilateral; i < island->count; i++)
            r->q.at[k][i] -= softness * (k ? island->p.at[k][i] : elastic[i]);
    solve_through_soft(r, m, island, softness, r->q);
}

tp_cone_verdict tp_solve_relieved(tp_relief *r, tp_methods *m, const tp_island *island, tp_self_stress stress,
                                  tp_cone_effort effort) {
    if (stress == TP_ANY_SELF_STRESS || island->rows == 1 || island->count == 1)
        return tp_run_stages(m, island, TP_LCP_AUTO, effort);
    bool small = island->velocities <= SMALL_ISLAND, in_full = stress == TP_LEAST_SELF_STRESS;
    if (small && !in_full && tp_island_accepts(island, tp_newton_measure(m->newton, island)) &&
        !has_newcomer(m->newton, island))
        return TP_CONE_SOLVED;
    if ((small || in_full) && effort & TP_CONE_USUAL &&
        solve_through_soft(r, m, island, softness_of(island), island->q))
        return TP_CONE_SOLVED;
    unsigned before = island->system->factorisations;
    tp_cone_verdict verdict = tp_run_stages(m, island, TP_LCP_AUTO, effort);
    bool same_states = island->system->factorisations - before <= 1;
    if (verdict == TP_CONE_SOLVED && (!same_states || has_newcomer(m->newton, island))) relieve_normals(r, m, island);
    return verdict;
}
