/* The section Summary: each output's statistics. Of a sweep, those of each point come first. */
#include "report/result/parts.h"
#include "stats/verify.h"

#include <math.h>
#include <string.h>

enum { MOST_FULL_POINTS = 12, SPREAD_COLUMNS = 6, FLAT_DIGITS = 7 };

tp_words tp_rounding_words(const tp_statistics *stats, const char *unit) {
    if (!(stats->min < stats->max)) return (tp_words){""};
    return tp_words_of(", to within %s", tp_quantity_words(stats->max - stats->min, unit, 2).text);
}

tp_words tp_gap_words(const tp_digest *d, int output, const tp_statistics *stats) {
    const int64_t counts[] = {stats->undefined, stats->infinite, stats->failed};
    const char *const causes[] = {tp_is_event(d->summary->outputs[output]) ? "never happened" : "undefined", "infinite",
                                  d->summary->not_run ? "failed or not run" : "failed"};
    tp_words words = {""};
    for (int k = 0; k < TP_COUNT(counts); k++)
        if (counts[k])
            words = tp_words_of("%s%s%s %s", words.text, *words.text ? ", " : "", tp_count_words(counts[k]).text,
                                causes[k]);
    return words;
}

static double usual_size(const tp_statistics *stats) {
    return fmax(fabs(stats->quantiles[1]), fabs(stats->quantiles[3]));
}

tp_unit_choice tp_unit_of_output(const tp_digest *d, int output) {
    const tp_statistics *stats = &d->overall[output];
    double size = usual_size(stats);
    return tp_choose_unit(d->summary->outputs[output]->unit, size > 0 ? size : fabs(stats->mean));
}

void tp_put_number(tp_html *page, tp_words words) { tp_put(page, "<td class=\"n\">%s</td>", words.text); }

static void put_probability(tp_html *page, const tp_statistics *stats) {
    tp_probability_words words = tp_probability_words_of(stats->mean, stats->mean_ci);
    tp_put_number(page, words.value);
    tp_put(page, "<td colspan=\"%d\" class=\"muted\">in %s of %s rows%s%s</td>", SPREAD_COLUMNS,
           tp_count_words(stats->hits).text, tp_count_words(stats->count).text,
           *words.interval.text ? "; 95% interval "
           : stats->finding     ? "; not converged"
                                : "",
           words.interval.text);
}

static void put_values(const tp_digest *d, int output, const tp_statistics *stats) {
    tp_unit_choice unit = tp_unit_of_output(d, output);
    int digits = tp_varies(stats) ? tp_digits_to_resolve(stats->mean, stats->sd) : FLAT_DIGITS;
    /* Only values on both sides of 0 can cancel. */
    double noise = stats->min < 0 && stats->max > 0 ? usual_size(stats) : 0;
    double uncertainty = tp_mean_uncertainty(stats);
    double mean = uncertainty > 0 ? stats->mean : tp_unless_dust(stats->mean, noise);
    tp_put_number(d->page, tp_estimate_words(mean, uncertainty, &unit, digits));
    if (!tp_varies(stats)) {
        tp_put(d->page, "<td colspan=\"%d\" class=\"muted\">%s%s</td>", SPREAD_COLUMNS,
               stats->count > 1 ? "the same in every row"
               : stats->count   ? "from one row"
                                : "no row has a value",
               tp_rounding_words(stats, d->summary->outputs[output]->unit).text);
        return;
    }
    tp_put_number(d->page, tp_number_words(stats->sd / unit.size, 3));
    const double spread[] = {stats->min, stats->quantiles[1], stats->quantiles[TP_MEDIAN], stats->quantiles[3],
                             stats->max};
    for (int k = 0; k < TP_COUNT(spread); k++)
        tp_put_number(d->page, tp_number_words(tp_unless_dust(spread[k], noise) / unit.size, digits));
}

/* The statistics of every output, for some sweep points or for all rows together. */
typedef struct table {
    int n_groups;
    const tp_statistics *statistics; /* by group, then output */
    const tp_words *places;          /* of each group; NULL if there is one, of all rows */
} table;

