#include "sampling/shells.h"

/* By order: the first shells' last digits are at most these, and sum to at most the next. */
static const int DEEPEST[TP_MOST_ORDER + 1] = {0, 3, 2, 2, 2, 2, 2, 2};
static const int DEEPEST_SUM[TP_MOST_ORDER + 1] = {0, 3, 4, 2, 2, 2, 2, 2};
/* An even coordinate's first digit gets this share of the second's factor, since a fit cannot raise a zero. */
static const double UNEVEN = 0.1;

/* Each shell leads to those with a digit more in its last coordinate that has any, or in a later one. */
void tp_list_shells(tp_shells *all) {
    for (int order = 1; order <= TP_MOST_ORDER; order++) {
        tp_shell *shells = all->of_order[order];
        int count = 1;
        for (int from = 0; from < count && shells[from].sum < DEEPEST_SUM[order]; from++)
            for (int k = order - 1; k >= 0; k--) {
                tp_shell made = shells[from];
                made.sum++, made.digits[k]++;
                made.is_even = order <= 2 && made.digits[0] && made.digits[order - 1];
                if (made.digits[k] <= DEEPEST[order]) shells[count++] = made;
                if (shells[from].digits[k]) break;
            }
        all->counts[order] = count;
    }
}

double tp_shell_mean(const tp_shells *all, const tp_coordinates *set, const tp_shell *shell) {
    unsigned frequency = 0, earlier[2 * TP_MOST_ORDER] = {0}, count = 0;
    for (int k = 0; k < set->order; k++) {
        const uint64_t *rows = all->rows[set->dimensions[k]];
        int last = tp_last_digit(set, shell, k);
        for (int digit = 0; digit < last; digit++) earlier[count++] = (unsigned)rows[digit] & all->kept;
        frequency ^= (unsigned)rows[last] & all->kept;
    }
    double sum = all->by_frequency[frequency];
    for (unsigned i = 1; i < 1U << count; i++) /* in Gray's order */
        sum += all->by_frequency[frequency ^= earlier[__builtin_ctz(i)]];
    return sum / (1U << count);
}

tp_term tp_geometric_term(tp_coordinates set, double variance, double decay) {
    tp_term term = {.set = set};
    for (int k = 0; k < set.order; k++) {
        double factor = k ? 1 : variance;
        term.profiles[k] = (tp_profile){{UNEVEN * factor}, decay};
        for (int digit = (int)(set.evens >> k & 1); digit <= TP_FREE_DIGITS; digit++, factor *= decay)
            term.profiles[k].of_digit[digit] = factor;
    }
    return term;
}
