/* What NaN means in a study's conditions. In the graph a comparison with NaN is false; in a study it is undefined, and
 * `and`, `or` and `not` follow Kleene's three-valued logic. A `first` that never came is later than any time. */
#pragma once

#include "study/reader.h"

/* An expression as it was parsed, made NaN wherever it rests on an undefined condition. If none of its conditions can
 * meet a NaN, it is the same node. */
tp_expr tp_nan_if_undefined(tp_reader *r, tp_expr number);
/* The same as a comparison sees it: infinite where a `first` never came. */
tp_expr tp_as_compared(tp_reader *r, tp_expr number);
/* The mask of where a parsed condition is true, and so neither false nor undefined. */
tp_expr tp_where_true(tp_reader *r, tp_expr number);
/* The mask of where a parsed condition is undefined. */
tp_expr tp_where_undefined(tp_reader *r, tp_expr number);
/* For a parameter's value, which fails its row unless it is finite. */
void tp_assume_finite(tp_reader *r, tp_expr value);
