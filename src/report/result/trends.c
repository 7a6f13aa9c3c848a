/* An output against the inputs that matter most to it, from a sample of the rows at one sweep point. */
#include "report/result/parts.h"
#include "stats/quantiles.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLE = 8192, MOST_DOTS = 500, MOST_TRENDS = 3, MOST_BINS = 24, FEWEST_IN_BIN = 30, RANKING_BINS = 10 };

typedef struct point {
    double x, y;
} point;

typedef struct sample {
    int count;
    int64_t rows[SAMPLE];
    double x[SAMPLE], y[SAMPLE], scratch[SAMPLE];
    point sorted[SAMPLE];
} sample;

typedef struct candidate {
    int input;
    double strength;
} candidate;

/* Keeps the rows in which the output has a value. */
static void read_output(sample *s, const tp_summary *summary, const tp_column *output, tp_rows rows) {
    int picked = tp_sample_rows(summary, rows, SAMPLE, s->rows);
    s->count = 0;
    for (int k = 0; k < picked; k++) {
        s->y[s->count] = *tp_reader_values(summary->reader, output, s->rows[k], 1);
        if (isfinite(s->y[s->count])) s->rows[s->count++] = s->rows[k];
    }
}

static tp_range read_input(sample *s, const tp_summary *summary, int input) {
    tp_range range = TP_NO_RANGE;
    for (int k = 0; k < s->count; k++)
        s->x[k] = *tp_reader_values(summary->reader, summary->inputs[input], s->rows[k], 1);
    tp_range_add(&range, s->x, s->count);
    return range;
}

/* The share of y's variance that lies between bins of x. Unlike a correlation, it finds a trend that turns back. */
static double explained_share(const sample *s, tp_range range, double sd) {
    double sums[RANKING_BINS] = {0}, counts[RANKING_BINS] = {0}, sum = 0, between = 0;
    for (int k = 0; k < s->count; k++) {
        int bin = (int)fmax(0, fmin(RANKING_BINS * (s->x[k] - range.low) / (range.high - range.low), RANKING_BINS - 1));
        double y = (s->y[k] - s->y[0]) / sd;
        sums[bin] += y, counts[bin]++, sum += y;
    }
    for (int bin = 0; bin < RANKING_BINS; bin++)
        if (counts[bin] > 0) between += sums[bin] * sums[bin] / counts[bin];
    return (between - sum * sum / s->count) / s->count;
}

/* The inputs with the largest total index, squared correlation or explained share. Gives how many. */
static int choose_inputs(sample *s, const tp_summary *summary, const tp_look *look, candidate best[MOST_TRENDS + 1]) {
    int count = 0;
    for (int input = 0; input < summary->n_inputs; input++) {
        tp_range range = read_input(s, summary, input);
        if (!(range.low < range.high)) continue;
        candidate own = {input, explained_share(s, range, look->sd)};
        for (const tp_influence *known = look->influences; known < look->influences + look->count; known++)
            if (known->input == input)
                own.strength = fmax(own.strength, known->sobol.total + known->correlation * known->correlation);
        int k = count;
        for (; k > 0 && best[k - 1].strength < own.strength; k--) best[k] = best[k - 1];
        best[k] = own;
        if (count < MOST_TRENDS) count++;
    }
    return count;
}

static int by_x(const void *a, const void *b) {
    double first = ((const point *)a)->x, second = ((const point *)b)->x;
    return (first > second) - (first < second);
}

typedef struct trend {
    int count;
    double x[MOST_BINS + 1], mean[MOST_BINS + 1], low[MOST_BINS + 1], high[MOST_BINS + 1];
} trend;

/* Adds a point at the bin's means. Its band is that of the scatter about the bin's own least-squares line, so that a
 * slope does not pass for scatter; or a probability's interval. */
static void add_bin(trend *t, const point *rows, int count, bool probability, double *scratch) {
    point mean = {0, 0};
    tp_range range = TP_NO_RANGE;
    for (int k = 0; k < count; k++) {
        mean.x += rows[k].x / count, mean.y += rows[k].y / count;
        tp_range_add(&range, &rows[k].y, 1);
    }
    double xx = 0, xy = 0, band[2];
    for (int k = 0; k < count; k++)
        xx += (rows[k].x - mean.x) * (rows[k].x - mean.x), xy += (rows[k].x - mean.x) * (rows[k].y - mean.y);
    double slope = rows[0].x < rows[count - 1].x && isfinite(xy / xx) ? xy / xx : 0;
    for (int k = 0; k < count; k++) scratch[k] = rows[k].y - slope * (rows[k].x - mean.x);
    tp_quantiles(scratch, count, (const double[]){0.05, 0.95}, 2, band);
    t->x[t->count] = mean.x, t->mean[t->count] = mean.y;
    t->low[t->count] = fmax(band[0], range.low), t->high[t->count] = fmin(band[1], range.high);
    if (probability) {
        tp_interval interval = tp_probability_interval(llround(mean.y * count), count);
        t->low[t->count] = interval.low, t->high[t->count] = interval.high;
    }
    t->count++;
}

