/* What the methods for one LCP share. Each method leaves its last point in z, and is true only if tp_lcp_check is. */
#pragma once

#include "base/arena.h"
#include "kernels/lcp/lcp.h"
#include "solve/lcp/lcp.h"

#define TP_LCP_SEARCH_SIZE 64   /* the most unknowns for which supports are searched */
#define TP_LCP_REFINED_SIZE 512 /* and for which z is refined. Both take up to two rows for each */

/* Vectors are padded with zeros, like columns. */
struct tp_lcp_solver {
    tp_arena arena;
    const tp_lcp_kernels *kernels;
    int capacity, n;
    double tolerance;

    tp_lcp_matrix matrix;
    double *q, *z, *w, *certificate;
    double residual;
    int iterations;
    bool warm, certified; /* a start was given; the certificate is set */
    bool nearly_solved;   /* some z met the tolerance in exact arithmetic, though its rounding hid that */
    tp_upcoming upcoming; /* the next problem of a batch */

    /* The scaled problem has the matrix row_i M_ij column_j and the vector row_i q_i / unit, both of size near 1.
     * Its unknowns are z_j / (column_j unit). */
    bool equilibrated;
    double *row, *column, unit;

    /* Scratch. Vectors and lists have room for twice the unknowns up to TP_LCP_REFINED_SIZE. */
    double *table, *second_table;
    double *work, *x, *spare[5];
    int *list, *rows, *basic, *nonbasic, *place;
    bool *active;
};

/* The two halves of tp_lcp_solver_run, so that a matrix can serve many q. */
void tp_lcp_solver_load(tp_lcp_solver *s, int n, const double *m);
tp_lcp_report tp_lcp_solver_solve(tp_lcp_solver *s, const double *q, const tp_lcp_options *options,
                                  const tp_lcp_vectors *vectors);

/* Raises z to 0 where it is below, sets w and the residual, and tells whether that is within the tolerance. */
bool tp_lcp_check(tp_lcp_solver *s);
/* The residual's two denominators: the largest |q_i|, and the largest over the root of M_ii. */
void tp_lcp_sizes(const tp_lcp_solver *s, double *size, double *weighted_size);
/* Sets row, column and unit. */
void tp_lcp_equilibrate(tp_lcp_solver *s);
/* A matrix in `table`, with its padding cleared. */
tp_columns tp_lcp_table(const tp_lcp_solver *s, int rows, int columns);

bool tp_lcp_block_pivot(tp_lcp_solver *s, int limit);
/* Block pivoting from z as it stands, which keeps the values of dependent unknowns. */
bool tp_lcp_block_pivot_from(tp_lcp_solver *s, int limit);
/* The same, with each unknown active whose scaled w is below `margin`. */
bool tp_lcp_block_pivot_on_face(tp_lcp_solver *s, double margin, int limit);
/* Checks z, and mends it if rounding alone is at fault. If that fails, z is as it was. */
bool tp_lcp_polish(tp_lcp_solver *s);
bool tp_lcp_lemke(tp_lcp_solver *s);
/* Lemke's method again, for a nearly singular M. */
bool tp_lcp_lemke_regularised(tp_lcp_solver *s);
/* Lowers the residual of a z whose size is at fault, by linear programs. */
bool tp_lcp_refine(tp_lcp_solver *s);
/* Both start from z as it stands. */
bool tp_lcp_newton(tp_lcp_solver *s);
bool tp_lcp_gauss_seidel(tp_lcp_solver *s);

/* True if z >= 0, w >= 0 is shown to be infeasible by more than `margin`, in the scaled problem. Sets certificate. */
bool tp_lcp_prove_infeasible(tp_lcp_solver *s, double margin);
/* Solved, no_solution, or unsolved if the search is cut short or cannot decide some support. */
tp_lcp_status tp_lcp_enumerate(tp_lcp_solver *s);
