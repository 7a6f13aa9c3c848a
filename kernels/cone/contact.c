/* Checks a step's contact problem against its laws, a row a lane, between Newton steps. */
#include "kernels/cone/lane_solver.h"

#include <float.h>

enum { EXACTING_STEPS = 3 };

/* The registers that are still at work. All but Newton's step take a block in each of them before the next block, which
 * reads whole packs and overlaps their chains of latency. */
typedef struct batch {
    const tp_step_problem *problem;
    bool *awake; /* of each block: it has had load or been engaged. The others have no state */
    int count;
    solver *at[TP_REGISTERS];
} batch;

#define EACH_SOLVER(s, b)                                                                                              \
    for (solver *const *s##_at = (b)->at, *const *s##_end = s##_at + (b)->count, *(s);                                 \
         s##_at < s##_end && ((s) = *s##_at, true); s##_at++)

TP_INLINE tp_mask mask_of(tp_lane_set lanes, int r) {
    tp_mask bits;
    for (int k = 0; k < TP_WIDTH; k++) bits[k] = 1 << k;
    return (bits & (int64_t)(lanes >> (r * TP_WIDTH))) != 0;
}

/* The scale is the fastest that any row would break its law without impulses. If none would, there are none. */
static void find_scales(const batch *b) {
    const tp_step_problem *problem = b->problem;
    EACH_SOLVER (s, b) s->scale = tp_splat(0);
    for (const tp_listed *listed = problem->listed; listed < problem->listed + problem->count; listed++) {
        const tp_block *block = listed->block;
        EACH_SOLVER (s, b) {
            tp_real breach = -SLOT(s, block->q[0]);
            if (block->bilateral) {
                tp_real weight = SLOT(s, block->weight);
                breach = tp_vabs(breach) * weight / (weight + SLOT(s, block->law));
            }
            s->scale = tp_worse(s->scale, tp_where(mask_of(listed->lanes, s->r), breach));
        }
    }
    EACH_SOLVER (s, b) {
        tp_real goal = SLOT(s, problem->tolerance) * TP_STEP_GOAL;
        s->pressed = s->live & (s->scale > 0);
        s->scale = s->scale + SLOT(s, problem->speed) * (16 * DBL_EPSILON) / goal + 1e-100;
        s->slack = s->scale * SLOT(s, problem->tolerance) * TP_STEP_SLACK;
        SLOT(s, problem->scale) = tp_vselect(s->live, s->scale, SLOT(s, problem->scale));
    }
}

static bool has_impulse(const batch *b, const tp_block *block) {
    tp_mask bits = {0};
    for (int row = 0; row < block->rows; row++)
        EACH_SOLVER (s, b) bits |= (tp_mask)SLOT(s, block->impulse + row);
    return tp_any(bits != 0);
}

/* Its impulses start from the frame's, where it can still act. */
static void wake(const batch *b, int index) {
    const tp_listed *listed = &b->problem->listed[index];
    const tp_block *block = listed->block;
    b->awake[index] = true;
    EACH_SOLVER (s, b) {
        block_state *state = &s->states[index];
        tp_mask kept = s->pressed & mask_of(listed->lanes, s->r) & (SLOT(s, block->q[0]) < INFINITY) &
                       (SLOT(s, block->impulse) != 0);
        for (int row = 0; row < 3; row++)
            state->p[row] = row < block->rows ? tp_where(kept, SLOT(s, block->impulse + row)) : tp_splat(0);
        state->loaded = tp_any(kept);
    }
}

static void start(const batch *b) {
    find_scales(b);
    for (int i = 0; i < b->problem->count; i++) {
        const tp_block *block = b->problem->listed[i].block;
        b->awake[i] = false;
        if (block->bilateral || has_impulse(b, block)) wake(b, i);
    }
}

TP_INLINE bool closes(const batch *b, const tp_block *block, int width) {
    tp_mask any = {0};
    EACH_SOLVER (s, b) {
        tp_real u[3] = {SLOT(s, block->q[0])};
        add_rates(s, block, 0, 1, width, s->x, u);
        any |= s->live & ~(u[0] > s->slack);
    }
    return tp_any(any);
}

TP_INLINE void check_block(const batch *b, const tp_listed *listed, int index, shape size) {
    const tp_block *block = listed->block;
    const bool bilateral = size.rows == 1 && block->bilateral;
    if (!b->awake[index]) {
        if (!closes(b, block, size.width)) return;
        wake(b, index);
    }
    EACH_SOLVER (s, b) {
        block_state *state = &s->states[index];
        tp_real u[3] = {SLOT(s, block->q[0])}, error;
        add_rates(s, block, 0, 1, size.width, s->x, u);
        tp_mask engaged = ~(u[0] > s->slack);
        for (int row = 0; state->loaded && row < size.rows; row++) engaged |= state->p[row] != 0;

        if (!bilateral && !tp_any(engaged)) continue;
        engaged = s->live & mask_of(listed->lanes, s->r) & (bilateral ? ~(tp_mask){0} : engaged);
        if (!tp_any(engaged)) continue;
        for (int row = 1; row < size.rows; row++) u[row] = SLOT(s, block->q[row]);
        add_rates(s, block, 1, size.rows, size.width, s->x, u);
        for (int row = 0; row < size.rows; row++) state->u[row] = u[row];
        state->engaged = engaged;
        s->engaged[s->n_engaged++] = index;
        tp_real weight = SLOT(s, block->weight);
        if (bilateral) {
            tp_real softness = SLOT(s, block->law);
            error = tp_vabs(tp_vfma(softness, state->p[0], u[0])) / (weight + softness);
        } else {
            error = breach_of(contact_of(s, block), state, size.rows);
        }
        s->error = tp_worse(s->error, tp_where(engaged, error * weight));
        s->load = tp_vmax(tp_where(engaged, tp_vabs(state->p[0]) * weight), s->load);
    }
}

TP_INLINE void apply_block(const batch *b, const tp_block *block, int index, shape size) {
    EACH_SOLVER (s, b)
        if (s->states[index].loaded) add_impulses(s, block, s->states[index].p, s->x, size);
}

static void check(const batch *b) {
    const tp_step_problem *problem = b->problem;
    EACH_SOLVER (s, b) {
        for (int j = 0; j < problem->velocities; j++) s->x[j] = tp_splat(0);
        s->error = s->load = tp_splat(0);
        s->n_engaged = 0;
    }
    for (int i = 0; i < problem->count; i++)
        if (b->awake[i]) BY_SHAPE(problem->listed[i].block, apply_block, b, problem->listed[i].block, i);
    for (int i = 0; i < problem->count; i++) BY_SHAPE(problem->listed[i].block, check_block, b, &problem->listed[i], i);
}

/* Writes the answer of the lanes that are done. Impulses of rounding size become 0, and so does -0. */
static void deliver(const batch *b) {
    const tp_step_problem *problem = b->problem;
    for (int i = 0; i < problem->count; i++) {
        const tp_block *block = problem->listed[i].block;
        if (!b->awake[i]) continue;
        const int rows = block->rows, first = block->impulse;
        EACH_SOLVER (s, b) {
            const block_state *state = &s->states[i];

            tp_mask done = s->done, carries = done;
            if (!block->bilateral) carries &= state->p[0] * SLOT(s, block->weight) > s->slack;
            tp_real *impulse = &SLOT(s, first);
            for (int row = 0; row < rows; row++, impulse += TP_REGISTERS)
                *impulse = tp_vselect(done, tp_where(carries, state->p[row] + 0.0), *impulse);
        }
    }
    EACH_SOLVER (s, b) {
        tp_real *change = &SLOT(s, problem->change), *x = s->x;
        tp_mask done = s->done;
        for (int j = 0, n = problem->velocities; j < n; j++, change += TP_REGISTERS)
            *change = tp_vselect(done, x[j] + 0.0, *change);
    }
}

/* A step that mends the last one's small error leaves impulses that are off by as much. Taking those as they are would
 * start a cycle, in which a resting scene needs a Newton step every second time. */
TP_INLINE tp_mask is_steady(const solver *s, tp_real residual) {
    return residual <= 8 * SLOT(s, s->problem->residual) + SLOT(s, s->problem->tolerance) * TP_STEP_SLACK;
}

/* The residual counts the rounding of the impulses, so that huge ones cannot pass by luck. */
static void judge(solver *s, int k, int iterations) {
    tp_real tolerance = SLOT(s, s->problem->tolerance);
    tp_real rounding = s->load * DBL_EPSILON, residual = (s->error + rounding) / s->scale;
    tp_mask done = s->live & (residual <= tolerance);
    if (k < EXACTING_STEPS && k < iterations) done &= s->error <= s->scale * tolerance * TP_STEP_GOAL + 2 * rounding;
    if (k == 0 && iterations > 0) done &= is_steady(s, residual);
    SLOT(s, s->problem->residual) = tp_vselect(done, residual, SLOT(s, s->problem->residual));
    s->done = done;
    s->live &= ~done;
}

static tp_lane_set solve_batch(batch *b, int iterations) {
    tp_lane_set solved = 0;
    start(b);
    for (int k = 0; b->count; k++) {
        check(b);
        batch finished = {.problem = b->problem, .awake = b->awake}, going = finished;
        EACH_SOLVER (s, b) {
            judge(s, k, iterations);
            solved |= (tp_lane_set)tp_mask_bits(s->done) << (s->r * TP_WIDTH);
            if (tp_any(s->done)) finished.at[finished.count++] = s;
            if (k < iterations && tp_any(s->live)) going.at[going.count++] = s;
        }
        if (finished.count) deliver(&finished);
        *b = going;
        EACH_SOLVER (s, b) TP_ISA(tp_newton_step)(s);
    }
    return solved;
}

/* The scratch has each register's x, states and list, then what Newton's steps share, and then `awake`. Without
 * iterations the scene may be large, and its registers take turns in one's room. Sizes are in registers. */
static size_t own_room(size_t blocks, size_t n) {
    return n + blocks * (sizeof(block_state) / sizeof(tp_real)) + blocks * sizeof(int) / sizeof(tp_real) + 1;
}

static size_t solvers_room(size_t blocks, size_t n, bool iterates) {
    size_t newton = blocks * (sizeof(linear_law) / sizeof(tp_real)) + n + n * n + n;
    return iterates ? TP_REGISTERS * own_room(blocks, n) + newton : own_room(blocks, n);
}

static size_t scratch_packs(int blocks, int velocities, bool iterates) {
    return (solvers_room((size_t)blocks, (size_t)velocities, iterates) * sizeof(tp_real) + (size_t)blocks) /
               sizeof(tp_pack) +
           1;
}

static tp_lane_set solve(const tp_step_problem *problem, tp_pack *frame, tp_pack *scratch, tp_lane_set lanes,
                         int iterations) {
    const size_t n = (size_t)problem->velocities, blocks = (size_t)problem->count, own = own_room(blocks, n);
    tp_real *room = (tp_real *)scratch;
    solver solvers[TP_REGISTERS];
    batch b = {.problem = problem, .awake = (bool *)(room + solvers_room(blocks, n, iterations > 0))};
    tp_lane_set solved = 0;
    TP_EACH_REGISTER (r) {
        solver *s = &solvers[r];
        s->live = mask_of(lanes, r);
        if (!tp_any(s->live)) continue;
        s->problem = problem;
        s->frame = frame;
        s->r = r;
        s->x = room + (size_t)b.count * own;
        s->states = (block_state *)(s->x + n);
        s->engaged = (int *)(s->states + blocks);
        b.at[b.count++] = s;
        if (iterations == 0) {
            solved |= solve_batch(&b, 0);
            continue;
        }
        s->laws = (linear_law *)(room + TP_REGISTERS * own);
        s->step = (tp_real *)(s->laws + blocks);
        s->matrix = s->step + n;
        s->first = (int *)(s->matrix + n * n);
    }
    return b.count ? solve_batch(&b, iterations) : solved;
}

/* Impulses add p'u - x'x / 2 to the kinetic energy, and a correction is a part of u wherever p is not 0. */
TP_INLINE tp_real correction_of(const tp_listed *listed, const tp_pack *frame, int r) {
    const tp_block *block = listed->block;
    if (block->correction[0] < 0) return tp_splat(0);
    tp_real asked = TP_REAL(frame[block->correction[0]], r);
    tp_mask counts = mask_of(listed->lanes, r);
    if (!block->bilateral) counts &= asked > 0;
    return tp_where(counts, asked);
}

static tp_mask is_levered(const tp_step_problem *problem, const tp_pack *frame, int r) {
    const tp_listed *end = problem->listed + problem->count;
    tp_real gain = -TP_NOTICED_GAIN * TP_REAL(frame[problem->energy], r);
    for (const tp_listed *listed = problem->listed; listed < end; listed++)
        gain += TP_REAL(frame[listed->block->impulse], r) * correction_of(listed, frame, r);
    if (!tp_any(gain > 0)) return gain > 0;
    for (const tp_listed *listed = problem->listed; listed < end; listed++) {
        tp_real asked = tp_where(TP_REAL(frame[listed->block->impulse], r) != 0, correction_of(listed, frame, r));
        gain -= TP_LEVERAGE * asked * asked / TP_REAL(frame[listed->block->weight], r);
    }
    for (int j = 0; j < problem->velocities; j++) {
        tp_real x = TP_REAL(frame[problem->change + j], r);
        gain -= 0.5 * x * x;
    }
    return gain > 0;
}

static tp_lane_set find_levered(const tp_step_problem *problem, const tp_pack *frame, tp_lane_set lanes) {
    tp_lane_set levered = 0;
    TP_EACH_REGISTER (r) {
        if (tp_any(mask_of(lanes, r)))
            levered |= (tp_lane_set)tp_mask_bits(is_levered(problem, frame, r)) << (r * TP_WIDTH);
    }
    return levered & lanes;
}

static void project(const tp_facets *facets, int count, const tp_cone_arrays *arrays) {
    for (int i = 0; i < count; i += TP_WIDTH) {
        tp_real z[3];
        for (int k = 0; k < 3; k++) z[k] = tp_load(arrays->trial.at[k] + i);
        tp_coulomb law = tp_coulomb_law(z, tp_load(arrays->friction + i), tp_splat(0), 3, facets);
        for (int k = 0; k < 3; k++) tp_store(arrays->impulse.at[k] + i, law.impulse[k]);
        for (int k = 0; k < 2; k++) {
            tp_store(arrays->heading[k] + i, law.heading[k]);
            tp_store(arrays->by_normal[k] + i, law.by_normal[k]);
            tp_store(arrays->by_trial[k] + i, law.by_trial[k]);
        }
    }
}

const tp_contact_kernels TP_ISA(tp_contact) = {scratch_packs, solve, find_levered, project, TP_ISA(tp_linearise_laws)};
