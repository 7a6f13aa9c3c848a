/* A study file to a checked plan. */
#pragma once

#include "base/error.h"
#include "plan/plan.h"

/* Reads source->path unless source->text is given, and the design table beside it unless source->table is. The plan
 * keeps its own copy of the source, with both filled in. */
tp_status tp_plan_load(const tp_source *source, tp_plan **plan, tp_error *err);
void tp_plan_destroy(tp_plan *plan);

/* Whether reading the study with `count` other values for its given parameters is sure to change nothing but its rows.
 */
bool tp_plan_takes_any_values(const tp_plan *plan, int64_t count);
/* Otherwise, whether `other`, which was read with such values, would be compiled to the same programs. */
bool tp_plan_compiles_alike(const tp_plan *plan, const tp_plan *other);
/* Puts such values in place, where the plan's engines find them too. They must last as long as the plan has them. */
void tp_plan_give(tp_plan *plan, const double *values, int64_t count);
