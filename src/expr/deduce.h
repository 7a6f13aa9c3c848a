/* Works a number out for an expression from its arguments' numbers, such as its degree in some input. */
#pragma once

#include "expr/graph.h"

/* `of` is 0 where the node has no argument. */
typedef double (*tp_deduction)(void *context, tp_expr node, const double of[3]);

/* The cost follows the root's own size, and not the graph's. The graph's status tells of a failure. */
double tp_deduce(tp_expr root, tp_deduction rule, void *context);
