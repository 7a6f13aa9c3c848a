#include "rigid/step/fallback.h"

#include "solve/least_norm/shares.h"

#include <math.h>
#include <string.h>

/* Times the fastest approach: a contact that would open faster is left out until it proves to close. */
#define REACH 2
/* A bounce above this loses too little to cover the work of what a pile gives. */
#define NEARLY_ELASTIC 0.9

struct tp_fallback {
    const tp_stepper *stepper;
    tp_cone_solver *solver;
    tp_sharing *sharing; /* NULL if the study reads no shares */
    tp_cone_problem cone;
    tp_row_block *sources; /* of each of its blocks */
    bool *chosen;          /* of each listed block */
    double *x;

    /* The row in hand. */
    const tp_step_problem *problem;
    tp_pack *frame;
    int lane;
    double error; /* of the islands that are solved [m/s] */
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
                       .sources = TP_TAKE(arena, tp_row_block, stepper->n_blocks),
                       .chosen = TP_TAKE(arena, bool, stepper->n_blocks),
                       .x = TP_TAKE(arena, double, stepper->velocities)};
    tp_cone_limits limits = limits_of(stepper);
    if (stepper->sharing >= 0 || stepper->traces_shares) f->sharing = tp_sharing_create(&limits, arena);
    f->solver = arena->failed ? NULL : tp_cone_solver_create(&limits, stepper->isa, arena);
    return f->solver ? f : NULL;
}

void tp_fallback_destroy(tp_fallback *f) { tp_cone_solver_destroy(f->solver); }

bool tp_fallback_uses_blas(const tp_stepper *stepper) {
    tp_cone_limits limits = limits_of(stepper);
    return tp_cone_uses_blas(&limits);
}

static double value(const tp_fallback *f, int slot) { return f->frame[slot].lane[f->lane]; }

static void focus(tp_fallback *f, const tp_step_problem *problem, tp_pack *frame, int lane) {
    f->problem = problem;
    f->frame = frame;
    f->lane = lane;
}

static tp_row_block block_at(const tp_fallback *f, int index) {
    return tp_block_in(&f->problem->listed[index], f->frame, f->lane);
}

static bool takes_part(const tp_fallback *f, int index) {
    return (f->problem->listed[index].lanes >> f->lane & 1) && TP_NUMBER(block_at(f, index), q[0]) != INFINITY;
}

static void choose(tp_fallback *f, int index) {
    const tp_row_block block = block_at(f, index);
    const tp_block *slots = block.slots;
    const int rows = slots->rows, width = slots->width;
    tp_constraint_block *restrict to = &f->cone.blocks[f->cone.count];
    f->sources[f->cone.count++] = block;
    to->bilateral = slots->bilateral;
    to->solved = false;
    to->rows = rows;
    to->width = width;
    memcpy(to->velocity, slots->velocity, sizeof to->velocity);
    to->weight = TP_NUMBER(block, weight);
    to->softness = slots->bilateral ? TP_NUMBER(block, law) : 0;
    to->friction = slots->bilateral || f->problem->frictionless ? 0 : TP_NUMBER(block, law);
    for (int k = 0; k < rows; k++) {
        to->q[k] = TP_NUMBER(block, q[k]);
        to->p[k] = TP_IMPULSE(block, k);
        if (block.stride == 1 && width == TP_DIRECTIONS) /* the usual point of a planar crowd */
            memcpy(to->g[k], &TP_NUMBER(block, g[k][0]), TP_DIRECTIONS * sizeof(double));
        else
            for (int j = 0; j < width; j++) to->g[k][j] = TP_NUMBER(block, g[k][j]);
    }
    if (slots->rebound >= 0 && TP_NUMBER(block, rebound) != 0 && TP_NUMBER(block, restitution) > NEARLY_ELASTIC)
        f->cone.give = 0;
    f->chosen[index] = true;
}

