#include "geometry/solid/cell.h"

#include <string.h>

#include "geometry/hull/polyhedron.h"
#include "geometry/overlap/mesh.h"
#include "geometry/solid/segment.h"

int tp_drop_straight_corners(tp_triple *corners, int n, double tolerance) {
    int kept = 0;
    for (int i = 0; i < n; i++) {
        tp_triple chord[2] = {corners[kept ? kept - 1 : n - 1], corners[i + 1 < n ? i + 1 : 0]};
        if (kept + n - i <= 3 || tp_distance_to_segment(chord, corners[i]) > tolerance) corners[kept++] = corners[i];
    }
    return kept;
}

static bool make_polygon(tp_arena *arena, tp_triple *vertices, tp_cell *cell) {
    int n = tp_drop_straight_corners(vertices, cell->n_vertices,
                                     TP_FLUSH * tp_distance(cell->bounds.low, cell->bounds.high));
    tp_facet *facets = TP_TAKE(arena, tp_facet, n);
    int *loop = TP_TAKE(arena, int, n + 1);
    if (!facets || !loop) return false;
    for (int i = 0; i < n; i++) loop[i] = i;
    for (int i = 0, far = 1; i < n; i++) {
        tp_triple side = tp_minus(vertices[loop[i + 1]], vertices[i]);
        tp_plane plane = {tp_direction((tp_triple){{side.at[1], -side.at[0], 0}}), vertices[i]};
        facets[i] = (tp_facet){plane, 2, loop + i};
        /* Rotating calipers: the farthest vertex only moves on. */
        while (tp_height(plane, vertices[loop[far + 1]]) < tp_height(plane, vertices[far])) far = loop[far + 1];
        cell->width = tp_lesser(cell->width, -tp_height(plane, vertices[far]));
    }
    cell->n_vertices = cell->n_facets = n;
    cell->facets = facets;
    return true;
}

/* From the facet's loop. The least depth under a facet is a box's width. */
static void place_facet(tp_cell *cell, tp_facet *facet) {
    const tp_triple *v = cell->vertices, first = v[facet->corners[0]];
    tp_triple area = {0};
    for (int k = 2; k < facet->n_corners; k++)
        area = tp_plus(area, 1,
                       tp_across(tp_minus(v[facet->corners[k - 1]], first), tp_minus(v[facet->corners[k]], first)));
    facet->plane = (tp_plane){tp_direction(area), first};
    double depth = 0;
    for (int i = 0; i < cell->n_vertices && depth < cell->width; i++)
        depth = tp_greater(depth, -tp_height(facet->plane, v[i]));
    cell->width = tp_lesser(cell->width, depth);
}

static bool make_box(tp_arena *arena, tp_cell *cell) {
    static const int loops[2][6][4] = {
        {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4}, {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}},
        {{0, 2, 6, 4}, {1, 5, 7, 3}, {0, 4, 5, 1}, {2, 3, 7, 6}, {0, 1, 3, 2}, {4, 6, 7, 5}},
    };
    const tp_triple *v = cell->vertices;
    bool left_handed = tp_inner(tp_across(tp_minus(v[1], v[0]), tp_minus(v[2], v[0])), tp_minus(v[4], v[0])) < 0;
    tp_facet *facets = TP_TAKE(arena, tp_facet, 6);
    if (!facets) return false;
    for (int f = 0; f < 6; f++) {
        facets[f] = (tp_facet){.n_corners = 4, .corners = loops[left_handed][f]};
        place_facet(cell, &facets[f]);
    }
    cell->n_facets = 6;
    cell->facets = facets;
    return true;
}

/* Each corner moves in along its edges. A core keeps this share of the rounding for its least size. */
static void shrink_box(const tp_part *part, tp_triple *vertices) {
    static const double THINNEST = 1e-6;
    for (int k = 0; k < 3; k++) {
        tp_triple edge = tp_minus(part->vertices[1 << k], part->vertices[0]);
        double length = tp_length(edge),
               share = tp_lesser(part->rounding, (length - THINNEST * part->rounding) / 2) / length;
        for (int i = 0; i < 8; i++) vertices[i] = tp_plus(vertices[i], i >> k & 1 ? -share : share, edge);
    }
}

static bool make_polyhedron(tp_arena *arena, const tp_polyhedron *p, tp_cell *cell) {
    tp_facet *facets = TP_TAKE(arena, tp_facet, p->n_faces);
    if (!facets) return false;
    for (int f = 0; f < p->n_faces; f++) {
        facets[f] = (tp_facet){.n_corners = tp_count_corners(p, f), .corners = p->corners + p->first[f]};
        place_facet(cell, &facets[f]);
    }
    cell->n_facets = p->n_faces;
    cell->facets = facets;
    return true;
}

static bool find_core(tp_arena *arena, const tp_part *part, tp_polyhedron *core) {
    tp_polyhedron whole = part->faces ? *part->faces : (tp_polyhedron){0};
    whole.vertices = part->vertices;
    if (!part->faces && tp_convex_hull(arena, part->vertices, part->n_vertices, 0, &whole)) return false;
    return !tp_core_of(arena, &whole, part->rounding, core);
}

bool tp_make_cell(tp_arena *arena, int dimensions, const tp_part *part, tp_cell *cell) {
    *cell = (tp_cell){.region = part->region, .width = INFINITY};
    int n = part->n_vertices;
    if (n == 1) {
        tp_facet *facet = TP_TAKE(arena, tp_facet, 1);
        if (facet) facet->plane = (tp_plane){tp_direction(part->normal), part->vertices[0]};
        cell->n_facets = 1;
        cell->facets = facet;
        return facet;
    }
    tp_polyhedron core = {n, .vertices = part->vertices};
    if (part->is_hull && !find_core(arena, part, &core)) return false;
    tp_triple *vertices = TP_TAKE(arena, tp_triple, n = core.n_vertices);
    if (!vertices) return false;
    memcpy(vertices, core.vertices, (size_t)n * sizeof *vertices);
    if (!part->is_hull && part->rounding > 0) shrink_box(part, vertices);
    cell->n_vertices = n;
    cell->vertices = vertices;
    cell->bounds = tp_aabb_of_points(vertices, n);
    for (int i = 0; i < n; i++) cell->centre = tp_plus(cell->centre, 1.0 / n, vertices[i]);
    if (dimensions == 2) return make_polygon(arena, vertices, cell);
    if (!(part->is_hull ? make_polyhedron(arena, &core, cell) : make_box(arena, cell))) return false;
    return !part->is_compliant || (cell->mesh = tp_mesh_create(arena, cell));
}
