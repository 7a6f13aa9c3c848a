/* The beta distribution on [0, 1], with the same bits on every machine. */
#pragma once

/* NaN unless both shapes are positive and finite, and the probability is strictly between 0 and 1. */
double tp_beta_quantile(double probability, double alpha, double beta);
/* log(x / (1 - x)) at that quantile, for a probability of at most 1/2 and shapes that are positive and finite. */
double tp_beta_log_odds(double probability, double alpha, double beta);
/* The probability of lower log-odds than these. For that of higher ones, negate them and swap the shapes. */
double tp_beta_below(double log_odds, double alpha, double beta);
