/* 95% confidence intervals. */
#pragma once

#include <stdint.h>

typedef struct tp_interval {
    double low, high;
} tp_interval;

/* The t that Student's distribution stays within, either way, with probability `level`. NaN without freedom. */
double tp_student_bound(double level, int64_t freedom);
/* Clopper and Pearson's interval, which covers any probability at least 95% of the time. */
tp_interval tp_share_interval(double hits, double count);
static inline tp_interval tp_probability_interval(int64_t hits, int64_t count) {
    return tp_share_interval((double)hits, (double)count);
}
