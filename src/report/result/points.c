/* The table of a sweep's points: each output's mean or probability there, with its interval. */
#include "report/result/parts.h"

#include <math.h>

enum { MOST_POINTS = 200, MOST_UNFOLDED = 12, MOST_OUTPUTS = 12 };

static void put_mean(const tp_digest *d, int output, const tp_statistics *stats) {
    const tp_statistics *overall = &d->overall[output];
    tp_words mean, interval = {""};
    if (stats->is_probability) {
        mean = tp_percent_words(stats->mean);
        interval = tp_words_of(" (%s to %s)", tp_percent_words(stats->mean_ci.low).text,
                               tp_percent_words(stats->mean_ci.high).text);
        if (d->summary->plan->design.replicates == 1) mean = tp_number_words(stats->mean, 1), interval = (tp_words){""};
    } else {
        tp_unit_choice unit =
            tp_choose_unit(d->summary->outputs[output]->unit, fmax(fabs(overall->min), fabs(overall->max)));
        double half = stats->mean_ci.high / 2 - stats->mean_ci.low / 2;
        mean = tp_words_in_unit(stats->mean, &unit, tp_digits_to_resolve(overall->mean, overall->sd));
        if (tp_varies(stats)) interval = tp_words_of(" ± %s", tp_number_words(half / unit.size, 2).text);
    }
    tp_put(d->page, "<td class=\"n\">%s<small>%s</small></td>", mean.text, stats->count ? interval.text : "");
}

static tp_status put_point(const tp_digest *d, int64_t point, int n_outputs, tp_error *err) {
    tp_summary *s = d->summary;
    tp_group group;
    TP_TRY(tp_summary_group(s, point, TP_MOMENTS, &group, err));
    tp_put(d->page, "<tr><th>%s</th>", tp_place_words(s, group.rows.first, 0).text);
    for (int k = 0; k < n_outputs; k++) put_mean(d, k, &group.outputs[k]);
    if (s->failed) tp_put(d->page, "<td class=\"n\">%s</td>", tp_count_words(group.failed).text);
    tp_put(d->page, "</tr>\n");
    return TP_OK;
}

tp_status tp_put_point_table(const tp_digest *d, tp_error *err) {
    const tp_summary *s = d->summary;
    if (s->points < 2 || s->points > MOST_POINTS) return TP_OK;
    int n_outputs = s->n_outputs < MOST_OUTPUTS ? s->n_outputs : MOST_OUTPUTS;
    tp_put(d->page, "<details%s><summary>At each sweep point%s</summary>\n", s->points <= MOST_UNFOLDED ? " open" : "",
           s->plan->design.replicates > 1 ? ": means, with their 95% intervals" : "");
    tp_put(d->page, "<div class=\"table points\"><table>\n<thead><tr><th>Point</th>");
    for (int k = 0; k < n_outputs; k++) tp_put(d->page, "<th class=\"n\">%s</th>", s->outputs[k]->name);
    if (s->failed) tp_put(d->page, "<th class=\"n\">Rows not ok</th>");
    tp_put(d->page, "</tr></thead>\n<tbody>\n");
    int64_t shown = 0;
    for (tp_allowance room = tp_allow(d->page, 150); shown < s->points && tp_has_room(room); shown++)
        TP_TRY(put_point(d, shown, n_outputs, err));
    tp_table_end(d->page);
    tp_put_left_out(d->page, s->points - shown, "points");
    tp_put_left_out(d->page, s->n_outputs - n_outputs, "outputs");
    tp_put(d->page, "</details>\n");
    return TP_OK;
}
