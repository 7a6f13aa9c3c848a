/* A meeting of two arcs as a point of contact. It keeps its slot as it passes from arc to arc: the slot holds one arc
 * of each side, and is written again when the meeting leaves its window on either. Where it cannot pass on, as at a
 * corner or a seam, it has a fence, like any pair of features. */
#pragma once

#include "geometry/contour/xy.h"

#include <stdbool.h>

typedef struct tp_track {
    const struct tp_arc *arc[2];
    double at[2];    /* when it was last listed */
    tp_xy normal[2]; /* each side's own there, in its frame */
    double window[2][2], scale[2];
    double radius; /* of side 0's ball, else 0 */
} tp_track;

/* With the other side's speed s and turn k, it is inside by
 *   (sign (at - w) convexity + valley s) / max(|k|, s / length) + offset   [m]
 * which the arcs on both sides of a seam agree on. `slope` and `ramp` are as in a tp_fence. */
typedef struct tp_track_fence {
    int side;
    double sign, at, valley, offset, slope, ramp;
} tp_track_fence;

enum { TP_MOST_TRACK_FENCES = 2 };

typedef struct tp_fenced_track {
    tp_track track;
    double length;
    bool leans[2][2]; /* past this end of this side */
    tp_track_fence fences[TP_MOST_TRACK_FENCES];
} tp_fenced_track;

/* An open pair may be beyond its window by this share of its gap. */
#define TP_OPEN_SLACK 0.25
