/* Contact problems that come as sparse matrices, and their way to a tp_local_problem. */
#pragma once

#include "base/arena.h"
#include "solve/cone/local.h"

enum { TP_CONE_MAX_SIZE = 1 << 25 }; /* unknowns, and degrees of freedom */

typedef struct tp_entry {
    int row, column;
    double value;
} tp_entry;

/* Entries come in any order, and those in one place add up. */
typedef struct tp_entries {
    size_t count;
    tp_entry *at;
} tp_entries;

/* Local: u = W r + q. Global, where dof > 0: mass v = H r + f and u = H'v + q. */
typedef struct tp_sparse_cone {
    int dimension, contacts, dof;
    const double *mu, *q, *f;
    tp_entries w, mass, h;
    const double *mu_r; /* NULL, unless it has rolling friction. Its dimension is then 3 or 5: see rolling.h */
} tp_sparse_cone;

/* The arrays of `problem` are those of `given`, or lie in the arena. `*valid` is false, and there is no problem, if
 * the mass is not positive definite. */
tp_status tp_sparse_cone_assemble(const tp_sparse_cone *given, tp_arena *arena, tp_local_problem *problem, bool *valid,
                                  tp_error *err);

/* If only one triangle of a square matrix holds entries, fills in the other and sets `*mirrored`. */
tp_status tp_entries_mirror(tp_entries *matrix, tp_arena *arena, bool *mirrored, tp_error *err);

/* Sorts entries by row / `height`: those of band i are from (*starts)[i] to before (*starts)[i + 1]. Zeros are left
 * out. NULL if there is no memory. */
tp_entry *tp_entries_by_band(const tp_entries *entries, int bands, int height, tp_arena *arena, size_t **starts);

/* For a global problem: adds H' mass^-1 f to q, and lists W = H' mass^-1 H. The caller frees w->at. */
tp_status tp_sparse_cone_condense(const tp_sparse_cone *given, double *q, tp_entries *w, bool *valid, tp_error *err);
