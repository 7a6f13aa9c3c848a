#include "rigid/step/fallback.h"

#include "rigid/step/soft_starts.h"
#include "solve/least_norm/shares.h"

#include <math.h>
#include <string.h>

/* Times the fastest approach: a contact that would open faster is left out until it proves to close. */
#define REACH 2

struct tp_fallback {
    const tp_stepper *stepper;
    tp_cone_solver *solver;
    tp_sharing *sharing;    /* NULL if the study reads no shares */
    tp_soft_starts *starts; /* NULL unless the scene is large */
    tp_cone_problem cone;
    const tp_block **sources; /* of each of its blocks */
    bool *chosen;             /* of each listed block */
    double *x;

    /* The row in hand. */
    const tp_step_problem *problem;
    tp_pack *frame;
    int lane;
};

static tp_cone_limits limits_of(const tp_stepper *stepper) {
    int nodes = (stepper->spatial ? 2 : 1) * stepper->bodies + stepper->followers;
    return (tp_cone_limits){.blocks = stepper->n_blocks,
                            .bilateral = stepper->n_bilateral,
                            .velocities = stepper->velocities,
                            .nodes = nodes < stepper->velocities ? nodes : stepper->velocities,
                            .polygon = &stepper->listed_facets,
                            .facets = &stepper->facets};
}

tp_fallback *tp_fallback_create(const tp_stepper *stepper, tp_arena *arena) {
    tp_fallback *f = TP_TAKE(arena, tp_fallback, 1);
    if (!f) return NULL;
    *f = (tp_fallback){.stepper = stepper,
                       .cone = {.velocities = stepper->velocities,
                                .blocks = TP_TAKE(arena, tp_constraint_block, stepper->n_blocks),
                                .equally_stiff = true,
                                .driven = stepper->driven},
                       .sources = TP_TAKE(arena, const tp_block *, stepper->n_blocks),
                       .chosen = TP_TAKE(arena, bool, stepper->n_blocks),
                       .x = TP_TAKE(arena, double, stepper->velocities)};
    tp_cone_limits limits = limits_of(stepper);
    if (stepper->sharing >= 0 || stepper->traces_shares) f->sharing = tp_sharing_create(&limits, arena);
    if (stepper->large) f->starts = tp_soft_starts_create(stepper->n_blocks, arena);
    f->solver = arena->failed ? NULL : tp_cone_solver_create(&limits, stepper->isa, arena);
    return f->solver ? f : NULL;
}

void tp_fallback_destroy(tp_fallback *f) { tp_cone_solver_destroy(f->solver); }

void tp_fallback_start(tp_fallback *f, tp_lane_set lanes) {
    if (f->starts) tp_forget_soft_starts(f->starts, lanes);
}

bool tp_fallback_uses_blas(const tp_stepper *stepper) {
    tp_cone_limits limits = limits_of(stepper);
    return tp_cone_uses_blas(&limits);
}

static double value(const tp_fallback *f, int slot) { return f->frame[slot].lane[f->lane]; }

static bool takes_part(const tp_fallback *f, const tp_listed *listed) {
    return (listed->lanes >> f->lane & 1) && value(f, listed->block->q[0]) != INFINITY;
}

static void choose(tp_fallback *f, int index) {
    const tp_block *block = f->problem->listed[index].block;
    tp_constraint_block *to = &f->cone.blocks[f->cone.count];
    f->sources[f->cone.count++] = block;
    to->bilateral = block->bilateral;
    to->solved = false;
    to->rows = block->rows;
    to->width = block->width;
    memcpy(to->velocity, block->velocity, sizeof to->velocity);
    to->weight = value(f, block->weight);
    to->softness = block->bilateral ? value(f, block->law) : 0;
    to->friction = block->bilateral || f->problem->frictionless ? 0 : value(f, block->law);
    for (int k = 0; k < block->rows; k++) {
        to->q[k] = value(f, block->q[k]);
        to->p[k] = to->soft[k] = value(f, block->impulse + k);
        for (int j = 0; j < block->width; j++) to->g[k][j] = value(f, block->g[k][j]);
    }
    f->chosen[index] = true;
}

/* Takes the blocks that carry load, or that are within reach. */
static bool gather(tp_fallback *f, const tp_step_problem *problem, tp_pack *frame, int lane) {
    f->problem = problem;
    f->frame = frame;
    f->lane = lane;
    f->cone.count = 0;
    f->cone.scale = value(f, problem->scale);
    f->cone.tolerance = value(f, problem->tolerance);
    double reach = REACH * f->cone.scale;
    for (int i = 0; i < problem->count; i++) {
        const tp_block *block = problem->listed[i].block;
        f->chosen[i] = false;
        if (takes_part(f, &problem->listed[i]) &&
            (block->bilateral || value(f, block->impulse) > 0 || !(value(f, block->q[0]) > reach)))
            choose(f, i);
    }
    return isfinite(reach);
}

/* Takes the blocks that the impulses found so far would close. False if there are none. */
static bool gather_more(tp_fallback *f) {
    const tp_step_problem *problem = f->problem;
    int before = f->cone.count;
    for (int i = 0; i < problem->count; i++) {
        const tp_block *block = problem->listed[i].block;
        if (f->chosen[i] || !takes_part(f, &problem->listed[i])) continue;
        double rate = value(f, block->q[0]);
        for (int j = 0; j < block->width; j++) rate += value(f, block->g[0][j]) * f->x[block->velocity[j]];
        if (rate < 0) choose(f, i);
    }
    for (int i = 0; i < before && f->cone.count > before; i++) f->cone.blocks[i].solved = false;
    return f->cone.count > before;
}

