/* Fills the slots from which a crowded scene's signals are made. */
#pragma once

#include "rigid/near.h"

typedef struct tp_tally tp_tally; /* one thread's */

/* `watcher` is the program that reads signals after every step. NULL without memory. */
tp_tally *tp_tally_create(const tp_stepper *stepper, const tp_program *watcher, tp_arena *arena);
/* The first fills what the watcher reads, and the second all the rest, which only a row's end needs. */
void tp_tally_step(tp_tally *tally, const tp_near *near, tp_pack *frame, tp_lane_set lanes);
void tp_tally_end(tp_tally *tally, const tp_near *near, tp_pack *frame, tp_lane_set lanes);
/* Fills again the forces that the watcher reads. */
void tp_tally_forces(tp_tally *tally, const tp_near *near, tp_pack *frame, int lane);
