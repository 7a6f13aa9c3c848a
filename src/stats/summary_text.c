#include "stats/format.h"
#include "stats/grid.h"
#include "stats/summary.h"

#include <inttypes.h>
#include <math.h>

enum { DIGITS = 5, PLACE_DIGITS = 7, MOST_INPUTS = 10, MOST_CAUSES = TP_LOCATED_CAUSES, POINTS_A_PAGE = 1000 };

/* The tables that the points of one page fill. */
typedef struct page {
    tp_summary *summary;
    tp_grid values, probabilities, gaps, sensitivities;
    int64_t least_basis, most_basis;
} page;

static void add_headings(tp_grid *grid, const char *const *headings) {
    for (; *headings; headings++) tp_grid_add(grid, "%s", *headings);
}
#define HEADINGS(grid, ...) add_headings(grid, (const char *const[]){__VA_ARGS__, NULL})

/* A table whose rows are named by a point and an output. */
static void start_table(const tp_summary *s, int n_sweeps, tp_grid *grid) {
    grid->keys = n_sweeps + 1;
    grid->words = n_sweeps < 31 ? 1U << n_sweeps : 0;
    for (int k = 0; k < n_sweeps; k++) tp_grid_label(grid, s->sweeps[k]);
    tp_grid_add(grid, "output");
}

static void add_place(const tp_summary *s, const tp_group *group, tp_grid *grid) {
    for (int k = 0; group->at && k < s->n_sweeps; k++) tp_grid_number(grid, group->at[k], PLACE_DIGITS);
}

static void add_count(tp_grid *grid, int64_t count) {
    if (count)
        tp_grid_add(grid, "%" PRId64, count);
    else
        tp_grid_add(grid, "%s", "");
}

/* Enough digits to show a narrow spread about a large mean. */
static int digits_for(const tp_statistics *stats) {
    double wanted = ceil(log10(fabs(stats->mean) / stats->sd)) + 2;
    return wanted > DIGITS && wanted <= 12 ? (int)wanted : DIGITS;
}

static void head_values(tp_grid *grid) {
    HEADINGS(grid, "mean", "+/-", "sd", "min", "1%", "5%", "median", "95%", "99%", "max");
    tp_grid_end_row(grid);
}

/* A sweep's tables have no room for the outer quantiles. */
static void add_values(const tp_summary *s, const tp_group *group, int output, tp_grid *grid) {
    const tp_statistics *stats = &group->outputs[output];
    int digits = digits_for(stats);
    add_place(s, group, grid);
    tp_grid_label(grid, s->outputs[output]);
    tp_grid_number(grid, stats->mean, digits);
    if (group->at)
        tp_grid_number(grid, stats->mean_ci.high / 2 - stats->mean_ci.low / 2, 2);
    else
        add_count(grid, 0);
    tp_grid_number(grid, stats->sd, 3);
    tp_grid_number(grid, stats->min, digits);
    for (int q = 0; q < TP_N_LEVELS; q++)
        if (s->n_sweeps > 0 && (q == 0 || q == TP_N_LEVELS - 1))
            add_count(grid, 0);
        else
            tp_grid_number(grid, stats->quantiles[q], digits);
    tp_grid_number(grid, stats->max, digits);
    tp_grid_end_row(grid);
}

static void add_probability(page *p, const tp_group *group, int output) {
    const tp_statistics *stats = &group->outputs[output];
    tp_grid *grid = &p->probabilities;
    /* Near 1, it is the complement that needs the digits. */
    int digits = 3 + (int)fmin(9, fmax(0, -log10(1 - stats->mean_ci.low)));
    add_place(p->summary, group, grid);
    tp_grid_add(grid, "%s", p->summary->outputs[output]->name);
    tp_grid_number(grid, stats->mean, digits + 1);
    tp_grid_add(grid, "%.*g to %.*g", digits, stats->mean_ci.low, digits, stats->mean_ci.high);
    tp_grid_add(grid, "%.0f of %" PRId64, stats->mean * (double)stats->count, stats->count);
    tp_grid_end_row(grid);
}

