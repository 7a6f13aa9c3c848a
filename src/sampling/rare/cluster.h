/* Gaussians that cover a weighted sample of normal scores: one for each of its clusters. */
#pragma once

#include "base/arena.h"
#include "kernels/program/program.h"

enum { TP_MOST_AXES = 12, TP_MOST_CLUSTERS = 128 };

typedef struct tp_cloud {
    int d, count;
    const double *x;      /* count by d */
    const double *weight; /* their sum is 1 */
    double size;          /* the effective one, 1 / sum(weight^2) */
} tp_cloud;

typedef struct tp_cluster {
    double share;
    double *mean;       /* less what is likely to be noise */
    const double *held; /* the weight that it has of each point; their sum is its share */
    double size;        /* the effective one, from tp_shape_cluster */
    double sd;          /* across all its axes, which tp_shape_cluster finds */
    int n_axes;
    double axis_sd[TP_MOST_AXES];
    double *axes; /* n_axes by d */
} tp_cluster;

/* Fits a mixture of round Gaussians, with as many as the sample shows. Gives how many, or 0 without memory.
 */
int tp_find_clusters(const tp_function_kernels *functions, const tp_cloud *cloud, tp_arena *arena,
                     tp_cluster clusters[TP_MOST_CLUSTERS]);
/* Finds the directions in which a cluster is narrow or wide. False without memory. */
bool tp_shape_cluster(const tp_cloud *cloud, tp_arena *arena, tp_cluster *cluster);

/* The standard errors beyond which one of d estimates is unlikely to be chance. */
double tp_significance(int d);
static inline double tp_dot_product(int d, const double *a, const double *b) {
    double sum = 0;
    for (int j = 0; j < d; j++) sum += a[j] * b[j];
    return sum;
}
