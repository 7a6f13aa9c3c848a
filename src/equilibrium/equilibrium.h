/* The stable rest that is nearest the given pose, under the loads at t = 0. It is found before any analysis, for a pack
 * of rows at once, in the frame in which they are set up. */
#pragma once

#include "driver/build.h"

typedef struct tp_equilibrium tp_equilibrium;
typedef struct tp_rest_work tp_rest_work; /* one thread's */

/* Writes the search. Scenes that are made later start from its answer, and a row without one is invalid. NULL on a
 * failure, which the build tells. */
const tp_equilibrium *tp_write_equilibrium(tp_build *build);

tp_rest_work *tp_rest_work_create(const tp_equilibrium *search, tp_arena *arena); /* NULL without memory */
void tp_rest_work_destroy(tp_rest_work *work);

/* For the first `count` lanes. The set-up program has run in `frame`, and this does the rest of its work. */
void tp_find_equilibrium(tp_rest_work *work, tp_pack *frame, int count);
