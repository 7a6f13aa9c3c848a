/* Exact quantiles in one pass, of values that come in no particular order. It counts them in bins, and keeps those of
 * the bins that may still turn out to hold a quantile. A trend or heavy ties defeat it, which it then reports. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

typedef struct tp_sieve tp_sieve;

/* It takes 9 MB of `arena`. `levels` ascend, and must outlive it. NULL without memory. */
tp_sieve *tp_sieve_create(tp_arena *arena, const double *levels, int n_levels);
void tp_sieve_reset(tp_sieve *sieve);
/* Finite values. */
void tp_sieve_add(tp_sieve *sieve, const double *values, int64_t count);
/* At ascending levels near its own. False if it has not kept what they need. */
bool tp_sieve_quantiles(tp_sieve *sieve, const double *levels, int n_levels, double *quantiles);
