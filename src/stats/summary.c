#include "stats/summary.h"

#include "expr/transform.h"
#include "stats/quantiles.h"
#include "stats/ranks.h"
#include "stats/sieve.h"
#include "study/study.h"

#include <math.h>
#include <stdlib.h>

enum { HELD_ROWS = 1 << 16 }; /* a group up to this size is kept whole, and a larger one is sieved */

const double tp_summary_levels[TP_N_LEVELS] = {0.01, 0.05, 0.5, 0.95, 0.99};

typedef struct tp_summary_work {
    tp_arena arena;
    tp_plan *plan;
    tp_reader reader;
    const tp_draw **sweep_draws;
    bool *binary; /* for each output: only 0 and 1 in the whole file */
    double *values, *at, *correlations;
    tp_statistics *statistics;
    tp_sobol_index *indices;
    tp_sobol_work *sobol;
    tp_ranks *ranks;
    tp_sieve *sieve;
    int64_t freedom; /* that `student` is for */
    double student;
} tp_summary_work;

const char *tp_method_name(tp_method method) {
    static const char *const names[] = {"random", "lhs", "sobol", "saltelli", "table"};
    return names[method];
}

static tp_status find_columns(tp_summary *s, tp_error *err) {
    tp_summary_work *w = s->work;
    const tp_plan *plan = s->plan;
    const tp_column **sweeps = TP_TAKE(&w->arena, const tp_column *, plan->design.n_draws);
    const tp_column **inputs = TP_TAKE(&w->arena, const tp_column *, plan->design.n_draws);
    const tp_column **outputs = TP_TAKE(&w->arena, const tp_column *, plan->n_outputs);
    w->sweep_draws = TP_TAKE(&w->arena, const tp_draw *, plan->design.n_draws);
    if (w->arena.failed) return tp_out_of_memory(err);
    s->sweeps = sweeps, s->inputs = inputs, s->outputs = outputs;
    for (int d = 0; d < plan->design.n_draws; d++) {
        const tp_parameter *parameter = &plan->parameters[plan->design.draws[d].parameter];
        bool swept = parameter->role == TP_ROLE_SWEPT;
        if (swept) w->sweep_draws[s->n_sweeps] = &plan->design.draws[d];
        TP_TRY(
            tp_reader_find(s->reader, parameter->name, swept ? &sweeps[s->n_sweeps++] : &inputs[s->n_inputs++], err));
    }
    for (; s->n_outputs < plan->n_outputs; s->n_outputs++)
        TP_TRY(tp_reader_find(s->reader, plan->outputs[s->n_outputs].name, &outputs[s->n_outputs], err));
    return TP_OK;
}

static tp_status take_memory(tp_summary *s, tp_error *err) {
    tp_summary_work *w = s->work;
    const tp_design *design = &s->plan->design;
    size_t pairs = (size_t)s->n_inputs * (size_t)s->n_outputs;
    w->values = TP_TAKE(&w->arena, double, s->rows < HELD_ROWS ? s->rows : HELD_ROWS);
    if (s->rows > HELD_ROWS) w->sieve = tp_sieve_create(&w->arena, tp_summary_levels, TP_N_LEVELS);
    w->at = TP_TAKE(&w->arena, double, s->n_sweeps);
    w->binary = TP_TAKE(&w->arena, bool, s->n_outputs);
    w->statistics = TP_TAKE(&w->arena, tp_statistics, s->n_outputs);
    if (design->method == TP_METHOD_SALTELLI) {
        w->indices = TP_TAKE(&w->arena, tp_sobol_index, pairs);
        w->sobol = tp_sobol_work_create(&w->arena, s->n_inputs);
    } else if (s->n_inputs > 0 && design->replicates >= 3) {
        w->correlations = TP_TAKE(&w->arena, double, pairs);
        w->ranks = tp_ranks_create(&w->arena, s->reader, s->n_inputs, s->inputs, design->replicates);
    }
    return w->arena.failed ? tp_out_of_memory(err) : TP_OK;
}

static bool is_binary(tp_summary *s, const tp_column *output) {
    for (tp_scan scan = {s->reader, output, {0, s->rows, 0}, .values = s->work->values}; tp_scan_next(&scan);) {
        bool binary = true;
        for (int64_t i = 0; i < scan.count; i++) binary &= (scan.values[i] == 0) | (scan.values[i] == 1);
        if (!binary) return false;
    }
    return true;
}

typedef struct draw_count {
    const tp_plan *plan;
    int random;
} draw_count;

static void count_random_draws(void *context, tp_expr node) {
    draw_count *count = context;
    if (node->op != TP_OP_INPUT || node->input.kind != TP_INPUT_DRAW) return;
    int parameter = count->plan->design.draws[node->input.index].parameter;
    count->random += count->plan->parameters[parameter].role == TP_ROLE_RANDOM;
}

