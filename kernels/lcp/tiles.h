/* What the LCP kernels need beyond lanes.h: part of a register, a square of registers, and one value from many. */
#pragma once

#include "kernels/lanes/lanes.h"

#ifdef TP_SANITIZED /* which would take minutes to compile unrolled */
#define TP_UNROLL
#else
#define TP_UNROLL _Pragma("GCC unroll 16")
#endif
/* Stops the compiler from copying to the stack all that a loop reads through `pointer`. */
#define TP_READ_AFRESH(pointer) __asm__ volatile("" : "+r"(pointer))
#define TP_AT(pointer) (*(tp_real *)(pointer))

/* The first `count` values, which may be none or more than fit; zeros for the rest. */
TP_INLINE tp_real tp_load_first(const double *from, int count) {
    if (count >= TP_WIDTH) return tp_load(from);
    if (count <= 0) return tp_splat(0);
#if defined(TP_KERNEL_AVX512)
    return _mm512_maskz_loadu_pd((__mmask8)((1U << count) - 1), from);
#elif defined(TP_KERNEL_AVX2)
    return _mm256_maskload_pd(from, (__m256i)((tp_mask){0, 1, 2, 3} < count));
#else
    return (tp_real){from[0], 0};
#endif
}

TP_INLINE void tp_store_first(double *to, tp_real x, int count) {
    if (count >= TP_WIDTH) {
        tp_store(to, x);
    } else if (count > 0) {
#if defined(TP_KERNEL_AVX512)
        _mm512_mask_storeu_pd(to, (__mmask8)((1U << count) - 1), x);
#else
        for (int i = 0; i < count; i++) to[i] = x[i];
#endif
    }
}

/* tp_vselect(a < b, yes, no) and its like, without a mask in a vector register on the way. */
#if defined(TP_KERNEL_AVX512)
typedef __mmask8 tp_test;
TP_INLINE tp_test tp_less(tp_real a, tp_real b) { return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ); }
TP_INLINE tp_test tp_at_most(tp_real a, tp_real b) { return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ); }
TP_INLINE tp_test tp_equal(tp_real a, tp_real b) { return _mm512_cmp_pd_mask(a, b, _CMP_EQ_OQ); }
TP_INLINE tp_real tp_pick(tp_test t, tp_real yes, tp_real no) { return _mm512_mask_blend_pd(t, no, yes); }
TP_INLINE unsigned tp_test_bits(tp_test t) { return t; }
#else
typedef tp_mask tp_test;
TP_INLINE tp_test tp_less(tp_real a, tp_real b) { return a < b; }
TP_INLINE tp_test tp_at_most(tp_real a, tp_real b) { return a <= b; }
TP_INLINE tp_test tp_equal(tp_real a, tp_real b) { return a == b; }
TP_INLINE tp_real tp_pick(tp_test t, tp_real yes, tp_real no) {
#if defined(TP_KERNEL_AVX2)
    tp_real picked; /* GCC makes two or three instructions of the intrinsic */
    __asm__("vblendvpd %3, %2, %1, %0" : "=x"(picked) : "x"(no), "xm"(yes), "x"(t));
    return picked;
#else
    return tp_vselect(t, yes, no);
#endif
}
TP_INLINE unsigned tp_test_bits(tp_test t) { return tp_mask_bits(t); }
#endif
#define TP_NO_LANE ((tp_test){0})

#if TP_WIDTH == 8
#define TP_LOW_1 0, 8, 2, 10, 4, 12, 6, 14
#define TP_HIGH_1 1, 9, 3, 11, 5, 13, 7, 15
#define TP_LOW_2 0, 1, 8, 9, 4, 5, 12, 13
#define TP_HIGH_2 2, 3, 10, 11, 6, 7, 14, 15
#define TP_LOW_4 0, 1, 2, 3, 8, 9, 10, 11
#define TP_HIGH_4 4, 5, 6, 7, 12, 13, 14, 15
#elif TP_WIDTH == 4
#define TP_LOW_1 0, 4, 2, 6
#define TP_HIGH_1 1, 5, 3, 7
#define TP_LOW_2 0, 1, 4, 5
#define TP_HIGH_2 2, 3, 6, 7
#else
#define TP_LOW_1 0, 2
#define TP_HIGH_1 1, 3
#endif

