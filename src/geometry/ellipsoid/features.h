/* An ellipsoid as side 0 of a search, in plain numbers. It meets the faces, ridges and vertices of side 1. */
#pragma once

#include "geometry/feature_pair.h"
#include "geometry/solid/layout.h"

typedef struct tp_ellipsoid {
    tp_motion frame; /* from its own axes and centre to its solid's frame */
    tp_triple radii;
    double least, most;
} tp_ellipsoid;

/* From a part's vertices, which are its centre and the ends of its radii. NULL without memory. */
const tp_ellipsoid *tp_ellipsoid_create(tp_arena *arena, const tp_triple vertices[4]);

/* How far a turn moves its point of contact with a face, at most [m/rad]; 0 of any other side. */
static inline double tp_swing_of(const tp_side *side) {
    const tp_ellipsoid *e = tp_ellipsoid_of(side);
    return e ? e->most * e->most / e->least : 0;
}

/* Its fences hold inside = offset - vector[0] . normal - vector[1] . place, with vectors in side 1's frame. */
enum { TP_ABOUT_ELLIPSOID = 2 };
static inline double tp_inside_about_ellipsoid(const tp_fence *fence, const tp_pair_state *state) {
    return fence->offset - tp_inner(fence->vector[0], state->normal) - tp_inner(fence->vector[1], state->place);
}

/* What the functions of solid.h and feature_pair.h do with it. */
bool tp_describe_ellipsoid_pair(tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b, bool is_rigid);
tp_pair_state tp_state_of_ellipsoid_pair(const tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b);
void tp_find_near_ellipsoid(const tp_side side[2], const tp_motion *a_to_b, const tp_reach *reach, tp_pair_visit visit,
                            void *context);
/* To side 1's core. */
tp_witness tp_nearest_to_ellipsoid(const tp_side side[2], const tp_motion *a_to_b);

/* At least how far the ellipsoid must move to cross one of a pair's fences; negative if it is outside [m]. */
double tp_room_about_ellipsoid(const tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b);
