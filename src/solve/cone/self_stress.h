/* Of an island's solutions, which differ in their self-stress and so in their friction, that of equally stiff points.
 */
#pragma once

#include "solve/cone/stages.h"

/* Whether the impulses of an earlier problem are an answer still. The island's matrix need not be planned. */
bool tp_answer_stands(tp_newton *s, const tp_island *island);

/* The island's soft problem. They share their impulses. */
tp_island tp_soften(tp_methods *methods, const tp_island *island);

/* Solves the soft problem, and then the island's from there. Where many gaps contradict each other, no answer is near.
 */
bool tp_solve_through_soft(tp_methods *methods, const tp_island *island);
