#include "geometry/turned/catalogue.h"

#include <stdlib.h>

static bool take_table(tp_arena *arena, tp_feature_table *table, int count, int n_columns) {
    size_t blocks = (size_t)(n_columns + TP_KNOT_PARTS - 1) / TP_KNOT_PARTS;
    *table = (tp_feature_table){count, TP_TAKE(arena, tp_table_piece, blocks * ((size_t)count + 1)),
                                TP_TAKE(arena, tp_piece_list, n_columns)};
    if (!table->cells || !table->columns) return false;
    for (int k = 0; k < n_columns; k++)
        table->columns[k] = (tp_piece_list){table->cells + (ptrdiff_t)(k / TP_KNOT_PARTS) * (count + 1), count,
                                            (tp_piece_part)(k % TP_KNOT_PARTS)};
    return true;
}

static void put(const tp_feature_table *table, int row, int column, tp_triple v) {
    for (int k = 0; k < 3; k++) *tp_listed(table, row, column + k) = v.at[k];
}

/* The sides of the faces. Those that leave a vertex are a list through `next`, which counts from 1. */
typedef struct lister {
    const tp_polyhedron *core;
    tp_catalogue *c;
    int *head, *next, *to, *face;
    int *rows; /* of each vertex, from 1 */
    bool *is_listed;
    tp_triple middle;
} lister;

static int side_between(const lister *l, int from, int to) {
    int side = l->head[from] - 1;
    while (l->to[side] != to && l->next[side]) side = l->next[side] - 1;
    return side;
}

static int degree_of(const lister *l, int vertex) {
    int degree = 0;
    for (int side = l->head[vertex]; side; side = l->next[side - 1]) degree++;
    return degree;
}

/* Spare edges go to the middle, where they lean on nothing. */
static void list_vertex(const lister *l, int vertex, int row) {
    const tp_feature_table *table = &l->c->of[TP_LISTED_VERTEX];
    tp_triple at = l->core->vertices[vertex];
    int degree = degree_of(l, vertex), side = l->head[vertex];
    put(table, row, 0, at);
    put(table, row, TP_VERTEX_COLUMNS - 3, tp_listed_triple(&l->c->of[TP_LISTED_FACE], l->face[side - 1], 0));
    for (int k = 0, passed = 0; k < l->c->degree; k++) {
        for (; side && passed < (degree > l->c->degree ? k * degree / l->c->degree : k); passed++)
            side = l->next[side - 1];
        tp_triple edge = tp_minus(side ? l->core->vertices[l->to[side - 1]] : l->middle, at);
        put(table, row, 3 + 4 * k, tp_direction(edge));
        *tp_listed(table, row, 6 + 4 * k) = tp_length(edge);
    }
}

static void list_side(const lister *l, int side, bool is_sharp, int counts[2]) {
    const tp_feature_table *of = l->c->of;
    int from = l->core->corners[side], twin = side_between(l, l->to[side], from);
    tp_triple normal = tp_listed_triple(&of[TP_LISTED_FACE], l->face[side], 0),
              next = tp_listed_triple(&of[TP_LISTED_FACE], l->face[twin], 0);
    tp_triple at = l->core->vertices[from], end = l->core->vertices[l->to[side]];
    tp_triple way = tp_direction(tp_minus(end, at)), out = tp_across(way, normal);
    put(&of[TP_LISTED_BORDER], side, 0, out);
    *tp_listed(&of[TP_LISTED_BORDER], side, 3) = tp_inner(out, at);
    *tp_listed(&of[TP_LISTED_BORDER], side, 4) = is_sharp ? tp_inner(next, out) / (1 + tp_inner(next, normal)) : 0;
    if (!l->rows[from]) list_vertex(l, from, (l->rows[from] = ++counts[TP_LISTED_VERTEX]) - 1);
    if (l->is_listed[twin] || counts[TP_LISTED_EDGE] == of[TP_LISTED_EDGE].count) return;
    l->is_listed[side] = true;
    const tp_triple vectors[] = {at, end, way, normal, next, tp_times(-1, out), tp_across(way, next)};
    for (int i = 0; i < TP_COUNT(vectors); i++) put(&of[TP_LISTED_EDGE], counts[TP_LISTED_EDGE], 3 * i, vectors[i]);
    counts[TP_LISTED_EDGE]++;
}

