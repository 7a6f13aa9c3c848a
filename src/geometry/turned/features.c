#include "geometry/turned/features.h"

#include "geometry/turned/turned.h"

#include <string.h>

/* Faces that lie within this share of the size from one plane are one. A spare border is so many sizes away. */
static const double COPLANAR = 1e-9, FAR_BORDER = 1e3;

static int most_faces(const tp_shape *convex) {
    return convex->polyhedron ? convex->polyhedron->n_faces : 2 * convex->n_vertices - 4;
}

/* Rounding may split a vertex of more than three edges. */
int tp_most_edges(const tp_shape *convex) {
    const tp_polyhedron *p = convex->polyhedron;
    return convex->rounding ? 3 * most_faces(convex) - 6 : p ? p->first[p->n_faces] / 2 : 3 * convex->n_vertices - 6;
}

/* No face has more corners, and no vertex more edges, than half of all edges. */
tp_feature_room tp_room_for(const tp_shape *convex) {
    int faces = most_faces(convex), edges = tp_most_edges(convex);
    if (edges > TP_MOST_CREASES) return (tp_feature_room){.faces = faces};
    int vertices = convex->rounding ? 2 * faces - 4 : convex->n_vertices;
    int most = (faces < vertices ? faces : vertices) - 1;
    return (tp_feature_room){faces, most, edges, vertices, most};
}

static void put(double *numbers, tp_triple v) { memcpy(numbers, v.at, sizeof v.at); }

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

typedef struct lister {
    const tp_polyhedron *core;
    const tp_feature_room *room;
    double *numbers;
    bool is_sharp;
    uint64_t taken[TP_MOST_CREASES]; /* by face: the groups of its edges so far */
} lister;

/* Edges of no common face may share a group. */
static int group_of_edge(lister *l, int face, int other) {
    int group = 0;
    while ((l->taken[face] | l->taken[other]) >> group & 1) group++;
    l->taken[face] |= (uint64_t)1 << group;
    l->taken[other] |= (uint64_t)1 << group;
    return group;
}

static void add_border(lister *l, int face, int k, tp_triple normal) {
    const tp_polyhedron *p = l->core;
    int from = corner_of(p, face, k), to = corner_of(p, face, k + 1), other = face_along(p, to, from);
    tp_triple at = p->vertices[from], way = tp_direction(tp_minus(p->vertices[to], at)), out = tp_across(way, normal);
    tp_triple next = tp_direction(tp_area_of_face(p, other));
    double *own = l->numbers + tp_face_in(l->room, face), *vertex = l->numbers + tp_vertex_in(l->room, from);
    for (int i = 0; i < 3; i++) {
        own[TP_FACE_LOW + i] = k ? fmin(own[TP_FACE_LOW + i], at.at[i]) : at.at[i];
        own[TP_FACE_HIGH + i] = k ? fmax(own[TP_FACE_HIGH + i], at.at[i]) : at.at[i];
    }
    double *border = own + TP_FACE_BORDERS + TP_BORDER_SIZE * (ptrdiff_t)own[TP_FACE_COUNT]++;
    put(border + TP_BORDER_NORMAL, out);
    border[TP_BORDER_OFFSET] = tp_inner(out, at);
    border[TP_BORDER_SLOPE] = l->is_sharp ? tp_inner(next, out) / (1 + tp_inner(next, normal)) : 0;
    put(vertex + TP_VERTEX_AT, at);
    if (vertex[TP_VERTEX_COUNT] < l->room->degree)
        put(vertex + TP_VERTEX_EDGES + 3 * (ptrdiff_t)vertex[TP_VERTEX_COUNT]++, way);
    if (from > to || l->numbers[TP_N_EDGES] == l->room->edges) return;
    double *edge = l->numbers + tp_edge_in(l->room, (ptrdiff_t)l->numbers[TP_N_EDGES]++);
    const tp_triple vectors[] = {at, p->vertices[to], way, normal, next, tp_times(-1, out), tp_across(way, next)};
    for (ptrdiff_t i = 0; i < TP_COUNT(vectors); i++) put(edge + TP_EDGE_VECTORS + 3 * i, vectors[i]);
    edge[TP_EDGE_GROUP] = group_of_edge(l, face, other);
}

/* A spare face repeats the first, and shares its points. Spare edges and vertices are buried at the middle. A vertex's
 * spare edges go there too. */
