#include "geometry/contour/contour.h"
#include "geometry/ellipsoid/features.h"
#include "geometry/saddle.h"
#include "geometry/solid/build.h"
#include "geometry/solid/walk.h"

static tp_region *region_in(const tp_builder *b, int region) {
    return &b->solid->regions[region - b->solid->first_region];
}

/* In a plane, its normals lie about the bisector of its edges. */
static tp_facing facing_of(const tp_vertex *vertex) {
    static const double LEAST_SINE = 1e-7; /* below which rounding hides the bisector */
    tp_triple inward = vertex->n_edges == 2 ? tp_plus(vertex->edges[0], 1, vertex->edges[1]) : (tp_triple){{0}};
    double sine = tp_lesser(tp_length(inward) / 2, 1); /* of half the turn */
    if (sine < LEAST_SINE) return (tp_facing){.radius = INFINITY};
    return (tp_facing){tp_times(-0.5 / sine, inward), sine * sqrt(2 / (1 + sqrt(1 - sine * sine)))};
}

bool tp_add_vertex(tp_builder *b, tp_vertex *vertex) { return tp_add_facing_vertex(b, vertex, facing_of(vertex)); }

bool tp_add_facing_vertex(tp_builder *b, tp_vertex *vertex, tp_facing facing) {
    for (int i = 0; i < b->n_balls; i++)
        vertex->is_rounded |=
            b->balls[i].region == vertex->region &&
            tp_length(tp_minus(vertex->at, *b->balls[i].vertices)) <= b->balls[i].radius + b->tolerance;
    return tp_tree_add_entry(b->arena, &region_in(b, vertex->region)->features,
                             &(tp_entry){tp_aabb_of_point(vertex->at), facing, vertex, TP_VERTEX_ITEM});
}

bool tp_add_ridge(tp_builder *b, const tp_ridge *ridge) {
    return tp_add_facing_ridge(b, ridge, (tp_facing){.radius = INFINITY});
}

bool tp_add_facing_ridge(tp_builder *b, const tp_ridge *ridge, tp_facing facing) {
    return tp_tree_add_entry(b->arena, &region_in(b, ridge->region)->features,
                             &(tp_entry){tp_aabb_of_points(ridge->end, 2), facing, ridge, TP_RIDGE_ITEM});
}

bool tp_add_face(tp_builder *b, const tp_face *face, tp_aabb bounds) {
    for (int k = 0; k < face->n_borders; k++) region_in(b, face->region)->has_seams |= face->borders[k].turn == TP_FLAT;
    return tp_tree_add_entry(b->arena, &region_in(b, face->region)->features,
                             &(tp_entry){bounds, {face->normal, 0}, face, TP_FACE_ITEM});
}

static bool file_cell(tp_builder *b, const tp_cell *cell) {
    if (!cell->n_vertices) {
        b->half_spaces[b->n_half_spaces++] = cell;
        return true;
    }
    return tp_tree_add(b->arena, &b->cells, cell->bounds, TP_OTHER_ITEM, cell) &&
           tp_tree_add(b->arena, &region_in(b, cell->region)->cells, cell->bounds, TP_OTHER_ITEM, cell);
}

static bool is_lone(const tp_builder *b, const tp_cell *cell) {
    for (int h = 0; h < b->n_half_spaces; h++)
        for (int i = 0; i < cell->n_vertices; i++)
            if (tp_height(b->half_spaces[h]->facets[0].plane, cell->vertices[i]) <= b->tolerance) return false;
    tp_walk walk;
    tp_walk_near(&walk, &b->cells, cell->bounds, 2 * b->tolerance);
    for (const tp_cell *other; (other = tp_walk_next(&walk));)
        if (other != cell) return false;
    return true;
}

static bool add_half_space(tp_builder *b, const tp_cell *cell) {
    if (!tp_half_space_is_exposed(b, cell)) return true;
    tp_region *region = region_in(b, cell->region);
    tp_face *faces = tp_arena_grow(b->arena, region->half_spaces, (size_t)region->n_half_spaces, sizeof *faces);
    const tp_border *none = TP_TAKE(b->arena, tp_border, 0); /* to which, unlike NULL, its count may be added */
    if (!faces || !none) return false;
    tp_plane plane = cell->facets[0].plane;
    faces[region->n_half_spaces++] = (tp_face){cell->region, 0, plane.normal, plane.point, none};
    region->half_spaces = faces;
    return true;
}

static bool add_cell(tp_builder *b, const tp_cell *cell) {
    if (!cell->n_vertices) return add_half_space(b, cell);
    if (!is_lone(b, cell)) return tp_expose_cell(b, cell) && (!b->is_compliant || tp_find_footprints(b, cell));
    double *width = &region_in(b, cell->region)->bounds.width;
    *width = tp_lesser(cell->width, *width);
    return b->dimensions == 2 ? tp_add_lone_polygon(b, cell) : tp_add_lone_polyhedron(b, cell);
}

/* A region is as wide as the solid is thick under its faces, however it has been cut into parts. */
static void measure_thickness(const tp_builder *b) {
    for (const tp_patch *patch = b->patches.at; patch < b->patches.at + b->patches.count; patch++) {
        tp_triple middle = {{0}};
        for (int k = 0; k < patch->n_corners; k++) middle = tp_plus(middle, 1.0 / patch->n_corners, patch->corners[k]);
        double *width = &region_in(b, patch->region)->bounds.width;
        *width = tp_lesser(tp_chord_from(b, middle, tp_times(-1, patch->plane.normal)), *width);
    }
}

