/* Takes one time step in the lanes of a frame. Nothing here allocates once the workspace is made. */
#pragma once

#include "rigid/near.h"

typedef struct tp_step_work tp_step_work; /* one thread's */

typedef struct tp_step_outcome {
    tp_lane_set stalled;  /* jammed under `on_jam: stop`; they are as they were before the step */
    tp_lane_set failed;   /* their state means nothing */
    int reason[TP_LANES]; /* of each that failed */
} tp_step_outcome;

/* Gets each lane's LCP, with M by rows. */
typedef struct tp_problem_sink {
    void (*take)(void *context, int lane, int64_t step, int n, const double *m, const double *q);
    void *context;
} tp_problem_sink;

tp_step_work *tp_step_work_create(const tp_stepper *stepper, tp_arena *arena); /* NULL without memory */
void tp_step_work_destroy(tp_step_work *work);
bool tp_step_uses_blas(const tp_stepper *stepper);

/* The points of a crowded scene, else NULL. */
tp_near *tp_step_near(tp_step_work *work);
/* What fills the slots of a scene that has them, else NULL. */
const tp_slotter *tp_step_slotter(const tp_step_work *work);

/* Readies lanes that hold a new row, and leaves the others alone. It undoes any overlap, and gives them the forces of
 * their first step. An outcome lasts until the next call. */
const tp_step_outcome *tp_step_start(tp_step_work *work, tp_pack *frame, tp_lane_set lanes);

/* Advances each of `lanes` by a step of its own length. The other lanes' state is lost. `sink` may be NULL. */
const tp_step_outcome *tp_step(tp_step_work *work, tp_pack *frame, tp_lane_set lanes, const tp_problem_sink *sink);
