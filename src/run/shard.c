/* A shard's share of a group is what it would get if all rows were dealt round like cards. Within the group, the shares
 * lie side by side in the order of the shards. */
#include "run/shard.h"

#include <stdlib.h>

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

/* Of the first `cards`, how many go to the shards below `index`. */
static int64_t dealt_below(const tp_shard *split, int64_t index, int64_t cards) {
    return cards / split->count * index + least(cards % split->count, index);
}

static int64_t dealt_before(const tp_shard *shard, int64_t point) {
    return (point * shard->group + shard->count - 1 - shard->index) / shard->count;
}

static int64_t slice_start(const tp_shard *split, int64_t index, int64_t point) {
    int64_t first = point * split->group;
    return first + dealt_below(split, index, first + split->group) - dealt_below(split, index, first);
}

int64_t tp_shard_rows_before(const tp_shard *shard, int64_t row) {
    int64_t point = row / shard->group, start = slice_start(shard, shard->index, point);
    int64_t end = least(row, slice_start(shard, shard->index + 1, point));
    return dealt_before(shard, point) + (end > start ? end - start : 0);
}

tp_span tp_shard_rows_from(const tp_shard *shard, int64_t ordinal) {
    if (shard->count == 1) return (tp_span){ordinal, shard->rows - ordinal};
    int64_t point = (ordinal * shard->count + shard->index) / shard->group;
    int64_t row = slice_start(shard, shard->index, point) + ordinal - dealt_before(shard, point);
    return (tp_span){row, slice_start(shard, shard->index + 1, point) - row};
}

int64_t tp_shard_of_row(const tp_shard *split, int64_t row, int64_t *end) {
    int64_t point = row / split->group, low = 0, high = split->count;
    while (high - low > 1) {
        int64_t middle = (low + high) / 2;
        *(slice_start(split, middle, point) <= row ? &low : &high) = middle;
    }
    *end = slice_start(split, high, point);
    return low;
}

tp_status tp_selection_add(tp_selection *s, tp_span rows, tp_error *err) {
    int64_t ordinal = tp_shard_rows_before(&s->shard, rows.first);
    int64_t count = tp_shard_rows_before(&s->shard, rows.first + rows.count) - ordinal;
    if (!count) return TP_OK;
    const struct tp_selection_run *last = s->n_runs ? &s->runs[s->n_runs - 1] : NULL;
    if (!last || last->ordinal + s->count - last->position != ordinal) {
        if (!s->runs || s->n_runs == s->capacity) {
            int64_t capacity = 2 * s->capacity + 16;
            struct tp_selection_run *larger = realloc(s->runs, capacity * sizeof *larger);
            if (!larger) return tp_out_of_memory(err);
            s->runs = larger;
            s->capacity = capacity;
        }
        s->runs[s->n_runs++] = (struct tp_selection_run){s->count, ordinal};
    }
    s->count += count;
    return TP_OK;
}

tp_span tp_selection_rows_from(const tp_selection *s, int64_t position) {
    int64_t low = 0, high = s->n_runs;
    while (high - low > 1) {
        int64_t middle = (low + high) / 2;
        *(s->runs[middle].position <= position ? &low : &high) = middle;
    }
    tp_span rows = tp_shard_rows_from(&s->shard, s->runs[low].ordinal + position - s->runs[low].position);
    rows.count = least(rows.count, (high < s->n_runs ? s->runs[high].position : s->count) - position);
    return rows;
}
