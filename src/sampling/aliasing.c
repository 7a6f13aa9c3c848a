/* Terms join the fit in rounds: those whose first shells have more power than is expected so far. Sets of coordinates
 * share frequencies by chance, so the fit then drops any that does not account for its own first shells. */
#include "sampling/aliasing.h"

#include "sampling/rival.h"
#include "sampling/sobol.h"

#include <math.h>
#include <string.h>

/* The constants here and in spectrum.c are those with which the outputs of bench/intervals get the best intervals. */
enum { MOST_ROUNDS = 6, STEPS_A_ROUND = 4, LAST_STEPS = 4, INTERACTIONS_A_ROUND = 4, MOST_TRIES = 2 };
enum { MOST_TRIED = 128 };
/* Sets are sought among so many dimensions: first those of terms in the fit, then the earliest. */
enum { PAIRED = 40, RIVALLED = 13 };
/* A spectrum of fewer bits cannot tell so many sets apart, and has only the first search. */
enum { MANY_BITS = 8 };
static const struct search {
    int order, dimensions;
    bool has_evens;
} SEARCHES[] = {{3, 13, true},  {4, 12, true},  {3, 40, false}, {4, 24, false},
                {5, 16, false}, {6, 14, false}, {7, 13, false}};
/* A set's prominence is the geometric mean, over its first shells, of 1 + power / expected, which is near 2 by chance.
 * A round takes the sets that reach the first of these, and whose logarithm of it is the second share of the highest.
 */
static const double PROMINENT = 4, OF_HIGHEST = 0.6;
/* Sets of three or more are so many that some look prominent on the peaks of others. So they wait while a smaller set
 * is this prominent, and then join only from the first places of a round. */
static const double CLEAR = 20;
enum { FIRST_PLACES = 2 };
/* Their largest shell must fall on the mean or on a peak, which has so many times the power that is expected, and this
 * share of the highest such ratio. */
static const double PEAK = 15, OF_HIGHEST_PEAK = 0.25;
/* Power beyond so many times what is expected is stray. If the fit explains nothing, the mean is taken to hide this
 * share of a typical stray peak: about that of a term's second largest. It falls with the cube of what is left. */
static const double STRAY = 6, OF_STRAY_PEAK = 0.15;
/* That is for so many dimensions or more. Fewer resolve their sets sooner, and get it by the cube of their number. */
static const double CROWDED = 12;
/* No peak of a smooth product has more than this share of its variance. */
static const double MOST_OF_A_PRODUCT = 0.6;
/* Noise has a little stray power too, so the typical peak counts this share of the floor among them as no peak. */
static const double BY_CHANCE = 0.25;
/* A term stays if it accounts for this share of its first shells; and for half as much, until a round's last step. */
static const double LEAST_HOLD = 0.4;
/* While terms are missing, their peaks should not raise the others. At the end all of the power must count. */
static const double FREEDOM = 25, LAST_FREEDOM = 1000;
static const double FIRST_DECAY = 0.33;

typedef struct candidate {
    tp_coordinates set;
    double score; /* the logarithm of its prominence */
} candidate;

struct tp_aliasing {
    int dimensions, n_searched;
    int *searched;
    tp_shells shells;
    tp_spectrum spectrum;
    double least_peak;
    int n_tried, n_best;
    tp_coordinates tried[MOST_TRIED];
    candidate best[TP_MOST_TERMS + 1];
};

static void describe_axis(const tp_sobol_axis *axis, uint64_t *rows, uint8_t *shared) {
    for (int bit = 0; bit < TP_INDEX_BITS; bit++)
        for (int digit = 0; digit <= bit; digit++) rows[digit] |= (axis->direction[bit] >> digit & 1) << bit;
    uint64_t point = 0;
    shared[0] = TP_SPECTRUM_BITS;
    for (unsigned i = 1; i < TP_SPECTRUM_POINTS; i++) /* in Gray's order */
        shared[i ^ i >> 1] = (uint8_t)__builtin_ctzll(point ^= axis->direction[__builtin_ctz(i)]);
}

