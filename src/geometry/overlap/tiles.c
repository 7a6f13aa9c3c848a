#include "geometry/overlap/tiles.h"

enum { EDGE_BORDERS = 4, MOST_STEPS = 32 };

static int first_edge(const tp_cell *cell) { return cell->n_vertices + cell->n_facets; }

static bool is_half_space(const tp_core *core) { return tp_inner(core->plane.normal, core->plane.normal) > 0; }

double tp_curvature_if_round(const tp_tiling *t, int id) {
    const tp_cell *cell = t->core->cell;
    if (t->core->ellipsoid || (cell && id >= first_edge(cell))) return NAN;
    return (cell ? id >= cell->n_vertices : is_half_space(t->core)) ? 0 : 1 / t->radius;
}

tp_triple tp_bend_of_ellipsoid(const tp_tiling *t, tp_triple v, tp_triple *out) {
    const tp_ellipsoid *e = t->core->ellipsoid;
    tp_triple squares = tp_squared_radii(e), curvatures;
    *out = tp_along_radii(e, &t->to_plane, squares, (tp_triple){{0, 0, 1}});
    double reach = sqrt(out->at[2]);
    *out = tp_times(1 / reach, *out);
    for (int k = 0; k < 3; k++) curvatures.at[k] = reach / squares.at[k];
    return tp_along_radii(e, &t->to_plane, curvatures, v);
}

static tp_tile tile_of_ellipsoid(const tp_tiling *t) {
    tp_triple out, x = tp_bend_of_ellipsoid(t, (tp_triple){{1, 0, 0}}, &out);
    tp_triple y = tp_bend_of_ellipsoid(t, (tp_triple){{0, 1, 0}}, &out);
    tp_triple apex = tp_minus(tp_moved(&t->to_plane, t->core->plane.point), out);
    tp_xy first = tp_xy_times(1 / sqrt(x.at[0]), tp_in_plane(x)); /* Cholesky */
    return (tp_tile){0, tp_in_plane(apex), {0, 0}, {first, {0, sqrt(y.at[1] - first.y * first.y)}}, apex.at[2]};
}

tp_tile tp_tile_of(const tp_tiling *t, int id) {
    const tp_cell *cell = t->core->cell;
    if (t->core->ellipsoid) return tile_of_ellipsoid(t);
    tp_triple point = t->core->plane.point;
    tp_tile tile = {.id = id};
    double bend = 1 / sqrt(t->radius);
    if (cell && id >= first_edge(cell)) {
        const tp_mesh_edge *edge = &cell->mesh->edges[id - first_edge(cell)];
        tp_triple way = tp_turned(&t->to_plane, edge->direction);
        double per_run = 1 / tp_xy_length(tp_in_plane(way));
        tp_xy along = tp_xy_times(per_run, tp_in_plane(way));
        point = cell->vertices[edge->vertex[0]];
        tile.slope = tp_xy_times(per_run * way.at[2], along);
        tile.bend[0] = tp_xy_times(bend, tp_xy_left(along));
    } else if (cell && id >= cell->n_vertices) {
        const tp_plane *plane = &cell->facets[id - cell->n_vertices].plane;
        tp_triple normal = tp_turned(&t->to_plane, plane->normal);
        point = plane->point;
        tile.slope = tp_xy_times(-1 / normal.at[2], tp_in_plane(normal));
    } else if (!is_half_space(t->core)) {
        if (cell) point = cell->vertices[id];
        tile.bend[0].x = tile.bend[1].y = bend;
    }
    point = tp_moved(&t->to_plane, point);
    tile.at = tp_xy_plus(tp_in_plane(point), t->radius, tile.slope);
    tile.height = point.at[2] - t->core->rounding + t->radius * tp_xy_dot(tile.slope, tile.slope) / 2;
    return tile;
}

