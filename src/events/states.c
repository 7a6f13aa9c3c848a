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
/* The forces' Jacobian is of differences over this share of each state's size. */
static const double TWEAK = 0x1p-22;
/* A switched force that sticks relieves friction first, and normal forces only where that does not answer. */
static const double NORMAL_WEIGHT = 1e-3;

static tp_expr rate_of(const tp_rigid_writer *w, int state) {
    const tp_scene *scene = w->scene;
    int own = state - scene->n_positions - scene->n_velocities;
    if (own >= 0) return w->own_rates[own];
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

bool tp_add_rigid_states(tp_rigid_writer *w) {
    tp_scene *scene = w->scene;
    int count = scene->n_positions + scene->n_velocities, n_read = count + 1 + scene->model.n_states;
    const tp_expr *projected = tp_scene_projection(scene);
    tp_expr *sizes = TP_TAKE(w->build->arena, tp_expr, count), *read = TP_TAKE(w->build->arena, tp_expr, n_read);
    if (!sizes || !read) return false;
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
    tp_ode_add_own_states(w->ode, w->observers[TP_IN_EQUATION], scene->own_state);
    tp_expr(*forces)[2] = tp_arena_take(w->build->arena, 3 * (size_t)scene->n_points, sizeof *forces);
    tp_expr *burdens = TP_TAKE(w->build->arena, tp_expr, 3 * scene->n_points);
    for (int i = 0; forces && burdens && i < scene->n_points; i++)
        for (int k = 0; k < w->out->points[i].rows.rows; k++) {
            tp_expr force = forces[w->ode->n_refreshed][0] = tp_in_slot(w, w->out->points[i].results + k);
            force = tp_scale(k ? 1 : NORMAL_WEIGHT, force);
            burdens[w->ode->n_burdens++] = tp_select(w->out->points[i].bears.value, force, tp_like(force, 0));
            forces[w->ode->n_refreshed++][1] = tp_in_slot(w, w->out->points[i].slopes + k);
        }
    w->ode->refreshed = (const tp_expr(*)[2])forces;
    w->ode->burdens = burdens;
    read[count] = w->build->time;
    for (int i = 0; i < scene->model.n_states; i++) read[count + 1 + i] = scene->own_state[i];
    w->ode->shared = read;
    w->ode->n_shared = scene->n_points ? n_read : 0;
    return !w->build->arena->failed;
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

static tp_expr time_nudge(const tp_rigid_writer *w, double share, tp_expr longest) {
    const tp_ode *ode = w->ode->out;
    tp_expr time = w->build->time, pace = tp_max(tp_div(w->out->length.value, w->out->speed.value), ode->step.value);
    tp_expr least = tp_fma(tp_like(time, 4 * ROUNDING), time, tp_like(time, 1e-30));
    return tp_sub(tp_add(time, tp_max(tp_scale(share, tp_min(pace, longest)), least)), time);
}

/* The time is number 0. The scene's states follow, and then the study's own, as among the integrator's variables. */
static int first_own(const tp_scene *scene) { return 1 + scene->n_positions + scene->n_velocities; }
static int count_of(const tp_scene *scene) { return first_own(scene) + scene->model.n_states; }

static int slot_of(const tp_rigid_writer *w, int i) {
    if (i >= first_own(w->scene)) return w->scene->own_state[i - first_own(w->scene)]->input.index;
    return i ? w->scene->state_slot + i - 1 : w->build->time_slot;
}

/* Has a program keep all that `back` restores. */
static void keep(const tp_rigid_writer *w, tp_program *program, tp_expr length) {
    tp_assign(program, w->out->per_length, tp_inverse(length));
    for (int i = 0; i < count_of(w->scene); i++) tp_assign(program, w->kept_state + i, tp_in_slot(w, slot_of(w, i)));
    for (int i = 0; i < w->scene->n_points * TP_RESULTS; i++) {
        const tp_point_slots *point = &w->out->points[i / TP_RESULTS];
        if (tp_has_result(point, i % TP_RESULTS))
            tp_assign(program, w->kept_results + i, tp_in_slot(w, point->results + i % TP_RESULTS));
    }
}

static void write_slopes(tp_rigid_writer *w) {
    const tp_scene *scene = w->scene;
    tp_rigid_system *out = w->out;
    tp_compiler *compiler = w->build->compiler;
    w->kept_state = tp_reserve(compiler, count_of(scene));
    w->kept_results = tp_reserve(compiler, scene->n_points * TP_RESULTS);
    w->out->per_length = tp_reserve(compiler, 1);
    tp_expr nudge = time_nudge(w, NUDGE, w->ode->out->wish.value);
    keep(w, out->nudge, nudge);
    for (int i = 0; i < count_of(scene); i++) {
        tp_assign(out->nudge, slot_of(w, i),
                  tp_fma(nudge, i ? rate_of(w, i - 1) : tp_like(nudge, 1), tp_in_slot(w, slot_of(w, i))));
        tp_assign(out->back, slot_of(w, i), tp_in_slot(w, w->kept_state + i));
    }
    for (int i = 0; i < scene->n_points; i++) {
        const tp_point_slots *point = &out->points[i];
        tp_expr watched = point->watched.value;
        tp_gate_slots(compiler, w->kept_results + i * TP_RESULTS, TP_RESULTS, watched);
        for (int k = 0; k < TP_RESULTS; k++) {
            if (!tp_has_result(point, k)) continue;
            tp_expr now = tp_in_slot(w, point->results + k), kept = tp_in_slot(w, w->kept_results + i * TP_RESULTS + k);
            tp_expr slope = tp_mul(tp_sub(now, kept), tp_in_slot(w, w->out->per_length));
            tp_assign(out->back, point->results + k, tp_when(watched, kept, now));
            tp_assign(out->back, point->slopes + k, tp_when(watched, slope, tp_in_slot(w, point->slopes + k)));
        }
    }
}

void tp_write_tweak(tp_rigid_writer *w) {
    const tp_implicit *implicit = &w->ode->out->implicit;
    tp_program *tweak = w->out->tweak = tp_program_begin(w->build->compiler);
    tp_expr length = tp_number_in(w->ode, 0);
    for (int i = 0; i < count_of(w->scene); i++) {
        tp_expr now = tp_in_slot(w, slot_of(w, i)),
                seed = tp_in_slot(w, implicit->seed_slot + (i ? i - 1 : implicit->n_columns));
        /* The size of a velocity is known only at a step's end, so all go by the scene's. */
        tp_expr size = i > w->scene->n_positions ? w->out->speed.value : w->out->length.value;
        if (i >= first_own(w->scene)) {
            size = w->ode->variables[i - 1].scale;
            size = tp_select(tp_truth(size), size, tp_like(size, 1));
        }
        tp_expr moved = tp_fma(
            seed, i ? tp_scale(TWEAK, tp_add(size, tp_abs(now))) : time_nudge(w, TWEAK, w->ode->def.duration), now);
        tp_assign(tweak, slot_of(w, i), tp_select(tp_truth(seed), moved, now));
        length = tp_add(length, tp_sub(moved, now));
    }
    keep(w, tweak, length);
}

bool tp_write_moves(tp_rigid_writer *w) {
    const tp_scene *scene = w->scene;
    tp_rigid_system *out = w->out;
    tp_program **programs[] = {&out->nudge, &out->back, &out->correct, &out->move};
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
    tp_correct_inner_points(w, shift, boost);
    for (int j = 0; j < scene->n_velocities; j++) {
        tp_assign(out->correct, out->shift + j, shift[j]);
        tp_assign(out->correct, out->boost + j, boost[j]);
        tp_assign(out->move, out->shift + j, tp_number_in(w->ode, 0));
        tp_assign(out->move, out->boost + j, tp_number_in(w->ode, 0));
    }
    /* A step of 0 leaves the state as it is. */
    tp_assign(out->correct, out->moves.slot, tp_and(tp_or(out->has_listed.value, out->has_lone.value), w->ode->moving));
    tp_assign(out->move, out->moves.slot, tp_boolean(w->build->graph, false));
    return true;
}