tp_aliasing *tp_aliasing_create(tp_arena *arena, int dimensions) {
    if (dimensions > TP_SOBOL_DIMENSIONS) dimensions = TP_SOBOL_DIMENSIONS;
    tp_aliasing *a = TP_TAKE(arena, tp_aliasing, 1);
    if (!a) return NULL;
    tp_sobol_axis *axes = TP_TAKE(arena, tp_sobol_axis, dimensions);
    a->dimensions = dimensions;
    a->shells.rows = TP_TAKE(arena, tp_digit_rows, dimensions);
    a->searched = TP_TAKE(arena, int, dimensions);
    a->spectrum.shared = TP_TAKE(arena, tp_shared_digits, dimensions);
    if (!axes || !a->spectrum.shared || !a->shells.rows || !a->searched) return NULL;
    tp_sobol_directions(dimensions, axes);
    for (int j = 0; j < dimensions; j++) describe_axis(&axes[j], a->shells.rows[j], a->spectrum.shared[j]);
    tp_list_shells(&a->shells);
    return a;
}

/* The better of its first so many shells, and the even ones. The highest is left out, as it may be another term's peak.
 */
static double score_of(const tp_aliasing *a, const tp_coordinates *set, int shells) {
    double product[2] = {1, 1}, highest[2] = {1, 1}, count[2] = {-1, -1};
    for (const tp_shell *own = a->shells.of_order[set->order], *end = own + shells; own < end; own++) {
        double rise = 1 + tp_shell_mean(&a->shells, set, own);
        for (int k = 0; k <= own->is_even; k++)
            product[k] *= rise, highest[k] = rise > highest[k] ? rise : highest[k], count[k]++;
    }
    double of_all = log(product[0] / highest[0]) / count[0];
    return count[1] > 0 ? fmax(of_all, log(product[1] / highest[1]) / count[1]) : of_all;
}

static bool may_be_tried(const tp_aliasing *a, const tp_coordinates *set) {
    for (int t = 0; t < a->spectrum.n_terms; t++)
        if (memcmp(&a->spectrum.terms[t].set, set, sizeof *set) == 0) return false;
    for (int c = 0; c < a->n_best; c++)
        if (memcmp(&a->best[c].set, set, sizeof *set) == 0) return false;
    int tries = 0;
    for (int t = 0; t < a->n_tried; t++) tries += memcmp(&a->tried[t], set, sizeof *set) == 0;
    return tries < MOST_TRIES;
}

/* Keeps the best in order. */
static void consider(tp_aliasing *a, tp_coordinates set) {
    if (set.order > 2 && !(score_of(a, &set, 1 + set.order) > log(PROMINENT))) return;
    double score = score_of(a, &set, a->shells.counts[set.order]);
    double least = a->n_best == TP_MOST_TERMS ? a->best[a->n_best - 1].score : log(PROMINENT);
    if (!(score > least) || !may_be_tried(a, &set)) return;
    int at = a->n_best;
    for (; at > 0 && a->best[at - 1].score < score; at--) a->best[at] = a->best[at - 1];
    a->best[at] = (candidate){set, score};
    a->n_best += a->n_best < TP_MOST_TERMS;
}

/* Lists those to be `searched`, in ascending order. */
static void choose_dimensions(tp_aliasing *a, int most) {
    int spare = most;
    a->n_searched = 0;
    for (int j = 0; a->dimensions > most && j < a->dimensions; j++) spare -= tp_spectrum_has(&a->spectrum, j);
    for (int j = 0; j < a->dimensions && a->n_searched < most; j++)
        if ((a->dimensions > most && tp_spectrum_has(&a->spectrum, j)) || spare-- > 0) a->searched[a->n_searched++] = j;
}

/* Completes a set from its first k coordinates, whose digits have this frequency. Each further one adds its first
 * digit; or, if it is even, its second, alone or with the first. */
