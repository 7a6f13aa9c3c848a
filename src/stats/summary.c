#include "stats/summary.h"

#include "stats/design_error.h"
#include "stats/quantiles.h"
#include "stats/ranks.h"
#include "stats/sieve.h"
#include "stats/weighted.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { HELD_ROWS = 1 << 16 }; /* a group up to this size is kept whole, and a larger one is sieved */

typedef struct tp_summary_work {
    tp_arena arena;
    tp_reader reader;
    bool *binary;          /* for each output: only 0 and 1 in the whole file */
    const char *undecided; /* the first such output that is undefined in some row, or NULL */
    const char *struck;    /* the first output that impacts have left undefined, or NULL */
    const char *chatters;  /* likewise, chatter */
    bool has_gaps;         /* after saltelli: some output has no value in a row that is ok */
    double *values, *at, *correlations;
    tp_statistics *statistics;
    tp_sobol_index *indices;
    tp_sobol_work *sobol;
    tp_ranks *ranks;
    tp_sieve *sieve;
    tp_weighing weighing;   /* after `rare` */
    tp_design_work *design; /* NULL where rows are taken as independent */
    double ascending[TP_MOST_LEVELS];
    /* The last tp_quantile_shares of each level, which most points and outputs have alike. */
    double share_rows[TP_MOST_LEVELS];
    tp_interval shares[TP_MOST_LEVELS];
} tp_summary_work;

static tp_status find_columns(tp_summary *s, tp_error *err) {
    const tp_result *result = s->result;
    TP_TRY(tp_read_layout(result, &s->work->arena, &s->layout, err));
    s->rows = result->rows, s->points = s->layout.points;
    s->sweeps = s->layout.sweeps, s->n_sweeps = s->layout.n_sweeps;
    s->inputs = s->layout.inputs, s->n_inputs = s->layout.n_inputs;
    const tp_column **outputs = TP_TAKE(&s->work->arena, const tp_column *, result->n_columns);
    if (!(s->outputs = outputs)) return tp_out_of_memory(err);
    for (const tp_column *column = result->columns; column < result->columns + result->n_columns; column++)
        if (column->role == TP_COLUMN_OUTPUT) outputs[s->n_outputs++] = column;
    while (s->n_stored < s->n_outputs && !outputs[s->n_stored]->formula) s->n_stored++;
    return s->n_stored ? TP_OK : tp_fail(err, TP_ERR_INPUT, "'%s' is damaged: it holds no output", result->path);
}

static tp_status take_memory(tp_summary *s, tp_error *err) {
    tp_summary_work *w = s->work;
    const tp_layout *layout = &s->layout;
    size_t pairs = (size_t)s->n_inputs * (size_t)s->n_outputs;
    w->values = TP_TAKE(&w->arena, double, s->rows < HELD_ROWS ? s->rows : HELD_ROWS);
    w->design = tp_design_work_create(s, &w->arena);
    w->at = TP_TAKE(&w->arena, double, s->n_sweeps);
    w->binary = TP_TAKE(&w->arena, bool, s->n_outputs);
    w->statistics = TP_TAKE(&w->arena, tp_statistics, s->n_outputs);
    if (layout->method == TP_METHOD_SALTELLI) {
        w->indices = TP_TAKE(&w->arena, tp_sobol_index, pairs);
        w->sobol = tp_sobol_work_create(&w->arena, s->n_inputs, !s->not_run);
    } else if (!s->weights && s->n_inputs > 0 && layout->replicates >= 3) {
        w->correlations = TP_TAKE(&w->arena, double, pairs);
        w->ranks = tp_ranks_create(&w->arena, s->reader, s->n_inputs, s->inputs, layout->replicates);
    }
    return w->arena.failed ? tp_out_of_memory(err) : TP_OK;
}

