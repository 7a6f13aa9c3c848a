/* The standard error of a ratio of sums over scrambled Sobol' points, from the points themselves and in one pass.
 * Start from {0}. */
#pragma once

#include "sampling/aliasing.h"
#include "sampling/intervals.h"

typedef struct tp_net_sums {
    double top, bottom;
    double top_top, top_bottom, bottom_bottom;
} tp_net_sums;

typedef struct tp_net {
    int64_t count;
    tp_net_sums whole; /* of the points' terms, and of their products */
    /* Of blocks of 2^level points: the terms of one that waits for its twin, and products of twins' differences. */
    tp_net_sums levels[TP_NET_LEVELS];
    double origin, scale;                                        /* of tp_net_add_values */
    float tops[TP_SPECTRUM_POINTS], bottoms[TP_SPECTRUM_POINTS]; /* of the first points */
} tp_net;

/* Quicker than assigning {0}. */
void tp_net_clear(tp_net *net);

/* The next point's terms of the two sums. Every point must come, in order; one that is left out has zeros. */
void tp_net_add(tp_net *net, double top, double bottom);
/* For a mean: the values of the next point's rows. Those that are not finite are left out. */
void tp_net_add_values(tp_net *net, const double *values, int count);
/* The same for many points of one row each. */
void tp_net_add_run(tp_net *net, const double *values, int64_t count);

/* TP_INDEPENDENT if the points are too few to tell more. */
tp_standard_error tp_net_error(const tp_net *net, tp_aliasing *aliasing);
/* What it would be if the points were independent. */
tp_standard_error tp_net_plain_error(const tp_net *net);
