/* Choosing the modes of touching points that have no normal speed. */
#pragma once

#include "events/laws/problems.h"

/* A point with friction either slips, or is `from_rest`. `scale` is the size of the accelerations.
 * Leaves the forces of the modes that it finds, and gives by how much they miss a law, in scales; or NaN if it finds
 * none that is stable. */
double tp_choose_modes(tp_problems *problems, tp_cluster *c, double scale);
