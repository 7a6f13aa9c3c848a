#include "stats/format.h"
#include "stats/tables.h"
#include "stats/verify.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_CAUSES = TP_LOCATED_CAUSES, FEW_POINTS = 6, LINES_A_PAGE = 20000 };

typedef struct text {
    tp_summary *summary;
    FILE *out;
    tp_arena arena;
    tp_tables tables;
    int64_t shown; /* sweep points */
    bool brief;    /* rank correlations at the first, middle and last of them only */
} text;

static const tp_display *displays_of(text *t, const tp_column *const *columns, int count) {
    tp_display *displays = TP_TAKE(&t->arena, tp_display, count);
    for (int k = 0; displays && k < count; k++) displays[k] = tp_display_of(&t->arena, t->summary->result, columns[k]);
    return displays;
}

static tp_status write_statistics(text *t, int64_t first, int64_t end, tp_error *err) {
    tp_status status = TP_OK;
    tp_tables_start(&t->tables);
    for (int64_t k = first; k < end && status == TP_OK; k++) {
        bool whole = !t->brief || k == 0 || k == t->shown / 2 || k == t->shown - 1;
        tp_group group;
        status = tp_summary_group(t->summary, tp_spread_point(t->summary, k, t->shown),
                                  whole ? TP_SENSITIVITIES : TP_QUANTILES, &group, err);
        if (status == TP_OK) tp_tables_add(&t->tables, &group);
    }
    return tp_tables_finish(&t->tables, "", status, t->out, err);
}

static void add_lone_value(const text *t, const tp_group *group, int output, tp_grid *grid) {
    const tp_statistics *stats = &group->outputs[output];
    bool event = tp_is_event(t->summary->outputs[output]);
    if (stats->count > 0)
        tp_grid_number(grid, t->tables.outputs[output].factor * stats->mean, TP_PLACE_DIGITS);
    else
        TP_GRID_TEXTS(grid, stats->failed ? "failed" : stats->infinite ? "infinite" : event ? "never" : "undefined");
}

/* With one row a point there is nothing to estimate: a line for each point. */
static tp_status write_lone_rows(text *t, int64_t first, int64_t end, tp_error *err) {
    tp_summary *s = t->summary;
    tp_grid grid = {.keys = s->n_sweeps};
    tp_status status = TP_OK;
    tp_head_place(&t->tables, &grid);
    for (int k = 0; k < s->n_outputs; k++) TP_GRID_TEXTS(&grid, t->tables.outputs[k].label);
    tp_grid_end_row(&grid);
    for (int64_t k = first; k < end; k++) {
        tp_group group;
        status = tp_summary_group(s, tp_spread_point(t->summary, k, t->shown), TP_MOMENTS, &group, err);
        if (status != TP_OK) break;
        tp_add_place(&t->tables, &group, &grid);
        for (int output = 0; output < s->n_outputs; output++) add_lone_value(t, &group, output, &grid);
        tp_grid_end_row(&grid);
    }
    return tp_grid_finish(&grid, "", status, t->out, err);
}

/* A line for each output. */
static tp_status write_only_row(text *t, tp_error *err) {
    tp_group group;
    TP_TRY(tp_summary_group(t->summary, 0, TP_MOMENTS, &group, err));
    tp_grid grid = {.keys = 1};
    TP_GRID_WORDS(&grid, "output");
    TP_GRID_TEXTS(&grid, "value");
    tp_grid_end_row(&grid);
    for (int k = 0; k < t->summary->n_outputs; k++) {
        TP_GRID_WORDS(&grid, t->tables.outputs[k].label);
        add_lone_value(t, &group, k, &grid);
        tp_grid_end_row(&grid);
    }
    return tp_grid_finish(&grid, "", TP_OK, t->out, err);
}

static tp_status write_pooled(text *t, tp_error *err) {
    tp_group group;
    TP_TRY(tp_summary_group(t->summary, TP_ALL_POINTS, TP_QUANTILES, &group, err));
    t->tables.n_sweeps = 0;
    tp_tables_start(&t->tables);
    tp_tables_add(&t->tables, &group);
    return tp_tables_finish(&t->tables, "All points together", TP_OK, t->out, err);
}

/* A table waits in memory until its columns' widths are known, so a very long one comes in pages. */
static tp_status write_points(text *t, tp_error *err) {
    const tp_summary *s = t->summary;
    if (s->rows == 1 && s->n_sweeps == 0) return write_only_row(t, err);
    int64_t page = TP_USUAL_POINTS + LINES_A_PAGE / (s->n_outputs + 1);
    for (int64_t first = 0; first < t->shown && !ferror(t->out); first += page) {
        int64_t end = t->shown - first < page ? t->shown : first + page;
        TP_TRY((s->layout.replicates == 1 ? write_lone_rows : write_statistics)(t, first, end, err));
    }
    if (t->shown == s->points) return TP_OK;
    fprintf(t->out, "\nThose are %" PRId64 " of the %" PRId64 " points; 'tippe summary --all' shows every one.\n",
            t->shown, s->points);
    return write_pooled(t, err);
}

