/* Checks a step's contact problem against its laws, a row a lane, between Newton steps. */
#include "kernels/cone/lane_solver.h"

enum { EXACTING_STEPS = 3 };
enum { MOST_TESTED = 24, REMEMBERED_STEPS = 32 }; /* more rows than the first count as redundant */
/* One softness does not suit weights that differ more. Their row is left unsolved, so that each island gets its own. */
#define WEIGHT_SPREAD 1e3
#define DEPENDENT 1e-4 /* of a row's square: what the others may leave of it */

/* Adjacent registers. All but Newton's step take a block in each of them at once, which shares the look-up of its slots
 * and overlaps their chains of latency. */
typedef struct group {
    const tp_step_problem *problem;
    tp_real *frame; /* the first register of its first slot */
    tp_lane_set lanes;
    bool only_checks;    /* no Newton step will follow */
    bool *awake;         /* of each block: it has had load or been engaged. The others have no state */
    tp_real *x;          /* GROUP for each velocity */
    block_state *states; /* and for each block */
    solver *at;
} group;

/* `members` is a constant in each caller: GROUP, or 1 where only one register has work. */
#define EACH_MEMBER(k) _Pragma("GCC unroll 4") for (int(k) = 0; (k) < members; (k)++)

TP_INLINE tp_real *registers_of(tp_real *frame, int slot) { return frame + (ptrdiff_t)slot * TP_REGISTERS; }

TP_INLINE tp_mask mask_of(tp_lane_set lanes, int r) {
    tp_mask bits;
    for (int k = 0; k < TP_WIDTH; k++) bits[k] = 1 << k;
    return (bits & (int64_t)(lanes >> (r * TP_WIDTH))) != 0;
}

TP_INLINE tp_mask takes_part(const group *g, const tp_listed *listed, int k) {
    return g->lanes & ~listed->lanes ? mask_of(listed->lanes, g->at[k].r) : ~(tp_mask){0};
}

/* The scale is the fastest that any row would break its law without impulses. If none would, there are none. */
TP_INLINE void find_scales(group *g, int members) {
    const tp_step_problem *problem = g->problem;
    tp_real *frame = g->frame, scale[GROUP] = {0};
    for (const tp_listed *listed = problem->listed, *end = listed + problem->count; listed < end; listed++) {
        const tp_block *block = listed->block;
        tp_real breach[GROUP];
        EACH_MEMBER (k) breach[k] = -registers_of(frame, block->q[0])[k];
        if (block->bilateral) {
            const tp_real *weight = registers_of(frame, block->weight), *softness = registers_of(frame, block->law);
            EACH_MEMBER (k) breach[k] = tp_vabs(breach[k]) * weight[k] / (weight[k] + softness[k]);
        }
        EACH_MEMBER (k) scale[k] = tp_worse(scale[k], tp_where(takes_part(g, listed, k), breach[k]));
    }
    const tp_real *tolerance = registers_of(frame, problem->tolerance), *speed = registers_of(frame, problem->speed);
    tp_real *kept = registers_of(frame, problem->scale);
    EACH_MEMBER (k) {
        solver *s = &g->at[k];
        s->pressed = s->live & (scale[k] > 0);
        s->scale = scale[k] + TP_LEAST_SCALE(speed[k], tolerance[k]);
        s->slack = s->scale * tolerance[k] * TP_STEP_SLACK;
        s->softness = s->steps = tp_splat(0);
        s->softened = (tp_mask){0};
        kept[k] = tp_vselect(s->live, s->scale, kept[k]);
    }
}

TP_INLINE bool has_impulse(const group *g, const tp_block *block, int members) {
    tp_mask bits = {0};
    EACH_MEMBER (k) bits |= (tp_mask)registers_of(g->frame, block->impulse)[k];
    return tp_any(bits != 0);
}

