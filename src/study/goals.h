/* The keys of `sampling` that say where a run ends: `until`, and the `event` and `precision` of `rare`. */
#pragma once

#include "study/document.h"

/* The samples of a study that has goals and gives none; 0 if it has no goals. */
int64_t tp_default_cap(tp_reader *r, tp_yaml sampling, int n_random);
/* After the outputs. */
void tp_read_goals(tp_reader *r, tp_yaml root);

/* margins.c. Works out the plan's margins from the event, as it was parsed. `at` is where the study names it. */
void tp_find_margins(tp_reader *r, tp_expr event, const char *name, tp_origin at);
