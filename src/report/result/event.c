/* The section on the event of `rare`: which inputs drive it, and the likeliest row of each of its regions. */
#include "report/result/parts.h"
#include "stats/weighted.h"

enum { MOST_DRIVERS = 10 };

typedef struct event {
    const tp_digest *digest;
    tp_group group;
    const tp_finding *finding;
    double total;                                        /* of the inputs' departures */
    int n_regions, n_drivers, drivers[MOST_DRIVERS + 1]; /* the most important first */
} event;

static double importance(const event *e, int input) { return tp_driver_at(e->finding, e->total, input).importance; }

static void rank_drivers(event *e) {
    for (int j = 0; j < e->digest->summary->n_inputs; j++) {
        int k = e->n_drivers;
        for (; k > 0 && importance(e, e->drivers[k - 1]) < importance(e, j); k--) e->drivers[k] = e->drivers[k - 1];
        e->drivers[k] = j;
        if (e->n_drivers < MOST_DRIVERS) e->n_drivers++;
    }
}

static void put_drivers(const event *e) {
    const char *names[MOST_DRIVERS];
    for (int k = 0; k < e->n_drivers; k++) names[k] = e->digest->summary->inputs[e->drivers[k]]->name;
    tp_chart chart = {e->digest->page,
                      {"importance", "%", 0, 100, .log = false},
                      .wide = true,
                      .n_rows = e->n_drivers,
                      .rows = names};
    tp_put(chart.page, "<div class=\"charts\">\n");
    tp_chart_begin(&chart, "What drives it");
    for (int k = 0; k < e->n_drivers; k++) {
        tp_driver_of_event driver = tp_driver_at(e->finding, e->total, e->drivers[k]);
        tp_chart_row(&chart, k, 100 * driver.importance, TP_BLUE,
                     tp_words_of("%.0f%%, %+.1f sd", 100 * driver.importance, driver.shift).text);
    }
    tp_chart_end(&chart, "Each bar also gives the parameter's mean normal score where the event holds.");
    tp_put(chart.page, "</div>\n");
}

static void put_regions(const event *e) {
    const tp_summary *s = e->digest->summary;
    tp_html *page = e->digest->page;
    tp_table_begin(page, "Region|#Share of the event|Its likeliest row|To see that row");
    for (int region = 0; region < e->n_regions; region++) {
        int64_t row = tp_likeliest_row(&e->group, e->finding, region);
        tp_put(page, "<tr><th>%d</th>", region + 1);
        tp_put_number(page, tp_percent_words(e->finding->regions[region].share));
        tp_put(page, "<td>");
        for (int k = 0; k < e->n_drivers; k++) {
            const tp_column *input = s->inputs[e->drivers[k]];
            tp_put(page, "%s<span class=\"setting\">%s = %s</span>", k ? ", " : "", input->name,
                   tp_quantity_words(*tp_reader_values(s->reader, input, row, 1), input->unit, 5).text);
        }
        tp_put(page, "%s</td><td>", s->n_inputs > e->n_drivers ? ", …" : "");
        tp_put_replay_command(e->digest, row);
        tp_put(page, "</td></tr>\n");
    }
    tp_table_end(page);
}

static tp_status put_point(const tp_digest *d, int64_t point, tp_error *err) {
    tp_summary *s = d->summary;
    event e = {.digest = d};
    TP_TRY(tp_summary_group(s, point, TP_MOMENTS, &e.group, err));
    const tp_statistics *stats = &e.group.outputs[s->event];
    tp_probability_words words = tp_probability_words_of(stats->mean, stats->mean_ci);
    e.finding = stats->finding;
    e.total = tp_total_departure(e.finding, s->n_inputs);
    while (e.n_regions < TP_MOST_REGIONS && tp_likeliest_row(&e.group, e.finding, e.n_regions) >= 0) e.n_regions++;
    tp_put(d->page, "<article>\n<h3>%s%s <small>%s</small></h3>\n<p>Its probability is %s; %s%s.</p>\n",
           s->outputs[s->event]->name, tp_at_words(s, point).text, s->outputs[s->event]->description, words.value.text,
           *words.interval.text ? "95% interval " : "that has not converged, and may be far off", words.interval.text);
    if (e.n_regions) {
        rank_drivers(&e);
        put_drivers(&e);
        put_regions(&e);
    }
    tp_put(d->page, "</article>\n");
    return TP_OK;
}

tp_status tp_put_event(const tp_digest *d, tp_error *err) {
    const tp_summary *s = d->summary;
    if (!s->weights) return TP_OK;
    int64_t shown = s->points < TP_MOST_LOOKS ? s->points : TP_MOST_LOOKS;
    tp_section_begin(d->page, "event", "Rare event");
    for (int64_t k = 0; k < shown; k++) TP_TRY(put_point(d, tp_spread_point(s, k, shown), err));
    tp_put_left_out(d->page, s->points - shown, "points");
    tp_section_end(d->page);
    return TP_OK;
}
