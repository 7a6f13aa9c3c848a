/* Fitting terms to the Walsh spectrum of a function's values at the first Sobol' points, by Whittle's likelihood. */
#pragma once

#include "sampling/terms.h"

#include <stdbool.h>

enum { TP_SPECTRUM_BITS = 10, TP_SPECTRUM_POINTS = 1 << TP_SPECTRUM_BITS, TP_MOST_TERMS = 24 };

/* For each point, how many first digits of a coordinate it shares with point 0; for that itself, TP_SPECTRUM_BITS. */
typedef uint8_t tp_shared_digits[TP_SPECTRUM_POINTS];

typedef struct tp_spectrum {
    int bits, n_terms;
    tp_shared_digits *shared; /* by dimension */
    tp_term terms[TP_MOST_TERMS];
    /* The power at each frequency is scaled so that its mean is the variance. What no term explains is the floor. */
    double variance, floor;
    double power[TP_SPECTRUM_POINTS], expected[TP_SPECTRUM_POINTS];
} tp_spectrum;

/* From 2^bits values, with no terms. False if they do not vary. */
bool tp_spectrum_start(tp_spectrum *spectrum, const double *values, int bits);
/* Whether some term has that coordinate. */
bool tp_spectrum_has(const tp_spectrum *spectrum, int dimension);
/* Works out what is `expected`, once the terms have changed. */
void tp_spectrum_expect(tp_spectrum *spectrum);
/* Moves the floor and each term's factors towards the power. A coefficient is taken to follow Student's law. */
void tp_spectrum_improve(tp_spectrum *spectrum, double freedom);
