#include "rigid/fallback.h"

#include "rigid/active_set.h"
#include "rigid/dense.h"
#include "rigid/interior.h"
#include "rigid/proximal.h"

#include <math.h>
#include <string.h>

/* Budgets of Newton steps. */
enum { WARM_BUDGET = 12, SOFT_BUDGET = 40, POLISH_BUDGET = 40, PATIENT_BUDGET = 100 };
/* In larger islands, a soft start from the last impulses costs more than it saves. */
enum { MOST_SOFT_COLUMNS = 100 };

/* The proximal method, far from an answer and near one. */
static tp_proximal_options from_afar(int budget) { return (tp_proximal_options){30, 1e-2, budget}; }
static tp_proximal_options polishing(int budget) { return (tp_proximal_options){1e6, 1e-2, budget}; }
/* A tightly packed pile has many contacts on the verge of slipping, which a stiff start or a loose solve upsets. */
static tp_proximal_options with_care(int budget) { return (tp_proximal_options){1e3, 1e-5, budget}; }

struct tp_fallback {
    const tp_stepper *stepper;
    tp_splitter *splitter;
    tp_active_set *active_set;
    tp_proximal *proximal;
    tp_interior *interior;
    tp_dense *dense;
    tp_item *items;
    int count;
    bool *chosen; /* of each listed block */
    double *x;

    const tp_step_problem *problem;
    tp_pack *frame;
    int lane;
};

tp_fallback *tp_fallback_create(const tp_stepper *stepper, tp_arena *arena) {
    tp_fallback *f = TP_TAKE(arena, tp_fallback, 1);
    tp_system *system = tp_system_create(stepper->n_blocks, stepper->velocities, stepper->isa, arena);
    if (!f || !system) return NULL;
    *f = (tp_fallback){
        .stepper = stepper,
        .splitter = tp_splitter_create(stepper->n_blocks, stepper->velocities, arena),
        .active_set = tp_active_set_create(stepper->n_blocks, stepper->velocities, system, stepper->isa, arena),
        .proximal = tp_proximal_create(stepper->n_blocks, stepper->velocities, system, stepper->isa, arena),
        .interior = tp_interior_create(stepper->n_blocks, stepper->velocities, system, arena),
        .items = TP_TAKE(arena, tp_item, stepper->n_blocks),
        .chosen = TP_TAKE(arena, bool, stepper->n_blocks),
        .x = TP_TAKE(arena, double, stepper->velocities)};
    tp_dense_sizes sizes = {.contacts = stepper->n_blocks - stepper->n_bilateral,
                            .bilateral = stepper->n_bilateral,
                            .velocities = stepper->velocities,
                            .facets = &stepper->listed_facets,
                            .exact_cone = stepper->spatial && stepper->facets.count == 0};
    f->dense = arena->failed ? NULL : tp_dense_create(&sizes, stepper->isa, arena);
    return f->dense ? f : NULL;
}

void tp_fallback_destroy(tp_fallback *f) { tp_dense_destroy(f->dense); }

bool tp_fallback_uses_blas(const tp_stepper *stepper) {
    int contacts = stepper->n_blocks - stepper->n_bilateral;
    return stepper->n_bilateral > 0 || stepper->velocities > TP_BLAS_ROWS ||
           contacts * (stepper->listed_facets.count + 2) > TP_LCP_BLAS_SIZE;
}

static double value(const tp_fallback *f, int slot) { return f->frame[slot].lane[f->lane]; }

static bool takes_part(const tp_fallback *f, const tp_listed *listed) {
    return (listed->lanes >> f->lane & 1) && value(f, listed->block->q[0]) != INFINITY;
}

