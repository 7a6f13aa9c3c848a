/* The parameters: how each is defined, and the values that it took. */
#include "report/result/parts.h"

enum { MOST_HISTOGRAMS = 24 };

static tp_selection drawn_rows(const tp_summary *s) {
    return (tp_selection){tp_rows_at(s, TP_ALL_POINTS), TP_ANY_OUTCOME, NULL};
}

static void put_parameter(const tp_digest *d, const tp_parameter *parameter) {
    static const char *const roles[] = {[TP_ROLE_CONSTANT] = "constant",
                                        [TP_ROLE_DERIVED] = "derived",
                                        [TP_ROLE_SWEPT] = "swept",
                                        [TP_ROLE_RANDOM] = "random",
                                        [TP_ROLE_TABLE] = "table"};
    const tp_column *column = tp_result_find(d->summary->result, parameter->name);
    tp_words values = {""};
    if (parameter->role == TP_ROLE_CONSTANT) {
        values = tp_quantity_words(parameter->value->value, parameter->unit, 7);
    } else if (column && column->role == TP_COLUMN_PARAMETER) {
        tp_survey survey = tp_survey_column(d->summary->reader, column, drawn_rows(d->summary));
        if (survey.count) values = tp_range_words(survey.range.low, survey.range.high, column->unit);
    }
    tp_put(d->page, "<tr><th>%s</th><td class=\"muted\">%s</td><td>%s</td><td class=\"n\">%s</td></tr>\n",
           parameter->name, roles[parameter->role], parameter->description, values.text);
}

static void put_histogram(const tp_digest *d, const tp_column *input) {
    tp_reader *reader = d->summary->reader;
    tp_selection rows = drawn_rows(d->summary);
    tp_survey survey = tp_survey_column(reader, input, rows);
    if (!(survey.range.low < survey.range.high)) return;
    tp_histogram histogram = tp_histogram_of(reader, input, rows, &survey);
    tp_chart chart = tp_histogram_chart(d->page, &histogram, input->name, "rows", TP_GREEN);
    tp_chart_end(&chart, input->description);
}

void tp_put_inputs(const tp_digest *d) {
    const tp_summary *s = d->summary;
    if (s->plan->n_parameters == 0) return;
    tp_section_begin(d->page, "inputs", "Inputs");
    tp_table_begin(d->page, "Parameter|Kind|Definition|#Values");
    int shown = 0;
    for (tp_allowance room = tp_allow(d->page, 150); shown < s->plan->n_parameters && tp_has_room(room); shown++)
        put_parameter(d, &s->plan->parameters[shown]);
    tp_table_end(d->page);
    tp_put_left_out(d->page, s->plan->n_parameters - shown, "parameters");
    tp_put(d->page, "<div class=\"charts\">\n");
    tp_allowance room = tp_allow(d->page, 150);
    for (shown = 0; shown < s->n_inputs && shown < MOST_HISTOGRAMS && tp_has_room(room); shown++)
        put_histogram(d, s->inputs[shown]);
    tp_put(d->page, "</div>\n");
    tp_put_left_out(d->page, s->n_inputs - shown, "histograms");
    tp_section_end(d->page);
}
