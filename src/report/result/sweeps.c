/* Outputs along sweeps: curves with bands, and a heat map over the two longest. The others stay at their middle. */
#include "report/result/parts.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ALONG = 400, MOST_CELLS = 48, MOST_CURVES = 5, MOST_SLICES = 4, FEW_LEVELS = 25 };

typedef struct level {
    int64_t index;
    double value;
} level;

/* The levels of one sweep that are shown, in rising order. */
typedef struct ladder {
    int sweep, count;
    int64_t all, stride; /* its levels, and the points from one to the next */
    level levels[MOST_ALONG];
    tp_axis axis;
} ladder;

typedef struct cell {
    double mean, low, high; /* and the 5% and 95% quantiles; of a probability, its interval */
    tp_interval mean_ci;
} cell;

/* The points along one sweep, for each of some levels of another. */
typedef struct tp_slice {
    ladder along, across; /* `across` has one level and no sweep if there is only one */
    bool is_map;
    tp_words held; /* the other sweeps' values */
    cell *cells;   /* by output, level across and level along */
} tp_slice;

static int by_value(const void *a, const void *b) {
    double first = ((const level *)a)->value, second = ((const level *)b)->value;
    return isnan(first) || isnan(second) ? !isnan(second) - !isnan(first) : (first > second) - (first < second);
}

static int64_t levels_of(const tp_summary *s, int sweep) { return s->layout.levels[sweep].count; }

static int64_t stride_of(const tp_summary *s, int sweep) {
    int64_t stride = 1;
    while (++sweep < s->n_sweeps) stride *= levels_of(s, sweep);
    return stride;
}

static void spread_levels(ladder *l, const tp_summary *s, int sweep, int most) {
    *l = (ladder){.sweep = sweep, .count = 1, .all = 1};
    if (sweep < 0) return;
    l->all = levels_of(s, sweep), l->stride = stride_of(s, sweep);
    l->count = l->all < most ? (int)l->all : most;
    for (int k = 1; k < l->count; k++) l->levels[k].index = llround((double)(l->all - 1) * k / (l->count - 1));
}

/* Its axis is logarithmic if the middle level is nearer the geometric mean of the ends than the arithmetic one. */
static tp_status find_values(ladder *l, tp_summary *s, int64_t corner, tp_error *err) {
    tp_range range = TP_NO_RANGE;
    if (l->sweep < 0) return TP_OK;
    for (level *own = l->levels; own < l->levels + l->count; own++) {
        tp_group group;
        TP_TRY(tp_summary_group(s, corner + own->index * l->stride, TP_MOMENTS, &group, err));
        own->value = group.at[l->sweep];
        tp_range_add(&range, &own->value, 1);
    }
    qsort(l->levels, (size_t)l->count, sizeof *l->levels, by_value);
    bool log = l->count > 2 && l->levels[(l->count - 1) / 2].value < 0.25 * range.high;
    l->axis = tp_axis_over(s->sweeps[l->sweep]->name, s->sweeps[l->sweep]->unit, range, log);
    return TP_OK;
}

static cell *cells_of(const tp_slice *slice, int output, int across) {
    return slice->cells + (output * slice->across.count + across) * slice->along.count;
}

static tp_status fill_cells(tp_digest *d, tp_slice *slice, int64_t corner, tp_error *err) {
    const ladder *along = &slice->along, *across = &slice->across;
    if (!(slice->cells = TP_TAKE(&d->page->arena, cell, d->n_charted * along->count * across->count)))
        return tp_out_of_memory(err);
    for (int n = 0; n < along->count * across->count; n++) {
        /* In the order of the file, where that is the order of the levels. */
        bool rowwise = along->stride < across->stride;
        int i = rowwise ? n % along->count : n / across->count, j = rowwise ? n / along->count : n % across->count;
        int64_t point = corner + along->levels[i].index * along->stride + across->levels[j].index * across->stride;
        tp_group group;
        TP_TRY(tp_summary_group(d->summary, point, slice->is_map ? TP_MOMENTS : TP_QUANTILES, &group, err));
        for (int output = 0; output < d->n_charted; output++) {
            const tp_statistics *stats = &group.outputs[output];
            cell *own = &cells_of(slice, output, j)[i];
            *own = (cell){stats->mean, stats->quantiles[1], stats->quantiles[3], stats->mean_ci};
            if (stats->is_probability) own->low = stats->mean_ci.low, own->high = stats->mean_ci.high;
        }
    }
    return TP_OK;
}

