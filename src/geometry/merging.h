/* A dent that merges with one on a neighbouring sphere or plane of the same body. With d and e their depths, and r that
 * of the ridge between them, they hold U(d) + U(e) - U(r). docs/geometry.md has the equations.
 *
 * Vectors are in the world's axes, and places are from the centre of mass of the body that has the neighbour. */
#pragma once

#include "geometry/geometry.h"

/* A surface about a dent: all that is within `radius` of a point, a line or a plane; or an ellipsoid. */
typedef struct tp_local_surface {
    tp_vec core;    /* a point of that, or the centre */
    tp_expr radius; /* negative for a hollow [m] */
    bool is_hollow;
    tp_expr is_flat; /* a mask */
    tp_vec normal;   /* outward, if it is flat */
    tp_vec line;     /* a unit vector, or 0 */
    const tp_shape *ellipsoid;
    tp_mat axes; /* from the ellipsoid's own to the world's */
} tp_local_surface;

/* Where the `mate` is deepest in a surface. */
typedef struct tp_local_dent {
    tp_local_surface own, mate;
    tp_vec normal; /* into the mate */
    tp_vec tip;    /* on the mate */
    tp_expr depth;
} tp_local_dent;

/* What is left of a point's energy, and its derivatives: as the mate shifts, as it turns about the origin, and with the
 * point's own depth beyond those, which is also that as all depths grow alike. */
typedef struct tp_merged_share {
    tp_expr value;
    tp_vec by_shift, by_turn;
    tp_expr by_depth;
} tp_merged_share;

/* The point's own `depth` may differ from its dent's by an offset, and its force goes with the power `exponent`. If it
 * `is_mutual`, the neighbour's point gives up its own part of the ridge; else this one gives up all. The share is 1
 * unless the mask `is_met` holds. */
tp_merged_share tp_share_beside(const tp_local_dent *dent, const tp_local_surface *neighbour, bool is_mutual,
                                tp_expr is_met, tp_expr depth, tp_expr exponent);
/* Beside all of several neighbours, from the share beside each. */
tp_merged_share tp_share_among(const tp_merged_share *each, int count);