/* A random parameter whose distribution depends on another, or NULL. */
static const char *find_dependent(const tp_plan *plan) {
    for (int k = 0; k < plan->n_parameters; k++) {
        if (plan->parameters[k].role != TP_ROLE_RANDOM) continue;
        draw_count count = {plan, 0};
        tp_visit(&plan->parameters[k].value, 1, count_random_draws, &count);
        if (count.random > 1) return plan->parameters[k].name;
    }
    return NULL;
}

static tp_status write_notes(tp_summary *s, tp_error *err) {
    static const char *const assumptions[] = {
        [TP_METHOD_RANDOM] = "Intervals are 95%, and cover the sampling error alone.",
        [TP_METHOD_LHS] = "Intervals are 95%, and assume independent rows. A Latin hypercube's true sampling error is "
                          "usually smaller, so they are conservative.",
        [TP_METHOD_SOBOL] = "Intervals are 95%, and assume independent rows. The true sampling error of Sobol' points "
                            "is usually much smaller, so they are conservative.",
        [TP_METHOD_SALTELLI] = "Means, quantiles and counts use only the independent rows, A and B. Intervals are 95%, "
                               "and assume independent groups; with Sobol' points they are conservative.",
        [TP_METHOD_TABLE] = "Intervals are 95%, and hold only if the table's rows are an independent random sample."};
    const tp_design *design = &s->plan->design;
    bool saltelli = design->method == TP_METHOD_SALTELLI;
    if (s->n_inputs > 0 && design->replicates > 1) s->notes[s->n_notes++] = assumptions[design->method];
    if (s->failed > s->not_run && s->failed < s->rows && design->replicates > 1)
        s->notes[s->n_notes++] = "Statistics describe only the rows that are ok, and are biased if the failed rows "
                                 "would have differed from them.";
    if (saltelli && s->failed > 0)
        s->notes[s->n_notes++] = "Sobol' indices leave out each whole group in which a row has no value.";
    const char *dependent = saltelli ? find_dependent(s->plan) : NULL;
    if (dependent)
        s->notes[s->n_notes++] = tp_arena_print(
            &s->work->arena,
            "The distribution of '%s' depends on another random parameter. Its indices are those of its own scatter; "
            "what it inherits counts towards the other's.",
            dependent);
    return s->work->arena.failed ? tp_out_of_memory(err) : TP_OK;
}

static tp_status prepare(tp_summary *s, tp_error *err) {
    tp_summary_work *w = s->work;
    TP_TRY(tp_reader_open(s->reader, s->result, err));
    TP_TRY(tp_plan_load(&s->result->source, &w->plan, err));
    s->plan = w->plan;
    s->rows = s->result->rows;
    s->points = s->plan->design.points;
    if (s->rows != s->plan->design.rows)
        return tp_fail(err, TP_ERR_INPUT, "'%s' is damaged: it holds %lld rows, and its study has %lld",
                       s->result->path, (long long)s->rows, (long long)s->plan->design.rows);
    TP_TRY(find_columns(s, err));
    if (s->plan->design.method == TP_METHOD_SALTELLI && s->n_inputs + 2 > s->reader->block)
        return tp_fail(err, TP_ERR_INPUT, "'%s' is damaged: it has too many parameters", s->result->path);
    TP_TRY(take_memory(s, err));
    for (int k = 0; k < s->n_outputs; k++) w->binary[k] = is_binary(s, s->outputs[k]);
    TP_TRY(tp_find_failures(&w->arena, s->reader, &s->failures, &s->n_failures, err));
    for (int k = 0; k < s->n_failures; k++) {
        s->failed += s->failures[k].count;
        if (s->failures[k].outcome == TP_ROW_NOT_RUN) s->not_run += s->failures[k].count;
    }
    return write_notes(s, err);
}

tp_status tp_summary_create(const tp_result *result, tp_summary **summary, tp_error *err) {
    tp_summary *s = *summary = calloc(1, sizeof *s);
    if (!s) return tp_out_of_memory(err);
    s->result = result;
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
        tp_reader_close(&summary->work->reader);
        if (summary->work->plan) tp_plan_destroy(summary->work->plan);
        tp_arena_free(&summary->work->arena);
        free(summary->work);
    }
    free(summary);
}

