#include "stats/weighted.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* No hit in n plain rows puts a probability below this over n, with the confidence of an interval's end. */
static const double UNSEEN = 3.6888794541139363;
/* The rows are drawn towards one event. Another tail that fewer effective rows than this have met may lie mostly where
 * no row went. */
static const double FEW_IN_A_TAIL = 15;
/* What the even spread gains in a tail is believed from so many on. With fewer, a heavy row may be still to come. */
static const double MANY_IN_A_TAIL = 50;
/* The event's rows speak only for the part of a tail that has the event. The rest must be met too, once it has so many
 * rows for each of those. */
static const double NOTABLE_REST = 0.1;
/* Scores that depart less than this in all are as good as plain, as they are where the event is nearly certain. */
static const double LEAST_DEPARTURE = 0.02;

typedef struct weighed {
    double value, weight;
    bool has_event;
} weighed;

/* One pass over the rows of a point, or of all. */
typedef struct tally {
    tp_stages *stages;
    const tp_column *output;
    tp_rows span;
    weighed *rows;                     /* those with a value and a weight */
    weighed *weightless, *end_of_rows; /* those with a value alone, which fill the same room from its end */
    int64_t count;
    double sum, squares;                       /* of their weights */
    double unknown, unknown_squares, heaviest; /* of the weights of the rows without a value */
    tp_hits hits;                              /* of the event, with the weights as stored */
    tp_tail ones, others;
} tally;

static const tp_finding *finding_at(const tp_summary *s, const double *findings, int64_t point) {
    return (const tp_finding *)(findings + point * tp_finding_numbers(s->n_inputs));
}

tp_status tp_find_weights(tp_summary *s, tp_arena *arena, tp_weighing *w, tp_error *err) {
    const char *event = tp_result_text(s->result, "tippe_event");
    int count;
    w->findings = tp_result_numbers(s->result, NULL, "tippe_findings", &count);
    s->weights = s->reader->weights;
    TP_TRY(tp_result_status(s->result, err));
    while (event && s->event < s->n_outputs && strcmp(s->outputs[s->event]->name, event) != 0) s->event++;
    bool whole = event && s->event < s->n_outputs && count == s->points * tp_finding_numbers(s->n_inputs) && s->weights;
    for (int64_t point = 0; whole && point < s->points; point++) {
        double first = finding_at(s, w->findings, point)->first;
        whole = first >= 0 && first < (double)s->layout.replicates;
    }
    if (whole) w->stages = tp_stages_create(s, arena);
    return whole ? TP_OK
                 : tp_fail(err, TP_ERR_INPUT, "'%s' is damaged: its weights are missing, or do not suit its rows",
                           s->result->path);
}

static void take(tally *t, weighed row, bool is_ok) {
    double weight = row.weight;
    if (!is_ok || !isfinite(row.value)) {
        t->unknown += weight, t->unknown_squares += weight * weight;
        t->heaviest = fmax(t->heaviest, weight);
        return;
    }
    tp_add_to_tail(row.value == 1 ? &t->ones : &t->others, weight, row.has_event);
    if (t->rows) *(weight > 0 ? &t->rows[t->count] : --t->weightless) = row;
    if (!(weight > 0)) return;
    t->count++, t->sum += weight, t->squares += weight * weight;
    if (row.value == 1)
        t->hits.count++, t->hits.sum += weight, t->hits.squares += weight * weight,
            t->hits.cubes += weight * weight * weight;
}

static void count_up(const tp_summary *s, tp_stages *stages, int output, tp_rows rows, tally *t) {
    t->stages = stages, t->output = s->outputs[output], t->span = rows;
    for (int64_t first = rows.first, size; first < rows.end; first += size) {
        size = tp_rows_block(s->reader, rows, first);
        const double *values = tp_reader_values(s->reader, s->outputs[output], first, size);
        const double *weights = tp_reader_values(s->reader, s->weights, first, size);
        const int8_t *outcomes = tp_reader_outcomes(s->reader, first, size);
        const double *events =
            output == s->event ? values : tp_reader_values(s->reader, s->outputs[s->event], first, size);
        for (int64_t i = 0; i < size; i++)
            take(t, (weighed){values[i], weights[i], events[i] == 1}, outcomes[i] == TP_ROW_OK);
    }
}

