/* A semismooth Newton method on the velocities, a row a lane. Each block's law is linearised to dp = e - D du, so that
 * (I + G'D G) dx = G'e. Rigid rows get a large but finite D, which lets contacts be redundant and leaves the solution
 * where it is. A block that a lane does not use adds exact zeros there, so a lane's bits ignore its neighbours. */
#include "kernels/cone/coulomb.h"

#include <float.h>

enum { EXACTING_STEPS = 3 };

typedef struct block_state {
    tp_real p[3], u[3];
    tp_mask engaged; /* it carries load, or is about to */
    bool loaded;

} block_state;

typedef struct linear_law {
    tp_real e[3], d[3][3];
} linear_law;

/* The work on one register. */
typedef struct solver {
    const tp_step_problem *problem;
    tp_pack *frame;
    int r;
    tp_mask live, pressed, done; /* unsolved; with something to stop; solved by the last check */
    tp_real scale, slack;        /* [m/s] */
    tp_real error, load;         /* the worst of weight |p - P|, and of weight |p| [m/s] */
    block_state *states;
    int *engaged, n_engaged; /* the blocks that are so in some lane, ascending */
    linear_law *laws;        /* of each of those */
    tp_real *x, *step, *matrix;
    int *first; /* of each row of the matrix, and of each column: its first entry that may not be 0 */
} solver;

/* The registers that are still at work. All but Newton's step take a block in each of them before the next block, which
 * reads whole packs and overlaps their chains of latency. */
typedef struct batch {
    const tp_step_problem *problem;
    bool *awake; /* of each block: it has had load or been engaged. The others have no state */
    int count;
    solver *at[TP_REGISTERS];
} batch;

