/* The arithmetic of the LCP solvers. Vectors run down columns, or across problems, and never along a sum, so every
 * instruction set adds in the same order. */
#pragma once

#include "base/isa.h"

#define TP_LCP_PAD 8            /* a column's length in memory is a multiple of this, and it starts on 64 bytes */
#define TP_LCP_LANE_SIZE 16     /* the most unknowns of a problem that rides in a lane */
#define TP_LCP_GROUP 32         /* the most problems in one call of `solve_lanes` */
#define TP_LCP_DEPENDENT 1e-12  /* a pivot below this share of its first size marks a dependent column */
#define TP_LCP_ASYMMETRY 1e-11  /* what rounding may leave between M_ij and M_ji, as a share of the column's size */
#define TP_LCP_SLACK 1e-12      /* a w_i no further below 0, as the residual scales it, is no reason to pivot */
#define TP_LCP_BLOCK_PATIENCE 3 /* block pivots without progress, before single pivots take over */

static inline int tp_lcp_padded(int n) { return (n + TP_LCP_PAD - 1) & -TP_LCP_PAD; }
/* An odd number of cache lines, so that a row does not fall into a few cache sets. */
static inline int tp_lcp_stride(int n) { return tp_lcp_padded(n) | TP_LCP_PAD; }

/* A matrix stored by columns. Rows from `rows` up to the next multiple of TP_LCP_PAD hold zeros. */
typedef struct tp_columns {
    int rows, columns, stride;
    double *at;
} tp_columns;

static inline double *tp_column(const tp_columns *a, int j) { return a->at + (size_t)j * (size_t)a->stride; }

/* M, with what the residual needs of it. Vectors are padded like columns. */
typedef struct tp_lcp_matrix {
    tp_columns a;
    double *largest; /* c_j = max_i |M_ij|, or 1 */
    double *weight;  /* 1 / sqrt(M_ii), or 0 where M_ii <= 0 */
    bool finite, symmetric;
} tp_lcp_matrix;

/* Memory that will be needed next. The methods ask for it a few lines at a time, so that it arrives while they work. */
typedef struct tp_upcoming {
    const char *at, *end;
} tp_upcoming;

static inline void tp_fetch_lines(tp_upcoming *upcoming, int lines) {
    if (upcoming->at >= upcoming->end) return;
    for (int i = 0; i < lines; i++) __builtin_prefetch(upcoming->at + 64 * i);
    upcoming->at += 64 * lines;
}

/* Up to TP_LCP_GROUP problems of one size, in the caller's memory. */
typedef struct tp_lcp_group {
    int n, count;
    const double *m, *q;
    size_t m_step, q_step; /* from one problem to the next; 0 if shared */
    double tolerance;
    double *z, *w; /* count x n; w may be NULL. What an unsolved problem leaves here means nothing. */
} tp_lcp_group;

typedef struct tp_lcp_group_report {
    double residual[TP_LCP_GROUP], iterations[TP_LCP_GROUP];
    uint32_t solved, by_lemke; /* a bit for each problem; those past the count mean nothing */
} tp_lcp_group_report;

typedef struct tp_lcp_kernels {
    /* Fills `matrix`, whose sizes are set, from M row by row. */
    void (*load)(tp_lcp_matrix *matrix, const double *m);
    /* w = q + the sum of z_j a_j over the `count` columns in `list`. */
    void (*multiply)(const tp_columns *a, const int *list, int count, const double *z, const double *q, double *w);
    /* The residual of z >= 0, whose support is `list`; not finite if anything else is not. Sets w. */
    double (*residual)(const tp_lcp_matrix *matrix, const int *list, int count, const double *z, const double *q,
                       double *w);
    /* One sweep of projected Gauss-Seidel, z_j <- max(0, z_j - step_j w_j), which keeps w = M z + q. */
    void (*sweep)(const tp_columns *a, const double *step, double *z, double *w, tp_upcoming *upcoming);
    /* Powers of two that bring the largest entry of each row and column near 1. */
    void (*equilibrate)(const tp_lcp_matrix *matrix, double *row, double *column);
    /* to_ij = row_i a_ij column_j */
    void (*scale)(const tp_columns *a, const double *row, const double *column, const tp_columns *to);

    /* L D L' of the lower triangle of the first `columns` rows of `a`; further rows ride along. Leaves L D in `a` and
     * L in `l`. A pivot no greater than its `floor` gives a column of zeros in L. Returns how many did. */
    int (*factor)(const tp_columns *a, double *l, const double *floor);
    /* x with t (x, 1) = 0, by Gaussian elimination; a dependent column gets 0. Destroys t. `work`: two columns. */
    void (*eliminate)(const tp_columns *t, double *x, double *work, int *pivot_rows);

    /* A tableau reads basic = t (nonbasic, 1). Lists the rows that stop column c first, to within `tie`. */
    int (*blocking_rows)(const tp_columns *t, int c, double least_pivot, double tie, int *rows);
    /* Exchanges basic r with nonbasic c. `work`: one column. */
    void (*pivot)(const tp_columns *t, int r, int c, double *work);
    /* The same in twice the precision, with each entry's low part in a table laid out like t. `work`: two columns. */
    void (*pivot_extended)(const tp_columns *t, double *low_parts, int r, int c, double *work);

    /* A problem a lane. */
    void (*solve_lanes)(const tp_lcp_group *group, tp_lcp_group_report *report);

    /* As in solve/lcp/normal.h. */
    bool (*factor_mass)(int dof, double *mass);
    void (*divide_mass)(int n, int dof, const double *factor, double *j);
    void (*normal_matrix)(int n, int dof, const double *g, double *m);
} tp_lcp_kernels;

TP_DECLARE_KERNELS(tp_lcp_kernels, tp_lcp_kernel_table);
