/* The rows that are not ok: each cause, and where in the parameters it lies. */
#include "report/result/parts.h"

#include <math.h>

static void put_place(const tp_digest *d, const tp_failure *failure, const tp_failure_place *place) {
    tp_reader *reader = d->summary->reader;
    const tp_column *column = place->parameter;
    tp_rows rows = {0, d->summary->rows, 0};
    tp_selection every = {rows, TP_ANY_OUTCOME, NULL};
    tp_survey survey = tp_survey_column(reader, column, every);
    tp_histogram all = tp_histogram_of(reader, column, every, &survey);
    tp_histogram failed = tp_histogram_for(column, &survey, all.axis.log);
    tp_histogram_fill(&failed, reader, column, (tp_selection){rows, failure->outcome, failure->reason});

    tp_chart chart = tp_histogram_chart(
        d->page, &all, tp_words_of("Where in %s", tp_shortened(column->name, 40).text).text, "rows", TP_GREY);
    tp_chart_bars(&chart, &failed, TP_RED);
    tp_chart_key(
        &chart, TP_RED,
        tp_words_of("failed: %s", tp_range_words(place->failed.low, place->failed.high, column->unit).text).text);
    tp_chart_key(&chart, TP_GREY,
                 isnan(place->ok.low)
                     ? "others"
                     : tp_words_of("ok: %s", tp_range_words(place->ok.low, place->ok.high, column->unit).text).text);
    tp_chart_end(&chart,
                 tp_words_of("This parameter explains %.0f%% of which rows fail so.", 100 * place->explained).text);
}

static void put_cause(const tp_digest *d, const tp_failure *failure) {
    tp_put(d->page, "<article>\n<h3>%s <small>%s</small></h3>\n<p>%s %s, or %s%s. ", failure->status, failure->reason,
           tp_count_words(failure->count).text, failure->count == 1 ? "row" : "rows",
           tp_percent_words(failure->share).text, d->summary->weights ? " by weight" : "");
    if (failure->outcome != TP_ROW_NOT_RUN) {
        tp_put(d->page, "To see %s: ", failure->count == 1 ? "it" : "the first");
        tp_put_replay_command(d, failure->first_row);
    }
    tp_put(d->page, "</p>\n<div class=\"charts\">\n");
    for (int k = 0; k < failure->n_places; k++)
        if (k == 0 || failure->places[k].explained >= 0.05 * failure->places[0].explained)
            put_place(d, failure, &failure->places[k]);
    tp_put(d->page, "</div>\n</article>\n");
}

void tp_put_failures(const tp_digest *d) {
    const tp_summary *s = d->summary;
    if (s->n_failures == 0) return;
    tp_section_begin(d->page, "failures", "Failures");
    int shown = 0;
    for (tp_allowance room = tp_allow(d->page, 200); shown < s->n_failures && tp_has_room(room); shown++)
        put_cause(d, &s->failures[shown]);
    tp_put_left_out(d->page, s->n_failures - shown, "causes");
    tp_section_end(d->page);
}
