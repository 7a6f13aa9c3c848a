/* Exact quantiles, interpolated linearly between order statistics as NumPy's are. Levels must ascend. */
#pragma once

#include "sampling/moments.h"
#include "stats/reader.h"

enum { TP_MAX_QUANTILES = 128 };

/* Of finite values in memory, which it reorders. NaN if there are none. */
void tp_quantiles(double *values, int64_t count, const double *levels, int n_levels, double *quantiles);

/* Of all that a scan gives, in a few passes and 10 MB. `start` has not moved yet, and `moments` are of its values. */
tp_status tp_scan_quantiles(const tp_scan *start, const tp_moments *moments, const double *levels, int n_levels,
                            double *quantiles, tp_error *err);
