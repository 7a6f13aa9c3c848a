/* A part as a convex polytope: the planes that bound it, and the loop of vertices on each. */
#pragma once

#include "geometry/solid.h"
#include "geometry/solid/tree.h"

/* Lengths closer than this fraction of a part's size are the same: far above rounding, far below what can be made. */
#define TP_FLUSH 1e-9

typedef struct tp_facet {
    tp_plane plane;
    int n_corners;
    const int *corners; /* counter-clockwise from outside; a polygon's side has two, and a half-space's plane none */
} tp_facet;

typedef struct tp_cell {
    int region, n_vertices, n_facets; /* a half-space has no vertices, nor anything below `facets` */
    const tp_facet *facets;
    const tp_triple *vertices;
    tp_aabb bounds;
    tp_triple centre;
    double width;
    const struct tp_mesh *mesh; /* in space, for `penalty`; else NULL */
} tp_cell;

bool tp_make_cell(tp_arena *arena, int dimensions, const tp_part *part, tp_cell *cell);

/* Drops the corners of a convex loop that are within `tolerance` of their neighbours' chord, and counts the rest. */
int tp_drop_straight_corners(tp_triple *corners, int n, double tolerance);
