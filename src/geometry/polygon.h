/* The edges of a convex polygon. */
#pragma once

#include "geometry/pair.h"

/* Edge i runs counter-clockwise from vertex i. */
typedef struct tp_edge {
    tp_vec start, normal; /* the normal points out */
    tp_expr length;
} tp_edge;

/* In the body's axes, from the shape's `at`. */
tp_edge tp_polygon_edge(const tp_shape *polygon, int i);
/* The same, run on through any vertices that are in line with it. */
tp_edge tp_polygon_face(const tp_shape *polygon, int i);
tp_edge tp_select_edge(tp_expr mask, tp_edge yes, tp_edge no);
static inline tp_vec tp_edge_tangent(tp_edge edge) {
    return tp_vec_of(tp_neg(edge.normal.at[1]), edge.normal.at[0], edge.normal.at[2]);
}

/* The least width over all directions [m]. */
tp_expr tp_polygon_width(const tp_shape *polygon);
