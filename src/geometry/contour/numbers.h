/* The registers of a slot that holds a meeting of arcs. It has a plain slot's points, which are the arcs' origins, and
 * directions, which are their normals. A round arc is given from where it was listed. */
#pragma once

#include "geometry/contour/arc.h"
#include "geometry/feature_pair.h"

enum {
    TP_ARC_RADIUS,
    TP_ARC_BASE,
    TP_ARC_SENSE, /* 0 unless it is round */
    TP_ARC_WINDOW,
    TP_ARC_SCALE = TP_ARC_WINDOW + 2,
    TP_ARC_SEED, /* the rest is for a pair with a spline */
    TP_ARC_LIMIT,
    TP_ARC_AT_SEED, /* f and its first three derivatives; of a ball, the terms of its first step */
    TP_ARC_TERMS = TP_ARC_AT_SEED + 4,
    TP_ARC_SIZE = TP_ARC_TERMS + TP_SPLINE_TERMS
};
/* What Hertz's theory needs of a side: a corner's curvature; at each end its parameter, and the next jump; and the
 * radius of the ideal involute and its rate, which are NaN unless teeth mesh there. */
enum {
    TP_BEND_OF_CORNER,
    TP_BEND_ENDS,
    TP_BEND_JUMPS = 3,
    TP_BEND_DISTANCES = 5,
    TP_BEND_OF_FLANK = 7,
    TP_BEND_SIZE = 9
};
/* The first two are masks. */
enum {
    TP_END_ON_B,
    TP_END_IS_VALLEY,
    TP_END_SIGN,
    TP_END_AT,
    TP_END_VALLEY,
    TP_END_SLOPE,
    TP_END_RAMP,
    TP_END_OFFSET,
    TP_END_OPENING,
    TP_END_HOLLOW,
    TP_END_BRIM,
    TP_END_COVER,
    TP_END_FLOOR,
    TP_END_ROUNDNESS,
    TP_END_SIZE
};
enum {
    TP_TRACK_HAS_SPLINE = TP_SLOT_HAS_MORE_FENCES, /* a mask; TP_SLOT_IS_CURVED is that both are round */
    TP_TRACK_ARCS = TP_SLOT_FENCES,
    TP_RIGID_TRACK_SIZE = TP_TRACK_ARCS + 2 * TP_ARC_SIZE,
    TP_TRACK_LENGTH = TP_RIGID_TRACK_SIZE,
    TP_TRACK_FENCES_ADD, /* 1 or 0 */
    TP_TRACK_BENDS,
    TP_TRACK_FENCES = TP_TRACK_BENDS + 2 * TP_BEND_SIZE,
    TP_TRACK_SIZE = TP_TRACK_FENCES + TP_MOST_TRACK_FENCES * TP_END_SIZE,
    TP_LARGEST_SLOT = TP_TRACK_SIZE
};
_Static_assert(TP_LARGEST_SLOT >= TP_SLOT_FENCES + TP_MOST_FENCES * TP_FENCE_SIZE, "a slot of any kind fits");

/* These write TP_RIGID_TRACK_SIZE and TP_TRACK_SIZE numbers; or TP_TRACK_FENCES, for a pair that has no fences. */
void tp_write_track(const tp_track *track, double *numbers);
void tp_write_fenced_track(const tp_feature_pair *pair, double *numbers);
