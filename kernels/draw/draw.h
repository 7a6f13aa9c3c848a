/* Probabilities, strictly between 0 and 1, for a pack of replicates. */
#pragma once

#include "base/isa.h"
#include "base/pack.h"

enum { TP_INDEX_BITS = 48 }; /* a replicate's index is below 2^48 */

/* Independent streams differ in either number. */
typedef struct tp_stream {
    uint64_t seed, name;
} tp_stream;

/* One dimension of a scrambled Sobol' sequence. Directions have their first binary digit in the lowest bit. */
typedef struct tp_sobol_axis {
    uint64_t direction[TP_INDEX_BITS];
    uint64_t scramble[2];
} tp_sobol_axis;

enum { TP_MAX_SHUFFLE_ROUNDS = 24 };

/* A keyed permutation of 0 to count - 1, laid out on a grid of width by height >= count cells. */
typedef struct tp_shuffle {
    int64_t count;
    uint32_t width, height;
    int rounds; /* even */
    uint32_t key[TP_MAX_SHUFFLE_ROUNDS];
} tp_shuffle;

typedef struct tp_draw_kernels {
    void (*random)(tp_stream stream, const tp_pack *index, tp_pack *out);
    void (*sobol)(const tp_sobol_axis *axis, const tp_pack *index, tp_pack *out);
    void (*shuffle)(const tp_shuffle *shuffle, const tp_pack *index, tp_pack *shuffled);
    /* Moves each probability into its stratum, of `count` equal ones. */
    void (*stratify)(int64_t count, const tp_pack *stratum, tp_pack *probability);
    /* scores[last] = the sum over k <= last of weights[k] scores[k], where score k is packs[which[k]]. */
    void (*mix)(int last, const double *weights, const int *which, tp_pack *packs);
} tp_draw_kernels;

TP_DECLARE_KERNELS(tp_draw_kernels, tp_draw_kernel);
