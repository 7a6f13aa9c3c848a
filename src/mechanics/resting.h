/* What friction keeps of the way to an equilibrium: the springs of compliant points, and the preload of rigid ones. */
#pragma once

#include "mechanics/scene.h"

/* In the build's `rest`, the positions are followed by each contact's preload [N], and then by these numbers for each
 * point: its friction on side B over its limit, in the axes of a grip's shear; of a slot, its first arm, which is huge
 * if it has no friction; and, of the first point between two bodies, their preload. */
enum { TP_RESTING_RHO, TP_RESTING_ARM = 3, TP_RESTING_PRELOAD = 6, TP_RESTING_SIZE };

/* That ratio for a point that is closed at the start. */
tp_vec tp_resting_rho(const tp_scene *scene, int point);

/* Whether a contact, or any, is one of rigid shapes that has friction. */
bool tp_may_wedge(const tp_scene *scene, int contact);
bool tp_may_be_wedged(const tp_scene *scene);
/* The end of the run of points that have the contact and the bodies of the first. */
int tp_end_of_body_pair(const tp_scene *scene, int first);
/* The check that the loads keep up the preload that a rigid contact had at the equilibrium. */
tp_check tp_preload_check(tp_scene *scene, const tp_response *response, int contact);
/* The check that the analysis takes the equilibrium for one too. Rigid friction may allow it another answer. */
tp_check tp_rest_check(tp_scene *scene, const tp_response *response);
