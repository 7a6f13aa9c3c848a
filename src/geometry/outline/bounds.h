/* Interval arithmetic in plain numbers, which tells whether samples of a formula can miss a feature between them. The
 * ends are rounded like any other number, not outwards. */
#pragma once

#include "plan/node.h"

typedef struct tp_limits {
    double low, high;
} tp_limits;

/* What an operation may do unseen between two samples: nothing, rise and fall, or jump there and back. */
typedef enum tp_hidden { TP_HIDES_NOTHING, TP_HIDES_BUMP, TP_HIDES_STEP } tp_hidden;

/* Over a span of the parameter. The slope is that between its jumps; a mask's value is 0 or 1. */
typedef struct tp_bounded {
    tp_limits value, slope;
    tp_hidden hides;
} tp_bounded;

/* The samples are at most `gap` apart, and wherever two differ in a branch, the break between them is located.
 * `is_one_way` says that what the operation's own branch goes by only rises or only falls, from sample to sample. */
tp_bounded tp_bound_operation(tp_op op, const tp_bounded *a, const tp_bounded *b, const tp_bounded *c, double gap,
                              bool is_one_way);
