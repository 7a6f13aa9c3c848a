#include "report/page/histogram.h"

#include <math.h>
#include <string.h>

enum { FEWEST_BARS = 12, USUAL_BARS = 40 };

void tp_visit_values(tp_reader *reader, const tp_column *column, tp_selection which, tp_value_visitor *visit,
                     void *context) {
    const tp_result *result = reader->result;
    double kept[TP_VISITED], kept_weights[TP_VISITED];
    for (int64_t first = which.rows.first, size; first < which.rows.end; first += size) {
        size = tp_rows_block(reader, which.rows, first);
        const double *values = tp_reader_values(reader, column, first, size);
        const int8_t *outcomes = which.outcome == TP_ANY_OUTCOME ? NULL : tp_reader_outcomes(reader, first, size);
        const double *reasons = which.reason ? tp_reader_values(reader, result->reason, first, size) : NULL;
        const double *weights = reader->weights ? tp_reader_values(reader, reader->weights, first, size) : NULL;
        for (int64_t i = 0; i < size;) {
            int count = 0;
            for (; i < size && count < TP_VISITED; i++) {
                if (!isfinite(values[i]) || !tp_rows_include(which.rows, first + i)) continue;
                if (outcomes && outcomes[i] != which.outcome) continue;
                if (reasons && strcmp(tp_reason_text(result, reasons[i]), which.reason) != 0) continue;
                kept[count] = values[i], kept_weights[count++] = weights ? weights[i] : 1;
            }
            visit(context, kept, kept_weights, count);
        }
    }
}

static void add_to_survey(void *context, double *values, const double *weights, int count) {
    (void)weights;
    tp_survey survey = *(tp_survey *)context;
    for (int i = 0; i < count; i++) {
        if (values[i] < survey.range.low) survey.range.low = values[i];
        if (values[i] > survey.range.high) survey.range.high = values[i];
        if ((values[i] < survey.least_positive) & (values[i] > 0)) survey.least_positive = values[i];
    }
    for (int i = 0; survey.whole && i < count; i++) survey.whole = values[i] == floor(values[i]);
    survey.count += count;
    *(tp_survey *)context = survey;
}

tp_survey tp_survey_column(tp_reader *reader, const tp_column *column, tp_selection selection) {
    tp_survey survey = {TP_NO_RANGE, INFINITY, 0, true};
    tp_visit_values(reader, column, selection, add_to_survey, &survey);
    return survey;
}

tp_histogram tp_histogram_for(const tp_column *column, const tp_survey *survey, bool log) {
    tp_histogram h = {.axis = tp_axis_over(column->name, column->unit, survey->range, log),
                      .bars = (int)fmax(FEWEST_BARS, fmin(2 * cbrt((double)survey->count), USUAL_BARS)) | 1};
    double low = floor(survey->range.low), high = ceil(survey->range.high);
    if (h.axis.log || !(low <= high) || fmax(fabs(low), fabs(high)) > 1e12) return h;
    if (survey->whole) {
        /* Each bar holds as many whole numbers as the next, and there is an empty one at either end. */
        double width = ceil((high - low + 1) / (TP_MOST_BARS - 2));
        h.bars = (int)ceil((high - low + 1) / width) + 2;
        h.axis.low = low - 0.5 - width, h.axis.high = h.axis.low + h.bars * width;
        h.axis.whole = true;
    } else if (survey->range.high - survey->range.low > 0.9 * (h.axis.high - h.axis.low)) {
        /* The margins become one empty bar each, so that the outer bars are as full as the others. */
        double width = (survey->range.high - survey->range.low) / h.bars * (1 + 1e-9);
        h.axis.low = survey->range.low - width * (1 + 1e-9), h.bars += 2;
        h.axis.high = h.axis.low + h.bars * width;
    }
    return h;
}

