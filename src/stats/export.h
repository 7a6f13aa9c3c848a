/* A result as CSV, whose numbers read back exactly. */
#pragma once

#include "store/result.h"

#include <stdio.h>

/* A line for each row of a result, or for each step of a replay. It stops once the stream has an error, which the
 * caller checks. */
tp_status tp_export_csv(const tp_result *result, FILE *out, tp_error *err);
