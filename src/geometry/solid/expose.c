/* What is left of each facet when the other parts are taken from it. */
#include "geometry/solid/build.h"
#include "geometry/solid/segment.h"

/* Which of two parts keeps the surface that they share: a half-space, then the lower region, then the earlier part. */
static bool outranks(const tp_cell *a, const tp_cell *b) {
    if (!a->n_vertices != !b->n_vertices) return !a->n_vertices;
    return a->region != b->region ? a->region < b->region : a < b;
}

bool tp_half_space_is_exposed(const tp_builder *b, const tp_cell *cell) {
    tp_plane own = cell->facets[0].plane;
    for (int h = 0; h < b->n_half_spaces; h++) {
        tp_plane other = b->half_spaces[h]->facets[0].plane;
        double height = tp_height(other, own.point);
        if (tp_same_direction(b, own.normal, other.normal) &&
            height <= (outranks(b->half_spaces[h], cell) ? b->tolerance : -b->tolerance) && b->half_spaces[h] != cell)
            return false;
        if (tp_same_direction(b, own.normal, tp_times(-1, other.normal)) && height <= b->tolerance) return false;
    }
    return true;
}

typedef enum place { INSIDE, OUTSIDE, ACROSS } place;

/* A plane of another cell, as it bears on the pieces of one facet. */
typedef struct tp_blade {
    tp_plane plane;
    place all;    /* of every piece; ACROSS if that depends on the piece */
    double slack; /* the height that a corner gains by moving one tolerance in the facet */
} blade;

static bool lies_in(const tp_cell *cell, const tp_facet *facet, tp_plane plane, double tolerance) {
    for (int k = 0; k < facet->n_corners; k++)
        if (fabs(tp_height(plane, cell->vertices[facet->corners[k]])) > tolerance) return false;
    return facet->n_corners > 0;
}

/* A flush facet is inside if it is glued to the other, or faces the same way and is outranked. Whole facets decide what
 * is flush, and the same from either side, so that two never both give way. */
static blade blade_of(const tp_builder *b, const tp_cell *cell, const tp_facet *facet, const tp_cell *other,
                      const tp_facet *its) {
    blade result = {its->plane, ACROSS, b->tolerance * tp_length(tp_across(facet->plane.normal, its->plane.normal))};
    if (lies_in(cell, facet, its->plane, b->tolerance) || lies_in(other, its, facet->plane, b->tolerance))
        result.all = tp_inner(facet->plane.normal, its->plane.normal) < 0 || outranks(other, cell) ? INSIDE : OUTSIDE;
    return result;
}

static place place_of(const tp_patch *patch, const blade *by) {
    if (by->all != ACROSS) return by->all;
    bool above = false, below = false;
    for (int k = 0; k < patch->n_corners; k++) {
        double height = tp_height(by->plane, patch->corners[k]);
        above |= height > by->slack;
        below |= height < -by->slack;
    }
    return !below ? OUTSIDE : above ? ACROSS : INSIDE;
}

/* The piece of a patch on one side of a plane that crosses it: above for a `sign` of 1, below for -1. */
static bool clip(tp_builder *b, tp_patch patch, const blade *by, double sign, tp_patch *piece) {
    int n = patch.n_corners, count = 0;
    tp_triple *corners = TP_TAKE(&b->scratch, tp_triple, 2 * n);
    if (!corners) return false;
    for (int k = 0; k < n; k++) {
        tp_triple p = patch.corners[k], q = patch.corners[k + 1 < n ? k + 1 : 0];
        double from = sign * tp_height(by->plane, p), to = sign * tp_height(by->plane, q);
        if (from >= -by->slack) corners[count++] = p;
        bool crosses = tp_lesser(from, to) < -by->slack && tp_greater(from, to) > by->slack;
        if (crosses && (n > 2 || k == 0)) corners[count++] = tp_plus(p, from / (from - to), tp_minus(q, p));
    }
    *piece = patch;
    piece->corners = corners;
    piece->n_corners = n > 2 ? tp_drop_straight_corners(corners, count, b->tolerance) : count;
    piece->bounds = tp_aabb_of_points(corners, piece->n_corners);
    return true;
}

