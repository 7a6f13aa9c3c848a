/* The parts of a tp_layout's way out of a file. */
#pragma once

#include "store/layout.h"

/* For a file of engine 2 or before, which lacks them. Fills all but `points`, `replicates` and `samples`. The lists of
 * `layout` have room for every column. */
tp_status tp_infer_layout(const tp_result *result, tp_arena *arena, tp_layout *layout, tp_error *err);

/* False if `name` is no method's. */
bool tp_method_named(const char *name, tp_method *method);
