/* An island as a dense LCP, with a polygon for each friction disc. Only this can prove that there is no solution. */
#pragma once

#include "solve/cone/reduction.h"

typedef struct tp_pivoting tp_pivoting;

/* NULL without memory. */
tp_pivoting *tp_pivoting_create(const tp_cone_limits *limits, tp_isa isa, tp_arena *arena);
void tp_pivoting_destroy(tp_pivoting *pivoting);

/* Whether no velocities at all keep the island's gaps, by more than its tolerance. */
bool tp_pivoting_is_crushed(tp_pivoting *pivoting, const tp_island *island);
/* TP_CONE_SOLVED means that the island has the LCP's impulses, which on the exact cone are only near its own. */
tp_cone_verdict tp_pivoting_solve(tp_pivoting *pivoting, const tp_island *island);
/* Tries to prove that there is no solution with a trifle more friction. The exact cone has no finite set of states to
 * search, so there the proof is for the polygon drawn inside the cone, and for it drawn around. */
tp_cone_verdict tp_pivoting_prove_lock(tp_pivoting *pivoting, const tp_island *island);

/* As tp_cone_as_lcp. */
tp_lcp tp_pivoting_problem(tp_pivoting *pivoting, const tp_island *island);
