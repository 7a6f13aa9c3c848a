/* Pictures of convex shapes in space, as the faces of a hull. */
#include "geometry/shapes/convex.h"

/* A picture of more vertices than this, or of rounded ones, has those that lie furthest in a few directions. */
enum { MOST_DRAWN_VERTICES = 300 };
/* Faces that are this share of the size from one plane are drawn as one. */
static const double SAME_PLANE = 1e-7;

tp_triple tp_drawn_direction(int index) {
    static const double tangents[] = {-1, -0.577, -0.268, 0, 0.268, 0.577, 1};
    int axis = index / 49 % 3;
    tp_triple direction;
    direction.at[axis] = index < TP_DRAWN_DIRECTIONS / 2 ? 1 : -1;
    direction.at[(axis + 1) % 3] = tangents[index % 7];
    direction.at[(axis + 2) % 3] = tangents[index / 7 % 7];
    return tp_direction(direction);
}

static void draw_face(const tp_polyhedron *p, int face, const tp_pen *pen) {
    static const tp_paint shades[] = {TP_PAINT_DARK, TP_PAINT_SOLID, TP_PAINT_LIGHT};
    tp_triple normal = tp_direction(tp_area_of_face(p, face)), first = tp_corner_of_face(p, face, 0);
    tp_triple u = tp_direction(tp_minus(tp_corner_of_face(p, face, 1), first)), v = tp_across(normal, u);
    int axis = fabs(normal.at[1]) > fabs(normal.at[0]);
    if (fabs(normal.at[2]) > fabs(normal.at[axis])) axis = 2;
    pen->begin(pen->context, shades[axis], u.at, v.at, tp_inner(normal, first));
    for (int k = 0; k < tp_count_corners(p, face); k++) {
        tp_triple corner = tp_corner_of_face(p, face, k);
        pen->to(pen->context, tp_inner(corner, u), tp_inner(corner, v), 0);
    }
    pen->end(pen->context);
}

void tp_draw_hull(const tp_triple *points, int count, const tp_pen *pen) {
    tp_arena arena = {0};
    tp_polyhedron hull;
    double size = 0;
    for (int i = 1; i < count; i++) size = fmax(tp_length(tp_minus(points[i], points[0])), size);
    if (!tp_convex_hull(&arena, points, count, SAME_PLANE * size, &hull))
        for (int f = 0; f < hull.n_faces; f++) draw_face(&hull, f, pen);
    tp_arena_free(&arena);
}

/* Adds the points of the rounded surface that lie furthest along a direction: all of a face or an edge, if they tie. */
static int add_furthest(const tp_polyhedron *core, double rounding, tp_triple direction, tp_triple *points, int room) {
    double most = -INFINITY, least = INFINITY;
    int count = 0;
    for (int i = 0; i < core->n_vertices; i++) {
        most = fmax(tp_inner(core->vertices[i], direction), most);
        least = fmin(tp_inner(core->vertices[i], direction), least);
    }
    for (int i = 0; i < core->n_vertices && count < room; i++)
        if (tp_inner(core->vertices[i], direction) >= most - SAME_PLANE * (most - least))
            points[count++] = tp_plus(core->vertices[i], rounding, direction);
    return count;
}

static void draw_swept(tp_arena *arena, const tp_polyhedron *core, double rounding, const tp_motion *axes,
                       const tp_pen *pen) {
    int n_faces = core->n_vertices <= MOST_DRAWN_VERTICES ? core->n_faces : 0, count = 0;
    int room = 4 * (TP_DRAWN_DIRECTIONS + MOST_DRAWN_VERTICES);
    tp_triple *points = TP_TAKE(arena, tp_triple, room);
    if (!points) return;
    for (int i = 0; i < TP_DRAWN_DIRECTIONS + n_faces; i++) {
        tp_triple direction = i < TP_DRAWN_DIRECTIONS ? tp_turned(axes, tp_drawn_direction(i))
                                                      : tp_direction(tp_area_of_face(core, i - TP_DRAWN_DIRECTIONS));
        count += add_furthest(core, rounding, direction, points + count, room - count);
    }
    tp_draw_hull(points, count, pen);
}

void tp_draw_faceted(const tp_shape *shape, const tp_pen *pen) {
    tp_arena arena = {0};
    tp_triple *points = TP_TAKE(&arena, tp_triple, shape->n_vertices);
    double rounding = shape->rounding ? tp_pen_value(pen, shape->rounding) : 0;
    tp_polyhedron whole, core;
    tp_motion axes = {0};
    for (int i = 0; i < 9; i++) axes.row[i / 3].at[i % 3] = tp_pen_value(pen, shape->axes.row[i / 3].at[i % 3]);
    for (int i = 0; points && i < 3 * shape->n_vertices; i++)
        points[i / 3].at[i % 3] = tp_pen_value(pen, shape->vertices[i / 3].at[i % 3]);
    rounding *= 0.999; /* a box may have no core at all */
    if (points && rounding == 0 && shape->n_vertices <= MOST_DRAWN_VERTICES)
        tp_draw_hull(points, shape->n_vertices, pen);
    else if (points && !tp_convex_hull(&arena, points, shape->n_vertices, 0, &whole) &&
             !tp_core_of(&arena, &whole, rounding, &core))
        draw_swept(&arena, &core, rounding, &axes, pen);
    tp_arena_free(&arena);
}
