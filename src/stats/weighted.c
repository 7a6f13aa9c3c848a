#include "stats/weighted.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* No hit in n plain rows puts a probability below this over n, with the confidence of an interval's end. */
static const double UNSEEN = 3.6888794541139363;
/* The rows are drawn towards one event. Another tail that fewer effective rows than this have met may lie mostly where
 * no row went. */
static const double FEW_IN_A_TAIL = 15;
/* Scores that depart less than this in all are as good as plain, as they are where the event is nearly certain. */
static const double LEAST_DEPARTURE = 0.02;

typedef struct weighed {
    double value, weight;
} weighed;

/* One pass over the rows of a point, or of all. */
typedef struct tally {
    weighed *rows; /* those with a value and a weight */
    int64_t count;
    double sum, squares;                       /* of their weights */
    double unknown, unknown_squares, heaviest; /* of the weights of the rows without a value */
    tp_hits hits;                              /* of the event, with the weights as stored */
    tp_weights misses;
} tally;

static const tp_finding *finding_at(const tp_summary *s, const double *findings, int64_t point) {
    return (const tp_finding *)(findings + point * tp_finding_numbers(s->n_inputs));
}

tp_status tp_find_weights(tp_summary *s, const double **findings, tp_error *err) {
    const char *event = tp_result_text(s->result, "tippe_event");
    int count;
    *findings = tp_result_numbers(s->result, NULL, "tippe_findings", &count);
    s->weights = s->reader->weights;
    TP_TRY(tp_result_status(s->result, err));
    while (event && s->event < s->n_outputs && strcmp(s->outputs[s->event]->name, event) != 0) s->event++;
    bool whole = event && s->event < s->n_outputs && count == s->points * tp_finding_numbers(s->n_inputs) && s->weights;
    for (int64_t point = 0; whole && point < s->points; point++) {
        double first = finding_at(s, *findings, point)->first;
        whole = first >= 0 && first < (double)s->layout.replicates;
    }
    return whole ? TP_OK
                 : tp_fail(err, TP_ERR_INPUT, "'%s' is damaged: its weights are missing, or do not suit its rows",
                           s->result->path);
}

static void take(tally *t, double value, double weight, bool is_ok) {
    if (!is_ok || !isfinite(value)) {
        t->unknown += weight, t->unknown_squares += weight * weight;
        t->heaviest = fmax(t->heaviest, weight);
    } else if (weight > 0) {
        if (t->rows) t->rows[t->count] = (weighed){value, weight};
        t->count++, t->sum += weight, t->squares += weight * weight;
        if (value == 1)
            t->hits.count++, t->hits.sum += weight, t->hits.squares += weight * weight,
                t->hits.cubes += weight * weight * weight;
        else
            tp_add_weight(&t->misses, weight);
    }
}

static void count_up(const tp_summary *s, int output, tp_rows rows, tally *t) {
    for (int64_t first = rows.first, size; first < rows.end; first += size) {
        size = tp_rows_block(s->reader, rows, first);
        const double *values = tp_reader_values(s->reader, s->outputs[output], first, size);
        const double *weights = tp_reader_values(s->reader, s->weights, first, size);
        const int8_t *outcomes = tp_reader_outcomes(s->reader, first, size);
        for (int64_t i = 0; i < size; i++) take(t, values[i], weights[i], outcomes[i] == TP_ROW_OK);
    }
}

/* From the first `n` rows of the last stage. */
static tp_hits hits_of(const tp_summary *s, const tp_finding *finding, const tally *t, double n) {
    double all = (double)s->layout.replicates, factor = (all - finding->first) / all;
    return (tp_hits){(int64_t)n,
                     t->hits.count,
                     factor * t->hits.sum,
                     factor * factor * t->hits.squares,
                     factor * factor * factor * t->hits.cubes,
                     finding->is_plain != 0};
}

/* A row without a value may have had the event, so the upper end takes them all in, with three standard errors. */
static tp_interval widened(const tp_summary *s, tp_interval interval, const tally *t) {
    interval.high += (t->unknown + 3 * sqrt(t->unknown_squares) + 2 * t->heaviest) / (double)s->layout.replicates;
    if (interval.high > 1) interval.high = 1;
    return interval;
}

