/* First-order and total Sobol' indices from a saltelli design, with their intervals, in one pass. */
#pragma once

#include "sampling/intervals.h"
#include "stats/reader.h"

/* NaN where the output does not vary, or fewer than two groups are complete. */
typedef struct tp_sobol_index {
    double first, total;
    tp_interval first_ci, total_ci;
} tp_sobol_index;

typedef struct tp_sobol_work tp_sobol_work;

/* It lives in `arena`. NULL without memory. Groups of a design that is not `whole` are taken as independent. */
tp_sobol_work *tp_sobol_work_create(tp_arena *arena, int n_inputs, bool whole);

/* Fills an index for each input, and gives the number of groups used: those whose rows all have a value.
 * `mean` and `sd` are the output's, and serve to keep the sums well scaled. */
int64_t tp_sobol_indices(tp_sobol_work *work, tp_reader *reader, const tp_column *output, tp_rows rows, double mean,
                         double sd, tp_sobol_index *indices);