static void put_output(const tp_digest *d, const table *t, int output, bool gaps) {
    const tp_summary *s = d->summary;
    const tp_column *column = s->outputs[output];
    for (int group = 0; group < t->n_groups; group++) {
        const tp_statistics *stats = &t->statistics[(size_t)group * (size_t)s->n_outputs + (size_t)output];
        tp_put(d->page, "<tr>");
        if (s->rows == 1)
            tp_put(d->page, "<th>%s</th>", column->name);
        else if (group == 0)
            tp_put(d->page, "<th rowspan=\"%d\"><a href=\"#output-%d\">%s</a></th>", t->n_groups, output, column->name);
        if (t->places) tp_put(d->page, "<td>%s</td>", t->places[group].text);
        if (s->rows == 1) {
            tp_put_number(d->page, tp_quantity_words(stats->mean, column->unit, FLAT_DIGITS));
            tp_put(d->page, "<td class=\"muted\">%s</td>", column->description);
        } else if (stats->is_probability) {
            put_probability(d->page, stats);
        } else {
            put_values(d, output, stats);
        }
        if (gaps) tp_put(d->page, "<td class=\"muted\">%s</td>", tp_gap_words(d, output, stats).text);
        tp_put(d->page, "</tr>\n");
    }
}

static void put_quantile(const tp_digest *d, const table *t, int group, int output, int q) {
    const tp_summary *s = d->summary;
    const tp_statistics *stats = &t->statistics[(size_t)group * (size_t)s->n_outputs + (size_t)output];
    if (stats->is_probability || !s->bounded[q]) return;
    tp_unit_choice unit = tp_unit_of_output(d, output);
    const double values[] = {stats->quantiles[q], stats->quantile_cis[q].low, stats->quantile_cis[q].high};
    int digits = tp_digits_to_resolve(values[0], tp_reach(stats->quantile_cis[q], values[0]) / 10);
    tp_put(d->page, "<tr><th>%s</th>", s->outputs[output]->name);
    if (t->places) tp_put(d->page, "<td>%s</td>", t->places[group].text);
    tp_put_number(d->page, tp_words_of("%.15g%%", 100 * s->levels[q]));
    for (int k = 0; k < TP_COUNT(values); k++)
        tp_put_number(d->page,
                      k && isnan(values[k]) ? (tp_words){"too few rows"} : tp_words_in_unit(values[k], &unit, digits));
    tp_put(d->page, "</tr>\n");
}

/* Those that the reader chose. All points together have no intervals, and are left out. */
static void put_quantiles(const tp_digest *d, const table *t) {
    const tp_summary *s = d->summary;
    bool any = false;
    for (int q = 0; q < s->n_levels; q++) any |= s->bounded[q];
    if (!any || (s->points > 1 && !t->places)) return;
    tp_table_begin(d->page,
                   tp_words_of("Output|%s#Level|#Quantile|#95%% interval, from|#to", t->places ? "Point|" : "").text);
    int shown = 0;
    for (tp_allowance room = tp_allow(d->page, 100); shown < s->n_outputs && tp_has_room(room); shown++)
        for (int group = 0; group < t->n_groups; group++)
            for (int q = tp_next_level(s, -1); q >= 0; q = tp_next_level(s, q)) put_quantile(d, t, group, shown, q);
    tp_table_end(d->page);
    tp_put_left_out(d->page, s->n_outputs - shown, "outputs");
}

static void put_table(const tp_digest *d, const table *t) {
    const tp_summary *s = d->summary;
    bool gaps = false;
    for (size_t k = 0; k < (size_t)t->n_groups * (size_t)s->n_outputs; k++) gaps |= t->statistics[k].missing > 0;
    const char *mean = t->places || s->points == 1 ? "#Mean, ± 95%" : "#Mean";
    tp_words headings = s->rows == 1
                            ? (tp_words){"#Value|Definition"}
                            : tp_words_of("%s%s|#SD|#Min|#5%%|#Median|#95%%|#Max", t->places ? "Point|" : "", mean);
    tp_table_begin(d->page, tp_words_of("Output|%s%s", headings.text, gaps ? "|Rows without a value" : "").text);
    int shown = 0;
    for (tp_allowance room = tp_allow(d->page, 200); shown < s->n_outputs && tp_has_room(room); shown++)
        put_output(d, t, shown, gaps);
    tp_table_end(d->page);
    tp_put_left_out(d->page, s->n_outputs - shown, "outputs");
    put_quantiles(d, t);
}