/* From those of the last stage that were counted, as independent rows. An interval from their even spread would be
 * narrower, but too often misses the heavy weights of a region that was hard to find. */
static tp_interval hits_interval(const tp_summary *s, const tp_finding *finding, const tally *t, double *probability) {
    tp_rows rows = {t->span.first + (int64_t)finding->first, t->span.end, 0};
    double all = (double)s->layout.replicates, factor = (all - finding->first) / all;
    double n = (double)(rows.end - rows.first);
    tp_hits hits = {rows.end - rows.first,
                    t->hits.count,
                    factor * t->hits.sum,
                    factor * factor * t->hits.squares,
                    factor * factor * factor * t->hits.cubes,
                    finding->is_plain != 0};
    *probability = hits.sum / n;
    return tp_hits_interval(&hits, s->n_inputs);
}

/* A row without a value may have had the event, so the upper end takes them all in, with three standard errors. */
static tp_interval widened(const tp_summary *s, tp_interval interval, const tally *t) {
    interval.high += (t->unknown + 3 * sqrt(t->unknown_squares) + 2 * t->heaviest) / (double)s->layout.replicates;
    if (interval.high > 1) interval.high = 1;
    return interval;
}

static tp_interval event_interval(const tp_summary *s, const tp_finding *finding, const tally *t) {
    if (finding->hits > 0 && finding->is_estimate == 0) return (tp_interval){NAN, NAN};
    return widened(s,
                   finding->hits > 0 ? hits_interval(s, finding, t, &(double){0})
                                     : (tp_interval){0, UNSEEN / finding->plain_rows},
                   t);
}

void tp_event_so_far(const tp_summary *s, const tp_weighing *w, tp_rows rows, tp_statistics *stats) {
    const tp_finding *finding = finding_at(s, w->findings, rows.first / s->layout.replicates);
    double n = (double)(rows.end - rows.first) - finding->first;
    if (n < 1 || finding->is_estimate == 0) return;
    tally t = {0};
    count_up(s, NULL, s->event, rows, &t);
    stats->mean_ci = widened(s, hits_interval(s, finding, &t, &stats->mean), &t);
}