/* False if it has a number that is not finite. */
static bool choose(tp_fallback *f, int index) {
    const tp_block *block = f->problem->listed[index].block;
    tp_item *item = &f->items[f->count++];
    *item = (tp_item){.block = block,
                      .rows = block->rows,
                      .width = block->width,
                      .weight = value(f, block->weight),
                      .law = value(f, block->law)};
    if (!block->bilateral && (f->problem->frictionless || item->law == 0)) item->rows = 1, item->law = 0;
    double size = item->weight + item->law;
    for (int k = 0; k < item->rows; k++) {
        item->p[k] = value(f, block->impulse + k);
        size += item->q[k] = value(f, block->q[k]);
        for (int j = 0; j < item->width; j++) size += item->g[k][j] = value(f, block->g[k][j]);
    }
    f->chosen[index] = true;
    return isfinite(size);
}

/* Takes the blocks that carry load, or that a few times the fastest approach would close. */
static bool gather(tp_fallback *f, const tp_step_problem *problem, tp_pack *frame, int lane) {
    f->problem = problem;
    f->frame = frame;
    f->lane = lane;
    f->count = 0;
    double reach = 2 * value(f, problem->scale);
    bool finite = isfinite(reach);
    for (int i = 0; i < problem->count; i++) {
        const tp_block *block = problem->listed[i].block;
        f->chosen[i] = false;
        if (takes_part(f, &problem->listed[i]) &&
            (block->bilateral || value(f, block->impulse) > 0 || !(value(f, block->q[0]) > reach)))
            finite &= choose(f, i);
    }
    return finite;
}

/* Takes the blocks that the impulses found so far would close. False if there are none. */
static bool gather_more(tp_fallback *f) {
    memset(f->x, 0, (size_t)f->problem->velocities * sizeof *f->x);
    for (const tp_item *item = f->items; item < f->items + f->count; item++)
        for (int k = 0; k < item->rows; k++)
            for (int j = 0; j < item->width; j++) f->x[item->block->velocity[j]] += item->g[k][j] * item->p[k];
    int before = f->count;
    for (int i = 0; i < f->problem->count; i++) {
        const tp_block *block = f->problem->listed[i].block;
        if (f->chosen[i] || !takes_part(f, &f->problem->listed[i])) continue;
        double rate = value(f, block->q[0]);
        for (int j = 0; j < block->width; j++) rate += value(f, block->g[0][j]) * f->x[block->velocity[j]];
        if (rate < 0) choose(f, i);
    }
    return f->count > before;
}

static tp_island blank_island(const tp_fallback *f) {
    return (tp_island){.facets = &f->problem->facets,
                       .scale = value(f, f->problem->scale),
                       .tolerance = value(f, f->problem->tolerance)};
}

bool tp_waive(const tp_block *block, tp_demand demand, tp_pack *frame, int lane) {
    if (block->demand[demand] < 0) return false;
    double *asked = &frame[block->demand[demand]].lane[lane];
    if (!(block->bilateral ? *asked != 0 : *asked > 0)) return false;
    frame[block->q[0]].lane[lane] += *asked;
    if (demand == TP_RECOVERY) frame[block->waived].lane[lane] += *asked;
    *asked = 0;
    return true;
}

/* The same for all of an island's rows. */
static bool waive(tp_fallback *f, const tp_island *island, tp_demand demand) {
    bool waived = false;
    for (int i = 0; i < island->count; i++) {
        tp_item *item = island->items[i];
        waived |= tp_waive(item->block, demand, f->frame, f->lane);
        item->q[0] = value(f, item->block->q[0]);
    }
    return waived;
}

static bool is_large(const tp_island *island) { return island->columns > MOST_SOFT_COLUMNS; }

static bool solve_afresh(tp_fallback *f, const tp_island *island, const tp_interior_options *options,
                         tp_proximal_options polish) {
    tp_interior_solve(f->interior, island, options);
    return tp_proximal_solve(f->proximal, island, polish);
}

/* Friction can give a problem many solutions, and other points at which a method stalls. Each start finds others. What
 * comes after them costs the cube of the island's size, so a large one gets more patience. */
