/* A study file to a checked plan. */
#pragma once

#include "base/error.h"
#include "plan/plan.h"

/* Reads source->path unless source->text is given, and the design table beside it unless source->table is. The plan
 * keeps its own copy of the source, with both filled in. */
tp_status tp_plan_load(const tp_source *source, tp_plan **plan, tp_error *err);
void tp_plan_destroy(tp_plan *plan);
