#include "stats/ranks.h"

#include "base/scatter.h"
#include "stats/order.h"

#include <math.h>

enum { MOST_ROWS = 1 << 15, LEAST_ROWS = 1 << 10, MOST_CELLS = 1 << 21 };
enum { WAYS = 8 }; /* independent accumulators, which the compiler vectorises */

struct tp_ranks {
    tp_reader *reader;
    const tp_column *const *inputs;
    int n_inputs, room, count;
    int64_t *rows;
    /* An input's level counts the distinct values below it, so that ranks on any subset follow without sorting. */
    int32_t *levels; /* (n_inputs + 1) by room; the last is the output's, here and below */
    float *scores;   /* ranks less their mean, which are exact in a float; 0 in the rows left out */
    double *squares; /* the sum of each one's scores squared */
    bool *used;      /* the rows that the inputs' scores are over */
    bool scored;
    double *values;
    int32_t *tally;
    tp_keyed *entries, *spare;
};

tp_ranks *tp_ranks_create(tp_arena *arena, tp_reader *reader, int n_inputs, const tp_column *const *inputs,
                          int64_t most_rows) {
    tp_ranks *r = TP_TAKE(arena, tp_ranks, 1);
    if (!r) return NULL;
    int room = MOST_ROWS;
    while (room > LEAST_ROWS && (int64_t)room * (n_inputs + 1) > MOST_CELLS) room /= 2;
    if (most_rows < room) room = (int)most_rows;
    *r = (tp_ranks){.reader = reader, .inputs = inputs, .n_inputs = n_inputs, .room = room};
    r->rows = TP_TAKE(arena, int64_t, room);
    r->levels = TP_TAKE(arena, int32_t, (size_t)room * (n_inputs + 1));
    r->scores = TP_TAKE(arena, float, (size_t)room *(n_inputs + 1));
    r->squares = TP_TAKE(arena, double, n_inputs + 1);
    r->used = TP_TAKE(arena, bool, room);
    r->values = TP_TAKE(arena, double, room);
    r->tally = TP_TAKE(arena, int32_t, room + 1);
    r->entries = TP_TAKE(arena, tp_keyed, room);
    r->spare = TP_TAKE(arena, tp_keyed, room);
    return arena->failed ? NULL : r;
}

/* Reads a column's values in the chosen rows, and finds their levels. */
static void load(tp_ranks *r, const tp_column *column, int32_t *levels) {
    for (int i = 0; i < r->count;) {
        int64_t first = r->rows[i], size = r->rows[r->count - 1] + 1 - first;
        if (size > r->reader->block) size = r->reader->block;
        const double *values = tp_reader_values(r->reader, column, first, size);
        for (; i < r->count && r->rows[i] < first + size; i++) r->values[i] = values[r->rows[i] - first];
    }
    for (int i = 0; i < r->count; i++) r->entries[i] = (tp_keyed){tp_order_key(r->values[i]), i};
    tp_sort_keyed(r->entries, r->spare, r->count);
    for (int i = 0, level = 0; i < r->count; i++) {
        level += i > 0 && r->entries[i].key != r->entries[i - 1].key;
        levels[r->entries[i].place] = level;
    }
}

void tp_ranks_prepare(tp_ranks *r, tp_rows rows, bool scattered) {
    uint64_t one_in = scattered ? (uint64_t)((rows.end - rows.first + r->room - 1) / r->room) : 1;
    r->count = 0;
    r->scored = false;
    for (int64_t first = rows.first, size; first < rows.end && r->count < r->room; first += size) {
        size = tp_rows_block(r->reader, rows, first);
        const int8_t *outcomes = tp_reader_outcomes(r->reader, first, size);
        for (int64_t i = 0; i < size && r->count < r->room; i++)
            if (outcomes[i] == TP_ROW_OK && (one_in == 1 || tp_scatter((uint64_t)(first + i)) % one_in == 0))
                r->rows[r->count++] = first + i;
    }
    for (int j = 0; j < r->n_inputs; j++) load(r, r->inputs[j], r->levels + (size_t)j * r->room);
}

/* The sum is exact, so its order does not matter. */
static double dot(const float *x, const float *y, int n) {
    double sums[WAYS] = {0}, sum = 0;
    int i = 0;
    for (; i + WAYS <= n; i += WAYS)
        for (int k = 0; k < WAYS; k++) sums[k] += (double)x[i + k] * y[i + k];
    for (; i < n; i++) sum += (double)x[i] * y[i];
    for (int k = 0; k < WAYS; k++) sum += sums[k];
    return sum;
}

/* Ties share the mean of their ranks. */
static void score(tp_ranks *r, int column) {
    const int32_t *levels = r->levels + (size_t)column * r->room;
    float *scores = r->scores + (size_t)column * r->room;
    int32_t *below = r->tally;
    memset(below, 0, (size_t)(r->count + 1) * sizeof *below);
    for (int i = 0; i < r->count; i++) below[levels[i] + 1] += r->used[i];
    for (int level = 0; level < r->count; level++) below[level + 1] += below[level];
    for (int i = 0; i < r->count; i++)
        scores[i] = r->used[i] ? 0.5F * (float)(below[levels[i]] + below[levels[i] + 1] - below[r->count]) : 0;
    r->squares[column] = dot(scores, scores, r->count);
}

int64_t tp_ranks_correlate(tp_ranks *r, const tp_column *output, double *correlations) {
    size_t last = (size_t)r->n_inputs * r->room;
    int64_t used = 0;
    load(r, output, r->levels + last);
    for (int i = 0; i < r->count; i++) {
        bool finite = isfinite(r->values[i]);
        r->scored &= r->used[i] == finite;
        r->used[i] = finite;
        used += finite;
    }
    for (int j = r->scored ? r->n_inputs : 0; j <= r->n_inputs; j++) score(r, j);
    r->scored = true;
    for (int j = 0; j < r->n_inputs; j++) {
        double scale = sqrt(r->squares[j] * r->squares[r->n_inputs]);
        correlations[j] =
            used >= 3 && scale > 0 ? dot(r->scores + (size_t)j * r->room, r->scores + last, r->count) / scale : NAN;
    }
    return used;
}