static void fill_room(const lister *l) {
    const tp_polyhedron *p = l->core;
    const tp_feature_room *room = l->room;
    double *numbers = l->numbers, size = 0;
    tp_triple middle = {{0}};
    for (int i = 0; i < p->n_vertices; i++) middle = tp_plus(middle, 1.0 / p->n_vertices, p->vertices[i]);
    for (int i = 0; i < p->n_vertices; i++) size = fmax(tp_length(p->vertices[i]), size);
    for (int f = 0; f < room->faces; f++) {
        double *face = numbers + tp_face_in(room, f);
        if (f >= p->n_faces)
            memcpy(face, numbers + TP_FIRST_FACE, (size_t)(tp_face_in(room, 1) - TP_FIRST_FACE) * sizeof *face);
        for (ptrdiff_t k = (ptrdiff_t)face[TP_FACE_COUNT]; k < room->corners; k++)
            face[TP_FACE_BORDERS + TP_BORDER_SIZE * k + TP_BORDER_OFFSET] = FAR_BORDER * size;
    }
    for (int e = (int)numbers[TP_N_EDGES]; e < room->edges; e++) {
        double *edge =
            memcpy(numbers + tp_edge_in(room, e), numbers + tp_edge_in(room, 0), TP_EDGE_SIZE * sizeof *edge);
        put(edge + TP_EDGE_VECTORS, middle);
        put(edge + TP_EDGE_VECTORS + 3, middle);
    }
    for (int v = 0; v < room->vertices; v++) {
        double *vertex = numbers + tp_vertex_in(room, v);
        if (v >= p->n_vertices) put(vertex + TP_VERTEX_AT, middle);
        for (ptrdiff_t k = (ptrdiff_t)vertex[TP_VERTEX_COUNT]; k < room->degree; k++)
            put(vertex + TP_VERTEX_EDGES + 3 * k,
                tp_direction(tp_minus(middle, p->vertices[v < p->n_vertices ? v : 0])));
    }
}

void tp_list_features(const tp_polyhedron *core, bool is_sharp, const tp_feature_room *room, double *numbers) {
    lister l = {core, room, numbers, .is_sharp = is_sharp};
    memset(numbers, 0, (size_t)tp_size_of_features(room) * sizeof *numbers);
    numbers[TP_N_FACES] = core->n_faces;
    numbers[TP_N_VERTICES] = core->n_vertices;
    for (int face = 0; face < core->n_faces && face < room->faces; face++) {
        tp_triple normal = tp_direction(tp_area_of_face(core, face));
        double *own = numbers + tp_face_in(room, face);
        put(own + TP_FACE_NORMAL, normal);
        own[TP_FACE_OFFSET] = tp_inner(normal, tp_corner_of_face(core, face, 0));
        for (int k = 0; k < tp_count_corners(core, face) && k < room->corners; k++)
            if (corner_of(core, face, k) < room->vertices) add_border(&l, face, k, normal);
    }
    fill_room(&l);
}

/* A row whose hull has a flaw fails by its other survey. */
void tp_survey_features(const void *data, void *work, const double *inputs, double *results) {
    const tp_feature_survey *of = data;
    tp_arena arena = {0};
    tp_polyhedron whole = of->survey.polyhedron ? *of->survey.polyhedron : (tp_polyhedron){0}, core;
    tp_hull_flaw flaw = TP_SOUND_HULL;
    if (!of->survey.polyhedron) {
        const tp_triple *points = memcpy(work, inputs + 1, (size_t)of->survey.n_vertices * sizeof *points);
        double size = 0;
        for (int i = 1; i < of->survey.n_vertices; i++) size = fmax(tp_length(tp_minus(points[i], points[0])), size);
        flaw = tp_convex_hull(&arena, points, of->survey.n_vertices, COPLANAR * size, &whole);
    }
    if (!flaw) flaw = tp_core_of(&arena, &whole, inputs[0] > 0 ? inputs[0] : 0, &core);
    if (flaw)
        memset(results, 0, (size_t)tp_size_of_features(&of->room) * sizeof *results);
    else
        tp_list_features(&core, !(inputs[0] > 0), &of->room, results);
    tp_arena_free(&arena);
}

int tp_sides_in_rows(const tp_shape *shape, tp_plane *sides) {
    const tp_feature_room room = tp_room_for(shape);
    for (int f = 0; f < room.faces; f++) {
        const tp_expr *face = tp_features_in_rows(shape) + tp_face_in(&room, f), *n = face + TP_FACE_NORMAL;
        sides[f] = (tp_plane){tp_mat_vec(shape->axes, tp_vec_of(n[0], n[1], n[2])),
                              shape->rounding ? tp_add(face[TP_FACE_OFFSET], shape->rounding) : face[TP_FACE_OFFSET]};
    }
    return room.faces;
}
