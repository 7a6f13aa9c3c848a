#include "stats/failures.h"

#include <math.h>
#include <stdlib.h>

enum { BINS = 32, OK_ROWS = TP_LOCATED_CAUSES, OTHER_ROWS, NO_ROWS, N_KINDS };

typedef struct census {
    tp_reader *reader;
    tp_failure *causes;
    int count;
} census;

static int find_cause(const census *c, int limit, int outcome, const char *reason) {
    int k = 0;
    while (k < limit && (c->causes[k].outcome != outcome || c->causes[k].reason != reason)) k++;
    return k;
}

static const double *read_reasons(tp_reader *reader, int64_t first, int64_t size) {
    const tp_column *column = reader->result->reason;
    return column ? tp_reader_values(reader, column, first, size) : reader->zeros;
}

static tp_status count_causes(tp_arena *arena, census *c, tp_error *err) {
    tp_rows rows = {0, c->reader->result->rows, 0};
    for (int64_t first = 0, size; first < rows.end; first += size) {
        size = tp_rows_block(c->reader, rows, first);
        const int8_t *outcomes = tp_reader_outcomes(c->reader, first, size);
        if (tp_all_ok(outcomes, size)) continue;
        const double *reasons = read_reasons(c->reader, first, size);
        for (int64_t i = 0; i < size; i++) {
            if (outcomes[i] == TP_ROW_OK) continue;
            const char *reason = tp_reason_text(c->reader->result, reasons[i]);
            int outcome = (uint8_t)outcomes[i], k = find_cause(c, c->count, outcome, reason);
            if (k == c->count) {
                c->causes = tp_arena_grow(arena, c->causes, (size_t)c->count++, sizeof(tp_failure));
                if (!c->causes) return tp_out_of_memory(err);
                c->causes[k] = (tp_failure){outcome, tp_outcome_name(outcome), reason, .first_row = first + i};
            }
            c->causes[k].count++;
        }
    }
    return TP_OK;
}

static int commonest_first(const void *left, const void *right) {
    const tp_failure *a = left, *b = right;
    if (a->count != b->count) return a->count > b->count ? -1 : 1;
    return (a->first_row > b->first_row) - (a->first_row < b->first_row);
}

/* One parameter's values, by kind of row: a located cause, OK_ROWS, OTHER_ROWS, or NO_ROWS for those not run. */
typedef struct spread {
    tp_interval range[N_KINDS], whole;
    bool logarithmic;
    int64_t bins[N_KINDS][BINS];
} spread;

static int kind_of(const census *c, int outcome, double reason) {
    if (outcome == TP_ROW_OK) return OK_ROWS;
    if (outcome == TP_ROW_NOT_RUN) return NO_ROWS;
    int located = c->count < TP_LOCATED_CAUSES ? c->count : TP_LOCATED_CAUSES;
    int k = find_cause(c, located, outcome, tp_reason_text(c->reader->result, reason));
    return k < located ? k : OTHER_ROWS;
}

static void widen(tp_interval *range, double x) {
    if (!(range->low <= x)) range->low = x;
    if (!(range->high >= x)) range->high = x;
}

/* Halved, so that differences cannot overflow. */
static double on_axis(const spread *s, double x) { return s->logarithmic ? log(x) : x / 2; }

/* Finds the ranges; or once they are known, fills the bins. */
static void survey(const census *c, const tp_column *parameter, bool binning, spread *s) {
    tp_rows rows = {0, parameter->rows, 0};
    double low = on_axis(s, s->whole.low), width = on_axis(s, s->whole.high) - low;
    for (int64_t first = 0, size; first < rows.end; first += size) {
        size = tp_rows_block(c->reader, rows, first);
        const int8_t *outcomes = tp_reader_outcomes(c->reader, first, size);
        const double *reasons = tp_all_ok(outcomes, size) ? c->reader->zeros : read_reasons(c->reader, first, size);
        const double *x = tp_reader_values(c->reader, parameter, first, size);
        for (int64_t i = 0; i < size; i++) {
            int kind = kind_of(c, (uint8_t)outcomes[i], reasons[i]);
            if (kind == NO_ROWS || !isfinite(x[i])) continue;
            if (binning) {
                double place = (on_axis(s, x[i]) - low) / width * BINS;
                s->bins[kind][place >= BINS ? BINS - 1 : place > 0 ? (int)place : 0]++;
            } else {
                widen(&s->range[kind], x[i]);
                widen(&s->whole, x[i]);
            }
        }
    }
}

/* The correlation ratio of failing for this cause, less what chance gives: (chi^2 - freedom) / (n - freedom). */
static double explained_share(const spread *s, int cause) {
    double n = 0, hits = 0, sum = 0, freedom = -1;
    for (int b = 0; b < BINS; b++) {
        double here = 0, failed = (double)s->bins[cause][b];
        for (int kind = 0; kind < N_KINDS; kind++) here += (double)s->bins[kind][b];
        if (here == 0) continue;
        n += here, hits += failed, sum += failed * failed / here, freedom++;
    }
    if (hits == 0 || hits == n) return 0;
    double share = (sum - hits * hits / n) / (hits - hits * hits / n), chance = freedom / (n - 1);
    return chance < 1 ? fmin(1, fmax(0, (share - chance) / (1 - chance))) : 0;
}

static void offer_place(tp_failure *cause, tp_failure_place place) {
    int k = cause->n_places < TP_MAX_PLACES ? cause->n_places++ : TP_MAX_PLACES;
    for (; k > 0 && cause->places[k - 1].explained < place.explained; k--)
        if (k < TP_MAX_PLACES) cause->places[k] = cause->places[k - 1];
    if (k < TP_MAX_PLACES) cause->places[k] = place;
}

static void locate(const census *c, const tp_column *parameter) {
    spread s = {.whole = {NAN, NAN}};
    for (int kind = 0; kind < N_KINDS; kind++) s.range[kind] = s.whole;
    survey(c, parameter, false, &s);
    if (!(s.whole.low < s.whole.high)) return;
    s.logarithmic = s.whole.low > 0 && s.whole.high > 1e3 * s.whole.low;
    survey(c, parameter, true, &s);
    for (int k = 0; k < c->count && k < TP_LOCATED_CAUSES; k++)
        if (!isnan(s.range[k].low))
            offer_place(&c->causes[k],
                        (tp_failure_place){parameter, s.range[k], s.range[OK_ROWS], explained_share(&s, k)});
}

tp_status tp_find_failures(tp_arena *arena, tp_reader *reader, const tp_failure **failures, int *count, tp_error *err) {
    const tp_result *result = reader->result;
    census c = {.reader = reader};
    TP_TRY(count_causes(arena, &c, err));
    if (c.count > 1) qsort(c.causes, (size_t)c.count, sizeof *c.causes, commonest_first);
    bool any_ran = c.count > 1 || (c.count == 1 && c.causes[0].outcome != TP_ROW_NOT_RUN);
    for (int k = 0; any_ran && k < result->n_columns; k++) {
        const tp_column *column = &result->columns[k];
        if (column->role == TP_COLUMN_PARAMETER && column->rows == result->rows && column->width == 1)
            locate(&c, column);
    }
    *failures = c.causes;
    *count = c.count;
    return tp_reader_status(reader, err);
}
