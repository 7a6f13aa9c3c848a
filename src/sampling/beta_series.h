/* The beta distribution's quantile as an expression. */
#pragma once

#include "expr/graph.h"

/* With constant shapes it is a series that runs on the lanes; otherwise tp_beta_quantile, a lane at a time. */
tp_expr tp_beta_draw(tp_expr probability, tp_expr alpha, tp_expr beta);
