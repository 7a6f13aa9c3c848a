/* The beta distribution on [0, 1], with the same bits on every machine. */
#pragma once

/* NaN unless both shapes are positive and finite, and the probability is strictly between 0 and 1. */
double tp_beta_quantile(double probability, double alpha, double beta);
/* log(x / (1 - x)) at that quantile, for a probability of at most 1/2 and shapes that are positive and finite. */
double tp_beta_log_odds(double probability, double alpha, double beta);
