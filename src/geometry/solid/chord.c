/* How far a line stays in the solid. */
#include "geometry/solid/build.h"

/* How far from p the line leaves the cell, or 0 if p is outside. One that runs along a facet stays in. */
static double way_out(const tp_builder *b, const tp_cell *cell, tp_triple p, tp_triple direction) {
    double way = INFINITY;
    for (const tp_facet *facet = cell->facets; facet < cell->facets + cell->n_facets; facet++) {
        double height = tp_height(facet->plane, p), rise = tp_inner(facet->plane.normal, direction);
        if (height > 2 * b->tolerance) return 0;
        if (rise > b->angle) way = tp_lesser(-height / rise, way);
    }
    return way;
}

double tp_chord_from(const tp_builder *b, tp_triple start, tp_triple direction) {
    double length = 0;
    for (int crossed = 0; crossed <= b->cells.n_entries && length < INFINITY; crossed++) {
        tp_triple p = tp_plus(start, length, direction);
        double way = 0;
        for (int h = 0; h < b->n_half_spaces; h++) way = tp_greater(way_out(b, b->half_spaces[h], p, direction), way);
        tp_walk walk;
        tp_walk_near(&walk, &b->cells, tp_aabb_of_point(p), 2 * b->tolerance);
        for (const tp_cell *cell; (cell = tp_walk_next(&walk));) way = tp_greater(way_out(b, cell, p, direction), way);
        if (!(way > b->tolerance)) break;
        length += way;
    }
    return length;
}
