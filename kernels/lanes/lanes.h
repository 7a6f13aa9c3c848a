/* tp_real: TP_WIDTH rows in one hardware register. tp_mask: a comparison of two. Neither leaves kernels/.
 * Each operation gives the same bits on every instruction set, and intrinsics stay in this header. */
#pragma once

#include "base/pack.h"

#include <math.h>
#include <stdbool.h>

#if defined(TP_KERNEL_AVX512)
#include <immintrin.h>
#define TP_WIDTH 8
#define TP_ISA(name) name##_avx512
#define TP_INTRINSIC(name) _mm512_##name##_pd
#elif defined(TP_KERNEL_AVX2)
#include <immintrin.h>
#define TP_WIDTH 4
#define TP_ISA(name) name##_avx2
#define TP_INTRINSIC(name) _mm256_##name##_pd
#elif defined(TP_KERNEL_NEON)
#include <arm_neon.h>
#define TP_WIDTH 2
#define TP_ISA(name) name##_neon
#else
#define TP_WIDTH 2
#define TP_ISA(name) name##_generic
#endif

_Static_assert(TP_LANES % TP_WIDTH == 0, "a pack is a whole number of registers");
#define TP_REGISTERS (TP_LANES / TP_WIDTH) /* in a pack */
#define TP_EACH_REGISTER(r) for (int(r) = 0; (r) < TP_REGISTERS; (r)++)
#define TP_INLINE static inline __attribute__((always_inline))

/* A bit for the first lane of each register that has some of `lanes`. */
TP_INLINE tp_lane_set tp_live_registers(tp_lane_set lanes) {
    for (int shift = 1; shift < TP_WIDTH; shift *= 2) lanes |= lanes >> shift;
    return lanes & TP_ALL_LANES / ((1U << TP_WIDTH) - 1);
}
#define TP_EACH_LIVE_REGISTER(r, lanes)                                                                                \
    for (int64_t r##_left = tp_live_registers(lanes), (r) = 0;                                                         \
         r##_left && ((r) = (unsigned)__builtin_ctzll(r##_left) / TP_WIDTH, 1); r##_left &= r##_left - 1)

typedef double tp_real __attribute__((vector_size(8 * TP_WIDTH), may_alias));
typedef int64_t tp_mask __attribute__((vector_size(8 * TP_WIDTH), may_alias));
typedef double tp_unaligned_real __attribute__((vector_size(8 * TP_WIDTH), may_alias, aligned(8)));

/* Register r of a pack, to read or assign. */
#define TP_REAL(pack, r) (((tp_real *)(pack).lane)[r])
#define TP_MASK(pack, r) (((tp_mask *)(pack).lane)[r])

TP_INLINE tp_real tp_load(const double *from) { return *(const tp_unaligned_real *)from; }
TP_INLINE void tp_store(double *to, tp_real x) { *(tp_unaligned_real *)to = x; }
TP_INLINE tp_real tp_splat(double x) { return x - (tp_real){0}; }
TP_INLINE tp_real tp_vabs(tp_real x) { return (tp_real)((tp_mask)x & INT64_MAX); }

TP_INLINE tp_real tp_vselect(tp_mask m, tp_real yes, tp_real no) {
    return (tp_real)((m & (tp_mask)yes) | (~m & (tp_mask)no));
}

/* tp_vmin and tp_vmax give b if either is NaN. */
#ifdef TP_INTRINSIC
TP_INLINE tp_real tp_vfma(tp_real a, tp_real b, tp_real c) { return TP_INTRINSIC(fmadd)(a, b, c); }
TP_INLINE tp_real tp_vsqrt(tp_real x) { return TP_INTRINSIC(sqrt)(x); }
TP_INLINE tp_real tp_vfloor(tp_real x) { return TP_INTRINSIC(floor)(x); }
TP_INLINE tp_real tp_vmin(tp_real a, tp_real b) { return TP_INTRINSIC(min)(a, b); }
TP_INLINE tp_real tp_vmax(tp_real a, tp_real b) { return TP_INTRINSIC(max)(a, b); }
#else
#ifdef TP_KERNEL_NEON
TP_INLINE tp_real tp_vfma(tp_real a, tp_real b, tp_real c) { return vfmaq_f64(c, a, b); }
TP_INLINE tp_real tp_vsqrt(tp_real x) { return vsqrtq_f64(x); }
TP_INLINE tp_real tp_vfloor(tp_real x) { return vrndmq_f64(x); }
#else
TP_INLINE tp_real tp_vfma(tp_real a, tp_real b, tp_real c) {
    return (tp_real){fma(a[0], b[0], c[0]), fma(a[1], b[1], c[1])};
}
TP_INLINE tp_real tp_vsqrt(tp_real x) { return (tp_real){sqrt(x[0]), sqrt(x[1])}; }
TP_INLINE tp_real tp_vfloor(tp_real x) { return (tp_real){floor(x[0]), floor(x[1])}; }
#endif
TP_INLINE tp_real tp_vmin(tp_real a, tp_real b) { return tp_vselect(a < b, a, b); }
TP_INLINE tp_real tp_vmax(tp_real a, tp_real b) { return tp_vselect(a > b, a, b); }
#endif

/* from[at], for whole numbers `at` below 2^31. */
TP_INLINE tp_real tp_vgather(const double *from, tp_real at) {
    typedef int32_t whole __attribute__((vector_size(4 * TP_WIDTH)));
    whole index = __builtin_convertvector(at, whole);
    tp_real found = {0};
    _Pragma("GCC unroll 8") for (int i = 0; i < TP_WIDTH; i++) found[i] = from[index[i]];
    return found;
}

/* A bit for each row of the register in which m holds. */
TP_INLINE unsigned tp_mask_bits(tp_mask m) {
#if defined(TP_KERNEL_AVX512)
    return _mm512_movepi64_mask((__m512i)m);
#elif defined(TP_KERNEL_AVX2)
    return (unsigned)_mm256_movemask_pd((__m256d)m);
#else
    return (unsigned)(m[0] & 1) | (unsigned)(m[1] & 2);
#endif
}

TP_INLINE bool tp_any(tp_mask m) { return tp_mask_bits(m) != 0; }

/* The lanes in which a pack of masks holds. */
TP_INLINE tp_lane_set tp_lanes_where(const tp_pack *masks) {
    tp_lane_set set = 0;
    TP_EACH_REGISTER (r) set |= (tp_lane_set)tp_mask_bits(TP_MASK(*masks, r)) << (r * TP_WIDTH);
    return set;
}
