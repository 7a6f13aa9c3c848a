#include "solve/cone/cone.h"

#include "solve/cone/pile.h"
#include "solve/cone/self_stress.h"
#include "solve/cone/split.h"

struct tp_cone_solver {
    tp_splitter *splitter;
    tp_methods methods;
    double *motion;
    double error;
};

tp_cone_solver *tp_cone_solver_create(const tp_cone_limits *limits, tp_isa isa, tp_arena *arena) {
    tp_cone_solver *s = TP_TAKE(arena, tp_cone_solver, 1);
    if (!s) return NULL;
    tp_island_sizes sizes = {limits->blocks, limits->nodes};
    *s = (tp_cone_solver){tp_splitter_create(limits, isa, arena), tp_methods_create(&sizes, isa, arena),
                          tp_take_vector(&sizes, arena), 0};
    s->methods.pivoting = arena->failed ? NULL : tp_pivoting_create(limits, isa, arena);
    return s->methods.pivoting ? s : NULL;
}

void tp_cone_solver_destroy(tp_cone_solver *s) { tp_pivoting_destroy(s->methods.pivoting); }

bool tp_cone_uses_blas(const tp_cone_limits *limits) {
    return limits->bilateral > 0 || limits->nodes >= TP_LEAST_PANEL + TP_BLAS_FRONT ||
           limits->blocks * (limits->polygon->count + 2) > TP_LCP_BLAS_SIZE;
}

static void hand_over(tp_cone_solver *s, const tp_island *island, bool solved, double *x) {
    for (int i = 0; i < island->count; i++) {
        island->blocks[i]->solved = solved;
        for (int k = 0; k < 3; k++) island->blocks[i]->p[k] = island->p.at[k][i];
    }
    tp_island_motion(island, &island->p, s->motion);
    for (int j = 0; j < island->columns / TP_NODE; j++)
        for (int k = 0; k < island->nodes[j].size; k++) x[island->nodes[j].first + k] = s->motion[TP_NODE * j + k];
}

static tp_cone_verdict solve_island(tp_cone_solver *s, const tp_cone_problem *problem, const tp_island *island,
                                    tp_cone_effort effort) {
    tp_methods *m = &s->methods;
    bool is_usual = effort & TP_CONE_USUAL;
    bool is_pile = is_usual && problem->give > 1 && island->velocities > TP_PILE_VELOCITIES && !island->facets->count;
    bool may_stress = is_usual && problem->equally_stiff && island->rows > 1 && island->count > 1;
    if (is_pile ? tp_island_accepts(island, tp_newton_measure(m->newton, island))
                : may_stress && tp_answer_stands(m->newton, island))
        return TP_CONE_SOLVED;
    tp_plan_island(s->splitter);
    if ((is_pile && tp_solve_pile(m, island, problem->give)) || (may_stress && tp_solve_through_soft(m, island)))
        return TP_CONE_SOLVED;
    return tp_run_stages(m, island, TP_LCP_AUTO, effort);
}

tp_cone_verdict tp_cone_solve(tp_cone_solver *s, const tp_cone_problem *problem, tp_cone_effort effort, double *x) {
    tp_cone_verdict first = TP_CONE_SOLVED;
    s->error = 0;
    tp_split(s->splitter, problem, false);
    for (const tp_island *island; (island = tp_take_next_island(s->splitter));) {
        if (!tp_island_is_finite(island)) return TP_CONE_NOT_FINITE;
        tp_cone_verdict verdict = solve_island(s, problem, island, effort);
        hand_over(s, island, verdict == TP_CONE_SOLVED, x);
        if (verdict == TP_CONE_SOLVED && s->methods.newton->error > s->error) s->error = s->methods.newton->error;
        if (first == TP_CONE_SOLVED) first = verdict;
    }
    return first;
}

double tp_cone_error(const tp_cone_solver *s) { return s->error; }

tp_lcp tp_cone_as_lcp(tp_cone_solver *s, const tp_cone_problem *problem) {
    tp_split(s->splitter, problem, true);
    const tp_island *island = tp_next_island(s->splitter);
    return island && tp_island_is_finite(island) ? tp_pivoting_problem(s->methods.pivoting, island) : (tp_lcp){0};
}
