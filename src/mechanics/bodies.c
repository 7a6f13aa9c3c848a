/* Kinematics: where each body is and how it moves, from the state and the prescribed motion. */
#include "mechanics/details.h"

/* A prescribed coordinate: its value and its rate. */
typedef struct drive {
    tp_expr value, rate;
} drive;

/* Those of x, y, z and the angle; NULLs where none is prescribed. */
typedef struct drives {
    drive of[4];
    tp_vec axis;  /* in space, the angle turns the body about this... */
    tp_quat from; /* ...from this orientation */
} drives;
enum { ANGLE = 3 };

void tp_number_coordinates(tp_scene *scene) {
    bool planar = scene->model.dimensions == 2;
    for (int b = 0; b < scene->model.n_bodies; b++) {
        const tp_body *given = &scene->build->plan->model.bodies[b];
        tp_scene_body *body = &scene->details->bodies[b];
        for (int i = 0; i < 3; i++) {
            bool free = !given->fixed && i < scene->model.dimensions && !given->prescribed_position.at[i];
            body->position[i] = free ? scene->n_positions++ : -1;
            body->velocity[i] = free ? scene->n_velocities++ : -1;
        }
        bool turns = !given->fixed && !given->prescribed_angle;
        body->rotation = turns ? scene->n_positions : -1;
        if (turns) scene->n_positions += planar ? 1 : 4;
        body->axis = turns ? tp_axis_to_follow(scene, b) : -1;
        body->axis_position = body->axis >= 0 ? scene->n_positions : -1;
        if (body->axis >= 0) scene->n_positions += 3;
        for (int i = 0; i < 3; i++) body->velocity[3 + i] = turns && (!planar || i == 2) ? scene->n_velocities++ : -1;
    }
}

void tp_initial_coordinates(const tp_scene *scene, tp_expr *state) {
    for (int i = 0; i < scene->n_positions; i++) state[i] = tp_constant(scene->build->graph, 0);
    tp_expr *velocities = state + scene->n_positions;
    for (int b = 0; b < scene->model.n_bodies; b++) {
        const tp_body *given = &scene->model.bodies[b];
        const tp_scene_body *body = &scene->bodies[b];
        for (int i = 0; i < 3; i++) {
            if (body->velocity[i] >= 0) velocities[body->velocity[i]] = given->velocity.at[i];
            if (body->velocity[3 + i] >= 0) velocities[body->velocity[3 + i]] = given->spin.at[i];
        }
        if (!tp_turns_freely(body)) continue;
        if (scene->model.dimensions == 2)
            state[body->rotation] = given->angle;
        else
            for (int i = 0; i < 4; i++) state[body->rotation + i] = given->orientation[i];
        if (body->axis < 0) continue;
        tp_quat q = tp_quat_of(given->orientation);
        tp_mat rotation = tp_quat_matrix(q, tp_quat_squared(q));
        for (int i = 0; i < 3; i++) state[body->axis_position + i] = rotation.row[i].at[body->axis];
    }
}

static tp_expr follow(tp_map *first, tp_map *then, tp_expr value) {
    return then ? tp_map_get(then, tp_map_get(first, value)) : tp_map_get(first, value);
}

/* `to_engine` copies the plan's functions of time, and `then` is applied to them and their rates if it is given. */
static drives drives_of(const tp_scene *scene, int index, tp_map *to_engine, tp_map *then) {
    const tp_body *given = &scene->build->plan->model.bodies[index];
    drives all = {0};
    for (int i = 0; i <= ANGLE; i++) {
        tp_expr value = tp_map_get(to_engine, i == ANGLE ? given->prescribed_angle : given->prescribed_position.at[i]);
        if (!value) continue;
        tp_expr rate = tp_map_get(scene->coasting, value);
        all.of[i] = then ? (drive){tp_map_get(then, value), tp_map_get(then, rate)} : (drive){value, rate};
    }
    if (scene->model.dimensions == 2 || !given->prescribed_angle) return all;
    tp_expr from[4];
    for (int i = 0; i < 4; i++) from[i] = follow(to_engine, then, given->orientation[i]);
    for (int i = 0; i < 3; i++) all.axis.at[i] = follow(to_engine, then, given->prescribed_axis.at[i]);
    all.from = tp_quat_of(from);
    return all;
}

