/* A semismooth Newton method on the velocities, a row a lane. Each block's law is linearised to dp = e - D du, so that
 * (I + G'D G) dx = G'e. Rigid rows get a large but finite D, which lets contacts be redundant and leaves the solution
 * where it is. A block that a lane does not use adds exact zeros there, so a lane's bits ignore its neighbours. */
#include "kernels/cone/lane_solver.h"

/* Along each axis the new impulse is by_normal p_n + by_trial (p - (u + softness p) / weight), in the new p_n, p
 * and u. */
TP_INLINE void linearise_friction(contact c, const block_state *state, linear_law *out, int rows) {
    const tp_coulomb own = law_of(c, state, rows), *law = &own;
    const tp_real mass = 1 / c.weight;
    const tp_real *p = state->p, *u = state->u, *t = law->heading;
    const tp_real axes[2][2] = {{t[0], t[1]}, {-t[1], t[0]}};
    /* Friction that would turn round has passed through sticking, so that is tried first. */
    tp_real agreement = p[1] * law->impulse[1] + p[2] * law->impulse[2];
    tp_mask turns = (agreement < 0) & (p[0] > 0);
    for (int a = 0; a < rows - 1; a++) {
        const tp_real *axis = axes[a];
        tp_real by_trial = tp_vselect(turns, tp_splat(1), law->by_trial[a]);
        tp_real free = tp_vfma(by_trial, c.softness * mass, 1 - by_trial);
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
    tp_real p = state->p[0], u = tp_vfma(c.softness, p, state->u[0]);
    tp_mask closed = state->engaged & (tp_vfma(p, c.weight, -u) > -c.slack);
    out->d[0][0] = tp_where(closed, 1 / tp_vmax(c.softness, c.weight * TP_REGULARISATION));
    out->e[0] = tp_vselect(closed, -out->d[0][0] * u, -p);
    if (rows == 1) return;
    linearise_friction(c, state, out, rows);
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
        linearise_bilateral(s, block, state_of(s, s->engaged[k]), &law);
    else
        linearise_contact(contact_of(s, block), state_of(s, s->engaged[k]), &law, rows);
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
        if (!tp_any(state_of(s, index)->engaged &= s->live)) continue;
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

/* The same sums for one free body in space, written out. */
enum { ONE_BODY = 6 };
#define EACH_OF(i, from) _Pragma("GCC unroll 6") for (int(i) = (from); (i) < ONE_BODY; (i)++)
static void eliminate_one_body(tp_real a[ONE_BODY][ONE_BODY], tp_real *restrict b) {
    EACH_OF (k, 0) {
        a[k][k] = 1 / a[k][k];
        EACH_OF (i, k + 1) {
            tp_real lower = a[i][k] * a[k][k];
            EACH_OF (j, k + 1) a[i][j] = tp_vfma(-lower, a[k][j], a[i][j]);
            b[i] = tp_vfma(-lower, b[k], b[i]);
        }
    }
    EACH_OF (k, 0) {
        const int i = ONE_BODY - 1 - k;
        b[i] *= a[i][i];
        EACH_OF (j, k + 1) b[ONE_BODY - 1 - j] = tp_vfma(-a[ONE_BODY - 1 - j][i], b[i], b[ONE_BODY - 1 - j]);
    }
}

TP_INLINE void update_block(solver *s, const tp_block *block, int k, shape size) {
    const int rows = size.rows;
    block_state *state = state_of(s, s->engaged[k]);
    const linear_law *law = &s->laws[k];
    tp_real du[3] = {0};
    add_rates(s, block, 0, rows, size.width, s->step, du);
    for (int i = 0; i < rows; i++) {
        tp_real dp = law->e[i];
        for (int j = 0; j < rows; j++) dp = tp_vfma(-law->d[i][j], du[j], dp);
        state->p[i] += tp_where(state->engaged, dp);
    }
}

void TP_ISA(tp_newton_step)(solver *s) {
    assemble(s);
    bool is_one_body = s->problem->velocities == ONE_BODY;
    for (int i = 0; is_one_body && i < ONE_BODY; i++) is_one_body = s->first[i] == 0;
    if (is_one_body)
        eliminate_one_body((tp_real(*)[ONE_BODY])s->matrix, s->step);
    else
        eliminate(s->problem->velocities, s->first, s->matrix, s->step);
    for (int k = 0; k < s->n_engaged; k++) {
        const tp_block *block = s->problem->listed[s->engaged[k]].block;
        BY_SHAPE(block, update_block, s, block, k);
    }
}

TP_INLINE void linearise_laws(const tp_facets *facets, int count, double slack, const tp_law_arrays *arrays, int rows) {
    for (int i = 0; i < count; i += TP_WIDTH) {
        contact c = {tp_load(arrays->weight + i), tp_load(arrays->friction + i), tp_load(arrays->softness + i),
                     tp_splat(slack), facets};
        block_state state = {.engaged = ~(tp_mask){0}};
        for (int k = 0; k < rows; k++) {
            state.p[k] = tp_load(arrays->p.at[k] + i);
            state.u[k] = tp_load(arrays->u.at[k] + i);
        }
        linear_law law = {0};
        linearise_contact(c, &state, &law, rows);
        tp_store(arrays->error + i, c.weight * breach_of(c, &state, rows));
        for (int k = 0; k < rows; k++) tp_store(arrays->u.at[k] + i, state.u[k] + c.softness * state.p[k]);
        for (int k = 0; k < 3; k++) {
            tp_store(arrays->e.at[k] + i, law.e[k]);
            for (int j = 0; j < 3; j++) tp_store(arrays->stiffness.d[k][j] + i, law.d[k][j]);
        }
    }
}

void TP_ISA(tp_linearise_laws)(const tp_facets *facets, int count, int rows, double slack,
                               const tp_law_arrays *arrays) {
    const tp_law_arrays own = *arrays;
    if (rows == 3)
        linearise_laws(facets, count, slack, &own, 3);
    else
        linearise_laws(facets, count, slack, &own, 2);
}

TP_INLINE void project_laws(const tp_facets *facets, int count, double along, const tp_cone_arrays *arrays, int rows) {
    for (int i = 0; i < count; i += TP_WIDTH) {
        tp_real p[3] = {0}, z[3] = {0}, rho = tp_load(arrays->rho + i);
        for (int k = 0; k < rows; k++) {
            tp_real u = tp_load(arrays->u.at[k] + i) + tp_load(arrays->du[0].at[k] + i);
            p[k] = tp_load(arrays->p.at[k] + i);
            z[k] = p[k] - rho * (u + along * tp_load(arrays->du[1].at[k] + i));
        }
        tp_coulomb law = tp_coulomb_law(z, tp_load(arrays->friction + i), tp_splat(0), rows, facets);
        tp_store(arrays->trial + i, z[0]);
        for (int k = 0; k < 3; k++) {
            tp_store(arrays->impulse.at[k] + i, law.impulse[k]);
            tp_store(arrays->change.at[k] + i, law.impulse[k] - p[k]);
        }
        for (int k = 0; k < 2; k++) {
            tp_store(arrays->heading[k] + i, law.heading[k]);
            tp_store(arrays->by_normal[k] + i, law.by_normal[k]);
            tp_store(arrays->by_trial[k] + i, law.by_trial[k]);
        }
    }
}

void TP_ISA(tp_project_laws)(const tp_facets *facets, int count, int rows, double along, const tp_cone_arrays *arrays) {
    const tp_cone_arrays own = *arrays;
    if (rows == 3)
        project_laws(facets, count, along, &own, 3);
    else
        project_laws(facets, count, along, &own, 2);
}

void TP_ISA(tp_subtract_response)(int count, int rows, const tp_stiffness *d, const tp_triples *du,
                                  const tp_triples *e) {
    const double *normal = du->at[0], *first = du->at[1], *second = du->at[2];
    for (int k = 0; k < rows; k++) {
        double *change = e->at[k], *line[3] = {d->d[k][0], d->d[k][1], d->d[k][2]};
        for (int i = 0; i < count; i += TP_WIDTH) {
            tp_real sum = tp_load(line[0] + i) * tp_load(normal + i) + tp_load(line[1] + i) * tp_load(first + i);
            if (rows == 3) sum += tp_load(line[2] + i) * tp_load(second + i);
            tp_store(change + i, tp_load(change + i) - sum);
        }
    }
}

double TP_ISA(tp_largest)(int count, int rows, const double *weight, const tp_triples *values) {
    static const double numbers[TP_WIDEST_REGISTER] = {0, 1, 2, 3, 4, 5, 6, 7};
    tp_real most = tp_splat(0);
    for (int i = 0; i < count; i += TP_WIDTH) {
        tp_real sum = tp_vabs(tp_load(values->at[0] + i));
        for (int k = 1; k < rows; k++) sum += tp_vabs(tp_load(values->at[k] + i));
        if (weight) sum *= tp_load(weight + i);
        most = tp_worse(most, tp_where(tp_load(numbers) < (double)(count - i), sum));
    }
    return tp_worst_lane(most);
}
