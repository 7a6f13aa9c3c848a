#include "stats/weighted.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* No hit in n plain rows puts a probability below this over n, with the confidence of an interval's end. */
static const double UNSEEN = 3.6888794541139363;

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
} tally;

static const tp_finding *finding_at(const tp_summary *s, const double *findings, int64_t point) {
    return (const tp_finding *)(findings + point * tp_finding_numbers(s->n_inputs));
}

tp_status tp_find_weights(tp_summary *s, const double **findings, tp_error *err) {
    const char *event = tp_result_text(s->result, "tippe_event");
    int count;
    *findings = tp_result_numbers(s->result, NULL, "tippe_findings", &count);
    s->weights = tp_result_find(s->result, "tippe_weight");
    TP_TRY(tp_result_status(s->result, err));
    while (event && s->event < s->n_outputs && strcmp(s->outputs[s->event]->name, event) != 0) s->event++;
    bool whole = event && s->event < s->n_outputs && count == s->points * tp_finding_numbers(s->n_inputs) &&
                 s->weights && s->weights->rows == s->rows && s->weights->width == 1;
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
        if (value == 1) t->hits.count++, t->hits.sum += weight, t->hits.squares += weight * weight;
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

/* A row without a value may have had the event, so the upper end takes them all in. */
static tp_interval event_interval(const tp_summary *s, const tp_finding *finding, const tally *t) {
    double all = (double)s->layout.replicates, n = all - finding->first, factor = n / all;
    tp_hits hits = {(int64_t)n, t->hits.count, factor * t->hits.sum, factor * factor * t->hits.squares,
                    finding->is_plain != 0};
    tp_interval interval =
        finding->hits > 0 ? tp_hits_interval(&hits, s->n_inputs) : (tp_interval){0, UNSEEN / finding->plain_rows};
    interval.high += (t->unknown + 1.96 * sqrt(t->unknown_squares) + 2 * t->heaviest) / all;
    if (interval.high > 1) interval.high = 1;
    return interval;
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
        s->notes[s->n_notes++] = "Where the event has no interval, the method has not converged: a few rows carry its "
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

/* The least values with those shares of the weight at or below them. */
static void find_quantiles(tally *t, double *quantiles) {
    qsort(t->rows, (size_t)t->count, sizeof *t->rows, by_value);
    double below = 0;
    int64_t i = 0;
    for (int q = 0; q < TP_N_LEVELS; q++) {
        while (i + 1 < t->count && below + t->rows[i].weight < tp_summary_levels[q] * t->sum)
            below += t->rows[i++].weight;
        quantiles[q] = t->rows[i].value;
    }
}

/* The mean is a ratio, whose variance is sum(w^2 (x - mean)^2) / sum(w)^2. A probability takes the exact interval of so
 * many plain rows as would give that; or, if no row or every row has it, as the weights are worth. */
static void find_moments(const tally *t, tp_statistics *stats) {
    double mean = 0, variance = 0, error = 0, size = t->sum * t->sum / t->squares;
    for (const weighed *row = t->rows; row < t->rows + t->count; row++) mean += row->weight * row->value;
    stats->mean = mean = stats->min == stats->max ? stats->min : mean / t->sum;
    for (const weighed *row = t->rows; row < t->rows + t->count; row++) {
        double share = row->weight / t->sum, off = row->value - mean;
        variance += share * off * off, error += share * share * off * off;
    }
    double unbiased = size > 1 ? size / (size - 1) : NAN;
    stats->sd = sqrt(variance * unbiased);
    if (stats->is_probability) {
        double rows = fmin(error > 0 ? mean * (1 - mean) / error : size, 0x1p62);
        stats->mean_ci = tp_share_interval(mean * rows, rows);
    } else if (size >= 2) {
        double half = tp_student_bound(0.95, (int64_t)size - 1) * sqrt(error * unbiased);
        stats->mean_ci = (tp_interval){mean - half, mean + half};
    }
}

tp_status tp_weigh_statistics(const tp_summary *s, const double *findings, int output, tp_rows rows, tp_detail detail,
                              tp_statistics *stats, tp_error *err) {
    tally t = {.rows = malloc(((size_t)stats->count + 1) * sizeof *t.rows)};
    if (!t.rows) return tp_out_of_memory(err);
    if (s->reader->error.status == TP_OK) count_up(s, output, rows, &t);
    stats->mean = stats->sd = stats->mean_ci.low = stats->mean_ci.high = NAN;
    for (int q = 0; q < TP_N_LEVELS; q++) stats->quantiles[q] = NAN;
    if (t.count) find_moments(&t, stats);
    if (t.count && detail >= TP_QUANTILES) find_quantiles(&t, stats->quantiles);
    free(t.rows);
    if (output != s->event || rows.end - rows.first != s->layout.replicates) return TP_OK;
    stats->finding = finding_at(s, findings, rows.first / s->layout.replicates);
    stats->mean_ci = event_interval(s, stats->finding, &t);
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
    return (tp_driver_of_event){departure(moments) / total, moments[0]};
}
