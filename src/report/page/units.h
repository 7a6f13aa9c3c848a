/* Numbers and units as people write them: 12.3 mm, 1,048,576, 2.5×10⁻⁷. */
#pragma once

#include "sampling/intervals.h"

#include <stdint.h>

/* A short text, passed by value. */
typedef struct tp_words {
    char text[200];
} tp_words;

__attribute__((format(printf, 1, 2))) tp_words tp_words_of(const char *format, ...);
/* At most `characters` of `text`, with an ellipsis where it is cut. */
tp_words tp_shortened(const char *text, int characters);

/* A unit for values of some size: a value is shown as value / size. */
typedef struct tp_unit_choice {
    double size;
    tp_words symbol; /* with its prefix; "" for a pure number */
} tp_unit_choice;

/* `unit` is in SI symbols, as a result stores it. It gets a prefix if it can take one. */
tp_unit_choice tp_choose_unit(const char *unit, double magnitude);

tp_words tp_power_words(int exponent); /* 10³ */
/* To so many significant digits; a dash for NaN. */
tp_words tp_number_words(double x, int digits);
tp_words tp_words_in_unit(double x, const tp_unit_choice *unit, int digits);
tp_words tp_quantity_words(double x, const char *unit, int digits);
/* "130.85540 ± 0.00045 µm". If the uncertainty is 0 or NaN, the value alone, to `digits`. */
tp_words tp_estimate_words(double value, double uncertainty, const tp_unit_choice *unit, int digits);
/* "33.1%" and "32.2% to 34.1%". Without an interval, the second is "". */
typedef struct tp_probability_words {
    tp_words value, interval;
} tp_probability_words;
tp_probability_words tp_probability_words_of(double share, tp_interval interval);
/* "1 to 2 mm", or one value if they are the same. */
tp_words tp_range_words(double low, double high, const char *unit);
tp_words tp_count_words(int64_t count);
/* A share from 0 to 1. It shows as 0% or 100% only if it is. */
tp_words tp_percent_words(double share);
/* The same, but a tiny one is a plain number. */
tp_words tp_share_words(double share);

/* 0 if x is far too small to show beside `scale`. */
static inline double tp_unless_dust(double x, double scale) { return __builtin_fabs(x) < 1e-4 * scale ? 0 : x; }
/* The digits that tell apart values of size `magnitude` that differ by `spread`. */
int tp_digits_to_resolve(double magnitude, double spread);
/* The least of 1, 2 or 5 times a power of ten that is at least x > 0. */
double tp_round_step(double x);
