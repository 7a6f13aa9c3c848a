/* The statistics of `rare`, whose rows have weights. */
#pragma once

#include "stats/stages.h"

/* How the rows were drawn. */
typedef struct tp_weighing {
    const double *findings; /* the tp_finding of every point, end to end */
    tp_stages *stages;      /* NULL if the rows are taken as independent */
} tp_weighing;

/* Also sets the summary's `weights` and `event`. `weighing` lives in `arena`. */
tp_status tp_find_weights(tp_summary *summary, tp_arena *arena, tp_weighing *weighing, tp_error *err);
tp_status tp_add_rare_notes(tp_summary *summary, const tp_weighing *weighing, tp_error *err);
/* Sets the mean, the sd, the quantiles and their intervals. The counts and extremes must be there. */
tp_status tp_weigh_statistics(const tp_summary *summary, const tp_weighing *weighing, int output, tp_rows rows,
                              tp_detail detail, tp_statistics *stats, tp_error *err);

/* Sets the event's mean and interval from the first `rows` of a point, if they reach into its last stage. */
void tp_event_so_far(const tp_summary *summary, const tp_weighing *weighing, tp_rows rows, tp_statistics *stats);

typedef struct tp_weights {
    double sum, squares;
} tp_weights;
static inline void tp_add_weight(tp_weights *weights, double weight) {
    weights->sum += weight, weights->squares += weight * weight;
}

/* The rows on one side of a limit, those of weight 0 included. Start from {0}. */
typedef struct tp_tail {
    tp_weights all, safe; /* the second, of those without the event that was sought */
    int64_t n_events, n_safe;
} tp_tail;
static inline void tp_add_to_tail(tp_tail *side, double weight, bool has_event) {
    tp_add_weight(&side->all, weight), tp_add_weight(&side->safe, has_event ? 0 : weight);
    side->n_events += has_event, side->n_safe += !has_event;
}
void tp_join_tails(tp_tail *side, const tp_tail *more);
/* Of the share that one side has of the weight, were the rows independent. For plain rows, it is Clopper and Pearson's.
 */
tp_interval tp_weighted_share_interval(const tp_tail *side, const tp_tail *other);

/* -1 beyond the last region. */
int64_t tp_likeliest_row(const tp_group *group, const tp_finding *finding, int region);

typedef struct tp_driver_of_event {
    double importance; /* the input's share of how far the event's rows lie from plain ones */
    double shift;      /* the mean of its normal score in them */
} tp_driver_of_event;
double tp_total_departure(const tp_finding *finding, int n_inputs);
/* `total` is from the function before. */
tp_driver_of_event tp_driver_at(const tp_finding *finding, double total, int input);
