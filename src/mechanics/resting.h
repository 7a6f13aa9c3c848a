/* The friction that holds a compliant scene at its equilibrium, from which the points' springs start. */
#pragma once

#include "mechanics/scene.h"

/* In the build's `rest`, the positions are followed by these numbers for each point: its friction on side B over its
 * limit, in the axes of a grip's shear; and, of a slot, its first arm, which is huge if it has no friction. */
enum { TP_RESTING_RHO, TP_RESTING_ARM = 3, TP_RESTING_SIZE = 6 };

/* That ratio for a point that is closed at the start. */
tp_vec tp_resting_rho(const tp_scene *scene, int point);
