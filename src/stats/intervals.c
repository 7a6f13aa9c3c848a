#include "stats/intervals.h"

#include "sampling/beta.h"

#include <math.h>

/* t^2 / (freedom + t^2) follows the beta distribution with shapes 1/2 and freedom / 2. */
double tp_student_bound(double level, int64_t freedom) {
    double nu = (double)freedom, x = tp_beta_quantile(level, 0.5, nu / 2);
    return sqrt(nu * x / (1 - x));
}

tp_interval tp_probability_interval(int64_t hits, int64_t count) {
    double k = (double)hits, misses = (double)(count - hits);
    return (tp_interval){hits ? tp_beta_quantile(0.025, k, misses + 1) : 0,
                         hits < count ? tp_beta_quantile(0.975, k + 1, misses) : 1};
}
