/* The points of a rigid manifold between a solid and a half-space. They are its lowest vertices, which have no fences
 * and no rivals, so a fine polygon that rolls can afford a search in each step. */
#pragma once

#include "geometry/manifold.h"

/* A search, as manifold.c sets it up. */
typedef struct tp_ground_search {
    tp_manifold *manifold;
    const tp_encounter *e;
    double reach, tolerance;
    double most_turn; /* which it lowers to that at which some vertex's lean may matter [rad] */
    bool grazes;      /* some vertex touches */
} tp_ground_search;

/* Whether side 0 has vertices, and side 1 is a half-space. */
bool tp_is_on_ground(const tp_side side[2]);
/* Lists the points in order, with up to one beyond the capacity. Those that are among the `old` keep their names. */
void tp_search_ground(tp_ground_search *search, const tp_manifold_point *old, int n_old);

/* A height over the half-space, as a function of a point in side 0's frame [m]. */
typedef struct tp_height_field {
    tp_triple slope;
    double at_origin;
} tp_height_field;

static inline double tp_height_at(const tp_height_field *h, tp_triple p) {
    return h->at_origin + tp_inner(h->slope, p);
}
/* Now, and after the step. */
void tp_find_heights(const tp_encounter *e, const tp_face *face, tp_height_field *now, tp_height_field *after);
/* Fills in a point, but for its gaps and lean. Its name must be set: that of the vertex in the last search, or 0. */
void tp_place_on_ground(tp_manifold_point *point, const tp_vertex *vertex, const tp_face *face,
                        const tp_motion *a_to_b);
