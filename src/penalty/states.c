/* Which of a scene's coordinates are integrated. */
#include "penalty/writer.h"

#include <math.h>

/* A velocity without acceleration never changes, and nor does its position if it starts as 0. */
static bool never_changes(const tp_writer *w, int state, const tp_expr *projected) {
    const tp_scene *scene = w->scene;
    if (projected[state] != scene->state[state]) return false;
    if (state >= scene->n_positions) return tp_is_value(w->response->acceleration[state - scene->n_positions], 0);
    tp_expr rate = scene->position_rate[state];
    int velocity = tp_is_slot(rate) ? rate->input.index - scene->state_slot : -1;
    if (velocity < scene->n_positions || velocity >= scene->n_positions + scene->n_velocities)
        return tp_is_value(rate, 0);
    return tp_is_value(scene->initial_state[velocity], 0) && projected[velocity] == rate &&
           tp_is_value(w->response->acceleration[velocity - scene->n_positions], 0);
}

/* Those that are read, or those that are not. What is left out is NaN, so that it cannot pass for a result. */
static void add_coordinates(tp_writer *w, const tp_expr *projected, bool unread) {
    const tp_scene *scene = w->scene;
    bool left_out = unread && !tp_records_unread_states(w);
    for (int i = 0; i < scene->n_positions + scene->n_velocities; i++) {
        if (w->unread[i] != unread) continue;
        tp_state_def state = {.slot = scene->state_slot + i,
                              .initial = left_out ? tp_number_in(w->ode, NAN) : scene->initial_state[i],
                              .rate = i < scene->n_positions ? scene->position_rate[i]
                                                             : w->response->acceleration[i - scene->n_positions],
                              .projected = projected[i],
                              .is_passive = unread};
        bool is_fixed = left_out || never_changes(w, i, projected);
        w->variable_of[i] = is_fixed ? -1 : tp_ode_add_state(w->ode, &state);
        if (is_fixed) tp_assign(tp_setup_program(w->build->compiler), state.slot, state.initial);
    }
}

static const bool *states_in_gaps(tp_writer *w) {
    int count = w->scene->n_points + w->ode->n_shared;
    tp_expr *gaps = TP_TAKE(w->build->arena, tp_expr, count);
    for (int i = 0; gaps && i < w->ode->n_shared; i++) gaps[w->scene->n_points + i] = w->ode->shared[i];
    for (int i = 0; gaps && i < w->scene->n_points; i++) gaps[i] = w->scene->points[i].touch.gap;
    const bool *slots = gaps ? tp_slots_read(w->ode, gaps, count) : NULL;
    return slots ? slots + w->scene->state_slot : NULL;
}

bool tp_add_states(tp_writer *w) {
    const tp_expr *projected = tp_scene_projection(w->scene);
    w->variable_of = TP_TAKE(w->build->arena, int, w->scene->n_positions + w->scene->n_velocities);
    w->unread = tp_find_unread_states(w);
    w->in_gaps = states_in_gaps(w);
    if (w->build->arena->failed || !projected) return false;
    add_coordinates(w, projected, false);
    tp_add_grip_states(w);
    add_coordinates(w, projected, true);
    tp_add_work_states(w);
    tp_add_axis_velocities(w);
    return !w->build->arena->failed;
}
