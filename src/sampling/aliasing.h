/* Sobol' points resolve some interactions of parameters late. Until they do, it shifts every block of points alike, so
 * no difference between blocks shows it; and as they do, the blocks differ far more than the whole errs. But the
 * values' Walsh spectrum tells which parameters act, alone or together, and the direction numbers when that is
 * resolved.
 */
#pragma once

#include "base/arena.h"
#include "sampling/spectrum.h"

typedef struct tp_aliasing tp_aliasing;

/* For the first so many dimensions. It lives in `arena`. NULL without memory. */
tp_aliasing *tp_aliasing_create(tp_arena *arena, int dimensions);

/* Finds the terms that stand out among the values of the first 2^bits points. Gives the h of net.c that they have at
 * each level up to `last`, where the last stands for all further ones too. False if none stands out.
 * Peaks that no term explains may come from one that the points have not resolved, so `stray` is what those add to the
 * variance of the points' sum, for each point. */
bool tp_model_terms(tp_aliasing *aliasing, const double *values, int bits, int last, double *h, double *stray);
