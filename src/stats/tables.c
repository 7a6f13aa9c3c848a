#include "stats/tables.h"

#include "stats/rounding.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_INPUTS = 10, BAR = 20 };

void tp_head_place(const tp_tables *t, tp_grid *grid) {
    for (int k = 0; k < t->n_sweeps; k++) TP_GRID_TEXTS(grid, t->sweeps[k].label);
}

void tp_add_place(const tp_tables *t, const tp_group *group, tp_grid *grid) {
    for (int k = 0; k < t->n_sweeps; k++) {
        double at = group->at ? group->at[k] * t->sweeps[k].factor + 0.0 : NAN;
        if (isnan(at))
            TP_GRID_TEXTS(grid, "-");
        else
            tp_grid_add(grid, "%.*g", TP_PLACE_DIGITS, at);
    }
}

static void head_sensitivities(const tp_summary *s, tp_grid *grid) {
    if (s->layout.method == TP_METHOD_SALTELLI) {
        grid->keys++;
        TP_GRID_WORDS(grid, "parameter");
        TP_GRID_TEXTS(grid, "first order", "95% interval", "total", "95% interval");
        TP_GRID_WORDS(grid, "# alone, + with others");
    } else if (s->n_inputs > MOST_INPUTS) {
        TP_GRID_WORDS(grid, "strongest first");
    } else {
        for (int j = 0; j < s->n_inputs; j++) TP_GRID_TEXTS(grid, s->inputs[j]->name);
    }
}

void tp_tables_start(tp_tables *t) {
    tp_grid *const grids[] = {&t->values, &t->quantiles, &t->probabilities, &t->gaps, &t->sensitivities, &t->regions};
    t->least_basis = INT64_MAX;
    t->most_basis = 0;
    for (int k = 0; k < TP_COUNT(grids); k++) {
        *grids[k] = (tp_grid){.keys = t->n_sweeps + 1};
        TP_GRID_WORDS(grids[k], "output");
        tp_head_place(t, grids[k]);
    }
    TP_GRID_TEXTS(&t->values, "mean", "+/-", "sd", "min");
    t->values.spare[0] = (int)t->values.n_cells;
    TP_GRID_TEXTS(&t->values, "1%", "5%", "median", "95%");
    t->values.spare[1] = (int)t->values.n_cells;
    TP_GRID_TEXTS(&t->values, "99%", "max");
    t->quantiles.keys++;
    TP_GRID_TEXTS(&t->quantiles, "level", "quantile", "95% interval");
    TP_GRID_TEXTS(&t->probabilities, "probability", "95% interval", "rows");
    TP_GRID_TEXTS(&t->gaps, "with a value", "never happened", "undefined", "infinite", "failed");
    head_sensitivities(t->summary, &t->sensitivities);
    tp_head_regions(t);
    for (int k = 0; k < TP_COUNT(grids); k++) tp_grid_end_row(grids[k]);
}

static void start_row(const tp_tables *t, const tp_group *group, int output, tp_grid *grid) {
    grid->section = output;
    bool has_unit = grid == &t->values || grid == &t->quantiles;
    TP_GRID_WORDS(grid, has_unit ? t->outputs[output].label : t->summary->outputs[output]->name);
    tp_add_place(t, group, grid);
}

/* Whether it varies by no more than rounding and the solver's error usually do. */
static bool is_flat(const tp_statistics *stats) { return !(stats->sd > 1e-7 * fabs(stats->mean)); }

/* Enough digits to show a narrow spread about a large mean. */
static int digits_for(const tp_statistics *stats) {
    return is_flat(stats) ? TP_DIGITS : (int)fmax(TP_DIGITS, ceil(log10(fabs(stats->mean) / stats->sd)) + 2);
}

static void add_values(tp_tables *t, const tp_group *group, int output) {
    const tp_statistics *stats = &group->outputs[output];
    tp_grid *grid = &t->values;
    double factor = t->outputs[output].factor;
    int digits = digits_for(stats);
    start_row(t, group, output, grid);
    if (group->at) {
        tp_grid_estimate(grid, factor * stats->mean, factor * tp_mean_uncertainty(stats), digits);
    } else {
        tp_grid_number(grid, factor * stats->mean, digits);
        TP_GRID_TEXTS(grid, "");
    }
    tp_grid_number(grid, factor * stats->sd, 3);
    tp_grid_number(grid, factor * stats->min, digits);
    for (int q = 0; q < TP_N_LEVELS; q++) tp_grid_number(grid, factor * stats->quantiles[q], digits);
    tp_grid_number(grid, factor * stats->max, digits);
    tp_grid_end_row(grid);
}

