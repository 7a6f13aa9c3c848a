/* Overlap in the initial state. */
#pragma once

#include "mechanics/scene.h"

/* A mask: at `gap`, the point overlaps too far to start from. */
tp_expr tp_deep_overlap(const tp_scene *scene, const tp_scene_point *point, tp_expr gap);
/* The reason of a row in which a search finds that. */
/* The same for a turned shape's pair, whether or not a point of it exists. */
tp_expr tp_is_pair_sunk(const tp_scene *scene, const tp_scene_point *point);
int tp_deep_start_reason(tp_build *build);
/* A row in which any point starts in deep overlap is invalid. Slots that vary are left to the row's own search. */
void tp_require_no_deep_overlap(const tp_scene *scene, tp_map *initially);