static tp_interval event_interval(const tp_summary *s, const tp_finding *finding, const tally *t) {
    tp_hits hits = hits_of(s, finding, t, (double)s->layout.replicates - finding->first);
    if (finding->hits > 0 && finding->is_estimate == 0) return (tp_interval){NAN, NAN};
    return widened(
        s, finding->hits > 0 ? tp_hits_interval(&hits, s->n_inputs) : (tp_interval){0, UNSEEN / finding->plain_rows},
        t);
}

void tp_event_so_far(const tp_summary *s, const double *findings, tp_rows rows, tp_statistics *stats) {
    const tp_finding *finding = finding_at(s, findings, rows.first / s->layout.replicates);
    double n = (double)(rows.end - rows.first) - finding->first;
    if (n < 1 || finding->is_estimate == 0) return;
    tally t = {0};
    count_up(s, s->event, rows, &t);
    tp_hits hits = hits_of(s, finding, &t, n);
    stats->mean = hits.sum / n;
    stats->mean_ci = widened(s, tp_hits_interval(&hits, s->n_inputs), &t);
}

tp_status tp_add_rare_notes(tp_summary *s, const double *findings, tp_error *err) {
    bool has_unknown = false, is_open = false;
    for (int64_t point = 0; point < s->points; point++) {
        tally t = {0};
        count_up(s, s->event, (tp_rows){point * s->layout.replicates, (point + 1) * s->layout.replicates, 0}, &t);
        has_unknown |= t.unknown > 0;
        is_open |= isnan(event_interval(s, finding_at(s, findings, point), &t).low);
    }
    if (is_open)
        s->notes[s->n_notes++] = "Where the event has no interval, the method has not converged: its search had not "
                                 "ended, or a few rows carry its "
                                 "probability, which may be far off.";
    if (has_unknown)
        s->notes[s->n_notes++] =
            "The event's interval counts the rows that failed, or in which it is undefined, as safe "
            "at its lower end and as having the event at its upper end.";
    return tp_reader_status(s->reader, err);
}

