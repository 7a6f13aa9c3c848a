/* An island with its bilateral rows eliminated: its contacts, over the motions that joints and springs leave. The
 * joints may be redundant. */
#pragma once

#include "solve/cone/island.h"

enum { TP_MOST_REDUCED_ROWS = 2048 }; /* W is dense, so the time grows as the cube of this */

/* u = W p + q, with `rows` for each contact in turn. */
typedef struct tp_delassus {
    int contacts, rows;
    double *w, *q;
} tp_delassus;

typedef struct tp_reduction tp_reduction;

tp_reduction *tp_reduction_create(const tp_cone_limits *limits, tp_isa isa, tp_arena *arena); /* NULL without memory */

/* The normal rows, or with `friction` all; NULL if they are too many. They last until the next call. */
const tp_delassus *tp_reduce(tp_reduction *reduction, const tp_island *island, bool friction);

/* Gives the island that was reduced last the least bilateral impulses that go with its contacts'. */
void tp_restore_bilateral(tp_reduction *reduction, const tp_island *island);
