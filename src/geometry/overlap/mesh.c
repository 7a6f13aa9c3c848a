#include "geometry/overlap/mesh.h"

/* A core's corners may be off their planes by as much as its shortest edges are long. So an edge has its direction from
 * its facets, unless the sine of their angle is below this. */
static const double LEAST_TURN = 1e-6;
/* An edge that falls by less than this sine is level. */
static const double LEVEL = 1e-14;

/* While a mesh is being made. */
typedef struct weaving {
    const tp_cell *cell;
    tp_mesh_edge *edges;
    int *first, *edges_of, *degrees; /* the last so far */
    int n_edges;
} weaving;

static int add_half_edge(weaving *w, int facet, int from, int to) {
    const int *own = w->edges_of + w->first[from];
    for (int i = 0; i < w->degrees[from]; i++) {
        tp_mesh_edge *edge = &w->edges[own[i]];
        if (edge->vertex[0] != to) continue;
        edge->facet[1] = facet;
        tp_triple across = tp_across(w->cell->facets[edge->facet[0]].plane.normal, w->cell->facets[facet].plane.normal);
        if (tp_length(across) > LEAST_TURN) edge->direction = tp_direction(across);
        return own[i];
    }
    const tp_triple *at = w->cell->vertices;
    w->edges[w->n_edges] = (tp_mesh_edge){{from, to}, {facet, facet}, tp_direction(tp_minus(at[to], at[from]))};
    w->edges_of[w->first[from] + w->degrees[from]++] = w->edges_of[w->first[to] + w->degrees[to]++] = w->n_edges;
    return w->n_edges++;
}

const tp_mesh *tp_mesh_create(tp_arena *arena, const tp_cell *cell) {
    int n = cell->n_vertices, n_edges = n + cell->n_facets - 2; /* Euler */
    tp_mesh *mesh = TP_TAKE(arena, tp_mesh, 1);
    weaving w = {cell,
                 TP_TAKE(arena, tp_mesh_edge, n_edges),
                 TP_TAKE(arena, int, n + cell->n_facets + 1),
                 TP_TAKE(arena, int, 4 * n_edges),
                 TP_TAKE(arena, int, n),
                 0};
    if (!mesh || !w.edges || !w.first || !w.edges_of || !w.degrees) return NULL;
    for (int f = 0; f < cell->n_facets; f++) {
        w.first[n + f + 1] = cell->facets[f].n_corners;
        for (int k = 0; k < cell->facets[f].n_corners; k++) w.first[cell->facets[f].corners[k] + 1]++;
    }
    for (int i = 0; i < n + cell->n_facets; i++) w.first[i + 1] += w.first[i];
    for (int f = 0; f < cell->n_facets; f++) {
        const int *corners = cell->facets[f].corners;
        for (int k = 0, count = cell->facets[f].n_corners; k < count; k++)
            w.edges_of[w.first[n + f] + k] = add_half_edge(&w, f, corners[k], corners[k + 1 < count ? k + 1 : 0]);
    }
    *mesh = (tp_mesh){w.edges, w.first, w.edges_of};
    return mesh;
}

int tp_descend_mesh(const tp_cell *cell, tp_triple up, int from) {
    const tp_mesh *mesh = cell->mesh;
    double level = LEVEL * tp_length(up);
    for (int steps = 0, at = -1; at != from && steps < cell->n_vertices; steps++) {
        at = from;
        double steepest = level;
        for (int i = mesh->first[at]; i < mesh->first[at + 1]; i++) {
            const tp_mesh_edge *edge = &mesh->edges[mesh->edges_of[i]];
            bool leaves = edge->vertex[0] == at;
            double fall = (leaves ? -1 : 1) * tp_inner(edge->direction, up);
            if (fall > steepest) steepest = fall, from = edge->vertex[leaves];
        }
    }
    return from;
}
