/* The linear system of a Newton step in an island. If each item's impulses change by e - D du, the scaled velocities
 * change by the dx with (I + G'D G) dx = G'e. */
#pragma once

#include "rigid/island.h"

/* BLAS updates what lies beyond a group of panels once that has this many rows. Smaller systems get the same bits
 * everywhere. */
enum { TP_BLAS_ROWS = 104 };

/* An item's D. */
typedef struct tp_stiffness {
    bool acts; /* it is not 0 */
    double d[3][3];
} tp_stiffness;

typedef struct tp_system {
    const tp_envelope_kernels *kernels;
    tp_envelope matrix;
    tp_stiffness *stiffness; /* of each item; the caller fills it */
} tp_system;

tp_system *tp_system_create(int items, int velocities, tp_isa isa, tp_arena *arena); /* NULL without memory */
void tp_system_factor(tp_system *system, const tp_island *island);
/* Replaces b, which needs room for TP_PANEL more than the island's columns. A singular system gives NaN or infinity. */
void tp_system_solve(const tp_system *system, const tp_island *island, double *b);

/* BLAS takes each group of panels beyond which lie `blas_rows` rows or more. The first call, before the matrix is
 * filled, gives such panels a common end. The second factors it in place. */
void tp_envelope_widen(const tp_envelope *a, int blas_rows);
void tp_envelope_factor(const tp_envelope_kernels *kernels, const tp_envelope *a, int blas_rows);
