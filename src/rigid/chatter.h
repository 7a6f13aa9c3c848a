/* In `timestep` a force that jumps with a velocity, as -F sign(v) does, cannot slide along its switch. It turns back
 * and forth from step to step. The motion and the integral of a force converge all the same, but a peak or a count is
 * wrong at any step. This finds where. */
#pragma once

#include "mechanics/scene.h"

typedef struct tp_chatter tp_chatter;

/* Whether chatter can leave the output undefined in some row. */
bool tp_chatter_may_spoil(const tp_plan *plan, const tp_output *output);

/* `previous_time` is that of the last observation. NULL if no force can chatter, or without memory. */
tp_chatter *tp_chatter_create(tp_scene *scene, tp_program *observe, tp_map *observer, tp_expr previous_time);
/* A mask: chatter spoils what `reducer` makes of a plan's expression now, and may have since tp_chatter_onset. */
tp_expr tp_chatters(tp_chatter *chatter, tp_expr value, tp_reducer reducer);
/* The time of the observation before the last: chatter shows only that much later. */
tp_expr tp_chatter_onset(tp_chatter *chatter);
/* The reason of a row that cannot do without the `kind` of thing that has this name. */
tp_expr tp_chatter_reason(const tp_chatter *chatter, const char *kind, const char *name);
