/* Terms join the fit in rounds: those whose first shells have more power than is expected so far. Sets of coordinates
 * share frequencies by chance, so the fit then drops any that does not account for its own first shells. */
#include "sampling/aliasing.h"

#include "sampling/sobol.h"

#include <math.h>
#include <string.h>

/* The constants here and in spectrum.c are those with which the outputs of bench/intervals get the best intervals. */
enum { MOST_ROUNDS = 6, STEPS_A_ROUND = 4, LAST_STEPS = 4, INTERACTIONS_A_ROUND = 4, MOST_TRIES = 2 };
/* Sets of each order are sought among so many dimensions: first those of terms in the fit, then the earliest. */
static const int SEARCHED[TP_MOST_ORDER + 1] = {0, TP_SOBOL_DIMENSIONS, 40, 13};
/* The first shells of each order: their last digits are at most these, and sum to at most the next. */
static const int DEEPEST[TP_MOST_ORDER + 1] = {0, 3, 2, 2};
enum { DEEPEST_SUM = 4, DIGIT_SETS = 1 << 4, MOST_SHELLS = 27, MOST_TRIED = 128 };
/* A set's prominence is the geometric mean, over those shells, of 1 + power / expected, which is near 2 by chance. A
 * round takes the sets that reach the first of these, and whose logarithm of it is the second share of the highest. */
static const double PROMINENT = 4, OF_HIGHEST = 0.6;
/* A triple is looked at only if its shell (1, 1, 1) has so many times what is expected. */
static const double WORTH_A_LOOK = 3;
/* A term stays if it accounts for this share of its first shells; and for half as much, until a round's last step. */
static const double LEAST_HOLD = 0.4;
/* While terms are missing, their peaks should not raise the others. At the end all of the power must count. */
static const double FREEDOM = 25, LAST_FREEDOM = 1000;
static const double FIRST_DECAY = 0.33;

typedef struct candidate {
    tp_coordinates set;
    double score; /* the logarithm of its prominence */
} candidate;

typedef struct shell {
    uint8_t digits[TP_MOST_ORDER], sum;
    bool is_even; /* it has no first digit, so an even function has it too */
} shell;

struct tp_aliasing {
    int dimensions;
    tp_digit_rows *rows;
    uint16_t (*frequencies)[DIGIT_SETS]; /* of each set of a coordinate's first digits */
    int *searched;
    int n_shells[TP_MOST_ORDER + 1];
    shell shells[TP_MOST_ORDER + 1][MOST_SHELLS];
    tp_spectrum spectrum;
    double by_frequency[TP_SPECTRUM_POINTS]; /* what shell_mean averages */
    int n_tried, n_best;
    tp_coordinates tried[MOST_TRIED];
    candidate best[TP_MOST_TERMS + 1];
};

static void list_first_shells(tp_aliasing *a, int order) {
    int base = DEEPEST[order] + 1, all = order == 1 ? base : order == 2 ? base * base : base * base * base;
    for (int code = 0; code < all; code++) {
        shell made = {.is_even = true};
        for (int k = 0, left = code; k < order; k++, left /= base) {
            made.sum += made.digits[k] = (uint8_t)(left % base);
            made.is_even &= made.digits[k] > 0;
        }
        if (made.sum <= DEEPEST_SUM) a->shells[order][a->n_shells[order]++] = made;
    }
}

static void describe_axis(const tp_sobol_axis *axis, uint64_t *rows, uint16_t *frequencies, uint8_t *shared) {
    for (int bit = 0; bit < TP_INDEX_BITS; bit++)
        for (int digit = 0; digit <= bit; digit++) rows[digit] |= (axis->direction[bit] >> digit & 1) << bit;
    for (unsigned digits = 1; digits < DIGIT_SETS; digits++)
        frequencies[digits] = frequencies[digits & (digits - 1)] ^ (uint16_t)rows[__builtin_ctz(digits)];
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
    a->rows = TP_TAKE(arena, tp_digit_rows, dimensions);
    a->frequencies = tp_arena_take(arena, (size_t)dimensions, sizeof *a->frequencies);
    a->searched = TP_TAKE(arena, int, dimensions);
    a->spectrum.shared = TP_TAKE(arena, tp_shared_digits, dimensions);
    if (!axes || !a->spectrum.shared || !a->rows || !a->frequencies || !a->searched) return NULL;
    tp_sobol_directions(dimensions, axes);
    for (int j = 0; j < dimensions; j++) describe_axis(&axes[j], a->rows[j], a->frequencies[j], a->spectrum.shared[j]);
    for (int order = 1; order <= TP_MOST_ORDER; order++) list_first_shells(a, order);
    return a;
}

