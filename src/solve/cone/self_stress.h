/* Of an island's solutions, which differ in their self-stress and so in their friction, that of equally stiff points.
 */
#pragma once

#include "solve/cone/stages.h"

/* Runs the stages, on the soft problem first. */
tp_cone_verdict tp_solve_relieved(tp_methods *methods, const tp_island *island, tp_cone_effort effort);