/* Reads no further than it must: of most outputs, one block. */
static void survey_output(tp_summary *s, int output) {
    tp_summary_work *w = s->work;
    bool binary = true, valued = false, saltelli = s->layout.method == TP_METHOD_SALTELLI;
    tp_scan scan = {s->reader, s->outputs[output], {0, s->rows, 0}, .values = w->values};
    int impulsive = 0, chatters = 0;
    if (!w->chatters) tp_result_numbers(s->result, scan.column, "tippe_chatters", &chatters);
    if (!w->struck) tp_result_numbers(s->result, scan.column, "tippe_impulsive", &impulsive);
    while ((binary || (saltelli && !w->has_gaps) || ((impulsive || chatters) && !scan.nan)) && tp_scan_next(&scan)) {
        for (int64_t i = 0; i < scan.count; i++) binary &= (scan.values[i] == 0) | (scan.values[i] == 1);
        valued |= scan.count > 0;
        w->has_gaps |= scan.nan + scan.infinite > 0;
    }
    w->binary[output] = binary;
    if (impulsive && scan.nan) w->struck = scan.column->name;
    if (chatters && scan.nan) w->chatters = scan.column->name;
    if (binary && valued && scan.nan > 0 && !w->undecided && !tp_is_event(scan.column))
        w->undecided = scan.column->name;
}

static const char *why_unchecked(const tp_summary *s) {
    if (s->rows >= s->step_check.least_rows || s->not_run)
        return "The step's error was not checked; 'tippe verify' measures it.";
    return tp_arena_print(&s->work->arena,
                          "The step's error was not checked, since that would add over 5%% to a run of under %" PRId64
                          " rows; 'tippe verify' measures it.",
                          s->step_check.least_rows);
}

static tp_status write_notes(tp_summary *s, tp_error *err) {
    static const char *const assumptions[] = {
        [TP_METHOD_RANDOM] = "Intervals are 95%, and cover the sampling error alone.",
        [TP_METHOD_LHS] = "Intervals are 95%, and cover the sampling error alone. They allow for what the strata gain.",
        [TP_METHOD_SOBOL] =
            "Intervals are 95%, and cover the sampling error alone. They allow for what Sobol' points gain.",
        [TP_METHOD_SALTELLI] = "Means, quantiles and counts use only the independent rows, A and B. Intervals are 95%, "
                               "and allow for what Sobol' points gain.",
        [TP_METHOD_TABLE] = "Intervals are 95%, and hold only if the table's rows are an independent random sample.",
        [TP_METHOD_RARE] = "Rows are drawn towards the event, and every statistic weighs them by 'tippe_weight'. "
                           "Intervals are 95%, and cover the sampling error alone."};
    const tp_layout *layout = &s->layout;
    bool saltelli = layout->method == TP_METHOD_SALTELLI;
    if (s->n_inputs > 0 && layout->replicates > 1) s->notes[s->n_notes++] = assumptions[layout->method];
    int n_stored;
    const char *const *stored = tp_result_texts(s->result, "tippe_notes", &n_stored);
    for (int k = 0; k < n_stored && k < TP_MAX_NOTES / 4; k++) s->notes[s->n_notes++] = stored[k];
    if (s->weights) TP_TRY(tp_add_rare_notes(s, &s->work->weighing, err));
    if (s->failed > s->not_run && s->failed < s->rows && layout->replicates > 1)
        s->notes[s->n_notes++] = "Statistics describe only the rows that are ok, and are biased if the failed rows "
                                 "would have differed from them.";
    if (s->work->undecided && layout->replicates > 1)
        s->notes[s->n_notes++] = tp_arena_print(&s->work->arena,
                                                "A probability is over the rows that have a value. Where '%s' is "
                                                "undefined, as after a comparison with NaN, "
                                                "it is neither true nor false.",
                                                s->work->undecided);
    if (s->work->struck)
        s->notes[s->n_notes++] = tp_arena_print(
            &s->work->arena,
            "The force of a rigid impact has no finite value. So an output such as '%s' is "
            "undefined in the rows where it would rest on one. Read a contact's 'impulse' or the integral of a force, "
            "start the output after the impact with 'from', or use the analysis 'penalty'.",
            s->work->struck);
    if (s->work->chatters)
        s->notes[s->n_notes++] = tp_arena_print(
            &s->work->arena,
            "In 'timestep' a force that switches with a velocity, as sign(v) does, turns back and forth where it "
            "should "
            "hold. So an output such as '%s' is undefined in the rows where it would see that. Use a joint's "
            "'friction', or the analysis 'rigid'.",
            s->work->chatters);
    if (saltelli && (s->failed > 0 || s->work->has_gaps))
        s->notes[s->n_notes++] = "Sobol' indices leave out each whole group in which a row has no value.";
    if (saltelli && layout->dependent)
        s->notes[s->n_notes++] = tp_arena_print(
            &s->work->arena,
            "The distribution of '%s' depends on another random parameter. Its indices are those of its own scatter; "
            "what it inherits counts towards the other's.",
            layout->dependent);
    if (s->step_check.least_rows && !s->step_check.count) s->notes[s->n_notes++] = why_unchecked(s);
    return s->work->arena.failed ? tp_out_of_memory(err) : TP_OK;
}

