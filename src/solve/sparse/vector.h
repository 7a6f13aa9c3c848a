/* Sums run in a fixed order, so the bits are the same on every machine. */
#pragma once

static inline double tp_dot_product(int n, const double *x, const double *y) {
    double sums[4] = {0};
    int j = 0;
    for (; j + 4 <= n; j += 4)
        for (int k = 0; k < 4; k++) sums[k] += x[j + k] * y[j + k];
    for (; j < n; j++) sums[0] += x[j] * y[j];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

/* y += factor x */
static inline void tp_add_scaled(int n, double factor, const double *restrict x, double *restrict y) {
    for (int j = 0; j < n; j++) y[j] += factor * x[j];
}
