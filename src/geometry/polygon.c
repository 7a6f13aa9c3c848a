/* A convex polygon against a line, a circle or a point. */
#include "geometry/polygon.h"

tp_edge tp_polygon_edge(const tp_shape *polygon, int i) {
    tp_vec start = polygon->vertices[i], run = tp_vec_sub(polygon->vertices[(i + 1) % polygon->n_vertices], start);
    tp_vec tangent = tp_unit(run);
    return (tp_edge){start, tp_vec_of(tangent.at[1], tp_neg(tangent.at[0]), tangent.at[2]), tp_norm(run)};
}

tp_edge tp_polygon_face(const tp_shape *polygon, int i) {
    tp_edge edge = tp_polygon_edge(polygon, i);
    tp_vec tangent = tp_edge_tangent(edge);
    tp_expr first = tp_like(edge.length, 0), last = edge.length;
    for (int j = 2; j < polygon->n_vertices; j++) {
        tp_vec to_vertex = tp_vec_sub(polygon->vertices[(i + j) % polygon->n_vertices], edge.start);
        tp_expr along = tp_dot(tangent, to_vertex);
        tp_expr in_line = tp_le(tp_abs(tp_dot(edge.normal, to_vertex)), tp_scale(10 * TP_FLUSH, tp_abs(along)));
        first = tp_select(in_line, tp_min(along, first), first);
        last = tp_select(in_line, tp_max(along, last), last);
    }
    return (tp_edge){tp_vec_fma(first, tangent, edge.start), edge.normal, tp_sub(last, first)};
}

tp_edge tp_select_edge(tp_expr mask, tp_edge yes, tp_edge no) {
    return (tp_edge){tp_vec_select(mask, yes.start, no.start), tp_vec_select(mask, yes.normal, no.normal),
                     tp_select(mask, yes.length, no.length)};
}

tp_expr tp_polygon_width(const tp_shape *polygon) {
    tp_expr least = NULL;
    for (int i = 0; i < polygon->n_vertices; i++) {
        tp_edge edge = tp_polygon_edge(polygon, i);
        tp_expr width = tp_like(edge.length, 0);
        for (int j = 0; j < polygon->n_vertices; j++)
            width = tp_max(width, tp_dot(edge.normal, tp_vec_sub(edge.start, polygon->vertices[j])));
        least = least ? tp_min(least, width) : width;
    }
    return least;
}

tp_touch *tp_polygon_on_line(tp_arena *arena, tp_placed a, tp_placed b, int *count) {
    *count = a.shape->n_vertices;
    tp_touch *touches = TP_TAKE(arena, tp_touch, *count);
    tp_expr width = tp_polygon_width(a.shape);
    for (int i = 0; touches && i < *count; i++)
        touches[i] = tp_vertex_on_flat(a, tp_vec_add(a.shape->at, a.shape->vertices[i]), b, width);
    return touches;
}

/* Where a point stands against one edge. */
typedef struct foot {
    tp_vec normal;
    tp_expr height, overhang; /* over the edge's line, and along it past the nearer end [m] */
} foot;

static foot nearest_foot(const tp_shape *polygon, tp_vec point) {
    foot best = {0};
    tp_expr least = NULL;
    for (int i = 0; i < polygon->n_vertices; i++) {
        tp_edge edge = tp_polygon_edge(polygon, i);
        tp_vec tangent = tp_edge_tangent(edge);
        tp_expr height = tp_sub(tp_dot(edge.normal, point), tp_dot(edge.normal, edge.start));
        tp_expr along = tp_sub(tp_dot(tangent, point), tp_dot(tangent, edge.start));
        tp_expr overhang = tp_sub(along, tp_clamp(along, tp_like(along, 0), edge.length));
        tp_expr square = tp_fma(overhang, overhang, tp_square(height));
        tp_expr nearer = least ? tp_lt(square, least) : NULL;
        least = least ? tp_min(square, least) : square;
        best = !nearer ? (foot){edge.normal, height, overhang}
                       : (foot){tp_vec_select(nearer, edge.normal, best.normal), tp_select(nearer, height, best.height),
                                tp_select(nearer, overhang, best.overhang)};
    }
    return best;
}

tp_touch *tp_round_on_polygon(tp_arena *arena, tp_placed a, tp_placed b, int *count) {
    foot at = nearest_foot(b.shape, tp_local_separation(a, b));
    tp_expr width = tp_polygon_width(b.shape);
    /* An overhang that is lost in the rounding of the squared distance is none. */
    tp_expr rounding = tp_fma(tp_like(width, 1e-7), tp_abs(at.height), tp_scale(TP_FLUSH, width));
    tp_expr corner = tp_gt(tp_abs(at.overhang), rounding);
    tp_vec tangent = tp_edge_tangent((tp_edge){.normal = at.normal});
    tp_vec away = tp_vec_fma(at.overhang, tangent, tp_vec_scale(at.height, at.normal));
    return tp_single_touch(arena, tp_round_on_faceted(a, b, (tp_facet){at.normal, at.height, corner, away, width}),
                           count);
}