/* All three end at the same decimal place. An end that the rows are too few for is a question mark. */
static void add_with_interval(tp_grid *grid, double value, tp_interval interval, tp_rounding rounding) {
    const double numbers[] = {value, interval.low, interval.high};
    char texts[TP_COUNT(numbers)][sizeof(tp_digits) + 16];
    for (int k = 0; k < TP_COUNT(numbers); k++)
        if (isnan(numbers[k]))
            snprintf(texts[k], sizeof texts[k], "?");
        else if (rounding.exponent && numbers[k] != 0)
            snprintf(texts[k], sizeof texts[k], "%se%+03d", tp_rounded(numbers[k], rounding).text, rounding.exponent);
        else
            snprintf(texts[k], sizeof texts[k], "%s", rounding.exponent ? "0" : tp_rounded(numbers[k], rounding).text);
    TP_GRID_TEXTS(grid, texts[0]);
    tp_grid_add(grid, "%s to %s", texts[1], texts[2]);
}

static void add_quantile(tp_tables *t, const tp_group *group, int output, int q) {
    const tp_statistics *stats = &group->outputs[output];
    tp_grid *grid = &t->quantiles;
    double factor = t->outputs[output].factor, value = factor * stats->quantiles[q];
    tp_interval interval = {factor * stats->quantile_cis[q].low, factor * stats->quantile_cis[q].high};
    tp_rounding rounding;
    start_row(t, group, output, grid);
    tp_grid_add(grid, "%.15g%%", 100 * t->summary->levels[q]);
    if (tp_rounding_for(value, tp_reach(interval, value), &rounding) ||
        (group->at && tp_rounding_for(value, value != 0 ? 1e-3 * fabs(value) : 1, &rounding)))
        add_with_interval(grid, value, interval, rounding);
    else
        tp_grid_number(grid, value, digits_for(stats));
    tp_grid_end_row(grid);
}

static void add_probability(tp_tables *t, const tp_group *group, int output) {
    const tp_statistics *stats = &group->outputs[output];
    tp_grid *grid = &t->probabilities;
    start_row(t, group, output, grid);
    if (group->at && isnan(stats->mean_ci.low)) {
        tp_grid_number(grid, stats->mean, 1);
        TP_GRID_TEXTS(grid, "not converged");
    } else if (group->at) {
        add_with_interval(grid, stats->mean, stats->mean_ci, tp_rounding_of_interval(stats->mean, stats->mean_ci));
    } else {
        /* Near 1, it is the complement that needs the digits. */
        tp_grid_number(grid, stats->mean, 4 + (int)fmin(9, fmax(0, -log10(1 - stats->mean))));
        TP_GRID_TEXTS(grid, "");
    }
    tp_grid_add(grid, "%" PRId64 " of %" PRId64, stats->hits, stats->count);
    tp_grid_end_row(grid);
}

static void add_gaps(tp_tables *t, const tp_group *group, int output) {
    const tp_statistics *stats = &group->outputs[output];
    bool event = tp_is_event(t->summary->outputs[output]);
    start_row(t, group, output, &t->gaps);
    tp_grid_add(&t->gaps, "%" PRId64, stats->count);
    tp_grid_count(&t->gaps, event ? stats->undefined : 0);
    tp_grid_count(&t->gaps, event ? 0 : stats->undefined);
    tp_grid_count(&t->gaps, stats->infinite);
    tp_grid_count(&t->gaps, stats->failed);
    tp_grid_end_row(&t->gaps);
}

static double importance(const tp_statistics *stats, int input) {
    return stats->sobol ? stats->sobol[input].total : fabs(stats->rank_correlations[input]);
}

/* The most important inputs first. Gives how many. */
static int order_inputs(const tp_summary *s, const tp_statistics *stats, int order[MOST_INPUTS + 1]) {
    int count = 0;
    for (int j = 0; j < s->n_inputs; j++) {
        if (isnan(importance(stats, j))) continue;
        int k = count;
        for (; k > 0 && importance(stats, order[k - 1]) < importance(stats, j); k--) order[k] = order[k - 1];
        order[k] = j;
        if (count < MOST_INPUTS) count++;
    }
    return count;
}

/* So that what rounds to zero is shown without a minus sign. */
static double rounded(double x, double parts) { return round(x * parts) / parts + 0.0; }

static void add_index(tp_grid *grid, double value, tp_interval interval) {
    tp_grid_add(grid, "%.3f", rounded(value, 1000));
    tp_grid_add(grid, "%6.3f to %.3f", rounded(interval.low, 1000), rounded(interval.high, 1000));
}

