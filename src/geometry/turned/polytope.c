/* The faces, edges and vertices of a box, a convex or a plane, as a turned shape meets them. */
#include "geometry/shapes/convex.h"
#include "geometry/turned/pairing.h"

static tp_vec unit(tp_graph *graph, int axis, double sign) {
    return tp_vec_constant(graph, sign * (axis % 3 == 0), sign * (axis % 3 == 1), sign * (axis % 3 == 2));
}

static double sign_of(int bit) { return bit ? 1 : -1; }

static tp_facet face_of_box(tp_vec half, int axis, double sign, tp_expr slope) {
    tp_graph *graph = slope->graph;
    tp_facet face = {unit(graph, axis, sign), tp_vec_neg(half), half, half.at[axis], .n_borders = 4};
    face.low.at[axis] = face.high.at[axis] = tp_scale(sign, half.at[axis]);
    for (int k = 0; k < 4; k++) {
        face.borders[k] = (tp_plane){unit(graph, axis + 1 + k / 2, sign_of(k % 2)), half.at[(axis + 1 + k / 2) % 3]};
        face.slopes[k] = slope;
    }
    return face;
}

/* It is in one group with the edge that is opposite. */
static tp_crease edge_of_box(tp_vec half, int axis, int corner) {
    tp_graph *graph = half.at[0]->graph;
    tp_crease edge = {.direction = unit(graph, axis, 1), .group = 2 * axis + (corner % 2 != corner / 2)};
    for (int k = 0; k < 2; k++) {
        edge.normal[k] = unit(graph, axis + 1 + k, sign_of(corner >> k & 1));
        edge.leaving[!k] = tp_vec_neg(edge.normal[k]);
    }
    for (int i = 0; i < 6; i++) {
        tp_expr sign = tp_add(edge.normal[0].at[i % 3], edge.normal[1].at[i % 3]);
        edge.end[i / 3].at[i % 3] = tp_mul(i % 3 == axis ? tp_like(sign, sign_of(i / 3)) : sign, half.at[i % 3]);
    }
    return edge;
}

static bool describe_box(tp_arena *arena, tp_turned_side *side) {
    const tp_expr *size = side->placed.shape->own;
    tp_graph *graph = size[0]->graph;
    side->facets = TP_TAKE(arena, tp_facet, side->n_facets = 6);
    side->creases = TP_TAKE(arena, tp_crease, side->n_creases = 12);
    side->apexes = TP_TAKE(arena, tp_apex, side->n_apexes = 8);
    if (!side->facets || !side->creases || !side->apexes) return false;
    side->width = tp_min(size[0], tp_min(size[1], size[2]));
    tp_vec half;
    for (int k = 0; k < 3; k++) half.at[k] = tp_sub(tp_scale(0.5, size[k]), side->rounding);
    tp_expr slope = tp_number(tp_not(tp_is_positive(side->rounding)));
    for (int i = 0; i < 6; i++) side->facets[i] = face_of_box(half, i / 2, sign_of(i % 2), slope);
    for (int i = 0; i < 12; i++) side->creases[i] = edge_of_box(half, i / 4, i % 4);
    for (int i = 0; i < 8; i++) {
        tp_apex *apex = &side->apexes[i];
        apex->n_edges = 3;
        apex->group = i;
        for (int k = 0; k < 3; k++) {
            apex->at.at[k] = tp_scale(sign_of(i >> k & 1), half.at[k]);
            apex->edges[k] = unit(graph, k, -sign_of(i >> k & 1));
        }
    }
    return true;
}

static tp_vec constant(const tp_turned_side *side, tp_triple v) {
    return tp_vec_constant(side->rounding->graph, v.at[0], v.at[1], v.at[2]);
}

static int corner_of(const tp_polyhedron *p, int face, int k) {
    return p->corners[p->first[face] + k % tp_count_corners(p, face)];
}

