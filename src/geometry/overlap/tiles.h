/* A rounded surface as a height over the tangent plane, to second order in its slope, as Hertz takes it. Where its core
 * has the height h, that is the least of h(y) + |x - y|^2 / 2r over y, less r. So the plane falls into convex tiles,
 * one for each vertex, edge and facet of the core, on each of which the height is a quadratic. */
#pragma once

#include "geometry/contour/xy.h"
#include "geometry/overlap/cores.h"

typedef struct tp_tiling {
    const tp_core *core;
    tp_motion to_plane; /* from its solid's frame. z points into it, so side 1's is a reflection */
    double radius;      /* its rounding, but never 0 */
} tp_tiling;

/* With d = x - at, the height is `height` + slope . d + the sum of (bend[k] . d)^2 / 2. */
typedef struct tp_tile {
    int id; /* vertices come first, then facets, then edges */
    tp_xy at, slope, bend[2];
    double height;
} tp_tile;

/* A tile lies where outward . x is at most `offset`. */
typedef struct tp_tile_border {
    tp_xy outward;
    double offset;
    int next; /* the tile beyond */
} tp_tile_border;

/* A core that is no polyhedron has one, without borders. */
tp_tile tp_tile_of(const tp_tiling *tiling, int id);
/* That of a tile, if it is the same in all directions; else NaN. */
double tp_curvature_if_round(const tp_tiling *tiling, int id);
int tp_count_tile_borders(const tp_tiling *tiling, const tp_tile *tile);
tp_tile_border tp_border_of_tile(const tp_tiling *tiling, const tp_tile *tile, int index);
/* Walks from a tile to that of the origin. `miss` is raised to how far that is outside it, which is negative
 * but for rounding. */
int tp_tile_at_origin(const tp_tiling *tiling, int from, double *miss);

static inline double tp_height_on_tile(const tp_tile *tile, tp_xy x, tp_xy *slope) {
    tp_xy d = tp_xy_minus(x, tile->at);
    double u = tp_xy_dot(tile->bend[0], d), v = tp_xy_dot(tile->bend[1], d);
    *slope = tp_xy_plus(tp_xy_plus(tile->slope, u, tile->bend[0]), v, tile->bend[1]);
    return tile->height + tp_xy_dot(tile->slope, d) + (u * u + v * v) / 2;
}

static inline tp_xy tp_in_plane(tp_triple v) { return (tp_xy){v.at[0], v.at[1]}; }

/* h M^-1 v, for the ellipsoid's reach h along z: along the plane, that is its curvature. `out` is set to M z / h. */
tp_triple tp_bend_of_ellipsoid(const tp_tiling *tiling, tp_triple v, tp_triple *out);
