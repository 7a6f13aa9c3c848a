/* 95% confidence intervals. An end that cannot be told is NaN. */
#pragma once

#include "sampling/moments.h"

#include <stdbool.h>

typedef struct tp_interval {
    double low, high;
} tp_interval;

/* How far it reaches from `value`, on its longer side. */
static inline double tp_reach(tp_interval interval, double value) {
    return __builtin_fmax(interval.high - value, value - interval.low);
}

/* The t that Student's distribution stays within, either way, with probability `level`. NaN without freedom. */
double tp_student_bound(double level, int64_t freedom);
/* Clopper and Pearson's interval, which covers any probability at least 95% of the time. */
tp_interval tp_share_interval(double hits, double count);
static inline tp_interval tp_probability_interval(int64_t hits, int64_t count) {
    return tp_share_interval((double)hits, (double)count);
}

/* Of a mean, with the degrees of freedom of its own estimate. */
typedef struct tp_standard_error {
    double size, freedom;
} tp_standard_error;
/* Stands for that of independent rows. */
#define TP_INDEPENDENT ((tp_standard_error){__builtin_nan(""), 0})

/* Student's interval, made longer on the side to which the estimate's `skewness` leans. */
tp_interval tp_skewed_interval(double mean, tp_standard_error error, double skewness);
/* Whether the hits or the misses are too few to say what a design gains. */
bool tp_has_few_events(int64_t hits, int64_t count);
/* The one interval of a mean or a probability, on which `until` stops and which a summary shows. */
tp_interval tp_mean_interval(const tp_moments *moments, bool is_probability, tp_standard_error error);

/* A quantile's interval reaches from the value that has the share `low` of so many independent rows at or below it, to
 * that which has the share `high` at or above it. A share of 0 says that the rows are too few for that end. */
tp_interval tp_quantile_shares(double level, double rows);
/* In a design, whose `error` of the share of its rows below the quantile is known: the places of the interval's ends
 * among the sorted rows, from 0. They lie between rows, and may lie beyond them. */
tp_interval tp_quantile_places(double level, double rows, tp_standard_error error);
