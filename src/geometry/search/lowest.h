/* The manifold of a lone polyhedron of many vertices on a half-space or a wide face, by a walk along its edges. Its
 * cost does not grow with their number. */
#pragma once

#include "geometry/manifold.h"

bool tp_can_walk(const tp_side side[2]);

/* Lists the lowest vertices, with one beyond the capacity if there are more, and sets the manifold's depth and for how
 * long it holds. Gives the most that the sides may turn [rad]; or 0, with nothing listed, if there is no such face, or
 * the walk found too many.
 */
double tp_list_lowest(tp_manifold *m, const tp_encounter *e, double tolerance, const tp_manifold_point *old, int n_old);