/* Its impulses start from the frame's, where it can still act. */
TP_INLINE void wake(const group *g, int index, int members) {
    const tp_listed *listed = &g->problem->listed[index];
    const tp_real *q = registers_of(g->frame, listed->block->q[0]), *p = registers_of(g->frame, listed->block->impulse);
    const int rows = listed->block->rows;
    block_state *states = g->states + index * GROUP;
    tp_mask kept[GROUP];
    EACH_MEMBER (k) kept[k] = g->at[k].pressed & takes_part(g, listed, k) & (q[k] < INFINITY) & (p[k] != 0);
    for (int row = 0; row < 3; row++)
        EACH_MEMBER (k) states[k].p[row] = row < rows ? tp_where(kept[k], p[row * TP_REGISTERS + k]) : tp_splat(0);
    g->awake[index] = true;
}

TP_INLINE void start(group *g, int members) {
    find_scales(g, members);
    for (int i = 0, count = g->problem->count; i < count; i++) {
        const tp_block *block = g->problem->listed[i].block;
        g->awake[i] = false;
        if (block->bilateral || has_impulse(g, block, members)) wake(g, i, members);
    }
}

/* u = q + G x, for the rows from `first` to before `end`. */
TP_INLINE void find_rates(const group *g, const tp_block *block, int first, int end, tp_real u[3][GROUP], int members) {
    for (int row = first; row < end; row++)
        EACH_MEMBER (k) u[row][k] = registers_of(g->frame, block->q[row])[k];
    for (int j = 0; j < block->width; j++) {
        const tp_real *x = g->x + block->velocity[j] * GROUP;
        for (int row = first; row < end; row++) {
            const tp_real *entry = registers_of(g->frame, block->g[row][j]);
            EACH_MEMBER (k) u[row][k] = tp_vfma(entry[k], x[k], u[row][k]);
        }
    }
}

/* Gives the error of each lane in which the block is engaged [N s]. */
TP_INLINE tp_real error_of(const solver *s, const tp_block *block, const block_state *state, int rows) {
    if (rows > 1 || !block->bilateral) return breach_of(contact_of(s, block), state, rows);
    tp_real softness = SLOT(s, block->law);
    return tp_vabs(tp_vfma(softness, state->p[0], state->u[0])) / (SLOT(s, block->weight) + softness);
}

TP_INLINE void check_block(group *g, const tp_listed *listed, int index, int members, int rows) {
    const tp_block *block = listed->block;
    block_state *states = g->states + index * GROUP;
    tp_real u[3][GROUP];
    tp_mask engaged[GROUP], any = {0};
    find_rates(g, block, 0, 1, u, members);
    EACH_MEMBER (k) any |= engaged[k] = g->at[k].live & ~(u[0][k] > g->at[k].slack);
    if (!g->awake[index]) {
        if (!tp_any(any)) return;
        wake(g, index, members);
    }
    any = (tp_mask){0};
    EACH_MEMBER (k) {
        tp_mask loaded = rows == 1 && block->bilateral ? ~(tp_mask){0} : (tp_mask)(states[k].p[0] != 0);
        for (int row = 1; row < rows; row++) loaded |= states[k].p[row] != 0;
        any |= engaged[k] = (engaged[k] | (g->at[k].live & loaded)) & takes_part(g, listed, k);
    }
    if (!tp_any(any)) return;
    find_rates(g, block, 1, rows, u, members);
    EACH_MEMBER (k) {
        if (!tp_any(engaged[k])) continue;
        solver *s = &g->at[k];
        block_state *state = &states[k];
        for (int row = 0; row < rows; row++) state->u[row] = u[row][k];
        tp_real weight = SLOT(s, block->weight), error = error_of(s, block, state, rows);
        s->error = tp_worse(s->error, tp_where(engaged[k], error * weight));
        s->load = tp_vmax(tp_where(engaged[k], tp_vabs(state->p[0]) * weight), s->load);
        s->idle |= engaged[k] & (state->p[0] == 0);
        state->engaged = engaged[k];
        s->engaged[s->n_engaged++] = index;
    }
}

