/* The mass of planar shapes of which some are outlines. docs/mass.md has the method. */
#pragma once

#include "geometry/mass/mass.h"

/* Their results are a union's, and have no size if an outline has a flaw or there was no memory. NULL without memory.
 */
tp_pieces *tp_outline_pieces_of(tp_arena *arena, const tp_shape *shapes, int count);
