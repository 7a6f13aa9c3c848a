/* `polygon`, which is convex. */
#include "geometry/shapes/polygon.h"

static const tp_field keys[] = {{"vertices", TP_REQUIRED, TP_VERTICES, .unit = "m"}, {0}};

/* Twice the area of a triangle, positive if it runs counter-clockwise. */
static tp_expr turn_of(tp_vec a, tp_vec b, tp_vec c) { return tp_cross(tp_vec_sub(b, a), tp_vec_sub(c, a)).at[2]; }

/* No corner turns right, and no triangle of the fan from the first vertex does either, as one of a star would. */
static void demand_convex(const tp_shape_reader *reader, const tp_vec *v, int n, tp_expr twice_area) {
    tp_expr zero = tp_like(twice_area, 0), rounding = tp_scale(-1e-12, twice_area);
    tp_expr distinct = tp_boolean(zero->graph, true), convex = tp_gt(twice_area, zero);
    for (int i = 0; i < n; i++) {
        tp_vec next = v[(i + 1) % n], edge = tp_vec_sub(next, v[i]);
        distinct = tp_and(distinct, tp_gt(tp_dot(edge, edge), zero));
        convex = tp_and(convex, tp_ge(turn_of(v[i], next, v[(i + 2) % n]), rounding));
        convex = tp_and(convex, tp_ge(turn_of(v[0], v[i], next), rounding));
    }
    reader->demand(reader->context, "vertices", distinct, NULL, "the polygon's neighbouring vertices must differ");
    reader->demand(reader->context, "vertices", convex, NULL,
                   "the polygon must be convex, with an area and its vertices in order; split any other outline into "
                   "convex shapes");
}

static void finish(tp_shape *polygon, const tp_shape_reader *reader) {
    int n = polygon->n_vertices;
    const tp_vec *given = polygon->vertices;
    tp_vec *ordered = reader->take(reader->context, n);
    tp_expr zero = tp_like(polygon->at.at[0], 0), twice_area = zero;
    for (int i = 2; i < n; i++) twice_area = tp_add(twice_area, turn_of(given[0], given[i - 1], given[i]));
    for (int i = 0; i < n; i++) ordered[i] = tp_vec_select(tp_lt(twice_area, zero), given[n - 1 - i], given[i]);
    demand_convex(reader, ordered, n, tp_abs(twice_area));
    for (int i = 0; i < n; i++) ordered[i] = tp_mat_vec(polygon->axes, ordered[i]);
    polygon->vertices = ordered;
}

tp_shape_bound tp_polygon_bound(const tp_shape *polygon) {
    tp_expr radius = tp_like(polygon->at.at[0], 0), share = tp_like(radius, 1.0 / polygon->n_vertices);
    tp_vec mean = tp_vec_zero(radius->graph);
    for (int i = 0; i < polygon->n_vertices; i++) mean = tp_vec_fma(share, polygon->vertices[i], mean);
    for (int i = 0; i < polygon->n_vertices; i++)
        radius = tp_max(radius, tp_norm(tp_vec_sub(polygon->vertices[i], mean)));
    return (tp_shape_bound){tp_vec_add(polygon->at, mean), radius};
}

/* A fan of triangles from the first vertex. */
static tp_mass mass(const tp_shape *polygon) {
    const tp_vec *v = polygon->vertices;
    tp_mass_moments sum = tp_no_moments(v->at[0]->graph);
    for (int i = 2; i < polygon->n_vertices; i++)
        sum = tp_moments_fma(tp_like(sum.size, 1),
                             tp_triangle_moments(tp_vec_sub(v[i - 1], v[0]), tp_vec_sub(v[i], v[0])), sum);
    return tp_central_mass(sum, tp_shape_vertex(polygon, 0));
}

static int sides(const tp_shape *polygon, tp_plane *planes) {
    for (int i = 0; i < polygon->n_vertices; i++) {
        tp_vec along = tp_unit(tp_vec_sub(polygon->vertices[(i + 1) % polygon->n_vertices], polygon->vertices[i]));
        tp_vec normal = tp_vec_of(along.at[1], tp_neg(along.at[0]), along.at[2]);
        planes[i] = (tp_plane){normal, tp_dot(normal, polygon->vertices[i])};
    }
    return polygon->n_vertices;
}

void tp_polygon_outline(const tp_shape *polygon, const tp_pen *pen) {
    pen->begin(pen->context, TP_PAINT_SOLID, (double[]){1, 0, 0}, (double[]){0, 1, 0}, 0);
    for (const tp_vec *v = polygon->vertices; v < polygon->vertices + polygon->n_vertices; v++)
        pen->to(pen->context, tp_pen_value(pen, v->at[0]), tp_pen_value(pen, v->at[1]), 0);
    pen->end(pen->context);
}

const tp_shape_type tp_polygon_type = {"polygon",        2,    "box", TP_SURFACE_FACETED, keys, finish,
                                       tp_polygon_bound, mass, sides, tp_polygon_outline, NULL};