/* Whether x could close the block: no row of G is longer than the root of three weights. `reach` is 4 x'x. */
TP_INLINE bool is_within_reach(const group *g, const tp_block *block, const tp_real *reach, int members) {
    const tp_real *q = registers_of(g->frame, block->q[0]), *weight = registers_of(g->frame, block->weight);
    tp_mask near = {0};
    EACH_MEMBER (k) {
        tp_real room = q[k] - 2 * g->at[k].slack;
        near |= ~(room * tp_vabs(room) > reach[k] * weight[k]);
    }
    return tp_any(near);
}

/* x += G'p. */
TP_INLINE void apply_block(const group *g, const tp_listed *listed, int index, int members, int rows) {
    const tp_block *block = listed->block;
    tp_real *frame = g->frame, *all = g->x, p[3][GROUP];
    for (int row = 0; row < rows; row++)
        EACH_MEMBER (k) p[row][k] = g->states[index * GROUP + k].p[row];
    for (int j = 0, width = block->width; j < width; j++) {
        tp_real *x = all + block->velocity[j] * GROUP, sum[GROUP];
        EACH_MEMBER (k) sum[k] = x[k];
        for (int row = 0; row < rows; row++) {
            const tp_real *entry = registers_of(frame, block->g[row][j]);
            EACH_MEMBER (k) sum[k] = tp_vfma(entry[k], p[row][k], sum[k]);
        }
        EACH_MEMBER (k) x[k] = sum[k];
    }
}

/* Calls a function whose last argument is the block's number of rows, as a constant. */
#define BY_ROWS(function, g, listed, index)                                                                            \
    ((listed)->block->rows == 1   ? function(g, listed, index, members, 1)                                             \
     : (listed)->block->rows == 2 ? function(g, listed, index, members, 2)                                             \
                                  : function(g, listed, index, members, 3))

TP_INLINE bool all_miss(const solver *s) {
    return !tp_any(s->live & ~(s->error > 2 * s->scale * SLOT(s, s->problem->tolerance)));
}

TP_INLINE void check(group *g, int members) {
    const tp_listed *listed = g->problem->listed;
    const int count = g->problem->count;
    for (int j = 0, n = g->problem->velocities; j < n; j++)
        EACH_MEMBER (k) g->x[j * GROUP + k] = tp_splat(0);
    EACH_MEMBER (k) {
        g->at[k].error = g->at[k].load = tp_splat(0);
        g->at[k].idle = (tp_mask){0};
        g->at[k].n_engaged = 0;
    }
    for (int i = 0; i < count; i++)
        if (g->awake[i]) BY_ROWS(apply_block, g, &listed[i], i);
    tp_real reach[GROUP] = {0};
    for (int j = 0, n = g->problem->velocities; j < n; j++)
        EACH_MEMBER (k) reach[k] = tp_vfma(4 * g->x[j * GROUP + k], g->x[j * GROUP + k], reach[k]);
    for (int i = 0; i < count; i++) {
        if (!g->awake[i] && !is_within_reach(g, listed[i].block, reach, members)) continue;
        BY_ROWS(check_block, g, &listed[i], i);
        if (members == 1 && g->only_checks && all_miss(g->at)) return;
    }
}

