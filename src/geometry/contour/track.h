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
    bool is_of_ball;
} tp_track;

/* With the other side's speed s and turn k, it is inside by
 *   (sign (at - w) convexity + valley s) / max(|k|, s / length) + offset   [m]
 * which the arcs on both sides of a seam agree on. `slope` and `ramp` are as in a tp_fence. One at a valley has an
 * `opening`, and stands `cover` beyond it: docs/outlines.md has the share that it leaves. */
typedef struct tp_track_fence {
    int side;
    bool is_tight; /* no law holds beyond it, so no pair crosses it under load */
    double sign, at, valley, offset, slope, ramp;
    double opening, hollow; /* half of the valley's angle, or the tangent of that; and its radius [m] */
    double brim;            /* the other side's parameter at which that curves away, short of the valley or beyond */
    double cover, floor;    /* the second is the share that a sharp mate keeps under its rival */
    double roundness;       /* the curvature of a disc that is as wide as the other side [1/m] */
    double exponent;        /* of the force */
} tp_track_fence;

enum { TP_MOST_TRACK_FENCES = 2 };

typedef struct tp_fenced_track {
    tp_track track;
    double length;
    double gap;       /* when it was last listed [m] */
    bool leans[2][2]; /* past this end of this side */
    tp_track_fence fences[TP_MOST_TRACK_FENCES];
} tp_fenced_track;

/* A mate counts as sharp in a valley as its depth, times the excess of its curvature over the fence's `roundness`,
 * passes this, give or take the second. So a fillet that may sink by more than its radius does, and a disc does not. */
#define TP_SHARP_DEPTH 0.2
#define TP_SHARP_RAMP 0.1
/* An open pair may be beyond its window by this share of its gap. */
#define TP_OPEN_SLACK 0.25
