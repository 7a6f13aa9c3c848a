/* The cores of two convex parts, and their common normal. Vectors are in side 1's frame. */
#pragma once

#include "geometry/ellipsoid/features.h"
#include "geometry/overlap/mesh.h"

/* A polyhedron or an ellipsoid; or else a point, on side 0, or a half-space. */
typedef struct tp_core {
    const tp_cell *cell;
    const tp_ellipsoid *ellipsoid;
    tp_plane plane; /* of a half-space; or just the point */
    double rounding;
} tp_core;

/* A point of each core. */
typedef struct tp_simplex_corner {
    int vertex[2];
    tp_triple on_a, apart; /* the latter from side 1's point */
    tp_triple scaled;      /* that, in the measure of the search */
} tp_simplex_corner;

typedef struct tp_common_normal {
    tp_triple normal, on_a; /* into side 0; and the nearest point of its core */
    double distance;        /* of the cores [m] */
    int n_corners;          /* whose mix the nearest points are */
    tp_simplex_corner corners[3];
} tp_common_normal;

/* False if the cores meet. */
bool tp_find_common_normal(const tp_core core[2], const tp_motion *a_to_b, tp_common_normal *found);
/* Adds the gradient of `by_normal` . normal: with a shift of side 0, and with a turn of it about `on_a`. */
void tp_follow_normal(const tp_core core[2], const tp_motion *a_to_b, const tp_common_normal *at, tp_triple by_normal,
                      tp_triple *by_shift, tp_triple *by_turn);

/* A matrix that has the given values along an ellipsoid's axes, times a vector. `a_to_b` takes its solid's frame to the
 * vector's. */
tp_triple tp_along_radii(const tp_ellipsoid *e, const tp_motion *a_to_b, tp_triple values, tp_triple v);
static inline tp_triple tp_squared_radii(const tp_ellipsoid *e) {
    const double *r = e->radii.at;
    return (tp_triple){{r[0] * r[0], r[1] * r[1], r[2] * r[2]}};
}

/* A unit vector that is square to a unit vector. */
static inline tp_triple tp_tangent_of(tp_triple n) {
    return tp_direction(fabs(n.at[0]) < fabs(n.at[2]) ? (tp_triple){{0, n.at[2], -n.at[1]}}
                                                      : (tp_triple){{n.at[1], -n.at[0], 0}});
}
