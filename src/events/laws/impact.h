/* Impacts with friction and Stronge's energetic restitution. The pose does not change while one lasts. */
#pragma once

#include "events/laws/problems.h"

/* The memory for following several points through an impact. */
typedef struct tp_chain tp_chain;
tp_chain *tp_chain_create(int columns, int points, tp_arena *arena); /* NULL without memory */

typedef struct tp_impact_errors {
    double allowed; /* in a speed [m/s] */
    double speed;   /* that this is relative to */
    double faint;   /* a rattle that lasts is not followed below this speed, whose energy is within the tolerance */
} tp_impact_errors;

/* These set each point's impulse, and the cluster's x. */

/* After it, no point approaches faster than its `slow`. */
tp_cone_verdict tp_strike(tp_problems *problems, tp_chain *chain, tp_cluster *c, tp_impact_errors errors);

/* Painleve's impact without a collision, among points that have no forces. `step` is a short time [s]. The impulses are
 * 0 if no such impact is due. */
tp_cone_verdict tp_jolt(tp_problems *problems, tp_cluster *c, double step, double scale);

/* Whether the cluster's x is far more than accelerations of this scale give in a step. */
bool tp_is_jolt(const tp_cluster *c, double step, double scale);

/* Points rattle without end if they have no room to part, or if friction feeds them. */
typedef enum tp_chain_end { TP_CHAIN_PARTED, TP_CHAIN_RATTLES, TP_CHAIN_ENDLESS } tp_chain_end;

/* The general case of tp_strike. */
tp_chain_end tp_follow_chain(tp_problems *problems, tp_chain *chain, tp_cluster *c, tp_impact_errors errors);
