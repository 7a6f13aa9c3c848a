/* Sparse symmetric systems, positive definite or semidefinite, solved by L D L' written out as expressions. */
#pragma once

#include "base/arena.h"
#include "expr/graph.h"

typedef struct tp_sparse tp_sparse;

/* An n by n matrix of zeros. NULL without memory. */
tp_sparse *tp_sparse_create(tp_arena *arena, tp_graph *graph, int n);
/* The same, but symmetric in its pattern alone. It is factored as L D U, still without pivoting. */
tp_sparse *tp_sparse_create_unsymmetric(tp_arena *arena, tp_graph *graph, int n);
/* Entries (i, j) and (j, i) are otherwise one. The pattern is that of all which are set, constant zeros included. */
tp_expr tp_sparse_get(const tp_sparse *matrix, int i, int j);
void tp_sparse_set(tp_sparse *matrix, int i, int j, tp_expr value);

/* The mask under which `row` is left out, its unknown being 0. The rounding error of its pivot is about `noise` times
 * that of the number 1. */
typedef tp_expr (*tp_pivot_test)(void *context, int row, tp_expr pivot, tp_expr noise);
/* Factors in place, in the order of least degree, which gives chains and trees no fill and depends on the pattern
 * alone. `test` may be NULL. False without memory. */
bool tp_sparse_factor(tp_sparse *matrix, tp_pivot_test test, void *context);

/* The multiplications that eliminating `row` took. */
int tp_sparse_updates(const tp_sparse *matrix, int row);

/* Replaces b by L^-1 b. In a row that is left out, this is by how much b contradicts the rows before it. */
void tp_sparse_forward(const tp_sparse *matrix, tp_expr *b);
/* Replaces b by the solution. */
void tp_sparse_solve(const tp_sparse *matrix, tp_expr *b);
