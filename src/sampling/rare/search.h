/* Adaptive importance sampling of a rare event, at one sweep point. docs/rare-events.md describes the method.
 *
 * The event is a union of *branches*, each with a margin that is negative where it holds. Each stage of the search
 * lowers a *level* of those margins, and the next proposal is fitted to the rows below it. All of it is a function of
 * the rows, so it takes the same course when a run is resumed. */
#pragma once

#include "sampling/rare/estimate.h"
#include "sampling/rare/proposal.h"
#include "sampling/sampler.h"

/* What the points of a study share. */
typedef struct tp_rare_study {
    const tp_plan *plan;
    const tp_sampler *sampler;
    const tp_function_kernels *functions;
    const tp_proposals *proposals; /* the caller adds each stage to them */
    int d;
    tp_pack *draws, *x; /* room for all draws; and for the d scores, and d packs more */
} tp_rare_study;

typedef struct tp_rare_search tp_rare_search;

/* NULL without memory. */
tp_rare_search *tp_rare_search_create(const tp_rare_study *study, int64_t point);
void tp_rare_search_destroy(tp_rare_search *search);
/* Takes the point's next row. False without memory. */
bool tp_rare_search_take(tp_rare_search *search, const tp_row *row);

typedef enum tp_rare_state {
    TP_RARE_SEARCHING,
    TP_RARE_ESTIMATING,
    TP_RARE_PRECISE,
    TP_RARE_UNREACHED, /* the margins have stopped falling, short of the event */
    TP_RARE_FLAT       /* they have never varied */
} tp_rare_state;

typedef struct tp_rare_wish {
    tp_rare_state state;
    int64_t rows; /* more; 0 if it is precise */
    /* None, or a stage that starts with those. It lasts until the next call. */
    const double *stage;
    int64_t n_numbers;
} tp_rare_wish;

/* Call it first, and after each round of rows. `is_last` says that no more will come. False without memory. */
bool tp_rare_search_review(tp_rare_search *search, bool is_last, tp_rare_wish *wish);

/* After the last review: fills the finding, and gives the weight of each row, whose mean is 1. NULL without memory. */
const double *tp_rare_search_conclude(tp_rare_search *search, tp_finding *finding);