/* Takes the blocks that carry load, or that are within reach. */
static bool gather(tp_fallback *f) {
    f->cone.count = 0;
    f->cone.scale = value(f, f->problem->scale);
    f->cone.tolerance = value(f, f->problem->tolerance);
    f->cone.give = f->stepper->has_piles ? value(f, f->stepper->give) : 0;
    double reach = REACH * f->cone.scale;
    for (int i = 0; i < f->problem->count; i++) {
        const tp_row_block block = block_at(f, i);
        f->chosen[i] = false;
        if (takes_part(f, i) &&
            (block.slots->bilateral || TP_IMPULSE(block, 0) > 0 || !(TP_NUMBER(block, q[0]) > reach)))
            choose(f, i);
    }
    return isfinite(reach);
}

/* Takes the blocks that the impulses found so far would close. False if there are none. */
static bool gather_more(tp_fallback *f) {
    int before = f->cone.count;
    for (int i = 0; i < f->problem->count; i++) {
        if (f->chosen[i] || !takes_part(f, i)) continue;
        const tp_row_block block = block_at(f, i);
        double rate = TP_NUMBER(block, q[0]);
        for (int j = 0; j < block.slots->width; j++) rate += TP_NUMBER(block, g[0][j]) * f->x[block.slots->velocity[j]];
        if (rate < 0) choose(f, i);
    }
    return f->cone.count > before;
}

/* A contact's normal row asks for something only where that is positive. */
static bool withdraw(tp_row_block block, int row, double *asked) {
    if (!(block.slots->bilateral || row > 0 ? *asked != 0 : *asked > 0)) return false;
    TP_NUMBER(block, q[row]) += *asked;
    *asked = 0;
    return true;
}

bool tp_put_off_correction(tp_row_block block) {
    bool asked = false;
    for (int k = 0; block.slots->correction[0] >= 0 && k < block.slots->rows; k++)
        asked |= withdraw(block, k, &TP_NUMBER(block, correction[k]));
    return asked;
}

static bool make_plastic(tp_row_block block) {
    return block.slots->rebound >= 0 && withdraw(block, 0, &TP_NUMBER(block, rebound));
}

/* Changes the blocks that are not solved. If that did anything, they all start anew. */
static bool ease(tp_fallback *f, bool (*change)(tp_row_block)) {
    bool changed = false;
    for (int i = 0; i < f->cone.count; i++)
        if (!f->cone.blocks[i].solved) changed |= change(f->sources[i]);
    for (int i = 0; i < f->cone.count && changed; i++) {
        tp_constraint_block *block = &f->cone.blocks[i];
        if (block->solved) continue;
        for (int k = 0; k < block->rows; k++) {
            block->q[k] = TP_NUMBER(f->sources[i], q[k]);
            block->p[k] = 0;
        }
    }
    return changed;
}

static tp_cone_verdict run(tp_fallback *f, tp_cone_effort effort) {
    tp_cone_verdict verdict = tp_cone_solve(f->solver, &f->cone, effort, f->x);
    f->error = fmax(f->error, tp_cone_error(f->solver));
    return verdict;
}

/* Bodies that are wedged tight cannot be moved by impulses, and that is no jam. Their corrections are left to the
 * projection. If they have no room to bounce either, their impact is plastic. */
static tp_cone_verdict solve(tp_fallback *f, tp_lane_set *wedged) {
    tp_cone_verdict verdict = run(f, TP_CONE_USUAL);
    if (verdict == TP_CONE_UNSOLVED && !f->problem->frictionless && ease(f, tp_put_off_correction)) {
        *wedged |= (tp_lane_set)1 << f->lane;
        verdict = run(f, TP_CONE_USUAL);
    }
    if (verdict != TP_CONE_UNSOLVED) return verdict;
    verdict = run(f, TP_CONE_LAST_RESORT);
    if (verdict == TP_CONE_SOLVED || f->problem->frictionless || !ease(f, make_plastic)) return verdict;
    return run(f, TP_CONE_EVERY_STAGE);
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
        for (int k = 0; k < f->sources[i].slots->rows; k++)
            TP_IMPULSE(f->sources[i], k) = f->cone.blocks[i].p[0] != 0 ? f->cone.blocks[i].p[k] : 0;
}

