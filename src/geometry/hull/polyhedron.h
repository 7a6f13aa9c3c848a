/* Convex polyhedra in plain numbers: the hull of points, and what is left when its faces move in. */
#pragma once

#include "base/arena.h"
#include "geometry/mass/figure.h"

/* Three or more faces meet at each vertex. The order of all these follows from the points alone. */
typedef struct tp_polyhedron {
    int n_vertices, n_faces;
    int most_corners; /* of one face */
    const tp_triple *vertices;
    const int *first;   /* of each face's corners; and their end */
    const int *corners; /* counter-clockwise from outside */
} tp_polyhedron;

typedef enum tp_hull_flaw { TP_SOUND_HULL, TP_FLAT_HULL, TP_NO_CORE, TP_NO_ROOM_FOR_HULL } tp_hull_flaw;

/* Faces that lie within `tolerance` [m] of one plane become one, and their corners move onto it. */
tp_hull_flaw tp_convex_hull(tp_arena *arena, const tp_triple *points, int count, double tolerance, tp_polyhedron *hull);
/* What lies at least `depth` under every face. Swept by a ball of that radius, it is the whole with rounded edges. */
tp_hull_flaw tp_core_of(tp_arena *arena, const tp_polyhedron *whole, double depth, tp_polyhedron *core);

static inline int tp_count_corners(const tp_polyhedron *p, int face) { return p->first[face + 1] - p->first[face]; }
/* `k` may go round more than once. */
static inline tp_triple tp_corner_of_face(const tp_polyhedron *p, int face, int k) {
    return p->vertices[p->corners[p->first[face] + k % tp_count_corners(p, face)]];
}
/* The outward normal times the area. */
tp_triple tp_area_of_face(const tp_polyhedron *p, int face);
/* The least depth of the whole under one of its faces. */
double tp_width_of_polyhedron(const tp_polyhedron *p);

/* The moments about `origin` of the polyhedron, swept by a ball of radius `rounding`. False without memory. */
bool tp_weigh_polyhedron(const tp_polyhedron *p, double rounding, tp_triple origin, tp_figure *moments);

/* How a surface of triangles differs from its hull. */
typedef struct tp_misfit {
    double depth; /* of its deepest dent, or 0 [m] */
    tp_triple place;
    double missing_area;
} tp_misfit;
/* Each three `corners` are a triangle. A dent of under `tolerance` is none. False without memory. */
bool tp_compare_with_hull(const tp_polyhedron *hull, const tp_triple *corners, int n_triangles, double tolerance,
                          tp_misfit *misfit);
