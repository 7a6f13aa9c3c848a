/* From probabilities to their standard normal scores, and back, a pack at a time. */
#pragma once

#include "base/error.h"
#include "base/isa.h"
#include "base/pack.h"

typedef struct tp_scores tp_scores;

tp_status tp_scores_create(tp_isa isa, tp_scores **scores, tp_error *err);
void tp_scores_destroy(tp_scores *scores);

/* Each changes packs[which[k]] for k below `count`. Any thread may call them. */
void tp_to_scores(const tp_scores *scores, int count, const int *which, tp_pack *packs);
/* These stay strictly between 0 and 1, so a score beyond 8.2 counts as that. */
void tp_to_probabilities(const tp_scores *scores, int count, const int *which, tp_pack *packs);