/* Writes the answer of the lanes that are done. Impulses of rounding size become 0, and so does -0. */
TP_INLINE void deliver(const group *g, int members) {
    const tp_step_problem *problem = g->problem;
    tp_real *frame = g->frame;
    tp_mask done[GROUP], carries[GROUP];
    EACH_MEMBER (k) done[k] = g->at[k].done;
    for (int i = 0, count = problem->count; i < count; i++) {
        if (!g->awake[i]) continue;
        const tp_block *block = problem->listed[i].block;
        const block_state *states = g->states + i * GROUP;
        tp_real *weight = registers_of(frame, block->weight), *impulse = registers_of(frame, block->impulse);
        EACH_MEMBER (k)
            carries[k] = block->bilateral ? done[k] : (tp_mask)(states[k].p[0] * weight[k] > g->at[k].slack);
        for (int row = 0, rows = block->rows; row < rows; row++, impulse += TP_REGISTERS)
            EACH_MEMBER (k) impulse[k] = tp_vselect(done[k], tp_where(carries[k], states[k].p[row] + 0.0), impulse[k]);
    }
    tp_real *change = registers_of(frame, problem->change), *x = g->x;
    for (int j = 0, n = problem->velocities; j < n; j++, change += TP_REGISTERS)
        EACH_MEMBER (k) change[k] = tp_vselect(done[k], x[j * GROUP + k] + 0.0, change[k]);
}

/* A step that mends the last one's small error leaves impulses that are off by as much. Taking those as they are would
 * start a cycle, in which a resting scene needs a Newton step every second time. */
TP_INLINE tp_mask is_steady(const solver *s, tp_real residual) {
    return residual <= 8 * SLOT(s, s->problem->residual) + SLOT(s, s->problem->tolerance) * TP_STEP_SLACK;
}

/* Whether the normal rows of a lane's closed points and joints are nearly dependent, by Cholesky's method. */
static bool are_redundant(const solver *s, int lane) {
    double l[MOST_TESTED][MOST_TESTED], row[MOST_TESTED][TP_BLOCK_WIDTH];
    const tp_block *blocks[MOST_TESTED];
    for (int k = 0, i = 0; k < s->n_engaged; k++) {
        const tp_block *block = s->problem->listed[s->engaged[k]].block;
        if (!state_of(s, s->engaged[k])->engaged[lane] || (block->bilateral && SLOT(s, block->law)[lane] != 0))
            continue;
        if (i == MOST_TESTED) return true;
        blocks[i] = block;
        for (int a = 0; a < block->width; a++) row[i][a] = SLOT(s, block->g[0][a])[lane];
        for (int j = 0; j <= i; j++) {
            double sum = 0;
            for (int a = 0, b = 0; a < block->width && b < blocks[j]->width;) {
                int own = block->velocity[a], other = blocks[j]->velocity[b];
                if (own == other) sum += row[i][a] * row[j][b];
                a += own <= other;
                b += other <= own;
            }
            double least = DEPENDENT * sum;
            for (int m = 0; m < j; m++) sum -= l[i][m] * l[j][m];
            if (j == i && !(sum > least)) return true;
            l[i][j] = j < i ? sum * l[j][j] : 1 / __builtin_sqrt(sum);
        }
        i++;
    }
    return false;
}

/* Those of `lanes` that are redundant. A row remembers the last set that it tested, by a checksum whose sign is the
 * answer, for a few steps. */
static tp_mask find_redundant(const solver *s, tp_mask lanes, tp_real checksum) {
    tp_real *known = &SLOT(s, s->problem->redundancy), steps = SLOT(s, s->problem->steps);
    for (int lane = 0; lane < TP_WIDTH; lane++) {
        int64_t period = (int64_t)steps[lane] / REMEMBERED_STEPS;
        double own = checksum[lane] + (double)period;
        if (lanes[lane] && __builtin_fabs((*known)[lane]) != own) (*known)[lane] = are_redundant(s, lane) ? -own : own;
    }
    return lanes & (*known < 0);
}

/* Gives a softness to those of `lanes` in which the closed points are redundant, and some have friction. Impulses that
 * `stand` from the last step need none, unless one point slides while another is idle: that may just have arrived. */
