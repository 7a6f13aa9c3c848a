/* The features of a part that meets no other, straight from its loops. */
#include "geometry/solid/build.h"

bool tp_add_lone_polygon(tp_builder *b, const tp_cell *cell) {
    int n = cell->n_vertices;
    tp_vertex *vertices = TP_TAKE(b->arena, tp_vertex, n);
    tp_face *faces = TP_TAKE(b->arena, tp_face, n);
    tp_border *borders = TP_TAKE(b->arena, tp_border, 2 * n);
    tp_triple *edges = TP_TAKE(b->arena, tp_triple, 2 * n);
    const tp_vertex **neighbours = TP_TAKE(b->arena, const tp_vertex *, 2 * n);
    if (!vertices || !faces || !borders || !edges || !neighbours) return false;
    for (int i = 0; i < n; i++, borders += 2, edges += 2, neighbours += 2) {
        int next = i + 1 < n ? i + 1 : 0;
        tp_triple p = cell->vertices[i], q = cell->vertices[next], normal = cell->facets[i].plane.normal;
        tp_triple before = cell->facets[i ? i - 1 : n - 1].plane.normal, after = cell->facets[next].plane.normal;
        edges[0] = (tp_triple){{before.at[1], -before.at[0], 0}};
        edges[1] = (tp_triple){{-normal.at[1], normal.at[0], 0}};
        borders[0] = (tp_border){{p, p}, tp_times(-1, edges[1]), TP_CONVEX, before, .chord = 0};
        borders[1] = (tp_border){{q, q}, edges[1], TP_CONVEX, after, .chord = 0};
        neighbours[0] = &vertices[i ? i - 1 : n - 1];
        neighbours[1] = &vertices[next];
        vertices[i] = (tp_vertex){cell->region, 2, p, edges, false, neighbours};
        faces[i] = (tp_face){cell->region, 2, normal, p, borders};
        if (!tp_add_vertex(b, &vertices[i]) || !tp_add_face(b, &faces[i], tp_aabb_of_segment(p, q))) return false;
    }
    return true;
}

/* A side of a facet, in the list of those that leave one vertex. */
typedef struct half_edge {
    int to;
    const tp_face *face;
    tp_border *border;
} half_edge;

typedef struct polyhedron {
    const tp_cell *cell;
    tp_vertex *vertices;
    int *first; /* each vertex's, in the next three */
    half_edge *half_edges;
    tp_triple *directions;
    const tp_vertex **neighbours;
} polyhedron;

static bool add_facet(tp_builder *b, polyhedron *p, const tp_facet *facet, tp_face *face, tp_border *borders) {
    const tp_triple *at = p->cell->vertices;
    int n = facet->n_corners;
    *face = (tp_face){p->cell->region, n, facet->plane.normal, facet->plane.point, borders};
    tp_aabb bounds = tp_aabb_of_point(face->point);
    for (int k = 0; k < n; k++) {
        int from = facet->corners[k], to = facet->corners[k + 1 < n ? k + 1 : 0];
        int slot = p->first[from] + p->vertices[from].n_edges++;
        p->half_edges[slot] = (half_edge){to, face, &borders[k]};
        p->directions[slot] = tp_direction(tp_minus(at[to], at[from]));
        p->neighbours[slot] = &p->vertices[to];
        borders[k].end[0] = at[from];
        borders[k].end[1] = at[to];
        borders[k].outward = tp_across(p->directions[slot], face->normal);
        borders[k].turn = TP_CONVEX;
        bounds = tp_aabb_union(bounds, tp_aabb_of_point(at[to]));
    }
    return tp_add_face(b, face, bounds);
}

