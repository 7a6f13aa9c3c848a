/* The standard error of a mean over a Latin hypercube, from its own rows and in fixed memory. */
#pragma once

#include "sampling/intervals.h"
#include "stats/summary.h"

typedef struct tp_latin tp_latin;

/* It lives in `arena`. NULL without memory, or if a point's rows are too few for its inputs. */
tp_latin *tp_latin_create(tp_arena *arena, const tp_summary *summary, bool is_large);

/* Room for the terms of a point's first `*count` rows, which the caller fills: each value less the mean, or 0. */
double *tp_latin_terms(tp_latin *latin, tp_rows point, int64_t *count);
/* Of the sum of all the point's terms, whose squares sum to `squares`, and which span `range`. It
 * `wants_more` if most of that is an allowance for the rows that were not fitted, of which a large one has fewer. */
tp_standard_error tp_latin_error(tp_latin *latin, double squares, double range, bool *wants_more);
