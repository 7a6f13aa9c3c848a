/* The mean, spread, skewness and extremes of finite values of any size, gathered a block at a time. Start from {0}. */
#pragma once

#include <stdint.h>

typedef struct tp_moments {
    int64_t count;
    int64_t zeros, ones; /* complete only while every value is one or the other */
    double min, max;
    long double mean, squares, cubes; /* sums of the deviations' powers, which can be beyond a double's range */
} tp_moments;

void tp_moments_add(tp_moments *moments, const double *values, int64_t count);
/* NaN without values. */
double tp_moments_mean(const tp_moments *moments);
/* Divides by n - 1; NaN with fewer than two values. */
double tp_moments_sd(const tp_moments *moments);
