#include "sampling/intervals.h"

#include "sampling/beta.h"

#include <math.h>

/* t^2 / (freedom + t^2) follows the beta distribution with shapes 1/2 and freedom / 2. */
double tp_student_bound(double level, int64_t freedom) {
    double nu = (double)freedom, x = tp_beta_quantile(level, 0.5, nu / 2);
    return sqrt(nu * x / (1 - x));
}

tp_interval tp_share_interval(double hits, double count) {
    double misses = count - hits;
    return (tp_interval){hits > 0 ? tp_beta_quantile(0.025, hits, misses + 1) : 0,
                         misses > 0 ? tp_beta_quantile(0.975, hits + 1, misses) : 1};
}
