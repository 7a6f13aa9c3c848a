/* Where the dents of a round mate merge in `penalty`. Its depth over a solid's surface has a peak at each dent, and
 * between those it has saddles, in valleys and at corners that are not convex. The energy is the sum of index U(depth)
 * over all of them, which is 1 for a dent. docs/geometry.md has the equations.
 *
 * A saddle is a feature like any other, within the directions in which it has its index. */
#pragma once

#include "geometry/solid.h"

typedef struct tp_saddle {
    int index;
    /* A half-space has its dent everywhere, so the part of it that the solid stands on is a face with the index -1.
     * This is the region of the half-space that a saddle lies in, or -1. */
    int floor;
    union {
        tp_vertex vertex; /* its `edges` bound the directions, as those of a corner do */
        tp_ridge ridge;   /* and so does its `outward` */
        tp_face face;
    };
} tp_saddle;

bool tp_has_saddles(const tp_solid *solid);
/* Whether a side's vertices, or the side itself, are round in the other. */
bool tp_are_round(const tp_side side[2]);
/* Whether they are, and one has saddles. */
bool tp_may_meet_saddles(const tp_side side[2]);
/* As tp_find_near_features, of a saddle and a ball, an ellipsoid or a vertex. */
void tp_find_near_saddles(const tp_side side[2], const tp_motion *a_to_b, const tp_reach *reach, tp_pair_visit visit,
                          void *context);

static inline const tp_saddle *tp_saddle_of(const tp_feature feature[2]) {
    return feature[0].saddle ? feature[0].saddle : feature[1].saddle;
}