static void soften(solver *s, tp_mask lanes, tp_mask stand) {
    tp_real zero = tp_splat(0), checksum = zero, most = zero, least = tp_splat(INFINITY), load = zero;
    tp_real allowed = s->scale * SLOT(s, s->problem->tolerance);
    tp_mask rubs = {0}, slides = {0};
    for (int k = 0; k < s->n_engaged; k++) {
        const tp_listed *listed = &s->problem->listed[s->engaged[k]];
        const tp_block *block = listed->block;
        const block_state *state = state_of(s, s->engaged[k]);
        if (block->bilateral) continue;
        tp_real weight = SLOT(s, block->weight);
        checksum += tp_where(state->engaged, tp_splat(1 / (s->engaged[k] + listed->omitted + M_PI)));
        most = tp_vmax(tp_where(state->engaged, weight), most);
        least = tp_vselect(state->engaged & (weight < least), weight, least);
        load = tp_vmax(tp_where(state->engaged, state->p[0]), load);
        for (int row = 1; row < block->rows; row++) {
            tp_mask has_friction = state->engaged & (SLOT(s, block->law) > 0);
            rubs |= has_friction;
            slides |= has_friction & (state->p[0] > 0) & (tp_vabs(state->u[row]) > allowed);
        }
    }
    lanes &= rubs & (slides | ~stand);
    if (!tp_any(lanes)) return;
    lanes = find_redundant(s, lanes, checksum);
    s->live &= ~(lanes & (most > WEIGHT_SPREAD * least));
    least = tp_vselect(load * least > s->scale, s->scale / load, least);
    s->softness = tp_vselect(lanes, TP_SOFTNESS * tp_vsqrt(most * least), s->softness);
    s->softened |= lanes;
}

/* The residual counts the rounding of the impulses, so that huge ones cannot pass by luck. */
static void judge(solver *s, int k, int iterations) {
    const tp_step_problem *problem = s->problem;
    tp_real tolerance = SLOT(s, problem->tolerance), goal = tolerance * TP_STEP_GOAL;
    tp_real rounding = s->load * DBL_EPSILON, residual = (s->error + rounding) / s->scale;
    tp_mask soft = s->softness > 0, done = s->live & ~soft & (residual <= tolerance);
    if (k < iterations) done &= (s->steps >= EXACTING_STEPS) | (s->error <= s->scale * goal + 2 * rounding);
    if (k == 0 && iterations > 0) done &= is_steady(s, residual);
    if (k > 0) {
        s->softness = tp_where(residual > tp_vmax(goal, tp_splat(TP_SOFT_TOLERANCE)), s->softness);
        s->steps = tp_where(~soft, s->steps);
    }
    tp_mask stand = {0};
    if (k == 0) stand = done | (residual <= TP_SOFT_TOLERANCE);
    tp_mask doubtful = s->live & s->pressed & ~s->softened & (s->idle | ~stand);
    s->softened |= stand;
    if (k > 0 || iterations == 0) doubtful &= done;
    if (s->n_engaged > 1 && !problem->frictionless && !problem->shared && tp_any(doubtful)) {
        soften(s, doubtful, stand);
        done &= ~(s->softness > 0);
    }
    SLOT(s, problem->residual) = tp_vselect(done, residual, SLOT(s, problem->residual));
    s->steps += 1;
    s->done = done;
    s->live &= ~done;
}

/* Gives the lanes that are solved. */
TP_INLINE tp_lane_set settle(group *g, int iteration, int iterations, int members) {
    tp_lane_set done = 0;
    if (iteration == 0) start(g, members);
    check(g, members);
    EACH_MEMBER (k) {
        judge(&g->at[k], iteration, iterations);
        done |= (tp_lane_set)tp_mask_bits(g->at[k].done) << (g->at[k].r * TP_WIDTH);
    }
    if (done) deliver(g, members);
    return done;
}

static __attribute__((noinline)) tp_lane_set settle_all(group *g, int iteration, int iterations) {
    return settle(g, iteration, iterations, GROUP);
}

