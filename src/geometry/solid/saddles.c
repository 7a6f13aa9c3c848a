/* The saddles of a solid: its valleys, the faces on which it stands on a half-space, and its corners that are not
 * convex.
 *
 * Near a corner the solid is a cone, whose Euler number is 1. So in any direction from the corner, the indices of the
 * features that meet there add up to 1, or to 0 within the solid. What they lack is the corner's own. That changes only
 * across the planes that are square to its edges. */
#include "geometry/saddle.h"
#include "geometry/solid/build.h"
#include "geometry/solid/segment.h"

/* In tolerances, as for the ends of ridges. */
enum { SAME_POINT = 4 };

static bool file(tp_builder *b, int region, const tp_saddle *made, tp_item_kind kind, tp_aabb bounds) {
    tp_saddle *saddle = TP_TAKE(b->arena, tp_saddle, 1);
    if (!saddle) return false;
    *saddle = *made;
    b->solid->has_saddles = true;
    return tp_tree_add(b->arena, &b->solid->regions[region - b->solid->first_region].saddles, bounds, kind, saddle);
}

bool tp_add_valley(tp_builder *b, const tp_ridge *valley, int floor) {
    tp_saddle saddle = {-1, floor, .ridge = *valley};
    saddle.ridge.turn[0] = saddle.ridge.turn[1] = TP_FLAT;
    if (b->dimensions == 3) return file(b, valley->region, &saddle, TP_RIDGE_ITEM, tp_aabb_of_points(valley->end, 2));
    tp_triple *edges = TP_TAKE(b->arena, tp_triple, 2);
    if (!edges) return false;
    for (int k = 0; k < 2; k++) edges[k] = tp_times(-1, valley->outward[k]);
    saddle.vertex = (tp_vertex){valley->region, 2, valley->end[0], .edges = edges};
    return file(b, valley->region, &saddle, TP_VERTEX_ITEM, tp_aabb_of_point(valley->end[0]));
}

bool tp_add_footprint(tp_builder *b, const tp_patch *patch, int floor) {
    tp_border *borders = TP_TAKE(b->arena, tp_border, patch->n_corners);
    if (!borders) return false;
    for (int k = 0; k < patch->n_corners; k++) {
        borders[k] = (tp_border){.outward = patch->outward[k], .turn = TP_FLAT, .next_normal = patch->plane.normal};
        tp_side_ends(patch, k, borders[k].end);
    }
    tp_face face = {patch->region, patch->n_corners, patch->plane.normal, patch->plane.point, borders};
    return file(b, patch->region, &(tp_saddle){-1, floor, .face = face}, TP_FACE_ITEM, patch->bounds);
}

/* A feature that a corner lies on. It has its index in the directions that are behind all of its `limits`. */
typedef struct part {
    int index, first_limit, n_limits;
} part;

/* The directions that are on the same side of each edge's plane as `inner`. */
typedef struct cone {
    int index;
    tp_triple inner;
    bool *is_bound; /* by each edge */
} cone;

typedef struct corner {
    tp_builder *builder;
    tp_arena scratch;
    tp_triple at;
    double near;
    int region, floor;
    int n_parts, n_cells, n_limits, n_edges, n_valleys, n_cones;
    part *parts, *cells;
    tp_triple *limits, *edges;
    const tp_ridge **valleys;
    cone *cones;
} corner;

#define APPEND(c, items, count, item)                                                                                  \
    do {                                                                                                               \
        __typeof__(items) grown =                                                                                      \
            tp_arena_grow(&(c)->scratch, (void *)(items), (size_t)(count), sizeof(__typeof__(item)));                  \
        if (grown) (items) = grown, grown[(count)++] = (item);                                                         \
    } while (0)

static void limit(corner *c, double sign, tp_triple outward) {
    tp_triple own = tp_times(sign, outward);
    APPEND(c, c->limits, c->n_limits, own);
}

/* Of the limits from `first` on. */
static void add_part(corner *c, int index, int first) {
    part own = {index, first, c->n_limits - first};
    APPEND(c, c->parts, c->n_parts, own);
}

static void add_edge(corner *c, tp_triple direction) {
    for (int i = 0; i < c->n_edges; i++)
        if (tp_length(tp_across(c->edges[i], direction)) <= c->builder->angle) return;
    APPEND(c, c->edges, c->n_edges, direction);
}

static void meet_face(corner *c, const tp_face *face, int index) {
    if (fabs(tp_height(tp_plane_of(face), c->at)) > c->near || tp_past_borders(face, c->at) > c->near) return;
    int first = c->n_limits;
    limit(c, -1, face->normal);
    for (const tp_border *b = face->borders; b < face->borders + face->n_borders; b++)
        if (tp_inner(b->outward, tp_minus(c->at, b->end[0])) > -c->near) limit(c, 1, b->outward);
    add_part(c, index, first);
}

