/* Hertz's theory of two smooth elastic bodies. */
#pragma once

#include "expr/vector.h"

/* The numbers are NaN if the surfaces conform. x is in the plane, and y lateral. */
typedef struct tp_hertz {
    tp_expr stiffness;       /* K in f = K d^1.5 [N/m^1.5] */
    tp_expr pressure_factor; /* peak pressure / f^(1/3) */
    tp_expr half_axis[2];    /* of the patch along x and y, over sqrt(d) */
    tp_expr end_gap; /* the undeformed gap at the patch's end along x, over d. It is also -2 dln K / dln curvature_x */
    tp_expr most_force; /* beyond which the patch is too large for the theory [N] */
    tp_expr conforms;   /* a mask: a sum of curvatures is not positive */
} tp_hertz;

/* `compliance` is the sum of both bodies' (1 - poisson^2) / young [1/Pa]. `x` and `y` are each body's curvature in that
 * direction [1/m], convex ones positive. */
tp_hertz tp_hertz_contact(tp_expr compliance, const tp_expr x[2], const tp_expr y[2]);

/* A surface's curvature [1/m] in two tangent axes that both bodies share, convex ones positive. */
typedef struct tp_curvature_tensor {
    tp_expr xx, yy, xy;
} tp_curvature_tensor;
/* From its principal curvatures, the first of which lies along (cosine, sine). */
tp_curvature_tensor tp_principal_curvatures(tp_expr first, tp_expr second, tp_expr cosine, tp_expr sine);
/* Of any two surfaces, at any angle. The result's x is the patch's short axis. `slope` may be NULL; a change dC of
 * either tensor changes ln K by slope.xx dC.xx + slope.yy dC.yy + 2 slope.xy dC.xy. */
tp_hertz tp_oblique_hertz(tp_expr compliance, const tp_curvature_tensor of[2], tp_curvature_tensor *slope);

/* The rate of ln K as one body, of curvature `own`, turns about the normal from x towards y. */
static inline tp_expr tp_hardening_by_spin(tp_curvature_tensor own, tp_curvature_tensor slope) {
    return tp_scale(2, tp_fma(own.xy, tp_sub(slope.yy, slope.xx), tp_mul(slope.xy, tp_sub(own.xx, own.yy))));
}

/* Parallel prisms that touch along `length`. Their force is K d^TP_LINE_EXPONENT, the pressure goes with its square
 * root, and so does the one half axis. */
#define TP_LINE_EXPONENT (10.0 / 9)
tp_hertz tp_line_contact(tp_expr compliance, const tp_expr x[2], tp_expr length);
/* Where the theory has nothing to say: at a corner, or without materials. */
tp_hertz tp_no_hertz(tp_graph *graph);
/* These choose the numbers. `conforms` is that of `no`. */
tp_hertz tp_hertz_select(tp_expr mask, tp_hertz yes, tp_hertz no);
tp_hertz tp_hertz_when(tp_expr mask, tp_hertz yes, tp_hertz no);

/* The law of a point whose K varies with its place. Its energy is 0.4 energy_stiffness d^2.5. */
typedef struct tp_elastic_law {
    tp_hertz hertz; /* its `stiffness` gives the force along the normal */
    tp_expr energy_stiffness;
    tp_vec gradient; /* of energy_stiffness with the round shape's centre, along the surface; world */
} tp_elastic_law;
