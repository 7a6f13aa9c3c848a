/* A function of the unit cube is a sum of terms, each of one set of coordinates. A term's *shell* (a, b, ...) has its
 * Walsh functions whose last digits are a, b, ... Scrambling spreads a shell's variance evenly over them. Here that
 * variance is a product, with a factor for each coordinate. */
#pragma once

#include <stdint.h>

enum { TP_NET_LEVELS = 48, TP_MOST_ORDER = 7, TP_FREE_DIGITS = 3, TP_LAST_MODELLED = TP_NET_LEVELS - 4 };

/* The factors of one coordinate's digits. Those of the first few are free, since an even function lacks the first digit
 * and a sine the second. The last of them starts a geometric tail. */
typedef struct tp_profile {
    double of_digit[TP_FREE_DIGITS + 1];
    double decay; /* a quarter where the term is smooth, a half where it jumps, and more with a long tail */
} tp_profile;

typedef struct tp_coordinates {
    int order, dimensions[TP_MOST_ORDER]; /* ascending, and then 0 */
    unsigned evens; /* bit k: its largest shell has the second digit of coordinate k, as an even function's has */
} tp_coordinates;

typedef struct tp_term {
    tp_coordinates set;
    tp_profile profiles[TP_MOST_ORDER];
} tp_term;

/* Digit a of a coordinate is the parity of some bits of the point's index, which its row a marks. */
typedef uint64_t tp_digit_rows[TP_NET_LEVELS];

/* The factors of the first `count` digits, and then the sum of all others. Gives the sum of all. */
double tp_list_factors(const tp_profile *profile, int count, double *factors);

/* Adds to variances[m], for m up to `last`, which is at most TP_LAST_MODELLED, that of the term's mean over the first
 * 2^m points. */
void tp_add_variances(const tp_term *term, tp_digit_rows *rows, int last, double *variances);
