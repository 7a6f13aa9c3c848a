#include "stats/order.h"

enum { FEW = 24, MOST_BITS = 11 };

static void insertion_sort(tp_keyed *entries, int n) {
    for (int i = 1, j; i < n; i++) {
        tp_keyed moved = entries[i];
        for (j = i; j > 0 && entries[j - 1].key > moved.key; j--) entries[j] = entries[j - 1];
        entries[j] = moved;
    }
}

/* Radix sort on the highest bits in which keys differ, about a bucket for each entry, and then on each bucket. */
void tp_sort_keyed(tp_keyed *entries, tp_keyed *spare, int n) {
    if (n <= FEW) {
        insertion_sort(entries, n);
        return;
    }
    uint64_t differ = 0;
    for (int i = 1; i < n; i++) differ |= entries[i].key ^ entries[0].key;
    if (!differ) return;
    int bits = n >> MOST_BITS ? MOST_BITS : 32 - __builtin_clz((unsigned)n), next[(1 << MOST_BITS) + 1];
    int buckets = 1 << bits, shift = differ >> bits ? 64 - bits - __builtin_clzll(differ) : 0;
    uint64_t mask = (uint64_t)buckets - 1;
    memset(next, 0, (size_t)(buckets + 1) * sizeof *next);
    for (int i = 0; i < n; i++) next[(entries[i].key >> shift & mask) + 1]++;
    for (int b = 0; b < buckets; b++) next[b + 1] += next[b];
    for (int i = 0; i < n; i++) spare[next[entries[i].key >> shift & mask]++] = entries[i];
    memcpy(entries, spare, (size_t)n * sizeof *entries);
    for (int b = 0, start = 0; b < buckets; start = next[b++])
        if (next[b] - start > FEW) tp_sort_keyed(entries + start, spare, next[b] - start);
    insertion_sort(entries, n); /* of the small buckets */
}
