/* The rules of differentiation, for transform.c. */
#pragma once

#include "expr/graph.h"

/* Whether the derivative of `node` takes that of argument `i`. */
bool tp_derivative_needs(tp_expr node, int i);
/* The derivative of `node`, given those of the arguments that it needs. */
tp_expr tp_derivative_rule(tp_expr node, const tp_expr d[3]);
