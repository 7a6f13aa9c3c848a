/* Quantiles of values in any order, by narrowing ranges over several passes. */
#include "stats/order.h"
#include "stats/selection.h"

#include <stdlib.h>

enum { BINS = 1 << 16, KEPT_VALUES = 1 << 20 };

/* A range of keys that holds some of the wanted ranks. A pass keeps its values if they fit, and else counts them in
 * bins, of which those with wanted ranks are the next pass's brackets. */
typedef struct bracket {
    uint64_t low, high, seen_low, seen_high;
    int64_t below, count, seen; /* values under it, in it, and met in this pass */
    int first_rank, n_ranks, shift;
    double *kept;
    int64_t *bins;
} bracket;

typedef struct search {
    tp_wanted_ranks wanted;
    int n_brackets;
    bracket brackets[TP_MAX_RANKS], narrower[TP_MAX_RANKS];
    uint64_t origin; /* `marked` tells which bins of the whole range meet a bracket */
    int shift;
    bool marked[BINS];
    int64_t bins[BINS];
    double kept[KEPT_VALUES];
} search;

static void share_memory(search *s) {
    int bins = BINS / s->n_brackets, room = KEPT_VALUES / s->n_brackets;
    memset(s->bins, 0, sizeof s->bins);
    memset(s->marked, 0, sizeof s->marked);
    for (int k = 0; k < s->n_brackets; k++) {
        bracket *b = &s->brackets[k];
        b->kept = b->count <= room ? s->kept + k * room : NULL;
        b->bins = s->bins + k * bins;
        b->shift = tp_bin_shift(b->high - b->low, bins);
        b->seen = 0, b->seen_low = b->high, b->seen_high = b->low;
        for (uint64_t bin = (b->low - s->origin) >> s->shift; bin <= (b->high - s->origin) >> s->shift; bin++)
            s->marked[bin] = true;
    }
}

/* The first pass, in which one bracket holds everything. */
static void bin_block(search *s, const double *values, int64_t count) {
    uint64_t origin = s->origin;
    int shift = s->shift;
    for (int64_t i = 0; i < count; i++) s->bins[(tp_order_key(values[i]) - origin) >> shift & (BINS - 1)]++;
    bracket *all = s->brackets;
    all->seen += count, all->seen_low = all->low, all->seen_high = all->high;
}

static void sift_block(search *s, const double *values, int64_t count) {
    uint64_t origin = s->origin;
    int shift = s->shift;
    for (int64_t i = 0; i < count; i++) {
        uint64_t key = tp_order_key(values[i]);
        if (!s->marked[(key - origin) >> shift & (BINS - 1)]) continue;
        bracket *b = s->brackets;
        while (b + 1 < s->brackets + s->n_brackets && key > b->high) b++;
        if (key < b->low || key > b->high) continue;
        if (!b->kept)
            b->bins[(key - b->low) >> b->shift]++;
        else if (b->seen < b->count)
            b->kept[b->seen] = values[i];
        b->seen++;
        if (key < b->seen_low) b->seen_low = key;
        if (key > b->seen_high) b->seen_high = key;
    }
}

/* Settles the bracket's ranks, or appends to `narrower` the bins that hold them. */
static void narrow(search *s, const bracket *b, int *n_narrower) {
    const int64_t *rank = s->wanted.rank;
    int k = b->first_rank, end = k + b->n_ranks;
    if (b->kept) {
        tp_select_ranks(b->kept, b->count, b->below, rank + k, b->n_ranks, s->wanted.value + k);
        return;
    }
    for (int64_t bin = 0, below = b->below; k < end; below += b->bins[bin++]) {
        bracket next = {.low = b->low + ((uint64_t)bin << b->shift), .below = below, .first_rank = k};
        next.count = b->bins[bin];
        next.high = next.low + (((uint64_t)1 << b->shift) - 1);
        if (next.low < b->seen_low) next.low = b->seen_low;
        if (next.high > b->seen_high) next.high = b->seen_high;
        for (; k < end && rank[k] < below + next.count; k++, next.n_ranks++)
            s->wanted.value[k] = tp_order_value(next.low);
        if (next.n_ranks > 0 && next.low < next.high) s->narrower[(*n_narrower)++] = next;
    }
}

static tp_status search_ranks(search *s, const tp_scan *start, tp_error *err) {
    for (bool first = true; s->n_brackets > 0; first = false) {
        share_memory(s);
        for (tp_scan scan = *start; tp_scan_next(&scan);)
            (first && !s->brackets[0].kept ? bin_block : sift_block)(s, scan.values, scan.count);
        TP_TRY(tp_reader_status(start->reader, err));
        int n_narrower = 0;
        for (int k = 0; k < s->n_brackets; k++) {
            if (s->brackets[k].seen != s->brackets[k].count)
                return tp_fail(err, TP_ERR_IO, "'%s' changed while it was being read", start->reader->result->path);
            narrow(s, &s->brackets[k], &n_narrower);
        }
        memcpy(s->brackets, s->narrower, (size_t)n_narrower * sizeof(bracket));
        s->n_brackets = n_narrower;
    }
    return TP_OK;
}

tp_status tp_scan_quantiles(const tp_scan *start, const tp_moments *moments, const double *levels, int n_levels,
                            double *quantiles, tp_error *err) {
    int64_t n = moments->count;
    search *s = malloc(sizeof *s);
    if (!s) return tp_out_of_memory(err);
    tp_list_ranks(n, levels, n ? n_levels : 0, &s->wanted);
    s->origin = tp_order_key(moments->min);
    s->brackets[0] = (bracket){.low = s->origin, .high = tp_order_key(moments->max), .count = n};
    s->brackets[0].n_ranks = s->wanted.count;
    s->shift = tp_bin_shift(s->brackets[0].high - s->origin, BINS);
    /* Values that are all alike, or all 0 or 1, need no pass. */
    s->n_brackets = moments->min < moments->max && moments->zeros + moments->ones < n;
    for (int k = 0; k < s->wanted.count; k++)
        s->wanted.value[k] = s->wanted.rank[k] < moments->zeros ? moments->min : moments->max;
    tp_status status = search_ranks(s, start, err);
    if (status == TP_OK) tp_interpolate_ranks(n, levels, n_levels, &s->wanted, quantiles);
    free(s);
    return status;
}
