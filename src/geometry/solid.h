/* The exposed surface of a union of convex parts, in numbers. Parts that touch or overlap make one solid: what is
 * buried or lies in a seam is no feature. The features of a rounded solid are those of its core, which a ball sweeps. A
 * planar solid has z = 0, segments for faces, and no edges. */
#pragma once

#include "base/arena.h"
#include "geometry/triple.h" /* tp_triple {double at[3]}, tp_motion {tp_triple row[3], shift}, inline algebra */

/* Each feature belongs to the region of the part that it lies on. Flush features of one region are merged wherever the
 * result is convex, so that a shape and its flush parts give the same surface. */
typedef struct tp_part {
    int region;
    /* A polygon's, counter-clockwise; or a spatial box's eight, with bit k of the index set on the high side of its
     * axis k. A half-space has one, on its surface. */
    int n_vertices;
    const tp_triple *vertices;
    tp_triple normal; /* of a half-space */
    /* If positive, the part is a ball about its one vertex, which only rounds its region's corners. Balls come last. */
    double radius;
    /* If not NULL, it is these planar loops, with their origin at its one vertex and their x axis along `normal`. */
    const struct tp_loops *loops;
    /* If set, it is the hull of its vertices, whose faces are these unless they are NULL. */
    bool is_hull;
    const struct tp_polyhedron *faces;
    bool is_ellipsoid; /* its vertices are its centre and the ends of its radii, and it is its solid's one part */
    double rounding;   /* of its edges, within its faces. All parts of a solid have the same */
    bool is_compliant; /* likewise: it is for `penalty` */
} tp_part;

/* How the surface goes on past the end of a feature. */
typedef enum tp_turn { TP_CONVEX, TP_FLAT, TP_CONCAVE } tp_turn;

/* A corner that can strike a flat face: the solid around it is a pointed cone. */
typedef struct tp_vertex {
    int region, n_edges;
    tp_triple at;
    const tp_triple *edges;                    /* the unit directions in which the surface's edges leave it */
    bool is_rounded;                           /* it is in or on a ball, which reaches any face first */
    const struct tp_vertex *const *neighbours; /* along each edge, in a lone part; else NULL */
} tp_vertex;

/* A convex edge in space. */
typedef struct tp_ridge {
    int region;
    tp_triple end[2], direction; /* unit, from end[0] to end[1] */
    tp_triple normal[2];         /* of its two faces */
    tp_triple outward[2];        /* in each face's plane, across the edge and away from that face */
    /* At each end: the vertex, where it is convex; flat where the ridge goes on in another region; else concave. */
    tp_turn turn[2];
    const tp_vertex *vertex[2];
    double chord[2]; /* past a concave end, how far its line stays in the solid [m] */
    /* NULL, or at a concave end: the direction of the ridge with which it makes a notch there. */
    const tp_triple *twin[2];
} tp_ridge;

enum { TP_WALL_SAMPLES = 3 };

/* A straight piece of a face's boundary, along which the surface turns one way. In a plane its ends are one point. */
typedef struct tp_border {
    tp_triple end[2];
    tp_triple outward; /* in the face's plane */
    tp_turn turn;
    tp_triple next_normal;        /* of the face beyond */
    double chord;                 /* where it is concave, how far the face's plane stays in the solid beyond it [m] */
    double wall[TP_WALL_SAMPLES]; /* and how far the next face's does, at even steps from one end to the other [m] */
} tp_border;

/* Convex. Faces in one plane never overlap. A half-space's is whole and has no borders; others give way to it. */
typedef struct tp_face {
    int region, n_borders;
    tp_triple normal, point;
    const tp_border *borders;
} tp_face;

typedef struct tp_solid tp_solid;

/* NULL without memory. */
const tp_solid *tp_solid_create(tp_arena *arena, int dimensions, const tp_part *parts, int n_parts);

/* A planar one that has a contour, with which it can meet curved ones. Unless it `is_curved` itself, it has its facets
 * too. NULL without memory. */
const tp_solid *tp_contoured_solid_create(tp_arena *arena, const tp_part *parts, int n_parts, bool is_curved);
const struct tp_contour *tp_contour_of(const tp_solid *solid);

/* A sphere that holds a region's features, whose radius is infinite if it has a half-space; and the least width of its
 * parts that end, or the solid's thickness under its faces if that is more; or infinity. */
typedef struct tp_region_bounds {
    tp_triple centre;
    double radius, width;
} tp_region_bounds;
tp_region_bounds tp_bounds_of_region(const tp_solid *solid, int region);

/* One side of a search: a region of a solid or, where `solid` is NULL, a ball about `centre`, whose radius may be 0. */
typedef struct tp_side {
    const tp_solid *solid;
    int region;
    tp_triple centre;
    double radius;
} tp_side;

/* Whether two sides meet by their contours, and not by their features. */
bool tp_are_curved(const tp_side side[2]);

/* Of one side: the one that is not NULL, or its ball. */
typedef struct tp_feature {
    const tp_vertex *vertex;
    const tp_ridge *ridge;
    const tp_face *face;
    const struct tp_saddle *saddle; /* NULL unless the feature is one */
} tp_feature;

/* Which pairs a search is after. A visit may lower any limit, and so spare the rest of the search. */
typedef struct tp_reach {
    double distance; /* between the features [m] */
    /* The rest only rule out a vertex and a flat face. The sine by which its edges lean into the face, from the front;
     * its height over the face, now or after the step; and how far it is past a border that is not concave, now or
     * where it touches in the step, less `flare` times its height, or the second `flare` times its depth. */
    double lean, height, aside, flare[2];
    tp_triple shift, turn; /* the step moves side 0's point at x by shift + turn cross x, in side 1's frame */
    /* The limits on height and aside grow by `spread` times the vertex's distance from `focus`, in that frame too. */
    tp_triple focus;
    double spread;
} tp_reach;

static inline tp_reach tp_reach_of(double distance) {
    return (tp_reach){.distance = distance, .lean = INFINITY, .height = INFINITY, .aside = INFINITY};
}

/* `a_to_b` takes side 0's frame to side 1's; at most one side is a ball. Each near pair is visited once, in an order
 * that depends on the arguments alone; the search ends when a visit gives false. The pairs are a vertex and a face,
 * either way round; two ridges; a ball of radius 0 and a face; any other ball, or an ellipsoid, and any feature; and,
 * if a side is rounded, a vertex and any feature. All that are within `reach` are visited, and a few others may be. The
 * cost follows what is near, not what exists. */
typedef bool (*tp_pair_visit)(void *context, const tp_feature feature[2]);
void tp_find_near_features(const tp_side side[2], const tp_motion *a_to_b, const tp_reach *reach, tp_pair_visit visit,
                           void *context);

/* The nearest points of two sides, each in its own frame, and the unit normal into side 0, in side 1's frame. Where the
 * sides overlap, even if one is wholly inside the other, the distance is 0 and the rest means nothing. A region with no
 * exposed surface is infinitely far. */
typedef struct tp_witness {
    double distance;
    tp_triple point[2], normal;
} tp_witness;
tp_witness tp_nearest_points(const tp_side side[2], const tp_motion *a_to_b);

/* Whether some edge of one side, or its middle, is in the other by more than `depth`. Half-spaces do not count. */
bool tp_are_sunk(const tp_side side[2], const tp_motion *a_to_b, double depth);
/* The depth from which an overlap is more than that of the pairs that have been found, which are `found` deep. */
static inline double tp_unexplained_depth(double found, double size) { return 2 * found + size / 50; }
