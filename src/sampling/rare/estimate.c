#include "sampling/rare/estimate.h"

#include <math.h>

/* Weights are skewed, so with fewer effective hits than this their interval would miss too often. */
static const double LEAST_HITS = 30;
/* A draw is a probability, and near 1 those lie so far apart. */
static const double RESOLUTION = 0x1p-53;

tp_interval tp_hits_interval(const tp_hits *hits, int d) {
    if (hits->is_plain) return tp_probability_interval(hits->count, hits->rows);
    double n = (double)hits->rows, p = hits->sum / n, size = hits->sum * hits->sum / hits->squares;
    if (!(size >= LEAST_HITS)) return (tp_interval){NAN, NAN};
    double error = sqrt(fmax(hits->squares / n - p * p, 0) / (n - 1));
    double third = hits->cubes / n - p * (3 * hits->squares / n - 2 * p * p);
    double skewness = error > 0 ? third / (n * error) / (n * error) / error : 0;
    tp_interval interval = tp_skewed_interval(p, (tp_standard_error){error, size}, skewness);
    return (tp_interval){fmax(interval.low - d * RESOLUTION, 0), fmin(interval.high + d * RESOLUTION, 1)};
}
