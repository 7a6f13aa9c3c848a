/* The error of a weighted sum over the rows of `rare`, each of whose stages has Sobol' points of its own. */
#pragma once

#include "stats/summary.h"

typedef struct tp_stages tp_stages;

/* It lives in `arena`. NULL without memory, or if the result does not tell its stages. */
tp_stages *tp_stages_create(const tp_summary *summary, tp_arena *arena);

/* The standard error of the sum of w (y - centre), enlarged for its own freedom so that it serves as a normal one. y is
 * the output's value; or, given a limit, whether that is above it. `rows` are of one point, and start with a stage. NaN
 * if it cannot be told; `stages` may be NULL. */
double tp_error_over_stages(tp_stages *stages, const tp_column *output, tp_rows rows, const double *limit,
                            double centre);