static void add_range(tp_grid *grid, tp_interval range, double factor) {
    if (range.low < range.high)
        tp_grid_add(grid, "%.*g to %.*g", TP_DIGITS, factor * range.low, TP_DIGITS, factor * range.high);
    else
        tp_grid_number(grid, factor * range.low, TP_DIGITS);
}

static tp_status write_failure(text *t, const tp_failure *failure, tp_error *err) {
    bool lone = failure->count == 1;
    const char *title = tp_arena_print(&t->arena, "%" PRId64 " %s %s%s%s (%ssample %" PRId64 ")", failure->count,
                                       lone ? "row" : "rows", failure->status, *failure->reason ? ": " : "",
                                       failure->reason, lone ? "" : "the first is ", failure->first_row);
    if (!title) return tp_out_of_memory(err);
    if (failure->n_places == 0) {
        fputc('\n', t->out);
        tp_write_wrapped(t->out, title, TP_TEXT_WIDTH);
        return TP_OK;
    }
    tp_grid grid = {.keys = 1};
    TP_GRID_WORDS(&grid, "parameter");
    TP_GRID_TEXTS(&grid, "in these rows", "in rows that are ok", "explains");
    tp_grid_end_row(&grid);
    for (int k = 0; k < failure->n_places; k++) {
        const tp_failure_place *place = &failure->places[k];
        if (k > 0 && place->explained < 0.05 * failure->places[0].explained) break;
        tp_display display = tp_display_of(&t->arena, t->summary->result, place->parameter);
        TP_GRID_WORDS(&grid, display.label);
        add_range(&grid, place->failed, display.factor);
        add_range(&grid, place->ok, display.factor);
        tp_grid_add(&grid, "%.0f%%", 100 * place->explained);
        tp_grid_end_row(&grid);
    }
    return tp_grid_finish(&grid, title, TP_OK, t->out, err);
}

static void write_heading(const tp_summary *s, FILE *out) {
    const tp_layout *layout = &s->layout;
    if (*s->title) tp_write_wrapped(out, s->title, TP_TEXT_WIDTH);
    fprintf(out, "%" PRId64 " %s", s->rows, s->rows == 1 ? "row" : "rows");
    if (s->points > 1) fprintf(out, " at %" PRId64 " sweep points", s->points);
    if (layout->method == TP_METHOD_TABLE)
        fputs(", from a table", out);
    else if (s->n_inputs > 0)
        fprintf(out, ", %s sampling with seed %" PRIu64, tp_method_name(layout->method), s->result->source.seed);
    int64_t failed = s->failed - s->not_run;
    if (failed)
        fprintf(out, "; %" PRId64 " failed (%.3g%%%s)", failed, 100 * s->failed_share, s->weights ? " by weight" : "");
    else
        fputs("; none failed", out);
    if (s->not_run) fprintf(out, "; %" PRId64 " not run", s->not_run);
    fputc('\n', out);
}

static tp_status write_all(text *t, tp_error *err) {
    const tp_summary *s = t->summary;
    t->tables = (tp_tables){s, displays_of(t, s->sweeps, s->n_sweeps), .n_sweeps = s->n_sweeps};
    t->tables.outputs = displays_of(t, s->outputs, s->n_outputs);
    if (t->arena.failed) return tp_out_of_memory(err);
    write_heading(s, t->out);
    TP_TRY(write_points(t, err));
    TP_TRY(tp_step_check_write_text(t->summary, t->out, err));
    for (int k = 0; k < s->n_failures && k < MOST_CAUSES; k++) TP_TRY(write_failure(t, &s->failures[k], err));
    if (s->n_failures > MOST_CAUSES)
        fprintf(t->out, "\nThere are %d rarer causes, which --json lists.\n", s->n_failures - MOST_CAUSES);
    if (s->n_notes > 0) fputc('\n', t->out);
    for (int k = 0; k < s->n_notes; k++) tp_write_wrapped(t->out, s->notes[k], TP_TEXT_WIDTH);
    return TP_OK;
}

tp_status tp_summary_write_text(tp_summary *s, int64_t most_points, FILE *out, tp_error *err) {
    text t = {.summary = s, .out = out, .shown = s->points < most_points ? s->points : most_points};
    t.brief = most_points <= TP_USUAL_POINTS && t.shown > FEW_POINTS && s->layout.method != TP_METHOD_SALTELLI;
    tp_status status = write_all(&t, err);
    tp_arena_free(&t.arena);
    return status;
}
