/* The Gaussian copula that joins a design's correlated draws. */
#pragma once

#include "plan/plan.h"
#include "sampling/scores.h"

typedef struct tp_copula tp_copula;

/* Refuses correlations that no joint distribution has, with their place in the study. */
tp_status tp_copula_create(const tp_plan *plan, tp_isa isa, tp_copula **copula, tp_error *err);
void tp_copula_destroy(tp_copula *copula);

/* The draws that it joins, in ascending order. */
const int *tp_copula_draws(const tp_copula *copula, int *count);
/* Turns those draws from independent probabilities into correlated ones. Any thread may call it. */
void tp_copula_apply(const tp_copula *copula, const tp_scores *scores, tp_pack *draws);
/* The same for their normal scores. */
void tp_copula_mix(const tp_copula *copula, tp_pack *scores);
