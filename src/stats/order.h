/* Doubles as integers that sort alike. */
#pragma once

#include <stdint.h>
#include <string.h>

/* The two zeros get one key. */
static inline uint64_t tp_order_key(double x) {
    uint64_t bits;
    x += 0.0;
    memcpy(&bits, &x, sizeof bits);
    return bits ^ (-(bits >> 63) | (uint64_t)1 << 63);
}

static inline double tp_order_value(uint64_t key) {
    uint64_t bits = key >> 63 ? key ^ (uint64_t)1 << 63 : ~key;
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

typedef struct tp_keyed {
    uint64_t key;
    int32_t place;
} tp_keyed;

/* It is stable. `spare` is room for as many. */
void tp_sort_keyed(tp_keyed *entries, tp_keyed *spare, int n);
