/* One thread of `tippe solve`: read the problems that it is dealt, solve them, and leave a record for each. */
#include "run/solve.h"

#include "base/blas.h"
#include "solve/cone/rolling.h"
#include "solve/lcp/batch.h"
#include "store/problems/batch_file.h"
#include "store/problems/dat.h"
#include "store/solutions.h"

#include <math.h>
#include <omp.h>

/* A thread keeps the last batch open, with what its problems share prepared. */
typedef struct desk {
    tp_solve_job *job;
    tp_share *share;
    const tp_problem_file *input;
    tp_arena arena;
    tp_batch_file *file;
    tp_lcp_worker *worker;
    tp_lcp_batch_def def;
    int64_t room; /* problems in the arrays of `def` */
} desk;

static void clear(desk *d) {
    tp_lcp_worker_free(d->worker);
    tp_batch_file_close(d->file);
    tp_arena_free(&d->arena);
    const tp_lcp_options *options = &d->job->request.options;
    *d = (desk){.job = d->job, .share = d->share, .def = {.method = options->method, .tolerance = options->tolerance}};
}

static tp_status check_unchanged(const desk *d, int unknowns, tp_error *err) {
    if (unknowns == d->input->unknowns) return TP_OK;
    return tp_fail(err, TP_ERR_INPUT, "'%s' changed while it was being solved", d->input->path);
}

/* A .dat file is a batch of one. */
static tp_status open_lcps(desk *d, tp_error *err) {
    tp_lcp_batch_def *def = &d->def;
    if (d->input->format == TP_FORMAT_BATCH) {
        TP_TRY(tp_batch_file_open(d->input->path, &d->job->hdf5_lock, &d->file, err));
        tp_batch_file_describe(d->file, def);
        TP_TRY(tp_batch_file_prepare(d->file, def, &d->room, err));
    } else {
        tp_dat problem;
        TP_TRY(tp_dat_read(d->input->path, &d->arena, &problem, err));
        def->n = problem.lcp.n;
        def->m = problem.lcp.m;
        def->q = problem.lcp.q;
        d->room = 1;
    }
    TP_TRY(check_unchanged(d, def->n, err));
    def->z = TP_TAKE(&d->arena, double, d->room * def->n);
    def->w = TP_TAKE(&d->arena, double, d->room * def->n);
    def->certificates = TP_TAKE(&d->arena, double, d->room * def->n);
    def->residuals = TP_TAKE(&d->arena, double, d->room);
    def->iterations = TP_TAKE(&d->arena, int32_t, d->room);
    def->methods = TP_TAKE(&d->arena, int8_t, d->room);
    def->statuses = TP_TAKE(&d->arena, int8_t, d->room);
    return d->arena.failed ? tp_out_of_memory(err) : tp_lcp_worker_create(def, d->job->request.isa, &d->worker, err);
}

static tp_solution *start_record(const desk *d, int64_t index) {
    tp_solution *s = memset(tp_share_record(d->share), 0, tp_solution_bytes(d->job->unknowns));
    s->index = index;
    s->size = d->input->unknowns;
    s->status = TP_LCP_INVALID_INPUT;
    s->residual = s->residual_over_q = NAN;
    return s;
}

static void record_lcp(const desk *d, int64_t k, int64_t index) {
    const tp_lcp_batch_def *def = &d->def;
    size_t n = (size_t)def->n;
    tp_solution *s = start_record(d, index);
    s->status = def->statuses[k];
    s->method = def->methods[k];
    s->iterations = def->iterations[k];
    s->residual = def->residuals[k];
    s->certified = s->status == TP_LCP_NO_SOLUTION && !isnan(def->certificates[k * n]);
    memcpy(s->values, (s->certified ? def->certificates : def->z) + k * n, n * sizeof(double));
    memcpy(s->values + n, def->w + k * n, n * sizeof(double));
}

static tp_status solve_lcps(desk *d, tp_span problems, int64_t place, tp_error *err) {
    if (d->file) TP_TRY(tp_batch_file_read(d->file, place, problems.count, err));
    tp_lcp_worker_solve(d->worker, 0, problems.count);
    for (int64_t k = 0; k < problems.count; k++) record_lcp(d, k, problems.first + k);
    return TP_OK;
}

static tp_status solve_cone(desk *d, int64_t index, tp_error *err) {
    tp_sparse_cone given;
    tp_local_problem problem;
    bool mirrored, valid;
    bool uses_hdf5 = d->input->format == TP_FORMAT_FCLIB;
    if (uses_hdf5) pthread_mutex_lock(&d->job->hdf5_lock);
    tp_status status = tp_problem_file_read_cone(d->input, &d->arena, &given, &mirrored, err);
    if (uses_hdf5) pthread_mutex_unlock(&d->job->hdf5_lock);
    TP_TRY(status);
    TP_TRY(check_unchanged(d, given.dimension * given.contacts, err));
    TP_TRY((given.mu_r ? tp_rolling_assemble : tp_sparse_cone_assemble)(&given, &d->arena, &problem, &valid, err));
    if (!valid) {
        start_record(d, index);
        return TP_OK;
    }
    tp_solution *s = start_record(d, index);
    tp_local_answer report = {.r = s->values, .u = s->values + s->size};
    if (given.mu_r) {
        report.r = TP_TAKE(&d->arena, double, problem.dimension *problem.w.rows);
        report.u = TP_TAKE(&d->arena, double, problem.dimension *problem.w.rows);
        if (d->arena.failed) return tp_out_of_memory(err);
    }
    TP_TRY(tp_local_solve(&problem, &d->job->request.options, d->job->request.isa, &report, err));
    for (int k = 0; given.mu_r && k < 2; k++)
        tp_rolling_gather(&given, k ? report.u : report.r, s->values + k * s->size);
    s->status = (int8_t)report.status;
    s->method = (int8_t)report.method;
    s->iterations = report.iterations;
    s->residual = report.residual;
    s->residual_over_q = report.residual_over_q;
    return TP_OK;
}

/* Solves some problems from the start of `span`, and takes them off it. */
static tp_status advance(desk *d, tp_span *span, tp_error *err) {
    int file = tp_solve_job_file(d->job, span->first);
    const tp_problem_file *input = &d->job->inputs[file];
    if (d->input != input) {
        clear(d);
        d->input = input;
        if (!input->is_cone) TP_TRY(open_lcps(d, err));
    }
    int64_t place = span->first - d->job->firsts[file];
    tp_span part = {span->first, span->count < input->problems - place ? span->count : input->problems - place};
    if (d->room && part.count > d->room) part.count = d->room;
    *span = (tp_span){span->first + part.count, span->count - part.count};
    return input->is_cone ? solve_cone(d, part.first, err) : solve_lcps(d, part, place, err);
}

tp_status tp_solve_share(void *job, tp_share *share, tp_error *err) {
    desk d = {.job = job, .share = share};
    int blas_threads = d.job->request.blas_threads;
    if (blas_threads > 1) {
        tp_blas_set_threads(blas_threads);
        omp_set_num_threads(blas_threads);
    }
    tp_status status = TP_OK;
    for (tp_span span = {0}; status == TP_OK && tp_share_proceed(share); status = advance(&d, &span, err))
        if (!span.count && !(span = tp_share_next(share, INT64_MAX)).count) break;
    clear(&d);
    return status;
}