static bool try_other_starts(tp_fallback *f, const tp_island *island) {
    static const tp_interior_options starts[] = {{3, 1e-4, 20},  {1e3, 1e-6, 0}, {30, 1e-5, 60}, {0.1, 1e-7, 0},
                                                 {0.5, 1e-2, 0}, {1e6, 1e-8, 0}, {20, 1e-3, 6}};
    int patient = PATIENT_BUDGET + island->count;
    for (int k = 0; k < TP_COUNT(starts); k++) {
        tp_proximal_options polish = polishing(starts[k].convex_steps ? patient : POLISH_BUDGET);
        if (solve_afresh(f, island, &starts[k], is_large(island) ? with_care(2 * patient) : polish)) return true;
    }
    for (int i = 0; i < island->count; i++) memset(island->items[i]->p, 0, sizeof island->items[i]->p);
    return tp_proximal_solve(f->proximal, island, from_afar(5 * patient));
}

/* Tries every solver that is left. Gives 0, or the reason why none of them succeeds. */
static int solve_or_prove(tp_fallback *f, const tp_island *island) {
    const tp_stepper *stepper = f->stepper;
    if (stepper->driven && tp_dense_is_crushed(f->dense, island)) return stepper->reasons.jammed;
    if (try_other_starts(f, island)) return 0;
    tp_dense_verdict verdict = tp_dense_solve(f->dense, island);
    if (verdict == TP_DENSE_CRUSHED) return stepper->reasons.jammed;
    if (verdict == TP_DENSE_LOCKED) return stepper->reasons.locked;
    if (verdict == TP_DENSE_SOLVED && tp_proximal_solve(f->proximal, island, polishing(POLISH_BUDGET))) return 0;
    bool locked = stepper->driven && stepper->spatial && !stepper->facets.count &&
                  tp_dense_is_locked_on_polygons(f->dense, island);
    return locked ? stepper->reasons.locked_cone : stepper->reasons.unsolved;
}

static bool solve_as_usual(tp_fallback *f, const tp_island *island) {
    return solve_afresh(f, island, &(tp_interior_options){10, 1e-4, 0}, polishing(POLISH_BUDGET));
}

/* Bodies that are wedged tight cannot meet the demands on them, and that is no jam. Recovery and curvature only correct
 * the scheme's error, so they are given up readily; a rebound is physics, and goes last. */
static int solve_island(tp_fallback *f, const tp_island *island) {
    if (tp_active_set_solve(f->active_set, island, f->stepper->large ? WARM_BUDGET : 0)) return 0;
    if (!is_large(island) && tp_proximal_solve(f->proximal, island, from_afar(SOFT_BUDGET))) return 0;
    if (solve_as_usual(f, island)) return 0;
    if (waive(f, island, TP_RECOVERY) && solve_as_usual(f, island)) return 0;
    if (waive(f, island, TP_CURVATURE) && solve_as_usual(f, island)) return 0;
    int reason = solve_or_prove(f, island);
    if (!reason || !waive(f, island, TP_REBOUND)) return reason;
    return solve_as_usual(f, island) ? 0 : solve_or_prove(f, island);
}

int tp_fallback_solve(tp_fallback *f, const tp_step_problem *problem, tp_pack *frame, int lane) {
    if (!gather(f, problem, frame, lane)) return f->stepper->reasons.not_finite;
    tp_island island = blank_island(f);
    do {
        tp_split(f->splitter, f->items, f->count);
        while (tp_next_island(f->splitter, &island)) {
            int reason = solve_island(f, &island);
            if (reason) return reason;
        }
    } while (gather_more(f));
    for (const tp_item *item = f->items; item < f->items + f->count; item++)
        for (int k = 0; k < item->block->rows; k++) frame[item->block->impulse + k].lane[lane] = item->p[k];
    return 0;
}

tp_lcp tp_fallback_problem(tp_fallback *f, const tp_step_problem *problem, tp_pack *frame, int lane) {
    if (!gather(f, problem, frame, lane)) return (tp_lcp){0};
    tp_island island = blank_island(f);
    tp_split(f->splitter, f->items, f->count);
    tp_whole_island(f->splitter, &island);
    return tp_dense_problem(f->dense, &island);
}