int tp_count_tile_borders(const tp_tiling *t, const tp_tile *tile) {
    const tp_cell *cell = t->core->cell;
    if (!cell) return 0;
    return tile->id >= first_edge(cell) ? EDGE_BORDERS : cell->mesh->first[tile->id + 1] - cell->mesh->first[tile->id];
}

/* It is `further` than a point, times the length of `outward`. */
static tp_tile_border border_at(tp_xy outward, tp_xy point, double further, int next) {
    double scale = 1 / tp_xy_length(outward);
    if (!(scale < INFINITY)) return (tp_tile_border){{1, 0}, INFINITY, next};
    return (tp_tile_border){tp_xy_times(scale, outward), scale * (tp_xy_dot(outward, point) + further), next};
}

/* Along a facet, away from one of its edges. */
static tp_triple into_facet(const tp_tiling *t, const tp_mesh_edge *edge, int which) {
    tp_triple left = tp_across(t->core->cell->facets[edge->facet[which]].plane.normal, edge->direction);
    return tp_turned(&t->to_plane, tp_times(which ? -1 : 1, left));
}

/* Where the surface has the slope s, it stands on the core's point at x - r s. That point stays on the tile's feature
 * while no way along the core from there rises by less than s does. */
tp_tile_border tp_border_of_tile(const tp_tiling *t, const tp_tile *tile, int index) {
    const tp_cell *cell = t->core->cell;
    const tp_mesh *mesh = cell->mesh;
    int id = tile->id,
        number = id >= first_edge(cell) ? id - first_edge(cell) : mesh->edges_of[mesh->first[id] + index];
    const tp_mesh_edge *edge = &mesh->edges[number];
    if (id >= first_edge(cell) && index >= 2) {
        tp_triple way = into_facet(t, edge, index - 2);
        tp_xy across = tp_xy_times(t->radius * tp_xy_dot(tile->bend[0], tp_in_plane(way)), tile->bend[0]);
        return border_at(across, tile->at, t->radius * (way.at[2] - tp_xy_dot(tile->slope, tp_in_plane(way))),
                         cell->n_vertices + edge->facet[index - 2]);
    }
    tp_triple way = tp_turned(&t->to_plane, edge->direction);
    if (id < cell->n_vertices) {
        way = tp_times(edge->vertex[0] == id ? 1 : -1, way);
        return border_at(tp_in_plane(way), tile->at, t->radius * way.at[2], first_edge(cell) + number);
    }
    int end = id >= first_edge(cell) ? index : 0;
    tp_xy corner =
        tp_xy_plus(tp_in_plane(tp_moved(&t->to_plane, cell->vertices[edge->vertex[end]])), t->radius, tile->slope);
    if (id >= first_edge(cell))
        return border_at(tp_xy_times(end ? 1 : -1, tp_in_plane(way)), corner, 0, edge->vertex[end]);
    tp_xy left = tp_xy_left(tp_in_plane(way));
    tp_xy inward = tp_in_plane(into_facet(t, edge, edge->facet[1] == id - cell->n_vertices));
    return border_at(tp_xy_times(tp_xy_dot(left, inward) > 0 ? -1 : 1, left), corner, 0, first_edge(cell) + number);
}

int tp_tile_at_origin(const tp_tiling *t, int from, double *miss) {
    int best = from;
    double least = INFINITY;
    for (int step = 0, last = -1; t->core->cell && step < MOST_STEPS; step++) {
        tp_tile tile = tp_tile_of(t, from);
        tp_tile_border worst = {.offset = INFINITY};
        for (int i = 0, count = tp_count_tile_borders(t, &tile); i < count; i++) {
            tp_tile_border border = tp_border_of_tile(t, &tile, i);
            if (border.offset < worst.offset) worst = border;
        }
        if (-worst.offset < least) least = -worst.offset, best = from;
        if (worst.offset >= 0 || worst.next == last) break;
        last = from;
        from = worst.next;
    }
    if (t->core->cell) *miss = tp_higher(least, *miss);
    return best;
}
