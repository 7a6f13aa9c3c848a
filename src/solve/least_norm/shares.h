/* Redundant contacts can share their load in many ways that give one motion. Equally stiff points store the least
 * energy: the least sum of p_n^2, and of |p_t|^2 where they stick. This finds those shares. */
#pragma once

#include "solve/cone/cone.h"

typedef struct tp_sharing tp_sharing;

typedef enum tp_share_verdict {
    TP_SHARED,
    TP_NOT_SHARED /* no shares were found that give the motion to within the tolerance */
} tp_share_verdict;

tp_sharing *tp_sharing_create(const tp_cone_limits *limits, tp_arena *arena); /* NULL without memory */

/* Takes a solved problem and its x, and changes the p of its contacts and joints. The motion stays, so contacts that
 * open carry nothing, sliding ones keep the direction of their friction, and sticking ones stay within their cones, all
 * to the tolerance. On a failure p is still a solution. */
tp_share_verdict tp_share_loads(tp_sharing *sharing, const tp_cone_problem *problem, const double *x);
