/* The joints of a scene as one system, G W G', at one pose. */
#pragma once

#include "mechanics/details.h"

typedef struct tp_linkage tp_linkage;

/* `bodies` are the scene's or its initial ones. NULL on a failure. */
tp_linkage *tp_linkage_create(const tp_scene *scene, const tp_scene_body *bodies);

/* For each joint row, a mask: it repeats what other rows already hold. */
const tp_expr *tp_linkage_redundant_rows(const tp_linkage *linkage);

/* Adds to `motion`, which has a value for each velocity, the change of least kinetic energy that takes away `excess`,
 * which has one for each joint row. `excess` becomes the multipliers of that change. False without memory. */
bool tp_linkage_correct(const tp_linkage *linkage, tp_expr *excess, tp_expr *motion);
/* Changes `velocities`, the bodies' own, so that they keep the joints. */
bool tp_linkage_keep_velocities(const tp_linkage *linkage, tp_expr *velocities);
/* Replaces multipliers by the least ones that have the same effect. */
bool tp_linkage_relax(const tp_linkage *linkage, tp_expr *multipliers);
/* Changes the accelerations so that they keep the joints, and gives the least reactions that do so. */
const tp_expr *tp_linkage_keep_accelerations(const tp_linkage *linkage, tp_expr *accelerations);
/* For each joint, a mask: it has come apart by more than `tolerance` of its size, and no motion can close it. */
const tp_expr *tp_linkage_contradictions(const tp_linkage *linkage, tp_expr tolerance);