static void meet_ridge(corner *c, const tp_ridge *ridge, int index) {
    if (tp_distance_to_segment(ridge->end, c->at) > c->near) return;
    int first = c->n_limits;
    for (int k = 0; k < 2; k++) {
        limit(c, -1, ridge->outward[k]);
        if (tp_distance(ridge->end[k], c->at) > c->near) continue;
        limit(c, k ? 1 : -1, ridge->direction);
        add_edge(c, ridge->direction);
    }
    add_part(c, index, first);
    c->region = ridge->region;
    if (index < 0) APPEND(c, c->valleys, c->n_valleys, ridge);
}

static void meet_vertex(corner *c, const tp_vertex *vertex) {
    if (tp_distance(vertex->at, c->at) > c->near) return;
    int first = c->n_limits;
    for (int i = 0; i < vertex->n_edges; i++) limit(c, 1, vertex->edges[i]);
    add_part(c, 1, first);
}

static void meet_cell(corner *c, const tp_cell *cell) {
    part own = {1, c->n_limits, 0};
    for (const tp_facet *f = cell->facets; f < cell->facets + cell->n_facets; f++) {
        double height = tp_height(f->plane, c->at);
        if (height > c->near) return;
        if (height > -c->near) limit(c, 1, f->plane.normal);
    }
    own.n_limits = c->n_limits - own.first_limit;
    APPEND(c, c->cells, c->n_cells, own);
}

/* `all` has the features, and then the saddles. False if the corner is in the valley of two half-spaces. */
static bool survey(corner *c, const tp_tree all[2]) {
    const tp_builder *b = c->builder;
    tp_walk walk;
    for (int k = 0; k < 2; k++) {
        tp_walk_near(&walk, &all[k], tp_aabb_of_point(c->at), c->near);
        for (const void *item; (item = tp_walk_next(&walk));) {
            const tp_saddle *saddle = item;
            tp_item_kind kind = tp_last_kind(&walk);
            if (kind == TP_VERTEX_ITEM) meet_vertex(c, item);
            if (kind == TP_RIDGE_ITEM) meet_ridge(c, k ? &saddle->ridge : item, k ? -1 : 1);
            if (kind == TP_FACE_ITEM) meet_face(c, k ? &saddle->face : item, k ? -1 : 1);
        }
    }
    tp_walk_near(&walk, &b->cells, tp_aabb_of_point(c->at), c->near);
    for (const tp_cell *cell; (cell = tp_walk_next(&walk));) meet_cell(c, cell);
    for (int h = 0; h < b->n_half_spaces; h++) {
        const tp_cell *cell = b->half_spaces[h];
        if (fabs(tp_height(cell->facets[0].plane, c->at)) > c->near || !tp_half_space_is_exposed(b, cell)) continue;
        if (c->floor >= 0) return false;
        c->floor = cell->region;
        meet_cell(c, cell);
        limit(c, -1, cell->facets[0].plane.normal);
        add_part(c, 1, c->n_limits - 1);
    }
    return !c->scratch.failed;
}

static int sum_towards(const corner *c, const part *parts, int count, tp_triple direction) {
    int sum = 0;
    for (int i = 0; i < count; i++) {
        bool holds = true;
        for (int k = 0; k < parts[i].n_limits && holds; k++)
            holds = tp_inner(c->limits[parts[i].first_limit + k], direction) < 0;
        sum += holds * parts[i].index;
    }
    return sum;
}

static bool is_in_cone(const corner *c, const cone *own, tp_triple direction) {
    for (int i = 0; i < c->n_edges; i++)
        if ((tp_inner(c->edges[i], own->inner) > 0) != (tp_inner(c->edges[i], direction) > 0)) return false;
    return true;
}

/* A direction beside the planes of two edges. */
static void probe(corner *c, tp_triple direction, int first, int second) {
    int index = !sum_towards(c, c->cells, c->n_cells, direction) - sum_towards(c, c->parts, c->n_parts, direction);
    if (!index) return;
    int k = 0;
    while (k < c->n_cones && !is_in_cone(c, &c->cones[k], direction)) k++;
    if (k == c->n_cones) {
        cone fresh = {index, direction, TP_TAKE(&c->scratch, bool, c->n_edges)};
        if (fresh.is_bound) APPEND(c, c->cones, c->n_cones, fresh);
    }
    if (k < c->n_cones) c->cones[k].is_bound[first] = c->cones[k].is_bound[second] = true;
}

