/* The touch of whatever pair of features a search has put in a slot: smooth feature against smooth feature, with the
 * numbers of geometry/feature_pair.h in registers. */
#pragma once

#include "geometry/geometry.h"

/* Side 0's frame in side 1's. */
typedef struct tp_relative_pose {
    tp_mat rotation;
    tp_vec fixed, moving; /* the shift is their sum; the first varies per row at most */
} tp_relative_pose;

tp_relative_pose tp_relative_pose_of(const tp_pose frame[2]);

typedef struct tp_slot_def {
    int dimensions, n_fences;
    const tp_shape *shape[2]; /* one of each side's, for its material */
    tp_expr radius;           /* of side 0's ball, which is about its frame's origin; NULL if it is a solid */
    tp_mat axes;              /* of side 0's ellipsoid, in its frame */
    tp_vec ground_normal;     /* of side 1, in its frame, if it is a half-space */
    tp_pose frame[2];         /* in which each side's features are given */
    tp_vec to_frame[2];       /* from each body's centre of mass to its frame's origin, in world axes */
    tp_expr deepest;          /* the overlap that the sides can model [m] */
    tp_expr exponent;         /* of the force, in `penalty` */
    const tp_expr *numbers;   /* the slot's registers */
    unsigned forms[2];        /* of the arcs that each side may have, if they meet by their contours; else 0 */
    bool meets_once;          /* those have one meeting, which needs no fences */
    bool is_stepped;          /* by `timestep` */
    tp_arena *arena;          /* for those, in `penalty` */
    /* In some row, in `penalty`. Fences make a wedge if their ramps may overlap at other than a right angle. */
    bool has_valleys, has_saddles, has_wedges;
} tp_slot_def;

/* Fills in one side, which is a ball if `solid`, the frame of its solid, is NULL. */
void tp_place_side(tp_slot_def *def, int side, const tp_shape *shape, const tp_pose *body, const tp_pose *solid);

tp_touch tp_slot_touch(const tp_slot_def *def);
/* Of that touch, from the spins of the sides' bodies, in world axes. It has no values unless the sides are sharp solids
 * in space, whose normal's derivative would be dear. */
tp_vec tp_rate_of_slot_normal(const tp_slot_def *def, const tp_vec spin[2]);
/* Of a slot that holds a point of a rigid manifold, which has no fences and no share. `deepest` is the manifold's size.
 */
tp_touch tp_rigid_slot_touch(const tp_slot_def *def);
/* Of a slot that holds the sides' nearest points, which never acts. */
tp_touch tp_witness_touch(const tp_slot_def *def);
