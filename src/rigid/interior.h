/* An interior point method for an island on the exact cone. It starts afresh and has no active set, so it gets past
 * the degenerate states in which Newton's method cycles. Its answer is near enough for that method to finish. */
#pragma once

#include "rigid/system.h"

typedef struct tp_interior tp_interior;

/* It borrows `system`. NULL without memory. */
tp_interior *tp_interior_create(int items, int velocities, tp_system *system, tp_arena *arena);

typedef struct tp_interior_options {
    /* It starts from impulses that would change each contact's rate by `push`, and ends when the rates are right to
     * about `accuracy`. Both are relative to the island's scale. */
    double push, accuracy;
    /* Friction can fold the path back on itself. So many steps of a convex model, which gain slowly, then go past. */
    int convex_steps;
} tp_interior_options;

/* Sets the items' impulses. */
void tp_interior_solve(tp_interior *solver, const tp_island *island, const tp_interior_options *options);
