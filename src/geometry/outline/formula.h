/* A closed curve whose point and tangent are a study's expressions of a parameter, from 0 to 2 pi. */
#pragma once

#include "geometry/outline/tracer.h"
#include "plan/model.h"

typedef struct tp_formula tp_formula;

/* The parameter is the expressions' one input that varies per step. What they have besides becomes the shape's
 * `numbers`. The tangent's z is negative where a cam's follower is below its axis. `given` are the lengths that the
 * study wrote, of which the curve is a smooth function. NULL without memory. */
const tp_formula *tp_formula_create(tp_arena *arena, const tp_expr given[2], tp_vec point, tp_vec tangent,
                                    tp_shape *shape);
void tp_trace_formula(tp_tracer *t, const tp_formula *formula, const double *numbers, bool is_envelope);
