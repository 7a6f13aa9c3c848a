/* A `convex` is the hull of its `vertices`. Plain code surveys it, once or in each row, and that gives its `numbers`.
 */
#pragma once

#include "geometry/hull/polyhedron.h"
#include "geometry/mass/union.h"
#include "geometry/shapes/shape.h"

/* They follow its mass, and are in its own axes, from `at`. The radius is about the centre of mass. */
enum { TP_CONVEX_RADIUS = TP_MASS_NUMBERS, TP_CONVEX_WIDTH, TP_CONVEX_FLAW, TP_CONVEX_NUMBERS };

/* A hull that is thinner than this share of its size is flat. */
#define TP_LEAST_THICKNESS 1e-6

typedef struct tp_convex_survey {
    const tp_polyhedron *polyhedron; /* NULL if it varies */
    int n_vertices;
} tp_convex_survey;

/* Those of a tp_derivation, whose data is a survey. The inputs are the rounding, and then any vertices that vary. */
void *tp_convex_create_work(const void *data, tp_arena *arena);
void tp_survey_convex(const void *data, void *work, const double *inputs, double *results);

/* Draws the faces of the hull of some points, which are in the body's axes, from the shape's `at`. */
void tp_draw_hull(const tp_triple *points, int count, const tp_pen *pen);
/* Of a `convex`, or a rounded box. */
void tp_draw_faceted(const tp_shape *shape, const tp_pen *pen);
/* One of some directions that cover the sphere, and have the symmetries of a cube. */
enum { TP_DRAWN_DIRECTIONS = 6 * 49 };
tp_triple tp_drawn_direction(int index);
