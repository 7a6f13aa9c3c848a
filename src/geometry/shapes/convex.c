/* `convex`. */
#include "geometry/shapes/convex.h"

#include <string.h>

static const tp_field keys[] = {{.key = "vertices"}, {.key = "file"}, {.key = "unit"},
                                {.key = "hull"},     TP_ROUNDING_KEY, {0}};

/* A row's vertices. */
void *tp_convex_create_work(const void *data, tp_arena *arena) {
    return TP_TAKE(arena, tp_triple, ((const tp_convex_survey *)data)->n_vertices);
}

static tp_hull_flaw survey(tp_arena *arena, const tp_polyhedron *whole, double rounding, double *results) {
    tp_triple origin = whole->vertices[0];
    double size = 0, radius = 0;
    for (int i = 1; i < whole->n_vertices; i++) size = fmax(tp_length(tp_minus(whole->vertices[i], origin)), size);
    results[TP_CONVEX_WIDTH] = tp_width_of_polyhedron(whole);
    if (!(results[TP_CONVEX_WIDTH] > TP_LEAST_THICKNESS * size)) return TP_FLAT_HULL;
    tp_polyhedron core;
    tp_figure moments;
    tp_hull_flaw flaw = tp_core_of(arena, whole, rounding, &core);
    if (flaw) return flaw;
    if (!tp_weigh_polyhedron(&core, rounding, origin, &moments)) return TP_NO_ROOM_FOR_HULL;
    tp_write_mass(moments, results);
    tp_triple centre;
    for (int k = 0; k < 3; k++) centre.at[k] = results[TP_MASS_CENTRE + k] += origin.at[k];
    for (int i = 0; i < core.n_vertices; i++) radius = fmax(tp_length(tp_minus(core.vertices[i], centre)), radius);
    results[TP_CONVEX_RADIUS] = radius + rounding;
    return TP_SOUND_HULL;
}

void tp_survey_convex(const void *data, void *work, const double *inputs, double *results) {
    const tp_convex_survey *of = data;
    tp_arena arena = {0};
    tp_polyhedron whole = of->polyhedron ? *of->polyhedron : (tp_polyhedron){0};
    tp_hull_flaw flaw = TP_SOUND_HULL;
    if (!of->polyhedron) {
        memcpy(work, inputs + 1, (size_t)of->n_vertices * sizeof(tp_triple));
        flaw = tp_convex_hull(&arena, work, of->n_vertices, 0, &whole);
    }
    if (!flaw) flaw = survey(&arena, &whole, inputs[0] > 0 ? inputs[0] : 0, results);
    for (int i = 0; flaw && i < TP_CONVEX_NUMBERS; i++) results[i] = 1; /* so that the flaw is the row's one fault */
    results[TP_CONVEX_FLAW] = flaw;
    tp_arena_free(&arena);
}

static tp_vec vector_in(const tp_expr *numbers) { return tp_vec_of(numbers[0], numbers[1], numbers[2]); }

static tp_vec centre_of(const tp_shape *shape) {
    return tp_vec_add(shape->at, tp_mat_vec(shape->axes, vector_in(shape->numbers + TP_MASS_CENTRE)));
}

static tp_shape_bound bound(const tp_shape *shape) {
    return (tp_shape_bound){centre_of(shape), shape->numbers[TP_CONVEX_RADIUS]};
}

static tp_mass mass(const tp_shape *shape) {
    tp_mass_moments own = tp_no_moments(shape->at.at[0]->graph);
    for (ptrdiff_t i = 0; i < 3; i++) own.second.row[i] = vector_in(shape->numbers + TP_MASS_SECOND + 3 * i);
    return (tp_mass){shape->numbers[TP_MASS_VOLUME], centre_of(shape), tp_moments_turned(own, shape->axes).second};
}

static int sides(const tp_shape *shape, tp_plane *planes) {
    const tp_polyhedron *p = shape->polyhedron;
    tp_graph *graph = shape->at.at[0]->graph;
    for (int f = 0; p && f < p->n_faces; f++) {
        tp_triple n = tp_direction(tp_area_of_face(p, f));
        planes[f] = (tp_plane){tp_mat_vec(shape->axes, tp_vec_constant(graph, n.at[0], n.at[1], n.at[2])),
                               tp_constant(graph, tp_inner(n, tp_corner_of_face(p, f, 0)))};
    }
    return p ? p->n_faces : 0;
}

const tp_shape_type tp_convex_type = {"convex", 3,    "polygon", TP_SURFACE_FACETED, keys, NULL,
                                      bound,    mass, sides,     tp_draw_faceted,    NULL};
