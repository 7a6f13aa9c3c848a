/* A trace has every signal, so it needs the shares of redundant contacts in every step. They must change none of the
 * row's bits, and a session pays for them only where it reads them. So a step leaves a copy of its problem, from which
 * they are found afterwards. A traced row is alone in its frame. */
#pragma once

#include "rigid/step/step.h"

typedef struct tp_tracing tp_tracing;

tp_tracing *tp_tracing_create(const tp_stepper *stepper, tp_arena *arena); /* NULL without memory */

/* Copies the problem that has just been solved in `lanes`. */
void tp_copy_problem(tp_step_work *work, tp_lane_set lanes, bool is_preview);
/* Tells whether the forces that the step has left are those of its preview. */
void tp_trace_preview(const tp_step_work *work, bool is_preview);

/* Gives the row's last step the forces of equally stiff points, until the second call. False if none were found, and
 * then there is nothing to undo. */
bool tp_show_shares(tp_step_work *work);
void tp_hide_shares(tp_step_work *work);
