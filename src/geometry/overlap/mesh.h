/* Which vertices, edges and facets of a convex part adjoin. */
#pragma once

#include "geometry/solid/cell.h"

/* It runs from its first vertex to its second, which is counter-clockwise about its first facet. */
typedef struct tp_mesh_edge {
    int vertex[2], facet[2];
    tp_triple direction;
} tp_mesh_edge;

/* The edges of vertex i are listed in `edges_of` from first[i] to first[i + 1]. Those of the facets follow. */
typedef struct tp_mesh {
    const tp_mesh_edge *edges;
    const int *first, *edges_of;
} tp_mesh;

/* Of a bounded cell in space. NULL without memory. */
const tp_mesh *tp_mesh_create(tp_arena *arena, const tp_cell *cell);
/* Walks from a vertex to the one that is least along `up`. */
int tp_descend_mesh(const tp_cell *cell, tp_triple up, int from);
