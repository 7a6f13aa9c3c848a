/* Two ridges that meet in an inside corner, under a ball or a rounded corner in `penalty`. Their dents merge there: the
 * shallower gives up the energy that the mate has at the vertex.
 *
 * A notch's fence stands between the two. A `ramp` of 0 tells it from other fences; its `key` is the ridge's `end`, and
 * its `slope` how far that is from the first. */
#pragma once

#include "geometry/feature_pair.h"

static inline bool tp_is_notch(const tp_fence *fence) { return fence->ramp == 0; }
/* Under a round mate, a ridge that goes on into the solid would only count the dent of what covers it again. A
 * half-space's dent merges with it, and is in no list to take over from. */
static inline tp_turn tp_turn_at_end(const tp_ridge *ridge, int end, bool is_rigid) {
    return !is_rigid && ridge->turn[end] == TP_CONCAVE && ridge->chord[end] < INFINITY ? TP_FLAT : ridge->turn[end];
}
bool tp_has_notches(const tp_solid *solid);
/* Of a `point` of the side `point_side`. */
tp_fence tp_fence_notch(const tp_ridge *ridge, int end, int point_side, tp_triple point);
/* How far that point is from the end, along the ridge [m]. */
double tp_way_to_notch(const tp_fence *fence, const tp_motion *a_to_b);
double tp_share_at_notch(double way, double inside, double depth, double radius);
