/* The workspace, the check, and the chain of methods. */
#include "solve/lcp/solver.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WARM_PIVOTS = 3, FAST_PIVOTS = 24, POLISH_PIVOTS = 3, LEAST_PATIENT_PIVOTS = 100 };
#define PROOF_MARGIN 4      /* tolerances: the scaled problem's units are right to a factor of 2 each */
#define CLEAR_GAP 1e-6      /* a smaller one may be bridged by a huge z, through the rounding of M */
#define PATIENT_WORK 0x1p38 /* in pivots times n^3: some seconds */

const char *tp_lcp_method_name(tp_lcp_method method) {
    static const char *const names[TP_LCP_METHOD_COUNT] = {"auto",   "block-pivot",  "lemke",
                                                           "newton", "gauss-seidel", "enumerate"};
    return names[method];
}

const char *tp_lcp_status_name(tp_lcp_status status) {
    static const char *const names[TP_LCP_STATUS_COUNT] = {"solved", "no_solution", "unsolved", "invalid_input"};
    return names[status];
}

static double *take_columns(tp_lcp_solver *s, int rows, int columns) {
    size_t lines = (size_t)tp_lcp_stride(rows) / TP_LCP_PAD * (size_t)columns;
    return tp_arena_take(&s->arena, lines, TP_LCP_PAD * sizeof(double));
}

static void lay_out(tp_lcp_solver *s) {
    int n = s->capacity, doubled = n < TP_LCP_REFINED_SIZE ? n : TP_LCP_REFINED_SIZE;
    int rows = (n > 2 * doubled ? n : 2 * doubled) + TP_LCP_PAD;
    s->matrix.a.at = take_columns(s, n, tp_lcp_padded(n));
    /* In one piece: two would pass glibc's threshold for trimming, and be paged in anew for each batch. */
    s->table = take_columns(s, rows, 2 * (n + TP_LCP_PAD));
    if (s->table) s->second_table = s->table + (size_t)tp_lcp_stride(rows) * (size_t)(n + TP_LCP_PAD);
    s->work = take_columns(s, rows, 2);
    double **vectors[] = {&s->matrix.largest, &s->matrix.weight, &s->q,      &s->z, &s->w,
                          &s->certificate,    &s->row,           &s->column, &s->x};
    for (int i = 0; i < TP_COUNT(vectors); i++) *vectors[i] = take_columns(s, rows, 1);
    for (int i = 0; i < TP_COUNT(s->spare); i++) s->spare[i] = take_columns(s, rows, 1);
    int **lists[] = {&s->list, &s->rows, &s->basic, &s->nonbasic, &s->place};
    for (int i = 0; i < TP_COUNT(lists); i++) *lists[i] = TP_TAKE(&s->arena, int, 2 * rows);
    s->active = TP_TAKE(&s->arena, bool, rows);
}

tp_status tp_lcp_solver_create(int capacity, tp_isa isa, tp_lcp_solver **solver, tp_error *err) {
    *solver = NULL;
    if (capacity < 0 || capacity > TP_LCP_MAX_SIZE)
        return tp_fail(err, TP_ERR_INPUT, "an LCP has %d unknowns; it may have 0 to %d", capacity, TP_LCP_MAX_SIZE);
    tp_lcp_solver *s = calloc(1, sizeof *s);
    if (!s) return tp_out_of_memory(err);
    s->kernels = TP_KERNELS(tp_lcp_kernel_table, isa);
    s->capacity = capacity;
    lay_out(s);
    if (s->arena.failed) {
        tp_lcp_solver_free(s);
        return tp_out_of_memory(err);
    }
    *solver = s;
    return TP_OK;
}

void tp_lcp_solver_free(tp_lcp_solver *solver) {
    if (solver) tp_arena_free(&solver->arena);
    free(solver);
}

bool tp_lcp_check(tp_lcp_solver *s) {
    int count = 0;
    for (int j = 0; j < s->n; j++) {
        bool zero = s->z[j] <= 0;
        s->z[j] = zero ? 0 : s->z[j];
        s->list[count] = j;
        count += !zero;
    }
    s->residual = s->kernels->residual(&s->matrix, s->list, count, s->z, s->q, s->w);
    return s->residual <= s->tolerance;
}