static tp_status prepare(tp_summary *s, tp_error *err) {
    tp_summary_work *w = s->work;
    TP_TRY(tp_reader_open(s->reader, s->result, err));
    const char *title = tp_result_text(s->result, "title");
    s->title = title ? title : "";
    TP_TRY(find_columns(s, err));
    if (s->layout.method == TP_METHOD_SALTELLI && s->n_inputs + 2 > s->reader->block)
        return tp_fail(err, TP_ERR_INPUT, "'%s' is damaged: it has too many parameters", s->result->path);
    if (s->layout.method == TP_METHOD_RARE) TP_TRY(tp_find_weights(s, &w->arena, &w->weighing, err));
    TP_TRY(tp_find_failures(&w->arena, s->reader, &s->failures, &s->n_failures, err));
    for (int k = 0; k < s->n_failures; k++) {
        s->failed += s->failures[k].count;
        if (s->failures[k].outcome == TP_ROW_NOT_RUN)
            s->not_run += s->failures[k].count;
        else
            s->failed_share += s->failures[k].share;
    }
    TP_TRY(take_memory(s, err));
    for (int k = 0; k < s->n_outputs; k++) survey_output(s, k);
    TP_TRY(tp_read_step_check(s->result, s->n_stored, s->outputs, &w->arena, &s->step_check, err));
    return write_notes(s, err);
}

tp_status tp_summary_create(const tp_result *result, tp_summary **summary, tp_error *err) {
    tp_summary *s = *summary = calloc(1, sizeof *s);
    if (!s) return tp_out_of_memory(err);
    *s = (tp_summary){result, .n_levels = TP_N_LEVELS, .levels = {0.01, 0.05, 0.5, 0.95, 0.99}};
    s->work = calloc(1, sizeof *s->work);
    if (s->work) s->reader = &s->work->reader;
    tp_status status = s->work ? prepare(s, err) : tp_out_of_memory(err);
    if (status == TP_OK) return TP_OK;
    tp_summary_destroy(s);
    *summary = NULL;
    return status;
}

void tp_summary_destroy(tp_summary *summary) {
    if (summary && summary->work) {
        tp_design_work_destroy(summary->work->design);
        tp_reader_close(&summary->work->reader);
        tp_arena_free(&summary->work->arena);
        free(summary->work);
    }
    free(summary);
}

void tp_summary_choose(tp_summary *s, const tp_chosen_levels *chosen) {
    for (int i = 0; i < chosen->count; i++) {
        int k = 0;
        while (k < s->n_levels && s->levels[k] != chosen->levels[i]) k++;
        s->n_levels += k == s->n_levels;
        s->levels[k] = chosen->levels[i], s->bounded[k] = true;
    }
}

static void find_place(tp_summary *s, int64_t point, tp_rows rows) {
    for (int k = s->n_sweeps - 1; k >= 0; k--) {
        tp_levels levels = s->layout.levels[k];
        double *at = &s->work->at[k];
        *at = levels.values ? levels.values[point % levels.count] : NAN;
        for (int64_t row = rows.first; row < rows.end && isnan(*at); row++)
            *at = *tp_reader_values(s->reader, s->sweeps[k], row, 1);
        point /= levels.count;
    }
}

static int64_t count_failed(tp_summary *s, tp_rows rows) {
    int64_t failed = 0;
    for (int64_t first = rows.first, size; s->failed > 0 && first < rows.end; first += size) {
        size = tp_rows_block(s->reader, rows, first);
        const int8_t *outcomes = tp_reader_outcomes(s->reader, first, size);
        for (int64_t i = 0; i < size; i++) failed += outcomes[i] != TP_ROW_OK;
    }
    return failed;
}

/* Where the values of one output are, once they have been scanned. */
typedef struct scanned {
    tp_scan start;
    tp_moments moments;
    bool held, sieved;
} scanned;

/* `place` is where each level went. */
static void sort_levels(const double *levels, int count, double *ascending, int *place) {
    for (int k = 0; k < count; k++) {
        place[k] = 0;
        for (int i = 0; i < count; i++) place[k] += levels[i] < levels[k] || (levels[i] == levels[k] && i < k);
        ascending[place[k]] = levels[k];
    }
}

