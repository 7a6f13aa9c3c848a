#pragma once

#include <math.h>

/* Through exp, at half the cost of libm's tanh. */
static inline double quick_tanh(double x) { return fabs(x) > 19 ? copysign(1, x) : 1 - 2 / (exp(2 * x) + 1); }
