/* One FCLIB problem, beside the fastest solver of Siconos that reaches 1e-8 on it. Both sides get the same local
 * problem, in blocks, and start from 0; Siconos's own error measure judges both.
 *
 * Usage: lcp_cones FILE. Prints the solver, then seconds and error for Tippe and for Siconos. */
#include "store/problems/fclib.h"
#include "support.h"

#include <FrictionContactProblem.h>
#include <Friction_cst.h>
#include <NonSmoothDrivers.h>
#include <NumericsMatrix.h>
#include <SolverOptions.h>
#include <SparseBlockMatrix.h>
#include <fc3d_compute_error.h>
#include <string.h>

enum { ROUNDS = 3 };

static const struct peer {
    const char *name;
    int id, iterations;
} peers[] = {{"NSGS", SICONOS_FRICTION_3D_NSGS, 5000},
             {"NSN-AC", SICONOS_FRICTION_3D_NSN_AC, 100},
             {"ADMM", SICONOS_FRICTION_3D_ADMM, 10000}};

typedef struct outcome {
    const char *name;
    double seconds, error;
} outcome;

/* Siconos wants each row's blocks in order, and each block by columns. */
static NumericsMatrix *siconos_matrix(const tp_local_problem *p) {
    size_t n = (size_t)p->w.rows, count = (size_t)p->w.row_start[n];
    SparseBlockStructuredMatrix *b = SBM_new();
    b->nbblocks = b->filled2 = count;
    b->blocknumber0 = b->blocknumber1 = n;
    b->filled1 = n + 1;
    b->blocksize0 = calloc(n, sizeof *b->blocksize0);
    b->blocksize1 = calloc(n, sizeof *b->blocksize1);
    b->index1_data = calloc(n + 1, sizeof *b->index1_data);
    b->index2_data = calloc(count, sizeof *b->index2_data);
    b->block = calloc(count, sizeof *b->block);
    require(b->blocksize0 && b->blocksize1 && b->index1_data && b->index2_data && b->block, "out of memory");
    for (size_t i = 0; i < n; i++) {
        b->blocksize0[i] = b->blocksize1[i] = 3 * (i + 1);
        b->index1_data[i + 1] = (size_t)p->w.row_start[i + 1];
        for (int k = p->w.row_start[i]; k < p->w.row_start[i + 1]; k++) {
            int place = p->w.row_start[i];
            for (int other = p->w.row_start[i]; other < p->w.row_start[i + 1]; other++)
                place += p->w.column[other] < p->w.column[k];
            b->index2_data[place] = (size_t)p->w.column[k];
            require((b->block[place] = malloc(9 * sizeof(double))), "out of memory");
            for (int e = 0; e < 9; e++) b->block[place][e] = p->w.tiles[k].at[e % 3][e / 3];
        }
    }
    return NM_create_from_data(NM_SPARSE_BLOCK, 3 * p->w.rows, 3 * p->w.rows, b);
}

static double error_of(FrictionContactProblem *problem, double *r, double *u) {
    double error = NAN, squares = 0;
    for (int i = 0; i < 3 * problem->numberOfContacts; i++) squares += problem->q[i] * problem->q[i];
    fc3d_compute_error(problem, r, u, TP_LCP_TOLERANCE, NULL, sqrt(squares), &error);
    return error;
}

static double run_tippe(const tp_local_problem *p, tp_isa isa, double *r, double *u) {
    double start = tp_seconds();
    tp_error err;
    tp_lcp_options options = {TP_LCP_AUTO, TP_LCP_TOLERANCE};
    require(tp_local_solve(p, &options, isa, &(tp_local_answer){.r = r, .u = u}, &err) == TP_OK, err.message);
    return tp_seconds() - start;
}

static double run_peer(FrictionContactProblem problem, const tp_local_problem *p, const struct peer *peer, double *r,
                       double *u) {
    problem.M = siconos_matrix(p); /* a fresh one: it keeps factors */
    SolverOptions *options = solver_options_create(peer->id);
    options->iparam[SICONOS_IPARAM_MAX_ITER] = peer->iterations;
    options->dparam[SICONOS_DPARAM_TOL] = TP_LCP_TOLERANCE;
    memset(r, 0, 3 * (size_t)p->w.rows * sizeof *r);
    memset(u, 0, 3 * (size_t)p->w.rows * sizeof *u);
    double start = tp_seconds();
    fc3d_driver(&problem, r, u, options);
    double seconds = tp_seconds() - start;
    solver_options_delete(options);
    NM_free(problem.M);
    return seconds;
}

int main(int argc, char **argv) {
    require(argc == 2, "usage: lcp_cones FILE");
    tp_isa isa;
    FILE *results = start_benchmark(&isa);
    tp_arena arena = {0};
    tp_sparse_cone given;
    tp_local_problem p;
    tp_error err;
    bool valid;
    require(tp_fclib_read(argv[1], &arena, &given, &err) == TP_OK, err.message);
    require(tp_sparse_cone_assemble(&given, &arena, &p, &valid, &err) == TP_OK, err.message);
    require(valid && p.dimension == 3 && p.w.rows > 0, "not supported: the peers take plain friction in space");
    FrictionContactProblem problem = {.dimension = 3,
                                      .numberOfContacts = p.w.rows,
                                      .M = siconos_matrix(&p),
                                      .q = (double *)p.q,
                                      .mu = (double *)p.mu};
    double *r = take(&arena, 3 * (size_t)p.w.rows, sizeof *r), *u = take(&arena, 3 * (size_t)p.w.rows, sizeof *u);

    outcome ours = {.seconds = INFINITY}, best = {"none", INFINITY, NAN};
    for (int round = 0; round < ROUNDS; round++) ours.seconds = fmin(ours.seconds, run_tippe(&p, isa, r, u));
    ours.error = error_of(&problem, r, u);
    for (const struct peer *peer = peers; peer < peers + TP_COUNT(peers); peer++) {
        for (int round = 0; round < ROUNDS; round++) {
            double seconds = run_peer(problem, &p, peer, r, u), error = error_of(&problem, r, u);
            if (!(error <= TP_LCP_TOLERANCE) || seconds > 2 * best.seconds) break;
            if (seconds < best.seconds) best = (outcome){peer->name, seconds, error};
        }
    }
    fprintf(results, "%s %.4g %.2g %.4g %.2g\n", best.name, ours.seconds, ours.error, best.seconds, best.error);
    NM_free(problem.M);
    tp_arena_free(&arena);
    return fclose(results);
}
