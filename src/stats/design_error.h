/* What a design's even spread does to the error of its estimates. */
#pragma once

#include "stats/summary.h"

typedef struct tp_design_work tp_design_work;

/* It lives in `arena`. NULL without memory, or if the summary's rows must be taken as independent. */
tp_design_work *tp_design_work_create(const tp_summary *summary, tp_arena *arena);
void tp_design_work_destroy(tp_design_work *work); /* before its arena */

/* Of an output's mean, over the rows of one point or the first of them. `work` may be NULL. */
tp_standard_error tp_error_of_mean(tp_design_work *work, const tp_column *output, tp_rows rows,
                                   const tp_moments *moments);
/* The same for the share of the values that is above each of `count` limits. */
void tp_errors_of_shares(tp_design_work *work, const tp_column *output, tp_rows rows, int64_t valued, int count,
                         const double *limits, tp_standard_error *errors);