static void add_indices(tp_grid *grid, const char *parameter, const tp_sobol_index *index) {
    char bar[BAR + 1] = "";
    for (int k = 0; k < BAR && k + 0.5 < BAR * index->total; k++) bar[k] = k + 0.5 < BAR * index->first ? '#' : '+';
    TP_GRID_WORDS(grid, parameter);
    add_index(grid, index->first, index->first_ci);
    add_index(grid, index->total, index->total_ci);
    TP_GRID_WORDS(grid, bar);
}

/* A cell for each input; or where they are many, one that lists the strongest. */
static void add_correlations(const tp_summary *s, const double *correlations, const int *order, int count,
                             tp_grid *grid) {
    if (s->n_inputs > MOST_INPUTS) {
        char list[TP_TEXT_WIDTH * 4] = "";
        for (int k = 0, length = 0; k < count && length < TP_TEXT_WIDTH / 2; k++)
            length += snprintf(list + length, sizeof list - (size_t)length, "%s%.200s %+.2f", k ? ", " : "",
                               s->inputs[order[k]]->name, rounded(correlations[order[k]], 100));
        TP_GRID_WORDS(grid, list);
        return;
    }
    for (int j = 0; j < s->n_inputs; j++)
        if (isnan(correlations[j]))
            TP_GRID_TEXTS(grid, "-");
        else
            tp_grid_add(grid, "%5.2f", rounded(correlations[j], 100));
}

static void add_sensitivities(tp_tables *t, const tp_group *group, int output) {
    const tp_summary *s = t->summary;
    const tp_statistics *stats = &group->outputs[output];
    tp_grid *grid = &t->sensitivities;
    int order[MOST_INPUTS + 1], count = order_inputs(s, stats, order);
    if (count == 0) return;
    if (stats->basis < t->least_basis) t->least_basis = stats->basis;
    if (stats->basis > t->most_basis) t->most_basis = stats->basis;
    for (int k = 0; k < (stats->sobol ? count : 1); k++) {
        start_row(t, group, output, grid);
        if (stats->sobol)
            add_indices(grid, s->inputs[order[k]]->name, &stats->sobol[order[k]]);
        else
            add_correlations(s, stats->rank_correlations, order, count, grid);
        tp_grid_end_row(grid);
    }
}

void tp_tables_add(tp_tables *t, const tp_group *group) {
    for (int k = 0; k < t->summary->n_outputs; k++) {
        const tp_statistics *stats = &group->outputs[k];
        (stats->is_probability ? add_probability : add_values)(t, group, k);
        for (int q = tp_next_level(t->summary, -1); q >= 0 && !stats->is_probability; q = tp_next_level(t->summary, q))
            if (t->summary->bounded[q]) add_quantile(t, group, k, q);
        if (stats->missing > stats->failed || (stats->failed > 0 && t->n_sweeps > 0)) add_gaps(t, group, k);
        if (stats->finding) tp_add_regions(t, group, stats->finding);
        if (stats->sobol || (stats->rank_correlations && !is_flat(stats))) add_sensitivities(t, group, k);
    }
}

tp_status tp_tables_finish(tp_tables *t, const char *title, tp_status so_far, FILE *out, tp_error *err) {
    const tp_summary *s = t->summary;
    char sensitivities[200], basis[64];
    if (t->least_basis < t->most_basis)
        snprintf(basis, sizeof basis, "%" PRId64 " to %" PRId64, t->least_basis, t->most_basis);
    else
        snprintf(basis, sizeof basis, "%" PRId64, t->most_basis);
    if (s->layout.method == TP_METHOD_SALTELLI)
        snprintf(sensitivities, sizeof sensitivities, "Sobol' indices, from %s of %" PRId64 " groups%s", basis,
                 s->layout.samples, s->n_inputs > MOST_INPUTS ? "; the largest only, and --json has all" : "");
    else
        snprintf(sensitivities, sizeof sensitivities, "Rank correlations, from %s rows", basis);
    bool has_values = t->values.n_rows > 1;
    tp_status status = tp_grid_finish(&t->values, title, so_far, out, err);
    status = tp_grid_finish(&t->quantiles, "Quantiles", status, out, err);
    status = tp_grid_finish(&t->probabilities, has_values ? "" : title, status, out, err);
    status = tp_grid_finish(&t->gaps, "Rows without a value", status, out, err);
    status = tp_grid_finish(&t->regions, "What drives the event, and its likeliest rows", status, out, err);
    return tp_grid_finish(&t->sensitivities, sensitivities, status, out, err);
}
