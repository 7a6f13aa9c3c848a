/* What an engine holds, for its workers. */
#pragma once

#include "driver/driver.h"
#include "engine/engine.h"
#include "equilibrium/equilibrium.h"
#include "sampling/sampler.h"

struct tp_engine {
    tp_arena arena;
    tp_build build;
    tp_sampler *sampler;
    const tp_driver *driver;
    const tp_equilibrium *equilibrium; /* NULL unless rows start at rest */
    tp_compiled compiled;
    /* The set-up program turns the draws into the varying parameters, and the reason why a row is invalid or 0. */
    int draw_slot, parameter_slot, invalid_slot;
    int control_slot;
    /* This one turns what an analysis left into the outputs and margins, and the reason why they do not stand or 0. */
    tp_program *conclude;
    int output_slot, unusable_slot;
};

/* The parts of tp_worker_run, for stepping by hand. The feed's `refill` loads rows, and gives the `fresh` lanes. */
tp_feed *tp_worker_attach(tp_worker *worker, const tp_row_stream *stream);
void tp_worker_step(tp_worker *worker, tp_lane_set fresh);
void tp_worker_disturb(tp_worker *worker, int lane);
double tp_worker_deferred_signal(tp_worker *worker, int signal);
/* Finishes the rows that have ended. */
void tp_worker_hand_over(tp_worker *worker);
