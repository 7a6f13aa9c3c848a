/* Overlap in the initial state. */
#pragma once

#include "mechanics/scene.h"

/* A row in which any point starts in deep overlap is invalid. */
void tp_require_no_deep_overlap(const tp_scene *scene, tp_map *initially);
