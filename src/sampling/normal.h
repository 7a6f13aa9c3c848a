/* The standard normal distribution, as expressions. Q(x) is the probability of exceeding x. */
#pragma once

#include "expr/graph.h"

/* Q(x), with a relative error near 1e-15 until it underflows. */
tp_expr tp_normal_tail(tp_expr x);
/* The x with probability `below` under it and `above` over it. Only the smaller of the two need be accurate. */
tp_expr tp_normal_score(tp_expr below, tp_expr above);
/* The quantile of mean + sd x, truncated to [min, max]. Either bound may be NULL, and both may lie far out. */
tp_expr tp_truncated_normal(tp_expr probability, tp_expr mean, tp_expr sd, tp_expr min, tp_expr max);
