/* Between a body's shapes, whose numbers are expressions, and the weighing of their union. */
#pragma once

#include "geometry/mass/union.h"
#include "geometry/shapes/shape.h"

/* Of shapes that each have a mass, and in a plane a width. */
typedef struct tp_pieces {
    tp_union solid;
    tp_vec origin; /* of their numbers: a point of the solid, so that one far from its frame's origin loses no digits */
    int n_numbers;
    const tp_expr *numbers;
    /* Those of a tp_derivation, from the numbers to a union's results. */
    const void *data;
    void *(*create_work)(const void *data, tp_arena *arena);
    void (*weigh)(const void *data, void *work, const double *numbers, double *results);
} tp_pieces;

/* NULL without memory. */
tp_pieces *tp_pieces_of(tp_arena *arena, const tp_shape *shapes, int count, int dimensions);
/* From the results of tp_weigh_union. */
tp_mass tp_mass_of_union(const tp_pieces *pieces, const tp_expr *results);
/* Of a shape that is alone. */
tp_mass tp_mass_of_shape(const tp_shape *shape);

/* From the origin of a body's shapes to its centre of mass, in world axes: a function of t if its turning is
 * prescribed, and else at the start. */
tp_vec tp_centre_offset(const tp_body *body, int dimensions);
