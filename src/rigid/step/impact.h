/* Keeps a step's impacts from adding energy. */
#pragma once

#include "base/arena.h"
#include "kernels/cone/contact.h"

typedef struct tp_impacts tp_impacts; /* one thread's */

tp_impacts *tp_impacts_create(int velocities, tp_arena *arena); /* NULL without memory */

/* Takes a lane that is solved under Newton's law. Each island that loses less energy than Carnot's theorem asks gets
 * Fremond's law in its place. Tells whether any did; the lane must then be solved again. */
bool tp_limit_rebounds(tp_impacts *impacts, const tp_step_problem *problem, tp_pack *frame, int lane);