static void seek(tp_aliasing *a, bool has_evens, tp_coordinates *set, int k, int from, unsigned frequency) {
    int left = set->order - k;
    for (int at = from; k < TP_MOST_ORDER && at + left <= a->n_searched; at++) {
        const uint64_t *rows = a->shells.rows[a->searched[at]];
        const uint64_t choices[] = {rows[0], rows[1], rows[0] ^ rows[1]};
        for (unsigned choice = 0; choice < (has_evens ? 3U : 1U); choice++) {
            unsigned next = (frequency ^ (unsigned)choices[choice]) & a->shells.kept;
            if (left == 1 && next && a->shells.by_frequency[next] < a->least_peak) continue;
            set->dimensions[k] = a->searched[at];
            set->evens = (set->evens & ((1U << k) - 1)) | (choice ? 1U << k : 0);
            if (left == 1)
                consider(a, *set);
            else
                seek(a, has_evens, set, k + 1, at + 1, next);
        }
    }
}

static void find_best(tp_aliasing *a) {
    const tp_spectrum *s = &a->spectrum;
    double highest = 0;
    for (int f = 0; f < 1 << s->bits; f++) {
        double ratio = a->shells.by_frequency[f] = s->power[f] / s->expected[f];
        highest = ratio > highest ? ratio : highest;
    }
    a->n_best = 0;
    for (int j = 0; j < a->dimensions; j++) consider(a, (tp_coordinates){1, {j}, 0});
    choose_dimensions(a, PAIRED);
    for (int k = 0; k < a->n_searched; k++)
        for (int j = 0; j < k; j++) consider(a, (tp_coordinates){2, {a->searched[j], a->searched[k]}, 0});
    if (highest < PEAK || (a->n_best && a->best->score > log(CLEAR))) return;
    a->least_peak = fmax(PEAK, OF_HIGHEST_PEAK * highest);
    size_t count = s->bits < MANY_BITS ? 1 : sizeof SEARCHES / sizeof *SEARCHES;
    for (const struct search *of = SEARCHES; of < SEARCHES + count; of++) {
        choose_dimensions(a, of->dimensions);
        seek(a, of->has_evens, &(tp_coordinates){.order = of->order}, 0, 0, 0);
    }
}

/* Its first shells get, in the geometric mean, the power that is by frequency. */
static tp_term first_guess(const tp_aliasing *a, tp_coordinates set) {
    int count = a->shells.counts[set.order];
    double sum = 0;
    for (const tp_shell *own = a->shells.of_order[set.order], *end = own + count; own < end; own++)
        sum += log(ldexp(tp_shell_mean(&a->shells, &set, own), tp_shell_bits(&set, own))) - own->sum * log(FIRST_DECAY);
    return tp_geometric_term(set, ldexp(exp(sum / count), -a->spectrum.bits), FIRST_DECAY);
}

/* False if there is none to add. */
static bool add_terms(tp_aliasing *a) {
    tp_spectrum *s = &a->spectrum;
    int before = s->n_terms, interactions = 0;
    find_best(a);
    for (int f = 0; a->n_best && f < 1 << s->bits; f++)
        a->shells.by_frequency[f] = s->floor + (s->power[f] > s->expected[f] ? s->power[f] - s->expected[f] : 0);
    for (const candidate *c = a->best; c < a->best + a->n_best && c->score > OF_HIGHEST * a->best->score; c++) {
        if (s->n_terms == TP_MOST_TERMS || a->n_tried == MOST_TRIED) break;
        if (c->set.order > 2 && c - a->best >= FIRST_PLACES) continue;
        if (c->set.order > 1 && interactions++ >= INTERACTIONS_A_ROUND) continue;
        a->tried[a->n_tried++] = c->set;
        s->terms[s->n_terms++] = first_guess(a, c->set);
    }
    return s->n_terms > before;
}

/* The share of the frequencies of its first shells, or of the even ones, for which a term accounts, given 1 / expected
 * by frequency. */
static double hold_of(const tp_aliasing *a, const tp_term *term) {
    int order = term->set.order;
    double held[2] = {0, 0}, all[2] = {0, 0};
    for (const tp_shell *own = a->shells.of_order[order], *end = own + a->shells.counts[order]; own < end; own++) {
        double variance = 1;
        for (int k = 0; k < order; k++) variance *= term->profiles[k].of_digit[tp_last_digit(&term->set, own, k)];
        double part = variance * tp_shell_mean(&a->shells, &term->set, own);
        for (int k = 0; k <= own->is_even; k++) held[k] += part, all[k] += 1 << tp_shell_bits(&term->set, own);
    }
    return ldexp(fmax(held[0] / all[0], all[1] > 0 ? held[1] / all[1] : 0), a->spectrum.bits);
}

