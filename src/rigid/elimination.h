/* Takes equality rows out of a problem in scaled velocities, x = A'f + G'p with A x + b = 0. The rows of A may be
 * redundant: a singular value decomposition finds their rank. Matrices are stored row by row. */
#pragma once

#include "base/arena.h"

typedef struct tp_elimination tp_elimination;

/* For up to so many rows and columns of A. NULL without memory. */
tp_elimination *tp_elimination_create(int rows, int columns, tp_arena *arena);

/* Factors A, and overwrites it. Its rows should be of like size. False if LAPACKE fails. */
bool tp_eliminate(tp_elimination *elimination, int rows, int columns, double *a, const double *b);

/* Turns a row g, whose rate is g x + q, into one whose rate is g G'p + q once the equalities hold, where G has such
 * rows too. Gives the new q. */
double tp_reduce_row(const tp_elimination *elimination, double *g, double q);

/* The least multipliers f, given G'p of the rows as they were before they were reduced. */
void tp_equality_multipliers(const tp_elimination *elimination, const double *applied, double *f);
