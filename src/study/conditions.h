/* Conditions that are watched over time: `stop`, and those of `first`, `count`, `duration` and `when`. */
#pragma once

#include "study/values.h"

/* The mask of where `x`, read from `node`, is true. Warns if it is unlikely to mean what the user wants. */
tp_expr tp_as_condition(tp_reader *r, tp_yaml node, const char *key, tp_operand x);
/* Gives its index among the outputs, which must have been listed. */
int tp_add_watch(tp_reader *r, tp_output watch);
/* Adds a `first` that finds when `x` is undefined, in the window of `subject`, and gives its index among the outputs.
 * 0 if it never can be. The outputs must have been listed. */
int tp_watch_condition(tp_reader *r, tp_expr x, const tp_output *subject);
