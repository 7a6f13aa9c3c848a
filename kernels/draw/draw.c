#include "kernels/draw/draw.h"
#include "kernels/lanes/lanes.h"

#include <Random123/philox.h>

typedef uint64_t words __attribute__((vector_size(8 * TP_WIDTH), may_alias));
#define WORDS(pack, r) (((words *)(pack).bits)[r])

/* The middle of one of 2^52 equal cells, chosen by the top bits. */
TP_INLINE tp_real to_probability(words x) { return (tp_real)(x >> 12 | 0x3ff0000000000000U) - (1 - 0x1p-53); }
/* Of whole numbers below 2^52. */
TP_INLINE tp_real to_real(words x) { return (tp_real)(x | 0x4330000000000000U) - 0x1p52; }

static void draw_random(tp_stream stream, const tp_pack *restrict index, tp_pack *restrict out) {
    philox4x32_key_t key = {{(uint32_t)stream.seed, (uint32_t)(stream.seed >> 32)}};
    for (int l = 0; l < TP_LANES; l++) {
        uint64_t i = (uint64_t)index->bits[l];
        philox4x32_ctr_t counter = {
            {(uint32_t)i, (uint32_t)(i >> 32), (uint32_t)stream.name, (uint32_t)(stream.name >> 32)}};
        counter = philox4x32(counter, key);
        out->bits[l] = (int64_t)((uint64_t)counter.v[0] << 32 | counter.v[1]);
    }
    TP_EACH_REGISTER (r) TP_REAL(*out, r) = to_probability(WORDS(*out, r));
}

TP_INLINE words swap_fields(words x, int width, uint64_t low) { return (x >> width & low) | (x & low) << width; }

TP_INLINE words reverse_bits(words x) {
    x = swap_fields(x, 1, 0x5555555555555555U);
    x = swap_fields(x, 2, 0x3333333333333333U);
    x = swap_fields(x, 4, 0x0f0f0f0f0f0f0f0fU);
    x = swap_fields(x, 8, 0x00ff00ff00ff00ffU);
    x = swap_fields(x, 16, 0x0000ffff0000ffffU);
    return x >> 32 | x << 32;
}

/* Owen's nested scrambling by hashing, after Laine and Karras. Carries run upwards only, so each step flips a digit
 * by a function of the key and the digits before it. The added key makes every point uniform. */
TP_INLINE words scramble(words x, const uint64_t key[2]) {
    x ^= x * 0x9e3779b97f4a7c16U;
    x += key[0];
    x *= key[1] >> 32 | 1;
    x ^= x * 0xbf58476d1ce4e5baU;
    x += key[1];
    x ^= x * 0x94d049bb133111ecU;
    x *= key[0] >> 32 | 1;
    return x ^ x * 0xd6e8feb86659fd92U;
}

/* A point is the xor of the directions of its index's bits. Most of a pack's bits are the same in every lane. */
static void draw_sobol(const tp_sobol_axis *axis, const tp_pack *index, tp_pack *out) {
    uint64_t in_all = UINT64_MAX, in_any = 0, shared = 0;
    for (int l = 0; l < TP_LANES; l++) {
        in_all &= (uint64_t)index->bits[l];
        in_any |= (uint64_t)index->bits[l];
    }
    for (uint64_t left = in_all; left; left &= left - 1) shared ^= axis->direction[__builtin_ctzll(left)];
    words x[TP_REGISTERS] = {0};
    for (uint64_t left = in_any & ~in_all; left; left &= left - 1) {
        int k = __builtin_ctzll(left);
        TP_EACH_REGISTER (r) x[r] ^= -(WORDS(*index, r) >> k & 1) & axis->direction[k];
    }
    TP_EACH_REGISTER (r) TP_REAL(*out, r) = to_probability(reverse_bits(scramble(x[r] ^ shared, axis->scramble)));
}

/* Half a round of a Feistel network: moved = (moved + hash(fixed, key)) mod size. */
TP_INLINE void feistel(uint32_t *restrict moved, const uint32_t *restrict fixed, uint32_t key, uint32_t size) {
    for (int l = 0; l < TP_LANES; l++) {
        uint32_t h = (fixed[l] + key) * 0x9e3779b1U;
        h = (h ^ h >> 16) * 0x85ebca6bU;
        h = (h ^ h >> 13) * 0xc2b2ae35U;
        uint32_t sum = moved[l] + (uint32_t)((uint64_t)h * size >> 32);
        moved[l] = sum >= size ? sum - size : sum;
    }
}

/* The network permutes the grid. A lane that lands beyond `count` goes round again, which permutes the cells below. */
static void draw_shuffle(const tp_shuffle *shuffle, const tp_pack *index, tp_pack *shuffled) {
    uint32_t x[TP_LANES], y[TP_LANES];
    for (int l = 0; l < TP_LANES; l++) {
        x[l] = (uint32_t)((uint64_t)index->bits[l] % shuffle->width);
        y[l] = (uint32_t)((uint64_t)index->bits[l] / shuffle->width);
    }
    for (tp_lane_set pending = TP_ALL_LANES; pending;) {
        for (int k = 0; k < shuffle->rounds; k += 2) {
            feistel(y, x, shuffle->key[k], shuffle->height);
            feistel(x, y, shuffle->key[k + 1], shuffle->width);
        }
        TP_EACH_LANE (l, pending) {
            shuffled->bits[l] = (int64_t)y[l] * shuffle->width + x[l];
            if (shuffled->bits[l] < shuffle->count) pending &= ~((tp_lane_set)1 << l);
        }
    }
}

/* The offset is coarsened so that stratum + offset is exact, and the quotient cannot round out of the stratum. */
static void draw_stratify(int64_t count, const tp_pack *stratum, tp_pack *probability) {
    double cells = (double)((uint64_t)1 << (__builtin_clzll((uint64_t)count) - 14));
    TP_EACH_REGISTER (r) {
        tp_real offset = (tp_vfloor(TP_REAL(*probability, r) * cells) + 0.5) * (1 / cells);
        TP_REAL(*probability, r) = (to_real(WORDS(*stratum, r)) + offset) / (double)count;
    }
}

static void draw_mix(int last, const double *weights, const int *which, tp_pack *packs) {
    tp_real sum[TP_REGISTERS] = {0};
    for (int k = 0; k <= last; k++)
        TP_EACH_REGISTER (r) sum[r] += weights[k] * TP_REAL(packs[which[k]], r);
    TP_EACH_REGISTER (r) TP_REAL(packs[which[last]], r) = sum[r];
}

const tp_draw_kernels TP_ISA(tp_draw_kernel) = {draw_random, draw_sobol, draw_shuffle, draw_stratify, draw_mix};
