/* The proximal point method for an island: it solves a series of softened problems, each by Newton's method on the
 * velocities with a line search. Redundant contacts do not trouble it. It proves nothing when it fails. */
#pragma once

#include "rigid/system.h"

typedef struct tp_proximal tp_proximal;

/* It borrows `system`. NULL without memory. */
tp_proximal *tp_proximal_create(int items, int velocities, tp_system *system, tp_isa isa, tp_arena *arena);

/* Starts from the items' impulses, and leaves the best that it found. True if those are within the tolerance.
 * `stiffness` is that of the first softened problem, and `budget` a count of Newton steps. */
bool tp_proximal_solve(tp_proximal *solver, const tp_island *island, double stiffness, int budget);
