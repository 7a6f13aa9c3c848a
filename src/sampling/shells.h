/* The first shells of a set of coordinates, which have most of a smooth term's variance, and their frequencies. */
#pragma once

#include "sampling/spectrum.h"

enum { TP_MOST_SHELLS = 36 };

typedef struct tp_shell {
    uint8_t digits[TP_MOST_ORDER], sum; /* the last ones, counted from those of the set's largest shell */
    bool is_even; /* of one or two coordinates: it has no first digit, so an even function has it */
} tp_shell;

typedef struct tp_shells {
    tp_digit_rows *rows; /* by dimension */
    int counts[TP_MOST_ORDER + 1];
    tp_shell of_order[TP_MOST_ORDER + 1][TP_MOST_SHELLS]; /* by rising sums */
    unsigned kept;                                        /* the bits of a frequency that the spectrum has */
    double by_frequency[TP_SPECTRUM_POINTS];              /* what tp_shell_mean averages */
} tp_shells;

/* Fills `counts` and `of_order`, which start as zeros. */
void tp_list_shells(tp_shells *shells);

static inline int tp_last_digit(const tp_coordinates *set, const tp_shell *shell, int k) {
    return shell->digits[k] + (int)(set->evens >> k & 1);
}

/* The shell has 2^this frequencies. */
static inline int tp_shell_bits(const tp_coordinates *set, const tp_shell *shell) {
    return shell->sum + __builtin_popcount(set->evens);
}

double tp_shell_mean(const tp_shells *shells, const tp_coordinates *set, const tp_shell *shell);

/* The term whose largest shell has this variance, which falls by `decay` with each further digit. */
tp_term tp_geometric_term(tp_coordinates set, double variance, double decay);
