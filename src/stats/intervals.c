#include "stats/intervals.h"

#include "sampling/beta.h"

#include <math.h>

#define Z_95 1.959963984540054

/* t^2 / (freedom + t^2) follows the beta distribution with shapes 1/2 and freedom / 2. Beyond the limit, t changes
 * by less than the continued fraction's rounding. */
double tp_student_bound(double level, int64_t freedom) {
    double nu = fmin((double)freedom, 1e8), x = tp_beta_quantile(level, 0.5, nu / 2);
    return sqrt(nu * x / (1 - x));
}

/* Wilson's lower end is too high after a few hits. There it gives way to the one-sided Poisson bound, as Brown, Cai
 * and DasGupta (2001) advise. */
static double lower_end(int64_t hits, int64_t count) {
    static const double poisson[] = {0, 0.05129329438755053, 0.35536151069866206, 0.8176914471639534};
    double k = (double)hits, n = (double)count, zz = Z_95 * Z_95;
    double wilson = k * k / n / (k + zz / 2 + Z_95 * sqrt(k * (n - k) / n + zz / 4));
    return hits <= (count > 50 ? 3 : 2) ? fmin(wilson, poisson[hits] / n) : wilson;
}

tp_interval tp_probability_interval(int64_t hits, int64_t count) {
    return (tp_interval){lower_end(hits, count), 1 - lower_end(count - hits, count)};
}
