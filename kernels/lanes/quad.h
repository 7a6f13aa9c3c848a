/* tp_quad: four numbers of one row, whatever the width of a register. They need not be aligned in memory. */
#pragma once

#include "kernels/lanes/lanes.h"

#ifdef TP_INTRINSIC
typedef __m256d tp_quad;

TP_INLINE tp_quad tp_quad_load(const double *from) { return _mm256_loadu_pd(from); }
TP_INLINE void tp_quad_store(double *to, tp_quad x) { _mm256_storeu_pd(to, x); }
TP_INLINE tp_quad tp_quad_splat(double x) { return _mm256_set1_pd(x); }
TP_INLINE tp_quad tp_quad_of3(double a, double b, double c) { return (tp_quad){a, b, c, 0}; }
TP_INLINE tp_quad tp_quad_mul(tp_quad a, tp_quad b) { return a * b; }
TP_INLINE tp_quad tp_quad_fma(tp_quad a, tp_quad b, tp_quad c) { return _mm256_fmadd_pd(a, b, c); }
TP_INLINE tp_quad tp_quad_less(tp_quad c, tp_quad a, tp_quad b) { return _mm256_fnmadd_pd(a, b, c); } /* c - a b */
TP_INLINE double tp_quad_sum3(tp_quad x) { return x[0] + x[2] + x[1]; }
#else
typedef struct tp_quad {
    tp_real low, high;
} tp_quad;

TP_INLINE tp_quad tp_quad_load(const double *from) { return (tp_quad){tp_load(from), tp_load(from + 2)}; }
TP_INLINE void tp_quad_store(double *to, tp_quad x) { tp_store(to, x.low), tp_store(to + 2, x.high); }
TP_INLINE tp_quad tp_quad_splat(double x) { return (tp_quad){tp_splat(x), tp_splat(x)}; }
TP_INLINE tp_quad tp_quad_of3(double a, double b, double c) { return (tp_quad){{a, b}, {c, 0}}; }
TP_INLINE tp_quad tp_quad_mul(tp_quad a, tp_quad b) { return (tp_quad){a.low * b.low, a.high * b.high}; }
TP_INLINE tp_quad tp_quad_fma(tp_quad a, tp_quad b, tp_quad c) {
    return (tp_quad){tp_vfma(a.low, b.low, c.low), tp_vfma(a.high, b.high, c.high)};
}
TP_INLINE tp_quad tp_quad_less(tp_quad c, tp_quad a, tp_quad b) {
    return tp_quad_fma((tp_quad){-a.low, -a.high}, b, c);
}
TP_INLINE double tp_quad_sum3(tp_quad x) { return x.low[0] + x.high[0] + x.low[1]; }
#endif
