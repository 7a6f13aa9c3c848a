/* Spearman's rank correlations between inputs and outputs, on as many rows as fit in fixed memory. */
#pragma once

#include "stats/reader.h"

typedef struct tp_ranks tp_ranks;

/* It lives in `arena`. `most_rows` is the size of the largest group. NULL without memory. */
tp_ranks *tp_ranks_create(tp_arena *arena, tp_reader *reader, int n_inputs, const tp_column *const *inputs,
                          int64_t most_rows);

/* Picks rows that are ok, and ranks the inputs. If there are too many it takes the first, which are a fair sample of
 * a drawn design; or with `scattered`, rows from all over. */
void tp_ranks_prepare(tp_ranks *ranks, tp_rows rows, bool scattered);
/* A correlation for each input, NaN where either side is constant. Gives the number of rows used. */
int64_t tp_ranks_correlate(tp_ranks *ranks, const tp_column *output, double *correlations);