bool tp_lcp_polish(tp_lcp_solver *s) {
    if (tp_lcp_check(s)) return true;
    size_t bytes = (size_t)s->n * sizeof(double);
    memcpy(s->certificate, s->z, bytes);
    if (tp_lcp_block_pivot_from(s, POLISH_PIVOTS)) return true;
    memcpy(s->z, s->certificate, bytes);
    return tp_lcp_check(s);
}

void tp_lcp_sizes(const tp_lcp_solver *s, double *size, double *weighted_size) {
    double most = 0, weighted_most = 0;
    for (int i = 0; i < s->n; i++) {
        double plain = fabs(s->q[i]), weighted = plain * s->matrix.weight[i];
        most = plain > most ? plain : most;
        weighted_most = weighted > weighted_most ? weighted : weighted_most;
    }
    *size = most;
    *weighted_size = weighted_most;
}

void tp_lcp_equilibrate(tp_lcp_solver *s) {
    if (!s->equilibrated) s->kernels->equilibrate(&s->matrix, s->row, s->column);
    s->equilibrated = true;
    double most = 0x1p-1000;
    for (int i = 0; i < s->n; i++) {
        double size = fabs(s->q[i] * s->row[i]);
        most = size > most ? size : most;
    }
    uint64_t bits;
    memcpy(&bits, &most, sizeof bits);
    bits &= UINT64_C(2047) << 52;
    memcpy(&s->unit, &bits, sizeof bits);
}

tp_columns tp_lcp_table(const tp_lcp_solver *s, int rows, int columns) {
    tp_columns t = {rows, columns, tp_lcp_stride(rows), s->table};
    if (rows % TP_LCP_PAD)
        for (int j = 0; j < columns; j++)
            memset(tp_column(&t, j) + (rows & -TP_LCP_PAD), 0, TP_LCP_PAD * sizeof(double));
    return t;
}

static void start_from(tp_lcp_solver *s, const double *start) {
    for (int j = 0; j < s->n; j++) s->z[j] = start && start[j] > 0 && isfinite(start[j]) ? start[j] : 0;
}

static tp_lcp_status verdict(bool solved) { return solved ? TP_LCP_SOLVED : TP_LCP_UNSOLVED; }

static tp_lcp_status pivot_from_start(tp_lcp_solver *s) {
    return verdict(s->warm && tp_lcp_block_pivot_from(s, WARM_PIVOTS));
}
static tp_lcp_status pivot_briefly(tp_lcp_solver *s) {
    return verdict(s->matrix.symmetric && tp_lcp_block_pivot(s, FAST_PIVOTS));
}
static tp_lcp_status pivot_patiently(tp_lcp_solver *s) {
    int limit = (int)fmin(50 * s->n + 2000, LEAST_PATIENT_PIVOTS + PATIENT_WORK / s->n / s->n / s->n);
    return verdict((s->warm && tp_lcp_block_pivot_from(s, FAST_PIVOTS)) || tp_lcp_block_pivot(s, limit));
}
static tp_lcp_status lemke(tp_lcp_solver *s) { return verdict(tp_lcp_lemke(s)); }
static tp_lcp_status lemke_regularised(tp_lcp_solver *s) { return verdict(tp_lcp_lemke_regularised(s)); }
static tp_lcp_status newton(tp_lcp_solver *s) { return verdict(tp_lcp_newton(s)); }
static tp_lcp_status gauss_seidel(tp_lcp_solver *s) { return verdict(tp_lcp_gauss_seidel(s)); }

/* A problem that is barely infeasible may still be solved, so that proof is left to the end. */
static tp_lcp_status refute(tp_lcp_solver *s) {
    s->certified = tp_lcp_prove_infeasible(s, fmax(PROOF_MARGIN * s->tolerance, CLEAR_GAP));
    return s->certified ? TP_LCP_NO_SOLUTION : TP_LCP_UNSOLVED;
}