/* The levels may come in any order. */
static tp_status find_quantiles(tp_summary_work *w, const scanned *of, const double *levels, int count,
                                double *quantiles, tp_error *err) {
    double ascending[2 * TP_MOST_LEVELS] = {0}, found[2 * TP_MOST_LEVELS];
    int place[2 * TP_MOST_LEVELS];
    sort_levels(levels, count, ascending, place);
    if (of->held)
        tp_quantiles(w->values, of->moments.count, ascending, count, found);
    else if (!of->sieved || !tp_sieve_quantiles(w->sieve, ascending, count, found))
        TP_TRY(tp_scan_quantiles(&of->start, &of->moments, ascending, count, found, err));
    for (int k = 0; k < count; k++) quantiles[k] = found[place[k]];
    return TP_OK;
}

/* Among `n` sorted rows, from 0. For independent rows each end is an order statistic, so it holds for any distribution.
 */
static tp_interval places_of_ends(tp_summary *s, int q, double n, tp_standard_error error) {
    tp_summary_work *w = s->work;
    if (!isnan(error.size)) return tp_quantile_places(s->levels[q], n, error);
    if (w->share_rows[q] != n) w->shares[q] = tp_quantile_shares(s->levels[q], w->share_rows[q] = n);
    return (tp_interval){floor(w->shares[q].low * n + 1e-6) - 1, n - floor(w->shares[q].high * n + 1e-6)};
}

static tp_status bound_quantiles(tp_summary *s, const scanned *of, tp_statistics *stats, tp_error *err) {
    int which[TP_MOST_LEVELS], count = 0;
    double limits[TP_MOST_LEVELS], levels[2 * TP_MOST_LEVELS], ends[2 * TP_MOST_LEVELS], n = (double)stats->count;
    tp_standard_error errors[TP_MOST_LEVELS];
    tp_interval places[TP_MOST_LEVELS];
    for (int q = 0; q < s->n_levels; q++)
        if (s->bounded[q]) limits[count] = stats->quantiles[q], which[count++] = q;
    if (!count || n < 2) return TP_OK;
    tp_errors_of_shares(s->work->design, of->start.column, of->start.rows, stats->count, count, limits, errors);
    for (int k = 0; k < count; k++) {
        places[k] = places_of_ends(s, which[k], n, errors[k]);
        levels[2 * k] = fmax(places[k].low, 0) / (n - 1), levels[2 * k + 1] = fmin(places[k].high, n - 1) / (n - 1);
    }
    TP_TRY(find_quantiles(s->work, of, levels, 2 * count, ends, err));
    for (int k = 0; k < count; k++)
        stats->quantile_cis[which[k]] =
            (tp_interval){places[k].low >= 0 ? ends[2 * k] : NAN, places[k].high <= n - 1 ? ends[2 * k + 1] : NAN};
    return TP_OK;
}

static bool reset_sieve(tp_summary *s) {
    tp_summary_work *w = s->work;
    sort_levels(s->levels, s->n_levels, w->ascending, (int[TP_MOST_LEVELS]){0});
    if (!w->sieve) w->sieve = tp_sieve_create(&w->arena, w->ascending, s->n_levels);
    if (w->sieve) tp_sieve_reset(w->sieve);
    return w->sieve != NULL;
}

static void scan_output(tp_summary_work *w, scanned *of, tp_statistics *stats) {
    tp_moments *moments = &of->moments;
    tp_scan scan = of->start;
    while (tp_scan_next(&scan)) {
        if (scan.count == 0) continue;
        tp_moments_add(moments, scan.values, scan.count);
        if (moments->min != stats->min) stats->min_row = tp_scan_row_of(&scan, stats->min = moments->min);
        if (moments->max != stats->max) stats->max_row = tp_scan_row_of(&scan, stats->max = moments->max);
        if (of->sieved) tp_sieve_add(w->sieve, scan.values, scan.count);
        if (of->held) scan.values += scan.count;
    }
    stats->count = moments->count;
    stats->hits = moments->ones;
    stats->failed = scan.failed, stats->undefined = scan.nan, stats->infinite = scan.infinite;
    stats->missing = scan.failed + scan.nan + scan.infinite;
    stats->mean = tp_moments_mean(moments);
    stats->sd = tp_moments_sd(moments);
}