/* The sweeps' values at a point: from the plan where it has them, since rows that were not run may hold none. */
static void find_place(tp_summary *s, int64_t point, tp_rows rows) {
    for (int k = s->n_sweeps - 1; k >= 0; k--) {
        const tp_draw *draw = s->work->sweep_draws[k];
        double *at = &s->work->at[k];
        *at = draw->levels && s->plan->parameters[draw->parameter].value->op == TP_OP_INPUT
                  ? draw->levels[point % draw->n_levels]
                  : NAN;
        for (int64_t row = rows.first; row < rows.end && isnan(*at); row++)
            *at = *tp_reader_values(s->reader, s->sweeps[k], row, 1);
        point /= draw->n_levels;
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

static tp_interval mean_interval(tp_summary_work *w, const tp_statistics *stats, const tp_moments *moments) {
    if (stats->is_probability) return tp_probability_interval(moments->ones, stats->count);
    if (stats->count < 2) return (tp_interval){NAN, NAN};
    if (w->freedom != stats->count - 1) {
        w->freedom = stats->count - 1;
        w->student = tp_student_bound(0.95, w->freedom);
    }
    double half = stats->sd / sqrt((double)stats->count) * w->student;
    return (tp_interval){stats->mean - half, stats->mean + half};
}

static tp_status describe(tp_summary *s, int output, tp_rows rows, tp_detail detail, tp_error *err) {
    tp_summary_work *w = s->work;
    tp_statistics *stats = &w->statistics[output];
    const tp_scan start = {s->reader, s->outputs[output], rows, .values = w->values};
    bool held = rows.end - rows.first <= HELD_ROWS;
    bool sieved = detail >= TP_QUANTILES && !held && !w->binary[output];
    if (sieved) tp_sieve_reset(w->sieve);
    tp_moments moments = {0};
    tp_scan scan = start;
    *stats = (tp_statistics){.min = NAN, .max = NAN, .min_row = -1, .max_row = -1};
    while (tp_scan_next(&scan)) {
        if (scan.count == 0) continue;
        tp_moments_add(&moments, scan.values, scan.count);
        if (moments.min != stats->min) stats->min_row = tp_scan_row_of(&scan, stats->min = moments.min);
        if (moments.max != stats->max) stats->max_row = tp_scan_row_of(&scan, stats->max = moments.max);
        if (sieved) tp_sieve_add(w->sieve, scan.values, scan.count);
        if (held) scan.values += scan.count;
    }
    stats->count = moments.count;
    stats->failed = scan.failed, stats->undefined = scan.nan, stats->infinite = scan.infinite;
    stats->missing = scan.failed + scan.nan + scan.infinite;
    stats->mean = tp_moments_mean(&moments);
    stats->sd = tp_moments_sd(&moments);
    stats->is_probability = w->binary[output] && moments.count > 0;
    stats->mean_ci = mean_interval(w, stats, &moments);
    if (sieved && tp_sieve_quantiles(w->sieve, stats->quantiles)) return TP_OK;
    if (detail >= TP_QUANTILES && !held)
        return tp_scan_quantiles(&start, &moments, tp_summary_levels, TP_N_LEVELS, stats->quantiles, err);
    tp_quantiles(w->values, detail >= TP_QUANTILES ? moments.count : 0, tp_summary_levels, TP_N_LEVELS,
                 stats->quantiles);
    return TP_OK;
}

static void add_sensitivities(tp_summary *s, tp_rows rows) {
    tp_summary_work *w = s->work;
    if (w->ranks) tp_ranks_prepare(w->ranks, rows, s->plan->design.method == TP_METHOD_TABLE);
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
    const tp_design *design = &s->plan->design;
    bool pooled = point == TP_ALL_POINTS;
    tp_rows rows = {pooled ? 0 : point * design->replicates, pooled ? s->rows : (point + 1) * design->replicates,
                    design->method == TP_METHOD_SALTELLI ? s->n_inputs + 2 : 0};
    *group = (tp_group){rows, count_failed(s, rows), pooled ? NULL : w->at, w->statistics};
    if (!pooled) find_place(s, point, rows);
    for (int k = 0; k < s->n_outputs; k++) {
        TP_TRY(describe(s, k, rows, detail, err));
        if (pooled) w->statistics[k].mean_ci = (tp_interval){NAN, NAN};
    }
    if (detail >= TP_SENSITIVITIES && !pooled) add_sensitivities(s, rows);
    return tp_reader_status(s->reader, err);
}

tp_status tp_summarise_file(const char *path, FILE *out, tp_error *err) {
    tp_result *result;
    tp_summary *summary;
    TP_TRY(tp_result_open(path, TP_FILE_RESULT, &result, err));
    tp_status status = tp_summary_create(result, &summary, err);
    if (status == TP_OK) status = tp_summary_write_text(summary, TP_USUAL_POINTS, out, err);
    tp_summary_destroy(summary);
    tp_result_close(result);
    return status;
}
