/* A compact tableau, basic = t (nonbasic, 1), for slack = A x + b + d x0. Variables are numbered slacks first, one for
 * each row, then x, then the artificial x0. */
#pragma once

#include "solve/lcp/solver.h"

/* What rounding may make of a 0 in a scaled tableau: in doubles, and in double-double arithmetic. */
#define TP_TABLEAU_ZERO 1e-14
#define TP_EXTENDED_ZERO 1e-22

typedef struct tp_tableau {
    tp_lcp_solver *solver;
    tp_columns t;
    double *values; /* t's last column */
    double *low;    /* NULL, or the low parts of t in double-double arithmetic */
    int artificial; /* the number of x0 */
    int *basic, *nonbasic;
    int *place; /* a basic variable's row, or -1 - a nonbasic variable's column */
    double least_pivot, tie;
} tp_tableau;

/* All slacks are basic. The caller fills `unknowns` columns of A, then d, then b. */
tp_tableau tp_tableau_open(tp_lcp_solver *s, int rows, int unknowns, double least_pivot, double tie);
/* The first turns to double-double arithmetic. The second may then add to each entry once, exactly. */
void tp_tableau_extend(tp_tableau *tableau);
void tp_tableau_add(const tp_tableau *tableau, double *entry, double term);
/* Brings x0 in, just large enough that no slack is negative. Returns the slack that left, or -1 if none is negative. */
int tp_tableau_start(tp_tableau *tableau);
/* Raises a nonbasic variable until a basic one reaches 0, and exchanges them. Returns that one, or -1 on a ray. */
int tp_tableau_enter(tp_tableau *tableau, int variable);
/* The simplex method: starts, and lowers x0 along slopes that are steeper than `flat`. Returns it. */
double tp_tableau_minimise(tp_tableau *tableau, double flat);

static inline double tp_tableau_value(const tp_tableau *tableau, int variable) {
    return tableau->place[variable] < 0 ? 0 : tableau->values[tableau->place[variable]];
}
