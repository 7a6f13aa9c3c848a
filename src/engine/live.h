/* One row, advanced a step at a time, whose prescribed motion and applied forces the caller can take over. Once it is
 * open nothing allocates. */
#pragma once

#include "engine/engine.h"

typedef struct tp_live tp_live;

/* What the caller may read. It stays in place, and changes with each step. */
typedef struct tp_live_state {
    double time;           /* [s] */
    const double *signals; /* all of the plan's; NaN once the row has failed, and where tp_live_signal is needed */
    bool ended;
    tp_outcome outcome;
    const char *reason;
} tp_live_state;

/* See tp_steer for `plan` and `period`. */
tp_status tp_live_open(const tp_plan *plan, tp_isa isa, int64_t row, double period, tp_live **live, tp_error *err);
void tp_live_close(tp_live *live);
const tp_live_state *tp_live_view(const tp_live *live);
/* Works out a signal that the step has left until it is read. */
double tp_live_signal(tp_live *live, int signal);
/* A coordinate reaches `value` at the end of the next step; a force has it throughout. Both then keep it. */
tp_status tp_live_set(tp_live *live, int signal, double value, tp_error *err);
tp_status tp_live_step(tp_live *live, tp_error *err);
