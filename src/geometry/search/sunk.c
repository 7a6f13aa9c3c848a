/* An overlap that is too deep to have a nearest face. The pairs of features do not show it. */
#include "geometry/contour/meeting.h"
#include "geometry/ellipsoid/features.h"

/* By clipping the segment to the cell, with each facet moved in by the depth. */
static bool reaches_into(const tp_cell *cell, const tp_triple end[2], double depth) {
    double from = 0, to = 1;
    for (int f = 0; f < cell->n_facets && from < to; f++) {
        double p = tp_height(cell->facets[f].plane, end[0]) + depth,
               q = tp_height(cell->facets[f].plane, end[1]) + depth;
        if (p >= 0 && q >= 0) return false;
        if (p > 0) from = tp_greater(p / (p - q), from);
        if (q > 0) to = tp_lesser(p / (p - q), to);
    }
    return from < to;
}

static bool is_in_region(const tp_region *region, const tp_triple end[2], double depth) {
    tp_walk walk;
    tp_walk_near(&walk, &region->cells, tp_aabb_of_points(end, 2), 0);
    for (const tp_cell *cell; (cell = tp_walk_next(&walk));)
        if (reaches_into(cell, end, depth)) return true;
    return false;
}

static bool is_sunk_in(const tp_region *own, const tp_region *other, const tp_motion *motion, double depth) {
    if (!other->cells.root) return false;
    tp_motion back = tp_reversed(motion);
    tp_walk walk;
    tp_walk_near(&walk, &own->cells, tp_aabb_moved(&back, &other->cells.root->bounds), 0);
    for (const tp_cell *cell; (cell = tp_walk_next(&walk));) {
        tp_triple centre = tp_moved(motion, cell->centre);
        if (is_in_region(other, (tp_triple[]){centre, centre}, depth)) return true;
        for (const tp_facet *facet = cell->facets; facet < cell->facets + cell->n_facets; facet++)
            for (int k = 0, n = facet->n_corners; k < n - (n == 2); k++) {
                int from = facet->corners[k], to = facet->corners[(k + 1) % n];
                if (n > 2 && to < from) continue; /* the next facet has that edge too */
                const tp_triple end[2] = {tp_moved(motion, cell->vertices[from]), tp_moved(motion, cell->vertices[to])};
                if (is_in_region(other, end, depth)) return true;
            }
    }
    return false;
}

bool tp_is_in_core(const tp_side *side, tp_triple point) {
    return is_in_region(tp_region_of(side->solid, side->region), (tp_triple[]){point, point}, 0);
}

/* Where rounded sides overlap by less than their rounding, some pair of features shows it. */
bool tp_are_sunk(const tp_side side[2], const tp_motion *a_to_b, double depth) {
    if (tp_is_in_hollow(side)) {
        const tp_side wider[2] = {{.centre = side->centre, .radius = side->radius - depth}, side[1]};
        return tp_nearest_points(wider, a_to_b).distance == 0;
    }
    if (tp_are_curved(side)) {
        tp_pairing p;
        tp_pair_sides(&p, side, a_to_b);
        return tp_are_contours_sunk(&p, depth);
    }
    const tp_region *b = tp_region_of(side[1].solid, side[1].region);
    if (tp_ellipsoid_of(side)) return tp_is_in_core(&side[1], tp_moved(a_to_b, tp_ellipsoid_of(side)->frame.shift));
    if (tp_are_rounded(side)) depth = tp_greater(depth - tp_rounding_of(&side[0]) - tp_rounding_of(&side[1]), 0);
    if (!side[0].solid) {
        tp_triple centre = tp_moved(a_to_b, side[0].centre);
        return is_in_region(b, (tp_triple[]){centre, centre}, tp_greater(depth - side[0].radius, 0));
    }
    const tp_region *a = tp_region_of(side[0].solid, side[0].region);
    tp_motion back = tp_reversed(a_to_b);
    return is_sunk_in(a, b, a_to_b, depth) || is_sunk_in(b, a, &back, depth);
}
