/* How the shape of Hertz's patch changes his stiffness, in plain numbers. */
#pragma once

/* A patch's size is the sum of its half axes, each over the least radius of curvature along it. The theory takes the
 * bodies for half-spaces, and at this size its pressure is up to 15% low: see docs/performance/elasticity.md. */
#define TP_LARGEST_PATCH 1.0

typedef struct tp_ellipticity {
    double stiffer;    /* K, over that of a round patch with the same sum of curvatures */
    double end_gap[2]; /* the gap at the end of each axis, over the overlap */
    double log_ratio;  /* of the curvatures */
} tp_ellipticity;

/* From the first principal curvature over the second. */
tp_ellipticity tp_ellipticity_of(double ratio);