/* Over bins of x with equal numbers of rows. Rows with the same x share a bin. */
static trend trend_of(sample *s, bool probability) {
    trend t = {0};
    for (int k = 0; k < s->count; k++) s->sorted[k] = (point){s->x[k], s->y[k]};
    qsort(s->sorted, (size_t)s->count, sizeof *s->sorted, by_x);
    int size = (int)fmax(FEWEST_IN_BIN, ceil(s->count / fmin(sqrt(s->count) / 2.5, MOST_BINS)));
    for (int first = 0, end; first < s->count; first = end) {
        end = s->count - first < size + size / 2 ? s->count : first + size;
        while (end < s->count && s->sorted[end].x == s->sorted[end - 1].x) end++;
        add_bin(&t, s->sorted + first, end - first, probability, s->scratch);
    }
    return t;
}

static void put_trend(const tp_digest *d, sample *s, int output, int input, const tp_look *look) {
    const tp_column *x = d->summary->inputs[input], *y = d->summary->outputs[output];
    bool probability = d->overall[output].is_probability;
    tp_range x_range = read_input(s, d->summary, input), y_range = TP_NO_RANGE;
    trend t = trend_of(s, probability);
    /* Dots at 0 and 1 would flatten a small probability. */
    int dots = probability && t.count > 2 ? 0 : s->count < MOST_DOTS ? s->count : MOST_DOTS;
    /* A table's rows, and weighted ones, may be in any order, so the dots come from all over it. */
    for (int k = 0; k < dots; k++) {
        int from = d->summary->layout.method == TP_METHOD_TABLE || d->summary->weights ? k * s->count / dots : k;
        s->x[k] = s->x[from], s->scratch[k] = s->y[from];
    }
    tp_range_add(&y_range, s->scratch, dots);
    tp_range_add(&y_range, t.low, t.count);
    tp_range_add(&y_range, t.high, t.count);
    tp_range_add(&y_range, t.mean, t.count);
    tp_chart chart = {
        d->page, tp_axis_over(x->name, x->unit, x_range, t.x[t.count / 2] < 0.1 * x_range.high),
        .y = tp_axis_over(y->name, y->unit, y_range, !probability && t.mean[t.count / 2] < 0.01 * y_range.high)};
    tp_chart_begin(&chart, tp_words_of("Against %s%s", tp_shortened(x->name, 40).text, look->place.text).text);
    tp_chart_dots(&chart, s->x, s->scratch, dots, TP_GREY);
    if (dots)
        tp_chart_key(&chart, TP_GREY,
                     tp_words_of("%d rows%s", dots, d->summary->weights ? ", picked by weight" : "").text);
    if (t.count > 1) {
        tp_chart_band(&chart, t.x, t.low, t.high, t.count, TP_BLUE);
        tp_chart_line(&chart, t.x, t.mean, t.count, TP_BLUE);
        tp_chart_key(&chart, TP_BLUE, probability ? "probability, and its 95% interval" : "mean, and 5% to 95%");
    }
    tp_chart_end(&chart, "");
}

tp_status tp_put_trend_charts(const tp_digest *d, int output, tp_error *err) {
    /* The middle point, unless the output does not vary there. */
    const tp_look *look = NULL;
    for (int k = 0; k < d->n_looks; k++)
        if (d->looks[output][k].sd > 0 && (!look || k == d->n_looks / 2)) look = &d->looks[output][k];
    /* Rows that are picked by weight hold too few of a rare event, and some twice. */
    if (!look || (d->summary->weights && d->overall[output].is_probability)) return TP_OK;
    sample *s = malloc(sizeof *s);
    if (!s) return tp_out_of_memory(err);
    read_output(s, d->summary, d->summary->outputs[output], look->rows);
    candidate best[MOST_TRENDS + 1];
    int count = choose_inputs(s, d->summary, look, best);
    for (int k = 0; k < count; k++) put_trend(d, s, output, best[k].input, look);
    free(s);
    return TP_OK;
}
