/* Tables in expressions. A value is a polynomial whose coefficients are read by the index of a piece, so its
 * derivatives are exact, and an integrator that freezes the index has a smooth function. */
#pragma once

#include "base/arena.h"
#include "expr/graph.h"
#include "plan/lookup.h"

/* Completes a table that has its first four members, from a rising `x`. A cubic one is the spline with not-a-knot ends,
 * or the periodic one if it repeats and ends as it starts. False without memory. */
bool tp_fit_lookup(tp_lookup *table, const double *x, const double *y, tp_arena *kept, tp_arena *scratch);

/* The index of the piece that holds x, which is in the table's range. */
tp_expr tp_piece_of(const tp_lookup *table, tp_expr x);
static inline const tp_lookup *tp_table_of(tp_expr piece) { return tp_as_address(piece->arg[1]->value); }
tp_expr tp_part_of(const tp_lookup *table, tp_piece_part part, tp_expr piece);
/* The polynomial of a piece, at any x. */
tp_expr tp_value_in_piece(const tp_lookup *table, tp_expr piece, tp_expr x);
/* A line in x that goes from `piece` to `piece` + 1 across it. */
tp_expr tp_place_in_piece(const tp_lookup *table, tp_expr piece, tp_expr x);
