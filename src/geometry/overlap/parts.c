/* Which of a solid's convex parts a feature belongs to. */
#include "geometry/overlap/mesh.h"
#include "geometry/overlap/overlap.h"
#include "geometry/solid/layout.h"

/* Normals that differ by less than this are one. */
static const double SAME_NORMAL = 1e-6;

/* Parts that meet either bury a vertex, or make a valley or a seam. */
bool tp_has_separate_parts(const tp_solid *solid) {
    int buried = 0;
    for (const tp_region *region = solid->regions; region < solid->regions + solid->n_regions; region++) {
        for (int i = 0; i < region->cells.n_entries; i++)
            buried += ((const tp_cell *)region->cells.entries[i].item)->n_vertices;
        for (int i = 0; i < region->features.n_entries; i++) {
            const tp_entry *entry = &region->features.entries[i];
            buried -= entry->kind == TP_VERTEX_ITEM && !((const tp_vertex *)entry->item)->is_rounded;
            const tp_face *face = entry->item;
            for (int k = 0; entry->kind == TP_FACE_ITEM && k < face->n_borders; k++)
                if (face->borders[k].turn != TP_CONVEX) return false;
        }
    }
    return !buried;
}

bool tp_meet_part_by_part(const tp_side side[2]) {
    for (const tp_side *own = side; own < side + 2; own++)
        if (own->solid && !tp_region_of(own->solid, own->region)->n_half_spaces && !tp_has_separate_parts(own->solid))
            return false;
    return true;
}

int tp_part_of_feature(const tp_side *side, const tp_feature *feature) {
    const tp_tree *cells = side->solid ? &tp_region_of(side->solid, side->region)->cells : NULL;
    if (!cells || cells->n_entries < 2) return 0;
    tp_triple point = feature->vertex  ? feature->vertex->at
                      : feature->ridge ? feature->ridge->end[0]
                                       : feature->face->borders->end[0];
    tp_walk walk;
    tp_walk_near(&walk, cells, tp_aabb_of_point(point), 2 * side->solid->tolerance);
    int part = 0;
    double least = INFINITY;
    for (const tp_cell *cell; (cell = tp_walk_next(&walk));)
        for (int i = 0; i < cell->n_vertices; i++) {
            tp_triple apart = tp_minus(cell->vertices[i], point);
            if (tp_inner(apart, apart) < least)
                least = tp_inner(apart, apart), part = (int)(walk.next - 1 - cells->entries);
        }
    return part;
}

static bool lies_under(const tp_cell *cell, tp_plane plane, double tolerance) {
    int top = tp_descend_mesh(cell, tp_times(-1, plane.normal), 0);
    return fabs(tp_height(plane, cell->vertices[top])) <= 2 * tolerance;
}

uint64_t tp_parts_flush_with(const tp_side *side, const tp_feature *feature) {
    const tp_tree *cells = &tp_region_of(side->solid, side->region)->cells;
    if (feature->saddle || !cells->n_entries || cells->n_entries > TP_MOST_FLUSH_PARTS) return 0;
    if (feature->vertex) return (uint64_t)1 << tp_part_of_feature(side, feature);
    uint64_t parts = 0;
    for (int i = 0; i < cells->n_entries; i++) {
        bool is_flush = true;
        for (int k = 0; k < (feature->face ? 1 : 2); k++) {
            tp_plane plane = feature->face ? tp_plane_of(feature->face)
                                           : (tp_plane){feature->ridge->normal[k], feature->ridge->end[0]};
            is_flush &= lies_under(cells->entries[i].item, plane, side->solid->tolerance);
        }
        parts |= (uint64_t)is_flush << i;
    }
    return parts;
}

int64_t tp_plane_of_feature(const tp_side *side, const tp_feature *feature) {
    const tp_tree *cells = &tp_region_of(side->solid, side->region)->cells;
    int64_t before = 1;
    for (int i = 0; feature->face && !feature->saddle && i < cells->n_entries; i++) {
        const tp_cell *cell = cells->entries[i].item;
        bool is_flush = lies_under(cell, tp_plane_of(feature->face), side->solid->tolerance);
        for (int k = 0; is_flush && k < cell->n_facets; k++)
            if (tp_length(tp_minus(cell->facets[k].plane.normal, feature->face->normal)) < SAME_NORMAL)
                return before + k;
        before += cell->n_facets;
    }
    return 0;
}

static bool has_plane(const tp_region *region, tp_plane plane, double tolerance) {
    for (const tp_face *face = region->half_spaces; face && face < region->half_spaces + region->n_half_spaces; face++)
        if (tp_length(tp_minus(face->normal, plane.normal)) < SAME_NORMAL &&
            fabs(tp_height(plane, face->point)) <= 2 * tolerance)
            return true;
    for (int i = 0; i < region->cells.n_entries; i++)
        if (lies_under(region->cells.entries[i].item, plane, tolerance)) return true;
    return false;
}

bool tp_is_flush_with_others(const tp_solid *solid, int region) {
    const tp_region *own = tp_region_of(solid, region);
    for (int i = 0; own->has_seams && i < own->features.n_entries; i++) {
        if (own->features.entries[i].kind != TP_FACE_ITEM) continue;
        const tp_face *face = own->features.entries[i].item;
        bool has_seam = false;
        for (int k = 0; k < face->n_borders; k++) has_seam |= face->borders[k].turn == TP_FLAT;
        for (const tp_region *other = solid->regions; has_seam && other < solid->regions + solid->n_regions; other++)
            if (other != own && has_plane(other, tp_plane_of(face), solid->tolerance)) return true;
    }
    return false;
}
