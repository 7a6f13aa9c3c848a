/* The variance of a sum over a Latin hypercube, from its own rows and in fixed memory. */
#pragma once

#include "stats/latin_keys.h"

/* The sum of a variance's parts; and that of their squares, which tells its freedom as Satterthwaite does. */
typedef struct tp_variance_parts {
    double sum, squares;
} tp_variance_parts;

static inline void tp_add_part(tp_variance_parts *p, double deviation) {
    p->sum += deviation * deviation, p->squares += deviation * deviation * deviation * deviation;
}

enum { TP_CLEARLY_LESS = 2 }; /* a factor that the least of many estimates does not gain by chance */

typedef struct tp_latin tp_latin;

/* It lives in `arena`. NULL without memory, or if a point's rows are too few for its inputs. */
tp_latin *tp_latin_create(tp_arena *arena, const tp_summary *summary, const tp_latin_keys *keys);

/* Room for the terms of a point's first `*count` rows, which the caller fills: each value less the mean, or 0. */
double *tp_latin_terms(tp_latin *latin, tp_rows point, int64_t *count);

typedef struct tp_latin_finding {
    tp_variance_parts variance; /* of the sum of all the point's terms */
    /* If a finer fit to all rows might find far less: the inputs that it needs. Else none. */
    int n_active;
    const int *active;
} tp_latin_finding;

/* The terms have a variance of 1, and span `range`. */
tp_latin_finding tp_latin_estimate(tp_latin *latin, double range);
