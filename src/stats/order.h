/* Doubles as integers that sort alike, and a hash for picking rows. */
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

/* Output `index` of the SplitMix64 generator. */
static inline uint64_t tp_scatter(uint64_t index) {
    uint64_t x = (index + 1) * 0x9e3779b97f4a7c15U;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}
