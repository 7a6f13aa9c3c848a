/* The statistics of `rare`, whose rows have weights. */
#pragma once

#include "stats/summary.h"

/* Sets the summary's `weights` and `event`, and gives the tp_finding of every point, end to end. */
tp_status tp_find_weights(tp_summary *summary, const double **findings, tp_error *err);
tp_status tp_add_rare_notes(tp_summary *summary, const double *findings, tp_error *err);
/* Sets the mean, the sd, the quantiles and their intervals. The counts and extremes must be there. */
tp_status tp_weigh_statistics(const tp_summary *summary, const double *findings, int output, tp_rows rows,
                              tp_detail detail, tp_statistics *stats, tp_error *err);

/* Sets the event's mean and interval from the first `rows` of a point, if they reach into its last stage. */
void tp_event_so_far(const tp_summary *summary, const double *findings, tp_rows rows, tp_statistics *stats);

typedef struct tp_weights {
    double sum, squares;
} tp_weights;
static inline void tp_add_weight(tp_weights *weights, double weight) {
    weights->sum += weight, weights->squares += weight * weight;
}
/* Of the share that one side has of the weight. For plain rows, it is Clopper and Pearson's. */
tp_interval tp_weighted_share_interval(tp_weights side, tp_weights other);

/* -1 beyond the last region. */
int64_t tp_likeliest_row(const tp_group *group, const tp_finding *finding, int region);

typedef struct tp_driver_of_event {
    double importance; /* the input's share of how far the event's rows lie from plain ones */
    double shift;      /* the mean of its normal score in them */
} tp_driver_of_event;
double tp_total_departure(const tp_finding *finding, int n_inputs);
/* `total` is from the function before. */
tp_driver_of_event tp_driver_at(const tp_finding *finding, double total, int input);
