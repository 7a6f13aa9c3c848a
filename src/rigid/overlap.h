/* The initial state, and overlap in it. */
#pragma once

#include "mechanics/scene.h"

/* Turns an expression of time and state into its value at the start of a row. */
tp_map *tp_initial_state_map(const tp_scene *scene);
/* A row in which any point starts in deep overlap is invalid. */
void tp_require_no_deep_overlap(const tp_scene *scene, tp_map *initially);
