/* A solid in a socket, which is side 0 of the search: a ball whose radius is negative. Only vertices can touch it, and
 * the first to do so is further from its centre than its neighbours are. */
#pragma once

#include "geometry/manifold.h"

/* What the functions of solid.h do with it. The second is of the core. */
void tp_find_in_hollow(const tp_side side[2], const tp_motion *a_to_b, const tp_reach *reach, tp_pair_visit visit,
                       void *context);
tp_witness tp_nearest_in_hollow(const tp_side side[2], const tp_motion *a_to_b);

/* Lists the furthest vertices, with one beyond the capacity if there are more, and sets the manifold's depth and for
 * how long it holds. */
void tp_list_furthest(tp_manifold *m, const tp_encounter *e, double tolerance, const tp_manifold_point *old, int n_old);
