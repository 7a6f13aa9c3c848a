/* Each output's distribution and extreme rows. */
#include "report/result/parts.h"

#include <math.h>

enum { MOST_NAMED_INPUTS = 6 };

/* Far outliers are left off the axis, where they would squeeze all other rows into one bar. */
static tp_histogram histogram_of(const tp_digest *d, int output) {
    const tp_statistics *stats = &d->overall[output];
    const tp_column *column = d->summary->outputs[output];
    tp_selection ok = {tp_rows_at(d->summary, TP_ALL_POINTS), TP_ROW_OK, NULL};
    tp_survey survey = tp_survey_column(d->summary->reader, column, ok);
    double low = stats->quantiles[0], high = stats->quantiles[TP_N_LEVELS - 1], width = high - low;
    bool log = stats->min > 0 && high > 100 * low && stats->quantiles[TP_MEDIAN] < 0.05 * high;
    if (!log && width > 0 && stats->min < low - 3 * width) survey.range.low = low - width / 2;
    if (!log && width > 0 && stats->max > high + 3 * width) survey.range.high = high + width / 2;
    tp_histogram histogram = tp_histogram_for(column, &survey, log);
    tp_histogram_fill(&histogram, d->summary->reader, column, ok);
    return histogram;
}

static void put_yes_and_no(const tp_digest *d, const tp_statistics *stats, const char *scope) {
    tp_chart chart = {d->page,
                      {d->summary->weights ? "probability" : "rows", "%", 0, 100, .log = false},
                      .n_rows = 2,
                      .rows = (const char *const[]){"yes (1)", "no (0)"}};
    tp_chart_begin(&chart, tp_words_of("How often%s", scope).text);
    tp_chart_row(&chart, 0, 100 * stats->mean, TP_BLUE, tp_share_words(stats->mean).text);
    tp_chart_row(&chart, 1, 100 * (1 - stats->mean), TP_GREY, tp_percent_words(1 - stats->mean).text);
    tp_chart_end(
        &chart,
        tp_words_of("Of %s rows%s.", tp_count_words(stats->count).text, d->summary->weights ? ", by weight" : "").text);
}

static void put_distribution(const tp_digest *d, int output) {
    const tp_statistics *stats = &d->overall[output];
    const char *scope = d->summary->points > 1 ? ", all points together" : "";
    if (stats->is_probability) {
        put_yes_and_no(d, stats, scope);
        return;
    }
    tp_histogram histogram = histogram_of(d, output);
    int64_t outside = histogram.below + histogram.above;
    tp_chart chart = tp_histogram_chart(d->page, &histogram, tp_words_of("Histogram%s", scope).text, "rows", TP_BLUE);
    tp_chart_rule(&chart, stats->mean, "mean");
    tp_words beyond = histogram.is_weighted
                          ? tp_words_of("Probability beyond the axis: %s.",
                                        tp_share_words((histogram.under + histogram.over) / histogram.total).text)
                          : tp_words_of("Rows beyond the axis: %s.", tp_count_words(outside).text);
    tp_chart_end(&chart, outside ? beyond.text : "");
    chart = tp_distribution_chart(d->page, &histogram, tp_words_of("Distribution curve%s", scope).text);
    if (!histogram.axis.whole && stats->count >= 100) {
        tp_chart_dots(&chart, stats->quantiles + 1, (const double[]){5, 50, 95}, 3, TP_ORANGE);
        tp_chart_key(&chart, TP_ORANGE, "5%, median and 95%");
    }
    tp_chart_end(&chart, "");
}

static void put_extreme(const tp_digest *d, int output, const char *which, double value, int64_t row) {
    const tp_summary *s = d->summary;
    const tp_statistics *stats = &d->overall[output];
    tp_words place = tp_place_words(s, row, 0);
    tp_put(d->page, "<tr><th>%s</th>", which);
    tp_put_number(d->page, tp_quantity_words(value, s->outputs[output]->unit, tp_digits_to_resolve(value, stats->sd)));
    tp_put(d->page, "<td>%s", place.text);
    /* Of many inputs, those that matter most. */
    const tp_look *look = d->n_looks ? &d->looks[output][d->n_looks / 2] : NULL;
    bool ranked = look && s->n_inputs > MOST_NAMED_INPUTS && look->count >= MOST_NAMED_INPUTS;
    for (int k = 0; k < s->n_inputs && k < MOST_NAMED_INPUTS; k++) {
        const tp_column *input = s->inputs[ranked ? look->influences[k].input : k];
        tp_put(d->page, "%s<span class=\"setting\">%s = %s</span>", k || *place.text ? ", " : "", input->name,
               tp_quantity_words(*tp_reader_values(s->reader, input, row, 1), input->unit, 5).text);
    }
    tp_put(d->page, "%s</td><td>", s->n_inputs > MOST_NAMED_INPUTS ? ", …" : "");
    tp_put_replay_command(d, row);
    tp_put(d->page, "</td></tr>\n");
}

static tp_status put_charts(const tp_digest *d, int output, tp_error *err) {
    const tp_statistics *stats = &d->overall[output];
    tp_put(d->page, "<div class=\"charts\">\n");
    tp_put_sweep_charts(d, output);
    put_distribution(d, output);
    TP_TRY(tp_put_tail_charts(d, output, err));
    TP_TRY(tp_put_convergence_chart(d, output, err));
    tp_put_influence_charts(d, output);
    TP_TRY(tp_put_trend_charts(d, output, err));
    tp_put(d->page, "</div>\n");
    tp_table_begin(
        d->page,
        tp_words_of("%s|#Value|Parameters|To see that row", stats->is_probability ? "Example" : "Extreme").text);
    put_extreme(d, output, stats->is_probability ? "No" : "Lowest", stats->min, stats->min_row);
    put_extreme(d, output, stats->is_probability ? "Yes" : "Highest", stats->max, stats->max_row);
    tp_table_end(d->page);
    return TP_OK;
}

static tp_status put_output(const tp_digest *d, int output, tp_error *err) {
    const tp_column *column = d->summary->outputs[output];
    const tp_statistics *stats = &d->overall[output];
    tp_put(d->page, "<article id=\"output-%d\">\n<h3>%s <small>%s</small></h3>\n", output, column->name,
           column->description);
    if (stats->missing)
        tp_put(d->page, "<p class=\"note\">Rows without a value: %s.</p>\n", tp_gap_words(d, output, stats).text);
    if (tp_varies(stats))
        TP_TRY(put_charts(d, output, err));
    else if (stats->count)
        tp_put(d->page, "<p>It is %s in every row%s%s.</p>\n", tp_quantity_words(stats->min, column->unit, 7).text,
               stats->missing ? " that has a value" : "", tp_rounding_words(stats, column->unit).text);
    else
        tp_put(d->page, "<p>No row has a value.</p>\n");
    tp_put(d->page, "</article>\n");
    return TP_OK;
}

tp_status tp_put_outputs(const tp_digest *d, tp_error *err) {
    if (d->summary->rows == 1) {
        tp_put(d->page, "<p>To see every signal of this row: ");
        tp_put_replay_command(d, 0);
        tp_put(d->page, "</p>\n");
        return TP_OK;
    }
    tp_section_begin(d->page, "outputs", "Outputs");
    int shown = 0;
    for (tp_allowance room = tp_allow(d->page, 1900); shown < d->n_charted && tp_has_room(room); shown++)
        TP_TRY(put_output(d, shown, err));
    tp_put_left_out(d->page, d->summary->n_outputs - shown, "outputs");
    tp_section_end(d->page);
    return TP_OK;
}
