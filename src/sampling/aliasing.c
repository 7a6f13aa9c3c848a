/* Digit a of a coordinate is the parity of some bits of the index, which its *row* a marks. A Walsh function of the
 * point so has a *frequency* in the index: the xor of the rows of its digits. Twin blocks differ by it at the level of
 * that frequency's lowest bit. A pair's *shell* (a, b) has the functions whose last digits are a and b. Scrambling
 * spreads a shell's variance evenly over them, and it falls by a factor, the decay, with each further digit. */
#include "sampling/aliasing.h"

#include "sampling/sobol.h"

#include <math.h>
#include <string.h>

/* Shells with so many digits more than the sample has levels add next to nothing. */
enum { MORE_DIGITS = 7, MOST_PAIRS = 8, KEPT_PAIRS = 16 };
/* A pair's first shells: the product of their two sets of digits, as numbers, is below this. */
enum { ECHOING = 40 };
/* Along each of the two: a quarter where the terms are smooth, a half where they jump, and more with long tails. */
static const double DECAYS[TP_DECAYS][2] = {{0.25, 0.25}, {0.32, 0.32}, {0.4, 0.4},  {0.5, 0.5},
                                            {0.6, 0.6},   {0.25, 0.55}, {0.55, 0.25}};
/* A pair stands out if its coefficients' squares are so many times the spectrum's typical one. */
static const double PROMINENT = 30;
/* Pairs that are within this factor of each other may each be the one that their shared frequencies show. */
static const double RIVAL = 3;

typedef struct pair {
    int j, k;
    double variance; /* of its shell (1, 1), which neither an odd nor an even function lacks */
} pair;

typedef struct pair_model {
    int j, k, digits;
    /* An even function lacks the first digit, so shells are of four kinds: by whether each of a and b is above 0. This
     * is for a variance of 1 in the first shell of each kind. */
    double h[2][2][TP_DECAYS][TP_NET_LEVELS];
} pair_model;

struct tp_aliasing {
    int dimensions;
    uint64_t (*rows)[TP_NET_LEVELS];
    int masked_count;
    bool is_masked[TP_SPECTRUM_POINTS]; /* the frequencies of the mean, and of what each parameter does alone */
    pair_model *kept;                   /* the latest that were worked out */
};

tp_aliasing *tp_aliasing_create(tp_arena *arena, int dimensions) {
    if (dimensions > TP_SOBOL_DIMENSIONS) dimensions = TP_SOBOL_DIMENSIONS;
    tp_aliasing *a = TP_TAKE(arena, tp_aliasing, 1);
    tp_sobol_axis *axes = TP_TAKE(arena, tp_sobol_axis, dimensions);
    uint64_t(*rows)[TP_NET_LEVELS] = tp_arena_take(arena, (size_t)dimensions, sizeof *rows);
    pair_model *kept = TP_TAKE(arena, pair_model, KEPT_PAIRS);
    if (!a || !axes || !rows || !kept) return NULL;
    a->dimensions = dimensions, a->rows = rows, a->kept = kept;
    tp_sobol_directions(dimensions, axes);
    for (int j = 0; j < dimensions; j++)
        for (int bit = 0; bit < TP_INDEX_BITS; bit++)
            for (int digit = 0; digit <= bit; digit++) rows[j][digit] |= (axes[j].direction[bit] >> digit & 1) << bit;
    return a;
}

static uint64_t frequency_of(const uint64_t *rows, unsigned digits) {
    uint64_t frequency = 0;
    for (; digits; digits &= digits - 1) frequency ^= rows[__builtin_ctz(digits)];
    return frequency;
}

/* As many digits as leave three quarters of the spectrum. */
static void mask_main_effects(tp_aliasing *a, int count) {
    if (a->masked_count == count) return;
    a->masked_count = count;
    memset(a->is_masked, 0, sizeof a->is_masked);
    unsigned functions = 2;
    while (8 * (int)functions * a->dimensions <= count) functions *= 2;
    for (int j = 0; j < a->dimensions; j++)
        for (unsigned digits = 0; digits < functions; digits++)
            a->is_masked[frequency_of(a->rows[j], digits) & (uint64_t)(count - 1)] = true;
}

