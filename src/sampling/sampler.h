/* A row's index to its draws: a pure function. */
#pragma once

#include "base/isa.h"
#include "base/pack.h"
#include "plan/plan.h"

typedef struct tp_sampler tp_sampler;

/* Refuses a design that cannot be drawn, with its place in the study. `plan` must outlive the sampler. */
tp_status tp_sampler_create(const tp_plan *plan, tp_isa isa, tp_sampler **sampler, tp_error *err);
void tp_sampler_destroy(tp_sampler *sampler);

/* Fills draws[d].lane[l] with draw d of rows[l]. Any thread may call it. While a run of `rare` is under way, its
 * `proposals` stand for the design's; else they are NULL. */
void tp_sampler_draw(const tp_sampler *sampler, const struct tp_proposals *proposals, const int64_t rows[TP_LANES],
                     tp_pack *draws);

/* Of `lhs`: one random draw in `count` replicates from `first` on. */
void tp_list_latin_draws(const tp_sampler *sampler, int draw, int64_t first, int count, double *probabilities);

/* Of `rare`: the independent normal scores behind the random draws, in their order. `draws` is room for all. */
void tp_sampler_scores(const tp_sampler *sampler, const struct tp_proposals *proposals, const int64_t rows[TP_LANES],
                       tp_pack *draws, tp_pack *scores);
/* Turns such scores into those of the parameters themselves. */
void tp_sampler_correlate(const tp_sampler *sampler, tp_pack *draws, tp_pack *scores);