/* Swaps the off-diagonal blocks of side `step` in each square of twice that side. */
#define TP_SWAP_BLOCKS(tile, step)                                                                                     \
    TP_UNROLL for (int i = 0; i < TP_WIDTH; i++) {                                                                     \
        if (i & (step)) continue;                                                                                      \
        tp_real upper = (tile)[i], lower = (tile)[i | (step)];                                                         \
        (tile)[i] = __builtin_shufflevector(upper, lower, TP_LOW_##step);                                              \
        (tile)[i | (step)] = __builtin_shufflevector(upper, lower, TP_HIGH_##step);                                    \
    }

TP_INLINE void tp_transpose(tp_real tile[TP_WIDTH]) {
    TP_SWAP_BLOCKS(tile, 1)
#if TP_WIDTH >= 4
    TP_SWAP_BLOCKS(tile, 2)
#endif
#if TP_WIDTH >= 8
    TP_SWAP_BLOCKS(tile, 4)
#endif
}

/* The least value, in every lane. No value may be NaN. */
TP_INLINE tp_real tp_least(tp_real x) {
#if TP_WIDTH == 8
    x = tp_vmin(x, __builtin_shufflevector(x, x, 4, 5, 6, 7, 0, 1, 2, 3));
    x = tp_vmin(x, __builtin_shufflevector(x, x, 2, 3, 0, 1, 6, 7, 4, 5));
    return tp_vmin(x, __builtin_shufflevector(x, x, 1, 0, 3, 2, 5, 4, 7, 6));
#elif TP_WIDTH == 4
    x = tp_vmin(x, _mm256_permute2f128_pd(x, x, 1)); /* GCC's own choice, vpermpd, is slow on Zen */
    return tp_vmin(x, _mm256_permute_pd(x, 5));
#else
    return tp_vmin(x, __builtin_shufflevector(x, x, 1, 0));
#endif
}

TP_INLINE tp_real tp_greatest(tp_real x) { return -tp_least(-x); }

/* 0, 1, 2 and so on. */
TP_INLINE tp_real tp_lane_numbers(void) {
    tp_real numbers = {0};
    TP_UNROLL for (int i = 0; i < TP_WIDTH; i++) numbers[i] = i;
    return numbers;
}

/* x, with lane k taken from `other`. */
TP_INLINE tp_real tp_with_lane(tp_real x, tp_real other, int k) {
#if defined(TP_KERNEL_AVX512)
    return _mm512_mask_blend_pd((__mmask8)(1U << k), x, other);
#elif defined(TP_KERNEL_AVX2)
    return k == 0 ? _mm256_blend_pd(x, other, 1)
           : k == 1 ? _mm256_blend_pd(x, other, 2)
           : k == 2 ? _mm256_blend_pd(x, other, 4)
                    : _mm256_blend_pd(x, other, 8);
#else
    x[k] = other[k];
    return x;
#endif
}

/* Lane k's value, in every lane. */
TP_INLINE tp_real tp_broadcast(tp_real x, int k) {
#if defined(TP_KERNEL_AVX512)
    return _mm512_permutexvar_pd(_mm512_set1_epi64(k), x);
#else
    return tp_splat(x[k]);
#endif
}

/* The power of two p with 1 <= p x < 2, for x of an ordinary size; 1 for 0. */
TP_INLINE tp_real tp_unit_scale(tp_real x) {
    tp_real ordinary = tp_vmin(tp_vmax(x, tp_splat(0x1p-1000)), tp_splat(0x1p1000));
    tp_real scale = (tp_real)((INT64_C(2046) << 52) - ((tp_mask)ordinary & (INT64_C(2047) << 52)));
    return tp_pick(tp_less(tp_splat(0), x), scale, tp_splat(1));
}

/* Gathers the bits of 0 x, which is a zero if x is finite, and NaN if not. */
TP_INLINE tp_mask tp_taint(tp_mask taint, tp_real x) { return taint | (tp_mask)(x * 0.0); }
TP_INLINE tp_test tp_untainted(tp_mask taint) { return tp_equal((tp_real)taint, tp_splat(0)); }
TP_INLINE bool tp_all(tp_test t) { return tp_test_bits(t) == (1U << TP_WIDTH) - 1; }