tp_status tp_add_rare_notes(tp_summary *s, const tp_weighing *w, tp_error *err) {
    bool has_unknown = false, is_open = false;
    for (int64_t point = 0; point < s->points; point++) {
        tally t = {0};
        count_up(s, NULL, s->event, (tp_rows){point * s->layout.replicates, (point + 1) * s->layout.replicates, 0}, &t);
        has_unknown |= t.unknown > 0;
        is_open |= isnan(event_interval(s, finding_at(s, w->findings, point), &t).low);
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

void tp_join_tails(tp_tail *side, const tp_tail *more) {
    side->all.sum += more->all.sum, side->all.squares += more->all.squares;
    side->safe.sum += more->safe.sum, side->safe.squares += more->safe.squares;
    side->n_events += more->n_events, side->n_safe += more->n_safe;
}

static bool are_worth(tp_weights rows, double count) { return rows.sum * rows.sum > count * rows.squares; }
static bool are_few(tp_weights rows) { return !are_worth(rows, FEW_IN_A_TAIL); }

/* A tail that holds the whole event, as that of its own margin does, is what the earlier stages went through. */
static bool is_thin(const tp_tail *side, const tp_tail *other) {
    bool was_passed = other->n_events == 0 && side->safe.sum > 0;
    bool has_rest = !was_passed && (double)side->n_safe > NOTABLE_REST * (double)side->n_events;
    return are_few(side->all) || (has_rest && are_few(side->safe));
}

/* The even spread gains nothing for a part that the rows have hardly met. */
static bool is_all_met(const tp_tail *side) {
    return are_worth(side->all, MANY_IN_A_TAIL) && !(side->n_safe && are_few(side->safe));
}

/* So many plain rows would tell the share as well. `even_error` is from tp_error_over_stages. */
static double rows_for_share(const tp_tail *side, const tp_tail *other, double even_error) {
    tp_weights a = side->all, b = other->all;
    double sum = a.sum + b.sum, p = a.sum / sum, q = b.sum / sum, variance = q * q * a.squares + p * p * b.squares;
    if (is_all_met(side) && is_all_met(other)) variance = fmin(variance, even_error * even_error);
    return fmin(sum * sum * (variance > 0 ? p * q / variance : 1 / (a.squares + b.squares)), 0x1p62);
}

static tp_interval share_interval(const tp_tail *side, const tp_tail *other, double even_error) {
    double sum = side->all.sum + other->all.sum, rows = rows_for_share(side, other, even_error);
    double unseen = -expm1(-UNSEEN * (side->all.squares + other->all.squares) / (sum * sum));
    tp_interval interval = tp_share_interval(side->all.sum / sum * rows, rows);
    if (is_thin(side, other)) interval.high = fmax(interval.high, unseen);
    if (is_thin(other, side)) interval.low = fmin(interval.low, 1 - unseen);
    return interval;
}

tp_interval tp_weighted_share_interval(const tp_tail *side, const tp_tail *other) {
    return share_interval(side, other, NAN);
}

/* Woodruff's interval: that of the share of the weight beyond the quantile, read back along the values. */
static tp_interval bound_quantile(const tally *t, double level, int64_t place) {
    tp_tail sides[2] = {0};
    for (int64_t i = 0; i < t->count; i++)
        tp_add_to_tail(&sides[level <= 0.5 ? i <= place : i >= place], t->rows[i].weight, t->rows[i].has_event);
    double quantile = t->rows[place].value;
    for (const weighed *row = t->weightless; row < t->end_of_rows; row++)
        tp_add_to_tail(&sides[level <= 0.5 ? row->value < quantile : row->value > quantile], 0, row->has_event);
    /* A limit must part the rows as their order does, which it cannot among ties. */
    int64_t last_below = level <= 0.5 ? place : place - 1;
    bool parts =
        last_below >= 0 && last_below + 1 < t->count && t->rows[last_below].value < t->rows[last_below + 1].value;
    double above = sides[level > 0.5].all.sum / t->sum;
    double error = parts ? tp_error_over_stages(t->stages, t->output, t->span, &t->rows[last_below].value, above) : NAN;
    tp_interval shares = tp_quantile_shares(level, rows_for_share(&sides[0], &sides[1], error));
    if (is_thin(&sides[1], &sides[0])) *(level <= 0.5 ? &shares.low : &shares.high) = 0;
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

/* The mean is a ratio, whose variance would be sum(w^2 (x - mean)^2) / sum(w)^2 over independent rows. A probability
 * takes the exact interval of so many plain rows as would give its error; or, if no row or every row has it, as the
 * weights are worth. */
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
    if (!intervals) return;
    double even_error = tp_error_over_stages(t->stages, t->output, t->span, NULL, stats->mean);
    if (stats->is_probability) {
        stats->mean_ci = share_interval(&t->ones, &t->others, even_error);
    } else if (size >= 2) {
        tp_standard_error own = {fmin((double)sqrtl(error * unbiased), even_error / t->sum), size - 1};
        stats->mean_ci = tp_skewed_interval(stats->mean, own, error > 0 ? (double)(cubes / (error * sqrtl(error))) : 0);
    }
}

tp_status tp_weigh_statistics(const tp_summary *s, const tp_weighing *w, int output, tp_rows rows, tp_detail detail,
                              tp_statistics *stats, tp_error *err) {
    tally t = {.rows = malloc(((size_t)stats->count + 1) * sizeof *t.rows)};
    if (!t.rows) return tp_out_of_memory(err);
    t.weightless = t.end_of_rows = t.rows + stats->count;
    if (s->reader->error.status == TP_OK) count_up(s, w->stages, output, rows, &t);
    bool is_point = rows.end - rows.first == s->layout.replicates;
    stats->mean = stats->sd = NAN;
    if (t.count) find_moments(&t, is_point, stats);
    if (t.count && detail >= TP_QUANTILES) find_quantiles(s, &t, is_point, stats);
    free(t.rows);
    if (output != s->event || !is_point) return TP_OK;
    stats->finding = finding_at(s, w->findings, rows.first / s->layout.replicates);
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
