/* Writing a stage's proposal. */
#pragma once

#include "sampling/rare/history.h"

typedef enum tp_purpose {
    TP_TO_START,
    TP_TO_SEARCH,
    TP_TO_UNSTALL,
    TP_TO_ESTIMATE,
    TP_TO_COUNT, /* a common event, in plain rows */
    TP_TO_WANDER /* where the margins lead to no hit */
} tp_purpose;

/* The numbers of a stage that starts with the next row. It lies in the scratch, and is whole unless that has failed. */
typedef struct tp_draft {
    double *numbers;
    int64_t count;
    /* Of a new fit: where the components start of each cluster that matters, and rests on too few rows. */
    int n_thin;
    int64_t *thin;
} tp_draft;

/* The score that leaves about this probability above it. */
double tp_reach_for(double probability);

/* Fits it to the rows below the levels of the active branches. False without memory, like the next. */
bool tp_draft_fit(tp_rare_search *s, tp_purpose purpose, tp_draft *draft);
/* The estimate to whose `count` numbers the last stage added probes. */
bool tp_draft_without_probes(tp_rare_search *s, int64_t count, double probability, tp_draft *draft);

/* Deals this share to the thin clusters, evenly. */
void tp_draft_for_thin(tp_rare_search *s, tp_draft *draft, double share);
/* Each adds components with this share to an estimate of an event. `of_pairs` is the part of the probes that jump
 * twice. */
void tp_draft_probes(tp_rare_search *s, tp_draft *draft, double probability, double share, double of_pairs);
void tp_draft_leads(tp_rare_search *s, tp_draft *draft, const tp_leads *leads, double share);