static inline double shell_mean(const tp_aliasing *a, const tp_coordinates *set, shell own) {
    const uint16_t *of[TP_MOST_ORDER];
    for (int k = 0; k < TP_MOST_ORDER; k++)
        of[k] = a->frequencies[set->dimensions[k]] + (k < set->order ? 1 << own.digits[k] : 0);
    unsigned kept = (1U << a->spectrum.bits) - 1;
    double sum = 0;
    for (int u = 0; u < 1 << own.digits[2]; u++)
        for (int v = 0; v < 1 << own.digits[1]; v++)
            for (int w = 0; w < 1 << own.digits[0]; w++)
                sum += a->by_frequency[(of[2][u] ^ of[1][v] ^ of[0][w]) & kept];
    return sum / (1 << own.sum);
}

/* The better of all its first shells, and the even ones. The highest is left out, as it may be another term's peak. */
static double score_of(const tp_aliasing *a, const tp_coordinates *set) {
    double product[2] = {1, 1}, highest[2] = {1, 1}, count[2] = {-1, -1};
    for (const shell *own = a->shells[set->order]; own < a->shells[set->order] + a->n_shells[set->order]; own++) {
        double rise = 1 + shell_mean(a, set, *own);
        for (int k = 0; k <= own->is_even; k++)
            product[k] *= rise, highest[k] = rise > highest[k] ? rise : highest[k], count[k]++;
    }
    return fmax(log(product[0] / highest[0]) / count[0], log(product[1] / highest[1]) / count[1]);
}

static bool may_be_tried(const tp_aliasing *a, const tp_coordinates *set) {
    for (int t = 0; t < a->spectrum.n_terms; t++)
        if (memcmp(&a->spectrum.terms[t].set, set, sizeof *set) == 0) return false;
    int tries = 0;
    for (int t = 0; t < a->n_tried; t++) tries += memcmp(&a->tried[t], set, sizeof *set) == 0;
    return tries < MOST_TRIES;
}

/* Keeps the best in order. */
static void consider(tp_aliasing *a, tp_coordinates set) {
    if (set.order == 3 && !(shell_mean(a, &set, (shell){{1, 1, 1}, 3, true}) > WORTH_A_LOOK)) return;
    double score = score_of(a, &set);
    double least = a->n_best == TP_MOST_TERMS ? a->best[a->n_best - 1].score : log(PROMINENT);
    if (!(score > least) || !may_be_tried(a, &set)) return;
    int at = a->n_best;
    for (; at > 0 && a->best[at - 1].score < score; at--) a->best[at] = a->best[at - 1];
    a->best[at] = (candidate){set, score};
    a->n_best += a->n_best < TP_MOST_TERMS;
}

static bool is_in_fit(const tp_spectrum *s, int dimension) {
    for (const tp_term *term = s->terms; term < s->terms + s->n_terms; term++)
        for (int k = 0; k < term->set.order; k++)
            if (term->set.dimensions[k] == dimension) return true;
    return false;
}

/* Lists those to be `searched` in ascending order, and gives their number. */
static int choose_dimensions(tp_aliasing *a, int most) {
    int spare = most, count = 0;
    for (int j = 0; a->dimensions > most && j < a->dimensions; j++) spare -= is_in_fit(&a->spectrum, j);
    for (int j = 0; j < a->dimensions && count < most; j++)
        if ((a->dimensions > most && is_in_fit(&a->spectrum, j)) || spare-- > 0) a->searched[count++] = j;
    return count;
}