static void pair_half_edges(const polyhedron *p, int from, int slot, tp_ridge *ridge) {
    const half_edge *edge = &p->half_edges[slot], *twin = &p->half_edges[p->first[edge->to]];
    while (twin->to != from) twin++;
    edge->border->next_normal = twin->face->normal;
    twin->border->next_normal = edge->face->normal;
    *ridge = (tp_ridge){p->cell->region,
                        {edge->border->end[0], edge->border->end[1]},
                        p->directions[slot],
                        {edge->face->normal, twin->face->normal},
                        {edge->border->outward, twin->border->outward},
                        {TP_CONVEX, TP_CONVEX},
                        {&p->vertices[from], &p->vertices[edge->to]},
                        .chord = {0, 0}};
}

/* A search passes over features that face away. That pays for blunt ones, whose normals lie within this chord. */
static const double BLUNT = 0.5;
static const tp_facing ANY_WAY = {.radius = INFINITY};
enum { BOX_VERTICES = 8, MOST_BLUNT_EDGES = 32 };

/* Of the normals that lie between these. */
static tp_facing facing_about(const tp_triple *normals, int count) {
    tp_facing facing = {{{0}}, 0};
    for (int i = 0; i < count; i++) facing.centre = tp_plus(facing.centre, 1, normals[i]);
    facing.centre = tp_direction(facing.centre);
    for (int i = 0; i < count; i++)
        facing.radius = tp_greater(facing.radius, tp_length(tp_minus(normals[i], facing.centre)));
    return facing.radius < BLUNT ? facing : ANY_WAY;
}

static tp_facing facing_of(const polyhedron *p, int vertex) {
    tp_triple normals[MOST_BLUNT_EDGES];
    int count = p->vertices[vertex].n_edges;
    if (count > MOST_BLUNT_EDGES) return ANY_WAY;
    for (int i = 0; i < count; i++) normals[i] = p->half_edges[p->first[vertex] + i].face->normal;
    return facing_about(normals, count);
}

bool tp_add_lone_polyhedron(tp_builder *b, const tp_cell *cell) {
    int n = cell->n_vertices, n_edges = n + cell->n_facets - 2; /* Euler */
    bool is_fine = n > BOX_VERTICES;
    polyhedron p = {cell,
                    TP_TAKE(b->arena, tp_vertex, n),
                    TP_TAKE(b->arena, int, n + 1),
                    TP_TAKE(b->arena, half_edge, 2 * n_edges),
                    TP_TAKE(b->arena, tp_triple, 2 * n_edges),
                    TP_TAKE(b->arena, const tp_vertex *, 2 * n_edges)};
    tp_face *faces = TP_TAKE(b->arena, tp_face, cell->n_facets);
    tp_border *borders = TP_TAKE(b->arena, tp_border, 2 * n_edges);
    tp_ridge *ridge = TP_TAKE(b->arena, tp_ridge, n_edges);
    if (!p.vertices || !p.first || !p.half_edges || !p.directions || !p.neighbours || !faces || !borders || !ridge)
        return false;

    for (int f = 0; f < cell->n_facets; f++)
        for (int k = 0; k < cell->facets[f].n_corners; k++) p.first[cell->facets[f].corners[k] + 1]++;
    for (int i = 0; i < n; i++) {
        p.first[i + 1] += p.first[i];
        p.vertices[i] = (tp_vertex){
            cell->region, 0, cell->vertices[i], p.directions + p.first[i], false, p.neighbours + p.first[i]};
        if (!is_fine && !tp_add_vertex(b, &p.vertices[i])) return false;
    }
    for (int f = 0; f < cell->n_facets; borders += cell->facets[f++].n_corners)
        if (!add_facet(b, &p, &cell->facets[f], &faces[f], borders)) return false;
    for (int i = 0; is_fine && i < n; i++)
        if (!tp_add_facing_vertex(b, &p.vertices[i], facing_of(&p, i))) return false;
    for (int from = 0; from < n; from++)
        for (int slot = p.first[from]; slot < p.first[from + 1]; slot++) {
            if (p.half_edges[slot].to < from) continue;
            pair_half_edges(&p, from, slot, ridge);
            if (!tp_add_facing_ridge(b, ridge, is_fine ? facing_about(ridge->normal, 2) : ANY_WAY)) return false;
            ridge++;
        }
    return true;
}
