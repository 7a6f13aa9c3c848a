#include "sampling/sobol.h"

static const uint16_t joe_kuo[] = {
#include "sampling/joe_kuo.inc"
};

/* With digit k + 1 in bit k, the recurrence of x^s + a_1 x^(s-1) + ... + 1 is
 *   v_k = a_1 v_(k-1) ^ ... ^ v_(k-s) ^ (v_(k-s) << s). */
static const uint16_t *fill_axis(const uint16_t *entry, uint64_t *v) {
    unsigned polynomial = *entry++;
    int degree = 31 - __builtin_clz(polynomial);
    for (int k = 0; k < degree; k++) {
        v[k] = 0;
        for (int bit = 0; bit <= k; bit++) v[k] |= (uint64_t)(entry[k] >> bit & 1) << (k - bit);
    }
    for (int k = degree; k < TP_INDEX_BITS; k++) {
        v[k] = v[k - degree] << degree;
        for (int j = 1; j <= degree; j++)
            if (polynomial >> (degree - j) & 1) v[k] ^= v[k - j];
    }
    return entry + degree;
}

void tp_sobol_directions(int count, tp_sobol_axis *axes) {
    for (int k = 0; count > 0 && k < TP_INDEX_BITS; k++) axes[0].direction[k] = (uint64_t)1 << k;
    const uint16_t *entry = joe_kuo;
    for (int d = 1; d < count; d++) entry = fill_axis(entry, axes[d].direction);
}