static void translate(const tp_scene *scene, const tp_expr *state, const drives *driven, tp_scene_body *body) {
    tp_expr zero = tp_constant(scene->build->graph, 0);
    for (int i = 0; i < 3; i++) {
        tp_expr shift = zero, velocity = zero;
        if (body->position[i] >= 0) {
            shift = state[body->position[i]];
            velocity = state[scene->n_positions + body->velocity[i]];
        } else if (driven->of[i].value) {
            shift = tp_sub(driven->of[i].value, body->pose.start.at[i]);
            velocity = driven->of[i].rate;
        }
        body->pose.shift.at[i] = shift;
        body->linear.at[i] = velocity;
    }
}

static void turn_in_plane(const tp_scene *scene, const tp_body *given, const tp_expr *state, drive driven,
                          tp_scene_body *body) {
    tp_expr zero = tp_constant(scene->build->graph, 0);
    if (tp_turns_freely(body)) driven = (drive){state[body->rotation], state[scene->n_positions + body->velocity[5]]};
    if (!driven.value) driven = (drive){given->angle, zero};
    body->angle = driven.value;
    body->angular = tp_vec_of(zero, zero, driven.rate);
    body->pose.rotation = tp_planar_rotation(tp_cos(body->angle), tp_sin(body->angle));
}

static void turn_in_space(const tp_scene *scene, const tp_body *given, const tp_expr *state, const drives *driven,
                          tp_scene_body *body) {
    tp_expr squared = tp_constant(scene->build->graph, 1);
    body->orientation = tp_quat_of(given->orientation);
    body->angular = tp_vec_zero(scene->build->graph);
    if (tp_turns_freely(body)) {
        body->orientation = tp_quat_of(state + body->rotation);
        squared = tp_quat_squared(body->orientation);
        for (int i = 0; i < 3; i++) body->angular.at[i] = state[scene->n_positions + body->velocity[3 + i]];
    } else if (driven->of[ANGLE].value) {
        body->orientation = tp_quat_mul(tp_quat_about(driven->axis, driven->of[ANGLE].value), driven->from);
        body->angular = tp_vec_scale(driven->of[ANGLE].rate, driven->axis);
    }
    body->pose.rotation = tp_quat_matrix(body->orientation, squared);
    for (int i = 0; i < 3 && body->axis >= 0; i++)
        body->pose.rotation.row[i].at[body->axis] = state[body->axis_position + i];
}

static void place(const tp_scene *scene, int index, const tp_expr *state, const drives *driven, tp_scene_body *body) {
    translate(scene, state, driven, body);
    if (scene->model.dimensions == 2)
        turn_in_plane(scene, &scene->model.bodies[index], state, driven->of[ANGLE], body);
    else
        turn_in_space(scene, &scene->model.bodies[index], state, driven, body);
    tp_weigh_body(scene, index, body);
}

static void find_rates(const tp_scene *scene, const tp_scene_body *body, tp_expr *position_rate) {
    for (int i = 0; i < 3; i++)
        if (body->position[i] >= 0) position_rate[body->position[i]] = body->linear.at[i];
    if (!tp_turns_freely(body)) return;
    if (scene->model.dimensions == 2) {
        position_rate[body->rotation] = body->angular.at[2];
        return;
    }
    tp_quat rate = tp_quat_rate(body->orientation, body->angular);
    for (int i = 0; i < 4; i++) position_rate[body->rotation + i] = tp_quat_part(rate, i);
    /* Each axis moves at spin x axis, which is far shorter than the chain rule through the quaternion. */
    tp_mat axes = tp_transpose(body->pose.rotation);
    for (int j = 0; j < 3; j++) {
        tp_vec moving = tp_cross(body->angular, axes.row[j]);
        for (int i = 0; i < 3; i++) tp_map_set(scene->coasting, axes.row[j].at[i], moving.at[i]);
        for (int i = 0; i < 3 && j == body->axis; i++) position_rate[body->axis_position + i] = moving.at[i];
    }
}

void tp_place_bodies(tp_scene *scene, const tp_inspector *inspector, const tp_expr *start, tp_scene_body *initial,
                     tp_expr *position_rate) {
    /* What an inspector puts in is not known before the row starts, so t = 0 is taken from a plain copy. */
    tp_map *plain = tp_scene_observer(scene, NULL, NULL), *inspected = tp_scene_observer(scene, NULL, inspector);
    tp_map *at_start = tp_substitution(scene->build->graph, NULL, NULL);
    tp_map_set(at_start, scene->build->time, tp_constant(scene->build->graph, 0));
    for (int b = 0; b < scene->model.n_bodies; b++) {
        tp_scene_body *body = &scene->details->bodies[b];
        drives first = drives_of(scene, b, plain, at_start), now = drives_of(scene, b, inspected, NULL);
        for (int i = 0; i < 3; i++)
            body->pose.start.at[i] = first.of[i].value ? first.of[i].value : scene->model.bodies[b].position.at[i];
        initial[b] = *body;
        place(scene, b, start, &first, &initial[b]);
        place(scene, b, scene->state, &now, body);
        find_rates(scene, body, position_rate);
    }
}

