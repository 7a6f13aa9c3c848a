/* A value and its uncertainty end at the same decimal place: that of the uncertainty's second digit. */
#pragma once

#include "sampling/intervals.h"

#include <stdbool.h>

typedef struct tp_rounding {
    int place;    /* the last digit stands for 10^place */
    int exponent; /* a power of ten that both are written without; 0 unless they are tiny or vast */
} tp_rounding;

/* False unless the value is finite, and the uncertainty is above what a double can resolve of it. */
bool tp_rounding_for(double value, double uncertainty, tp_rounding *rounding);
/* For a probability and the ends of its interval, by the nearer end that is not the value itself. */
tp_rounding tp_rounding_of_interval(double value, tp_interval interval);

typedef struct tp_digits {
    char text[40];
} tp_digits;
/* As in -12.340, without the exponent. */
tp_digits tp_rounded(double x, tp_rounding rounding);