/* The terms become the squares of their Walsh coefficients. Gives the median of those, within a factor of two. */
static double find_spectrum(double *x, int count) {
    for (int half = 1; half < count; half *= 2)
        for (int first = 0; first < count; first += 2 * half)
            for (int i = first; i < first + half; i++) {
                double sum = x[i] + x[i + half];
                x[i + half] = x[i] - x[i + half], x[i] = sum;
            }
    uint16_t with_exponent[1 << 11] = {0};
    double scale = 1 / ((double)count * count);
    for (int i = 0; i < count; i++) {
        uint64_t bits;
        x[i] *= x[i] * scale;
        memcpy(&bits, &x[i], sizeof bits);
        with_exponent[bits >> 52 & 0x7ff]++;
    }
    int exponent = 0x7ff;
    for (int above = with_exponent[exponent]; 2 * above < count;) above += with_exponent[--exponent];
    return ldexp(1.5, exponent - 1023);
}

static uint64_t frequency_in(const tp_aliasing *a, pair p, unsigned first, unsigned second) {
    return (frequency_of(a->rows[p.j], first) ^ frequency_of(a->rows[p.k], second)) & (uint64_t)(a->masked_count - 1);
}

/* The mean square of a shell's coefficients. Infinite if they are all masked. */
static double shell_power(const tp_aliasing *a, const double *power, const bool *is_masked, pair p, int first,
                          int second) {
    double sum = 0, seen = 0;
    for (unsigned u = 1U << first; u < 2U << first; u++)
        for (unsigned v = 1U << second; v < 2U << second; v++) {
            uint64_t at = frequency_in(a, p, u, v);
            if (!is_masked[at]) sum += power[at], seen++;
        }
    return seen > 0 ? sum / seen : INFINITY;
}

/* 0 unless the pair stands out. Other functions share a shell's frequencies by chance, so the least of three counts. */
static double variance_of_pair(const tp_aliasing *a, const double *power, const bool *is_masked, pair p, double least) {
    double own = shell_power(a, power, is_masked, p, 1, 1);
    if (!(own > least)) return 0;
    double next = fmin(shell_power(a, power, is_masked, p, 1, 2), shell_power(a, power, is_masked, p, 2, 1));
    own = fmin(own, 2 / DECAYS[0][0] * next);
    return own > least && own < INFINITY ? 4 * own : 0;
}

/* The strongest first. */
static int find_pairs(const tp_aliasing *a, const double *power, double least, pair pairs[MOST_PAIRS + 1]) {
    int count = 0;
    for (pair p = {0}; p.k < a->dimensions; p.k++)
        for (p.j = 0; p.j < p.k; p.j++) {
            if ((p.variance = variance_of_pair(a, power, a->is_masked, p, least)) == 0) continue;
            int at = count;
            for (; at > 0 && pairs[at - 1].variance < p.variance; at--) pairs[at] = pairs[at - 1];
            pairs[at] = p;
            count += count < MOST_PAIRS;
        }
    return count;
}

/* Leaves out the pairs that only echo the first shells of much stronger ones. */
static int drop_echoes(const tp_aliasing *a, const double *power, double least, pair *pairs, int count) {
    bool is_masked[TP_SPECTRUM_POINTS];
    memcpy(is_masked, a->is_masked, sizeof is_masked);
    int kept = 0;
    for (int i = 0, stronger = 0; i < count; i++) {
        for (; stronger < kept && pairs[stronger].variance > RIVAL * pairs[i].variance; stronger++)
            for (unsigned u = 1; u < ECHOING; u++)
                for (unsigned v = 1; u * v < ECHOING; v++) is_masked[frequency_in(a, pairs[stronger], u, v)] = true;
        pairs[kept] = pairs[i];
        pairs[kept].variance = fmin(pairs[i].variance, variance_of_pair(a, power, is_masked, pairs[i], least));
        kept += pairs[kept].variance > 0;
    }
    return kept;
}