static int by_value(const void *left, const void *right) {
    const weighed *a = left, *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

/* The first of the sorted rows with that share of the weight at or below it. It counts from the nearer end, where a
 * small share keeps its digits. */
static int64_t place_of(const tally *t, double level) {
    double passed = 0;
    int64_t i = level <= 0.5 ? 0 : t->count - 1;
    if (level <= 0.5)
        while (i + 1 < t->count && (passed += t->rows[i].weight) < level * t->sum) i++;
    else
        while (i > 0 && (passed += t->rows[i].weight) <= (1 - level) * t->sum) i--;
    return i;
}

/* The last value from one end that has no more than that share of the weight at or beyond it; NaN if there is none. */
static double end_within(const tally *t, double share, bool from_top) {
    int64_t i = from_top ? place_of(t, 1 - share) + 1 : place_of(t, share) - 1;
    return i >= 0 && i < t->count ? t->rows[i].value : NAN;
}

static bool is_thin(tp_weights side) { return !(side.sum * side.sum > FEW_IN_A_TAIL * side.squares); }

static double rows_for_share(tp_weights one_side, tp_weights other) {
    double sum = one_side.sum + other.sum, p = one_side.sum / sum, q = other.sum / sum;
    double variance = (q * q * one_side.squares + p * p * other.squares) / (sum * sum);
    return fmin(variance > 0 ? p * q / variance : sum * sum / (one_side.squares + other.squares), 0x1p62);
}

tp_interval tp_weighted_share_interval(tp_weights side, tp_weights other) {
    double sum = side.sum + other.sum, share = side.sum / sum, rows = rows_for_share(side, other);
    double unseen = -expm1(-UNSEEN * (side.squares + other.squares) / (sum * sum));
    tp_interval interval = tp_share_interval(share * rows, rows);
    if (is_thin(side)) interval.high = fmax(interval.high, unseen);
    if (is_thin(other)) interval.low = fmin(interval.low, 1 - unseen);
    return interval;
}

/* Woodruff's interval: that of the share of the weight beyond the quantile, read back along the values. */
static tp_interval bound_quantile(const tally *t, double level, int64_t place) {
    tp_weights sides[2] = {{0, 0}, {0, 0}};
    for (int64_t i = 0; i < t->count; i++)
        tp_add_weight(&sides[level <= 0.5 ? i <= place : i >= place], t->rows[i].weight);
    tp_interval shares = tp_quantile_shares(level, rows_for_share(sides[0], sides[1]));
    if (is_thin(sides[1])) *(level <= 0.5 ? &shares.low : &shares.high) = 0;
    return (tp_interval){end_within(t, shares.low, false), end_within(t, shares.high, true)};
}

static void find_quantiles(const tp_summary *s, tally *t, bool intervals, tp_statistics *stats) {
    qsort(t->rows, (size_t)t->count, sizeof *t->rows, by_value);
    for (int q = 0; q < s->n_levels; q++) {
        int64_t place = place_of(t, s->levels[q]);
        stats->quantiles[q] = t->rows[place].value;
        if (intervals && s->bounded[q]) stats->quantile_cis[q] = bound_quantile(t, s->levels[q], place);
    }
}

/* The mean is a ratio, whose variance is sum(w^2 (x - mean)^2) / sum(w)^2. A probability takes the exact interval of so
 * many plain rows as would give that; or, if no row or every row has it, as the weights are worth. */
static void find_moments(const tally *t, bool intervals, tp_statistics *stats) {
    long double mean = 0, variance = 0, error = 0, cubes = 0;
    for (const weighed *row = t->rows; row < t->rows + t->count; row++) mean += (long double)row->weight * row->value;
    mean = stats->min == stats->max ? stats->min : mean / t->sum;
    for (const weighed *row = t->rows; row < t->rows + t->count; row++) {
        long double off = row->value - mean, part = row->weight / t->sum * off;
        variance += part * off, error += part * part, cubes += part * part * part;
    }
    double size = t->sum * t->sum / t->squares, unbiased = size > 1 ? size / (size - 1) : NAN;
    stats->mean = stats->is_probability ? t->hits.sum / t->sum : (double)mean,
    stats->sd = (double)sqrtl(variance * unbiased);
    if (intervals && stats->is_probability) {
        stats->mean_ci = tp_weighted_share_interval((tp_weights){t->hits.sum, t->hits.squares}, t->misses);
    } else if (intervals && size >= 2) {
        stats->mean_ci = tp_skewed_interval(stats->mean, (tp_standard_error){(double)sqrtl(error * unbiased), size - 1},
                                            error > 0 ? (double)(cubes / (error * sqrtl(error))) : 0);
    }
}

tp_status tp_weigh_statistics(const tp_summary *s, const double *findings, int output, tp_rows rows, tp_detail detail,
                              tp_statistics *stats, tp_error *err) {
    tally t = {.rows = malloc(((size_t)stats->count + 1) * sizeof *t.rows)};
    if (!t.rows) return tp_out_of_memory(err);
    if (s->reader->error.status == TP_OK) count_up(s, output, rows, &t);
    bool is_point = rows.end - rows.first == s->layout.replicates;
    stats->mean = stats->sd = NAN;
    if (t.count) find_moments(&t, is_point, stats);
    if (t.count && detail >= TP_QUANTILES) find_quantiles(s, &t, is_point, stats);
    free(t.rows);
    if (output != s->event || !is_point) return TP_OK;
    stats->finding = finding_at(s, findings, rows.first / s->layout.replicates);
    stats->mean_ci = event_interval(s, stats->finding, &t);
    if (stats->hits && !t.hits.count) stats->mean = NAN; /* the search met it, and the last stage has not yet */
    return TP_OK;
}

int64_t tp_likeliest_row(const tp_group *group, const tp_finding *finding, int region) {
    double replicate = finding->regions[region].replicate;
    bool exists = replicate >= 0 && replicate < (double)(group->rows.end - group->rows.first);
    return exists ? group->rows.first + (int64_t)replicate : -1;
}

/* The squared distance between a plain score's normal distribution and one with the moments that it has in the event.
 * For a flat limit, the shares of that are nearly the squares of its normal's parts. */
static double departure(const double *moments) {
    double narrowing = sqrt(fmax(moments[1] - moments[0] * moments[0], 0)) - 1;
    return moments[0] * moments[0] + narrowing * narrowing;
}

double tp_total_departure(const tp_finding *finding, int n_inputs) {
    double total = 0;
    for (int j = 0; j < n_inputs; j++) total += departure((const double *)(finding + 1) + 2 * j);
    return total;
}

tp_driver_of_event tp_driver_at(const tp_finding *finding, double total, int input) {
    const double *moments = (const double *)(finding + 1) + 2 * input;
    return (tp_driver_of_event){departure(moments) / fmax(total, LEAST_DEPARTURE), moments[0]};
}
