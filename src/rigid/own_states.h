/* A study's own states in `timestep`. Forces read them as they are at a step's start, or as foreseen for Moreau's
 * middle. They then follow the step's motion and forces in L-stable substeps, so they may be stiff. */
#pragma once

#include "mechanics/scene.h"

/* A signal that a rate reads as constant over the step, such as a contact's force. */
typedef struct tp_held_signal {
    const tp_signal *signal;
    tp_expr slot;
} tp_held_signal;

typedef struct tp_own_states {
    tp_scene *scene;
    int count, n_held;
    tp_expr *rates; /* of the scene's state, the time, the own states and the held signals */
    tp_held_signal *held;
    tp_expr *values, *drifts; /* slots: at the last step's end, and how fast each was then going */
    tp_expr trouble;          /* a slot: 0, or the reason why they could not be followed */
    tp_expr pending;          /* a slot, and a mask: the substeps have not reached the step's end */
    const tp_program *begin, *attempt, *finish;
    /* NULL unless a rate jumps with the states. `rates` then come to mix those of both sides, and these are the rest:
     * the rates as they were written, and slots with their means over the last step. */
    struct tp_boundaries *boundaries;
    tp_expr *plain_rates, *mean_rates;
} tp_own_states;

/* NULL if the study has none, or without memory. */
tp_own_states *tp_own_states_create(tp_scene *scene);
/* Their mean rates in an implicit step of this length, with all else held. NULL without memory. */
const tp_expr *tp_mean_own_rates(const tp_own_states *states, tp_expr length);
/* Takes expressions to their values after such a step. */
tp_map *tp_after_own_step(const tp_own_states *states, tp_expr length);
/* Has `program` set the states to what they are expected to be, so long after the last step. */
void tp_foresee_own_states(const tp_own_states *states, tp_program *program, tp_expr time);
/* `step` is the longest. With `chords`, a velocity is that of the whole step, and not of its end. `observe` is made to
 * read the held signals too. */
void tp_write_own_states(tp_own_states *states, const tp_response *response, tp_expr step, double refinement,
                         bool chords, tp_program *observe);
/* Brings the states of `lanes` up to the present time. Those that are there already stay as they are. */
void tp_follow_own_states(const tp_own_states *states, tp_pack *frame, tp_lane_set lanes);

/* own_sliding.c, in this order. */
void tp_find_own_boundaries(tp_own_states *states);
/* `moving` is d/dt within a step, with the states held. Gives a mask: they slide where a force jumps. */
tp_expr tp_let_states_slide(tp_own_states *states, tp_map *moving, tp_expr step);
void tp_write_mean_rates(tp_own_states *states, tp_program *begin, tp_program *finish, tp_expr span);
/* What an integral takes for `value` over the last step: the mix of both sides, if the states, which may be NULL, slid.
 */
tp_expr tp_mixed_integrand(const tp_own_states *states, tp_expr value, tp_expr step);