/* The face that runs from one vertex to the other. */
static int face_along(const tp_polyhedron *p, int from, int to) {
    for (int face = 0; face < p->n_faces; face++)
        for (int k = 0; k < tp_count_corners(p, face); k++)
            if (corner_of(p, face, k) == from && corner_of(p, face, k + 1) == to) return face;
    return 0;
}

/* Edges of no common face may share a group. `taken` has the groups of each face's edges so far. */
static int group_of_edge(uint64_t *taken, int face, int other) {
    int group = 0;
    while ((taken[face] | taken[other]) >> group & 1) group++;
    taken[face] |= (uint64_t)1 << group;
    taken[other] |= (uint64_t)1 << group;
    return group;
}

static void add_face(tp_turned_side *side, const tp_polyhedron *p, int face, uint64_t *taken) {
    tp_triple normal = tp_direction(tp_area_of_face(p, face));
    tp_vec first = constant(side, tp_corner_of_face(p, face, 0));
    tp_facet *facet = &side->facets[face];
    *facet = (tp_facet){constant(side, normal), first, first, tp_dot(constant(side, normal), first),
                        .n_borders = tp_count_corners(p, face)};
    for (int k = 0; k < facet->n_borders; k++) {
        int from = corner_of(p, face, k), to = corner_of(p, face, k + 1), other = face_along(p, to, from);
        tp_triple way = tp_direction(tp_minus(p->vertices[to], p->vertices[from])), out = tp_across(way, normal);
        tp_triple next = tp_direction(tp_area_of_face(p, other));
        tp_vec at = constant(side, p->vertices[from]);
        for (int i = 0; i < 3; i++) {
            facet->low.at[i] = tp_min(facet->low.at[i], at.at[i]);
            facet->high.at[i] = tp_max(facet->high.at[i], at.at[i]);
        }
        facet->borders[k] = (tp_plane){constant(side, out), tp_dot(constant(side, out), at)};
        double slope = tp_inner(next, out) / (1 + tp_inner(next, normal));
        facet->slopes[k] = tp_like(facet->offset, tp_is_value(side->rounding, 0) ? slope : 0);
        tp_apex *apex = &side->apexes[from];
        apex->at = at;
        apex->group = from;
        apex->edges[apex->n_edges++] = constant(side, way);
        if (from > to) continue;
        side->creases[side->n_creases++] =
            (tp_crease){{at, constant(side, p->vertices[to])},
                        constant(side, way),
                        {constant(side, normal), constant(side, next)},
                        {constant(side, tp_times(-1, out)), constant(side, tp_across(way, next))},
                        group_of_edge(taken, face, other)};
    }
}

static bool describe_convex(tp_arena *arena, tp_turned_side *side) {
    const tp_shape *shape = side->placed.shape;
    tp_polyhedron core;
    uint64_t taken[TP_MOST_CREASES] = {0};
    if (tp_core_of(arena, shape->polyhedron, shape->typical_radius, &core)) return false;
    side->rounding = tp_like(side->rounding, shape->typical_radius);
    side->width = shape->numbers[TP_CONVEX_WIDTH];
    side->facets = TP_TAKE(arena, tp_facet, side->n_facets = core.n_faces);
    side->creases = TP_TAKE(arena, tp_crease, core.first[core.n_faces] / 2);
    side->apexes = TP_TAKE(arena, tp_apex, side->n_apexes = core.n_vertices);
    if (!side->facets || !side->creases || !side->apexes) return false;
    for (int face = 0; face < core.n_faces; face++) add_face(side, &core, face, taken);
    return true;
}

bool tp_describe_polytope(tp_arena *arena, tp_turned_side *side) {
    const tp_shape *shape = side->placed.shape;
    if (shape->rounding) side->rounding = shape->rounding;
    if (shape->polyhedron) return describe_convex(arena, side);
    if (!tp_has_surface(shape, TP_SURFACE_HALF_SPACE)) return describe_box(arena, side);
    side->facets = TP_TAKE(arena, tp_facet, side->n_facets = 1);
    if (side->facets) *side->facets = (tp_facet){shape->direction, .offset = side->rounding};
    return side->facets;
}
