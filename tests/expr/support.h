/* What the tests of expressions, programs and functions share. */
#pragma once

#include "base/isa.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define EACH_ISA(isa)                                                                                                  \
    for (tp_isa(isa) = 0; (isa) < TP_ISA_COUNT; (isa)++)                                                               \
        if (tp_isa_available(isa))

static inline double uniform(uint64_t *seed, double low, double high) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return low + (high - low) * (double)(*seed >> 11) * 0x1p-53;
}

static inline int below(uint64_t *seed, int count) { return (int)uniform(seed, 0, count); }

/* All NaNs count as one. */
static inline bool same_bits(double a, double b) { return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b); }