static void link_sides(lister *l) {
    const tp_polyhedron *p = l->core;
    for (int f = 0; f < p->n_faces; f++) {
        tp_triple normal = tp_direction(tp_area_of_face(p, f));
        put(&l->c->of[TP_LISTED_FACE], f, 0, normal);
        *tp_listed(&l->c->of[TP_LISTED_FACE], f, 3) = tp_inner(normal, tp_corner_of_face(p, f, 0));
        *tp_listed(&l->c->of[TP_LISTED_FACE], f, 4) = p->first[f];
        if (tp_count_corners(p, f) > l->c->most_corners) l->c->most_corners = tp_count_corners(p, f);
        for (int k = p->first[f]; k < p->first[f + 1]; k++) {
            l->to[k] = p->corners[k + 1 < p->first[f + 1] ? k + 1 : p->first[f]];
            l->face[k] = f;
            l->next[k] = l->head[p->corners[k]];
            l->head[p->corners[k]] = k + 1;
        }
    }
    for (int i = 0; i < p->n_vertices; i++) {
        int degree = degree_of(l, i);
        if (degree > l->c->degree) l->c->degree = degree < TP_LISTED_DEGREE ? degree : TP_LISTED_DEGREE;
        l->middle = tp_plus(l->middle, 1.0 / p->n_vertices, p->vertices[i]);
        l->c->radius = fmax(tp_length(p->vertices[i]), l->c->radius);
    }
}

/* The faces with the most corners come first. The rows for no feature repeat the first, so that they are finite. */
static void list_all(lister *l, bool is_sharp) {
    const tp_polyhedron *p = l->core;
    int counts[2] = {0};
    link_sides(l);
    for (int most = l->c->most_corners; most; most /= 2)
        for (int f = 0; f < p->n_faces; f++)
            for (int k = p->first[f]; k < p->first[f + 1]; k++)
                if (tp_count_corners(p, f) <= most && tp_count_corners(p, f) > most / 2)
                    list_side(l, k, is_sharp, counts);
    for (int kind = 0; kind < 2; kind++)
        for (int k = 0; k < (kind ? TP_EDGE_COLUMNS : TP_VERTEX_COLUMNS); k++)
            *tp_listed(&l->c->of[kind], l->c->of[kind].count, k) = *tp_listed(&l->c->of[kind], 0, k);
}

tp_catalogue *tp_catalogue_of(tp_arena *arena, const tp_polyhedron *core, bool is_sharp) {
    int n_sides = core->first[core->n_faces];
    tp_catalogue *c = TP_TAKE(arena, tp_catalogue, 1);
    if (!c) return NULL;
    *c = (tp_catalogue){.arena = arena, .core = *core};
    tp_arena scratch = {0};
    lister l = {core,
                c,
                TP_TAKE(&scratch, int, core->n_vertices),
                TP_TAKE(&scratch, int, n_sides),
                TP_TAKE(&scratch, int, n_sides),
                TP_TAKE(&scratch, int, n_sides),
                TP_TAKE(&scratch, int, core->n_vertices),
                .is_listed = TP_TAKE(&scratch, bool, n_sides)};
    bool has_room = l.head && l.next && l.to && l.face && l.rows && l.is_listed &&
                    take_table(arena, &c->of[TP_LISTED_VERTEX], core->n_vertices, TP_VERTEX_COLUMNS) &&
                    take_table(arena, &c->of[TP_LISTED_EDGE], n_sides / 2, TP_EDGE_COLUMNS) &&
                    take_table(arena, &c->of[TP_LISTED_FACE], core->n_faces, TP_PLANE_COLUMNS) &&
                    take_table(arena, &c->of[TP_LISTED_BORDER], n_sides, TP_PLANE_COLUMNS);
    if (has_room) list_all(&l, is_sharp);
    tp_arena_free(&scratch);
    const tp_sphere_tree *faces = has_room ? tp_trees_of(c, TP_LISTED_FACE, 1) : NULL;
    c->of_points = (tp_zone_query){
        c, c->radius, .form = {.kind = TP_DOME}, .kind = TP_LISTED_FACE, .root = faces, .is_exact = true};
    arena->failed |= !faces;
    return faces ? c : NULL;
}

