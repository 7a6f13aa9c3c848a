/* An interior point method for an island on the exact cone. It starts afresh and has no active set, so it gets past
 * the degenerate states in which Newton's method cycles. Its answer is near enough for that method to finish. */
#pragma once

#include "rigid/system.h"

typedef struct tp_interior tp_interior;

/* It borrows `system`. NULL without memory. */
tp_interior *tp_interior_create(int items, int velocities, tp_system *system, tp_arena *arena);

/* Sets the items' impulses, starting from ones that would change each contact's rate by `push`, until the
 * rates are right to about `accuracy`. Both are relative to the island's scale. */
void tp_interior_solve(tp_interior *solver, const tp_island *island, double push, double accuracy);
