/* Solves a step's contact problem for one row at a time: the rows of large scenes, and those that the lanes left. */
#pragma once

#include "rigid/stepper.h"
#include "solve/lcp/lcp.h"

typedef struct tp_fallback tp_fallback;

tp_fallback *tp_fallback_create(const tp_stepper *stepper, tp_arena *arena); /* NULL without memory */
void tp_fallback_destroy(tp_fallback *fallback);
bool tp_fallback_uses_blas(const tp_stepper *stepper);

/* Takes a block's correction out of its rows, for the projection to make. False if it asked for none. */
bool tp_put_off_correction(tp_row_block block);

/* Gives 0 and sets the impulses, or gives the reason why it cannot. The lane joins *wedged if corrections were left to
 * the projection. It needs the scale that the lanes' solver leaves; but in a crowded scene, it does all that that
 * would. */
int tp_fallback_solve(tp_fallback *fallback, const tp_step_problem *problem, tp_pack *frame, int lane,
                      tp_lane_set *wedged);
/* Gives a solved lane's redundant contacts the shares of equally stiff points. Gives 0, or the reason why not. */
int tp_fallback_share(tp_fallback *fallback, const tp_step_problem *problem, tp_pack *frame, int lane);
/* The LCP of the contacts within reach, which lasts until the next call. */
tp_lcp tp_fallback_problem(tp_fallback *fallback, const tp_step_problem *problem, tp_pack *frame, int lane);