/* A basis has at most one row with each lowest bit. */
static void extend_basis(uint64_t basis[TP_NET_LEVELS], uint64_t row) {
    while (row && basis[__builtin_ctzll(row)]) row ^= basis[__builtin_ctzll(row)];
    if (row) basis[__builtin_ctzll(row)] = row;
}

/* The shell's frequencies are `frequency` plus all that the basis spans. */
static void add_shell(double h[TP_DECAYS][TP_NET_LEVELS], const uint64_t *basis, uint64_t frequency,
                      const double *variances) {
    double left = 1, block = 2;
    for (int level = 0; level < TP_NET_LEVELS && left > 0; level++, block *= 2) {
        bool is_set = frequency >> level & 1;
        double share = basis[level] ? left / 2 : is_set ? left : 0;
        if (is_set) frequency ^= basis[level];
        for (int i = 0; i < TP_DECAYS; i++) h[i][level] += block * share * variances[i];
        left -= share;
    }
}

static const pair_model *model_of(tp_aliasing *a, pair p, int digits) {
    pair_model *m = &a->kept[(p.k * (p.k - 1) / 2 + p.j) % KEPT_PAIRS];
    if (m->j == p.j && m->k == p.k && m->digits == digits) return m;
    *m = (pair_model){p.j, p.k, .digits = digits};
    uint64_t of_first[TP_NET_LEVELS] = {0}, basis[TP_NET_LEVELS];
    double of_row[TP_DECAYS] = {0}, variances[TP_DECAYS] = {0};
    for (int first = 0; first < digits; extend_basis(of_first, a->rows[p.j][first++])) {
        memcpy(basis, of_first, sizeof basis);
        for (int i = 0; i < TP_DECAYS; i++) of_row[i] = first > 1 ? of_row[i] * DECAYS[i][0] : 1;
        for (int second = 0; first + second < digits; extend_basis(basis, a->rows[p.k][second++])) {
            for (int i = 0; i < TP_DECAYS; i++) variances[i] = second > 1 ? variances[i] * DECAYS[i][1] : of_row[i];
            add_shell(m->h[first > 0][second > 0], basis, a->rows[p.j][first] ^ a->rows[p.k][second], variances);
        }
    }
    return m;
}

/* A first shell has at most so many times the variance of the next, unless other functions share its frequency. */
static const double STEEPEST = 6;

static void add_pair(const tp_aliasing *a, const double *power, pair p, const pair_model *m,
                     double h[TP_DECAYS][TP_NET_LEVELS]) {
    for (int first = 0; first < 2; first++)
        for (int second = 0; second < 2; second++) {
            double most = p.variance * (first ? 1 : STEEPEST) * (second ? 1 : STEEPEST);
            double variance =
                fmin(most, (1 << (first + second)) * shell_power(a, power, a->is_masked, p, first, second));
            for (int i = 0; i < TP_DECAYS; i++)
                for (int level = 0; level < TP_NET_LEVELS; level++)
                    h[i][level] += variance * m->h[first][second][i][level];
        }
}

bool tp_model_pairs(tp_aliasing *a, double *terms, int count, int last, double h[TP_DECAYS][TP_NET_LEVELS]) {
    pair pairs[MOST_PAIRS + 1];
    if (a->dimensions < 2) return false;
    mask_main_effects(a, count);
    double least = PROMINENT * find_spectrum(terms, count);
    int n_pairs = drop_echoes(a, terms, least, pairs, find_pairs(a, terms, least, pairs));
    if (n_pairs) memset(h, 0, TP_DECAYS * sizeof *h);
    for (const pair *p = pairs; p < pairs + n_pairs; p++) {
        const pair_model *m = model_of(a, *p, last + MORE_DIGITS < TP_NET_LEVELS ? last + MORE_DIGITS : TP_NET_LEVELS);
        add_pair(a, terms, *p, m, h);
    }
    return n_pairs > 0;
}