/* A named method runs its own rows, and `auto` runs all. Each starts afresh, so `auto` solves what any method does. */
static const struct stage {
    tp_lcp_method method;
    tp_lcp_status (*run)(tp_lcp_solver *s);
} stages[] = {
    {TP_LCP_BLOCK_PIVOT, pivot_from_start},
    {TP_LCP_BLOCK_PIVOT, pivot_briefly},
    {TP_LCP_LEMKE, lemke},
    {TP_LCP_AUTO, refute},
    {TP_LCP_LEMKE, lemke_regularised},
    {TP_LCP_NEWTON, newton},
    {TP_LCP_ENUMERATE, tp_lcp_enumerate},
    {TP_LCP_GAUSS_SEIDEL, gauss_seidel},
    {TP_LCP_BLOCK_PIVOT, pivot_patiently},
};

static tp_lcp_status run_method(tp_lcp_solver *s, tp_lcp_method method, const double *start, tp_lcp_report *report) {
    tp_lcp_status status = TP_LCP_UNSOLVED;
    s->warm = start != NULL;
    s->certified = s->nearly_solved = false;
    for (const struct stage *stage = stages; stage < stages + TP_COUNT(stages) && status == TP_LCP_UNSOLVED; stage++) {
        if (method != TP_LCP_AUTO && method != stage->method) continue;
        if (stage->method != TP_LCP_AUTO) report->method = stage->method;
        start_from(s, start);
        status = stage->run(s);
        if (status == TP_LCP_NO_SOLUTION && s->nearly_solved) status = TP_LCP_UNSOLVED;
    }
    if (status == TP_LCP_SOLVED) return status;
    report->certified = s->certified || (!s->nearly_solved && tp_lcp_prove_infeasible(s, 0));
    return report->certified ? TP_LCP_NO_SOLUTION : status;
}

static void hand_over(double *to, const double *from, bool given, int n) {
    if (!to) return;
    if (given)
        memcpy(to, from, (size_t)n * sizeof *to);
    else
        for (int i = 0; i < n; i++) to[i] = NAN;
}

void tp_lcp_solver_load(tp_lcp_solver *s, int n, const double *m) {
    s->n = n;
    s->equilibrated = false;
    if (n > s->capacity) return;
    s->matrix.a.rows = s->matrix.a.columns = n;
    s->matrix.a.stride = tp_lcp_stride(n);
    s->kernels->load(&s->matrix, m);
    for (int i = n; i < tp_lcp_padded(n); i++) s->q[i] = s->z[i] = 0;
}

tp_lcp_report tp_lcp_solver_solve(tp_lcp_solver *s, const double *q, const tp_lcp_options *options,
                                  const tp_lcp_vectors *vectors) {
    tp_lcp_report report = {.status = TP_LCP_INVALID_INPUT, .residual = NAN};
    bool valid = s->n <= s->capacity && s->matrix.finite, trivial = true;
    for (int i = 0, n = valid ? s->n : 0; i < n; i++) {
        s->q[i] = q[i];
        valid &= fabs(q[i]) < INFINITY;
        trivial &= q[i] >= 0;
    }
    s->tolerance = options ? options->tolerance : TP_LCP_TOLERANCE;
    s->iterations = 0;
    if (valid && trivial) {
        start_from(s, NULL);
        memcpy(s->w, s->q, (size_t)s->n * sizeof *s->w);
        s->residual = 0;
        report.status = TP_LCP_SOLVED;
    } else if (valid) {
        report.status = run_method(s, options ? options->method : TP_LCP_AUTO, vectors->start, &report);
    }
    bool solved = report.status == TP_LCP_SOLVED;
    if (solved) report.residual = s->residual;
    report.iterations = s->iterations;
    hand_over(vectors->z, s->z, solved, s->n);
    hand_over(vectors->w, s->w, solved, s->n);
    hand_over(vectors->certificate, s->certificate, report.certified, s->n);
    return report;
}

tp_lcp_report tp_lcp_solver_run(tp_lcp_solver *solver, const tp_lcp *problem, const tp_lcp_options *options,
                                const tp_lcp_vectors *vectors) {
    tp_lcp_solver_load(solver, problem->n, problem->m);
    return tp_lcp_solver_solve(solver, problem->q, options, vectors);
}
