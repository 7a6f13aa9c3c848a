/* One thread's way through a batch: assemble M if it is factored, try small problems in the lanes, and hand the rest
 * to the single-problem solver. */
#include "solve/lcp/batch.h"
#include "solve/lcp/normal.h"
#include "solve/lcp/solver.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MASS_ASYMMETRY 1e-10 /* what rounding may leave between mass_ij and mass_ji, over sqrt(mass_ii mass_jj) */

struct tp_lcp_worker {
    const tp_lcp_batch_def *def;
    tp_isa isa;
    tp_arena arena;
    tp_lcp_solver *solver;
    bool in_lanes;
    size_t m_step, q_step; /* from one problem to the next; 0 if shared */
    double *assembled;     /* a group's matrices, or the shared one */
    double *g, *factor;    /* as in normal.h; for a diagonal mass, the factor is 1 / sqrt(mass) */
    bool mass_is_sound;
    const double *m_end; /* of the matrices of this call, where the caller holds them */
};

static bool is_symmetric(const double *mass, size_t dof) {
    bool symmetric = true;
    for (size_t i = 0; i < dof; i++) {
        double allowed = MASS_ASYMMETRY * MASS_ASYMMETRY * mass[i * dof + i];
        for (size_t j = 0; j < i; j++) {
            double gap = mass[i * dof + j] - mass[j * dof + i];
            symmetric &= gap == 0 || gap / mass[j * dof + j] * gap <= allowed;
        }
    }
    return symmetric;
}

static bool factor_mass(tp_lcp_worker *w, int64_t problem) {
    size_t dof = (size_t)w->def->dof;
    if (w->def->mass) {
        memcpy(w->factor, w->def->mass + problem * dof * dof, dof * dof * sizeof *w->factor);
        return is_symmetric(w->factor, dof) && tp_mass_factor(w->isa, (int)dof, w->factor);
    }
    const double *mass = w->def->mass_diagonal + problem * dof;
    bool sound = true;
    for (size_t k = 0; k < dof; k++) {
        sound &= mass[k] > 0 && mass[k] < INFINITY;
        w->factor[k] = 1 / sqrt(mass[k]);
    }
    return sound;
}

/* A mass that is not positive definite gives an M of NaN, which is invalid input. */
static void assemble(tp_lcp_worker *w, int64_t problem, double *m) {
    const tp_lcp_batch_def *def = w->def;
    size_t n = (size_t)def->n, dof = (size_t)def->dof;
    if (!(def->shared & TP_LCP_SHARED_MASS)) w->mass_is_sound = factor_mass(w, problem);
    if (!w->mass_is_sound) {
        for (size_t k = 0; k < n * n; k++) m[k] = NAN;
        return;
    }
    const double *j = def->j + (def->shared & TP_LCP_SHARED_J ? 0 : problem * n * dof);
    if (def->mass) {
        memcpy(w->g, j, n * dof * sizeof *j);
        tp_mass_divide(w->isa, def->n, def->dof, w->factor, w->g);
    } else {
        for (size_t i = 0; i < n; i++)
            for (size_t k = 0; k < dof; k++) w->g[i * dof + k] = j[i * dof + k] * w->factor[k];
    }
    tp_normal_matrix(w->isa, def->n, def->dof, w->g, m);
}

/* The matrices of up to a group of problems, m_step apart. */
static const double *matrices(tp_lcp_worker *w, int64_t first, int count) {
    if (w->def->m) return w->def->m + first * w->m_step;
    for (int k = 0; k < count && w->m_step; k++) assemble(w, first + k, w->assembled + k * w->m_step);
    return w->assembled;
}

static void prepare_shared(tp_lcp_worker *w) {
    if (w->def->j && w->def->shared & TP_LCP_SHARED_MASS) w->mass_is_sound = factor_mass(w, 0);
    if (w->m_step) return;
    if (w->def->j) assemble(w, 0, w->assembled);
    tp_lcp_solver_load(w->solver, w->def->n, matrices(w, 0, 1));
}

