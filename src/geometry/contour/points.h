/* The points of a rigid manifold between two sides of which one is curved. */
#pragma once

#include "geometry/manifold.h"

/* A search, as manifold.c sets it up. */
typedef struct tp_point_search {
    tp_manifold *manifold;
    const tp_encounter *e;
    double reach, deepest, tolerance;
    double sunk; /* the most that the sides can overlap [m] */
    void (*list)(void *context, const tp_manifold_point *point);
    void *context;
    bool grazes, feels_turns; /* what it found */
} tp_point_search;

/* Lists the `old` points that are still there, under their names, and then the others. Lowers the manifold's skin. */
void tp_search_contours(tp_point_search *search, const tp_manifold_point *old, int n_old);
/* Whether each point is still within its windows. */
bool tp_tracks_hold(const tp_manifold *manifold, const tp_encounter *e);
/* Whether each has a corner where the other has a face, as at the corner of flush faces. */
bool tp_are_rival_corners(const tp_track *a, const tp_track *b);
/* Whether a point is where a track has come to, within an angle [rad] and a distance [m]. */
bool tp_is_on_track(const tp_track *track, const tp_manifold_point *point, const tp_encounter *e, double angle,
                    double distance);
/* Puts an earlier track of the same arcs in place of `track` if its windows still hold, and gives whether they do. */
bool tp_keep_track(tp_track *track, const tp_track *earlier, const tp_encounter *e);