static tp_status add_slice(tp_digest *d, int along, int across, bool is_map, tp_error *err) {
    tp_summary *s = d->summary;
    tp_slice *slice = &d->slices[d->n_slices++];
    slice->is_map = is_map;
    spread_levels(&slice->along, s, along, is_map ? MOST_CELLS : across < 0 ? MOST_ALONG : MOST_ALONG / 2);
    spread_levels(&slice->across, s, across, is_map ? MOST_CELLS : MOST_CURVES);
    int64_t corner = 0;
    uint64_t free_sweeps = 0;
    for (int k = 0; k < s->n_sweeps; k++) {
        if (k != along && k != across)
            corner += (levels_of(s, k) - 1) / 2 * stride_of(s, k);
        else if (k < 64)
            free_sweeps |= (uint64_t)1 << k;
    }
    slice->held = tp_place_words(s, tp_rows_at(s, corner).first, free_sweeps);
    TP_TRY(find_values(&slice->along, s, corner, err));
    TP_TRY(find_values(&slice->across, s, corner, err));
    return fill_cells(d, slice, corner, err);
}

tp_status tp_gather_sweeps(tp_digest *d, tp_error *err) {
    const tp_summary *s = d->summary;
    int longest[MOST_SLICES + 1], count = 0;
    for (int sweep = 0; sweep < s->n_sweeps; sweep++) {
        if (levels_of(s, sweep) < 2) continue;
        int k = count;
        for (; k > 0 && levels_of(s, longest[k - 1]) < levels_of(s, sweep); k--) longest[k] = longest[k - 1];
        longest[k] = sweep;
        if (count < MOST_SLICES) count++;
    }
    if (!(d->slices = TP_TAKE(&d->page->arena, tp_slice, count + 1))) return tp_out_of_memory(err);
    if (count > 1) TP_TRY(add_slice(d, longest[0], longest[1], true, err));
    if (count > 0) TP_TRY(add_slice(d, longest[0], count > 1 ? longest[1] : -1, false, err));
    for (int k = 2; k < count; k++) TP_TRY(add_slice(d, longest[k], -1, false, err));
    return TP_OK;
}

static tp_words thinning_words(const ladder *l) {
    if (l->count == l->all) return (tp_words){""};
    return tp_words_of(" It shows %d of the %s values of %s.", l->count, tp_count_words(l->all).text,
                       tp_shortened(l->axis.name, 20).text);
}

static void end_chart(tp_chart *chart, const tp_slice *slice, const char *note) {
    char text[4 * sizeof(tp_words) + 8];
    snprintf(text, sizeof text, "%s%s%s%s%s%s", note, *slice->held.text ? " With " : "", slice->held.text,
             *slice->held.text ? "." : "", thinning_words(&slice->along).text, thinning_words(&slice->across).text);
    tp_chart_end(chart, text);
}

/* Cell k reaches halfway to its neighbours, and as far again beyond the ends. */
static tp_range extent_of(const ladder *l, int k) {
    double at = tp_axis_share(&l->axis, l->levels[k].value);
    double before = k > 0 ? at - tp_axis_share(&l->axis, l->levels[k - 1].value) : NAN;
    double after = k + 1 < l->count ? tp_axis_share(&l->axis, l->levels[k + 1].value) - at : NAN;
    return (tp_range){tp_axis_value(&l->axis, at - (isnan(before) ? after : before) / 2),
                      tp_axis_value(&l->axis, at + (isnan(after) ? before : after) / 2)};
}

static tp_axis axis_of_cells(const ladder *l) {
    tp_axis axis = l->axis;
    double low = extent_of(l, 0).low, high = extent_of(l, l->count - 1).high;
    if (high - low > (axis.high - axis.low) / 2 && isfinite(high - low)) axis.low = low, axis.high = high;
    return axis;
}