static void drop_weak_terms(tp_aliasing *a, double least_hold) {
    tp_spectrum *s = &a->spectrum;
    int kept = 0;
    for (int f = 0; f < 1 << s->bits; f++) a->shells.by_frequency[f] = 1 / s->expected[f];
    for (int t = 0; t < s->n_terms; t++)
        if (hold_of(a, &s->terms[t]) > least_hold) s->terms[kept++] = s->terms[t];
    if (kept == s->n_terms) return;
    s->n_terms = kept;
    tp_spectrum_expect(s);
}

static void fit(tp_aliasing *a, int steps, double freedom) {
    for (int left = steps; left > 0; left--) {
        if (left <= 2) drop_weak_terms(a, LEAST_HOLD / left);
        tp_spectrum_improve(&a->spectrum, freedom);
    }
}

/* A step at a coordinate's median, or at both quartiles, is one peak. No term fits it or its products, yet nothing is
 * astray. */
static bool is_step(const tp_aliasing *a, unsigned frequency) {
    const tp_spectrum *s = &a->spectrum;
    if (!(s->power[frequency] > MOST_OF_A_PRODUCT * s->variance * (1 << s->bits))) return false;
    for (int j = 0; j < a->dimensions; j++) {
        uint64_t first = a->shells.rows[j][0] & a->shells.kept, second = a->shells.rows[j][1] & a->shells.kept;
        if (frequency == first || frequency == second || frequency == (first ^ second)) return true;
    }
    return false;
}

static double stray_variance(const tp_aliasing *a) {
    const tp_spectrum *s = &a->spectrum;
    int count = 1 << s->bits;
    double left = 0, sum = 0, squares = 0;
    for (int f = 1; f < count; f++) {
        if (is_step(a, (unsigned)f)) return 0;
        double excess = s->power[f] - STRAY * s->expected[f], stray = excess > 0 ? excess : 0;
        left += s->power[f] * s->floor / s->expected[f], sum += stray, squares += stray * stray;
    }
    left *= fmin(a->dimensions / CROWDED, 1) / (count * s->variance);
    return OF_STRAY_PEAK * left * left * left * squares / (sum + BY_CHANCE * count * s->floor);
}

/* As tp_add_variances, of the fitted terms or of their rival, whichever is more. */
static void list_variances(tp_aliasing *a, int last, double *variances) {
    const tp_spectrum *s = &a->spectrum;
    for (int t = 0; t < s->n_terms; t++) tp_add_variances(&s->terms[t], a->shells.rows, last, variances);
    tp_term rival;
    double of_rival[TP_NET_LEVELS + 1] = {0};
    choose_dimensions(a, RIVALLED);
    if (!tp_find_rival(&a->shells, s, a->searched, a->n_searched, &rival)) return;
    tp_add_variances(&rival, a->shells.rows, last, of_rival);
    for (int m = 0; m <= last; m++) variances[m] = fmax(variances[m], of_rival[m]);
}

bool tp_model_terms(tp_aliasing *a, const double *values, int bits, int last, double *h, double *stray) {
    tp_spectrum *s = &a->spectrum;
    *stray = 0;
    if (!tp_spectrum_start(s, values, bits)) return false;
    a->n_tried = 0, a->shells.kept = (1U << bits) - 1;
    for (int round = 0; round < MOST_ROUNDS && add_terms(a); round++) {
        tp_spectrum_expect(s);
        fit(a, STEPS_A_ROUND, FREEDOM);
    }
    if (s->n_terms) fit(a, LAST_STEPS, LAST_FREEDOM);
    double variances[TP_NET_LEVELS + 1] = {0};
    list_variances(a, last, variances);
    *stray = stray_variance(a);
    for (int m = 0; m <= last; m++) h[m] = ldexp(fmax(variances[m] - variances[m + 1], 0), m + 1);
    return s->n_terms > 0;
}
