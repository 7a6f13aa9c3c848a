/* How an output depends on the forces of a rigid impact. Those are an impulse over the step, and so grow without bound
 * as the step shrinks. */
#pragma once

#include "base/arena.h"
#include "plan/plan.h"

/* Whether an expression reads a force or an acceleration, which has no bound in an impact. */
bool tp_reads_impulsive(const tp_plan *plan, tp_expr value);
/* Whether a signal is a velocity, which jumps in an impact. */
bool tp_jumps_in_impact(const tp_signal *signal);

typedef enum tp_impact_effect {
    TP_IMPACT_HARMLESS, /* the output has a limit as the step shrinks, as the integral of a force has */
    TP_IMPACT_PEAK,     /* it may be an impact's force, or grow with it */
    TP_IMPACT_WORK      /* it integrates that force times a velocity, which has no one value in the impact */
} tp_impact_effect;

/* Whether an impact can spoil it: it is an output, or the watch of a state. */
static inline bool tp_needs_value(const tp_plan *plan, const tp_output *output) {
    return output < plan->outputs + plan->n_outputs || output->fails == TP_FAILS_IN_IMPACT;
}
/* Harmless but in `timestep` and `rigid`. The arena only tells of a failure. */
tp_impact_effect tp_impact_effect_on(const tp_plan *plan, const tp_output *output, tp_arena *arena);
/* Whether it is other than harmless for some output. */
bool tp_watches_impacts(const tp_plan *plan, tp_arena *arena);
