#include "sampling/rival.h"

#include <math.h>
#include <string.h>

/* A rival has at most so many coordinates, and at most so many of them are in no fitted term. */
enum { MOST_COORDINATES = 5, MOST_UNFITTED = 1 };
/* It is weighed by its shells of up to so many digits more than the largest, of which so many must show. */
enum { DEEPEST_SUM = 2, FEWEST_SHOWN = 3 };
/* A shell with more than 2^-this of all frequencies has some term's peak by chance. Sets of over three are many, and
 * need a bit more for each further coordinate. */
enum { SPARSE_BITS = 4 };
/* That of a smooth term. */
static const double DECAY = 0.27;
/* Each shell, less so many floors, bounds the rival's variance. The least bound must be this share of the whole, and
 * their geometric mean at most so many times the least. */
static const double FLOORS = 2, LEAST_SHARE = 0.3, MOST_UNEVEN = 4.5;
/* Parameters that act in pairs mostly act all together too, so a rival that joins interactions needs only this of that
 * share. */
static const double OF_JOINED = 0.01;
/* Terms of other coordinates have at most this share of the variance. */
static const double MOST_ELSEWHERE = 0.4;
/* Rivals rank by their variance, times this power of the share of it that falls on the mean. */
static const double BY_HIDDEN = 0.3;

typedef struct contest {
    const tp_shells *shells;
    const tp_spectrum *fitted;
    const int *dimensions;
    int count;
    tp_coordinates best;
    double rank, variance; /* of the best, and of its largest shell */
} contest;

static int in_common(const tp_coordinates *a, const tp_coordinates *b) {
    int count = 0;
    for (int j = 0; j < a->order; j++)
        for (int k = 0; k < b->order; k++) count += a->dimensions[j] == b->dimensions[k];
    return count;
}

static int interactions_within(const tp_spectrum *s, const tp_coordinates *set) {
    int count = 0;
    for (const tp_term *term = s->terms; term < s->terms + s->n_terms; term++)
        count +=
            term->set.order > 1 && term->set.order == set->order - 1 && in_common(&term->set, set) == term->set.order;
    return count;
}

static double variance_elsewhere(const tp_spectrum *s, const tp_coordinates *set) {
    double sum = 0, factors[TP_FREE_DIGITS + 1];
    for (const tp_term *term = s->terms; term < s->terms + s->n_terms; term++) {
        double variance = in_common(&term->set, set) == 0;
        for (int k = 0; k < term->set.order; k++)
            variance *= tp_list_factors(&term->profiles[k], TP_FREE_DIGITS, factors);
        sum += variance;
    }
    return sum;
}

static void weigh(contest *c, const tp_coordinates *set, double needed) {
    const tp_spectrum *s = c->fitted;
    const tp_shell *first = c->shells->of_order[set->order], *end = first + c->shells->counts[set->order];
    double least = INFINITY, hidden = 0, product = 1;
    int shown = 0;
    for (const tp_shell *own = first; own < end && own->sum <= DEEPEST_SUM; own++) {
        double mean = tp_shell_mean(c->shells, set, own), size = 1 << tp_shell_bits(set, own);
        double weight = own->sum == 0 ? 1 : own->sum == 1 ? DECAY : DECAY * DECAY;
        if (isinf(mean)) {
            hidden += weight / size;
            continue;
        }
        double scale = size / (1 << s->bits) / weight, bound = (mean - FLOORS * s->floor) * scale;
        if (!(bound > needed)) return;
        least = fmin(least, bound), product *= mean * scale / needed, shown++;
    }
    if (shown < FEWEST_SHOWN || !(needed * pow(product, 1.0 / shown) < MOST_UNEVEN * least)) return;
    double rank = least * pow(hidden, BY_HIDDEN);
    if (rank > c->rank && variance_elsewhere(s, set) < MOST_ELSEWHERE * s->variance)
        c->best = *set, c->rank = rank, c->variance = least;
}

/* Weighs a set, and those that add later dimensions to it. Its largest shell has `needed` if it has the least share. */
static void seek(contest *c, tp_coordinates set, int from, int unfitted, double needed) {
    int most_evens = c->fitted->bits - SPARSE_BITS - DEEPEST_SUM - (set.order > 3 ? set.order - 3 : 0);
    double own = set.order > 2 && interactions_within(c->fitted, &set) > 1 ? OF_JOINED * needed : needed;
    for (set.evens = 0; set.order > 1 && set.evens < 1U << set.order; set.evens++)
        if (__builtin_popcount(set.evens) <= most_evens) weigh(c, &set, own);
    if (set.order++ >= MOST_COORDINATES) return;
    for (int at = from; at < c->count; at++) {
        int dimension = set.dimensions[set.order - 1] = c->dimensions[at];
        int now = unfitted + !tp_spectrum_has(c->fitted, dimension);
        if (now <= MOST_UNFITTED) seek(c, set, at + 1, now, needed * (1 - DECAY));
    }
}

bool tp_find_rival(tp_shells *shells, const tp_spectrum *fitted, const int *dimensions, int count, tp_term *rival) {
    contest c = {shells, fitted, dimensions, .count = count};
    memcpy(shells->by_frequency, fitted->power, sizeof *fitted->power << fitted->bits);
    shells->by_frequency[0] = INFINITY;
    seek(&c, (tp_coordinates){0}, 0, 0, LEAST_SHARE * fitted->variance);
    *rival = tp_geometric_term(c.best, c.variance, DECAY);
    return c.rank > 0;
}
