/* Hertz's theory of two smooth elastic bodies whose principal curvatures lie along the same directions. */
#pragma once

#include "expr/graph.h"

typedef struct tp_hertz {
    tp_expr stiffness;       /* K in f = K d^1.5 [N/m^1.5]; NaN if the surfaces conform */
    tp_expr pressure_factor; /* peak pressure / f^(1/3); NaN likewise */
    tp_expr conforms;        /* a mask: a sum of curvatures is not positive */
} tp_hertz;

/* Each argument is a sum over both bodies: of (1 - poisson^2) / young [1/Pa], and of the curvatures [1/m] in either
 * direction, convex ones positive. */
tp_hertz tp_hertz_contact(tp_expr compliance, tp_expr curvature_x, tp_expr curvature_y);