static void add_gaps(page *p, const tp_group *group, int output) {
    const tp_statistics *stats = &group->outputs[output];
    bool event = p->summary->plan->outputs[output].reducer == TP_REDUCE_FIRST;
    add_place(p->summary, group, &p->gaps);
    tp_grid_add(&p->gaps, "%s", p->summary->outputs[output]->name);
    tp_grid_add(&p->gaps, "%" PRId64, stats->count);
    add_count(&p->gaps, event ? stats->undefined : 0);
    add_count(&p->gaps, event ? 0 : stats->undefined);
    add_count(&p->gaps, stats->infinite);
    add_count(&p->gaps, stats->failed);
    tp_grid_end_row(&p->gaps);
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

static void add_index(tp_grid *grid, double value, tp_interval interval) {
    tp_grid_add(grid, "%.3f", value);
    tp_grid_add(grid, "%.3f to %.3f", interval.low, interval.high);
}

static void add_sensitivities(page *p, const tp_group *group, int output) {
    const tp_summary *s = p->summary;
    const tp_statistics *stats = &group->outputs[output];
    tp_grid *grid = &p->sensitivities;
    int order[MOST_INPUTS + 1], count = order_inputs(s, stats, order), length = 0;
    char list[TP_TEXT_WIDTH * 8];
    if (count == 0) return;
    if (stats->basis < p->least_basis) p->least_basis = stats->basis;
    if (stats->basis > p->most_basis) p->most_basis = stats->basis;
    for (int k = 0; stats->sobol && k < count; k++) {
        const tp_sobol_index *index = &stats->sobol[order[k]];
        add_place(s, group, grid);
        HEADINGS(grid, s->outputs[output]->name, s->inputs[order[k]]->name);
        add_index(grid, index->first, index->first_ci);
        add_index(grid, index->total, index->total_ci);
        tp_grid_end_row(grid);
    }
    if (stats->sobol) return;
    for (int k = 0; k < count && length < TP_TEXT_WIDTH / 2; k++)
        length += snprintf(list + length, sizeof list - (size_t)length, "%s%.200s %+.2f", k ? ", " : "",
                           s->inputs[order[k]]->name, stats->rank_correlations[order[k]]);
    add_place(s, group, grid);
    HEADINGS(grid, s->outputs[output]->name, list);
    tp_grid_end_row(grid);
}

static void start_page(page *p) {
    const tp_summary *s = p->summary;
    tp_grid *const grids[] = {&p->values, &p->probabilities, &p->gaps, &p->sensitivities};
    for (int k = 0; k < TP_COUNT(grids); k++) start_table(s, s->n_sweeps, grids[k]);
    head_values(&p->values);
    HEADINGS(&p->probabilities, "probability", "95% interval", "rows");
    HEADINGS(&p->gaps, "with a value", "never happened", "undefined", "infinite", "failed");
    if (s->plan->design.method == TP_METHOD_SALTELLI)
        HEADINGS(&p->sensitivities, "parameter", "first order", "95% interval", "total", "95% interval");
    else
        HEADINGS(&p->sensitivities, "strongest first");
    p->sensitivities.words *= 3;
    for (int k = 0; k < TP_COUNT(grids); k++) tp_grid_end_row(grids[k]);
}

static void add_point(page *p, const tp_group *group) {
    const tp_summary *s = p->summary;
    for (int k = 0; k < s->n_outputs; k++) {
        const tp_statistics *stats = &group->outputs[k];
        if (stats->is_probability)
            add_probability(p, group, k);
        else
            add_values(s, group, k, &p->values);
        if (stats->missing > stats->failed || (stats->failed > 0 && s->n_sweeps > 0)) add_gaps(p, group, k);
        if (stats->sobol || stats->rank_correlations) add_sensitivities(p, group, k);
    }
}

static tp_status finish_table(tp_grid *grid, const char *title, tp_status so_far, FILE *out, tp_error *err) {
    if (so_far == TP_OK && grid->count > (size_t)grid->columns) fprintf(out, "\n%s%s", title, *title ? "\n" : "");
    return tp_grid_finish(grid, so_far, out, err);
}

static tp_status finish_page(page *p, tp_status status, FILE *out, tp_error *err) {
    const tp_summary *s = p->summary;
    char title[200], basis[64];
    if (p->least_basis < p->most_basis)
        snprintf(basis, sizeof basis, "%" PRId64 " to %" PRId64, p->least_basis, p->most_basis);
    else
        snprintf(basis, sizeof basis, "%" PRId64, p->most_basis);
    if (s->plan->design.method == TP_METHOD_SALTELLI)
        snprintf(title, sizeof title, "Sobol' indices, from %s of %" PRId64 " groups%s", basis, s->plan->design.samples,
                 s->n_inputs > MOST_INPUTS ? "; the largest only, and --json has all" : "");
    else
        snprintf(title, sizeof title, "Rank correlations, from %s rows", basis);
    status = finish_table(&p->values, "", status, out, err);
    status = finish_table(&p->probabilities, "", status, out, err);
    status = finish_table(&p->gaps, "Rows without a value", status, out, err);
    return finish_table(&p->sensitivities, title, status, out, err);
}

/* The point that is number k of the `shown`. */
static int64_t shown_point(const tp_summary *s, int64_t shown, int64_t k) {
    if (shown == s->points || shown == 1) return k;
    return (int64_t)llround((double)k * (double)(s->points - 1) / (double)(shown - 1));
}

static tp_status write_statistics(tp_summary *s, int64_t shown, int64_t first, int64_t end, FILE *out, tp_error *err) {
    page p = {.summary = s, .least_basis = INT64_MAX};
    tp_status status = TP_OK;
    start_page(&p);
    for (int64_t k = first; k < end && status == TP_OK; k++) {
        tp_group group;
        status = tp_summary_group(s, shown_point(s, shown, k), TP_SENSITIVITIES, &group, err);
        if (status == TP_OK) add_point(&p, &group);
    }
    return finish_page(&p, status, out, err);
}

static void add_lone_value(const tp_summary *s, const tp_group *group, int output, tp_grid *grid) {
    const tp_statistics *stats = &group->outputs[output];
    bool event = s->plan->outputs[output].reducer == TP_REDUCE_FIRST;
    if (stats->count > 0)
        tp_grid_number(grid, stats->mean, PLACE_DIGITS);
    else
        HEADINGS(grid, stats->failed ? "failed" : stats->infinite ? "infinite" : event ? "never" : "undefined");
}

/* With one row a point there is nothing to estimate: a line for each point, or without a sweep for each output. */
static tp_status write_lone_rows(tp_summary *s, int64_t shown, int64_t first, int64_t end, FILE *out, tp_error *err) {
    tp_grid grid = {.keys = s->n_sweeps, .words = s->n_sweeps == 0};
    tp_status status = TP_OK;
    if (s->n_sweeps == 0) HEADINGS(&grid, "output", "value");
    for (int k = 0; k < s->n_sweeps; k++) tp_grid_label(&grid, s->sweeps[k]);
    for (int k = 0; s->n_sweeps > 0 && k < s->n_outputs; k++) tp_grid_label(&grid, s->outputs[k]);
    tp_grid_end_row(&grid);
    for (int64_t k = first; k < end; k++) {
        tp_group group;
        status = tp_summary_group(s, shown_point(s, shown, k), TP_MOMENTS, &group, err);
        if (status != TP_OK) break;
        add_place(s, &group, &grid);
        for (int output = 0; output < s->n_outputs; output++) {
            if (s->n_sweeps == 0) tp_grid_label(&grid, s->outputs[output]);
            add_lone_value(s, &group, output, &grid);
        }
    }
    return finish_table(&grid, "", status, out, err);
}

static tp_status write_pooled(tp_summary *s, FILE *out, tp_error *err) {
    tp_group group;
    TP_TRY(tp_summary_group(s, TP_ALL_POINTS, TP_QUANTILES, &group, err));
    page p = {.summary = s};
    start_table(s, 0, &p.values);
    head_values(&p.values);
    start_table(s, 0, &p.gaps);
    HEADINGS(&p.gaps, "with a value", "never happened", "undefined", "infinite", "failed");
    tp_grid_end_row(&p.gaps);
    for (int k = 0; k < s->n_outputs; k++) {
        add_values(s, &group, k, &p.values);
        if (group.outputs[k].missing > group.outputs[k].failed) add_gaps(&p, &group, k);
    }
    tp_status status = finish_table(&p.values, "All points together", TP_OK, out, err);
    return finish_table(&p.gaps, "Rows without a value, at all points", status, out, err);
}

static void add_range(tp_grid *grid, tp_interval range) {
    if (range.low < range.high)
        tp_grid_add(grid, "%.*g to %.*g", DIGITS, range.low, DIGITS, range.high);
    else
        tp_grid_number(grid, range.low, DIGITS);
}

static tp_status write_failure(const tp_failure *failure, FILE *out, tp_error *err) {
    fprintf(out, "\n%" PRId64 " %s %s%s", failure->count, failure->count == 1 ? "row" : "rows", failure->status,
            *failure->reason ? ": " : "");
    tp_write_plain(out, failure->reason);
    fprintf(out, " (%ssample %" PRId64 ")\n", failure->count == 1 ? "" : "the first is ", failure->first_row);
    tp_grid grid = {.keys = 1, .words = 1};
    HEADINGS(&grid, "parameter", "in these rows", "in rows that are ok", "explains");
    tp_grid_end_row(&grid);
    for (int k = 0; k < failure->n_places; k++) {
        const tp_failure_place *place = &failure->places[k];
        if (k > 0 && place->explained < 0.05 * failure->places[0].explained) break;
        tp_grid_label(&grid, place->parameter);
        add_range(&grid, place->failed);
        add_range(&grid, place->ok);
        tp_grid_add(&grid, "%.0f%%", 100 * place->explained);
    }
    return tp_grid_finish(&grid, TP_OK, out, err);
}

static void write_heading(const tp_summary *s, FILE *out) {
    const tp_design *design = &s->plan->design;
    if (*s->plan->title) tp_write_wrapped(out, s->plan->title, TP_TEXT_WIDTH);
    fprintf(out, "%" PRId64 " %s", s->rows, s->rows == 1 ? "row" : "rows");
    if (s->points > 1) fprintf(out, " at %" PRId64 " sweep points", s->points);
    if (design->method == TP_METHOD_TABLE)
        fputs(", from a table", out);
    else if (s->n_inputs > 0)
        fprintf(out, ", %s sampling with seed %" PRIu64, tp_method_name(design->method), design->seed);
    int64_t failed = s->failed - s->not_run;
    if (failed)
        fprintf(out, "; %" PRId64 " failed (%.3g%%)", failed, 100 * (double)failed / (double)s->rows);
    else
        fputs("; none failed", out);
    if (s->not_run) fprintf(out, "; %" PRId64 " not run", s->not_run);
    fputc('\n', out);
}

tp_status tp_summary_write_text(tp_summary *s, int64_t most_points, FILE *out, tp_error *err) {
    int64_t shown = s->points < most_points ? s->points : most_points;
    write_heading(s, out);
    for (int64_t first = 0; first < shown && !ferror(out); first += POINTS_A_PAGE) {
        int64_t end = shown - first < POINTS_A_PAGE ? shown : first + POINTS_A_PAGE;
        TP_TRY((s->plan->design.replicates == 1 ? write_lone_rows : write_statistics)(s, shown, first, end, out, err));
    }
    if (shown < s->points) {
        fprintf(out, "\nThose are %" PRId64 " of the %" PRId64 " points; 'tippe summary --all' shows every one.\n",
                shown, s->points);
        TP_TRY(write_pooled(s, out, err));
    }
    for (int k = 0; k < s->n_failures && k < MOST_CAUSES; k++) TP_TRY(write_failure(&s->failures[k], out, err));
    if (s->n_failures > MOST_CAUSES)
        fprintf(out, "\nThere are %d rarer causes, which --json lists.\n", s->n_failures - MOST_CAUSES);
    if (s->n_notes > 0) fputc('\n', out);
    for (int k = 0; k < s->n_notes; k++) tp_write_wrapped(out, s->notes[k], TP_TEXT_WIDTH);
    return TP_OK;
}