static tp_status put_full_points(const tp_digest *d, tp_error *err) {
    tp_summary *s = d->summary;
    int count = s->points < MOST_FULL_POINTS ? (int)s->points : MOST_FULL_POINTS;
    tp_statistics *statistics = tp_arena_take(&d->page->arena, (size_t)s->n_outputs, count * sizeof *statistics);
    tp_words places[MOST_FULL_POINTS];
    if (!statistics) return tp_out_of_memory(err);
    for (int k = 0; k < count; k++) {
        tp_group group;
        TP_TRY(tp_summary_group(s, tp_spread_point(s, k, count), TP_QUANTILES, &group, err));
        memcpy(statistics + (size_t)k * (size_t)s->n_outputs, group.outputs, (size_t)s->n_outputs * sizeof *statistics);
        places[k] = tp_place_words(s, group.rows.first, 0);
    }
    put_table(d, &(table){count, statistics, places});
    if (count == s->points) return TP_OK;
    tp_put(d->page, "<p class=\"note\">Those are %d of the %s points, spread evenly.</p>\n", count,
           tp_count_words(s->points).text);
    tp_put(d->page, "<details><summary>At more points: means, with their 95%% intervals</summary>\n");
    TP_TRY(tp_put_point_table(d, err));
    tp_put(d->page, "</details>\n");
    return TP_OK;
}

static void put_check(tp_html *page, const tp_column *output, const tp_output_check *check) {
    tp_put(page, "<tr><th>%s</th><td>%s</td>", output->name, tp_verdict_words(check->verdict));
    const double values[] = {check->rms, check->shift, check->shift_ci.high - check->shift, check->sampling_error};
    for (int k = 0; k < TP_COUNT(values); k++) tp_put_number(page, tp_quantity_words(values[k], output->unit, 2));
    tp_put(page, "</tr>\n");
}

static void put_checks(tp_html *page, const tp_verification *v) {
    const tp_summary *s = v->summary;
    tp_put(page, "<h3>The step's error</h3>\n");
    tp_table_begin(page, "Output|Verdict|#Change of a row, rms|#Shift of the mean|#± 95%|#Sampling error");
    int shown = 0;
    bool met[TP_VERDICT_NOT_CONVERGED + 1] = {0};
    for (tp_allowance room = tp_allow(page, 100); shown < s->n_stored && tp_has_room(room); shown++) {
        put_check(page, s->outputs[shown], &v->outputs[shown]);
        met[v->outputs[shown].verdict] = true;
    }
    tp_table_end(page);
    tp_put_left_out(page, s->n_stored - shown, "outputs");
    tp_put(page, "<p class=\"note\">From %s rows that were run again, with the step divided by %s.",
           tp_count_words(v->rows).text, tp_words_of("%g", v->refinement).text);
    if (v->newly_failed + v->newly_ok)
        tp_put(page, " Of them, %s failed in only one of the runs.",
               tp_count_words(v->newly_failed + v->newly_ok).text);
    for (int k = 0; k < TP_COUNT(met); k++)
        if (met[k] && tp_verdict_meaning(k)) tp_put(page, "<br>%s: %s", tp_verdict_words(k), tp_verdict_meaning(k));
    tp_put(page, "</p>\n");
}

static tp_status put_step_check(const tp_digest *d, tp_error *err) {
    if (!d->summary->step_check.count) return TP_OK;
    tp_verification verification;
    tp_status status = tp_verify_stored(d->summary, &verification, err);
    if (status == TP_OK) put_checks(d->page, &verification);
    tp_verification_free(&verification);
    return status;
}

tp_status tp_put_output_table(const tp_digest *d, tp_error *err) {
    const tp_summary *s = d->summary;
    tp_section_begin(d->page, "summary", "Summary");
    if (s->points > 1) {
        TP_TRY((s->layout.replicates > 1 ? put_full_points : tp_put_point_table)(d, err));
        tp_put(d->page, "<details><summary>All points together</summary>\n");
    }
    put_table(d, &(table){.n_groups = 1, .statistics = d->overall});
    if (s->points > 1) tp_put(d->page, "</details>\n");
    tp_put(d->page, "<p class=\"note\">");
    for (int k = 0; k < s->n_notes; k++) tp_put(d->page, "%s ", s->notes[k]);
    tp_put(d->page, "</p>\n");
    TP_TRY(put_step_check(d, err));
    tp_section_end(d->page);
    return TP_OK;
}
