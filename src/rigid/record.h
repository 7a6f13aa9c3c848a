/* Outputs and series of an analysis that knows its state at the ends of its steps alone. */
#pragma once

#include "driver/driver.h"
#include "rigid/own_states.h"

typedef struct tp_recorder {
    const tp_plan *plan;
    int time, previous_time;     /* slots: of the latest observation, and of the one before */
    int series, previous_series; /* likewise, the first of plan->n_series */
    int step;
} tp_recorder;

/* Adds to `observe` the assignments that take in the present state, and fills `reduced`. `observer` maps the plan's
 * signals. Observing one instant twice changes no output, so lanes that have not moved may go through it. */
tp_recorder tp_write_recorder(tp_build *build, tp_program *observe, tp_map *observer, const tp_own_states *states,
                              tp_expr step, tp_expr *reduced);

/* Makes each of `reduced` NaN where it rests on the force of an impact. The mask `struck` says that the present forces
 * may be such. */
void tp_withhold_impacts(tp_build *build, tp_program *observe, tp_map *observer, const tp_recorder *recorder,
                         tp_expr step, tp_expr struck, tp_expr *reduced);

/* Likewise where one rests on chatter, and so for the series. Gives 0, or the reason why the row cannot go on. */
tp_expr tp_withhold_chatter(tp_scene *scene, tp_program *observe, tp_map *observer, const tp_recorder *recorder,
                            tp_expr step, tp_expr *reduced);

/* Fills in a row's series up to the latest observation. *next is the first time not yet filled. */
void tp_record_series(const tp_recorder *recorder, const tp_pack *frame, int lane, tp_row *row, int64_t *next);
