/* A contact problem on Coulomb's cone, with joints, as plain data.
 *
 * Velocities are scaled so that the mass matrix is the identity. Impulses p change them by x = G'p, and the rows of G
 * then move at u = q + G x. A contact has a normal row and up to two tangents, and obeys
 *     p_n >= 0,  u_n >= 0,  p_n u_n = 0,    |p_t| <= friction p_n,    p_t = -friction p_n u_t / |u_t| unless u_t = 0.
 * A bilateral row keeps u + softness p = 0: a joint's softness is 0, and a spring's is not. Any rows may be redundant.
 * With forces for p and accelerations for u it is the problem of one instant. A point that already slides then takes
 * its direction of slip, times 1e12 scales, for q_t.
 *
 * A solver belongs to one thread, and never allocates after it is made. Earlier calls do not change an answer. */
#pragma once

#include "base/arena.h"
#include "kernels/cone/contact.h"
#include "solve/lcp/lcp.h"

/* The rows that share a law. */
typedef struct tp_constraint_block {
    bool bilateral;
    bool solved; /* set by the solver, which passes over an island if all its blocks have it */
    int rows, width;
    int velocity[TP_BLOCK_WIDTH]; /* the columns that are not 0, ascending: all of a body's, or none */
    double weight;                /* positive, and near the diagonal of G G' [1/kg] */
    double friction, softness;
    double q[3];
    double p[3]; /* the start; then the answer, or the nearest that was found */
    double g[3][TP_BLOCK_WIDTH];
} tp_constraint_block;

typedef struct tp_cone_problem {
    int velocities, count;
    tp_constraint_block *blocks; /* the bilateral ones first */
    double scale, tolerance;     /* the fastest approach, or the like; a law may miss by their product [m/s] */
    /* Redundant contacts can load each other, and with friction that changes the motion. This asks for that of equally
     * stiff points, which have the least such self-stress; but a start that is an answer stands. */
    bool equally_stiff;
    bool driven; /* something moves the bodies with any force it takes, and so could jam them */
    /* If this is over 1, an island of over TP_PILE_VELOCITIES may miss its laws by so many tolerances of its own
     * fastest approach. The solver then moves each contact's q to where its normal row, and its sticking, are exact. */
    double give;
} tp_cone_problem;

typedef enum tp_cone_verdict {
    TP_CONE_SOLVED,
    TP_CONE_UNSOLVED,
    TP_CONE_NOT_FINITE,
    TP_CONE_CRUSHED,       /* proved: no motion keeps every gap open */
    TP_CONE_LOCKED,        /* proved: no state of the contacts is a solution */
    TP_CONE_FACETS_LOCKED, /* the same, for a polygon inside the exact cone and for one around it */
} tp_cone_verdict;

/* The stages to run. A caller that could ease its problem may want to do so before the costly ones. */
typedef enum tp_cone_effort { TP_CONE_USUAL = 1, TP_CONE_LAST_RESORT = 2, TP_CONE_EVERY_STAGE = 3 } tp_cone_effort;

/* What all of a solver's problems keep within. */
typedef struct tp_cone_limits {
    int blocks, bilateral, velocities;
    int nodes;                /* runs of up to three velocities of one body: one for each body, or two in space */
    const tp_facets *polygon; /* the friction directions of an LCP: two in a plane. It must outlive the solver */
    const tp_facets *facets;  /* those of the law: the same polygon in space, or a count of 0 for the exact cone */
} tp_cone_limits;

typedef struct tp_cone_solver tp_cone_solver;

tp_cone_solver *tp_cone_solver_create(const tp_cone_limits *limits, tp_isa isa, tp_arena *arena); /* or NULL */
void tp_cone_solver_destroy(tp_cone_solver *solver);
/* Whether an answer's last bits may follow the BLAS core. */
bool tp_cone_uses_blas(const tp_cone_limits *limits);

/* Sets p and `solved` in the blocks, and x for the velocities that they read. Islands that share no body are solved
 * apart, and the verdict is that of the first to fail. */
tp_cone_verdict tp_cone_solve(tp_cone_solver *solver, const tp_cone_problem *problem, tp_cone_effort effort, double *x);
/* The most by which the islands that it last solved miss a law [m/s]. */
double tp_cone_error(const tp_cone_solver *solver);

/* Stewart and Trinkle's LCP, in the order p_n, p_t, sliding speeds, with the bilateral rows eliminated. Its size is 0
 * if it is too large. It lasts until the next call. */
tp_lcp tp_cone_as_lcp(tp_cone_solver *solver, const tp_cone_problem *problem);
