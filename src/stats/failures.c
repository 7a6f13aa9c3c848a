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
            c->causes[k].share += tp_reader_weight(c->reader, first + i);
        }
    }
    for (int k = 0; k < c->count; k++) c->causes[k].share /= (double)rows.end;
    return TP_OK;
}

static int commonest_first(const void *left, const void *right) {
    const tp_failure *a = left, *b = right;
    if (a->count != b->count) return a->count > b->count ? -1 : 1;
    return (a->first_row > b->first_row) - (a->first_row < b->first_row);
}

/* One parameter's values, by kind of row: a located cause, OK_ROWS, OTHER_ROWS, or NO_ROWS for those not run. */
typedef struct spread {
    const tp_column *parameter;
    tp_interval range[N_KINDS]; /* low > high while empty */
    double sum, count;
    bool varies, logarithmic;
    double origin, bins_a_unit;          /* on its axis */
    double bins[N_KINDS][BINS], squares; /* of the rows' weights */
} spread;

static int kind_of(const census *c, int outcome, double reason) {
    if (outcome == TP_ROW_OK) return OK_ROWS;
    if (outcome == TP_ROW_NOT_RUN) return NO_ROWS;
    int located = c->count < TP_LOCATED_CAUSES ? c->count : TP_LOCATED_CAUSES;
    int k = find_cause(c, located, outcome, tp_reason_text(c->reader->result, reason));
    return k < located ? k : OTHER_ROWS;
}

static void widen(spread *s, const double *x, const double *weights, const uint8_t *kinds, int64_t size) {
    double sum = 0, count = 0;
    for (int64_t i = 0; i < size; i++) {
        if (kinds[i] == NO_ROWS || !isfinite(x[i])) continue;
        tp_interval *range = &s->range[kinds[i]];
        if (x[i] < range->low) range->low = x[i];
        if (x[i] > range->high) range->high = x[i];
        double weight = weights ? weights[i] : 1;
        sum += weight * x[i], count += weight, s->squares += weight * weight;
    }
    s->sum += sum, s->count += count;
}

/* Halved, so that differences cannot overflow. */
static double on_axis(const spread *s, double x) { return s->logarithmic ? log(x) : x / 2; }

/* The axis is logarithmic where the values span decades and crowd at the low end. */
static void choose_axis(spread *s) {
    double low = INFINITY, high = -INFINITY;
    for (int kind = 0; kind < N_KINDS; kind++) {
        low = fmin(low, s->range[kind].low);
        high = fmax(high, s->range[kind].high);
    }
    s->varies = low < high;
    s->logarithmic = low > 0 && high > 1e3 * low && s->sum < 0.2 * high * s->count;
    s->origin = on_axis(s, low);
    s->bins_a_unit = BINS / (on_axis(s, high) - s->origin);
}

static void fill_bins(spread *s, const double *x, const double *weights, const uint8_t *kinds, int64_t size) {
    for (int64_t i = 0; s->varies && i < size; i++) {
        if (kinds[i] == NO_ROWS || !isfinite(x[i])) continue;
        double place = (on_axis(s, x[i]) - s->origin) * s->bins_a_unit;
        s->bins[kinds[i]][place >= BINS ? BINS - 1 : place > 0 ? (int)place : 0] += weights ? weights[i] : 1;
    }
}

/* One pass over all the parameters. `kinds` has room for a block. */
static void survey(const census *c, spread *spreads, int count, uint8_t *kinds,
                   void (*visit)(spread *, const double *, const double *, const uint8_t *, int64_t)) {
    tp_rows rows = {0, c->reader->result->rows, 0};
    for (int64_t first = 0, size; first < rows.end; first += size) {
        size = tp_rows_block(c->reader, rows, first);
        const int8_t *outcomes = tp_reader_outcomes(c->reader, first, size);
        const double *reasons = tp_all_ok(outcomes, size) ? c->reader->zeros : read_reasons(c->reader, first, size);
        for (int64_t i = 0; i < size; i++) kinds[i] = (uint8_t)kind_of(c, (uint8_t)outcomes[i], reasons[i]);
        const double *weights =
            c->reader->weights ? tp_reader_values(c->reader, c->reader->weights, first, size) : NULL;
        for (spread *s = spreads; s < spreads + count; s++)
            visit(s, tp_reader_values(c->reader, s->parameter, first, size), weights, kinds, size);
    }
}

