/* The generator matrices of the Sobol' sequence. */
#pragma once

#include "kernels/draw/draw.h"

enum { TP_SOBOL_DIMENSIONS = 1111 };

/* Fills the first `count` dimensions. */
void tp_sobol_directions(int count, tp_sobol_axis *axes);