/* Too narrow to have sides of its own. */
static bool is_sliver(const tp_patch *patch, double tolerance) {
    const tp_triple *c = patch->corners;
    if (patch->n_corners == 2) return tp_distance(c[0], c[1]) <= tolerance;
    for (int k = 0; k < 3 && patch->n_corners == 3; k++)
        if (tp_distance_to_segment((tp_triple[]){c[(k + 1) % 3], c[(k + 2) % 3]}, c[k]) <= tolerance) return true;
    return false;
}

/* Puts in patch i's place what is outside the blades. A patch that they miss is not split. */
static bool cut(tp_builder *b, int i, const blade *blades, int n_blades) {
    tp_patch rest = b->patches.at[i], outside;
    int before = b->patches.count;
    for (const blade *by = blades; by < blades + n_blades; by++) {
        place where = place_of(&rest, by);
        if (where == OUTSIDE) {
            b->patches.count = before;
            return true;
        }
        if (where == INSIDE) continue;
        if (!clip(b, rest, by, 1, &outside) || !clip(b, rest, by, -1, &rest)) return false;
        if (!is_sliver(&outside, b->tolerance) && !tp_append_patch(&b->scratch, &b->patches, &outside)) return false;
    }
    b->patches.at[i] = b->patches.at[--b->patches.count];
    return true;
}

/* A facet and its pieces, which are the patches from `first` on. */
typedef struct exposure {
    const tp_cell *cell;
    const tp_facet *facet;
    tp_patch whole;
    int first;
} exposure;

static bool subtract(tp_builder *b, const exposure *e, const tp_cell *other) {
    if (other->n_facets > b->blade_room) {
        b->blade_room = 2 * other->n_facets;
        b->blades = TP_TAKE(&b->scratch, blade, b->blade_room);
        if (!b->blades) return false;
    }
    int n = 0;
    for (int f = 0; f < other->n_facets; f++) {
        b->blades[n] = blade_of(b, e->cell, e->facet, other, &other->facets[f]);
        place where = place_of(&e->whole, &b->blades[n]);
        if (where == OUTSIDE) return true;
        n += where == ACROSS;
    }
    for (int i = b->patches.count - 1; i >= e->first; i--) {
        if (other->n_vertices && tp_aabb_apart(&b->patches.at[i].bounds, &other->bounds, 2 * b->tolerance)) continue;
        if (!cut(b, i, b->blades, n)) return false;
    }
    return true;
}

static bool expose_facet(tp_builder *b, const tp_cell *cell, const tp_facet *facet) {
    int n = facet->n_corners, first = b->patches.count;
    tp_triple *corners = TP_TAKE(&b->scratch, tp_triple, n);
    if (!corners) return false;
    for (int k = 0; k < n; k++) corners[k] = cell->vertices[facet->corners[k]];
    tp_patch whole = {cell->region, n, facet->plane, corners, .bounds = tp_aabb_of_points(corners, n)};
    const exposure e = {cell, facet, whole, first};
    if (!tp_append_patch(&b->scratch, &b->patches, &whole)) return false;

    for (int h = 0; h < b->n_half_spaces; h++)
        if (!subtract(b, &e, b->half_spaces[h])) return false;
    tp_walk walk;
    tp_walk_near(&walk, &b->cells, whole.bounds, 2 * b->tolerance);
    for (const tp_cell *other; b->patches.count > first && (other = tp_walk_next(&walk));)
        if (other != cell && !subtract(b, &e, other)) return false;
    for (int i = first; i < b->patches.count; i++)
        if (!tp_find_sides(b, &b->patches.at[i])) return false;
    return true;
}

bool tp_expose_cell(tp_builder *b, const tp_cell *cell) {
    for (int f = 0; f < cell->n_facets; f++)
        if (!expose_facet(b, cell, &cell->facets[f])) return false;
    return true;
}

