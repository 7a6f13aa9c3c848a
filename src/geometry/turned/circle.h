/* The least values of a quadratic on the unit circle, which seed the search along a ring. Vectors are (cos, sin, 0). */
#pragma once

#include "expr/vector.h"

/* mean + swing . e */
typedef struct tp_harmonic {
    tp_expr mean;
    tp_vec swing;
} tp_harmonic;

/* linear . e + e' Q e */
typedef struct tp_quadratic {
    tp_vec linear;
    tp_expr xx, yy, xy;
} tp_quadratic;

tp_quadratic tp_linear_form(tp_vec linear);
void tp_add_square(tp_quadratic *form, tp_expr weight, tp_harmonic x);

/* The same as p x + q y + g y^2, with g not negative. It has a minimum on the side of x on which p x is negative, and
 * may have one on the other. */
typedef struct tp_circle_form {
    tp_vec x, y;
    tp_expr p, q, g;
    tp_expr has_two; /* a mask */
} tp_circle_form;

/* Its y is on the side of `reference`, so that the minima keep their sides. */
tp_circle_form tp_principal_form(const tp_quadratic *form, tp_vec reference);
/* The side, 1 or -1, of its least minimum. */
tp_expr tp_lowest_side(const tp_circle_form *form);
/* Near the minimum on a side. */
tp_vec tp_minimum_on(const tp_circle_form *form, tp_expr side);

/* Two minima within this angle are one [rad]. */
#define TP_SAME_ANGLE 1e-2
/* Positive where a lone minimum is the first point's: on that one's side, and anywhere while the sides mean nothing. */
tp_expr tp_claim_of_first(const tp_circle_form *form, tp_vec e);
