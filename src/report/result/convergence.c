/* How an output's mean or probability settled as the rows came, at one sweep point. */
#include "report/result/parts.h"

#include <math.h>

/* The replicates halve from one mark to the one before, so all marks cost two passes. */
enum { MOST_MARKS = 11, FEWEST_SAMPLES = 16 };

typedef struct marks {
    int count;
    double rows[MOST_MARKS], mean[MOST_MARKS], low[MOST_MARKS], high[MOST_MARKS];
} marks;

/* After `rare`, they divide the last stage evenly. Sobol' points are at their best in powers of two. */
static int list_replicates(const tp_summary *s, int64_t start, int64_t replicates[MOST_MARKS]) {
    int64_t all = s->layout.samples, group = s->layout.replicates / all;
    int count = 0;
    if (s->weights)
        for (; count < MOST_MARKS - 1; count++) replicates[count] = start + (all - start) * (count + 1) / MOST_MARKS;
    else
        for (int64_t samples = FEWEST_SAMPLES; samples < all; samples *= 2)
            if (samples << (MOST_MARKS - 1) >= all) replicates[count++] = samples * group;
    return count;
}

static void add_mark(marks *m, int64_t rows, double mean, tp_interval interval) {
    m->rows[m->count] = (double)rows, m->mean[m->count] = mean;
    m->low[m->count] = interval.low, m->high[m->count] = interval.high;
    m->count += isfinite(mean) != 0;
}

static void put_marks(const tp_digest *d, int output, const marks *m) {
    const tp_summary *s = d->summary;
    const tp_column *column = s->outputs[output];
    bool is_probability = d->overall[output].is_probability;
    tp_range rows = TP_NO_RANGE, values = TP_NO_RANGE;
    tp_range_add(&rows, m->rows, m->count);
    tp_range_add(&values, m->mean, m->count);
    /* The first intervals would flatten the last. */
    int first = m->count / 3;
    tp_range_add(&values, m->low + first, m->count - first);
    tp_range_add(&values, m->high + first, m->count - first);
    tp_chart chart = {
        d->page, tp_axis_over("rows", "", rows, true),
        .y = tp_axis_over(is_probability ? "probability" : "mean", is_probability ? "" : column->unit, values, false)};
    tp_chart_begin(&chart, tp_words_of("Convergence%s", tp_at_words(s, tp_middle_point(s)).text).text);
    tp_chart_band(&chart, m->rows, m->low, m->high, m->count, TP_BLUE);
    tp_chart_line(&chart, m->rows, m->mean, m->count, TP_BLUE);
    tp_chart_dots(&chart, m->rows, m->mean, m->count, TP_BLUE);
    tp_chart_end(&chart, s->weights ? "The estimate and its 95% interval, once the search had ended."
                                    : "The estimate from the first rows, and its 95% interval.");
}

tp_status tp_put_convergence_chart(const tp_digest *d, int output, tp_error *err) {
    tp_summary *s = d->summary;
    if (s->n_inputs == 0 || (s->weights && output != s->event)) return TP_OK;
    int64_t point = tp_middle_point(s), replicates[MOST_MARKS];
    tp_group group = {0};
    if (s->weights) TP_TRY(tp_summary_group(s, point, TP_MOMENTS, &group, err));
    const tp_statistics *event = group.outputs ? &group.outputs[output] : NULL;
    int count = list_replicates(s, event ? (int64_t)event->finding->first : 0, replicates);
    if (!event) replicates[count++] = s->layout.replicates;
    marks m = {0};
    for (int k = 0; k < count; k++) {
        double mean;
        tp_interval interval;
        TP_TRY(tp_summary_so_far(s, point, output, replicates[k], &mean, &interval, err));
        add_mark(&m, replicates[k], mean, interval);
    }
    if (event) add_mark(&m, s->layout.replicates, event->mean, event->mean_ci);
    if (m.count > 2) put_marks(d, output, &m);
    return TP_OK;
}