static double squared_reach(const tp_face *face, tp_triple centre, double least) {
    for (int k = 0; k < face->n_borders; k++) {
        tp_triple arm = tp_minus(face->borders[k].end[0], centre);
        least = tp_greater(least, tp_inner(arm, arm));
    }
    return least;
}

/* The region's own `bounds` have that thickness. */
static tp_region_bounds bounds_of(const tp_region *region) {
    tp_region_bounds bounds = {.width = INFINITY};
    for (int i = 0; i < region->cells.n_entries; i++)
        bounds.width = tp_lesser(bounds.width, ((const tp_cell *)region->cells.entries[i].item)->width);
    if (region->bounds.width < INFINITY) bounds.width = tp_greater(region->bounds.width, bounds.width);
    const tp_branch *root = region->features.root ? region->features.root : region->saddles.root;
    if (root) bounds.centre = tp_aabb_centre(&root->bounds);
    double squared = 0;
    for (int i = 0; i < region->features.n_entries; i++)
        if (region->features.entries[i].kind == TP_FACE_ITEM)
            squared = squared_reach(region->features.entries[i].item, bounds.centre, squared);
    for (int i = 0; i < region->saddles.n_entries; i++)
        if (region->saddles.entries[i].kind == TP_FACE_ITEM)
            squared =
                squared_reach(&((const tp_saddle *)region->saddles.entries[i].item)->face, bounds.centre, squared);
    bounds.radius = region->n_half_spaces ? INFINITY : sqrt(squared);
    return bounds;
}

static bool finish_region(tp_arena *arena, tp_region *region, double rounding) {
    if (!tp_tree_build(arena, &region->features) || !tp_tree_build(arena, &region->cells) ||
        !tp_tree_build(arena, &region->saddles))
        return false;
    region->bounds = bounds_of(region);
    region->bounds.radius += rounding;
    region->bounds.width += 2 * rounding;
    return tp_plan_walks(arena, region);
}

static bool build(tp_builder *b, const tp_part *parts, int n_parts) {
    tp_solid *solid = b->solid;
    int first = parts[0].region, last = first;
    for (int i = 1; i < n_parts; i++) {
        if (parts[i].region < first) first = parts[i].region;
        if (parts[i].region > last) last = parts[i].region;
    }
    solid->first_region = first;
    solid->n_regions = last - first + 1;
    solid->regions = TP_TAKE(b->arena, tp_region, solid->n_regions);
    b->half_spaces = TP_TAKE(b->arena, const tp_cell *, n_parts);
    tp_cell *cells = TP_TAKE(b->arena, tp_cell, n_parts);
    if (!solid->regions || !b->half_spaces || !cells) return false;

    solid->rounding = parts->rounding;
    b->is_compliant = parts->is_compliant;
    if (parts->is_ellipsoid) {
        const tp_ellipsoid *e = solid->ellipsoid = tp_ellipsoid_create(b->arena, parts->vertices);
        if (e) solid->regions->bounds = (tp_region_bounds){e->frame.shift, e->most, 2 * e->least};
        return e;
    }
    for (int i = 0; i < n_parts; i++)
        if (!tp_make_cell(b->arena, b->dimensions, &parts[i], &cells[i]) || !file_cell(b, &cells[i])) return false;
    if (!tp_tree_build(b->arena, &b->cells)) return false;
    tp_choose_tolerance(b, cells, n_parts);
    solid->tolerance = b->tolerance;
    for (int r = 0; r < solid->n_regions; r++) solid->regions[r].bounds.width = INFINITY;
    for (int i = 0; i < n_parts; i++)
        if (!add_cell(b, &cells[i])) return false;
    if (b->patches.count && !(tp_merge_patches(b) && tp_find_borders(b) && tp_join_ridges(b))) return false;
    if (b->patches.count && b->is_compliant && !tp_add_corner_saddles(b)) return false;
    if (b->patches.count) measure_thickness(b);
    for (int r = 0; r < solid->n_regions; r++)
        if (!finish_region(b->arena, &solid->regions[r], solid->rounding)) return false;
    return true;
}

const tp_solid *tp_solid_create(tp_arena *arena, int dimensions, const tp_part *parts, int n_parts) {
    tp_builder b = {.arena = arena, .solid = TP_TAKE(arena, tp_solid, 1), .dimensions = dimensions};
    for (; n_parts && parts[n_parts - 1].radius > 0; b.n_balls++) b.balls = &parts[--n_parts];
    bool built = b.solid && (!n_parts || build(&b, parts, n_parts));
    tp_arena_free(&b.scratch);
    if (!built) arena->failed = true;
    return built ? b.solid : NULL;
}

const tp_region *tp_region_of(const tp_solid *solid, int region) {
    static const tp_region empty = {.bounds.width = INFINITY};
    int index = region - solid->first_region;
    return index >= 0 && index < solid->n_regions ? &solid->regions[index] : &empty;
}

tp_region_bounds tp_bounds_of_region(const tp_solid *solid, int region) {
    if (!solid->is_curved) return tp_region_of(solid, region)->bounds;
    const tp_contour_region *own = tp_region_of_contour(solid->contour, region);
    return (tp_region_bounds){{{own->centre.x, own->centre.y}}, own->radius, own->width};
}
