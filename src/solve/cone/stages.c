/* docs/rigid.md has the table in words, and docs/performance/rigid.md counts what each stage finishes. */
#include "solve/cone/stages.h"

#include <string.h>

enum { WARM_STEPS = 12, FINISHING_STEPS = 6 }; /* of the active-set method, which soon either ends or cycles */
enum { FIRST_SWEEPS = 20, MOST_SWEEPS = 85000 };

/* The proximal method's first stiffness, far from an answer and near one; and its Newton steps. Its error falls
 * steadily, but in a packed pile each contact on the verge of slipping takes some steps to settle. */
#define FROM_AFAR 30
#define FROM_NEARBY 3e4
enum { BRIEFLY = 24, USUALLY = 200, PATIENTLY = 2000 };

/* The first path starts where no contact is in a definite state, and leaves late folds to the proximal method. */
static const tp_interior_path first_path = {.level = 1, .error = 1e-5, .steps = 60},
                              long_path = {.level = 0.1, .error = 1e-8, .steps = 400, .is_cautious = true};

tp_methods tp_methods_create(const tp_island_sizes *sizes, tp_isa isa, tp_arena *arena) {
    return (tp_methods){.newton = tp_newton_create(sizes, isa, arena),
                        .softness = tp_take_per_block(sizes, arena),
                        .anchored = tp_take_triples(sizes, arena),
                        .start = tp_take_triples(sizes, arena)};
}

void tp_forget_impulses(const tp_island *island) {
    for (int k = 0; k < 3; k++) memset(island->p.at[k], 0, (size_t)island->count * sizeof(double));
}

static tp_cone_verdict verdict(bool solved) { return solved ? TP_CONE_SOLVED : TP_CONE_UNSOLVED; }

/* Only these two methods check an answer, so the others end with them. An interior point loads every open contact a
 * little, which one step undoes. */
tp_cone_verdict tp_finish(tp_methods *m, const tp_island *island, bool briefly) {
    return verdict(tp_active_set_solve(m->newton, island, 1, FINISHING_STEPS) ||
                   tp_proximal_solve(m->newton, island, FROM_NEARBY, briefly ? BRIEFLY : USUALLY));
}

static tp_cone_verdict sweep_briefly(tp_methods *m, const tp_island *island) {
    return verdict(tp_gauss_seidel(island, FIRST_SWEEPS, m->newton->x, &m->sweeps));
}

static tp_cone_verdict sweep_patiently(tp_methods *m, const tp_island *island) {
    return verdict(tp_gauss_seidel(island, MOST_SWEEPS, m->newton->x, &m->sweeps));
}

static tp_cone_verdict active_set(tp_methods *m, const tp_island *island) {
    return verdict(tp_active_set_solve(m->newton, island, 0, WARM_STEPS));
}

static tp_cone_verdict interior_point(tp_methods *m, const tp_island *island) {
    tp_interior_path path = first_path;
    if (island->is_soft) path.level = TP_SOFT_LEVEL;
    tp_interior_solve(m->newton, island, path);
    return tp_finish(m, island, island->is_soft); /* a soft answer is only a start */
}

/* Among many redundant contacts the proximal method can stick and slip for ever, as elastic bodies would. */
static tp_cone_verdict interior_patiently(tp_methods *m, const tp_island *island) {
    tp_interior_solve(m->newton, island, long_path);
    return tp_finish(m, island, false);
}

/* Friction is not convex, so impulses can be caught in a wedge that another start avoids. */
static tp_cone_verdict proximal_from_rest(tp_methods *m, const tp_island *island) {
    tp_forget_impulses(island);
    return verdict(tp_proximal_solve(m->newton, island, FROM_AFAR, PATIENTLY));
}

static tp_cone_verdict prove_crush(tp_methods *m, const tp_island *island) {
    return island->driven && tp_pivoting_is_crushed(m->pivoting, island) ? TP_CONE_CRUSHED : TP_CONE_UNSOLVED;
}

static tp_cone_verdict pivot(tp_methods *m, const tp_island *island) {
    tp_cone_verdict found = tp_pivoting_solve(m->pivoting, island);
    return found == TP_CONE_SOLVED ? tp_finish(m, island, false) : found;
}

static tp_cone_verdict prove_lock(tp_methods *m, const tp_island *island) {
    return island->driven ? tp_pivoting_prove_lock(m->pivoting, island) : TP_CONE_UNSOLVED;
}

/* Each starts where the one before gave up. Lemke's rows need the global form, and Gauss-Seidel's the local one. */
static const struct stage {
    tp_cone_effort effort;
    tp_lcp_method method;
    tp_cone_verdict (*run)(tp_methods *m, const tp_island *island);
} stages[] = {
    {TP_CONE_USUAL, TP_LCP_GAUSS_SEIDEL, sweep_briefly},
    {TP_CONE_USUAL, TP_LCP_NEWTON, active_set},
    {TP_CONE_USUAL, TP_LCP_NEWTON, interior_point},
    {TP_CONE_LAST_RESORT, TP_LCP_LEMKE, prove_crush},
    {TP_CONE_LAST_RESORT, TP_LCP_LEMKE, pivot},
    {TP_CONE_LAST_RESORT, TP_LCP_NEWTON, interior_patiently},
    {TP_CONE_LAST_RESORT, TP_LCP_NEWTON, proximal_from_rest},
    {TP_CONE_LAST_RESORT, TP_LCP_LEMKE, prove_lock},
    {TP_CONE_LAST_RESORT, TP_LCP_GAUSS_SEIDEL, sweep_patiently},
};

static bool applies(const struct stage *stage, const tp_island *island) {
    if (stage->method == TP_LCP_NEWTON) return island->system;
    return (stage->method == TP_LCP_GAUSS_SEIDEL) == (island->w != NULL);
}

tp_cone_verdict tp_run_stages(tp_methods *m, const tp_island *island, tp_lcp_method method, tp_cone_effort effort) {
    for (const struct stage *stage = stages; stage < stages + TP_COUNT(stages); stage++) {
        if (!(stage->effort & effort) || (method != TP_LCP_AUTO && method != stage->method) || !applies(stage, island))
            continue;
        m->last = stage->method;
        tp_cone_verdict found = stage->run(m, island);
        if (found != TP_CONE_UNSOLVED) return found;
    }
    return TP_CONE_UNSOLVED;
}