static void put_map(const tp_digest *d, const tp_slice *slice, int output) {
    const tp_column *column = d->summary->outputs[output];
    const cell *cells = cells_of(slice, output, 0);
    int columns = slice->along.count, count = columns * slice->across.count;
    tp_range range = TP_NO_RANGE;
    bool gaps = false;
    for (int k = 0; k < count; k++) {
        tp_range_add(&range, &cells[k].mean, 1);
        gaps |= isnan(cells[k].mean);
    }
    tp_axis shades =
        tp_axis_over(column->name, column->unit, range, d->overall[output].quantiles[TP_MEDIAN] < 0.01 * range.high);
    tp_chart chart = {d->page, axis_of_cells(&slice->along), axis_of_cells(&slice->across), true, .shades = &shades};
    const char *what = d->summary->layout.replicates == 1  ? "Value"
                       : d->overall[output].is_probability ? "Probability"
                                                           : "Mean";
    tp_chart_begin(&chart, tp_words_of("%s over %s and %s", what, tp_shortened(chart.x.name, 40).text,
                                       tp_shortened(chart.y.name, 40).text)
                               .text);
    tp_put(d->page, "<g class=\"cells\">");
    for (int k = 0; k < count; k++)
        tp_chart_cell(&chart, extent_of(&slice->along, k % columns), extent_of(&slice->across, k / columns),
                      cells[k].mean);
    tp_put(d->page, "</g>");
    end_chart(&chart, slice, gaps ? "Grey cells have no value." : "");
}

static void put_curve(tp_chart *chart, const ladder *along, const cell *cells, bool bands, bool intervals, int colour) {
    double x[MOST_ALONG], mean[MOST_ALONG], low[MOST_ALONG], high[MOST_ALONG];
    for (int k = 0; k < along->count; k++)
        x[k] = along->levels[k].value, mean[k] = cells[k].mean, low[k] = cells[k].low, high[k] = cells[k].high;
    if (bands) tp_chart_band(chart, x, low, high, along->count, colour);
    tp_chart_line(chart, x, mean, along->count, colour);
    if (along->count > FEW_LEVELS) return;
    tp_chart_dots(chart, x, mean, along->count, colour);
    for (int k = 0; intervals && k < along->count; k++)
        tp_chart_whisker(chart, (tp_range){x[k], x[k]}, (tp_range){cells[k].mean_ci.low, cells[k].mean_ci.high});
}

static void put_curves(const tp_digest *d, const tp_slice *slice, int output) {
    const tp_column *column = d->summary->outputs[output];
    const tp_statistics *stats = &d->overall[output];
    const ladder *along = &slice->along, *across = &slice->across;
    bool bands = d->summary->layout.replicates > 1;
    bool intervals = bands && !stats->is_probability && along->count <= FEW_LEVELS;
    tp_range range = TP_NO_RANGE;
    for (const cell *c = cells_of(slice, output, 0); c < cells_of(slice, output + 1, 0); c++)
        tp_range_add(&range, (const double[]){c->mean, c->low, c->high}, bands ? 3 : 1);
    bool log = (along->axis.log || (stats->is_probability && d->summary->weights)) &&
               stats->quantiles[TP_MEDIAN] < 0.1 * range.high;
    tp_chart chart = {d->page, along->axis, tp_axis_over(column->name, column->unit, range, log),
                      .wide = across->sweep >= 0};
    tp_chart_begin(&chart, tp_words_of("Along the sweep of %s", tp_shortened(along->axis.name, 40).text).text);
    for (int j = 0; j < across->count; j++) {
        put_curve(&chart, along, cells_of(slice, output, j), bands, intervals, j);
        if (across->sweep >= 0)
            tp_chart_key(&chart, j,
                         tp_words_of("%s = %s", tp_shortened(across->axis.name, 28).text,
                                     tp_quantity_words(across->levels[j].value, across->axis.unit, 5).text)
                             .text);
    }
    end_chart(&chart, slice,
              !bands                  ? ""
              : stats->is_probability ? "The probability, in the band of its 95% interval."
              : intervals             ? "The mean with its 95% interval, in a band from 5% to 95% of the rows."
                                      : "The mean, in a band from 5% to 95% of the rows.");
}

void tp_put_sweep_charts(const tp_digest *d, int output) {
    for (const tp_slice *slice = d->slices; slice < d->slices + d->n_slices; slice++)
        (slice->is_map ? put_map : put_curves)(d, slice, output);
}
