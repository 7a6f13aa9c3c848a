/* The same as latin.h, for an output that is so nearly a sum of functions of one input each that every row counts. It
 * goes over all rows several times, and keeps none. */
#pragma once

#include "stats/latin.h"

typedef struct tp_latin_passes tp_latin_passes;

/* Gives the terms of up to a block of rows: each value less the mean, or 0. */
typedef struct tp_term_source {
    void (*list)(const void *context, int64_t first, int count, double *terms);
    const void *context;
} tp_term_source;

/* It lives in `arena`. NULL without memory. */
tp_latin_passes *tp_latin_passes_create(tp_arena *arena, const tp_summary *summary, const tp_latin_keys *keys);
/* Of the sum of the point's terms, by the inputs that the `first` rows have found active. */
tp_variance_parts tp_latin_variance(tp_latin_passes *passes, tp_rows point, tp_term_source source,
                                    const tp_latin_finding *first);