static tp_status describe(tp_summary *s, int output, tp_rows rows, tp_detail detail, bool intervals,
                          tp_statistics *stats, tp_error *err) {
    tp_summary_work *w = s->work;
    scanned of = {{s->reader, s->outputs[output], rows, .values = w->values},
                  .held = rows.end - rows.first <= HELD_ROWS};
    of.sieved = detail >= TP_QUANTILES && !s->weights && !of.held && !w->binary[output];
    if (of.sieved && !reset_sieve(s)) return tp_out_of_memory(err);
    *stats = (tp_statistics){.min = NAN, .max = NAN, .mean_ci = {NAN, NAN}, .min_row = -1, .max_row = -1};
    for (int q = 0; q < s->n_levels; q++) stats->quantiles[q] = NAN, stats->quantile_cis[q] = (tp_interval){NAN, NAN};
    scan_output(w, &of, stats);
    stats->is_probability = w->binary[output] && stats->count > 0;
    if (s->weights) return tp_weigh_statistics(s, &w->weighing, output, rows, detail, stats, err);
    if (intervals)
        stats->mean_ci = tp_mean_interval(&of.moments, stats->is_probability,
                                          tp_error_of_mean(w->design, s->outputs[output], rows, &of.moments));
    if (detail < TP_QUANTILES) return TP_OK;
    TP_TRY(find_quantiles(w, &of, s->levels, s->n_levels, stats->quantiles, err));
    return intervals ? bound_quantiles(s, &of, stats, err) : TP_OK;
}

static void add_sensitivities(tp_summary *s, tp_rows rows) {
    tp_summary_work *w = s->work;
    if (w->ranks) tp_ranks_prepare(w->ranks, rows, s->layout.method == TP_METHOD_TABLE);
    for (int k = 0; k < s->n_outputs; k++) {
        tp_statistics *stats = &w->statistics[k];
        size_t at = (size_t)k * (size_t)s->n_inputs;
        if (w->sobol) {
            stats->sobol = w->indices + at;
            stats->basis =
                tp_sobol_indices(w->sobol, s->reader, s->outputs[k], rows, stats->mean, stats->sd, w->indices + at);
        } else if (w->ranks) {
            stats->rank_correlations = w->correlations + at;
            stats->basis = tp_ranks_correlate(w->ranks, s->outputs[k], w->correlations + at);
        }
    }
}

tp_status tp_summary_group(tp_summary *s, int64_t point, tp_detail detail, tp_group *group, tp_error *err) {
    tp_summary_work *w = s->work;
    const tp_layout *layout = &s->layout;
    bool pooled = point == TP_ALL_POINTS;
    tp_rows rows = {pooled ? 0 : point * layout->replicates, pooled ? s->rows : (point + 1) * layout->replicates,
                    layout->method == TP_METHOD_SALTELLI ? s->n_inputs + 2 : 0};
    *group = (tp_group){rows, count_failed(s, rows), pooled ? NULL : w->at, w->statistics};
    if (!pooled) find_place(s, point, rows);
    for (int k = 0; k < s->n_outputs; k++) TP_TRY(describe(s, k, rows, detail, !pooled, &w->statistics[k], err));
    if (detail >= TP_SENSITIVITIES && !pooled) add_sensitivities(s, rows);
    return w->arena.failed ? tp_out_of_memory(err) : tp_reader_status(s->reader, err);
}

tp_status tp_summary_so_far(tp_summary *s, int64_t point, int output, int64_t replicates, double *mean,
                            tp_interval *interval, tp_error *err) {
    int64_t first = point * s->layout.replicates;
    tp_rows rows = {first, first + replicates, s->layout.method == TP_METHOD_SALTELLI ? s->n_inputs + 2 : 0};
    tp_statistics stats = {.mean = NAN, .mean_ci = {NAN, NAN}};
    if (!s->weights)
        TP_TRY(describe(s, output, rows, TP_MOMENTS, true, &stats, err));
    else if (output == s->event)
        tp_event_so_far(s, &s->work->weighing, rows, &stats);
    *mean = stats.mean, *interval = stats.mean_ci;
    return s->work->arena.failed ? tp_out_of_memory(err) : tp_reader_status(s->reader, err);
}

tp_status tp_summarise(const tp_result *result, FILE *out, tp_error *err) {
    tp_summary *summary;
    tp_status status = tp_summary_create(result, &summary, err);
    if (status == TP_OK) status = tp_summary_write_text(summary, TP_USUAL_POINTS, out, err);
    tp_summary_destroy(summary);
    return status;
}