/* Each cone has an edge where two of the planes meet. The steps from there are unequal, so as to miss any seam. */
static void probe_about(corner *c, int first, int second) {
    static const double STEPS[2] = {0.2371, 0.1543};
    tp_triple axis = tp_direction(tp_across(c->edges[first], c->edges[second]));
    double room = 1;
    for (int i = 0; i < c->n_edges; i++) {
        double sine = fabs(tp_inner(c->edges[i], axis));
        if (i != first && i != second && sine > c->builder->angle) room = tp_lesser(sine, room);
    }
    for (int signs = 0; signs < 8; signs++) {
        tp_triple direction = tp_times(signs & 4 ? -1 : 1, axis);
        for (int k = 0; k < 2; k++)
            direction = tp_plus(direction, (signs >> k & 1 ? -room : room) * STEPS[k],
                                tp_across(c->edges[k ? second : first], axis));
        probe(c, direction, first, second);
    }
}

/* It goes to the region of the valley that most nearly faces its way. */
static bool add_cone(const corner *c, const cone *own) {
    tp_triple *edges = TP_TAKE(c->builder->arena, tp_triple, c->n_edges);
    if (!edges) return false;
    tp_saddle saddle = {own->index, c->floor, .vertex = {c->region, 0, c->at, .edges = edges}};
    for (int i = 0; i < c->n_edges; i++)
        if (own->is_bound[i])
            edges[saddle.vertex.n_edges++] = tp_times(tp_inner(c->edges[i], own->inner) > 0 ? -1 : 1, c->edges[i]);
    double most = -INFINITY;
    for (int i = 0; i < c->n_valleys; i++) {
        const tp_ridge *valley = c->valleys[i];
        double cosine = tp_inner(tp_direction(tp_plus(valley->normal[0], 1, valley->normal[1])), own->inner);
        if (!(cosine > most)) continue;
        most = cosine;
        saddle.vertex.region = valley->region;
    }
    return file(c->builder, saddle.vertex.region, &saddle, TP_VERTEX_ITEM, tp_aabb_of_point(c->at));
}

static bool add_corner(tp_builder *b, const tp_tree all[2], tp_triple at) {
    corner c = {b, .at = at, .near = SAME_POINT * b->tolerance, .floor = -1};
    bool is_plain = survey(&c, all), is_made = true;
    for (int i = 0; is_plain && i < c.n_edges; i++)
        for (int j = 0; j < i; j++) probe_about(&c, i, j);
    for (int k = 0; k < c.n_cones && is_made; k++) is_made = add_cone(&c, &c.cones[k]);
    is_made &= !c.scratch.failed;
    tp_arena_free(&c.scratch);
    return is_made;
}

/* Files a region's features or saddles among those of the whole solid, and the ends that may be such corners. */
static bool gather(tp_builder *b, const tp_tree *own, bool are_saddles, tp_tree *all, tp_tree *ends) {
    for (int i = 0; i < own->n_entries; i++) {
        const tp_entry *entry = &own->entries[i];
        if (!tp_tree_add_entry(&b->scratch, all, entry)) return false;
        if (entry->kind != TP_RIDGE_ITEM) continue;
        const tp_ridge *ridge = are_saddles ? &((const tp_saddle *)entry->item)->ridge : entry->item;
        for (int k = 0; k < 2; k++)
            if (ridge->turn[k] != TP_CONVEX &&
                !tp_tree_add(&b->scratch, ends, tp_aabb_of_point(ridge->end[k]), TP_OTHER_ITEM, &ridge->end[k]))
                return false;
    }
    return true;
}

bool tp_add_corner_saddles(tp_builder *b) {
    tp_tree all[2] = {{0}, {0}}, ends = {0};
    for (const tp_region *r = b->solid->regions; r < b->solid->regions + b->solid->n_regions; r++)
        if (!gather(b, &r->features, false, &all[0], &ends) || !gather(b, &r->saddles, true, &all[1], &ends))
            return false;
    if (!ends.n_entries) return true;
    if (!tp_tree_build(&b->scratch, &all[0]) || !tp_tree_build(&b->scratch, &all[1]) ||
        !tp_tree_build(&b->scratch, &ends))
        return false;
    for (const tp_entry *end = ends.entries; end < ends.entries + ends.n_entries; end++) {
        tp_walk walk;
        tp_walk_near(&walk, &ends, end->bounds, SAME_POINT * b->tolerance);
        bool is_first = true;
        while (is_first && tp_walk_next(&walk)) is_first = walk.next > end;
        if (is_first && !add_corner(b, all, end->bounds.low)) return false;
    }
    return true;
}