/* The fastest that any row would break its law without impulses, and a floor for rounding. False if none would. */
static bool find_scale(const tp_fallback *f) {
    const tp_step_problem *problem = f->problem;
    double most = 0;
    for (int i = 0; i < problem->count; i++) {
        const tp_row_block block = block_at(f, i);
        double breach = -TP_NUMBER(block, q[0]), weight = TP_NUMBER(block, weight);
        if (block.slots->bilateral) breach = fabs(breach) * weight / (weight + TP_NUMBER(block, law));
        if (breach > most || isnan(breach)) most = breach;
    }
    f->frame[problem->scale].lane[f->lane] =
        most + TP_LEAST_SCALE(value(f, problem->speed), value(f, problem->tolerance));
    return most != 0;
}

/* Impulses of rounding size become 0. What a point has given counts as a correction that it does not make. */
static void deliver(const tp_fallback *f) {
    const tp_cone_problem *cone = &f->cone;
    const double slack = TP_STEP_SLACK * cone->scale * cone->tolerance;
    for (int i = 0; i < cone->count; i++) {
        tp_constraint_block *block = &cone->blocks[i];
        if (block->bilateral) continue;
        if (!(block->p[0] * block->weight > slack)) block->p[0] = 0;
        for (int k = 0; k < block->rows; k++) {
            TP_NUMBER(f->sources[i], correction[k]) -= block->q[k] - TP_NUMBER(f->sources[i], q[k]);
            TP_NUMBER(f->sources[i], q[k]) = block->q[k];
        }
    }
    for (int j = 0; j < cone->velocities; j++) f->frame[f->problem->change + j].lane[f->lane] = f->x[j] + 0.0;
    f->frame[f->problem->residual].lane[f->lane] = f->error / cone->scale;
}

int tp_fallback_solve(tp_fallback *f, const tp_step_problem *problem, tp_pack *frame, int lane, tp_lane_set *wedged) {
    focus(f, problem, frame, lane);
    bool is_pressed = !f->stepper->crowd || find_scale(f);
    if (!gather(f)) return f->stepper->reasons.not_finite;
    memset(f->x, 0, (size_t)problem->velocities * sizeof *f->x);
    f->error = 0;
    for (int i = 0; !is_pressed && i < f->cone.count; i++) f->cone.blocks[i].p[0] = 0;
    for (bool goes_on = is_pressed; goes_on; goes_on = gather_more(f)) {
        tp_cone_verdict verdict = solve(f, wedged);
        if (verdict != TP_CONE_SOLVED) return reason_for(f->stepper, verdict);
    }
    if (f->stepper->crowd) deliver(f);
    scatter(f);
    return 0;
}

int tp_fallback_share(tp_fallback *f, const tp_step_problem *problem, tp_pack *frame, int lane) {
    focus(f, problem, frame, lane);
    double allowed = value(f, problem->scale) * value(f, problem->tolerance);
    int closed = 0, loaded = 0;
    for (int i = 0; i < problem->count; i++) {
        const tp_row_block block = block_at(f, i);
        if (block.slots->bilateral) continue;
        loaded += TP_IMPULSE(block, 0) > 0;
        closed += tp_row_rate(block, 0, frame, problem->change, lane) <= allowed;
    }
    if (!loaded || closed < 2) return 0;
    if (!gather(f)) return f->stepper->reasons.not_finite;
    for (int j = 0; j < problem->velocities; j++) f->x[j] = value(f, problem->change + j);
    if (tp_share_loads(f->sharing, &f->cone, f->x) != TP_SHARED) return f->stepper->reasons.no_shares;
    for (tp_constraint_block *block = f->cone.blocks; block < f->cone.blocks + f->cone.count; block++)
        if (!block->bilateral && block->p[0] * block->weight <= allowed) memset(block->p, 0, sizeof block->p);
    scatter(f);
    return 0;
}

tp_lcp tp_fallback_problem(tp_fallback *f, const tp_step_problem *problem, tp_pack *frame, int lane) {
    focus(f, problem, frame, lane);
    return gather(f) ? tp_cone_as_lcp(f->solver, &f->cone) : (tp_lcp){0};
}
