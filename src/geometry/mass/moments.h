/* The moments of one shape about an origin, as expressions: the integrals of 1, r and r r'. */
#pragma once

#include "expr/vector.h"

typedef struct tp_mass_moments {
    tp_expr size; /* length, area or volume */
    tp_vec first;
    tp_mat second;
} tp_mass_moments;

tp_mass_moments tp_no_moments(tp_graph *graph);
/* k a + b */
tp_mass_moments tp_moments_fma(tp_expr k, tp_mass_moments a, tp_mass_moments b);
tp_mass_moments tp_moments_turned(tp_mass_moments m, tp_mat rotation);
/* Of the triangle of the origin, a and b, in the x-y plane. They are positive if it runs counter-clockwise. */
tp_mass_moments tp_triangle_moments(tp_vec a, tp_vec b);

/* Of a solid of unit density. */
typedef struct tp_mass {
    tp_expr volume;
    tp_vec centre;
    tp_mat second; /* the integral of r r', with r from the centre */
} tp_mass;

/* From its moments about `origin`. */
tp_mass tp_central_mass(tp_mass_moments m, tp_vec origin);
