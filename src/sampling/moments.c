#include "sampling/moments.h"

#include <math.h>

enum { WAYS = 8 }; /* independent accumulators, which the compiler vectorises */

static void find_extremes(const double *x, int64_t n, double *min, double *max) {
    double low[WAYS], high[WAYS];
    for (int k = 0; k < WAYS; k++) low[k] = high[k] = x[0];
    int64_t i = 0;
    for (; i + WAYS <= n; i += WAYS)
        for (int k = 0; k < WAYS; k++) {
            low[k] = x[i + k] < low[k] ? x[i + k] : low[k];
            high[k] = x[i + k] > high[k] ? x[i + k] : high[k];
        }
    *min = *max = x[0];
    for (int k = 0; k < WAYS; k++) {
        double extra = i + k < n ? x[i + k] : x[0];
        *min = fmin(*min, fmin(low[k], extra));
        *max = fmax(*max, fmax(high[k], extra));
    }
}

/* The sums of d = scale x - centre, of its square and of its cube. */
static void sum_about(const double *x, int64_t n, double scale, double centre, double sums[3]) {
    double first[WAYS] = {0}, second[WAYS] = {0}, third[WAYS] = {0};
    int64_t i = 0;
    for (; i + WAYS <= n; i += WAYS)
        for (int k = 0; k < WAYS; k++) {
            double d = scale * x[i + k] - centre;
            first[k] += d;
            second[k] += d * d;
            third[k] += d * d * d;
        }
    sums[0] = sums[1] = sums[2] = 0;
    for (int k = 0; k < WAYS; k++) {
        double d = i + k < n ? scale * x[i + k] - centre : 0;
        sums[0] += first[k] + d;
        sums[1] += second[k] + d * d;
        sums[2] += third[k] + d * d * d;
    }
}

/* The corrected two-pass method, on values scaled by a power of two so that their squares stay in range. */
static tp_moments of_block(const double *x, int64_t n) {
    tp_moments block = {.count = n, .min = x[0], .max = x[0], .mean = x[0]};
    if (n > 1) find_extremes(x, n, &block.min, &block.max);
    if (block.min == block.max) return block;
    int exponent = ilogb(fmax(-block.min, block.max));
    double scale = ldexp(1, exponent < -1000 ? 1000 : exponent > 1000 ? -1000 : -exponent), sums[3];
    sum_about(x, n, scale, scale * x[0], sums);
    double centre = scale * x[0] + sums[0] / (double)n;
    sum_about(x, n, scale, centre, sums);
    double rest = sums[0] / (double)n;
    block.mean = ((long double)centre + rest) / scale;
    block.squares = (long double)fmax(0, sums[1] - sums[0] * sums[0] / (double)n) / scale / scale;
    block.cubes = (long double)(sums[2] - rest * (3 * sums[1] - 2 * rest * sums[0])) / scale / scale / scale;
    return block;
}

void tp_moments_add(tp_moments *m, const double *values, int64_t count) {
    if (count == 0) return;
    tp_moments block = of_block(values, count);
    if (m->zeros + m->ones == m->count && block.min >= 0 && block.max <= 1)
        for (int64_t i = 0; i < count; i++) {
            m->zeros += values[i] == 0;
            m->ones += values[i] == 1;
        }
    m->min = m->count ? fmin(m->min, block.min) : block.min;
    m->max = m->count ? fmax(m->max, block.max) : block.max;
    /* Chan's rule for joining two sets. */
    long double gap = block.mean - m->mean, share = (long double)count / (m->count + count);
    m->cubes += block.cubes + gap * gap * gap * share * m->count * (1 - 2 * share) +
                3 * gap * ((1 - share) * block.squares - share * m->squares);
    m->squares += block.squares + (m->count ? gap * gap * share * m->count : 0);
    m->mean += gap * share;
    m->count += count;
}

double tp_moments_mean(const tp_moments *m) {
    if (m->count == 0) return NAN;
    return m->zeros + m->ones == m->count ? (double)m->ones / (double)m->count : (double)m->mean;
}

double tp_moments_sd(const tp_moments *m) { return m->count > 1 ? (double)sqrtl(m->squares / (m->count - 1)) : NAN; }
