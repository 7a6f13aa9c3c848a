/* A probe takes one score into one of its tails, or two at once, and goes along a direction of the other scores to the
 * distance `reach` from the origin. A hit there shows a region with at least the probability of all that lies beyond
 * the point, so few probes find any region that a jump hides, unless it is too unlikely to matter. */
#pragma once

#include "base/pack.h"

typedef struct tp_probe_density {
    int d, jumps; /* the scores that go into a tail: 1 or 2 */
    double reach;
    const double *direction; /* a unit vector, or 0 */
} tp_probe_density;

/* The tails, or pairs of them. */
static inline double tp_probed_tails(int d, int jumps) { return jumps == 1 ? 2.0 * d : 2.0 * d * (d - 1); }

/* Moves a lane of plain scores, packs[which[j]]. `choice` is uniform from 0 to 1. */
void tp_move_probe(const tp_probe_density *probe, double choice, const int *which, tp_pack *packs, int lane);
/* Its density over phi. */
tp_pack tp_probe_ratio(const tp_probe_density *probe, const tp_pack *x);
