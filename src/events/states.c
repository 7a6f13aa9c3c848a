/* What is integrated and how closely, and the programs that move the state outside a step. */
#include "events/writer.h"

#include <float.h>

/* A position is known to this share of its size. */
static const double ROUNDING = 16 * DBL_EPSILON;
/* A body's translation and rotation each count as at least this share of the scene's greatest speed. */
static const double OF_FASTEST = 1e-2;
/* A projection leaves a speed below this share of the greatest as rounding, which becomes 0. */
static const double NO_SPEED = 1e-14;
/* Slopes are differences over this share of the time in which the motion changes. It is above the root of the
 * precision, as the levels magnify rounding. */
static const double NUDGE = 0x1p-16;

static tp_expr rate_of(const tp_rigid_writer *w, int state) {
    const tp_scene *scene = w->scene;
    return state < scene->n_positions ? scene->position_rate[state]
                                      : w->response.acceleration[state - scene->n_positions];
}

/* Sets the size that each of a body's states is judged by, where that is not 1. */
static void size_up(tp_rigid_writer *w, const tp_scene_body *body, tp_expr *sizes) {
    for (int k = 0; k < 3; k++)
        if (body->position[k] >= 0) sizes[body->position[k]] = body->length;
    /* A quaternion holds half angles. */
    for (int k = 0; body->rotation >= 0 && w->scene->model.dimensions == 3 && k < 4; k++)
        sizes[body->rotation + k] = tp_number_in(w->ode, 0.5);
    for (int of_spin = 0; of_spin < 2; of_spin++) {
        tp_expr size = NULL;
        for (int k = 3 * of_spin; k < 3 * of_spin + 3; k++) {
            if (body->velocity[k] < 0) continue;
            if (!size)
                size = tp_max(tp_sqrt(tp_fading_peak(w->ode, tp_squared_speed(body, of_spin), 1)),
                              tp_scale(OF_FASTEST, w->out->speed.value));
            sizes[w->scene->n_positions + body->velocity[k]] = of_spin ? tp_div(size, body->length) : size;
        }
    }
}

/* Integrating a prescribed velocity makes error control resolve it like a free one. */
static void resolve_drives(tp_rigid_writer *w) {
    const tp_scene *scene = w->scene;
    for (const tp_scene_body *body = scene->bodies; body < scene->bodies + scene->model.n_bodies; body++)
        for (int k = 0; k < TP_DIRECTIONS; k++)
            if (body->velocity[k] < 0 && tp_velocity_along(body, k)->variation == TP_PER_STEP)
                tp_ode_add_integral(w->ode, tp_velocity_along(body, k), tp_boolean(w->build->graph, true));
}

bool tp_add_rigid_states(tp_rigid_writer *w) {
    tp_scene *scene = w->scene;
    int count = scene->n_positions + scene->n_velocities;
    const tp_expr *projected = tp_scene_projection(scene);
    tp_expr *sizes = TP_TAKE(w->build->arena, tp_expr, count), *read = TP_TAKE(w->build->arena, tp_expr, count + 1);
    if (!sizes || !read) return false;
    resolve_drives(w);
    for (int b = 0; b < scene->model.n_bodies; b++) size_up(w, &scene->bodies[b], sizes);
    for (int i = 0; i < count; i++) {
        tp_expr size = sizes[i] ? sizes[i] : tp_number_in(w->ode, 1);
        tp_expr allowed = tp_mul(w->ode->def.tolerance, size);
        if (i < scene->n_positions) allowed = tp_fma(tp_like(size, ROUNDING), tp_abs(scene->state[i]), allowed);
        int variable = tp_ode_add_state(w->ode, &(tp_state_def){scene->state_slot + i, scene->initial_state[i],
                                                                rate_of(w, i), projected[i], .allowed = allowed});
        if (w->build->arena->failed) return false;
        w->ode->variables[variable].scale = size;
        read[i] = scene->state[i];
    }
    read[count] = w->build->time;
    w->ode->shared = read;
    w->ode->n_shared = scene->n_points ? count + 1 : 0;
    return true;
}

static tp_expr *read_slots(const tp_rigid_writer *w, int first) {
    tp_expr *values = TP_TAKE(w->build->arena, tp_expr, w->scene->n_velocities);
    for (int j = 0; values && j < w->scene->n_velocities; j++) values[j] = tp_in_slot(w, first + j);
    return values;
}

static void move_state(const tp_rigid_writer *w, int state, tp_expr value) {
    tp_assign(w->out->move, w->scene->state_slot + state,
              tp_select(w->out->moves.value, value, w->scene->state[state]));
}

