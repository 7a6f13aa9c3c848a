/* One axis of a chart: its range, and its ticks and title in a fitting unit. */
#pragma once

#include "report/page/units.h"

#include <stdbool.h>

typedef struct tp_axis {
    const char *name, *unit;
    double low, high; /* finite, and low < high */
    bool log;
    bool whole; /* ticks only at whole numbers */
} tp_axis;

/* The least and the greatest of the finite values that it was shown. Start from TP_NO_RANGE. */
typedef struct tp_range {
    double low, high;
} tp_range;
#define TP_NO_RANGE ((tp_range){__builtin_inf(), -__builtin_inf()})
void tp_range_add(tp_range *range, const double *values, int64_t count);

/* An axis with a margin about `range`, which may be empty or one value. It is logarithmic if that is asked for, and the
 * range is positive and wide enough to gain by it. */
tp_axis tp_axis_over(const char *name, const char *unit, tp_range range, bool log);

/* Where `value` is, from 0 at `low` to 1 at `high`; and the reverse. */
double tp_axis_share(const tp_axis *axis, double value);
/* The same for many, in place. */
void tp_axis_shares(const tp_axis *axis, double *values, int count);
double tp_axis_value(const tp_axis *axis, double share);

enum { TP_MOST_TICKS = 16 };
typedef struct tp_ticks {
    tp_words title; /* as in "R [mm]"; where values differ only in late digits, "R − 10 mm [nm]" */
    int count;
    double at[TP_MOST_TICKS];
    tp_words label[TP_MOST_TICKS];
} tp_ticks;

/* About `wanted` ticks at round values. */
tp_ticks tp_axis_ticks(const tp_axis *axis, int wanted);
