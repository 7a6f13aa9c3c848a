/* What an engine holds, for its workers. */
#pragma once

#include "engine/engine.h"
#include "mechanics/driver.h"
#include "sampling/sampler.h"

struct tp_engine {
    tp_arena arena;
    tp_build build;
    tp_sampler *sampler;
    const tp_driver *driver;
    tp_compiled compiled;
    /* The set-up program turns the draws into the varying parameters, and the reason why a row is invalid or 0. */
    int draw_slot, parameter_slot, invalid_slot;
    /* This one turns what an analysis left into the outputs, and the reason why they do not stand or 0. */
    tp_program *conclude;
    int output_slot, unusable_slot;
};