static void move_body(const tp_rigid_writer *w, int index, const tp_expr *shift, const tp_expr *boost) {
    const tp_scene *scene = w->scene;
    const tp_scene_body *body = &scene->bodies[index];
    tp_twist step = tp_body_twist(scene, index, shift);
    for (int k = 0; k < 3; k++)
        if (body->position[k] >= 0) move_state(w, body->position[k], tp_add(body->pose.shift.at[k], step.linear.at[k]));
    if (body->rotation >= 0 && scene->model.dimensions == 2)
        move_state(w, body->rotation, tp_add(body->angle, step.angular.at[2]));
    for (int k = 0; body->rotation >= 0 && scene->model.dimensions == 3 && k < 4; k++)
        move_state(
            w, body->rotation + k,
            tp_add(tp_quat_part(body->orientation, k), tp_quat_part(tp_quat_rate(body->orientation, step.angular), k)));
    for (int k = 0; k < TP_DIRECTIONS; k++) {
        if (body->velocity[k] < 0) continue;
        tp_expr speed = tp_add(tp_velocity_along(body, k), boost[body->velocity[k]]);
        tp_expr least = tp_mul(k < 3 ? tp_like(speed, NO_SPEED) : tp_div(tp_like(speed, NO_SPEED), body->length),
                               w->out->speed.value);
        move_state(w, scene->n_positions + body->velocity[k],
                   tp_select(tp_lt(tp_abs(speed), least), tp_like(speed, 0), speed));
    }
}

/* Has `nudge` keep a slot's value and `back` restore it; and gives the kept value. */
static tp_expr keep(const tp_rigid_writer *w, int slot) {
    tp_expr kept = tp_result(w->ode, w->out->nudge, tp_in_slot(w, slot)).value;
    tp_assign(w->out->back, slot, kept);
    return kept;
}

static void write_slopes(tp_rigid_writer *w) {
    const tp_scene *scene = w->scene;
    const tp_ode *ode = w->ode->out;
    tp_rigid_system *out = w->out;
    tp_expr time = w->build->time, pace = tp_max(tp_div(out->length.value, out->speed.value), ode->step.value);
    tp_expr nudge = tp_max(tp_scale(NUDGE, tp_min(pace, ode->wish.value)),
                           tp_fma(tp_like(time, 4 * ROUNDING), time, tp_like(time, 1e-30)));
    tp_expr later = tp_add(time, nudge);
    nudge = tp_sub(later, time);
    tp_expr per_time = tp_result(w->ode, out->nudge, tp_inverse(nudge)).value;
    keep(w, w->build->time_slot);
    tp_assign(out->nudge, w->build->time_slot, later);
    for (int i = 0; i < scene->n_positions + scene->n_velocities; i++) {
        keep(w, scene->state_slot + i);
        tp_assign(out->nudge, scene->state_slot + i, tp_fma(nudge, rate_of(w, i), scene->state[i]));
    }
    for (const tp_point_slots *point = out->points; point < out->points + scene->n_points; point++) {
        tp_expr watched = point->watched.value;
        int mark = tp_mark(w->ode);
        for (int k = 0; k < TP_RESULTS; k++) {
            if (!tp_has_result(point, k)) continue;
            tp_expr now = tp_in_slot(w, point->results + k), kept = tp_result(w->ode, out->nudge, now).value;
            tp_assign(out->back, point->results + k, tp_when(watched, kept, now));
            tp_assign(out->back, point->slopes + k,
                      tp_when(watched, tp_mul(tp_sub(now, kept), per_time), tp_in_slot(w, point->slopes + k)));
        }
        tp_sleep_with(w->ode, &(tp_wake){.outer = point->watched}, mark);
    }
}

bool tp_write_moves(tp_rigid_writer *w) {
    const tp_scene *scene = w->scene;
    tp_rigid_system *out = w->out;
    tp_program **programs[] = {&out->nudge, &out->back, &out->move};
    for (int i = 0; i < TP_COUNT(programs); i++) *programs[i] = tp_program_begin(w->build->compiler);
    out->shift = tp_reserve(w->build->compiler, scene->n_velocities);
    out->boost = tp_reserve(w->build->compiler, scene->n_velocities);
    tp_expr *shift = read_slots(w, out->shift), *boost = read_slots(w, out->boost);
    const tp_expr *moved = shift ? tp_unscale(scene, w->roots, shift) : NULL;
    const tp_expr *sped = boost ? tp_unscale(scene, w->roots, boost) : NULL;
    if (!moved || !sped) return false;
    for (int b = 0; b < scene->model.n_bodies; b++) move_body(w, b, moved, sped);
    write_slopes(w);
    tp_correct_lone_points(w, shift, boost);
    for (int j = 0; j < scene->n_velocities; j++) {
        tp_assign(out->nudge, out->shift + j, shift[j]);
        tp_assign(out->nudge, out->boost + j, boost[j]);
        tp_assign(out->move, out->shift + j, tp_number_in(w->ode, 0));
        tp_assign(out->move, out->boost + j, tp_number_in(w->ode, 0));
    }
    /* A step of 0 leaves the state as it is. */
    tp_assign(out->back, out->moves.slot, tp_and(tp_or(out->has_listed.value, out->has_lone.value), w->ode->moving));
    tp_assign(out->move, out->moves.slot, tp_boolean(w->build->graph, false));
    return true;
}
