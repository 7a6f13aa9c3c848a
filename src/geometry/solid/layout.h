/* What a solid keeps for its searches. */
#pragma once

#include "geometry/solid/cell.h"

typedef struct tp_region {
    tp_tree features, cells; /* of what is bounded */
    tp_tree saddles;         /* in `penalty` */
    int n_half_spaces;
    tp_face *half_spaces; /* those that are exposed */
    tp_region_bounds bounds;
    bool has_seams; /* a face has a flat border */
    /* NULL, or the lowest vertex for each of 6 grid^2 directions, from which a walk starts: see walk.h. */
    const tp_vertex **starts;
    int grid;
} tp_region;

struct tp_solid {
    int first_region, n_regions;
    tp_region *regions;
    double tolerance;                 /* lengths closer than this are the same */
    const struct tp_contour *contour; /* NULL unless it meets a curved solid */
    bool is_curved;                   /* it has no regions but its contour's */
    bool has_saddles;
    double rounding;
    const struct tp_ellipsoid *ellipsoid; /* if not NULL, its one region has bounds and no features */
};

static inline double tp_rounding_of(const tp_side *side) { return side->solid ? side->solid->rounding : 0; }
static inline const struct tp_ellipsoid *tp_ellipsoid_of(const tp_side *side) {
    return side->solid ? side->solid->ellipsoid : NULL;
}
/* How far a side's surface is from its features: a ball's radius, or a solid's rounding [m]. */
static inline double tp_sweep_of(const tp_side *side) { return side->solid ? side->solid->rounding : side->radius; }
static inline double tp_sweeps_of(const tp_side side[2]) { return tp_sweep_of(&side[0]) + tp_sweep_of(&side[1]); }
/* Whether side 0 is a socket: see search/hollow.h. */
static inline bool tp_is_in_hollow(const tp_side side[2]) { return !side->solid && side->radius < 0; }
static inline bool tp_are_rounded(const tp_side side[2]) {
    return tp_rounding_of(&side[0]) + tp_rounding_of(&side[1]) > 0;
}

/* search/sunk.c. Whether a point is in one of a solid's bounded parts, leaving out its rounding. */
bool tp_is_in_core(const tp_side *side, tp_triple point);

/* An empty one, if no part named it. */
const tp_region *tp_region_of(const tp_solid *solid, int region);

static inline tp_plane tp_plane_of(const tp_face *face) { return (tp_plane){face->normal, face->point}; }

/* How far p is past the border that it is farthest past: not positive over the face. */
static inline double tp_past_borders(const tp_face *face, tp_triple p) {
    double most = -INFINITY;
    for (const tp_border *b = face->borders; b < face->borders + face->n_borders; b++)
        most = tp_greater(most, tp_inner(b->outward, tp_minus(p, b->end[0])));
    return most;
}
