/* A row's index to its draws: a pure function. */
#pragma once

#include "base/isa.h"
#include "base/pack.h"
#include "plan/plan.h"

typedef struct tp_sampler tp_sampler;

/* Refuses a design that cannot be drawn, with its place in the study. `plan` must outlive the sampler. */
tp_status tp_sampler_create(const tp_plan *plan, tp_isa isa, tp_sampler **sampler, tp_error *err);
void tp_sampler_destroy(tp_sampler *sampler);

/* Fills draws[d].lane[l] with draw d of rows[l]. Any thread may call it. */
void tp_sampler_draw(const tp_sampler *sampler, const int64_t rows[TP_LANES], tp_pack *draws);