static void add_to_histogram(void *context, double *values, const double *weights, int count) {
    tp_histogram *h = context;
    double total = 0, bins = h->bars * TP_BINS_A_BAR;
    tp_axis_shares(&h->axis, values, count);
    for (int i = 0; i < count; i++) {
        double share = values[i];
        total += weights[i];
        if (share >= 0 && share < 1)
            h->bins[(int)(share * bins)] += weights[i];
        else if (share < 0)
            h->under += weights[i], h->below++;
        else
            h->over += weights[i], h->above++;
    }
    h->count += count, h->total += total;
}

void tp_histogram_fill(tp_histogram *histogram, tp_reader *reader, const tp_column *column, tp_selection selection) {
    tp_visit_values(reader, column, selection, add_to_histogram, histogram);
    if (!reader->weights) return;
    double percent = 100 / (double)(selection.rows.end - selection.rows.first);
    histogram->is_weighted = true, histogram->total *= percent, histogram->under *= percent, histogram->over *= percent;
    for (int k = 0; k < TP_COUNT(histogram->bins); k++) histogram->bins[k] *= percent;
}

static double bar_count(const tp_histogram *h, int bar) {
    double count = 0;
    for (int k = 0; k < TP_BINS_A_BAR; k++) count += h->bins[bar * TP_BINS_A_BAR + k];
    return count;
}

tp_histogram tp_histogram_of(tp_reader *reader, const tp_column *column, tp_selection selection,
                             const tp_survey *survey) {
    tp_histogram histogram = tp_histogram_for(column, survey, false);
    tp_histogram_fill(&histogram, reader, column, selection);
    if (bar_count(&histogram, 1) > histogram.total / 3 && !survey->whole) {
        histogram = tp_histogram_for(column, survey, true);
        tp_histogram_fill(&histogram, reader, column, selection);
    }
    return histogram;
}

static tp_range bar_range(const tp_histogram *h, int bar) {
    return (tp_range){tp_axis_value(&h->axis, (double)bar / h->bars), tp_axis_value(&h->axis, (bar + 1.0) / h->bars)};
}

void tp_chart_bars(tp_chart *chart, const tp_histogram *h, int colour) {
    for (int bar = 0; bar < h->bars; bar++) {
        double count = bar_count(h, bar);
        /* One row in a million still shows. */
        tp_range height = {0, fmax(count, chart->y.high / 100)};
        tp_words hint = h->is_weighted ? tp_percent_words(count / 100) : tp_count_words((int64_t)count);
        if (count > 0) tp_chart_bar(chart, bar_range(h, bar), height, colour, hint.text);
    }
}

tp_chart tp_histogram_chart(tp_html *page, const tp_histogram *h, const char *title, const char *things, int colour) {
    double tallest = 1;
    for (int bar = 0; bar < h->bars; bar++) tallest = fmax(tallest, bar_count(h, bar));
    tp_chart chart = {page, h->axis, .y = {things, "", 0, 1.1 * tallest, .whole = true}};
    if (h->is_weighted) chart.y = (tp_axis){"probability", "%", 0, 1.1 * tallest, .log = false};
    tp_chart_begin(&chart, title);
    tp_chart_bars(&chart, h, colour);
    return chart;
}

tp_chart tp_distribution_chart(tp_html *page, const tp_histogram *h, const char *title) {
    enum { MOST_POINTS = TP_MOST_BARS * TP_BINS_A_BAR + 1 };
    double x[MOST_POINTS], y[MOST_POINTS];
    int bins = h->bars * TP_BINS_A_BAR;
    double so_far = h->under;
    for (int k = 0; k <= bins; k++) {
        x[k] = tp_axis_value(&h->axis, (double)k / bins);
        y[k] = 100 * so_far / h->total;
        if (k < bins) so_far += h->bins[k];
    }
    tp_chart chart = {
        page, h->axis,
        .y = {h->is_weighted ? "probability up to the value" : "rows up to the value", "%", -2, 104, .log = false}};
    tp_chart_begin(&chart, title);
    tp_chart_line(&chart, x, y, bins + 1, TP_BLUE);
    return chart;
}
