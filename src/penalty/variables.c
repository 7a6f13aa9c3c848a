/* Choosing what is integrated, and where it is kept. */
#include "penalty/writer.h"

#include <math.h>

static const double ROUNDING = 1e-13;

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

/* A step of 0 leaves a state that is right to rounding as it is. Projecting it afresh could turn a gap's sign back and
 * forth for ever. */
static tp_expr steady_projection(const tp_writer *w, tp_expr now, tp_expr projected) {
    tp_expr is_rounding = tp_le(tp_abs(tp_sub(projected, now)), tp_scale(ROUNDING, tp_offset(tp_abs(now), 1)));
    return tp_when(tp_not(w->moving), tp_select(is_rounding, now, projected), projected);
}

/* Those that are read, or those that are not. What is left out is NaN, so that it cannot pass for a result. */
static void add_coordinates(tp_writer *w, const tp_expr *projected, bool unread) {
    const tp_scene *scene = w->scene;
    bool left_out = unread && !tp_records_unread_states(w);
    for (int i = 0; i < scene->n_positions + scene->n_velocities; i++) {
        if (w->unread[i] != unread) continue;
        tp_register now = tp_register_at(w, scene->state_slot + i);
        w->variable_of[i] = left_out || never_changes(w, i, projected) ? -1 : w->n_variables;
        if (w->variable_of[i] < 0) {
            tp_assign(tp_setup_program(w->build->compiler), now.slot,
                      left_out ? tp_number_in(w, NAN) : scene->initial_state[i]);
            continue;
        }
        tp_expr rate =
            i < scene->n_positions ? scene->position_rate[i] : w->response->acceleration[i - scene->n_positions];
        tp_variable *v = &w->variables[w->n_variables++];
        *v = (tp_variable){.rate = rate, .now = now, .start = tp_memory(w, scene->initial_state[i]), .velocity = -1};
        tp_update(w, v->start, w->out->accepted.value, now.value);
        if (projected[i] == now.value) continue;
        if (!w->out->project) w->out->project = tp_program_begin(w->build->compiler);
        tp_assign(w->out->project, now.slot, steady_projection(w, now.value, projected[i]));
    }
}

static void place_rates(tp_writer *w, tp_variable *v) {
    const tp_scene *scene = w->scene;
    int state = tp_is_slot(v->rate) ? v->rate->input.index - scene->state_slot : -1;
    bool is_velocity = state >= scene->n_positions && state < scene->n_positions + scene->n_velocities;
    if (is_velocity) v->velocity = w->variable_of[state];
    bool is_stored = !is_velocity && v->velocity < 0 && v->rate->variation == TP_PER_STEP;
    v->rate_slot = is_stored ? tp_reserve(w->build->compiler, 1) : -1;
    v->stage_slot = is_stored ? tp_reserve(w->build->compiler, TP_STAGES) : -1;
}

static void count_operation(void *count, tp_expr node) {
    *(int *)count += node->variation == TP_PER_STEP && !tp_is_slot(node);
}

static const bool *states_in_gaps(tp_writer *w) {
    tp_expr *gaps = TP_TAKE(w->build->arena, tp_expr, w->scene->n_points);
    for (int i = 0; gaps && i < w->scene->n_points; i++) gaps[i] = w->scene->points[i].touch.gap;
    const bool *slots = gaps ? tp_slots_read(w, gaps, w->scene->n_points) : NULL;
    return slots ? slots + w->scene->state_slot : NULL;
}

bool tp_choose_variables(tp_writer *w) {
    tp_arena *arena = w->build->arena;
    int n_states = w->scene->n_positions + w->scene->n_velocities;
    const tp_expr *projected = tp_scene_projection(w->scene);
    int most = n_states + w->n_integrals + 3 * w->scene->model.n_bodies;
    w->variables = TP_TAKE(arena, tp_variable, most);
    w->variable_of = TP_TAKE(arena, int, n_states);
    w->unread = tp_find_unread_states(w);
    w->in_gaps = states_in_gaps(w);
    tp_expr *stored = TP_TAKE(arena, tp_expr, most);
    if (arena->failed || !projected) return false;

    add_coordinates(w, projected, false);
    w->n_read = w->n_variables;
    add_coordinates(w, projected, true);
    w->n_coordinates = w->n_variables;
    for (int i = 0; i < w->n_integrals; i++) {
        const tp_integral *integral = &w->integrals[i];
        tp_variable *v = &w->variables[w->n_variables++];
        *v = (tp_variable){
            .rate = integral->integrand, .now = tp_new_register(w), .start = integral->total, .velocity = -1};
        tp_update(w, v->start, tp_and(w->out->accepted.value, integral->counts), v->now.value);
    }
    tp_add_axis_velocities(w);
    for (int i = 0; i < w->n_staged; i++) {
        tp_variable *v = &w->variables[i];
        place_rates(w, v);
        stored[i] = v->stage_slot >= 0 ? v->rate : NULL;
        tp_map_set(w->slope, v->now.value, v->rate);
    }
    const bool *read = tp_slots_read(w, stored, w->n_staged);
    if (!read) return false;
    for (int i = 0; i < w->n_variables; i++) w->variables[i].feeds_rates = read[w->variables[i].now.slot];
    w->rates_read_time = read[w->build->time_slot];
    tp_visit(stored, w->n_staged, count_operation, &w->rates_size);
    return true;
}
