/* What the soft problem of each row's last step found. Its states differ from those of the answer, and the next soft
 * problem is far easier from them. */
#pragma once

#include "solve/cone/cone.h"

typedef struct tp_soft_starts tp_soft_starts;

tp_soft_starts *tp_soft_starts_create(int blocks, tp_arena *arena); /* NULL without memory */
void tp_forget_soft_starts(tp_soft_starts *starts, tp_lane_set lanes);
/* The first takes a solved problem. The second sets `soft` in the blocks that still have the impulse it left. */
void tp_keep_soft_starts(tp_soft_starts *starts, int lane, const tp_cone_problem *problem);
void tp_recall_soft_starts(const tp_soft_starts *starts, int lane, tp_cone_problem *problem);
