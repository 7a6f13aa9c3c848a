/* The parts of a result's page. The sizes that they allow themselves add up to less than 5 MB. */
#pragma once

#include "report/page/histogram.h"
#include "stats/summary.h"

enum { TP_MOST_CHARTED = 100, TP_MOST_LOOKS = 3, TP_MOST_BARRED = 8 };

/* How much one input matters to an output. */
typedef struct tp_influence {
    int input;
    tp_sobol_index sobol; /* after saltelli */
    double correlation;   /* otherwise */
} tp_influence;

/* One output at one sweep point. */
typedef struct tp_look {
    tp_rows rows;
    tp_words place; /* as in "at e = 0.5"; "" without a sweep */
    double sd;
    int64_t basis;
    int count;
    tp_influence influences[TP_MOST_BARRED + 1]; /* the strongest first */
} tp_look;

/* The statistics of a result that its page shows, gathered before any of it is written. */
typedef struct tp_digest {
    tp_html *page;
    tp_summary *summary;
    tp_statistics *overall; /* of each output, over all points */
    int n_charted;          /* the first so many outputs have looks and sweeps */
    int n_looks;
    tp_look (*looks)[TP_MOST_LOOKS]; /* for each output: at the first, middle and last point */
    int n_slices;
    struct tp_slice *slices;
} tp_digest;

tp_status tp_gather_looks(tp_digest *digest, tp_error *err);
tp_status tp_gather_sweeps(tp_digest *digest, tp_error *err);

/* Sections. */
tp_status tp_put_output_table(const tp_digest *digest, tp_error *err);
tp_status tp_put_event(const tp_digest *digest, tp_error *err);
tp_status tp_put_outputs(const tp_digest *digest, tp_error *err);
tp_status tp_put_series(const tp_digest *digest, tp_error *err);
void tp_put_failures(const tp_digest *digest);
void tp_put_inputs(const tp_digest *digest);

/* In that table's section: a line for each sweep point, with the outputs' means. */
tp_status tp_put_point_table(const tp_digest *digest, tp_error *err);

/* Charts of one output. */
void tp_put_sweep_charts(const tp_digest *digest, int output);
void tp_put_influence_charts(const tp_digest *digest, int output);
tp_status tp_put_trend_charts(const tp_digest *digest, int output, tp_error *err);
tp_status tp_put_tail_charts(const tp_digest *digest, int output, tp_error *err);
tp_status tp_put_convergence_chart(const tp_digest *digest, int output, tp_error *err);

/* The sweep point that those two show, and words for their titles: "", or as in " at e = 0.5". */
static inline int64_t tp_middle_point(const tp_summary *summary) { return (summary->points - 1) / 2; }
tp_words tp_at_words(const tp_summary *summary, int64_t point);

/* Why some rows have no value, as in "12 never happened, 3 failed". */
tp_words tp_gap_words(const tp_digest *digest, int output, const tp_statistics *stats);
/* Of an output that does not vary: "", or as in ", to within 2 fm". */
tp_words tp_rounding_words(const tp_statistics *stats, const char *unit);
/* The unit in which every table shows an output. */
tp_unit_choice tp_unit_of_output(const tp_digest *digest, int output);
void tp_put_number(tp_html *page, tp_words words);
/* The rows that the statistics rest on, at one point or at TP_ALL_POINTS. */
tp_rows tp_rows_at(const tp_summary *summary, int64_t point);
/* Up to `most` of those rows, as a fair sample and in order. Gives how many. Weighted rows are picked by weight, some
 * more than once. */
int tp_sample_rows(const tp_summary *summary, tp_rows rows, int most, int64_t *sample);
/* The values that the sweeps have in a row, as in "e = 0.5, v = 2 m/s", but for those whose bits are in `skipped`. */
tp_words tp_place_words(const tp_summary *summary, int64_t row, uint64_t skipped);
void tp_put_replay_command(const tp_digest *digest, int64_t row);
