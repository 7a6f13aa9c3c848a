/* The beta distribution's quantile as an expression. */
#pragma once

#include "expr/graph.h"

/* With constant shapes it is a series that runs on the lanes; otherwise tp_beta_quantile, a lane at a time. */
tp_expr tp_beta_draw(tp_expr probability, tp_expr alpha, tp_expr beta);

/* The probabilities on either side of a value. The smaller one is accurate. */
typedef struct tp_tails {
    tp_expr below, above;
} tp_tails;

/* The odds x / (1 - x) of the quantile x; and the reverse. The gamma and Student's distributions are made of these. */
tp_expr tp_beta_odds(tp_tails at, tp_expr alpha, tp_expr beta);
tp_tails tp_beta_tails(tp_expr odds, tp_expr alpha, tp_expr beta);
