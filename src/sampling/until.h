/* Whether the means that a study's `until` names are precise enough, and if not, how many more samples to run. */
#pragma once

#include "base/arena.h"
#include "plan/plan.h"

typedef struct tp_until tp_until;

/* NULL without memory. */
tp_until *tp_until_create(const tp_plan *plan, tp_arena *arena);
/* Each point's rows must come in order. */
void tp_until_take(tp_until *until, const tp_row *row);
/* The replicates to add to those that each point has; 0 if every goal is met. */
int64_t tp_until_more(const tp_until *until, int64_t replicates);
/* At how many points a goal is not met. */
int64_t tp_until_unmet(const tp_until *until, int goal);
