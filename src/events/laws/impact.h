/* Impacts with friction and Stronge's energetic restitution. The pose does not change while one lasts. */
#pragma once

#include "events/laws/problems.h"

/* The memory for following several points through an impact. */
typedef struct tp_chain tp_chain;
tp_chain *tp_chain_create(int columns, int points, tp_arena *arena); /* NULL without memory */

/* These set each point's impulse, and the cluster's x. `allowed` is the error of a speed [m/s]. */

/* After it, no point approaches faster than its `slow`. */
tp_cone_verdict tp_strike(tp_problems *problems, tp_chain *chain, tp_cluster *c, double allowed);

/* Painleve's impact without a collision, among points that have no forces. `step` is a short time [s]. The impulses are
 * 0 if no such impact is due. */
tp_cone_verdict tp_jolt(tp_problems *problems, tp_cluster *c, double step, double scale);

typedef enum tp_chain_end { TP_CHAIN_PARTED, TP_CHAIN_WEDGED, TP_CHAIN_ENDLESS } tp_chain_end;

/* The general case of tp_strike. */
tp_chain_end tp_follow_chain(tp_problems *problems, tp_chain *chain, tp_cluster *c, double allowed);