static bool stands_on(const tp_builder *b, const tp_cell *cell, tp_plane floor) {
    bool is_above = false, touches = false;
    for (int i = 0; i < cell->n_vertices; i++) {
        bool is_high = tp_height(floor, cell->vertices[i]) > b->tolerance;
        is_above |= is_high;
        touches |= !is_high;
    }
    return is_above && touches;
}

/* The facets of a cell that cross a floor. NULL without memory. */
static const blade *blades_across(tp_builder *b, const tp_cell *cell, tp_plane floor, int *count) {
    blade *blades = TP_TAKE(&b->scratch, blade, cell->n_facets);
    *count = 0;
    for (const tp_facet *f = cell->facets; blades && f < cell->facets + cell->n_facets; f++) {
        double sine = tp_length(tp_across(floor.normal, f->plane.normal));
        if (sine > b->angle) blades[(*count)++] = (blade){f->plane, ACROSS, b->tolerance * sine};
    }
    return blades;
}

/* It has no corners if the cell only touches the floor at an edge. */
static bool find_section(tp_builder *b, const tp_cell *cell, tp_plane floor, tp_patch *section) {
    int n_blades, n = b->dimensions == 2 ? 2 : 4;
    const blade *blades = blades_across(b, cell, floor, &n_blades);
    tp_triple *corners = TP_TAKE(&b->scratch, tp_triple, n);
    if (!blades || !corners) return false;
    tp_triple middle = tp_plus(cell->centre, -tp_height(floor, cell->centre), floor.normal);
    tp_triple x = {{0, 0, 1}};
    if (fabs(floor.normal.at[2]) > M_SQRT1_2) x = (tp_triple){{1, 0, 0}};
    x = tp_direction(tp_across(x, floor.normal));
    tp_triple y = n == 2 ? tp_times(-1, x) : tp_across(floor.normal, x);
    double size = 2 * tp_distance(cell->bounds.low, cell->bounds.high);
    for (int k = 0; k < n; k++) corners[k] = tp_plus(middle, (k < 2) == (n == 4) ? size : -size, k % 2 ? y : x);
    *section = (tp_patch){cell->region, n, floor, corners, .bounds = tp_aabb_of_points(corners, n)};
    for (const blade *by = blades; by < blades + n_blades && section->n_corners; by++) {
        place where = place_of(section, by);
        if (where == ACROSS && !clip(b, *section, by, -1, section)) return false;
        if (where == OUTSIDE || is_sliver(section, b->tolerance)) section->n_corners = 0;
    }
    return true;
}

static bool cut_footprint(tp_builder *b, const tp_cell *other, tp_plane floor, int first) {
    int count;
    const blade *blades = blades_across(b, other, floor, &count);
    for (int i = b->patches.count - 1; blades && count && i >= first; i--)
        if (!cut(b, i, blades, count)) return false;
    return blades;
}

/* Its pieces are the last patches for a while. */
static bool add_footprint(tp_builder *b, const tp_cell *cell, const tp_cell *half_space) {
    tp_plane floor = half_space->facets[0].plane;
    tp_patch section;
    int first = b->patches.count;
    if (!find_section(b, cell, floor, &section)) return false;
    if (section.n_corners && !tp_append_patch(&b->scratch, &b->patches, &section)) return false;
    tp_walk walk;
    tp_walk_near(&walk, &b->cells, cell->bounds, 0);
    for (const tp_cell *other; (other = tp_walk_next(&walk));)
        if (other < cell && stands_on(b, other, floor) && !cut_footprint(b, other, floor, first)) return false;
    for (int i = first; i < b->patches.count; i++)
        if (!tp_find_sides(b, &b->patches.at[i]) || !tp_add_footprint(b, &b->patches.at[i], half_space->region))
            return false;
    b->patches.count = first;
    return true;
}

bool tp_find_footprints(tp_builder *b, const tp_cell *cell) {
    for (int h = 0; h < b->n_half_spaces; h++)
        if (stands_on(b, cell, b->half_spaces[h]->facets[0].plane) && tp_half_space_is_exposed(b, b->half_spaces[h]) &&
            !add_footprint(b, cell, b->half_spaces[h]))
            return false;
    return true;
}
