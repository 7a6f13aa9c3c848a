/* Sobol' points resolve the interaction of some pairs of parameters late. Until they do, it shifts every block of
 * points alike, so no difference between blocks shows it. But the direction numbers tell when each pair is resolved,
 * and the terms' Walsh spectrum tells which pairs interact. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

enum { TP_NET_LEVELS = 48, TP_SPECTRUM_POINTS = 1024, TP_DECAYS = 7 };

typedef struct tp_aliasing tp_aliasing;

/* For the first so many dimensions. It lives in `arena`. NULL without memory. */
tp_aliasing *tp_aliasing_create(tp_arena *arena, int dimensions);

/* The h of net.c at each level that the interacting pairs would give, for several degrees of roughness. `terms`
 * are those of the first `count` points, a power of two, and are overwritten. Levels far beyond `last` are left
 * incomplete. False if no pair stands out. */
bool tp_model_pairs(tp_aliasing *aliasing, double *terms, int count, int last, double h[TP_DECAYS][TP_NET_LEVELS]);
