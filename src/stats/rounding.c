#include "stats/rounding.h"

#include <math.h>
#include <stdio.h>

/* Sizes from 10^LEAST_PLAIN to below 10^(MOST_PLAIN + 1) need no exponent. A double resolves MOST_DIGITS. */
enum { LEAST_PLAIN = -4, MOST_PLAIN = 8, MOST_DIGITS = 17 };

static int decade_of(double x) { return (int)floor(log10(x)); }

/* What rounds up to the next decade, as 0.0996 does to 0.10, counts as in it. */
static int place_of(double uncertainty) { return (int)floor(log10(uncertainty) - log10(0.995)) - 1; }

bool tp_rounding_for(double value, double uncertainty, tp_rounding *rounding) {
    if (!isfinite(value) || !isfinite(uncertainty) || uncertainty <= 0) return false;
    int decade = decade_of(fmax(fabs(value), uncertainty));
    *rounding = (tp_rounding){place_of(uncertainty), decade < LEAST_PLAIN || decade > MOST_PLAIN ? decade : 0};
    return decade - rounding->place < MOST_DIGITS;
}

tp_rounding tp_rounding_of_interval(double value, tp_interval interval) {
    double below = value - interval.low, above = interval.high - value;
    double nearer = below > 0 && above > 0 ? fmin(below, above) : fmax(below, above);
    int place = nearer > 0 ? place_of(nearer) : 0;
    double size = value > 0 ? value : interval.high;
    int decade = size > 0 && interval.high < 1e-3 ? decade_of(size) : 0;
    return (tp_rounding){place < 0 ? place : 0, decade < LEAST_PLAIN ? decade : 0};
}

tp_digits tp_rounded(double x, tp_rounding rounding) {
    int last = rounding.place - rounding.exponent;
    long double units = roundl(x / powl(10, rounding.place)) + 0; /* the sum drops the sign of -0 */
    tp_digits digits;
    snprintf(digits.text, sizeof digits.text, "%.*Lf", last < 0 ? -last : 0, units * powl(10, last));
    return digits;
}