static void find_best(tp_aliasing *a) {
    const tp_spectrum *s = &a->spectrum;
    const int *of = a->searched;
    for (int f = 0; f < 1 << s->bits; f++) a->by_frequency[f] = s->power[f] / s->expected[f];
    a->n_best = 0;
    for (int j = 0; j < a->dimensions; j++) consider(a, (tp_coordinates){1, {j}});
    for (int k = 0, count = choose_dimensions(a, SEARCHED[2]); k < count; k++)
        for (int j = 0; j < k; j++) consider(a, (tp_coordinates){2, {of[j], of[k]}});
    for (int l = 0, count = choose_dimensions(a, SEARCHED[3]); l < count; l++)
        for (int k = 0; k < l; k++)
            for (int j = 0; j < k; j++) consider(a, (tp_coordinates){3, {of[j], of[k], of[l]}});
}

/* Its first shells get, in the geometric mean, the power that is by frequency. */
static tp_term first_guess(const tp_aliasing *a, tp_coordinates set) {
    tp_term term = {.set = set};
    double sum = 0;
    for (const shell *own = a->shells[set.order]; own < a->shells[set.order] + a->n_shells[set.order]; own++)
        sum += log(shell_mean(a, &set, *own)) + own->sum * log(2 / FIRST_DECAY);
    for (int k = 0; k < set.order; k++) {
        double factor = k ? 1 : ldexp(exp(sum / a->n_shells[set.order]), -a->spectrum.bits);
        term.profiles[k].decay = FIRST_DECAY;
        for (int digit = 0; digit <= TP_FREE_DIGITS; digit++, factor *= FIRST_DECAY)
            term.profiles[k].of_digit[digit] = factor;
    }
    return term;
}

/* False if there is none to add. */
static bool add_terms(tp_aliasing *a) {
    tp_spectrum *s = &a->spectrum;
    int before = s->n_terms, interactions = 0;
    find_best(a);
    for (int f = 0; a->n_best && f < 1 << s->bits; f++)
        a->by_frequency[f] = s->floor + (s->power[f] > s->expected[f] ? s->power[f] - s->expected[f] : 0);
    for (const candidate *c = a->best; c < a->best + a->n_best && c->score > OF_HIGHEST * a->best->score; c++) {
        if (s->n_terms == TP_MOST_TERMS || a->n_tried == MOST_TRIED) break;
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
    for (const shell *own = a->shells[order]; own < a->shells[order] + a->n_shells[order]; own++) {
        double variance = 1;
        for (int k = 0; k < order; k++) variance *= term->profiles[k].of_digit[own->digits[k]];
        double part = variance * shell_mean(a, &term->set, *own);
        for (int k = 0; k <= own->is_even; k++) held[k] += part, all[k] += 1 << own->sum;
    }
    return ldexp(fmax(held[0] / all[0], held[1] / all[1]), a->spectrum.bits);
}

static void drop_weak_terms(tp_aliasing *a, double least_hold) {
    tp_spectrum *s = &a->spectrum;
    int kept = 0;
    for (int f = 0; f < 1 << s->bits; f++) a->by_frequency[f] = 1 / s->expected[f];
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

bool tp_model_terms(tp_aliasing *a, const double *values, int bits, int last, double *h) {
    tp_spectrum *s = &a->spectrum;
    if (!tp_spectrum_start(s, values, bits)) return false;
    a->n_tried = 0;
    for (int round = 0; round < MOST_ROUNDS && add_terms(a); round++) {
        tp_spectrum_expect(s);
        fit(a, STEPS_A_ROUND, FREEDOM);
    }
    if (s->n_terms) fit(a, LAST_STEPS, LAST_FREEDOM);
    double variances[TP_NET_LEVELS + 1] = {0};
    for (int t = 0; t < s->n_terms; t++) tp_add_variances(&s->terms[t], a->rows, last, variances);
    for (int m = 0; m <= last; m++) h[m] = ldexp(fmax(variances[m] - variances[m + 1], 0), m + 1);
    return s->n_terms > 0;
}
