/* A Walsh function of the point has a *frequency* in the index: the xor of the rows of its digits. The first 2^m points
 * average it out exactly, unless the lowest m bits of that are 0; then it is constant over them. */
#include "sampling/terms.h"

#include <math.h>
#include <stdbool.h>

/* Shells with so many digits more than the points have bits are taken to fall on all frequencies alike. */
enum { MORE_DIGITS = 2 };
/* So are those with more than these, by order: the others are a few thousand, and have nearly all of the variance. */
static const int MOST_DIGITS[TP_MOST_ORDER + 1] = {0, TP_NET_LEVELS, TP_NET_LEVELS, TP_NET_LEVELS, 16, 12, 10, 8};

double tp_list_factors(const tp_profile *profile, int count, double *factors) {
    double sum = 0, factor = 0;
    for (int a = 0; a <= count; a++) {
        factor = a <= TP_FREE_DIGITS ? profile->of_digit[a] : factor * profile->decay;
        sum += factors[a] = a < count ? factor : factor / (1 - profile->decay);
    }
    return sum;
}

typedef struct shell_walk {
    const tp_term *term;
    tp_digit_rows *rows;
    int last;
    uint64_t index_bits; /* of the first 2^last points */
    double factors[TP_MOST_ORDER][TP_NET_LEVELS], totals[TP_MOST_ORDER];
    uint64_t basis[TP_NET_LEVELS]; /* of the rows before each last digit; at most one with each lowest bit */
    double *variances, unvisited;
} shell_walk;

/* Gives the row's lowest bit as a set, or 0 if it adds nothing to the basis. */
static uint64_t extend_basis(shell_walk *w, uint64_t row) {
    row &= w->index_bits;
    while (row && w->basis[__builtin_ctzll(row)]) row ^= w->basis[__builtin_ctzll(row)];
    if (row) w->basis[__builtin_ctzll(row)] = row;
    return row & -row;
}

/* The shell's frequencies are `frequency` plus all that the basis spans. */
static void add_shell(shell_walk *w, uint64_t frequency, double variance) {
    for (int m = 0; m <= w->last; m++) {
        w->variances[m] += variance;
        bool is_set = frequency >> m & 1;
        if (is_set && !w->basis[m]) return;
        frequency ^= is_set ? w->basis[m] : 0;
        variance *= w->basis[m] ? 0.5 : 1;
    }
}

/* Visits the shells whose last digits, from coordinate k on, sum to less than `digits`. */
static void walk(shell_walk *w, int k, int digits, uint64_t frequency, double variance) {
    if (k == w->term->set.order || k == TP_MOST_ORDER) {
        add_shell(w, frequency, variance);
        return;
    }
    const uint64_t *rows = w->rows[w->term->set.dimensions[k]];
    uint64_t added = 0;
    for (int a = 0; a < digits; added |= extend_basis(w, rows[a++]))
        walk(w, k + 1, digits - a, frequency ^ rows[a], variance * w->factors[k][a]);
    for (; added; added &= added - 1) w->basis[__builtin_ctzll(added)] = 0;

    double beyond = 0;
    for (int a = digits; a <= w->last + MORE_DIGITS; a++) beyond += w->factors[k][a];
    for (int later = k + 1; later < w->term->set.order; later++) beyond *= w->totals[later];
    w->unvisited += variance * beyond;
}

void tp_add_variances(const tp_term *term, tp_digit_rows *rows, int last, double *variances) {
    shell_walk w = {term, rows, last, ((uint64_t)1 << last) - 1, .variances = variances};
    for (int k = 0; k < term->set.order; k++)
        w.totals[k] = tp_list_factors(&term->profiles[k], last + MORE_DIGITS, w.factors[k]);
    int most = MOST_DIGITS[term->set.order];
    walk(&w, 0, last + MORE_DIGITS < most ? last + MORE_DIGITS : most, 0, 1);
    for (int m = 0; m <= last; m++) variances[m] += ldexp(w.unvisited, -m);
}