/* A contact's normal row asks for something only where `slot` is positive. */
static bool withdraw(const tp_block *block, int row, int slot, tp_pack *frame, int lane) {
    double *asked = &frame[slot].lane[lane];
    if (!(block->bilateral || row > 0 ? *asked != 0 : *asked > 0)) return false;
    frame[block->q[row]].lane[lane] += *asked;
    *asked = 0;
    return true;
}

bool tp_put_off_correction(const tp_block *block, tp_pack *frame, int lane) {
    bool asked = false;
    for (int k = 0; block->correction[0] >= 0 && k < block->rows; k++)
        asked |= withdraw(block, k, block->correction[k], frame, lane);
    return asked;
}

static bool make_plastic(const tp_block *block, tp_pack *frame, int lane) {
    return block->rebound >= 0 && withdraw(block, 0, block->rebound, frame, lane);
}

/* Changes the blocks that are not solved. If that did anything, they all start anew. */
static bool ease(tp_fallback *f, bool (*change)(const tp_block *, tp_pack *, int)) {
    bool changed = false;
    for (int i = 0; i < f->cone.count; i++)
        if (!f->cone.blocks[i].solved) changed |= change(f->sources[i], f->frame, f->lane);
    for (int i = 0; i < f->cone.count && changed; i++) {
        tp_constraint_block *block = &f->cone.blocks[i];
        for (int k = 0; !block->solved && k < block->rows; k++) {
            block->q[k] = value(f, f->sources[i]->q[k]);
            block->p[k] = block->soft[k] = 0;
        }
    }
    return changed;
}

/* Bodies that are wedged tight cannot be moved by impulses, and that is no jam. Their corrections are left to the
 * projection. If they have no room to bounce either, their impact is plastic. */
static tp_cone_verdict solve(tp_fallback *f, tp_lane_set *wedged) {
    tp_cone_verdict verdict = tp_cone_solve(f->solver, &f->cone, TP_CONE_USUAL, f->x);
    if (verdict == TP_CONE_UNSOLVED && !f->problem->frictionless && ease(f, tp_put_off_correction)) {
        *wedged |= (tp_lane_set)1 << f->lane;
        verdict = tp_cone_solve(f->solver, &f->cone, TP_CONE_USUAL, f->x);
    }
    if (verdict != TP_CONE_UNSOLVED) return verdict;
    verdict = tp_cone_solve(f->solver, &f->cone, TP_CONE_LAST_RESORT, f->x);
    if (verdict == TP_CONE_SOLVED || f->problem->frictionless || !ease(f, make_plastic)) return verdict;
    return tp_cone_solve(f->solver, &f->cone, TP_CONE_EVERY_STAGE, f->x);
}

static int reason_for(const tp_stepper *stepper, tp_cone_verdict verdict) {
    switch (verdict) {
    case TP_CONE_NOT_FINITE: return stepper->reasons.not_finite;
    case TP_CONE_CRUSHED: return stepper->reasons.jammed;
    case TP_CONE_LOCKED: return stepper->reasons.locked;
    case TP_CONE_FACETS_LOCKED: return stepper->reasons.locked_cone;
    default: return stepper->reasons.unsolved;
    }
}

static void scatter(const tp_fallback *f) {
    for (int i = 0; i < f->cone.count; i++)
        for (int k = 0; k < f->sources[i]->rows; k++)
            f->frame[f->sources[i]->impulse + k].lane[f->lane] =
                f->cone.blocks[i].p[0] != 0 ? f->cone.blocks[i].p[k] : 0;
}

int tp_fallback_solve(tp_fallback *f, const tp_step_problem *problem, tp_pack *frame, int lane, tp_lane_set *wedged) {
    if (!gather(f, problem, frame, lane)) return f->stepper->reasons.not_finite;
    bool resumes = f->starts && !problem->frictionless;
    if (resumes) tp_recall_soft_starts(f->starts, lane, &f->cone);
    memset(f->x, 0, (size_t)problem->velocities * sizeof *f->x);
    do {
        tp_cone_verdict verdict = solve(f, wedged);
        if (verdict != TP_CONE_SOLVED) return reason_for(f->stepper, verdict);
    } while (gather_more(f));
    if (resumes) tp_keep_soft_starts(f->starts, lane, &f->cone);
    scatter(f);
    return 0;
}

int tp_fallback_share(tp_fallback *f, const tp_step_problem *problem, tp_pack *frame, int lane) {
    double allowed = frame[problem->scale].lane[lane] * frame[problem->tolerance].lane[lane];
    int closed = 0, loaded = 0;
    for (int i = 0; i < problem->count; i++) {
        const tp_block *block = problem->listed[i].block;
        if (block->bilateral) continue;
        loaded += frame[block->impulse].lane[lane] > 0;
        closed += tp_row_rate(block, 0, frame, problem->change, lane) <= allowed;
    }
    if (!loaded || closed < 2) return 0;
    if (!gather(f, problem, frame, lane)) return f->stepper->reasons.not_finite;
    for (int j = 0; j < problem->velocities; j++) f->x[j] = value(f, problem->change + j);
    if (tp_share_loads(f->sharing, &f->cone, f->x) != TP_SHARED) return f->stepper->reasons.no_shares;
    for (tp_constraint_block *block = f->cone.blocks; block < f->cone.blocks + f->cone.count; block++)
        if (!block->bilateral && block->p[0] * block->weight <= allowed) memset(block->p, 0, sizeof block->p);
    scatter(f);
    return 0;
}

tp_lcp tp_fallback_problem(tp_fallback *f, const tp_step_problem *problem, tp_pack *frame, int lane) {
    return gather(f, problem, frame, lane) ? tp_cone_as_lcp(f->solver, &f->cone) : (tp_lcp){0};
}
