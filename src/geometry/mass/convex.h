/* Convex pieces of a solid, and where their surfaces cross.
 *
 * Flush surfaces are the rule, and need no tolerance here. Each crossing is worked out to a few roundings of its own
 * size, however small the angle, so all of them belong to one true arrangement. Of two surfaces that coincide exactly,
 * the one of higher rank lies outside the other. */
#pragma once

#include "geometry/mass/figure.h"

#include <stdbool.h>
#include <stdint.h>

static inline double tp_least(double a, double b) { return a < b ? a : b; }
static inline double tp_most(double a, double b) { return a > b ? a : b; }
static inline double tp_within(double x, double low, double high) { return tp_least(tp_most(x, low), high); }

/* The points r with normal . r <= offset lie behind it. */
typedef struct tp_bounding_plane {
    tp_triple normal;
    double offset;
} tp_bounding_plane;

/* What lies behind all of its sides or, if it has none, a ball. */
typedef struct tp_convex {
    int rank;
    double weight; /* its width, in a plane */
    int n_sides;
    const tp_bounding_plane *sides;
    /* A section has none of the rest. */
    tp_triple centre;
    double radius;
    tp_triple low, high; /* of a box that holds it */
    const double *mass;
} tp_convex;

/* The part of a ball that lies beyond a plane. */
typedef struct tp_cap {
    tp_triple normal;
    double height; /* of the plane over the centre, held within the radius [m] */
    double rim;    /* the radius of its base [m] */
} tp_cap;

/* A stretch of a line, or of a circle's angle. */
typedef struct tp_span {
    double low, high;
} tp_span;

/* One thread's room to work in. */
typedef struct tp_weighing {
    double reach;           /* over twice the distance of any point from the origin [m] */
    double margin;          /* pieces that are further apart do not touch [m] */
    int64_t crossings_left; /* below 0 the work is cut short, and means nothing */
    tp_convex *pieces, *sections;
    const tp_convex **near, **near_sections;
    tp_bounding_plane *sides, *section_sides;
    tp_span *spans;
    double *cuts;
    tp_cap *caps;
    bool *cap_counts;
} tp_weighing;

/* What plane b cuts from plane a, in any dimension. */
typedef struct tp_crossing {
    tp_triple axis; /* a's normal x b's */
    double sine;    /* its length; 0 if they are parallel */
    /* From the point of a that is nearest to the origin, along a towards the front of b, to the crossing [m]. It is
     * held within the reach either way. Of parallel planes, it is the reach if a lies behind b, else its negative. */
    double distance;
} tp_crossing;

tp_crossing tp_cross_planes(tp_weighing *w, const tp_bounding_plane *a, const tp_bounding_plane *b, bool b_outranks);

tp_cap tp_cap_of(double radius, tp_triple normal, double height);
/* From the normal to the rim: 0 for no cap, and pi for the whole ball. */
double tp_angle_of_cap(tp_cap cap);
/* Beyond the radical plane of two balls: the surface of this cap of a is what lies in b. */
tp_cap tp_cap_in_ball(const tp_convex *a, const tp_convex *b);

/* Its rows are two unit vectors in a plane, and that plane's normal. */
tp_motion tp_frame_about(tp_triple normal);
tp_figure tp_out_of_frame(tp_figure own, const tp_motion *frame);

/* In a plane, let each point have the greatest weight of the pieces that hold it. By Green's theorem its moments are a
 * sum over the pieces' boundaries, and this is the share of `own`. `others` are those that may meet it. If `within` is
 * not NULL, own has sides, and only their parts in that piece count. */
tp_figure tp_boundary_share(tp_weighing *w, const tp_convex *own, const tp_convex *const *others, int n_others,
                            const tp_convex *within);

/* What is left of `own` by polygons of the same weight. */
tp_figure tp_uncovered_part(tp_weighing *w, const tp_convex *own, const tp_convex **covers, int count);

/* In space, the share of a polyhedron's exposed faces in the moments of its union with other polyhedra. */
tp_figure tp_exposed_faces_share(tp_weighing *w, const tp_convex *own, const tp_convex *const *others, int n_others);

/* The part of a ball that is its own, and not another ball's or a box's. The second finds it by quadrature. */
tp_figure tp_trimmed_ball(tp_weighing *w, const tp_convex *own, const tp_convex *const *others, int n_others);
tp_figure tp_sliced_ball(tp_weighing *w, const tp_convex *own, const tp_convex *const *others, int n_others);
