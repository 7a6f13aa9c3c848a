/* The distribution of a column over all its rows, in fixed memory, and the charts that show it. */
#pragma once

#include "report/page/chart.h"
#include "stats/reader.h"

enum { TP_MOST_BARS = 64, TP_BINS_A_BAR = 8 }; /* the finer bins make the distribution curve */

typedef struct tp_histogram {
    tp_axis axis; /* the bars divide it evenly */
    int bars;
    int64_t count, below, above; /* all finite values, and those of them that lie off the axis */
    /* What they amount to: a row is 1, or where rows have weights, its percentage of them all. */
    bool is_weighted;
    double total, under, over, bins[TP_MOST_BARS * TP_BINS_A_BAR];
} tp_histogram;

/* Which rows to count. */
typedef struct tp_selection {
    tp_rows rows;
    int outcome;        /* a value of `status`, or TP_ANY_OUTCOME */
    const char *reason; /* or NULL for any */
} tp_selection;
enum { TP_ANY_OUTCOME = -1 };

typedef struct tp_survey {
    tp_range range;
    double least_positive;
    int64_t count;
    bool whole; /* all are whole numbers */
} tp_survey;

/* It gets up to so many values at a time, and may change them. */
enum { TP_VISITED = 512 };
typedef void tp_value_visitor(void *context, double *values, const double *weights, int count);
/* Each finite value, with the weight of its row. */
void tp_visit_values(tp_reader *reader, const tp_column *column, tp_selection selection, tp_value_visitor *visit,
                     void *context);
/* Of the finite values. */
tp_survey tp_survey_column(tp_reader *reader, const tp_column *column, tp_selection selection);
/* Empty bars that suit the surveyed values, over their `range`. See tp_axis_over for `log`. */
tp_histogram tp_histogram_for(const tp_column *column, const tp_survey *survey, bool log);
void tp_histogram_fill(tp_histogram *histogram, tp_reader *reader, const tp_column *column, tp_selection selection);
/* Filled bars, on a logarithmic axis if the values crowd at the low end. */
tp_histogram tp_histogram_of(tp_reader *reader, const tp_column *column, tp_selection selection,
                             const tp_survey *survey);

void tp_chart_bars(tp_chart *chart, const tp_histogram *histogram, int colour);
/* Begins a chart of the bars, which count `things`. The caller ends it. */
tp_chart tp_histogram_chart(tp_html *page, const tp_histogram *histogram, const char *title, const char *things,
                            int colour);
/* Begins a chart of the share of values up to each one. The caller ends it. */
tp_chart tp_distribution_chart(tp_html *page, const tp_histogram *histogram, const char *title);