typedef struct item {
    double key;
    int index;
    tp_triple end[2]; /* or, of a face, opposite corners of a box that holds it */
    tp_triple normal;
} item;

static item item_of(const tp_catalogue *c, tp_listed_kind kind, int index) {
    const tp_feature_table *table = &c->of[kind];
    tp_triple first = tp_listed_triple(table, index, 0);
    item own = {0, index, {first, first}, first};
    if (kind == TP_LISTED_EDGE) {
        own.end[1] = tp_listed_triple(table, index, 3);
        own.normal = tp_plus(tp_listed_triple(table, index, 9), 1, tp_listed_triple(table, index, 12));
    }
    if (kind == TP_LISTED_VERTEX) own.normal = tp_listed_triple(table, index, TP_VERTEX_COLUMNS - 3);
    for (int i = 0; kind == TP_LISTED_FACE && i < 3 * tp_count_corners(&c->core, index); i++) {
        double x = tp_corner_of_face(&c->core, index, i / 3).at[i % 3];
        own.end[0].at[i % 3] = i < 3 ? x : fmin(x, own.end[0].at[i % 3]);
        own.end[1].at[i % 3] = i < 3 ? x : fmax(x, own.end[1].at[i % 3]);
    }
    return own;
}

static int compare_items(const void *first, const void *second) {
    const item *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->index - b->index;
}

/* Its plane is across their mean normal. `faces` is NULL unless they are its. */
static void fit_around(const item *items, int count, const tp_polyhedron *faces, tp_sphere_tree *own) {
    tp_triple sum = {{0}};
    for (const item *it = items; it < items + count; it++) sum = tp_plus(sum, 1, it->normal);
    own->normal = tp_length(sum) > 0 ? tp_direction(sum) : (tp_triple){{0, 0, 1}};
    for (const item *it = items; it < items + count; it++)
        for (int k = 0; k < (faces ? tp_count_corners(faces, it->index) : 2); k++) {
            tp_triple off = tp_minus(faces ? tp_corner_of_face(faces, it->index, k) : it->end[k], own->centre);
            own->radius = fmax(tp_length(off), own->radius);
            own->thickness = fmax(fabs(tp_inner(off, own->normal)), own->thickness);
        }
}

/* It is halved across its greatest width. Gives the room that is left. */
static tp_sphere_tree *gather(item *items, int count, const tp_polyhedron *faces, tp_sphere_tree *own,
                              tp_sphere_tree *room) {
    tp_triple low = items->end[0], high = low;
    for (int i = 0; i < 6 * count; i++) {
        double x = items[i / 6].end[i / 3 % 2].at[i % 3];
        low.at[i % 3] = fmin(x, low.at[i % 3]), high.at[i % 3] = fmax(x, high.at[i % 3]);
    }
    *own =
        (tp_sphere_tree){tp_times(0.5, tp_plus(low, 1, high)), .item = count > 1 ? -1 : items->index, .halves = room};
    fit_around(items, count, faces, own);
    if (count == 1) return room;
    int axis = 0;
    for (int k = 1; k < 3; k++)
        if (high.at[k] - low.at[k] > high.at[axis] - low.at[axis]) axis = k;
    for (item *it = items; it < items + count; it++) it->key = it->end[0].at[axis] + it->end[1].at[axis];
    qsort(items, (size_t)count, sizeof *items, compare_items);
    return gather(items + count / 2, count - count / 2, faces, room + 1,
                  gather(items, count / 2, faces, room, room + 2));
}

const tp_sphere_tree *tp_trees_of(tp_catalogue *c, tp_listed_kind kind, int n_classes) {
    const tp_feature_table *table = &c->of[kind];
    if (c->roots[kind][n_classes]) return c->roots[kind][n_classes];
    tp_sphere_tree *roots = TP_TAKE(c->arena, tp_sphere_tree, 2 * table->count);
    item *items = TP_TAKE(c->arena, item, table->count / n_classes + 1);
    if (!roots || !items) return NULL;
    tp_sphere_tree *room = roots + n_classes;
    for (int first = 0; first < n_classes; first++) {
        int count = 0;
        for (int i = first; i < table->count; i += n_classes) items[count++] = item_of(c, kind, i);
        room = gather(items, count, kind == TP_LISTED_FACE ? &c->core : NULL, &roots[first], room);
    }
    return c->roots[kind][n_classes] = roots;
}
