/* For each input of a Latin hypercube, numbers that rise with its stratum. They are its values; or, if its distribution
 * depends on another input, the log-odds of its draws, which stretch the tails about as most distributions do. */
#pragma once

#include "stats/summary.h"

enum { TP_KEY_BLOCK = 1024 }; /* which any reader gives at once */

typedef struct tp_latin_keys tp_latin_keys;

/* It lives in `arena`, and must be destroyed first. NULL without memory. */
tp_latin_keys *tp_latin_keys_create(tp_arena *arena, const tp_summary *summary);
void tp_latin_keys_destroy(tp_latin_keys *keys);

/* Of up to a block of rows of one point. They are finite. */
void tp_list_keys(const tp_latin_keys *keys, int input, int64_t first, int count, double *found);
