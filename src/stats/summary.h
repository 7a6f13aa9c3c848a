/* The statistics of a result, as plain data. A sweep can have millions of points, so they are worked out one at a time.
 * NaN stands for whatever cannot be told. */
#pragma once

#include "sampling/rare/estimate.h"
#include "stats/failures.h"
#include "stats/sobol.h"
#include "store/layout.h"
#include "store/step_check.h"

#include <stdio.h>

/* The first TP_N_LEVELS levels of quantiles are always 1%, 5%, 50%, 95% and 99%. A reader may choose more. */
enum { TP_N_LEVELS = 5, TP_MEDIAN = 2, TP_MOST_CHOSEN = 16, TP_MOST_LEVELS = TP_N_LEVELS + TP_MOST_CHOSEN };
enum { TP_MAX_NOTES = 16 };

typedef struct tp_chosen_levels {
    int count;
    double levels[TP_MOST_CHOSEN]; /* strictly between 0 and 1 */
} tp_chosen_levels;

/* One output, over a point's rows; after saltelli, over its rows A and B alone, but for the indices. */
typedef struct tp_statistics {
    int64_t count, missing;              /* rows with a finite value, and the rest */
    int64_t failed, undefined, infinite; /* the parts of `missing`; undefined is NaN in a row that is ok */
    double mean, sd, min, max, quantiles[TP_MOST_LEVELS];
    tp_interval mean_ci, quantile_cis[TP_MOST_LEVELS]; /* the latter, of the summary's `bounded` levels */
    int64_t min_row, max_row;                          /* -1 without values */
    bool is_probability; /* all its values are 0 or 1, at every point: `mean` is then a probability */

    /* For each of the summary's inputs, or NULL. `basis` counts the groups or rows that they rest on. */
    const tp_sobol_index *sobol;
    const double *rank_correlations;
    int64_t basis;

    int64_t hits;              /* of a probability: the rows that have it */
    const tp_finding *finding; /* of the event of `rare` at one point, else NULL */
} tp_statistics;

/* Whether its values differ by more than rounding could explain. */
static inline bool tp_varies(const tp_statistics *stats) {
    return stats->max - stats->min > 1e-10 * __builtin_fabs(stats->mean);
}
/* How far the mean's interval reaches, as it is shown: 0 if only rounding makes the values differ. */
static inline double tp_mean_uncertainty(const tp_statistics *stats) {
    return tp_varies(stats) || stats->count < 2 ? tp_reach(stats->mean_ci, stats->mean) : 0;
}

typedef struct tp_group {
    tp_rows rows;
    int64_t failed;
    const double *at;             /* for each of the summary's sweeps; NULL in the group of all points */
    const tp_statistics *outputs; /* in the summary's order */
} tp_group;

typedef struct tp_summary {
    const tp_result *result;
    const char *title; /* "" if none */
    tp_layout layout;
    tp_reader *reader;
    int64_t rows, points;
    int64_t failed, not_run; /* all rows that are not ok, and those of them that a partial merge left out */
    double failed_share;     /* of the rows, or of their weight, without those that were not run */
    int n_sweeps, n_inputs, n_outputs, n_failures, n_notes;
    int n_stored; /* the first so many outputs are the study's own */
    int n_levels;
    double levels[TP_MOST_LEVELS];
    bool bounded[TP_MOST_LEVELS]; /* which quantiles get intervals: the chosen ones, or in JSON all */
    const tp_column *const *sweeps, *const *inputs, *const *outputs; /* inputs are random or from the table */
    const tp_column *weights; /* after `rare`, else NULL: every statistic must weigh the rows by it */
    int event;                /* then the output that was sought */
    const tp_failure *failures;
    tp_step_check step_check;        /* with the outputs in this order */
    const char *notes[TP_MAX_NOTES]; /* sentences on what the figures assume */
    struct tp_summary_work *work;
} tp_summary;

/* `result` is a TP_FILE_RESULT, and must outlive the summary. */
tp_status tp_summary_create(const tp_result *result, tp_summary **summary, tp_error *err);
void tp_summary_destroy(tp_summary *summary);
/* Once, before any group is asked for. */
void tp_summary_choose(tp_summary *summary, const tp_chosen_levels *chosen);

/* The point that is number k of `shown` which are spread evenly over the sweep. */
static inline int64_t tp_spread_point(const tp_summary *s, int64_t k, int64_t shown) {
    if (shown == s->points || shown == 1) return k;
    return __builtin_llround((double)k * (double)(s->points - 1) / (double)(shown - 1));
}

/* The index of the next higher level, or of the lowest after -1; -1 after the highest. */
static inline int tp_next_level(const tp_summary *s, int level) {
    int next = -1;
    for (int q = 0; q < s->n_levels; q++)
        if ((level < 0 || s->levels[q] > s->levels[level]) && (next < 0 || s->levels[q] < s->levels[next])) next = q;
    return next;
}

#define TP_ALL_POINTS ((int64_t)-1) /* as one group, without intervals or sensitivities */
typedef enum tp_detail { TP_MOMENTS, TP_QUANTILES, TP_SENSITIVITIES } tp_detail; /* each adds to the last */

/* What `group` points to lasts until the next call. */
tp_status tp_summary_group(tp_summary *summary, int64_t point, tp_detail detail, tp_group *group, tp_error *err);

/* An output's mean and its interval, as the first so many replicates of a point gave them. NaN where they gave none:
 * after `rare`, but for the event in the last stage. */
tp_status tp_summary_so_far(tp_summary *summary, int64_t point, int output, int64_t replicates, double *mean,
                            tp_interval *interval, tp_error *err);

/* The text shows up to `most_points` points of a sweep, spread evenly. The caller checks the stream for errors. */
enum { TP_USUAL_POINTS = 40 };
tp_status tp_summary_write_text(tp_summary *summary, int64_t most_points, FILE *out, tp_error *err);
tp_status tp_summary_write_json(tp_summary *summary, FILE *out, tp_error *err);
/* Writes the usual text. */
tp_status tp_summarise(const tp_result *result, FILE *out, tp_error *err);
