/* The gap and the stiffness of a model's pairs of shapes, as a row starts. */
#pragma once

#include "base/isa.h"
#include "plan/plan.h"

typedef struct tp_surveyed_pair {
    int contact, pair;     /* given */
    double gap, stiffness; /* found; NaN where there is none */
} tp_surveyed_pair;

/* Looks at the first row that starts, among the study's first few. `*row` is its index, or -1 if there is none. */
tp_status tp_survey_pairs(const tp_plan *plan, tp_isa isa, tp_surveyed_pair *pairs, int count, int64_t *row,
                          tp_error *err);
