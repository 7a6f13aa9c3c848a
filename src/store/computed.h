/* Outputs that a result does not hold, and that are worked out from its columns as they are read. */
#pragma once

#include "store/result.h"
#include "study/formulas.h"

typedef struct tp_computed tp_computed;

/* A name for each column, in their order. Those that are not one number a row have none. */
tp_status tp_stored_names(const tp_result *result, tp_arena *arena, tp_stored_name **names, tp_error *err);

/* Destroy `computed` whatever the status. */
tp_status tp_computed_create(const tp_result *result, const char *const *texts, int count, tp_computed **computed,
                             tp_error *err);
void tp_computed_destroy(tp_computed *computed);
const tp_formulas *tp_computed_formulas(const tp_computed *computed);
/* NaN in the rows that are not ok. */
tp_status tp_computed_read(tp_computed *computed, const tp_formula *formula, int64_t first, int64_t count,
                           double *values, tp_error *err);
