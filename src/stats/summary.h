/* The statistics of a result, as plain data. A sweep can have millions of points, so they are worked out one at a time.
 * NaN stands for whatever cannot be told. */
#pragma once

#include "sampling/rare/estimate.h"
#include "stats/failures.h"
#include "stats/sobol.h"
#include "store/layout.h"
#include "store/step_check.h"

#include <stdio.h>

enum { TP_N_LEVELS = 5, TP_MEDIAN = 2, TP_MAX_NOTES = 16 };
extern const double tp_summary_levels[TP_N_LEVELS];

/* One output, over a point's rows; after saltelli, over its rows A and B alone, but for the indices. */
typedef struct tp_statistics {
    int64_t count, missing;              /* rows with a finite value, and the rest */
    int64_t failed, undefined, infinite; /* the parts of `missing`; undefined is NaN in a row that is ok */
    double mean, sd, min, max, quantiles[TP_N_LEVELS];
    tp_interval mean_ci;
    int64_t min_row, max_row; /* -1 without values */
    bool is_probability;      /* all its values are 0 or 1, at every point: `mean` is then a probability */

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
/* The half-width of the mean's interval, as it is shown: 0 if only rounding makes the values differ. */
static inline double tp_mean_uncertainty(const tp_statistics *stats) {
    return tp_varies(stats) || stats->count < 2 ? stats->mean_ci.high / 2 - stats->mean_ci.low / 2 : 0;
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
    int n_sweeps, n_inputs, n_outputs, n_failures, n_notes;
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

/* The point that is number k of `shown` which are spread evenly over the sweep. */
static inline int64_t tp_spread_point(const tp_summary *s, int64_t k, int64_t shown) {
    if (shown == s->points || shown == 1) return k;
    return __builtin_llround((double)k * (double)(s->points - 1) / (double)(shown - 1));
}

#define TP_ALL_POINTS ((int64_t)-1) /* as one group, without intervals or sensitivities */
typedef enum tp_detail { TP_MOMENTS, TP_QUANTILES, TP_SENSITIVITIES } tp_detail; /* each adds to the last */

/* What `group` points to lasts until the next call. */
tp_status tp_summary_group(tp_summary *summary, int64_t point, tp_detail detail, tp_group *group, tp_error *err);

/* The text shows up to `most_points` points of a sweep, spread evenly. The caller checks the stream for errors. */
enum { TP_USUAL_POINTS = 40 };
tp_status tp_summary_write_text(tp_summary *summary, int64_t most_points, FILE *out, tp_error *err);
tp_status tp_summary_write_json(tp_summary *summary, FILE *out, tp_error *err);
/* Opens the result at `path`, and writes the usual text. */
tp_status tp_summarise_file(const char *path, FILE *out, tp_error *err);