#define SLOT(s, slot) TP_REAL((s)->frame[slot], (s)->r)
#define EACH_SOLVER(s, b)                                                                                              \
    for (solver *const *s##_at = (b)->at, *const *s##_end = s##_at + (b)->count, *(s);                                 \
         s##_at < s##_end && ((s) = *s##_at, true); s##_at++)

TP_INLINE tp_mask mask_of(tp_lane_set lanes, int r) {
    tp_mask bits;
    for (int k = 0; k < TP_WIDTH; k++) bits[k] = 1 << k;
    return (bits & (int64_t)(lanes >> (r * TP_WIDTH))) != 0;
}

/* A block's sizes, as constants where they are the usual ones. */
typedef struct shape {
    int rows, width;
} shape;

#define BY_WIDTH(block, rows, function, ...)                                                                           \
    ((block)->width == 3    ? function(__VA_ARGS__, (shape){rows, 3})                                                  \
     : (block)->width == 6  ? function(__VA_ARGS__, (shape){rows, 6})                                                  \
     : (block)->width == 12 ? function(__VA_ARGS__, (shape){rows, 12})                                                 \
                            : function(__VA_ARGS__, (shape){rows, (block)->width}))
/* Calls a function whose last argument is the block's shape. */
#define BY_SHAPE(block, function, ...)                                                                                 \
    ((block)->rows == 1   ? BY_WIDTH(block, 1, function, __VA_ARGS__)                                                  \
     : (block)->rows == 2 ? BY_WIDTH(block, 2, function, __VA_ARGS__)                                                  \
                          : BY_WIDTH(block, 3, function, __VA_ARGS__))

/* u += G x, for the rows from `first` to before `end`. */
TP_INLINE void add_rates(const solver *s, const tp_block *block, int first, int end, int width, const tp_real *x,
                         tp_real u[3]) {
    for (int j = 0; j < width; j++)
        for (int row = first; row < end; row++)
            u[row] = tp_vfma(SLOT(s, block->g[row][j]), x[block->velocity[j]], u[row]);
}

/* x += G'p. */
TP_INLINE void add_impulses(const solver *s, const tp_block *block, const tp_real *impulses, tp_real *x, shape size) {
    const tp_pack *frame = s->frame;
    const int r = s->r;
    tp_real p[3];
    for (int row = 0; row < size.rows; row++) p[row] = impulses[row];
    for (int j = 0; j < size.width; j++) {
        tp_real sum = x[block->velocity[j]];
        for (int row = 0; row < size.rows; row++) sum = tp_vfma(TP_REAL(frame[block->g[row][j]], r), p[row], sum);
        x[block->velocity[j]] = sum;
    }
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

/* What a contact's law depends on, besides its state. */
typedef struct contact {
    tp_real weight, mu, slack;
    const tp_facets *facets;
} contact;

TP_INLINE contact contact_of(const solver *s, const tp_block *block) {
    tp_real mu = s->problem->frictionless ? tp_splat(0) : SLOT(s, block->law);
    return (contact){SLOT(s, block->weight), mu, s->slack, &s->problem->facets};
}

TP_INLINE tp_coulomb law_of(contact c, const block_state *state, int rows) {
    tp_real z[3] = {0}, mass = 1 / c.weight;
    for (int row = 0; row < rows; row++) z[row] = tp_vfma(-mass, state->u[row], state->p[row]);
    return tp_coulomb_law(z, c.mu, c.slack * mass, rows, c.facets);
}

/* [N s] */
TP_INLINE tp_real breach_of(contact c, const block_state *state, int rows) {
    tp_coulomb law = law_of(c, state, rows);
    tp_real error = tp_splat(0);
    for (int row = 0; row < rows; row++) error = tp_worse(error, tp_vabs(state->p[row] - law.impulse[row]));
    return error;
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

/* Along each axis the new impulse is by_normal p_n + by_trial (p - u / weight), in the new p_n, p and u. */
TP_INLINE void linearise_friction(const tp_coulomb *law, const block_state *state, tp_real mass, linear_law *out,
                                  int rows) {
    const tp_real *p = state->p, *u = state->u, *t = law->heading;
    const tp_real axes[2][2] = {{t[0], t[1]}, {-t[1], t[0]}};
    /* Friction that would turn round has passed through sticking, so that is tried first. */
    tp_real agreement = p[1] * law->impulse[1] + p[2] * law->impulse[2];
    tp_mask turns = (agreement < 0) & (p[0] > 0);
    for (int a = 0; a < rows - 1; a++) {
        const tp_real *axis = axes[a];
        tp_real by_trial = tp_vselect(turns, tp_splat(1), law->by_trial[a]), free = 1 - by_trial;
        tp_real gain = tp_where(state->engaged, 1 / tp_vmax(free, tp_splat(TP_REGULARISATION)));
        tp_real by_normal = tp_where(~turns, law->by_normal[a]) * gain, stiffness = by_trial * mass * gain;
        tp_real pa = axis[0] * p[1], ua = axis[0] * u[1];
        if (rows == 3) pa = tp_vfma(axis[1], p[2], pa), ua = tp_vfma(axis[1], u[2], ua);
        tp_real e = by_normal * (p[0] + out->e[0]) - free * gain * pa - stiffness * ua;
        for (int i = 1; i < rows; i++) {
            out->e[i] = tp_vfma(axis[i - 1], e, out->e[i]);
            out->d[i][0] = tp_vfma(axis[i - 1], by_normal * out->d[0][0], out->d[i][0]);
            for (int j = 1; j < rows; j++) out->d[i][j] = tp_vfma(axis[i - 1] * axis[j - 1], stiffness, out->d[i][j]);
        }
    }
}

TP_INLINE void linearise_contact(contact c, const block_state *state, linear_law *out, int rows) {
    for (int i = 0; i < rows; i++) {
        out->e[i] = tp_splat(0);
        for (int j = 0; j < rows; j++) out->d[i][j] = tp_splat(0);
    }
    tp_real p = state->p[0], u = state->u[0], mass = 1 / c.weight;
    tp_mask closed = state->engaged & (tp_vfma(p, c.weight, -u) > -c.slack);
    out->d[0][0] = tp_where(closed, mass * (1 / TP_REGULARISATION));
    out->e[0] = tp_vselect(closed, -out->d[0][0] * u, -p);
    if (rows == 1) return;
    tp_coulomb law = law_of(c, state, rows);
    linearise_friction(&law, state, mass, out, rows);
    for (int i = 1; i < rows; i++) {
        out->e[i] = tp_vselect(closed, out->e[i], -state->p[i]);
        for (int j = 0; j < rows; j++) out->d[i][j] = tp_where(closed, out->d[i][j]);
    }
}

TP_INLINE void linearise_bilateral(const solver *s, const tp_block *block, const block_state *state, linear_law *out) {
    tp_real softness = SLOT(s, block->law);
    out->d[0][0] = tp_where(state->engaged, 1 / tp_vmax(softness, SLOT(s, block->weight) * TP_REGULARISATION));
    out->e[0] = tp_where(state->engaged, -out->d[0][0] * tp_vfma(softness, state->p[0], state->u[0]));
}

TP_INLINE void assemble_block(solver *s, const tp_block *block, int k, shape size) {
    const int rows = size.rows, width = size.width, n = s->problem->velocities;
    linear_law law = {0};
    if (rows == 1 && block->bilateral)
        linearise_bilateral(s, block, &s->states[s->engaged[k]], &law);
    else
        linearise_contact(contact_of(s, block), &s->states[s->engaged[k]], &law, rows);
    for (int i = 0; i < rows; i++) {
        s->laws[k].e[i] = law.e[i];
        for (int j = 0; j < rows; j++) s->laws[k].d[i][j] = law.d[i][j];
    }
    add_impulses(s, block, law.e, s->step, size);
    tp_real g[TP_BLOCK_WIDTH][3], *matrix = s->matrix;
    int velocity[TP_BLOCK_WIDTH];
    for (int j = 0; j < width; j++) {
        velocity[j] = block->velocity[j];
        for (int row = 0; row < rows; row++) g[j][row] = SLOT(s, block->g[row][j]);
    }
    for (int i = 0; i < width; i++) {
        tp_real gd[3], *line = matrix + velocity[i] * n;
        for (int column = 0; column < rows; column++) {
            gd[column] = g[i][0] * law.d[0][column];
            for (int row = 1; row < rows; row++) gd[column] = tp_vfma(g[i][row], law.d[row][column], gd[column]);
        }
        for (int j = 0; j < width; j++) {
            tp_real sum = line[velocity[j]];
            for (int row = 0; row < rows; row++) sum = tp_vfma(gd[row], g[j][row], sum);
            line[velocity[j]] = sum;
        }
    }
}

static void assemble(solver *s) {
    const tp_listed *listed = s->problem->listed;
    const int n = s->problem->velocities;
    int *first = s->first, count = 0;
    for (int i = 0; i < n; i++) first[i] = i;
    for (int k = 0; k < s->n_engaged; k++) {
        int index = s->engaged[k];
        if (!tp_any(s->states[index].engaged &= s->live)) continue;
        s->engaged[count++] = index;
        const tp_block *block = listed[index].block;
        for (int j = 1; j < block->width; j++)
            if (block->velocity[0] < first[block->velocity[j]]) first[block->velocity[j]] = block->velocity[0];
    }
    s->n_engaged = count;
    tp_real *matrix = s->matrix, *step = s->step;
    for (int i = 0; i < n; i++) {
        for (int j = first[i]; j < i; j++) matrix[i * n + j] = matrix[j * n + i] = tp_splat(0);
        matrix[i * n + i] = tp_splat(1);
        step[i] = tp_splat(0);
    }
    for (int k = 0; k < count; k++)
        BY_SHAPE(listed[s->engaged[k]].block, assemble_block, s, listed[s->engaged[k]].block, k);
}

/* LU within the envelope, whose diagonal keeps 1 / pivot. It does not pivot: the check catches what that spoils. */
static void eliminate(int n, const int *first, tp_real *a, tp_real *b) {
    for (int i = 0; i < n; i++) {
        tp_real pivot = a[i * n + i];
        for (int j = first[i]; j < i; j++) {
            tp_real lower = a[i * n + j], upper = a[j * n + i];
            for (int k = first[i] > first[j] ? first[i] : first[j]; k < j; k++) {
                lower = tp_vfma(-a[i * n + k], a[k * n + j], lower);
                upper = tp_vfma(-a[j * n + k], a[k * n + i], upper);
            }
            a[i * n + j] = lower = lower * a[j * n + j];
            a[j * n + i] = upper;
            pivot = tp_vfma(-lower, upper, pivot);
            b[i] = tp_vfma(-lower, b[j], b[i]);
        }
        a[i * n + i] = 1 / pivot;
    }
    for (int i = n - 1; i >= 0; i--) {
        b[i] *= a[i * n + i];
        for (int j = first[i]; j < i; j++) b[j] = tp_vfma(-a[j * n + i], b[i], b[j]);
    }
}

TP_INLINE void update_block(solver *s, const tp_block *block, int k, shape size) {
    const int rows = size.rows;
    block_state *state = &s->states[s->engaged[k]];
    const linear_law *law = &s->laws[k];
    tp_real du[3] = {0};
    add_rates(s, block, 0, rows, size.width, s->step, du);
    for (int i = 0; i < rows; i++) {
        tp_real dp = law->e[i];
        for (int j = 0; j < rows; j++) dp = tp_vfma(-law->d[i][j], du[j], dp);
        state->p[i] += tp_where(state->engaged, dp);
    }
    state->loaded = true;
}

static void newton_step(solver *s) {
    assemble(s);
    eliminate(s->problem->velocities, s->first, s->matrix, s->step);
    for (int k = 0; k < s->n_engaged; k++) {
        const tp_block *block = s->problem->listed[s->engaged[k]].block;
        BY_SHAPE(block, update_block, s, block, k);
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
        EACH_SOLVER (s, b) newton_step(s);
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

static void linearise(const tp_facets *facets, int count, double slack, const tp_law_arrays *arrays) {
    for (int i = 0; i < count; i += TP_WIDTH) {
        contact c = {tp_load(arrays->weight + i), tp_load(arrays->friction + i), tp_splat(slack), facets};
        block_state state = {.engaged = ~(tp_mask){0}};
        for (int k = 0; k < 3; k++) {
            state.p[k] = tp_load(arrays->p.at[k] + i);
            state.u[k] = tp_load(arrays->u.at[k] + i);
        }
        linear_law law;
        linearise_contact(c, &state, &law, 3);
        tp_store(arrays->error + i, c.weight * breach_of(c, &state, 3));
        for (int k = 0; k < 3; k++) {
            tp_store(arrays->e.at[k] + i, law.e[k]);
            for (int j = 0; j < 3; j++) tp_store(arrays->stiffness.d[k][j] + i, law.d[k][j]);
        }
    }
}

const tp_contact_kernels TP_ISA(tp_contact) = {scratch_packs, solve, find_levered, project, linearise};
