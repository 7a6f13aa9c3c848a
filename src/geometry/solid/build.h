/* The stages that build a solid. Those that give a bool give false without memory.
 *
 * A part that meets no other gives its own features. The facets of the rest are cut down to the patches that are
 * exposed; flush patches are merged; each patch finds the ones beyond its sides; and ridges and vertices follow from
 * that. */
#pragma once

#include "geometry/solid/layout.h"

/* A convex piece of a plane: a polygon, a segment in two dimensions, or, with no corners, the whole of it. */
typedef struct tp_patch {
    int region, n_corners;
    tp_plane plane;
    const tp_triple *corners;
    const tp_triple *outward; /* across side k, which runs from corner k to the next; a segment's sides are its ends */
    tp_aabb bounds;

} tp_patch;

typedef struct tp_patches {
    int count;
    tp_patch *at;
} tp_patches;

typedef struct tp_builder {
    tp_arena *arena, scratch;
    tp_solid *solid;
    double tolerance, angle; /* within which lengths and directions are the same */
    int dimensions;
    bool is_compliant;
    tp_tree cells; /* the bounded ones */
    int n_balls, n_half_spaces;
    const tp_part *balls;
    const tp_cell **half_spaces;
    int blade_room;
    struct tp_blade *blades;
    tp_patches patches;
    tp_tree patch_tree;
    int n_ridges;
    tp_ridge *ridges; /* in pieces, and with their ends not yet known */
} tp_builder;

static inline bool tp_same_direction(const tp_builder *b, tp_triple u, tp_triple v) {
    tp_triple change = tp_minus(u, v);
    return tp_inner(change, change) <= b->angle * b->angle;
}

/* tolerance.c */
void tp_choose_tolerance(tp_builder *b, const tp_cell *cells, int n_cells);

/* create.c. These keep the pointer. */
bool tp_add_vertex(tp_builder *b, tp_vertex *vertex);
bool tp_add_ridge(tp_builder *b, const tp_ridge *ridge);
/* The same, of one whose normals are known to lie within `facing`. */
bool tp_add_facing_vertex(tp_builder *b, tp_vertex *vertex, tp_facing facing);
bool tp_add_facing_ridge(tp_builder *b, const tp_ridge *ridge, tp_facing facing);
bool tp_add_face(tp_builder *b, const tp_face *face, tp_aabb bounds);

/* chord.c. From a point of the solid, along a unit vector; it may be infinite. */
double tp_chord_from(const tp_builder *b, tp_triple start, tp_triple direction);

/* faces.c. The borders go round the patch. */
bool tp_add_faces(tp_builder *b, const tp_patch *patch, tp_border *borders, int count);

/* lone.c */
bool tp_add_lone_polygon(tp_builder *b, const tp_cell *cell);
bool tp_add_lone_polyhedron(tp_builder *b, const tp_cell *cell);

/* patch.c */

bool tp_append_patch(tp_arena *arena, tp_patches *list, const tp_patch *patch);
bool tp_find_sides(tp_builder *b, tp_patch *patch);
void tp_side_ends(const tp_patch *patch, int side, tp_triple end[2]);
/* Whether a stretch of a segment lies on a patch, and between which fractions of it. The segment may be a point. */
bool tp_stretch_on_patch(const tp_patch *patch, const tp_triple end[2], double tolerance, double fraction[2]);
bool tp_index_patches(tp_builder *b);

/* expose.c */
bool tp_half_space_is_exposed(const tp_builder *b, const tp_cell *cell);
bool tp_expose_cell(tp_builder *b, const tp_cell *cell);
/* What it stands on of the half-spaces, and no earlier cell does. */
bool tp_find_footprints(tp_builder *b, const tp_cell *cell);

/* saddles.c. These copy what they are given; `floor` is as in a tp_saddle. In a plane, a valley's ends are one. */
bool tp_add_valley(tp_builder *b, const tp_ridge *valley, int floor);
bool tp_add_footprint(tp_builder *b, const tp_patch *patch, int floor);
bool tp_add_corner_saddles(tp_builder *b); /* once all else has been added */

/* merge.c, borders.c and ridges.c */
bool tp_merge_patches(tp_builder *b);
bool tp_find_borders(tp_builder *b);
bool tp_join_ridges(tp_builder *b);
