/* The exposed boundary of a union of planar parts of any outline: arcs that are linked end to end, with a corner of its
 * own between two that meet at a convex angle. */
#pragma once

#include "geometry/contour/strips.h"

typedef struct tp_contour_part {
    int region;
    const tp_loops *loops;
    tp_xy_motion place;
} tp_contour_part;

typedef struct tp_contour_region {
    tp_strips strips;
    tp_xy centre;         /* of a circle that holds it */
    double radius, width; /* the first is infinite if it has no end [m] */
} tp_contour_region;

typedef struct tp_contour {
    int count;
    const tp_arc *arcs;
    tp_strips strips; /* of all regions */
    int first_region, n_regions;
    tp_contour_region *regions;
    bool is_endless;
    bool is_convex, is_oval; /* one convex loop or a half-plane; and without flats or corners */
    double clear_radius;     /* as tp_clear_radius_of gives it; 0 for several parts [m] */
    double size;             /* the radius of its largest part; infinite for a half-plane alone [m] */
    double tolerance;        /* lengths closer than this are the same [m] */
} tp_contour;

/* The solid behind the y axis. */
tp_arc tp_half_plane(void);

/* NULL without memory. It keeps the splines' polynomials. */
const tp_contour *tp_contour_create(tp_arena *arena, const tp_contour_part *parts, int n_parts);
/* An empty one, if no part named it. */
const tp_contour_region *tp_region_of_contour(const tp_contour *contour, int region);
/* The distance of p from these arcs of it, negative behind them. `normal`, which may be NULL, gets theirs. */
double tp_height_over(const tp_contour *contour, const tp_strips *strips, tp_xy p, tp_xy *normal);

/* A concave corner that is blunter than this is what rounding leaves where a curve's pieces meet [rad]. */
#define TP_SLIGHT_KINK 3e-4
/* A point outside the loops that is nearer to them than this has one nearest point, which moves smoothly with it. So a
 * smaller circle touches at one place. Infinite if they are convex, and 0 if nothing is known [m]. */
double tp_clear_radius_of(const tp_loops *loops);

/* Of a contour of one part: whether it crosses or touches itself, and where. */
bool tp_meets_itself(const tp_contour *contour, tp_xy *place);

/* For union.c. `successor` has the index of the arc that follows each, or -1. The arcs are moved to `place`. */
typedef struct tp_chains {
    int count;
    const tp_arc *arcs;
    const int *successor;
    const tp_contour_part *part; /* NULL if they have their places and regions */
} tp_chains;
/* Fills in the arcs and strips of a contour that has its regions. False without memory. */
bool tp_link_contour(tp_arena *arena, tp_contour *contour, const tp_chains *chains);
const tp_contour *tp_lone_contour(tp_arena *arena, const tp_contour_part *part);
/* The angle by which the boundary turns from one arc to the next, positive at a convex corner. */
double tp_turn_between(const tp_arc *before, const tp_arc *after);
