/* Splits a problem into islands, which share no body, and orders each one's matrix. */
#pragma once

#include "solve/cone/island.h"

typedef struct tp_splitter tp_splitter;

tp_splitter *tp_splitter_create(const tp_cone_limits *limits, tp_isa isa, tp_arena *arena); /* NULL without memory */
/* Starts on the islands that have a block which is not solved; with `whole`, all blocks are one. */
void tp_split(tp_splitter *splitter, const tp_cone_problem *problem, bool whole);
/* The next island, which replaces the last. NULL if none is left. */
const tp_island *tp_next_island(tp_splitter *splitter);
/* The same in two parts. An island has rates after the first, and can be factored after the second. */
const tp_island *tp_take_next_island(tp_splitter *splitter);
void tp_plan_island(tp_splitter *splitter);