tp_scene_body *tp_bodies_starting_at(tp_scene *scene, const tp_expr *state) {
    tp_scene_body *bodies = TP_TAKE(scene->build->arena, tp_scene_body, scene->model.n_bodies);
    tp_map *plain = tp_scene_observer(scene, NULL, NULL), *at_start = tp_substitution(scene->build->graph, NULL, NULL);
    tp_map_set(at_start, scene->build->time, tp_constant(scene->build->graph, 0));
    for (int b = 0; bodies && b < scene->model.n_bodies; b++) {
        drives first = drives_of(scene, b, plain, at_start);
        bodies[b] = scene->details->initial[b];
        place(scene, b, state, &first, &bodies[b]);
    }
    return bodies;
}

int tp_count_free(const tp_scene_body *body) {
    int count = 0;
    for (int i = 0; i < TP_DIRECTIONS; i++) count += body->velocity[i] >= 0;
    return count;
}

void tp_move_body(const tp_scene *scene, int index, tp_vec shift, tp_vec turn, tp_scene_body *body) {
    body->pose.shift = tp_vec_add(body->pose.shift, shift);
    if (tp_vec_is_zero(turn)) return;
    if (scene->model.dimensions == 2) {
        /* Cayley's form, as in space: the integrator keeps pace with every sine that it finds. */
        tp_expr half = tp_scale(0.5, turn.at[2]), one = tp_like(half, 1);
        tp_expr sine = tp_div(turn.at[2], tp_fma(half, half, one)), versine = tp_mul(half, sine);
        tp_expr c = body->pose.rotation.row[0].at[0], s = body->pose.rotation.row[1].at[0];
        body->angle = tp_add(body->angle, tp_scale(2, tp_atan2(half, one)));
        body->pose.rotation =
            tp_planar_rotation(tp_fms(sine, s, tp_fms(versine, c, c)), tp_fma(sine, c, tp_fms(versine, s, s)));
        return;
    }
    tp_quat q = body->orientation, change = tp_quat_rate(q, turn);
    body->orientation = tp_quat_unit((tp_quat){tp_add(q.w, change.w), tp_vec_add(q.v, change.v)});
    body->pose.rotation = tp_quat_matrix(body->orientation, tp_like(q.w, 1));
    tp_weigh_body(scene, index, body);
}

tp_vec tp_point_offset(const tp_scene_body *bodies, const int body[2], const tp_vec arm[2]) {
    const tp_pose *a = &bodies[body[0]].pose, *b = &bodies[body[1]].pose;
    tp_vec apart = tp_vec_sub(a->start, b->start);
    const tp_vec terms[] = {arm[0], tp_vec_neg(arm[1]), tp_vec_sub(a->shift, b->shift)};
    /* What does not move is summed first, once a row. */
    for (int moving = 0; moving < 2; moving++)
        for (int k = 0; k < TP_COUNT(terms); k++)
            for (int i = 0; i < 3; i++)
                if ((terms[k].at[i]->variation == TP_PER_STEP) == moving)
                    apart.at[i] = tp_add(apart.at[i], terms[k].at[i]);
    return apart;
}

tp_vec tp_carried_direction(const tp_scene *scene, const tp_scene_body *bodies, int body, tp_vec direction) {
    if (!tp_turns_freely(&bodies[body]) && !scene->build->plan->model.bodies[body].prescribed_angle) return direction;
    tp_vec own = tp_mat_transposed_vec(scene->details->initial[body].pose.rotation, direction);
    return tp_mat_vec(bodies[body].pose.rotation, own);
}

tp_vec tp_carried_arm(const tp_scene *scene, const tp_scene_body *bodies, int body, tp_vec point) {
    return tp_carried_direction(scene, bodies, body, tp_vec_sub(point, bodies[body].pose.start));
}

static tp_quat seen_from_second(const tp_scene_body *bodies, const int body[2]) {
    return tp_quat_mul(tp_quat_conjugate(bodies[body[1]].orientation), bodies[body[0]].orientation);
}

tp_quat tp_relative_turn(const tp_scene *scene, const tp_scene_body *bodies, const int body[2]) {
    return tp_quat_mul(seen_from_second(bodies, body),
                       tp_quat_conjugate(seen_from_second(scene->details->initial, body)));
}
