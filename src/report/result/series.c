/* Series as fans of quantiles, from a sample of the rows. */
#include "report/result/parts.h"
#include "stats/quantiles.h"

#include <math.h>

enum { SAMPLE = 1024, MOST_TIMES = 400, MOST_FANS = 6, MOST_VALUES_READ = 1 << 26 };
enum { P5, P25, MEDIAN, P75, P95, N_LEVELS };
static const double LEVELS[N_LEVELS] = {0.05, 0.25, 0.5, 0.75, 0.95};

/* At each of the times that are shown. `least` and `most` also cover the times from there to the next. */
typedef struct fan {
    int rows;
    bool thins_out; /* some rows have no value at some time */
    double quantiles[N_LEVELS][MOST_TIMES], least[MOST_TIMES], most[MOST_TIMES];
} fan;

typedef struct work {
    const tp_digest *digest;
    int n_times, n_fans;
    int64_t steps[MOST_TIMES + 1], rows[SAMPLE];
    double times[MOST_TIMES], values[MOST_TIMES][SAMPLE];
    double *history; /* of one row */
    fan fans[MOST_FANS];
} work;

static void add_history(work *w, fan *f, int *counts) {
    for (int t = 0; t < w->n_times; t++) {
        double value = w->history[w->steps[t]];
        tp_range range = TP_NO_RANGE;
        tp_range_add(&range, w->history + w->steps[t], w->steps[t + 1] - w->steps[t]);
        f->least[t] = fmin(f->least[t], range.low), f->most[t] = fmax(f->most[t], range.high);
        if (isfinite(value)) w->values[t][counts[t]++] = value;
    }
    f->rows++;
}

static tp_status gather_fan(work *w, const tp_column *series, int64_t point, fan *f, tp_error *err) {
    const tp_summary *s = w->digest->summary;
    int most = (int)fmax(16, fmin(SAMPLE, (double)MOST_VALUES_READ / (double)series->width));
    int picked = tp_sample_rows(s, tp_rows_at(s, point), most, w->rows), counts[MOST_TIMES] = {0};
    *f = (fan){0};
    for (int t = 0; t < w->n_times; t++) f->least[t] = INFINITY, f->most[t] = -INFINITY;
    for (int k = 0; k < picked; k++) {
        if (*tp_reader_outcomes(s->reader, w->rows[k], 1) != TP_ROW_OK) continue;
        TP_TRY(tp_result_read(s->result, series, w->rows[k], 1, w->history, err));
        add_history(w, f, counts);
    }
    for (int t = 0; t < w->n_times; t++) {
        double found[N_LEVELS];
        tp_quantiles(w->values[t], counts[t], LEVELS, N_LEVELS, found);
        for (int level = 0; level < N_LEVELS; level++) f->quantiles[level][t] = found[level];
        f->thins_out |= counts[t] > 0 && counts[t] < f->rows;
    }
    return TP_OK;
}

static void put_fan(const work *w, tp_chart *chart, int k) {
    const fan *f = &w->fans[k];
    const tp_summary *s = w->digest->summary;
    if (w->n_fans == 1 || w->n_times < s->result->n_times)
        tp_chart_band(chart, w->times, f->least, f->most, w->n_times, k);
    if (f->rows > 1) tp_chart_band(chart, w->times, f->quantiles[P5], f->quantiles[P95], w->n_times, k);
    if (f->rows > 1 && w->n_fans == 1)
        tp_chart_band(chart, w->times, f->quantiles[P25], f->quantiles[P75], w->n_times, k);
    tp_chart_line(chart, w->times, f->quantiles[MEDIAN], w->n_times, k);
    if (w->n_fans > 1) tp_chart_key(chart, k, tp_place_words(s, tp_rows_at(s, k).first, 0).text);
}

static tp_status put_chart(work *w, const tp_column *series, tp_error *err) {
    tp_range times = TP_NO_RANGE, values = TP_NO_RANGE;
    int rows = 0;
    bool thins_out = false;
    for (int k = 0; k < w->n_fans; k++) {
        fan *f = &w->fans[k];
        TP_TRY(gather_fan(w, series, w->n_fans > 1 || w->digest->summary->points == 1 ? k : TP_ALL_POINTS, f, err));
        tp_range_add(&values, f->least, w->n_times);
        tp_range_add(&values, f->most, w->n_times);
        for (int t = 0; t < w->n_times; t++)
            if (f->least[t] <= f->most[t]) tp_range_add(&times, &w->times[t], 1);
        rows += f->rows, thins_out |= f->thins_out;
    }
    tp_chart chart = {w->digest->page, tp_axis_over("time", "s", times, false),
                      tp_axis_over(series->name, series->unit, values, false), .wide = true};
    tp_chart_begin(&chart, series->name);
    for (int k = 0; k < w->n_fans; k++) put_fan(w, &chart, k);
    tp_words note =
        tp_words_of("The median of %s rows%s, in %s.%s", tp_count_words(rows).text,
                    w->digest->summary->weights ? " picked by weight" : "",
                    w->n_fans > 1 ? "a band from 5% to 95%" : "bands of 25% to 75%, 5% to 95%, and all of them",
                    thins_out ? " A row counts only until it ends." : "");
    tp_chart_end(&chart, !(values.low <= values.high) ? "No row has a value." : rows > w->n_fans ? note.text : "");
    return TP_OK;
}

tp_status tp_put_series(const tp_digest *d, tp_error *err) {
    const tp_summary *s = d->summary;
    int64_t n_times = s->result->n_times;
    int n_series = 0;
    for (int k = 0; k < s->result->n_columns; k++) n_series += s->result->columns[k].role == TP_COLUMN_SERIES;
    if (n_series == 0 || n_times == 0) return TP_OK;
    work *w = TP_TAKE(&d->page->arena, work, 1);
    if (!w || !(w->history = TP_TAKE(&d->page->arena, double, n_times))) return tp_out_of_memory(err);
    w->digest = d;
    w->n_fans = s->points <= MOST_FANS ? (int)s->points : 1;
    const tp_column *time = tp_result_find(s->result, "time");
    int64_t stride = (n_times + MOST_TIMES - 1) / MOST_TIMES;
    for (int64_t step = 0; step < n_times; step += stride) {
        w->steps[w->n_times] = step;
        w->times[w->n_times++] = *tp_reader_values(s->reader, time, step, 1);
    }
    w->steps[w->n_times] = n_times;

    tp_section_begin(d->page, "series", "Series");
    if (s->points > MOST_FANS) tp_put(d->page, "<p class=\"note\">These take all sweep points together.</p>\n");
    tp_put(d->page, "<div class=\"charts\">\n");
    tp_allowance room = tp_allow(d->page, 600);
    int shown = 0;
    for (int k = 0; k < s->result->n_columns && tp_has_room(room); k++) {
        if (s->result->columns[k].role != TP_COLUMN_SERIES) continue;
        TP_TRY(put_chart(w, &s->result->columns[k], err));
        shown++;
    }
    tp_put(d->page, "</div>\n");
    tp_put_left_out(d->page, n_series - shown, "series");
    tp_section_end(d->page);
    return TP_OK;
}
