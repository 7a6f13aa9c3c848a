/* Large islands in which the points may give a little, as tp_cone_problem's `give` says. */
#pragma once

#include "solve/cone/stages.h"

/* The island's impulses must just have been measured. If it finds an answer, it adds what each point gives to its
 * block's q. */
bool tp_solve_pile(tp_methods *methods, const tp_island *island, double give);
