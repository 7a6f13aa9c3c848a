/* Of an island's solutions, which differ in their self-stress and so in their friction, that of equally stiff points.
 */
#pragma once

#include "solve/cone/stages.h"

typedef struct tp_relief tp_relief;

tp_relief *tp_relief_create(const tp_island_sizes *sizes, tp_arena *arena); /* NULL without memory */

/* Runs the stages, and relieves their answer of as much self-stress as the problem asks. */
tp_cone_verdict tp_solve_relieved(tp_relief *relief, tp_methods *methods, const tp_island *island,
                                  tp_self_stress stress, tp_cone_effort effort);
