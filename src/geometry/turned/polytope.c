/* The faces, edges and vertices of a box, a convex or a plane, as a turned shape meets them. */
#include "geometry/turned/catalogue.h"
#include "geometry/turned/features.h"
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

static tp_vec vector_in(const tp_expr *numbers) { return tp_vec_of(numbers[0], numbers[1], numbers[2]); }

/* What differs from row to row takes all its room. */
static int count_in(tp_expr count, int room) { return tp_is_constant(count) ? (int)count->value : room; }

static void read_face(const tp_expr *own, int room, tp_facet *face) {
    *face = (tp_facet){vector_in(own + TP_FACE_NORMAL), vector_in(own + TP_FACE_LOW), vector_in(own + TP_FACE_HIGH),
                       own[TP_FACE_OFFSET], .n_borders = count_in(own[TP_FACE_COUNT], room)};
    for (ptrdiff_t k = 0; k < face->n_borders; k++) {
        const tp_expr *border = own + TP_FACE_BORDERS + TP_BORDER_SIZE * k;
        face->borders[k] = (tp_plane){vector_in(border + TP_BORDER_NORMAL), border[TP_BORDER_OFFSET]};
        face->slopes[k] = border[TP_BORDER_SLOPE];
    }
}

static bool read_features(tp_arena *arena, const tp_expr *numbers, const tp_feature_room *room, tp_turned_side *side) {
    side->facets = TP_TAKE(arena, tp_facet, side->n_facets = count_in(numbers[TP_N_FACES], room->faces));
    side->creases = TP_TAKE(arena, tp_crease, side->n_creases = count_in(numbers[TP_N_EDGES], room->edges));
    side->apexes = TP_TAKE(arena, tp_apex, side->n_apexes = count_in(numbers[TP_N_VERTICES], room->vertices));
    if (!side->facets || !side->creases || !side->apexes) return false;
    for (int i = 0; i < side->n_facets; i++) read_face(numbers + tp_face_in(room, i), room->corners, &side->facets[i]);
    for (int i = 0; i < side->n_creases; i++) {
        const tp_expr *own = numbers + tp_edge_in(room, i), *v = own + TP_EDGE_VECTORS;
        side->creases[i] = (tp_crease){{vector_in(v), vector_in(v + 3)},      vector_in(v + 6),
                                       {vector_in(v + 9), vector_in(v + 12)}, {vector_in(v + 15), vector_in(v + 18)},
                                       count_in(own[TP_EDGE_GROUP], i),       NULL};
    }
    for (int i = 0; i < side->n_apexes; i++) {
        const tp_expr *own = numbers + tp_vertex_in(room, i);
        tp_apex *apex = &side->apexes[i];
        *apex = (tp_apex){vector_in(own + TP_VERTEX_AT), .n_edges = count_in(own[TP_VERTEX_COUNT], room->degree),
                          .group = i};
        for (ptrdiff_t k = 0; k < apex->n_edges; k++) apex->edges[k] = vector_in(own + TP_VERTEX_EDGES + 3 * k);
    }
    return true;
}

tp_catalogue *tp_catalogue_if_fine(tp_arena *arena, const tp_shape *shape) {
    if (!shape->polyhedron || tp_most_edges(shape) <= TP_MOST_CREASES) return NULL;
    tp_polyhedron core = *shape->polyhedron;
    if (shape->typical_radius > 0 && tp_core_of(arena, shape->polyhedron, shape->typical_radius, &core)) {
        arena->failed = true;
        return NULL;
    }
    return tp_catalogue_of(arena, &core, shape->typical_radius == 0);
}

static bool describe_convex(tp_arena *arena, tp_turned_side *side) {
    const tp_shape *shape = side->placed.shape;
    const tp_feature_room room = tp_room_for(shape);
    side->width = shape->numbers[TP_CONVEX_WIDTH];
    if (!room.edges) {
        side->rounding = tp_like(side->rounding, shape->typical_radius);
        return (side->catalogue = tp_catalogue_if_fine(arena, shape));
    }
    if (tp_features_in_rows(shape)) return read_features(arena, tp_features_in_rows(shape), &room, side);
    int count = tp_size_of_features(&room);
    double *values = TP_TAKE(arena, double, count);
    tp_expr *numbers = TP_TAKE(arena, tp_expr, count);
    tp_polyhedron core;
    if (!values || !numbers || tp_core_of(arena, shape->polyhedron, shape->typical_radius, &core)) return false;
    side->rounding = tp_like(side->rounding, shape->typical_radius);
    tp_list_features(&core, shape->typical_radius == 0, &room, values);
    for (int i = 0; i < count; i++) numbers[i] = tp_like(side->rounding, values[i]);
    return read_features(arena, numbers, &room, side);
}

bool tp_describe_polytope(tp_arena *arena, tp_turned_side *side) {
    const tp_shape *shape = side->placed.shape;
    if (shape->rounding) side->rounding = shape->rounding;
    if (shape->type == &tp_convex_type) return describe_convex(arena, side);
    if (!tp_has_surface(shape, TP_SURFACE_HALF_SPACE)) return describe_box(arena, side);
    side->facets = TP_TAKE(arena, tp_facet, side->n_facets = 1);
    if (side->facets) *side->facets = (tp_facet){shape->direction, .offset = side->rounding};
    return side->facets;
}