tp_status tp_lcp_worker_create(const tp_lcp_batch_def *def, tp_isa isa, tp_lcp_worker **worker, tp_error *err) {
    tp_lcp_worker *w = *worker = malloc(sizeof *w);
    if (!w) return tp_out_of_memory(err);
    size_t n = (size_t)def->n, dof = (size_t)def->dof;
    uint32_t of_matrix = def->m ? TP_LCP_SHARED_M : TP_LCP_SHARED_J | TP_LCP_SHARED_MASS;
    *w = (tp_lcp_worker){.def = def,
                         .isa = isa,
                         .in_lanes = def->method == TP_LCP_AUTO && n > 0 && n <= TP_LCP_LANE_SIZE,
                         .m_step = (def->shared & of_matrix) == of_matrix ? 0 : n * n,
                         .q_step = def->shared & TP_LCP_SHARED_Q ? 0 : n};
    if (def->j) {
        w->assembled = TP_TAKE(&w->arena, double, (w->in_lanes ? TP_LCP_GROUP : 1) * n * n);
        w->g = TP_TAKE(&w->arena, double, n *dof);
        w->factor = TP_TAKE(&w->arena, double, def->mass ? dof *dof : dof);
    }
    tp_status status = w->arena.failed ? tp_out_of_memory(err) : tp_lcp_solver_create(def->n, isa, &w->solver, err);
    if (status == TP_OK) {
        prepare_shared(w);
        return TP_OK;
    }
    tp_lcp_worker_free(w);
    *worker = NULL;
    return status;
}

void tp_lcp_worker_free(tp_lcp_worker *worker) {
    if (!worker) return;
    tp_lcp_solver_free(worker->solver);
    tp_arena_free(&worker->arena);
    free(worker);
}

static double *row_of(double *array, const tp_lcp_batch_def *def, int64_t problem) {
    return array ? array + problem * def->n : NULL;
}

static void solve_alone(tp_lcp_worker *w, int64_t problem, const double *m, int spent) {
    const tp_lcp_batch_def *def = w->def;
    if (w->m_step) tp_lcp_solver_load(w->solver, def->n, m);
    if (!w->in_lanes && w->m_end && m + w->m_step < w->m_end)
        w->solver->upcoming = (tp_upcoming){(const char *)(m + w->m_step), (const char *)(m + 2 * w->m_step)};
    tp_lcp_vectors vectors = {NULL, row_of(def->z, def, problem), row_of(def->w, def, problem),
                              row_of(def->certificates, def, problem)};
    tp_lcp_report report = tp_lcp_solver_solve(w->solver, def->q + problem * w->q_step,
                                               &(tp_lcp_options){def->method, def->tolerance}, &vectors);
    def->statuses[problem] = (int8_t)report.status;
    if (def->methods) def->methods[problem] = (int8_t)report.method;
    if (def->iterations) def->iterations[problem] = report.iterations + spent;
    if (def->residuals) def->residuals[problem] = report.residual;
}

static void solve_group(tp_lcp_worker *w, int64_t first, int count) {
    const tp_lcp_batch_def *def = w->def;
    const double *m = matrices(w, first, count);
    tp_lcp_group group = {.n = def->n,
                          .count = count,
                          .m = m,
                          .q = def->q + first * w->q_step,
                          .m_step = w->m_step,
                          .q_step = w->q_step,
                          .tolerance = def->tolerance,
                          .z = row_of(def->z, def, first),
                          .w = row_of(def->w, def, first)};
    tp_lcp_group_report lanes;
    w->solver->kernels->solve_lanes(&group, &lanes);
    double *certificates = row_of(def->certificates, def, first);
    for (int i = 0; certificates && i < count * def->n; i++) certificates[i] = NAN;
    memset(def->statuses + first, TP_LCP_SOLVED, (size_t)count);
    if (def->residuals) memcpy(def->residuals + first, lanes.residual, (size_t)count * sizeof(double));
    for (int k = 0; def->iterations && k < count; k++) def->iterations[first + k] = (int)lanes.iterations[k];
    for (int k = 0; def->methods && k < count; k++)
        def->methods[first + k] = lanes.iterations[k] == 0  ? TP_LCP_AUTO
                                  : lanes.by_lemke >> k & 1 ? TP_LCP_LEMKE
                                                            : TP_LCP_BLOCK_PIVOT;
    for (uint32_t left = ~lanes.solved & UINT32_MAX >> (32 - count); left; left &= left - 1) {
        int k = __builtin_ctz(left);
        solve_alone(w, first + k, m + k * w->m_step, (int)lanes.iterations[k]);
    }
}

void tp_lcp_worker_solve(tp_lcp_worker *worker, int64_t first, int64_t count) {
    int64_t end = first + count;
    worker->m_end = worker->def->m ? worker->def->m + end * worker->m_step : NULL;
    if (worker->in_lanes)
        for (; first < end; first += TP_LCP_GROUP)
            solve_group(worker, first, end - first < TP_LCP_GROUP ? (int)(end - first) : TP_LCP_GROUP);
    else
        for (; first < end; first++) solve_alone(worker, first, matrices(worker, first, 1), 0);
}
