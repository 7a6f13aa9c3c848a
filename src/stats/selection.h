/* What the ways of finding quantiles share. */
#pragma once

#include "stats/quantiles.h"

enum { TP_MAX_RANKS = 2 * TP_MAX_QUANTILES };

/* The order statistics that some quantiles need, in ascending order and without repeats. */
typedef struct tp_wanted_ranks {
    int count;
    int64_t rank[TP_MAX_RANKS];
    double value[TP_MAX_RANKS];
} tp_wanted_ranks;

void tp_list_ranks(int64_t n, const double *levels, int n_levels, tp_wanted_ranks *wanted);
/* Finds the values of `count` ascending ranks in x, which it reorders. The least of x has rank `base`. */
void tp_select_ranks(double *x, int64_t n, int64_t base, const int64_t *rank, int count, double *value);
void tp_interpolate_ranks(int64_t n, const double *levels, int n_levels, const tp_wanted_ranks *found,
                          double *quantiles);

/* The shift that takes keys up to `span` into so many bins. */
static inline int tp_bin_shift(uint64_t span, int bins) {
    int shift = 0;
    while (span >> shift >= (uint64_t)bins) shift++;
    return shift;
}