static __attribute__((noinline)) tp_lane_set settle_one(const group *g, int k, int iteration, int iterations) {
    group alone = *g;
    alone.frame += k;
    alone.x += k;
    alone.states += k;
    alone.at += k;
    return settle(&alone, iteration, iterations, 1);
}

static tp_lane_set solve_group(group *g, int iterations) {
    tp_lane_set solved = 0;
    for (int iteration = 0; solved != g->lanes && iteration <= iterations; iteration++) {
        int live = 0, last = 0;
        for (int k = 0; k < GROUP; k++) {
            if (!tp_any(g->at[k].live)) continue;
            if (iteration > 0) TP_ISA(tp_newton_step)(&g->at[k]);
            live++, last = k;
        }
        if (live == 0) break;
        solved |= live == 1 ? settle_one(g, last, iteration, iterations) : settle_all(g, iteration, iterations);
    }
    return solved;
}

/* Groups take turns in the scratch. It has x and the states, then what Newton's steps need, and then the lists. Sizes
 * are in registers. */
static size_t group_room(size_t blocks, size_t n) {
    return GROUP * (n + blocks * (sizeof(block_state) / sizeof(tp_real)));
}

static size_t newton_room(size_t blocks, size_t n, bool iterates) {
    return iterates ? blocks * (sizeof(linear_law) / sizeof(tp_real)) + n + n * n + n : 0;
}

static size_t scratch_packs(int blocks, int velocities, bool iterates) {
    const size_t count = (size_t)blocks, n = (size_t)velocities;
    size_t registers = group_room(count, n) + newton_room(count, n, iterates);
    return (registers * sizeof(tp_real) + count * (GROUP * sizeof(int) + sizeof(bool))) / sizeof(tp_pack) + 1;
}

static tp_lane_set solve(const tp_step_problem *problem, tp_pack *frame, tp_pack *scratch, tp_lane_set lanes,
                         int iterations) {
    const size_t n = (size_t)problem->velocities, blocks = (size_t)problem->count;
    tp_real *room = (tp_real *)scratch, *newton = room + group_room(blocks, n);
    int *lists = (int *)(newton + newton_room(blocks, n, iterations > 0));
    solver members[GROUP];
    group g = {problem, .only_checks = iterations == 0,    .awake = (bool *)(lists + GROUP * blocks),
               room,    (block_state *)(room + GROUP * n), members};
    for (int k = 0; k < GROUP; k++) {
        solver *s = &g.at[k];
        s->problem = problem;
        s->frame = frame;
        s->states = g.states + k;
        s->engaged = lists + (size_t)k * blocks;
        if (iterations == 0) continue;
        s->laws = (linear_law *)newton;
        s->step = (tp_real *)(s->laws + blocks);
        s->matrix = s->step + n;
        s->first = (int *)(s->matrix + n * n);
    }
    tp_lane_set solved = 0;
    for (int first = 0; first < TP_REGISTERS; first += GROUP) {
        g.lanes = lanes & (tp_lane_set)(((uint64_t)1 << GROUP * TP_WIDTH) - 1) << first * TP_WIDTH;
        if (!g.lanes) continue;
        g.frame = &TP_REAL(*frame, first);
        for (int k = 0; k < GROUP; k++) g.at[k].live = mask_of(lanes, g.at[k].r = first + k);
        solved |= solve_group(&g, iterations);
    }
    return solved;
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
    for (const tp_listed *listed = problem->listed; listed < end; listed++) {
        tp_real impulse = TP_REAL(frame[listed->block->impulse], r);
        if (tp_any(impulse != 0)) gain += impulse * correction_of(listed, frame, r);
    }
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

const tp_contact_kernels TP_ISA(tp_contact) = {scratch_packs,
                                               solve,
                                               find_levered,
                                               TP_ISA(tp_project_laws),
                                               TP_ISA(tp_linearise_laws),
                                               TP_ISA(tp_subtract_response),
                                               TP_ISA(tp_largest)};
