/* What follows from a row's draws outside the programs. */
#pragma once

#include "base/arena.h"
#include "base/pack.h"
#include "plan/plan.h"

/* Works out per-row nodes of a plan, whose arguments come before them, into `values` by their ids. */
void tp_evaluate_in_row(const tp_expr *nodes, int count, const tp_pack *draws, int lane, double *values);

typedef struct tp_deriver tp_deriver; /* one thread's */

tp_deriver *tp_deriver_create(const tp_plan *plan, tp_arena *arena); /* NULL without memory */
/* Fills in the packs that follow the sampler's draws, for the first `count` lanes. */
void tp_derive(const tp_deriver *deriver, tp_pack *draws, int count);