/* The correlation ratio of failing for this cause, less what chance gives: (chi^2 - freedom) / (n - freedom).
 * Weighted rows count as so many plain ones as they are worth. */
static double explained_share(const spread *s, int cause) {
    double n = 0, hits = 0, sum = 0, freedom = -1;
    for (int b = 0; b < BINS; b++) {
        double here = 0, failed = s->bins[cause][b];
        for (int kind = 0; kind < N_KINDS; kind++) here += s->bins[kind][b];
        if (here == 0) continue;
        n += here, hits += failed, sum += failed * failed / here, freedom++;
    }
    if (hits == 0 || hits == n) return 0;
    double share = (sum - hits * hits / n) / (hits - hits * hits / n),
           chance = freedom / fmax(n * n / s->squares - 1, 1);
    return chance < 1 ? fmin(1, fmax(0, (share - chance) / (1 - chance))) : 0;
}

static void offer_place(tp_failure *cause, tp_failure_place place) {
    int k = cause->n_places < TP_MAX_PLACES ? cause->n_places++ : TP_MAX_PLACES;
    for (; k > 0 && cause->places[k - 1].explained < place.explained; k--)
        if (k < TP_MAX_PLACES) cause->places[k] = cause->places[k - 1];
    if (k < TP_MAX_PLACES) cause->places[k] = place;
}

static void offer_places(const census *c, const spread *s) {
    tp_interval ok = s->range[OK_ROWS].low <= s->range[OK_ROWS].high ? s->range[OK_ROWS] : (tp_interval){NAN, NAN};
    for (int k = 0; s->varies && k < c->count && k < TP_LOCATED_CAUSES; k++)
        if (s->range[k].low <= s->range[k].high)
            offer_place(&c->causes[k], (tp_failure_place){s->parameter, s->range[k], ok, explained_share(s, k)});
}

static tp_status locate(const census *c, tp_arena *scratch, tp_error *err) {
    const tp_result *result = c->reader->result;
    spread *spreads = TP_TAKE(scratch, spread, result->n_columns);
    uint8_t *kinds = TP_TAKE(scratch, uint8_t, c->reader->block);
    if (!spreads || !kinds) return tp_out_of_memory(err);
    int count = 0;
    for (const tp_column *column = result->columns; column < result->columns + result->n_columns; column++) {
        if (column->role != TP_COLUMN_PARAMETER || column->rows != result->rows || column->width != 1) continue;
        for (int kind = 0; kind < N_KINDS; kind++) spreads[count].range[kind] = (tp_interval){INFINITY, -INFINITY};
        spreads[count++].parameter = column;
    }
    survey(c, spreads, count, kinds, widen);
    for (int k = 0; k < count; k++) choose_axis(&spreads[k]);
    survey(c, spreads, count, kinds, fill_bins);
    for (int k = 0; k < count; k++) offer_places(c, &spreads[k]);
    return TP_OK;
}

tp_status tp_find_failures(tp_arena *arena, tp_reader *reader, const tp_failure **failures, int *count, tp_error *err) {
    census c = {.reader = reader};
    TP_TRY(count_causes(arena, &c, err));
    if (c.count > 1) qsort(c.causes, (size_t)c.count, sizeof *c.causes, commonest_first);
    *failures = c.causes;
    *count = c.count;
    bool any_ran = c.count > 1 || (c.count == 1 && c.causes[0].outcome != TP_ROW_NOT_RUN);
    tp_arena scratch = {0};
    tp_status status = any_ran ? locate(&c, &scratch, err) : TP_OK;
    tp_arena_free(&scratch);
    return status == TP_OK ? tp_reader_status(reader, err) : status;
}
