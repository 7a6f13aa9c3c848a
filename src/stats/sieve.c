#include "stats/sieve.h"

#include "stats/order.h"
#include "stats/selection.h"

#include <math.h>

enum { BINS = 1 << 16, ROOM = 1 << 20, FIRST_THINNING = 4096 };
#define MARGIN 5.0 /* standard errors of a quantile's rank */

struct tp_sieve {
    const double *levels;
    int n_levels, shift;
    uint64_t origin; /* the bins span the first values added, and the two outermost take all beyond */
    int64_t seen, n_kept, next_thinning;
    bool overflowed;
    bool dropped[BINS]; /* of the other bins, every value is kept */
    int64_t bins[BINS];
    double kept[ROOM];
};

tp_sieve *tp_sieve_create(tp_arena *arena, const double *levels, int n_levels) {
    tp_sieve *s = TP_TAKE(arena, tp_sieve, 1);
    if (s) s->levels = levels, s->n_levels = n_levels, s->next_thinning = FIRST_THINNING;
    return s;
}

void tp_sieve_reset(tp_sieve *s) {
    memset(s->dropped, 0, sizeof s->dropped);
    memset(s->bins, 0, sizeof s->bins);
    s->seen = s->n_kept = 0;
    s->next_thinning = FIRST_THINNING;
    s->overflowed = false;
}

static void span_bins(tp_sieve *s, const double *values, int64_t count) {
    tp_moments first = {0};
    tp_moments_add(&first, values, count);
    s->origin = tp_order_key(first.min);
    s->shift = tp_bin_shift(tp_order_key(first.max) - s->origin, BINS);
}

static inline uint64_t bin_of(double x, uint64_t origin, int shift) {
    uint64_t key = tp_order_key(x), bin = (key < origin ? 0 : key - origin) >> shift;
    return bin < BINS ? bin : BINS - 1;
}

/* Drops the bins whose ranks lie beyond MARGIN of every quantile's so far, and their values. */
static void thin(tp_sieve *s) {
    double n = (double)s->seen;
    int64_t bin = 0, below = 0;
    for (int q = 0; q < s->n_levels; q++) {
        double level = s->levels[q], margin = MARGIN * (sqrt(n * level * (1 - level)) + 1);
        int64_t low = (int64_t)(level * n - margin), high = (int64_t)(level * n + margin);
        for (; bin < BINS && below + s->bins[bin] < low; below += s->bins[bin++]) s->dropped[bin] = true;
        while (bin < BINS && below <= high) below += s->bins[bin++];
    }
    for (; bin < BINS; bin++) s->dropped[bin] = true;
    int64_t n_kept = 0;
    for (int64_t i = 0; i < s->n_kept; i++) {
        s->kept[n_kept] = s->kept[i];
        n_kept += !s->dropped[bin_of(s->kept[i], s->origin, s->shift)];
    }
    s->n_kept = n_kept;
    s->next_thinning = 4 * s->seen;
}

void tp_sieve_add(tp_sieve *s, const double *values, int64_t count) {
    s->overflowed |= count > ROOM - s->n_kept;
    if (s->overflowed || count == 0) return;
    if (s->seen == 0) span_bins(s, values, count);
    uint64_t origin = s->origin;
    int shift = s->shift;
    int64_t n_kept = s->n_kept;
    for (int64_t i = 0; i < count; i++) {
        uint64_t bin = bin_of(values[i], origin, shift);
        s->bins[bin]++;
        s->kept[n_kept] = values[i];
        n_kept += !s->dropped[bin];
    }
    s->n_kept = n_kept;
    s->seen += count;
    if (s->seen >= s->next_thinning) thin(s);
}

bool tp_sieve_quantiles(tp_sieve *s, const double *levels, int n_levels, double *quantiles) {
    if (s->overflowed || s->seen == 0) return false;
    tp_wanted_ranks wanted;
    int64_t among_kept[TP_MAX_RANKS], bin = 0, below = 0, lost = 0;
    tp_list_ranks(s->seen, levels, n_levels, &wanted);
    for (int k = 0; k < wanted.count; k++) {
        for (; below + s->bins[bin] <= wanted.rank[k]; below += s->bins[bin++])
            lost += s->dropped[bin] ? s->bins[bin] : 0;
        if (s->dropped[bin]) return false;
        among_kept[k] = wanted.rank[k] - lost;
    }
    tp_select_ranks(s->kept, s->n_kept, 0, among_kept, wanted.count, wanted.value);
    tp_interpolate_ranks(s->seen, levels, n_levels, &wanted, quantiles);
    return true;
}
